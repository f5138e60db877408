#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "optimizer/estimates/estimator.h"
#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"

namespace sqlc {
namespace {

constexpr double kTrustedHits = 8;  // Fewer sampled rows than these prove little.
constexpr int kDeepestGuess = 3;
constexpr size_t kWidestGuess = 32;

constexpr double kRangeSelectivity = 1.0 / 3;
constexpr double kThresholdSelectivity = 0.1;  // Of `sum(x) > 300` or `rank <= 10`.
constexpr double kNullSelectivity = 0.1;
constexpr double kCallSelectivity = 0.1;
constexpr double kUnknownSelectivity = 0.5;
// Only an empty input makes an estimate zero.
constexpr double kLeastSelectivity = 1e-12;

double size_of(const std::vector<uint32_t>& rows) { return static_cast<double>(rows.size()); }

}  // namespace

Estimator::Origin* Estimator::sampled_origin(const Expr& expr) {
  std::optional<size_t> origin;
  for (const ColumnId column : columns_of(expr)) {
    const ColumnState& known = state(column);
    if (!known.index || (origin && origin != known.origin)) return nullptr;
    origin = known.origin;
  }
  return origin && !origins_[*origin].padded ? &origins_[*origin] : nullptr;
}

std::vector<uint32_t> Estimator::whole_sample(const Expr& expr, const Origin& origin) {
  const size_t index = state(columns_of(expr).front()).index.value_or(0);
  std::vector<uint32_t> rows(origin.table->sample(index).size());
  std::ranges::iota(rows, 0U);
  return rows;
}

std::optional<std::vector<Scalar>> Estimator::evaluate_on_sample(const Expr& expr,
                                                                 const Origin& origin,
                                                                 std::span<const uint32_t> rows,
                                                                 Arena& arena) {
  absl::flat_hash_map<ColumnId, std::vector<Scalar>> gathered;
  const auto values = [&](ColumnId column) -> std::span<const Scalar> {
    const std::span<const Scalar> sample = origin.table->sample(state(column).index.value_or(0));
    if (rows.size() == sample.size()) return sample;
    std::vector<Scalar>& chosen = gathered[column];
    chosen.reserve(rows.size());
    while (chosen.size() < rows.size()) chosen.push_back(sample[rows[chosen.size()]]);
    return chosen;
  };
  if (rows.empty()) return std::vector<Scalar>{};
  try {
    return evaluate(expr, rows.size(), values, arena);
  } catch (const Diagnostic&) {
    return std::nullopt;  // The query itself may never reach the row that failed.
  }
}

std::optional<std::vector<uint32_t>> Estimator::passing_rows(const Expr& condition,
                                                             const Origin& origin,
                                                             std::span<const uint32_t> rows) {
  Arena arena;
  const std::optional<std::vector<Scalar>> results =
      evaluate_on_sample(condition, origin, rows, arena);
  if (!results) return std::nullopt;
  std::vector<uint32_t> passing;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (!(*results)[row].null && (*results)[row].integer != 0) passing.push_back(rows[row]);
  }
  return passing;
}

// Only the rows that passed earlier conditions are tried, so correlated ones count once.
std::optional<double> Estimator::sampled_selectivity(const Expr& condition, double rows,
                                                     bool remember) {
  Origin* origin = sampled_origin(condition);
  if (origin == nullptr || rows == 0 || !is_deterministic(condition)) return std::nullopt;
  const std::vector<uint32_t> all = whole_sample(condition, *origin);
  const std::vector<uint32_t>& candidates = origin->passing ? *origin->passing : all;
  std::optional<std::vector<uint32_t>> passing = passing_rows(condition, *origin, candidates);
  if (!passing || all.empty()) return std::nullopt;
  const double tried = size_of(candidates);
  const double hits = size_of(*passing);
  if (remember) origin->passing = std::move(passing);
  if (hits >= kTrustedHits || (hits > 0 && size_of(all) >= origin->rows)) return hits / tried;

  // Weigh the few hits against what the condition passes on its own, or else against a guess.
  double expected = guessed_selectivity(condition, rows, kDeepestGuess);
  if (tried < size_of(all)) {
    const std::optional<std::vector<uint32_t>> alone = passing_rows(condition, *origin, all);
    if (alone) expected = (size_of(*alone) + 1) / (size_of(all) + 1 / expected);
  }
  return (hits + 1) / (tried + 1 / expected);
}

// Known only if the sample repeats its values so often that it must hold nearly all of them.
std::optional<double> Estimator::sampled_domain(const Expr& expr) {
  const Origin* origin = sampled_origin(expr);
  if (origin == nullptr) return std::nullopt;
  const std::vector<uint32_t> rows =
      origin->passing && size_of(*origin->passing) >= 4 * kTrustedHits
          ? *origin->passing
          : whole_sample(expr, *origin);
  const std::vector<size_t> counts = count_values(expr, *origin, rows);
  const size_t repeats = std::reduce(counts.begin(), counts.end()) - counts.size();
  if (repeats <= 2 * counts.size()) return std::nullopt;
  return static_cast<double>(counts.size());
}

// How often each value but NULL occurs in these sampled rows.
std::vector<size_t> Estimator::count_values(const Expr& expr, const Origin& origin,
                                            std::span<const uint32_t> rows) {
  Arena arena;
  std::optional<std::vector<Scalar>> values = evaluate_on_sample(expr, origin, rows, arena);
  if (!values) return {};
  std::erase_if(*values, std::mem_fn(&Scalar::null));
  const auto precedes = [storage = expr.type.storage()](const Scalar& a, const Scalar& b) {
    return compare(storage, a, b) < 0;
  };
  std::ranges::sort(*values, precedes);
  std::vector<size_t> counts;
  for (const auto& run : *values | std::views::chunk_by(std::not_fn(precedes)))
    counts.push_back(run.size());
  return counts;
}

double Estimator::chance_of_same(const Expr& expr) {
  if (expr.is_column()) {
    const std::vector<ExprPtr>& sources = state(expr.column()).definitions;
    if (sources.size() == 1 && sources[0]->is_column())
      return chance_of_same(*make_column(sources[0]->column(), expr.type));
  }
  const Origin* origin = sampled_origin(expr);
  if (origin == nullptr) return 0;
  const std::vector<uint32_t> rows = whole_sample(expr, *origin);
  double chance = 0;
  for (const size_t count : count_values(expr, *origin, rows)) {
    const auto hits = static_cast<double>(count);
    if (hits >= kTrustedHits) chance += std::pow(hits / size_of(rows), 2);
  }
  return chance;
}

double Estimator::combined_selectivity(const Expr& condition, double rows, int depth) {
  if (depth < kDeepestGuess) {
    if (const std::optional<double> sampled = sampled_selectivity(condition, rows, false))
      return *sampled;
  }
  return guessed_selectivity(condition, rows, depth);
}

double Estimator::guessed_selectivity(const Expr& condition, double rows, int depth) {
  const std::vector<ExprPtr>& args = condition.args;
  const auto distinct = [&](const ExprPtr& operand) { return spread(*operand, rows).distinct; };
  const auto equal = [&] { return 1 / std::max(distinct(args[0]), distinct(args[1])); };
  const auto part = [&](const ExprPtr& operand) {
    return depth > kDeepestGuess ? kUnknownSelectivity
                                 : combined_selectivity(*operand, rows, depth + 1);
  };
  // The chance that every operand is true or, for an OR, false. The first stand for a long list.
  const auto all_are = [&](bool outcome) {
    const size_t judged = std::min(args.size(), kWidestGuess);
    double chance = 1;
    for (size_t i = 0; i < judged; ++i) chance *= outcome ? part(args[i]) : 1 - part(args[i]);
    return std::pow(chance, static_cast<double>(args.size()) / static_cast<double>(judged));
  };
  const auto is_threshold = [&](const ExprPtr& value, const ExprPtr& bound) {
    return (bound->is_literal() || bound->is_parameter()) && value->is_column() &&
           state(value->column()).aggregated;
  };

  const auto guess = [&]() -> double {
    switch (condition.kind) {
      case ExprKind::kLiteral:
        return !condition.value().is_null() && condition.value().as_integer() != 0 ? 1 : 0;
      case ExprKind::kEqual:
      case ExprKind::kNotDistinct:
        return equal();
      case ExprKind::kNotEqual:
        return std::max(kUnknownSelectivity, 1 - equal());
      case ExprKind::kLess:
      case ExprKind::kLessEqual:
      case ExprKind::kGreater:
      case ExprKind::kGreaterEqual:
        return is_threshold(args[0], args[1]) || is_threshold(args[1], args[0])
                   ? kThresholdSelectivity
                   : kRangeSelectivity;
      case ExprKind::kInList:
        return static_cast<double>(condition.list().values.size()) / distinct(args[0]);
      case ExprKind::kAnd:
        return all_are(true);
      case ExprKind::kOr:
        return 1 - all_are(false);
      case ExprKind::kNot:
        return std::max(kNullSelectivity, 1 - part(args[0]));
      case ExprKind::kIsNull:
        return kNullSelectivity;
      case ExprKind::kIsNotNull:
        return 1;
      case ExprKind::kCall:
        return kCallSelectivity;
      default:
        return kUnknownSelectivity;
    }
  };
  return std::clamp(guess(), kLeastSelectivity, 1.0);
}

}  // namespace sqlc
