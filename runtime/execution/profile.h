#pragma once

#include <cstdint>
#include <vector>

namespace sqlc {

struct OperatorProfile {
  uint64_t rows = 0;   // That it returned.
  double seconds = 0;  // Of the pipelines that end in it, and of finishing its state.
  // For an exchange: what went to each partition.
  std::vector<uint64_t> partition_rows;
  uint64_t text_bytes = 0;  // Within those rows; for an aggregation, within those that it returned.

  void count_sent(size_t partition, uint64_t sent_rows) {
    if (partition >= partition_rows.size()) partition_rows.resize(partition + 1);
    partition_rows[partition] += sent_rows;
  }
};

// What one run of a query did.
struct Profile {
  std::vector<OperatorProfile> operators;  // By plan node. Rows are counted only on request.
  double compile_seconds = 0;
  double run_seconds = 0;
  uint64_t spilled_bytes = 0;
};

}  // namespace sqlc
