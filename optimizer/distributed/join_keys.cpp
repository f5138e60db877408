#include "optimizer/distributed/join_keys.h"

#include <algorithm>
#include <utility>

#include "optimizer/analysis/columns.h"
#include "optimizer/physical/planner.h"

namespace sqlc::distributed {
namespace {

class KeyCollector {
 public:
  JoinKeys collect(const physical::Node& root) && {
    visit(root);
    return std::move(found_);
  }

 private:
  struct Source {
    ExprPtr equality;
    double keys;
  };

  // A join comes before the scans that it filters.
  void visit(const physical::Node& node) {
    if (const auto* join = node.as<physical::Join>()) {
      for (const ExprPtr& equality : join->written_keys) found_.try_emplace(equality);
      for (const physical::RuntimeFilterSource& sent : join->runtime_filters) {
        const auto key = std::ranges::find(join->keys, sent.key);
        if (key == join->keys.end()) continue;
        sources_[sent.filter] = {join->written_keys[key - join->keys.begin()],
                                 expected_rows(*node.inputs[1])};
      }
    } else if (const auto* scan = node.as<physical::Scan>()) {
      for (const physical::RuntimeFilterUse& use : scan->runtime_filters) {
        if (use.saved_bytes == 0) continue;
        const auto& [equality, keys] = sources_.at(use.filter);
        found_[equality].push_back({scan->columns[use.column].id, keys, use.saved_bytes});
      }
    }
    for (const physical::NodePtr& input : node.inputs) visit(*input);
  }

  absl::flat_hash_map<physical::FilterId, Source> sources_;
  JoinKeys found_;
};

}  // namespace

JoinKeys find_join_keys(const logical::Query& query, Settings settings) {
  // Every scan must stay, though it repeats another.
  settings.disabled_optimizations.set(std::to_underlying(Optimization::kSubplanReuse));
  const physical::Plan model = physical::make_plan(copy_of(query), settings);
  return KeyCollector().collect(*model.root);
}

}  // namespace sqlc::distributed
