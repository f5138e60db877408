#include "optimizer/physical/late_columns.h"

#include <algorithm>
#include <optional>

#include "frontend/logical/join_types.h"
#include "optimizer/physical/subplan.h"
#include "runtime/base/overloaded.h"

namespace sqlc::physical {
namespace {

// It pays only if most morsels have no row that passes, but no estimate can tell so small a share.
constexpr double kRareShare = 0.02;
// Below this, compiling the tests for demand takes longer than decoding.
constexpr double kLeastRows = 50'000;

using Reads = std::optional<std::vector<ColumnId>>;

Reads reads_of(const Join& join) {
  // A stage takes its rows whole.
  if (join.prefetch || join.table == JoinTable::kMerge || preserves_right(join.type))
    return std::nullopt;
  std::vector<ColumnId> read = columns_of_all(join.residual);
  if (join.mark_test) read.append_range(columns_of(*join.mark_test));
  for (const JoinKey& key : join.keys) read.push_back(key.probe);
  return read;
}

// What an operator reads of each row of its first input. Nothing unless it passes them straight on.
Reads reads_in_passing(const Node& node) {
  return std::visit(
      Overloaded{
          [](const Filter& filter) -> Reads { return columns_of_all(filter.conjuncts); },
          [](const Join& join) { return reads_of(join); },
          [](const Project& project) -> Reads {
            std::vector<ColumnId> read;
            for (const auto& [column, value] : project.assignments)
              read.append_range(columns_of(*value));
            return read;
          },
          [](const auto&) { return Reads(); },
      },
      node.op);
}

// What an operator reads before it drops a row. Nothing if it drops none.
Reads reads_to_drop(const Node& node) {
  if (const auto* sort = node.as<Sort>(); sort && sort->top) {
    return sort->keys | std::views::transform(&logical::SortKey::column) |
           std::ranges::to<std::vector>();
  }
  if (const auto* limit = node.as<Limit>(); limit && limit->offset > 0) return Reads(std::in_place);
  return node.as<Project>() ? std::nullopt : reads_in_passing(node);
}

bool is_worth_deferring(const Scan& scan) {
  const auto* streamed = dynamic_cast<const StreamedTable*>(scan.table.get());
  return streamed != nullptr && streamed->is_columnar() && streamed->estimated_rows() >= kLeastRows;
}

void defer_behind(Node& gate) {
  Reads early = reads_to_drop(gate);
  if (!early) return;
  Node* source = gate.inputs[0].get();
  for (; const Reads read = reads_in_passing(*source); source = source->inputs[0].get())
    early->append_range(*read);
  auto* scan = source->as<Scan>();
  if (scan == nullptr || !scan->on_demand.empty() || !is_worth_deferring(*scan) ||
      expected_rows(gate) > kRareShare * expected_rows(*source)) {
    return;
  }
  for (const ExprPtr& condition : scan->conditions) early->append_range(columns_of(*condition));
  for (const RuntimeFilterUse& use : scan->runtime_filters)
    early->push_back(scan->columns[use.column].id);

  const ColumnList read_early = merged({}, *std::move(early));
  for (size_t column = 0; column < scan->columns.size(); ++column) {
    if (!contains(read_early, scan->columns[column].id)) scan->on_demand.push_back(column);
  }
  // A sort stores whole rows anyway.
  gate.checks_claims = scan->claims && !scan->on_demand.empty() && !gate.as<Sort>();
}

}  // namespace

void choose_columns_on_demand(Node& root, const Settings& settings) {
  if (!settings.allows(Optimization::kVectorFilters)) return;
  // The last of a pipeline's operators has the fewest rows, so it chooses first.
  defer_behind(root);
  for (const NodePtr& input : root.inputs) choose_columns_on_demand(*input, settings);
}

}  // namespace sqlc::physical
