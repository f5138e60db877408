#include "sqlc/rows.h"

#include <algorithm>

#include "runtime/base/diagnostic.h"
#include "tools/api/choices.h"
#include "tools/api/conversions.h"
#include "tools/formats/fitted_writer.h"

namespace sqlc {

struct Rows::Contents : ArrowResult {
  Scalar at(uint64_t row, size_t column) const {
    const auto index = std::ranges::upper_bound(ends, row) - ends.begin();
    return batches[index]->at(batches[index]->rows() - (ends[index] - row), column);
  }

  std::vector<ColumnInfo> columns;
  std::vector<uint64_t> ends;  // The rows up to the end of each batch.
  std::optional<uint64_t> changed;
};

std::vector<ColumnInfo> api::columns_of(const Schema& schema) {
  std::vector<ColumnInfo> columns;
  columns.reserve(schema.size());
  for (const Field& field : schema) columns.push_back({field.name, field.type.name()});
  return columns;
}

Rows api::rows_of(std::optional<ArrowResult> result, std::optional<uint64_t> changed) {
  const auto contents = std::make_shared<Rows::Contents>(std::move(result).value_or(ArrowResult{}));
  contents->changed = changed;
  contents->columns = columns_of(contents->schema);
  for (uint64_t rows = 0; const ArrowBatch::Ptr& batch : contents->batches) {
    contents->ends.push_back(rows += batch->rows());
  }
  return Rows(contents);
}

std::unique_ptr<BlockWriter> api::open_printer(const Schema& schema, const PrintOptions& options,
                                               ByteSink sink, uint64_t withheld) {
  const OutputFormat format = choose(kPrintFormats, options.format);
  if (format != OutputFormat::kTable ||
      (options.width == 0 && options.rows == 0 && !options.colour)) {
    return make_printer(schema, format, std::move(sink));
  }
  return make_fitted_writer(schema, {options.width, options.rows, options.colour}, std::move(sink),
                            withheld);
}

Rows::Rows() : contents_(std::make_shared<Contents>()) {}

Rows::Rows(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

const std::vector<ColumnInfo>& Rows::columns() const { return contents_->columns; }

uint64_t Rows::size() const { return contents_->ends.empty() ? 0 : contents_->ends.back(); }

std::optional<uint64_t> Rows::changed() const { return contents_->changed; }

Datum Rows::at(uint64_t row, size_t column) const {
  if (row >= size() || column >= columns().size()) {
    throw Error(Error::Kind::kRuntime,
                fmt::format("the result has no row {}, column {}", row, column));
  }
  return api::datum_of(contents_->schema[column].type, contents_->at(row, column));
}

void Rows::export_to(ArrowArrayStream* stream) const {
  api::translating([&] { export_arrow_stream(contents_->schema, contents_->batches, *stream); });
}

std::string Rows::to_string(const PrintOptions& options) const {
  if (columns().empty()) return "";
  return api::translating([&] {
    const bool elides = options.format == "table" && options.rows > 0 && options.rows < size();
    const uint64_t withheld = elides ? size() - options.rows : 0;
    std::string text;
    const auto printer = api::open_printer(
        contents_->schema, options, [&](std::string_view part) { text += part; }, withheld);

    RowBlock block;
    OwnedBatch& shown = block.emplace_back(contents_->schema);
    shown.rows = size() - withheld;
    for (size_t column = 0; column < shown.columns.size(); ++column) {
      for (uint64_t row = 0; row < shown.rows; ++row) {
        const bool in_tail = row >= (shown.rows + 1) / 2;
        shown.columns[column].append(contents_->at(in_tail ? row + withheld : row, column));
      }
    }
    if (shown.rows > 0) printer->encode(std::move(block))();
    printer->finish();
    return text;
  });
}

}  // namespace sqlc
