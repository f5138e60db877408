#include "runtime/io/arrow/snappy_pages.h"

#include <arrow/buffer.h>
#include <parquet/column_page.h>
#include <parquet/exception.h>

#include <algorithm>

#include "runtime/io/snappy.h"
#include "runtime/memory/buffer.h"

namespace sqlc {
namespace {

// libparquet reads the headers and checks the sums, and is told that nothing is compressed.
class SnappyPages final : public parquet::PageReader {
 public:
  explicit SnappyPages(std::unique_ptr<parquet::PageReader> stored) : stored_(std::move(stored)) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    stored_->set_data_page_filter(data_page_filter_);
    std::shared_ptr<parquet::Page> page = stored_->NextPage();
    if (const auto* words = dynamic_cast<const parquet::DictionaryPage*>(page.get())) {
      return std::make_shared<parquet::DictionaryPage>(decode(*page, 0), words->num_values(),
                                                       words->encoding(), words->is_sorted());
    }
    if (const auto* v1 = dynamic_cast<const parquet::DataPageV1*>(page.get())) {
      return std::make_shared<parquet::DataPageV1>(
          decode(*page, 0), v1->num_values(), v1->encoding(), v1->definition_level_encoding(),
          v1->repetition_level_encoding(), v1->uncompressed_size());
    }
    const auto* v2 = dynamic_cast<const parquet::DataPageV2*>(page.get());
    if (v2 == nullptr || !v2->is_compressed()) return page;
    const int32_t definitions = v2->definition_levels_byte_length();
    const int32_t repetitions = v2->repetition_levels_byte_length();
    return std::make_shared<parquet::DataPageV2>(
        decode(*page, int64_t{definitions} + repetitions), v2->num_values(), v2->num_nulls(),
        v2->num_rows(), v2->encoding(), definitions, repetitions, v2->uncompressed_size());
  }

  void set_max_page_header_size(uint32_t size) override { stored_->set_max_page_header_size(size); }

 private:
  // The first `plain` bytes are not compressed. The result is valid until the next page.
  std::shared_ptr<arrow::Buffer> decode(const parquet::Page& page, int64_t plain) {
    if (plain < 0 || plain > page.size()) throw parquet::ParquetException("a page ends early");
    const std::span block(page.data() + plain, page.data() + page.size());
    if (block.empty()) return page.buffer();
    const std::optional<size_t> length = snappy_length(block);
    const size_t bytes = plain + length.value_or(0);
    if (decoded_.data() == nullptr || decoded_.size() < bytes) decoded_ = Buffer(bytes);
    uint8_t* const values = std::copy_n(page.data(), plain, decoded_.as<uint8_t>());
    if (!length || !decode_snappy(block, {values, *length})) {
      throw parquet::ParquetException("a page's Snappy data is damaged");
    }
    return arrow::Buffer::Wrap(decoded_.as<const uint8_t>(), bytes);
  }

  std::unique_ptr<parquet::PageReader> stored_;
  Buffer decoded_;
};

}  // namespace

std::unique_ptr<parquet::PageReader> open_snappy_pages(
    std::shared_ptr<arrow::io::RandomAccessFile> file, const parquet::ColumnChunkMetaData& chunk,
    const parquet::ColumnDescriptor& column, parquet::ReaderProperties properties) {
  int64_t start = chunk.data_page_offset();
  if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
    start = std::min(start, chunk.dictionary_page_offset());
  }
  const int64_t bytes = chunk.total_compressed_size();
  if (start < 0 || bytes < 0 || bytes > file->GetSize().ValueOr(0) - start) {
    throw parquet::ParquetException("a column lies outside the file");
  }
  return std::make_unique<SnappyPages>(parquet::PageReader::Open(
      properties.GetStream(std::move(file), start, bytes), chunk.num_values(),
      parquet::Compression::UNCOMPRESSED, properties, column));
}

}  // namespace sqlc
