#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/io/file_option.h"
#include "tools/formats/csv_file_writer.h"
#include "tools/formats/formats.h"

namespace sqlc {

// Where rows are to be written, and how.
struct Destination {
  // With the options of COPY ... TO. Throws a Diagnostic without a place if they do not fit.
  static Destination of(std::string path, const FileOptions& options,
                        std::vector<size_t> partition_columns = {});

  // Of the files in partitions, as in ".csv.gz".
  std::string extension() const;

  std::string path;
  OutputFormat format = OutputFormat::kParquet;
  std::string codec;  // By Arrow's name. Empty for the format's usual one, which for text is none.
  CsvStyle csv;
  std::optional<size_t> row_group_rows;
  std::vector<size_t> partition_columns;
  bool overwrite = false;
};

// The format that a file's name implies.
std::optional<OutputFormat> format_of_file(const std::string& path);

}  // namespace sqlc
