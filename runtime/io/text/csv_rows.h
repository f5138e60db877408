#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runtime/io/text/csv_layout.h"
#include "runtime/io/text/csv_splitter.h"
#include "runtime/io/text/text_blocks.h"

namespace sqlc {

// Cuts blocks into fields, some rows at a time.
class CsvRows {
 public:
  struct Column {
    std::span<const Text> fields;     // Padded, and without an address if they are NULL.
    std::span<const uint8_t> quoted;  // For each field, unless none is.
  };

  // Both must outlive it.
  CsvRows(const CsvLayout& layout, const CsvOptions& options);

  // Takes up to `max_rows` from the front of `rest`, which is in the block. Returns how many of
  // them are not skipped.
  size_t take(const TextBlock& block, std::string_view& rest, size_t max_rows);
  // The spans are valid until the next call, and the texts until the next `take`.
  Column column(size_t index);

 private:
  struct Field {
    Text text;
    bool quoted;
  };

  size_t parse(const TextBlock& block, std::string_view& rest, size_t max_rows);
  bool is_skipped(std::span<const Field> row) const;

  const CsvLayout& layout_;
  const CsvOptions& options_;
  csv::Splitter splitter_;
  // Row by row, if the first row is not an ordinary one. Their text is copied.
  std::vector<Field> parsed_;
  Buffer copies_;

  std::vector<Text> fields_;
  std::vector<uint8_t> quoted_;
};

// As RowSyntax::whole_rows.
size_t whole_csv_rows(std::string_view text, csv::Signs signs);

}  // namespace sqlc
