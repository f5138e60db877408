#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/io/file_option.h"
#include "runtime/io/text/text_typing.h"

namespace sqlc {

// The options of read_csv. What is left unset is found from the file.
struct CsvOptions {
  // Throws a Diagnostic without a place for an unknown name or a bad value.
  static CsvOptions parse(const FileOptions& options);

  std::optional<char> separator;
  std::optional<char> quote = '"';
  std::optional<char> escape;
  std::optional<bool> header;
  std::optional<size_t> skipped_lines;
  std::optional<std::string> null_text;
  std::optional<std::string> encoding;
  Conventions conventions;
  std::vector<std::string> text_columns;
  bool all_text = false;
  std::optional<bool> keep_empty_rows;
};

}  // namespace sqlc
