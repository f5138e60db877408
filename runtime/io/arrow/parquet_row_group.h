#pragma once

#include <memory>
#include <vector>

#include "runtime/io/arrow/parquet_footer.h"
#include "runtime/io/data_file.h"

namespace sqlc {

struct RowGroupRequest {
  std::vector<size_t> columns;
  std::vector<ScanPredicate> predicates;
  std::vector<StreamedFacts> claimed;  // For each of the columns, or for none.
};

// The footer must outlive the part, which opens the file only when it is first read.
std::unique_ptr<FilePart> read_row_group(const ParquetFooter& footer, int group,
                                         std::shared_ptr<const RowGroupRequest> request);

}  // namespace sqlc
