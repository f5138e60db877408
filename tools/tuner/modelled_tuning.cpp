#include "tools/tuner/modelled_tuning.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "optimizer/distributed/cluster_cost.h"
#include "optimizer/explain/description.h"
#include "optimizer/hints/tokens.h"
#include "tools/tuner/dialects.h"
#include "tools/tuner/evidence.h"
#include "tools/tuner/explorer.h"
#include "tools/tuner/user_hints.h"

namespace sqlc::tuner {
namespace {

using hints::Outline;

constexpr uint32_t kDefaultNodes = 8;
constexpr size_t kPatience = 12;
constexpr double kCheaper = 0.98;
// A plan that runs this much longer here than the best cannot be the cheapest there.
constexpr double kAbandonFactor = 4;
constexpr double kAbandonSeconds = 0.25;

// Settings under which sqlc plans as freely as the target's optimizer could.
Settings search_settings(Settings settings, TuneTarget target) {
  if (settings.cluster_nodes == 1) settings.cluster_nodes = kDefaultNodes;
  settings.disable_join_reorder = false;
  settings.jit = JitMode::kFast;  // Only the counts matter.
  const auto disable = [&](Optimization each) {
    settings.disabled_optimizations.set(std::to_underlying(each));
  };
  disable(Optimization::kEagerAggregation);
  if (target != TuneTarget::kDoris) disable(Optimization::kRuntimeFilters);
  return settings;
}

class ModelledTuning final : public Judge {
 public:
  ModelledTuning(Lab& lab, const BoundText& written, const TuneRequest& request)
      : lab_(lab),
        written_(written),
        request_(request),
        settings_(search_settings(lab.settings(), request.target)),
        removed_(std::from_range,
                 user_hints(written) | std::views::filter([](const UserHint& hint) {
                   return hint.role == UserHint::Role::kJoins;
                 })),
        base_(lab.bind(text_with_aliases(lab.bind(text_without(written, removed_))))) {}

  TunedQuery run() {
    written_finished_ = run_as_written();
    Explorer explorer(lab_, base_, settings_, request_.scale);
    pins_ = explorer.first();
    if (!pins_.empty()) {
      judge(pins_);
      first_ = best_;
      explorer.explore(*this, kPatience);
    }
    if (!best_ || (best_->draft.trees.empty() && best_->draft.notes.empty()))
      return {written_.text(), why_untuned()};
    return {best_->draft.text, evidence_for(*best_)};
  }

  Verdict judge(const Outline& pins) override {
    std::optional<Trial> trial;
    std::optional<Candidate> candidate;
    try {
      lab_.within_budget([&] {
        trial = {write_for(request_.target, base_, pins)};
        if (seen_.insert(trial->draft.text).second) candidate = plan(*trial);
      });
    } catch (const Diagnostic&) {
      ++tally_.failed;
    }
    if (!trial || !candidate || (best_ && trial->lost_hints > best_->lost_hints))
      return Verdict::kKnown;

    const double allowed =
        best_ ? best_->run_seconds * kAbandonFactor + kAbandonSeconds : lab_.seconds_left() / 3;
    const Lab::Run run = tally_.try_out(lab_, *candidate, {allowed, /*counts_rows=*/true});
    if (!run.finished()) return Verdict::kWorse;
    trial->run_seconds = run.seconds();
    trial->cost = distributed::cluster_cost(candidate->planned, run.profile, request_.scale);
    if (best_ && trial->cost.seconds >= best_->cost.seconds * kCheaper) return Verdict::kWorse;
    best_ = std::move(trial);
    pins_ = pins;
    return Verdict::kBest;
  }

  const Outline& best() const override { return pins_; }
  bool has_time() const override { return lab_.seconds_left() > (best_ ? best_->run_seconds : 0); }
  double seconds_to_count() const override {
    return best_ ? std::min(best_->run_seconds * kAbandonFactor + kAbandonSeconds,
                            lab_.seconds_left() / 3)
                 : lab_.budget() / 25;
  }

 private:
  struct Trial {
    Draft draft;
    size_t lost_hints = 0;
    double run_seconds = 0;
    distributed::ClusterCost cost;
  };

  // For the rows that all others must give. The user's hints were meant for another engine.
  bool run_as_written() {
    try {
      return lab_.run(lab_.plan(base_.text(), lab_.settings()), {lab_.budget() / 4}).finished();
    } catch (const Diagnostic& error) {
      if (error.kind() != ErrorKind::kLimit) throw;
      return false;
    }
  }

  // Plans the text as the target would run it, less any join hint that it cannot obey.
  Candidate plan(Trial& trial) const {
    Settings settings = settings_;
    settings.disable_join_reorder = request_.target != TuneTarget::kDoris;
    if (request_.target == TuneTarget::kHive)
      settings.join_distribution = JoinDistributionMode::kShuffle;
    Candidate candidate = lab_.plan(trial.draft.text, settings);
    const BoundText text = lab_.bind(trial.draft.text);
    std::vector<UserHint> lost = user_hints(text);
    std::erase_if(lost, [&](const UserHint& hint) {
      return hint.role != UserHint::Role::kJoins || !why_unused(hint, candidate.planned);
    });
    if (lost.empty()) return candidate;
    trial.lost_hints = lost.size();
    trial.draft.text = text_without(text, lost);
    return lab_.plan(trial.draft.text, settings);
  }

  std::string why_untuned() const {
    if (best_ || (pins_.empty() && lab_.seconds_left() > 0)) {
      return fmt::format("Tuned for {}: no hint needed. There is no join that its hints steer.\n{}",
                         name_of(request_.target), describe_unreachable(written_));
    }
    return fmt::format("Not tuned: no plan could be checked.{}\n{}",
                       tally_.failed + tally_.other_rows == 0
                           ? " Raise --budget, or tune on a sample with --scale."
                           : "",
                       tally_.describe(lab_, written_finished_));
  }

  static std::vector<std::string> row_of(const char* name, const distributed::ClusterCost& cost) {
    return {name, explaining::format_seconds(cost.seconds), format_count(cost.joined_rows),
            format_size(cost.exchanged_bytes), fmt::format("{:.2f}", cost.skew)};
  }

  std::string evidence_for(const Trial& winner) const {
    const std::string_view engine = name_of(request_.target);
    std::string text = fmt::format(
        "Tuned for {0} by a model of {1} nodes and {2}the data at hand.\n"
        "Rows, bytes and skew were measured here. The times are the model's: {0} was not run.\n",
        engine, settings_.cluster_nodes,
        request_.scale == 1 ? "" : fmt::format("{:g} times ", request_.scale));
    for (const UserHint& hint : removed_) {
      text += fmt::format("{}replaces the hint {}\n", place_of(hint.span),
                          hints::collapse_space(hint.span.text()));
    }
    text += describe_trees(base_, winner.draft.trees) + winner.draft.notes;
    if (winner.lost_hints > 0)
      text += fmt::format("Left out {} of these hints, which cannot apply.\n", winner.lost_hints);

    std::vector<std::vector<std::string>> rows = {
        {"plan", "model time", "rows joined", "exchanged", "skew"}};
    if (first_ && first_->draft.text != winner.draft.text)
      rows.push_back(row_of("from estimates", first_->cost));
    rows.push_back(row_of("tuned", winner.cost));
    return text + table_of(rows) + tally_.describe(lab_, written_finished_) +
           describe_unreachable(written_);
  }

  Lab& lab_;
  const BoundText& written_;
  TuneRequest request_;
  Settings settings_;
  std::vector<UserHint> removed_;
  BoundText base_;  // Without those.

  absl::flat_hash_set<std::string> seen_;
  Tally tally_;
  bool written_finished_ = false;
  Outline pins_;  // Every block is pinned, since what the target would pick is unknown.
  std::optional<Trial> first_;
  std::optional<Trial> best_;
};

}  // namespace

TunedQuery tune_by_model(Lab& lab, const BoundText& written, const TuneRequest& request) {
  return ModelledTuning(lab, written, request).run();
}

}  // namespace sqlc::tuner
