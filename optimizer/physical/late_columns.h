#pragma once

#include "optimizer/physical/plan.h"
#include "runtime/base/settings.h"

namespace sqlc::physical {

// Where few of a streamed scan's rows get past an operator of its pipeline, leaves the columns that
// are only read beyond it undecoded until a row does. It comes after all other choices.
void choose_columns_on_demand(Node& root, const Settings& settings);

}  // namespace sqlc::physical
