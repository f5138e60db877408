#pragma once

#include <span>

#include "frontend/binder/context.h"

// CHAR(n) and VARCHAR(n), by Spark's rules. Values are fitted when they are stored, and are plain
// strings from then on. Only a comparison of a bare CHAR column looks at its length again.
namespace sqlc::binder {

// typing::assign, and then the column's length if it has one.
ExprPtr fit_column(ExprPtr value, Type column, Span span);

// Pads the operands of a comparison alike, if the first is a CHAR column and the others are
// constants, or the other way round, or if all are CHAR columns.
void pad_for_comparison(const Context& context, std::span<ExprPtr> operands);

}  // namespace sqlc::binder
