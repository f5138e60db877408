#include "frontend/binder/from.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "frontend/binder/expressions.h"
#include "frontend/binder/lengths.h"
#include "frontend/binder/relations.h"
#include "frontend/logical/join_types.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

using logical::JoinType;

// In the order of JoinType.
constexpr auto kJoinNames = std::to_array<std::string_view>(
    {"inner", "left", "right", "full", "left semi", "right semi", "left anti", "right anti"});

// Only the right input of a join can be evaluated for each row of the other, and only if its rows
// without a match do not count.
bool can_be_dependent(JoinType type) { return returns_left(type) && !pads_left(type); }

bool reads_any(const absl::flat_hash_set<ColumnId>& inputs, std::span<const ScopeColumn> columns) {
  return std::ranges::any_of(columns, [&](const ScopeColumn& column) {
    return std::ranges::any_of(columns_of(*column.value),
                               [&](ColumnId id) { return inputs.contains(id); });
  });
}

logical::RelationInfo name_relation(const Node& relation, std::vector<OutputColumn> outputs) {
  if (const Node* alias = relation.find(Kind::kAlias)) {
    rename(outputs, alias->find(Kind::kNames));
    return {alias->text, true, std::move(outputs)};
  }
  if (relation.kind == Kind::kTable)
    return {dotted(relation[0].children), false, std::move(outputs)};
  // The alias of VALUES is read as a part of it.
  if (relation.kind == Kind::kDerived && relation[0][0].kind == Kind::kValues) {
    if (const Node* alias = relation[0][0].find(Kind::kAlias))
      return {alias->text, true, std::move(outputs)};
  }
  return {relation.text, false, std::move(outputs)};
}

Scope scope_of(const Context& context, const Node& relation, const logical::RelationInfo& info) {
  ScopeColumn model{.relation = info.name};
  if (relation.kind == Kind::kTable && !info.aliased) {
    const std::vector<Node>& path = relation[0].children;
    model.relation = path.back().text;
    model.database = path.size() > 1 ? path.front().text : context.database;
  }
  Scope scope;
  for (const OutputColumn& column : info.columns) {
    scope.add({column.name, context.reference(column.id), model.relation, model.database});
  }
  return scope;
}

class FromBinder {
 public:
  FromBinder(Context& context, Environment environment, logical::BlockId block)
      : context_(context), environment_(environment), block_(block) {}

  BoundFrom bind(const Node& from) {
    BoundFrom tree = bind(from[0], environment_);
    for (const Node& item : std::span(from.children).subspan(1)) {
      tree = join(std::move(tree), item, Node(Kind::kJoin, item.span, "inner"), environment_);
    }
    return tree;
  }

 private:
  // `lateral` adds the relations to the left of this one to the block's own environment.
  BoundFrom bind(const Node& node, Environment lateral) {
    const Context::Descent descent(context_, node.span);
    if (node.kind == Kind::kJoin) return join(bind(node[0], lateral), node[1], node, lateral);

    BoundQuery bound =
        bind_relation(context_, node.has(Flag::kLateral) ? lateral : environment_, node);
    logical::RelationInfo info = name_relation(node, std::move(bound.outputs));
    Scope scope = scope_of(context_, node, info);
    std::vector<logical::RelationInfo>& relations = context_.block(block_).relations;
    relations.push_back(std::move(info));
    limits::kRelations.check(relations.size(), node.span);
    return {make_node(logical::Relation{block_, relations.size() - 1}, std::move(bound.plan)),
            std::move(scope)};
  }

  BoundFrom join(BoundFrom left, const Node& right_node, const Node& written, Environment lateral) {
    const auto type =
        static_cast<JoinType>(std::ranges::find(kJoinNames, written.text) - kJoinNames.begin());
    logical::Join join{.type = type, .block = block_, .span = written.span};
    if (const Node* hint = written.find(Kind::kHint)) join.hint = context_.index_of_hint(*hint);

    Frame beside(context_, lateral, left.scope, written.span);
    BoundFrom right = bind(right_node, beside.for_subquery());
    join.dependent = !beside.correlated.empty();
    if (join.dependent && !can_be_dependent(type)) {
      throw Diagnostic(ErrorKind::kBind, beside.correlated.front()->span,
                       "the right input of a {} join cannot read the left one", written.text);
    }

    const Node* names = written.find(Kind::kNames);
    if (names != nullptr || written.has(Flag::kNatural)) {
      Scope scope = merge_columns(
          join, left.scope, right.scope,
          names != nullptr ? *names : common_names(left.scope, right.scope, written.span));
      return {make_node(std::move(join), std::move(left.plan), std::move(right.plan)),
              std::move(scope)};
    }

    const size_t left_width = left.scope.columns().size();
    Scope both = std::move(left.scope);
    both.append(std::move(right.scope));
    NodePtr plan = make_node(std::move(join), std::move(left.plan), std::move(right.plan));
    if (const Node* on = written.find(Kind::kOn)) {
      Frame frame(context_, lateral, both, on->span);
      plan = add_condition(frame, std::move(plan), bind_condition(frame, (*on)[0], {"ON"}),
                           left_width);
    }
    if (returns_left(type) && returns_right(type)) return {std::move(plan), std::move(both)};
    const std::span<const ScopeColumn> columns = both.columns();
    Scope kept;
    for (const ScopeColumn& column :
         returns_left(type) ? columns.first(left_width) : columns.subspan(left_width)) {
      kept.add(column);
    }
    return {std::move(plan), std::move(kept)};
  }

  // A conjunct with a subquery filters the output of an inner join. For another join, each subquery
  // is joined to the input whose columns it reads.
  static NodePtr add_condition(Frame& frame, NodePtr plan, const ExprPtr& condition,
                               size_t left_width) {
    auto& join = *plan->as<logical::Join>();
    join.conjuncts = conjuncts_of(condition);
    if (frame.plan.is_ready(*condition)) return plan;
    if (join.type == JoinType::kInner) {
      const auto later = std::ranges::stable_partition(
          join.conjuncts, [&](const ExprPtr& conjunct) { return frame.plan.is_ready(*conjunct); });
      const ExprPtr filter = make_and({later.begin(), later.end()});
      join.conjuncts.erase(later.begin(), later.end());
      frame.plan.set_input(std::move(plan));
      frame.plan.filter(filter);
      return frame.plan.finish();
    }

    std::span<const ScopeColumn> left = std::span(frame.columns.columns()).first(left_width);
    std::span<const ScopeColumn> right = std::span(frame.columns.columns()).subspan(left_width);
    for (const ColumnId column : columns_of(*condition)) {
      const ExprPtr value = frame.context.reference(column);
      if (frame.plan.is_ready(*value)) continue;
      const absl::flat_hash_set<ColumnId> inputs = frame.plan.inputs_of(value);
      if (reads_any(inputs, left) && reads_any(inputs, right)) {
        if (join.type == JoinType::kFullOuter) {
          throw Diagnostic(ErrorKind::kUnsupported, condition->span,
                           "a subquery that reads both inputs of a FULL join is not supported");
        }
        if (!can_be_dependent(join.type)) {
          join.type = mirrored(join.type).value_or(join.type);
          std::swap(plan->inputs[0], plan->inputs[1]);
          std::swap(left, right);
        }
        join.dependent = true;
      }
      NodePtr& input = plan->inputs[reads_any(inputs, right) ? 1 : 0];
      frame.plan.set_input(std::move(input));
      frame.plan.compute(value);
      input = frame.plan.finish();
    }
    return plan;
  }

  static Node common_names(const Scope& left, const Scope& right, Span span) {
    Node names(Kind::kNames, span);
    for (const ScopeColumn& column : left.columns()) {
      Node name(Kind::kName, span, column.name);
      if (!column.needs_qualifier && right.find(name) != nullptr) names.add(std::move(name));
    }
    return names;
  }

  // Gives the join the equalities of USING. Those columns come first, once each.
  Scope merge_columns(logical::Join& join, const Scope& left, const Scope& right,
                      const Node& names) const {
    Scope scope;
    absl::flat_hash_set<const ScopeColumn*> merged;
    for (const Node& name : names.children) {
      const auto take = [&](const Scope& side, std::string_view which) {
        const ScopeColumn* column = side.find(name);
        if (column == nullptr) {
          throw Diagnostic(ErrorKind::kBind, name.span, "the {} input has no column named '{}'",
                           which, name.text)
              .suggest(name.text, side.names());
        }
        if (!merged.insert(column).second) {
          throw Diagnostic(ErrorKind::kBind, name.span, "column '{}' is named twice", name.text);
        }
        return column;
      };
      const ScopeColumn* first = take(left, "left");
      const std::vector<ExprPtr> values = {first->value, take(right, "right")->value};
      std::vector<ExprPtr> keys = values;
      pad_for_comparison(context_, keys);
      join.conjuncts.push_back(typing::operation(ExprKind::kEqual, keys, name.span));
      scope.add({first->name, join.type == JoinType::kFullOuter
                                  ? typing::operation(ExprKind::kCoalesce, values, name.span)
                                  : values[can_be_dependent(join.type) ? 0 : 1]});
    }
    const auto add_side = [&](const Scope& side) {
      for (const ScopeColumn& column : side.columns()) {
        ScopeColumn copy = column;
        copy.needs_qualifier |= merged.contains(&column);
        scope.add(std::move(copy));
      }
    };
    if (returns_left(join.type)) add_side(left);
    if (returns_right(join.type)) add_side(right);
    return scope;
  }

  Context& context_;
  Environment environment_;
  logical::BlockId block_;
};

}  // namespace

BoundFrom bind_from(Context& context, Environment environment, const Node* from,
                    logical::BlockId block) {
  if (from == nullptr) return {one_row()};
  return FromBinder(context, environment, block).bind(*from);
}

BoundFrom bind_lone_relation(Context& context, const Node& relation) {
  BoundQuery bound = bind_relation(context, {}, relation);
  return {std::move(bound.plan),
          scope_of(context, relation, name_relation(relation, std::move(bound.outputs)))};
}

NodePtr one_row() { return make_node(logical::Values{.rows = {std::vector<Value>()}}); }

}  // namespace sqlc::binder
