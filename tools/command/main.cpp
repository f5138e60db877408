#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "sqlc/sqlc.h"
#include "tools/command/arguments.h"
#include "tools/command/progress_bar.h"
#include "tools/command/shell/shell.h"
#include "tools/command/signals.h"
#include "tools/command/spark.h"
#include "tools/command/streams.h"

namespace sqlc {
namespace {

bool prints_to_file() {
  struct stat status{};
  return fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

// A statement that cannot be parsed counts as one, and fails in its turn.
bool may_have_result(const Sql& statement) {
  try {
    return returns_rows(statement);
  } catch (const Error&) {
    return true;
  }
}

class Command {
 public:
  explicit Command(Arguments arguments)
      : arguments_(std::move(arguments)),
        connection_(
            (arguments_.database.empty() ? Database() : Database(arguments_.database)).connect()) {
    connection_.on_warning(std::bind_front(&Command::warn, this));
  }

  ExitStatus run() {
    if (report_failure([&] { return apply_settings(); }) != ExitStatus::kSuccess) {
      return ExitStatus::kUsage;
    }
    set_running_connection(&connection_);
    const absl::Cleanup leave = [] { set_running_connection(nullptr); };
    for (const std::string& data : arguments_.data) connection_.add_data(data);

    if (arguments_.action == Action::kAdvise) return advise();
    if (arguments_.action == Action::kShell) {
      run_shell(connection_, bar_, arguments_);
    } else if (arguments_.action == Action::kImport) {
      bar_.during([&] { connection_.import(arguments_.imports, arguments_.replace); });
    } else if (arguments_.action != Action::kRun) {
      study_last_query();
    } else if (!arguments_.output_path.empty()) {
      run_into_file();
    } else {
      read_scripts([&](const Sql& statement) { run_and_print(statement); });
    }
    return ExitStatus::kSuccess;
  }

 private:
  ExitStatus apply_settings() {
    for (const auto& [name, value] : arguments_.settings) connection_.set(name, value);
    return ExitStatus::kSuccess;
  }

  // The last result streams into the file, so the scripts are read first to see which that is.
  void run_into_file() {
    const std::string& path = arguments_.output_path;
    std::vector<Sql> statements;
    read_scripts([&](const Sql& statement) { statements.push_back(statement); });
    const auto last = std::ranges::find_last_if(statements, may_have_result);
    std::optional<Draft> draft;
    for (const Sql& statement : statements) {
      if (!last.empty() && &statement == &last.front()) {
        run_statement([&] {
          draft =
              connection_.write(statement, path, arguments_.output_format, arguments_.parameters);
        });
      } else {
        run_and_print(statement);
      }
    }
    if (!draft)
      throw Error(Error::Kind::kIo, fmt::format("there is no result to write to '{}'", path));
    draft->commit();
  }

  void run_and_print(const Sql& statement) {
    // Markdown would take two tables that touch for one.
    bool needs_gap = has_printed_ && arguments_.print.format == "markdown";
    const auto sink = [&](std::string_view text) {
      if (!prints_to_file_) bar_.hide(/*for_good=*/true);  // A pipe too may end on the screen.
      if (std::exchange(needs_gap, false)) write_standard_output("\n");
      write_standard_output(text);
      has_printed_ = true;
    };
    run_statement(
        [&] { connection_.print(statement, arguments_.print, sink, arguments_.parameters); });
  }

  void run_statement(const std::function<void()>& statement) {
    bar_.during(statement);
    throw_if_interrupted();
    report_timing();
  }

  void study_last_query() {
    const Script script = whole_script();
    const Parameters& parameters = arguments_.parameters;
    const Action action = arguments_.action;
    std::string text;
    Tuning tuning;
    bar_.during([&] {
      if (action == Action::kExplain)
        text = connection_.explain(script, arguments_.explain, parameters);
      if (action == Action::kCompile)
        text = connection_.compile(script, arguments_.compile, parameters);
      if (action == Action::kInspect) text = connection_.inspect(script, parameters);
      if (action == Action::kTune) tuning = connection_.tune(script, arguments_.tune, parameters);
      if (action == Action::kBuild) connection_.build(script, arguments_.build, parameters);
    });
    if (action == Action::kTune) {
      write_output(arguments_.output_path, tuning.sql);
      write_message(absl::StripTrailingAsciiWhitespace(tuning.evidence));
    } else if (action != Action::kBuild) {
      write_output(arguments_.output_path, text);
    }
    report_timing();
  }

  // It fails if there are findings, other than those that `--fix` has mended.
  ExitStatus advise() {
    const Advice advice = connection_.advise(whole_script(), arguments_.ignored_rules);
    const Rows& findings = arguments_.fix ? advice.remaining : advice.findings;
    std::string report = arguments_.fix ? advice.remaining_report : advice.report;
    if (arguments_.print.format != "table") report = findings.to_string(arguments_.print);
    write_output(arguments_.output_path, arguments_.fix ? advice.fixed : report);
    if (findings.size() == 0) return ExitStatus::kSuccess;
    if (arguments_.fix) write_message(absl::StripSuffix(report, "\n"));
    return ExitStatus::kFailure;
  }

  void read_scripts(const StatementHandler& handle) const {
    for (const ScriptArgument& script : arguments_.scripts) read_statements(script, handle);
  }

  Script whole_script() const {
    Script script;
    for (const ScriptArgument& part : arguments_.scripts) script.parts.push_back(read_script(part));
    return script;
  }

  void warn(std::string_view warning) {
    bar_.hide(/*for_good=*/false);
    write_diagnostic(warning);
  }

  void report_timing() {
    if (arguments_.timing) write_message(describe(connection_.timing()));
  }

  Arguments arguments_;
  Connection connection_;
  ProgressBar bar_{connection_};
  bool prints_to_file_ = prints_to_file();
  bool has_printed_ = false;
};

}  // namespace
}  // namespace sqlc

int main(int argc, char** argv) {
  sqlc::handle_signals();
  const sqlc::ExitStatus ending = sqlc::report_failure([&] {
    auto parsed = sqlc::parse_arguments(argc, argv);
    if (const auto* status = std::get_if<sqlc::ExitStatus>(&parsed)) return *status;
    auto& arguments = std::get<sqlc::Arguments>(parsed);
    if (!arguments.spark_master.empty()) sqlc::run_on_spark(arguments);
    return sqlc::Command(std::move(arguments)).run();
  });
  sqlc::end_if_signalled();
  return std::to_underlying(ending);
}
