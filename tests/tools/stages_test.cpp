#include <csignal>
#include <cstdlib>

#include "tests/tools/command_fixture.h"
#include "tools/library/last_query.h"
#include "tools/library/session.h"

namespace sqlc {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kTables = R"(
    CREATE TABLE shop AS SELECT id + 1 AS id, 'region ' || (id % 5) AS region FROM range(25);
    CREATE TABLE sale AS
      SELECT id DIV 4 AS basket, id % 25 + 1 AS shop_id, id % 500 AS amount FROM range(20000);)";

constexpr const char* kJoin = R"(
    SELECT region, sum(amount * shop.id) AS total FROM sale JOIN shop ON shop_id = shop.id
    WHERE amount > 10 GROUP BY region ORDER BY total LIMIT 2)";

class Stages : public Command {
 protected:
  static std::string emit(const std::string& stage, const std::string& query) {
    return output({"compile", "--emit", stage, "-c", kTables, "-c", query});
  }

  // The toolchain is on PATH while tests run.
  static int tool(const std::string& command) {
    return std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  }
};

TEST_F(Stages, PipelinesSayWhatRunsAndWhy) {
  EXPECT_EQ(emit("pipelines", kJoin), R"(pipeline p1_scan_sale_to_group_array:
  select by vector kernels, in a morsel of sale, the rows where:
    amount > 10
  for each selected row:
    find the row of shop where shop_id = id, by position, or skip
      -- positional join: id spans 1 to 25 without gaps or repeats, in the order of shop's rows
      -- nothing built: no filter applies to shop
    take the group at groups2[region]
      -- direct array: region has 5 dictionary codes
    update sum((amount * id)) AS total
finish groups2: collect the workers' groups

pipeline p2_groups_to_top_n:
  for each group of groups2, merged over the workers:
    append the row to sorted1 if it may be among the first 2 by total
finish sorted1: sort the rows

pipeline p3_sorted_to_result:
  for each row of sorted1, in order:
    stop after 2 rows
    output region, total
)");
}

TEST_F(Stages, PipelinesFollowTheChoices) {
  EXPECT_THAT(emit("pipelines", "SELECT basket, sum(amount) FROM sale GROUP BY basket"),
              HasSubstr("-- ordered runs: sale is sorted by basket, in runs of at most 4"));
  EXPECT_THAT(
      emit("pipelines", "SELECT amount FROM sale WHERE basket IN (SELECT amount FROM sale)"),
      HasSubstr("-- bitmap: amount spans 0 to 499"));
  EXPECT_THAT(emit("pipelines", std::string("SET disabled_optimizations = 'all';") + kJoin),
              AllOf(HasSubstr("by hash"), HasSubstr("skip unless"), Not(HasSubstr("by position")),
                    Not(HasSubstr("vector kernels"))));
  EXPECT_THAT(emit("pipelines", "SELECT 1"), HasSubstr("no code"));
}

TEST_F(Stages, IrIsOneValidModuleThatNamesOperatorsAndColumns) {
  for (const char* stage : {"llvm", "llvm-opt"}) {
    const std::string ir = emit(stage, kJoin);
    EXPECT_THAT(ir, AllOf(ContainsRegex("; \\[Inner join [0-9]+\\] find the row of shop"),
                          HasSubstr("%amount"), HasSubstr("DISubprogram")));
    std::ofstream("query.ll") << ir;
    EXPECT_EQ(tool("opt -passes=verify -disable-output query.ll 2>warnings"), 0);
    EXPECT_EQ(content("warnings"), "");
  }
}

TEST_F(Stages, AssemblyNamesItsOperatorsAndAssemblesWhateverTheNames) {
  EXPECT_THAT(emit("asm", kJoin), ContainsRegex("# \\[Aggregate [0-9]+\\] update sum\\(.*amount"));
  for (const char* jit : {"fast", "optimized"}) {
    const std::string query = fmt::format(
        "SET jit = {0}; CREATE TABLE {1} AS SELECT 'x' || id AS {1} FROM range(5000);"
        "SELECT {1} || '.L\\n#' FROM {1} WHERE length({1}) > 2 ORDER BY 1",
        jit, "`a\nud3 {}\"; %s`");
    std::ofstream("query.s") << emit("asm", query);
    EXPECT_EQ(tool("clang -c query.s"), 0);
    std::ofstream("query.ll") << emit("llvm", query);
    EXPECT_EQ(tool("opt -passes=verify -disable-output query.ll"), 0);
  }
}

TEST_F(Stages, DebugInformationNamesPseudoCodeThatIsWrittenOut) {
  std::ofstream("q.sql") << kTables << kJoin;
  ASSERT_EQ(tool("export SQLC_DEBUG_INFO=debug; '" SQLC_COMMAND
                 "' run q.sql >rows && '" SQLC_COMMAND "' compile --emit llvm q.sql >ir"),
            0);
  EXPECT_EQ(content("rows"), output({"run", "q.sql"}));
  const std::string ir = content("ir");

  Words named;
  std::string dump;
  for (const std::string& name : names_in("debug")) {
    if (name.ends_with(".dump")) dump += content("debug/" + name);
    if (name.ends_with(".pipeline") && ir.contains(name)) named.push_back(content("debug/" + name));
  }
  EXPECT_THAT(named, Contains(HasSubstr("find the row of shop")));
  EXPECT_THAT(dump, AllOf(HasSubstr("p1_scan_sale_to_"), HasSubstr("/debug/p1-")));
}

extern "C" void host_handler(int /*signal*/) { std::abort(); }

TEST(Inspector, LeavesTheSignalsOfItsHostAlone) {
  for (const int taken : {8, SIGRTMAX - SIGRTMIN + 1}) {
    for (int i = 0; i < taken; ++i) std::signal(SIGRTMAX - i, host_handler);
    const auto query =
        std::make_shared<const Source>("q", "SELECT sum(id % 7) FROM range(5000000)");
    std::string page;
    Session().with_last_query({&query, 1},
                              [&](LastQuery last) { page = inspect(std::move(last)); });
    EXPECT_THAT(page, HasSubstr("sum(id % 7)"));
    for (int i = 0; i <= SIGRTMAX - SIGRTMIN; ++i) {
      EXPECT_EQ(std::signal(SIGRTMAX - i, SIG_DFL), i < taken ? host_handler : SIG_DFL);
    }
  }
}

}  // namespace
}  // namespace sqlc
