#include "runtime/io/removal.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <optional>
#include <string>

#include "runtime/scheduler/activity.h"

namespace sqlc {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPatience(50);

// False if it has run out of patience.
bool remove_in_time(const fs::path& path, std::optional<Clock::time_point>& deadline) {
  if (!deadline && Activity::current().cancelled()) deadline = Clock::now() + kPatience;
  if (deadline && Clock::now() > *deadline) return false;
  std::error_code ignored;
  if (fs::remove(path, ignored) || !fs::is_directory(fs::symlink_status(path, ignored)))
    return true;
  for (const fs::path& entry : fs::directory_iterator(path, ignored)) {
    if (!remove_in_time(entry, deadline)) return false;
  }
  fs::remove(path, ignored);
  return true;
}

// Into the folder of temporary files, if that is on the same file system.
fs::path move_out_of_sight(const fs::path& path) {
  std::error_code error;
  const fs::path moved = fs::temp_directory_path(error) / path.filename();
  if (!error) fs::permissions(path, fs::perms::owner_all, error);
  const bool is_moved =
      !error && renameat2(AT_FDCWD, path.c_str(), AT_FDCWD, moved.c_str(), RENAME_NOREPLACE) == 0;
  return is_moved ? moved : path;
}

// The shell ends at once, and leaves `rm` without a parent to wait for it or a terminal to stop it.
bool start_remover(const fs::path& path) {
  if (getpid() == 1) return false;  // All of a container ends with its first process.
  std::array<std::string, 5> words = {
      "/bin/sh", "-c",
      R"(command -v rm >/dev/null && { rm -rf -- "$1" </dev/null >/dev/null 2>&1 & })", "sh", path};
  std::array<char*, words.size() + 1> arguments{};
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  std::array<char*, 1> environment{};

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t shell = 0;
  const int error =
      posix_spawn(&shell, arguments[0], nullptr, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  int status = 0;
  return error == 0 && waitpid(shell, &status, 0) == shell && status == 0;
}

}  // namespace

void remove_tree(const fs::path& path) noexcept {
  try {
    if (std::optional<Clock::time_point> deadline; remove_in_time(path, deadline)) return;
    if (const fs::path rest = move_out_of_sight(path); !start_remover(rest)) fs::remove_all(rest);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing more can be done.
  }
}

}  // namespace sqlc
