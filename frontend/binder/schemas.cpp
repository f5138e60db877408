#include "frontend/binder/schemas.h"

#include <absl/strings/ascii.h>

#include "frontend/binder/relations.h"

namespace sqlc::binder {

FieldIndex::FieldIndex(const Schema& schema, Span span) : schema_(schema) {
  limits::kWidth.check(schema.size(), span);
  for (const Field& field : schema) {
    if (!indexes_.emplace(absl::AsciiStrToLower(field.name), indexes_.size()).second) {
      throw Diagnostic(ErrorKind::kBind, span, "two columns are named '{}'", field.name);
    }
  }
}

std::vector<size_t> FieldIndex::find(std::span<const Node> names) const {
  std::vector<size_t> indexes;
  std::vector<bool> named(schema_.size());
  for (const Node& name : names) {
    indexes.push_back(find(name));
    if (named[indexes.back()]) {
      throw Diagnostic(ErrorKind::kBind, name.span, "column '{}' is named twice", name.text);
    }
    named[indexes.back()] = true;
  }
  return indexes;
}

size_t FieldIndex::find(const Node& name) const {
  const auto found = indexes_.find(absl::AsciiStrToLower(name.text));
  if (found != indexes_.end()) return found->second;
  std::vector<std::string> names;
  for (const Field& field : schema_) names.push_back(field.name);
  throw Diagnostic(ErrorKind::kBind, name.span, "no column named '{}'", name.text)
      .suggest(name.text, names);
}

BoundQuery read_whole(Context& context, const Node& path) {
  return bind_relation(context, {}, make(Kind::kTable, path.span, "", path));
}

Schema schema_of(const Context& context, const BoundQuery& query) {
  if (const auto* scan = query.plan->as<logical::Scan>()) return scan->table->schema();
  Schema schema;
  for (const OutputColumn& output : query.outputs)
    schema.push_back({output.name, context.declared_type(output.id)});
  return schema;
}

std::vector<Type> types_of(const Schema& schema) {
  std::vector<Type> types;
  types.reserve(schema.size());
  for (const Field& field : schema) types.push_back(field.type);
  return types;
}

}  // namespace sqlc::binder
