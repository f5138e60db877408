#pragma once

#include <filesystem>
#include <string>

#include "runtime/base/file.h"

// Output is written aside, and takes the place of its target in one step once it is whole. It
// never takes that of a stored database's files.
namespace sqlc {

// A hidden file or folder beside a target, which is removed unless it has been moved away.
class ScratchPath {
 public:
  ScratchPath() = default;
  ScratchPath(const ScratchPath&) = delete;
  ScratchPath& operator=(const ScratchPath&) = delete;
  ~ScratchPath();

  // Picks a name that is not in use.
  const std::filesystem::path& choose(const std::filesystem::path& target);
  const std::filesystem::path& path() const { return path_; }

  // Whether ending the process now would leave one behind. A signal handler may ask.
  static bool any() noexcept;

 private:
  std::filesystem::path path_;
};

// A symbolic link stays, and the file that it names is replaced. A pipe, a device or an open
// descriptor such as /dev/stdout is written directly.
class StagedFile {
 public:
  explicit StagedFile(std::string path);

  void write(std::string_view bytes);
  void commit();

 private:
  std::string path_;
  std::filesystem::path target_;  // Empty if the file is written directly.
  bool replaces_ = false;
  ScratchPath scratch_;  // Where the file system allows, the file has no name until it is whole.
  File file_;
};

// A folder of Hive's partitions.
class StagedFolder {
 public:
  // Only with `overwrite` may the target hold anything, and then only what a writer of partitions
  // leaves.
  StagedFolder(std::string path, bool overwrite);

  const std::filesystem::path& draft() const { return scratch_.path(); }
  void commit();

 private:
  // Whether the target has contents, which may be replaced.
  bool check_target() const;

  std::string path_;
  std::filesystem::path target_;
  bool overwrite_;
  ScratchPath scratch_;
};

}  // namespace sqlc
