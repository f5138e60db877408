#pragma once

#include <memory>
#include <string>

#include "runtime/io/block_writer.h"

namespace sqlc {

struct CsvStyle {
  char separator = ',';
  bool header = true;
  bool escape_formulas = false;
};

// Writes CSV that reads back as it was, by the rules in runtime/io/text/csv_quoting.h.
std::unique_ptr<BlockWriter> make_csv_file_writer(const Schema& schema, CsvStyle style,
                                                  std::string codec, ByteSink sink);

}  // namespace sqlc
