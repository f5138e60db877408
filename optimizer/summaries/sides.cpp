#include "optimizer/summaries/sides.h"

#include <algorithm>
#include <utility>

namespace sqlc::summaries {
namespace {

// Trying fewer pairs takes no longer than compiling the longer plan.
constexpr double kLeastPairs = 1e6;
// Sorting or grouping a row costs about as much as trying this many pairs.
constexpr double kPairsPerRow = 32;

}  // namespace

Sides::Sides(Node& join, size_t outer_input)
    : outer(join.inputs[outer_input]),
      inner(join.inputs[1 - outer_input]),
      outer_columns(output_set(*outer)),
      inner_columns(output_set(*inner)),
      terms(JoinTerms::of(join.as<Join>()->conjuncts, outer_columns)) {}

bool has_many_pairs(const Node& node, double share) {
  const auto* join = node.as<Join>();
  if (join == nullptr) return false;
  const double rows = node.inputs[0]->estimated_rows + node.inputs[1]->estimated_rows;
  return join->estimated_pairs >= kLeastPairs &&
         join->estimated_pairs * share >= kPairsPerRow * rows && !is_steered(node);
}

bool can_be_outer(JoinType type, size_t input) {
  return type == JoinType::kInner ||
         type == (input == 0 ? JoinType::kLeftOuter : JoinType::kRightOuter);
}

NodePtr& below_maps(NodePtr& node) { return node->as<Map>() ? below_maps(node->inputs[0]) : node; }

void limit_estimates(Node& top, const Node& bottom) {
  for (Node* node = &top; node != &bottom; node = node->inputs[0].get())
    node->estimated_rows = std::min(node->estimated_rows, bottom.estimated_rows);
}

void group_inner_by_keys(Node& join, const Sides& sides, Aggregate groups,
                         std::vector<Assignment> computed, ColumnTable& columns) {
  const JoinTerms& terms = sides.terms.value();
  Join& op = *join.as<Join>();
  const double inner_rows = sides.inner->estimated_rows;
  const double key_values = sides.outer->estimated_rows * inner_rows / op.estimated_pairs;
  op.conjuncts.clear();
  for (const Comparison& key : terms.keys) {
    const ColumnId column = as_column(key.inner, computed, columns);
    if (!std::ranges::contains(groups.keys, column)) groups.keys.push_back(column);
    op.conjuncts.push_back(key.applied_to(columns.reference(column)));
  }
  op.conjuncts.append_range(terms.on_outer);
  add_filter(sides.inner, terms.on_inner);
  add_map(sides.inner, std::move(computed));
  add_operator(sides.inner, std::move(groups));
  sides.inner->estimated_rows = std::min(std::max(key_values, 1.0), inner_rows);
}

}  // namespace sqlc::summaries
