#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/io/block_writer.h"
#include "tools/formats/spelling.h"

// The formats in which a row's text depends on no other row.
namespace sqlc {

struct LineFormat {
  Spelling spelling;
  std::string opening;
  std::vector<std::string> before_cell;  // For each column.
  std::string row_end;
  std::string between_rows;
  std::string closing;
  std::optional<std::string> without_rows;  // All of an empty result, if that is not `opening`.
  std::optional<std::string> null_row;      // The text of a row of nothing but NULLs.
};

// Fewer for a wide table, whose blocks would be too few to share among workers.
size_t rows_of_line_block(size_t columns);

LineFormat csv_lines(const Schema& schema);
// Without a header.
LineFormat csv_rows(const Schema& schema, Escape escape, char separator);
LineFormat tsv_lines(const Schema& schema);
LineFormat json_lines(const Schema& schema);
LineFormat json_array(const Schema& schema);
// JSON whose strings read back as strings, even if they all look like dates.
LineFormat for_json_file(LineFormat json);

// Compresses with a codec of Arrow's, if one is named.
std::unique_ptr<BlockWriter> make_line_writer(LineFormat format, ByteSink sink,
                                              std::string codec = "");

}  // namespace sqlc
