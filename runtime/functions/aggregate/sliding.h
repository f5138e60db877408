#pragma once

#include "runtime/expression/function.h"

// Aggregates that keep their values, in forms that follow a window's frame in logarithmic time.
namespace sqlc::functions {

// For AggregateFunction::sliding. The percentiles take values of at most 8 bytes.
const AggregateFunction& sliding_continuous_percentile(Type type);
const AggregateFunction& sliding_discrete_percentile(Type type);
const AggregateFunction& sliding_mode(Type type);

// count(DISTINCT x), which has such a form.
const AggregateFunction& distinct_count(Type type);

}  // namespace sqlc::functions
