#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>

#include "frontend/syntax/tree.h"
#include "optimizer/optimizer.h"
#include "runtime/execution/profile.h"
#include "tools/library/last_query.h"
#include "tools/tuner/fingerprint.h"
#include "tools/tuner/watchdog.h"

namespace sqlc::tuner {

struct BoundText {
  syntax::Statement syntax;
  logical::Query query;
  std::vector<NameUse> name_uses;

  const std::string& text() const { return syntax.source->text; }
};

// One text of the query, ready to run.
struct Candidate {
  std::string text;
  PlannedQuery planned;
  Certainty certainty;

  // Two candidates with the same signature do the same work.
  std::string signature() const;
};

// Plans and runs texts of one query within a budget, and compares their rows with the first result.
class Lab {
 public:
  enum class Outcome : uint8_t { kFinished, kAbandoned, kOtherRows };
  struct Run {
    Outcome outcome = Outcome::kAbandoned;
    Profile profile;  // If it was abandoned, what it had done by then.

    bool finished() const { return outcome == Outcome::kFinished; }
    double seconds() const { return profile.run_seconds; }
  };
  struct Options {
    double seconds;  // After which the run is abandoned.
    bool counts_rows = false;
    bool checks_rows = true;
  };

  Lab(const LastQuery& query, Settings settings, double budget_seconds);

  const Settings& settings() const { return settings_; }
  double budget() const { return budget_; }
  double seconds_left() const;

  BoundText bind(std::string text) const;
  Candidate plan(std::string text, const Settings& settings) const;
  // False if the budget ran out first.
  bool within_budget(absl::FunctionRef<void()> work);

  // These throw the errors of the query.
  Run run(const Candidate& candidate, Options options);
  // Counts the rows of each operator, and keeps none.
  Run count(const PlannedQuery& query, double seconds);

  const std::optional<Fingerprint>& reference() const { return reference_; }
  // Whether some results were alike only where the query decides them.
  bool compared_in_part() const { return compared_in_part_; }

 private:
  Run run(const PlannedQuery& query, Options options, std::optional<Result>* rows);
  bool within(double seconds, absl::FunctionRef<void()> work);
  bool has_same_rows(Fingerprint rows);

  const LastQuery& query_;
  Settings settings_;
  double budget_;
  Clock::time_point deadline_;
  std::optional<Fingerprint> reference_;
  bool compared_in_part_ = false;
};

}  // namespace sqlc::tuner
