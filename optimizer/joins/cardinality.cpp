#include "optimizer/joins/cardinality.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "frontend/logical/join_types.h"

namespace sqlc::joins {
namespace {

using logical::JoinType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Nobody writes an anti join that returns nothing.
constexpr double kLeastUnmatched = 0.05;
// Two distinct counts that are this close may well be equal.
constexpr double kNearlyAll = 0.85;

bool is_key(const Conjunct& conjunct, const Link& link) {
  return conjunct.transitive || std::ranges::contains(link.keys, &conjunct, &Key::conjunct);
}

double fraction(double part, double whole) { return part < whole ? part / whole : 1; }

}  // namespace

Cardinality::Cardinality(const JoinGraph& graph, Estimator& estimator) : graph_(graph) {
  for (const Leaf& leaf : graph.leaves) leaf_rows_.push_back(leaf.node->estimated_rows);
  const auto rows_of = [&](const LeafSet& leaves) {
    double most = 1;
    leaves.for_each([&](size_t leaf) { most = std::max(most, leaf_rows_[leaf]); });
    return most;
  };
  const auto add = [&](const Conjunct& conjunct) {
    if (conjunct.transitive) return;
    selectivities_[&conjunct] = estimator.selectivity(*conjunct.condition, rows_of(conjunct.reads));
  };
  for (const Operand& operand : graph.operands) {
    spreads_.push_back(estimator.spread(*operand.value, rows_of(operand.reads)));
  }
  for (const NonInnerJoin& join : graph.non_inner) {
    std::ranges::for_each(join.on, add);
    if (!logical::pads_right(join.op.type)) continue;
    const LeafSet& padded = logical::pads_left(join.op.type) ? join.both : join.right;
    padded.for_each([&](size_t leaf) { estimator.pad(graph.leaves[leaf].columns); });
  }
  std::ranges::for_each(graph.conjuncts, add);
}

void Cardinality::correct(const LeafSet& leaves, double factor) {
  corrections_.push_back({leaves, factor});
}

// Equal columns have no more values than the one with the fewest.
Cardinality::Values Cardinality::values(const JoinTree& input, size_t operand) const {
  Values least{std::max(1.0, input.rows), kInfinity, kInfinity};
  for (const size_t member : graph_.classes[graph_.operands[operand].equals].operands) {
    const LeafSet& reads = graph_.operands[member].reads;
    if (!input.leaves.contains(reads)) continue;
    const Spread& spread = spreads_[member];
    const size_t leaf = reads.first();
    const double kept = fraction(input.state(leaf).rows, leaf_rows_[leaf]);
    least.joined =
        std::min(least.joined, surviving_values(spread.distinct, leaf_rows_[leaf], kept));
    least.distinct = std::min(least.distinct, spread.distinct);
    least.domain = std::min(least.domain, spread.domain);
  }
  return least;
}

// The values from which both sides draw. The smaller domain is taken to lie within the larger, and
// filters on other columns to pick from it independently.
double Cardinality::key_space(const Values& a, const Values& b) {
  return std::max({a.distinct, b.distinct, std::min(a.domain, b.domain)});
}

// The columns of a composite key are not independent if each side has them all in one table. Their
// combinations are then the rows of the smaller table if it has all the values, like the target of
// a foreign key, and otherwise those of the larger.
double Cardinality::key_space(const JoinTree& left, const JoinTree& right,
                              std::span<const Key> keys) const {
  if (keys.empty()) return 1;
  if (keys.size() == 1) return key_space(values(left, keys[0].left), values(right, keys[0].right));
  const auto table_with_all = [&](const JoinTree& input, size_t Key::* side) {
    LeafSet holders = input.leaves;
    for (const Key& key : keys)
      holders = holders & graph_.classes[graph_.operands[key.*side].equals].leaves;
    double rows = kInfinity;
    for (const size_t member : graph_.classes[graph_.operands[keys[0].*side].equals].operands) {
      if (holders.contains(graph_.operands[member].reads))
        rows = std::min(rows, spreads_[member].origin_rows);
    }
    return rows;
  };

  const double left_rows = table_with_all(left, &Key::left);
  const double right_rows = table_with_all(right, &Key::right);
  double product = 1;
  double widest = 1;
  bool smaller_has_all = true;
  for (const Key& key : keys) {
    const Values a = values(left, key.left);
    const Values b = values(right, key.right);
    product *= key_space(a, b);
    widest = std::max(widest, key_space(a, b));
    const double share = left_rows < right_rows ? a.domain / b.domain : b.domain / a.domain;
    smaller_has_all = smaller_has_all && share >= kNearlyAll;
  }
  const auto [smaller, larger] = std::minmax(left_rows, right_rows);
  const double bound = smaller_has_all && larger < kInfinity ? smaller : larger;
  return std::max(widest, std::min(product, bound));
}

double Cardinality::overlap(const JoinTree& left, const JoinTree& right, const Key& key) const {
  const Values build = values(right, key.right);
  return fraction(build.joined, key_space(values(left, key.left), build));
}

// The chance that a row of `kept` has at least one match.
double Cardinality::match_chance(const JoinTree& kept, const JoinTree& other, const Link& link,
                                 bool flipped, double pairs, double residual) const {
  if (pairs == 0) return 0;
  const double candidates = pairs / kept.rows;
  double chance = std::min(1.0, candidates);
  for (const Key& key : link.keys) {
    chance = std::min(chance, overlap(kept, other, flipped ? Key{key.right, key.left} : key));
  }
  return residual < 1 ? chance * -std::expm1(candidates / chance * std::log1p(-residual)) : chance;
}

void Cardinality::estimate_non_inner(const JoinTree& left, const JoinTree& right, const Link& link,
                                     JoinEstimate& estimate) const {
  double residual = 1;
  for (const Conjunct& conjunct : link.non_inner->on) {
    if (!is_key(conjunct, link)) residual *= selectivities_.at(&conjunct);
  }
  const JoinType type = link.type;
  const auto kept = [&](double matched, bool preserved) {
    if (!preserved) return matched;
    return logical::is_anti(type) ? std::max(kLeastUnmatched, 1 - matched) : 1;
  };
  const double left_matched = match_chance(left, right, link, false, estimate.pairs, residual);
  const double right_matched = match_chance(right, left, link, true, estimate.pairs, residual);
  estimate.left_kept = kept(left_matched, logical::preserves_left(type));
  estimate.right_kept = kept(right_matched, logical::preserves_right(type));

  if (!logical::returns_left(type)) {
    estimate.joined_rows = right.rows * estimate.right_kept;
  } else if (!logical::returns_right(type) || type == JoinType::kLeftSingle) {
    estimate.joined_rows = left.rows * estimate.left_kept;
  } else {
    estimate.joined_rows = estimate.pairs * residual +
                           left.rows * (estimate.left_kept - left_matched) +
                           right.rows * (estimate.right_kept - right_matched);
  }
}

JoinEstimate Cardinality::estimate(const JoinTree& left, const JoinTree& right,
                                   const Link& link) const {
  const double space = key_space(left, right, link.keys);
  JoinEstimate estimate{.pairs = left.rows * right.rows / space};
  double filter = 1;
  for (const size_t index : link.conjuncts) {
    const Conjunct& conjunct = graph_.conjuncts[index];
    if (!is_key(conjunct, link)) filter *= selectivities_.at(&conjunct);
  }

  if (link.non_inner != nullptr) {
    estimate_non_inner(left, right, link, estimate);
    estimate.left_kept *= filter;
    estimate.right_kept *= filter;
  } else {
    estimate.joined_rows = estimate.pairs * filter;
    estimate.left_kept = match_chance(left, right, link, false, estimate.pairs, filter);
    estimate.right_kept = match_chance(right, left, link, true, estimate.pairs, filter);
    filter = 1;
  }

  for (const Correction& correction : corrections_) {
    if (!left.leaves.contains(correction.leaves) && !right.leaves.contains(correction.leaves) &&
        (left.leaves | right.leaves).contains(correction.leaves)) {
      estimate.joined_rows *= correction.factor;
    }
  }
  estimate.rows = plausible_rows(estimate.joined_rows * filter);
  estimate.joined_rows = plausible_rows(estimate.joined_rows);
  estimate.eventual_rows = estimate.rows;
  if (!link.unused_keys.empty()) {
    std::vector<Key> keys = link.keys;
    keys.append_range(link.unused_keys);
    estimate.eventual_rows =
        plausible_rows(estimate.rows * fraction(space, key_space(left, right, keys)));
  }
  return estimate;
}

}  // namespace sqlc::joins
