#include <arrow/csv/parser.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/util/compression.h>

#include <thread>

#include "runtime/base/settings.h"
#include "runtime/io/text/csv_syntax.h"
#include "runtime/memory/buffer.h"
#include "tests/runtime/io/file_fixture.h"
#include "tests/seeded.h"

namespace sqlc {
namespace {

using namespace std::string_view_literals;
using testing::AllOf;
using testing::HasSubstr;

class Csv : public FileFixture {
 protected:
  Lines read(std::string_view text, std::map<std::string, std::string> options = {}) const {
    return show({write("t.csv", text), FileFormat::kCsv, std::move(options)});
  }
  std::string refusal(std::string_view text,
                      std::map<std::string, std::string> options = {}) const {
    return failure([&] { read(text, std::move(options)); });
  }
};
using FileSets = FileFixture;

TEST_F(Csv, ReadsOneTableHoweverItIsSaved) {
  const Lines expected = {"id bigint|price double|day date", "1|1234.5|2024-01-31",
                          "2|0.25|2024-02-01"};
  for (const std::string_view text : {
           "id,price,day\n1,1234.5,2024-01-31\n2,0.25,2024-02-01",
           "\xEF\xBB\xBFid,price,day\r\n1,1234.5,2024-01-31\r\n2,0.25,2024-02-01\r\n",
           "id\tprice\tday\r1\t1234.5\t2024/1/31\r2\t.25\t2024/2/1\r",
           "id;price;day\n1;1.234,5;31.01.2024\n2;0,25;01.02.2024\n",
           "sep=:\nid:price:day\n1:1234.5:31-Jan-2024\n2:2.5e-1:1 February 2024\n",
           "id, price, day\n1,\"1,234.50\", 1/31/2024\n2, 0.25, 2/1/2024\n",
           "Sales, by day\n\nid,price,day\n1,1234.5,\"Jan 31, 2024\"\n2,0.25,2024-02-01\n",
           "Sales,,\n,,\nid,price,day\n1,1234.5,31/01/2024\n,,\n\n  \n2,0.25,01/02/2024\n,,\n",
           "Item;;\nid;price;day\n1;1 234,5;2024-01-31\n2;0,25;2024-02-01\n",
           "id|price|day|\n1|1234.5|2024-01-31|\n2|0.25|2024-02-01|\n",
           "id,price,day\n1,1234.5,2024-01-31,\n2,0.25,2024-02-01,\n",
       }) {
    EXPECT_EQ(read(text), expected) << text;
  }
}

TEST_F(Csv, KeepsAsTextWhatANumberOrDateWouldChange) {
  EXPECT_EQ(read("code;day;amount;phone;host\n007;01/02/2024;1.234;+4930123456;192.168.100.200\n"),
            (Lines{"code string|day string|amount string|phone string|host string",
                   "007|01/02/2024|1.234|+4930123456|192.168.100.200"}));
  EXPECT_EQ(read("a;b\n01/02/2024;1.234\n", {{"date_order", "mdy"}, {"decimal_mark", ","}}),
            (Lines{"a date|b bigint", "2024-01-02|1234"}));
  EXPECT_EQ(
      read("a,b\n12345678901234567890,0.12345678901234567891\n"),
      (Lines{"a decimal(20,0)|b decimal(21,20)", "12345678901234567890|0.12345678901234567891"}));
}

TEST_F(Csv, BlocksEndBetweenRowsWhateverTheQuotes) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kFields = {{
      {"5\" pipe", "5\" pipe"},
      {"\"a\n\"\"b\"\",\r\n\"", "a\n\"b\",\r\n"},
      {"\"\"\"\"", "\""},
      {"\"x\"y\"", "\"x\"y\""},
      {"\"\"", ""},
      {"plain", "plain"},
  }};
  auto random = seeded(3);
  std::string text = "a,b\n";
  Lines expected = {"a string|b string"};
  while (text.size() < size_t{3} << 20U) {
    const auto [written_a, a] = kFields[random() % kFields.size()];
    const auto [written_b, b] = kFields[random() % kFields.size()];
    text += fmt::format("{},{}{}", written_a, written_b, random() % 2 == 0 ? "\n" : "\r\n");
    expected.push_back(fmt::format("{}|{}", a, b));
  }
  EXPECT_TRUE(read(text, {{"separator", ","}}) == expected);
}

// An escape character that never occurs keeps all rows from the splitter.
TEST_F(Csv, OrdinaryRowsAreCutAsAllOthersAre) {
  constexpr std::array<std::string_view, 9> kFields = {
      "",
      "7",
      "a b",
      "\"\"",
      "\"x,\r\ny\"",
      "\"q\"",
      "\"q\"\"\"",
      "5\"",
      "some text that is longer than a vector, being more than sixty-four bytes"};
  constexpr std::array<std::string_view, 4> kEnds = {"\n", "\r\n", "\r", "\n\n"};
  auto random = seeded(4);
  for (int round = 0; round < 300; ++round) {
    const size_t columns = 1 + round % 3;
    std::string text = std::string("a,b,c").substr(0, 2 * columns - 1) + "\n";
    for (size_t field = 1; field <= columns * 8; ++field) {
      const std::string_view value = kFields[random() % kFields.size()];
      text += value.size() > 64 ? fmt::format("\"{}\"", value) : value;
      text += field % columns != 0 ? "," : kEnds[random() % kEnds.size()];
    }
    std::map<std::string, std::string> options = {
        {"separator", ","}, {"header", "true"}, {"keep_empty_rows", round % 2 == 0 ? "1" : "0"}};
    const Lines quick = read(text, options);
    options["escape"] = "^";
    ASSERT_EQ(quick, read(text, options)) << text;
  }
}

TEST(CsvSyntax, AnyRowIsCutAsArrowCutsIt) {
  constexpr std::string_view kSigns = "abc,,\"\"\\\n\r";
  auto random = seeded(8);
  for (int round = 0; round < 5000; ++round) {
    std::string text = "a";
    for (int count = 0; count < 12; ++count) text += kSigns[random() % kSigns.size()];
    text += '\n';
    arrow::csv::ParseOptions syntax;
    syntax.escaping = round % 2 == 0;
    arrow::csv::BlockParser parser(syntax, -1, -1, 1);
    uint32_t bytes = 0;
    if (!parser.Parse(text, &bytes).ok()) bytes = 0;  // The row does not end.
    std::string expected;
    if (bytes > 0) {
      std::ignore = parser.VisitLastRow([&](const uint8_t* data, uint32_t size, bool quoted) {
        expected.append(data, data + size).append(quoted ? "<q>" : "<>");
        return arrow::Status::OK();
      });
    }

    std::string fields;
    const csv::Signs signs{',', '"', syntax.escaping ? std::optional('\\') : std::nullopt};
    ASSERT_EQ(csv::read_row(
                  text, signs, [&](char sign) { fields += sign; },
                  [&](bool quoted) { fields += quoted ? "<q>" : "<>"; }),
              bytes)
        << text;
    // Arrow drops the quotes of a field that goes on after them.
    const bool goes_on = testing::Value(fields, testing::ContainsRegex(">\"[^<]*<>"));
    if (bytes > 0 && !goes_on) ASSERT_EQ(fields, expected) << text;
  }
}

TEST_F(Csv, QuotesMeanTextOnlyWhereTheyAreSparing) {
  EXPECT_EQ(read("a,b,c\n\"12\",x,\"1,234\"\n"),
            (Lines{"a string|b string|c bigint", "12|x|1234"}));
  for (const char* text : {"\"a\",\"b\"\n\"12\",\"x\"\n", "a,b\n\"12\",\"x\"\n"}) {
    EXPECT_EQ(read(text), (Lines{"a bigint|b string", "12|x"}));
  }
}

TEST_F(Csv, QuotesHideSeparatorsAndMayFollowASpace) {
  EXPECT_EQ(read("a,b\n1,\"p;q\nr;s\nt;u\"\n"), (Lines{"a bigint|b string", "1|p;q\nr;s\nt;u"}));
  EXPECT_EQ(read("\"a\", \"b\", \"c\"\n1, \"x, \"\" y\", z\n2, \"w\", 5\" \n"),
            (Lines{"a bigint|b string|c string", "1|x, \" y|z", "2|w|5\" "}));
}

TEST_F(Csv, QuotesWithinAFieldAreKept) {
  EXPECT_EQ(read("a\tb\n1\t\"Hi\" she said\n2\t\"x\" \n"),
            (Lines{"a bigint|b string", "1|\"Hi\" she said", "2|x"}));
  EXPECT_EQ(read(R"(a,b
C:\dir,"x \"y\", \\z"
2,"5\""
)"),
            (Lines{"a string|b string", R"(C:\dir|x "y", \z)", "2|5\""}));
  EXPECT_EQ(read(R"(a,b
"C:\",5"
)"),
            (Lines{"a string|b string", R"(C:\|5")"}));
}

TEST_F(Csv, ReadsTheSignsOfAccountsOnlyAmongAmounts) {
  EXPECT_EQ(
      read("a,b,c,d\n\"(1,200.50)\",2.5-,(1),(1.1)\n3,4,2,(1.2)\n"),
      (Lines{"a double|b double|c string|d string", "-1200.5|-2.5|(1)|(1.1)", "3.0|4.0|2|(1.2)"}));
}

// The quick readers see what the general ones see, which take whatever has a blank before it.
TEST_F(Csv, PlainValuesAreReadAsSpelledOnesAre) {
  constexpr auto kShapes = std::to_array<std::string_view>({"#",
                                                            "-###",
                                                            "#.###",
                                                            "0.#####",
                                                            "######.##",
                                                            "################",
                                                            "9007199254740###",
                                                            "922337203685477####",
                                                            "0.################",
                                                            "##.###############",
                                                            "0.00#################",
                                                            "0.300000000000000##",
                                                            "20##-0#-2#",
                                                            "1900-02-2#",
                                                            "2024-01-31 2#:##:00",
                                                            "2024-01-31T08:05:03.###Z",
                                                            "2024-01-31 08:05:03.#######",
                                                            "True",
                                                            "FALSE",
                                                            "#-",
                                                            "#.",
                                                            ""});
  auto random = seeded(7);
  for (int round = 0; round < 1500; ++round) {
    const std::array shapes = {kShapes[random() % kShapes.size()],
                               kShapes[random() % kShapes.size()]};
    std::string plain = "k;v\n";
    std::string spelled = plain;
    for (int row = 0; row < 5; ++row) {
      std::string value(shapes[random() % 4 / 3]);
      for (char& sign : value) sign = sign == '#' ? static_cast<char>('0' + random() % 10) : sign;
      plain += fmt::format("1;{}\n", value);
      spelled += fmt::format("1; {}\n", value);
    }
    const Lines quick = read(plain);
    const Lines general = read(spelled);
    ASSERT_EQ(quick.front(), general.front()) << plain;
    if (!quick.front().ends_with("string")) ASSERT_EQ(quick, general) << plain;
  }
}

TEST_F(Csv, ADoubleNeverCostsADigit) {
  EXPECT_EQ(read("a,b,c\n999999999999999.99,0.30000000000000004,-0.0\n1,1,12345678.123456\n"),
            (Lines{"a decimal(17,2)|b double|c double",
                   "999999999999999.99|0.30000000000000004|-0.0", "1.00|1.0|1.2345678123456E7"}));
}

TEST_F(Csv, ReadsTimesBooleansAndNulls) {
  EXPECT_EQ(read("at,ok,s\n2024-01-01T01:00:00.25+02:00,TRUE,\"\"\n2024-01-01 1:05 PM,,\n"
                 "2024-01-02,NA,\"NA\"\n",
                 {{"null_text", "NA"}}),
            (Lines{"at timestamp|ok boolean|s string", "2023-12-31 23:00:00.25|true|",
                   "2024-01-01 13:05:00|NULL|NULL", "2024-01-02 00:00:00|NULL|NA"}));
  EXPECT_EQ(read("a\n1\n\n2\n", {{"keep_empty_rows", "true"}}),
            (Lines{"a bigint", "1", "NULL", "2"}));
}

TEST_F(Csv, KeepsTheNamedColumnsAsText) {
  EXPECT_EQ(read("a,b,c\n1.50,2.50,3\n", {{"text_columns", "A, c"}}),
            (Lines{"a string|b double|c string", "1.50|2.5|3"}));
}

TEST_F(Csv, AnExponentDoesNotRoundALongWholeNumber) {
  EXPECT_EQ(read("a,b,c\n1234567.123456789012345678,12345678901234567891,0."
                 "00012345678901234567\n0E-18,1e3,1e3\n")
                .front(),
            "a string|b string|c double");
  EXPECT_EQ(read("a,b\n9007199254740993,9007199254740992\n1E+3,1E+3\n").front(),
            "a string|b double");
}

TEST_F(Csv, FindsTheHeader) {
  EXPECT_EQ(read("1,a\n2,b\n"), (Lines{"_c0 bigint|_c1 string", "1|a", "2|b"}));
  EXPECT_EQ(read("a,A,\nx,y,z\n"), (Lines{"a string|A_1 string|_c2 string", "x|y|z"}));
  EXPECT_EQ(read("land,2023,2024\nx,5,6\n").front(), "land string|2023 bigint|2024 bigint");
  EXPECT_EQ(read("price\n1,5\n2,5\n"), (Lines{"price double", "1.5", "2.5"}));
  EXPECT_EQ(read("x,y\n", {{"header", "false"}}), (Lines{"_c0 string|_c1 string", "x|y"}));
  EXPECT_EQ(read("Who,,What,\na,b,c,d\nx,y,1,\u22122\n"),
            (Lines{"a string|b string|c bigint|d bigint", "x|y|1|-2"}));
  EXPECT_EQ(read("a, b\nx, 123 456 789\n"), (Lines{"a string|b string", "x|123 456 789"}));
  EXPECT_EQ(read("x,y\n"), (Lines{"x string|y string"}));
  EXPECT_EQ(read("# Exported: today\n# By: me\na,b\nx,y\n"), (Lines{"a string|b string", "x|y"}));
  EXPECT_EQ(read(""), Lines{"_c0 string"});
}

TEST_F(Csv, LateValuesDecideTheType) {
  std::string text = "a,b\n";
  for (int row = 0; row < 150'000; ++row) text += "1234567,1234567\n";
  const auto table = open_files({write("t.csv", text + "0.5,word\n")});
  EXPECT_EQ(heading(*table), "a double|b string");
  EXPECT_EQ(scan(*table, {0, 1}).back(), "0.5|word");
  EXPECT_EQ(table->estimated_rows(), 150'001);
  EXPECT_THAT(refusal(text + "1,2,3\n"), HasSubstr("t.csv:150002:1: column 3 is one too many"));
}

TEST_F(Csv, KeepsQuotedLineBreaksAtEveryBlockBoundary) {
  const std::string header = "a,b\r\n";
  for (size_t before = 1; before < 12; ++before) {
    const std::string filler((size_t{1} << 20U) - header.size() - 4 - before, 'x');
    const Lines lines = read(header + "1," + filler + "\r\n2,\"p\r\nq\"\r\n3,\"\"\"\"\r\n");
    EXPECT_EQ(Lines(lines.begin() + 2, lines.end()), (Lines{"2|p\r\nq", "3|\""})) << before;
  }
}

TEST_F(Csv, SaysWhereARowIsBad) {
  EXPECT_THAT(refusal("a,b\n1,\"x\ny\"\n2\n3,z\n"),
              AllOf(HasSubstr("error[io]"), HasSubstr("t.csv:4:1: column 2 is missing")));
  EXPECT_THAT(refusal("a,b\n1,x\n2,\"y\n3,z\n"), HasSubstr("t.csv:3:1: a quote"));
  EXPECT_THAT(refusal("a,b\n1,caf\xE9\n"), HasSubstr("t.csv:2:6: the text is not UTF-8"));
  EXPECT_THAT(refusal("a\n", {{"heder", "true"}}), HasSubstr("did you mean 'header'"));
}

TEST_F(Csv, DecodesAndDecompresses) {
  const Lines expected = {"a string", "é"};
  EXPECT_EQ(read("a\n\xE9\n", {{"encoding", "windows-1252"}}), expected);
  EXPECT_EQ(read("\xFF\xFE\x61\0\n\0\xE9\0"sv, {{"encoding", "utf-16"}}), expected);
  for (const auto& [name, type] : {std::pair{"t.csv.gz", arrow::Compression::GZIP},
                                   std::pair{"t.csv.zst", arrow::Compression::ZSTD}}) {
    const auto codec = arrow::util::Codec::Create(type).ValueOrDie();
    const auto file = arrow::io::FileOutputStream::Open(path(name)).ValueOrDie();
    const auto packed = arrow::io::CompressedOutputStream::Make(codec.get(), file).ValueOrDie();
    ASSERT_TRUE(packed->Write("a\né\n").ok() && packed->Close().ok());
    EXPECT_EQ(show({path(name)}), expected);
    std::filesystem::resize_file(path(name), std::filesystem::file_size(path(name)) - 3);
    EXPECT_THAT(failure([&] { show({path(name)}); }), HasSubstr(name));
  }
}

TEST_F(Csv, ChargesTheMemoryBudget) {
  Settings tight;
  tight.memory_limit = memory_budget::used() + 1000;
  tight.spill = SpillMode::kNever;
  memory_budget::configure(tight);
  EXPECT_THAT(refusal("a\n1\n"), HasSubstr("error[limit]"));
  memory_budget::configure(Settings());
}

TEST_F(FileSets, MatchColumnsByName) {
  write("d/1.csv", "a,b\n1,x\n");
  write("d/2.csv", "c,A\ntrue,007\n");
  write("d/_SUCCESS", "");
  write("d/.1.csv.crc", "?");
  const Lines expected = {"a string|b string|c boolean", "1|x|NULL", "007|NULL|true"};
  for (const char* name : {"d", "d/*", "d/{1,2}.csv", "**/*.csv"}) {
    EXPECT_EQ(show({path(name)}), expected) << name;
  }
  EXPECT_THAT(failure([&] { show({path("d/*.tsv")}); }), HasSubstr("no such file"));
}

TEST_F(FileSets, ReadAndPrunePartitions) {
  write("d/dt=2024-01-01/k=a%2Fb/p.csv", "v\n1\n");
  write("d/dt=2024-01-02/k=__HIVE_DEFAULT_PARTITION__/p.csv", "v\n2\n");
  EXPECT_EQ(show({path("d")}),
            (Lines{"v bigint|dt date|k string", "1|2024-01-01|a/b", "2|2024-01-02|NULL"}));
  const auto table = open_files({path("d/*/*/*.csv")});
  EXPECT_EQ(scan(*table, {1, 0}, {IntegerInRange{0, {19724, 19999}}}), Lines{"2024-01-02|2"});
  EXPECT_EQ(scan(*table, {2}, {NullTest{0, false}}), Lines{"a/b"});
  EXPECT_EQ(table->estimated_distinct(1), 2);
  EXPECT_EQ(table->sample(0).size(), table->sample(1).size());
}

TEST_F(FileSets, ManySmallFilesKeepTheirOrderAndShareTheirTypes) {
  Lines expected = {"a double"};
  for (int file = 100; file < 140; ++file) {
    write(fmt::format("d/{}.csv", file),
          file == 120 ? "" : fmt::format("a\n{}\n", file == 139 ? 0.5 : file));
    if (file != 120) expected.push_back(file == 139 ? "0.5" : fmt::format("{}.0", file));
  }
  EXPECT_EQ(show({path("d")}), expected);
}

TEST_F(FileSets, AFileThatIsReplacedUnderItsOldStampIsOpenedAnew) {
  const auto modified = std::filesystem::last_write_time(write("t.csv", "a\n1\n2\n"));
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));  // Only then is it remembered.
  EXPECT_EQ(show({path("t.csv")}), (Lines{"a bigint", "1", "2"}));
  EXPECT_EQ(show({.path = path("t.csv"), .options = {{"all_text", "true"}}}).front(), "a string");
  std::filesystem::last_write_time(write("t.csv", "b\nxyz\n"), modified);
  EXPECT_EQ(show({path("t.csv")}), (Lines{"b string", "xyz"}));
}

TEST_F(FileSets, FollowChangesOrRefuseThem) {
  const auto table = open_files({write("t.csv", "a\n1\n")});
  write("t.csv", "a\n1\n2\n");
  EXPECT_EQ(scan(*table, {0}), (Lines{"1", "2"}));
  const auto stream = table->open({0}, {});
  write("t.csv", "a\nword\n");
  EXPECT_THAT(failure([&] { stream->next_part(); }), HasSubstr("changed while"));
  EXPECT_THAT(failure([&] { scan(*table, {0}); }), HasSubstr("columns have changed"));
}

TEST_F(FileSets, NameTheTablesOfAFolder) {
  for (const char* name : {"d/a.csv.gz", "d/b/k=1/x.csv", "d/notes.txt", "d/sql/q.sql"}) {
    write(name, "");
  }
  const auto names = [](const std::string& argument) {
    Lines lines;
    for (const NamedPath& table : find_data_tables(argument)) lines.push_back(table.name);
    return lines;
  };
  EXPECT_EQ(names(path("d")), (Lines{"a", "b"}));
  EXPECT_EQ(names(path("d/b/")), Lines{"b"});
  EXPECT_EQ(names("t=" + path("d/b/k=1")), Lines{"t"});
}

}  // namespace
}  // namespace sqlc
