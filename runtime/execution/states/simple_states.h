#pragma once

#include <memory>

#include "runtime/execution/state.h"

namespace sqlc {

// The view of a CallSpec. Code stores the arguments, and calls one of the bodies.
struct CallFrame {
  Call call;
  Scalar* args;
  Scalar result;
  ScalarBody scalar;
  BatchBody batch;
  AggregateBody aggregate;
};

std::unique_ptr<State> make_state_of(const WorkerSpec& spec, Execution& execution);
std::unique_ptr<State> make_state_of(const ConstantSpec& spec, Execution& execution);
std::unique_ptr<State> make_state_of(const ScratchSpec& spec, Execution& execution);
std::unique_ptr<State> make_state_of(const CounterSpec& spec, Execution& execution);
std::unique_ptr<State> make_state_of(const CallSpec& spec, Execution& execution);
std::unique_ptr<State> make_state_of(const SeriesSpec& spec, Execution& execution);

}  // namespace sqlc
