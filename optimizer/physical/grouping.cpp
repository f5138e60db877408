#include "optimizer/physical/grouping.h"

#include <algorithm>
#include <functional>

#include "optimizer/physical/operator_properties.h"
#include "runtime/execution/states/group_table.h"

namespace sqlc::physical {
namespace {

constexpr size_t kMostKeysExamined = 64;

constexpr uint64_t kMostSlots = 1U << 26U;
constexpr double kSmallArrayBytes = 1U << 18U;
// Clearing and merging this much of an array costs about what hashing one row does.
constexpr double kArrayBytesPerRow = 64;
constexpr double kBytesPerCall = 8;

// Below these, staging rows costs more than the misses that it hides. Comparing text adds a miss.
constexpr double kCachedGroups = 262144;
constexpr double kCachedGroupsOfText = 32768;
// An array has no branches to wait for, so the processor overlaps the misses of a larger one.
constexpr double kCachedArrayBytes = 1U << 24U;

// The driving scan's column whose short runs are the groups of this key.
std::optional<size_t> runs_of(ColumnId key, const Subplan& input, const Settings& settings) {
  const ValueFacts& facts = input.properties[key];
  // Before a morsel's first row, the code takes the last key to be one less than the least.
  if (!settings.allows(Optimization::kOrderedAggregation) || !facts.compares_as_integer() ||
      facts.nullable || facts.range.width() > 8 || facts.range.min == Range::of_width(8).min) {
    return std::nullopt;
  }
  const std::optional<size_t> column = input.sorted_source(key);
  if (column && !input.driver->whole_runs_of &&
      stored_column(*input.driver, *column)->facts.longest_run <= Scan::kLongestRun) {
    return column;
  }
  return std::nullopt;
}

// Of keys that determine one another, the cheapest to group by is kept.
void drop_dependent_keys(Aggregate& aggregate, const Subplan& input, const ColumnList& required,
                         const Settings& settings) {
  std::vector<std::pair<uint64_t, ColumnId>> by_cost;
  for (const ColumnId key : aggregate.keys) {
    const ValueFacts& facts = input.properties[key];
    uint64_t cost = facts.compares_as_integer() ? key_combinations(facts) : kAnyRows + 1;
    if (runs_of(key, input, settings)) cost = 0;
    by_cost.emplace_back(cost, key);
  }
  std::ranges::sort(by_cost, std::greater{});
  by_cost.erase(std::ranges::unique(by_cost).begin(), by_cost.end());

  for (const auto& [cost, key] : by_cost) {
    std::vector<ColumnId> others = aggregate.keys;
    std::erase(others, key);
    if (others.empty() || !input.properties.determines(others, key)) continue;
    aggregate.reasons.push_back({"dependent key", "the other keys determine {}", {key}});
    aggregate.keys = std::move(others);
    if (!contains(required, key)) continue;
    aggregate.calls.push_back({.result = key,
                               .function = &builtin_aggregate(AggregateKind::kAnyValue),
                               .args = {make_column(key, input.properties[key].type)}});
  }
}

// The size of each worker's array, if arrays are possible and pay.
std::optional<double> array_bytes(const Aggregate& aggregate, const Node& input,
                                  const Settings& settings) {
  // Between nodes, groups are shuffled by hash.
  if (!settings.allows(Optimization::kArrayAggregation) || settings.cluster_nodes > 1) return {};
  uint64_t slots = 1;
  for (const ColumnId key : aggregate.keys) {
    const ValueFacts& facts = input.facts.at(key);
    if (!facts.compares_as_integer() || facts.range.width() > 8) return {};
    slots = multiply_rows(slots, key_combinations(facts));
  }
  const double bytes =
      static_cast<double>(slots) * kBytesPerCall * static_cast<double>(aggregate.calls.size() + 1);
  const double all_bytes = bytes * settings.threads;
  const bool pays =
      bytes <= kSmallArrayBytes || all_bytes <= kArrayBytesPerRow * expected_rows(input);
  const bool fits =
      slots <= kMostSlots && all_bytes <= static_cast<double>(settings.memory_limit) / 8;
  return pays && fits ? std::optional(bytes) : std::nullopt;
}

}  // namespace

void plan_grouping(Aggregate& aggregate, Subplan& input, const ColumnList& required,
                   const Settings& settings) {
  if (aggregate.keys.empty()) {
    aggregate.table = GroupTable::kSingle;
    return;
  }
  if (aggregate.keys.size() > 1 && aggregate.keys.size() <= kMostKeysExamined &&
      settings.allows(Optimization::kDependentKeys) && settings.allows(Optimization::kFacts)) {
    drop_dependent_keys(aggregate, input, required, settings);
  }
  if (aggregate.keys.size() > 1) return;
  if (const auto column = runs_of(aggregate.keys.front(), input, settings)) {
    aggregate.table = GroupTable::kOrdered;
    input.driver->whole_runs_of = column;
    const uint64_t longest_run = stored_column(*input.driver, *column)->facts.longest_run;
    aggregate.reasons.push_back(
        {"ordered runs",
         "{} is sorted by {}, in runs of at most {}",
         {input.driver->table_name, aggregate.keys.front(), static_cast<double>(longest_run)}});
  }
}

void stop_at_enough_groups(Node& node, uint64_t groups) {
  if (node.as<Project>()) return stop_at_enough_groups(*node.inputs[0], groups);
  auto* aggregate = node.as<Aggregate>();
  // An array is quicker, if it is likely to see all rows anyway.
  if (aggregate != nullptr && aggregate->table == GroupTable::kHash &&
      std::ranges::all_of(aggregate->calls, is_dependent_key) &&
      groups <= GroupDirectory::kSurelyDistinctRows &&
      static_cast<double>(2 * groups) <= node.estimated_rows) {
    aggregate->enough_groups = groups;
    node.estimated_rows = static_cast<double>(groups);
  }
}

void choose_group_table(Aggregate& aggregate, const Node& node, const Settings& settings) {
  if (aggregate.table != GroupTable::kHash || aggregate.enough_groups) return;
  const Node& input = *node.inputs[0];
  const bool compares_text = std::ranges::any_of(aggregate.keys, [&](ColumnId key) {
    return input.facts.at(key).type.is_text() && !input.facts.at(key).compares_as_integer();
  });
  bool misses_cache = expected_rows(node) > (compares_text ? kCachedGroupsOfText : kCachedGroups);
  if (const std::optional<double> bytes = array_bytes(aggregate, input, settings)) {
    aggregate.table = GroupTable::kArray;
    misses_cache = misses_cache && *bytes > kCachedArrayBytes;
    std::vector<Reason::Spread> keys;
    keys.reserve(aggregate.keys.size());
    for (const ColumnId key : aggregate.keys) keys.push_back({key, input.facts.at(key)});
    aggregate.reasons.push_back({"direct array", "{}", {std::move(keys)}});
  }
  aggregate.prefetch = misses_cache && settings.allows(Optimization::kPrefetch);
  if (aggregate.prefetch) {
    aggregate.reasons.push_back(
        {"prefetching", "an estimated {} groups exceed the cache", {expected_rows(node)}});
  }
}

bool is_dependent_key(const logical::AggregateCall& call) {
  return call.function->kind == AggregateKind::kAnyValue && call.args.front()->is_column() &&
         call.args.front()->column() == call.result;
}

}  // namespace sqlc::physical
