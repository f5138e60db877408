#include "runtime/functions/clock.h"

#include <chrono>

#include "runtime/expression/evaluator.h"

namespace sqlc::typing {
namespace {

thread_local std::optional<int64_t> statement_time;
thread_local uint64_t clock_readings = 0;
thread_local ParameterPtr deferred_time;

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

DeferredClock::DeferredClock() {
  deferred_time = std::make_shared<const Parameter>("now", kClockParameter, TypeId::kTimestamp);
}

DeferredClock::~DeferredClock() { deferred_time = nullptr; }

ExprPtr DeferredClock::now(Span span) {
  if (!deferred_time) return nullptr;
  // A bare parameter could not be cut short to a date, as the time can.
  return make_expr(ExprKind::kCast, TypeId::kTimestamp, {make_parameter(deferred_time, span)},
                   span);
}

}  // namespace sqlc::typing
