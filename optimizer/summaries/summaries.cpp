#include "optimizer/summaries/summaries.h"

#include "optimizer/rewrites/editing.h"
#include "optimizer/summaries/kinds.h"

namespace sqlc {

void summarize_matches(logical::Query& query, const Settings& settings) {
  rewrites::visit_bottom_up(query.root, [&](logical::NodePtr& node) {
    summaries::summarize_existence(node, query);
    summaries::summarize_groups(node, query, settings.allows(Optimization::kFacts));
    summaries::join_only_first_matches(node, query);
  });
}

}  // namespace sqlc
