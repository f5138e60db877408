#include "runtime/storage/arrays.h"

#include <algorithm>
#include <span>
#include <type_traits>

namespace sqlc {

void copy_integers(void* to, int to_width, const void* from, int from_width, uint64_t count,
                   Int128 added) {
  with_integer_type(to_width, [&]<typename To>(To) {
    with_integer_type(from_width, [&]<typename From>(From) {
      using Bits = std::make_unsigned_t<To>;
      std::ranges::transform(
          std::span(static_cast<const From*>(from), count), static_cast<To*>(to),
          [added](From value) {
            return static_cast<To>(static_cast<Bits>(value) + static_cast<Bits>(added));
          });
    });
  });
}

}  // namespace sqlc
