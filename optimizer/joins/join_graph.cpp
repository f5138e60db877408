#include "optimizer/joins/join_graph.h"

#include <algorithm>

#include "frontend/logical/join_types.h"

namespace sqlc::joins {

using logical::JoinType;

bool Link::flip() {
  const std::optional<JoinType> flipped = logical::mirrored(type);
  if (!flipped) return false;
  type = *flipped;
  for (Key& key : keys) std::swap(key.left, key.right);
  for (Key& key : unused_keys) std::swap(key.left, key.right);
  return true;
}

void JoinGraph::add_edge(size_t a, size_t b) {
  if (a == b) return;
  edges.emplace_back(a, b);
  leaves[a].neighbours |= LeafSet::of(b);
  leaves[b].neighbours |= LeafSet::of(a);
}

LeafSet JoinGraph::leaf_of(ColumnId column) const {
  const auto found = leaf_of_.find(column);
  return found != leaf_of_.end() ? LeafSet::of(found->second) : LeafSet{};
}

LeafSet JoinGraph::leaves_read(const Expr& expr) const {
  LeafSet read;
  for (const ColumnId column : columns_of(expr)) read |= leaf_of(column);
  return read;
}

bool JoinGraph::is_written(const LeafSet& left, const LeafSet& right) const {
  const size_t split = right.first();
  return split > 0 && written[split - 1].left == left && written[split - 1].right == right;
}

// Whether `input` holds, besides the join's right input, only what may be joined to that first:
// (A LEFT B) LEFT C is A LEFT (B LEFT C) if no row of C can match a padded B.
bool JoinGraph::only_extends(const NonInnerJoin& join, const LeafSet& input) const {
  if (join.right.contains(input)) return true;
  if (join.op.type != JoinType::kLeftOuter) return false;
  LeafSet allowed = join.right;
  for (const NonInnerJoin& other : non_inner) {
    if (other.op.type == JoinType::kLeftOuter && other.rejects_nulls &&
        input.contains(other.both)) {
      allowed |= other.right;
    }
  }
  return allowed.contains(input);
}

const NonInnerJoin* JoinGraph::obstacle(const LeafSet& left, const LeafSet& right) const {
  const LeafSet both = left | right;
  bool taken = false;
  for (const NonInnerJoin& join : non_inner) {
    if (!both.intersects(join.both) || left.contains(join.both) || right.contains(join.both))
      continue;
    const bool full = join.op.type == JoinType::kFullOuter;
    if (both.contains(join.both)) {
      const auto fits = [&](const LeafSet& kept, const LeafSet& other) {
        return (full ? kept == join.need : kept.contains(join.need)) &&
               other.contains(join.right) && only_extends(join, other);
      };
      if (std::exchange(taken, true) || (!fits(left, right) && !fits(right, left))) return &join;
      continue;
    }
    // The join lands further up, where it would find its input spoilt.
    if (both.intersects(join.right) && !only_extends(join, both)) return &join;
    if (full && both.intersects(join.need) && !join.need.contains(both)) return &join;
  }
  return nullptr;
}

bool JoinGraph::find_link(const LeafSet& left, const LeafSet& right, Link& link) const {
  const LeafSet both = left | right;
  const auto lands_here = [&](const LeafSet& required) {
    return both.contains(required) && !left.contains(required) && !right.contains(required);
  };
  link.conjuncts.clear();
  link.keys.clear();
  link.unused_keys.clear();
  for (size_t index = 0; index < conjuncts.size(); ++index) {
    if (lands_here(conjuncts[index].required)) link.conjuncts.push_back(index);
  }

  const auto found = std::ranges::find_if(non_inner, lands_here, &NonInnerJoin::both);
  if (found == non_inner.end()) {
    link.non_inner = nullptr;
    link.type = JoinType::kInner;
    for (const size_t index : link.conjuncts) add_key(conjuncts[index], left, right, link);
    add_implied_keys(left, right, link);
    return true;
  }
  link.non_inner = &*found;
  for (const Conjunct& conjunct : found->on) add_key(conjunct, left, right, link);
  const std::optional<JoinType> type =
      right.contains(found->right) ? found->op.type : logical::mirrored(found->op.type);
  link.type = type.value_or(found->op.type);
  return type.has_value();
}

void JoinGraph::add_key(const Conjunct& conjunct, const LeafSet& left, const LeafSet& right,
                        Link& link) const {
  if (!conjunct.operands) return;
  auto [a, b] = *conjunct.operands;
  if (!left.contains(operands[a].required)) std::swap(a, b);
  if (!left.contains(operands[a].required) || !right.contains(operands[b].required)) return;
  const bool repeated =
      conjunct.transitive && std::ranges::any_of(link.keys, [&](const Key& key) {
        return key.conjunct->transitive && operands[key.left].equals == operands[a].equals;
      });
  if (!repeated) link.keys.push_back({a, b, &conjunct});
}

void JoinGraph::add_implied_keys(const LeafSet& left, const LeafSet& right, Link& link) const {
  std::vector<Key>& implied = link.keys.empty() ? link.keys : link.unused_keys;
  for (size_t index = 0; index < classes.size(); ++index) {
    const EquivalenceClass& equal = classes[index];
    if (equal.operands.size() < 3 || !equal.leaves.intersects(left) ||
        !equal.leaves.intersects(right) ||
        std::ranges::contains(link.keys, index,
                              [&](const Key& key) { return operands[key.left].equals; })) {
      continue;
    }
    // A column that a written equality has yet to read is still there, and costs nothing to keep.
    const auto pending_in = [&](const LeafSet& side) -> std::optional<size_t> {
      for (const size_t conjunct : equal.conjuncts) {
        if (side.contains(conjuncts[conjunct].required)) continue;
        for (const size_t operand :
             conjuncts[conjunct].operands.value_or(std::array<size_t, 2>{})) {
          if (side.contains(operands[operand].reads)) return operand;
        }
      }
      return std::nullopt;
    };
    const std::optional<size_t> a = pending_in(left);
    const std::optional<size_t> b = pending_in(right);
    if (a && b) implied.push_back({*a, *b});
  }
}

}  // namespace sqlc::joins
