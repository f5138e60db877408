#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>

#include "runtime/base/diagnostic.h"
#include "runtime/storage/arrays.h"
#include "runtime/types/partition_hash.h"
#include "tests/runtime/storage/tables.h"

namespace sqlc {
namespace {

const Field kNumber{"n", TypeId::kBigInt};
const Field kWord{"w", TypeId::kString};

Value number(Int128 value) { return Value::integer(kNumber.type, value); }
Value word(size_t index) { return Value::string("w" + std::to_string(index)); }

void expect_true_facts(const Column& column) {
  const StoredFacts& facts = column.facts;
  std::set<Int128> seen;
  uint64_t run = 0;
  uint64_t longest = 0;
  bool sorted = !facts.has_nulls;
  bool unique = true;
  Int128 previous = facts.range.min;
  for (uint64_t row = 0; row < column.rows; ++row) {
    const Int128 value = column.base + load_integer(column.values, column.width, row);
    ASSERT_TRUE(column.zones[row / Column::kZoneRows].contains(value));
    ASSERT_TRUE(facts.range.contains(value));
    if (facts.unique && is_valid(column.validity, row)) unique &= seen.insert(value).second;
    sorted &= previous <= value;
    run = value == std::exchange(previous, value) ? run + 1 : 1;
    longest = std::max(longest, run);
  }
  EXPECT_TRUE(unique);
  EXPECT_EQ(facts.sorted, sorted && column.rows > 0);
  EXPECT_EQ(facts.longest_run, facts.sorted ? longest : 0);
  const bool may_have_base = column.encoding == Encoding::kInteger && facts.range.width() <= 8;
  const auto half = static_cast<Int128>(facts.range.extent() / 2);
  EXPECT_EQ(column.width, (may_have_base ? Range{0, half} : facts.range).width());
}

void expect_holds(const Column& column, const Values& values) {
  ASSERT_EQ(column.rows, values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    ASSERT_TRUE(Value(column.type, column.at(row)) == values[row]) << "row " << row;
  }
  EXPECT_EQ(column.facts.has_nulls, std::ranges::any_of(values, &Value::is_null));
  EXPECT_EQ(column.facts.has_nulls, column.validity != nullptr);
  if (column.encoding == Encoding::kInteger || column.encoding == Encoding::kDictionary) {
    expect_true_facts(column);
  }
  if (column.encoding != Encoding::kDictionary) return;
  const StringHeap& heap = *column.strings;
  std::set<std::string_view> strings;
  for (uint64_t code = 0; code < heap.count; ++code) {
    ASSERT_TRUE(strings.insert(heap.at(code)).second);
    ASSERT_TRUE(!heap.ordered || *strings.rbegin() == heap.at(code));
  }
  EXPECT_TRUE((Range{0, heap.count - 1}.contains(column.facts.range)));
}

TEST(TableBuilder, KeepsTheOrderOfPositions) {
  const Values values = generate(40000, [](size_t row) { return number(row + 7); });
  const auto table = load(kNumber, values);
  expect_holds(*table->column(0), values);
  EXPECT_TRUE(table->column(0)->is_dense());
  EXPECT_EQ(table->estimated_distinct(0), 40000);
}

TEST(TableBuilder, NullsDoNotWidenARange) {
  const auto table = load(kNumber, {number(1000), Value::null(kNumber.type), number(1002)});
  EXPECT_TRUE((table->column(0)->facts.range == Range{1000, 1002}));
  EXPECT_TRUE(table->column(0)->facts.unique);
}

TEST(TableBuilder, ProvesUnsortedKeysUnique) {
  for (const int64_t spread : {int64_t{1}, int64_t{1} << 40}) {
    Values values =
        generate(70000, [&](size_t row) { return number(row * 7919 % 70001 * spread); });
    EXPECT_TRUE(load(kNumber, values)->column(0)->facts.unique);
    values.back() = values[3];
    EXPECT_FALSE(load(kNumber, values)->column(0)->facts.unique);
  }
}

TEST(TableBuilder, TextWithoutValuesStillHasAString) {
  for (const Values& values : {Values{}, Values{Value::null(kWord.type)}}) {
    const auto table = load(kWord, values);
    expect_holds(*table->column(0), values);
    EXPECT_EQ(table->column(0)->strings->count, 1);
    expect_holds(*load(kWord, {word(1)}, table)->column(0),
                 values.empty() ? Values{word(1)} : Values{values[0], word(1)});
  }
}

TEST(TableBuilder, ManyStringsTakeAHeap) {
  Values values = generate(
      90000, [](size_t row) { return row % 97 == 0 ? Value::null(kWord.type) : word(row); });
  const auto whole = load(kWord, values);
  EXPECT_EQ(whole->column(0)->encoding, Encoding::kHeap);
  expect_holds(*whole->column(0), values);
  EXPECT_NEAR(whole->estimated_distinct(0), 89000, 5000);

  const auto middle = values.begin() + 30000;
  auto table = load(kWord, {values.begin(), middle});
  EXPECT_TRUE(table->column(0)->strings->ordered);
  table = load(kWord, {middle, middle + 10000}, table);
  EXPECT_EQ(table->column(0)->encoding, Encoding::kHeap);
  expect_holds(*load(kWord, {middle + 10000, values.end()}, table)->column(0), values);
}

TEST(TableBuilder, ADictionaryIsOrderedAgainOnceTheTableHasDoubled) {
  auto table = load(kWord, {word(5), word(6), word(7)});
  table = load(kWord, {word(1)}, table);
  EXPECT_FALSE(table->column(0)->strings->ordered);
  table = load(kWord, {word(5), word(5)}, table);
  EXPECT_TRUE(table->column(0)->strings->ordered);
  expect_holds(*table->column(0), {word(5), word(6), word(7), word(1), word(5), word(5)});
}

TEST(TableBuilder, SmallAppendsShareTheEarlierRows) {
  const auto first = load(kNumber, generate(50000, [](size_t row) { return number(row); }));
  auto table = first;
  for (int row = 50000; row < 50100; ++row) table = load(kNumber, {number(row)}, table);
  EXPECT_EQ(table->column(0)->values, first->column(0)->values);
  EXPECT_TRUE(table->column(0)->is_dense());
}

// Appends mostly to the last version and sometimes to an earlier one, then checks them all.
TEST(TableBuilder, EveryVersionKeepsItsRows) {
  const Type types[] = {TypeId::kBigInt, Type::decimal(38, 0), TypeId::kString, TypeId::kFloat};
  for (unsigned seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const Field field{"c", types[seed % 4]};
    const bool ascending = seed % 3 == 0;
    Int128 last = 0;
    std::vector<std::pair<std::shared_ptr<const ResidentTable>, Values>> versions(1);
    for (unsigned step = 0; step < 20; ++step) {
      const bool nulls = !ascending && random() % 4 == 0;
      const Values added = generate(random() % (step % 7 == 0 ? 300 : 5), [&](size_t) {
        if (nulls && random() % 2 == 0) return Value::null(field.type);
        last = ascending ? last + random() % 3 + seed % 2 : random() % (4U << step);
        if (field.type.is_text()) return word(last);
        if (field.type.is_real()) return Value::real(field.type, static_cast<float>(last));
        return Value::integer(field.type, field.type.is_decimal() ? last << (4 * step) : last);
      });
      auto [base, values] =
          random() % 4 == 0 ? versions[random() % versions.size()] : versions.back();
      values.insert(values.end(), added.begin(), added.end());
      versions.emplace_back(load(field, added, base), values);
    }
    for (const auto& [table, values] : versions) {
      if (table) expect_holds(*table->column(0), values);
    }
  }
}

TEST(TableBuilder, RefusesNullWhereItIsNotAllowed) {
  const Field required{"n", TypeId::kBigInt, false};
  const auto table = load(required, {number(1)});
  EXPECT_THROW(load(required, {number(2), Value::null(required.type)}, table), Diagnostic);
  expect_holds(*table->column(0), {number(1)});
}

TEST(TableBuilder, GroupsRowsByBucket) {
  const Bucketing bucketing{.columns = {0}, .count = 5};
  const Values values = generate(
      12000, [](size_t row) { return row % 50 == 0 ? Value::null(kWord.type) : word(row % 700); });
  const auto table = load(kWord, values, load(kWord, values, nullptr, bucketing), bucketing);
  for (uint32_t bucket = 0; bucket < bucketing.count; ++bucket) {
    Values expected;
    std::ranges::copy_if(values, std::back_inserter(expected), [&](const Value& value) {
      return partition_of(add_key_word(0, key_word(Storage::kText, value.scalar())), 5) == bucket;
    });
    const std::vector<RowRange> ranges = table->bucket_rows(bucket);
    ASSERT_EQ(ranges.size(), 2);
    for (const RowRange range : ranges) {
      EXPECT_TRUE(expected == generate(range.end - range.begin, [&](size_t row) {
                    return Value(kWord.type, table->column(0)->at(range.begin + row));
                  }));
    }
  }
}

TEST(TableBuilder, EstimatesSeeThroughPeriodicData) {
  const auto table =
      load(kNumber, generate(65536, [](size_t row) { return number(row % 64 * 9); }));
  std::set<Int128> sampled;
  for (const Scalar& value : table->sample(0)) sampled.insert(value.integer);
  EXPECT_EQ(sampled.size(), 64);
  EXPECT_NEAR(table->estimated_distinct(0), 64, 2);
}

TEST(Column, OfTextAlwaysHasAnOrderedDictionary) {
  const Values values = generate(40000, word);
  std::vector<Scalar> scalars;
  for (const Value& value : values) scalars.push_back(value.scalar());
  const auto column = Column::of(kWord.type, scalars);
  EXPECT_EQ(column->encoding, Encoding::kDictionary);
  EXPECT_TRUE(column->strings->ordered);
  expect_holds(*column, values);
}

TEST(PartitionHash, FollowsSqlEquality) {
  const auto word_of = [](double value) {
    return key_word(Storage::kReal, Scalar::of_real(value));
  };
  EXPECT_EQ(word_of(-0.0), word_of(0.0));
  EXPECT_EQ(word_of(-std::nan("1")), 0x7FF8000000000000);
  EXPECT_EQ(hash_text("", 0), 0x2D06800538D394C2);
}

}  // namespace
}  // namespace sqlc
