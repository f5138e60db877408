#include "optimizer/rewrites/sharing.h"

#include <utility>

#include "optimizer/rewrites/editing.h"

namespace sqlc::rewrites {
namespace {

// Below this, compiling a second pipeline takes longer than it saves.
constexpr double kLeastRows = 50'000;

}  // namespace

bool is_worth_scanning_twice(const Node& node, bool from_files) {
  if (const auto* scan = node.as<Scan>()) {
    return (from_files || dynamic_cast<const ResidentTable*>(scan->table.get()) != nullptr) &&
           is_worth_scanning_by_columns(*scan);
  }
  return (node.as<Filter>() || node.as<Map>()) && is_repeatable(node) &&
         is_worth_scanning_twice(*node.inputs[0], from_files);
}

bool is_worth_scanning_by_columns(const Scan& scan) {
  const auto* streamed = dynamic_cast<const StreamedTable*>(scan.table.get());
  return (streamed == nullptr || streamed->is_columnar()) &&
         scan.table->estimated_rows() >= kLeastRows;
}

NodePtr share_rows(NodePtr& source, std::string name, Query& query) {
  Renaming to_definition;
  NodePtr definition = clone(*source, query, to_definition);
  With with{CteId{query.cte_count++}, std::move(name)};
  CteScan scan{with.cte};
  for (const ColumnId column : output_columns(*source)) {
    scan.columns.emplace_back(column, with.columns.size());
    with.columns.push_back(to_definition.at(column));
  }
  source = make_node(std::move(scan));
  source->estimated_rows = definition->estimated_rows;
  return make_node(std::move(with), std::move(definition), NodePtr());
}

void enclose(NodePtr& node, NodePtr with) {
  with->estimated_rows = node->estimated_rows;
  with->inputs[1] = std::move(node);
  node = std::move(with);
}

}  // namespace sqlc::rewrites
