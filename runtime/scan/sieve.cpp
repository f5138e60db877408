#include "runtime/scan/sieve.h"

#include <algorithm>
#include <cassert>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "runtime/base/overloaded.h"
#include "runtime/scan/union_sieve.h"
#include "runtime/storage/arrays.h"

namespace sqlc {
namespace {

Verdict negate_if(bool negated, Verdict verdict) {
  if (!negated || verdict == Verdict::kSome) return verdict;
  return verdict == Verdict::kAll ? Verdict::kNone : Verdict::kAll;
}

void drop_nulls(const Kernels& kernels, const ScanOperand& operand, Candidates& candidates) {
  if (operand.validity != nullptr) {
    kernels.bit_is(operand.validity, operand.first_row, true, candidates);
  }
}

// A test of the values of one column, which no NULL passes.
class ValueSieve : public Sieve {
 public:
  explicit ValueSieve(size_t column) : column_(column) {}

  Verdict prepare(const ScanInput& input) final {
    operand_ = input.operand(column_);
    verdict_ = judge(input);
    return verdict_ == Verdict::kAll && operand_.validity != nullptr ? Verdict::kSome : verdict_;
  }

  double cost() const final { return verdict_ == Verdict::kAll ? 0.125 : value_cost(); }

  void apply(const Kernels& kernels, Candidates& candidates) final {
    drop_nulls(kernels, operand_, candidates);
    if (verdict_ == Verdict::kSome) test_values(kernels, candidates);
  }

 protected:
  const ScanOperand& operand() const { return operand_; }

 private:
  // For the rows that are not NULL.
  virtual Verdict judge(const ScanInput& /*input*/) { return Verdict::kSome; }
  virtual double value_cost() const { return operand_.numbers.width; }
  virtual void test_values(const Kernels& kernels, Candidates& candidates) = 0;

  size_t column_;
  ScanOperand operand_;
  Verdict verdict_ = Verdict::kSome;
};

class RangeSieve final : public ValueSieve {
 public:
  RangeSieve(size_t column, Range range, bool negated)
      : ValueSieve(column), range_(range), negated_(negated) {}

 private:
  Verdict judge(const ScanInput& /*input*/) override {
    const std::optional<Range> present = range_.intersect(operand().bounds);
    if (!present) return negate_if(negated_, Verdict::kNone);
    present_ = *present;
    return negate_if(negated_, present_ == operand().bounds ? Verdict::kAll : Verdict::kSome);
  }

  void test_values(const Kernels& kernels, Candidates& candidates) override {
    kernels.in_range(operand().numbers, present_, negated_, candidates);
  }

  Range range_;
  bool negated_;
  Range present_;
};

class SetSieve final : public ValueSieve {
 public:
  SetSieve(size_t column, Range range, const uint64_t* words)
      : ValueSieve(column), range_(range), words_(words) {}

 private:
  static constexpr uint64_t kWindowBits = 512;

  Verdict judge(const ScanInput& input) override {
    const std::optional<Range> present = range_.intersect(operand().bounds);
    if (!present) return Verdict::kNone;
    present_ = {*present, words_, static_cast<uint64_t>(present->min - range_.min)};
    // Where the rows span a small part of the set, that part is quicker to read than they are.
    const bool compact = present->extent() < 8 * input.rows();
    keys_are_close_ = present->extent() < kWindowBits || (compact && seem_sorted(input.rows()));
    if (!compact) return Verdict::kSome;
    if (is_filled_with(0)) return Verdict::kNone;
    return *present == operand().bounds && is_filled_with(~uint64_t{0}) ? Verdict::kAll
                                                                        : Verdict::kSome;
  }

  bool seem_sorted(size_t rows) const {
    constexpr size_t kSamples = 8;
    const Numbers numbers = operand().numbers;
    return std::ranges::is_sorted(std::views::iota(size_t{0}, kSamples), {}, [&](size_t sample) {
      return load_integer(numbers.values, numbers.width, sample * rows / kSamples);
    });
  }

  bool is_filled_with(uint64_t bits) const {
    const uint64_t end = present_.first + static_cast<uint64_t>(present_.range.extent()) + 1;
    uint64_t relevant = ~low_bits(present_.first % 64);
    for (uint64_t word = present_.first / 64; word * 64 < end; ++word, relevant = ~uint64_t{0}) {
      if (((words_[word] ^ bits) & relevant & low_bits(end - word * 64)) != 0) return false;
    }
    return true;
  }

  double value_cost() const override { return operand().numbers.width + (keys_are_close_ ? 1 : 8); }

  void test_values(const Kernels& kernels, Candidates& candidates) override {
    assert(operand().numbers.width <= 8);
    kernels.in_set(operand().numbers, present_, candidates);
  }

  Range range_;
  const uint64_t* words_;
  BitSet present_{};
  // The kernel then looks them up in a vector, and not one by one.
  bool keys_are_close_ = false;
};

class BloomSieve final : public ValueSieve {
 public:
  BloomSieve(size_t column, BloomFilter filter) : ValueSieve(column), filter_(filter) {}

 private:
  Verdict judge(const ScanInput& /*input*/) override {
    return filter_.range.intersect(operand().bounds) ? Verdict::kSome : Verdict::kNone;
  }

  double value_cost() const override { return operand().numbers.width + 16; }

  void test_values(const Kernels& kernels, Candidates& candidates) override {
    assert(operand().numbers.width <= 8);
    kernels.in_bloom(operand().numbers, filter_, candidates);
  }

  BloomFilter filter_;
};

class RealSieve final : public ValueSieve {
 public:
  explicit RealSieve(const RealInRange& range) : ValueSieve(range.column), range_(range) {}

 private:
  void test_values(const Kernels& kernels, Candidates& candidates) override {
    kernels.real_in_range(operand().numbers, range_.min, range_.max, candidates);
  }

  RealInRange range_;
};

class PatternSieve final : public ValueSieve {
 public:
  explicit PatternSieve(const TextPattern& pattern) : ValueSieve(pattern.column) {
    const std::vector<std::string>& pieces = pattern.pieces;
    for (size_t i = 1; i + 1 < pieces.size(); ++i) {
      if (!pieces[i].empty()) inner_.emplace_back(pieces[i]);
    }
    hit_rates_.resize(inner_.size());
    parts_ = {.prefix = pieces.front(),
              .inner = inner_,
              .exact = pieces.size() == 1,
              .negated = pattern.negated};
    if (!parts_.exact) parts_.suffix = pieces.back();
  }

 private:
  double value_cost() const override { return 64; }

  void test_values(const Kernels& kernels, Candidates& candidates) override {
    const StringHeap* heap = operand().heap;
    if (heap == nullptr) {
      return kernels.texts_match(static_cast<const Text*>(operand().numbers.values), parts_,
                                 candidates);
    }
    assert(!heap->distinct);
    const Numbers offsets{element_at(heap->offsets, heap->offset_width, operand().first_row),
                          heap->offset_width};
    if (inner_.empty()) {
      kernels.heap_matches(offsets, heap->bytes, parts_, {}, candidates);
      return;
    }
    // Each piece is tried as the anchor, and then the rarest serves.
    const auto rarest = std::ranges::min_element(hit_rates_);
    const size_t hits = kernels.heap_matches(offsets, heap->bytes, parts_,
                                             inner_[rarest - hit_rates_.begin()], candidates);
    *rarest = static_cast<double>(hits) / static_cast<double>(candidates.rows);
  }

  std::vector<std::string_view> inner_;
  std::vector<double> hit_rates_;
  PatternParts parts_;
};

class TextRangeSieve final : public ValueSieve {
 public:
  explicit TextRangeSieve(const TextInRange& range) : ValueSieve(range.column), range_(range) {}

 private:
  double value_cost() const override { return 64; }

  void test_values(const Kernels& kernels, Candidates& candidates) override {
    kernels.list(candidates);
    const ScanOperand& texts = operand();
    size_t kept = 0;
    for (const uint32_t row : std::span(candidates.offsets, candidates.count)) {
      const std::string_view text =
          texts.heap != nullptr ? texts.heap->at(texts.first_row + row)
                                : static_cast<const Text*>(texts.numbers.values)[row].view();
      candidates.offsets[kept] = row;
      kept += static_cast<size_t>(text >= range_.min && (!range_.end || text < *range_.end));
    }
    candidates.count = kept;
  }

  const TextInRange& range_;
};

// Every comparison is `left < right` or `left = right`, perhaps negated.
class ComparisonSieve final : public Sieve {
 public:
  explicit ComparisonSieve(const ColumnComparison& comparison)
      : left_column_(comparison.column), right_column_(comparison.other) {
    using enum ExprKind;
    const ExprKind kind = comparison.comparison;
    less_ = kind != kEqual && kind != kNotEqual;
    negated_ = kind == kNotEqual || kind == kLessEqual || kind == kGreaterEqual;
    if (kind == kGreater || kind == kLessEqual) std::swap(left_column_, right_column_);
  }

  Verdict prepare(const ScanInput& input) override {
    left_ = input.operand(left_column_);
    right_ = input.operand(right_column_);
    const Verdict verdict = negate_if(negated_, judge(left_.bounds, right_.bounds));
    const bool has_nulls = left_.validity != nullptr || right_.validity != nullptr;
    return verdict == Verdict::kAll && has_nulls ? Verdict::kSome : verdict;
  }

  double cost() const override { return left_.numbers.width + right_.numbers.width; }

  void apply(const Kernels& kernels, Candidates& candidates) override {
    drop_nulls(kernels, left_, candidates);
    drop_nulls(kernels, right_, candidates);
    Numbers common{nullptr, std::max(left_.numbers.width, right_.numbers.width),
                   left_.numbers.base};
    if (right_.numbers.base != common.base)
      common = {nullptr, left_.bounds.hull(right_.bounds).width()};
    assert(common.width <= 8);
    common.values = converted(left_.numbers, common, candidates.rows, left_scratch_);
    const auto compare = less_ ? kernels.less : kernels.equal;
    compare(common, converted(right_.numbers, common, candidates.rows, right_scratch_), negated_,
            candidates);
  }

 private:
  Verdict judge(Range left, Range right) const {
    if (!less_) return left.intersect(right) ? Verdict::kSome : Verdict::kNone;
    if (left.max < right.min) return Verdict::kAll;
    return left.min >= right.max ? Verdict::kNone : Verdict::kSome;
  }

  static const void* converted(Numbers numbers, Numbers form, size_t rows,
                               std::vector<int64_t>& scratch) {
    if (numbers.width == form.width && numbers.base == form.base) return numbers.values;
    scratch.resize(std::max(scratch.size(), rows));
    copy_integers(scratch.data(), form.width, numbers.values, numbers.width, rows,
                  Int128{numbers.base} - form.base);
    return scratch.data();
  }

  size_t left_column_;
  size_t right_column_;
  bool less_;
  bool negated_;
  ScanOperand left_;
  ScanOperand right_;
  std::vector<int64_t> left_scratch_;
  std::vector<int64_t> right_scratch_;
};

class ValiditySieve final : public Sieve {
 public:
  explicit ValiditySieve(NullTest test) : test_(test) {}

  Verdict prepare(const ScanInput& input) override {
    operand_ = input.operand(test_.column);
    return operand_.validity != nullptr ? Verdict::kSome : negate_if(test_.is_null, Verdict::kAll);
  }

  double cost() const override { return 0.125; }

  void apply(const Kernels& kernels, Candidates& candidates) override {
    kernels.bit_is(operand_.validity, operand_.first_row, !test_.is_null, candidates);
  }

 private:
  NullTest test_;
  ScanOperand operand_;
};

class UnlessNullsSieve final : public Sieve {
 public:
  UnlessNullsSieve(size_t column, std::unique_ptr<Sieve> sieve)
      : column_(column), sieve_(std::move(sieve)) {}

  Verdict prepare(const ScanInput& input) override {
    return input.operand(column_).validity != nullptr ? Verdict::kAll : sieve_->prepare(input);
  }
  double cost() const override { return sieve_->cost(); }
  void apply(const Kernels& kernels, Candidates& candidates) override {
    sieve_->apply(kernels, candidates);
  }

 private:
  size_t column_;
  std::unique_ptr<Sieve> sieve_;
};

}  // namespace

ScanOperand ScanInput::operand(size_t column) const {
  if (columns_.empty()) {
    const int width = types_[column].width();
    return {.numbers = {batch_[column].values, width},
            .validity = batch_[column].validity,
            .bounds = Range::of_width(width)};
  }
  const Column& stored = *columns_[column];
  ScanOperand operand{
      .heap = stored.strings.get(), .validity = stored.validity, .first_row = begin_};
  if (stored.encoding != Encoding::kHeap) {
    operand.numbers = {element_at(stored.values, stored.width, begin_), stored.width, stored.base};
  }
  if (stored.zones.empty()) return operand;
  operand.bounds = stored.zones[begin_ / Column::kZoneRows];
  for (uint64_t zone = begin_ / Column::kZoneRows + 1; zone * Column::kZoneRows < begin_ + rows_;
       ++zone) {
    operand.bounds = operand.bounds.hull(stored.zones[zone]);
  }
  return operand;
}

std::unique_ptr<Sieve> Sieve::make(const ScanPredicate& predicate) {
  using Made = std::unique_ptr<Sieve>;
  return std::visit(
      Overloaded{
          [](const IntegerInRange& in) -> Made {
            return std::make_unique<RangeSieve>(in.column, in.range, in.negated);
          },
          [](const IntegerInSet& in) -> Made {
            const Range range{in.min, in.min + Int128{64} * in.bits.size() - 1};
            return std::make_unique<SetSieve>(in.column, range, in.bits.data());
          },
          [](const RealInRange& in) -> Made { return std::make_unique<RealSieve>(in); },
          [](const ColumnComparison& it) -> Made { return std::make_unique<ComparisonSieve>(it); },
          [](const TextPattern& it) -> Made { return std::make_unique<PatternSieve>(it); },
          [](const TextInRange& in) -> Made { return std::make_unique<TextRangeSieve>(in); },
          [](const NullTest& it) -> Made { return std::make_unique<ValiditySieve>(it); },
          [](const AnyOf& it) -> Made { return make_union_sieve(it); },
          [](const ParameterComparison&) -> Made { std::unreachable(); },
      },
      predicate);
}

std::unique_ptr<Sieve> Sieve::make_bound(const ScanPredicate& range, bool nulls_pass) {
  if (!nulls_pass) return make(range);
  return std::make_unique<UnlessNullsSieve>(tested_column(range), make(range));
}

std::unique_ptr<Sieve> Sieve::make(const ColumnKeyFilter& filter) {
  const auto& [column, keys, mandatory] = filter;
  const Range range{keys.min, keys.max};
  switch (keys.form) {
    case KeyFilter::Form::kRange:
      return std::make_unique<RangeSieve>(column, range, false);
    case KeyFilter::Form::kBitmap:
      return std::make_unique<SetSieve>(column, range, keys.words);
    case KeyFilter::Form::kBloom:
      return std::make_unique<BloomSieve>(column, BloomFilter{range, keys.words, keys.bloom_shift});
  }
  std::unreachable();
}

}  // namespace sqlc
