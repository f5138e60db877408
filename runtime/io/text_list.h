#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/storage/column.h"

namespace sqlc {

// Gathers the distinct texts of a column of files while a query is planned. That is done on one
// thread, so it must take a small part of the time that reading the column does.
class TextList {
 public:
  // Whether some rows may be listed by reading so many values. It is asked once for them.
  bool admits(uint64_t rows, uint64_t values);
  void add(std::string_view text) { texts_.emplace(text); }

  // Null if there are no texts, or too many.
  std::shared_ptr<const StringHeap> dictionary(Type type) const;

 private:
  static constexpr uint64_t kFreeValues = 4096;

  absl::flat_hash_set<std::string> texts_;
  uint64_t values_left_ = kFreeValues;
};

}  // namespace sqlc
