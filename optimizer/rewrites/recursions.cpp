#include <algorithm>

#include "optimizer/analysis/scanned_column.h"
#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/restriction.h"

namespace sqlc::rewrites {
namespace {

// Building a table of an input takes about as long as searching it this often for a few keys.
constexpr Int128 kScansPerBuild = 32;

// Whether the round before is filtered as by `depth < 5`.
bool has_few_rounds(const Node& step, CteId recursion) {
  const auto limits_depth = [](const ExprPtr& conjunct) {
    const std::optional<Restriction> limit = Restriction::of(*conjunct);
    return limit && limit->bounds_above() && !limit->lists_values() &&
           limit->subject->type.is_exact_number() &&
           limit->values.back().as_integer() <= kScansPerBuild;
  };
  return any_operator(step, [&](const Node& node) {
    const auto* scan = node.as<Filter>() ? node.inputs[0]->as<CteScan>() : nullptr;
    return scan != nullptr && scan->cte == recursion &&
           std::ranges::any_of(node.as<Filter>()->conjuncts, limits_depth);
  });
}

// Whether the join has keys, and no zone map finds them in its left input. A dense key needs no
// table at all.
bool scans_all_for_keys(const Node& join) {
  const Node& left = *join.inputs[0];
  const ColumnSet columns = output_set(left);
  bool has_keys = false;
  for (const ExprPtr& conjunct : join.as<Join>()->conjuncts) {
    const std::optional<Equality> key = split_equality(*conjunct, columns);
    if (!key) continue;
    has_keys = true;
    const auto source =
        key->left->is_column() ? scanned_column(left, key->left->column()) : std::nullopt;
    const Column* stored = source ? source->stored() : nullptr;
    if (stored != nullptr && stored->facts.sorted && !stored->is_dense()) return false;
  }
  return has_keys;
}

// A join that marks its matched build rows would carry those marks into the next round.
bool leaves_table_unmarked(JoinType type) { return returns_left(type) && !preserves_right(type); }

// Finds the joins of a recursion's step whose tables can serve all rounds.
class StepPlanner {
 public:
  explicit StepPlanner(const Node& recursion)
      : varying_{recursion.as<Recursion>()->cte},
        has_few_rounds_(has_few_rounds(*recursion.inputs[1], recursion.as<Recursion>()->cte)) {}

  void visit(Node& node) {
    if (const auto* with = node.as<With>()) varying_.insert(with->cte);
    if (auto* join = node.as<Join>()) {
      if (should_build_left(node)) swap_inputs(node);
      join->built_once = leaves_table_unmarked(join->type) && join->method != JoinMethod::kMerge &&
                         is_constant(*node.inputs[1]);
      if (join->built_once) return visit(*node.inputs[0]);
    }
    // A nested recursion's own step was planned before this one.
    if (node.as<Recursion>()) return visit(*node.inputs[0]);
    for (const NodePtr& input : node.inputs) visit(*input);
  }

 private:
  // The join search builds the few rows of the round before, and so scans the other input each
  // time.
  bool should_build_left(const Node& join) const {
    return !has_few_rounds_ && is_constant(*join.inputs[0]) && !is_constant(*join.inputs[1]) &&
           mirrored(join.as<Join>()->type).transform(leaves_table_unmarked).value_or(false) &&
           scans_all_for_keys(join) && !is_steered(join);
  }

  bool is_constant(const Node& subtree) const {
    return !any_operator(subtree, [&](const Node& node) {
      const auto* scan = node.as<CteScan>();
      return (scan != nullptr && varying_.contains(scan->cte)) || !is_repeatable(node);
    });
  }

  absl::flat_hash_set<CteId> varying_;  // Those that are computed in each round.
  bool has_few_rounds_;
};

}  // namespace

void build_once_for_all_rounds(logical::Query& query) {
  visit_bottom_up(query.root, [](NodePtr& node) {
    if (node->as<Recursion>()) StepPlanner(*node).visit(*node->inputs[1]);
  });
}

}  // namespace sqlc::rewrites
