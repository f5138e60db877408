#include <algorithm>

#include "optimizer/rewrites/editing.h"

namespace sqlc::rewrites {
namespace {

JoinType outer_join_type(bool pads_left, bool pads_right) {
  if (pads_left) return pads_right ? JoinType::kFullOuter : JoinType::kRightOuter;
  return pads_right ? JoinType::kLeftOuter : JoinType::kInner;
}

class OuterJoinSimplifier {
 public:
  bool changed() const { return changed_; }

  // The operators of `above_` from `first` on see the node's rows.
  void visit(Node& node, size_t first) {
    if (node.as<Join>()) return visit_join(node, first);
    const bool matters = node.as<Filter>() || (node.as<Map>() && first < above_.size());
    // Where a row bears on others, or columns are renamed, conditions from above end.
    const bool shields =
        node.as<Limit>() || node.as<Window>() || node.as<UnionAll>() || node.as<Recursion>();
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      descend(node, i, shields || (node.as<With>() && i == 0) ? above_.size() : first, matters);
    }
  }

 private:
  void visit_join(Node& node, size_t first) {
    JoinType& type = node.as<Join>()->type;
    if (type != JoinType::kLeftSingle && (pads_left(type) || pads_right(type))) {
      const JoinType simpler =
          outer_join_type(pads_left(type) && !nulls_are_rejected(*node.inputs[0], first),
                          pads_right(type) && !nulls_are_rejected(*node.inputs[1], first));
      changed_ |= simpler != type;
      type = simpler;
    }
    descend(node, 0, returns_left(type) && !pads_left(type) ? first : above_.size(),
            !preserves_left(type));
    descend(node, 1, returns_right(type) && !pads_right(type) ? first : above_.size(),
            !preserves_right(type));
  }

  void descend(Node& node, size_t input, size_t first, bool node_matters) {
    if (node_matters) above_.push_back(&node);
    visit(*node.inputs[input], first);
    if (node_matters) above_.pop_back();
  }

  bool nulls_are_rejected(const Node& side, size_t first) const {
    if (first == above_.size()) return false;
    ColumnSet nulls = output_set(side);
    const auto rejects = [&](const ExprPtr& conjunct) { return rejects_nulls(*conjunct, nulls); };
    for (size_t i = above_.size(); i-- > first;) {
      const Node& node = *above_[i];
      if (const auto* map = node.as<Map>()) {
        for (const auto& [column, value] : map->assignments) {
          if (propagates_nulls(*value, nulls)) nulls.insert(column);
        }
      } else {
        const auto* join = node.as<Join>();
        if (std::ranges::any_of(join ? join->conjuncts : node.as<Filter>()->conjuncts, rejects)) {
          return true;
        }
      }
    }
    return false;
  }

  std::vector<const Node*> above_;  // Filters, Joins and Maps, from the root down.
  bool changed_ = false;
};

bool has_exactly_one_row(const Node& node) {
  if (const auto* aggregate = node.as<Aggregate>()) return aggregate->keys.empty();
  if (const auto* values = node.as<Values>()) return values->rows.size() == 1;
  if (const auto* join = node.as<Join>()) {
    return join->type == JoinType::kInner && join->conjuncts.empty() &&
           has_exactly_one_row(*node.inputs[1]) && has_exactly_one_row(*node.inputs[0]);
  }
  return (node.as<Map>() || node.as<Sort>() || node.as<With>() || is_marker(node)) &&
         has_exactly_one_row(*node.inputs.back());
}

}  // namespace

bool simplify_outer_joins(Query& query) {
  OuterJoinSimplifier simplifier;
  simplifier.visit(*query.root, 0);
  return simplifier.changed();
}

void simplify_single_joins(Query& query) {
  visit_bottom_up(query.root, [](NodePtr& node) {
    auto* join = node->as<Join>();
    if (join == nullptr || join->type != JoinType::kLeftSingle || join->dependent) return;
    if (join->conjuncts.empty() && has_exactly_one_row(*node->inputs[1])) {
      join->type = JoinType::kInner;
    } else if (matches_at_most_once(*node)) {
      join->type = JoinType::kLeftOuter;
    }
  });
}

}  // namespace sqlc::rewrites
