#pragma once

#include <cstddef>
#include <optional>

#include "runtime/types/type.h"

namespace sqlc {

// What a reader of batches also is if it may know something of its rows before it reads them.
class BoundedPart {
 public:
  struct Bounds {
    Range range;
    bool may_have_nulls;
  };

  virtual ~BoundedPart() = default;

  // Of a column with integer storage. They only let a scan skip the part, or take it early.
  virtual std::optional<Bounds> bounds(size_t column) const = 0;
};

}  // namespace sqlc
