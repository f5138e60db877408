#include "tools/command/shell/shell.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "tools/command/shell/commands.h"
#include "tools/command/shell/completion.h"
#include "tools/command/shell/runner.h"
#include "tools/command/shell/statement_buffer.h"
#include "tools/command/signals.h"
#include "tools/command/streams.h"
#include "tools/command/terminal.h"

namespace sqlc {
namespace shell {
namespace {

constexpr const char* kInputName = "<stdin>";
constexpr int kMostNestedFiles = 32;

// What people type who do not know the commands yet.
bool is_bare_command(std::string_view line) {
  line = absl::StripSuffix(absl::StripAsciiWhitespace(line), ";");
  return line == "help" || line == "quit" || line == "exit";
}

class Shell {
 public:
  Shell(Connection& connection, ProgressBar& bar, const Arguments& arguments)
      : runner_(connection, bar, arguments),
        editor_(open_editor(std::bind_front(&Shell::complete, this))) {
    connection.on_warning([this, &bar](std::string_view warning) {
      if (is_completing_) return;
      bar.hide(/*for_good=*/false);
      write_diagnostic(warning);
    });
  }

  void run() {
    write_message(fmt::format("sqlc {}. Type \\? for help, and \\q to leave.", library_version()));
    for (std::string lines; !quits_;) {
      // Errors count lines from the start of what was typed.
      if (!typed_.inside_statement()) typed_ = StatementBuffer(kInputName);
      const auto outcome = editor_->read(typed_.inside_statement() ? "  ... " : "sqlc> ", lines);
      forget_interrupt();
      if (outcome != LineEditor::Outcome::kLine) {
        take_typed();
        quits_ = outcome == LineEditor::Outcome::kEnd;
        continue;
      }
      for (const std::string_view line : absl::StrSplit(lines, '\n')) {
        if (!was_interrupted() && !quits_) take_line(line);
      }
      if (was_interrupted()) take_typed();
    }
  }

 private:
  void take_line(std::string_view line) {
    const bool is_bare = !typed_.inside_statement() && is_bare_command(line);
    if (is_bare || typed_.is_command(line)) {
      editor_->remember(std::string(line));
      const std::string command =
          (is_bare ? "." : "") + std::string(absl::StripAsciiWhitespace(line));
      return attempt([&] { run_command(command, context([this] { return take_typed(); })); });
    }
    const std::vector<Sql> statements = typed_.add(line);
    if (!statements.empty() && !typed_.inside_statement()) remember_typed();
    for (const Sql& statement : statements) {
      if (!was_interrupted()) attempt([&] { runner_.run(statement); });
    }
  }

  static void attempt(const std::function<void()>& action) {
    report_failure([&] {
      action();
      return ExitStatus::kSuccess;
    });
    end_if_signalled();
  }

  void remember_typed() {
    editor_->remember(std::string(absl::StripTrailingAsciiWhitespace(typed_.text())));
  }

  // What is given up stays in the history.
  std::optional<Sql> take_typed() {
    if (typed_.inside_statement()) remember_typed();
    return typed_.take_unfinished();
  }

  Context context(std::function<std::optional<Sql>()> take_unfinished) {
    return {runner_, std::bind_front(&Shell::run_file, this), std::move(take_unfinished), quits_};
  }

  // As a script does, it stops at the first failure.
  void run_file(const std::string& path) {
    if (nested_files_ == kMostNestedFiles) {
      throw Error(Error::Kind::kLimit,
                  fmt::format("'{}' is read within {} other files", path, kMostNestedFiles));
    }
    ++nested_files_;
    const absl::Cleanup leave = [this] { --nested_files_; };

    const Sql script = read_script({ScriptArgument::Kind::kFile, path});
    StatementBuffer buffer(path);
    for (const std::string_view line : absl::StrSplit(script.text, '\n')) {
      const bool is_command = buffer.is_command(line);
      if (is_command) run_command(line, context([&] { return buffer.take_unfinished(); }));
      if (quits_) return;
      for (const Sql& statement : buffer.add(is_command ? "" : line)) runner_.run(statement);
    }
    if (const std::optional<Sql> last = buffer.take_unfinished()) runner_.run(*last);
  }

  Completions complete(std::string_view line, size_t cursor) {
    is_completing_ = true;
    const absl::Cleanup leave = [this] { is_completing_ = false; };
    forget_interrupt();
    try {
      if (typed_.is_command(line.substr(0, cursor))) {
        return complete_command(runner_.connection(), line, cursor);
      }
      const std::string earlier = typed_.inside_statement() ? typed_.text() : "";
      Completions completions =
          complete_sql(runner_.connection(), earlier + std::string(line), earlier.size() + cursor);
      if (completions.start < earlier.size()) return {};
      completions.start -= earlier.size();
      return completions;
    } catch (const std::exception&) {
      return {};  // It could not pass through libedit.
    }
  }

  Runner runner_;
  std::unique_ptr<LineEditor> editor_;
  StatementBuffer typed_{kInputName};
  int nested_files_ = 0;
  bool is_completing_ = false;
  bool quits_ = false;
};

}  // namespace
}  // namespace shell

void run_shell(Connection& connection, ProgressBar& bar, const Arguments& arguments) {
  survive_interrupts();
  const absl::Cleanup leave = [&] {
    connection.on_warning([](std::string_view) {});
    restore_terminal();
  };
  shell::Shell(connection, bar, arguments).run();
}

}  // namespace sqlc
