#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sqlc {

// Every rewrite and specialisation that `disabled_optimizations` can switch off.
// X(enumerator, name, what it does)
#define SQLC_OPTIMIZATIONS(X)                                                                     \
  X(kFolding, "folding", "computes constants early and simplifies expressions")                   \
  X(kPredicatePushdown, "predicate_pushdown", "moves filters towards the scans")                  \
  X(kPredicateInference, "predicate_inference", "derives filters from equalities and ORs")        \
  X(kColumnPruning, "column_pruning", "reads and computes only the columns used")                 \
  X(kDomainSubstitution, "domain_substitution", "replaces a correlated column by its equal")      \
  X(kCteInlining, "cte_inlining", "plans a CTE where it is used")                                 \
  X(kEagerAggregation, "eager_aggregation", "aggregates below a join")                            \
  X(kFacts, "facts", "specialises on ranges, order, uniqueness and the absence of NULLs")         \
  X(kDictionaryCodes, "dictionary_codes", "carries strings as codes or row numbers")              \
  X(kLookupTables, "lookup_tables", "computes an expression once per value of a small domain")    \
  X(kVectorFilters, "vector_filters", "filters scans with vector kernels and zone maps")          \
  X(kRuntimeFilters, "runtime_filters", "sends the keys of a join's build side into scans")       \
  X(kPositionalJoin, "positional_join", "fetches the build row by its dense key")                 \
  X(kBitmapJoin, "bitmap_join", "keeps only a bit for each build key")                            \
  X(kRankedJoin, "ranked_join", "indexes build rows with a bitmap and its ranks")                 \
  X(kRangeJoin, "range_join", "finds the matches of inequalities by binary search")               \
  X(kPrefetch, "prefetch", "prefetches before probes and sparse column reads")                    \
  X(kPackedKeys, "packed_keys", "packs several keys into one word")                               \
  X(kDependentKeys, "dependent_keys", "drops grouping keys that others determine")                \
  X(kArrayAggregation, "array_aggregation", "finds a group by indexing an array")                 \
  X(kVectorLanes, "vector_lanes", "totals a few groups a column at a time, in vectors")           \
  X(kOrderedAggregation, "ordered_aggregation", "aggregates the runs of a sorted key in passing") \
  X(kSubplanReuse, "subplan_reuse", "computes identical aggregations and exchanges once")         \
  X(kTopN, "top_n", "keeps only the rows that a LIMIT can return while sorting")

enum class Optimization : uint8_t {
#define SQLC_ENUMERATOR(enumerator, name, summary) enumerator,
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
