#pragma once

#include <parquet/column_reader.h>

#include <memory>
#include <span>

#include "runtime/io/arrow/parquet_values.h"
#include "runtime/storage/batch.h"

namespace sqlc {

// Decodes one column of one row group. Damage is reported as a ParquetException.
class ChunkReader {
 public:
  // The places of consecutive rows in a batch.
  struct Rows {
    size_t begin;
    size_t end;
    std::span<const uint32_t> wanted;  // If any are listed, the others may be left undefined.

    size_t size() const { return end - begin; }
  };

  virtual ~ChunkReader() = default;

  static std::unique_ptr<ChunkReader> make(const parquet::ColumnDescriptor& column,
                                           const ParquetType& type,
                                           std::unique_ptr<parquet::PageReader> pages);

  // Goes on to a row of the chunk, without decompressing the pages in between. Returns how many
  // rows to read at most from there, which are in one page, or 0 past the last.
  virtual size_t seek(uint64_t row) = 0;
  // Reads rows of the current page. They stay valid until the next call of either function.
  virtual BatchColumn read(const Rows& rows) = 0;
};

}  // namespace sqlc
