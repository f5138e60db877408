#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <vector>

#include "frontend/binder/context.h"

// Whole tables and their columns, for the statements that are not queries.
namespace sqlc::binder {

// The columns of a table by name. It is an error if two have one name.
class FieldIndex {
 public:
  FieldIndex(const Schema& schema, Span span);

  // It is an error if a name is unknown, or given twice.
  std::vector<size_t> find(std::span<const Node> names) const;

 private:
  size_t find(const Node& name) const;

  const Schema& schema_;
  absl::flat_hash_map<std::string, size_t> indexes_;
};

// All of the table or view at a Path.
BoundQuery read_whole(Context& context, const Node& path);
Schema schema_of(const Context& context, const BoundQuery& query);
std::vector<Type> types_of(const Schema& schema);

}  // namespace sqlc::binder
