#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sqlc/error.h"
#include "sqlc/rows.h"
#include "sqlc/studies.h"

// A query as stages, for a program that runs them on a cluster and moves rows between them.
namespace sqlc::inline v1 {

// What a task returns: rows in a form that is only for later stages, and for StageRunner.
struct Sent {
  std::vector<Rows> partitions;
  uint64_t bytes = 0;  // As EXPLAIN ANALYZE counts those of an exchange.
};

struct Stage {
  // Which rows of an earlier stage a task gets.
  enum class Reading : uint8_t {
    kShare,    // The partition of its number.
    kWhole,    // All partitions.
    kInPlace,  // What the task of its number has sent. It passes on the keys of a runtime filter.
  };
  struct Input {
    uint32_t stage = 0;
    Reading reading = Reading::kShare;
  };

  std::string program;  // For StageRunner. If it is empty, the stage's rows are `given`.
  Sent given;
  std::string plan;  // If the query is to be explained.
  std::vector<Input> inputs;
  uint32_t tasks = 1;
  bool on_driver = false;     // As far as estimates tell, it is too small to be worth scheduling.
  bool is_broadcast = false;  // Several tasks read all its rows.
};

struct StageOptions {
  // The tasks of a stage: these if given, or else `cluster_nodes` if it is above 1, or else the
  // default.
  std::optional<uint32_t> tasks;
  uint32_t default_tasks = 1;
  // Takes the last query of any script, as Connection::explain does, and gives each stage's plan.
  std::optional<ExplainOptions> explain;
};

struct StagedQuery {
  std::vector<Stage> stages;              // Each reads earlier ones, and the last gives the result.
  std::optional<ExplainOptions> explain;  // As the options or an EXPLAIN statement ask.
};

// A stage's code, in any process that has this release of sqlc. Each stream is taken over.
class SQLC_API StageRunner {
 public:
  // Returns the next stream of what the last stage has sent, or null at the end. What it throws
  // reaches the caller.
  using Pieces = std::function<ArrowArrayStream*()>;

  explicit StageRunner(std::string_view program);

  // A null input stands for no rows. Given the same rows in the same order, it returns the same
  // again. It gives up rather than send more than `most_bytes`.
  std::optional<Sent> run(uint32_t task, std::span<ArrowArrayStream* const> inputs,
                          std::optional<uint64_t> most_bytes = {}) const;

  // These make the query's result. The last two hold one piece at a time.
  Rows assemble(const Pieces& pieces) const;
  void print(const Pieces& pieces, const PrintOptions& options,
             const std::function<void(std::string_view text)>& sink) const;
  // Without a `format`, the path tells it. The file appears whole or not at all.
  void write(const Pieces& pieces, const std::string& path, const std::string& format = "") const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace sqlc::inline v1
