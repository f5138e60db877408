#include "tools/tuner/lab.h"

#include <algorithm>
#include <utility>

#include "frontend/binder/binder.h"
#include "frontend/parser/parser.h"
#include "optimizer/explain/description.h"
#include "runtime/execution/cancelled_run.h"
#include "tools/library/query_runner.h"

namespace sqlc::tuner {
namespace {

// Far below what the clock's integers can hold.
constexpr double kLongestSeconds = 1e8;

Clock::duration duration_of(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(
      std::chrono::duration<double>(std::min(seconds, kLongestSeconds)));
}

void add_signature(const explaining::Description& step, std::string& signature) {
  signature += step.title() + "(";
  for (const explaining::Description& input : step.inputs) add_signature(input, signature);
  signature += ")";
}

}  // namespace

std::string Candidate::signature() const {
  std::string signature;
  add_signature(explaining::describe(planned, nullptr), signature);
  for (const Settings::Listed& setting : planned.settings.list()) signature += setting.value + ";";
  return signature;
}

Lab::Lab(const LastQuery& query, Settings settings, double budget_seconds)
    : query_(query),
      settings_(std::move(settings)),
      budget_(std::min(budget_seconds, kLongestSeconds)),
      deadline_(Clock::now() + duration_of(budget_seconds)) {
  // Code that improves as it runs would favour the plans that have run most.
  if (settings_.jit == JitMode::kAuto) settings_.jit = JitMode::kOptimized;
  settings_.strict_hints = false;
}

double Lab::seconds_left() const {
  return std::chrono::duration<double>(deadline_ - Clock::now()).count();
}

BoundText Lab::bind(std::string text) const {
  const Source& place = *query_.source;
  syntax::Statement syntax = parse(
      std::make_shared<Source>(place.name, std::move(text), place.first_line, place.first_column));
  std::vector<NameUse> uses;
  bound::Statement bound = sqlc::bind(syntax, query_.catalog, settings_, query_.parameters, &uses);
  return {std::move(syntax), std::get<bound::Select>(std::move(bound)).query, std::move(uses)};
}

Candidate Lab::plan(std::string text, const Settings& settings) const {
  logical::Query query = bind(text).query;
  Certainty certainty = find_certainty(query);
  return {std::move(text), optimize(std::move(query), settings), std::move(certainty)};
}

bool Lab::within_budget(absl::FunctionRef<void()> work) { return within(kLongestSeconds, work); }

bool Lab::within(double seconds, absl::FunctionRef<void()> work) {
  if (seconds_left() <= 0) return false;
  const Watchdog watchdog(query_.runner->activity(), deadline_, duration_of(seconds));
  try {
    work();
    return true;
  } catch (const Cancelled&) {
    if (!watchdog.has_fired()) throw;
    return false;
  }
}

Lab::Run Lab::run(const PlannedQuery& query, Options options, std::optional<Result>* rows) {
  Run run;
  const bool finished = within(options.seconds, [&] {
    try {
      run.profile = query_.runner->measure(query, options.counts_rows, rows);
    } catch (CancelledRun& cancelled) {
      run.profile = std::move(cancelled.profile);
      throw;
    }
  });
  if (finished) run.outcome = Outcome::kFinished;
  return run;
}

Lab::Run Lab::count(const PlannedQuery& query, double seconds) {
  return run(query, {.seconds = seconds, .counts_rows = true}, nullptr);
}

// Every run delivers its rows, as the user's will.
Lab::Run Lab::run(const Candidate& candidate, Options options) {
  std::optional<Result> rows;
  Run done = run(candidate.planned, options, &rows);
  if (!rows || !options.checks_rows) return done;
  const bool compared = within_budget([&] {
    if (!has_same_rows(Fingerprint(*rows, candidate.certainty))) done.outcome = Outcome::kOtherRows;
  });
  if (!compared) done.outcome = Outcome::kAbandoned;
  return done;
}

bool Lab::has_same_rows(Fingerprint rows) {
  if (!reference_) {
    reference_ = std::move(rows);
    return true;
  }
  const Likeness likeness = reference_->compare(rows);
  compared_in_part_ |= likeness == Likeness::kSameWhereCertain;
  return likeness != Likeness::kDifferent;
}

}  // namespace sqlc::tuner
