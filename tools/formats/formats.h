#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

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

// All but Parquet, by the names that users give them.
inline constexpr auto kPrintFormats = std::to_array<std::pair<std::string_view, OutputFormat>>({
    {"table", OutputFormat::kTable},
    {"csv", OutputFormat::kCsv},
    {"tsv", OutputFormat::kTsv},
    {"json", OutputFormat::kJson},
    {"jsonl", OutputFormat::kJsonLines},
    {"markdown", OutputFormat::kMarkdown},
    {"line", OutputFormat::kLine},
});

std::optional<OutputFormat> print_format_named(std::string_view name);
std::string_view name_of(OutputFormat format);

constexpr bool is_for_people(OutputFormat format) {
  using enum OutputFormat;
  return format == kTable || format == kMarkdown || format == kLine;
}

// Prints a result in any format but Parquet. Files have writers of their own, in file_output.h.
std::unique_ptr<BlockWriter> make_printer(const Schema& schema, OutputFormat format, ByteSink sink);

}  // namespace sqlc
