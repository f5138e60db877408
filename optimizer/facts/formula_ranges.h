#pragma once

#include <span>
#include <vector>

#include "optimizer/facts/facts.h"
#include "runtime/expression/formula.h"

namespace sqlc {

// What each step can be, for arguments with these facts. A truth is 0 or 1, and a real has any
// bits.
std::vector<Range> step_ranges(const Formula& formula, std::span<const ValueFacts> args);

}  // namespace sqlc
