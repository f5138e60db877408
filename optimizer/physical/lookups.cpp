#include "optimizer/physical/lookups.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"
#include "runtime/expression/function.h"

namespace sqlc::physical {
namespace {

constexpr uint64_t kLargestDomain = 65536;
// Domains this small are tabulated however few rows are expected.
constexpr uint64_t kSmallDictionary = 1024;
constexpr uint64_t kSmallRange = 64;
constexpr double kRowsPerValue = 2;
constexpr double kLeastRowsForOperands = 2000;  // For a table by anything but a column.

// In evaluations of one operation for one value.
constexpr uint64_t kStatementBudget = 2'000'000;
constexpr uint64_t kCostOfTable = 500;

bool is_worth_tabulating(const ValueFacts& column, double rows) {
  if (!column.is_integral() || column.range.width() > 8) return false;
  const UInt128 extent = column.range.extent();
  if (extent < (column.strings ? kSmallDictionary : kSmallRange)) return true;
  return extent < kLargestDomain && static_cast<double>(extent) * kRowsPerValue <= rows;
}

// Ends with NULL, or with a stand-in if the column has none, so that the results need not either.
std::vector<Scalar> domain_of(const ValueFacts& column) {
  std::vector<Scalar> values;
  values.reserve(static_cast<size_t>(column.range.extent()) + 2);
  for (Int128 value = column.range.min; value <= column.range.max; ++value) {
    values.push_back(column.strings
                         ? Scalar::of_text(column.strings->at(static_cast<size_t>(value)))
                         : Scalar::of_integer(value));
  }
  values.push_back(column.nullable ? Scalar{} : values.back());
  return values;
}

// Whether this operation, apart from its operands, costs more than reading a table.
bool is_costly(const Expr& expr) {
  if (expr.args.empty() || expr.kind == ExprKind::kIsNull || expr.kind == ExprKind::kIsNotNull ||
      has_formula(expr)) {
    return false;
  }
  return expr.kind == ExprKind::kCall || expr.kind == ExprKind::kInList || expr.type.is_text() ||
         expr.args[0]->type.is_text();
}

// The one operand that is not a literal, if the operation has one and always evaluates it.
const ExprPtr* sole_operand(const Expr& expr) {
  if (expr.kind != ExprKind::kCall && expr.kind != ExprKind::kCast && !expr.is_arithmetic() &&
      !expr.is_comparison() && expr.kind != ExprKind::kInList) {
    return nullptr;
  }
  auto operands =
      expr.args | std::views::filter([](const ExprPtr& arg) { return !arg->is_literal(); });
  return std::ranges::distance(operands) == 1 ? &operands.front() : nullptr;
}

// The innermost part with few values that a costly expression is a function of, such as the date in
// month(timestamp).
ExprPtr narrow_operand(const Expr& expr, const Properties& input, double rows) {
  constexpr int kDeepest = 4;
  ExprPtr found;
  bool costly = false;
  const Expr* outer = &expr;
  for (int depth = 0; const ExprPtr* inner = depth++ < kDeepest ? sole_operand(*outer) : nullptr;) {
    if (outer->kind == ExprKind::kCall && !outer->function().deterministic) break;
    costly = costly || is_costly(*outer);
    outer = inner->get();
    if (costly && !outer->args.empty() && outer->type.storage() == Storage::kInteger &&
        is_worth_tabulating(input.of(*outer), rows)) {
      found = *inner;
    }
  }
  return found;
}

// `part` is reached through sole operands.
ExprPtr with_column_for(const ExprPtr& expr, const ExprPtr& part) {
  if (expr == part) return make_column(ColumnId{}, part->type);
  std::vector<ExprPtr> args = expr->args;
  ExprPtr& operand = args[sole_operand(*expr) - expr->args.data()];
  operand = with_column_for(operand, part);
  return with_args(*expr, std::move(args));
}

ExprPtr make_lookup(const ExprPtr& original, ExprPtr operand, Range domain,
                    std::shared_ptr<const Column> results) {
  auto table = std::make_shared<const LookupTable>(std::move(results), domain, original);
  return std::make_shared<Expr>(Expr{
      ExprKind::kLookup, original->type, original->span, {std::move(operand)}, std::move(table)});
}

// A CASE that chooses among strings chooses their numbers instead, and so has a dictionary.
ExprPtr as_numbered_case(const ExprPtr& expr) {
  if (expr->kind != ExprKind::kCase || !expr->type.is_text()) return nullptr;
  std::vector<ExprPtr> args = expr->args;
  std::vector<Scalar> texts;
  for (size_t i = 0; i < args.size(); ++i) {
    if (i % 2 == 0 && i + 1 < args.size()) continue;
    if (!args[i]->is_literal()) return nullptr;
    texts.push_back(expr->args[i]->value().scalar());
    args[i] = make_literal(Value::integer(TypeId::kInt, texts.size() - 1));
  }
  const Range numbers{0, texts.size() - 1};
  texts.push_back(texts.back());
  return make_lookup(expr, make_expr(ExprKind::kCase, TypeId::kInt, std::move(args), expr->span),
                     numbers, Column::of(expr->type, texts));
}

struct Summary {
  const ExprPtr* column = nullptr;  // One that it reads.
  bool tabulable = true;            // It reads no other, and is deterministic.
  bool costly = false;
};

class Summaries {
 public:
  Summary of(const ExprPtr& expr) {
    if (expr->args.empty() && expr->kind != ExprKind::kCall) {
      return {.column = expr->is_column() ? &expr : nullptr};
    }
    if (const auto found = known_.find(expr.get()); found != known_.end()) return found->second;
    Summary whole{.tabulable = expr->kind != ExprKind::kCall || expr->function().deterministic,
                  .costly = is_costly(*expr)};
    for (const ExprPtr& arg : expr->args) {
      const Summary part = of(arg);
      if (whole.column == nullptr) whole.column = part.column;
      const bool same_column =
          part.column == nullptr || (*part.column)->column() == (*whole.column)->column();
      whole.tabulable = whole.tabulable && part.tabulable && same_column;
      whole.costly = whole.costly || part.costly;
    }
    return known_[expr.get()] = whole;
  }

 private:
  absl::flat_hash_map<const Expr*, Summary> known_;
};

}  // namespace

Tabulator::Tabulator(const Settings& settings)
    : makes_lookups_(settings.allows(Optimization::kLookupTables) &&
                     settings.allows(Optimization::kFacts)),
      makes_codes_(settings.allows(Optimization::kDictionaryCodes)),
      budget_(kStatementBudget) {}

std::shared_ptr<const Column> Tabulator::tabulate(const Expr& expr, const ValueFacts& column,
                                                  double rows) {
  if (budget_ < kCostOfTable || !is_worth_tabulating(column, rows)) return nullptr;
  uint64_t operations = 0;
  const bool reads_parameter = any_node(expr, [&](const Expr& node) {
    operations += node.args.empty() ? 0 : 1;
    return node.is_parameter();
  });
  if (reads_parameter) return nullptr;
  const uint64_t cost =
      kCostOfTable + operations * static_cast<uint64_t>(column.range.extent() + 2);
  if (cost > budget_) {
    budget_ -= std::min(budget_, operations);
    return nullptr;
  }
  budget_ -= cost;

  const std::vector<Scalar> domain = domain_of(column);
  Arena arena;
  try {
    const auto values = [&](ColumnId) { return std::span(domain); };
    return Column::of(expr.type, evaluate(expr, domain.size(), values, arena));
  } catch (const Diagnostic&) {
    // No row may hold the value that failed, so only the running query can tell.
    return nullptr;
  }
}

ExprPtr Tabulator::with_lookups(const ExprPtr& expr, const Properties& input, double rows) {
  if (!makes_lookups_) return expr;
  Summaries summaries;
  absl::flat_hash_map<const Expr*, ExprPtr> done;
  std::vector<ExprPtr> made;  // Kept, since nodes are remembered by their addresses.

  const auto as_lookup = [&](const ExprPtr& node, const ExprPtr& operand) -> ExprPtr {
    const ValueFacts facts = input.of(*operand);
    const ExprPtr of_operand = operand->is_column() ? node : with_column_for(node, operand);
    auto results = tabulate(*of_operand, facts, rows);
    return results ? make_lookup(node, operand, facts.range, std::move(results)) : nullptr;
  };
  const auto best_lookup = [&](const ExprPtr& node, const Summary& summary) -> ExprPtr {
    if (node->type.is_text() && !makes_codes_) return nullptr;
    if (ExprPtr lookup = summary.tabulable ? as_lookup(node, *summary.column) : nullptr)
      return lookup;
    if (rows < kLeastRowsForOperands) return nullptr;
    const ExprPtr operand = narrow_operand(*node, input, rows);
    return operand ? as_lookup(node, operand) : as_numbered_case(node);
  };
  const auto rewrite = [&](this const auto& self, const ExprPtr& node) -> ExprPtr {
    const Summary summary = summaries.of(node);
    if (!summary.costly || summary.column == nullptr) return node;
    if (const auto found = done.find(node.get()); found != done.end()) return found->second;
    ExprPtr result = best_lookup(node, summary);
    if (!result) result = node;
    made.push_back(result);
    std::vector<ExprPtr> args;
    args.reserve(result->args.size());
    for (const ExprPtr& arg : result->args) args.push_back(self(arg));
    if (args != result->args) result = with_args(*result, std::move(args));
    return done[node.get()] = result;
  };
  return rewrite(expr);
}

}  // namespace sqlc::physical
