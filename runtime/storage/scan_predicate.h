#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/expression/expr.h"

// The conditions that precompiled vector kernels test, exactly. `column` counts among the columns
// of the scan. No condition but a NullTest holds for a NULL.
namespace sqlc {

// An integer, or a dictionary code of a resident column, is in the range (or, negated, outside it).
// The range may reach beyond what the column can hold.
struct IntegerInRange {
  size_t column;
  Range range;
  bool negated = false;
};

// Bit (value - min) is set, for an integer or code of at most 8 bytes.
struct IntegerInSet {
  size_t column;
  int64_t min;
  std::vector<uint64_t> bits;
};

// A FLOAT or DOUBLE is from min to max in SQL's order, in which NaN is the greatest.
struct RealInRange {
  size_t column;
  double min;
  double max;
};

// Two integer columns of one type, which may be stored in different widths of at most 8 bytes.
struct ColumnComparison {
  size_t column;
  size_t other;
  ExprKind comparison;  // kEqual to kGreaterEqual.
};

// Text that is not dictionary-coded is pieces[0], anything, pieces[1], ..., anything,
// pieces.back(). So LIKE 'a%b' is {"a", "b"}, LIKE '%a%' is {"", "a", ""}, and equality has one
// piece.
struct TextPattern {
  size_t column;
  std::vector<std::string> pieces;
  bool negated = false;
};

// Text that is not dictionary-coded is at least `min`, and less than `end` if there is one.
struct TextInRange {
  size_t column;
  std::string min;
  std::optional<std::string> end;
};

struct NullTest {
  size_t column;
  bool is_null;
};

// `operand comparison bound`. A scan turns it into one of the others when it starts, so tables and
// kernels never see it.
struct ParameterComparison {
  size_t column;
  ExprKind comparison;  // kEqual to kGreaterEqual.
  ExprPtr operand;      // Of the column. It rises with that, and cannot fail.
  Range range;          // Of the column's integers.
  ExprPtr bound;        // A parameter.
};

struct AnyOf;

using ScanPredicate = std::variant<IntegerInRange, IntegerInSet, RealInRange, ColumnComparison,
                                   TextPattern, TextInRange, NullTest, ParameterComparison, AnyOf>;

// All the predicates of some alternative hold. None of them has a parameter.
struct AnyOf {
  std::vector<std::vector<ScanPredicate>> alternatives;
};

// The columns that a predicate tests, each once.
std::vector<size_t> tested_columns(const ScanPredicate& predicate);
// Tests of one column each, which every row that passes the predicate passes too.
std::vector<ScanPredicate> implied_on_single_columns(const ScanPredicate& predicate);
// These are for a predicate on one column.
size_t tested_column(const ScanPredicate& predicate);
ScanPredicate on_column(ScanPredicate predicate, size_t column);

}  // namespace sqlc
