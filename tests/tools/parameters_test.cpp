#include <fmt/format.h>

#include "runtime/base/diagnostic.h"
#include "runtime/types/text_form.h"
#include "tests/tools/command_fixture.h"
#include "tools/library/session.h"

namespace sqlc {
namespace {

using testing::HasSubstr;

class Parameters : public Command {
 protected:
  Value value_of(const std::string& sql) {
    return session.execute("SELECT " + sql).value().to_values().at(0).at(0);
  }

  std::string rows(const std::string& sql, const std::vector<std::string>& values = {}) {
    std::vector<GivenParameter> given;
    given.reserve(values.size());
    for (const std::string& value : values) {
      given.push_back({std::to_string(given.size() + 1), value_of(value)});
    }
    session.set_parameters(given);
    std::string text;
    try {
      const std::optional<Result> result = session.execute(sql);
      for (const auto& row : result ? result->to_values() : std::vector<std::vector<Value>>()) {
        for (const Value& value : row) text += short_literal(value.type(), value.scalar()) + " ";
      }
    } catch (const Diagnostic& error) {
      return error.render();
    }
    return text;
  }

  Session session;
};

TEST_F(Parameters, CompareAsLiteralsDo) {
  session.execute(R"(
      CREATE TABLE t AS SELECT CAST(nullif(id, 3) - 50 AS INT) AS i, CAST(id / 20 AS DECIMAL(6,2)) AS d,
        CASE id WHEN 0 THEN double('nan') WHEN 1 THEN double('inf') WHEN 2 THEN double('-inf')
          ELSE id / 4 END AS r,
        CAST(id / 10 AS FLOAT) AS f, 'k' || id % 5 AS few, 'u' || id AS many,
        DATE '2024-01-01' + CAST(id AS INT) AS day FROM range(3000);
      COPY t TO 't.parquet'; CREATE TABLE grown AS SELECT * FROM t;
      INSERT INTO grown (few) VALUES ('a'))");
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {"i", {"7", "1.5", "-50.0", "2.5e0", "9999999999", "double('nan')", "NULL", "'7'"}},
      {"d", {"3", "0.05", "0.051", "0.15e0", "-1e300", "CAST(NULL AS INT)"}},
      {"r", {"2", "2.25e0", "double('nan')", "double('inf')", "double('-inf')"}},
      {"f", {"0.3e0", "float(0.3)", "2"}},
      {"few", {"'k2'", "'k22'", "''", "'a'"}},
      {"many", {"'u77'", "'x'"}},
      {"day", {"DATE '2024-02-01'", "'2024-03-01'", "TIMESTAMP '2024-02-01 12:00:00'"}},
  };
  for (const char* table : {"t", "grown", "'t.parquet'"}) {
    for (const auto& [column, values] : cases) {
      for (const char* comparison : {"=", "<>", "<", "<=", ">", ">="}) {
        for (const std::string& value : values) {
          const auto query =
              fmt::format("SELECT count(*) FROM {} WHERE {} {} ", table, column, comparison);
          EXPECT_EQ(rows(query + "?", {value}), rows(query + value)) << query << value;
        }
      }
    }
  }
}

TEST_F(Parameters, WorkInEveryClauseAndMode) {
  session.execute("CREATE TABLE t AS SELECT id, id % 3 AS k, 'w' || id % 4 AS w FROM range(20)");
  for (const char* disabled : {"", "facts", "all"}) {
    session.set("disabled_optimizations", disabled);
    EXPECT_EQ(rows("SELECT ? + 1, upper(?), ? IS NULL", {"1", "'a'", "NULL"}), "2 'A' TRUE ");
    EXPECT_EQ(rows("SELECT id FROM t ORDER BY id DESC LIMIT ? OFFSET ?", {"2", "1"}), "18 17 ");
    EXPECT_EQ(rows("SELECT count(*) FROM t WHERE id IN (?, 3, ?)", {"1", "2.5"}), "2 ");
    EXPECT_EQ(rows("SELECT count(*) FROM t WHERE w LIKE ?", {"'%1'"}), "5 ");
    EXPECT_EQ(rows("SELECT id % :1 AS m, sum(id * :2) FROM t GROUP BY id % :1 HAVING count(*) > :2 "
                   "ORDER BY m",
                   {"2", "3"}),
              "0 270 1 300 ");
    EXPECT_EQ(rows("SELECT count(*) FROM t a WHERE EXISTS (SELECT 1 FROM t WHERE k = a.id LIMIT ?)",
                   {"0"}),
              "0 ");
    EXPECT_EQ(rows("SELECT sum(x) FROM t a, LATERAL (SELECT id AS x FROM t WHERE k = a.id ORDER BY "
                   "id LIMIT ?)",
                   {"2"}),
              "15 ");
    EXPECT_EQ(
        rows("SELECT (SELECT sum(id) FROM t WHERE id < ?), (SELECT sum(id) FROM t WHERE id < ?)",
             {"3", "4"}),
        "3 6 ");
    EXPECT_EQ(rows("SELECT sum(CASE WHEN id < 0 THEN 1 DIV ? ELSE 1 END) FROM t", {"0"}), "20 ");
    EXPECT_EQ(rows("SELECT round(1.2345, ?), count(*) FROM range(?)", {"2", "5"}), "1.23 5 ");
    EXPECT_EQ(rows("SELECT '?', ':x' /* ? */, 1::int"), "'?' ':x' 1 ");
  }
}

TEST_F(Parameters, AreNeverChangedSilently) {
  session.execute("CREATE TABLE t (i INT, d DECIMAL(38,2), day DATE)");
  EXPECT_EQ(rows("INSERT INTO t VALUES (?, ?, ?)", {"2.0", "0.1e0", "'2024-01-31'"}), "");
  EXPECT_EQ(rows("SELECT i, d, day(day) FROM t"), "2 0.10 31 ");
  for (const auto& [sql, value] : std::vector<std::pair<std::string, std::string>>{
           {"INSERT INTO t (i) VALUES (?)", "1.5"},
           {"INSERT INTO t (d) VALUES (?)", "0.125"},
           {"INSERT INTO t (day) VALUES (?)", "TIMESTAMP '2024-01-01 10:00:00'"},
           {"UPDATE t SET i = ?", "1.5e0"},
           {"SELECT * FROM t WHERE d = ?", "0.100000001"},
           {"SELECT * FROM t LIMIT ?", "1.5"},
           {"SELECT repeat('a', ?)", "1.5"}}) {
    EXPECT_THAT(rows(sql, {value}), HasSubstr("is not exactly a value of")) << sql;
  }
  EXPECT_EQ(rows("SELECT CAST(? AS INT)", {"1.5"}), "1 ");
  EXPECT_THAT(rows("SELECT * FROM t LIMIT ?", {"-1"}), HasSubstr("at least 0"));
  EXPECT_THAT(rows("CREATE VIEW v AS SELECT ?", {"1"}), HasSubstr("a view cannot have"));
}

TEST_F(Parameters, FitIntervalsOfOtherFields) {
  session.execute("CREATE TABLE t (days INTERVAL DAY)");
  EXPECT_EQ(rows("INSERT INTO t VALUES (?)", {"INTERVAL 48 HOURS"}), "");
  EXPECT_THAT(rows("INSERT INTO t VALUES (?)", {"INTERVAL 36 HOURS"}), HasSubstr("is not exactly"));
  EXPECT_EQ(rows("SELECT days FROM t"), "INTERVAL '2' DAY ");
  EXPECT_EQ(output({"run", "--format", "csv", "--param", "wait=INTERVAL '3' DAY", "-c",
                    "SELECT TIMESTAMP '2024-01-01' + :wait AS at"}),
            "at\n2024-01-04 00:00:00\n");
}

TEST_F(Parameters, TakeTheirTypesFromTheirPlacesOnTheCommandLine) {
  const char* query =
      "SELECT id + ? AS a, year(:day) AS b, :text AS c FROM range(9) WHERE id < :x "
      "ORDER BY id DESC LIMIT :n";
  EXPECT_EQ(output({"run", "--format", "csv", "--param", "1=2", "--param", "day=2024-01-31",
                    "--param", "text=007", "--param", "x=2.5", "--param", "n=1", "-c", query}),
            "a,b,c\n4,2024,007\n");
  EXPECT_EQ(output({"run", "--format", "csv", "--param", "a=2024-01-31", "--param",
                    "b=2024-01-31 08:00:00", "-c",
                    "SELECT :a + INTERVAL 1 MONTH AS a, INTERVAL 1 HOUR + :b AS b"}),
            "a,b\n2024-02-29 00:00:00,2024-01-31 09:00:00\n");
  EXPECT_THAT(failure({"run", "--param", "x=a", "-c", "SELECT 1 + :x"}),
              HasSubstr(":x has the type int"));
  EXPECT_THAT(failure({"run", "-c", "SELECT 1 + :x"}), HasSubstr("none was given"));
  EXPECT_THAT(
      output({"explain", "-c",
              "CREATE TABLE t AS SELECT * FROM range(9); SELECT * FROM t WHERE id > ? + 1"}),
      HasSubstr("vector filters"));
}

}  // namespace
}  // namespace sqlc
