#include "optimizer/analysis/scanned_column.h"

#include <algorithm>

#include "frontend/logical/join_types.h"

namespace sqlc::logical {

const Column* ScannedColumn::stored() const {
  const auto* resident = dynamic_cast<const ResidentTable*>(table);
  return resident != nullptr ? resident->column(index).get() : nullptr;
}

bool ScannedColumn::may_be_null() const {
  if (const Column* column = stored()) return column->facts.has_nulls;
  return table->schema()[index].nullable &&
         static_cast<const StreamedTable*>(table)->facts(index).has_nulls;
}

Range ScannedColumn::range() const {
  if (const Column* column = stored()) return column->facts.range;
  return static_cast<const StreamedTable*>(table)->facts(index).range.value_or(
      table->schema()[index].type.range());
}

std::optional<ScannedColumn> scanned_column(const Node& node, ColumnId column) {
  if (const auto* scan = node.as<Scan>()) {
    const auto found = std::ranges::find(scan->columns, column, &ScanColumn::id);
    if (found == scan->columns.end()) return std::nullopt;
    return ScannedColumn{scan->table.get(), found->index};
  }
  const auto* join = node.as<Join>();
  const bool passes = node.as<Filter>() || node.as<Map>() || node.as<Aggregate>() ||
                      node.as<Block>() || node.as<Relation>() ||
                      (join != nullptr && !pads_left(join->type) && !pads_right(join->type));
  if (!passes) return std::nullopt;
  for (const NodePtr& input : node.inputs) {
    if (const auto found = scanned_column(*input, column)) return found;
  }
  return std::nullopt;
}

}  // namespace sqlc::logical
