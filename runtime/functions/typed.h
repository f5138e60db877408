#pragma once

#include <cmath>
#include <concepts>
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
