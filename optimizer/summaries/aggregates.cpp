// An aggregation over a join, by columns of the outer input. Each outer row gets the aggregates of
// its own matches, which the aggregation then combines. So `count(*) ... GROUP BY o.x` sums the
// counts of the rows of `o`.

#include <algorithm>
#include <functional>
#include <utility>

#include "optimizer/analysis/scanned_column.h"
#include "optimizer/rewrites/failures.h"
#include "optimizer/rewrites/partial_aggregates.h"
#include "optimizer/rewrites/sharing.h"
#include "optimizer/rewrites/simplify.h"
#include "optimizer/summaries/calls.h"
#include "optimizer/summaries/intervals.h"
#include "optimizer/summaries/kinds.h"
#include "optimizer/summaries/sides.h"
#include "optimizer/summaries/sweep.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/typing.h"

namespace sqlc::summaries {
namespace {

// Whether the keys, and the Maps below the aggregation, depend on the outer row alone.
bool groups_by_outer(const Node& node, ColumnSet known) {
  bool is_known = true;
  const auto add_assigned = [&](this const auto& self, const Node& below) -> void {
    if (!below.as<Map>()) return;
    self(*below.inputs[0]);
    for (const auto& [column, value] : below.as<Map>()->assignments) {
      is_known = is_known && reads_only(*value, known) && is_deterministic(*value);
      known.insert(column);
    }
  };
  add_assigned(*node.inputs[0]);
  return is_known && std::ranges::all_of(node.as<Aggregate>()->keys,
                                         [&](ColumnId key) { return known.contains(key); });
}

// Whether the facts of a table show that one of the columns tells the node's rows apart.
bool has_unique_column(const Node& node, std::span<const ColumnId> columns) {
  const auto repeats_rows = [](const Node& part) { return part.inputs.size() > 1; };
  return !any_operator(node, repeats_rows) && std::ranges::any_of(columns, [&](ColumnId column) {
    const std::optional<ScannedColumn> source = scanned_column(node, column);
    return source && source->stored() != nullptr && source->stored()->facts.unique &&
           !source->may_be_null();
  });
}

class Summarizer {
 public:
  Summarizer(NodePtr& node, size_t outer_input, Query& query, const Failures& failures)
      : node_(node),
        aggregate_(*node->as<Aggregate>()),
        joined_(below_maps(node->inputs[0])),
        sides_(*joined_, outer_input),
        padded_(joined_->as<Join>()->type != JoinType::kInner),
        query_(query),
        columns_(query.columns),
        failures_(failures) {}

  // Changes nothing unless it returns true.
  bool summarize(bool uses_facts) {
    if (!sides_.terms) return false;
    const std::vector<ColumnId>& keys = aggregate_.keys;
    const bool one_row_per_group =
        !keys.empty() && (is_unique_on(*sides_.outer, {keys.begin(), keys.end()}) ||
                          (uses_facts && has_unique_column(*sides_.outer, keys)));
    if (one_row_per_group && aggregate_.calls.empty() && &joined_ == &node_->inputs[0])
      return join_distinct_matches(*sides_.terms);

    Calls of_outer;
    Calls of_inner;
    for (const AggregateCall& call : aggregate_.calls)
      (picks_outer_value(call) ? of_outer : of_inner).push_back(call);
    const Method method = choose_method(*sides_.terms, of_inner);
    const PartialRows partial{.complete = one_row_per_group && of_outer.empty() &&
                                          sides_.terms->differences.empty()};
    const auto fits = [&](const AggregateCall& call) {
      return can_aggregate_matches(call, partial);
    };
    if (!method || !groups_by_outer(*node_, sides_.outer_columns) ||
        !std::ranges::all_of(of_inner, fits))
      return false;

    std::vector<Assignment> repairs;
    aggregate_.calls = std::move(of_inner);
    if (keys.empty()) {
      for (AggregateCall& call : aggregate_.calls) repair_empty_result(call, repairs, columns_);
    }
    aggregate_matches(split_off_calls(*node_, partial, columns_), method);
    // A complete summary has turned the aggregation into a Map, and has no such calls.
    if (!partial.complete) aggregate_.calls.append_range(of_outer);
    limit_estimates(*node_, *joined_);
    add_map(node_, std::move(repairs));
    return true;
  }

 private:
  // Gives each outer row with the results of the calls, which read the inner columns.
  using Method = std::function<NodePtr(const Calls&)>;

  // Such a call stays as it is, since it does not matter how many matches a row has.
  bool picks_outer_value(const AggregateCall& call) const {
    const AggregateKind kind = call.function->kind;
    return (kind == AggregateKind::kMin || kind == AggregateKind::kMax ||
            kind == AggregateKind::kAnyValue) &&
           !call.filter && reads_only(*call.args[0], sides_.outer_columns) &&
           is_deterministic(*call.args[0]);
  }

  bool can_aggregate_matches(const AggregateCall& call, PartialRows partial) const {
    const auto is_inner = [&](const ExprPtr& expr) {
      return reads_only(*expr, sides_.inner_columns);
    };
    if (!std::ranges::all_of(call.args, is_inner) || (call.filter && !is_inner(call.filter)) ||
        !may_see_unmatched_rows(call, failures_))
      return false;
    return can_merge_any_parts(call) || (partial.complete && (!padded_ || ignores_padding(call)));
  }

  // Whether a padded row is to it as good as none. Later arguments may be options, such as a
  // fraction.
  bool ignores_padding(const AggregateCall& call) const {
    return std::ranges::all_of(call.args, [&](const ExprPtr& arg) {
      const bool is_option = arg->is_literal() && &arg != &call.args.front();
      return is_option || propagates_nulls(*arg, sides_.inner_columns);
    });
  }

  Method choose_method(const JoinTerms& terms, const Calls& calls) {
    // If the aggregation has keys, the join search has already weighed grouping below the join.
    if (terms.has_only_keys() && !terms.keys.empty() && aggregate_.keys.empty())
      return std::bind_front(&Summarizer::join_with_groups, this);
    if (terms.differences.size() == 1 && terms.inequalities.empty() && !padded_)
      return std::bind_front(&Summarizer::sweep_both_ways, this, terms);

    // Narrow intervals have few matches, which the join finds sooner.
    const std::optional<Intervals> intervals = Intervals::of(terms);
    const std::optional<double> share =
        intervals ? intervals->estimated_share(sides_) : std::nullopt;
    if (share && !has_many_pairs(*joined_, *share)) return nullptr;
    if (const std::optional<Sweep> sweep = Sweep::of(terms)) {
      return [this, sweep = *sweep](const Calls& parts) {
        return sweep.plan(std::move(sides_.outer), std::move(sides_.inner), parts, query_);
      };
    }
    if (!intervals || !share || !std::ranges::all_of(calls, Intervals::can_subtract))
      return nullptr;
    return [this, intervals = *intervals](const Calls& parts) {
      return intervals.plan(sides_, parts, query_);
    };
  }

  // Replaces the join by the outer rows that it would return, each with the results of the calls.
  void aggregate_matches(Calls calls, const Method& method) {
    const size_t written = calls.size();
    const ExprPtr has_match = is_positive(add_call(calls, AggregateKind::kCount, {}, columns_));
    std::vector<Assignment> paddings;
    for (AggregateCall& call : std::span(calls).first(written)) {
      if (!padded_ || !can_merge_any_parts(call)) continue;
      const ExprPtr if_padded = value_over_padding(call);
      const ColumnId result = std::exchange(call.result, columns_.add(columns_[call.result]));
      paddings.emplace_back(result,
                            make_expr(ExprKind::kCase, if_padded->type,
                                      {has_match, columns_.reference(call.result), if_padded}));
    }
    joined_ = method(calls);
    if (!padded_) add_filter(joined_, {has_match});
    add_map(joined_, std::move(paddings));
  }

  // The result of a count, a sum or an extreme over one row of NULLs.
  ExprPtr value_over_padding(const AggregateCall& call) const {
    const Type type = columns_[call.result].type;
    const ExprPtr passes = call.filter ? call.filter : make_boolean(true);
    ExprPtr value;
    if (call.function->kind == AggregateKind::kCount) {
      std::vector<ExprPtr> is_counted = {passes};
      for (const ExprPtr& arg : call.args)
        is_counted.push_back(make_condition(ExprKind::kIsNotNull, {arg}));
      value = make_expr(
          ExprKind::kCase, type,
          {make_and(std::move(is_counted)), make_integer(type, 1), make_integer(type, 0)});
    } else {
      value = only_if(passes, typing::cast(call.args[0], type, call.span));
    }
    return simplify(transform(value, [](const ExprPtr& part) {
      return part->is_column() ? make_null(part->type) : nullptr;
    }));
  }

  NodePtr join_with_groups(const Calls& calls) {
    group_inner_by_keys(*joined_, sides_, {.calls = calls}, {}, columns_);
    joined_->estimated_rows = joined_->as<Join>()->estimated_pairs = sides_.outer->estimated_rows;
    if (&sides_.inner == joined_->inputs.data()) swap_inputs(*joined_);
    return std::move(joined_);
  }

  // For `<>`. The outer row comes once with the lesser matches, and once with the greater.
  NodePtr sweep_both_ways(const JoinTerms& terms, Calls calls) {
    NodePtr with = share_rows(sides_.inner, "others", query_);
    NodePtr node = std::move(sides_.outer);
    Expand halves{
        .columns = {std::from_range, calls | std::views::transform(&AggregateCall::result)}};
    Comparison half = terms.differences.front();
    for (const ExprKind kind : {ExprKind::kLess, ExprKind::kGreater}) {
      half.kind = kind;
      halves.variants.push_back(renew_results(calls, columns_));
      node = Sweep::along(half, terms).plan_on_copy(std::move(node), *sides_.inner, calls, query_);
    }
    add_operator(node, std::move(halves));
    enclose(node, std::move(with));
    return node;
  }

  // For the first step of count(DISTINCT x) over the matches: each x joins once, by its extreme.
  bool join_distinct_matches(JoinTerms terms) {
    const std::optional<Comparison> test = terms.take_simple_test();
    if (!test || !terms.has_only_keys()) return false;
    Aggregate groups{.keys = aggregate_.keys};
    std::erase_if(groups.keys, [&](ColumnId key) { return sides_.outer_columns.contains(key); });
    const ExprPtr passes = test_extremes(*test, groups.calls, columns_);
    const double rows = sides_.inner->estimated_rows;
    group_inner_by_keys(*joined_, sides_, std::move(groups), {}, columns_);
    sides_.inner->estimated_rows = rows;
    joined_->as<Join>()->conjuncts.push_back(passes);
    replace_by_input(node_);
    return true;
  }

  NodePtr& node_;
  Aggregate& aggregate_;
  NodePtr& joined_;
  Sides sides_;
  bool padded_;  // An outer row without a match is kept, with NULLs.
  Query& query_;
  ColumnTable& columns_;
  const Failures& failures_;
};

}  // namespace

void summarize_aggregates(NodePtr& node, Query& query, const Failures& failures, bool uses_facts) {
  if (!node->as<Aggregate>()) return;
  const Node& join = *below_maps(node->inputs[0]);
  if (!has_many_pairs(join)) return;
  for (const size_t outer_input : {0, 1}) {
    if (can_be_outer(join.as<Join>()->type, outer_input) &&
        Summarizer(node, outer_input, query, failures).summarize(uses_facts)) {
      return;
    }
  }
}

}  // namespace sqlc::summaries
