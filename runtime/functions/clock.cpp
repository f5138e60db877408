#include <chrono>

#include "runtime/functions/typing.h"

namespace sqlc::typing {
namespace {

thread_local std::optional<int64_t> statement_time;
thread_local uint64_t clock_readings = 0;

}  // namespace

StatementClock::StatementClock() : outermost_(!statement_time) {
  if (outermost_) statement_time = now();
}

StatementClock::~StatementClock() {
  if (outermost_) statement_time.reset();
}

uint64_t StatementClock::readings() { return clock_readings; }

int64_t StatementClock::now() {
  ++clock_readings;
  const auto present = std::chrono::system_clock::now().time_since_epoch();
  return statement_time.value_or(present / std::chrono::microseconds(1));
}

}  // namespace sqlc::typing
