#include "frontend/binder/grouping.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "frontend/binder/expressions.h"
#include "frontend/logical/empty_aggregate.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

using KeySet = std::vector<ColumnId>;
using KeySets = std::vector<KeySet>;

constexpr std::string_view kNotGrouped = "must be in GROUP BY or inside an aggregate";

class GroupByBinder {
 public:
  GroupByBinder(Frame& frame, const std::vector<OutputColumn>& outputs)
      : frame_(frame), outputs_(outputs) {}

  Grouping bind(const Node& group_by) {
    KeySets sets = {{}};
    for (const Node& element : group_by.children) {
      const KeySets factor = bind_element(element);
      if (element.kind != Kind::kKeys) multiply(sets, factor, element.span);
    }
    if (group_by.has(Flag::kAll)) {
      for (const OutputColumn& output : outputs_) {
        if (!frame_.plan.reads_reserved(frame_.context.reference(output.id)))
          keys_.push_back(output.id);
      }
    }
    return {without_repeats(std::move(keys_)), has_sets_ ? std::move(sets) : KeySets()};
  }

 private:
  // One key, or a row of them.
  KeySet bind_unit(const Node& node) {
    KeySet unit;
    if (node.kind == Kind::kRow || node.kind == Kind::kKeys) {
      for (const Node& key : node.children) unit.append_range(bind_unit(key));
      return unit;
    }
    const ColumnId key = bind_key(frame_, node, outputs_, {"GROUP BY", Aliases::kUnlessColumn});
    if (frame_.plan.reads_reserved(frame_.context.reference(key))) {
      throw Diagnostic(ErrorKind::kBind, node.span,
                       "GROUP BY cannot refer to an aggregate or a window function");
    }
    keys_.push_back(key);
    return {key};
  }

  KeySets bind_element(const Node& node) {
    if (node.kind != Kind::kGroupingSets && node.kind != Kind::kRollup &&
        node.kind != Kind::kCube) {
      return {bind_unit(node)};
    }
    has_sets_ = true;
    KeySets sets;
    if (node.kind != Kind::kGroupingSets) sets.emplace_back();
    for (const Node& child : node.children) {
      if (node.kind == Kind::kGroupingSets) {
        sets.append_range(bind_element(child));
      } else if (node.kind == Kind::kCube) {
        multiply(sets, {bind_unit(child), {}}, node.span);
      } else {
        KeySet longer = sets.front();
        longer.append_range(bind_unit(child));
        sets.insert(sets.begin(), std::move(longer));
      }
      check_size(sets.size(), node.span);
    }
    return sets;
  }

  void multiply(KeySets& sets, const KeySets& factor, Span span) const {
    check_size(sets.size() * factor.size(), span);
    KeySets product;
    for (KeySet& left : sets) {
      for (const KeySet& right : std::span(factor).first(factor.size() - 1)) {
        product.emplace_back(left).append_range(right);
      }
      // Moving the last keeps a long list of plain keys linear.
      product.emplace_back(std::move(left)).append_range(factor.back());
    }
    sets = std::move(product);
  }

  void check_size(size_t sets, Span span) const {
    limits::kGroupingSets.check(sets, span);
    limits::kGroupingCells.check(sets * keys_.size(), span);
  }

  Frame& frame_;
  const std::vector<OutputColumn>& outputs_;
  KeySet keys_;
  bool has_sets_ = false;
};

// The value of grouping() or grouping_id() in a set: a bit for each argument that is not in it.
Value grouping_value(const GroupingCall& call, const Grouping& grouping,
                     const absl::flat_hash_set<ColumnId>& set) {
  Int128 bits = 0;
  for (const ColumnId arg : call.args.empty() ? grouping.keys : call.args) {
    bits = 2 * bits + (set.contains(arg) ? 0 : 1);
  }
  return Value::integer(call.result->type, bits);
}

void check_grouping_call(const GroupingCall& call, const Grouping& grouping) {
  const Span span = call.result->span;
  if (grouping.sets.empty()) {
    throw Diagnostic(ErrorKind::kBind, span,
                     "this needs GROUP BY with ROLLUP, CUBE or GROUPING SETS");
  }
  limits::kGroupingIdBits.check(call.args.empty() ? grouping.keys.size() : call.args.size(), span);
  for (const ColumnId arg : call.args) {
    if (!std::ranges::contains(grouping.keys, arg)) {
      throw Diagnostic(ErrorKind::kBind, span, "the arguments here must be keys of GROUP BY");
    }
  }
}

// Plans grouping sets as one aggregation over a copy of each row for each set. The columns of the
// Expand are the keys, then the set's number, then the results of the grouping calls.
class SetsPlanner {
 public:
  SetsPlanner(Frame& frame, const Grouping& grouping)
      : frame_(frame), context_(frame.context), grouping_(grouping) {}

  std::vector<PlanBuilder::Kept> plan() {
    logical::Expand expand = make_expand();
    logical::Values totals = make_totals(expand);
    const std::vector<ColumnId> columns = expand.columns;
    frame_.plan.stack(std::move(expand));
    frame_.plan.stack(logical::Aggregate{columns, frame_.aggregates, grouping_.span});

    const size_t number = grouping_.keys.size();
    std::vector<PlanBuilder::Kept> kept;
    kept.reserve(number);
    for (size_t i = 0; i < number; ++i) kept.emplace_back(grouping_.keys[i], columns[i]);

    // An empty set has its row even if there is no input. A full join with their numbers adds it.
    const std::vector<ColumnId> defaults = totals.columns;
    const bool has_totals = !totals.rows.empty();
    if (has_totals) {
      const ExprPtr same_set = typing::operation(
          ExprKind::kEqual, {context_.reference(columns[number]), context_.reference(defaults[0])},
          {});
      frame_.plan.stack(logical::Join{logical::JoinType::kFullOuter, {same_set}},
                        make_node(std::move(totals)));
    }
    const ExprPtr was_added =
        typing::operation(ExprKind::kIsNull, {context_.reference(columns[number])}, {});
    const auto keep = [&](ColumnId column, const ExprPtr& if_added) {
      const bool differs = has_totals && !(if_added->is_literal() && if_added->value().is_null());
      kept.emplace_back(column, !differs ? column
                                         : frame_.plan.assign(make_expr(
                                               ExprKind::kCase, if_added->type,
                                               {was_added, if_added, context_.reference(column)})));
    };
    for (size_t i = 1; i < defaults.size(); ++i)
      keep(columns[number + i], context_.reference(defaults[i]));
    for (const logical::AggregateCall& call : frame_.aggregates) {
      keep(call.result, make_literal(value_over_no_rows(call, context_.type_of(call.result))));
    }
    return kept;
  }

 private:
  logical::Expand make_expand() {
    logical::Expand expand;
    std::vector<std::pair<ExprPtr, ExprPtr>> key_or_null;
    for (const ColumnId key : grouping_.keys) {
      const logical::ColumnInfo info = context_.query().columns[key];
      expand.columns.push_back(
          context_.add_column(context_.declared_type(key), info.name, info.relation));
      key_or_null.emplace_back(context_.reference(key), make_literal(Value::null(info.type)));
    }
    expand.columns.push_back(context_.add_column(TypeId::kInt, "grouping_set"));
    for (const GroupingCall& call : frame_.grouping_calls)
      expand.columns.push_back(call.result->column());
    limits::kGroupingCells.check(grouping_.sets.size() * expand.columns.size(), {});

    for (const KeySet& keys : grouping_.sets) {
      const absl::flat_hash_set<ColumnId> set(keys.begin(), keys.end());
      std::vector<ExprPtr>& variant = expand.variants.emplace_back();
      for (const auto& [key, null] : key_or_null)
        variant.push_back(set.contains(key->column()) ? key : null);
      variant.push_back(
          make_literal(Value::integer(TypeId::kInt, std::ssize(expand.variants) - 1)));
      for (const GroupingCall& call : frame_.grouping_calls) {
        variant.push_back(make_literal(grouping_value(call, grouping_, set)));
      }
    }
    return expand;
  }

  // The constant columns of the variants for empty sets.
  logical::Values make_totals(const logical::Expand& expand) {
    const size_t first = grouping_.keys.size();
    logical::Values totals;
    for (const ColumnId column : std::span(expand.columns).subspan(first)) {
      totals.columns.push_back(context_.add_column(context_.type_of(column)));
    }
    for (size_t set = 0; set < grouping_.sets.size(); ++set) {
      if (!grouping_.sets[set].empty()) continue;
      std::vector<Value>& row = totals.rows.emplace_back();
      for (const ExprPtr& constant : std::span(expand.variants[set]).subspan(first)) {
        row.push_back(constant->value());
      }
    }
    return totals;
  }

  Frame& frame_;
  Context& context_;
  const Grouping& grouping_;
};

}  // namespace

ColumnId bind_key(Frame& frame, const Node& key, const std::vector<OutputColumn>& outputs,
                  Clause clause) {
  int32_t position = 0;
  if (key.kind != Kind::kNumber || !absl::SimpleAtoi(key.text, &position)) {
    return frame.plan.define(bind_expression(frame, key, clause));
  }
  if (position < 1 || position > std::ssize(outputs)) {
    throw Diagnostic(ErrorKind::kBind, key.span, "{} position {} is not from 1 to {}", clause.name,
                     position, outputs.size());
  }
  return outputs[position - 1].id;
}

Grouping bind_group_by(Frame& frame, const Node& group_by,
                       const std::vector<OutputColumn>& outputs) {
  Grouping grouping = GroupByBinder(frame, outputs).bind(group_by);
  grouping.span = group_by.span;
  const absl::flat_hash_set<ColumnId> keys(grouping.keys.begin(), grouping.keys.end());
  for (const ScopeColumn& column : frame.columns.columns()) {
    if (column.value->is_column() && keys.contains(column.value->column())) {
      frame.grouping_columns.add(column);
    }
  }
  return grouping;
}

void plan_grouping(Frame& frame, const Grouping& grouping) {
  PlanBuilder& plan = frame.plan;
  for (const GroupingCall& call : frame.grouping_calls) check_grouping_call(call, grouping);
  for (const ColumnId key : grouping.keys) plan.compute(key);
  for (const logical::AggregateCall& call : frame.aggregates) {
    if (call.filter) plan.compute(call.filter);
    for (const ExprPtr& arg : call.args) plan.compute(arg);
  }
  if (!grouping.sets.empty())
    return plan.keep_only(SetsPlanner(frame, grouping).plan(), kNotGrouped);

  std::vector<PlanBuilder::Kept> kept;
  kept.reserve(grouping.keys.size());
  for (const ColumnId key : grouping.keys) kept.emplace_back(key, key);
  for (const logical::AggregateCall& call : frame.aggregates)
    kept.emplace_back(call.result, call.result);
  plan.stack(logical::Aggregate{grouping.keys, std::move(frame.aggregates), grouping.span});
  plan.keep_only(kept, kNotGrouped);
}

}  // namespace sqlc::binder
