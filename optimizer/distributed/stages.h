#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "frontend/logical/query.h"

// A query as stages that a cluster runs, each an ordinary query over streamed inputs.
namespace sqlc::distributed {

using StageId = uint32_t;

// Which rows of an input a task gets.
enum class Reading : uint8_t {
  kShare,  // The partition of its number, or its part of the files.
  kWhole,
  kInPlace,  // Those that the earlier stage's task of its number has sent, which need not move.
};

// What one scan of a stage reads.
struct Input {
  std::shared_ptr<const Table> files;  // Null for the rows of an earlier stage.
  std::string table_name;              // Of the files.
  StageId stage = 0;
  Reading reading = Reading::kShare;
  double bytes = 0;  // An estimate.
};

struct Stage {
  logical::NodePtr root;  // See `input_named`.
  std::vector<ColumnId> outputs;
  // The outputs whose hash gives a row's partition. Without any, a task's number does.
  std::vector<size_t> keys;
  uint32_t tasks = 1;
  uint32_t partitions = 1;
  bool scans_memory = false;  // It only hands on a table that no other process can see.
  bool on_driver = false;     // As far as estimates tell, it is too small to be worth scheduling.
  bool is_broadcast = false;  // Several tasks read all its rows.
};

struct StagedPlan {
  // But for `scans_memory`, a stage's scans name their tables by an index among the inputs.
  const Input& input_named(const std::string& name) const { return inputs[std::stoul(name)]; }

  std::vector<Stage> stages;  // Each reads earlier ones, and the last gives the result.
  std::vector<Input> inputs;
};

}  // namespace sqlc::distributed
