#pragma once

#include "runtime/expression/call.h"
#include "runtime/expression/expr.h"

// The bodies of casts and arithmetic, and when they can fail.
namespace sqlc::functions {

// Null if the dialect has no such cast.
ScalarBody cast_body(Type from, Type to);
bool cast_can_fail(Type from, Type to);

ScalarBody arithmetic_body(const Expr& expr);
// Judges by the types of the operands, and by the values of those that are literals.
bool arithmetic_can_fail(const Expr& expr);

}  // namespace sqlc::functions
