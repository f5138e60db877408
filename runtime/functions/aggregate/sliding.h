#pragma once

#include <span>

#include "runtime/expression/expr.h"
#include "runtime/expression/function.h"

// Aggregates that keep their values, in forms that follow a window's frame in logarithmic time.
namespace sqlc::functions {

// Null if there is none. It has a last argument more, which is TRUE to take back a row that it was
// given before, and it cannot merge.
const AggregateFunction* sliding_form(const AggregateFunction& function,
                                      std::span<const ExprPtr> args);

// count(DISTINCT x), which has such a form.
const AggregateFunction& distinct_count(Type type);

}  // namespace sqlc::functions
