#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontend/logical/query.h"
#include "optimizer/facts/facts.h"
#include "optimizer/physical/reason.h"
#include "runtime/scan/key_filter.h"
#include "runtime/storage/scan_predicate.h"

// The physical plan names every choice, and code generation makes none. Inputs run in a fixed
// order: a join's right input before its left, and otherwise first to last.
namespace sqlc::physical {

using logical::JoinType;

enum class FilterId : uint32_t {};

struct RuntimeFilterUse {
  FilterId filter;  // Of a join whose build has finished before this scan starts.
  size_t column;    // Among the scan's columns; it holds integers of at most 8 bytes.
  // It passed an aggregation, whose groups must stay whole, or an exchange between nodes, so it is
  // tested however little it drops.
  bool mandatory = false;
  double saved_bytes = 0;  // An estimate of what it keeps from being sent between nodes.
};

struct Scan {
  std::string table_name;
  std::shared_ptr<const Table> table;
  std::shared_ptr<const Claims> claims;  // Of a streamed table's files, if its facts rest on them.
  std::vector<logical::ScanColumn> columns;
  // Tested by vector kernels. `conditions` says the same in SQL, for EXPLAIN.
  std::vector<ScanPredicate> predicates;
  std::vector<ExprPtr> conditions;
  std::vector<RuntimeFilterUse> runtime_filters;
  // The first key of a top-N above, which tells the scan what values can still reach the top.
  std::optional<logical::SortKey> top_key;
  bool top_has_one_key = false;
  // Streamed columns that it does not test, and that are decoded only for morsels that read them.
  std::vector<size_t> on_demand;
  // Morsels end only where this sorted column changes, for an ordered aggregation.
  std::optional<size_t> whole_runs_of;
  // It lists the rows that pass the Filter above it before it hands any on, which takes no branch.
  bool lists_passing_rows = false;
  Span span;

  static constexpr uint64_t kLongestRun = 16384;
};

// Drops the columns that are not among the node's outputs, after adding these.
struct Project {
  std::vector<logical::Assignment> assignments;
};

// Two columns of one type. Text is compared by code if both have the same dictionary.
struct JoinKey {
  ColumnId probe;
  ColumnId build;
  bool nulls_equal = false;

  bool operator==(const JoinKey&) const = default;
};

enum class JoinTable : uint8_t {
  // Build rows are stored. When the build ends they are indexed by hash, or, if `may_rank` and a
  // single integer key turns out dense enough, by a bitmap with ranks.
  kStored,
  // One bit for each value of the build key's range, and no rows. For one integer key that is not
  // null-safe, a type that returns no unmatched build row, and no build column but the key in use.
  // Unless the join is semi, anti or mark, the build key is unique.
  kBitmap,
  // The same, but the build key is a dense column of `positional`, so it gives the row number at
  // which the other build columns, all of them that scan's, are read.
  kPositional,
  // Stored rows without keys, each tried against every probe row.
  kNestedLoop,
  // The same, but sorted, and tried only where the join's bounds can hold.
  kRanges,
  // Both inputs are kHash exchanges, whose partitions are sorted by the keys and merged.
  kMerge,
};

// How rows that may match come to meet. An exchange that is not named here is not the join's own.
// Where identical exchanges are reused, each is a CteScan of a With whose first input is that
// exchange.
enum class JoinDistribution : uint8_t {
  kShared,         // All workers build and probe one table.
  kColocated,      // The inputs are bucketed alike on their keys, and need no exchange.
  kBucketShuffle,  // inputs[1] is a kHash exchange into the partitions that inputs[0] has.
  kShuffle,        // Both inputs are kHash exchanges on all the keys.
  kBroadcast,      // inputs[1] is a kBroadcast exchange.
  kGathered,       // Both inputs are kGather exchanges.
};

struct RuntimeFilterSource {
  FilterId filter;
  JoinKey key;  // Of integers, and not null-safe. The range of its build column fits 8 bytes.
  KeyMatch match = KeyMatch::kEqual;
  // A scan needs it before rows move between nodes, so all nodes get the keys.
  bool travels = false;
};

// How far a build row reaches: an inequality of integers that the join's conditions imply.
struct Reach {
  JoinKey columns;
  KeyMatch match;
};

// inputs[0] probes, inputs[1] is built.
struct Join {
  JoinType type = JoinType::kInner;
  JoinTable table = JoinTable::kStored;
  JoinDistribution distribution = JoinDistribution::kShared;
  std::vector<JoinKey> keys;
  std::vector<ExprPtr> residual;
  // For kRanges, or kStored if it has both. They are implied by `residual`: a build column that is
  // at most a probe column, and one that is at least one. Both sides hold reals, text, or integers
  // of at most 8 bytes.
  std::optional<JoinKey> lower_bound;
  std::optional<JoinKey> upper_bound;
  std::vector<Reach> reaches;  // What a join without keys has to make runtime filters of.

  // For kLeftMark. IN without other conditions has its equality as the only key, no `mark_test`,
  // and `null_aware` if a side may be NULL. kLeftAnti with `null_aware` is NOT IN of that form.
  // IN of several columns has both: the keys find TRUE, and `mark_test` tries the pairs with a
  // NULL.
  ColumnId mark{};
  ExprPtr mark_test;
  bool null_aware = false;

  bool unique_build = false;  // No probe row has two build rows with its key.
  bool may_rank = false;
  bool sorted_probe = false;         // The one probe key ascends within each morsel.
  bool prefetch = false;             // The table is expected to miss the cache.
  const Scan* positional = nullptr;  // Within inputs[1].
  bool builds_all_rows = false;      // Every row of `positional` matches, so nothing is built.
  bool built_once = false;           // The table serves all rounds of the recursion around it.
  std::vector<RuntimeFilterSource> runtime_filters;

  std::vector<ExprPtr> written_keys;  // The keys' equalities as the query has them, for EXPLAIN.
  std::vector<Reason> reasons;
  Span span;
};

enum class GroupTable : uint8_t {
  kSingle,  // No keys.
  // Each worker has a slot for every combination of the keys' integers or codes, and NULL.
  kArray,
  // One key, which is the `whole_runs_of` column of the scan that drives the pipeline. Groups leave
  // with their morsel, so the pipeline goes on.
  kOrdered,
  kHash,  // Tables in each worker, merged by partition.
};

// Both phases, with the exchange between them. A key that others determine is a kAnyValue call
// whose result is that same column. The facts of a sum's result bound its partial sums too, unless
// they are its type's whole range.
struct Aggregate {
  GroupTable table = GroupTable::kHash;
  std::vector<ColumnId> keys;
  std::vector<logical::AggregateCall> calls;
  bool prefetch = false;  // The groups are expected to miss the cache.
  bool in_lanes = false;  // The input is a scan, whose dense morsels are totalled in vector lanes.
  // It has no aggregates and any so many groups will do, so it stops its input once it has them.
  std::optional<uint64_t> enough_groups;
  std::vector<Reason> reasons;
  Span span;
};

// A sort in each worker, and the merge; or, `per_partition`, a sort of each of its input's
// partitions.
struct Sort {
  std::vector<logical::SortKey> keys;
  std::optional<uint64_t> top;  // Only the first rows are needed.
  bool per_partition = false;
  ExprPtr top_parameter;  // If set, it says how many, and `top` is a guess.
  Span span;
  bool bounds_scan = false;  // A scan below has its first key as `top_key`.
};

enum class ExchangeKind : uint8_t { kHash, kBroadcast, kGather, kRoundRobin, kRange, kCoalesce };

struct Exchange {
  ExchangeKind kind;
  std::vector<ColumnId> keys;
  std::optional<uint32_t> partitions;  // Nothing for kBroadcast and kGather.
};

using logical::CteScan;
using logical::Expand;
using logical::Filter;
using logical::Limit;
using logical::Recursion;
using logical::Series;
using logical::UnionAll;
using logical::Values;
using logical::Window;
using logical::With;

struct Node;
using NodePtr = std::unique_ptr<Node>;

struct Node {
  std::variant<Scan, Values, Series, Filter, Project, Join, Aggregate, Expand, Window, Sort, Limit,
               UnionAll, With, CteScan, Recursion, Exchange>
      op;
  std::vector<NodePtr> inputs;
  // The columns that operators above it read, in ascending order, and their facts.
  std::vector<ColumnId> outputs;
  absl::flat_hash_map<ColumnId, ValueFacts> facts;
  double estimated_rows = 0;
  double filtered_share = 1;  // The part of those that runtime filters are estimated to leave.
  uint32_t id = 0;            // From 0, parents first.
  // It passes on columns that are decoded on demand and that files make claims about. It reads
  // them, which checks those, since `count(x)` would rely on a claim and never ask for `x`.
  bool checks_claims = false;
  // The FROM items that it computes, innermost first. EXPLAIN names columns by them.
  std::vector<logical::Relation> relations;

  template <typename Op>
  Op* as() {
    return std::get_if<Op>(&op);
  }
  template <typename Op>
  const Op* as() const {
    return std::get_if<Op>(&op);
  }
};

// An estimate of what an operator returns once runtime filters have done their work.
inline double expected_rows(const Node& node) { return node.estimated_rows * node.filtered_share; }

struct Plan {
  NodePtr root;
  std::vector<logical::OutputColumn> outputs;
  logical::ColumnTable columns;
  std::vector<logical::BlockInfo> blocks;
  uint32_t node_count = 0;
  std::vector<std::shared_ptr<const Source>> sources;
};

}  // namespace sqlc::physical
