#pragma once

#include <cstdint>

#include "runtime/expression/expr.h"

namespace sqlc::typing {

// A STRING as a column of that length stores it. Only spaces may be cut off, or else it fails.
ExprPtr fit_length(ExprPtr text, DeclaredLength length, Span span);

// A STRING with spaces added or removed at its end, until it is as near to that length as can be.
ExprPtr pad_to(const ExprPtr& text, uint32_t characters);

}  // namespace sqlc::typing
