#include "runtime/base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "runtime/base/diagnostic.h"

namespace sqlc {
namespace {

template <typename Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

void throw_system_error(std::string_view action, std::string_view path) {
  throw Diagnostic(ErrorKind::kIo, {}, "cannot {} '{}': {}", action, path,
                   std::generic_category().message(errno));
}

void throw_system_error(const std::filesystem::filesystem_error& error) {
  throw Diagnostic(ErrorKind::kIo, {}, "{}: {}", error.path1().string(), error.code().message());
}

void write_all(int descriptor, std::string_view path, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto write_some = [&] { return write(descriptor, bytes.data(), bytes.size()); };
    bytes.remove_prefix(checked(uninterrupted(write_some), "write", path));
  }
}

File::File(const std::filesystem::path& path, int flags) : name_(path) {
  descriptor_ = checked(open(path.c_str(), flags | O_CLOEXEC, DEFFILEMODE),
                        (flags & O_ACCMODE) == O_RDONLY ? "read" : "write", name_);
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

uint64_t File::size() const {
  struct stat status{};
  checked(fstat(descriptor_, &status), "read", name_);
  return status.st_size;
}

size_t File::read_at(uint64_t offset, std::span<char> room) const {
  size_t done = 0;
  while (done < room.size()) {
    const auto read_some = [&] {
      return pread(descriptor_, &room[done], room.size() - done, static_cast<off_t>(offset + done));
    };
    const size_t count = checked(uninterrupted(read_some), "read", name_);
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::string File::read_all() const {
  std::string bytes(size(), '\0');
  bytes.resize(read_at(0, bytes));
  return bytes;
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto write_some = [&] {
      return pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    };
    const size_t count = checked(uninterrupted(write_some), "write", name_);
    bytes.remove_prefix(count);
    offset += count;
  }
}

void File::resize(uint64_t bytes) const {
  checked(ftruncate(descriptor_, static_cast<off_t>(bytes)), "write", name_);
}

void File::flush(uint64_t offset, uint64_t bytes) const {
  // It may be unknown to the system, but a failed write that it reports is not reported again.
  if (sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                      SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) != 0 &&
      (errno == EIO || errno == ENOSPC || errno == EDQUOT)) {
    throw_system_error("write", name_);
  }
}

void File::sync() const {
  checked(uninterrupted([&] { return fsync(descriptor_); }), "write", name_);
}

void File::close() { checked(::close(std::exchange(descriptor_, -1)), "write", name_); }

void File::lock_shared() const {
  checked(uninterrupted([&] { return flock(descriptor_, LOCK_SH); }), "lock", name_);
}

bool File::try_lock_exclusive() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_system_error("lock", name_);
  return false;
}

void sync_path(const std::filesystem::path& path) { File(path, O_RDONLY).sync(); }

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace sqlc
