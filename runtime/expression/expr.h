#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/base/source.h"
#include "runtime/types/scalar.h"

namespace sqlc {

class Column;
struct ScalarFunction;

// A column's identity within one statement, wherever in the plan it flows.
enum class ColumnId : uint32_t {};

enum class ExprKind : uint8_t {
  kLiteral,
  kColumn,
  kParameter,  // The same for all rows of a run, but not known before it.
  kCast,

  // Operands have the result's type, but for these. Decimal operands keep their own precision and
  // scale, and the exact result is rounded to the expression's type, whichever that is.
  // kIntegerDivide takes two BIGINTs or two decimals, and gives a BIGINT. kDivide never takes
  // integers. Arithmetic on dates and timestamps is a kCall.
  kNegate,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kIntegerDivide,
  kRemainder,

  // Both operands have one type.
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kNotDistinct,

  kAnd,  // Any number of operands, evaluated in order until one decides.
  kOr,
  kNot,
  kIsNull,
  kIsNotNull,
  kCase,      // condition, result, condition, result, ..., otherwise
  kCoalesce,  // Evaluated in order until one is not NULL.
  kInList,    // One operand, against constants of its type.
  kCall,
  kLookup,  // One operand, whose value selects a precomputed result. Only in physical plans.
};

// The constants of an IN list, sorted and distinct, without NULL.
struct InList {
  std::vector<Value> values;
  bool has_null = false;
};

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

// The results of an expression for each value of a small domain.
struct LookupTable {
  // Row i is for the integer or dictionary code domain.min + i. The row after those is for NULL.
  std::shared_ptr<const Column> results;
  Range domain;
  ExprPtr original;
};

// `?` or `:name`, or else a formula of those, which a run computes once, before it reads rows.
struct Parameter {
  std::string name;  // The nth `?` is named n.
  size_t index = 0;  // Among the statement's parameters, in the order of their first use.
  Type type;
  ExprPtr formula;
  // What the statement was bound with. Estimates use it, and so does a run that is given no other.
  std::optional<Value> given;

  // What binding finds out. The plan holds only for the given value, as in round(x, ?).
  mutable bool pinned = false;
  // For a parameter without a type: the one that its places call for.
  mutable Type wanted;
};
using ParameterPtr = std::shared_ptr<const Parameter>;

// An immutable, typed expression. Subexpressions are shared, so it is a graph.
struct Expr {
  ExprKind kind;
  Type type;
  Span span;
  std::vector<ExprPtr> args;
  std::variant<std::monostate, Value, ColumnId, const ScalarFunction*,
               std::shared_ptr<const InList>, std::shared_ptr<const LookupTable>, ParameterPtr>
      payload;
  // A failure of this operation itself gives NULL, as in try_cast. Its operands may still fail.
  bool null_on_error = false;

  const Value& value() const { return std::get<Value>(payload); }
  ColumnId column() const { return std::get<ColumnId>(payload); }
  const ScalarFunction& function() const { return *std::get<const ScalarFunction*>(payload); }
  const InList& list() const { return *std::get<std::shared_ptr<const InList>>(payload); }
  const LookupTable& lookup() const {
    return *std::get<std::shared_ptr<const LookupTable>>(payload);
  }
  const Parameter& parameter() const { return *std::get<ParameterPtr>(payload); }

  bool is_parameter() const { return kind == ExprKind::kParameter; }
  bool is_literal() const { return kind == ExprKind::kLiteral; }
  bool is_column() const { return kind == ExprKind::kColumn; }
  bool is_call(std::string_view function_name) const;
  bool is_arithmetic() const { return kind >= ExprKind::kNegate && kind <= ExprKind::kRemainder; }
  bool is_comparison() const { return kind >= ExprKind::kEqual && kind <= ExprKind::kNotDistinct; }
};

ExprPtr make_literal(Value value, Span span = {});
ExprPtr make_column(ColumnId id, Type type, Span span = {});
ExprPtr make_parameter(ParameterPtr parameter, Span span = {});
// A parameter that stands for a deterministic expression without columns.
ExprPtr make_formula(ExprPtr formula);
// Makes a node as given. The type rules are in runtime/functions/typing.h.
ExprPtr make_expr(ExprKind kind, Type type, std::vector<ExprPtr> args, Span span = {});
ExprPtr make_call(const ScalarFunction& function, Type type, std::vector<ExprPtr> args, Span span);
// Sorts the values and drops duplicates.
ExprPtr make_in_list(ExprPtr operand, std::vector<Value> values, Span span = {});
// TRUE for no operands, and the operand itself for one.
ExprPtr make_and(std::vector<ExprPtr> operands);
ExprPtr with_args(const Expr& expr, std::vector<ExprPtr> args);

// The operands of nested ANDs, in order.
std::vector<ExprPtr> conjuncts_of(const ExprPtr& condition);
// The comparison that holds with the operands exchanged.
ExprKind mirrored(ExprKind comparison);

// These visit a shared node once.
// Sorted and distinct.
std::vector<ColumnId> columns_of(const Expr& expr);
bool any_node(const Expr& expr, const std::function<bool(const Expr&)>& test);
// Rebuilds bottom-up. `replace` sees a node with its new operands, and returns null to keep it.
ExprPtr transform(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

// By structure, ignoring spans.
bool same_expr(const Expr& a, const Expr& b);
size_t hash_expr(const Expr& expr);
// Both the hash and the equality of a container that compares expressions so.
struct ByStructure {
  size_t operator()(const ExprPtr& expr) const { return hash_expr(*expr); }
  bool operator()(const ExprPtr& a, const ExprPtr& b) const { return same_expr(*a, *b); }
};

}  // namespace sqlc
