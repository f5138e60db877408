#include "tools/command/signals.h"

#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>

#include "tools/command/progress_bar.h"
#include "tools/command/terminal.h"

namespace sqlc {
namespace {

std::atomic<const Connection*> running_connection = nullptr;
std::atomic<bool> survives_interrupts = false;
std::atomic<bool> interrupted = false;
std::atomic<int> fatal_signal = 0;  // That the process is winding down for.

// The system takes long to free gigabytes of memory and of spilled rows, and does so for the last
// process that has them mapped. This starts one that shares them, and ends just after this one.
void leave_memory_to_heir() {
  timespec worked{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &worked);
  static std::atomic<bool> has_heir = false;
  if (worked.tv_sec == 0 || has_heir.exchange(true)) return;
  static int owner = -1;
  owner = static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0));
  if (owner < 0) return;

  alignas(16) static std::array<char, size_t{64} << 10U> stack;
  static std::atomic<bool> has_closed_files = false;
  const auto outlive = [](void*) {
    // It must keep no pipe open, and no database locked.
    pollfd ending{.fd = dup2(owner, 0), .events = POLLIN};
    const bool closed = syscall(SYS_close_range, 1, ~0U, 0) == 0;
    has_closed_files = true;
    return closed ? poll(&ending, 1, -1) : 0;
  };
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  if (clone(outlive, stack.end(), CLONE_VM, nullptr) < 0) return;
  for (int waits = 0; waits < 50 && !has_closed_files; ++waits) poll(nullptr, 0, 1);
}

[[noreturn]] void end_for(int signal) {
  erase_progress_bar();
  restore_terminal();
  leave_memory_to_heir();
  _exit(128 + signal);
}

extern "C" void handle_signal(int signal) {
  const Connection* connection = running_connection;
  if (connection == nullptr) end_for(signal);
  if (signal == SIGINT && survives_interrupts) {
    interrupted = true;
  } else if (!has_unfinished_files() || fatal_signal.exchange(signal) != 0) {
    end_for(signal);
  }
  connection->interrupt();
}

}  // namespace

void handle_signals() {
  struct sigaction action{};
  action.sa_handler = handle_signal;  // Without SA_RESTART, so that Ctrl-C ends a prompt's read.
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A reader that has seen enough ends the process quietly, whatever the parent has set.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails, as on a full disk.
}

void set_running_connection(const Connection* connection) { running_connection = connection; }

void end_if_signalled() {
  if (fatal_signal != 0 && !has_unfinished_files()) end_for(fatal_signal);
}

void survive_interrupts() { survives_interrupts = true; }

bool was_interrupted() { return interrupted || fatal_signal != 0; }

void throw_if_interrupted() {
  if (was_interrupted()) throw Error(Error::Kind::kInterrupted, "interrupted");
}

void forget_interrupt() { interrupted = false; }

}  // namespace sqlc
