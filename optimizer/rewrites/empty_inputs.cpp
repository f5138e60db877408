#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"

namespace sqlc::rewrites {
namespace {

// An empty table does not count: plans keep their shape whatever the tables hold.
bool is_empty(const Node& node) {
  const auto* values = node.as<Values>();
  return values != nullptr && values->rows.empty();
}

bool never_holds(const std::vector<ExprPtr>& conjuncts) {
  return std::ranges::any_of(conjuncts, [](const ExprPtr& conjunct) {
    return conjunct->is_literal() && !is_true(*conjunct);
  });
}

void make_empty(NodePtr& node) {
  if (!is_hinted(*node)) node = make_node(Values{.columns = output_columns(*node)});
}

// A join that finds no match returns the rows of the input that it preserves.
void remove_unmatched_join(NodePtr& node, const ColumnTable& columns) {
  const Join& join = *node->as<Join>();
  const bool left_empty = is_empty(*node->inputs[0]);
  const bool right_empty = is_empty(*node->inputs[1]);
  if (!left_empty && !right_empty && !never_holds(join.conjuncts)) return;
  const bool keeps_left = preserves_left(join.type) && !left_empty;
  const bool keeps_right = preserves_right(join.type) && !right_empty;
  if ((keeps_left && keeps_right) || is_hinted(*node)) return;
  if (!keeps_left && !keeps_right) return make_empty(node);

  const size_t kept = keeps_left ? 0 : 1;
  std::vector<Assignment> constants;
  if (join.type == JoinType::kLeftMark) {
    constants.emplace_back(join.mark, make_boolean(false));
  } else if (!is_anti(join.type)) {
    constants = null_assignments(*node->inputs[1 - kept], columns);
  }
  replace_by_input(node, kept);
  add_map(node, std::move(constants));
}

void remove_empty_branches(NodePtr& node, const ColumnTable& columns) {
  UnionAll& rows = *node->as<UnionAll>();
  std::vector<NodePtr> inputs;
  std::vector<std::vector<ColumnId>> sources;
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    if (is_empty(*node->inputs[i])) continue;
    inputs.push_back(std::move(node->inputs[i]));
    sources.push_back(std::move(rows.sources[i]));
  }
  node->inputs = std::move(inputs);
  rows.sources = std::move(sources);
  if (node->inputs.empty()) return make_empty(node);
  if (node->inputs.size() > 1) return;

  std::vector<Assignment> renames;
  renames.reserve(rows.columns.size());
  for (size_t c = 0; c < rows.columns.size(); ++c) {
    renames.emplace_back(rows.columns[c], columns.reference(rows.sources[0][c]));
  }
  replace_by_input(node);
  add_map(node, std::move(renames));
}

bool returns_nothing(const Node& node) {
  if (const auto* filter = node.as<Filter>(); filter && never_holds(filter->conjuncts)) return true;
  if (const auto* limit = node.as<Limit>(); limit && limit->count == 0) return true;
  if (const auto* aggregate = node.as<Aggregate>(); aggregate && aggregate->keys.empty())
    return false;
  return !node.inputs.empty() && is_empty(*node.inputs[node.as<With>() ? 1 : 0]);
}

}  // namespace

void propagate_empty_inputs(Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (node->as<Join>()) {
      remove_unmatched_join(node, query.columns);
    } else if (node->as<UnionAll>()) {
      remove_empty_branches(node, query.columns);
    } else if (returns_nothing(*node)) {
      make_empty(node);
    }
  });
}

}  // namespace sqlc::rewrites
