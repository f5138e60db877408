#include "optimizer/physical/trust.h"

#include <algorithm>

#include "optimizer/rewrites/editing.h"

namespace sqlc::physical {
namespace {

using rewrites::any_operator;

bool reads_streams(const logical::Node& root) {
  return any_operator(root, [](const logical::Node& node) {
    const auto* scan = node.as<logical::Scan>();
    return scan != nullptr && dynamic_cast<const StreamedTable*>(scan->table.get()) != nullptr;
  });
}

bool keeps_all_rows(const logical::Node& node) {
  return node.as<logical::Aggregate>() || node.as<logical::Window>() || node.as<logical::Sort>();
}

bool reads_streams_first(const logical::Node& node) {
  if (keeps_all_rows(node)) return true;
  if (node.as<logical::With>()) return reads_streams_first(*node.inputs[1]);
  if (node.inputs.empty() || node.as<logical::UnionAll>() || node.as<logical::Recursion>())
    return !reads_streams(node);
  return std::ranges::all_of(node.inputs,
                             [](const auto& input) { return reads_streams_first(*input); });
}

// A top-N alone skips most row groups, whose dictionaries would be read for nothing.
bool combines_rows(const logical::Node& node) {
  return node.as<logical::Aggregate>() || node.as<logical::Window>() || node.as<logical::Join>();
}

}  // namespace

bool can_rest_on_claims(const logical::Node& root) {
  return reads_streams(root) && any_operator(root, combines_rows) && reads_streams_first(root);
}

}  // namespace sqlc::physical
