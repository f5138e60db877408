#pragma once

#include <cstdint>

#include "runtime/expression/expr.h"

// What now() means.
namespace sqlc::typing {

// While one exists, now() and current_date() on its thread are literals of the time at which it
// was made, so a statement sees one time.
class StatementClock {
 public:
  StatementClock();
  StatementClock(const StatementClock&) = delete;
  StatementClock& operator=(const StatementClock&) = delete;
  ~StatementClock();

  // The TIMESTAMP of this thread's outermost clock, or the present if it has none.
  static int64_t now();
  // How often this thread has asked for that.
  static uint64_t readings();

 private:
  bool outermost_;
};

// While one exists, now() on its thread is no literal but a parameter of its own, which a run is
// given after the statement's.
class DeferredClock {
 public:
  DeferredClock();
  DeferredClock(const DeferredClock&) = delete;
  DeferredClock& operator=(const DeferredClock&) = delete;
  ~DeferredClock();

  // Null if this thread has none.
  static ExprPtr now(Span span);
};

}  // namespace sqlc::typing
