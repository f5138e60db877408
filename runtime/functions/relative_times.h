#pragma once

#include "runtime/expression/expr.h"

namespace sqlc::typing {

// The cast of a constant text that depends on the statement's time: 'today', 'yesterday',
// 'tomorrow', 'now', or a time of day without a date. Also of 'epoch'. Null for any other cast.
ExprPtr cast_relative_time(const ExprPtr& text, Type to, Span span);

}  // namespace sqlc::typing
