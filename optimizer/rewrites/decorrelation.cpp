// A dependent join's right input is rewritten from its leaves up, into a plan that computes its
// rows for all outer rows at once, and conditions that pick those of one outer row. The conditions
// then join the two inputs.
//
// A correlated conjunct is simply carried upwards while operators allow it: grouping by `x` as well
// lets `x = outer` pass an aggregation. Where that fails, the rows are joined with the domain of
// the outer columns, whose copies stand in for those columns from there on.

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "optimizer/rewrites/domain.h"
#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/failures.h"
#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

// Which rows of a rewritten plan belong to an outer row. At most one member is in use.
struct Correlation {
  std::vector<ExprPtr> conjuncts;  // Those that pass these.
  Renaming copies;                 // Those whose copies of all the outer columns have its values.

  bool has_domain() const { return !copies.empty(); }
  bool exists() const { return has_domain() || !conjuncts.empty(); }
};

bool is_total(const Node& node) {
  return node.as<Aggregate>() && node.as<Aggregate>()->keys.empty();
}

bool passes_all_rows(const Node& node) { return node.as<Map>() || is_marker(node); }

std::vector<SortKey> order_of(const Node& node) {
  if (const auto* sort = node.as<Sort>()) return sort->keys;
  const bool keeps_order =
      passes_all_rows(node) || node.as<Filter>() || node.as<Limit>() || node.as<With>();
  return keeps_order ? order_of(*node.inputs.back()) : std::vector<SortKey>{};
}

// Removes one dependent join. Those within its right input stay, and depend on their own left
// inputs alone.
class Unnester {
 public:
  Unnester(Query& query, const Failures& failures, bool substitute, Domain& domain)
      : columns_(query.columns),
        failures_(failures),
        substitute_(substitute),
        domain_(domain),
        outer_(domain.columns().begin(), domain.columns().end()) {}

  void unnest(NodePtr& node) {
    Join& join = *node->as<Join>();
    const Node* below = node->inputs[1].get();
    while (passes_all_rows(*below)) below = below->inputs[0].get();
    const bool always_matches = pads_right(join.type) && join.conjuncts.empty();
    if (is_total(*below) && (always_matches || join.type == JoinType::kInner)) {
      return unnest_total(node);
    }
    join.conjuncts.insert_range(join.conjuncts.begin(), conditions_of(lift(node->inputs[1])));
  }

 private:
  // The usual scalar subquery needs no domain: the outer rows themselves are padded where they
  // have no group. What is not NULL for those rows is computed above the join.
  void unnest_total(NodePtr& node) {
    std::vector<Assignment> assignments;
    NodePtr* total = &node->inputs[1];
    while (!is_total(**total)) {
      if (const auto* map = (*total)->as<Map>()) {
        assignments.insert_range(assignments.begin(), map->assignments);
        replace_by_input(*total);
      } else {
        total = &(*total)->inputs[0];
      }
    }
    Correlation correlation = lift((*total)->inputs[0]);
    lift_grouping(*total, (*total)->as<Aggregate>()->keys, correlation);

    std::vector<Assignment> above;
    ColumnSet nulls;
    Renaming to_raw;
    for (AggregateCall& call : (*total)->as<Aggregate>()->calls) {
      const ColumnId result = call.result;
      repair_empty_result(call, above, columns_);
      if (call.result == result) {
        nulls.insert(result);
      } else {
        to_raw.emplace(result, call.result);
      }
    }
    std::vector<Assignment> per_group;
    ColumnSet available = output_set(**total);
    for (const auto& [column, value] : assignments) {
      const ExprPtr raw = renamed(value, to_raw);
      if (reads_only(*raw, available) && propagates_nulls(*raw, nulls) &&
          failures_.is_harmless(value)) {
        per_group.emplace_back(column, raw);
        available.insert(column);
        nulls.insert(column);
      } else {
        above.emplace_back(column, value);
      }
    }
    add_map(*total, std::move(per_group));

    Join& join = *node->as<Join>();
    join.type = JoinType::kLeftOuter;
    std::vector<ExprPtr> written =
        std::exchange(join.conjuncts, conditions_of(std::move(correlation)));
    add_map(node, std::move(above));
    add_filter(node, std::move(written));
  }

  Correlation lift(NodePtr& node) {
    if (node->inputs.empty()) return {};
    if (node->as<With>()) return lift(node->inputs[1]);
    if (node->as<Join>()) return lift_join(node);
    if (node->as<UnionAll>()) return lift_union(*node);
    if (node->as<Limit>()) return lift_limit(node);
    if (const auto* recursion = node->as<Recursion>()) {
      if (!is_correlated(*node)) return {};
      throw Diagnostic(
          ErrorKind::kUnsupported, recursion->span,
          "a recursive CTE that reads a column of an enclosing query is not supported");
    }

    Correlation correlation = lift(node->inputs[0]);
    if (!correlation.exists() && !reads_outer(*node)) return correlation;
    if (is_total(*node)) return lift_total(node, std::move(correlation));
    if (auto* aggregate = node->as<Aggregate>()) {
      lift_grouping(node, aggregate->keys, correlation);
    } else if (auto* window = node->as<Window>()) {
      lift_grouping(node, window->partition, correlation);
    } else if (auto* filter = node->as<Filter>();
               filter && substitute_ && !correlation.has_domain()) {
      take_correlated(filter->conjuncts, correlation);
      if (filter->conjuncts.empty()) replace_by_input(node);
    } else {
      if (needs_domain(*node)) join_domain(node->inputs[0], correlation);
      rename_reads(*node, correlation.copies);
    }
    return correlation;
  }

  // A conjunct that can fail stays behind the correlated ones before it.
  void take_correlated(std::vector<ExprPtr>& conjuncts, Correlation& correlation) const {
    std::erase_if(conjuncts, [&](const ExprPtr& conjunct) {
      const bool take =
          reads_any(*conjunct, outer_) || (correlation.exists() && failures_.possible(conjunct));
      if (take) correlation.conjuncts.push_back(conjunct);
      return take;
    });
  }

  // Extends the keys of an aggregation or a window, so that no group spans the rows of two outer
  // values.
  void lift_grouping(NodePtr& node, std::vector<ColumnId>& keys, Correlation& correlation) {
    NodePtr& input = node->inputs[0];
    if (!correlation.exists() && !reads_outer(*node)) return;
    if (needs_domain(*node) || !group_by_equated(input, keys, correlation.conjuncts)) {
      join_domain(input, correlation);
    }
    if (!correlation.has_domain()) return;
    rename_reads(*node, correlation.copies);
    for (const ColumnId column : domain_.columns()) add_key(keys, correlation.copies.at(column));
  }

  // Changes nothing unless each conjunct then holds for a whole group or for none of its rows.
  bool group_by_equated(NodePtr& input, std::vector<ColumnId>& keys,
                        std::vector<ExprPtr>& conjuncts) {
    ColumnSet same_in_group = outer_;
    same_in_group.insert(keys.begin(), keys.end());
    std::vector<std::pair<ExprPtr*, ExprPtr>> equated;
    for (ExprPtr& conjunct : conjuncts) {
      if (reads_only(*conjunct, same_in_group) && is_deterministic(*conjunct)) continue;
      const auto equality = split_equality(*conjunct, outer_);
      if (!equality || failures_.possible(equality->right)) return false;
      equated.emplace_back(&conjunct, equality->right);
    }
    std::vector<Assignment> computed;
    for (const auto& [conjunct, inner] : equated) {
      const ColumnId key = as_column(inner, computed, columns_);
      add_key(keys, key);
      std::vector<ExprPtr> args = (*conjunct)->args;
      std::ranges::replace(args, inner, columns_.reference(key));
      *conjunct = with_args(**conjunct, std::move(args));
    }
    add_map(input, std::move(computed));
    return true;
  }

  static void add_key(std::vector<ColumnId>& keys, ColumnId key) {
    if (!std::ranges::contains(keys, key)) keys.push_back(key);
  }

  // An aggregation without keys has a row for every outer value, also one that has no input rows.
  Correlation lift_total(NodePtr& node, Correlation groups) {
    Aggregate& aggregate = *node->as<Aggregate>();
    lift_grouping(node, aggregate.keys, groups);
    std::vector<Assignment> repairs;
    for (AggregateCall& call : aggregate.calls) repair_empty_result(call, repairs, columns_);

    Correlation all;
    NodePtr domain = domain_.scan(all.copies);
    node = make_node(Join{JoinType::kLeftOuter, conditions_of(std::move(groups))},
                     std::move(domain), std::move(node));
    rename_reads(*node, all.copies);
    add_map(node, std::move(repairs));
    return all;
  }

  // The rows of each outer value are numbered in the order that the limit would have seen.
  Correlation lift_limit(NodePtr& node) {
    Window window{.order = order_of(*node)};
    Correlation correlation = lift(node->inputs[0]);
    if (!correlation.exists()) return correlation;
    const Limit limit = *node->as<Limit>();
    const ColumnId number = columns_.add({.name = "row_number", .type = TypeId::kInt});
    window.calls.push_back({.result = number, .kind = WindowKind::kRowNumber});
    node->op = std::move(window);
    lift_grouping(node, node->as<Window>()->partition, correlation);

    const auto bound = [&](ExprKind kind, Int128 rows) {
      const Value value =
          Value::integer(TypeId::kInt, std::min<Int128>(rows, std::numeric_limits<int32_t>::max()));
      add_filter(node, {make_condition(kind, {columns_.reference(number), make_literal(value)})});
    };
    if (limit.end) {
      const ExprPtr wide =
          make_expr(ExprKind::kCast, TypeId::kBigInt, {columns_.reference(number)});
      add_filter(node, {make_condition(ExprKind::kGreater, {wide, limit.begin}),
                        make_condition(ExprKind::kLessEqual, {wide, limit.end})});
    }
    if (limit.offset > 0) bound(ExprKind::kGreater, limit.offset);
    if (limit.count) bound(ExprKind::kLessEqual, Int128{limit.offset} + *limit.count);
    return correlation;
  }

  Correlation lift_union(Node& node) {
    if (!is_correlated(node)) return {};
    UnionAll& rows = *node.as<UnionAll>();
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      Correlation branch = lift(node.inputs[i]);
      join_domain(node.inputs[i], branch);
      for (ColumnId& source : rows.sources[i]) source = renamed(source, branch.copies);
      for (const ColumnId column : domain_.columns())
        rows.sources[i].push_back(branch.copies.at(column));
    }
    Correlation all;
    for (const ColumnId column : domain_.columns()) {
      rows.columns.push_back(all.copies[column] = columns_.add(columns_[column]));
    }
    return all;
  }

  Correlation lift_join(NodePtr& node) {
    Join& join = *node->as<Join>();
    if (join.dependent) return lift_dependent_join(*node);
    std::array sides{lift(node->inputs[0]), lift(node->inputs[1])};
    if (!sides[0].exists() && !sides[1].exists() && !reads_outer(*node)) return {};
    if (join.type == JoinType::kFullOuter) return lift_full_join(node, std::move(sides));

    // One side's rows carry the correlation on. The other's becomes a part of the join condition.
    const bool is_inner = join.type == JoinType::kInner;
    const bool right_carries = is_inner ? sides[1].has_domain() && !sides[0].has_domain()
                                        : !returns_left(join.type) || pads_left(join.type);
    const size_t carrier = right_carries ? 1 : 0;
    Correlation correlation = std::move(sides[carrier]);
    join.conjuncts.insert_range(join.conjuncts.begin(),
                                conditions_of(std::move(sides[1 - carrier])));
    if (is_inner && substitute_ && !correlation.has_domain()) {
      take_correlated(join.conjuncts, correlation);
    } else if (needs_domain(*node)) {
      join_domain(node->inputs[carrier], correlation);
    }
    rename_reads(*node, correlation.copies);
    return correlation;
  }

  // The nested subquery reads the copies in place of the outer columns.
  Correlation lift_dependent_join(Node& node) {
    Correlation correlation = lift(node.inputs[0]);
    const auto can_fail = [&](const Node& part) { return may_fail(part); };
    if (reads_outer(node) || is_correlated(*node.inputs[1]) ||
        (correlation.exists() && (may_fail(node) || any_operator(*node.inputs[1], can_fail)))) {
      join_domain(node.inputs[0], correlation);
    }
    rename_reads(node, correlation.copies);
    visit_bottom_up(node.inputs[1],
                    [&](NodePtr& part) { rename_reads(*part, correlation.copies); });
    return correlation;
  }

  Correlation lift_full_join(NodePtr& node, std::array<Correlation, 2> sides) {
    for (const size_t side : {0, 1}) join_domain(node->inputs[side], sides[side]);
    std::vector<ExprPtr>& conjuncts = node->as<Join>()->conjuncts;
    conjuncts.insert_range(conjuncts.begin(), conditions_of(sides[1]));
    rename_reads(*node, sides[0].copies);

    Correlation all;
    std::vector<Assignment> merged;
    for (const ColumnId column : domain_.columns()) {
      const ExprPtr either = make_expr(ExprKind::kCoalesce, columns_[column].type,
                                       {columns_.reference(sides[0].copies.at(column)),
                                        columns_.reference(sides[1].copies.at(column))});
      all.copies[column] = as_column(either, merged, columns_);
    }
    add_map(node, std::move(merged));
    return all;
  }

  void join_domain(NodePtr& node, Correlation& correlation) {
    if (correlation.has_domain()) return;
    NodePtr domain = domain_.scan(correlation.copies);
    node = make_node(Join{.conjuncts = std::exchange(correlation.conjuncts, {})}, std::move(node),
                     std::move(domain));
    rename_reads(*node, correlation.copies);
  }

  std::vector<ExprPtr> conditions_of(Correlation correlation) const {
    if (!correlation.has_domain()) return std::move(correlation.conjuncts);
    std::vector<ExprPtr> conditions;
    for (const ColumnId column : domain_.columns()) {
      conditions.push_back(make_condition(
          ExprKind::kNotDistinct,
          {columns_.reference(column), columns_.reference(correlation.copies.at(column))}));
    }
    return conditions;
  }

  // An operator that can fail must not see the rows that belong to no outer row.
  bool needs_domain(const Node& node) const { return reads_outer(node) || may_fail(node); }

  bool may_fail(const Node& node) const {
    const auto* join = node.as<Join>();
    return failures_.possible(node) ||
           (join != nullptr && join->type == JoinType::kLeftSingle && !matches_at_most_once(node));
  }

  bool reads_outer(const Node& node) const {
    bool found = false;
    for_each_read(node, [&](ColumnId column) { found |= outer_.contains(column); });
    return found;
  }

  bool is_correlated(const Node& subtree) const {
    return any_operator(subtree, [this](const Node& node) { return reads_outer(node); });
  }

  ColumnTable& columns_;
  const Failures& failures_;
  bool substitute_;
  Domain& domain_;
  ColumnSet outer_;
};

// Outer joins come before those nested in their right inputs, so a left input is never correlated
// by the time that it serves as a domain.
void decorrelate_subtree(NodePtr& node, Query& query, const Failures& failures, bool substitute) {
  const auto descend = [&](NodePtr& input) {
    decorrelate_subtree(input, query, failures, substitute);
  };
  auto* join = node->as<Join>();
  if (join == nullptr || !join->dependent) {
    std::ranges::for_each(node->inputs, descend);
    return;
  }
  join->dependent = false;
  std::vector<NodePtr>& inputs = node->inputs;
  descend(inputs[0]);
  Domain domain(query, inputs[0], free_columns(*inputs[1]));
  if (!domain.columns().empty()) Unnester(query, failures, substitute, domain).unnest(node);
  descend(inputs[1]);
  domain.enclose(node);
}

}  // namespace

void decorrelate(Query& query, const Settings& settings) {
  decorrelate_subtree(query.root, query, Failures(query, settings),
                      settings.allows(Optimization::kDomainSubstitution));
}

}  // namespace sqlc::rewrites
