#include <fmt/ranges.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "runtime/base/diagnostic.h"
#include "runtime/types/text_form.h"
#include "tests/seeded.h"
#include "tests/tools/command_fixture.h"
#include "tools/library/session.h"

namespace sqlc {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Database : public Command {
 protected:
  static std::unique_ptr<Session> open(const std::string& folder = "db") {
    return std::make_unique<Session>([](const std::string&) {},
                                     std::make_shared<SharedCatalog>(folder));
  }

  // "value|value", and a space between rows.
  static std::string rows(Session& session, std::string_view sql) {
    std::string text;
    for (const std::vector<Value>& row : session.execute(sql).value().to_values()) {
      if (!text.empty()) text += ' ';
      for (const Value& value : row) {
        if (&value != row.data()) text += '|';
        value.is_null() ? void(text += "NULL")
                        : append_text_form(text, value.type(), value.scalar());
      }
    }
    return text;
  }

  static std::string stored(const std::string& sql) {
    return output({"run", "--db", "db", "--format", "csv", "-c", sql});
  }
  static std::string refusal(const std::string& sql) {
    return failure({"run", "--db", "db", "-c", sql});
  }

  static void flip_byte(const fs::path& file, std::streamoff offset) {
    std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
    const char byte = static_cast<char>(stream.seekg(offset).get() ^ 0x10);
    stream.seekp(offset).put(byte);
  }
};

TEST_F(Database, ReadsAndExtendsTheFirstVersionOfTheFormat) {
  fs::copy(SQLC_SOURCE_DIR "/tests/tools/stored_v1/database", "db");
  const auto session = open();
  EXPECT_EQ(rows(*session, "SELECT id, flag, wide, ratio, day, word, hex(raw) FROM kinds"),
            "1|true|-123456789012345678901234567890.12|0.25|2024-02-29|pear|00FF "
            "2|NULL|0.01|NaN|1969-12-31|año| 3|false|7.00|-1.0E300|2000-01-01|NULL|00FF "
            "4|NULL|8.00|1.0|2000-01-02|fig|");
  EXPECT_EQ(rows(*session, "SELECT * FROM times"),
            "2024-02-29 08:05:03.25|INTERVAL '1-2' YEAR TO MONTH|"
            "INTERVAL '1 12:00:00' DAY TO SECOND|1.5|-7|300");
  EXPECT_THAT(rows(*session, "DESCRIBE kinds"),
              HasSubstr("id|int|false|4|4|within 1 to 4, no NULLs, sorted, unique, dense"));
  EXPECT_EQ(rows(*session, "SELECT count(*), max(code) FROM heap WHERE zone = 2"), "232|PGN");
  EXPECT_EQ(rows(*session, "SELECT count(*) FROM heap WHERE code LIKE '%ZZ%'"), "25");
  EXPECT_EQ(rows(*session, "SELECT * FROM shop.totals ORDER BY key"), "0|2 1|2 2|2 3|2 4|2");

  session->execute(
      "INSERT INTO kinds (id, word) VALUES (5, 'kiwi'), (6, 'fig');"
      "CREATE TABLE shop.keys DISTRIBUTED BY HASH(k) BUCKETS 3 PROPERTIES ('colocate_with' = 'g') "
      "AS SELECT id AS k FROM range(5)");
  EXPECT_EQ(rows(*open(), "SELECT word, count(*) FROM kinds GROUP BY word ORDER BY word"),
            "NULL|1 año|1 fig|2 kiwi|1 pear|1");
  EXPECT_EQ(rows(*open(), "SELECT count(*) FROM shop.lines JOIN shop.keys USING (k)"), "10");
}

TEST_F(Database, ReadsAndExtendsTheSecondVersionOfTheFormat) {
  fs::copy(SQLC_SOURCE_DIR "/tests/tools/stored_v2/database", "db");
  EXPECT_EQ(rows(*open(), "SELECT * FROM far"),
            "2450000|-9000000000000 2450200|NULL 2450100|-8999999960000");
  EXPECT_EQ(rows(*open(), "SELECT * FROM words"), "pear año");
  open()->execute("INSERT INTO far VALUES (2450201, -8999999999999), (7, NULL)");
  EXPECT_EQ(rows(*open(), "SELECT sum(day), min(debt), count(debt) FROM far"),
            "9800508|-9000000000000|3");
}

TEST_F(Database, ReadsTheThirdVersionOfTheFormat) {
  fs::copy(SQLC_SOURCE_DIR "/tests/tools/stored_v3/database", "db");
  EXPECT_EQ(stored("SELECT * FROM doubled"), "n\n42\n");
  EXPECT_THAT(refusal("SELECT * FROM gone"), HasSubstr("/tmp/sqlc-v3-gone.csv: no such file"));
}

TEST_F(Database, RelativePathsKeepTheirFiles) {
  const fs::path top = fs::current_path();
  for (const auto& [folder, value] : {std::pair("made [1]{a}*", 1), std::pair("used", 2)}) {
    fs::create_directories(top / folder / "logs/day=7");
    std::ofstream(top / folder / "logs/day=7/a.csv") << "n\n" << value << '\n';
  }
  fs::current_path(top / "made [1]{a}*");
  const auto session = open(top / "db");
  session->add_data("given=logs");
  session->execute(
      "CREATE VIEW folder AS SELECT * FROM read_csv('lo' || 'gs');"
      "CREATE VIEW glob AS SELECT * FROM 'logs/**/*.csv';"
      "CREATE TEMPORARY VIEW passing AS SELECT * FROM 'logs'");
  fs::current_path(top / "used");
  EXPECT_EQ(rows(*session, "SELECT * FROM given, passing"), "1|7|1|7");
  EXPECT_EQ(rows(*open(top / "db"), "SELECT * FROM folder, glob, 'logs'"), "1|7|1|7|2|7");
}

TEST_F(Database, StoresIntegersInTheWidthOfTheirRange) {
  open()->execute(
      "CREATE TABLE t AS SELECT 5000000000 + id % 250 AS a, id % 60000 AS b FROM range(2000000)");
  EXPECT_LT(fs::file_size("db/1.data"), 2'000'000 * 4);
  open()->execute("INSERT INTO t VALUES (5000000250, 60001)");
  EXPECT_EQ(rows(*open(), "SELECT count(*), max(a), max(b) FROM t WHERE a > 5000000248"),
            "8001|5000000250|60001");
}

// Appends widen columns, bring first NULLs, disorder dictionaries and turn them into heaps.
TEST_F(Database, HoldsWhatMemoryHoldsAfterAnyStatements) {
  auto random = seeded(7);
  Session memory;
  auto session = open();
  const auto run = [&](const std::string& sql) {
    memory.execute(sql);
    if (random() % 2 == 0) {
      session.reset();
      session = open();
    }
    session->execute(sql);
  };
  run("CREATE TABLE t (id BIGINT NOT NULL, n BIGINT, r DOUBLE, s STRING)");
  uint64_t next = 0;
  for (uint64_t step = 0; step < 40; ++step) {
    const uint64_t count = step % 13 == 12 ? 20'000 : random() % 70;
    run(fmt::format(
        "INSERT INTO t SELECT id, if(id % 11 = 0 AND {2} > 5, NULL, id % 3 * {2} * {2}), id / 4, "
        "if(id % 7 = 0 AND {2} > 9, NULL, CAST(id * 7919 % ({2} * {2} * 60 + 1) AS STRING)) "
        "FROM range({0}, {1})",
        next, next + count, step));
    next += count;
    if (step == 20) run("DELETE FROM t WHERE id % 5 = 0");
    const auto reader = open();
    ASSERT_EQ(rows(*reader, "DESCRIBE t"), rows(memory, "DESCRIBE t")) << step;
    const char* digest = "SELECT count(*), count(n), sum(hash(id, n, r, s)), min(s) FROM t";
    ASSERT_EQ(rows(*reader, digest), rows(memory, digest)) << step;
  }
  EXPECT_EQ(names_in("db").size(), 4);
}

TEST_F(Database, ASmallAppendDoesNotWriteTheTableAgain) {
  stored("CREATE TABLE t AS SELECT id, CAST(id AS STRING) AS s FROM range(100000)");
  stored("INSERT INTO t VALUES (100000, 'x')");
  EXPECT_THAT(names_in("db"), ElementsAre("1.data", "2.table", "catalog", "lock"));
  EXPECT_EQ(stored("SELECT count(*) AS n, max(s) AS s FROM t"), "n,s\n100001,x\n");
}

TEST_F(Database, TemporaryNamesAndExplainStoreNothing) {
  std::ofstream("f.csv") << "x\n1\n";
  output({"explain", "--db", "db", "-c", "CREATE TABLE t (x INT); SELECT * FROM t"});
  output({"run", "--db", "db", "--data", "f.csv", "-c", "CACHE TABLE f; INSERT INTO f VALUES (2)"});
  EXPECT_FALSE(fs::exists("db"));

  stored(
      "CREATE TABLE t AS SELECT 1 AS x; CREATE VIEW v AS SELECT x FROM t;"
      "CREATE TEMP VIEW w AS SELECT 1; CREATE TEMP TABLE u (x INT); INSERT INTO u VALUES (1)");
  output({"explain", "--db", "db", "-c", "INSERT INTO t VALUES (2); DROP VIEW v; SELECT * FROM t"});
  EXPECT_EQ(stored("CACHE TABLE v; CREATE TEMP VIEW v AS SELECT 5; DROP VIEW v; SELECT * FROM v"),
            "x\n1\n");
  EXPECT_EQ(stored("SHOW TABLES"), "name,kind\nt,stored\nv,view\n");
}

TEST_F(Database, ImportNamesTablesAsDataDoes) {
  fs::create_directory("in");
  std::ofstream("in/a.csv") << "x\n1\n";
  std::ofstream("in/b.jsonl") << R"({"y":"two"})";
  output({"import", "--db", "db", "in", "it's `odd`=in/a.csv"});
  std::ofstream("in/a.csv") << "x\n3\n";
  EXPECT_THAT(failure({"import", "--db", "db", "in/a.csv"}), HasSubstr("--replace"));
  EXPECT_EQ(stored("SELECT * FROM a, b, `it's ``odd```"), "x,y,x\n1,two,1\n");
  output({"import", "--db", "db", "--replace", "in/a.csv"});
  EXPECT_EQ(stored("SELECT * FROM a"), "x\n3\n");
  EXPECT_THAT(failure({"import", "in"}, 2), HasSubstr("--db"));
  EXPECT_THAT(failure({"import", "--db", "in", "in/a.csv"}), HasSubstr("holds other files"));
  EXPECT_THAT(names_in("in"), ElementsAre("a.csv", "b.jsonl"));
}

TEST_F(Database, OneWritesWhileOthersRead) {
  auto writer = open();
  const auto other = open();
  writer->execute("CREATE TABLE t AS SELECT 1 AS x");
  EXPECT_THAT(refusal("INSERT INTO t VALUES (2)"), HasSubstr("another process is writing"));
  EXPECT_EQ(rows(*other, "SELECT sum(x) FROM t"), "1");

  std::jthread rewriting([&] {
    for (int round = 0; round < 40; ++round) writer->execute("INSERT OVERWRITE t VALUES (4), (-3)");
    writer->execute("INSERT INTO t VALUES (10)");
  });
  for (std::string sum; sum != "11";) {
    ASSERT_THAT(sum = rows(*other, "SELECT sum(x) FROM t"), AnyOf("1", "11"));
  }
  rewriting.join();
  writer.reset();
  other->execute("INSERT INTO t VALUES (100)");
  EXPECT_EQ(stored("SELECT sum(x) AS s FROM t"), "s\n111\n");
  EXPECT_EQ(names_in("db").size(), 4);
}

TEST_F(Database, DamageIsRefusedByName) {
  const auto named = [](const std::string& file) {
    return "'" + fs::absolute("db/" + file).string() + "'";
  };
  stored("CREATE TABLE t AS SELECT id AS a, -id AS b FROM range(1000); CREATE TABLE u (x INT)");
  for (const auto& [file, offset] : std::vector<std::pair<std::string, int>>{
           {"catalog", 0}, {"catalog", 14}, {"1.table", 3000}, {"1.data", 1999}}) {
    flip_byte("db/" + file, offset);
    EXPECT_THAT(refusal("SELECT sum(a) FROM t"), HasSubstr(named(file) + " is damaged"));
    EXPECT_THAT(refusal("INSERT INTO t VALUES (1, 1)"), HasSubstr(named(file) + " is damaged"));
    if (file == "1.data") EXPECT_EQ(stored("SELECT min(b) AS b FROM t"), "b\n-999\n");
    flip_byte("db/" + file, offset);
  }
  flip_byte("db/catalog", 8);
  EXPECT_THAT(refusal("SELECT 1"), AllOf(HasSubstr("db/catalog"), HasSubstr("newer")));
  flip_byte("db/catalog", 8);

  fs::resize_file("db/1.data", 100);
  EXPECT_THAT(refusal("SELECT sum(b) FROM t"), HasSubstr(named("1.data") + " is damaged"));
  fs::copy_file("db/2.table", "db/1.table", fs::copy_options::overwrite_existing);
  EXPECT_THAT(refusal("SELECT * FROM t"), HasSubstr(named("1.table") + " is damaged"));
  EXPECT_EQ(stored("DROP TABLE t; SELECT * FROM u"), "x\n");
  fs::remove("db/catalog");
  EXPECT_THAT(refusal("CREATE TABLE v (x INT)"), HasSubstr(named("catalog") + " is missing"));
  EXPECT_TRUE(fs::exists("db/2.data"));
}

TEST_F(Database, AFullDiskLeavesTheStateBefore) {
  stored("CREATE TABLE t AS SELECT id, id AS twin FROM range(100000)");
  for (const char* sql : {"INSERT INTO t VALUES (1, 1)", "UPDATE t SET id = 0",
                          "CREATE TABLE u AS SELECT * FROM t"}) {
    EXPECT_THAT(failure_with_files_of(450'000, {"run", "--db", "db", "-c", sql}),
                HasSubstr("error[io]: cannot write"));
    EXPECT_THAT(names_in("db"), ElementsAre("1.data", "1.table", "catalog", "lock"));
  }
  EXPECT_EQ(stored("INSERT INTO t VALUES (7, 7); SELECT count(*) AS n, sum(id) AS s FROM t"),
            "n,s\n100001,4999950007\n");
}

// After statement n the table holds the numbers from 1 to n, and a SELECT acknowledges it.
TEST_F(Database, AKillAtAnyMomentLosesNothingAcknowledged) {
  const auto row = [](int n) {
    return fmt::format("({}, {})", n, n % 3 == 0 ? "NULL" : fmt::format("'{}'", n));
  };
  stored("CREATE TABLE t (n INT, s STRING)");
  auto random = seeded(9);
  const auto reader = open();
  int done = 0;
  for (int kill = 0; kill < 200; ++kill) {
    std::string script = fmt::format("SELECT {} AS n;", done);
    for (int n = done + 1; n <= done + 12; ++n) {
      const auto all = std::views::iota(1, n + 1) | std::views::transform(row);
      script += n % 6 == 0 ? fmt::format("INSERT OVERWRITE t VALUES {};", fmt::join(all, ","))
                           : fmt::format("INSERT INTO t VALUES {};", row(n));
      script += fmt::format("SELECT {} AS n;", n);
    }
    CommandProcess writer({"run", "--db", "db", "--format", "jsonl", "-c", script});
    writer.read_line();
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 6000));
    writer.signal(SIGKILL);
    const auto [status, out, err] = writer.finish();
    ASSERT_EQ(err, "");
    const int acknowledged = done + static_cast<int>(std::ranges::count(out, '\n'));

    done = std::stoi(rows(*reader, "SELECT count(*) FROM t"));
    ASSERT_THAT(done, AnyOf(acknowledged, acknowledged + 1));
    ASSERT_EQ(
        rows(*reader, "SELECT count(DISTINCT n), count(s), count_if(s = n) FROM t WHERE n <= " +
                          std::to_string(done)),
        fmt::format("{0}|{1}|{1}", done, done - done / 3));
  }
  stored("INSERT INTO t VALUES (0, '0')");
  EXPECT_EQ(names_in("db").size(), 4);
}

}  // namespace
}  // namespace sqlc
