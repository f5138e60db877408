#include "optimizer/distributed/explain_stage.h"

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>
#include <fmt/ranges.h>

#include <utility>

#include "optimizer/explain/names.h"

namespace sqlc::distributed {
namespace {

using physical::Exchange;
using physical::ExchangeKind;

void visit_inputs_first(physical::Node& node, absl::FunctionRef<void(physical::Node&)> visit) {
  for (const physical::NodePtr& input : node.inputs) visit_inputs_first(*input, visit);
  visit(node);
}

// A task's plan ends by gathering the rows of its threads, of which it has one.
void end_with_shuffle(physical::Plan& plan, const Stage& stage) {
  if (const auto* last = plan.root->as<Exchange>(); last && last->kind == ExchangeKind::kGather) {
    plan.root = std::move(plan.root->inputs[0]);
  }
  if (stage.keys.empty()) return;
  Exchange shuffle{.kind = ExchangeKind::kHash, .partitions = stage.partitions};
  for (const size_t key : stage.keys) shuffle.keys.push_back(stage.outputs[key]);
  const physical::Node& input = *plan.root;
  auto top = std::make_unique<physical::Node>(physical::Node{.op = std::move(shuffle),
                                                             .outputs = input.outputs,
                                                             .facts = input.facts,
                                                             .estimated_rows = input.estimated_rows,
                                                             .filtered_share = input.filtered_share,
                                                             .id = plan.node_count++});
  top->inputs.push_back(std::move(plan.root));
  plan.root = std::move(top);
}

}  // namespace

void name_sent_columns(physical::Plan& plan, logical::ColumnTable& columns) {
  std::vector<logical::OutputColumn> outputs = std::exchange(plan.outputs, {});
  explaining::Names names(plan, explaining::Names::Style::kBrief);
  visit_inputs_first(*plan.root, [&](const physical::Node& node) { names.enter(node); });
  absl::flat_hash_map<ColumnId, std::string> sent;
  for (auto& [name, id] : outputs) sent[id] = name = names(id);
  plan.outputs = std::move(outputs);

  logical::ColumnTable named;
  for (uint32_t id = 0; id < columns.size(); ++id) {
    logical::ColumnInfo column = columns[ColumnId{id}];
    if (const auto found = sent.find(ColumnId{id}); found != sent.end() && column.name.empty()) {
      column.name = found->second;
    }
    named.add(std::move(column));
  }
  columns = std::move(named);
}

std::string explain_stage(PlannedQuery planned, const Stage& stage, const StagedPlan& whole,
                          ExplainStyle style) {
  visit_inputs_first(*planned.plan.root, [&](physical::Node& node) {
    auto* scan = node.as<physical::Scan>();
    if (scan == nullptr || stage.scans_memory) return;
    const Input& input = whole.input_named(scan->table_name);
    scan->table_name = input.files ? input.table_name : fmt::format("stage {}", input.stage + 1);
    if (input.reading == Reading::kWhole && stage.tasks > 1)
      scan->table_name += ", all in each task";
  });
  end_with_shuffle(planned.plan, stage);
  return fmt::format("{}\n", fmt::join(explain(planned, style), "\n"));
}

}  // namespace sqlc::distributed
