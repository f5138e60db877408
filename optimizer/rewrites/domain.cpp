#include "optimizer/rewrites/domain.h"

#include <algorithm>
#include <utility>

#include "optimizer/rewrites/sharing.h"

namespace sqlc::rewrites {
namespace {

// Whether every row of the first input comes out.
bool keeps_all_rows(const Node& node) {
  const auto* join = node.as<Join>();
  if (join == nullptr) return node.as<Map>() != nullptr;
  return !join->block && (join->type == JoinType::kLeftOuter ||
                          join->type == JoinType::kLeftSingle || join->type == JoinType::kLeftMark);
}

}  // namespace

// Passes the joins of earlier subqueries, so that all subqueries of a select list share one CTE.
NodePtr& Domain::find_source() {
  ColumnSet wanted(columns_.begin(), columns_.end());
  const auto defines_wanted = [&](const Node& node) {
    bool found = false;
    for_each_definition(node, [&](ColumnId column) { found |= wanted.contains(column); });
    return found;
  };
  NodePtr* source = &left_;
  while (true) {
    Node& node = **source;
    if (node.as<With>()) {
      withs_.push_back(std::exchange(*source, std::move(node.inputs[1])));
    } else if (keeps_all_rows(node) && !defines_wanted(node) &&
               !(node.as<Join>() && any_operator(*node.inputs[1], defines_wanted))) {
      source = &node.inputs[0];
    } else {
      return *source;
    }
  }
}

NodePtr Domain::scan(Renaming& copies) {
  if (!shared_) {
    NodePtr& source = find_source();
    if (!source->as<CteScan>()) withs_.push_back(share_rows(source, "outer_rows", query_));
    shared_ = *source->as<CteScan>();
  }
  CteScan scan{shared_->cte};
  Aggregate distinct;
  for (const auto [id, index] : shared_->columns) {
    if (!std::ranges::binary_search(columns_, id)) continue;
    const ColumnId copy = query_.columns.add(query_.columns[id]);
    copies[id] = copy;
    scan.columns.emplace_back(copy, index);
    distinct.keys.push_back(copy);
  }
  return make_node(std::move(distinct), make_node(std::move(scan)));
}

void Domain::enclose(NodePtr& node) {
  for (; !withs_.empty(); withs_.pop_back()) rewrites::enclose(node, std::move(withs_.back()));
}

}  // namespace sqlc::rewrites
