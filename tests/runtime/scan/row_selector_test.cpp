#include "runtime/scan/row_selector.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <limits>
#include <random>

#include "runtime/base/overloaded.h"
#include "runtime/storage/arrays.h"
#include "tests/runtime/storage/tables.h"
#include "tests/seeded.h"

namespace sqlc {
namespace {

constexpr size_t kRows = 36000;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
const std::array kReals = {-kInfinity, -1e300, -1.5, -0.0, 0.0, 0.1, 0.3, kInfinity, std::nan("")};

// The columns before kWide hold integers of at most 8 bytes.
constexpr size_t kWide = 9;
constexpr size_t kFloat = 10;
constexpr size_t kText = 12;

bool like(std::string_view text, std::span<const std::string> pieces) {
  if (pieces.size() == 1) return text == pieces[0];
  if (!text.starts_with(pieces[0])) return false;
  text.remove_prefix(pieces[0].size());
  for (const std::string& piece : pieces.subspan(1, pieces.size() - 2)) {
    const size_t place = text.find(piece);
    if (place == std::string_view::npos) return false;
    text.remove_prefix(place + piece.size());
  }
  return text.ends_with(pieces.back());
}

bool compares(ExprKind kind, Int128 a, Int128 b) {
  const std::array results = {a == b, a != b, a < b, a <= b, (a > b), a >= b};
  return results[std::to_underlying(kind) - std::to_underlying(ExprKind::kEqual)];
}

// Random columns of every kind, both resident and as a batch, and random conditions on them.
class RowSelectorTest : public testing::Test {
 protected:
  ~RowSelectorTest() override { hwy::SetSupportedTargetsForTest(0); }

  void add_column(Type type, bool nulls, const std::function<Value(size_t)>& make) {
    const Values values = generate(
        kRows, [&](size_t row) { return nulls && below(20) == 0 ? Value::null(type) : make(row); });
    tables_.push_back(load({"c", type}, values));
    columns_.push_back(tables_.back()->column(0).get());
    types_.push_back(type);
    batch_.push_back(owned_.emplace_back(owned(type, values)).view());
  }

  void add_integers(Type type, bool nulls, const std::function<Int128(size_t)>& make) {
    add_column(type, nulls, [&](size_t row) { return Value::integer(type, make(row)); });
  }

  void add_columns() {
    add_integers(TypeId::kTinyInt, false, [&](size_t) { return below(256) - 128; });
    add_integers(TypeId::kInt, true, [&](size_t) { return below(7); });
    add_integers(TypeId::kSmallInt, true, [&](size_t) { return below(3000) - 1000; });
    add_integers(TypeId::kInt, false, [&](size_t) { return below(100000) - 500; });
    add_integers(TypeId::kBigInt, false, [&](size_t row) { return row * 3 + below(40); });
    add_integers(TypeId::kBigInt, true, [&](size_t row) { return (Int128{1} << 40U) + row / 4; });
    add_integers(TypeId::kInt, false, [&](size_t row) { return row / Column::kZoneRows; });
    for (const Type type : {TypeId::kInt, TypeId::kBigInt}) {
      add_integers(type, false, [&](size_t row) {
        return std::array{type.range().min + below(200), type.range().max - below(200),
                          below(9) + (Int128{below(2)} << (4U * type.width()))}[row % 3];
      });
    }
    add_integers(Type::decimal(38, 0), true, [&](size_t) { return (below(99) - 50) << 90U; });
    add_column(TypeId::kFloat, false,
               [&](size_t) { return Value::real(TypeId::kFloat, static_cast<float>(real())); });
    add_column(TypeId::kDouble, true, [&](size_t) { return Value::real(TypeId::kDouble, real()); });
    add_column(TypeId::kString, true, [&](size_t) {
      return Value::string(below(99) == 0 ? letters(below(3)) : letters(12 + below(70)));
    });
    ASSERT_EQ(columns_[kText]->encoding, Encoding::kHeap);
  }

  Int128 below(uint64_t limit) { return random_() % limit; }
  double real() { return kReals[below(kReals.size())]; }
  Scalar at(size_t column, size_t row) const { return columns_[column]->at(row); }
  Int128 near_value(size_t column) { return at(column, below(kRows)).integer + below(3) - 1; }

  std::string letters(size_t count) {
    std::string text;
    while (text.size() < count) text += "ab\xC3"[random_() % 3];
    return text;
  }

  IntegerInSet random_set() {
    const size_t column = below(kWide);
    IntegerInSet set{column, 0, std::vector<uint64_t>(below(below(2) == 0 ? 10 : 2000))};
    const Int128 min = near_value(column) - below(set.bits.size() * 64 + 1);
    set.min = static_cast<int64_t>(std::clamp<Int128>(min, INT64_MIN, INT64_MAX));
    const Int128 density = below(4);
    for (uint64_t& word : set.bits) {
      word =
          std::array<uint64_t, 4>{below(300) == 0, random_() & random_(), random_(), ~0UL}[density];
    }
    return set;
  }

  ScanPredicate random_predicate() {
    switch (random_() % 10) {
      case 8: {
        AnyOf any{.alternatives = std::vector<std::vector<ScanPredicate>>(2 + below(2))};
        for (auto& parts : any.alternatives)
          std::generate_n(std::back_inserter(parts), 1 + random_() % 2,
                          [&] { return random_predicate(); });
        return any;
      }
      case 0:
      case 1: {
        const size_t column = below(kWide + 1);
        const auto [min, max] = std::minmax({near_value(column), near_value(column)});
        return IntegerInRange{
            column, {below(4) == 0 ? -power_of_ten(37) : min, max}, below(3) == 0};
      }
      case 2:
      case 3:
        return random_set();
      case 4:
        return RealInRange{kFloat + random_() % 2, real(), real()};
      case 5:
        return ColumnComparison{
            random_() % kWide, random_() % kWide,
            static_cast<ExprKind>(std::to_underlying(ExprKind::kEqual) + below(6))};
      case 6: {
        TextPattern pattern{kText, std::vector<std::string>(1 + below(4)), below(2) == 0};
        for (std::string& piece : pattern.pieces) piece = letters(below(below(3) == 0 ? 10 : 2));
        return pattern;
      }
      case 9:
        return TextInRange{kText, letters(below(3)),
                           below(3) == 0 ? std::nullopt : std::optional(letters(below(4)))};
      default:
        return NullTest{random_() % columns_.size(), below(3) == 0};
    }
  }

  bool passes(const ScanPredicate& predicate, size_t row) const {
    const Scalar value = at(tested_columns(predicate).front(), row);
    if (value.null && !std::holds_alternative<NullTest>(predicate) &&
        !std::holds_alternative<AnyOf>(predicate))
      return false;
    return std::visit(
        Overloaded{
            [&](const IntegerInRange& in) {
              return in.range.contains(value.integer) != in.negated;
            },
            [](const ParameterComparison&) -> bool {
              throw std::logic_error("no kernel sees this");
            },
            [&](const IntegerInSet& in) {
              const Int128 bit = value.integer - in.min;
              return bit >= 0 && bit < 64 * std::ssize(in.bits) && test_bit(in.bits.data(), bit);
            },
            [&](const RealInRange& in) {
              return compare(Storage::kReal, value, Scalar::of_real(in.min)) >= 0 &&
                     compare(Storage::kReal, value, Scalar::of_real(in.max)) <= 0;
            },
            [&](const ColumnComparison& it) {
              const Scalar other = at(it.other, row);
              return !other.null && compares(it.comparison, value.integer, other.integer);
            },
            [&](const TextPattern& it) { return like(value.text.view(), it.pieces) != it.negated; },
            [&](const TextInRange& in) {
              return compare(Storage::kText, value, Scalar::of_text(in.min)) >= 0 &&
                     (!in.end || compare(Storage::kText, value, Scalar::of_text(*in.end)) < 0);
            },
            [&](const NullTest& it) { return value.null == it.is_null; },
            [&](const AnyOf& any) {
              return std::ranges::any_of(any.alternatives, [&](const auto& parts) {
                return std::ranges::all_of(
                    parts, [&](const ScanPredicate& part) { return passes(part, row); });
              });
            },
        },
        predicate);
  }

  bool passes(const ColumnKeyFilter& filter, size_t row) const {
    const Scalar key = at(filter.column, row);
    const KeyFilter& keys = filter.filter;
    if (key.null || key.integer < keys.min || key.integer > keys.max) return false;
    if (keys.form == KeyFilter::Form::kRange) return true;
    if (keys.form == KeyFilter::Form::kBitmap) return test_bit(keys.words, key.integer - keys.min);
    const uint64_t hash = hash_word(key.integer);
    return (KeyFilter::bloom_bits(hash) & ~keys.words[hash >> keys.bloom_shift]) == 0;
  }

  // Runs a new selector on every instruction set, over resident rows and over a batch.
  void check(std::span<const ScanPredicate> predicates, std::span<const ColumnKeyFilter> filters) {
    const size_t rows = below(below(12) == 0 ? RowSelector::kMaxRows + 1 : 700);
    for (const bool resident : {true, false}) {
      const size_t begin = resident ? below(kRows - rows + 1) : 0;
      std::vector<uint32_t> expected;
      for (uint32_t row = 0; row < rows; ++row) {
        const auto holds = [&](const auto& test) { return passes(test, begin + row); };
        if (std::ranges::all_of(predicates, holds) && std::ranges::all_of(filters, holds)) {
          expected.push_back(row);
        }
      }
      for (const int64_t target : {HWY_AVX3_DL, HWY_AVX2, HWY_STATIC_TARGET}) {
        if ((supported_ & target) == 0) continue;
        hwy::SetSupportedTargetsForTest(target);
        const auto selector = RowSelector::make(predicates, filters);
        std::vector<uint32_t> selected(rows + RowSelector::kSelectionPadding);
        selected.resize(resident ? selector->select(columns_, begin, rows, selected.data())
                                 : selector->select(types_, {rows, batch_}, selected.data()));
        ASSERT_EQ(selected, expected) << hwy::TargetName(target) << (resident ? "" : ", batch");
      }
    }
  }

  std::mt19937_64 random_ = seeded(1);
  int64_t supported_ = hwy::SupportedTargets();
  std::vector<std::shared_ptr<const ResidentTable>> tables_;
  std::vector<const Column*> columns_;
  std::vector<Type> types_;
  std::vector<OwnedColumn> owned_;
  std::vector<BatchColumn> batch_;
};

TEST_F(RowSelectorTest, AgreesWithTestingEachRow) {
  add_columns();
  for (int round = 0; round < 1200 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    std::vector<ScanPredicate> predicates(below(4));
    std::ranges::generate(predicates, [&] { return random_predicate(); });

    IntegerInSet set = random_set();
    std::vector<ColumnKeyFilter> filters;
    if (round % 3 == 0 && set.bits.size() >= 4) {
      const auto form = static_cast<KeyFilter::Form>(below(3));
      const Int128 max = std::min<Int128>(set.min + below(set.bits.size() * 64) - 1, INT64_MAX);
      filters.push_back({set.column,
                         {form, set.min, static_cast<int64_t>(std::max<Int128>(max, INT64_MIN)),
                          set.bits.data(), 62}});
    }
    check(predicates, filters);
  }
}

TEST_F(RowSelectorTest, RestsARuntimeFilterThatDropsLittleButNoPredicate) {
  add_integers(TypeId::kInt, false, [](size_t row) { return row % 100; });
  const std::vector<ScanPredicate> predicates = {IntegerInRange{0, {1, 99}}};
  const std::vector<ColumnKeyFilter> filters = {{0, {.min = 0, .max = 98}}};
  const auto selector = RowSelector::make(predicates, filters);
  std::vector<uint32_t> selected(10000 + RowSelector::kSelectionPadding);
  EXPECT_EQ(selector->select(columns_, 0, 10000, selected.data()), 9800);
  EXPECT_EQ(selector->select(columns_, 0, 10000, selected.data()), 9900);
}

}  // namespace
}  // namespace sqlc
