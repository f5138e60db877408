#include <algorithm>
#include <array>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/restriction.h"

namespace sqlc::rewrites {
namespace {

constexpr size_t kMaxRestrictionsPerClass = 8;

// Columns that are equal in every row, and the restrictions that each of them has passed.
struct EqualColumns {
  std::vector<ColumnId> columns;
  std::vector<ExprPtr> restrictions;  // Each is written for any one of the columns.
};

// What holds for the rows of an operator. It may mention columns that have ended below.
using Knowledge = std::vector<EqualColumns>;

ExprPtr retargeted(const Expr& restriction, const ExprPtr& column) {
  std::vector<ExprPtr> args = restriction.args;
  *std::ranges::find_if(args, &Expr::is_column) = column;
  return with_args(restriction, std::move(args));
}

bool has_passed(const EqualColumns& equal, const Expr& restriction) {
  const Restriction wanted = *Restriction::of(restriction);
  return std::ranges::any_of(equal.restrictions, [&](const ExprPtr& passed) {
    const Restriction known = *Restriction::of(*passed);
    return known.kind == wanted.kind && std::ranges::equal(known.values, wanted.values);
  });
}

Knowledge::iterator class_of(ColumnId column, Knowledge& knowledge) {
  const auto found = std::ranges::find_if(knowledge, [&](const EqualColumns& equal) {
    return std::ranges::contains(equal.columns, column);
  });
  return found != knowledge.end() ? found : knowledge.insert(found, {.columns = {column}});
}

// Afterwards `a` and `b` are in one class.
void merge_classes(ColumnId a, ColumnId b, Knowledge& knowledge) {
  const auto first = class_of(a, knowledge);
  if (std::ranges::contains(first->columns, b)) return;
  const EqualColumns absorbed = std::move(*first);
  knowledge.erase(first);
  EqualColumns& merged = *class_of(b, knowledge);
  merged.columns.append_range(absorbed.columns);
  for (const ExprPtr& restriction : absorbed.restrictions) {
    if (!has_passed(merged, *restriction)) merged.restrictions.push_back(restriction);
  }
}

class Inference {
 public:
  explicit Inference(const ColumnTable& columns) : columns_(columns) {}

  bool changed() const { return changed_; }

  Knowledge visit(Node& node) {
    if (node.as<Join>()) return visit_join(node);
    Knowledge knowledge;
    for (NodePtr& input : node.inputs) knowledge = visit(*input);
    if (node.as<UnionAll>() || node.as<Recursion>()) return {};
    if (const auto* filter = node.as<Filter>()) {
      for (const ExprPtr& conjunct : filter->conjuncts) learn(conjunct, knowledge);
    }
    return knowledge;
  }

 private:
  static void learn(const ExprPtr& conjunct, Knowledge& knowledge) {
    const auto restriction = Restriction::of(*conjunct);
    if (!restriction || !restriction->subject->is_column()) return;
    if (!restriction->bounds_below() && !restriction->bounds_above()) return;
    EqualColumns& equal = *class_of(restriction->subject->column(), knowledge);
    if (equal.restrictions.size() < kMaxRestrictionsPerClass)
      equal.restrictions.push_back(conjunct);
  }

  Knowledge visit_join(Node& node) {
    const Join& join = *node.as<Join>();
    std::array<Knowledge, 2> sides{visit(*node.inputs[0]), visit(*node.inputs[1])};
    const std::array preserves{preserves_left(join.type), preserves_right(join.type)};
    const ColumnSet right = output_set(*node.inputs[1]);

    std::vector<std::array<ColumnId, 2>> keys;
    for (const ExprPtr& conjunct : join.conjuncts) {
      if (conjunct->kind != ExprKind::kEqual && conjunct->kind != ExprKind::kNotDistinct) continue;
      if (!std::ranges::all_of(conjunct->args, &Expr::is_column)) continue;
      std::array key{conjunct->args[0]->column(), conjunct->args[1]->column()};
      if (right.contains(key[0]) == right.contains(key[1])) continue;
      if (right.contains(key[0])) std::swap(key[0], key[1]);
      keys.push_back(key);
      for (const size_t to : {0, 1}) {
        if (preserves[to]) continue;
        carry(*class_of(key[1 - to], sides[1 - to]), *class_of(key[to], sides[to]),
              node.inputs[to]);
      }
    }

    if (join.type == JoinType::kFullOuter) return {};
    if (join.type != JoinType::kInner) {
      return std::move(sides[returns_left(join.type) && !pads_left(join.type) ? 0 : 1]);
    }
    std::ranges::move(sides[1], std::back_inserter(sides[0]));
    for (const auto [left_key, right_key] : keys) merge_classes(right_key, left_key, sides[0]);
    return std::move(sides[0]);
  }

  // Filters `input`, whose columns `to` are, by the restrictions that `from` has passed.
  void carry(const EqualColumns& from, EqualColumns& to, NodePtr& input) {
    for (const ExprPtr& restriction : from.restrictions) {
      if (to.restrictions.size() >= kMaxRestrictionsPerClass || has_passed(to, *restriction))
        continue;
      const ColumnSet visible = output_set(*input);
      std::vector<ExprPtr> conjuncts;
      for (const ColumnId column : to.columns) {
        if (visible.contains(column))
          conjuncts.push_back(retargeted(*restriction, columns_.reference(column)));
      }
      add_filter(input, std::move(conjuncts));
      to.restrictions.push_back(restriction);
      changed_ = true;
    }
  }

  const ColumnTable& columns_;
  bool changed_ = false;
};

}  // namespace

bool infer_across_equalities(Query& query) {
  Inference inference(query.columns);
  inference.visit(*query.root);
  return inference.changed();
}

}  // namespace sqlc::rewrites
