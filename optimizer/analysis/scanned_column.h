#pragma once

#include <optional>

#include "frontend/logical/plan.h"

namespace sqlc::logical {

// A column of a table.
struct ScannedColumn {
  const Table* table;
  size_t index;

  // Null if the table is streamed.
  const Column* stored() const;
  // These two are facts.
  bool may_be_null() const;
  Range range() const;
};

// Where the values of one of the node's columns come from, if they come as they are.
std::optional<ScannedColumn> scanned_column(const Node& node, ColumnId column);

}  // namespace sqlc::logical
