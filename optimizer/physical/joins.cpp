#include "optimizer/physical/joins.h"

#include <algorithm>
#include <utility>

#include "frontend/logical/join_types.h"
#include "optimizer/analysis/conditions.h"
#include "optimizer/joins/unit_costs.h"
#include "optimizer/physical/bounds.h"
#include "optimizer/physical/distribution.h"
#include "optimizer/physical/operator_properties.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::physical {
namespace {

using logical::JoinMethod;

// A bitmap beyond this must be smaller than the stored keys would be.
constexpr double kLargeBitmapBits = 1U << 28U;
using joins::kBitsPerRow;
using joins::kSmallBitmapBits;

// Testing this many pairs of rows one by one takes no longer than compiling the join.
constexpr double kFewPairs = 1U << 20U;
constexpr double kFewRows = 4;  // Too few to search among.
constexpr uint64_t kFewRowsOfKey = 16;
constexpr double kLeastFilteredRows = 50'000;  // Fewer are not worth a runtime filter.

// Below this, staging rows costs more than the misses that it hides.
constexpr double kCacheBytes = 1U << 22U;
constexpr double kIndexBytesPerRow = 16;
constexpr double kCachedRanges = 150'000;
constexpr double kRangesPerProbe = 16;

// Whether the join returns build rows once the probe side has ended.
bool ends_with_build_rows(JoinType type) { return preserves_right(type) || !returns_left(type); }

// Filters are often underestimated, so this is the largest estimate anywhere below the node.
double cautious_rows(const Node& node) {
  if (node.as<CteScan>()) return static_cast<double>(kAnyRows);
  double rows = node.estimated_rows;
  for (const NodePtr& input : node.inputs) rows = std::max(rows, cautious_rows(*input));
  return rows;
}

double cautious_rows(const Subplan& input) {
  return std::min(static_cast<double>(input.properties.max_rows), cautious_rows(*input.node));
}

// One input, and the keys that are to be computed on top of it.
struct Side {
  Subplan plan;
  logical::ColumnSet columns;
  Project keys;

  explicit Side(Subplan input)
      : plan(std::move(input)), columns(plan.node->outputs.begin(), plan.node->outputs.end()) {}
};

class JoinPlanner {
 public:
  JoinPlanner(const logical::Join& written, Subplan probe, Subplan build,
              logical::ColumnTable& columns, Tabulator& tabulator, const Settings& settings)
      : written_(written),
        probe_(std::move(probe)),
        build_(std::move(build)),
        columns_(columns),
        tabulator_(tabulator),
        settings_(settings),
        join_{.type = written.type,
              .mark = written.mark,
              .built_once = written.built_once,
              .span = written.span} {}

  Subplan plan(double estimated_rows, const ColumnList& required) && {
    const bool mark_is_nullable = split_conditions(estimated_rows);
    std::vector<ColumnId> tested = columns_of_all(join_.residual);
    if (join_.mark_test) tested.append_range(columns_of(*join_.mark_test));
    const ColumnList used = merged(required, std::move(tested));
    add_keys(probe_, used, &JoinKey::probe);
    add_keys(build_, used, &JoinKey::build);

    if (join_.keys.empty()) {
      join_.table =
          join_.lower_bound || join_.upper_bound ? JoinTable::kRanges : JoinTable::kNestedLoop;
    } else if (written_.method == JoinMethod::kMerge && !join_.null_aware) {
      join_.table = JoinTable::kMerge;
    }
    distribute(join_, written_.method, probe_.plan, build_.plan, settings_);
    if (join_.table == JoinTable::kRanges) sort_probe_rows();
    join_.unique_build = most_matches(build_.plan.properties, join_.keys, &JoinKey::build) <= 1;
    if (join_.table == JoinTable::kStored) specialise_table(used);

    Subplan joined = std::move(probe_.plan);
    joined.properties =
        join_properties(join_, std::move(joined.properties), std::move(build_.plan.properties),
                        build_.plan.node->outputs);
    if (join_.type == JoinType::kLeftMark) {
      joined.properties.define(
          join_.mark, {.type = TypeId::kBoolean, .nullable = mark_is_nullable, .range = {0, 1}});
    }
    if (ends_with_build_rows(join_.type)) {
      joined.partitioning = {.single = join_.distribution == JoinDistribution::kGathered};
      joined.driver = nullptr;
    }
    joined.push(std::move(join_), estimated_rows, required);
    joined.node->inputs.push_back(std::move(build_.plan.node));
    return joined;
  }

 private:
  // The facts of the columns that an expression over both inputs reads.
  Properties facts_for(const Expr& expr) const {
    Properties facts;
    for (const ColumnId column : columns_of(expr)) {
      facts.define(column,
                   (probe_.columns.contains(column) ? probe_ : build_).plan.properties[column]);
    }
    return facts;
  }

  // Sorts the conditions into keys and the rest. Returns whether a mark may be NULL.
  bool split_conditions(double rows) {
    std::vector<ExprPtr> conjuncts = written_.conjuncts;
    const ExprPtr& test = written_.mark_test;
    const bool mark_is_nullable = test && facts_for(*test).of(*test).nullable;
    if (test && !mark_is_nullable) {
      conjuncts.append_range(conjuncts_of(test));
    } else if (test && conjuncts.empty() && add_key(test)) {
      join_.null_aware = true;
    } else {
      join_.mark_test = test;
      join_.null_aware = test && conjuncts.empty() && add_keys_of_row(*test);
    }
    for (const ExprPtr& conjunct : conjuncts) {
      if (!add_key(conjunct)) join_.residual.push_back(conjunct);
    }
    if (may_search_ranges()) add_bounds();
    if (may_filter_by_reach()) add_reaches();
    for (ExprPtr& conjunct : join_.residual) {
      conjunct = tabulator_.with_lookups(conjunct, facts_for(*conjunct), rows);
    }
    return mark_is_nullable;
  }

  // For (a, b) IN (query), all of whose equalities must be keys.
  bool add_keys_of_row(const Expr& test) {
    const auto is_key = [&](const ExprPtr& part) {
      return part->kind == ExprKind::kEqual && !can_fail(*part) &&
             logical::split_equality(*part, probe_.columns);
    };
    return test.kind == ExprKind::kAnd && std::ranges::all_of(test.args, is_key) &&
           std::ranges::all_of(test.args, [&](const ExprPtr& part) { return add_key(part); });
  }

  bool add_key(const ExprPtr& condition) {
    if (written_.method == JoinMethod::kNestedLoop) return false;
    const auto equality = logical::split_equality(*condition, probe_.columns);
    if (!equality || waits_for_pairs(*equality)) return false;
    const bool nulls_equal = equality->nulls_equal &&
                             probe_.plan.properties.of(*equality->left).nullable &&
                             build_.plan.properties.of(*equality->right).nullable;
    join_.keys.push_back(
        {key_column(probe_, equality->left), key_column(build_, equality->right), nulls_equal});
    join_.written_keys.push_back(condition);
    return true;
  }

  bool may_search_ranges() const {
    if (written_.method == JoinMethod::kNestedLoop || join_.residual.empty() ||
        !settings_.allows(Optimization::kRangeJoin) || cautious_rows(build_.plan) <= kFewRows) {
      return false;
    }
    return join_.keys.empty() ||
           (written_.method != JoinMethod::kMerge && !has_few_pairs() &&
            most_matches(build_.plan.properties, join_.keys, &JoinKey::build) > kFewRowsOfKey);
  }

  bool has_few_pairs() const {
    return cautious_rows(probe_.plan) * cautious_rows(build_.plan) <= kFewPairs;
  }

  void add_bounds() {
    const auto [lower, upper] =
        find_bounds(join_.residual, probe_.columns, probe_.plan.properties, build_.plan.properties);
    // One bound leaves half of a key's rows, which repays sorting them only if one match decides.
    if (!join_.keys.empty() && !(lower && upper) && returns_right(join_.type)) return;
    const auto columns_for = [&](const Bound& bound) {
      const JoinKey columns{key_column(probe_, bound.probe), key_column(build_, bound.build)};
      because("binary search", "an inequality bounds {}", {columns.build});
      return columns;
    };
    join_.lower_bound = lower.transform(columns_for);
    join_.upper_bound = upper.transform(columns_for);
  }

  // As in `time > (SELECT max(time) FROM loaded)`.
  bool may_filter_by_reach() const {
    return join_.keys.empty() && !preserves_left(join_.type) && settings_.cluster_nodes == 1 &&
           cautious_rows(probe_.plan) >= kLeastFilteredRows &&
           settings_.allows(Optimization::kRuntimeFilters);
  }

  void add_reaches() {
    const auto add = [&](const std::optional<Bound>& bound, KeyMatch match) {
      if (!bound || bound->probe->type.storage() != Storage::kInteger) return;
      const Expr& tested = without_digit_preserving_casts(*bound->probe);
      if (tested.is_column())
        join_.reaches.push_back({{tested.column(), key_column(build_, bound->build)}, match});
    };
    const auto [lower, upper] =
        find_bounds(join_.residual, probe_.columns, probe_.plan.properties, build_.plan.properties);
    add(lower, KeyMatch::kAtLeast);
    add(upper, KeyMatch::kAtMost);
  }

  // Whether an equality that can fail is left to be tested on the pairs that the earlier conditions
  // let through. As a key it would also see rows that have no such partner, which is accepted only
  // where the join would otherwise take quadratic time.
  bool waits_for_pairs(const logical::Equality& equality) const {
    const bool left_fails = can_fail(*equality.left);
    const bool right_fails = can_fail(*equality.right);
    if (!left_fails && !right_fails) return false;
    const bool few_pairs = has_few_pairs();
    if (!join_.keys.empty()) {
      return few_pairs || most_matches(build_.plan.properties, join_.keys, &JoinKey::build) <= 1;
    }
    const auto guards_keys = [&](const ExprPtr& condition) {
      return (!left_fails || logical::reads_only(*condition, probe_.columns)) &&
             (!right_fails || logical::reads_only(*condition, build_.columns));
    };
    return few_pairs && !written_.method && !std::ranges::all_of(join_.residual, guards_keys);
  }

  ColumnId key_column(Side& side, const ExprPtr& key) {
    if (key->is_column()) return key->column();
    const ColumnId column = columns_.add({.type = key->type});
    ExprPtr value = tabulator_.with_lookups(guarded_key(key, join_.residual, side.columns),
                                            side.plan.properties, side.plan.node->estimated_rows);
    side.plan.properties.compute(column, *value);
    side.keys.assignments.push_back({column, std::move(value)});
    return column;
  }

  void add_keys(Side& side, const ColumnList& used, ColumnId JoinKey::* which) {
    if (side.keys.assignments.empty()) return;
    std::vector<ColumnId> keys;
    keys.reserve(join_.keys.size());
    for (const JoinKey& key : join_.keys) keys.push_back(key.*which);
    for (const auto& bound : {join_.lower_bound, join_.upper_bound}) {
      if (bound) keys.push_back((*bound).*which);
    }
    for (const Reach& reach : join_.reaches) keys.push_back(reach.columns.*which);
    side.plan.push(std::move(side.keys), side.plan.node->estimated_rows,
                   merged(used, std::move(keys)));
  }

  // A search among many rows misses the cache at most steps, unless the one before went the same
  // way.
  void sort_probe_rows() {
    Subplan& probe = probe_.plan;
    const ColumnId bound =
        (join_.lower_bound ? join_.lower_bound : join_.upper_bound).value().probe;
    const double searched = build_.plan.node->estimated_rows;
    if (searched < kCachedRanges || probe.node->estimated_rows < searched / kRangesPerProbe ||
        join_.distribution != JoinDistribution::kShared || join_.built_once ||
        probe.sorted_source(bound)) {
      return;
    }
    probe.driver = nullptr;
    probe.partitioning = {};
    probe.push(Sort{.keys = {{bound}}});
  }

  bool bitmap_fits(Range range) const {
    const auto bits = static_cast<double>(range.extent()) + 1;
    // Each worker fills a bitmap of its own.
    if (bits / 8 * settings_.threads > static_cast<double>(settings_.memory_limit) / 4)
      return false;
    double rows = build_.plan.node->estimated_rows;
    if (bits <= kLargeBitmapBits) rows += probe_.plan.node->estimated_rows;
    return bits <= kSmallBitmapBits + kBitsPerRow * rows;
  }

  // Whether the key numbers the rows of the scan that drives the build, which has all these
  // columns.
  bool is_row_number(ColumnId key, const std::vector<ColumnId>& payload) const {
    const Scan* scan = build_.plan.driver;
    if (scan == nullptr || scan->whole_runs_of) return false;
    const auto column = find_column(*scan, key);
    return column && stored_column(*scan, *column)->is_dense() &&
           std::ranges::all_of(payload,
                               [&](ColumnId each) { return find_column(*scan, each).has_value(); });
  }

  // Chooses a table that stores no rows, if the facts allow one.
  void avoid_storing(const ColumnList& used) {
    const Node& build = *build_.plan.node;
    const JoinKey& key = join_.keys.front();
    const bool has_exchange = build.as<Exchange>() || probe_.plan.node->as<Exchange>();
    const bool one_match_decides = join_.unique_build || !returns_right(join_.type);
    if (has_exchange || ends_with_build_rows(join_.type) || !one_match_decides) return;

    std::vector<ColumnId> payload;
    for (const ColumnId column : build.outputs) {
      if (column != key.build && contains(used, column)) payload.push_back(column);
    }
    const bool bitmap = settings_.allows(Optimization::kBitmapJoin) && payload.empty() &&
                        bitmap_fits(build.facts.at(key.build).range);
    const bool whole_table = build.as<Scan>() && build.as<Scan>()->predicates.empty();
    if (settings_.allows(Optimization::kPositionalJoin) && (whole_table || !bitmap) &&
        join_.unique_build && is_row_number(key.build, payload)) {
      join_.table = JoinTable::kPositional;
      join_.positional = build_.plan.driver;
      const Scan& scan = *join_.positional;
      const Column& stored = *stored_column(scan, find_column(scan, key.build).value());
      because("positional join", "{} without gaps or repeats, in the order of {}'s rows",
              {Reason::Spread{key.build, ValueFacts::of(stored)}, scan.table_name});
    } else if (bitmap) {
      join_.table = JoinTable::kBitmap;
      because("bitmap", "{}, no other column is needed, and one match decides",
              {Reason::Spread{key.build, build.facts.at(key.build)}});
    }
  }

  // Whether the keys, packed into one word, have few enough values for a bitmap.
  bool keys_pack_densely() const {
    uint64_t combinations = 1;
    for (const JoinKey& key : join_.keys) {
      const ValueFacts& facts = build_.plan.properties[key.build];
      if (!facts.compares_as_integer() ||
          facts.strings != probe_.plan.properties[key.probe].strings) {
        return false;
      }
      combinations = multiply_rows(combinations, key_combinations(facts));
    }
    return bitmap_fits({1, combinations});
  }

  void specialise_table(const ColumnList& used) {
    const JoinKey& key = join_.keys.front();
    const bool is_word = join_.keys.size() == 1 && is_word_key(key, *build_.plan.node);
    if (is_word) {
      join_.sorted_probe = probe_.plan.sorted_source(key.probe).has_value();
      avoid_storing(used);
    }
    const bool shuffled = join_.distribution == JoinDistribution::kShuffle ||
                          join_.distribution == JoinDistribution::kBucketShuffle;
    join_.may_rank = join_.table == JoinTable::kStored && !shuffled &&
                     settings_.allows(Optimization::kRankedJoin) &&
                     (is_word || keys_pack_densely());
    if (join_.table != JoinTable::kStored) return;

    std::vector<ColumnId> keys;
    keys.reserve(join_.keys.size());
    for (const JoinKey& each : join_.keys) keys.push_back(each.build);
    if (join_.unique_build) because("one match", "no two build rows share {}", {keys});
    if (join_.may_rank) {
      because("ranked bitmap if dense",
              is_word ? "{} is an integer of one word" : "{} pack into few enough values", {keys});
    }
  }

  void because(std::string_view choice, std::string_view fact, std::vector<Reason::Term> terms) {
    join_.reasons.push_back({choice, fact, std::move(terms)});
  }

  const logical::Join& written_;
  Side probe_;
  Side build_;
  logical::ColumnTable& columns_;
  Tabulator& tabulator_;
  const Settings& settings_;
  Join join_;
};

}  // namespace

Subplan plan_join(const logical::Join& join, Subplan probe, Subplan build, double estimated_rows,
                  const ColumnList& required, logical::ColumnTable& columns, Tabulator& tabulator,
                  const Settings& settings) {
  return JoinPlanner(join, std::move(probe), std::move(build), columns, tabulator, settings)
      .plan(estimated_rows, required);
}

ExprPtr guarded_key(const ExprPtr& key, std::span<const ExprPtr> earlier,
                    const logical::ColumnSet& input) {
  std::vector<ExprPtr> guards;
  for (const ExprPtr& condition : earlier) {
    if (logical::reads_only(*condition, input) && is_deterministic(*condition))
      guards.push_back(condition);
  }
  if (guards.empty() || !can_fail(*key)) return key;
  return make_expr(ExprKind::kCase, key->type,
                   {make_and(std::move(guards)), key, make_literal(Value::null(key->type))},
                   key->span);
}

bool is_word_key(const JoinKey& key, const Node& build) {
  const ValueFacts& facts = build.facts.at(key.build);
  return !key.nulls_equal && facts.type.storage() == Storage::kInteger && facts.range.width() <= 8;
}

void choose_prefetch(Join& join, const Node& build, const Settings& settings) {
  if (join.table != JoinTable::kStored || !settings.allows(Optimization::kPrefetch)) return;
  // Sorted keys walk a ranked table in order, but a hash table at random.
  const auto extent = static_cast<double>(build.facts.at(join.keys.front().build).range.extent());
  if (join.sorted_probe && join.may_rank && extent <= kLargeBitmapBits) return;
  const double bytes = expected_bytes(build) + expected_rows(build) * kIndexBytesPerRow;
  join.prefetch = bytes > kCacheBytes;
  if (join.prefetch) {
    join.reasons.push_back({"prefetching", "the table is estimated at {}", {Reason::Bytes{bytes}}});
  }
}

}  // namespace sqlc::physical
