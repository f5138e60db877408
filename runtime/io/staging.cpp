#include "runtime/io/staging.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <random>

#include "runtime/base/diagnostic.h"
#include "runtime/database/folder.h"
#include "runtime/io/partition_names.h"
#include "runtime/io/removal.h"
#include "runtime/scheduler/activity.h"

namespace sqlc {
namespace {

namespace fs = std::filesystem;

std::atomic<int> scratch_paths = 0;

// Spark and Hadoop leave a marker and checksums.
bool belongs_to_partitions(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  if (entry.is_directory()) return is_partition_folder(name);
  return name == "_SUCCESS" || name.ends_with(".crc") || name.starts_with(kPartitionFileStem);
}

void require_unreserved(const fs::path& path, std::string_view written) {
  if (!database::is_reserved(path)) return;
  throw Diagnostic(ErrorKind::kIo, {}, "cannot write '{}': the stored database '{}' needs its '{}'",
                   written, folder_of(path).string(), path.filename().string())
      .advise("write to another folder");
}

// The number of a path like /proc/self/fd/1, where /dev/stdout leads.
std::optional<int> own_descriptor(const fs::path& path) {
  int descriptor = 0;
  std::error_code ignored;
  const bool is_own = absl::SimpleAtoi(path.filename().native(), &descriptor) &&
                      fs::equivalent(folder_of(path), "/proc/self/fd", ignored);
  return is_own ? std::optional(descriptor) : std::nullopt;
}

// Where the path leads, which need not exist. A database's files may themselves be links, so each
// step of the way is checked.
fs::path follow_links(const std::string& written) {
  constexpr int kMostLinks = 40;
  fs::path path = written;
  for (int links = 0; links < kMostLinks; ++links) {
    require_unreserved(path, written);
    std::error_code is_no_link;
    const fs::path next = fs::read_symlink(path, is_no_link);
    if (is_no_link) return path;
    if (own_descriptor(path)) {
      require_unreserved(next, written);
      return path;
    }
    path = folder_of(path) / next;
  }
  errno = ELOOP;
  throw_system_error("write", written);
}

}  // namespace

ScratchPath::~ScratchPath() {
  if (path_.empty()) return;
  remove_tree(path_);
  --scratch_paths;
}

const fs::path& ScratchPath::choose(const fs::path& target) {
  std::random_device random;
  path_ = folder_of(target) / fmt::format(".sqlc-{:08x}{:08x}", random(), random());
  ++scratch_paths;
  return path_;
}

bool ScratchPath::any() noexcept { return scratch_paths > 0; }

StagedFile::StagedFile(std::string path) : path_(std::move(path)) {
  const fs::path end = follow_links(path_);
  if (const std::optional<int> own = own_descriptor(end)) {
    // Whoever opened it may have written to it already, and may go on.
    file_ = File(checked(fcntl(*own, F_DUPFD_CLOEXEC, 0), "write", path_), path_);
    return;
  }
  struct stat existing{};
  replaces_ = stat(path_.c_str(), &existing) == 0;
  if (replaces_ && !S_ISREG(existing.st_mode)) {
    file_ = File(path_, O_WRONLY);
    return;
  }
  if (replaces_) checked(access(path_.c_str(), W_OK), "write", path_);

  target_ = on_file_system([&] { return replaces_ ? fs::canonical(path_) : fs::absolute(end); });
  constexpr int kFlags = O_WRONLY | O_CLOEXEC;
  const mode_t mode = replaces_ ? existing.st_mode & ACCESSPERMS : DEFFILEMODE;
  int descriptor = open(folder_of(target_).c_str(), kFlags | O_TMPFILE, mode);
  if (descriptor < 0) {
    descriptor = open(scratch_.choose(target_).c_str(), kFlags | O_CREAT | O_EXCL, mode);
  }
  file_ = File(checked(descriptor, "write", path_), path_);
  if (replaces_) fchmod(descriptor, mode);  // The umask does not apply to it.
}

void StagedFile::write(std::string_view bytes) {
  file_.write(bytes);
  // The disk then works beside the query, and leaves little for `commit` to wait for.
  if (replaces_ && !target_.empty()) {
    sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }
}

void StagedFile::commit() {
  if (target_.empty()) return file_.close();
  require_unreserved(target_, path_);  // A database may have been made meanwhile.
  if (replaces_) file_.sync();         // Or a power cut could lose both the old file and the new.
  if (scratch_.path().empty()) {
    const std::string unnamed = fmt::format("/proc/self/fd/{}", file_.descriptor());
    const fs::path& name = scratch_.choose(target_);
    checked(linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW), "write",
            path_);
  }
  file_.close();
  checked(std::rename(scratch_.path().c_str(), target_.c_str()), "write", path_);
}

StagedFolder::StagedFolder(std::string path, bool overwrite)
    : path_(std::move(path)), overwrite_(overwrite) {
  target_ = on_file_system([&] { return fs::weakly_canonical(fs::absolute(path_)); });
  if (!target_.has_filename()) target_ = target_.parent_path();
  check_target();
  checked(mkdir(scratch_.choose(target_).c_str(), ACCESSPERMS), "write", path_);
}

bool StagedFolder::check_target() const {
  return on_file_system([&] {
    require_unreserved(target_, path_);
    if (!fs::exists(target_)) return false;
    if (!fs::is_directory(target_)) {
      throw Diagnostic(ErrorKind::kIo, {}, "'{}' is a file, and partitions need a folder", path_);
    }
    if (fs::is_empty(target_)) return false;
    if (!overwrite_) {
      throw Diagnostic(ErrorKind::kIo, {}, "the folder '{}' is not empty", path_)
          .advise("the option OVERWRITE replaces all of it");
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(target_)) {
      if (belongs_to_partitions(entry)) continue;
      throw Diagnostic(ErrorKind::kIo, {}, "'{}' is not replaced, since '{}' in it is no partition",
                       path_, entry.path().filename().string());
    }
    for (const fs::path& entry : fs::recursive_directory_iterator(target_)) {
      Activity::current().check_cancelled();
      require_unreserved(entry, path_);
    }
    return true;
  });
}

void StagedFolder::commit() {
  const bool replaces = check_target();
  on_file_system([&] {
    if (fs::exists(target_)) fs::permissions(draft(), fs::status(target_).permissions());
    if (!replaces) return;
    for (const fs::path& entry : fs::recursive_directory_iterator(draft())) {
      Activity::current().check_cancelled();
      sync_path(entry);
    }
    sync_path(draft());
  });
  // After an exchange the scratch path holds the old contents, and takes them with it.
  checked(renameat2(AT_FDCWD, draft().c_str(), AT_FDCWD, target_.c_str(),
                    replaces ? RENAME_EXCHANGE : 0),
          "write", path_);
  if (replaces) sync_path(folder_of(target_));
}

}  // namespace sqlc
