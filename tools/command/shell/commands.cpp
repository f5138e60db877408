#include "tools/command/shell/commands.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "sqlc/files.h"
#include "tools/command/shell/completion.h"
#include "tools/command/shell/tokens.h"
#include "tools/command/streams.h"
#include "tools/command/terminal.h"

namespace sqlc::shell {
namespace {

using Words = std::vector<std::string>;

template <typename... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  throw Error(Error::Kind::kSyntax, fmt::format(format, std::forward<Values>(values)...));
}

void show(std::string_view text) { write_standard_output(printable(text)); }

// What follows a command's name, which the command takes piece by piece.
class Operands {
 public:
  explicit Operands(std::string_view text) : rest_(absl::StripAsciiWhitespace(text)) {
    absl::ConsumeSuffix(&rest_, ";");
  }

  bool empty() const { return rest_.empty(); }
  std::string take_rest() { return std::string(std::exchange(rest_, "")); }

  // Quotes keep spaces in it.
  std::string take_word(std::string_view what) {
    if (empty()) refuse("expected {}", what);
    const bool is_quoted = rest_[0] == '\'' || rest_[0] == '"';
    const size_t end = is_quoted ? rest_.find(rest_[0], 1) : rest_.find_first_of(" \t");
    if (is_quoted && end == std::string_view::npos) refuse("{} lacks its closing quote", rest_);
    const std::string word(rest_.substr(0, end).substr(is_quoted ? 1 : 0));
    rest_ = end < rest_.size() ? absl::StripAsciiWhitespace(rest_.substr(end + 1)) : "";
    return word;
  }

  std::string take_last_word(std::string_view what) {
    std::string word = take_word(what);
    expect_end();
    return word;
  }

  std::optional<std::string> take_if_among(const Words& choices) {
    if (!std::ranges::contains(choices, rest_.substr(0, rest_.find_first_of(" \t")))) return {};
    return take_word("");
  }

  std::string take_choice(const Words& choices) {
    std::optional<std::string> choice = take_if_among(choices);
    if (!choice) refuse("expected {}", fmt::join(choices, "|"));
    expect_end();
    return *std::move(choice);
  }

  size_t take_count() {
    const std::string word = take_last_word("a number");
    size_t count = 0;
    if (!absl::SimpleAtoi(word, &count)) refuse("'{}' is not a number from 0 up", word);
    return count;
  }

  void expect_end() const {
    if (!empty()) refuse("unexpected '{}'", rest_);
  }

 private:
  std::string_view rest_;
};

void toggle(bool& setting, std::string_view name, Operands& operands) {
  setting = operands.empty() ? !setting : operands.take_choice({"on", "off"}) == "on";
  write_message(fmt::format("{} is {}.", name, setting ? "on" : "off"));
}

Sql chosen_query(const Context& context, Operands& operands) {
  if (!operands.empty()) return {operands.take_rest(), "<stdin>"};
  if (std::optional<Sql> unfinished = context.take_unfinished()) return *std::move(unfinished);
  if (!context.runner.last_query()) refuse("expected a query, since none has run yet");
  return *context.runner.last_query();
}

// Returns what `look` makes of the query in the operands, or else of the last one.
template <typename Look>
auto study(const Context& context, Operands& operands, const Look& look) {
  Runner& runner = context.runner;
  const Script script = chosen_query(context, operands);
  std::invoke_result_t<Look, Connection&, Script, Parameters> outcome;
  runner.timed([&] { outcome = look(runner.connection(), script, runner.parameters()); });
  return outcome;
}

void list_tables(const Context& context, Operands& operands) {
  context.runner.list(operands.empty() ? "SHOW TABLES" : "SHOW TABLES IN " + operands.take_rest());
}

void describe_table(const Context& context, Operands& operands) {
  if (operands.empty()) return list_tables(context, operands);
  context.runner.list(Sql("DESCRIBE " + operands.take_rest(), "<stdin>"));
}

void describe_tables(const Context& context, Operands& operands) {
  if (!operands.empty()) return describe_table(context, operands);
  for (const std::string& table : names_shown(context.runner.connection(), "SHOW TABLES")) {
    show(spell_name(table) + '\n');
    context.runner.list("DESCRIBE " + spell_name(table));
  }
}

void list_databases(const Context& context, Operands& operands) {
  operands.expect_end();
  context.runner.list("SHOW DATABASES");
}

void list_functions(const Context& /*context*/, Operands& operands) {
  const std::string part = operands.take_rest();
  Words names = words_of(Vocabulary::kFunctions);
  std::erase_if(names,
                [&](const std::string& name) { return !absl::StrContainsIgnoreCase(name, part); });
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  std::string line;
  for (const std::string& name : names) {
    if (!line.empty() && line.size() + name.size() >= terminal_width()) {
      show(std::exchange(line, "") + '\n');
    }
    line += (line.empty() ? "" : " ") + name;
  }
  if (!line.empty()) show(line + '\n');
}

void add_data(const Context& context, Operands& operands) {
  context.runner.connection().add_data(operands.take_last_word("a file or a folder"));
}

template <bool kAnalyze>
void show_plan(const Context& context, Operands& operands) {
  ExplainOptions options{.analyze = kAnalyze};
  options.style = operands.take_if_among(words_of(Vocabulary::kPlanStyles)).value_or(options.style);
  show(study(context, operands, [&](Connection& connection, const auto& query, const auto& values) {
    return connection.explain(query, options, values);
  }));
}

void show_code(const Context& context, Operands& operands) {
  CompileOptions options;
  options.stage = operands.take_if_among(words_of(Vocabulary::kStages)).value_or(options.stage);
  show(study(context, operands, [&](Connection& connection, const auto& query, const auto& values) {
    return connection.compile(query, options, values);
  }));
}

void inspect(const Context& context, Operands& operands) {
  const std::string path = operands.take_word("a file, such as q.html");
  if (!path.ends_with(".html")) refuse("'{}' does not end in .html", path);
  replace_file(path, study(context, operands, std::mem_fn(&Connection::inspect)));
  write_message(fmt::format("Wrote {}.", printable(path)));
}

void tune(const Context& context, Operands& operands) {
  const Tuning tuning =
      study(context, operands, [](Connection& connection, const auto& query, const auto& values) {
        return connection.tune(query, {}, values);
      });
  write_message(printable(absl::StripTrailingAsciiWhitespace(tuning.evidence)));
  show(tuning.sql);
}

void advise(const Context& context, Operands& operands) {
  const Advice advice =
      study(context, operands, [](Connection& connection, const auto& query, const auto&) {
        return connection.advise(query);
      });
  advice.findings.size() > 0 ? show(advice.report) : write_message("No findings.");
}

void set_mode(const Context& context, Operands& operands) {
  const std::string mode = operands.take_choice(words_of(Vocabulary::kPrintFormats));
  Display& display = context.runner.display();
  display.expanded = mode == "line";
  display.format = display.expanded ? "table" : mode;
}

void set_expanded(const Context& context, Operands& operands) {
  toggle(context.runner.display().expanded, "Expanded display", operands);
}

void set_timer(const Context& context, Operands& operands) {
  toggle(context.runner.display().timer, "The timer", operands);
}

template <size_t Display::* kLimit>
void set_limit(const Context& context, Operands& operands) {
  context.runner.display().*kLimit = operands.take_count();
}

void run_file(const Context& context, Operands& operands) {
  context.run_file(operands.take_last_word("a file"));
}

void go(const Context& context, Operands& operands) {
  operands.expect_end();
  context.runner.run(chosen_query(context, operands));
}

void reset(const Context& context, Operands& operands) {
  operands.expect_end();
  context.take_unfinished();
}

void quit(const Context& context, Operands& operands) {
  operands.expect_end();
  context.quits = true;
}

void show_help(const Context& context, Operands& operands);

struct Command {
  std::string_view names;     // As the help spells them. Either prefix works for each.
  std::string_view operands;  // These also decide what is completed.
  std::string_view summary;
  void (*run)(const Context&, Operands&);
};

constexpr Command kCommands[] = {
    {"\\dt .tables", "[DATABASE]", "list the tables and views", list_tables},
    {"\\d .describe", "[TABLE]", "show a table's columns", describe_table},
    {".schema", "[TABLE]", "show the columns of one table, or of all", describe_tables},
    {"\\l .databases", "", "list the databases", list_databases},
    {"\\df .functions", "[TEXT]", "list the functions whose names hold the text", list_functions},
    {".data", "PATH", "add a file or a folder of tables, as --data does", add_data},
    {".plan", "[STYLE] [QUERY]", "show the plan", show_plan<false>},
    {".analyze", "[STYLE] [QUERY]", "run it, and show the plan with rows and times",
     show_plan<true>},
    {".code", "[STAGE] [QUERY]", "show the code: pipelines, llvm, llvm-opt or asm", show_code},
    {".inspect", "PATH [QUERY]", "run it, and write the inspector's page", inspect},
    {".tune", "[QUERY]", "try plans, and show it with the best hints", tune},
    {".advise", "[QUERY]", "report what is slow or wrong in it", advise},
    {".mode", "MODE", "table, line, csv, tsv, json, jsonl or markdown", set_mode},
    {"\\x", "[on|off]", "show a line for each value", set_expanded},
    {".maxrows", "N", "the rows that a table shows; 0 is all", set_limit<&Display::most_rows>},
    {".maxwidth", "N", "the width of a table; 0 is the terminal's", set_limit<&Display::width>},
    {"\\timing .timer", "[on|off]", "show each statement's time", set_timer},
    {"\\i .read", "PATH", "run a file's statements and commands", run_file},
    {"\\g", "", "run what has been typed, or the last query", go},
    {"\\r", "", "forget what has been typed", reset},
    {"\\? \\h .help", "", "show this", show_help},
    {"\\q .quit .exit", "", "leave, as Ctrl-D does", quit},
};

void show_help(const Context& /*context*/, Operands& /*operands*/) {
  std::string text;
  for (const Command& command : kCommands) {
    text += fmt::format("{:<26}{}\n", fmt::format("{} {}", command.names, command.operands),
                        command.summary);
  }
  show(text + R"(
Every command takes \ or a dot. Without a QUERY, it is the last one.
A statement ends with a semicolon. Tab completes, Ctrl-R searches the history,
and Ctrl-C stops a statement. For example:
  SELECT count(*) FROM 'orders.parquet';
  .code asm
)");
}

const Command* find_command(std::string_view word) {
  for (const Command& command : kCommands) {
    for (const std::string_view name : absl::StrSplit(command.names, ' ')) {
      if (name.substr(1) == word.substr(1)) return &command;
    }
  }
  return nullptr;
}

std::string_view first_word(std::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  return line.substr(0, line.find_first_of(" \t\r;"));
}

// Completes the text from `start` on as if `lead` came before it.
Completions complete_after(std::string_view lead, Connection& connection, std::string_view line,
                           size_t start, size_t cursor) {
  const std::string sql = std::string(lead).append(line.substr(start));
  Completions completions = complete_sql(connection, sql, lead.size() + cursor - start);
  completions.start += start - lead.size();
  return completions;
}

}  // namespace

void run_command(std::string_view line, const Context& context) {
  const std::string_view word = first_word(line);
  const Command* command = find_command(word);
  if (command == nullptr) refuse("there is no command {}; \\? lists them", word);
  Operands operands({word.end(), line.end()});
  command->run(context, operands);
}

Completions complete_command(Connection& connection, std::string_view line, size_t cursor) {
  const std::string_view head = line.substr(0, cursor);
  const std::string_view word = first_word(head);
  const size_t start = head.find_last_of(" \t") + 1;
  const size_t operands_start = word.end() - line.begin();
  if (operands_start == cursor) {
    Words names;
    for (const Command& command : kCommands) {
      for (const std::string_view name : absl::StrSplit(command.names, ' ')) {
        names.push_back(word[0] + std::string(name.substr(1)));
      }
    }
    return complete_choice(names, head, start);
  }

  const Command* command = find_command(word);
  if (command == nullptr) return {};
  const std::string_view operands = command->operands;
  if (operands == "[TABLE]")
    return complete_after("DESC", connection, line, operands_start, cursor);
  if (operands == "[DATABASE]")
    return complete_after("USE", connection, line, operands_start, cursor);
  if (head.find_first_not_of(" \t", operands_start) >= start) {
    if (operands.starts_with("PATH")) return complete_path(head, start);
    Words choices;
    if (operands == "MODE") choices = words_of(Vocabulary::kPrintFormats);
    if (operands == "[on|off]") choices = {"on", "off"};
    if (operands.starts_with("[STYLE]")) choices = words_of(Vocabulary::kPlanStyles);
    if (operands.starts_with("[STAGE]")) choices = words_of(Vocabulary::kStages);
    if (Completions chosen = complete_choice(choices, head, start); !chosen.words.empty())
      return chosen;
  }
  if (!operands.ends_with("[QUERY]")) return {};
  return complete_after("", connection, line, operands_start, cursor);
}

}  // namespace sqlc::shell
