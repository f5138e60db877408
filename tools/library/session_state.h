#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "tools/library/query_runner.h"
#include "tools/library/session.h"
#include "tools/library/session_catalog.h"
#include "tools/library/variables.h"

namespace sqlc {

using SourcePtr = std::shared_ptr<const Source>;

// The place of an error that has none of its own.
Span whole_statement(const Source& source);
// Null unless it is a query or an EXPLAIN.
logical::Query* query_of(bound::Statement& statement);

class Session::State {
 public:
  State(WarningHandler warn, std::shared_ptr<SharedCatalog> catalog,
        std::shared_ptr<Compiler> compiler)
      : names(std::move(catalog)), runner(std::move(warn), std::move(compiler)) {}

  // Runs a step of a statement. What it throws leaves as a Diagnostic with a place, or Cancelled.
  void guarded(const Source& statement, const std::function<void()>& step);
  void guarded(Span place, const std::function<void()>& step);
  void guarded_on_this_stack(Span place, const std::function<void()>& step);
  syntax::Statement parse_timed(const SourcePtr& source);
  bound::Statement parse_and_bind(const SourcePtr& source);
  bound::Statement bind(const syntax::Statement& tree);
  // For a statement that is not planned. The other hints of a view are judged when it is used.
  void report_misplaced(std::span<const WrittenHint> hints) const;
  std::optional<Result> execute(bound::Statement statement);
  void execute(bound::Statement statement, const OpenWriter& open);
  void set(std::string_view name, std::string_view value, Span span);

  // In session_prepared.cpp.
  // Plans hold versions of tables, so they go as soon as those may have been replaced.
  void drop_stale_plans();
  void drop_plans();
  // Variables may have been set since it was parsed.
  const syntax::Statement& current_tree(PreparedStatement& statement);
  std::optional<ArrowResult> execute(PreparedStatement& prepared);
  std::optional<ArrowResult> repeat(PreparedStatement& prepared,
                                    std::span<const GivenParameter> given);
  void execute_many(PreparedStatement& prepared, size_t times,
                    const std::function<std::vector<GivenParameter>(size_t)>& given);

  // In session_studies.cpp.
  std::string show(logical::Query query, const Settings& query_settings, QueryView view);
  // Nothing is run, so the tables need not exist.
  std::string show_last_syntax(std::span<const SourcePtr> statements);

  const Catalog& catalog() const { return names.current(); }

  SessionCatalog names;
  Settings settings;
  Variables variables;
  std::vector<GivenParameter> parameters;
  SourcePtr substituted;  // The present statement, which the places of errors point into.
  QueryRunner runner;
  std::vector<std::weak_ptr<PreparedStatement>> with_plans;
  uint64_t changes_seen = 0;
  bool in_call = false;
  std::atomic<bool> interrupted = false;  // Since that call began.
};

}  // namespace sqlc
