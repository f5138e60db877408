#include "tools/library/statement_runner.h"

#include <fmt/ranges.h>

#include <array>
#include <functional>
#include <utility>

#include "frontend/binder/binder.h"
#include "frontend/parser/parser.h"
#include "tools/formats/file_output.h"
#include "tools/library/file_table.h"
#include "tools/library/listings.h"

namespace sqlc {
namespace {

std::string statistics_query(size_t columns) {
  std::string counts = "count(*)";
  std::vector<std::string> names;
  for (size_t i = 0; i < columns; ++i) {
    counts += fmt::format(", approx_count_distinct({})", names.emplace_back(fmt::format("c{}", i)));
  }
  return fmt::format("SELECT {} FROM t AS t({})", counts, fmt::join(names, ", "));
}

// A query in which the table is named t.
logical::Query query_over(const std::shared_ptr<const Table>& table, std::string sql,
                          const Settings& settings) {
  Catalog only_table;
  only_table.put({.name = "t", .table = table});
  const auto source = std::make_shared<Source>("<sqlc>", std::move(sql));
  return std::get<bound::Select>(sqlc::bind(parse(source), only_table, settings)).query;
}

class StatementRunner {
 public:
  StatementRunner(SessionCatalog& names, const Settings& settings, QueryRunner& runner)
      : names_(names), settings_(settings), runner_(runner) {}

  static std::optional<Result> run(bound::Nothing /*nothing*/) { return std::nullopt; }

  std::optional<Result> run(bound::Select select) {
    return runner_.select(std::move(select.query), settings_);
  }

  std::optional<Result> run(bound::Explain explain) {
    using enum bound::Explain::Style;
    if (explain.style == kOutline) {
      return list_plan(runner_.outline(std::move(explain.query), settings_));
    }
    const ExplainStyle style = explain.style == kShape ? ExplainStyle::kShape : ExplainStyle::kTree;
    return list_plan(
        runner_.explain(std::move(explain.query), settings_, {style, explain.analyze}));
  }

  std::optional<Result> run(bound::WriteTable write) {
    CatalogEntry entry{.name = write.name, .temporary = write.temporary};
    std::optional<View> view = std::move(write.of_view);
    entry.table = runner_.write(std::move(write), settings_);
    const Stopwatch stopwatch(runner_.timing().execute);
    if (view) {
      view->cached_rows = entry.table;
      replace_in_session(entry.name, *std::move(view));
    } else {
      put(entry);
    }
    return std::nullopt;
  }

  std::optional<Result> run(bound::Copy copy) {
    FileOutput output(
        Destination::of(std::move(copy.path), copy.options, std::move(copy.partition_columns)),
        settings_.memory_limit);
    runner_.stream(std::move(copy.query), settings_, std::bind_front(&FileOutput::open, &output));
    const Stopwatch stopwatch(runner_.timing().execute);
    output.commit();
    return std::nullopt;
  }

  std::optional<Result> run(bound::CreateView create) {
    put({.name = std::move(create.name),
         .view = std::make_shared<View>(std::move(create.view)),
         .temporary = create.temporary});
    return std::nullopt;
  }

  std::optional<Result> run(const bound::Drop& drop) {
    names_.change(catalog().find(drop.name)->temporary, [&](Catalog& all) { all.drop(drop.name); });
    return std::nullopt;
  }

  std::optional<Result> run(const bound::Set& shown) const {
    if (shown.name.empty()) return list_settings(settings_.list());
    return list_settings(std::array{settings_.show(shown.name)});
  }

  // A resident table's statistics are always fresh, so only a streamed one has to be read.
  std::optional<Result> run(const bound::Analyze& analyze) {
    CatalogEntry entry = *catalog().find(analyze.table);
    if (const auto table = std::dynamic_pointer_cast<const StreamedTable>(entry.table)) {
      entry.table = with_statistics(table, gather_statistics(table));
      put(entry);
    }
    return std::nullopt;
  }

  std::optional<Result> run(const bound::Describe& describe) const {
    const CatalogEntry* entry = catalog().find(describe.table);
    return list_columns(describe.schema, entry != nullptr ? entry->table.get() : nullptr);
  }

  std::optional<Result> run(const bound::ShowTables& show) const {
    return list_tables(catalog(), show.database);
  }

  std::optional<Result> run(const bound::CreateDatabase& create) {
    names_.change(/*temporary=*/false, [&](Catalog& all) { all.create_database(create.name); });
    return std::nullopt;
  }

  std::optional<Result> run(const bound::DropDatabase& drop) {
    names_.change(/*temporary=*/false, [&](Catalog& all) { all.drop_database(drop.name); });
    return std::nullopt;
  }

  std::optional<Result> run(const bound::UseDatabase& use) {
    names_.change(/*temporary=*/true, [&](Catalog& all) { all.use_database(use.name); });
    return std::nullopt;
  }

  std::optional<Result> run(bound::ShowDatabases /*show*/) const {
    return list_databases(catalog());
  }

 private:
  const Catalog& catalog() const { return names_.current(); }

  void replace_in_session(const std::string& name, View view) {
    const CatalogEntry* known = catalog().find(name);
    CatalogEntry entry = known != nullptr ? *known : CatalogEntry{.name = name, .temporary = true};
    entry.view = std::make_shared<View>(std::move(view));
    names_.change(/*temporary=*/true, [&](Catalog& all) { all.put(entry); });
  }

  void put(const CatalogEntry& entry) {
    names_.change(entry.temporary, [&](Catalog& all) { all.put(entry); });
  }

  Statistics gather_statistics(const std::shared_ptr<const Table>& table) {
    logical::Query query = query_over(table, statistics_query(table->schema().size()), settings_);
    const auto counts = runner_.select(std::move(query), settings_).to_values().front();

    Statistics statistics{.rows = static_cast<double>(counts.front().as_integer())};
    for (const Value& distinct : std::span(counts).subspan(1)) {
      statistics.distinct.push_back(
          std::min(static_cast<double>(distinct.as_integer()), statistics.rows));
    }
    return statistics;
  }

  SessionCatalog& names_;
  const Settings& settings_;
  QueryRunner& runner_;
};

}  // namespace

std::optional<Result> run_statement(bound::Statement statement, SessionCatalog& names,
                                    const Settings& settings, QueryRunner& runner) {
  return std::visit(
      [&](auto& kind) { return StatementRunner(names, settings, runner).run(std::move(kind)); },
      statement);
}

bound::WriteTable import_statement(const NamedPath& source, const Settings& settings) {
  const auto table = open_files({source.path});
  return {.name = source.name,
          .schema = table->schema(),
          .rows = query_over(table, "SELECT * FROM t", settings)};
}

}  // namespace sqlc
