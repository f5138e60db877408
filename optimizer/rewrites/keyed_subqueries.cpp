// In `a JOIN b ON a.k = b.k AND b.t = (SELECT max(t) FROM ... WHERE t <= a.t)` the subquery gives
// the join a key. So it must be computed for the rows of `a`, and not for the pairs that it is
// there to thin out.

#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/failures.h"

namespace sqlc::rewrites {
namespace {

// Any other correlation becomes a join condition, and the join search then finds its place.
bool needs_outer_rows(const Node& subquery, const ColumnSet& outer) {
  return any_operator(subquery, [&](const Node& node) {
    return any_expr(node, [&](const ExprPtr& expr) {
      return reads_any(*expr, outer) && !split_equality(*expr, outer);
    });
  });
}

// Whether the subquery may run for more outer rows than it was written for.
bool is_harmless(const Node& join, const Failures& failures) {
  const auto is_single = [](const Node& node) {
    return node.as<Join>() && node.as<Join>()->type == JoinType::kLeftSingle;
  };
  const auto does_harm = [&](const Node& node) {
    return is_single(node) || failures.possible(node) || !is_repeatable(node);
  };
  return is_single(join) && matches_at_most_once(join) && join.as<Join>()->conjuncts.empty() &&
         !any_operator(*join.inputs[1], does_harm);
}

// How the subquery can read all of `wanted` from one input of an inner join, if it can.
std::optional<Renaming> read_from_input(const Node& join, size_t input,
                                        std::span<const ColumnId> wanted) {
  const ColumnSet columns = output_set(*join.inputs[input]);
  Renaming equals;
  for (const ExprPtr& conjunct : join.as<Join>()->conjuncts) {
    const std::optional<Equality> key = split_equality(*conjunct, columns);
    // -0.0 equals 0.0.
    if (key && key->left->is_column() && key->right->is_column() && !key->left->type.is_real())
      equals.emplace(key->right->column(), key->left->column());
  }
  const auto is_there = [&](ColumnId id) { return columns.contains(renamed(id, equals)); };
  return std::ranges::all_of(wanted, is_there) ? std::optional(std::move(equals)) : std::nullopt;
}

// Moves the subquery's join down, until `partner`, which its result equals, is above it.
void sink(NodePtr& node, const Expr& partner) {
  Node& below = *node->inputs[0];
  const auto* join = below.as<Join>();
  if (join == nullptr || join->type != JoinType::kInner || join->dependent ||
      !reads_any(partner, output_set(below)) || is_hinted(below)) {
    return;
  }
  const std::vector<ColumnId> wanted = free_columns(*node->inputs[1]);
  // The input without the partner comes first.
  const size_t preferred = reads_any(partner, output_set(*below.inputs[0])) ? 1 : 0;
  for (const size_t input : {preferred, 1 - preferred}) {
    const std::optional<Renaming> equals = read_from_input(below, input, wanted);
    if (!equals) continue;
    NodePtr subquery = std::move(node);
    visit_bottom_up(subquery->inputs[1], [&](NodePtr& part) { rename_reads(*part, *equals); });
    node = std::exchange(subquery->inputs[0], std::move(below.inputs[input]));
    below.inputs[input] = std::move(subquery);
    return sink(below.inputs[input], partner);
  }
}

}  // namespace

void sink_subqueries_that_are_keys(Query& query, const Settings& settings) {
  const Failures failures(query, settings);
  visit_bottom_up(query.root, [&](NodePtr& node) {
    const auto* filter = node->as<Filter>();
    const auto* join = filter != nullptr ? node->inputs[0]->as<Join>() : nullptr;
    if (join == nullptr || !join->dependent) return;
    NodePtr& dependent = node->inputs[0];
    const ColumnSet outer = output_set(*dependent->inputs[0]);
    if (!is_harmless(*dependent, failures) || !needs_outer_rows(*dependent->inputs[1], outer))
      return;
    for (const ExprPtr& conjunct : filter->conjuncts) {
      if (const std::optional<Equality> key = split_equality(*conjunct, outer))
        return sink(dependent, *key->left);
    }
  });
}

}  // namespace sqlc::rewrites
