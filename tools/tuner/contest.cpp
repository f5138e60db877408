#include "tools/tuner/contest.h"

#include <algorithm>
#include <ranges>

namespace sqlc::tuner {
namespace {

constexpr size_t kLeastRuns = 3;
// After those, a plan that is this much slower than the fastest leaves once that is proven.
constexpr double kHopelessFactor = 2.5;

using Plans = std::vector<TimedPlan*>;

// A plan that was abandoned before may only now reach a limit, such as that of memory.
Lab::Run run_again(Lab& lab, TimedPlan& plan, double seconds) {
  try {
    return lab.run(plan.candidate, {.seconds = seconds, .checks_rows = !plan.has_finished()});
  } catch (const Diagnostic& error) {
    if (error.kind() != ErrorKind::kLimit || plan.has_finished()) throw;
    plan.failure = error;
    return {};
  }
}

void take_turns(Lab& lab, Plans running) {
  const size_t rounds = running.size() > 1 ? Contest::kMostRuns : kLeastRuns;
  for (size_t round = 0; round < rounds && !running.empty(); ++round) {
    const double fastest = std::ranges::min(running, {}, &TimedPlan::least)->least;
    for (TimedPlan* plan : running) {
      const double allowed = std::max(kProofFactor * fastest + kJitterSeconds,
                                      plan->has_finished() ? lab.seconds_left() / 4 : 0);
      const Lab::Run run = run_again(lab, *plan, allowed);
      if (plan->failure) continue;
      if (!run.finished() && lab.seconds_left() <= 0) return;
      plan->was_cut_short |= !plan->record(run);
      plan->final_runs.add(run.seconds());
    }
    // Otherwise a plan always follows the same one, and inherits its caches.
    std::ranges::reverse(running);
    for (TimedPlan* plan : running) {
      if (plan->final_runs.size() < kLeastRuns ||
          plan->final_runs.quantile(0) < fastest * kHopelessFactor) {
        continue;
      }
      const auto beats_it = [&](const TimedPlan* other) { return other->beats(*plan); };
      const auto is_close = [&](const TimedPlan* other) {
        return other->least < fastest * kCloseFactor;
      };
      if (std::ranges::all_of(running | std::views::filter(is_close), beats_it))
        std::ranges::copy_if(running, std::back_inserter(plan->lost_to), beats_it);
    }
    std::erase_if(running,
                  [](const TimedPlan* plan) { return plan->failure || !plan->lost_to.empty(); });
  }
}

void count_rows(Lab& lab, TimedPlan& plan) {
  if (plan.least * kProofFactor > lab.seconds_left()) return;
  const Lab::Run run = lab.count(plan.candidate.planned, lab.seconds_left());
  if (run.finished())
    plan.counts = distributed::cluster_cost(plan.candidate.planned, run.profile, 1);
}

bool is_no_slower(const TimedPlan& plan, const TimedPlan& other) {
  return plan.final_runs.size() >= kLeastRuns && other.final_runs.size() > 0 &&
         !plan.was_cut_short &&
         plan.final_runs.median() <
             other.final_runs.median() * (1 + kLeastGain) + kLeastGainSeconds;
}

}  // namespace

bool TimedPlan::record(const Lab::Run& run) {
  gave_other_rows |= run.outcome == Lab::Outcome::kOtherRows;
  if (run.finished()) {
    least = std::min(least, run.seconds());
  } else {
    abandoned_after = std::max(abandoned_after, run.seconds());
  }
  return run.finished();
}

bool TimedPlan::beats(const TimedPlan& other) const {
  return has_finished() && (other.failure || std::ranges::contains(other.lost_to, this) ||
                            final_runs.beats(other.final_runs));
}

const TimedPlan& Contest::hold(Lab& lab) const {
  Plans plans = challengers;
  if (plain != written && plain->has_finished()) plans.push_back(plain);
  if (!written->failure && (written->has_finished() || !plans.empty())) plans.push_back(written);
  take_turns(lab, plans);
  for (TimedPlan* plan : plans) count_rows(lab, *plan);

  const bool drops_hints = plain->has_finished() && (!hints_change_plan || plain->beats(*written) ||
                                                     is_no_slower(*plain, *written));
  const TimedPlan& holder = drops_hints ? *plain : *written;
  const TimedPlan* winner = &holder;
  for (const TimedPlan* challenger : challengers) {
    if (!challenger->beats(holder)) continue;
    if (winner == &holder || (challenger->final_runs.size() > 0 &&
                              challenger->final_runs.median() < winner->final_runs.median())) {
      winner = challenger;
    }
  }

  // What is left of the budget may yet give the rows of the query as written.
  if (!written->has_finished() && !written->failure &&
      lab.seconds_left() > written->abandoned_after) {
    written->record(run_again(lab, *written, lab.seconds_left()));
  }
  return written->gave_other_rows ? *written : *winner;
}

}  // namespace sqlc::tuner
