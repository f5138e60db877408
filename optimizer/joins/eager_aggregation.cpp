#include "optimizer/joins/eager_aggregation.h"

#include <algorithm>

#include "frontend/logical/join_types.h"
#include "optimizer/rewrites/partial_aggregates.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::joins {
namespace {

using logical::AggregateCall;
using logical::JoinType;
using logical::Node;

constexpr double kLeastCost = 1e5;  // Cheaper plans are not worth more searches.
constexpr double kClearSaving = 0.9;
constexpr double kLeastShrinking = 2;
constexpr size_t kMostCandidates = 4;

bool can_split(const AggregateCall& call, const rewrites::Failures& failures) {
  return rewrites::can_merge_any_parts(call) && rewrites::may_see_unmatched_rows(call, failures);
}

// Whether a row of NULLs adds nothing to it or, for count(*), one.
bool survives_padding(const AggregateCall& call) {
  return !call.filter && std::ranges::all_of(call.args, &Expr::is_column);
}

class Finder : PlanningContext {
 public:
  Finder(const Node& node, const PlanningContext& context)
      : PlanningContext(context),
        aggregate_(*node.as<logical::Aggregate>()),
        read_above_(aggregate_.keys) {
    for (const Node* map = node.inputs[0].get(); map != nullptr; map = map->inputs[0].get()) {
      read_above_.append_range(logical::columns_read(*map));
      maps_are_movable_ =
          maps_are_movable_ && std::ranges::all_of(map->as<logical::Map>()->assignments,
                                                   [](const logical::Assignment& each) {
                                                     return is_deterministic(*each.value);
                                                   });
    }
  }

  std::optional<EagerAggregation> find(const JoinTree& plain) {
    const std::optional<LeafSet> measured = measured_leaves();
    if (!measured || !maps_are_movable_) return std::nullopt;
    const double groups = estimator.groups(keys_of_leaves(), plain.rows);
    const auto final_cost = [&](const JoinTree& tree) {
      return grouping_cost(tree.rows, std::min(groups, tree.rows), aggregate_.keys.size());
    };
    double to_beat = (plain.cost + final_cost(plain)) * kClearSaving;
    std::optional<EagerAggregation> best;
    for (const LeafSet& candidate :
         candidates(measured->empty() ? LeafSet::of(largest_leaf()) : *measured)) {
      std::optional<EagerAggregation> eager = plan(candidate);
      if (!eager) continue;
      const double cost = eager->tree->cost + (eager->complete ? 0 : final_cost(*eager->tree));
      if (cost >= to_beat) continue;
      to_beat = cost;
      best = std::move(eager);
    }
    return best;
  }

 private:
  // The leaves that the calls read, if all of them can be computed in two steps.
  std::optional<LeafSet> measured_leaves() const {
    LeafSet measured;
    for (const AggregateCall& call : aggregate_.calls) {
      if (!can_split(call, failures)) return std::nullopt;
      std::vector<ExprPtr> inputs = call.args;
      if (call.filter) inputs.push_back(call.filter);
      for (const ExprPtr& input : inputs) {
        for (const ColumnId column : columns_of(*input)) {
          if (graph.leaf_of(column).empty()) return std::nullopt;
          measured |= graph.leaf_of(column);
        }
      }
    }
    return measured;
  }

  size_t largest_leaf() const { return std::ranges::max(leaves, {}, &JoinTree::rows)->driver; }

  std::vector<ColumnId> keys_of_leaves() const {
    std::vector<ColumnId> keys = read_above_;
    std::erase_if(keys, [&](ColumnId key) { return graph.leaf_of(key).empty(); });
    return keys;
  }

  // For each leaf with a grouping key, all that the measured leaves reach without passing it.
  std::vector<LeafSet> candidates(const LeafSet& measured) const {
    LeafSet grouped;
    for (const ColumnId key : aggregate_.keys) grouped |= graph.leaf_of(key);
    std::vector<LeafSet> found;
    (grouped - measured).for_each([&](size_t excluded) {
      if (found.size() == kMostCandidates) return;
      LeafSet reached = measured;
      for (LeafSet frontier = measured; !frontier.empty(); reached |= frontier) {
        LeafSet next;
        frontier.for_each([&](size_t leaf) { next |= graph.leaves[leaf].neighbours; });
        frontier = next - reached - LeafSet::of(excluded);
      }
      if (!std::ranges::contains(found, reached)) found.push_back(std::move(reached));
    });
    return found;
  }

  std::optional<EagerAggregation> plan(const LeafSet& early) {
    EagerAggregation eager{.leaves = early, .keys = columns_needed_from(early)};
    for (const NonInnerJoin& join : graph.non_inner) {
      if (early.contains(join.both)) continue;
      if (join.op.type == JoinType::kFullOuter || join.op.type == JoinType::kLeftSingle)
        return std::nullopt;
      if (!join.right.intersects(early)) continue;
      if (join.op.type != JoinType::kLeftOuter) return std::nullopt;
      eager.padded = true;
    }
    // Grouping would merge -0.0 with 0.0, which later expressions can tell apart.
    const auto is_real = [&](ColumnId key) { return columns[key].type.is_real(); };
    if (eager.keys.empty() || std::ranges::any_of(eager.keys, is_real) ||
        (eager.padded && !std::ranges::all_of(aggregate_.calls, survives_padding))) {
      return std::nullopt;
    }

    Search::Trees inside;
    Search::Trees outside;
    for (const JoinTree* leaf : leaves)
      (early.contains(leaf->driver) ? inside : outside).push_back(leaf);
    const JoinTree* input = search.best(std::move(inside));
    if (input == nullptr) return std::nullopt;
    const double groups = plausible_rows(estimator.groups(eager.keys, input->rows));
    eager.complete = is_complete(eager);
    if (!eager.complete && groups * kLeastShrinking > input->rows) return std::nullopt;
    outside.push_back(search.keep(CostModel::aggregate(*input, groups, eager.keys.size())));
    eager.tree = search.best(std::move(outside));
    if (eager.tree == nullptr) return std::nullopt;
    return eager;
  }

  std::vector<ColumnId> columns_needed_from(const LeafSet& early) const {
    std::vector<ColumnId> needed = read_above_;
    for (const Conjunct& conjunct : graph.conjuncts) {
      if (!early.contains(conjunct.required)) needed.append_range(columns_of(*conjunct.condition));
    }
    for (const NonInnerJoin& join : graph.non_inner) {
      if (early.contains(join.both)) continue;
      for (const Conjunct& conjunct : join.on) needed.append_range(columns_of(*conjunct.condition));
      if (join.op.mark_test) needed.append_range(columns_of(*join.op.mark_test));
    }
    std::erase_if(needed,
                  [&](ColumnId column) { return !graph.leaf_of(column).intersects(early); });
    std::ranges::sort(needed);
    needed.erase(std::ranges::unique(needed).begin(), needed.end());
    return needed;
  }

  // Whether the grouping keys determine a row of every leaf, and of the early aggregation.
  bool is_complete(const EagerAggregation& eager) const {
    if (!settings.allows(Optimization::kFacts)) return false;
    logical::ColumnSet known(aggregate_.keys.begin(), aggregate_.keys.end());
    LeafSet determined;
    for (const NonInnerJoin& join : graph.non_inner) {
      if (!logical::returns_right(join.op.type)) determined |= join.right;
    }
    const auto is_known = [&](ColumnId column) { return known.contains(column); };
    for (size_t before = 0; before < known.size() + determined.size();) {
      before = known.size() + determined.size();
      spread_over_equalities(eager.leaves, determined, known);
      if (std::ranges::all_of(eager.keys, is_known)) determined |= eager.leaves;
      (graph.all - eager.leaves - determined).for_each([&](size_t index) {
        const Leaf& leaf = graph.leaves[index];
        const auto identifies_row = [&](ColumnId column) {
          const Column* stored = is_known(column) ? stored_column(*leaf.node, column) : nullptr;
          return stored != nullptr && stored->facts.unique && !stored->facts.has_nulls;
        };
        if (std::ranges::none_of(leaf.columns, identifies_row)) return;
        determined |= LeafSet::of(index);
        known.insert(leaf.columns.begin(), leaf.columns.end());
      });
    }
    return determined == graph.all;
  }

  void spread_over_equalities(const LeafSet& early, const LeafSet& determined,
                              logical::ColumnSet& known) const {
    const auto spread = [&](const Conjunct& conjunct, const LeafSet& into) {
      if (!conjunct.operands || conjunct.condition->kind != ExprKind::kEqual) return;
      for (const size_t side : {0, 1}) {
        const Operand& from = graph.operands[(*conjunct.operands)[side]];
        const Operand& to = graph.operands[(*conjunct.operands)[1 - side]];
        if (to.value->is_column() && into.contains(to.reads) &&
            logical::reads_only(*from.value, known)) {
          known.insert(to.value->column());
        }
      }
    };
    for (const Conjunct& conjunct : graph.conjuncts) {
      if (conjunct.transitive) spread(conjunct, graph.all);
    }
    // A row that a LEFT join keeps is either padded or matched, never both.
    for (const NonInnerJoin& join : graph.non_inner) {
      if (join.op.type != JoinType::kLeftOuter || early.intersects(join.need) ||
          !determined.contains(join.need))
        continue;
      for (const Conjunct& conjunct : join.on) spread(conjunct, join.right);
    }
  }

  const logical::Aggregate& aggregate_;

  std::vector<ColumnId> read_above_;  // By the Maps, and as grouping keys.
  bool maps_are_movable_ = true;
};

}  // namespace

std::optional<EagerAggregation> find_eager_aggregation(const Node& node, const JoinTree& plain,
                                                       const PlanningContext& context) {
  if (!context.settings.allows(Optimization::kEagerAggregation) || plain.cost < kLeastCost)
    return std::nullopt;
  return Finder(node, context).find(plain);
}

logical::Aggregate split_aggregation(Node& node, const EagerAggregation& eager,
                                     logical::ColumnTable& columns) {
  const Span span = node.as<logical::Aggregate>()->span;
  return {eager.keys, rewrites::split_off_calls(node, {eager.padded, eager.complete}, columns),
          span};
}

}  // namespace sqlc::joins
