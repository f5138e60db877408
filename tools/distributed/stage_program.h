#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/compiled/loaded_query.h"
#include "tools/distributed/exchange.h"

namespace sqlc::distributed {

// All that a task needs, beside the rows of earlier stages.
struct StageProgram {
  // For an input of the compiled query that is files.
  struct Files {
    uint64_t fingerprint = 0;
    bool is_whole = false;
  };

  std::string query;  // An encoded CompiledQuery.
  std::vector<Files> files;
  std::vector<size_t> keys;
  uint32_t tasks = 1;
  uint32_t partitions = 1;
  std::vector<uint64_t> seed;  // Of the random numbers that its tasks draw.
};

std::string encode(StageProgram program);

class LoadedStage {
 public:
  explicit LoadedStage(std::string_view bytes);

  const Schema& result() const { return query_.compiled.result; }
  // Takes a stream, or null, for each input that is not files. The same rows in the same order give
  // the same again. It gives up rather than send more than `most_bytes`.
  std::optional<Sent> run(uint32_t task, std::span<ArrowArrayStream* const> received,
                          std::optional<uint64_t> most_bytes) const;
  // Hands on the rows that `run` has returned, in the types of the result. It takes one stream at a
  // time, until there is a null.
  void replay(const std::function<ArrowArrayStream*()>& next_piece, BatchSink& sink) const;

 private:
  StageProgram program_;
  LoadedQuery query_;
};

}  // namespace sqlc::distributed
