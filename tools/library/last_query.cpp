#include "tools/library/last_query.h"

#include "tools/inspector/page.h"
#include "tools/library/query_runner.h"

namespace sqlc {

std::string inspect(LastQuery query) {
  codegen::Inspection inspection;
  const auto [planned, profile] =
      query.runner->inspect(std::move(query.query), query.settings, inspection);
  const Timing& timing = query.runner->timing();
  return inspector::page({*query.source, planned, profile, inspection, timing.parse + timing.plan});
}

}  // namespace sqlc
