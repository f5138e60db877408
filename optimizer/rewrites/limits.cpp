#include <utility>

#include "optimizer/rewrites/editing.h"

namespace sqlc::rewrites {
namespace {

void move_below_maps(NodePtr& limit) {
  if (!limit->inputs[0]->as<Map>()) return;
  std::swap(limit->op, limit->inputs[0]->op);
  move_below_maps(limit->inputs[0]);
}

bool only_tests_existence(const Join& join) {
  return !returns_right(join.type) && join.conjuncts.empty() && !join.mark_test;
}

// One row decides an uncorrelated EXISTS. In a correlated one, a limit would need a window.
void simplify_existence_test(Node& node) {
  NodePtr* subquery = &node.inputs[1];
  while ((*subquery)->as<Map>() || is_marker(**subquery)) subquery = &(*subquery)->inputs[0];
  const auto* limit = (*subquery)->as<Limit>();
  if (limit != nullptr && limit->count != 0 && limit->offset == 0 && !limit->end)
    replace_by_input(*subquery);
  const Join& join = *node.as<Join>();
  if (!join.dependent && !join.block && !is_hinted(*node.inputs[1])) {
    node.inputs[1] = make_node(Limit{.count = 1}, std::move(node.inputs[1]));
  }
}

void remove_sorts(NodePtr& node, bool order_is_seen) {
  while (node->as<Sort>() && !order_is_seen) replace_by_input(node);
  const bool keeps_order =
      node->as<Map>() || node->as<Filter>() || node->as<With>() || is_marker(*node);
  for (NodePtr& input : node->inputs) {
    const bool is_last = &input == &node->inputs.back();
    remove_sorts(input, node->as<Limit>() || (order_is_seen && keeps_order && is_last));
  }
}

}  // namespace

void simplify_limits(Query& query) {
  visit_bottom_up(query.root, [](NodePtr& node) {
    if (node->as<Limit>()) move_below_maps(node);
    if (const auto* join = node->as<Join>(); join && only_tests_existence(*join)) {
      simplify_existence_test(*node);
    }
  });
}

void remove_useless_sorts(Query& query) { remove_sorts(query.root, true); }

}  // namespace sqlc::rewrites
