#pragma once

#include <cstdint>
#include <memory>

#include "runtime/io/block_writer.h"

namespace sqlc {

enum class OutputFormat : uint8_t {
  kTable,
  kCsv,
  kTsv,
  kJson,
  kJsonLines,
  kMarkdown,
  kLine,
  kParquet
};

constexpr bool is_for_people(OutputFormat format) {
  using enum OutputFormat;
  return format == kTable || format == kMarkdown || format == kLine;
}

// Prints a result in any format but Parquet. Files have writers of their own, in file_output.h.
std::unique_ptr<BlockWriter> make_printer(const Schema& schema, OutputFormat format, ByteSink sink);

}  // namespace sqlc
