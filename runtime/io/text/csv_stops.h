#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/io/text/csv_syntax.h"

// Finds where the fields and rows of padded CSV text end, 64 bytes at a time. The text starts with
// a row, and is searched only up to its first stray quote: one that neither opens or closes a whole
// field nor is doubled within it.
namespace sqlc::csv {

// The positions of the separators and line breaks outside of quotes. A CRLF stands at its CR.
struct Stops {
  // Each array has room for this many more than are wanted.
  static constexpr size_t kSlack = 128;

  uint32_t* of_fields;
  uint32_t* of_rows;
  size_t fields = 0;
  size_t rows = 0;
  bool has_quotes = false;
  bool has_doubled_quotes = false;
};

// Goes on until it has at least so many fields or so many rows.
void find_stops(std::string_view text, Signs signs, size_t fields, size_t rows, Stops& stops);

// The bytes up to the end of the last row.
size_t well_quoted_bytes(std::string_view text, Signs signs);

}  // namespace sqlc::csv
