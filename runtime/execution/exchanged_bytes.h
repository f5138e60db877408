#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/types/type.h"

namespace sqlc {

// The bytes of an exchange, as EXPLAIN ANALYZE reports them and as a cluster's tasks count them.
// They are those of its values in Arrow's layout, however this machine stores them: a type's width,
// or for text an offset beside the text itself. NULL flags and the framing of messages are left
// out.
template <typename Types>
double exchanged_bytes(Types&& types, double rows, double text_bytes) {
  int row_bytes = 0;
  for (const Type type : types) row_bytes += type.is_text() ? int{sizeof(int32_t)} : type.width();
  return rows * std::max(row_bytes, 1) + text_bytes;  // Rows without columns travel in a BOOLEAN.
}

}  // namespace sqlc
