#pragma once

#include <parquet/file_reader.h>

#include "runtime/io/arrow/parquet_values.h"
#include "runtime/storage/scan_predicate.h"

namespace sqlc {

// Whether the predicate asks for a few values, and the chunk has a Bloom filter that lacks them.
bool bloom_filter_rejects(parquet::ParquetFileReader& file, int group, int leaf,
                          const ParquetType& type, const ScanPredicate& predicate);

}  // namespace sqlc
