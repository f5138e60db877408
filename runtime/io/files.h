#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/storage/table.h"

namespace sqlc {

enum class FileFormat : uint8_t { kByExtension, kParquet, kCsv, kJson };

struct FileRequest {
  std::string path;  // A file, a folder or a glob.
  FileFormat format = FileFormat::kByExtension;
  std::map<std::string, std::string> options;  // With names in lower case.
  std::string folder;  // Where a relative path starts. Empty for the working folder of the moment.

  bool operator==(const FileRequest&) const = default;
};

// Empty if it has been removed.
std::string working_folder();

// Throws a Diagnostic without a place in the SQL if the files cannot be read.
std::shared_ptr<const StreamedTable> open_files(const FileRequest& request);

// What `open_files` made the table from, if it made it.
std::optional<FileRequest> request_of(const Table& table);

struct NamedPath {
  std::string name;
  std::string path;
};

// The tables that `--data PATH` or `--data NAME=PATH` stands for.
std::vector<NamedPath> find_data_tables(const std::string& argument);

}  // namespace sqlc
