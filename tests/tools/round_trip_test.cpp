#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <bit>
#include <filesystem>
#include <numeric>

#include "runtime/io/data_file.h"
#include "runtime/io/files.h"
#include "runtime/types/text_form.h"
#include "tests/scratch_folder.h"
#include "tests/seeded.h"
#include "tools/formats/escapes.h"
#include "tools/formats/file_output.h"

// What sqlc writes, it reads back with the same values.
namespace sqlc {
namespace {

using Cell = std::optional<std::string>;  // A value's text.
using Row = std::vector<Cell>;

constexpr auto kTexts = std::to_array<std::string_view>({
    "word",
    "two words",
    "año",
    "x",
    "",
    " ",
    " a ",
    "12",
    "007",
    "1.50",
    "1,234",
    "1.234",
    "(1.5)",
    "true",
    "NaN",
    "-Infinity",
    "null",
    "2024-01-31",
    "+10000-01-01",
    "Jan 31, 2024",
    "2024-01-31 08:05:03",
    "a,b",
    "a;b\nc;d\ne;f",
    "a|b",
    "\t",
    "\"",
    "say \"hi\"",
    "\n",
    "\r\n",
    "\\N",
    "# note",
    "sep=x",
    "\xEF\xBB\xBFz",
    "=1+1",
    "\\\"x",
    "a,\\",
    "a, \"b\"",
    "{}",
    "\\x",
    "\\xAB",
    "INTERVAL '3' DAY",
});

struct Sample {
  Schema schema;
  std::vector<Row> rows;
};

class Sampler {
 public:
  size_t below(size_t count) { return random_() % count; }

  // A `long` one has stretches in which a column is NULL or keeps to a few values.
  Sample sample(size_t least_columns, bool is_long) {
    Sample sample;
    const size_t odd_names = below(3);
    for (size_t count = least_columns + below(3); count > 0; --count) {
      const std::string_view name = below(2) < odd_names ? kTexts[below(kTexts.size())] : "c";
      sample.schema.push_back({std::string(name), type()});
    }
    make_names_distinct(sample.schema);
    for (size_t stretches = is_long ? 2 : 1; stretches > 0; --stretches) {
      std::vector<std::vector<Cell>> choices;
      for (const Field& field : sample.schema) {
        std::vector<Cell>& cells = choices.emplace_back(below(2));
        while (cells.empty() || below(2) == 0) cells.push_back(value(field.type));
      }
      for (size_t rows = stretches > 1 ? 1000 : below(6); rows > 0; --rows) {
        Row& row = sample.rows.emplace_back();
        for (const auto& cells : choices) row.push_back(cells[below(cells.size())]);
      }
    }
    return sample;
  }

 private:
  Type type() {
    if (below(3) == 0) return TypeId::kString;
    const Type type = static_cast<TypeId>(below(std::to_underlying(TypeId::kBinary) + 1));
    if (!type.is_decimal()) return type;
    const int precision = std::array{4, 9, 16, 18, 19, 38}[below(6)];
    return Type::decimal(precision, std::array{0, 3, precision - 1, precision}[below(4)]);
  }

  Cell value(Type type) {
    if (type == TypeId::kNull) return std::nullopt;
    if (type == TypeId::kBinary && below(3) == 0) return std::string("\0\xFF\\", 3);
    if (type.is_text()) return std::string(kTexts[below(kTexts.size())]);
    std::string text;
    append_text_form(
        text, type,
        type.is_real() ? Scalar::of_real(real()) : Scalar::of_integer(integer(type.range())));
    return text;
  }

  double real() {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return std::array{std::bit_cast<double>(random_()),
                      static_cast<double>(random_()) / 1e16,
                      1.125,
                      -0.0,
                      kInfinity,
                      -kInfinity,
                      std::numeric_limits<double>::quiet_NaN()}[below(7)];
  }

  Int128 integer(Range range) {
    const UInt128 any = ((UInt128{random_()} << 64U) | random_()) >> below(128);
    const auto within = static_cast<Int128>(any % static_cast<UInt128>(range.max));
    return std::clamp(std::array<Int128, 5>{range.min, range.max, within, -within, 1234}[below(5)],
                      range.min, range.max);
  }

  std::mt19937_64 random_ = seeded(6);
};

// In blocks of 1,000 rows, or with a short one first.
void write(const Sample& sample, const Destination& destination, size_t first_block_rows) {
  FileOutput output(destination, uint64_t{1} << 30U);
  const std::unique_ptr<BlockWriter> writer = output.open(sample.schema);
  for (std::span<const Row> rest = sample.rows; !rest.empty();) {
    RowBlock block;
    OwnedBatch& batch = block.emplace_back(sample.schema);
    batch.rows = std::min(rest.size(), std::exchange(first_block_rows, 1000));
    for (const Row& row : rest.first(batch.rows)) {
      for (size_t column = 0; column < row.size(); ++column) {
        const Type type = sample.schema[column].type;
        batch.columns[column].append(row[column] ? parse_text_form(*row[column], type).value()
                                                 : Scalar{});
      }
    }
    rest = rest.subspan(batch.rows);
    writer->encode(std::move(block))();
  }
  writer->finish();
  output.commit();
}

// A value that was read, as one of the type that was written, if it is of the same kind.
Cell as_written(const Scalar& value, Type read, Type written) {
  if (value.null) return std::nullopt;
  std::string text;
  append_text_form(text, read, value);
  if (read == written) return text;
  const bool same_kind = read.is_number() && written.is_number();
  const std::optional<Scalar> converted = same_kind ? parse_text_form(text, written) : std::nullopt;
  if (!converted) return fmt::format("{} as a {}", text, read);
  text.clear();
  append_text_form(text, written, *converted);
  return text;
}

std::vector<Row> read(const StreamedTable& table, const Schema& written) {
  std::vector<size_t> columns(std::min(written.size(), table.schema().size()));
  std::ranges::iota(columns, 0);
  std::vector<Row> rows;
  const auto stream = table.open(columns, {});
  while (const auto part = stream->next_part()) {
    while (const auto batch = part->next(1000)) {
      for (size_t index = 0; index < batch->rows; ++index) {
        Row& row = rows.emplace_back();
        for (const size_t column : columns) {
          const Type type = table.schema()[column].type;
          row.push_back(
              as_written(batch->columns[column].at(type, index), type, written[column].type));
        }
      }
    }
  }
  return rows;
}

struct Form {
  std::string name;
  FileOptions options;
  bool is_partitioned = false;
};

void PrintTo(const Form& form, std::ostream* out) { *out << form.name; }

class RoundTrip : public testing::TestWithParam<Form> {};

TEST_P(RoundTrip, KeepsNamesRowsAndValues) {
  const auto& [name, options, is_partitioned] = GetParam();
  const ScratchFolder folder;
  Sampler sampler;
  const std::string path = folder.path() + "/" + name;
  for (int round = 0; round < (is_partitioned ? 150 : 600); ++round) {
    Sample sample = sampler.sample(is_partitioned ? 2 : 1, /*is_long=*/round % 8 == 0);
    const size_t stored = sample.schema.size() - (is_partitioned ? 1 : 0);
    std::filesystem::remove_all(path);
    const Destination to =
        Destination::of(path, options, std::vector(is_partitioned ? 1 : 0, stored));
    write(sample, to, sampler.below(4) == 0 ? 1 : 1000);

    std::vector<std::string> columns;
    for (const Field& field : sample.schema)
      columns.push_back(fmt::format("{:?} {}", field.name, field.type));
    SCOPED_TRACE(fmt::format("round {}: {}", round, fmt::join(columns, ", ")));
    const auto table =
        open_files({.path = path,
                    .options = to.csv.header ? FileOptions() : FileOptions{{"header", "false"}}});
    std::vector<Row> rows = read(*table, sample.schema);
    if (is_partitioned) {
      std::ranges::sort(rows);
      std::ranges::sort(sample.rows);
    }
    ASSERT_EQ(rows, sample.rows);

    const bool is_json = to.format == OutputFormat::kJson || to.format == OutputFormat::kJsonLines;
    if (!to.csv.header || (is_json && rows.empty())) continue;
    ASSERT_TRUE(std::ranges::equal(table->schema(), sample.schema, {}, &Field::name, &Field::name));
    if (to.format != OutputFormat::kParquet) continue;
    ASSERT_TRUE(std::ranges::equal(table->schema(), sample.schema, {}, &Field::type, &Field::type));
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, RoundTrip,
                         testing::Values(Form{"t.parquet"}, Form{"t.csv"}, Form{"t.tsv.gz"},
                                         Form{"semicolons.csv", {{"separator", ";"}}},
                                         Form{"bare.csv", {{"header", "false"}}}, Form{"t.jsonl"},
                                         Form{"t.json"}, Form{"parquet", {}, true},
                                         Form{"csv", {{"format", "csv"}}, true},
                                         Form{"jsonl", {{"format", "jsonl"}}, true}));

}  // namespace
}  // namespace sqlc
