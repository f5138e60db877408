#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/interchange/arrow_collector.h"
#include "runtime/storage/table.h"
#include "tools/library/result.h"

// Rows between the stages of a cluster. They travel as Arrow batches of plain integers, reals and
// bytes, each as wide as in a Batch, so that every value of every type comes back as it was.
namespace sqlc::distributed {

// Takes the stream over. Null stands for no rows.
std::shared_ptr<const StreamedTable> receive(const Schema& schema, ArrowArrayStream* stream);

// What a task returns.
struct Sent {
  std::vector<ArrowResult> partitions;
  uint64_t bytes = 0;  // See `exchanged_bytes`.
};

// Sorts the rows of one worker into partitions, by the hash of the keys. Without keys, all go to
// the partition `fixed`.
class Sender final : public BatchSink {
 public:
  struct Options {
    std::vector<size_t> keys;
    uint32_t partitions = 1;
    uint32_t fixed = 0;
    std::optional<uint64_t> most_bytes;
  };
  // Thrown once there are more than `most_bytes`.
  struct Overflow {};

  Sender(const Schema& schema, Options options);

  void consume(BatchPosition position, const Batch& batch, uint32_t worker) override;
  Sent finish();

 private:
  void count_bytes(const Batch& batch);
  void assign_rows(const Batch& batch);

  Schema schema_;
  Options options_;
  uint64_t bytes_ = 0;
  std::vector<std::unique_ptr<ArrowCollector>> partitions_;
  std::vector<std::vector<uint32_t>> rows_;  // Of the present batch, by partition.
};

}  // namespace sqlc::distributed
