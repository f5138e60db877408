#include "sqlc/connection.h"

#include "runtime/base/diagnostic.h"
#include "runtime/interchange/arrow_table.h"
#include "tools/api/choices.h"
#include "tools/api/connection_state.h"
#include "tools/api/conversions.h"
#include "tools/library/file_table.h"

namespace sqlc {
namespace {

using api::given_for;

Rows run_script(Session& session, const api::Statements& statements, const Parameters& parameters) {
  const std::vector<GivenParameter> given = given_for(statements, parameters);
  std::optional<ArrowResult> result;
  for (const auto& source : statements) result = session.execute(*session.prepare(source), given);
  return api::rows_of(std::move(result),
                      statements.empty() ? std::nullopt : session.changed_rows());
}

}  // namespace

struct Statement::State {
  std::shared_ptr<Connection::State> connection;
  api::Statements script;
  // Null for a script of several statements, each of which may change how the next is read.
  std::shared_ptr<PreparedStatement> prepared;
  std::vector<std::string> parameters;
};

void Connection::set(std::string_view name, std::string_view value) {
  state_->in_turn([&] { state_->session.set(name, value); });
}

void Connection::on_warning(TextSink sink) {
  state_->in_turn([&] { state_->warn = api::shielded(std::move(sink)); });
}

void Connection::add_data(const std::string& argument) {
  state_->in_turn([&] { state_->session.add_data(argument); });
}

void Connection::add_files(const std::string& name, const std::string& path) {
  state_->in_turn([&] { state_->session.add_table(name, open_files_lazily(path)); });
}

// The stream is read out of turn, since its producer may use this connection.
void Connection::add_arrow(const std::string& name, ArrowArrayStream* stream) {
  if (stream == nullptr) throw Error(Error::Kind::kIo, "the Arrow stream is null");
  const auto table = api::translating([&] { return keep_arrow_stream(*stream); });
  state_->in_turn([&] { state_->session.add_table(name, table); });
}

void Connection::import(const std::vector<std::string>& arguments, bool replace) {
  state_->run([&] { state_->session.import(arguments, replace); });
}

Rows Connection::execute(const Sql& sql, const Parameters& parameters) {
  Rows rows;
  state_->run([&] { rows = run_script(state_->session, api::split(sql), parameters); });
  return rows;
}

Statement Connection::prepare(const Sql& sql) {
  const auto statement = std::make_shared<Statement::State>(state_);
  state_->run([&] {
    statement->script = api::split(sql);
    if (statement->script.size() != 1) return;
    statement->prepared = state_->session.prepare(statement->script.front());
    statement->parameters = statement->prepared->tree.parameters;
  });
  return Statement(statement);
}

void Connection::print(const Sql& sql, const PrintOptions& options, const TextSink& sink,
                       const Parameters& parameters) {
  state_->run([&] {
    api::choose(kPrintFormats, options.format);  // Before any statement runs.
    const api::Statements statements = api::split(sql);
    state_->session.set_parameters(given_for(statements, parameters));
    for (const auto& statement : statements) {
      state_->session.execute(statement, [&](const Schema& schema) {
        return api::open_printer(schema, options, api::shielded(sink));
      });
    }
  });
}

std::vector<std::string> Connection::tables() {
  return state_->in_turn([&] { return state_->session.table_names(); });
}

std::vector<ColumnInfo> Connection::columns(const std::string& table) {
  std::vector<ColumnInfo> columns;
  state_->run([&] { columns = api::columns_of(state_->session.schema_of(table)); });
  return columns;
}

StageTimes Connection::timing() {
  const auto [parse, plan, compile, execute] =
      state_->in_turn([&] { return state_->session.timing(); });
  return {parse, plan, compile, execute};
}

StatementProgress Connection::progress() const noexcept {
  const auto [doing, step, steps, done, total] = state_->session.progress();
  return {doing, step, steps, done, total};
}

void Connection::interrupt() const noexcept { state_->session.interrupt(); }

const std::vector<std::string>& Statement::parameters() const { return state_->parameters; }

Rows Statement::execute(const Parameters& parameters) const {
  Connection::State& connection = *state_->connection;
  Session& session = connection.session;
  return connection.in_turn([&] {
    if (!state_->prepared) {
      Rows rows;
      connection.thread.run([&] { rows = run_script(session, state_->script, parameters); });
      return rows;
    }
    std::vector<GivenParameter> given = given_for(state_->parameters, parameters);
    // Changing threads would take longer than a small query does.
    std::optional<ArrowResult> result = session.repeat(*state_->prepared, given);
    if (!result)
      connection.thread.run([&] { result = session.execute(*state_->prepared, std::move(given)); });
    return api::rows_of(std::move(result), session.changed_rows());
  });
}

Rows Statement::execute_many(std::span<const Parameters> sets) const {
  Session& session = state_->connection->session;
  std::optional<uint64_t> changed;
  state_->connection->run([&] {
    if (state_->prepared) {
      session.execute_many(*state_->prepared, sets.size(),
                           [&](size_t i) { return given_for(state_->parameters, sets[i]); });
      changed = session.changed_rows();
      return;
    }
    for (const Parameters& parameters : sets) {
      const std::optional<uint64_t> more =
          run_script(session, state_->script, parameters).changed();
      if (more) changed = changed.value_or(0) + *more;
    }
  });
  return api::rows_of(std::nullopt, changed);
}

}  // namespace sqlc
