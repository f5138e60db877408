#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "codegen/compiler.h"
#include "frontend/binder/statement.h"
#include "runtime/scheduler/activity.h"
#include "tools/library/budget_share.h"
#include "tools/library/session.h"

namespace sqlc {

struct CompiledQuery;

// Adds the time until its end to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& seconds) : seconds_(&seconds) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { *seconds_ += std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  double* seconds_;
  Clock::time_point start_ = Clock::now();
};

// Takes bound queries through the optimizer and the compiler, and owns what they share: the worker
// threads and the code compiled so far.
class QueryRunner {
 public:
  QueryRunner(Session::WarningHandler warn, std::shared_ptr<Compiler> compiler)
      : warn_(std::move(warn)), compiler_(std::move(compiler)) {}

  // All else is called between these two.
  void begin_statement(const Settings& settings);
  void end_statement() { budget_.reset(); }

  KeptPlan prepare(logical::Query query, const Settings& settings);
  // Without values, those that the plan was made with count.
  ArrowResult collect(KeptPlan& plan, std::span<const Value> parameters);

  Result select(logical::Query query, const Settings& settings);
  void stream(logical::Query query, const Settings& settings, const Session::OpenWriter& open);
  std::shared_ptr<const ResidentTable> write(bound::WriteTable write, const Settings& settings);

  std::vector<std::string> explain(logical::Query query, const Settings& settings,
                                   ExplainRequest request);
  std::vector<std::string> outline(logical::Query query, const Settings& settings);
  std::string print_code(logical::Query query, const Settings& settings, CodeForm form,
                         std::string_view processor = {});
  // Runs the query, discards its rows, and records the run.
  std::pair<PlannedQuery, Profile> inspect(logical::Query query, const Settings& settings,
                                           codegen::Inspection& inspection);
  // For any data of its tables' schemas, and for the processor of that name.
  CompiledQuery compile(logical::Query query, const Settings& settings, std::string_view processor);
  // Runs a plan, and keeps its rows if there is a place for them.
  Profile measure(const PlannedQuery& query, bool count_rows, std::optional<Result>* rows);

  void warn(const std::string& message, Span span) const;
  void warn_of_unused(const HintLog& log) const;
  Timing& timing() { return timing_; }
  // By the writes since the statement began, if any of them counts its rows.
  std::optional<uint64_t> changed_rows() const { return changed_rows_; }
  Activity& activity() { return activity_; }

 private:
  PlannedQuery plan(logical::Query query, const Settings& settings,
                    PlanFor data = PlanFor::kDataAtHand);
  PlannedQuery plan_and_warn(logical::Query query, const Settings& settings,
                             PlanFor data = PlanFor::kDataAtHand);
  void run(const PlannedQuery& query, BatchSink& sink, const RunOptions& options = {});
  // Counts each operator's rows. The plan is replaced if another one had to run.
  Profile analyze(PlannedQuery& query, codegen::Inspection* inspection);
  Profile run_code(const PlannedQuery& query, BatchSink& sink, RunOptions options);
  WorkerPool& workers(uint32_t threads);

  Activity activity_;
  Session::WarningHandler warn_;
  Timing timing_;
  std::optional<uint64_t> changed_rows_;
  std::optional<WorkerPool> workers_;  // Started on first use.
  std::optional<BudgetShare> budget_;
  std::shared_ptr<Compiler> compiler_;
};

}  // namespace sqlc
