#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/expression/expr.h"
#include "runtime/expression/function.h"
#include "runtime/storage/table.h"

// The logical plan. Each column is defined by exactly one operator, and flows upwards under the
// same identity until an aggregation, a union, or a semi or anti join ends it.
namespace sqlc::logical {

enum class BlockId : uint32_t {};  // One use of one SELECT.
enum class CteId : uint32_t {};

struct ScanColumn {
  ColumnId id;
  size_t index;  // In the table's schema, or among the CTE's columns.
};

struct Scan {
  std::string table_name;
  std::shared_ptr<const Table> table;
  std::vector<ScanColumn> columns;
  Span span;
};

// Constant rows. SELECT without FROM reads one row of no columns.
struct Values {
  std::vector<ColumnId> columns;
  std::vector<std::vector<Value>> rows;
};

// range(): `count` BIGINTs.
struct Series {
  ColumnId column;
  int64_t start = 0;
  int64_t step = 1;
  uint64_t count = 0;
};

// A conjunct is evaluated only for rows that passed those before it.
struct Filter {
  std::vector<ExprPtr> conjuncts;
};

struct Assignment {
  ColumnId column;
  ExprPtr value;
};

// Adds columns to those of its input. An assignment may read those before it.
struct Map {
  std::vector<Assignment> assignments;
};

enum class JoinType : uint8_t {
  kInner,  // A cross join if it has no condition.
  kLeftOuter,
  kRightOuter,
  kFullOuter,
  kLeftSemi,
  kRightSemi,
  kLeftAnti,
  kRightAnti,
  // A left outer join for a scalar subquery: a second match is an error.
  kLeftSingle,
  // Each left row once, with a BOOLEAN: the OR of `mark_test` over its matches, FALSE for none.
  kLeftMark,
};

enum class JoinMethod : uint8_t { kBroadcast, kShuffleHash, kMerge, kNestedLoop };

// The left input is the probe side, and the right input the build side.
struct Join {
  JoinType type = JoinType::kInner;
  std::vector<ExprPtr> conjuncts;
  ColumnId mark{};
  ExprPtr mark_test;  // `x = y` for IN, and null for EXISTS.
  // The right input may read columns of the left. Decorrelation removes this.
  bool dependent = false;
  // Set if the join is written in a FROM clause, where `hint` indexes Query::hints.
  std::optional<BlockId> block;
  std::optional<size_t> hint;
  // What a hint asks for. The join search sets it only where that is possible.
  std::optional<JoinMethod> method;
  Span span;
  double estimated_pairs = 0;  // Of rows with equal keys. Set by the join search.
  bool built_once = false;     // In a recursion, whose rounds all have the same right input.
};

struct AggregateCall {
  ColumnId result;
  const AggregateFunction* function;
  std::vector<ExprPtr> args;
  ExprPtr filter;         // May be null. The arguments are evaluated only for rows that pass.
  bool distinct = false;  // The rewrites remove this.
  Span span;
};

// Without keys it returns exactly one row. Without calls it is DISTINCT.
struct Aggregate {
  std::vector<ColumnId> keys;
  std::vector<AggregateCall> calls;
  Span span;  // Of GROUP BY.
};

// Repeats each input row once for each variant, adding `columns` with that variant's values. It
// serves grouping sets, and DISTINCT aggregates of different arguments.
struct Expand {
  std::vector<ColumnId> columns;
  std::vector<std::vector<ExprPtr>> variants;
};

struct SortKey {
  ColumnId column;
  bool descending = false;
  bool nulls_first = true;
};

struct WindowFrame {
  enum class Unit : uint8_t { kRows, kRange };
  // With neither `rows` nor `value` it is the partition's edge.
  struct Bound {
    // ROWS: the distance from the current row, negative before it. RANGE: 0, for its peers.
    std::optional<int64_t> rows;
    // RANGE with an offset: the input column that holds the sort key's value at the bound.
    std::optional<ColumnId> value;
  };
  Unit unit = Unit::kRange;
  Bound start;
  Bound end;
};

enum class WindowKind : uint8_t {
  kAggregate,
  kRowNumber,  // This and the next three give an INT, and the two after them a DOUBLE.
  kRank,
  kDenseRank,
  kNtile,  // `constant` is the number of buckets.
  kPercentRank,
  kCumeDist,
  kShift,     // lag and lead: args are value and default, `constant` rows ahead (behind if < 0).
  kNthValue,  // The frame's `constant`-th value from 1, or its last for -1.
};

struct WindowCall {
  ColumnId result;
  WindowKind kind;
  const AggregateFunction* aggregate = nullptr;
  std::vector<ColumnId> args;
  std::optional<ColumnId> filter;
  int64_t constant = 0;
  bool ignore_nulls = false;
  WindowFrame frame;
  Span span;
};

// Adds columns to those of its input.
struct Window {
  std::vector<ColumnId> partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
};

// The order survives Map, Filter and Limit.
struct Sort {
  std::vector<SortKey> keys;
  bool per_partition = false;  // SORT BY.
  Span span;
};

struct Limit {
  std::optional<uint64_t> count;
  uint64_t offset = 0;
  // In place of those two, if either reads a parameter: the rows from `begin` up to `end`, counted
  // from 0. Both are BIGINT parameters that are never NULL or negative.
  ExprPtr begin;
  ExprPtr end;
  Span span;
};

// sources[i][c] is the column of input i that becomes columns[c]. It has the same type.
struct UnionAll {
  std::vector<ColumnId> columns;
  std::vector<std::vector<ColumnId>> sources;
};

// Computes its first input once, for the CteScans in its second input, whose rows it returns.
// The first input reads no outer columns: a correlated CTE is bound again at each use.
struct With {
  CteId cte;
  std::string name;
  std::vector<ColumnId> columns;  // Of the first input.
};

struct CteScan {
  CteId cte;
  std::vector<ScanColumn> columns;
};

// Returns its first input's rows, then runs its second input until that gives none. CteScans there
// read the rows of the round before.
struct Recursion {
  CteId cte;
  UnionAll rows;
  Span span;
};

// DISTRIBUTE BY, and the partitioning hints.
struct Repartition {
  enum class Kind : uint8_t { kHash, kRange, kRoundRobin, kCoalesce, kRebalance };
  Kind kind = Kind::kHash;
  std::vector<ColumnId> keys;
  std::optional<uint32_t> partitions;
};

// Markers that pass rows through, and tell the join search what hints refer to. A Block stands on
// top of a SELECT's own operators, below its ORDER BY and LIMIT. A Relation stands on each item of
// its FROM clause.
struct Block {
  BlockId id;
};

struct Relation {
  BlockId block;
  size_t index;  // Into BlockInfo::relations.
};

struct Node;
using NodePtr = std::unique_ptr<Node>;

struct Node {
  std::variant<Scan, Values, Series, Filter, Map, Join, Aggregate, Expand, Window, Sort, Limit,
               UnionAll, With, CteScan, Recursion, Repartition, Block, Relation>
      op;
  std::vector<NodePtr> inputs;
  double estimated_rows = 0;  // Set by the join search, on every node.

  template <typename Op>
  Op* as() {
    return std::get_if<Op>(&op);
  }
  template <typename Op>
  const Op* as() const {
    return std::get_if<Op>(&op);
  }
};

template <typename Op, typename... Inputs>
NodePtr make_node(Op op, Inputs... inputs) {
  auto node = std::make_unique<Node>(std::move(op));
  (node->inputs.push_back(std::move(inputs)), ...);
  return node;
}

}  // namespace sqlc::logical
