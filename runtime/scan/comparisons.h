#pragma once

#include <optional>
#include <span>

#include "runtime/storage/column.h"
#include "runtime/storage/scan_predicate.h"

// Comparisons of a column with one value, as predicates. Each takes kEqual to kGreaterEqual.
namespace sqlc {

// With a constant that the integers from `first` to `last` equal; `first` is the greater if none
// does. The result stays within one of `known`, the range of the column.
IntegerInRange integer_comparison(size_t column, ExprKind kind, Int128 first, Int128 last,
                                  Range known);
// For an operand that rises with the column's integers, and cannot fail. Not for kNotEqual if it
// gives NULL for some.
IntegerInRange rising_comparison(size_t column, const Expr& operand, ExprKind kind,
                                 const Value& bound, Range known);
// For text that is not dictionary-coded.
ScanPredicate text_comparison(size_t column, ExprKind kind, std::string_view text);
// For the codes of a dictionary that is ordered.
IntegerInRange code_comparison(size_t column, ExprKind kind, std::string_view text,
                               const StringHeap& dictionary);
// Not for kNotEqual. Nothing if no value passes.
std::optional<RealInRange> real_comparison(size_t column, ExprKind kind, const Value& value);

// What the comparison comes to in one run, or nothing if no row passes. `dictionary` is that of the
// column's codes, if kernels see such.
std::optional<ScanPredicate> resolve(const ParameterComparison& comparison,
                                     const StringHeap* dictionary,
                                     std::span<const Value> parameters);

}  // namespace sqlc
