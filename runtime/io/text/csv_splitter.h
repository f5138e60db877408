#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/io/text/csv_stops.h"
#include "runtime/memory/arena.h"
#include "runtime/types/scalar.h"

// Cuts *ordinary* CSV rows into fields where they lie. A row is ordinary if it has all its fields,
// and quotes only around whole ones. The text is padded.
namespace sqlc::csv {

class Splitter {
 public:
  Splitter(Signs signs, size_t columns, bool keeps_empty_rows)
      : signs_(signs), columns_(columns), keeps_empty_rows_(keeps_empty_rows) {}

  // Cuts some of the ordinary rows at the start of the text, and returns how many.
  size_t split(std::string_view text, size_t max_rows);
  size_t bytes() const { return starts_.as<uint32_t>()[rows_]; }

  // Gives a column's fields, of which the empty ones without quotes have no address. Returns
  // whether any has quotes, and only then tells which. They are valid until the next `split`.
  bool read(size_t column, std::span<Text> fields, std::span<uint8_t> quoted);

 private:
  Text without_quotes(Text field);

  Signs signs_;
  size_t columns_;
  bool keeps_empty_rows_;

  const char* text_ = nullptr;
  size_t rows_ = 0;
  Buffer stops_;   // Where each field ends, row by row.
  Buffer starts_;  // Of each row, and of the next.
  bool has_quotes_ = false;
  bool has_doubled_quotes_ = false;
  Arena undoubled_;
};

}  // namespace sqlc::csv
