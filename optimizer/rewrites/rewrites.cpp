#include "optimizer/rewrites/rewrites.h"

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/pruning.h"

// The rewrites that only this file calls, each defined in the file of its topic. Each takes a valid
// plan to an equivalent one, and none removes a subtree or a join that a hint governs.
namespace sqlc::rewrites {

// Plans a CTE at its uses if it has only one, or costs no more than reading it back.
void inline_ctes(logical::Query& query);
// Keeps out of a shared CTE the rows that the filters of all its uses reject. These return whether
// they added a filter, which push_down_predicates then moves to its place.
bool filter_shared_ctes(logical::Query& query, const Settings& settings);
// From an OR over several tables or columns, derives what it implies for each alone.
bool derive_from_disjunctions(logical::Query& query, const Settings& settings);
// `a.x = b.y AND a.x < 5` gives `b.y < 5`.
bool infer_across_equalities(logical::Query& query);

// Simplifies every expression, after replacing the columns that only rename another or hold a
// constant. No join may be dependent if `inline_renames` is set.
void fold_expressions(logical::Query& query, bool inline_renames);
// Replaces the operators that can return no row.
void propagate_empty_inputs(logical::Query& query);

// Moves conjuncts towards the scans, and makes semi and anti joins of the marks among them.
void push_down_predicates(logical::Query& query, const Settings& settings);
// Stops padding a side whose NULLs a condition above rejects. Returns whether a join changed.
bool simplify_outer_joins(logical::Query& query);
// Drops the check for a second match where there can be none.
void simplify_single_joins(logical::Query& query);

// Joins a subquery whose result is a join key with the one input that it reads.
void sink_subqueries_that_are_keys(logical::Query& query, const Settings& settings);
// Removes every dependent join.
void decorrelate(logical::Query& query, const Settings& settings);

void merge_aggregate_calls(logical::Query& query);
// Makes the coarser grouping sets from the groups of the finest.
void aggregate_finest_sets_first(logical::Query& query);
// Computes an aggregate over whole partitions by grouping and joining, which needs no sort.
void join_windows_with_groups(logical::Query& query);
// Finds a mode from the count of each value.
void count_before_modes(logical::Query& query);
// Gives each DISTINCT argument of a total over a whole table a scan of its own.
void scan_for_each_distinct_argument(logical::Query& query);
// Finds the least and greatest values of a whole table as top-Ns, which skip most of it.
void find_extremes_by_top_n(logical::Query& query);
// Removes every DISTINCT from aggregate calls.
void split_distinct_aggregates(logical::Query& query);

// Moves limits below Maps, and lets EXISTS read no more than it needs.
void simplify_limits(logical::Query& query);
// Drops the sorts whose order reaches neither a limit nor the result.
void remove_useless_sorts(logical::Query& query);

// The rest need the estimates of the join search, and keep every join that `is_steered`.

// Gives keys to the joins on an OR of equalities that would otherwise try many pairs of rows,
// because they have no other keys or only weak ones.
void key_or_joins(logical::Query& query);
// Keeps a large `x IN (SELECT y ...)` whose NULL must be told from FALSE from trying many pairs, as
// it would if it is correlated or has several columns.
void key_correlated_in(logical::Query& query, const Settings& settings);
// Where a filter has many alternatives that differ only in their constants, as `(a, b) IN (...)`
// and a chain of BETWEENs do, joins the rows with a table of those constants.
void join_constant_lists(logical::Query& query);
// Keeps out of a window the rows that cannot reach the top ranks of a large partition.
void filter_before_ranking(logical::Query& query);
// Where each round of a recursion joins its rows with the same input, builds that input's table
// once, so that a round takes time only for its own rows.
void build_once_for_all_rounds(logical::Query& query);

}  // namespace sqlc::rewrites

namespace sqlc {
namespace {

using logical::Query;
using namespace rewrites;

// A round carries a restriction across all inner joins, but into only one more outer join or CTE.
constexpr int kInferenceRounds = 3;

bool is_dependent_join(const logical::Node& node) {
  const auto* join = node.as<logical::Join>();
  return join != nullptr && join->dependent;
}

// A conjunct that has moved may simplify an outer join, whose own conjuncts can then move.
void place_conditions(Query& query, const Settings& settings) {
  simplify_outer_joins(query);
  if (!settings.allows(Optimization::kPredicatePushdown)) return;
  push_down_predicates(query, settings);
  while (simplify_outer_joins(query)) push_down_predicates(query, settings);
}

void derive_conditions(Query& query, const Settings& settings) {
  const bool infer = settings.allows(Optimization::kPredicateInference);
  if (infer && derive_from_disjunctions(query, settings)) place_conditions(query, settings);
  for (int round = 0; round < kInferenceRounds; ++round) {
    bool added = infer && infer_across_equalities(query);
    if (added) place_conditions(query, settings);
    if (round == 0 && settings.allows(Optimization::kPredicatePushdown) &&
        filter_shared_ctes(query, settings)) {
      place_conditions(query, settings);
      added = true;
    }
    if (!added) return;
  }
}

}  // namespace

void rewrite(Query& query, const Settings& settings) {
  const bool fold = settings.allows(Optimization::kFolding);
  const bool prune = settings.allows(Optimization::kColumnPruning);
  const bool inline_cte = settings.allows(Optimization::kCteInlining);

  // Pruning comes first as well as last, since every rewrite is quicker on a narrow plan.
  if (prune) prune_columns(query);
  if (inline_cte) inline_ctes(query);
  if (fold) simplify_limits(query);
  simplify_single_joins(query);

  if (any_operator(*query.root, is_dependent_join)) {
    // A subquery's domain should come from the outer rows after their joins and filters.
    if (fold) fold_expressions(query, /*inline_renames=*/false);
    place_conditions(query, settings);
    if (settings.allows(Optimization::kDomainSubstitution))
      sink_subqueries_that_are_keys(query, settings);
    decorrelate(query, settings);
    simplify_single_joins(query);
    if (prune) prune_columns(query);
    if (inline_cte) inline_ctes(query);
  }
  remove_useless_sorts(query);

  if (fold) {
    merge_aggregate_calls(query);
    fold_expressions(query, /*inline_renames=*/true);
  }
  place_conditions(query, settings);
  derive_conditions(query, settings);
  if (fold) propagate_empty_inputs(query);
  if (settings.allows(Optimization::kEagerAggregation)) {
    aggregate_finest_sets_first(query);
    join_windows_with_groups(query);
    count_before_modes(query);
    scan_for_each_distinct_argument(query);
  }
  if (settings.allows(Optimization::kTopN)) find_extremes_by_top_n(query);
  split_distinct_aggregates(query);
  if (prune) prune_columns(query);
}

void rewrite_by_estimates(Query& query, const Settings& settings) {
  if (settings.allows(Optimization::kPredicateInference)) {
    key_or_joins(query);
    key_correlated_in(query, settings);
    join_constant_lists(query);
  }
  if (settings.allows(Optimization::kTopN)) filter_before_ranking(query);
  if (settings.allows(Optimization::kSubplanReuse)) build_once_for_all_rounds(query);
}

}  // namespace sqlc
