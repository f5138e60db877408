#include "optimizer/rewrites/failures.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "optimizer/facts/facts.h"
#include "optimizer/rewrites/editing.h"
#include "runtime/expression/call.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/coercion.h"

namespace sqlc::rewrites {
namespace {

// Whether the operation itself can fail, whatever its operands do.
bool operation_can_fail(const Expr& expr) {
  if (!expr.is_arithmetic() && expr.kind != ExprKind::kCast && expr.kind != ExprKind::kCall) {
    return false;
  }
  std::vector<ExprPtr> operands;
  operands.reserve(expr.args.size());
  for (const ExprPtr& arg : expr.args) {
    operands.push_back(arg->args.empty() ? arg : make_column(ColumnId{}, arg->type));
  }
  return can_fail(*with_args(expr, std::move(operands)));
}

}  // namespace

Failures::Failures(const Query& query, const Settings& settings) : origins_(query.columns.size()) {
  uint32_t nodes = 0;
  any_operator(*query.root, [&](const Node& node) {
    ++nodes;
    for_each_definition(node, [&](ColumnId id) { origins_[std::to_underlying(id)].node = nodes; });
    if (const auto* aggregate = node.as<Aggregate>()) {
      for (const AggregateCall& call : aggregate->calls) {
        if (call.args.size() != 1 || call.distinct) continue;
        origins_[std::to_underlying(call.result)] = {nodes, nullptr, call.function->kind,
                                                     call.args[0], call.filter != nullptr};
      }
    }
    const auto* scan = node.as<Scan>();
    if (scan == nullptr || !settings.allows(Optimization::kFacts)) return false;
    if (const auto* table = dynamic_cast<const ResidentTable*>(scan->table.get())) {
      for (const auto [id, index] : scan->columns) {
        origins_[std::to_underlying(id)].stored = table->column(index).get();
      }
    }
    return false;
  });
}

Failures::Origin Failures::origin_of(ColumnId column) const {
  const size_t index = std::to_underlying(column);
  return index < origins_.size() ? origins_[index] : Origin{};
}

// The count is not zero unless the sum is NULL, and the quotient is within the argument's range.
bool Failures::is_mean(const Expr& expr) const {
  if (expr.kind != ExprKind::kDivide) return false;
  const auto origin_of_operand = [&](size_t index) {
    const ExprPtr& operand = expr.args[index];
    const Expr& uncast = operand->kind == ExprKind::kCast ? *operand->args[0] : *operand;
    return uncast.is_column() ? origin_of(uncast.column()) : Origin{};
  };
  const Origin sum = origin_of_operand(0);
  const Origin count = origin_of_operand(1);
  if (!sum.argument || !count.argument || sum.is_filtered || count.is_filtered ||
      sum.node != count.node)
    return false;
  const auto whole_digits = [](Type type) { return type.precision() - type.scale(); };
  const Type values = sum.argument->type;
  return sum.aggregate == AggregateKind::kSum && count.aggregate == AggregateKind::kCount &&
         same_expr(*sum.argument, *count.argument) &&
         (expr.type.is_real() ||
          (values.is_decimal() && whole_digits(values) <= whole_digits(expr.type)));
}

bool Failures::possible(const ExprPtr& expr) const {
  if (!can_fail(*expr)) return false;
  bool possible = false;
  absl::flat_hash_map<const Expr*, ValueFacts> known;
  const auto facts_of = [&](this const auto& self, const Expr& node) -> ValueFacts {
    if (node.is_column()) {
      const Column* stored = origin_of(node.column()).stored;
      ValueFacts facts = ValueFacts::unknown(node.type);
      if (stored && node.type.is_exact_number()) facts.range = ValueFacts::of(*stored).range;
      return facts;
    }
    if (const auto found = known.find(&node); found != known.end()) return found->second;
    std::vector<ValueFacts> args;
    args.reserve(node.args.size());
    for (const ExprPtr& arg : node.args) args.push_back(self(*arg));
    if (!possible && operation_can_fail(node) && !is_mean(node)) {
      possible = !stays_in_range(node, args);
    }
    return known[&node] = derive_facts(node, args);
  };
  facts_of(*expr);
  return possible;
}

bool Failures::possible(const Node& node) const {
  return any_expr(node, [this](const ExprPtr& expr) { return possible(expr); });
}

bool Failures::possible_in_sum(const ExprPtr& value) const {
  constexpr int kSpareDigits = 6;
  constexpr int kMostDigits = kMaxDecimalDigits - kSpareDigits;
  const Type type = value->type;
  if (!type.is_decimal() || type.precision() <= kMostDigits) return false;
  // A sum of partial sums is one of their values.
  const Origin origin = value->is_column() ? origin_of(value->column()) : Origin{};
  if (origin.argument && origin.aggregate == AggregateKind::kSum)
    return possible_in_sum(origin.argument);
  return type.scale() > kMostDigits ||
         possible(make_expr(ExprKind::kCast, Type::decimal(kMostDigits, type.scale()), {value}));
}

bool Failures::is_harmless(const ExprPtr& expr) const {
  return is_deterministic(*expr) && !possible(expr);
}

bool Failures::links_inputs(const Expr& condition) const {
  if (condition.kind != ExprKind::kEqual) return false;
  const std::vector<ColumnId> left = columns_of(*condition.args[0]);
  const std::vector<ColumnId> right = columns_of(*condition.args[1]);
  const auto node_of = [this](ColumnId column) { return origin_of(column).node; };
  return !left.empty() && !right.empty() &&
         std::ranges::find_first_of(left, right, {}, node_of, node_of) == left.end();
}

bool is_harmless_but_for_overflow(const Expr& expr) {
  const auto may_be_refused = [](const Expr& node) {
    const auto is_text = [](const ExprPtr& arg) {
      return arg->type.is_text() && !arg->is_literal();
    };
    const bool shifts_time = node.kind == ExprKind::kCall && typing::is_datetime(node.type) &&
                             std::ranges::none_of(node.args, is_text) &&
                             std::ranges::any_of(node.args, [](const ExprPtr& arg) {
                               return typing::is_datetime(arg->type);
                             });
    const bool is_sum_or_product =
        node.kind >= ExprKind::kNegate && node.kind <= ExprKind::kMultiply;
    return !shifts_time && !is_sum_or_product && operation_can_fail(node);
  };
  return is_deterministic(expr) && !any_node(expr, may_be_refused);
}

ExprPtr without_failures(const ExprPtr& expr) {
  return transform(expr, [](const ExprPtr& node) -> ExprPtr {
    if (!operation_can_fail(*node)) return nullptr;
    auto lenient = std::make_shared<Expr>(*node);
    lenient->null_on_error = true;
    return lenient;
  });
}

// An operation has failed if its lenient form makes a NULL of values.
ExprPtr may_fail_here(const ExprPtr& expr) {
  std::vector<ExprPtr> failures;
  any_node(*without_failures(expr), [&](const Expr& part) {
    if (!part.null_on_error) return false;
    std::vector<ExprPtr> signs = {
        make_condition(ExprKind::kIsNull, {std::make_shared<Expr>(part)})};
    for (const ExprPtr& arg : part.args) {
      if (!takes_nulls(part) && !arg->is_literal())
        signs.push_back(make_condition(ExprKind::kIsNotNull, {arg}));
    }
    failures.push_back(make_and(std::move(signs)));
    return false;
  });
  return make_or(std::move(failures));
}

}  // namespace sqlc::rewrites
