#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

// Files of the operating system. Each failure is an `io` Diagnostic that names the file.
namespace sqlc {

// "cannot ACTION 'PATH': " and the reason in errno.
[[noreturn]] void throw_system_error(std::string_view action, std::string_view path);

// Passes on the result of a system call, unless that failed.
template <typename Integer>
Integer checked(Integer result, std::string_view action, std::string_view path) {
  if (result < 0) throw_system_error(action, path);
  return result;
}

void write_all(int descriptor, std::string_view path, std::string_view bytes);

// An open file or folder.
class File {
 public:
  File() = default;
  // With the flags of open(2).
  File(const std::filesystem::path& path, int flags);
  // Takes a descriptor over. Messages call it by the name.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(name_, other.name_);
    return *this;
  }
  ~File();

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  uint64_t size() const;
  // Returns how many bytes it has read, which fill the room unless the file ends.
  size_t read_at(uint64_t offset, std::span<char> room) const;
  std::string read_all() const;

  void write(std::string_view bytes) const { write_all(descriptor_, name_, bytes); }
  void write_at(uint64_t offset, std::string_view bytes) const;
  void resize(uint64_t bytes) const;
  // Waits until the disk has been handed a range, which leaves less for `sync` to do.
  void flush(uint64_t offset, uint64_t bytes) const;
  // Returns once all that was written, or a folder's list of names, would survive a power cut.
  void sync() const;
  // Some file systems report a failed write only here.
  void close();

  // Locks as by flock(2), until the file is closed.
  void lock_shared() const;
  bool try_lock_exclusive() const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

void sync_path(const std::filesystem::path& path);
// The folder that holds a file, which for a bare name is ".".
std::filesystem::path folder_of(const std::filesystem::path& path);

// Reports the failures of std::filesystem as Diagnostics.
[[noreturn]] void throw_system_error(const std::filesystem::filesystem_error& error);
template <typename Action>
auto on_file_system(Action action) {
  try {
    return action();
  } catch (const std::filesystem::filesystem_error& error) {
    throw_system_error(error);
  }
}

}  // namespace sqlc
