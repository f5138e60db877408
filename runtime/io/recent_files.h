#pragma once

#include <functional>
#include <memory>
#include <span>

#include "runtime/io/file_set.h"

namespace sqlc {

// Opening CSV or JSON reads all of it. This gives what `open` gave for the same files and options a
// short while ago, if nothing has touched them since, and else calls it.
std::shared_ptr<const FileSet> reopen(std::span<const ListedFile> listed,
                                      const FileOptions& options,
                                      const std::function<std::shared_ptr<const FileSet>()>& open);

}  // namespace sqlc
