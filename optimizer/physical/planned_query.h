#pragma once

#include <functional>

#include "optimizer/hints/hint_log.h"
#include "optimizer/physical/plan.h"
#include "runtime/base/settings.h"

namespace sqlc {

struct PlannedQuery {
  physical::Plan plan;
  HintLog hint_log;
  Settings settings;  // With the statement's SET_VAR hints applied.
  // If the plan rests on the claims of files, this makes the one to run when a claim breaks.
  std::function<physical::Plan()> plan_without_claims;
};

}  // namespace sqlc
