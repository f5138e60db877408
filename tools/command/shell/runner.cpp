#include "tools/command/shell/runner.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>

#include "tools/command/shell/tokens.h"
#include "tools/command/signals.h"
#include "tools/command/streams.h"
#include "tools/command/terminal.h"

namespace sqlc::shell {

Runner::Runner(Connection& connection, ProgressBar& bar, const Arguments& arguments)
    : connection_(connection),
      bar_(bar),
      parameters_(arguments.parameters),
      display_{.format = arguments.print.format, .timer = arguments.timing} {
  if (terminal_width() == 0) display_.most_rows = 0;  // A file or a pipe gets all.
}

void Runner::run(const Sql& statement) {
  const std::vector<Token> tokens = tokenize_code(statement.text);
  const Token first = tokens.empty() ? Token() : tokens.front();
  if (first.is_any({"SELECT", "WITH", "FROM", "VALUES", "TABLE", "("})) last_query_ = statement;
  timed([&] {
    if (first.is("EXPLAIN") && display_.format == "table") return print_plan(statement);
    print(statement, first.is_any({"SHOW", "DESCRIBE", "DESC", "SET"}) ? 0 : display_.most_rows);
  });
}

void Runner::list(const Sql& statement) {
  throw_if_interrupted();
  bar_.during([&] { print(statement, 0); });
}

void Runner::timed(const std::function<void()>& work) {
  throw_if_interrupted();
  const auto start = std::chrono::steady_clock::now();
  bar_.during(work);
  if (!display_.timer) return;
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  write_message(fmt::format("Time: {:.2f} ms ({})", time.count(), describe(connection_.timing())));
}

void Runner::print(const Sql& statement, size_t most_rows) {
  const bool expands = display_.expanded && display_.format == "table";
  const PrintOptions options{.format = expands ? "line" : display_.format,
                             .width = display_.width > 0 ? display_.width : terminal_width(),
                             .rows = most_rows,
                             .colour = takes_colour(STDOUT_FILENO)};
  // A table is safe as it is. The other formats are for programs, and pass control characters on.
  const bool escapes = display_.format != "table" && terminal_width() > 0;
  const auto sink = [&](std::string_view text) { escapes ? write(printable(text)) : write(text); };
  connection_.print(statement, options, sink, parameters_);
}

// In a table, a plan would lose the ends of its lines.
void Runner::print_plan(const Sql& statement) {
  const Rows lines = connection_.execute(statement, parameters_);
  for (uint64_t row = 0; row < lines.size(); ++row) {
    write(printable(std::get<std::string>(lines.at(row, 0))) + '\n');
  }
}

void Runner::write(std::string_view text) {
  bar_.hide(/*for_good=*/true);
  // In pieces, since a terminal may take long over a block of rows.
  constexpr size_t kPieceBytes = 16384;
  while (!text.empty()) {
    throw_if_interrupted();
    const size_t size = std::min(text.find('\n', kPieceBytes), text.size() - 1) + 1;
    write_standard_output(text.substr(0, size));
    text.remove_prefix(size);
  }
}

}  // namespace sqlc::shell
