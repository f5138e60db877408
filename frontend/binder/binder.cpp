#include "frontend/binder/binder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "frontend/binder/expressions.h"
#include "frontend/binder/from.h"
#include "frontend/binder/literals.h"
#include "frontend/binder/parameters.h"
#include "frontend/binder/queries.h"
#include "frontend/binder/relations.h"
#include "frontend/syntax/position.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

constexpr uint32_t kDefaultBuckets = 10;

// The columns of a table by name.
class FieldIndex {
 public:
  FieldIndex(const Schema& schema, Span span) : schema_(schema) {
    limits::kWidth.check(schema.size(), span);
    for (const Field& field : schema) {
      if (!indexes_.emplace(absl::AsciiStrToLower(field.name), indexes_.size()).second) {
        throw Diagnostic(ErrorKind::kBind, span, "two columns are named '{}'", field.name);
      }
    }
  }

  std::vector<size_t> find(std::span<const Node> names) const {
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

 private:
  size_t find(const Node& name) const {
    const auto found = indexes_.find(absl::AsciiStrToLower(name.text));
    if (found != indexes_.end()) return found->second;
    std::vector<std::string> names;
    for (const Field& field : schema_) names.push_back(field.name);
    throw Diagnostic(ErrorKind::kBind, name.span, "no column named '{}'", name.text)
        .suggest(name.text, names);
  }

  const Schema& schema_;
  absl::flat_hash_map<std::string, size_t> indexes_;
};

std::vector<Type> types_of(const Schema& schema) {
  std::vector<Type> types;
  types.reserve(schema.size());
  for (const Field& field : schema) types.push_back(field.type);
  return types;
}

// A part of a statement as a source of its own, which still knows its place in the file.
std::shared_ptr<const Source> cut_out(Span span) {
  Source part{span.source->name, std::string(span.text()), span.source->first_line,
              span.source->first_column};
  for (const char c : std::string_view(span.source->text).substr(0, span.begin)) {
    syntax::advance(part.first_line, part.first_column, c);
  }
  return std::make_shared<const Source>(std::move(part));
}

class StatementBinder {
 public:
  StatementBinder(const syntax::Statement& statement, const Catalog& catalog,
                  const Settings& settings, std::span<const ParameterPtr> parameters)
      : node_(statement.root),
        catalog_(catalog),
        context_(statement, catalog, settings, parameters) {}

  void allow_pinning() { context_.may_pin = true; }
  std::vector<NameUse> take_name_uses() { return std::move(context_.name_uses); }

  bound::Statement bind() {
    switch (node_.kind) {
      case Kind::kQuery:
        return bound::Select{context_.finish(bind_query(context_, {}, node_))};
      case Kind::kExplain:
        return explain();
      case Kind::kCreateTable:
        return create_table();
      case Kind::kCreateView:
        return create_view();
      case Kind::kDropTable:
      case Kind::kDropView:
        return drop();
      case Kind::kInsert:
        return insert();
      case Kind::kDelete:
      case Kind::kUpdate:
        return change_rows();
      case Kind::kCache:
        return cache();
      case Kind::kCopy:
        return copy();
      case Kind::kSet:
        return bound::Set{node_.text,
                          node_.children.empty() ? std::nullopt : std::optional(node_[0].text),
                          node_.span};
      case Kind::kAnalyze:
        return analyze();
      case Kind::kDescribe:
        return bound::Describe{context_.find_entry(node_[0]).name, schema_of(read(node_[0]))};
      case Kind::kShowTables:
        return bound::ShowTables{node_.children.empty() ? context_.database
                                                        : context_.find_database(node_[0])};
      case Kind::kCreateDatabase:
        return create_database();
      case Kind::kDropDatabase:
        return drop_database();
      case Kind::kUse:
        return bound::UseDatabase{context_.find_database(node_[0])};
      case Kind::kShowDatabases:
        return bound::ShowDatabases{};
      default:
        return bound::Nothing{};
    }
  }

 private:
  bound::Explain explain() {
    bound::Explain explain{.analyze = node_.text == "analyze",
                           .query = context_.finish(bind_query(context_, {}, node_[0]))};
    if (node_.text == "shape") explain.style = bound::Explain::Style::kShape;
    if (node_.text == "outline") explain.style = bound::Explain::Style::kOutline;
    return explain;
  }

  BoundQuery read(const Node& path) {
    return bind_relation(context_, {}, make(Kind::kTable, path.span, "", path));
  }

  Schema schema_of(const BoundQuery& query) const {
    if (const auto* scan = query.plan->as<logical::Scan>()) return scan->table->schema();
    Schema schema;
    for (const OutputColumn& output : query.outputs)
      schema.push_back({output.name, context_.type_of(output.id)});
    return schema;
  }

  // The name of what is to be created, or nothing if IF NOT EXISTS finds it.
  std::optional<std::string> new_name(bool is_view) const {
    const Node& path = node_[0];
    if (path.children.size() == 2) context_.find_database(path[0]);
    const bool is_of_session = is_view && node_.has(Flag::kTemporary);
    if (is_of_session && path.children.size() > 1) {
      throw Diagnostic(ErrorKind::kBind, path.span, "a temporary view belongs to no database");
    }
    std::string name = is_of_session ? Catalog::full_name(Catalog::kSessionDatabase, path[0].text)
                                     : context_.catalog_name(path);
    const CatalogEntry* entry = catalog_.find(name);
    if (entry == nullptr || (node_.has(Flag::kReplace) && is_view == (entry->view != nullptr)))
      return name;
    if (node_.has(Flag::kConditional)) return std::nullopt;
    throw Diagnostic(ErrorKind::kBind, path.span, "a {} named '{}' exists already",
                     entry->view ? "view" : "table", dotted(path.children));
  }

  const Node& database_name() const {
    const Node& path = node_[0];
    if (path.children.size() > 1) {
      throw Diagnostic(ErrorKind::kUnsupported, path.span, "catalog names are not supported");
    }
    return path[0];
  }

  bound::Statement create_database() const {
    const Node& name = database_name();
    if (catalog_.has_database(name.text)) {
      if (node_.has(Flag::kConditional)) return bound::Nothing{};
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
    for (const std::string& table : catalog_.names()) {
      if (absl::StartsWithIgnoreCase(table, name.text + ".")) {
        throw Diagnostic(ErrorKind::kBind, name.span, "this name clashes with the table `{}`",
                         table);
      }
    }
    return bound::CreateDatabase{name.text};
  }

  bound::Statement drop_database() const {
    const Node& name = database_name();
    if (node_.has(Flag::kConditional) && !catalog_.has_database(name.text)) return bound::Nothing{};
    if (absl::EqualsIgnoreCase(context_.find_database(name), Catalog::kDefaultDatabase)) {
      throw Diagnostic(ErrorKind::kBind, name.span, "the default database cannot be dropped");
    }
    if (!node_.has(Flag::kCascade) && !catalog_.names_in(name.text).empty()) {
      throw Diagnostic(ErrorKind::kBind, name.span, "database '{}' is not empty", name.text)
          .advise("CASCADE also drops its tables and views");
    }
    return bound::DropDatabase{name.text};
  }

  bound::Statement create_table() {
    const std::optional<std::string> name = new_name(false);
    if (!name) return bound::Nothing{};
    bound::WriteTable write{.name = *name,
                            .temporary = node_.has(Flag::kTemporary) || node_.kind == Kind::kCache};
    for (const Node& column : node_.children) {
      if (column.kind != Kind::kColumnDefinition) continue;
      write.schema.push_back({column.text, bind_type(column[0]), !column.has(Flag::kNegated)});
    }
    if (const Node* query = node_.find(Kind::kQuery)) {
      BoundQuery rows = write.schema.empty()
                            ? bind_query(context_, {}, *query)
                            : bind_inserted_rows(context_, *query, types_of(write.schema));
      if (write.schema.empty()) write.schema = schema_of(rows);
      write.rows = context_.finish(std::move(rows));
    } else if (const Node* model = node_.find(Kind::kTable)) {
      write.schema = schema_of(read((*model)[0]));
    } else if (write.schema.empty()) {
      throw Diagnostic(ErrorKind::kSyntax, node_[0].span,
                       "a table needs a list of columns, or AS and a query");
    }
    write.bucketing = bucketing(FieldIndex(write.schema, node_[0].span));
    return write;
  }

  std::optional<Bucketing> bucketing(const FieldIndex& fields) {
    const Node* buckets = node_.find(Kind::kBuckets);
    if (buckets == nullptr) return std::nullopt;
    Bucketing bucketing{fields.find((*buckets)[0].children), kDefaultBuckets};
    if (const Node* number = buckets->find(Kind::kNumber)) {
      const int64_t count = bind_integer(context_, *number, "the number of buckets", 1);
      limits::kBuckets.check(count, number->span);
      bucketing.count = static_cast<uint32_t>(count);
    }
    for (const Node& property : node_.children) {
      if (property.kind == Kind::kProperty &&
          absl::EqualsIgnoreCase(property.text, "colocate_with")) {
        bucketing.colocation_group = property[0].text;
      }
    }
    return bucketing;
  }

  bound::Statement create_view() {
    const std::optional<std::string> name = new_name(true);
    if (!name) return bound::Nothing{};
    const Node& query = *node_.find(Kind::kQuery);
    const Node* names = node_.find(Kind::kNames);
    context_.open_views.push_back(*name);
    context_.defines_view = true;
    BoundQuery rows = bind_query(context_, {}, query);
    rename(rows.outputs, names);
    const Schema schema = schema_of(rows);
    const FieldIndex distinct_names(schema, node_[0].span);

    View view{.query = cut_out(query.span), .database = context_.database};
    if (names != nullptr) {
      for (const Field& field : schema) view.column_names.push_back(field.name);
    }
    return bound::CreateView{*name, std::move(view), node_.has(Flag::kTemporary)};
  }

  bound::Statement drop() const {
    if (node_.has(Flag::kConditional) &&
        catalog_.find(context_.visible_name(node_[0])) == nullptr) {
      return bound::Nothing{};
    }
    const CatalogEntry& entry = context_.find_entry(node_[0]);
    if (node_.kind == Kind::kDropView && !entry.view) {
      throw Diagnostic(ErrorKind::kBind, node_[0].span, "'{}' is a table", entry.name)
          .advise("write DROP TABLE");
    }
    return bound::Drop{entry.name};
  }

  // A write that leaves the table as it is.
  bound::WriteTable open_for_writing(const Node& path) const {
    const CatalogEntry& entry = context_.find_entry(path);
    auto table = std::dynamic_pointer_cast<const ResidentTable>(entry.table);
    if (!table) {
      throw Diagnostic(ErrorKind::kBind, path.span, "'{}' is {}, and cannot be changed", entry.name,
                       entry.view ? "a view" : "read from files")
          .advise(entry.view ? "" : fmt::format("CACHE TABLE {} loads it as a table", entry.name));
    }
    return {.name = entry.name,
            .schema = table->schema(),
            .bucketing = table->bucketing(),
            .append_to = table,
            .temporary = entry.temporary,
            .change = bound::WriteTable::Change::kWritten,
            .earlier_rows = table->rows()};
  }

  bound::WriteTable insert() {
    bound::WriteTable write = open_for_writing(node_[0]);
    if (node_.has(Flag::kReplace)) write.append_to = nullptr;
    const Node& query = *node_.find(Kind::kQuery);
    const Node* names = node_.find(Kind::kNames);
    if (names == nullptr) {
      write.rows = context_.finish(bind_inserted_rows(context_, query, types_of(write.schema)));
      return write;
    }
    const std::vector<size_t> targets = FieldIndex(write.schema, names->span).find(names->children);
    std::vector<Type> types;
    types.reserve(targets.size());
    for (const size_t target : targets) types.push_back(write.schema[target].type);
    write.rows =
        context_.finish(spread(bind_inserted_rows(context_, query, types), targets, write.schema));
    return write;
  }

  // Moves output i to position targets[i], and fills the other columns with NULL.
  BoundQuery spread(BoundQuery rows, const std::vector<size_t>& targets, const Schema& schema) {
    std::vector<std::optional<OutputColumn>> placed(schema.size());
    for (size_t i = 0; i < targets.size(); ++i) placed[targets[i]] = rows.outputs[i];
    rows.outputs.clear();
    auto* constants = rows.plan->as<logical::Values>();
    logical::Map nulls;
    for (size_t i = 0; i < schema.size(); ++i) {
      const Field& field = schema[i];
      rows.outputs.push_back(placed[i] ? *placed[i]
                                       : OutputColumn{field.name, context_.add_column(field.type)});
      if (placed[i]) continue;
      if (constants == nullptr) {
        nulls.assignments.push_back(
            {rows.outputs.back().id, make_literal(Value::null(field.type))});
        continue;
      }
      constants->columns.push_back(rows.outputs.back().id);
      for (std::vector<Value>& row : constants->rows) row.push_back(Value::null(field.type));
    }
    if (!nulls.assignments.empty()) rows.plan = make_node(std::move(nulls), std::move(rows.plan));
    return rows;
  }

  // DELETE and UPDATE write the table anew.
  bound::WriteTable change_rows() {
    bound::WriteTable write = open_for_writing(node_[0][0]);
    write.append_to = nullptr;
    write.change = bound::WriteTable::Change::kLeftOut;
    const Node* where = node_.find(Kind::kWhere);
    if (node_.kind == Kind::kDelete && where == nullptr) return write;

    BoundFrom table = bind_lone_relation(context_, node_[0]);
    Frame frame(context_, {}, table.scope, node_.span);
    frame.start(std::move(table.plan));
    std::vector<OutputColumn> outputs;
    for (const ScopeColumn& column : table.scope.columns())
      outputs.push_back({column.name, column.value->column()});
    const ExprPtr condition = where != nullptr ? bind_condition(frame, (*where)[0], {"WHERE"})
                                               : make_literal(Value::boolean(true));
    if (node_.kind == Kind::kUpdate) {
      const ColumnId is_updated = frame.plan.define(condition);
      assign_columns(frame, context_.reference(is_updated), outputs);
      outputs.push_back({"updated", is_updated});
      write.change = bound::WriteTable::Change::kFlagged;
    } else {
      const ExprPtr is_deleted = typing::operation(
          ExprKind::kCoalesce, {condition, make_literal(Value::boolean(false))}, node_.span);
      frame.plan.filter(typing::operation(ExprKind::kNot, {is_deleted}, node_.span));
    }
    write.rows = context_.finish({frame.plan.finish(), std::move(outputs)});
    return write;
  }

  void assign_columns(Frame& frame, const ExprPtr& condition, std::vector<OutputColumn>& outputs) {
    for (const Node& assignment : node_.children) {
      if (assignment.kind != Kind::kAssignment) continue;
      const ExprPtr old = bind_expression(frame, assignment[0], {"SET"});
      const auto output = std::ranges::find_if(outputs, [&](const OutputColumn& column) {
        return old->is_column() && column.id == old->column();
      });
      if (output == outputs.end()) {
        throw Diagnostic(ErrorKind::kBind, assignment[0].span,
                         "expected a column that is not yet assigned");
      }
      const ExprPtr value = typing::assign(bind_expression(frame, assignment[1], {"SET"}),
                                           old->type, assignment.span);
      output->id = frame.plan.assign(frame.plan.compute(
          make_expr(ExprKind::kCase, old->type, {condition, value, old}, assignment.span)));
    }
  }

  bound::Statement cache() {
    if (node_.find(Kind::kQuery) != nullptr) return create_table();
    const CatalogEntry& entry = context_.find_entry(node_[0]);
    if (std::dynamic_pointer_cast<const ResidentTable>(entry.table)) return bound::Nothing{};
    BoundQuery rows = read(node_[0]);
    bound::WriteTable write{.name = entry.name, .schema = schema_of(rows), .temporary = true};
    if (entry.view) {
      write.of_view = *entry.view;
      // The first is the view itself.
      write.of_view->cached_from.assign_range(std::span(context_.entries_read).subspan(1));
    }
    write.rows = context_.finish(std::move(rows));
    return write;
  }

  bound::Copy copy() {
    BoundQuery rows =
        node_[0].kind == Kind::kQuery ? bind_query(context_, {}, node_[0]) : read(node_[0]);
    bound::Copy copy{.path = node_.text};
    absl::flat_hash_set<std::string_view> given;
    for (const Node& option : std::span(node_.children).subspan(1)) {
      const Node& value = option[0];
      if (!given.insert(option.text).second) {
        throw Diagnostic(ErrorKind::kBind, option.span, "option '{}' is given twice", option.text);
      }
      if (option.text == "partition_by") {
        copy.partition_columns = partition_columns(schema_of(rows), value);
      } else if (value.kind == Kind::kNames) {
        throw Diagnostic(ErrorKind::kBind, value.span, "only PARTITION_BY takes a list");
      } else {
        copy.options.emplace(option.text, value.text);
      }
    }
    copy.query = context_.finish(std::move(rows));
    return copy;
  }

  static std::vector<size_t> partition_columns(const Schema& schema, const Node& value) {
    const std::span names =
        value.kind == Kind::kNames ? std::span(value.children) : std::span(&value, 1);
    std::vector<size_t> columns = FieldIndex(schema, value.span).find(names);
    if (columns.size() == schema.size()) {
      throw Diagnostic(ErrorKind::kBind, value.span, "PARTITION_BY leaves no column for the files");
    }
    return columns;
  }

  bound::Analyze analyze() const {
    const CatalogEntry& entry = context_.find_entry(node_[0]);
    if (!entry.table) {
      throw Diagnostic(ErrorKind::kBind, node_[0].span, "'{}' is a view, which has no statistics",
                       entry.name);
    }
    FieldIndex(entry.table->schema(), node_.span).find(std::span(node_.children).subspan(1));
    return {entry.name};
  }

  const Node& node_;
  const Catalog& catalog_;
  Context context_;
};

}  // namespace
}  // namespace sqlc::binder

namespace sqlc {

bound::Statement bind(const syntax::Statement& statement, const Catalog& catalog,
                      const Settings& settings, std::span<const GivenParameter> given,
                      std::vector<NameUse>* name_uses) {
  const typing::StatementClock clock;
  const auto bind_with = [&](std::span<const ParameterPtr> parameters) {
    binder::StatementBinder binder(statement, catalog, settings, parameters);
    if (std::ranges::none_of(given, &GivenParameter::is_default)) binder.allow_pinning();
    bound::Statement bound = binder.bind();
    if (name_uses != nullptr) *name_uses = binder.take_name_uses();
    return bound;
  };
  return bind_with(binder::type_parameters(statement.parameters, given, bind_with));
}

}  // namespace sqlc
