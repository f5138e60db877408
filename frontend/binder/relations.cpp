#include "frontend/binder/relations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <limits>

#include "frontend/binder/ctes.h"
#include "frontend/binder/expressions.h"
#include "frontend/binder/queries.h"
#include "runtime/io/files.h"
#include "runtime/types/text_form.h"

namespace sqlc::binder {
namespace {

// Spark's functions that make rows of an array.
constexpr auto kArrayFunctions = std::to_array<std::string_view>(
    {"explode", "explode_outer", "posexplode", "inline", "stack", "unnest"});

std::string alias_or(const Node& relation, const std::string& name) {
  const Node* alias = relation.find(Kind::kAlias);
  return alias != nullptr ? alias->text : name;
}

BoundQuery scan(Context& context, const Node& relation, const std::string& name,
                const std::shared_ptr<const Table>& table) {
  logical::Scan scan{.table_name = name, .table = table, .span = relation.span};
  std::vector<OutputColumn> outputs;
  for (const Field& field : table->schema()) {
    const ColumnId id = context.add_column(field.type, field.name, alias_or(relation, name));
    scan.columns.push_back({id, outputs.size()});
    outputs.push_back({field.name, id});
  }
  return {make_node(std::move(scan)), std::move(outputs)};
}

BoundQuery expand_view(Context& context, const CatalogEntry& entry, Span use) {
  if (std::ranges::any_of(context.open_views, [&](const std::string& name) {
        return absl::EqualsIgnoreCase(name, entry.name);
      })) {
    throw Diagnostic(ErrorKind::kBind, use, "view '{}' is defined by itself", entry.name);
  }
  const View& view = *entry.view;
  context.open_views.push_back(entry.name);
  std::string database = std::exchange(context.database, view.database);
  std::string folder = std::exchange(context.folder, view.folder);
  BoundQuery bound = bind_query(context, {}, context.query_of(view));
  context.database = std::move(database);
  context.folder = std::move(folder);
  context.open_views.pop_back();

  if (view.column_names.empty()) return bound;
  if (view.column_names.size() != bound.outputs.size()) {
    throw Diagnostic(ErrorKind::kBind, use, "view '{}' names {} columns, but its query now has {}",
                     entry.name, view.column_names.size(), bound.outputs.size());
  }
  for (size_t i = 0; i < bound.outputs.size(); ++i) bound.outputs[i].name = view.column_names[i];
  return bound;
}

BoundQuery scan_files(Context& context, const Node& relation, FileRequest request) {
  request.folder = context.folder;
  context.query().is_momentary = true;
  try {
    return scan(context, relation, request.path, open_files(request));
  } catch (Diagnostic& error) {
    error.locate_if_missing(relation.span);
    throw;
  }
}

BoundQuery bind_table(Context& context, Environment environment, const Node& relation) {
  const Node& path = relation[0];
  if (path.children.size() == 1) {
    if (Cte* cte = find_cte(environment, path[0].text)) {
      return read_cte(context, *cte, alias_or(relation, path[0].text));
    }
  }
  const Catalog& catalog = context.catalog();
  const bool is_known = catalog.find(context.visible_name(path)) != nullptr;
  // Spark's parquet.`path`.
  if (!is_known && path.children.size() == 2 && !catalog.has_database(path[0].text) &&
      absl::EqualsIgnoreCase(path[0].text, "parquet")) {
    return scan_files(context, relation, {path[1].text, FileFormat::kParquet});
  }
  const CatalogEntry& entry =
      context.find_entry(path, is_known ? std::vector<std::string>() : cte_names(environment));
  context.entries_read.push_back(entry.version());
  if (!entry.view) return scan(context, relation, entry.name, entry.table);

  const View& view = *entry.view;
  const auto is_current = [&](const EntryVersion& source) { return catalog.is_current(source); };
  // While a view is being defined, only expanding the others shows whether they lead back to it.
  if (!view.cached_rows || context.defines_view ||
      !std::ranges::all_of(view.cached_from, is_current)) {
    return expand_view(context, entry, relation.span);
  }
  context.entries_read.append_range(view.cached_from);
  return scan(context, relation, path.children.back().text, view.cached_rows);
}

std::string bind_text(Context& context, const Node& node, std::string_view what) {
  const Value value = bind_constant(context, node, what);
  if (value.is_null()) throw Diagnostic(ErrorKind::kBind, node.span, "{} cannot be NULL", what);
  std::string text;
  append_text_form(text, value.type(), value.scalar());
  return text;
}

BoundQuery bind_read(Context& context, const Node& function, FileFormat format) {
  const std::span<const Node> args = function[0].children;
  if (args.empty())
    throw Diagnostic(ErrorKind::kBind, function.span, "{} needs a path", function.text);
  FileRequest request{bind_text(context, args[0], "the path"), format};
  for (const Node& option : args.subspan(1)) {
    if (option.kind != Kind::kOperator || (option.text != "=>" && option.text != "=") ||
        option[0].kind != Kind::kColumn) {
      throw Diagnostic(ErrorKind::kBind, option.span, "expected option => value");
    }
    const std::string name = absl::AsciiStrToLower(dotted(option[0].children));
    if (!request.options.emplace(name, bind_text(context, option[1], "an option")).second) {
      throw Diagnostic(ErrorKind::kBind, option.span, "option '{}' is given twice", name);
    }
  }
  return scan_files(context, function, std::move(request));
}

// range(end) or range(start, end [, step [, partitions]]), where the last has no effect.
BoundQuery bind_range(Context& context, const Node& function) {
  std::vector<int64_t> args;
  for (const Node& arg : function[0].children) {
    args.push_back(
        bind_integer(context, arg, "an argument of range", std::numeric_limits<int64_t>::min()));
  }
  if (args.empty() || args.size() > 4) {
    throw Diagnostic(ErrorKind::kBind, function.span,
                     "expected range(end) or range(start, end [, step])");
  }
  if (args.size() == 1) args.insert(args.begin(), 0);
  const int64_t step = args.size() > 2 ? args[2] : 1;
  if (step == 0)
    throw Diagnostic(ErrorKind::kBind, function[0][2].span, "the step of range cannot be 0");
  const Int128 rounded_up = Int128{args[1]} - args[0] + step - (step > 0 ? 1 : -1);
  const auto count = static_cast<uint64_t>(std::max<Int128>(rounded_up / step, 0));
  const ColumnId id = context.add_column(TypeId::kBigInt, "id", alias_or(function, function.text));
  return {make_node(logical::Series{id, args[0], step, count}), {{"id", id}}};
}

BoundQuery bind_table_function(Context& context, const Node& function) {
  if (function.text == "range") return bind_range(context, function);
  if (function.text == "read_csv") return bind_read(context, function, FileFormat::kCsv);
  if (function.text == "read_json" || function.text == "read_ndjson") {
    return bind_read(context, function, FileFormat::kJson);
  }
  if (function.text == "read_parquet") return bind_read(context, function, FileFormat::kParquet);
  if (std::ranges::contains(kArrayFunctions, function.text)) {
    throw Diagnostic(ErrorKind::kUnsupported, function.span,
                     "{} needs arrays, which are not supported", function.text);
  }
  throw Diagnostic(ErrorKind::kBind, function.span, "no table function named '{}'", function.text)
      .suggest(function.text,
               std::vector<std::string>{"range", "read_csv", "read_json", "read_parquet"});
}

}  // namespace

BoundQuery bind_relation(Context& context, Environment environment, const Node& relation) {
  switch (relation.kind) {
    case Kind::kTable:
      return bind_table(context, environment, relation);
    case Kind::kFile:
      return scan_files(context, relation, {relation.text});
    case Kind::kTableFunction:
      return bind_table_function(context, relation);
    default:
      return bind_query(context, environment, relation[0]);
  }
}

}  // namespace sqlc::binder
