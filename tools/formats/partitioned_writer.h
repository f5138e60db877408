#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/io/block_writer.h"

namespace sqlc {

// Makes the writer of one file, which has the `stored` columns while its folders have the others.
using OpenPartition = std::function<std::unique_ptr<BlockWriter>(
    const Schema& stored, const Schema& in_folders, ByteSink sink)>;

struct Partitioning {
  std::vector<size_t> keys;
  std::filesystem::path root;
  std::string extension;
  bool names_tell_types = false;  // Of the keys, for a format that has no place for them.
  size_t most_block_bytes = 0;    // Of the rows that one partition encodes at a time.
};

// Writes one file for each combination of the key columns' values, in Hive's folders.
std::unique_ptr<BlockWriter> make_partitioned_writer(const Schema& schema,
                                                     Partitioning partitioning, OpenPartition open);

}  // namespace sqlc
