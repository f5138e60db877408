#pragma once

#include <cstdint>
#include <string>

#include "runtime/base/source.h"

namespace sqlc {

// One hint as it was written, cut out of its comment. Its arguments are not yet interpreted.
struct WrittenHint {
  enum class Place : uint8_t {
    kBlock,      // Directly after SELECT.
    kJoin,       // Directly after JOIN, as a comment or in brackets.
    kMisplaced,  // Anywhere else.
  };

  Place place;
  // A block hint reaches to the parenthesis that balances its first one, or else to the end of the
  // comment. For the other places it is all the content of the comment or the brackets.
  Span span;
};

}  // namespace sqlc
