#include "optimizer/summaries/intervals.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "optimizer/analysis/scanned_column.h"
#include "optimizer/rewrites/failures.h"
#include "optimizer/rewrites/sharing.h"
#include "optimizer/summaries/sweep.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::summaries {
namespace {

// The part is NULL if it is a sum of no values.
ExprPtr difference(const ExprPtr& whole, const ExprPtr& part) {
  const Type type = whole->type;
  const ExprPtr zero = make_integer(type, 0);
  return make_expr(ExprKind::kSubtract, type,
                   {whole, make_expr(ExprKind::kCoalesce, type, {part, zero})});
}

// How many of the other intervals' starts an interval holds, as a share of all.
double share_held(std::span<const Scalar> starts, std::span<const Scalar> ends, Storage storage) {
  const auto precedes = [storage](const Scalar& a, const Scalar& b) {
    return compare(storage, a, b) < 0;
  };
  std::vector<Scalar> points(std::from_range, starts);
  std::erase_if(points, std::mem_fn(&Scalar::null));
  std::ranges::sort(points, precedes);
  ptrdiff_t held = 0;
  for (const auto& [start, end] : std::views::zip(starts, ends)) {
    if (start.null || end.null || precedes(end, start)) continue;
    held += std::ranges::upper_bound(points, end, precedes) -
            std::ranges::lower_bound(points, start, precedes) - 1;
  }
  return static_cast<double>(held) / static_cast<double>(starts.size() * (starts.size() - 1));
}

}  // namespace

Intervals::Intervals(JoinTerms terms, JoinTerms::Bounds bounds)
    : terms_(std::move(terms)),
      low_enough_(std::move(bounds.upper)),
      high_enough_(std::move(bounds.lower)),
      are_inner_(same_expr(*low_enough_.outer, *high_enough_.outer)),
      start_(are_inner_ ? low_enough_.inner : high_enough_.outer),
      end_(are_inner_ ? high_enough_.inner : low_enough_.outer) {}

std::optional<Intervals> Intervals::of(const JoinTerms& terms) {
  const auto bounds = terms.two_bounds();
  if (!bounds) return std::nullopt;
  const auto& [upper, lower] = *bounds;
  if (!same_expr(*upper.outer, *lower.outer) && !same_expr(*upper.inner, *lower.inner))
    return std::nullopt;
  return Intervals(terms, *bounds);
}

// The points are taken to lie as the starts of the intervals do.
std::optional<double> Intervals::estimated_share(const Sides& sides) const {
  absl::flat_hash_map<ColumnId, std::span<const Scalar>> samples;
  const Table* table = nullptr;
  const ExprPtr both = make_condition(ExprKind::kLess, {start_, end_});
  for (const ColumnId column : columns_of(*both)) {
    const auto source = scanned_column(are_inner_ ? *sides.inner : *sides.outer, column);
    if (!source || (table != nullptr && table != source->table)) return std::nullopt;
    table = source->table;
    samples[column] = table->sample(source->index);
  }
  const size_t rows = samples.begin()->second.size();
  if (rows < 2 || any_node(*both, &Expr::is_parameter)) return std::nullopt;
  Arena arena;
  const auto values_of = [&](const ExprPtr& value) {
    return evaluate(
        *without_failures(value), rows, [&](ColumnId id) { return samples.at(id); }, arena);
  };
  return share_held(values_of(start_), values_of(end_), start_->type.storage());
}

bool Intervals::can_subtract(const AggregateCall& call) {
  const AggregateKind kind = call.function->kind;
  return kind == AggregateKind::kCount ||
         (kind == AggregateKind::kSum && call.args[0]->type.is_exact_number());
}

NodePtr Intervals::plan(const Sides& sides, const Calls& calls, Query& query) const {
  // Without the empty intervals, a row that is too low is also low enough.
  JoinTerms terms = terms_;
  const bool is_closed = !low_enough_.is_strict() && !high_enough_.is_strict();
  (are_inner_ ? terms.on_inner : terms.on_outer)
      .push_back(
          make_condition(is_closed ? ExprKind::kLessEqual : ExprKind::kLess, {start_, end_}));
  Comparison too_low = high_enough_;
  too_low.kind = high_enough_.is_strict() ? ExprKind::kLessEqual : ExprKind::kLess;

  // A sum is NULL unless it has values, so each call is followed by its count.
  Calls totals;
  for (const AggregateCall& call : calls) {
    totals.push_back(call);
    add_call(totals, AggregateKind::kCount, call.args, query.columns);
    totals.back().filter = call.filter;
  }
  NodePtr with = share_rows(sides.inner, "matches", query);
  NodePtr node = std::move(sides.outer);
  const auto sweep = [&](const Comparison& end) {
    std::vector<ExprPtr> results = renew_results(totals, query.columns);
    node = Sweep::along(end, terms).plan_on_copy(std::move(node), *sides.inner, totals, query);
    return results;
  };
  const std::vector<ExprPtr> whole = sweep(low_enough_);
  const std::vector<ExprPtr> part = sweep(too_low);

  std::vector<Assignment> results;
  for (size_t i = 0; const AggregateCall& call : calls) {
    ExprPtr value = difference(whole[i], part[i]);
    if (call.function->kind == AggregateKind::kSum)
      value = only_if(is_positive(difference(whole[i + 1], part[i + 1])), value);
    results.emplace_back(call.result, std::move(value));
    i += 2;
  }
  add_map(node, std::move(results));
  enclose(node, std::move(with));
  return node;
}

}  // namespace sqlc::summaries
