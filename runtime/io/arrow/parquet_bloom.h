#pragma once

#include <parquet/file_reader.h>

#include "runtime/io/arrow/parquet_values.h"
#include "runtime/storage/scan_predicate.h"

namespace sqlc {

// Whether the predicate asks for one value, and the column chunk has a Bloom filter that lacks it.
bool bloom_filter_rejects(parquet::ParquetFileReader& file, int group, int leaf,
                          const ParquetType& type, const ScanPredicate& predicate);

}  // namespace sqlc
