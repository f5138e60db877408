#include "tools/formats/file_output.h"

#include <functional>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/io/arrow_module.h"
#include "runtime/storage/arrays.h"
#include "runtime/types/text_form.h"
#include "runtime/types/utf8.h"
#include "runtime/types/valid_utf8.h"
#include "tools/formats/csv_file_writer.h"
#include "tools/formats/escapes.h"
#include "tools/formats/line_writer.h"
#include "tools/formats/partitioned_writer.h"

namespace sqlc {
namespace {

// The texts mostly lie end to end, and one long stretch is quicker to test than each of them.
bool is_all_ascii(const OwnedColumn& column) {
  const BatchColumn view = column.view();
  const auto* texts = static_cast<const Text*>(view.values);
  Text stretch{};
  for (size_t row = 0; row < column.rows(); ++row) {
    if (!is_valid(view.validity, row)) continue;
    if (texts[row].data == stretch.data + stretch.size) {
      stretch.size += texts[row].size;
    } else if (!utf8::is_ascii(std::exchange(stretch, texts[row]).view())) {
      return false;
    }
  }
  return utf8::is_ascii(stretch.view());
}

// A cast from BINARY can put any bytes in a STRING, but no reader would take such a file.
class Utf8Check final : public BlockWriter {
 public:
  Utf8Check(Schema schema, std::unique_ptr<BlockWriter> writer)
      : schema_(std::move(schema)), writer_(std::move(writer)) {}

  size_t block_rows() const override { return writer_->block_rows(); }
  void finish() override { writer_->finish(); }

  Emit encode(RowBlock block) override {
    for (const OwnedBatch& batch : block) {
      for (size_t column = 0; column < schema_.size(); ++column) {
        if (schema_[column].type == TypeId::kString) check(batch.columns[column], schema_[column]);
      }
    }
    return writer_->encode(std::move(block));
  }

 private:
  static void check(const OwnedColumn& column, const Field& field) {
    if (is_all_ascii(column)) return;
    for (size_t row = 0; row < column.rows(); ++row) {
      const Scalar value = column.at(row);
      if (value.null || is_utf8(value.text.view())) continue;
      throw Diagnostic(ErrorKind::kIo, {}, "column '{}' holds {}, which is not UTF-8", field.name,
                       short_literal(TypeId::kBinary, value))
          .advise("cast it to BINARY");
    }
  }

  Schema schema_;
  std::unique_ptr<BlockWriter> writer_;
};

}  // namespace

std::unique_ptr<BlockWriter> FileOutput::open(Schema schema) {
  make_names_distinct(schema);
  std::unique_ptr<BlockWriter> writer = open_destination(schema);
  if (is_for_people(destination_.format)) return writer;
  return std::make_unique<Utf8Check>(std::move(schema), std::move(writer));
}

std::unique_ptr<BlockWriter> FileOutput::open_destination(const Schema& schema) {
  if (destination_.partition_columns.empty()) {
    StagedFile& file = file_.emplace(destination_.path);
    return open_file(schema, {}, std::bind_front(&StagedFile::write, &file));
  }
  const StagedFolder& folder = folder_.emplace(destination_.path, destination_.overwrite);
  return make_partitioned_writer(schema,
                                 {.keys = destination_.partition_columns,
                                  .root = folder.draft(),
                                  .extension = destination_.extension(),
                                  .names_tell_types = destination_.format != OutputFormat::kParquet,
                                  .most_block_bytes = memory_limit_ / 32},
                                 std::bind_front(&FileOutput::open_file, this));
}

void FileOutput::commit() {
  if (file_) file_->commit();
  if (folder_) folder_->commit();
}

std::unique_ptr<BlockWriter> FileOutput::open_file(const Schema& stored, const Schema& in_folders,
                                                   ByteSink sink) {
  const std::string& codec = destination_.codec;
  switch (destination_.format) {
    case OutputFormat::kParquet: {
      ParquetSettings settings{.partition_columns = in_folders};
      if (!codec.empty()) settings.codec = codec;
      settings.row_group_rows = destination_.row_group_rows.value_or(settings.row_group_rows);
      return ArrowModule::get().write_parquet(stored, settings, std::move(sink));
    }
    case OutputFormat::kCsv:
    case OutputFormat::kTsv:
      return make_csv_file_writer(stored, destination_.csv, codec, std::move(sink));
    case OutputFormat::kJson:
      return make_line_writer(for_json_file(json_array(stored)), std::move(sink), codec);
    case OutputFormat::kJsonLines:
      return make_line_writer(for_json_file(json_lines(stored)), std::move(sink), codec);
    default:
      return make_printer(stored, destination_.format, std::move(sink));
  }
}

}  // namespace sqlc
