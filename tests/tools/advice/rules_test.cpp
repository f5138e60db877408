#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "tools/library/session.h"

namespace sqlc {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kSchema = R"(
  CREATE TABLE trip (id INT NOT NULL, driver INT, city STRING, day DATE, at TIMESTAMP, km INT);
  CREATE TABLE person (pid INT NOT NULL, name STRING, badge STRING, boss INT);
  CREATE EXTERNAL TABLE ping (car BIGINT, tags MAP<STRING, INT>, spot STRUCT<x: INT, y: INT>)
    PARTITIONED BY (dt STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ';' LOCATION '/pings';
)";

advice::Review review(std::string_view sql, std::string_view schema = "") {
  const std::array scripts = {Source{"schema", std::string(schema)}, Source{"q", std::string(sql)}};
  return Session().advise(scripts).back();
}

// The rules that have findings, in text order.
std::string rules(std::string_view sql, std::string_view schema = "") {
  std::string names;
  for (const advice::Finding& finding : review(sql, schema).findings) {
    names.append(names.empty() ? "" : " ").append(finding.rule);
  }
  return names;
}

struct Case {
  std::string_view sql;
  std::string_view expected;
};

void expect_rules(std::initializer_list<Case> cases, std::string_view schema = "") {
  for (const auto& [sql, expected] : cases) EXPECT_EQ(rules(sql, schema), expected) << sql;
}

// An empty `expected` says that the text stays as it is.
void expect_fixes(std::initializer_list<Case> cases, std::string_view schema = "") {
  for (const auto& [sql, expected] : cases) {
    const std::string fixed = review(sql, schema).fixed;
    EXPECT_EQ(fixed, expected.empty() ? sql : expected);
    EXPECT_EQ(review(fixed, schema).fixed, fixed);
  }
}

TEST(Advice, NoFixRenamesAColumn) {
  expect_fixes(
      {
          {"SELECT (SELECT max(km) FROM trip WHERE year(day) > 2019)", ""},
          {"SELECT * FROM (SELECT 1 IN (SELECT km FROM trip ORDER BY id)) t", ""},
          {"SELECT 1 IN (SELECT km FROM trip ORDER BY id) AS found",
           "SELECT 1 IN (SELECT km FROM trip) AS found"},
          {"SELECT km + 1 FROM trip WHERE 1 IN (SELECT km + 1 FROM trip ORDER BY id)",
           "SELECT km + 1 FROM trip WHERE 1 IN (SELECT km + 1 FROM trip)"},
      },
      kSchema);
  EXPECT_THAT(review("SELECT 1 IN (SELECT km FROM trip ORDER BY id)").findings.at(0).fix,
              HasSubstr("give its column an alias"));
}

TEST(Advice, Stars) {
  expect_rules({
      {"SELECT * FROM trip", "select-star"},
      {"SELECT t.*, p.name FROM trip t JOIN person p ON t.driver = p.pid", "select-star"},
      {"SELECT count(*) FROM trip WHERE EXISTS (SELECT * FROM person)", ""},
      {"SELECT * FROM (SELECT id FROM trip) t", ""},
      {"WITH c AS (SELECT id FROM trip) SELECT * FROM c", ""},
      {"CREATE TABLE copy AS SELECT * FROM trip", ""},
  });
  EXPECT_THAT(review("SELECT km FROM (SELECT * FROM trip) t WHERE id > 1").findings.at(0).fix,
              HasSubstr("only id, km"));
  EXPECT_EQ(review("SELECT * FROM trip", kSchema).findings.at(0).message,
            "* reads all 6 columns of trip");
  EXPECT_EQ(rules("SELECT pid, name, badge, boss FROM (SELECT * FROM person) p", kSchema), "");
}

TEST(Advice, Order) {
  expect_rules({
      {"SELECT city FROM trip GROUP BY city ORDER BY city DESC", "order-without-limit"},
      {"SELECT city FROM trip ORDER BY city LIMIT 3", ""},
      {"(SELECT city FROM trip ORDER BY city) LIMIT 3", ""},
      {"SELECT max(km) FROM trip ORDER BY 1", ""},
      {"SELECT city FROM trip SORT BY city", ""},
      {"SELECT city FROM trip SORT BY city LIMIT 3", "sort-by-with-limit"},
      {"SELECT city FROM trip DISTRIBUTE BY rand() SORT BY rand() LIMIT 3", ""},
      {"SELECT city FROM (SELECT city FROM trip ORDER BY km) t", "order-in-subquery"},
      {"SELECT city FROM trip LIMIT 3", ""},
      {"INSERT INTO few SELECT city FROM trip LIMIT 3", "limit-without-order"},
      {"SELECT rank() OVER (PARTITION BY city ORDER BY km) FROM trip", ""},
      {"SELECT rank() OVER (ORDER BY km) FROM trip", "window-without-partition"},
      {"SELECT rank() OVER (ORDER BY sum(km)) FROM trip GROUP BY city", ""},
      {"SELECT row_number() OVER (PARTITION BY city) FROM trip", "window-without-order"},
  });
  expect_fixes({
      {"SELECT city FROM trip ORDER BY city", ""},
      {"SELECT city FROM trip SORT BY city LIMIT 3", ""},
      {"SELECT city FROM (SELECT city FROM trip ORDER BY km) t", ""},
      {"SELECT 1 FROM a WHERE x IN (SELECT y FROM b ORDER BY y)",
       "SELECT 1 FROM a WHERE x IN (SELECT y FROM b)"},
      {"SELECT 1 FROM a WHERE EXISTS (SELECT 1 FROM b ORDER BY count(*))", ""},
  });
}

TEST(Advice, NeedlessWork) {
  expect_rules({
      {"SELECT 'a', x FROM a UNION SELECT 'b', x FROM b", "union-distinct"},
      {"SELECT x FROM a UNION SELECT x FROM b", ""},
      {"WITH c AS (SELECT x FROM a) SELECT x FROM a", "unused-cte"},
      {"SELECT x FROM a WHERE (SELECT count(*) FROM b WHERE b.x = a.x) > 0", "count-for-existence"},
      {"SELECT x FROM a WHERE (SELECT count(*) FROM b WHERE b.x = a.x) > 1", ""},
  });
  expect_fixes({
      {"SELECT /*+ COALESCE(1) */ DISTINCT x, sum(y) FROM a GROUP BY 1",
       "SELECT /*+ COALESCE(1) */ x, sum(y) FROM a GROUP BY 1"},
      {"SELECT DISTINCT x FROM a GROUP BY x, y", ""},
      {"SELECT DISTINCT x FROM a GROUP BY ROLLUP (x)", ""},
      {"SELECT DISTINCT x, explode(collect_list(y)) FROM a GROUP BY x", ""},
  });
}

TEST(Advice, HavingMovesToWhere) {
  expect_fixes({
      {"SELECT k FROM t GROUP BY k HAVING k > 1", "SELECT k FROM t WHERE k > 1 GROUP BY k"},
      {"select k\r\n  from t -- all\r\n  group by k\r\n  having k /* big */ > 1 -- why\r\n;",
       "select k\r\n  from t -- all\r\n  where k /* big */ > 1\r\n  group by k -- why\r\n;"},
      {"SELECT k FROM t WHERE a OR b GROUP BY k HAVING k = 1 OR k IS NULL",
       "SELECT k FROM t WHERE (a OR b) AND (k = 1 OR k IS NULL) GROUP BY k"},
      {"SELECT k FROM t GROUP BY k HAVING k > 1 AND count(*) > 2 /* few */ AND k <> 'x'",
       "SELECT k FROM t WHERE k > 1 AND k <> 'x' GROUP BY k HAVING count(*) > 2 /* few */"},
      {"SELECT k FROM t GROUP BY k -- keys\nHAVING(k>1)LIMIT 1",
       "SELECT k FROM t WHERE (k>1) GROUP BY k -- keys\n LIMIT 1"},
      {"INSERT OVERWRITE TABLE o PARTITION (d = 1) SELECT k FROM t GROUP BY k HAVING k = ';'",
       "INSERT OVERWRITE TABLE o PARTITION (d = 1) SELECT k FROM t WHERE k = ';' GROUP BY k"},
  });
}

TEST(Advice, HavingStaysWhereAMoveIsNotSafe) {
  const std::initializer_list<Case> cases = {
      {"SELECT k FROM t GROUP BY ROLLUP (k) HAVING k IS NULL", ""},
      {"SELECT k FROM t GROUP BY k WITH CUBE HAVING k > 1", ""},
      {"SELECT k FROM t GROUP BY GROUPING SETS (k, ()) HAVING k > 1", ""},
      {"SELECT (SELECT count(*) FROM u HAVING t.k > 1) FROM t", ""},
      {"SELECT (SELECT count(*) FROM u GROUP BY ALL HAVING t.k > 1) FROM t", ""},
      {"SELECT sum(v) AS v FROM t GROUP BY k HAVING v > 1", ""},
      {"SELECT sum(v) AS s, s + 1 AS z FROM t GROUP BY k HAVING z > 1", ""},
      {"SELECT k FROM t GROUP BY k HAVING k > 1 OR count(*) > 1", ""},
      {"SELECT k FROM t GROUP BY k HAVING my_aggregate(k) > 1", ""},
      {"SELECT k FROM t GROUP BY k HAVING k > rand()", ""},
      {"SELECT k FROM t HAVING k > 1", "having-without-aggregate"},
      {"SELECT -k AS k FROM t GROUP BY -k HAVING k > 1", "having-without-aggregate"},
      {"SELECT CAST(k AS INT) FROM t GROUP BY 1 HAVING k > 1", "having-without-aggregate"},
      {"SELECT k FROM t GROUP BY k HAVING sum(k) <> 0 AND 9 / k > 1", "having-without-aggregate"},
      // If k is text, it is cast, and count(*) may be all that keeps bad text from that.
      {"SELECT k FROM t GROUP BY k HAVING count(*) > 1 AND k > 5", "having-without-aggregate"},
      {"SELECT k FROM t GROUP BY k HAVING count(*) > 1 AND k IN (TRUE)",
       "having-without-aggregate"},
      {"SELECT k FROM t GROUP BY k, j HAVING count(*) > 1 AND k = j", "having-without-aggregate"},
      {"SELECT a.k FROM a JOIN b ON a.x = b.x GROUP BY a.k HAVING k > 1",
       "having-without-aggregate"},
      {"SELECT k FROM t WHERE rand(1) < 0.5 GROUP BY k HAVING k > 1", "having-without-aggregate"},
      {"SELECT k FROM t WHERE ${more} GROUP BY k HAVING k > 1", "having-without-aggregate"},
  };
  expect_rules(cases);
  for (const Case& each : cases) expect_fixes({{each.sql, ""}});
  expect_fixes({{"SELECT city FROM trip GROUP BY city HAVING count(*) > 1 AND city > 5", ""}},
               kSchema);
}

TEST(Advice, ComputedKeysAndFilters) {
  expect_rules({
      {"SELECT a.x FROM a JOIN b ON lower(a.s) = b.s", "computed-join-key"},
      {"SELECT a.x FROM a JOIN b ON (a.x = b.x - 7)", "computed-join-key"},
      {"SELECT x FROM a, b WHERE x + 1 = y", "computed-join-key"},
      {"WITH c AS (SELECT lower(s) AS l FROM a) SELECT 1 FROM c JOIN b ON c.l = b.s", ""},
      {"SELECT x FROM a WHERE trim(s) IN ('p', 'q') OR trim(s) LIKE 'r%'", "computed-filter"},
      {"DELETE FROM a WHERE 10 < x * 2", "computed-filter"},
      {"SELECT x FROM a WHERE d > date_sub(current_date, 7) AND s = upper('x')", ""},
      {"SELECT n FROM (SELECT count(*) AS n FROM a GROUP BY x) g WHERE n * 2 > 5", ""},
      {"SELECT x FROM a WHERE d > '31.1.2020' AND s = '1/2/2020'", "date-format"},
  });
  expect_fixes({{"SELECT id FROM trip WHERE year(day) = 2020", ""}});
  expect_fixes(
      {
          {"SELECT id FROM trip WHERE year(day) <= 2020",
           "SELECT id FROM trip WHERE day < DATE '2021-01-01'"},
          {"SELECT id FROM trip WHERE NOT year(at) = 2020",
           "SELECT id FROM trip WHERE NOT (at >= DATE '2020-01-01' AND at < DATE '2021-01-01')"},
          {"SELECT id FROM trip WHERE year(city) = 2020", ""},
          {"SELECT id FROM trip WHERE year(day) /* leap */ = 2020", ""},
          {"SELECT id FROM trip WHERE km + 1 > 5", ""},
      },
      kSchema);
}

TEST(Advice, Joins) {
  expect_rules({
      {"SELECT 1 FROM a, b", "cross-product"},
      {"SELECT 1 FROM a JOIN b ON a.x = a.x", "cross-product"},
      {"SELECT 1 FROM a, b, c WHERE a.x = b.x AND c.y > 1", "cross-product"},
      {"SELECT 1 FROM a, b WHERE a.x = b.x AND a.y = 1 OR a.y = 2", "cross-product"},
      {"SELECT 1 FROM a, b, c WHERE x = y", "cross-product"},
      {"SELECT 1 FROM a, b, c WHERE x = y AND y = z", ""},
      {"SELECT 1 FROM a CROSS JOIN b", ""},
      {R"(SELECT 1 FROM a, b WHERE "x" = "y")", ""},
      {"SELECT 1 FROM a JOIN b USING (x)", ""},
      {"SELECT 1 FROM a, (SELECT max(x) AS m FROM b) top", ""},
      {"SELECT 1 FROM a JOIN b ON a.x = b.x OR a.y = b.y", "join-without-equality"},
      {"SELECT 1 FROM a JOIN b ON a.x = b.x AND a.y = 1 OR a.x = b.x AND b.y = 2", ""},
      {"SELECT 1 FROM a LEFT JOIN b ON a.x = b.x WHERE b.y > 1", "outer-join-filter"},
      {"SELECT 1 FROM a LEFT JOIN b ON a.x = b.x WHERE b.x IS NULL AND a.y > 1", ""},
      {"SELECT 1 FROM a LEFT JOIN b ON a.x = b.x WHERE b.y > 1 OR b.y IS NULL", ""},
      {"SELECT 1 FROM trip, person WHERE id = driver", ""},
  });
  EXPECT_EQ(rules("SELECT 1 FROM trip, person WHERE id = driver", kSchema), "cross-product");
}

TEST(Advice, Nulls) {
  expect_rules({
      {"SELECT 1 FROM a WHERE x NOT IN (SELECT y FROM b)", "not-in-nullable"},
      {"SELECT 1 FROM a WHERE x NOT IN (SELECT y FROM b WHERE y IS NOT NULL)", ""},
      {"SELECT 1 FROM a WHERE x NOT IN (SELECT coalesce(y, 0) FROM b)", ""},
      {"SELECT 1 FROM a WHERE x NOT IN (1, NULL)", "not-in-nullable"},
      {"SELECT 1 FROM a WHERE x NOT IN (1, 2) AND y IN (SELECT y FROM b)", ""},
      {"SELECT CASE x WHEN NULL THEN 1 END FROM a WHERE y != NULL",
       "null-comparison null-comparison"},
      {"UPDATE a SET x = NULL WHERE y <=> NULL", ""},
  });
  expect_rules(
      {
          {"SELECT 1 FROM trip WHERE driver NOT IN (SELECT pid FROM person)", ""},
          {"SELECT 1 FROM trip WHERE driver NOT IN (SELECT boss FROM person)", "not-in-nullable"},
          {"SELECT 1 FROM person WHERE boss NOT IN"
           " (SELECT p.pid FROM trip LEFT JOIN person p ON driver = p.pid)",
           "not-in-nullable"},
      },
      kSchema);
}

TEST(Advice, ASchemaSaysMore) {
  const std::initializer_list<Case> cases = {
      {"SELECT kilometres FROM trip", "bind"},
      {"SELECT 1 FROM trip WHERE id IN (SELECT driver FROM person)", "outer-column-in-subquery"},
      {"SELECT 1 FROM trip WHERE at BETWEEN '2020-01-01' AND '2020-01-31'", "timestamp-until-date"},
      {"SELECT 1 FROM trip JOIN person ON badge = driver", "type-mismatch"},
      {"SELECT spot.x FROM ping", "partition-filter"},
      {"SELECT car FROM ping PARTITION (p1)", ""},
      {"SELECT tags['a'] FROM ping WHERE dt = '2020-01-01'", ""},
      {"CREATE TABLE far AS SELECT km * 2 AS twice FROM trip; SELECT km FROM far", "bind"},
      {"ALTER TABLE trip ADD COLUMNS (fare INT); SELECT fare FROM trip", ""},
      {"DROP TABLE trip; SELECT fare FROM trip", ""},
      {"USE other; SELECT fare FROM trip", ""},
      {"SELECT my_function(km) FROM trip", ""},
  };
  expect_rules(cases, kSchema);
  for (const Case& each : cases) {
    if (!each.sql.starts_with("CREATE")) EXPECT_EQ(rules(each.sql), "") << each.sql;
  }
}

TEST(Advice, Statistics) {
  const std::string join = "SELECT 1 FROM a JOIN b ON a.x = b.x;";
  expect_rules({
      {join, ""},
      {"INSERT INTO a VALUES (1);" + join, ""},
      {"INSERT INTO a SELECT x FROM c;" + join + join, "missing-statistics"},
      {"LOAD DATA INPATH '/in' INTO TABLE b;" + join, "missing-statistics"},
      {"INSERT INTO a SELECT x FROM c; ANALYZE TABLE a COMPUTE STATISTICS;" + join, ""},
      {"SET hive.cbo.enable=false", "optimizer-disabled"},
      {"SET hive.cbo.enable=true", ""},
      {"hive.cbo.enable=true", "syntax"},
  });
}

TEST(Advice, HintsWithAndWithoutASchema) {
  for (const std::string_view schema : {std::string_view(), kSchema}) {
    const auto reasons = [&](std::string_view hint, std::string_view join = "JOIN") {
      std::vector<std::string> messages;
      const std::string sql = fmt::format(
          "SELECT /*+ {} */ t.id FROM trip t {} person p ON t.driver = p.pid", hint, join);
      for (const auto& finding : review(sql, schema).findings) messages.push_back(finding.message);
      return messages;
    };
    EXPECT_THAT(reasons("leading(p t) BROADCAST(t) REPARTITION(4, id)"), IsEmpty());
    EXPECT_THAT(reasons("ORDERED STREAMTABLE(t)", "JOIN [shuffle]"), IsEmpty());
    EXPECT_THAT(reasons("MAPJOIN(person)"), ElementsAre(HasSubstr("can not find table: person")));
    EXPECT_THAT(reasons("INDEX(t)"), ElementsAre(HasSubstr("unknown hint")));
    EXPECT_THAT(reasons("BROADCAST(t)", "LEFT JOIN"), ElementsAre(HasSubstr("preserved side")));
    EXPECT_EQ(rules("SELECT /*+ MAPJOIN(trip) */ id FROM trip", schema), "unused-hint");
    EXPECT_EQ(rules("/*+ ORDERED */ SELECT id FROM trip", schema), "unused-hint");
    EXPECT_EQ(rules("/*+ ORDERED */ CREATE TABLE z (a INT)", schema), "");
  }
}

TEST(Advice, Typography) {
  expect_fixes({
      {"SELECT ‘a;b’, “c”, ‘it's’, ‘d’Or’,\u00A0‘’", "SELECT 'a;b', \"c\", 'it\\'s', 'd’Or', ''"},
      {"SELECT '‘a’', `“b”` -- ‘c’\n/* “d” */", ""},
      {"SELECT ‘a’, ‘b FROM t", ""},
      {"SELECT 1 – 2", ""},
      {"SELECT g FROM t GROUP BY g HAVING t.seen BETWEEN ‘a’ AND ‘b’;",
       "SELECT g FROM t WHERE t.seen BETWEEN 'a' AND 'b' GROUP BY g;"},
  });
  expect_rules({
      {"SELECT * FROM t WHERE s = ‘x’", "select-star typographic-quotes"},
      {"SELECT a，b FROM t", "lookalike-character"},
      {"SELECT a FROM t WHERE s = 'x’", "typographic-quotes syntax"},
      {"SELECT 'it’s' AS año FROM t", ""},
  });
}

TEST(Advice, OtherEnginesStatementsAreRead) {
  expect_rules({
      {"ADD JAR /x.jar; MSCK REPAIR TABLE t; SET mapred.reduce.tasks=-1; SHOW PARTITIONS t", ""},
      {"CREATE TEMPORARY FUNCTION f AS 'org.F'; SELECT f(x) FROM t TABLESAMPLE (1 PERCENT)", ""},
      {"SELECT e FROM t LATERAL VIEW OUTER explode(xs) v AS e, f ORDER BY e",
       "order-without-limit"},
      {"SELECT filter(xs, x -> x > 1)[0] FROM ${db}.t WHERE d = '${hivevar:d}' AND k = :k", ""},
      {"SELECT TRANSFORM (a) USING 'cat' AS b FROM t WHERE a = NULL", "null-comparison"},
      {"FROM a, b INSERT INTO o SELECT x WHERE x = NULL INSERT INTO p SELECT y WHERE -y > 1",
       "null-comparison computed-filter"},
      {"INSERT OVERWRITE DIRECTORY '/o' STORED AS ORC SELECT x FROM a, b", "cross-product"},
      {"WITH c AS (SELECT x FROM a) INSERT INTO o PARTITION (d) SELECT x FROM c", ""},
      {"MERGE INTO o USING (SELECT x FROM a, b) s ON o.x = s.x WHEN MATCHED THEN DELETE",
       "cross-product"},
      {"SELECT f(x).a, raw:b FROM d.t PARTITION (p1) WHERE s MATCH_ANY 'x'", ""},
      {"SELECT x FROM a, (SELECT my_aggregate(y) AS m FROM b) top", ""},
      {"EXPLAIN COST SELECT * FROM t", "select-star"},
  });
}

TEST(Advice, AMistakeDoesNotHideTheRest) {
  expect_rules({
      {"SELEC 1; SELECT * FROM t", "syntax select-star"},
      {"SELECT * FROM t WHERE x = = 1 ORDER BY x", "select-star syntax"},
      {"SELECT a, FROM t WHERE x = NULL", "syntax null-comparison"},
      {"SELECT 1 FROM a, b WHERE a.x = b.x AND", "syntax"},
      {"SELECT * FROM t WHERE s = 'x;\nSELECT * FROM u WHERE s = 'y';\n",
       "select-star syntax select-star"},
      {"SELECT * FROM t WHERE s = '\xFF'; SELECT * FROM u", "select-star syntax select-star"},
      {"SELECT * FROM t /* open", "select-star syntax"},
  });
  expect_fixes({{"SELECT 'x;\nSELECT 'y', k FROM t GROUP BY k HAVING k > 1;\n", ""}});
  EXPECT_EQ(rules("SELECT " + std::string(100'000, '(') + "1; SELECT * FROM t"),
            "syntax select-star");
}

TEST(Advice, TheManualNamesEveryRule) {
  const std::string manual =
      (std::ostringstream() << std::ifstream(SQLC_SOURCE_DIR "/docs/advise.md").rdbuf()).str();
  for (const std::string& rule : advice::rule_names()) {
    EXPECT_TRUE(manual.contains("| `" + rule + "` |")) << rule;
  }
}

}  // namespace
}  // namespace sqlc
