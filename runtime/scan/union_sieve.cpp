#include "runtime/scan/union_sieve.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <vector>

#include "runtime/storage/arrays.h"

namespace sqlc {
namespace {

void unlist(Candidates& candidates) {
  if (!std::exchange(candidates.listed, false)) return;
  std::fill_n(candidates.mask, words_for_bits(candidates.rows), 0);
  for (const uint32_t row : std::span(candidates.offsets, candidates.count))
    set_bit(candidates.mask, row);
}

class IntersectionSieve final : public Sieve {
 public:
  explicit IntersectionSieve(std::span<const ScanPredicate> predicates) {
    for (const ScanPredicate& predicate : predicates) parts_.push_back(Sieve::make(predicate));
  }

  Verdict prepare(const ScanInput& input) override {
    needed_.clear();
    for (const auto& part : parts_) {
      const Verdict verdict = part->prepare(input);
      if (verdict == Verdict::kNone) return verdict;
      if (verdict == Verdict::kSome) needed_.push_back(part.get());
    }
    std::ranges::sort(needed_, {}, &Sieve::cost);
    return needed_.empty() ? Verdict::kAll : Verdict::kSome;
  }

  // The later parts see few rows.
  double cost() const override { return needed_.front()->cost(); }

  void apply(const Kernels& kernels, Candidates& candidates) override {
    for (Sieve* part : needed_) {
      if (candidates.count > 0) part->apply(kernels, candidates);
    }
  }

 private:
  std::vector<std::unique_ptr<Sieve>> parts_;
  std::vector<Sieve*> needed_;
};

class UnionSieve final : public Sieve {
 public:
  explicit UnionSieve(const AnyOf& any) {
    for (const auto& parts : any.alternatives)
      alternatives_.push_back(std::make_unique<IntersectionSieve>(parts));
  }

  Verdict prepare(const ScanInput& input) override {
    needed_.clear();
    for (const auto& alternative : alternatives_) {
      const Verdict verdict = alternative->prepare(input);
      if (verdict == Verdict::kAll) return verdict;
      if (verdict == Verdict::kSome) needed_.push_back(alternative.get());
    }
    std::ranges::sort(needed_, {}, &Sieve::cost);
    return needed_.empty() ? Verdict::kNone : Verdict::kSome;
  }

  double cost() const override {
    return std::ranges::fold_left(needed_ | std::views::transform(&Sieve::cost), 0.0, std::plus());
  }

  void apply(const Kernels& kernels, Candidates& candidates) override {
    if (needed_.size() == 1) return needed_.front()->apply(kernels, candidates);
    unlist(candidates);
    const std::span passed(candidates.mask, words_for_bits(candidates.rows));
    undecided_.assign_range(passed);
    std::ranges::fill(passed, 0);
    size_t left = candidates.count;
    for (Sieve* alternative : needed_) {
      if (left == 0) break;
      trial_ = undecided_;
      Candidates found{candidates.rows, left, trial_.data(), candidates.offsets};
      alternative->apply(kernels, found);
      if (found.count == 0) continue;
      unlist(found);
      left -= found.count;
      for (size_t word = 0; word < passed.size(); ++word) {
        passed[word] |= trial_[word];
        undecided_[word] &= ~trial_[word];
      }
    }
    candidates.count -= left;
  }

 private:
  std::vector<std::unique_ptr<Sieve>> alternatives_;
  std::vector<Sieve*> needed_;
  std::vector<uint64_t> undecided_;
  std::vector<uint64_t> trial_;
};

}  // namespace

std::unique_ptr<Sieve> make_union_sieve(const AnyOf& any) {
  return std::make_unique<UnionSieve>(any);
}

}  // namespace sqlc
