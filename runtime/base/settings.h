#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sqlc {

// Every rewrite and specialisation that `disabled_optimizations` can switch off.
// X(enumerator, name). docs/command.md says what each does.
#define SQLC_OPTIMIZATIONS(X)                   \
  X(kFolding, "folding")                        \
  X(kPredicatePushdown, "predicate_pushdown")   \
  X(kPredicateInference, "predicate_inference") \
  X(kColumnPruning, "column_pruning")           \
  X(kDomainSubstitution, "domain_substitution") \
  X(kCteInlining, "cte_inlining")               \
  X(kEagerAggregation, "eager_aggregation")     \
  X(kFacts, "facts")                            \
  X(kFileFacts, "file_facts")                   \
  X(kDictionaryCodes, "dictionary_codes")       \
  X(kLookupTables, "lookup_tables")             \
  X(kVectorFilters, "vector_filters")           \
  X(kRuntimeFilters, "runtime_filters")         \
  X(kPositionalJoin, "positional_join")         \
  X(kBitmapJoin, "bitmap_join")                 \
  X(kRankedJoin, "ranked_join")                 \
  X(kRangeJoin, "range_join")                   \
  X(kPrefetch, "prefetch")                      \
  X(kBatchedCalls, "batched_calls")             \
  X(kPackedKeys, "packed_keys")                 \
  X(kDependentKeys, "dependent_keys")           \
  X(kArrayAggregation, "array_aggregation")     \
  X(kVectorLanes, "vector_lanes")               \
  X(kOrderedAggregation, "ordered_aggregation") \
  X(kSubplanReuse, "subplan_reuse")             \
  X(kTopN, "top_n")

enum class Optimization : uint8_t {
#define SQLC_ENUMERATOR(enumerator, name) enumerator,
  SQLC_OPTIMIZATIONS(SQLC_ENUMERATOR)
#undef SQLC_ENUMERATOR
};

enum class JitMode : uint8_t { kAuto, kFast, kOptimized };

// How joins without a hint are distributed. A forced way applies wherever it is possible.
enum class JoinDistributionMode : uint8_t { kAuto, kShuffle, kBroadcast };

// Spilling always is for tests.
enum class SpillMode : uint8_t { kAuto, kAlways, kNever };

struct Settings {
  Settings();  // All cores, and 80% of the memory that the process may use.

  uint32_t threads;
  uint64_t memory_limit;
  SpillMode spill = SpillMode::kAuto;
  std::string temp_directory;
  uint32_t cluster_nodes = 1;
  uint32_t morsel_rows = 16384;  // From 1 to kMaxMorselRows.
  JitMode jit = JitMode::kAuto;
  JoinDistributionMode join_distribution = JoinDistributionMode::kAuto;
  bool disable_join_reorder = false;
  bool strict_hints = false;
  // How "x" reads where a string could stand. By default it is a string, unless a column has that
  // name.
  enum class DoubleQuotes : uint8_t { kGuarded, kIdentifier, kString } double_quotes{};
  std::bitset<64> disabled_optimizations;

  static constexpr uint32_t kMaxMorselRows = 16384;

  bool allows(Optimization optimization) const {
    return !disabled_optimizations[std::to_underlying(optimization)];
  }

  // Applies `SET name = value`, and returns a warning or "". Throws a Diagnostic without a place.
  std::string set(std::string_view name, std::string_view value);
  // Whether a setting may change a query's rows, which a hint must never do.
  static bool affects_results(std::string_view name);

  struct Listed {
    std::string name, value, summary;
  };
  std::vector<Listed> list() const;
  Listed show(std::string_view name) const;
};

}  // namespace sqlc
