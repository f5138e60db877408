#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/storage/owned_column.h"
#include "tools/formats/escapes.h"

namespace sqlc {

// Values as text, end to end.
class Cells {
 public:
  // This many bytes after any cell may be read.
  static constexpr size_t kPadding = 32;

  size_t bytes() const { return ends_.back(); }
  std::string_view operator[](size_t index) const {
    return {text_.data() + ends_[index], ends_[index + 1] - ends_[index]};
  }

 private:
  friend struct Spelling;

  std::string text_;
  std::vector<size_t> ends_{0};
  bool has_had_string_ = false;
};

// How one format spells values.
struct Spelling {
  // Replaces the cells by those of the column's rows from `begin` up to `end`.
  void spell(const OwnedColumn& column, size_t begin, size_t end, Cells& cells) const;

  std::string_view null;
  Escape escape;
  // Whether dates and all else but finite numbers and booleans stand in quotes.
  bool quotes_words = false;
  // If set, it spells the first string that a Cells is ever given.
  Escape escape_first = nullptr;
  // Whether BINARY is spelled so that readers know it from text.
  bool shows_bytes = false;

 private:
  void append(Cells& cells, Type type, const Scalar& value) const;
};

}  // namespace sqlc
