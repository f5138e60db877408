#include "frontend/binder/context.h"

#include <absl/container/flat_hash_set.h>

#include "frontend/binder/scope.h"
#include "frontend/parser/parser.h"
#include "runtime/functions/clock.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

void check_depth(const logical::Node& node, size_t depth, Span span) {
  limits::kPlanDepth.check(depth, span);
  for (const NodePtr& input : node.inputs) check_depth(*input, depth + 1, span);
}

}  // namespace

Context::Context(const syntax::Statement& statement, const Catalog& catalog,
                 const Settings& settings, std::span<const ParameterPtr> parameters)
    : database(catalog.current_database()),
      catalog_(catalog),
      settings_(settings),
      statement_span_(statement.root.span),
      clock_readings_(typing::StatementClock::readings()) {
  adopt(statement);
  query_.parameters.assign_range(parameters);
  for (const ParameterPtr& parameter : parameters) parameters_[parameter->name] = parameter;
}

ExprPtr Context::parameter(const Node& use) const {
  if (defines_view || use.span.source != statement_span_.source) {
    throw Diagnostic(ErrorKind::kBind, use.span, "a view cannot have parameters");
  }
  const ParameterPtr& parameter = parameters_.at(use.text);
  if (!parameter->given || parameter->type != TypeId::kNull) {
    // So many come from a generated list, and would make the code large.
    constexpr size_t kMostOpenParameters = 64;
    ExprPtr value = make_parameter(parameter, use.span);
    if (parameters_.size() > kMostOpenParameters) pin_for_speed(*value);
    return value;
  }
  parameter->pinned = true;
  return make_literal({}, use.span);
}

void Context::pin_for_speed(const Expr& expr) const {
  if (!may_pin || parameters_.empty()) return;
  any_node(expr, [](const Expr& node) {
    if (node.is_parameter() && node.parameter().given) node.parameter().pinned = true;
    return false;
  });
}

void Context::adopt(const syntax::Statement& statement) {
  query_.sources.push_back(statement.source);
  for (const WrittenHint& hint : statement.hints) {
    hint_indexes_[std::pair(hint.span.source, hint.span.begin)] = query_.hints.size();
    query_.hints.push_back(hint);
  }
}

ColumnId Context::add_column(Type type, std::string name, std::string relation) {
  limits::kColumns.check(query_.columns.size() + 1, statement_span_);
  const ColumnId id =
      query_.columns.add({std::move(name), std::move(relation), type.without_length()});
  if (const std::optional<DeclaredLength> length = type.declared_length()) lengths_[id] = *length;
  return id;
}

Type Context::declared_type(ColumnId id) const {
  const auto found = lengths_.find(id);
  return found != lengths_.end() ? Type::string_of(found->second) : type_of(id);
}

logical::BlockId Context::add_block(const Node& select) {
  constexpr uint32_t kKeywordBytes = 6;
  limits::kBlocks.check(++blocks_bound_, select.span);
  // The block that `(a JOIN b) alias` stands for has no keyword.
  const Span keyword =
      select.span.text().starts_with('(')
          ? Span()
          : Span{select.span.source, select.span.begin, select.span.begin + kKeywordBytes};
  logical::BlockInfo& info = query_.blocks.emplace_back(keyword);
  for (const Node& child : select.children) {
    if (child.kind == Kind::kHint) info.hints.push_back(index_of_hint(child));
  }
  return static_cast<logical::BlockId>(query_.blocks.size() - 1);
}

logical::CteId Context::add_cte(Span span) {
  limits::kCtes.check(query_.cte_count + 1, span);
  return static_cast<logical::CteId>(query_.cte_count++);
}

size_t Context::index_of_hint(const Node& hint) const {
  return hint_indexes_.at(std::pair(hint.span.source, hint.span.begin));
}

const std::string& Context::find_database(const Node& name) const {
  if (catalog_.has_database(name.text)) return name.text;
  throw Diagnostic(ErrorKind::kBind, name.span, "no database named '{}'", name.text)
      .suggest(name.text, catalog_.databases());
}

std::string Context::catalog_name(const Node& path) const {
  if (path.children.size() > 2) {
    throw Diagnostic(ErrorKind::kUnsupported, path.span, "catalog names are not supported")
        .advise("write table or database.table");
  }
  const std::string& owner = path.children.size() == 2 ? path[0].text : database;
  return Catalog::full_name(owner, path.children.back().text);
}

std::string Context::visible_name(const Node& path) const {
  std::string name = catalog_name(path);
  const CatalogEntry* temporary =
      catalog_.find(Catalog::full_name(Catalog::kSessionDatabase, path[0].text));
  if (path.children.size() > 1 || temporary == nullptr) return name;
  // A lasting view, and the temporary view itself, go on reading what it hides.
  const CatalogEntry* reader = open_views.empty() ? nullptr : catalog_.find(open_views.back());
  const bool sees_through = reader != nullptr && (reader == temporary || !reader->temporary);
  return sees_through && catalog_.find(name) != nullptr ? name : temporary->name;
}

const CatalogEntry& Context::find_entry(const Node& path,
                                        std::vector<std::string> other_names) const {
  if (const CatalogEntry* entry = catalog_.find(visible_name(path))) return *entry;
  const std::string written = dotted(path.children);
  const auto missing = [&] {
    return Diagnostic(ErrorKind::kBind, path.span, "no table named '{}'", written);
  };
  if (path.children.size() == 1 && catalog_.find(written) != nullptr) {
    throw missing().advise(
        fmt::format("did you mean '{}.{}'?", Catalog::kDefaultDatabase, written));
  }
  other_names.append_range(catalog_.names());
  throw missing().suggest(catalog_name(path), other_names);
}

const Node& Context::query_of(const View& view) {
  std::unique_ptr<Node>& query = views_[&view];
  if (!query) {
    syntax::Statement statement = parse(view.query);
    adopt(statement);
    query = std::make_unique<Node>(std::move(statement.root));
  }
  return *query;
}

logical::Query Context::finish(BoundQuery result) {
  check_depth(*result.plan, 1, statement_span_);
  query_.is_momentary |= typing::StatementClock::readings() != clock_readings_;
  query_.root = std::move(result.plan);
  query_.outputs = std::move(result.outputs);
  return std::move(query_);
}

void rename(std::vector<OutputColumn>& outputs, const Node* names) {
  if (names == nullptr) return;
  if (names->children.size() != outputs.size()) {
    throw Diagnostic(ErrorKind::kBind, names->span, "{} names are given for {} columns",
                     names->children.size(), outputs.size());
  }
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i].name = (*names)[i].text;
}

std::vector<ColumnId> ids_of(const std::vector<OutputColumn>& outputs) {
  std::vector<ColumnId> ids;
  ids.reserve(outputs.size());
  for (const OutputColumn& output : outputs) ids.push_back(output.id);
  return ids;
}

std::vector<ColumnId> without_repeats(std::vector<ColumnId> columns) {
  absl::flat_hash_set<ColumnId> seen;
  std::erase_if(columns, [&](ColumnId id) { return !seen.insert(id).second; });
  return columns;
}

}  // namespace sqlc::binder
