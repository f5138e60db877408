#include "tools/formats/record_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "tools/formats/line_writer.h"

namespace sqlc {
namespace {

class RecordWriter final : public BlockWriter {
 public:
  RecordWriter(const Schema& schema, ByteSink sink) : sink_(std::move(sink)) {
    size_t width = 0;
    for (const Field& field : schema) {
      append_printable(labels_.emplace_back(), field.name);
      width = std::max(width, display_width(labels_.back()));
    }
    for (std::string& label : labels_) label.append(width - display_width(label), ' ');
  }

  size_t block_rows() const override { return rows_of_line_block(labels_.size()); }
  void finish() override {}

  // A row's number is not known before the blocks ahead of it have gone out.
  Emit encode(RowBlock block) override {
    return [this, block = std::move(block)] {
      for (const OwnedBatch& batch : block) print(batch);
    };
  }

 private:
  void print(const OwnedBatch& batch) {
    std::vector<Cells> columns(labels_.size());
    for (const auto& [values, cells] : std::views::zip(batch.columns, columns))
      Spelling{"NULL", append_printable}.spell(values, 0, batch.rows, cells);
    std::string text;
    for (size_t row = 0; row < batch.rows; ++row) {
      fmt::format_to(std::back_inserter(text), "-[ row {} ]-\n", ++rows_);
      for (const auto& [label, cells] : std::views::zip(labels_, columns))
        fmt::format_to(std::back_inserter(text), "{} | {}\n", label, cells[row]);
    }
    sink_(text);
  }

  ByteSink sink_;
  std::vector<std::string> labels_;
  uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<BlockWriter> make_record_writer(const Schema& schema, ByteSink sink) {
  return std::make_unique<RecordWriter>(schema, std::move(sink));
}

}  // namespace sqlc
