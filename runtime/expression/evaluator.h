#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/expression/expr.h"
#include "runtime/memory/arena.h"

namespace sqlc {

// The index of the parameter for the time of a run, whose value comes after all others.
inline constexpr size_t kClockParameter = ~size_t{0};

using ColumnScalars = std::function<std::span<const Scalar>(ColumnId)>;

// Evaluates an expression over `rows` rows, for folding, samples and lookup tables. New text lives
// in `arena`. A row that fails throws a `runtime` Diagnostic.
std::vector<Scalar> evaluate(const Expr& expr, size_t rows, const ColumnScalars& columns,
                             Arena& arena);

// The same, for an expression that reads no column. It pins the parameters that it reads.
Value evaluate_constant(const Expr& expr);
// What such an expression is in one run. `parameters` go by their index, and have their types; if
// there are none, the given ones count.
Value evaluate_with(const Expr& expr, std::span<const Value> parameters);
// Whether the values that its parameters were bound with, if any, make such an expression fail.
bool fails_as_given(const Expr& expr);
// Whether it reads a parameter that was bound without a value.
bool reads_open_parameter(const Expr& expr);
// A literal with the expression's value, if it is constant and does not fail. Otherwise `expr`.
ExprPtr folded(ExprPtr expr);

// Whether some values of the operands' types make the expression, or a part of it, fail.
bool can_fail(const Expr& expr);
// Whether equal inputs always give equal results, unlike rand().
bool is_deterministic(const Expr& expr);

// How SQL writes a kind from kNegate to kOr: "+", "<=", "AND".
std::string_view operator_symbol(ExprKind kind);
// ":name", or "?2" for the second question mark.
std::string parameter_spelling(std::string_view name);
// The expression in SQL, cut short if it is huge.
std::string to_sql(const Expr& expr, const std::function<std::string(ColumnId)>& column_name);

}  // namespace sqlc
