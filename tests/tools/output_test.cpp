#include <fcntl.h>
#include <poll.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "runtime/base/file.h"
#include "tests/tools/command_fixture.h"

namespace sqlc {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using Output = Command;

const std::string kEndless = "SELECT id, id % 7 AS k FROM range(1000000000000)";

TEST_F(Output, AResultStreamsInLittleMemory) {
  for (const char* format : {"csv", "table", "json"}) {
    CommandProcess command({"run", "--memory-limit", "16MB", "--format", format, "-c", kEndless});
    EXPECT_NE(command.read_line(), "");
    command.stop_reading();
    EXPECT_EQ(command.finish().status, 128 + SIGPIPE);
  }
  output(
      {"run", "--memory-limit", "16MB", "-o", "n.parquet", "-c", "SELECT * FROM range(5000000)"});
  EXPECT_EQ(formatted("csv", "SELECT count(*) AS n, max(id) AS m FROM 'n.parquet'"),
            "n,m\n5000000,4999999\n");
}

// One partition has most of the rows, and the others are collected and flushed by turns.
TEST_F(Output, PartitionsKeepTheirOrderInLittleMemory) {
  const std::string rows =
      "SELECT id, if(id DIV 100000 % 2 = 0, 0, id % 300) k FROM range(2000000)";
  output({"run", "--threads", "2", "--memory-limit", "32MB", "-c",
          "COPY (" + rows + ") TO 'p' (PARTITION_BY k)"});
  EXPECT_EQ(formatted("csv", "SELECT count(*) AS n, sum(id) AS s, max(k) AS k FROM 'p'"),
            "n,s,k\n2000000,1999999000000,299\n");
  for (const std::string folder : {"'p/k=0'", "'p/k=7'"}) {
    EXPECT_TRUE(formatted("csv", "SELECT id FROM " + folder) ==
                formatted("csv", "SELECT id FROM " + folder + " ORDER BY id"));
  }
}

TEST_F(Output, RowsOfNullsReadBackThoughNoValueShowsAType) {
  for (const std::string rows :
       {"SELECT int(NULL) AS a FROM range(2)", "SELECT int(NULL) AS a FROM range(50000)",
        "SELECT if(id = 0, id, NULL) AS a FROM range(50000)",
        "SELECT if(id > 40000, id, NULL) AS a, if(id % 2 = 0, NULL, '7') AS b FROM range(50000)",
        "SELECT int(NULL) AS a, if(id % 2 = 0, NULL, 'x') AS b FROM range(4)",
        "SELECT int(NULL) AS a, nullif(id, 40000) AS b FROM range(50000)",
        "SELECT if(id < 40000, NULL, nullif(id, 45000)) AS a FROM range(50000)"}) {
    output({"run", "-o", "r.csv", "-c", rows});
    EXPECT_TRUE(formatted("jsonl", "SELECT * FROM 'r.csv'") == formatted("jsonl", rows)) << rows;
  }
}

TEST_F(Output, AStringThatIsNotUtf8IsRefused) {
  for (const char* path : {"r.csv", "r.jsonl", "r.parquet"}) {
    output({"run", "-o", path, "-c", "SELECT 'é' AS s"});
    EXPECT_THAT(failure({"run", "-o", path, "-c", "SELECT string(X'41FF') AS s"}),
                HasSubstr("column 's' holds X'41FF', which is not UTF-8"));
    EXPECT_EQ(formatted("csv", fmt::format("SELECT * FROM '{}'", path)), "s\né\n");
  }
}

TEST_F(Output, TheFileGetsTheLastResultThoughStatementsFollow) {
  const char* script =
      "CREATE TABLE t AS SELECT '1' AS a, 2 AS b; SELECT 0 AS z; SELECT * FROM t;"
      "DROP TABLE t; SET threads = 1";
  EXPECT_EQ(output({"run", "--format", "csv", "-o", "r.tsv", "-c", script}), "z\n0\n");
  EXPECT_EQ(content("r.tsv"), "a\tb\n\"1\"\t2\n");
  failure({"run", "-o", "r.tsv", "-c", "SELECT 3; DROP TABLE absent"});
  EXPECT_EQ(content("r.tsv"), "a\tb\n\"1\"\t2\n");
}

TEST_F(Output, AFullDiskLeavesTheOldFilesWhole) {
  output({"run", "-c",
          "COPY (SELECT 1 AS id, 2 AS k) TO 'r.csv'; COPY (SELECT 1 AS id, 2 AS k) TO 'r.parquet';"
          "COPY (SELECT 1 AS id, 2 AS k) TO 'r' (PARTITION_BY k)"});
  for (const std::string target : {"'r.csv'", "'r.parquet'", "'r' (PARTITION_BY k, OVERWRITE)"}) {
    EXPECT_THAT(
        failure_with_files_of(100'000, {"run", "-c", "COPY (" + kEndless + ") TO " + target}),
        HasSubstr("error[io]: cannot write"));
    EXPECT_EQ(formatted("csv", "SELECT * FROM " + target.substr(0, target.find(' '))),
              "id,k\n1,2\n");
  }
  EXPECT_THAT(names_in("."), ElementsAre("r", "r.csv", "r.parquet"));
}

TEST_F(Output, NothingIsWrittenOverAStoredDatabase) {
  const std::string db = "parts/k=1/db";
  output({"run", "--db", db, "-c", "CREATE TABLE t AS SELECT 7 AS a"});
  const Words files = names_in(db);
  fs::create_directory_symlink(db, "folder");
  fs::create_symlink("folder/catalog", "link.csv");
  fs::create_symlink("folder/9.data", "dangling.csv");
  fs::rename(db + "/1.data", "moved");
  fs::create_symlink(fs::absolute("moved"), db + "/1.data");

  const auto refused = HasSubstr("the stored database");
  for (const std::string& path :
       Words{db + "/catalog", db + "/1.data", db + "/1.table", db + "/lock",
             "folder/../db/catalog.new", "folder/2.data", "link.csv", "dangling.csv"}) {
    const std::string copy = "COPY (SELECT 1) TO '" + path + "' (FORMAT csv)";
    EXPECT_THAT(failure({"run", "-c", copy}), refused) << path;
    EXPECT_THAT(failure({"run", "--db", db, "-c", copy}), refused) << path;
    EXPECT_THAT(failure({"compile", "--emit", "llvm", "-o", path, "-c", "SELECT 1"}), refused);
  }
  for (const std::string path : {"parts", "folder/catalog.new"}) {
    const std::string copy = "COPY (SELECT 1 a, 1 k) TO '" + path + "' (PARTITION_BY k, OVERWRITE)";
    EXPECT_THAT(failure({"run", "-c", copy}), refused) << path;
  }
  EXPECT_EQ(names_in(db), files);
  output({"run", "--db", db, "-o", "folder/export.csv", "-c", "SELECT * FROM t"});
  EXPECT_EQ(content(db + "/export.csv"), "a\n7\n");

  // The database comes into being between the result and its taking the file's place.
  fs::create_directory("late");
  EXPECT_THAT(failure({"run", "--db", "late", "--format", "csv", "-o", "late/catalog", "-c",
                       "SELECT 1; CREATE TABLE t (a INT)"}),
              refused);
  output({"run", "--format", "csv", "-o", "catalog", "-c", "SELECT 1"});
  output({"run", "--format", "csv", "-o", "catalog", "-c", "SELECT 2"});
}

TEST_F(Output, AnInterruptLeavesNothingBehind) {
  for (const std::string target : {"'r.parquet'", "'r' (PARTITION_BY k)"}) {
    CommandProcess command(
        {"run", "--format", "jsonl", "-c", "SELECT 1 AS a; COPY (" + kEndless + ") TO " + target});
    command.read_line();
    std::this_thread::sleep_for(200ms);
    command.signal(SIGINT);
    EXPECT_EQ(command.finish().status, 130);
    EXPECT_THAT(names_in("."), ElementsAre());
  }
}

TEST_F(Output, AnInterruptLeavesNoneOfThousandsOfPartitions) {
  CommandProcess command(
      {"run", "-c",
       "COPY (SELECT id, id DIV 40 AS k FROM range(1000000)) TO 'r' (PARTITION_BY k)"});
  const auto has_thousands = [] {
    const Words drafts = names_in(".");
    return !drafts.empty() && names_in(drafts.front()).size() > 2000;
  };
  while (!has_thousands()) std::this_thread::sleep_for(10ms);
  const fs::path moved = fs::temp_directory_path() / names_in(".").front();
  command.signal(SIGINT);
  EXPECT_EQ(command.finish().status, 130);
  for (int waits = 0; waits < 6000 && (fs::exists(moved) || !fs::is_empty(".")); ++waits) {
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_THAT(names_in("."), ElementsAre());
  EXPECT_FALSE(fs::exists(moved));
}

TEST_F(Output, AnOpenDescriptorIsWrittenToAndNotReplaced) {
  const File log("log", O_WRONLY | O_CREAT);
  log.write("before\n");
  const Words arguments = {"run", "-c", "COPY (SELECT 1 AS a) TO '/dev/stderr' (FORMAT csv)"};
  EXPECT_EQ(CommandProcess(arguments, log.descriptor()).finish().status, 0);
  log.write("after\n");
  EXPECT_EQ(content("log"), "before\na\n1\nafter\n");
}

TEST_F(Output, ExplainWritesNoFile) {
  output({"explain", "-c", "COPY (SELECT 1) TO 'r.csv'; SELECT 2"});
  EXPECT_FALSE(fs::exists("r.csv"));
}

TEST_F(Output, LongWorkShowsABarOnATerminal) {
  const File terminal("/dev/ptmx", O_RDWR | O_NOCTTY);
  ASSERT_EQ(unlockpt(terminal.descriptor()), 0);
  const File screen(ptsname(terminal.descriptor()), O_WRONLY | O_NOCTTY);
  std::string shown;
  const auto read_until = [&](std::string_view ending) {
    pollfd waiting{terminal.descriptor(), POLLIN};
    for (char c = 0; !shown.ends_with(ending) && poll(&waiting, 1, 60'000) == 1; shown += c) {
      ASSERT_EQ(read(terminal.descriptor(), &c, 1), 1);
    }
  };

  CommandProcess command(
      {"run", "--threads", "1", "-c", "SELECT max(sqrt(id)) FROM range(1000000000000)"},
      screen.descriptor());
  read_until("\x1B[K");
  EXPECT_THAT(shown, ContainsRegex(R"(\[[# ]+\] +[0-9]+% +[0-9]+s  running)"));
  command.signal(SIGINT);
  EXPECT_EQ(command.finish().status, 130);
  read_until("\r\x1B[K");
  EXPECT_THAT(shown, EndsWith("\r\x1B[K"));
}

}  // namespace
}  // namespace sqlc
