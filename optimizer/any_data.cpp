#include "optimizer/any_data.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/declared_length.h"

namespace sqlc {
namespace {

constexpr double kRowsOfUnknownTable = 1e6;
constexpr double kRowsOfLargeTable = 1e7;

template <typename Visit>
void for_each_node(logical::Node& node, const Visit& visit) {
  visit(node);
  for (const logical::NodePtr& input : node.inputs) for_each_node(*input, visit);
}

// Returns whether the node's rows come from a table. The others are as many on any data.
bool scale_estimates(logical::Node& node, double factor) {
  bool grows = node.as<logical::Scan>() != nullptr || node.as<logical::CteScan>() != nullptr;
  for (const logical::NodePtr& input : node.inputs) grows |= scale_estimates(*input, factor);
  const auto* aggregate = node.as<logical::Aggregate>();
  if (aggregate != nullptr && aggregate->keys.empty()) return false;
  if (grows) node.estimated_rows *= factor;
  return grows;
}

// The plan expects CHAR(n) as a table stores it, but an input's strings may be of any length.
void pad_inputs(logical::Node& node, logical::ColumnTable& columns) {
  auto& scan = *node.as<logical::Scan>();
  logical::Map padded;
  for (logical::ScanColumn& column : scan.columns) {
    const auto length = scan.table->schema()[column.index].type.declared_length();
    if (!length || !length->padded) continue;
    const ColumnId as_read = columns.add(columns[column.id]);
    padded.assignments.push_back({std::exchange(column.id, as_read),
                                  typing::pad_to(columns.reference(as_read), length->characters)});
  }
  if (padded.assignments.empty()) return;
  node.inputs.push_back(logical::make_node(std::move(scan)));
  node.op = std::move(padded);
}

}  // namespace

ModelTable::ModelTable(std::shared_ptr<const Table> original)
    : original_(std::move(original)),
      schema_(original_->schema()),
      is_empty_(original_->estimated_rows() < 1) {
  for (Field& field : schema_) field.nullable = true;
}

void ModelTable::rule_out_nulls() {
  for (Field& field : schema_) field.nullable = false;
}

double ModelTable::estimated_rows() const {
  return growth_ * (is_empty_ ? kRowsOfUnknownTable : original_->estimated_rows());
}

double ModelTable::estimated_distinct(size_t column) const {
  return is_empty_ ? estimated_rows() : growth_ * original_->estimated_distinct(column);
}

std::span<const Scalar> ModelTable::sample(size_t column) const {
  return original_->sample(column);
}

std::unique_ptr<TableStream> ModelTable::open(std::vector<size_t> /*columns*/,
                                              std::vector<ScanPredicate> /*predicates*/) const {
  throw Diagnostic(ErrorKind::kInternal, {}, "the model of a table has no rows");
}

std::vector<std::shared_ptr<ModelTable>> replace_tables_by_models(logical::Query& query) {
  std::vector<std::shared_ptr<ModelTable>> models;
  for_each_node(*query.root, [&](logical::Node& node) {
    auto* scan = node.as<logical::Scan>();
    if (scan == nullptr) return;
    const auto* earlier = dynamic_cast<const ModelTable*>(scan->table.get());
    const Table* original = earlier != nullptr ? &earlier->original() : scan->table.get();
    const auto known =
        std::ranges::find(models, original, [](const auto& model) { return &model->original(); });
    scan->table =
        known != models.end()
            ? *known
            : models.emplace_back(earlier != nullptr ? std::make_shared<ModelTable>(*earlier)
                                                     : std::make_shared<ModelTable>(scan->table));
    if (earlier == nullptr) pad_inputs(node, query.columns);
  });
  return models;
}

void assume_large_tables(logical::Query& query,
                         std::span<const std::shared_ptr<ModelTable>> tables) {
  if (tables.empty()) return;
  const double most_rows =
      std::ranges::max(tables | std::views::transform(&ModelTable::estimated_rows));
  const double factor = std::max(1.0, kRowsOfLargeTable / most_rows);
  for (const auto& table : tables) table->grow(factor);
  scale_estimates(*query.root, factor);
}

}  // namespace sqlc
