#pragma once

#include <fmt/format.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/io/arrow/parquet_values.h"
#include "runtime/io/arrow/support.h"
#include "runtime/io/file_list.h"
#include "runtime/io/pruning.h"

namespace sqlc {

// What one version of a Parquet file says of its columns and row groups.
struct ParquetFooter {
  struct Column {
    int leaf = -1;
    std::optional<ParquetType> type;  // Nothing if it cannot be read.
  };

  explicit ParquetFooter(ListedFile file);

  int groups() const { return static_cast<int>(group_rows.size()); }
  ValueBounds bounds(int group, size_t column) const;
  std::optional<Type> recorded_type(std::string_view column) const;

  ListedFile listed;
  std::shared_ptr<parquet::FileMetaData> metadata;
  Schema schema;
  std::vector<Column> columns;
  std::vector<uint64_t> group_rows;
  bool bounds_ignore_nans = true;

 private:
  void read_columns();
  void read_row_counts();
};

parquet::ReaderProperties reader_properties();

// Reports libparquet's exceptions as Diagnostics that name the file, and the column if there is
// one.
template <typename Action>
auto decoding(std::string_view path, std::string_view column, Action action) {
  try {
    return action();
  } catch (const Diagnostic&) {
    throw;
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const parquet::ParquetStatusException*>(&error);
    if (failure != nullptr && failure->status().IsOutOfMemory()) check(failure->status(), path);
    const std::string_view cause = error.what();
    throw Diagnostic(ErrorKind::kIo, {}, "{}: cannot read {}: {}", path,
                     column.empty() ? "it as Parquet" : fmt::format("column '{}'", column),
                     cause.substr(0, cause.find('\n')));
  }
}

}  // namespace sqlc
