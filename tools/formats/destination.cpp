#include "tools/formats/destination.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdlib>
#include <ranges>
#include <utility>

#include "runtime/io/file_list.h"

namespace sqlc {
namespace {

using Options = std::vector<KnownOption<Destination>>;

struct Extension {
  OutputFormat format;
  std::string_view text;
};

// sqlc writes the first extension of a format, and takes an extension for its first format.
constexpr auto kExtensions = std::to_array<Extension>({
    {OutputFormat::kParquet, ".parquet"},
    {OutputFormat::kCsv, ".csv"},
    {OutputFormat::kTsv, ".tsv"},
    {OutputFormat::kJsonLines, ".jsonl"},
    {OutputFormat::kJsonLines, ".ndjson"},
    {OutputFormat::kJson, ".json"},
    {OutputFormat::kMarkdown, ".md"},
    {OutputFormat::kTable, ".txt"},
    {OutputFormat::kLine, ".txt"},
});

OutputFormat format_of_option(GivenOption given) {
  const std::string name = absl::AsciiStrToLower(given.value);
  if (name == "parquet") return OutputFormat::kParquet;
  if (name == "ndjson") return OutputFormat::kJsonLines;
  const std::optional<OutputFormat> format = print_format_named(name);
  given.require(format.has_value(),
                fmt::format("{} or parquet", fmt::join(std::views::keys(kPrintFormats), ", ")));
  return *format;
}

OutputFormat choose_format(const Destination& to, const FileOptions& options) {
  const std::optional<OutputFormat> implied = format_of_file(to.path);
  if (const auto given = options.find("format"); given != options.end()) {
    const OutputFormat format = format_of_option({given->first, given->second});
    // DuckDB calls JSON Lines json.
    const bool means_lines = format == OutputFormat::kJson && implied == OutputFormat::kJsonLines;
    return means_lines ? *implied : format;
  }
  if (implied) return *implied;
  if (!to.partition_columns.empty()) return OutputFormat::kParquet;
  throw Diagnostic(ErrorKind::kBind, {}, "the name '{}' does not tell a format", to.path)
      .advise("end it in .parquet, .csv or .jsonl, or give the option FORMAT");
}

void set_codec(Destination& to, GivenOption given) {
  const std::string name = absl::AsciiStrToLower(given.value);
  if (to.format == OutputFormat::kParquet) {
    given.one_of({"snappy", "zstd", "gzip", "lz4", "brotli", "none", "uncompressed"});
  } else {
    given.one_of({"gzip", "zstd", "bz2", "none", "uncompressed"});
  }
  to.codec = name == "none" ? "uncompressed" : name == "lz4" ? "lz4_raw" : name;
}

void set_separator(Destination& to, GivenOption given) {
  to.csv.separator = given.character();
  given.require(std::string_view(",;|\t").contains(to.csv.separator), "',', ';', '|' or a tab");
}

Options options_of(OutputFormat format) {
  Options options = {
      {{"format"}, [](Destination&, GivenOption) {}},
      {{"partition_by"}, [](Destination&, GivenOption) {}},
      {{"overwrite"}, [](Destination& to, GivenOption given) { to.overwrite = given.boolean(); }},
      {{"compression", "codec"}, set_codec},
  };
  if (format == OutputFormat::kParquet) {
    options.push_back({{"row_group_size"}, [](Destination& to, GivenOption given) {
                         to.row_group_rows = given.count("rows");
                         given.require(to.row_group_rows > 0, "a number above 0");
                       }});
  } else if (format == OutputFormat::kCsv || format == OutputFormat::kTsv) {
    options.append_range(Options{
        {{"separator", "sep", "delim", "delimiter"}, set_separator},
        {{"header"}, [](Destination& to, GivenOption given) { to.csv.header = given.boolean(); }},
        {{"escape_formulas"},
         [](Destination& to, GivenOption given) { to.csv.escape_formulas = given.boolean(); }},
    });
  }
  return options;
}

// Readers know that text is compressed only by the file's name.
void settle_codec(Destination& to) {
  const std::string implied = compression_of(to.path);
  const bool is_parquet = to.format == OutputFormat::kParquet;
  if (to.partition_columns.empty()) {
    if (is_parquet ? implied != "uncompressed" : !to.codec.empty() && to.codec != implied) {
      throw Diagnostic(ErrorKind::kBind, {}, "the name '{}' does not fit the compression", to.path)
          .advise("compressed text ends in .gz, .zst or .bz2, and Parquet in none of them");
    }
    if (!is_parquet) to.codec = implied;
  }
  if (!is_parquet && to.codec == "uncompressed") to.codec.clear();
}

}  // namespace

Destination Destination::of(std::string path, const FileOptions& options,
                            std::vector<size_t> partition_columns) {
  if (path.empty() || path.contains('\0')) {
    throw Diagnostic(ErrorKind::kBind, {}, "the path is empty or holds a zero byte");
  }
  // As in the path of a table.
  if (const char* home = std::getenv("HOME"); home != nullptr && path.starts_with("~/")) {
    path.replace(0, 1, home);
  }
  Destination to{.path = std::move(path), .partition_columns = std::move(partition_columns)};
  to.format = choose_format(to, options);
  if (to.format == OutputFormat::kTsv) to.csv.separator = '\t';
  apply_options(options, options_of(to.format), fmt::format("{} files", name_of(to.format)), to);
  settle_codec(to);
  const bool for_people = is_for_people(to.format);
  if (for_people && (!to.codec.empty() || !to.partition_columns.empty())) {
    throw Diagnostic(ErrorKind::kUnsupported, {}, "{} files cannot be compressed or partitioned",
                     name_of(to.format));
  }
  return to;
}

std::string Destination::extension() const {
  std::string plain(std::ranges::find(kExtensions, format, &Extension::format)->text);
  if (format == OutputFormat::kParquet || codec.empty()) return plain;
  return plain + (codec == "gzip" ? ".gz" : codec == "zstd" ? ".zst" : ".bz2");
}

std::optional<OutputFormat> format_of_file(const std::string& path) {
  const auto* found = std::ranges::find(kExtensions, data_extension(path), &Extension::text);
  return found != kExtensions.end() ? std::optional(found->format) : std::nullopt;
}

}  // namespace sqlc
