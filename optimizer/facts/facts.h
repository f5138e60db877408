#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "runtime/expression/expr.h"
#include "runtime/storage/column.h"

namespace sqlc {

// What is certain about every value of a column or an expression. Generated code relies on it.
struct ValueFacts {
  Type type;
  bool nullable = true;
  // Bounds the values that are not NULL: the integers, or the codes of coded text.
  Range range;
  // If set, the text travels as a code into this heap. Only a column, a kLookup, and what passes
  // a value through unchanged (keys, any_value, and min and max of an ordered heap) have codes.
  std::shared_ptr<const StringHeap> strings;

  // Whether it travels as an integer.
  bool is_integral() const { return type.storage() == Storage::kInteger || strings != nullptr; }
  // Whether two values are equal exactly when those integers are.
  bool compares_as_integer() const { return is_integral() && (!strings || strings->distinct); }

  static ValueFacts unknown(Type type);
  static ValueFacts of(const Column& column);
  static ValueFacts of(const Value& value);
};

// The facts of any expression but a kColumn, from those of its operands.
ValueFacts derive_facts(const Expr& expr, std::span<const ValueFacts> args);

// The range of kNegate, kAdd, kSubtract, kMultiply or kCast on exact numbers, before it is checked
// against the expression's type. Nothing if it may exceed 128 bits, or the result must be rounded.
std::optional<Range> exact_range(const Expr& expr, std::span<const ValueFacts> args);
// Whether that range shows that the operation cannot overflow.
bool stays_in_range(const Expr& expr, std::span<const ValueFacts> args);

}  // namespace sqlc
