#include <fmt/format.h>
#include <sys/wait.h>

#include <chrono>
#include <cstdlib>

#include "tests/tools/command_fixture.h"

namespace sqlc {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class AheadOfTime : public Command {
 protected:
  static CommandProcess::Ending shell(const std::string& line) {
    const int status = std::system(fmt::format("({}) >.out 2>.err", line).c_str());  // NOLINT
    return {WEXITSTATUS(status), content(".out"), content(".err")};
  }

  static std::string prints(const std::string& line) {
    const auto [status, out, err] = shell(line);
    EXPECT_EQ(status, 0) << line;
    EXPECT_EQ(err, "");
    return out;
  }

  static std::string complains(const std::string& line, int expected_status = 1) {
    const auto [status, out, err] = shell(line);
    EXPECT_EQ(status, expected_status) << line;
    EXPECT_EQ(out, "");
    return err;
  }

  static void build(const std::string& sql, const Words& more = {}) {
    Words arguments = {"compile", "--emit", "exe", "-o", "q", "-c", sql};
    arguments.append_range(more);
    output(arguments);
  }

  static void store(const std::string& path, const std::string& query) {
    output({"run", "-o", path, "-c", query});
  }

  static std::string example(std::string_view name) {
    return fmt::format("{}/examples/{}", SQLC_SOURCE_DIR, name);
  }

  static std::string compile_c(std::string_view rest) {
    return prints(fmt::format("{} -std=c99 -Wall -Wextra -Wpedantic -Werror -I. '{}' {}",
                              SQLC_C_COMPILER, example("large_orders.c"), rest));
  }
};

TEST_F(AheadOfTime, ReliesOnNoFactOfTheDataAtHand) {
  store("t.parquet",
        "VALUES (9000000000, 'z'), (NULL, NULL), (-5, 'z'), (-5, 'new') AS t(id, word)");
  build(
      "CREATE TABLE t (id BIGINT NOT NULL, word STRING); INSERT INTO t VALUES (1, 'a'), (2, 'b');"
      "SELECT upper(a.word) w, count(a.id) n, sum(b.id) s FROM t a LEFT JOIN t b USING (id) "
      "GROUP BY 1 ORDER BY 1");
  EXPECT_EQ(prints("./q --data t.parquet --format csv"), "w,n,s\n,0,\nNEW,2,-10\nZ,3,8999999990\n");
}

TEST_F(AheadOfTime, SeesNullsInAColumnThatOnlyTheGeneralPlanReads) {
  build("CREATE TABLE t (a INT, b INT); SELECT sum(a) s, count(b) n FROM t");
  store("t.parquet", "VALUES (1, 1), (2, 2) AS t(a, b)");
  EXPECT_EQ(prints("./q --data t.parquet --format csv"), "s,n\n3,2\n");
  store("t.parquet", "VALUES (1, 1), (2, NULL) AS t(a, b)");
  EXPECT_EQ(prints("./q --data t.parquet --format csv"), "s,n\n3,1\n");
}

TEST_F(AheadOfTime, WorksWhenMovedOrStrippedAndHoldsNoCompiler) {
  build("SELECT 6 * id AS x FROM range(7, 8)");
  const std::string binary = content("q");
  EXPECT_FALSE(binary.contains("4llvm") || binary.contains("antlr4") || binary.contains("libLLVM"));
  EXPECT_EQ(prints(fmt::format("mkdir far && {} --strip-all q far/r && far/r --format csv",
                               SQLC_OBJCOPY)),
            "x\n42\n");
}

TEST_F(AheadOfTime, TakesParametersAndReadsTheClockWhenItRuns) {
  build("SELECT id FROM range(100) WHERE id >= :low AND now() > :since ORDER BY id LIMIT :n",
        {"--param", "n=2"});
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  const std::string call = std::format("./q --format csv --param 'since={:%F %T}' ", now);
  EXPECT_EQ(prints(call + "--param low=7"), "id\n7\n8\n");
  EXPECT_EQ(prints(call + "--param low=98 --param n=5"), "id\n98\n99\n");
  EXPECT_THAT(complains(call), HasSubstr("parameter :low has no value"));
  EXPECT_THAT(complains(call + "--param low=x"), HasSubstr(":low has the type bigint"));
  EXPECT_THAT(complains(call + "--param lov=1"), HasSubstr("no parameter named 'lov'"));
}

TEST_F(AheadOfTime, KeepsAParameterThatStandsForAConstant) {
  build("SELECT round(id / 3.0, :digits) AS x FROM range(1, 2)", {"--param", "digits=2"});
  EXPECT_EQ(prints("./q --format csv"), "x\n0.33\n");
  EXPECT_THAT(complains("./q --param digits=3"), HasSubstr("compiled with 2"));
}

TEST_F(AheadOfTime, RefusesAnotherSchema) {
  build("CREATE TABLE t (a INT, b STRING); SELECT a FROM t");
  for (const auto& [columns, fault] : std::map<std::string, std::string>{
           {"1.5 a, 'x' b", "column 1 should be 'a' of type int, but is 'a' of type decimal(2,1)"},
           {"1 a, 'x' c", "column 2 should be 'b' of type string, but is 'c' of type string"},
           {"1 a", "column 2 should be 'b' of type string, but is none"},
           {"1 a, 'x' b, 2 c", "column 3 should be none, but is 'c' of type int"}}) {
    store("t.parquet", "SELECT " + columns);
    EXPECT_THAT(complains("./q --data t.parquet"), HasSubstr(fault));
  }
  EXPECT_THAT(complains("./q"), HasSubstr("the table 't', which is not given"));
}

TEST_F(AheadOfTime, PadsTheInputOfACharColumn) {
  build("CREATE TABLE t (code CHAR(4)); SELECT length(code) n FROM t WHERE code = 'ab'");
  store("t.parquet", "VALUES ('ab'), ('ab     '), ('abc') AS t(code)");
  EXPECT_EQ(prints("./q --data t.parquet --format csv"), "n\n4\n4\n");
}

TEST_F(AheadOfTime, ReadsTextFilesAsItsSchemaSays) {
  build("CREATE TABLE t (n INT, price DECIMAL(9,2), code STRING); SELECT n * price p, code FROM t");
  std::ofstream("t.csv") << "n,price,code\n2,1.5,1.50\n3,,12\n";
  EXPECT_EQ(prints("./q --data t.csv --format csv"), "p,code\n3.00,1.50\n,12\n");
  std::ofstream("t.csv") << "n,price,code\n2,1.555,x\n";
  EXPECT_THAT(complains("./q --data t.csv"), HasSubstr("column 'price' holds 1.555"));
  std::ofstream("t.csv") << "n;price;code\n2;1,5;10115\n";
  EXPECT_EQ(prints("./q --data t.csv --format csv"), "p,code\n3.00,10115\n");
  std::ofstream("t.csv") << "n;price;code\n2;1.200;x\n";
  EXPECT_THAT(complains("./q --data t.csv"), HasSubstr("'1.200', which has two readings"));
  std::ofstream("t.jsonl") << R"({"code":1.50,"n":1} {"n":2,"price":"1.200","code":7})";
  EXPECT_EQ(prints("./q --data t.jsonl --format csv"), "p,code\n,1.50\n2.40,7\n");
  std::ofstream("t.jsonl") << R"({"code":"x","n":1})";
  EXPECT_THAT(complains("./q --data t.jsonl"), HasSubstr("column 2 should be 'price'"));
}

TEST_F(AheadOfTime, ReadsPartitionsAsItsSchemaSays) {
  build(
      "CREATE TABLE t (n INT, k BIGINT, dt STRING); SELECT * FROM t WHERE dt > '2024-01-1' AND n > "
      "1");
  for (const std::string name : {"0.parquet", "0.csv"}) {
    std::filesystem::remove_all("t");
    for (const std::string folder : {"t/k=1/dt=2024-01-01/", "t/k=2/dt=2024-01-31/"}) {
      std::filesystem::create_directories(folder);
      store(folder + name, "SELECT * FROM VALUES (1), (5) v(n)");
    }
    EXPECT_EQ(prints("./q --data t=t --format csv"), "n,k,dt\n5,2,2024-01-31\n");
  }
}

TEST_F(AheadOfTime, ReplacesOnlyAHeaderOfItsOwn) {
  const Words arguments = {"compile", "--emit", "obj", "-o", "q.o", "-c", "SELECT 1"};
  output(arguments);
  output(arguments);
  std::ofstream("q.h") << "int mine;";
  EXPECT_THAT(failure(arguments), HasSubstr("'q.h' is not a header that sqlc wrote"));
  EXPECT_EQ(content("q.h"), "int mine;");
}

TEST_F(AheadOfTime, ReadsTheFilesThatItNamesUnlessGivenOthers) {
  std::ofstream("sales.txt") << "1;2\n";
  std::ofstream("other.txt") << "3;4\n";
  build("SELECT _c0 + _c1 AS x FROM read_csv('sales.txt', separator => ';', header => false)");
  EXPECT_EQ(prints("./q --format csv"), "x\n3\n");
  EXPECT_EQ(prints("./q --format csv --data sales=other.txt"), "x\n7\n");
  EXPECT_THAT(complains("./q --data sale=other.txt"), HasSubstr("write --data sales=PATH"));
}

TEST_F(AheadOfTime, RefusesAProcessorThatLacksItsInstructions) {
  build("SELECT count(*) n FROM range(3)", {"--cpu", "x86-64-v4"});
  EXPECT_THAT(complains("SQLC_NO_AVX512=1 ./q"),
              AllOf(HasSubstr("x86-64-v4"), HasSubstr("avx512f")));
  build("SELECT count(*) n FROM range(3)", {"--cpu", "x86-64"});
  EXPECT_EQ(prints("SQLC_NO_AVX512=1 ./q --format csv"), "n\n3\n");
  EXPECT_THAT(
      failure({"compile", "--emit", "exe", "-o", "q", "--cpu", "skylak", "-c", "SELECT 1"}, 2),
      HasSubstr("skylake"));
}

TEST_F(AheadOfTime, PrintsTheAssemblyOfAnotherProcessor) {
  const auto assembly = [](const std::string& cpu) {
    return output({"compile", "--emit", "asm", "--cpu", cpu, "-c",
                   "CREATE TABLE t (x DOUBLE); INSERT INTO t VALUES (1); SELECT x * x FROM t"});
  };
  EXPECT_THAT(assembly("haswell"), HasSubstr("vmulsd"));
  EXPECT_THAT(assembly("x86-64"), AllOf(HasSubstr("mulsd"), Not(HasSubstr("vmulsd"))));
}

TEST_F(AheadOfTime, PointsIntoTheQueryAndLeavesNoFileWhenItFails) {
  build("SELECT id,\n  10 DIV (id - 2) FROM range(5)");
  EXPECT_THAT(
      complains("./q -o out.parquet"),
      AllOf(HasSubstr("<command>:2:"), HasSubstr("error[runtime]"), HasSubstr("10 DIV (id - 2)")));
  EXPECT_FALSE(std::filesystem::exists("out.parquet"));
}

TEST_F(AheadOfTime, ExplainsItsUsage) {
  build("CREATE TABLE t (a DATE); SELECT a FROM t WHERE a > :day");
  EXPECT_THAT(prints("./q --help"),
              AllOf(HasSubstr("Table t:\n  a date"), HasSubstr("  day date")));
  for (const char* wrong :
       {"--format xml", "--threads 0", "--param x", "-o x.y", "--no", "extra"}) {
    EXPECT_THAT(complains(fmt::format("./q {}", wrong), 2), HasSubstr("--help"));
  }
  EXPECT_THAT(failure({"compile", "--emit", "exe", "-c", "SELECT 1"}, 2), HasSubstr("-o"));
}

TEST_F(AheadOfTime, SpillsJoinsUnderAMemoryLimit) {
  build(
      "SELECT count(*) n, sum(a.v - b.v + c.id) s FROM (SELECT id * 7919 k, id v FROM "
      "range(2000000)) a "
      "JOIN (SELECT id * 7919 k, id v FROM range(1500000)) b USING (k) "
      "JOIN range(1, 3) c ON c.id = a.v % 2 + 1 AND c.id = b.v % 2 + 1");
  EXPECT_EQ(prints("./q --format csv --threads 2 --memory-limit 24MB"), "n,s\n1500000,2250000\n");
  EXPECT_THAT(complains("./q --threads 2 --memory-limit 24MB --set spill=never"),
              HasSubstr("error[limit]"));
}

TEST_F(AheadOfTime, ACProgramCallsALibraryOrAnObject) {
  const std::string sql = example("large_orders.sql");
  output({"compile", "--emit", "shared", "-o", "liblarge_orders.so", sql});
  compile_c("-L. -llarge_orders -Wl,-rpath,'$ORIGIN' -o shared");
  // A second query brings a second runtime, which must not clash with the first.
  output({"compile", "--emit", "obj", "-o", "large_orders.o", sql});
  output({"compile", "--emit", "obj", "-o", "other.o", "-c", "SELECT 1 AS `*/ ?\?/`"});
  compile_c("-include other.h other.o large_orders.o @large_orders.link -o static");
  for (const std::string program : {"./shared", "./static"}) {
    EXPECT_EQ(prints(program + " 100"),
              "customer 3: 1 up to 150\ncustomer 7: 2 up to 210\ncustomer 9: 1 up to 300\n");
    EXPECT_THAT(complains(program + " many"), HasSubstr(":least"));
  }
}

TEST_F(AheadOfTime, ABundleHoldsEveryLibraryButTheSystems) {
  output({"compile", "--emit", "shared", "--bundle", "-o", "libq.so", "-c", "SELECT 1"});
  EXPECT_THAT(prints("mkdir far && mv libq.so sqlc-runtime far && ldd far/libq.so"),
              AllOf(HasSubstr("far/sqlc-runtime/libre2"), Not(HasSubstr("not found"))));
}

}  // namespace
}  // namespace sqlc
