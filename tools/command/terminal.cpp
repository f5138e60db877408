#include "tools/command/terminal.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "tools/command/streams.h"

namespace sqlc {
namespace {

constexpr size_t kUsualWidth = 80;

termios original_modes;
std::atomic<bool> has_original_modes = false;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string history_path() {
  if (const char* chosen = std::getenv("SQLC_HISTORY")) return chosen;
  return variable("HOME").empty() ? "" : fmt::format("{}/.sqlc_history", variable("HOME"));
}

class PlainEditor final : public LineEditor {
 public:
  Outcome read(std::string_view prompt, std::string& line) override {
    std::fwrite(prompt.data(), 1, prompt.size(), stderr);
    line.clear();
    for (char byte = 0;; line += byte) {
      const ssize_t size = ::read(STDIN_FILENO, &byte, 1);
      if (size > 0 && byte == '\n') return Outcome::kLine;
      if (size > 0) continue;
      const bool interrupted = size < 0 && errno == EINTR;
      write_message("");
      return interrupted ? Outcome::kInterrupted : Outcome::kEnd;
    }
  }

  void remember(const std::string& /*entry*/) override {}
};

}  // namespace

bool is_capable_terminal(int descriptor) {
  return isatty(descriptor) != 0 && variable("TERM") != "dumb";
}

bool takes_colour(int descriptor) {
  return is_capable_terminal(descriptor) && !variable("TERM").empty() &&
         variable("NO_COLOR").empty();
}

size_t terminal_width() {
  winsize window{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0) return 0;
  return window.ws_col > 0 ? window.ws_col : kUsualWidth;
}

std::string printable(std::string_view text) {
  std::string out;
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    if (previous == 0xC2 && byte >= 0x80 && byte < 0xA0) {
      out.pop_back();
      out += fmt::format("\\u{:04X}", byte);
    } else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F) {
      out += fmt::format("\\x{:02X}", byte);
    } else {
      out += static_cast<char>(byte);
    }
    previous = byte;
  }
  return out;
}

// The editor is a module, so that no other command spends time on loading libedit and ncurses.
std::unique_ptr<LineEditor> open_editor(Completer complete) {
  if (!is_capable_terminal(STDERR_FILENO) || variable("TERM") == "emacs") {
    return std::make_unique<PlainEditor>();
  }
  const std::filesystem::path prefix =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  void* module = dlopen((prefix / "lib/libsqlc_editor.so").c_str(), RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "sqlc_open_editor") : nullptr;
  if (entry == nullptr) {
    write_message(fmt::format("warning: lines cannot be edited: {}", dlerror()));
    return std::make_unique<PlainEditor>();
  }
  has_original_modes = tcgetattr(STDIN_FILENO, &original_modes) == 0;
  return std::unique_ptr<LineEditor>(reinterpret_cast<decltype(&sqlc_open_editor)>(entry)(
      {history_path(), prefix / "lib/sqlc/terminfo", std::move(complete),
       takes_colour(STDERR_FILENO)}));
}

void restore_terminal() noexcept {
  // In the background the terminal is another's, and setting it would stop this process.
  const pid_t owner = has_original_modes ? tcgetpgrp(STDIN_FILENO) : 0;
  if (owner < 0 || owner == getpgrp()) tcsetattr(STDIN_FILENO, TCSANOW, &original_modes);
}

}  // namespace sqlc
