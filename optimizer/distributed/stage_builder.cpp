#include "optimizer/distributed/stage_builder.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "optimizer/any_data.h"
#include "optimizer/rewrites/editing.h"
#include "runtime/base/diagnostic.h"
#include "runtime/execution/exchanged_bytes.h"
#include "runtime/functions/typing.h"

namespace sqlc::distributed {
namespace {

using namespace logical;

constexpr double kUsualTextBytes = 16;

// What a stage's planner knows of an input.
class InputModel final : public StreamedTable {
 public:
  InputModel(Schema schema, double rows) : schema_(std::move(schema)), rows_(std::max(rows, 1.0)) {}
  explicit InputModel(std::shared_ptr<const Table> files)
      : schema_(files->schema()), rows_(files->estimated_rows()), files_(std::move(files)) {}

  const Schema& schema() const override { return schema_; }
  double estimated_rows() const override { return rows_; }
  double estimated_distinct(size_t column) const override {
    return files_ ? files_->estimated_distinct(column) : rows_;
  }
  std::span<const Scalar> sample(size_t column) const override {
    return files_ ? files_->sample(column) : std::span<const Scalar>();
  }
  std::unique_ptr<TableStream> open(std::vector<size_t> /*columns*/,
                                    std::vector<ScanPredicate> /*predicates*/) const override {
    throw Diagnostic(ErrorKind::kInternal, {}, "the model of a stage's input has no rows");
  }

 private:
  Schema schema_;
  double rows_;
  std::shared_ptr<const Table> files_;
};

// Such operators make any number of rows without reading them.
bool generates_rows(const Node& node) {
  constexpr uint64_t kFewRows = 1'000'000;
  const auto* series = node.as<Series>();
  return (series != nullptr && series->count > kFewRows) || node.as<Recursion>() != nullptr;
}

}  // namespace

double estimated_bytes(const Node& node, std::span<const ColumnId> columns,
                       const ColumnTable& types) {
  const auto sent = std::views::transform(columns, [&](ColumnId id) { return types[id].type; });
  const auto texts = static_cast<double>(std::ranges::count_if(sent, &Type::is_text));
  return exchanged_bytes(sent, node.estimated_rows, node.estimated_rows * texts * kUsualTextBytes);
}

StageId StageBuilder::add(NodePtr root, std::vector<ColumnId> outputs, uint32_t tasks,
                          uint32_t partitions, std::span<const ColumnId> keys) {
  if (outputs.empty()) {  // Rows that are only counted still need a column to travel in.
    const double rows = root->estimated_rows;
    outputs.push_back(columns_.add({.type = TypeId::kBoolean}));
    root = make_node(Map{{{outputs.front(), rewrites::make_boolean(true)}}}, std::move(root));
    root->estimated_rows = rows;
  }
  const auto added = static_cast<StageId>(plan_.stages.size());
  Stage& stage = plan_.stages.emplace_back(std::move(root), std::move(outputs));
  stage.tasks = tasks;
  stage.partitions = partitions;
  for (const ColumnId key : keys) stage.keys.push_back(position_of(added, key));
  return added;
}

size_t StageBuilder::position_of(StageId stage, ColumnId output) const {
  const std::vector<ColumnId>& outputs = plan_.stages[stage].outputs;
  return std::ranges::find(outputs, output) - outputs.begin();
}

NodePtr StageBuilder::read(StageId stage, Reading reading) {
  std::vector<ScanColumn> columns;
  for (const ColumnId id : plan_.stages[stage].outputs) columns.push_back({id, columns.size()});
  return read(stage, reading, std::move(columns));
}

NodePtr StageBuilder::read(StageId stage, Reading reading, std::vector<ScanColumn> columns) {
  const Stage& source = plan_.stages[stage];
  Schema schema;
  for (const ColumnId id : source.outputs) {
    schema.push_back({std::to_string(schema.size()), columns_[id].type});
  }
  const double rows = source.root->estimated_rows;
  const double bytes = estimated_bytes(*source.root, source.outputs, columns_);
  return scan_of({.stage = stage, .reading = reading, .bytes = bytes},
                 std::make_shared<InputModel>(std::move(schema), rows), std::move(columns), rows);
}

bool StageBuilder::attach(NodePtr& scan, Reading reading) {
  const Scan written = *scan->as<Scan>();
  std::vector<ColumnId> ids = output_columns(*scan);
  if (!is_files_(*written.table)) {
    const StageId stage = add(std::move(scan), std::move(ids), 1, 1);
    plan_.stages[stage].scans_memory = true;
    scan = read(stage, Reading::kWhole);
    return false;
  }
  scan =
      scan_of({.files = written.table,
               .table_name = written.table_name,
               .reading = reading,
               .bytes = estimated_bytes(*scan, ids, columns_)},
              std::make_shared<InputModel>(written.table), written.columns, scan->estimated_rows);
  scan->as<Scan>()->span = written.span;
  return reading == Reading::kShare;
}

StageId StageBuilder::add_keys_of(StageId stage, ColumnId key) {
  NodePtr keys = read(stage, Reading::kInPlace, {{key, position_of(stage, key)}});
  return add(std::move(keys), {key}, plan_.stages[stage].tasks, 1);
}

// A semi join, from which the stage's own planner sends a runtime filter into the scan.
void StageBuilder::filter_scan(const FilterTarget& target, StageId keys, ColumnId key) {
  const ColumnId copy = columns_.add(columns_[key]);
  NodePtr build = read(keys, Reading::kWhole, {{copy, position_of(keys, key)}});
  build->estimated_rows = target.keys;
  // On its way to the join the column may have been cast, and a value that does not fit has no
  // match.
  ExprPtr value = columns_.reference(target.scanned);
  const Type type = columns_[key].type;
  if (value->type != type)
    value = typing::cast(value, type, {},
                         /*null_on_error=*/!type.range().contains(value->type.range()));
  Join semi{
      .type = JoinType::kLeftSemi,
      .conjuncts = {rewrites::make_condition(ExprKind::kEqual, {value, columns_.reference(copy)})}};

  NodePtr& scan = *find_scan(target.scanned);
  const double rows = scan->estimated_rows;
  scan = make_node(std::move(semi), std::move(scan), std::move(build));
  scan->estimated_rows = rows;
}

NodePtr* StageBuilder::find_scan(ColumnId column) {
  for (Stage& stage : plan_.stages) {
    if (stage.scans_memory) continue;
    if (NodePtr* found = find_scan(column, stage.root)) return found;
  }
  return nullptr;
}

NodePtr* StageBuilder::find_scan(ColumnId column, NodePtr& node) const {
  const Node* source = node.get();
  while (source->as<Filter>()) source = source->inputs[0].get();
  if (const auto* scan = source->as<Scan>()) {
    const bool has_it = plan_.input_named(scan->table_name).files &&
                        std::ranges::contains(scan->columns, column, &ScanColumn::id);
    return has_it ? &node : nullptr;
  }
  for (NodePtr& input : node->inputs) {
    if (NodePtr* found = find_scan(column, input)) return found;
  }
  return nullptr;
}

NodePtr StageBuilder::scan_of(Input input, std::shared_ptr<const Table> model,
                              std::vector<ScanColumn> columns, double rows) {
  NodePtr node =
      make_node(Scan{std::to_string(plan_.inputs.size()),
                     std::make_shared<ModelTable>(std::move(model)), std::move(columns)});
  node->estimated_rows = rows;
  plan_.inputs.push_back(std::move(input));
  return node;
}

std::vector<const Input*> StageBuilder::inputs_of(const Stage& stage) const {
  std::vector<const Input*> inputs;
  if (stage.scans_memory) return inputs;
  rewrites::any_operator(*stage.root, [&](const Node& node) {
    const auto* scan = node.as<Scan>();
    if (scan != nullptr) inputs.push_back(&plan_.input_named(scan->table_name));
    return false;
  });
  return inputs;
}

// A filter makes a stage read one that was added after it.
void StageBuilder::put_inputs_first() {
  std::vector<std::optional<StageId>> numbers(plan_.stages.size());
  std::vector<Stage> ordered;
  const auto take = [&](this const auto& self, StageId stage) -> void {
    if (numbers[stage]) return;
    for (const Input* input : inputs_of(plan_.stages[stage])) {
      if (!input->files) self(input->stage);
    }
    numbers[stage] = static_cast<StageId>(ordered.size());
    ordered.push_back(std::move(plan_.stages[stage]));
  };
  take(static_cast<StageId>(plan_.stages.size() - 1));
  plan_.stages = std::move(ordered);
  for (Input& input : plan_.inputs) input.stage = numbers[input.stage].value_or(0);
}

StagedPlan StageBuilder::finish(double most_driver_bytes) && {
  put_inputs_first();
  for (Stage& stage : plan_.stages) {
    double bytes = 0;
    for (const Input* input : inputs_of(stage)) {
      bytes += input->bytes;
      if (!input->files && input->reading == Reading::kWhole && stage.tasks > 1) {
        plan_.stages[input->stage].is_broadcast = true;
      }
    }
    stage.on_driver = stage.scans_memory || (stage.tasks == 1 && bytes <= most_driver_bytes &&
                                             !rewrites::any_operator(*stage.root, generates_rows));
  }
  return std::move(plan_);
}

}  // namespace sqlc::distributed
