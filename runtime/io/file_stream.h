#pragma once

#include <memory>
#include <vector>

#include "runtime/io/file_set.h"

namespace sqlc {

// As StreamedTable::open, or with the facts of each of the columns, as Claims::open. The predicates
// test text even where batches have codes.
std::unique_ptr<TableStream> open_stream(std::shared_ptr<const FileSet> set,
                                         std::vector<size_t> columns,
                                         std::vector<ScanPredicate> predicates,
                                         std::vector<StreamedFacts> claimed = {});

}  // namespace sqlc
