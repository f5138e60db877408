#include <csignal>
#include <iterator>

#include "tests/tools/command_fixture.h"

namespace sqlc {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kExampleData = SQLC_SOURCE_DIR "/examples/data";
constexpr const char* kExampleQuery = SQLC_SOURCE_DIR "/examples/hinted_join.sql";

TEST_F(Command, RunsTheExampleOfTheReadme) {
  EXPECT_EQ(output({"run", "--data", kExampleData, kExampleQuery}),
            "+--------+--------+---------+\n"
            "| region | orders | revenue |\n"
            "+--------+--------+---------+\n"
            "| North  |     14 |    3740 |\n"
            "| West   |      6 |    1780 |\n"
            "| South  |      6 |    1455 |\n"
            "| East   |      7 |    1185 |\n"
            "+--------+--------+---------+\n");
  EXPECT_THAT(output({"explain", "--style", "shape", "--data", kExampleData, kExampleQuery}),
              AllOf(StartsWith("PhysicalResultSink\n"),
                    HasSubstr("\nUsed: leading(o shuffle { c broadcast r })\n")));
}

TEST_F(Command, WrongUsageIsStatus2) {
  for (const Words& arguments : std::vector<Words>{{"walk"},
                                                   {"run", "--colour"},
                                                   {"run", "--format", "xml"},
                                                   {"run", "--threads", "0"},
                                                   {"run", "--memory-limit", "lots"},
                                                   {"run", "--set", "jit"},
                                                   {"run", "-o", "rows.xyz"},
                                                   {"compile", "-c", "SELECT 1"}}) {
    EXPECT_NE(failure(arguments, 2), "");
  }
  EXPECT_THAT(failure({"run", "--set", "thread=1"}, 2), HasSubstr("did you mean 'threads'?"));
  EXPECT_THAT(output({"--help"}), HasSubstr("explain"));
  EXPECT_THAT(output({"--version"}), StartsWith("sqlc "));
}

TEST_F(Command, OutputDoesNotReplaceItsScript) {
  std::ofstream("q.sql") << "SELECT 7 AS n";
  EXPECT_THAT(failure({"explain", "-o", "./q.sql", "q.sql"}, 2), HasSubstr("one of the scripts"));
  EXPECT_EQ(output({"run", "--format=csv", "q.sql"}), "n\n7\n");
}

TEST_F(Command, ScriptsRunInTheOrderGiven) {
  std::ofstream("a.sql") << "INSERT INTO t VALUES (1)";
  std::ofstream("b.sql") << "INSERT INTO t VALUES (3); SELECT x FROM t ORDER BY x";
  CommandProcess command({"run", "--format=csv", "-c", "CREATE TABLE t (x INT)", "a.sql", "-", "-c",
                          "INSERT INTO t VALUES (4)", "b.sql"});
  command.send("INSERT INTO t VALUES (2)");
  EXPECT_EQ(command.finish().out, "x\n1\n2\n3\n4\n");
}

TEST_F(Command, AScriptStopsAtItsFirstFailure) {
  std::ofstream("q.sql") << "SELECT 1 AS a;\nSELECT idd FROM range(3);\nSELECT 2 AS b;\n";
  const auto [status, out, err] = sqlc({"run", "--format", "csv", "q.sql"});
  EXPECT_EQ(status, 1);
  EXPECT_EQ(out, "a\n1\n");
  EXPECT_THAT(err,
              AllOf(StartsWith("q.sql:2:8: error[bind]: "),
                    HasSubstr("\n  SELECT idd FROM range(3)\n         ^~~ did you mean 'id'?")));
}

TEST_F(Command, AFailedQueryPrintsNoRows) {
  EXPECT_THAT(failure({"run", "-c", "SELECT 1 DIV (id - 90000) FROM range(100000)"}),
              HasSubstr("error[runtime]"));
  EXPECT_THAT(failure({"run", "-c", "SELECT 1 / 0"}), HasSubstr("error[runtime]"));
  EXPECT_THAT(failure({"run", "-c", "SELECT (1"}), HasSubstr("error[syntax]"));
  EXPECT_THAT(failure({"run", "--memory-limit", "8MB", "--set", "spill=never", "-c",
                       "CREATE TABLE t AS SELECT * FROM range(100000000)"}),
              HasSubstr("error[limit]"));
}

TEST_F(Command, StandardInputIsAnsweredAsItArrives) {
  CommandProcess command({"--format", "jsonl"});
  command.send("SELECT ';' AS a; SELECT");
  EXPECT_EQ(command.read_line(), R"({"a":";"})");
  command.send(" 2 AS b;");
  EXPECT_EQ(command.read_line(), R"({"b":2})");
  EXPECT_EQ(command.finish().status, 0);
}

TEST_F(Command, AnInterruptIsStatus130) {
  CommandProcess command({"run", "--format", "jsonl", "-c",
                          "SELECT 1 AS a; SELECT max(sqrt(id)) FROM range(1000000000000)"});
  EXPECT_EQ(command.read_line(), R"({"a":1})");
  command.signal(SIGINT);
  EXPECT_EQ(command.finish().status, 130);
}

TEST_F(Command, AClosedPipeEndsItQuietly) {
  CommandProcess command({"run", "--format", "csv", "-c", "SELECT id FROM range(1000000)"});
  EXPECT_EQ(command.read_line(), "id");
  command.stop_reading();
  const auto [status, out, err] = command.finish();
  EXPECT_EQ(status, 128 + SIGPIPE);
  EXPECT_EQ(err, "");
}

TEST_F(Command, FormatsSpellEveryKindOfValue) {
  const std::string sql =
      "SELECT 1.50 AS d, NULL AS n, '' AS e, TRUE AS b, CAST('NaN' AS DOUBLE) AS f, "
      "TIMESTAMP '2024-02-29 08:05:03.25' AS t, CAST('é' AS BINARY) AS y";
  EXPECT_EQ(formatted("csv", sql),
            "d,n,e,b,f,t,y\n1.50,,\"\",true,NaN,2024-02-29 08:05:03.25,\\xC3\\xA9\n");
  EXPECT_EQ(formatted("tsv", sql),
            "d\tn\te\tb\tf\tt\ty\n1.50\t\t\"\"\ttrue\tNaN\t2024-02-29 08:05:03.25\t\\xC3\\xA9\n");
  EXPECT_EQ(formatted("jsonl", sql), R"({"d":1.50,"n":null,"e":"","b":true,"f":"NaN",)"
                                     R"("t":"2024-02-29 08:05:03.25","y":"\\xC3\\xA9"})"
                                     "\n");
  EXPECT_EQ(formatted("json", "SELECT id FROM range(2)"), "[\n{\"id\":0},\n{\"id\":1}\n]\n");
  EXPECT_EQ(formatted("json", "SELECT id FROM range(0)"), "[]\n");
  EXPECT_EQ(formatted("markdown", "SELECT 7 AS n, 'a' AS word"),
            "|  n | word |\n|---:|------|\n|  7 | a    |\n");
}

TEST_F(Command, TextIsNeverTakenForSyntax) {
  const std::string sql = R"(SELECT '"a",\n\t\\|<b>\u001b' AS `x,"y`)";
  EXPECT_EQ(formatted("csv", sql), "\"x,\"\"y\"\n\"\"\"a\"\",\n\t\\|<b>\x1b\"\n");
  EXPECT_EQ(formatted("tsv", sql), formatted("csv", sql));
  EXPECT_EQ(formatted("line", sql), "-[ row 1 ]-\nx,\"y | \"a\",\\n\\t\\|<b>\\x1B\n");
  EXPECT_THAT(formatted("jsonl", sql), StartsWith(R"({"x,\"y":"\"a\",\n\t\\|<b>\u001b"})"));
  EXPECT_THAT(formatted("table", sql), HasSubstr(R"(| "a",\n\t\|<b>\x1B |)"));
  EXPECT_THAT(formatted("markdown", sql), HasSubstr(R"(| "a",\\n\\t\\\|\<b\>\\x1B |)"));
}

TEST_F(Command, PrintedTsvReadsBack) {
  const std::string sql =
      R"(SELECT * FROM VALUES (1, 'a\tb\\n'), (NULL, '"'), (3, ''), (4, NULL) AS t(n, s))";
  std::ofstream("printed.tsv") << formatted("tsv", sql);
  EXPECT_EQ(formatted("jsonl", "SELECT * FROM 'printed.tsv'"), formatted("jsonl", sql));
}

TEST_F(Command, TablesAlignWideCharacters) {
  EXPECT_EQ(formatted("table", "SELECT * FROM VALUES ('日本語'), ('e\u0301'), ('🇯🇵') AS t(s)"),
            "+--------+\n| s      |\n+--------+\n| 日本語 |\n| e\u0301      |\n| 🇯🇵     |\n"
            "+--------+\n");
}

TEST_F(Command, LargeResultsKeepTheirOrder) {
  std::string expected = "id\n";
  for (int id = 199999; id >= 0; --id) expected += std::to_string(id) + '\n';
  EXPECT_TRUE(output({"run", "--threads", "4", "--format", "csv", "-c",
                      "SELECT id FROM range(200000) ORDER BY id DESC"}) == expected);
}

TEST_F(Command, AnOutputFileIsReplacedWholeOrNotAtAll) {
  EXPECT_EQ(output({"run", "--format", "csv", "-o", "r.jsonl", "-c", "SELECT 1 a; SELECT 2 b"}),
            "a\n1\n");
  EXPECT_EQ(content("r.jsonl"), "{\"b\":2}\n");
  const auto [status, out, err] =
      sqlc({"run", "--format", "csv", "-o", "r.jsonl", "-c", "SELECT 3 a; SELECT 1 / 0"});
  EXPECT_EQ(status, 1);
  EXPECT_EQ(out, "a\n3\n");
  failure({"run", "-o", "r.jsonl", "-c", "SET threads = 1"});
  EXPECT_EQ(content("r.jsonl"), "{\"b\":2}\n");
  EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 1);

  fs::create_symlink("r.jsonl", "link.csv");
  output({"run", "-o", "link.csv", "-c", "SELECT 4 AS c"});
  EXPECT_EQ(content("r.jsonl"), "c\n4\n");
  EXPECT_THAT(failure({"run", "-o", "absent/r.csv", "-c", "SELECT 1"}), HasSubstr("error[io]"));
}

TEST_F(Command, OnlyTheFilesThatAreUsedCanFail) {
  fs::create_directory("data");
  std::ofstream("data/good.csv") << "x\n7\n";
  std::ofstream("data/damaged.parquet") << "PAR1 and then nothing of the kind";
  EXPECT_EQ(output({"run", "--data", "data", "--format", "csv", "-c", "SELECT x FROM good"}),
            "x\n7\n");
  EXPECT_THAT(failure({"run", "--data", "data", "-c", "SELECT * FROM damaged"}),
              AllOf(StartsWith("<command>:1:"), HasSubstr("error[io]"), HasSubstr(".parquet")));
  for (const Words& arguments :
       std::vector<Words>{{"run", "absent.sql"},
                          {"run", "data"},
                          {"run", "--data", "absent.csv", "-c", "SELECT * FROM absent"},
                          {"run", "--data", "data", "--data", "good=data/good.csv"},
                          {"run", "-c", "SELECT * FROM 'absent.parquet'"}}) {
    EXPECT_THAT(failure(arguments), HasSubstr("error[io]"));
  }
}

TEST_F(Command, AnalyzeCountsAStreamedTable) {
  std::ofstream file("t.csv");
  file << "k,text\n";
  // The first rows are unlike the others, so a guess from them would be far off.
  for (int i = 0; i < 300000; ++i) file << i % 3 << (i < 200000 ? ",a\n" : ",a longer text\n");
  file.close();
  EXPECT_EQ(output({"run", "--data", "t.csv", "--format", "csv", "-c",
                    "ANALYZE TABLE t COMPUTE STATISTICS FOR ALL COLUMNS; DESCRIBE t"}),
            "name,type,nullable,rows,distinct,facts\n"
            "k,bigint,true,300000,3,\ntext,string,true,300000,2,\n");
}

TEST_F(Command, AHintThatIsNotUsedWarnsOrFails) {
  const std::string sql = "SELECT /*+ INDEX(t ix) */ 1 AS a";
  const auto [status, out, err] = sqlc({"run", "--format", "csv", "-c", sql});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(out, "a\n1\n");
  EXPECT_THAT(err, StartsWith("<command>:1:12: warning: hint INDEX(t ix) is not used: unknown"));
  EXPECT_THAT(output({"explain", "-c", sql}), HasSubstr("SyntaxError: INDEX(t ix)"));
  EXPECT_THAT(failure({"run", "--strict-hints", "-c", sql}), HasSubstr("unknown hint"));
}

TEST_F(Command, ExplainsInTheWordsOfSpark) {
  const auto plan = [&](const std::string& hint) {
    return output({"explain", "--style", "spark", "-c",
                   "CREATE TEMPORARY VIEW t AS SELECT * FROM range(1000000000);"
                   "CREATE TEMPORARY VIEW u AS SELECT * FROM range(1000000000);"
                   "SELECT /*+ " +
                       hint + " */ * FROM t JOIN u ON t.id = u.id"});
  };
  EXPECT_THAT(plan("MAPJOIN(t)"), AllOf(HasSubstr("*BroadcastHashJoin"), HasSubstr("BuildLeft"),
                                        HasSubstr(":- BroadcastExchange")));
  EXPECT_THAT(plan("MAPJOIN(u)"),
              AllOf(HasSubstr("BuildRight"), HasSubstr("+- BroadcastExchange")));
  EXPECT_THAT(plan("MERGE(t)"),
              AllOf(HasSubstr("*SortMergeJoin"), HasSubstr("Exchange hashpartitioning"),
                    HasSubstr("ReusedExchange")));
}

TEST_F(Command, ExplainsAsJsonAndDot) {
  const std::string sql = "SELECT id FROM range(9) WHERE CAST(id AS STRING) <> 'a\"b'";
  EXPECT_THAT(output({"explain", "--style", "json", "-c", sql}),
              AllOf(HasSubstr("\"version\""), HasSubstr("a\\\"b")));
  EXPECT_THAT(output({"explain", "--style", "dot", "-c", sql}),
              AllOf(StartsWith("digraph"), Not(HasSubstr("a\"b"))));
}

TEST_F(Command, KeepsCodeBetweenRunsAndIgnoresDamagedCode) {
  const std::filesystem::path cache = std::filesystem::absolute("code");
  setenv("SQLC_CACHE_DIR", cache.c_str(), 1);
  const Words sum = {"run", "--format=csv", "-c", "SELECT sum(id) AS s FROM range(10)"};
  EXPECT_EQ(output(sum), "s\n45\n");
  EXPECT_EQ(output(sum), "s\n45\n");
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator(cache)) {
    std::filesystem::resize_file(file, file.file_size() / 2);
    ++files;
  }
  EXPECT_GT(files, 1);
  EXPECT_EQ(output(sum), "s\n45\n");
  setenv("SQLC_CACHE_DIR", "", 1);
}

TEST_F(Command, ExplainAndCompileActOnTheLastQuery) {
  const std::string sql =
      "CREATE TABLE t AS SELECT id FROM range(5); SELECT 1 / 0; "
      "SELECT sum(id) FROM t; DROP TABLE t";
  EXPECT_THAT(output({"explain", "--style", "shape", "-c", sql}), HasSubstr("PhysicalOlapScan[t]"));
  EXPECT_NE(output({"explain", "--analyze", "-c", sql}), output({"explain", "-c", sql}));
  EXPECT_THAT(output({"compile", "--emit", "logical", "-c", sql}), HasSubstr("sum"));
  EXPECT_THAT(output({"compile", "--emit", "physical", "-c", sql}), HasSubstr("sum"));
  EXPECT_THAT(output({"compile", "--emit", "llvm", "-c", sql}), HasSubstr("define "));
  EXPECT_THAT(output({"compile", "--emit", "llvm-opt", "-c", sql}), HasSubstr("define "));
  EXPECT_EQ(output({"compile", "--emit", "asm", "-o", "q.s", "-c", sql}), "");
  EXPECT_THAT(content("q.s"), AllOf(HasSubstr("ret"), Not(HasSubstr("define "))));
  EXPECT_THAT(output({"compile", "--emit", "ast", "-c", "SELECT x FROM absent; DROP TABLE other"}),
              HasSubstr("absent"));
  EXPECT_THAT(failure({"explain", "-c", "SET threads = 1"}), HasSubstr("no query"));
}

TEST_F(Command, TimingGoesToStandardError) {
  const auto [status, out, err] = sqlc({"run", "--timing", "--format", "csv", "-c", "SELECT 1 a"});
  EXPECT_EQ(out, "a\n1\n");
  EXPECT_THAT(err, ContainsRegex("^parse .* ms, plan .* ms, compile 0.00 ms, execute .* ms\n$"));
}

}  // namespace
}  // namespace sqlc
