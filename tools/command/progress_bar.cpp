#include "tools/command/progress_bar.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "tools/command/terminal.h"

namespace sqlc {
namespace {

using namespace std::chrono_literals;

constexpr auto kQuietTime = 1s;
constexpr auto kFrameTime = 100ms;
constexpr uint64_t kBarCells = 24;

std::atomic<bool> on_screen = false;

void draw(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

std::string describe(const StatementProgress& progress, std::chrono::seconds elapsed) {
  const uint64_t total = std::max<uint64_t>(progress.total, 1);
  const auto percent = static_cast<uint64_t>(static_cast<double>(std::min(progress.done, total)) /
                                             static_cast<double>(total) * 100);
  const std::string bar(progress.total > 0 ? percent * kBarCells / 100 : 0, '#');
  std::string line = fmt::format("[{:<{}}] {:>4} {:>4}s  {}", bar, kBarCells,
                                 progress.total > 0 ? fmt::format("{}%", percent) : "",
                                 elapsed.count(), progress.doing);
  if (progress.steps > 1) line += fmt::format(", step {} of {}", progress.step, progress.steps);

  // A line that wraps could not be erased.
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  return window.ws_col > 0 ? line.substr(0, window.ws_col - 1) : line;
}

}  // namespace

ProgressBar::ProgressBar(const Connection& connection) : connection_(connection) {
  if (is_capable_terminal(STDERR_FILENO))
    drawer_ = std::jthread([this](const std::stop_token& stop) { keep_drawing(stop); });
}

void ProgressBar::during(const std::function<void()>& statement) {
  {
    const std::scoped_lock lock(mutex_);
    start_ = Clock::now();
  }
  const absl::Cleanup ending = [this] { hide(/*for_good=*/true); };
  statement();
}

void ProgressBar::hide(bool for_good) {
  const std::scoped_lock lock(mutex_);
  if (for_good) start_.reset();
  erase_progress_bar();
}

void ProgressBar::keep_drawing(const std::stop_token& stop) {
  // Ctrl-C is to wake the thread that reads the prompt.
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::unique_lock lock(mutex_);
  while (!woken_.wait_for(lock, stop, kFrameTime, [&] { return stop.stop_requested(); })) {
    if (!start_ || Clock::now() - *start_ < kQuietTime) continue;
    const auto elapsed = std::chrono::floor<std::chrono::seconds>(Clock::now() - *start_);
    on_screen = true;
    draw(fmt::format("\r{}\x1B[K", describe(connection_.progress(), elapsed)));
  }
}

void erase_progress_bar() noexcept {
  if (on_screen.exchange(false)) draw("\r\x1B[K");
}

}  // namespace sqlc
