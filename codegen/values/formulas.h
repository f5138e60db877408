#pragma once

#include <span>

#include "codegen/values/sql_val.h"

namespace sqlc::codegen {

// A result computed in place, which is right unless `doubtful`. Then the body has to be called.
struct Attempt {
  SqlVal value;
  Val<bool> doubtful;
};

// Emits the steps of a call's Formula, but for those that the facts decide.
Attempt emit_formula(Pipeline& b, const Expr& call, std::span<const SqlVal> args);

}  // namespace sqlc::codegen
