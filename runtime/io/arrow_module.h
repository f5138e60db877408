#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/io/block_writer.h"
#include "runtime/io/byte_source.h"
#include "runtime/io/data_file.h"
#include "runtime/memory/shared_budget.h"
#include "runtime/scheduler/activity.h"

namespace sqlc {

struct ParquetSettings {
  std::string codec = "snappy";  // By Arrow's name.
  size_t row_group_rows = 122880;
  Schema partition_columns;  // Their values are in the names of folders, and their types here.
};

// All that needs Arrow. Its libraries take longer to load than a small query takes to run, so this
// is a module of its own, with its own copy of the runtime's code and thread-local variables.
class ArrowModule {
 public:
  static constexpr const char* kFileName = "libsqlc_arrow.so";

  // Loads it on first use, from sqlc's folder of libraries.
  static const ArrowModule& get();
  // For a program that lies apart from sqlc: the dynamic loader is to find it instead.
  static void search_like_a_library();

  virtual DataFiles read_parquet(std::span<const ListedFile> files, const FileOptions& options,
                                 Activity& activity) const = 0;
  // Decompressed as its name tells, and turned into UTF-8. The file must outlive the result.
  virtual std::unique_ptr<ByteSource> decode(const ListedFile& file,
                                             const std::optional<std::string>& encoding) const = 0;
  // The schema's names are distinct.
  virtual std::unique_ptr<BlockWriter> write_parquet(const Schema& schema,
                                                     const ParquetSettings& settings,
                                                     ByteSink sink) const = 0;
  // A whole stream of the codec. Several of them end to end read as one.
  virtual std::string compress(const std::string& codec, std::string_view bytes) const = 0;

 protected:
  ~ArrowModule() = default;
};

// Null for a host of another release.
extern "C" [[gnu::visibility("default")]] const ArrowModule* sqlc_start_arrow_module(
    const char* host_version, memory_budget::Shared budget);

}  // namespace sqlc
