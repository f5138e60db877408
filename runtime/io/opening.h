#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/io/file_set.h"

namespace sqlc {

// The files are of one format.
DataFiles open_data_files(std::span<const ListedFile> listed, const FileOptions& options);

// Opening CSV or JSON reads all of it. So this gives the set that it gave for the same files and
// options a short while ago, if nothing has touched them since.
std::shared_ptr<const FileSet> open_file_set(std::vector<ListedFile> listed,
                                             const FileOptions& options);

}  // namespace sqlc
