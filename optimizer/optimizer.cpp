#include "optimizer/optimizer.h"

#include <utility>

#include "optimizer/any_data.h"
#include "optimizer/hints/resolve.h"
#include "optimizer/joins/join_order.h"
#include "optimizer/logical_stages.h"
#include "optimizer/physical/planner.h"
#include "optimizer/physical/trust.h"
#include "optimizer/rewrites/pruning.h"
#include "optimizer/rewrites/rewrites.h"
#include "optimizer/summaries/summaries.h"
#include "runtime/base/diagnostic.h"

namespace sqlc {
namespace {

void require_all_used(const HintLog& log) {
  for (const HintLogEntry& entry : log) {
    if (entry.status == HintStatus::kUsed) continue;
    const ErrorKind kind =
        entry.status == HintStatus::kSyntaxError ? ErrorKind::kSyntax : ErrorKind::kBind;
    throw Diagnostic(kind, entry.span, "hint {} is not used: {}", entry.text, entry.reason);
  }
}

void rewrite_after_join_search(logical::Query& query, const Settings& settings) {
  const size_t columns = query.columns.size();
  if (settings.allows(Optimization::kRangeJoin)) summarize_matches(query, settings);
  rewrite_by_estimates(query, settings);
  // An input that they share or copy has all its columns so far.
  if (query.columns.size() != columns && settings.allows(Optimization::kColumnPruning))
    rewrites::prune_columns(query);
}

}  // namespace

HintLog optimize_logically(logical::Query& query, Settings& settings) {
  const bool was_strict = settings.strict_hints;
  hints::Directives directives = hints::resolve(query, settings);
  hints::drop_idle_markers(query.root, directives);
  rewrite(query, settings);
  order_joins(query, directives, settings);
  hints::drop_block_markers(query.root, directives);
  rewrite_after_join_search(query, settings);
  HintLog log = directives.verdicts.log();
  if (was_strict || settings.strict_hints) require_all_used(log);
  return log;
}

PlannedQuery optimize(logical::Query query, const Settings& settings, PlanFor data) {
  PlannedQuery planned{.settings = settings};
  std::vector<std::shared_ptr<ModelTable>> models;
  if (data == PlanFor::kAnyData) models = replace_tables_by_models(query);
  planned.hint_log = optimize_logically(query, planned.settings);
  assume_large_tables(query, models);
  auto trust = physical::Trust::kFacts;
  if (data == PlanFor::kDataAtHand && planned.settings.allows(Optimization::kFileFacts) &&
      physical::can_rest_on_claims(*query.root)) {
    trust = physical::Trust::kClaims;
    planned.plan_without_claims = [kept = std::make_shared<const logical::Query>(copy_of(query)),
                                   settings = planned.settings] {
      return physical::make_plan(copy_of(*kept), settings);
    };
  }
  planned.plan = physical::make_plan(std::move(query), planned.settings, trust);
  return planned;
}

}  // namespace sqlc
