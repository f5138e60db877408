#pragma once

#include "runtime/io/arrow_module.h"

namespace sqlc {

DataFiles open_parquet(std::span<const ListedFile> files, const FileOptions& options);
std::unique_ptr<ByteSource> decode_file(const ListedFile& file,
                                        const std::optional<std::string>& encoding);

std::unique_ptr<BlockWriter> make_parquet_writer(const Schema& schema,
                                                 const ParquetSettings& settings, ByteSink sink);

// The key in a Parquet footer that holds the name of a column's type, if Parquet cannot say it or
// the column is one of partitions.
inline std::string type_key(std::string_view column) { return "sqlc.type." + std::string(column); }

}  // namespace sqlc
