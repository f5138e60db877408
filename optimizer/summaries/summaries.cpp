#include "optimizer/summaries/summaries.h"

#include "optimizer/rewrites/editing.h"
#include "optimizer/summaries/kinds.h"

namespace sqlc {

void summarize_matches(logical::Query& query, const Settings& settings) {
  const rewrites::Failures failures(query, settings);
  rewrites::visit_bottom_up(query.root, [&](logical::NodePtr& node) {
    summaries::summarize_existence(node, query);
    summaries::summarize_aggregates(node, query, failures, settings.allows(Optimization::kFacts));
    summaries::summarize_first_matches(node, query);
  });
}

}  // namespace sqlc
