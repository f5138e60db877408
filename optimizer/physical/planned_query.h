#pragma once

#include "optimizer/hints/hint_log.h"
#include "optimizer/physical/plan.h"
#include "runtime/base/settings.h"

namespace sqlc {

struct PlannedQuery {
  physical::Plan plan;
  HintLog hint_log;
  Settings settings;  // With the statement's SET_VAR hints applied.
};

}  // namespace sqlc
