#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sqlc/error.h"
#include "sqlc/files.h"
#include "sqlc/rows.h"
#include "sqlc/sql.h"
#include "sqlc/stages.h"
#include "sqlc/studies.h"
#include "sqlc/values.h"

namespace sqlc::inline v1 {

class Connection;
class Statement;

// Tables and views. Copies are the same database, and so are all that a process opens on one
// folder.
class SQLC_API Database {
 public:
  // In memory.
  Database();
  // Stored in a folder, which need not exist yet.
  explicit Database(const std::string& folder);

  Connection connect() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// In seconds. Planning includes binding.
struct StageTimes {
  double parse = 0;
  double plan = 0;
  double compile = 0;
  double execute = 0;
};

// How far a statement has come in what it is doing now.
struct StatementProgress {
  const char* doing = "";
  uint32_t step = 0;  // From 1, if the work has several.
  uint32_t steps = 0;
  uint64_t done = 0;
  uint64_t total = 0;  // 0 if it is unknown.
};

// It is called by one thread at a time, though not the caller's, and must not use the connection.
// What it throws ends the statement, and reaches the caller.
using TextSink = std::function<void(std::string_view text)>;

// Settings and temporary tables, over a database that it keeps open. Any thread may use a
// connection, and calls take turns; different connections run in parallel. Copies are the same
// connection.
//
// A call that fails throws an Error. A script stops at the statement that fails, and that statement
// changes nothing.
class SQLC_API Connection {
 public:
  struct State;

  // As SQL's SET.
  void set(std::string_view name, std::string_view value);
  // For unused hints and the like, which are otherwise dropped.
  void on_warning(TextSink sink);

  // Makes temporary tables of "PATH" or "NAME=PATH". No file is opened until a statement uses it.
  void add_data(const std::string& argument);
  // Makes one temporary table of a file, folder or glob, in place of any of that name.
  void add_files(const std::string& name, const std::string& path);
  // Makes a temporary table of a stream of record batches, in place of any of that name. It reads
  // and releases the stream now, even if it throws, and keeps the batches without copying them.
  void add_arrow(const std::string& name, ArrowArrayStream* stream);
  // Stores the tables that `add_data` would make of the arguments.
  void import(const std::vector<std::string>& arguments, bool replace = false);

  // Returns the result of the last statement.
  Rows execute(const Sql& sql, const Parameters& parameters = {});
  Statement prepare(const Sql& sql);
  // These two hand a result on while it is computed, so it is never in memory as a whole.
  void print(const Sql& sql, const PrintOptions& options, const TextSink& sink,
             const Parameters& parameters = {});
  // Writes the result of one statement. Without a `format`, the path tells it.
  [[nodiscard]] Draft write(const Sql& sql, const std::string& path, const std::string& format = "",
                            const Parameters& parameters = {});

  // These study a script's last query. What the statements before it change is forgotten
  // afterwards, and they write no file.
  std::string explain(const Script& script, const ExplainOptions& options = {},
                      const Parameters& parameters = {});
  std::string compile(const Script& script, const CompileOptions& options = {},
                      const Parameters& parameters = {});
  // Runs the query, and returns an HTML page that needs nothing else.
  std::string inspect(const Script& script, const Parameters& parameters = {});
  Tuning tune(const Script& script, const TuneOptions& options = {},
              const Parameters& parameters = {});
  // Compiles the query ahead of time.
  void build(const Script& script, const BuildOptions& options, const Parameters& parameters = {});
  // Reviews all of a script, and runs none of it.
  Advice advise(const Script& script, const std::vector<std::string>& ignored_rules = {});

  // Compiles one query, or the query of an EXPLAIN, for a cluster. For any other SQL it does
  // nothing, and returns no stages.
  StagedQuery distribute(const Script& script, const StageOptions& options,
                         const Parameters& parameters = {});

  // The names of tables and views, as a statement in the default database would spell them.
  std::vector<std::string> tables();
  std::vector<ColumnInfo> columns(const std::string& table);
  // Of the latest statement.
  StageTimes timing();

  // These two do not wait for their turn, and a signal handler may call them.
  StatementProgress progress() const noexcept;
  // Makes the call that is running throw an Error of the kind kInterrupted.
  void interrupt() const noexcept;

 private:
  friend class Database;
  explicit Connection(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

// SQL that is parsed once. A query keeps its plan and its code, for each set of parameter types,
// until a table or a setting changes. It runs on its connection, which it keeps open.
class SQLC_API Statement {
 public:
  // In the order of their first use. The nth `?` is named n.
  const std::vector<std::string>& parameters() const;

  Rows execute(const Parameters& parameters = {}) const;
  // Runs it for each set of values. An INSERT ... VALUES adds all its rows at once, or none.
  // The result has only the sum of the changed rows.
  Rows execute_many(std::span<const Parameters> sets) const;

 private:
  friend class Connection;
  struct State;
  explicit Statement(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace sqlc::inline v1
