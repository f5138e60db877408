#pragma once

#include <arrow/io/interfaces.h>
#include <parquet/metadata.h>

#include "runtime/io/arrow/parquet_values.h"
#include "runtime/io/text_list.h"

namespace sqlc {

// Adds the entries of a chunk's dictionary page, and reads no other. False if they are too many,
// or if the footer does not say that they are all the chunk's values.
bool list_dictionary(arrow::io::RandomAccessFile& file, const parquet::ColumnChunkMetaData& chunk,
                     const parquet::ColumnDescriptor& column, const ParquetType& type,
                     TextList& texts);

}  // namespace sqlc
