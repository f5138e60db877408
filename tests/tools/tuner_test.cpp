#include "tools/tuner/tuner.h"

#include <fmt/format.h>

#include <deque>
#include <random>
#include <ranges>

#include "tests/seeded.h"
#include "tests/tools/command_fixture.h"
#include "tests/tools/hints/random_query.h"
#include "tools/library/session.h"
#include "tools/tuner/dialects.h"
#include "tools/tuner/explorer.h"
#include "tools/tuner/timings.h"
#include "tools/tuner/user_hints.h"

namespace sqlc {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using enum TuneTarget;
using Outcome = tuner::Lab::Outcome;

constexpr const char* kShop = R"(
  CREATE TABLE sale AS SELECT id, id % 100 AS shop_id, id % 50 AS item_id FROM range(20000);
  CREATE TABLE shop AS SELECT id, id % 10 AS city_id, 's' || id AS name FROM range(100);
  CREATE TABLE city AS SELECT id, 'c' || id AS name FROM range(10);
  CREATE TABLE item AS SELECT id, id % 7 AS price FROM range(50);)";

// The tables a and b seem to have a small join, but it has 2.5 billion rows. None of them is in c.
constexpr const char* kHotKey = R"(
  CREATE TABLE a AS SELECT if(id % 2 = 0, 'hot', 'k' || id) AS k, id FROM range(100000);
  CREATE TABLE b AS SELECT if(id % 2 = 0, 'hot', 'k' || id) AS k, id FROM range(100000);
  CREATE TABLE c AS SELECT 'k' || id % 100000 AS k FROM range(600000);)";

class Tuner : public testing::Test {
 protected:
  void study(const std::string& sql, const std::function<void(LastQuery)>& work) {
    const auto source = std::make_shared<const Source>("q.sql", sql);
    session_.with_last_query({&source, 1}, work);
  }

  TunedQuery tuned(const std::string& sql, const TuneRequest& request = {.budget_seconds = 60}) {
    TunedQuery result;
    study(sql, [&](const LastQuery& query) { result = tune(query, request); });
    return result;
  }
  TunedQuery tuned(const std::string& sql, TuneTarget target, double scale = 1) {
    return tuned(sql, {target, 60, scale});
  }

  // What the lab makes of the second text's rows, after the first's.
  Outcome compare(const std::string& first, const std::string& second) {
    Outcome outcome{};
    study(first, [&](const LastQuery& query) {
      tuner::Lab lab(query, query.settings, 60);
      EXPECT_TRUE(lab.run(lab.plan(first, query.settings), {60}).finished());
      outcome = lab.run(lab.plan(second, query.settings), {60}).outcome;
    });
    return outcome;
  }

  // The column names, and then the rows in a fixed order.
  std::vector<std::string> result_of(const std::string& sql) {
    const Result result = session_.execute(sql).value();
    std::vector<std::string> rows(1);
    for (const Field& field : result.schema()) rows[0] += field.name + " ";
    for (const std::vector<Value>& row : result.to_values()) {
      std::string& text = rows.emplace_back();
      for (const Value& value : row) text += fmt::format("{} ", value.hash());
    }
    std::ranges::sort(rows | std::views::drop(1));
    return rows;
  }

  void expect_sound(const std::string& sql, TuneTarget target) {
    const auto [text, evidence] = tuned(sql, target);
    EXPECT_THAT(evidence, AllOf(HasSubstr("Tuned for"), Not(HasSubstr("Set aside")))) << sql;
    EXPECT_EQ(result_of(text), result_of(sql)) << sql << "\n" << text;
  }

  Session session_;
};

TEST_F(Tuner, EscapesAFirstPlanThatDoesNotFinish) {
  session_.execute(kHotKey);
  const std::string sql =
      "-- head\nSELECT max(a.id * b.id % 7) -- tail\nFROM a, b, c WHERE a.k = b.k AND b.k = c.k";
  const auto [text, evidence] = tuned(sql, {.budget_seconds = 4});
  EXPECT_THAT(text, ContainsRegex(R"(^-- head
SELECT /\*\+ leading\(.*\) \*/ max\(a.id \* b.id % 7\) -- tail
FROM a, b, c WHERE a.k = b.k AND b.k = c.k;
$)")) << evidence;
  EXPECT_THAT(evidence, AllOf(HasSubstr("is over "), HasSubstr("as written was not among them")));
}

TEST_F(Tuner, JoinsATableWithADotInItsName) {
  session_.execute(kShop);
  session_.execute("CREATE TABLE `item.2024` AS SELECT * FROM item");
  const std::string sql =
      "SELECT * FROM `item.2024`, sale, shop WHERE `item.2024`.id = item_id AND shop.id = shop_id";
  for (const TuneTarget target : {kSpark, kHive}) expect_sound(sql, target);
}

TEST_F(Tuner, LeavesAQueryThatNeedsNoHint) {
  session_.execute(kShop);
  const auto [text, evidence] = tuned("EXPLAIN SELECT count(*) FROM city -- all");
  EXPECT_EQ(text, "SELECT count(*) FROM city; -- all\n");
  EXPECT_THAT(evidence, HasSubstr("no hint needed"));
}

TEST_F(Tuner, RemovesHintsThatDoNothing) {
  session_.execute(kShop);
  const auto [text, evidence] =
      tuned("SELECT /*+ leading(a b) SET_VAR(threads = 1) INDEX(i) */ count(*) FROM city");
  EXPECT_EQ(text, "SELECT /*+ SET_VAR(threads = 1) */ count(*) FROM city;\n");
  EXPECT_THAT(evidence, AllOf(HasSubstr("q.sql:1: remove this hint: leading(a b) (can not find"),
                              HasSubstr("remove this hint: INDEX(i) (unknown hint)")));
}

TEST_F(Tuner, ReportsTheErrorsOfTheQuery) {
  session_.execute(kShop);
  for (const TuneTarget target : {kSqlc, kSpark})
    EXPECT_THROW(tuned("SELECT 1 DIV city.id FROM city, item", target), Diagnostic);
}

TEST_F(Tuner, WritesEachDialect) {
  session_.execute(kShop);
  const std::string sql =
      R"(SELECT /*+ leading(sale shuffle {shop broadcast city}) */ city.name, count(*) AS n
FROM city, -- ten rows
  shop, sale
WHERE city.id = city_id /* a key */
  AND shop.id = shop_id
  AND item_id < 40
GROUP BY city.name)";
  const auto written_for = [&](TuneTarget target) {
    std::string text;
    study(sql, [&](const LastQuery& last) {
      const tuner::Lab lab(last, last.settings, 60);
      const tuner::BoundText written = lab.bind(sql);
      joins::Study none;
      text = write_for(target, lab.bind(text_without(written, user_hints(written))),
                       plan_outline(lab.bind(sql).query, last.settings, none).outline)
                 .text;
    });
    return text;
  };
  EXPECT_EQ(written_for(kDoris), sql);
  const std::string spark = R"(SELECT /*+ SHUFFLE_HASH(g1) */ g1.city_name AS name, count(*) AS n
FROM sale
JOIN (
  SELECT /*+ BROADCAST(city) */ city.name AS city_name, shop.id AS shop_id_1
  FROM shop
  JOIN city ON city.id = city_id -- ten rows
  /* a key */
) g1 ON g1.shop_id_1 = shop_id
WHERE item_id < 40
GROUP BY g1.city_name)";
  EXPECT_EQ(written_for(kSpark), spark);
  EXPECT_THAT(written_for(kHive),
              AllOf(HasSubstr("STREAMTABLE(sale)"), HasSubstr("MAPJOIN(city)")));
}

TEST_F(Tuner, RenamesNoColumnThatNamesAnExpression) {
  session_.execute(kShop);
  const auto rewritten = [&](std::string_view item) {
    return tuned(fmt::format("SELECT {} FROM city, shop, sale "
                             "WHERE city.id = city_id AND shop.id = shop_id",
                             item),
                 kSpark);
  };
  EXPECT_THAT(rewritten("max(city.id + sale.id) AS most").sql, HasSubstr("JOIN"));
  EXPECT_THAT(rewritten("max(city.id + sale.id)").sql,
              HasSubstr("max(city.id + sale.id) FROM city, shop, sale"));
}

TEST_F(Tuner, BroadcastsNothingThatTheRealDataMakesTooLarge) {
  session_.execute(kShop);
  const std::string sql = "SELECT max(name) FROM sale JOIN shop ON shop.id = shop_id";
  EXPECT_THAT(tuned(sql, kSpark).sql, HasSubstr("BROADCAST(shop)"));
  EXPECT_THAT(tuned(sql, kSpark, 1e7).sql, HasSubstr("SHUFFLE_HASH(shop)"));
}

TEST_F(Tuner, BroadcastsToSpareASkewedShuffle) {
  session_.execute(R"(
    CREATE TABLE even AS SELECT id % 20000 AS k, id FROM range(100000);
    CREATE TABLE skewed AS SELECT if(id % 10 = 0, id % 20000, 7) AS k, id FROM range(100000);
    CREATE TABLE d AS SELECT id AS k, id * 3 AS v FROM range(30000))");
  const auto hint_for = [&](const char* table) {
    return tuned(fmt::format("SELECT max(id + v) FROM {} JOIN d USING (k)", table), kDoris, 500)
        .sql;
  };
  EXPECT_THAT(hint_for("even"), HasSubstr("leading(even shuffle d)"));
  EXPECT_THAT(hint_for("skewed"), HasSubstr("leading(skewed broadcast d)"));
}

TEST_F(Tuner, RewrittenFromClausesKeepNamesAndRows) {
  session_.execute(kShop);
  for (const char* sql : {
           "SELECT * FROM city, shop, sale WHERE city.id = city_id AND shop.id = shop_id",
           "SELECT c.*, s.id, sale.* FROM city c JOIN shop s ON c.id = city_id OR c.id = 99 "
           "JOIN sale ON s.id = shop_id WHERE sale.id < 9000",
           "SELECT id, city.name FROM city JOIN shop USING (id) JOIN sale USING (id) ORDER BY id",
           "SELECT * FROM city JOIN shop USING (id) FULL JOIN item ON price = city_id",
           "SELECT city.name, (SELECT max(price) FROM item WHERE item.id < shop.id) AS p "
           "FROM sale, shop, city WHERE shop_id = shop.id AND city_id = city.id "
           "AND EXISTS (SELECT * FROM item i, city c WHERE i.id = c.id AND i.price = city.id)",
           "SELECT sale.id FROM sale JOIN shop ON shop_id = shop.id JOIN city ON city_id = city.id "
           "LEFT SEMI JOIN item ON item.id = city.id AND price = 1 AND sale.id < 9000",
           "WITH t AS (SELECT shop.id, city.name FROM city, shop WHERE city.id = city_id) "
           "SELECT t.name, n FROM t, (SELECT shop_id, count(*) AS n FROM sale GROUP BY 1), t u "
           "WHERE t.id = shop_id AND u.id = t.id",
       }) {
    expect_sound(sql, kSpark);
  }
}

// Passes on every outline that is proposed.
struct Onlooker final : tuner::Judge {
  Verdict judge(const hints::Outline& pins) override {
    outlines.push_back(pins);
    return Verdict::kWorse;
  }
  const hints::Outline& best() const override { return outlines.front(); }
  bool has_time() const override { return true; }
  double seconds_to_count() const override { return 60; }

  std::deque<hints::Outline> outlines;
};

// SQLC_HINT_SEEDS asks for a longer run.
TEST_F(Tuner, RandomTreesOverOuterAndSemiJoinsKeepTheirRows) {
  const char* seeds = std::getenv("SQLC_HINT_SEEDS");
  session_.set("jit", "fast");
  size_t rewritten = 0;
  for (int seed = 0; seed < (seeds != nullptr ? std::stoi(seeds) : 2); ++seed) {
    hint_test::QueryGenerator random(seed);
    for (size_t table = 0; table < hint_test::kTables; ++table)
      session_.execute(fmt::format("DROP TABLE IF EXISTS t{}", table));
    session_.execute(random.setup());
    for (int round = 0; round < 20 && !HasFailure(); ++round) {
      const auto query = random.query();
      const std::string sql = fmt::format("SELECT {} FROM {}", query.columns, query.from);
      std::vector<std::string> texts;
      study(sql, [&](const LastQuery& last) {
        tuner::Lab lab(last, last.settings, 60);
        const tuner::BoundText written = lab.bind(sql);
        const tuner::BoundText text = lab.bind(text_without(written, user_hints(written)));
        tuner::Explorer explorer(lab, text, last.settings);
        Onlooker onlooker;
        onlooker.outlines.push_back(explorer.first());
        explorer.explore(onlooker, 4);
        for (const hints::Outline& outline : onlooker.outlines) {
          const tuner::Draft draft = write_for(kSpark, text, outline);
          rewritten += draft.trees.size();
          texts.push_back(draft.text);
        }
      });
      const std::vector<std::string> rows = result_of(sql);
      for (const std::string& text : texts) EXPECT_EQ(result_of(text), rows) << sql << "\n" << text;
    }
  }
  EXPECT_GT(rewritten, 20);
}

TEST_F(Tuner, RowsAreComparedAsFarAsTheQueryDecidesThem) {
  session_.execute(kShop);
  using enum Outcome;
  const auto limited = [](const char* filter, const char* order = "ORDER BY id DIV 10") {
    return fmt::format("SELECT id FROM shop WHERE {} {} LIMIT 15", filter, order);
  };
  EXPECT_EQ(compare("SELECT id FROM shop", "SELECT 99 - id FROM shop"), kFinished);
  EXPECT_EQ(compare("SELECT id, name FROM shop", "SELECT 99 - id, name FROM shop"), kOtherRows);
  EXPECT_EQ(compare("SELECT id % 2 FROM city", "SELECT sign(id)::BIGINT FROM city"), kOtherRows);

  EXPECT_EQ(compare(limited("id NOT IN (10, 11)"), limited("id NOT IN (12, 13)")), kFinished);
  EXPECT_EQ(compare(limited("id <> 1"), limited("id <> 2")), kOtherRows);
  EXPECT_EQ(compare(limited("id < 50", ""), limited("id > 50", "")), kFinished);
  EXPECT_EQ(compare(limited("id < 50", ""), limited("id < 5", "")), kOtherRows);

  const std::string doubles = "SELECT id, id * 1e-1 FROM shop";
  EXPECT_EQ(compare(doubles, "SELECT id, id / 1e1 + 1e-13 FROM shop"), kFinished);
  EXPECT_EQ(compare(doubles, "SELECT id, id / 1e1 + if(id = 7, 1e-4, 0) FROM shop"), kOtherRows);

  const std::string random = "SELECT id, uuid() FROM shop";
  EXPECT_EQ(compare(random, random), kFinished);
  EXPECT_EQ(compare(random, "SELECT id + 1, uuid() FROM shop"), kOtherRows);
  const std::string sample = "SELECT id FROM sale WHERE rand() < 0.5";
  EXPECT_EQ(compare(sample, sample), kFinished);
}

TEST(Timings, NoiseIsNoGain) {
  auto random = seeded(1);
  const auto runs = [&](size_t count, double median) {
    std::lognormal_distribution<> seconds(std::log(median), 0.15);
    tuner::Timings timings;
    while (timings.size() < count) timings.add(seconds(random));
    return timings;
  };
  for (const size_t count : {1, 2, 3, 5, 9, 21}) {
    int false_gains = 0;
    for (int trial = 0; trial < 1000; ++trial)
      false_gains += int{runs(count, 1).beats(runs(count, 1))};
    EXPECT_LE(false_gains, 3) << count;
    EXPECT_TRUE(runs(count, 0.1).beats(runs(count, 1))) << count;
  }
  EXPECT_TRUE(runs(21, 0.7).beats(runs(21, 1)));
  EXPECT_FALSE(runs(21, 1e-5).beats(runs(21, 5e-5)));
}

TEST_F(Command, TunePrintsTheQueryAndItsEvidenceApart) {
  const auto [status, out, err] =
      sqlc({"tune", "--for", "hive", "--scale", "10", "--set", "cluster_nodes=4", "-c", kShop, "-c",
            "SELECT count(*) FROM city, shop WHERE city.id = city_id"});
  EXPECT_EQ(status, 0);
  EXPECT_EQ(out,
            "SELECT /*+ MAPJOIN(city) */ count(*) FROM shop\nJOIN city ON city.id = city_id;\n");
  EXPECT_THAT(err, HasSubstr("a model of 4 nodes and 10 times the data"));
  for (const char* option : {"--for=oracle", "--budget=0", "--budget=nan", "--scale=-1"})
    EXPECT_THAT(failure({"tune", option, "-c", "SELECT 1"}, 2), HasSubstr("sqlc: --"));
}

}  // namespace
}  // namespace sqlc
