#include "frontend/binder/definitions.h"

#include <absl/strings/match.h>

#include "frontend/binder/expressions.h"
#include "frontend/binder/literals.h"
#include "frontend/binder/queries.h"
#include "frontend/binder/schemas.h"
#include "runtime/io/files.h"

namespace sqlc::binder {
namespace {

constexpr uint32_t kDefaultBuckets = 10;

// A part of a statement as a source of its own, which still knows its place in the file.
std::shared_ptr<const Source> cut_out(Span span) {
  const auto [line, column] = span.position();
  return std::make_shared<const Source>(span.source->name, std::string(span.text()), line, column);
}

// The name of what is to be created, or nothing if IF NOT EXISTS finds it.
std::optional<std::string> new_name(const Context& context, const Node& node, bool is_view) {
  const Node& path = node[0];
  if (path.children.size() == 2) context.find_database(path[0]);
  const bool is_of_session = is_view && (node.has(Flag::kTemporary) || node.kind == Kind::kCache);
  if (is_of_session && path.children.size() > 1) {
    throw Diagnostic(ErrorKind::kBind, path.span, "a temporary view belongs to no database");
  }
  std::string name = is_of_session ? Catalog::full_name(Catalog::kSessionDatabase, path[0].text)
                                   : context.catalog_name(path);
  const CatalogEntry* entry = context.catalog().find(name);
  if (entry == nullptr || (node.has(Flag::kReplace) && is_view == (entry->view != nullptr)))
    return name;
  if (node.has(Flag::kConditional)) return std::nullopt;
  throw Diagnostic(ErrorKind::kBind, path.span, "a {} named '{}' exists already",
                   entry->view ? "view" : "table", dotted(path.children));
}

const Node& database_name(const Node& node) {
  const Node& path = node[0];
  if (path.children.size() > 1) {
    throw Diagnostic(ErrorKind::kUnsupported, path.span, "catalog names are not supported");
  }
  return path[0];
}

std::optional<Bucketing> bind_bucketing(Context& context, const Node& node,
                                        const FieldIndex& fields) {
  const Node* buckets = node.find(Kind::kBuckets);
  if (buckets == nullptr) return std::nullopt;
  Bucketing bucketing{fields.find((*buckets)[0].children), kDefaultBuckets};
  if (const Node* number = buckets->find(Kind::kNumber)) {
    const int64_t count = bind_integer(context, *number, "the number of buckets", 1);
    limits::kBuckets.check(count, number->span);
    bucketing.count = static_cast<uint32_t>(count);
  }
  for (const Node& property : node.children) {
    if (property.kind == Kind::kProperty &&
        absl::EqualsIgnoreCase(property.text, "colocate_with")) {
      bucketing.colocation_group = property[0].text;
    }
  }
  return bucketing;
}

// Binds the query of a view, to check it and to learn its columns.
BoundQuery bind_view_query(Context& context, const std::string& name, const Node& query) {
  context.open_views.push_back(name);
  context.defines_view = true;
  return bind_query(context, {}, query);
}

// CACHE TABLE t AS query makes a temporary view, and caches that.
bound::WriteTable cache_query(Context& context, const Node& node, const Node& query) {
  const std::string name = new_name(context, node, true).value_or("");
  BoundQuery rows = bind_view_query(context, name, query);
  bound::WriteTable write{.name = name, .schema = schema_of(context, rows), .temporary = true};
  const FieldIndex distinct_names(write.schema, node[0].span);
  write.of_view = {.query = cut_out(query.span),
                   .database = context.database,
                   .folder = working_folder(),
                   .cached_from = context.entries_read};
  write.rows = context.finish(std::move(rows));
  return write;
}

}  // namespace

bound::Statement bind_create_database(const Context& context, const Node& node) {
  const Node& name = database_name(node);
  if (context.catalog().has_database(name.text)) {
    if (node.has(Flag::kConditional)) return bound::Nothing{};
    throw Diagnostic(ErrorKind::kBind, name.span, "a database named '{}' exists already",
                     name.text);
  }
  if (name.text.empty() || name.text.contains('.')) {
    throw Diagnostic(ErrorKind::kBind, name.span,
                     "the name of a database cannot be empty or hold a dot");
  }
  if (absl::EqualsIgnoreCase(name.text, Catalog::kSessionDatabase)) {
    throw Diagnostic(ErrorKind::kBind, name.span, "this name is reserved for temporary views");
  }
  // The catalog would take such a table for one of the new database.
  for (const std::string& table : context.catalog().names()) {
    if (absl::StartsWithIgnoreCase(table, name.text + ".")) {
      throw Diagnostic(ErrorKind::kBind, name.span, "this name clashes with the table `{}`", table);
    }
  }
  return bound::CreateDatabase{name.text};
}

bound::Statement bind_drop_database(const Context& context, const Node& node) {
  const Node& name = database_name(node);
  if (node.has(Flag::kConditional) && !context.catalog().has_database(name.text))
    return bound::Nothing{};
  if (absl::EqualsIgnoreCase(context.find_database(name), Catalog::kDefaultDatabase)) {
    throw Diagnostic(ErrorKind::kBind, name.span, "the default database cannot be dropped");
  }
  if (!node.has(Flag::kCascade) && !context.catalog().names_in(name.text).empty()) {
    throw Diagnostic(ErrorKind::kBind, name.span, "database '{}' is not empty", name.text)
        .advise("CASCADE also drops its tables and views");
  }
  return bound::DropDatabase{name.text};
}

bound::Statement bind_create_table(Context& context, const Node& node) {
  const std::optional<std::string> name = new_name(context, node, false);
  if (!name) return bound::Nothing{};
  bound::WriteTable write{.name = *name, .temporary = node.has(Flag::kTemporary)};
  for (const Node& column : node.children) {
    if (column.kind != Kind::kColumnDefinition) continue;
    write.schema.push_back({column.text, bind_type(column[0]), !column.has(Flag::kNegated)});
  }
  if (const Node* query = node.find(Kind::kQuery)) {
    BoundQuery rows = write.schema.empty()
                          ? bind_query(context, {}, *query)
                          : bind_inserted_rows(context, *query, types_of(write.schema));
    if (write.schema.empty()) write.schema = schema_of(context, rows);
    write.rows = context.finish(std::move(rows));
  } else if (const Node* model = node.find(Kind::kTable)) {
    write.schema = schema_of(context, read_whole(context, (*model)[0]));
  } else if (write.schema.empty()) {
    throw Diagnostic(ErrorKind::kSyntax, node[0].span,
                     "a table needs a list of columns, or AS and a query");
  }
  write.bucketing = bind_bucketing(context, node, FieldIndex(write.schema, node[0].span));
  return write;
}

bound::Statement bind_create_view(Context& context, const Node& node) {
  const std::optional<std::string> name = new_name(context, node, true);
  if (!name) return bound::Nothing{};
  const Node& query = *node.find(Kind::kQuery);
  const Node* names = node.find(Kind::kNames);
  BoundQuery rows = bind_view_query(context, *name, query);
  rename(rows.outputs, names);
  const Schema schema = schema_of(context, rows);
  const FieldIndex distinct_names(schema, node[0].span);

  View view{.query = cut_out(query.span), .database = context.database, .folder = working_folder()};
  if (names != nullptr) {
    for (const Field& field : schema) view.column_names.push_back(field.name);
  }
  return bound::CreateView{*name, std::move(view), node.has(Flag::kTemporary)};
}

bound::Statement bind_cache(Context& context, const Node& node) {
  if (const Node* query = node.find(Kind::kQuery)) return cache_query(context, node, *query);
  const CatalogEntry& entry = context.find_entry(node[0]);
  if (std::dynamic_pointer_cast<const ResidentTable>(entry.table)) return bound::Nothing{};
  BoundQuery rows = read_whole(context, node[0]);
  bound::WriteTable write{
      .name = entry.name, .schema = schema_of(context, rows), .temporary = true};
  if (entry.view) {
    write.of_view = *entry.view;
    // The first is the view itself.
    write.of_view->cached_from.assign_range(std::span(context.entries_read).subspan(1));
  }
  write.rows = context.finish(std::move(rows));
  return write;
}

bound::Statement bind_drop(const Context& context, const Node& node) {
  if (node.has(Flag::kConditional) &&
      context.catalog().find(context.visible_name(node[0])) == nullptr) {
    return bound::Nothing{};
  }
  const CatalogEntry& entry = context.find_entry(node[0]);
  if (node.kind == Kind::kDropView && !entry.view) {
    throw Diagnostic(ErrorKind::kBind, node[0].span, "'{}' is a table", entry.name)
        .advise("write DROP TABLE");
  }
  return bound::Drop{entry.name};
}

}  // namespace sqlc::binder
