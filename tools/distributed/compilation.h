#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimizer/distributed/stages.h"
#include "optimizer/explain/explain.h"
#include "tools/distributed/exchange.h"
#include "tools/library/last_query.h"

namespace sqlc::distributed {

struct CompiledStage {
  Stage stage;                  // Without its operators.
  std::string program;          // Empty if the rows are given.
  std::vector<Input> received;  // The inputs that are not files, in the program's order.
  Sent given;                   // The rows of a table in memory.
  std::string plan;             // If a style is asked for.
};

// Plans the query for `cluster_nodes` tasks a stage, and compiles each stage for any executor.
std::vector<CompiledStage> compile_stages(LastQuery last, std::optional<ExplainStyle> style);

}  // namespace sqlc::distributed
