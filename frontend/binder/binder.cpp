#include "frontend/binder/binder.h"

#include <algorithm>

#include "frontend/binder/definitions.h"
#include "frontend/binder/parameters.h"
#include "frontend/binder/queries.h"
#include "frontend/binder/schemas.h"
#include "frontend/binder/writes.h"
#include "runtime/functions/clock.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

bound::Explain bind_explain(Context& context, const Node& node) {
  bound::Explain explain{.analyze = node.text == "analyze",
                         .query = context.finish(bind_query(context, {}, node[0]))};
  if (node.text == "shape") explain.style = bound::Explain::Style::kShape;
  if (node.text == "outline") explain.style = bound::Explain::Style::kOutline;
  return explain;
}

bound::Analyze bind_analyze(const Context& context, const Node& node) {
  const CatalogEntry& entry = context.find_entry(node[0]);
  if (!entry.table) {
    throw Diagnostic(ErrorKind::kBind, node[0].span, "'{}' is a view, which has no statistics",
                     entry.name);
  }
  FieldIndex(entry.table->schema(), node.span).find(std::span(node.children).subspan(1));
  return {entry.name};
}

bound::Statement bind_statement(Context& context, const Node& node) {
  switch (node.kind) {
    case Kind::kQuery:
      return bound::Select{context.finish(bind_query(context, {}, node))};
    case Kind::kExplain:
      return bind_explain(context, node);
    case Kind::kCreateTable:
      return bind_create_table(context, node);
    case Kind::kCreateView:
      return bind_create_view(context, node);
    case Kind::kDropTable:
    case Kind::kDropView:
      return bind_drop(context, node);
    case Kind::kInsert:
      return bind_insert(context, node);
    case Kind::kDelete:
    case Kind::kUpdate:
      return bind_change(context, node);
    case Kind::kCache:
      return bind_cache(context, node);
    case Kind::kCopy:
      return bind_copy(context, node);
    case Kind::kSet:
      return bound::Set{
          node.text, node.children.empty() ? std::nullopt : std::optional(node[0].text), node.span};
    case Kind::kAnalyze:
      return bind_analyze(context, node);
    case Kind::kDescribe:
      return bound::Describe{context.find_entry(node[0]).name,
                             schema_of(context, read_whole(context, node[0]))};
    case Kind::kShowTables:
      return bound::ShowTables{node.children.empty() ? context.database
                                                     : context.find_database(node[0])};
    case Kind::kCreateDatabase:
      return bind_create_database(context, node);
    case Kind::kDropDatabase:
      return bind_drop_database(context, node);
    case Kind::kUse:
      return bound::UseDatabase{context.find_database(node[0])};
    case Kind::kShowDatabases:
      return bound::ShowDatabases{};
    default:
      return bound::Nothing{};
  }
}

}  // namespace
}  // namespace sqlc::binder

namespace sqlc {

bound::Statement bind(const syntax::Statement& statement, const Catalog& catalog,
                      const Settings& settings, std::span<const GivenParameter> given,
                      std::vector<NameUse>* name_uses) {
  const typing::StatementClock clock;
  const auto bind_with = [&](std::span<const ParameterPtr> parameters) {
    binder::Context context(statement, catalog, settings, parameters);
    context.may_pin = std::ranges::none_of(given, &GivenParameter::is_default);
    bound::Statement bound = binder::bind_statement(context, statement.root);
    if (name_uses != nullptr) *name_uses = std::move(context.name_uses);
    return bound;
  };
  return bind_with(binder::type_parameters(statement.parameters, given, bind_with));
}

}  // namespace sqlc
