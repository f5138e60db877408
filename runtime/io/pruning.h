#pragma once

#include "runtime/storage/scan_predicate.h"
#include "runtime/types/scalar.h"

namespace sqlc {

// What is known of a column in some rows that have not been read. The default knows nothing.
struct ValueBounds {
  // No value but NaN lies outside them, though neither need be a value. NULL if unknown.
  Value min;
  Value max;
  bool may_have_nulls = true;
  bool may_have_values = true;
  bool may_have_nans = true;
};

// False only if no row within the bounds of the tested column can pass.
bool may_pass(const ScanPredicate& predicate, const ValueBounds& bounds);

}  // namespace sqlc
