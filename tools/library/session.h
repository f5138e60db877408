#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "codegen/compiler.h"
#include "frontend/binder/binder.h"
#include "optimizer/advice/advisor.h"
#include "optimizer/explain/explain.h"
#include "runtime/base/settings.h"
#include "runtime/base/source.h"
#include "runtime/scheduler/activity.h"
#include "tools/library/last_query.h"
#include "tools/library/prepared_statement.h"
#include "tools/library/result.h"
#include "tools/library/shared_catalog.h"

namespace sqlc {

// Where a statement's time went, in seconds. Planning includes binding.
struct Timing {
  double parse = 0;
  double plan = 0;
  double compile = 0;
  double execute = 0;
};

struct ExplainRequest {
  ExplainStyle style = ExplainStyle::kTree;
  bool analyze = false;
};

struct InspectRequest {};

enum class PlanStage : uint8_t { kSyntax, kLogical, kPhysical };

// A way to look at a query instead of at its rows.
using QueryView = std::variant<ExplainRequest, PlanStage, CodeForm, InspectRequest>;

// What a connection of the public API is inside: tables, views and settings, and the statements
// that use them.
//
// A statement that fails throws a Diagnostic or Cancelled, and leaves the session as it was. One
// thread uses a session at a time. The sessions of a process share one memory budget.
class Session {
 public:
  using WarningHandler = std::function<void(const std::string& warning)>;
  // Makes the writer of a result, once its columns are known.
  using OpenWriter = std::function<std::unique_ptr<BlockWriter>(const Schema&)>;

  // While it lasts, an interrupt also ends the statements that start after it.
  class Call {
   public:
    explicit Call(Session& session);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    Session& session_;
  };

  explicit Session(
      WarningHandler warn = [](const std::string&) {},
      std::shared_ptr<SharedCatalog> catalog = std::make_shared<SharedCatalog>(),
      std::shared_ptr<Compiler> compiler = std::make_shared<Compiler>());
  ~Session();

  const Settings& settings() const;
  // As SQL's SET.
  void set(std::string_view name, std::string_view value);
  // The values of `?` and `:name` in the statements that follow.
  void set_parameters(std::vector<GivenParameter> parameters);
  // Stores the tables that `add_data` would make of the arguments, each as by one statement.
  void import(std::span<const std::string> arguments, bool replace);
  // Makes streamed tables of "PATH" or "NAME=PATH". No file is opened until a statement uses it.
  void add_data(const std::string& argument);
  // A temporary table, in place of any of that name.
  void add_table(const std::string& name, std::shared_ptr<const Table> table);
  std::vector<std::string> table_names();
  // By one of those names.
  Schema schema_of(const std::string& table);

  // Runs one statement, and returns its result if it has one.
  std::optional<Result> execute(const std::shared_ptr<const Source>& statement);
  // The same, but a result is written while it is computed, and is never in memory as a whole.
  void execute(const std::shared_ptr<const Source>& statement, const OpenWriter& open);
  // Runs a script up to its first failure, and returns the result of its last statement.
  std::optional<Result> execute(std::string_view script);

  std::shared_ptr<PreparedStatement> prepare(const std::shared_ptr<const Source>& statement);
  // A query leaves its plan with the statement.
  std::optional<ArrowResult> execute(PreparedStatement& statement,
                                     std::vector<GivenParameter> given);
  // Runs a plan that was left, on the caller's stack if that is enough. Nothing if there is none
  // for these values and the present tables, or if it fails where a plan made for them might not.
  std::optional<ArrowResult> repeat(PreparedStatement& statement,
                                    std::span<const GivenParameter> given);
  // Rows that an INSERT ... VALUES adds are written together.
  void execute_many(PreparedStatement& statement, size_t times,
                    const std::function<std::vector<GivenParameter>(size_t)>& given);

  // Whether the statement is of a kind that has a result. It is not run.
  static bool has_result(const std::shared_ptr<const Source>& statement);

  // Hands the last query to `study`. The statements that are not queries are run first, but write
  // no file, and what they change is forgotten afterwards.
  void with_last_query(std::span<const std::shared_ptr<const Source>> statements,
                       const std::function<void(LastQuery)>& study);
  std::string show_last_query(std::span<const std::shared_ptr<const Source>> statements,
                              QueryView view);

  // Reviews each script in the light of the session's tables and of the scripts before it. It runs
  // nothing, and changes nothing.
  std::vector<advice::Review> advise(std::span<const Source> scripts,
                                     const std::vector<std::string>& ignored_rules = {});

  // Of the latest statement that was run or shown.
  const Timing& timing() const;
  // The rows that it inserted, updated or deleted, if it is such a statement.
  std::optional<uint64_t> changed_rows() const;

  // Of the statement that is running. Any thread may ask.
  Progress progress() const;
  // Cancels the statement that is running. Any thread or signal handler may call this.
  void interrupt() noexcept;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace sqlc
