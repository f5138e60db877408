#include "runtime/io/arrow/parquet_dictionary.h"

#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/encoding.h>
#include <parquet/exception.h>

#include <algorithm>
#include <vector>

#include "runtime/io/arrow/support.h"

namespace sqlc {
namespace {

bool is_dictionary_code(parquet::Encoding::type encoding) {
  return encoding == parquet::Encoding::PLAIN_DICTIONARY ||
         encoding == parquet::Encoding::RLE_DICTIONARY;
}

// A writer whose dictionary grows too large goes on with other pages.
bool has_only_codes(const parquet::ColumnChunkMetaData& chunk) {
  if (!chunk.encoding_stats().empty()) {
    return std::ranges::all_of(chunk.encoding_stats(), [](const auto& pages) {
      return pages.page_type == parquet::PageType::DICTIONARY_PAGE ||
             is_dictionary_code(pages.encoding);
    });
  }
  // This list also has the encodings of the levels. A PLAIN in it may be that of any page.
  return !chunk.encodings().empty() && std::ranges::all_of(chunk.encodings(), [](auto encoding) {
    return is_dictionary_code(encoding) || encoding == parquet::Encoding::RLE ||
           encoding == parquet::Encoding::BIT_PACKED;
  });
}

}  // namespace

bool list_dictionary(arrow::io::RandomAccessFile& file, const parquet::ColumnChunkMetaData& chunk,
                     const parquet::ColumnDescriptor& column, const ParquetType& type,
                     TextList& texts) {
  constexpr int64_t kLargestPage = 256 << 10;
  const int64_t start = chunk.dictionary_page_offset();
  const int64_t bytes = chunk.data_page_offset() - start;
  if (start <= 0 || bytes <= 0 || bytes > kLargestPage || !has_only_codes(chunk)) return false;

  PARQUET_ASSIGN_OR_THROW(const auto stored, file.ReadAt(start, bytes));
  const auto pages = parquet::PageReader::Open(std::make_shared<arrow::io::BufferReader>(stored),
                                               chunk.num_values(), chunk.compression(),
                                               parquet::ReaderProperties(budget_pool()), column);
  const auto page = std::dynamic_pointer_cast<parquet::DictionaryPage>(pages->NextPage());
  if (!page || page->num_values() < 0 || page->num_values() > page->size() ||
      !texts.admits(chunk.num_values(), page->num_values())) {
    return false;
  }

  std::vector<parquet::ByteArray> entries(page->num_values());
  const auto decoder = parquet::MakeTypedDecoder<parquet::ByteArrayType>(parquet::Encoding::PLAIN);
  decoder->SetData(page->num_values(), page->data(), page->size());
  if (decoder->Decode(entries.data(), page->num_values()) != page->num_values()) return false;
  std::vector<Text> converted(entries.size());
  Arena unused;
  convert(type, entries, {converted.data(), unused});
  for (const Text& text : converted) texts.add(text.view());
  return true;
}

}  // namespace sqlc
