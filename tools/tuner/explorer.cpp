#include "tools/tuner/explorer.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "optimizer/hints/writer.h"
#include "optimizer/joins/unit_costs.h"

namespace sqlc::tuner {
namespace {

using hints::Outline;
using hints::PinnedTree;
using joins::Study;
using logical::JoinMethod;
using Verdict = Judge::Verdict;

constexpr int kMostFeedbackRounds = 8;
// On one machine, partitioning cannot pay for a build that fits the cache.
constexpr double kLeastShuffledBytes = 1 << 20;
// Variants that come to a known plan cost no run, but some planning.
constexpr size_t kVariantsPerTrial = 4;

struct Rows {
  double counted;
  double whole;  // That a run to the end would have counted, as far as can be told.
};

const physical::Node& below_exchanges(const physical::Node& node [[clang::lifetimebound]]) {
  return node.as<physical::Exchange>() != nullptr ? below_exchanges(*node.inputs[0]) : node;
}

// An abandoned join is taken to go on returning as many rows for each probe as it has.
Rows rows_of(const physical::Node& top, const Lab::Run& run) {
  const physical::Node& node = below_exchanges(top);
  const auto counted = static_cast<double>(run.profile.operators[node.id].rows);
  if (run.finished()) return {counted, counted};
  if (node.inputs.empty()) return {counted, std::max(counted, node.estimated_rows)};
  const Rows input = rows_of(*node.inputs[0], run);
  const bool streams =
      node.as<physical::Join>() || node.as<physical::Filter>() || node.as<physical::Project>();
  return {counted, streams && input.counted > 0 ? counted * input.whole / input.counted : counted};
}

std::vector<PinnedTree*> joins_of(Outline& trees) {
  std::vector<PinnedTree*> joins;
  for (auto& [block, tree] : trees) {
    hints::for_each_part(tree, [&](PinnedTree& part) {
      if (!part.is_leaf()) joins.push_back(&part);
    });
  }
  return joins;
}

}  // namespace

std::string pinned_text(const BoundText& text, const Outline& pins) {
  hints::Writer writer(text.query);
  for (const auto& [block, tree] : pins) writer.pin(block, tree);
  return writer.edits().apply(*text.syntax.source);
}

Explorer::Explorer(Lab& lab, const BoundText& text, Settings settings, double scale)
    : lab_(lab), text_(text), settings_(std::move(settings)), scale_(scale) {
  // No aggregation moves below the joins of a pinned block.
  settings_.disabled_optimizations.set(std::to_underlying(Optimization::kEagerAggregation));
  first_ = search({}, std::nullopt);
}

std::optional<OutlinedQuery> Explorer::plan(const Outline& pins, const Settings& settings,
                                            Study& study) {
  study.counts = counts_;
  std::optional<OutlinedQuery> outlined;
  lab_.within_budget(
      [&] { outlined = plan_outline(lab_.bind(pinned_text(text_, pins)).query, settings, study); });
  return outlined;
}

Outline Explorer::search(const Outline& pins, std::optional<Study::Variant> variant) {
  Study study{.chosen = variant};
  std::optional<OutlinedQuery> outlined = plan(pins, settings_, study);
  if (!outlined) return pins;
  Outline& trees = outlined->outline;
  const hints::Writer writer(text_.query);
  std::erase_if(trees, [&](const auto& each) { return !writer.can_pin(each.first, each.second); });
  for (PinnedTree* join : joins_of(trees)) {
    if (join->method == JoinMethod::kBroadcast && join->can_shuffle &&
        join->build_bytes * scale_ > joins::kMostBroadcastBytes) {
      join->method = JoinMethod::kShuffleHash;
    }
  }
  return std::move(trees);
}

Outline Explorer::trees_of_best(const Judge& judge) const {
  Outline trees = judge.best();
  trees.insert(first_.begin(), first_.end());
  return trees;
}

// Only the blocks that change get pinned, because a pinned block forgoes some rewrites.
Verdict Explorer::propose(Judge& judge, const Outline& trees, bool block_by_block) {
  const Outline before = trees_of_best(judge);
  Outline changed = trees;
  std::erase_if(changed, [&](const auto& each) {
    return before.contains(each.first) && before.at(each.first) == each.second;
  });
  const auto with_best = [&](Outline pins) {
    pins.insert(judge.best().begin(), judge.best().end());
    return judge.has_time() ? judge.judge(pins) : Verdict::kKnown;
  };
  Verdict verdict = changed.empty() ? Verdict::kKnown : with_best(changed);
  if (block_by_block && changed.size() > 1 && verdict != Verdict::kBest) {
    for (const auto& each : changed) verdict = std::max(verdict, with_best({each}));
  }
  return verdict;
}

void Explorer::explore(Judge& judge, size_t patience) {
  if (first_.empty()) return;
  follow_counts(judge);
  // A hint for the tree that a block has anyway still keeps those rewrites away.
  for (const auto& block : first_) {
    Outline pins = judge.best();
    if (judge.has_time() && pins.insert(block).second) judge.judge(pins);
  }
  while (judge.has_time() && (improve_tree(judge, patience) || improve_method(judge)))
    follow_counts(judge);
}

// Each tree that is counted corrects some estimates, until the search comes back to a known one.
void Explorer::follow_counts(Judge& judge) {
  Outline trees = trees_of_best(judge);
  for (int round = 0; round < kMostFeedbackRounds && judge.has_time(); ++round) {
    if (std::ranges::contains(counted_, trees)) return;
    count_rows(counted_.emplace_back(trees), judge.seconds_to_count());
    trees = search({}, std::nullopt);
    propose(judge, trees, /*block_by_block=*/true);
  }
}

void Explorer::count_rows(const Outline& trees, double seconds) {
  // These would keep rows from the counters.
  Settings settings = settings_;
  for (const Optimization each : {Optimization::kRuntimeFilters, Optimization::kPositionalJoin})
    settings.disabled_optimizations.set(std::to_underlying(each));
  Study study;
  const std::optional<OutlinedQuery> outlined = plan(trees, settings, study);
  if (!outlined) return;
  Lab::Run run;
  try {
    run = lab_.count(outlined->planned, seconds);
  } catch (const Diagnostic&) {
    return;  // It has met a row, or a size, that the query's own plan is spared.
  }
  if (run.profile.operators.empty()) return;

  for (const auto& [node, inputs] : outlined->joins) {
    const auto note = [&](const physical::Node& part, const joins::LeafSet& leaves) {
      const Rows rows = rows_of(part, run);
      if (run.finished() || rows.whole > part.estimated_rows)
        learn(inputs.graph, leaves, rows.whole, run.finished());
    };
    // Where a join is an input, it is counted after any filter on its output.
    const joins::LeafSet both = inputs.left | inputs.right;
    const bool is_input = std::ranges::any_of(outlined->joins, [&](const auto& other) {
      return other.inputs.graph == inputs.graph &&
             (other.inputs.left == both || other.inputs.right == both);
    });
    if (!is_input) note(*node, both);
    note(*node->inputs[0], inputs.left);
    note(*node->inputs[1], inputs.right);
  }
}

void Explorer::learn(size_t graph, const joins::LeafSet& leaves, double rows, bool exact) {
  std::vector<Study::Count>& counts = counts_[graph];
  const auto known = std::ranges::find(counts, leaves, &Study::Count::leaves);
  if (known == counts.end()) {
    counts.push_back({leaves, rows});
  } else if (exact) {
    known->rows = rows;
  }
}

bool Explorer::improve_method(Judge& judge) {
  const bool on_cluster = settings_.cluster_nodes > 1;
  const Outline best = search(trees_of_best(judge), std::nullopt);
  Outline trees = best;
  for (PinnedTree* join : joins_of(trees)) {
    if (!join->can_shuffle || (!on_cluster && join->build_bytes < kLeastShuffledBytes)) continue;
    const std::optional<JoinMethod> method = join->method;
    join->method = JoinMethod::kShuffleHash;
    if (method == JoinMethod::kShuffleHash)
      join->method = on_cluster ? std::optional(JoinMethod::kBroadcast) : std::nullopt;
    if (propose(judge, trees, /*block_by_block=*/false) == Verdict::kBest) return true;
    join->method = method;
  }
  return false;
}

// A better tree may lie two steps away, so those that came close have their neighbours tried too.
bool Explorer::improve_tree(Judge& judge, size_t patience) {
  size_t variants_left = patience * kVariantsPerTrial;
  for (std::deque starts{trees_of_best(judge)}; !starts.empty(); starts.pop_front()) {
    Study study{.lists_variants = true};
    plan(starts.front(), settings_, study);
    std::ranges::stable_sort(study.variants, {}, &Study::Variant::added_cost);
    for (const Study::Variant& variant : study.variants) {
      if (!judge.has_time() || variants_left-- == 0) return false;
      Outline trees = search(starts.front(), variant);
      const Verdict verdict = propose(judge, trees, /*block_by_block=*/false);
      if (verdict == Verdict::kBest) return true;
      if (verdict == Verdict::kClose) starts.push_back(std::move(trees));
      if (verdict != Verdict::kKnown && --patience == 0) return false;
    }
  }
  return false;
}

}  // namespace sqlc::tuner
