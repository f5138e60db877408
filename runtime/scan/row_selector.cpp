#include "runtime/scan/row_selector.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "runtime/scan/sieve.h"
#include "runtime/storage/arrays.h"

namespace sqlc {
namespace {

// A sieve, and what it has been seen to do lately.
struct Step {
  std::unique_ptr<Sieve> sieve;
  bool optional = false;
  double cost = 1;  // Of the last rows.
  double tested = 2;
  double passed = 1;
  uint32_t resting = 0;  // The number of selections that it is still to sit out.

  double pass_rate() const { return passed / tested; }
  // The cost of dropping a row. Sieves run in its order.
  double rank() const { return cost / (1.001 - pass_rate()); }
};

class AdaptiveSelector final : public RowSelector {
 public:
  AdaptiveSelector(std::span<const ScanPredicate> predicates,
                   std::span<const ColumnKeyFilter> filters) {
    std::map<size_t, Range> ranges;  // The intersection of those on each column.
    for (const ScanPredicate& predicate : predicates) {
      const auto* in = std::get_if<IntegerInRange>(&predicate);
      if (in == nullptr || in->negated) {
        steps_.push_back({Sieve::make(predicate)});
        continue;
      }
      Range& range = ranges.try_emplace(in->column, in->range).first->second;
      range = {std::max(range.min, in->range.min), std::min(range.max, in->range.max)};
    }
    for (const auto& [column, range] : ranges) {
      steps_.push_back({Sieve::make(IntegerInRange{column, range})});
    }
    for (const ColumnKeyFilter& filter : filters) {
      steps_.push_back({.sieve = Sieve::make(filter), .optional = !filter.mandatory});
    }
  }

  void set_bound(const ScanPredicate& range, bool nulls_pass) override {
    if (!std::exchange(has_bound_, true)) steps_.push_back({.optional = true});
    steps_.back().sieve = Sieve::make_bound(range, nulls_pass);
  }

  size_t select(std::span<const Column* const> columns, uint64_t begin, size_t rows,
                uint32_t* selection) override {
    return list(sift(ScanInput(columns, begin, rows), selection));
  }

  size_t select(std::span<const Type> types, const Batch& batch, uint32_t* selection) override {
    return list(sift(ScanInput(types, batch), selection));
  }

  Candidates select_or_mask(std::span<const Column* const> columns, uint64_t begin, size_t rows,
                            uint32_t* selection) override {
    Candidates candidates = sift(ScanInput(columns, begin, rows), selection);
    if (candidates.count * kSparsestMask < rows) kernels_.list(candidates);
    return candidates;
  }

 private:
  // Observations fade with this many rows, so that the order follows the data.
  static constexpr double kRememberedRows = 65536;
  // A runtime filter that passes more than this of enough rows rests for a while.
  static constexpr double kUselessPassRate = 0.85;
  static constexpr double kEnoughRows = 4096;
  static constexpr uint32_t kRest = 32;
  static constexpr size_t kSparsestMask = 4;  // One row in so many.

  size_t list(Candidates candidates) const {
    kernels_.list(candidates);
    return candidates.count;
  }

  Candidates sift(const ScanInput& input, uint32_t* selection) {
    const size_t rows = input.rows();
    if (rows == 0) return {};
    needed_.clear();
    for (Step& step : steps_) {
      const Verdict verdict = step.sieve->prepare(input);
      if (verdict == Verdict::kNone) return {};
      if (verdict == Verdict::kAll) continue;
      if (step.resting > 0) {
        --step.resting;
        continue;
      }
      step.cost = step.sieve->cost();
      needed_.push_back(&step);
    }
    std::ranges::sort(needed_, {}, &Step::rank);

    std::fill_n(mask_.begin(), rows / 64, ~uint64_t{0});
    mask_[rows / 64] = low_bits(rows % 64);
    Candidates candidates{.rows = rows, .count = rows, .mask = mask_.data(), .offsets = selection};
    for (Step* step : needed_) {
      const size_t tested = candidates.count;
      step->sieve->apply(kernels_, candidates);
      observe(*step, tested, candidates.count);
      if (candidates.count == 0) break;
    }
    return candidates;
  }

  static void observe(Step& step, size_t tested, size_t passed) {
    if (step.tested > kRememberedRows) {
      step.tested /= 2;
      step.passed /= 2;
    }
    step.tested += static_cast<double>(tested);
    step.passed += static_cast<double>(passed);
    if (step.optional && step.tested >= kEnoughRows && step.pass_rate() > kUselessPassRate) {
      step.resting = kRest;
      step.passed = step.pass_rate();  // Its next trial is judged afresh.
      step.tested = 1;
    }
  }

  const Kernels& kernels_ = best_kernels();
  std::vector<Step> steps_;
  bool has_bound_ = false;  // It is the last step.
  std::vector<Step*> needed_;
  std::array<uint64_t, kMaxRows / 64 + 1> mask_{};
};

}  // namespace

std::unique_ptr<RowSelector> RowSelector::make(std::span<const ScanPredicate> predicates,
                                               std::span<const ColumnKeyFilter> filters) {
  return std::make_unique<AdaptiveSelector>(predicates, filters);
}

}  // namespace sqlc
