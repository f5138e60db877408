#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "optimizer/analysis/columns.h"
#include "optimizer/facts/facts.h"

namespace sqlc {

// Bounds on numbers of rows saturate here. No query lives to see more.
inline constexpr uint64_t kAnyRows = std::numeric_limits<int64_t>::max();
uint64_t add_rows(uint64_t a, uint64_t b);
uint64_t multiply_rows(uint64_t a, uint64_t b);

// The operand of a cast between exact numbers that keeps its digits, or else the expression.
const Expr& without_digit_preserving_casts(const Expr& expr);

// What is certain about the rows of an operator. It travels up the plan, and each operator amends
// it. It still covers columns that nothing reads any more, since dependencies pass through them.
class Properties {
 public:
  using Columns = std::span<const ColumnId>;

  uint64_t max_rows = kAnyRows;

  bool has(ColumnId column) const { return facts_.contains(column); }
  const ValueFacts& operator[](ColumnId column) const { return facts_.at(column); }
  ValueFacts of(const Expr& expr) const;

  void define(ColumnId column, ValueFacts facts);
  // Defines a column by its value, and notes what it depends on.
  void compute(ColumnId column, const Expr& value);

  // These state what holds for every row from here on.
  void assume(const Expr& condition);
  void assume_not_null(ColumnId column);
  // Its integers or codes, where it is not NULL.
  void assume_within(ColumnId column, Range range);
  // They hold the same value, or both NULL.
  void assume_equal(ColumnId a, ColumnId b);
  // Rows that agree on `from` agree on `to`. Unless `counts_nulls`, rows with a NULL there are
  // free.
  void assume_dependency(Columns from, Columns to, bool counts_nulls = false);
  // At most `rows` rows agree on the columns. Unless `counts_nulls`, rows with a NULL there are
  // free.
  void assume_repeats_at_most(Columns columns, uint64_t rows, bool counts_nulls = false);

  // Each row may now occur this often.
  void repeat_rows(uint64_t times);
  // Rows of NULLs are added.
  void pad();
  // Takes in the columns of a join's other input. `max_rows` is left to the caller.
  void absorb(Properties other);
  // Keeps only the facts of each column, and equalities.
  void forget_rows();

  bool are_equal(ColumnId a, ColumnId b) const;
  // Whether rows that agree on `from` agree on `to`, where NULL agrees with NULL.
  bool determines(Columns from, ColumnId to) const;
  // The most rows that agree on `columns`, among those with no NULL in `not_null`.
  uint64_t most_rows_sharing(Columns columns, Columns not_null = {}) const;

 private:
  struct Dependency {
    std::vector<ColumnId> from;
    std::vector<ColumnId> to;
    bool counts_nulls;
  };
  struct Repetition {
    std::vector<ColumnId> columns;
    uint64_t rows;
    bool counts_nulls;
  };
  // The columns on which some rows agree, and those in which they have no NULL.
  struct Agreement {
    logical::ColumnSet columns;
    logical::ColumnSet not_null;
  };

  void narrow(const Expr& operand, Range range);
  bool add_equal_columns(logical::ColumnSet& columns) const;
  Agreement agreement(Columns columns, Columns not_null) const;
  bool agree(const Agreement& agreement, Columns columns, bool may_be_null) const;

  absl::flat_hash_map<ColumnId, ValueFacts> facts_;
  std::vector<std::pair<ColumnId, ColumnId>> equalities_;
  std::vector<Dependency> dependencies_;
  std::vector<Repetition> repetitions_;
};

}  // namespace sqlc
