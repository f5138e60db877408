#pragma once

#include "codegen/values/row.h"

namespace sqlc::codegen {

// Cuts a pipeline into stages at a call with a BatchBody, which computes all the staged rows at
// once.
void call_in_batches(Pipeline& b, const Expr& call, const Row& row,
                     absl::FunctionRef<void(const Row&, const SqlVal& result)> resume);

}  // namespace sqlc::codegen
