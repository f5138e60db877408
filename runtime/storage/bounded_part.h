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
    Scalar max;
    bool may_have_nulls = false;
    bool may_have_nans = false;  // Above the maximum.
  };

  virtual ~BoundedPart() = default;

  // Of a column that is not text. They only let a scan skip the part, or take it early.
  virtual std::optional<Bounds> bounds(size_t column) const = 0;
};

}  // namespace sqlc
