#pragma once

#include <cstddef>
#include <optional>

#include "runtime/types/scalar.h"

namespace sqlc {

// What a reader of batches also is if it may know something of its rows before it reads them.
class BoundedPart {
 public:
  struct Bounds {
    Scalar min;
    Scalar max;  // NaNs may lie above it.
    bool may_have_nulls;
  };

  virtual ~BoundedPart() = default;

  // Of a column that is not text. They only let a scan skip the part, or take it early.
  virtual std::optional<Bounds> bounds(size_t column) const = 0;
};

}  // namespace sqlc
