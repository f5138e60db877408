#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <string_view>

#include "runtime/types/scalar.h"

// For functions that take values of any type. Such a function is a template over the C++ type that
// holds them, and binding picks the instance, so that no row has to ask for its type.
namespace sqlc::functions {

// Returns visit(T{}), where T is int64_t, Int128, double or std::string_view.
template <typename Visit>
decltype(auto) with_holder_of(Type type, Visit visit) {
  if (type.is_text()) return visit(std::string_view{});
  if (type.is_real()) return visit(double{});
  return type.width() <= 8 ? visit(int64_t{}) : visit(Int128{});
}

template <typename T>
T held(const Scalar& scalar) {
  if constexpr (std::same_as<T, std::string_view>) {
    return scalar.text.view();
  } else if constexpr (std::same_as<T, double>) {
    return scalar.real;
  } else {
    return static_cast<T>(scalar.integer);
  }
}

// Makes the bits of a double order as it does, and undoes that.
constexpr int64_t flip_negative(int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); }

// An integer in the order of doubles, where NaN is greatest and -0.0 precedes 0.0.
inline int64_t ordered_word(double value) {
  constexpr auto kNan = std::bit_cast<int64_t>(std::numeric_limits<double>::quiet_NaN());
  return std::isnan(value) ? kNan : flip_negative(std::bit_cast<int64_t>(value));
}

// In the order of `compare`.
template <typename T>
bool precedes(T a, T b) {
  if constexpr (std::same_as<T, double>) {
    return !(b <= a) && !std::isnan(a);
  } else {
    return a < b;
  }
}

}  // namespace sqlc::functions
