#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/io/text/csv_options.h"
#include "runtime/io/text/csv_syntax.h"
#include "runtime/io/text/text_blocks.h"

namespace sqlc {

// Where the table is in a CSV file, and how its fields are written.
struct CsvLayout {
  // Which quotes say that a field is text; see csv_quoting.h.
  enum class Quoting : uint8_t { kSaysNothing, kIfNeedless, kAlways };

  // From the first lines of the file.
  static CsvLayout find(const TextBlock& start, const CsvOptions& options);

  // Whether the quotes around a field say that it is text.
  bool quotes_mark(std::string_view field) const;

  csv::Signs signs;
  bool space_after_separator = false;  // As in `a, b, c`.
  Quoting quoting = Quoting::kSaysNothing;
  bool is_exact = false;
  bool keeps_empty_rows = false;
  size_t data_offset = 0;          // Of the first row after any titles and the header.
  std::vector<std::string> names;  // One for each field of a row; empty where there is none.
};

}  // namespace sqlc
