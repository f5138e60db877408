#pragma once

#include "optimizer/physical/plan.h"
#include "runtime/base/settings.h"

namespace sqlc::physical {

// Lets each top-N tell the scan of its first key how far the keys of its best rows so far reach.
// It comes after subplans are shared, as a shared scan must deliver all its rows.
void add_top_bounds(Node& root, const Settings& settings);

}  // namespace sqlc::physical
