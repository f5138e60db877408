#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <limits>
#include <random>

#include "runtime/storage/late_columns.h"
#include "tests/runtime/io/file_fixture.h"
#include "tests/seeded.h"

namespace sqlc {
namespace {

using namespace std::string_view_literals;
using testing::AllOf;
using testing::HasSubstr;
using Logical = parquet::LogicalType;

template <typename Physical>
using Values = std::vector<std::optional<typename Physical::c_type>>;

struct TestColumn {
  parquet::schema::NodePtr node;
  size_t rows;
  std::function<void(parquet::ColumnWriter&, size_t row)> write;
};

template <typename Physical>
TestColumn column(const std::string& name, const std::shared_ptr<const Logical>& logical,
                  const Values<Physical>& values, int length = -1,
                  parquet::Repetition::type repetition = parquet::Repetition::OPTIONAL) {
  return {
      parquet::schema::PrimitiveNode::Make(name, repetition, logical, Physical::type_num, length),
      values.size(), [values](parquet::ColumnWriter& writer, size_t row) {
        const int16_t level = values[row] ? 1 : 0;
        const int16_t first_of_row = 0;
        const auto value = values[row].value_or(typename Physical::c_type{});
        static_cast<parquet::TypedColumnWriter<Physical>&>(writer).WriteBatch(
            1, &level, &first_of_row, &value);
      }};
}

// Pages and dictionaries are tiny, so that chunks have many pages and fall back to plain values.
std::string file_of(const std::vector<TestColumn>& columns, size_t group_rows = SIZE_MAX,
                    parquet::Compression::type codec = parquet::Compression::UNCOMPRESSED) {
  parquet::schema::NodeVector nodes;
  for (const TestColumn& each : columns) nodes.push_back(each.node);
  const auto root = std::static_pointer_cast<parquet::schema::GroupNode>(
      parquet::schema::GroupNode::Make("root", parquet::Repetition::REQUIRED, nodes));
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  parquet::WriterProperties::Builder properties;
  properties.data_pagesize(200)->dictionary_pagesize_limit(300)->compression(codec);
  properties.enable_bloom_filter("bloom", {.ndv = 100, .fpp = 0.001});
  const auto writer = parquet::ParquetFileWriter::Open(sink, root, properties.build());
  for (size_t begin = 0, end = 0; begin < columns.front().rows; begin = end) {
    end += std::min(group_rows, columns.front().rows - begin);
    parquet::RowGroupWriter& group = *writer->AppendRowGroup();
    for (const TestColumn& each : columns) {
      parquet::ColumnWriter& chunk = *group.NextColumn();
      for (size_t row = begin; row < end; ++row) each.write(chunk, row);
    }
  }
  writer->Close();
  return sink->Finish().ValueOrDie()->ToString();
}

parquet::FLBA fixed(std::string_view bytes) {
  return parquet::FLBA(reinterpret_cast<const uint8_t*>(bytes.data()));
}

TestColumn ints(const std::string& name, const Values<parquet::Int32Type>& values,
                const std::shared_ptr<const Logical>& logical = Logical::None()) {
  return column<parquet::Int32Type>(name, logical, values);
}

TestColumn strings(const std::string& name, const Values<parquet::ByteArrayType>& values) {
  return column<parquet::ByteArrayType>(name, Logical::String(), values);
}

class Parquet : public FileFixture {
 protected:
  std::string save(const std::vector<TestColumn>& columns, size_t group_rows = SIZE_MAX) const {
    return write("t.parquet", file_of(columns, group_rows));
  }
};

TEST_F(Parquet, ReadsEveryFlatType) {
  using parquet::FLBAType;
  using parquet::Int64Type;
  const auto stamp = [](Logical::TimeUnit::unit unit) { return Logical::Timestamp(true, unit); };
  const std::vector<std::tuple<TestColumn, std::string, std::string>> cases = {
      {column<parquet::BooleanType>("v", Logical::None(), {{}, true}), "boolean", "true"},
      {ints("v", {{}, -128}, Logical::Int(8, true)), "tinyint", "-128"},
      {ints("v", {{}, 255}, Logical::Int(8, false)), "smallint", "255"},
      {ints("v", {{}, -1}, Logical::Int(32, false)), "bigint", "4294967295"},
      {ints("v", {{}, -1}, Logical::Date()), "date", "1969-12-31"},
      {ints("v", {{}, -999}, Logical::Decimal(3, 1)), "decimal(3,1)", "-99.9"},
      {ints("v", {{}, 3'610'000}, Logical::Time(true, Logical::TimeUnit::MILLIS)), "string",
       "01:00:10"},
      {ints("v", {{}, {}}, Logical::Null()), "void", "NULL"},
      {column<Int64Type>("v", Logical::Time(true, Logical::TimeUnit::NANOS), {{}, 120}), "string",
       "00:00:00.00000012"},
      {column<Int64Type>("v", Logical::Int(64, false), {{}, -1}), "decimal(20,0)",
       "18446744073709551615"},
      {column<Int64Type>("v", Logical::Decimal(5, 2), {{}, -5}), "decimal(5,2)", "-0.05"},
      {column<Int64Type>("v", stamp(Logical::TimeUnit::MILLIS), {{}, 1500}), "timestamp",
       "1970-01-01 00:00:01.5"},
      {column<Int64Type>("v", stamp(Logical::TimeUnit::NANOS), {{}, -1}), "timestamp",
       "1969-12-31 23:59:59.999999"},
      {column<parquet::Int96Type>("v", Logical::None(), {{}, parquet::Int96{{0, 0, 5'373'484}}}),
       "timestamp", "9999-12-31 00:00:00"},
      {column<FLBAType>("v", Logical::Float16(), {{}, fixed("\x00\x3E"sv)}, 2), "float", "1.5"},
      {column<FLBAType>("v", Logical::Decimal(4, 0), {{}, fixed("\xFF\xFE")}, 2), "decimal(4,0)",
       "-2"},
      {column<FLBAType>("v", Logical::UUID(), {{}, fixed("0123456789:;<=>?")}, 16), "string",
       "30313233-3435-3637-3839-3a3b3c3d3e3f"},
      {strings("v", {{}, "año"sv}), "string", "año"},
  };
  for (const auto& [stored, type, text] : cases) {
    EXPECT_EQ(show({save({stored})}), (Lines{"v " + type, "NULL", text}));
  }
}

TEST_F(Parquet, KeepsColumnsInStepAcrossPagesAndEncodings) {
  std::vector<std::string> words(3000);
  Values<parquet::Int32Type> numbers;
  Values<parquet::ByteArrayType> texts;
  Lines expected = {"n int|s string"};
  for (int row = 0; std::cmp_less(row, words.size()); ++row) {
    words[row] = fmt::format("word {}", row / 3);
    numbers.push_back(row % 7 == 0 ? std::nullopt : std::optional(row));
    texts.push_back(row % 11 == 0 ? std::nullopt : std::optional(parquet::ByteArray(words[row])));
    expected.push_back(fmt::format("{}|{}", row % 7 == 0 ? "NULL" : std::to_string(row),
                                   row % 11 == 0 ? "NULL" : words[row]));
  }
  const std::string file = save({ints("n", numbers), strings("s", texts)}, 1300);
  EXPECT_EQ(show({file}), expected);
  EXPECT_EQ(scan(*open_files({file}), {}).size(), words.size());
}

TEST_F(Parquet, FillsDeferredColumnsInAnyRows) {
  constexpr int kRows = 6000;
  std::vector<std::string> words(kRows);
  Values<parquet::Int32Type> keys;
  Values<parquet::Int32Type> few;
  Values<parquet::ByteArrayType> texts;
  for (int row = 0; row < kRows; ++row) {
    words[row] = fmt::format("word {}", row / 50);
    keys.emplace_back(row);
    few.push_back(row % 7 == 0 && row > 900 ? std::nullopt : std::optional(row % 13));
    texts.push_back(row % 11 == 0 ? std::nullopt : std::optional(parquet::ByteArray(words[row])));
  }
  const auto table =
      open_files({write("t.parquet", file_of({ints("k", keys), ints("n", few), strings("s", texts)},
                                             2500, parquet::Compression::SNAPPY))});
  const Lines all = scan(*table, {0, 1, 2});

  std::mt19937 random = seeded<std::mt19937>(3);
  for (const unsigned one_in : {1, 2, 5, 60, 900, 4000}) {
    Lines found;
    Lines expected;
    const auto stream = table->open({0, 1, 2}, {});
    for (size_t first = 0; const auto part = stream->next_part();) {
      auto& late = dynamic_cast<LateColumns&>(*part);
      late.defer(1);
      late.defer(2);
      while (const auto batch = part->next(1 + random() % 1000)) {
        std::vector<uint32_t> wanted;
        for (uint32_t row = 0; row < batch->rows; ++row, ++first) {
          if (random() % one_in != 0) continue;
          wanted.push_back(row);
          expected.push_back(all[first]);
        }
        std::vector columns(std::from_range, batch->columns);
        for (std::span rows(wanted); !rows.empty();) {
          const size_t filled = late.fill(std::array<size_t, 2>{1, 2}, rows, columns);
          for (const uint32_t row : rows.first(filled))
            found.push_back(line_of(*table, {0, 1, 2}, columns, row));
          rows = rows.subspan(filled);
        }
      }
    }
    EXPECT_EQ(found, expected) << one_in;
  }
}

TEST_F(Parquet, SkipsOnlyRowGroupsThatCannotMatch) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const auto table =
      open_files({save({ints("n", {1, 2, 5, 5, {}, {}}),
                        column<parquet::DoubleType>("x", Logical::None(), {1, kNan, 2, 3, 4, 5}),
                        strings("s", {"ab"sv, "ad"sv, "b"sv, "b"sv, "ca"sv, "cz"sv})},
                       2)});
  EXPECT_EQ(scan(*table, {0}, {IntegerInRange{0, {2, 4}}}), (Lines{"1", "2"}));
  EXPECT_EQ(scan(*table, {0}, {IntegerInRange{0, {2, 5}, true}}), (Lines{"1", "2"}));
  EXPECT_EQ(scan(*table, {0}, {IntegerInSet{0, 3, {0b101}}}), (Lines{"5", "5"}));
  EXPECT_EQ(scan(*table, {0}, {NullTest{0, true}}), (Lines{"NULL", "NULL"}));
  EXPECT_EQ(scan(*table, {1}, {RealInRange{0, 3, 3.5}}), (Lines{"2.0", "3.0"}));
  EXPECT_THAT(scan(*table, {1}, {RealInRange{0, 9, kNan}}), testing::Contains("NaN"));
  EXPECT_EQ(scan(*table, {2}, {TextInRange{0, "ad", "ca"}}), (Lines{"ab", "ad", "b", "b"}));
  EXPECT_EQ(scan(*table, {2}, {TextInRange{0, "cz"}}), (Lines{"ca", "cz"}));
  EXPECT_EQ(scan(*table, {2}, {TextPattern{0, {"c", ""}}}), (Lines{"ca", "cz"}));
  EXPECT_EQ(scan(*table, {2}, {TextPattern{0, {"b"}, true}}), (Lines{"ab", "ad", "ca", "cz"}));
}

TEST_F(Parquet, SkipsRowGroupsByTheirBloomFilters) {
  const auto numbers = open_files({save({ints("bloom", {-9, 9, -9, -3, 9, {}})}, 2)});
  EXPECT_EQ(scan(*numbers, {0}, {IntegerInRange{0, {-3, -3}}}), (Lines{"-9", "-3"}));
  EXPECT_EQ(scan(*numbers, {0}, {IntegerInRange{0, {9, 9}, true}}), (Lines{"-9", "9", "-9", "-3"}));
  const auto texts = open_files({save({strings("bloom", {"a"sv, "z"sv, "m"sv, "z"sv})}, 2)});
  EXPECT_EQ(scan(*texts, {0}, {TextPattern{0, {"m"}}}), (Lines{"m", "z"}));
  const AnyOf either{{{TextPattern{0, {"m"}}}, {TextPattern{0, {"n"}}}}};
  EXPECT_EQ(scan(*texts, {0}, {either}), (Lines{"m", "z"}));
  EXPECT_EQ(scan(*texts, {0}, {TextPattern{0, {"m", ""}}}), (Lines{"a", "z", "m", "z"}));
}

TEST_F(Parquet, RefusesACharacterThatEndsInTheNextString) {
  const std::string long_text(0xA9, 'x');  // Its length could end the character before it.
  for (const std::string_view next : {"\xA9"sv, std::string_view(long_text)}) {
    const std::string file = save({strings("s", {"año"sv, "caf\xC3"sv, next})});
    EXPECT_THAT(failure([&] { show({file}); }), HasSubstr("not valid UTF-8"));
  }
}

TEST_F(Parquet, WidensColumnsAcrossFiles) {
  write("d/1.parquet", file_of({ints("n", {7})}));
  write("d/2.parquet", file_of({ints("m", {1}), ints("N", {25}, Logical::Decimal(3, 1))}));
  EXPECT_EQ(show({path("d")}), (Lines{"n decimal(11,1)|m int", "7.0|NULL", "2.5|1"}));
  write("d/3.parquet", file_of({strings("n", {"x"sv})}));
  EXPECT_THAT(failure([&] { show({path("d")}); }), HasSubstr("3.parquet: column 'n' is string"));
}

TEST_F(Parquet, RefusesOnlyTheNestedColumns) {
  const auto list =
      column<parquet::Int32Type>("tags", Logical::None(), {1}, -1, parquet::Repetition::REPEATED);
  const auto table = open_files({save({list, ints("n", {7})})});
  EXPECT_EQ(scan(*table, {1}), Lines{"7"});
  EXPECT_THAT(failure([&] { scan(*table, {0}); }),
              AllOf(HasSubstr("error[unsupported]"), HasSubstr("'tags'")));
}

TEST_F(Parquet, RefusesValuesOutsideTheirType) {
  for (const TestColumn& lying :
       {ints("v", {1000}, Logical::Decimal(3, 0)), ints("v", {INT32_MIN}, Logical::Decimal(3, 0)),
        ints("v", {128}, Logical::Int(8, true)), strings("v", {"\xC3"sv, "\xA9"sv})}) {
    EXPECT_THAT(failure([&] { show({save({lying})}); }),
                AllOf(HasSubstr("error[io]"), HasSubstr("t.parquet: cannot read column 'v'")));
  }
}

TEST_F(Parquet, SurvivesDamageToAnyByte) {
  const std::string whole =
      file_of({ints("n", {1, {}, 1, 999}, Logical::Decimal(3, 0)),
               column<parquet::BooleanType>("b", Logical::None(), {true, false, {}, true}),
               strings("s", {"a"sv, "bc"sv, {}, "a"sv})});
  std::mt19937 random = seeded<std::mt19937>(1);
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(random());
    const std::string file = write("t.parquet", damaged);
    EXPECT_THAT(failure([&] { show({file}); }), testing::AnyOf("", HasSubstr(file))) << at;
    EXPECT_THAT(failure([&] { show({write("t.parquet", whole.substr(0, at))}); }), HasSubstr(file));
  }
}

TEST_F(Parquet, EstimatesKeysAndForeignKeys) {
  constexpr int kRows = 100'000;
  Values<parquet::Int32Type> key;
  Values<parquet::Int32Type> clustered;
  Values<parquet::Int32Type> scattered;
  Values<parquet::Int32Type> interleaved;
  Values<parquet::Int32Type> few;
  std::mt19937 random = seeded<std::mt19937>(1);
  for (int row = 0; row < kRows; ++row) {
    key.emplace_back(row * 3);
    clustered.emplace_back(row / 4 * 32);
    scattered.emplace_back(random() % 20'000 * 100);
    interleaved.emplace_back(((row / 40 * 4) + (row % 4)) * 100);
    few.emplace_back(row % 7 * 1'000'000);
  }
  const auto table = open_files({save({ints("a", key), ints("b", clustered), ints("c", scattered),
                                       ints("d", interleaved), ints("e", few)},
                                      10'000)});
  EXPECT_EQ(table->estimated_rows(), kRows);
  EXPECT_NEAR(table->estimated_distinct(0), kRows, 2000);
  EXPECT_NEAR(table->estimated_distinct(1), 25'000, 2000);
  EXPECT_NEAR(table->estimated_distinct(2), 20'000, 3000);
  EXPECT_NEAR(table->estimated_distinct(3), 10'000, 1000);
  EXPECT_EQ(table->estimated_distinct(4), 7);
  ASSERT_EQ(table->sample(0).size(), 1024);
  EXPECT_TRUE(table->sample(1)[700].integer == table->sample(0)[700].integer / 3 / 4 * 32);
}

}  // namespace
}  // namespace sqlc
