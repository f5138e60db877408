#include "optimizer/joins/cost_model.h"

#include <algorithm>
#include <iterator>

#include "frontend/logical/join_types.h"
#include "optimizer/analysis/scanned_column.h"
#include "optimizer/hints/directives.h"
#include "optimizer/joins/unit_costs.h"

namespace sqlc::joins {
namespace {

using logical::Node;

// A scan stops testing a runtime filter that passes more.
constexpr double kUselessFilter = 0.9;
constexpr double kNearlyUnique = 0.95;

bool sends_filters(const Link& link) {
  return !link.keys.empty() && !logical::preserves_left(link.type);
}

bool only_passes_rows(const Node& node) {
  return node.as<logical::Filter>() != nullptr || node.as<logical::Map>() != nullptr ||
         hints::marked_by(node);
}

double total_cost(const JoinTree& tree) {
  double cost = tree.fixed_cost;
  for (const JoinTree::LeafState& state : tree.states) cost += state.pipeline.cost();
  return cost;
}

}  // namespace

double Pipeline::cost() const {
  return std::min(scanned * kDenseRead, emitted * kSparseRead) + work;
}

double grouping_cost(double rows, double groups, size_t keys) {
  const double width = kStoreColumn * static_cast<double>(keys);
  return rows * (kCachedProbe + miss_cost(groups) + width) + groups * (kStoreRow + width);
}

Effort effort_of(const Node& node, std::span<const Effort> inputs) {
  const double rows = node.estimated_rows;
  if (inputs.empty()) return {{rows, rows}};
  const double input_rows = node.inputs.back()->estimated_rows;
  Effort effort = inputs.back();
  for (const Effort& earlier : inputs.first(inputs.size() - 1)) effort.fixed += earlier.cost();

  if (hints::marked_by(node) || node.as<logical::With>() != nullptr) return effort;
  if (node.as<logical::Filter>() != nullptr && effort.pipeline.work == 0) {
    effort.fixed += effort.pipeline.emitted * kVectorTest;
    effort.pipeline.emitted = rows;
  } else if (const auto* aggregate = node.as<logical::Aggregate>()) {
    effort.pipeline.work += grouping_cost(input_rows, rows, aggregate->keys.size());
  } else if (only_passes_rows(node)) {
    effort.pipeline.work += input_rows * kOperator;
  } else {
    // No runtime filter gets past these.
    const bool sorts = node.as<logical::Sort>() != nullptr || node.as<logical::Window>() != nullptr;
    return {.fixed = effort.cost() + input_rows * (sorts ? kSortRow : kOperator)};
  }
  return effort;
}

const Column* stored_column(const Node& node, ColumnId column) {
  if (only_passes_rows(node)) return stored_column(*node.inputs[0], column);
  const auto* scan = node.as<logical::Scan>();
  const auto* table =
      scan != nullptr ? dynamic_cast<const ResidentTable*>(scan->table.get()) : nullptr;
  if (table == nullptr) return nullptr;
  const auto found = std::ranges::find(scan->columns, column, &logical::ScanColumn::id);
  return found != scan->columns.end() ? table->column(found->index).get() : nullptr;
}

CostModel::CostModel(const JoinGraph& graph, const Cardinality& cardinality, Estimator& estimator,
                     std::vector<size_t> exported, const Settings& settings)
    : graph_(graph),
      cardinality_(cardinality),
      settings_(settings),
      exported_(std::move(exported)) {
  for (const Operand& operand : graph.operands) {
    const Node& leaf = *graph.leaves[operand.reads.first()].node;
    const double distinct = cardinality.spread(traits_.size()).distinct;
    KeyTraits& traits = traits_.emplace_back();
    traits.integer = operand.value->type.storage() == Storage::kInteger;
    if (!operand.value->is_column()) continue;
    traits.scanned = traits.integer && estimator.is_scanned(operand.value->column()) &&
                     settings.allows(Optimization::kRuntimeFilters);
    if (const auto source = logical::scanned_column(leaf, operand.value->column());
        source && traits.integer) {
      traits.fits_bitmap = static_cast<double>(source->range().extent()) <
                           kSmallBitmapBits + kBitsPerRow * source->table->estimated_rows();
    }
    // Only a fact lets a build do without rows, and streamed tables have none.
    if (const Column* stored = stored_column(leaf, operand.value->column())) {
      traits.unique = stored->facts.unique;
      traits.dense = stored->is_dense();
      traits.sorted = stored->facts.sorted;
    } else {
      traits.unique = leaf.as<logical::Aggregate>() != nullptr &&
                      distinct >= kNearlyUnique * leaf.estimated_rows;
    }
  }
}

JoinTree CostModel::leaf(size_t leaf, const Effort& effort) const {
  const double rows = graph_.leaves[leaf].node->estimated_rows;
  return {.leaves = LeafSet::of(leaf),
          .driver = leaf,
          .joined_rows = rows,
          .rows = rows,
          .states = {{leaf, rows, effort.pipeline}},
          .fixed_cost = effort.fixed,
          .cost = effort.cost()};
}

JoinTree CostModel::aggregate(const JoinTree& input, double groups, size_t keys) {
  JoinTree tree = input;
  tree.left = &input;
  tree.right = nullptr;
  tree.joined_rows = tree.rows = groups;
  tree.state(tree.driver).pipeline.work += grouping_cost(input.rows, groups, keys);
  tree.cost = total_cost(tree);
  return tree;
}

Effort CostModel::effort(const JoinTree& tree) {
  const Pipeline& last = tree.state(tree.driver).pipeline;
  return {last, tree.cost - last.cost()};
}

CostModel::Payload CostModel::payload(const JoinTree& input, const Link& link) const {
  Payload payload;
  input.leaves.for_each([&](size_t leaf) {
    if (exported_[leaf] == 0) return;
    payload.leaves |= LeafSet::of(leaf);
    payload.columns += static_cast<double>(exported_[leaf]);
  });
  const auto add = [&](const Conjunct& conjunct) {
    if (!conjunct.reads.intersects(input.leaves)) return;
    const bool is_key = std::ranges::any_of(link.keys, [&](const Key& key) {
      return key.conjunct == &conjunct ||
             (conjunct.transitive && conjunct.operands &&
              graph_.operands[(*conjunct.operands)[0]].equals == graph_.operands[key.right].equals);
    });
    if (is_key) return;
    payload.leaves |= conjunct.reads & input.leaves;
    ++payload.columns;
  };
  for (const Conjunct& conjunct : graph_.conjuncts) {
    if (!input.leaves.contains(conjunct.required)) add(conjunct);
  }
  for (const NonInnerJoin& join : graph_.non_inner) {
    if (join.reads.intersects(input.leaves) && !input.leaves.contains(join.both))
      std::ranges::for_each(join.on, add);
  }
  return payload;
}

CostModel::RowCosts CostModel::row_costs(const JoinTree& left, const JoinTree& right,
                                         const Link& link) const {
  const Payload stored = payload(right, link);
  const double store = kStoreRow + kStoreColumn * stored.columns;
  // A join that returns unmatched build rows runs its nested loop on one worker.
  const bool marks_build = logical::preserves_right(link.type) || !logical::returns_left(link.type);
  if (link.keys.empty()) return {store, 0, marks_build ? kOperator * settings_.threads : 0};

  const Key& key = link.keys.front();
  const KeyTraits& build = traits_[key.right];
  if (link.keys.size() > 1 || !build.integer) {
    return {store + kWideKey, kCachedProbe + kWideKey + miss_cost(right.rows), 0};
  }
  // Rows that have passed an exchange are in no order, and are always stored.
  if (settings_.cluster_nodes > 1) return {store, kCachedProbe + miss_cost(right.rows), 0};
  const bool in_order =
      traits_[key.left].sorted && graph_.operands[key.left].reads.contains(left.driver);
  const LeafSet& key_leaf = graph_.operands[key.right].reads;
  const bool unique =
      build.unique && right.rows * kNearlyUnique <= right.state(key_leaf.first()).rows;
  if (!marks_build && build.fits_bitmap && stored.leaves.empty() &&
      (unique || !logical::returns_right(link.type))) {
    const bool is_cached = cardinality_.spread(key.right).domain <= kCachedBits;
    return {is_cached ? kSetCachedBit : kSetBit, kTestBit, 0};
  }
  if (!marks_build && unique && build.dense && key_leaf.contains(stored.leaves)) {
    const double table_rows = cardinality_.spread(key.right).origin_rows;
    const bool whole_table = right.left == nullptr && right.rows >= table_rows;
    const double read = in_order ? 0 : miss_cost(table_rows / kSparseRead);
    return {whole_table ? -kDenseRead : kSetBit, kTestBit, kOperator + read};
  }
  return {store, kCachedProbe + (in_order ? 0 : miss_cost(right.rows)), 0};
}

// Thins out the pipelines that the build's keys reach, and returns the fraction of probes left.
double CostModel::send_filters(const JoinTree& left, const JoinTree& right, const Link& link,
                               const JoinEstimate& estimate, JoinTree& tree) const {
  if (!sends_filters(link)) return 1;
  double probes = 1;
  for (const Key& key : link.keys) {
    // Between them, the filters on a composite key keep at least the rows that match.
    const double passing =
        std::max(cardinality_.overlap(left, right, key), estimate.left_kept / probes);
    if (passing > kUselessFilter || passing == 0) continue;
    LeafSet thinned;
    for (const size_t member : graph_.classes[graph_.operands[key.left].equals].operands) {
      const LeafSet& reads = graph_.operands[member].reads;
      if (!traits_[member].scanned || !left.leaves.contains(reads)) continue;
      // A build that shrinks sends a tighter filter of its own, which a scan may have been
      // ignoring.
      bool new_test = true;
      for (std::optional<size_t> leaf = reads.first(); leaf && !thinned.contains(*leaf);) {
        JoinTree::LeafState& state = tree.state(*leaf);
        thinned |= LeafSet::of(*leaf);
        if (new_test) tree.fixed_cost += state.pipeline.emitted * kVectorTest;
        state.pipeline.thin_out(passing);
        new_test = !std::exchange(state.filter_is_tested, true);
        leaf = state.filters;
      }
    }
    if (!thinned.empty()) probes *= passing;
  }
  return probes;
}

double CostModel::network_cost(const JoinTree& left, double probes, const JoinTree& right,
                               const Link& link) const {
  if (settings_.cluster_nodes <= 1) return 0;
  const double nodes = settings_.cluster_nodes;
  const auto sending = [&](const JoinTree& input, double rows) {
    return rows * kSendColumn *
           (payload(input, link).columns + static_cast<double>(link.keys.size()));
  };
  const double build = sending(right, right.rows);
  const double broadcast = build * (nodes - 1);
  const double shuffle = (sending(left, probes) + build) * (nodes - 1) / nodes;
  if (logical::preserves_right(link.type) || !logical::returns_left(link.type)) return shuffle;
  return link.keys.empty() ? broadcast : std::min(broadcast, shuffle);
}

void CostModel::join(const JoinTree& left, const JoinTree& right, const Link& link,
                     const JoinEstimate& estimate, JoinTree& tree) const {
  tree.leaves = left.leaves | right.leaves;
  tree.left = &left;
  tree.right = &right;
  tree.driver = left.driver;
  tree.pairs = estimate.pairs;
  tree.joined_rows = estimate.joined_rows;
  tree.rows = estimate.eventual_rows;
  tree.fixed_cost = left.fixed_cost + right.fixed_cost;
  tree.states.clear();
  std::ranges::merge(left.states, right.states, std::back_inserter(tree.states), {},
                     &JoinTree::LeafState::leaf, &JoinTree::LeafState::leaf);
  for (JoinTree::LeafState& state : tree.states) {
    const bool on_left = left.leaves.contains(state.leaf);
    // A row that earlier joins have repeated is gone only with all its copies.
    const double kept = surviving_values(state.rows, (on_left ? left : right).rows,
                                         on_left ? estimate.left_kept : estimate.right_kept);
    state.rows = std::min(kept, tree.rows);
  }

  const RowCosts costs = row_costs(left, right, link);
  const double passing = send_filters(left, right, link, estimate, tree);
  const double probes = left.rows * passing;
  const bool stops_at_a_match = !logical::returns_right(link.type);
  const double matches =
      stops_at_a_match && !link.keys.empty() ? std::min(estimate.pairs, probes) : estimate.pairs;
  // Rows that an unused key would have dropped burden later joins, which do not expect them.
  const double surplus = estimate.rows - estimate.eventual_rows;
  tree.state(left.driver).pipeline.work +=
      probes * costs.probe + matches * (kOperator + costs.match) + surplus * kStoreRow +
      network_cost(left, probes, right, link);
  JoinTree::LeafState& build = tree.state(right.driver);
  build.pipeline.work += right.rows * costs.build;
  build.filter_is_tested = passing < 1;
  if (sends_filters(link) && traits_[link.keys.front().left].scanned) {
    build.filters = graph_.operands[link.keys.front().left].reads.first();
  }
  tree.cost = total_cost(tree);
}

}  // namespace sqlc::joins
