#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <span>

#include "tests/tools/hints/random_query.h"
#include "tools/library/session.h"

namespace sqlc::hint_test {
namespace {

using Lines = std::vector<std::string>;
using testing::HasSubstr;

Lines lines_of(const Result& result) {
  Lines lines;
  for (const std::vector<Value>& row : result.to_values()) lines.emplace_back(row[0].as_text());
  return lines;
}

Lines sorted_rows(Session& session, const std::string& sql) {
  Lines rows;
  for (const std::vector<Value>& row : session.execute(sql).value().to_values()) {
    std::string& text = rows.emplace_back();
    for (const Value& value : row) {
      text += value.is_null() ? "NULL " : fmt::format("{} ", value.as_integer());
    }
  }
  std::ranges::sort(rows);
  return rows;
}

// The joins and the hint log of EXPLAIN SHAPE PLAN. A tree is written "{t0 {t1 t2}}".
struct Shape {
  struct Join {
    std::string left;
    std::string right;
    std::string method;

    bool operator==(const Join&) const = default;
  };

  Shape(Session& session, const std::string& sql)
      : lines(lines_of(session.execute("EXPLAIN SHAPE PLAN " + sql).value())) {
    size_t at = 0;
    tree = read(at);
    if (std::ranges::contains(lines, "Hint log:")) {
      used = lines.end()[-3] + " ";
      unused = lines.end()[-2] + lines.end()[-1];
    }
  }

  std::string read(size_t& at) {
    const auto depth = [&](size_t line) {
      return line < lines.size() && !lines[line].empty() ? lines[line].find_first_not_of('-') : 0;
    };
    const size_t own = at++;
    const std::string& line = lines[own];
    if (line.contains("PhysicalOlapScan")) return line.substr(line.find('[') + 1, 2);
    Lines inputs;
    size_t last = own;
    while (depth(at) > depth(own)) {
      last = at;
      inputs.push_back(read(at));
    }
    if (inputs.size() != 2) return inputs.empty() ? "" : inputs.front();
    std::string method = line.contains("NestedLoopJoin") ? "loop " : "";
    if (line.contains("mergeJoin")) {
      method = "merge";
    } else if (lines[last].contains("DistributionSpecHash")) {
      method += "shuffle";
    } else if (lines[last].contains("DistributionSpecReplicated")) {
      method += "broadcast";
    }
    joins.push_back({inputs[0], inputs[1], method});
    return fmt::format("{{{} {}}}", inputs[0], inputs[1]);
  }

  // The method of the join that builds this input or, if `either_side`, also probes with it.
  std::string method_of(const std::string& input, bool either_side = false) const {
    const auto join = std::ranges::find_if(joins, [&](const Join& each) {
      return each.right == input || (either_side && each.left == input);
    });
    return join != joins.end() ? join->method : "none";
  }

  bool uses_all() const { return unused.empty() || unused == "UnUsed:SyntaxError:"; }

  Lines lines;
  std::string tree;
  std::vector<Join> joins;
  std::string used;
  std::string unused;
};

struct Leading {
  std::string list;
  std::string tree;
  std::vector<std::pair<std::string, std::string>> words;  // Each after its right input.
};

Leading random_leading(QueryGenerator& random, std::span<const std::string> tables) {
  if (tables.size() == 1) return {tables[0], tables[0]};
  const size_t split = 1 + random.below(tables.size() - 1);
  Leading left = random_leading(random, tables.first(split));
  const Leading right = random_leading(random, tables.subspan(split));
  const std::string word =
      random.below(4) > 0 ? "" : std::array{"shuffle", "broadcast"}[random.below(2)];
  left.words.append_range(right.words);
  if (!word.empty()) left.words.emplace_back(right.tree, word);
  return {fmt::format("{} {} {{{}}}", left.list, word, right.list),
          fmt::format("{{{} {}}}", left.tree, right.tree), left.words};
}

// A query under random hints.
struct Trial {
  explicit Trial(QueryGenerator& random) : query(random.query()) {
    Lines tables = query.tables;
    for (size_t i = 1; i < tables.size(); ++i) std::swap(tables[i], tables[random.below(i + 1)]);
    std::string hints;
    if (random.below(4) > 0) {
      leading = random_leading(random, tables);
      hints = fmt::format("leading({}) ", leading->list);
    }
    for (size_t count = random.below(3); count > 0; --count) {
      constexpr std::array kNames = {"BROADCAST", "MERGE", "SHUFFLE_HASH", "SHUFFLE_REPLICATE_NL",
                                     "STREAMTABLE"};
      const char* name = kNames[random.below(kNames.size())];
      hints += fmt::format("{}({}) ", name, tables[random.below(tables.size())]);
    }
    sql = fmt::format("SELECT /*+ {}*/ {} FROM {}", hints, query.columns, query.from);
  }

  QueryGenerator::Query query;
  std::optional<Leading> leading;
  std::string sql;
};

// SQLC_HINT_SEEDS asks for a longer run.
void for_each_trial(const std::function<void(Session&, const Trial&)>& check) {
  const char* seeds = std::getenv("SQLC_HINT_SEEDS");
  for (int seed = 0; seed < (seeds != nullptr ? std::stoi(seeds) : 12); ++seed) {
    QueryGenerator random(seed);
    Session session;
    session.execute(random.setup());
    for (int round = 0; round < 25 && !testing::Test::HasFailure(); ++round) {
      const Trial trial(random);
      SCOPED_TRACE(random.setup() + trial.sql);
      check(session, trial);
    }
  }
}

TEST(RandomHints, NeverChangeTheRows) {
  for_each_trial([](Session& session, const Trial& trial) {
    EXPECT_EQ(sorted_rows(session, trial.sql), trial.query.rows);
    const std::string plain =
        fmt::format("SELECT {} FROM {}", trial.query.columns, trial.query.from);
    EXPECT_EQ(sorted_rows(session, plain), trial.query.rows);
  });
}

TEST(RandomHints, AreUsedOnlyIfThePlanShowsIt) {
  for_each_trial([](Session& session, const Trial& trial) {
    const Shape shape(session, trial.sql);
    SCOPED_TRACE(fmt::to_string(fmt::join(shape.lines, "\n")));
    if (trial.leading && (trial.query.inner_only || shape.used.contains("leading("))) {
      EXPECT_THAT(shape.used, HasSubstr("leading("));
      EXPECT_EQ(shape.tree, trial.leading->tree);
      const bool words_hold = std::ranges::all_of(trial.leading->words, [&](const auto& word) {
        return shape.method_of(word.first).contains(word.second);
      });
      EXPECT_TRUE(words_hold || shape.unused.contains("leading("));
    }
    for (const std::string& table : trial.query.tables) {
      const auto expect = [&](const char* name, bool shown) {
        const std::string hint = fmt::format("{}({})", name, table);
        EXPECT_TRUE(shown || !shape.used.contains(hint)) << hint;
        EXPECT_EQ(trial.sql.contains(hint), (shape.used + shape.unused).contains(hint)) << hint;
      };
      expect("BROADCAST", shape.method_of(table).contains("broadcast"));
      expect("SHUFFLE_HASH", shape.method_of(table) == "shuffle");
      expect("MERGE", shape.method_of(table, true) == "merge");
      expect("SHUFFLE_REPLICATE_NL", shape.method_of(table, true).contains("loop"));
      expect("STREAMTABLE", shape.tree.find(table) == shape.tree.find('t'));
    }
  });
}

std::string outline_of(Session& session, const std::string& sql) {
  return fmt::to_string(
      fmt::join(lines_of(session.execute("EXPLAIN OUTLINE " + sql).value()), "\n"));
}

TEST(Outline, PinsRandomPlansWhateverTheTablesHold) {
  Session other;
  other.execute(QueryGenerator(1000).setup());
  for_each_trial([&](Session& session, const Trial& trial) {
    const std::string outline = outline_of(session, trial.sql);
    const Shape pinned(session, outline);
    EXPECT_TRUE(pinned.uses_all()) << outline << "\n" << pinned.unused;
    const Shape elsewhere(other, outline);
    EXPECT_TRUE(elsewhere.uses_all()) << outline << "\n" << elsewhere.unused;
    EXPECT_EQ(elsewhere.joins, pinned.joins) << outline;
    if (const Shape free(session, trial.sql); free.used.contains("leading(")) {
      EXPECT_EQ(pinned.joins, free.joins) << outline;
    }
  });
}

TEST(Outline, GivesTheSameJoinsAcrossBlocks) {
  Session session;
  for (size_t table = 0; table < 4; ++table) {
    session.execute(fmt::format("CREATE TABLE t{} AS SELECT id AS a, id % 7 AS b FROM range({})",
                                table, 10 << (3 * table)));
  }
  for (const char* nodes : {"1", "8"}) {
    session.set("cluster_nodes", nodes);
    for (const char* sql : {
             "SELECT * FROM t0, t3, t1 WHERE t0.a = t3.b AND t1.a = t3.a",
             "SELECT * FROM t0 WHERE EXISTS (SELECT 1 FROM t1, t3 WHERE t1.a = t3.a AND t3.b = "
             "t0.b)",
             "SELECT * FROM t2 JOIN t3 USING (a) WHERE t2.b NOT IN (SELECT b FROM t0)",
             "SELECT * FROM t1, t2 WHERE t1.a = t2.a AND t2.b > (SELECT min(b) FROM t3 WHERE a = "
             "t1.a)",
             "SELECT b FROM t0 GROUP BY b HAVING count(*) < (SELECT count(*) FROM t1 JOIN t2 USING "
             "(a))",
             "WITH c AS (SELECT t1.b, count(*) n FROM t1, t3 WHERE t1.a = t3.a GROUP BY t1.b)\n"
             "SELECT * FROM c, t2 `shuffle` WHERE c.b = `shuffle`.a",
         }) {
      const std::string outline = outline_of(session, sql);
      const Shape pinned(session, outline);
      EXPECT_THAT(outline, HasSubstr("leading("));
      EXPECT_TRUE(pinned.uses_all()) << outline << "\n" << pinned.unused;
      EXPECT_EQ(pinned.joins, Shape(session, sql).joins) << outline;
    }
  }
}

// A pinned LEFT JOIN does not become an anti join, so its block gets another estimate.
TEST(Outline, FollowsThePlanWhereHintsWouldChangeEstimates) {
  Session session;
  session.execute(R"(
    CREATE TABLE sale AS SELECT id, id % 1000 AS item FROM range(100000);
    CREATE TABLE back AS SELECT id * 1000 AS id FROM range(100);
    CREATE TABLE item AS SELECT id % 1000 AS id FROM range(20000))");
  const std::string sql = R"(
    SELECT count(*) FROM item i
    JOIN (SELECT DISTINCT s.id, item FROM sale s LEFT JOIN back b ON s.id = b.id WHERE b.id IS NULL) k
    ON i.id = k.item)";
  const std::string outline = outline_of(session, sql);
  const Shape pinned(session, outline);
  EXPECT_TRUE(pinned.uses_all()) << outline;
  EXPECT_EQ(pinned.tree, Shape(session, sql).tree) << outline;
}

TEST(Outline, KeepsTheNamesOfColumns) {
  Session session;
  const std::string sql = "SELECT (SELECT count(*) FROM range(2) a JOIN range(3) b USING (id))";
  const std::string outline = outline_of(session, sql);
  EXPECT_THAT(outline, HasSubstr("leading("));
  EXPECT_EQ(session.execute(outline).value().schema()[0].name,
            session.execute(sql).value().schema()[0].name);
}

// Every sql block runs, and a text block after one is what its last statement prints.
TEST(HintsManual, ExamplesHold) {
  std::ifstream manual(SQLC_SOURCE_DIR "/docs/hints.md");
  Session session;
  std::optional<Result> result;
  int outputs = 0;
  for (std::string fence; std::getline(manual, fence);) {
    if (!fence.starts_with("```")) continue;
    Lines block;
    for (std::string line; std::getline(manual, line) && line != "```";) block.push_back(line);
    if (fence == "```sql") result = session.execute(fmt::to_string(fmt::join(block, "\n")));
    if (fence != "```text") continue;
    EXPECT_EQ(lines_of(result.value()), block);
    ++outputs;
  }
  EXPECT_GT(outputs, 0);
}

}  // namespace
}  // namespace sqlc::hint_test
