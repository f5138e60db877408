// How a Session gets and lists tables without SQL.

#include "frontend/parser/parser.h"
#include "frontend/syntax/names.h"
#include "runtime/io/files.h"
#include "tools/library/file_table.h"
#include "tools/library/session_state.h"
#include "tools/library/statement_runner.h"

namespace sqlc {
namespace {

void require_new_names(std::span<const NamedPath> tables, Catalog catalog, const char* advice) {
  for (const auto& [name, path] : tables) {
    if (catalog.find(name) != nullptr) {
      throw Diagnostic(ErrorKind::kIo, {}, "'{}' would be a second table named '{}'", path, name)
          .advise(advice);
    }
    catalog.put({.name = name});
  }
}

}  // namespace

void Session::add_table(const std::string& name, std::shared_ptr<const Table> table) {
  state_->names.follow();  // Another connection may have dropped the current database.
  state_->names.change(/*temporary=*/true, [&](Catalog& catalog) {
    catalog.drop(Catalog::full_name(Catalog::kSessionDatabase, name));  // A view would hide it.
    catalog.put({.name = Catalog::full_name(catalog.current_database(), name),
                 .table = std::move(table),
                 .temporary = true});
  });
  state_->drop_stale_plans();
}

void Session::add_data(const std::string& argument) {
  std::vector<NamedPath> tables = find_data_tables(argument);
  state_->names.follow();
  for (NamedPath& table : tables)
    table.name = Catalog::full_name(state_->catalog().current_database(), table.name);
  require_new_names(tables, state_->catalog(), "name it with NAME=PATH");
  state_->names.change(/*temporary=*/true, [&](Catalog& catalog) {
    for (const auto& [name, path] : tables) {
      catalog.put({.name = name, .table = open_files_lazily(path), .temporary = true});
    }
  });
}

void Session::import(std::span<const std::string> arguments, bool replace) {
  std::vector<NamedPath> tables;
  for (const std::string& argument : arguments) tables.append_range(find_data_tables(argument));
  state_->guarded(Span{}, [&] {
    state_->names.begin_writing();
    require_new_names(tables, {}, "name it with NAME=PATH");
    if (!replace) {
      require_new_names(tables, state_->catalog(), "name it with NAME=PATH, or give --replace");
    }
    for (const NamedPath& table : tables) state_->execute(import_statement(table, settings()));
  });
}

std::vector<std::string> Session::table_names() {
  state_->names.follow();
  std::vector<std::string> names = state_->catalog().names();
  const std::string hidden = Catalog::full_name(Catalog::kSessionDatabase, "");
  for (std::string& name : names) {
    if (name.starts_with(hidden) && state_->catalog().find(name)->view)
      name.erase(0, hidden.size());
  }
  return names;
}

Schema Session::schema_of(const std::string& table) {
  // A table that is named after a file may have a dot of its own.
  const size_t dot = table.find('.');
  const bool is_qualified =
      dot != table.npos && state_->catalog().has_database(table.substr(0, dot));
  const auto source = std::make_shared<const Source>(
      "<sqlc>", "DESCRIBE " + (is_qualified ? syntax::in_backticks(table.substr(0, dot)) + "." +
                                                  syntax::in_backticks(table.substr(dot + 1))
                                            : syntax::in_backticks(table)));
  Schema schema;
  state_->guarded(*source,
                  [&] { schema = std::get<bound::Describe>(state_->bind(parse(source))).schema; });
  return schema;
}

}  // namespace sqlc
