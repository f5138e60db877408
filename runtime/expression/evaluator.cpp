#include "runtime/expression/evaluator.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/function.h"
#include "runtime/expression/operators.h"

namespace sqlc {
namespace {

using enum ExprKind;

// Rows of the current batch.
using Selection = std::vector<uint16_t>;

// One expression, with its values for the current batch.
struct Node {
  const Expr* expr = nullptr;
  std::vector<Node*> args;
  const Scalar* values = nullptr;
  size_t row_mask = ~size_t{0};  // Zero for a literal, whose one value serves every row.

  Scalar literal;
  std::span<const Scalar> column;
  std::vector<Scalar> results;
  // Only for a node with several users, who may each ask for different rows.
  bool shared = false;
  std::vector<uint8_t> computed;

  CallSite site;
  Call call{};

  const Scalar& at(size_t row) const { return values[row & row_mask]; }
};

Scalar truth(bool value) { return Scalar::of_integer(value ? 1 : 0); }

bool holds(ExprKind comparison, std::weak_ordering order) {
  switch (comparison) {
    case kNotEqual:
      return order != 0;
    case kLess:
      return order < 0;
    case kLessEqual:
      return order <= 0;
    case kGreater:
      return order > 0;
    case kGreaterEqual:
      return order >= 0;
    default:
      return order == 0;
  }
}

void compute(Node& node, const Selection& rows);

// Makes node.at(row) valid for the rows, and runs nothing for any other row.
const Node& run(Node& node, const Selection& rows) {
  if (node.results.empty() || rows.empty()) return node;
  if (!node.shared) {
    compute(node, rows);
    return node;
  }
  Selection missing;
  for (const uint16_t row : rows) {
    if (std::exchange(node.computed[row], 1) == 0) missing.push_back(row);
  }
  if (!missing.empty()) compute(node, missing);
  return node;
}

void compute_comparison(Node& node, const Selection& rows) {
  const Node& left = run(*node.args[0], rows);
  const Node& right = run(*node.args[1], rows);
  const ExprKind kind = node.expr->kind;
  const Storage storage = left.expr->type.storage();
  for (const uint16_t row : rows) {
    const Scalar& a = left.at(row);
    const Scalar& b = right.at(row);
    if (a.null || b.null) {
      node.results[row] = kind == kNotDistinct ? truth(a.null == b.null) : Scalar{};
    } else {
      node.results[row] = truth(holds(kind, compare(storage, a, b)));
    }
  }
}

void compute_connective(Node& node, Selection undecided) {
  const bool decisive = node.expr->kind == kOr;
  for (const uint16_t row : undecided) node.results[row] = truth(!decisive);
  for (Node* arg : node.args) {
    run(*arg, undecided);
    std::erase_if(undecided, [&](uint16_t row) {
      const Scalar& value = arg->at(row);
      const bool decides = !value.null && (value.integer != 0) == decisive;
      if (decides || value.null) node.results[row] = value;
      return decides;
    });
  }
}

void copy_from(Node& source, Node& node, const Selection& rows) {
  run(source, rows);
  for (const uint16_t row : rows) node.results[row] = source.at(row);
}

void compute_case(Node& node, Selection undecided) {
  Selection taken;
  for (size_t i = 0; i + 1 < node.args.size() && !undecided.empty(); i += 2) {
    const Node& condition = run(*node.args[i], undecided);
    taken.clear();
    std::erase_if(undecided, [&](uint16_t row) {
      const bool met = !condition.at(row).null && condition.at(row).integer != 0;
      if (met) taken.push_back(row);
      return met;
    });
    copy_from(*node.args[i + 1], node, taken);
  }
  copy_from(*node.args.back(), node, undecided);
}

void compute_coalesce(Node& node, Selection undecided) {
  for (Node* arg : node.args) {
    copy_from(*arg, node, undecided);
    std::erase_if(undecided, [&](uint16_t row) { return !node.results[row].null; });
  }
}

void compute_unary(Node& node, const Selection& rows, const auto& function) {
  const Node& operand = run(*node.args[0], rows);
  for (const uint16_t row : rows) node.results[row] = function(operand.at(row));
}

Scalar find_in(const InList& list, Storage storage, const Scalar& value) {
  if (value.null) return {};
  const auto less = [&](const Scalar& a, const Scalar& b) { return compare(storage, a, b) < 0; };
  if (std::ranges::binary_search(list.values, value, less, &Value::scalar)) return truth(true);
  return list.has_null ? Scalar{} : truth(false);
}

void compute_body(Node& node, const Selection& rows) {
  for (Node* arg : node.args) run(*arg, rows);
  const ScalarBody body = body_of(*node.expr);
  const bool skips_nulls = !takes_nulls(*node.expr);
  std::vector<Scalar> args(node.args.size());
  for (const uint16_t row : rows) {
    bool any_null = false;
    for (size_t i = 0; i < args.size(); ++i) {
      args[i] = node.args[i]->at(row);
      any_null |= args[i].null;
    }
    if ((any_null && skips_nulls) || !body(node.call, args.data(), node.results[row])) {
      if (node.call.failure) std::rethrow_exception(node.call.failure);
      node.results[row] = Scalar{};
    }
  }
}

void compute(Node& node, const Selection& rows) {
  const Expr& expr = *node.expr;
  if (expr.is_comparison()) {
    compute_comparison(node, rows);
  } else if (expr.kind == kAnd || expr.kind == kOr) {
    compute_connective(node, rows);
  } else if (expr.kind == kCase) {
    compute_case(node, rows);
  } else if (expr.kind == kCoalesce) {
    compute_coalesce(node, rows);
  } else if (expr.kind == kNot) {
    compute_unary(node, rows, [](const Scalar& x) { return x.null ? x : truth(x.integer == 0); });
  } else if (expr.kind == kIsNull || expr.kind == kIsNotNull) {
    compute_unary(node, rows,
                  [&](const Scalar& x) { return truth(x.null == (expr.kind == kIsNull)); });
  } else if (expr.kind == kInList) {
    const Storage storage = expr.args[0]->type.storage();
    compute_unary(node, rows, [&](const Scalar& x) { return find_in(expr.list(), storage, x); });
  } else {
    compute_body(node, rows);
  }
}

const Value& value_among(std::span<const Value> values, const Parameter& parameter) {
  return parameter.index == kClockParameter ? values.back() : values[parameter.index];
}

class Evaluator {
 public:
  Evaluator(const ColumnScalars& columns, Arena& arena, std::span<const Value> parameters = {})
      : columns_(&columns), arena_(&arena), parameters_(parameters) {}

  std::vector<Scalar> evaluate(const Expr& expr, size_t rows) {
    Node& root = *add(expr);
    // Batches stay in the cache, and shrink so that a huge expression needs little memory.
    constexpr size_t kValuesAtOnce = size_t{1} << 16U;
    const size_t batch = std::min(rows, std::clamp<size_t>(kValuesAtOnce / nodes_.size(), 16, 512));
    std::vector<Scalar> results;
    results.reserve(rows);
    Selection all;
    for (size_t first = 0; first < rows; first += batch) {
      all.resize(std::min(batch, rows - first));
      std::ranges::iota(all, 0);
      for (Node& node : nodes_) start_batch(node, first, batch);
      run(root, all);
      for (const uint16_t row : all) results.push_back(root.at(row));
    }
    return results;
  }

 private:
  Node* add(const Expr& expr) {
    if (expr.kind == kLookup) return add(*expr.lookup().original);
    if (expr.is_parameter() && expr.parameter().formula) return add(*expr.parameter().formula);
    if (const auto found = known_.find(&expr); found != known_.end()) {
      found->second->shared = true;
      return found->second;
    }
    Node& node = nodes_.emplace_back(&expr);
    if (expr.is_literal() || expr.is_parameter()) {
      node.literal = (expr.is_literal() ? expr.value() : value_of_parameter(expr)).scalar();
      node.values = &node.literal;
      node.row_mask = 0;
    } else if (expr.is_column()) {
      node.column = (*columns_)(expr.column());
    } else {
      known_.emplace(&expr, &node);
      for (const ExprPtr& arg : expr.args) node.args.push_back(add(*arg));
      node.site = call_site_of(expr);
      node.call = {&node.site, arena_};
    }
    return &node;
  }

  const Value& value_of_parameter(const Expr& expr) const {
    const Parameter& parameter = expr.parameter();
    if (!parameters_.empty()) return value_among(parameters_, parameter);
    if (parameter.given) return *parameter.given;
    if (parameter.index == kClockParameter) {
      throw Diagnostic(ErrorKind::kBind, expr.span,
                       "a constant is needed, and the time is not known until the query runs");
    }
    throw Diagnostic(ErrorKind::kBind, expr.span, "the value of {} is needed, and none was given",
                     parameter_spelling(parameter.name));
  }

  static void start_batch(Node& node, size_t first, size_t rows) {
    if (node.expr->is_column()) {
      node.values = node.column.data() + first;
    } else if (node.row_mask != 0) {
      node.results.resize(rows);
      node.values = node.results.data();
      if (node.shared) node.computed.assign(rows, 0);
    }
  }

  const ColumnScalars* columns_;
  Arena* arena_;
  std::span<const Value> parameters_;
  std::deque<Node> nodes_;
  absl::flat_hash_map<const Expr*, Node*> known_;
};

// Looks into formulas too.
bool any_parameter(const Expr& expr, const std::function<bool(const Parameter&)>& test) {
  return any_node(expr, [&](const Expr& node) {
    if (!node.is_parameter()) return false;
    const Parameter& parameter = node.parameter();
    return parameter.formula ? any_parameter(*parameter.formula, test) : test(parameter);
  });
}

bool is_random(const Expr& node) { return node.kind == kCall && !node.function().deterministic; }

}  // namespace

std::vector<Scalar> evaluate(const Expr& expr, size_t rows, const ColumnScalars& columns,
                             Arena& arena) {
  return Evaluator(columns, arena).evaluate(expr, rows);
}

Value evaluate_constant(const Expr& expr) {
  if (expr.is_literal()) return expr.value();
  any_parameter(expr, [](const Parameter& parameter) {
    parameter.pinned = true;
    return false;
  });
  return evaluate_with(expr, {});
}

Value evaluate_with(const Expr& expr, std::span<const Value> parameters) {
  if (expr.is_parameter() && !expr.parameter().formula && !parameters.empty()) {
    return value_among(parameters, expr.parameter());
  }
  const ColumnScalars columns = [&](ColumnId) -> std::span<const Scalar> {
    throw Diagnostic(ErrorKind::kBind, expr.span, "this must be a constant");
  };
  Arena arena;
  return {expr.type, Evaluator(columns, arena, parameters).evaluate(expr, 1).front()};
}

bool fails_as_given(const Expr& expr) {
  if (reads_open_parameter(expr)) return false;
  try {
    evaluate_with(expr, {});
    return false;
  } catch (const Diagnostic&) {
    return true;
  }
}

bool reads_open_parameter(const Expr& expr) {
  return any_parameter(expr, [](const Parameter& parameter) { return !parameter.given; });
}

ExprPtr folded(ExprPtr expr) {
  const auto varies = [](const Expr& node) {
    return node.is_column() || node.is_parameter() || is_random(node);
  };
  if (expr->is_literal() || any_node(*expr, varies)) return expr;
  try {
    return make_literal(evaluate_constant(*expr), expr->span);
  } catch (const Diagnostic&) {
    return expr;  // It is an error only if a row reaches it.
  }
}

bool can_fail(const Expr& expr) {
  return any_node(expr, [](const Expr& node) {
    if (node.null_on_error) return false;
    if (node.kind == kCall) return node.function().can_fail;
    if (node.kind == kCast) return functions::cast_can_fail(node.args[0]->type, node.type);
    return node.is_arithmetic() && functions::arithmetic_can_fail(node);
  });
}

bool is_deterministic(const Expr& expr) { return !any_node(expr, is_random); }

}  // namespace sqlc
