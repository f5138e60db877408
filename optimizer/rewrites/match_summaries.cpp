// What is wanted of an outer row's matches, and how it is found:
// - Whether there are any. The least or the greatest inner value of its key decides that.
// - Aggregates. A sweep computes them.
// - The first few in some order. The inner rows are numbered in that order, a sweep finds the least
//   number among the matches, and the join gets that as a further key.

#include "optimizer/rewrites/match_summaries.h"

#include <algorithm>
#include <utility>

#include "optimizer/rewrites/failures.h"
#include "optimizer/rewrites/partial_aggregates.h"
#include "optimizer/rewrites/ranks.h"
#include "optimizer/rewrites/sharing.h"
#include "optimizer/rewrites/sweep.h"
#include "runtime/expression/evaluator.h"

namespace sqlc {
namespace {

using namespace rewrites;

// Trying fewer pairs takes no longer than compiling the longer plan.
constexpr double kLeastPairs = 1e6;
// Sorting or grouping a row costs about as much as trying this many pairs.
constexpr double kPairsPerRow = 32;

bool has_many_pairs(const Node& node, double wanted_per_row = 1) {
  const auto* join = node.as<Join>();
  if (join == nullptr) return false;
  const double rows = node.inputs[0]->estimated_rows + node.inputs[1]->estimated_rows;
  return join->estimated_pairs >= std::max(kLeastPairs, kPairsPerRow * rows * wanted_per_row) &&
         !is_steered(node);
}

// A join, seen from one of its inputs.
struct Sides {
  NodePtr& outer;
  NodePtr& inner;
  ColumnSet outer_columns;
  std::optional<JoinTerms> terms;

  Sides(Node& join, size_t outer_input)
      : outer(join.inputs[outer_input]),
        inner(join.inputs[1 - outer_input]),
        outer_columns(output_set(*outer)),
        terms(JoinTerms::of(join.as<Join>()->conjuncts, outer_columns)) {}

  bool is_outer(ColumnId column) const { return outer_columns.contains(column); }
};

// Whether the join returns the matches of each row of that input, and no other inner rows.
bool can_be_outer(JoinType type, size_t input) {
  return type == JoinType::kInner ||
         type == (input == 0 ? JoinType::kLeftOuter : JoinType::kRightOuter);
}

NodePtr& below_maps(NodePtr& node) { return node->as<Map>() ? below_maps(node->inputs[0]) : node; }

ExprPtr add_call(std::vector<AggregateCall>& calls, AggregateKind kind, std::vector<ExprPtr> args,
                 ColumnTable& columns) {
  const Type type = kind == AggregateKind::kCount ? Type(TypeId::kBigInt) : args.front()->type;
  calls.push_back({columns.add({.type = type}), &builtin_aggregate(kind), std::move(args)});
  return columns.reference(calls.back().result);
}

// Whether some row passes the test, as a condition on calls that this adds.
ExprPtr test_extremes(const Comparison& test, std::vector<AggregateCall>& calls,
                      ColumnTable& columns) {
  std::vector<ExprPtr> tests;
  if (!test.wants_large())
    tests.push_back(test.applied_to(add_call(calls, AggregateKind::kMin, {test.inner}, columns)));
  if (!test.wants_small())
    tests.push_back(test.applied_to(add_call(calls, AggregateKind::kMax, {test.inner}, columns)));
  return make_or(std::move(tests));
}

// Removes a comparison that the extremes of the inner values decide, if there is one.
std::optional<Comparison> take_simple_test(JoinTerms& terms) {
  if (!terms.differences.empty()) {
    const Comparison test = terms.differences.back();
    terms.differences.pop_back();
    return test;
  }
  const auto simple = std::ranges::find(terms.inequalities, 1U, &Inequality::size);
  if (simple == terms.inequalities.end()) return std::nullopt;
  const Comparison test = simple->front();
  terms.inequalities.erase(simple);
  return test;
}

bool has_only_keys(const JoinTerms& terms) {
  return terms.inequalities.empty() && terms.differences.empty();
}

ExprPtr is_positive(const ExprPtr& count) {
  return make_condition(ExprKind::kGreater, {count, make_literal(Value::integer(count->type, 0))});
}

class Summarizer {
 public:
  explicit Summarizer(Query& query) : query_(query), columns_(query.columns) {}

  void visit(NodePtr& node) {
    if (const auto* join = node->as<Join>()) {
      if (!(returns_left(join->type) && returns_right(join->type)) && has_many_pairs(*node))
        summarize_existence(node);
    } else if (node->as<Aggregate>() && has_many_pairs(*below_maps(node->inputs[0]))) {
      static_cast<void>(summarize_groups(node, 0) || summarize_groups(node, 1));
    } else if (const std::optional<TopRanks> top = top_ranks(*node)) {
      NodePtr& window = node->inputs[0];
      NodePtr& join = below_maps(window->inputs[0]);
      if (!has_many_pairs(*join, static_cast<double>(top->count))) return;
      const Window& ranking = *window->as<Window>();
      static_cast<void>(join_first_matches(join, 0, ranking, *top) ||
                        join_first_matches(join, 1, ranking, *top));
      for (Node* above = window.get(); above != join.get(); above = above->inputs[0].get())
        above->estimated_rows = join->estimated_rows;
      node->estimated_rows = std::min(node->estimated_rows, join->estimated_rows);
    }
  }

 private:
  // Groups the inner rows by the join's keys as well. Returns the join's conditions on the groups.
  std::vector<ExprPtr> group_by_keys(NodePtr& inner, const JoinTerms& terms, Aggregate groups,
                                     std::vector<Assignment> computed, double rows) {
    std::vector<ExprPtr> conjuncts;
    for (const Comparison& key : terms.keys) {
      const ColumnId column = as_column(key.inner, computed, columns_);
      if (!std::ranges::contains(groups.keys, column)) groups.keys.push_back(column);
      conjuncts.push_back(key.applied_to(columns_.reference(column)));
    }
    conjuncts.append_range(terms.on_outer);
    add_filter(inner, terms.on_inner);
    add_map(inner, std::move(computed));
    add_operator(inner, std::move(groups));
    inner->estimated_rows = rows;
    return conjuncts;
  }

  static double key_values(const Node& join) {
    return std::max(1.0, join.inputs[0]->estimated_rows * join.inputs[1]->estimated_rows /
                             join.as<Join>()->estimated_pairs);
  }

  // For a semi, anti or mark join.
  void summarize_existence(NodePtr& node) {
    Join& join = *node->as<Join>();
    const Sides sides(*node, returns_left(join.type) ? 0 : 1);
    if (!sides.terms) return;
    JoinTerms rest = *sides.terms;
    const std::optional<Comparison> test =
        join.mark_test ? quantified_test(*join.mark_test, sides) : take_simple_test(rest);
    if (test && has_only_keys(rest)) return join_with_extremes(*node, sides, rest, *test);
    if (join.mark_test) return;

    // A join's own sorted ranges serve a bound from each side.
    if (test && rest.inequalities.size() == 1 && rest.inequalities[0].size() == 1 &&
        test->kind != ExprKind::kNotEqual &&
        test->wants_small() != rest.inequalities[0][0].wants_small()) {
      return;
    }
    const std::optional<Sweep> sweep = Sweep::of(std::move(rest));
    if (!sweep) return;
    std::vector<AggregateCall> calls;
    const ExprPtr found =
        test ? make_condition(ExprKind::kCoalesce,
                              {test_extremes(*test, calls, columns_), make_boolean(false)})
             : is_positive(add_call(calls, AggregateKind::kCount, {}, columns_));
    const Join written = join;
    const double rows = node->estimated_rows;
    node = sweep->plan(std::move(sides.outer), std::move(sides.inner), calls, query_);
    apply_match_test(node, written, found);
    node->estimated_rows = rows;
  }

  // That of `x < ANY (...)` and the like.
  static std::optional<Comparison> quantified_test(const Expr& mark_test, const Sides& sides) {
    const std::optional<Comparison> test = Comparison::of(mark_test, sides.outer_columns);
    const bool is_equality =
        mark_test.kind == ExprKind::kEqual || mark_test.kind == ExprKind::kNotDistinct;
    return !is_equality && is_harmless_but_for_overflow(mark_test) ? test : std::nullopt;
  }

  void join_with_extremes(Node& node, const Sides& sides, const JoinTerms& terms,
                          const Comparison& test) {
    Join& join = *node.as<Join>();
    Aggregate groups;
    std::vector<Assignment> computed;
    const ExprPtr passes = test_extremes(test, groups.calls, columns_);
    // A NULL makes the mark unknown, so those are a group of their own.
    if (join.mark_test) {
      groups.keys.push_back(
          as_column(make_condition(ExprKind::kIsNull, {test.inner}), computed, columns_));
    }
    const double rows = std::min(key_values(node), sides.inner->estimated_rows);
    join.conjuncts =
        group_by_keys(sides.inner, terms, std::move(groups), std::move(computed), rows);
    (join.mark_test ? join.mark_test : join.conjuncts.emplace_back()) = passes;
    join.estimated_pairs = sides.outer->estimated_rows;
    if (!returns_left(join.type)) swap_inputs(node);
  }

  bool summarize_groups(NodePtr& node, size_t outer_input) {
    NodePtr& joined = below_maps(node->inputs[0]);
    const JoinType type = joined->as<Join>()->type;
    if (!can_be_outer(type, outer_input)) return false;
    const Sides sides(*joined, outer_input);
    if (!sides.terms) return false;
    Aggregate& aggregate = *node->as<Aggregate>();
    const bool complete =
        !aggregate.keys.empty() &&
        is_unique_on(*sides.outer, {aggregate.keys.begin(), aggregate.keys.end()});
    if (complete && aggregate.calls.empty() && &joined == &node->inputs[0])
      return join_distinct_matches(node, sides);

    const bool padded = type != JoinType::kInner;
    const std::vector<Sweep> sweeps = sweeps_for(*sides.terms);
    // The join search has weighed this for an aggregation with keys.
    const bool only_groups =
        has_only_keys(*sides.terms) && !sides.terms->keys.empty() && aggregate.keys.empty();
    if ((sweeps.empty() && !only_groups) || (sweeps.size() > 1 && padded)) return false;
    const PartialRows partial{.padded = padded, .complete = complete && sweeps.size() == 1};
    const ColumnSet inner_columns = output_set(*sides.inner);
    const auto can_sweep = [&](const AggregateCall& call) {
      const auto is_early = [&](const ExprPtr& expr) {
        return reads_only(*expr, inner_columns) && is_harmless_but_for_overflow(*expr);
      };
      const auto skips_padding = [&](const ExprPtr& arg) {
        return propagates_nulls(*arg, inner_columns);
      };
      return std::ranges::all_of(call.args, is_early) && (!call.filter || is_early(call.filter)) &&
             (has_partial_form(call) || (partial.complete && !padded)) &&
             (!padded || (!call.filter && std::ranges::all_of(call.args, skips_padding)));
    };
    if (!groups_by_outer(*node, sides.outer_columns) ||
        !std::ranges::all_of(aggregate.calls, can_sweep)) {
      return false;
    }
    std::vector<Assignment> repairs;
    if (aggregate.keys.empty()) {
      for (AggregateCall& call : aggregate.calls) repair_empty_result(call, repairs, columns_);
    }
    std::vector<AggregateCall> calls = split_off_calls(*node, partial, columns_);
    if (only_groups) {
      join_with_groups(*joined, sides, std::move(calls));
    } else if (sweeps.size() == 1) {
      joined = sweep_once(sides, sweeps.front(), std::move(calls), padded);
    } else {
      joined = sweep_both_ways(sides, sweeps, std::move(calls));
    }
    for (Node* above = node.get(); above != joined.get(); above = above->inputs[0].get())
      above->estimated_rows = std::min(above->estimated_rows, joined->estimated_rows);
    add_map(node, std::move(repairs));
    return true;
  }

  // `<>` takes one for `<` and one for `>`.
  static std::vector<Sweep> sweeps_for(JoinTerms terms) {
    if (const std::optional<Sweep> sweep = Sweep::of(terms)) return {*sweep};
    if (terms.differences.size() != 1 || !terms.inequalities.empty()) return {};
    const Comparison difference = take_simple_test(terms).value();
    std::vector<Sweep> sweeps;
    for (const ExprKind kind : {ExprKind::kLess, ExprKind::kGreater}) {
      terms.inequalities = {{{kind, difference.inner, difference.outer}}};
      sweeps.push_back(Sweep::of(terms).value());
    }
    return sweeps;
  }

  // Whether the keys, and the Maps below the aggregation, depend on the outer row alone.
  static bool groups_by_outer(const Node& node, ColumnSet known) {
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

  // These three give each outer row with the results of the calls, which read the inner columns.

  void join_with_groups(Node& node, const Sides& sides, std::vector<AggregateCall> calls) {
    const double rows = std::min(key_values(node), sides.inner->estimated_rows);
    Join& join = *node.as<Join>();
    join.conjuncts =
        group_by_keys(sides.inner, *sides.terms, {.calls = std::move(calls)}, {}, rows);
    node.estimated_rows = join.estimated_pairs = sides.outer->estimated_rows;
    if (&sides.inner == &node.inputs[0]) swap_inputs(node);
  }

  NodePtr sweep_once(const Sides& sides, const Sweep& sweep, std::vector<AggregateCall> calls,
                     bool padded) {
    // The partial results of a padded row are NULL.
    std::vector<Assignment> paddings;
    for (AggregateCall& call : calls) {
      if (!padded || call.function->kind != AggregateKind::kCount) continue;
      const ColumnId result = std::exchange(call.result, columns_.add(columns_[call.result]));
      const ExprPtr count = columns_.reference(call.result);
      paddings.emplace_back(result, only_if(is_positive(count), count));
    }
    std::vector<ExprPtr> has_match;
    if (!padded)
      has_match.push_back(is_positive(add_call(calls, AggregateKind::kCount, {}, columns_)));

    NodePtr node = sweep.plan(std::move(sides.outer), std::move(sides.inner), calls, query_);
    add_filter(node, std::move(has_match));
    add_map(node, std::move(paddings));
    return node;
  }

  // The row comes once for each sweep that finds matches.
  NodePtr sweep_both_ways(const Sides& sides, std::span<const Sweep> sweeps,
                          std::vector<AggregateCall> calls) {
    const ExprPtr matches = add_call(calls, AggregateKind::kCount, {}, columns_);
    NodePtr with = share_rows(sides.inner, "others", query_);
    NodePtr node = std::move(sides.outer);
    Expand halves{
        .columns = {std::from_range, calls | std::views::transform(&AggregateCall::result)}};
    for (const Sweep& sweep : sweeps) {
      std::vector<ExprPtr>& results = halves.variants.emplace_back();
      for (AggregateCall& call : calls) {
        call.result = columns_.add(columns_[call.result]);
        results.push_back(columns_.reference(call.result));
      }
      node = sweep.plan_on_copy(std::move(node), *sides.inner, calls, query_);
    }
    add_operator(node, std::move(halves));
    add_filter(node, {is_positive(matches)});
    enclose(node, std::move(with));
    return node;
  }

  // For the first step of count(DISTINCT x) over the matches: each x joins once, by its extreme.
  bool join_distinct_matches(NodePtr& node, const Sides& sides) {
    JoinTerms rest = *sides.terms;
    const std::optional<Comparison> test = take_simple_test(rest);
    if (!test || !has_only_keys(rest)) return false;
    Aggregate groups{.keys = node->as<Aggregate>()->keys};
    std::erase_if(groups.keys, [&](ColumnId key) { return sides.is_outer(key); });
    const ExprPtr passes = test_extremes(*test, groups.calls, columns_);
    replace_by_input(node);
    std::vector<ExprPtr>& conjuncts = node->as<Join>()->conjuncts;
    conjuncts =
        group_by_keys(sides.inner, rest, std::move(groups), {}, sides.inner->estimated_rows);
    conjuncts.push_back(passes);
    return true;
  }

  // A row that is not among the first of its own outer row is not among those of its partition.
  bool join_first_matches(NodePtr& node, size_t outer_input, const Window& ranking, TopRanks top) {
    Join& join = *node->as<Join>();
    if (!can_be_outer(join.type, outer_input)) return false;
    const Sides sides(*node, outer_input);
    const ColumnSet inner_columns = output_set(*sides.inner);
    const auto is_inner = [&](const SortKey& key) { return inner_columns.contains(key.column); };
    if (!sides.terms || !std::ranges::all_of(ranking.order, is_inner) ||
        !std::ranges::all_of(ranking.partition, [&](ColumnId id) { return sides.is_outer(id); })) {
      return false;
    }
    const JoinTerms& terms = *sides.terms;
    const std::optional<Sweep> sweep = Sweep::of(terms);
    if (!has_only_keys(terms) && !(sweep && (top.count == 1 || has_runs(*sweep, ranking))))
      return false;

    const ExprPtr number = number_rows(sides.inner, terms, ranking.order, top.kind);
    const auto count = [&](uint64_t rows) {
      return make_literal(Value::integer(number->type, rows));
    };
    const double rows = sides.outer->estimated_rows * static_cast<double>(top.count);
    node->estimated_rows = join.estimated_pairs = rows;
    if (!sweep) {
      add_filter(sides.inner, {make_condition(ExprKind::kLessEqual, {number, count(top.count)})});
      return true;
    }

    NodePtr with = share_rows(sides.inner, "numbered", query_);
    std::vector<AggregateCall> calls;
    const ExprPtr first = add_call(calls, AggregateKind::kMin, {number}, columns_);
    sides.outer = sweep->plan_on_copy(std::move(sides.outer), *sides.inner, calls, query_);

    std::vector<ExprPtr> is_early = {make_condition(ExprKind::kEqual, {number, first})};
    if (top.count > 1) {
      const ExprPtr end = make_expr(ExprKind::kAdd, number->type, {first, count(top.count)});
      is_early = {make_condition(ExprKind::kGreaterEqual, {number, first}),
                  make_condition(ExprKind::kLess, {number, end})};
    }
    join.conjuncts.insert_range(join.conjuncts.begin(), is_early);
    enclose(node, std::move(with));
    return true;
  }

  // Whether each row's matches have consecutive numbers in the window's order.
  static bool has_runs(const Sweep& sweep, const Window& ranking) {
    const Inequality& steps = sweep.terms().inequalities.front();
    return steps.size() == 1 && !ranking.order.empty() && steps[0].inner->is_column() &&
           steps[0].inner->column() == ranking.order[0].column;
  }

  // Numbers the inner rows of each key.
  ExprPtr number_rows(NodePtr& inner, const JoinTerms& terms, std::vector<SortKey> order,
                      WindowKind kind) {
    const ColumnId number = columns_.add({.name = "place", .type = TypeId::kInt});
    Window window{.order = std::move(order), .calls = {{.result = number, .kind = kind}}};
    std::vector<Assignment> computed;
    for (const Comparison& key : terms.keys)
      window.partition.push_back(as_column(key.inner, computed, columns_));
    add_filter(inner, terms.on_inner);
    add_map(inner, std::move(computed));
    add_operator(inner, std::move(window));
    return columns_.reference(number);
  }

  Query& query_;
  ColumnTable& columns_;
};

}  // namespace

void summarize_matches(logical::Query& query) {
  Summarizer summarizer(query);
  visit_bottom_up(query.root, [&](NodePtr& node) { summarizer.visit(node); });
}

}  // namespace sqlc
