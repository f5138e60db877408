#pragma once

#include "runtime/io/data_file.h"

namespace sqlc {

DataFiles open_csv(std::span<const ListedFile> files, const FileOptions& options);
DataFiles open_json(std::span<const ListedFile> files, const FileOptions& options);

}  // namespace sqlc
