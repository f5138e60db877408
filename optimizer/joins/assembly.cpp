#include "optimizer/joins/assembly.h"

#include <algorithm>

#include "optimizer/rewrites/editing.h"

namespace sqlc::joins {
namespace {

using logical::NodePtr;
using rewrites::with_rows;

class Assembler {
 public:
  Assembler(JoinGraph& graph, Steering& steering, Estimator& estimator,
            const logical::Aggregate* aggregate)
      : graph_(graph), steering_(steering), estimator_(estimator), aggregate_(aggregate) {}

  NodePtr assemble(const JoinTree& tree) {
    if (tree.left == nullptr) return std::move(graph_.leaves[tree.driver].node);
    NodePtr left = assemble(*tree.left);
    if (tree.right == nullptr) return with_rows(tree.rows, make_node(*aggregate_, std::move(left)));
    NodePtr right = assemble(*tree.right);

    logical::Filter filter;
    logical::Join join = make_join(tree, filter);
    NodePtr node =
        with_rows(tree.joined_rows, make_node(std::move(join), std::move(left), std::move(right)));
    if (filter.conjuncts.empty()) return node;
    return with_rows(tree.rows, make_node(std::move(filter), std::move(node)));
  }

 private:
  // What cannot be part of the join goes into the filter above it.
  logical::Join make_join(const JoinTree& tree, logical::Filter& filter) {
    const LeafSet& left = tree.left->leaves;
    const LeafSet& right = tree.right->leaves;
    Link link;
    graph_.find_link(left, right, link);
    logical::Join join;
    if (link.non_inner != nullptr) {
      join = link.non_inner->op;
      for (const Conjunct& conjunct : link.non_inner->on) {
        join.conjuncts.push_back(conjunct.condition);
      }
    } else {
      const JoinGraph::WrittenJoin& written =
          graph_.written[std::max(left.first(), right.first()) - 1];
      join = {.block = written.block, .span = written.span};
      add_implied_keys(link, join);
    }
    join.type = link.type;

    join.method = steering_.settle(*tree.left, *tree.right, link);

    for (const size_t index : link.conjuncts) {
      const Conjunct& conjunct = graph_.conjuncts[index];
      if (is_redundant(conjunct)) continue;
      // As a key, an equality would be computed for whole inputs, with rows that it must not see.
      const bool must_wait = conjunct.can_fail &&
                             !std::ranges::contains(link.keys, &conjunct, &Key::conjunct) &&
                             (conjunct.operands || !filter.conjuncts.empty());
      (link.non_inner != nullptr || must_wait ? filter.conjuncts : join.conjuncts)
          .push_back(conjunct.condition);
    }
    join.estimated_pairs = tree.pairs;
    if (join.mark_test || join.conjuncts.size() > link.keys.size())
      join.estimated_pairs = std::max(tree.pairs, pairs_of_frequent_keys(tree, link));
    return join;
  }

  // The search takes keys to be spread evenly, but a few frequent ones can make most of the pairs.
  double pairs_of_frequent_keys(const JoinTree& tree, const Link& link) {
    constexpr double kFewPairs = 1e6;
    const auto chance = [&](size_t operand) {
      return estimator_.chance_of_same(*graph_.operands[operand].value);
    };
    double pairs = tree.left->rows * tree.right->rows;
    for (const Key& key : link.keys) {
      if (pairs < kFewPairs) return 0;
      pairs *= std::min(chance(key.left), chance(key.right));
    }
    return pairs;
  }

  void add_implied_keys(const Link& link, logical::Join& join) {
    for (const Key& key : link.keys) {
      if (key.conjunct != nullptr) continue;
      enforced_.unite(key.left, key.right);
      const auto [first, second] = std::minmax(key.left, key.right);
      join.conjuncts.push_back(
          make_expr(ExprKind::kEqual, TypeId::kBoolean,
                    {graph_.operands[first].value, graph_.operands[second].value}));
    }
  }

  bool is_redundant(const Conjunct& conjunct) {
    return conjunct.transitive && conjunct.operands &&
           !enforced_.unite((*conjunct.operands)[0], (*conjunct.operands)[1]);
  }

  JoinGraph& graph_;
  Steering& steering_;
  Estimator& estimator_;
  const logical::Aggregate* aggregate_;
  Partition enforced_;  // The operands that the joins so far have made equal.
};

}  // namespace

NodePtr assemble(JoinGraph& graph, const JoinTree& tree, Steering& steering, Estimator& estimator,
                 const logical::Aggregate* aggregate) {
  steering.settle_root(tree);
  return Assembler(graph, steering, estimator, aggregate).assemble(tree);
}

}  // namespace sqlc::joins
