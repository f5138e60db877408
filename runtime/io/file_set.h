#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/io/data_file.h"
#include "runtime/storage/table.h"

namespace sqlc {

// Versions of some files, seen as one table. Columns are matched by name, and partition folders
// add theirs at the end.
struct FileSet {
  // Where one file gets a column of the table from.
  struct Source {
    std::optional<size_t> column;  // Of the file. Its type may be narrower than the table's.
    Value constant;                // Without one: the partition's value, or NULL.
  };

  FileSet(std::vector<ListedFile> listed_files, DataFiles opened_files);

  std::vector<ListedFile> listed;
  DataFiles files;
  Schema schema;
  std::vector<std::vector<Source>> sources;  // By file, then by column of the table.
  uint64_t rows = 0;
};

// Appends `rows` values of a file's column to a column of the same or a wider type.
void append_widened(const BatchColumn& values, Type type, size_t rows, OwnedColumn& wider);

}  // namespace sqlc
