#include "tools/command/streams.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <system_error>

#include "sqlc/files.h"
#include "tools/command/signals.h"
#include "tools/command/terminal.h"

namespace sqlc {
namespace {

constexpr const char* kStandardInput = "<stdin>";

enum class Reading : uint8_t { kMore, kEnd, kInterrupted };

using TextHandler = std::function<void(std::string_view)>;

// Passes on the result of a system call, unless that failed.
ssize_t checked(ssize_t result, std::string_view action, std::string_view path) {
  if (result >= 0) return result;
  const std::string reason = std::generic_category().message(errno);
  throw Error(Error::Kind::kIo, fmt::format("cannot {} '{}': {}", action, path, reason));
}

// Takes whatever has arrived, without waiting for a buffer to fill. At the end that is nothing.
Reading read_some(int file, std::string_view path, const TextHandler& take) {
  std::array<char, 65536> buffer;
  const ssize_t size = read(file, buffer.data(), buffer.size());
  if (size < 0 && errno == EINTR) return Reading::kInterrupted;
  take({buffer.data(), static_cast<size_t>(checked(size, "read", path))});
  return size == 0 ? Reading::kEnd : Reading::kMore;
}

std::string name_of(const ScriptArgument& script) {
  if (script.kind == ScriptArgument::Kind::kText) return "<command>";
  return script.kind == ScriptArgument::Kind::kFile ? script.value : kStandardInput;
}

void read_all(const ScriptArgument& script, const TextHandler& take) {
  if (script.kind == ScriptArgument::Kind::kText) {
    take(script.value);
    return take("");
  }
  const bool is_file = script.kind == ScriptArgument::Kind::kFile;
  const int descriptor = is_file ? open(script.value.c_str(), O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
  checked(descriptor, "read", script.value);
  const absl::Cleanup closing = [&] {
    if (is_file) close(descriptor);
  };
  while (read_some(descriptor, name_of(script), take) != Reading::kEnd) {
    throw_if_interrupted();
  }
}

TextHandler split_with(Splitter& splitter, const StatementHandler& handle) {
  return [&](std::string_view text) {
    splitter.feed(text);
    if (text.empty()) splitter.finish();
    while (const auto statement = splitter.next()) handle(*statement);
  };
}

}  // namespace

void read_statements(const ScriptArgument& script, const StatementHandler& handle) {
  Splitter splitter(name_of(script));
  read_all(script, split_with(splitter, handle));
}

Sql read_script(const ScriptArgument& script) {
  Sql source("", name_of(script));
  read_all(script, [&](std::string_view text) { source.text += text; });
  return source;
}

void write_standard_output(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    // The library's threads block the signal with which a reader that has seen enough ends us.
    if (written < 0 && errno == EPIPE) kill(getpid(), SIGPIPE);
    text.remove_prefix(checked(written, "write", "<stdout>"));
  }
}

void write_output(const std::string& path, std::string_view text) {
  if (path.empty()) return write_standard_output(text);
  replace_file(path, text);
}

void write_message(std::string_view line) noexcept {
  std::fwrite(line.data(), 1, line.size(), stderr);
  std::fputc('\n', stderr);
}

void write_diagnostic(std::string_view text) {
  std::string shown = printable(absl::StrReplaceAll(text, {{"\r\n", "\n"}}));
  if (takes_colour(STDERR_FILENO)) {
    const size_t first_line = shown.find('\n');
    const size_t warning = shown.find("warning");
    const size_t start = std::min(shown.find("error["), warning);
    if (const size_t end = shown.find(':', start); end < first_line) {
      shown.insert(end, "\x1B[0m").insert(start, start == warning ? "\x1B[1;33m" : "\x1B[1;31m");
    }
  }
  write_message(shown);
}

ExitStatus report_failure(const std::function<ExitStatus()>& action) {
  try {
    return action();
  } catch (const Error& error) {
    write_diagnostic(error.what());
    if (error.kind() == Error::Kind::kInterrupted) return ExitStatus::kInterrupted;
  } catch (const std::bad_alloc&) {
    write_message("error[limit]: out of memory");
  } catch (const std::exception& error) {
    write_diagnostic(Error(Error::Kind::kInternal, error.what()).what());
  }
  return ExitStatus::kFailure;
}

std::string describe(const StageTimes& times) {
  return fmt::format("parse {:.2f} ms, plan {:.2f} ms, compile {:.2f} ms, execute {:.2f} ms",
                     1000 * times.parse, 1000 * times.plan, 1000 * times.compile,
                     1000 * times.execute);
}

}  // namespace sqlc
