#include <algorithm>
#include <ranges>

#include "frontend/logical/join_types.h"
#include "optimizer/analysis/columns.h"
#include "optimizer/analysis/conditions.h"
#include "optimizer/joins/join_graph.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::joins {
namespace {

using logical::JoinType;
using logical::Node;
using logical::NodePtr;

// A condition such as rand() < 0.5 must see the very rows that it was written for.
bool is_movable(const std::vector<ExprPtr>& conjuncts) {
  return std::ranges::all_of(conjuncts,
                             [](const ExprPtr& part) { return is_deterministic(*part); });
}

bool is_reorderable(const Node& node) {
  if (const auto* join = node.as<logical::Join>()) return is_movable(join->conjuncts);
  const auto* filter = node.as<logical::Filter>();
  return filter != nullptr && is_reorderable(*node.inputs[0]) && is_movable(filter->conjuncts);
}

}  // namespace

// Reads a written tree from the bottom up. The steps are those of "Which orders are legal" in
// docs/hints.md; the rewrites have already simplified outer joins.
class GraphBuilder {
 public:
  GraphBuilder(JoinGraph& graph, const rewrites::Failures& failures)
      : graph_(graph), failures_(failures) {}

  void build(NodePtr root) {
    graph_.all = add_operator(std::move(root)).leaves;
    connect(graph_.all);
    std::ranges::sort(graph_.written, {}, [](const auto& join) { return join.right.first(); });
    form_classes();
  }

 private:
  struct Subtree {
    LeafSet leaves;
    std::vector<size_t> left_joins;  // Those at its top, the topmost last.
  };

  Subtree add(NodePtr node) {
    if (is_reorderable(*node)) return add_operator(std::move(node));
    const size_t leaf = graph_.leaves.size();
    std::vector<ColumnId> columns = logical::output_columns(*node);
    for (const ColumnId column : columns) graph_.leaf_of_[column] = leaf;
    graph_.leaves.push_back({std::move(node), std::move(columns)});
    return {LeafSet::of(leaf)};
  }

  Subtree add_operator(NodePtr node) {
    Subtree left = add(std::move(node->inputs[0]));
    auto* join = node->as<logical::Join>();
    if (join == nullptr) {
      for (const ExprPtr& condition : node->as<logical::Filter>()->conjuncts) {
        add_conjunct(describe(condition, left.leaves, left.leaves), left.leaves);
      }
      return {left.leaves};
    }

    Subtree right = add(std::move(node->inputs[1]));
    graph_.written.push_back({left.leaves, right.leaves, join->block, join->span});
    if (join->type == JoinType::kInner) return add_inner(*join, left.leaves, right.leaves);
    if (!logical::returns_left(join->type) || join->type == JoinType::kRightOuter) {
      join->type = logical::mirrored(join->type).value_or(join->type);
      std::swap(left, right);
    }
    return add_non_inner(std::move(*join), std::move(left), std::move(right));
  }

  Subtree add_inner(const logical::Join& join, const LeafSet& left, const LeafSet& right) {
    const LeafSet scope = left | right;
    LeafSet earlier;
    for (const ExprPtr& condition : join.conjuncts) {
      Conjunct conjunct = describe(condition, left, right);
      if (conjunct.can_fail) conjunct.required |= earlier;
      earlier |= conjunct.required;
      add_conjunct(std::move(conjunct), scope);
    }
    return {scope};
  }

  // What can fail must wait for the rows that were excluded below it: an operand of a key for those
  // of its own input, and anything else for those of both.
  Conjunct describe(const ExprPtr& condition, const LeafSet& left, const LeafSet& right) {
    Conjunct conjunct{.condition = condition, .reads = graph_.leaves_read(*condition)};
    conjunct.required = conjunct.reads;
    conjunct.can_fail = !failures_.is_harmless(condition);
    std::array<LeafSet, 2> sides;
    if (condition->kind == ExprKind::kEqual || condition->kind == ExprKind::kNotDistinct) {
      sides = {graph_.leaves_read(*condition->args[0]), graph_.leaves_read(*condition->args[1])};
    }
    if (sides[0].empty() || sides[1].empty() || sides[0].intersects(sides[1]) ||
        !is_deterministic(*condition)) {
      if (conjunct.can_fail || conjunct.reads.empty()) conjunct.required = left | right;
      return conjunct;
    }

    std::array<LeafSet, 2> safe = sides;
    for (size_t side = 0; side < 2 && conjunct.can_fail; ++side) {
      if (!failures_.possible(condition->args[side])) continue;
      if (left.intersects(sides[side])) safe[side] |= left;
      if (right.intersects(sides[side])) safe[side] |= right;
    }

    conjunct.required = safe[0] | safe[1];
    conjunct.operands = {add_operand(condition->args[0], sides[0], safe[0]),
                         add_operand(condition->args[1], sides[1], safe[1])};
    return conjunct;
  }

  size_t add_operand(const ExprPtr& value, const LeafSet& reads, const LeafSet& required) {
    const size_t next = graph_.operands.size();
    const size_t index =
        value->is_column() ? column_operands_.emplace(value->column(), next).first->second : next;
    if (index == next) graph_.operands.push_back({value, reads, required});
    return index;
  }

  void add_conjunct(Conjunct conjunct, const LeafSet& scope) {
    const bool waits = wait_for_joins(conjunct.required, scope);
    if (conjunct.required.size() == 1) {
      NodePtr& leaf = graph_.leaves[conjunct.required.first()].node;
      if (leaf->as<logical::Filter>() == nullptr)
        leaf = make_node(logical::Filter{}, std::move(leaf));
      leaf->as<logical::Filter>()->conjuncts.push_back(conjunct.condition);
      return;
    }
    const Expr& condition = *conjunct.condition;
    conjunct.transitive = conjunct.operands && !waits && condition.kind == ExprKind::kEqual &&
                          condition.args[0]->is_column() && condition.args[1]->is_column();
    add_edges(conjunct.reads);
    graph_.conjuncts.push_back(std::move(conjunct));
  }

  // A conjunct never enters a right input or a FULL join that it was written above.
  bool wait_for_joins(LeafSet& required, const LeafSet& scope) const {
    bool waits = false;
    for (bool grown = true; std::exchange(grown, false);) {
      for (const NonInnerJoin& join : graph_.non_inner | std::views::reverse) {
        const LeafSet& closed = join.op.type == JoinType::kFullOuter ? join.both : join.right;
        if (!required.intersects(closed) || !scope.contains(join.both)) continue;
        waits = true;
        grown = grown || !required.contains(join.both);
        required |= join.both;
      }
    }
    return waits;
  }

  Subtree add_non_inner(logical::Join op, Subtree left, Subtree right) {
    connect(left.leaves);
    connect(right.leaves);
    NonInnerJoin join{.right = right.leaves};
    bool pinned = op.type == JoinType::kFullOuter || op.type == JoinType::kLeftSingle;
    for (const ExprPtr& condition : std::exchange(op.conjuncts, {})) {
      join.on.push_back(describe(condition, left.leaves, right.leaves));
      join.reads |= join.on.back().reads;
      if (join.on.back().can_fail) join.need |= join.on.back().required;
    }
    if (op.mark_test) {
      join.reads |= graph_.leaves_read(*op.mark_test);
      pinned = pinned || failures_.possible(op.mark_test);
    }
    join.need = (join.need | join.reads) & left.leaves;
    if (pinned || join.need.empty()) join.need = left.leaves;
    if (op.type == JoinType::kLeftMark) graph_.leaf_of_[op.mark] = right.leaves.first();

    Subtree result{left.leaves | right.leaves};
    if (op.type == JoinType::kLeftOuter) {
      join.rejects_nulls = rejects_nulls_of(join, join.need & join.reads);
      result.left_joins = std::move(left.left_joins);
      result.left_joins.push_back(graph_.non_inner.size());
      result.left_joins.append_range(flatten(join, right.left_joins));
    }
    join.both = join.need | join.right;
    join.op = std::move(op);

    const LeafSet read_right = join.reads & join.right;
    const LeafSet read_left = join.reads & join.need;
    add_edges(LeafSet::of((read_right.empty() ? join.right : read_right).first()),
              read_left.empty() ? LeafSet::of(join.need.first()) : read_left);
    graph_.non_inner.push_back(std::move(join));
    return result;
  }

  // Lifts the LEFT joins at the top of a LEFT join's right input above it, and returns them.
  std::span<const size_t> flatten(NonInnerJoin& join, std::span<const size_t> inner_joins) const {
    size_t staying = inner_joins.size();
    for (; staying > 0; --staying) {
      const NonInnerJoin& inner = graph_.non_inner[inner_joins[staying - 1]];
      if (!inner.rejects_nulls || join.reads.intersects(inner.right)) break;
      join.right -= inner.right;
    }
    return inner_joins.subspan(staying);
  }

  bool rejects_nulls_of(const NonInnerJoin& join, const LeafSet& leaves) const {
    bool rejects = false;
    leaves.for_each([&](size_t leaf) {
      const std::vector<ColumnId>& columns = graph_.leaves[leaf].columns;
      const logical::ColumnSet padded(columns.begin(), columns.end());
      rejects = rejects || std::ranges::any_of(join.on, [&](const Conjunct& conjunct) {
                  return logical::rejects_nulls(*conjunct.condition, padded);
                });
    });
    return rejects;
  }

  void add_edges(const LeafSet& among) {
    if (!among.empty()) add_edges(LeafSet::of(among.first()), among);
    among.for_each([&](size_t leaf) { graph_.leaves[leaf].neighbours |= among; });
  }

  void add_edges(const LeafSet& from, const LeafSet& to) {
    to.for_each([&](size_t leaf) {
      graph_.add_edge(from.first(), leaf);
      connected_.unite(from.first(), leaf);
    });
  }

  // Allows the cross products without which these leaves could not be joined.
  void connect(const LeafSet& leaves) {
    std::optional<size_t> previous;
    leaves.for_each([&](size_t leaf) {
      if (previous && connected_.unite(*previous, leaf)) graph_.add_edge(*previous, leaf);
      previous = leaf;
    });
  }

  void form_classes() {
    Partition equal;
    for (const Conjunct& conjunct : graph_.conjuncts) {
      if (conjunct.transitive && conjunct.operands)
        equal.unite((*conjunct.operands)[0], (*conjunct.operands)[1]);
    }
    for (size_t index = 0; index < graph_.operands.size(); ++index) {
      Operand& operand = graph_.operands[index];
      const size_t least = equal.find(index);
      operand.equals = least == index ? graph_.classes.size() : graph_.operands[least].equals;
      if (least == index) graph_.classes.emplace_back();
      graph_.classes[operand.equals].operands.push_back(index);
      graph_.classes[operand.equals].leaves |= operand.reads;
    }
    for (size_t index = 0; index < graph_.conjuncts.size(); ++index) {
      const Conjunct& conjunct = graph_.conjuncts[index];
      if (!conjunct.transitive || !conjunct.operands) continue;
      graph_.classes[graph_.operands[(*conjunct.operands)[0]].equals].conjuncts.push_back(index);
    }
    for (const EquivalenceClass& members : graph_.classes) {
      members.leaves.for_each(
          [&](size_t leaf) { graph_.leaves[leaf].neighbours |= members.leaves; });
    }
  }

  JoinGraph& graph_;
  const rewrites::Failures& failures_;
  Partition connected_;
  absl::flat_hash_map<ColumnId, size_t> column_operands_;
};

bool JoinGraph::starts_at(const Node& node) {
  return node.as<logical::Join>() != nullptr || is_reorderable(node);
}

JoinGraph::JoinGraph(NodePtr root, const rewrites::Failures& failures) {
  GraphBuilder(*this, failures).build(std::move(root));
}

}  // namespace sqlc::joins
