#include "tools/formats/formats.h"

#include "tools/formats/aligned_writer.h"
#include "tools/formats/line_writer.h"
#include "tools/formats/record_writer.h"

namespace sqlc {

std::optional<OutputFormat> print_format_named(std::string_view name) {
  for (const auto& [known, format] : kPrintFormats) {
    if (known == name) return format;
  }
  return std::nullopt;
}

std::string_view name_of(OutputFormat format) {
  for (const auto& [name, known] : kPrintFormats) {
    if (known == format) return name;
  }
  return "parquet";
}

std::unique_ptr<BlockWriter> make_printer(const Schema& schema, OutputFormat format,
                                          ByteSink sink) {
  switch (format) {
    case OutputFormat::kCsv:
      return make_line_writer(csv_lines(schema), std::move(sink));
    case OutputFormat::kTsv:
      return make_line_writer(tsv_lines(schema), std::move(sink));
    case OutputFormat::kJson:
      return make_line_writer(json_array(schema), std::move(sink));
    case OutputFormat::kJsonLines:
      return make_line_writer(json_lines(schema), std::move(sink));
    case OutputFormat::kMarkdown:
      return make_markdown_writer(schema, std::move(sink));
    case OutputFormat::kLine:
      return make_record_writer(schema, std::move(sink));
    default:
      return make_table_writer(schema, std::move(sink));
  }
}

}  // namespace sqlc
