#pragma once

#include "frontend/syntax/tree.h"
#include "runtime/expression/expr.h"

namespace sqlc::binder {

// The type that a Type node names.
Type bind_type(const syntax::Node& type);

// For a Null, Boolean, Number, String, TypedLiteral, or an Interval of literals.
ExprPtr bind_literal(const syntax::Node& literal);

// INTERVAL (count) unit, where the unit is a Name node.
ExprPtr interval_of(const ExprPtr& count, const syntax::Node& unit, Span span);

}  // namespace sqlc::binder
