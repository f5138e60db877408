#pragma once

#include <arrow/csv/parser.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/io/arrow/csv_layout.h"
#include "runtime/io/arrow/text_blocks.h"
#include "runtime/io/csv_splitter.h"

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
  void parse(const TextBlock& block, std::string_view& rest, size_t max_rows);
  size_t find_skipped_rows();
  void read_parsed(size_t column);

  const CsvLayout& layout_;
  const CsvOptions& options_;
  csv::Splitter splitter_;
  std::optional<arrow::csv::BlockParser> parser_;  // If the first row is not an ordinary one.
  std::vector<uint8_t> skipped_;                   // For each row of the parser.
  std::vector<Text> fields_;
  std::vector<uint8_t> quoted_;
};

// As RowSyntax::whole_rows.
size_t whole_csv_rows(std::string_view text, const CsvLayout& layout, std::string_view path);

}  // namespace sqlc
