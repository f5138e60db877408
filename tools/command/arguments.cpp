#include "tools/command/arguments.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>

namespace sqlc {
namespace {

using Words = std::vector<std::string>;

// By the name of the command.
constexpr std::pair<std::string_view, const char*> kExamples[] = {
    {"sqlc", R"(sqlc --data tables/
sqlc run -c "SELECT count(*) FROM 'orders.parquet'"
sqlc explain --data tables/ report.sql
sqlc run --help)"},
    {"run", R"(sqlc run -c "SELECT count(*) FROM 'orders.parquet'"
sqlc run --data tables/ --format csv report.sql
sqlc run --db shop --param year=2025 -o report.parquet report.sql)"},
    {"explain", R"(sqlc explain --analyze --data tables/ report.sql
sqlc explain --style shape --db shop report.sql)"},
    {"compile", R"(sqlc compile --emit asm --data tables/ report.sql
sqlc compile --emit exe --data tables/ -o report report.sql)"},
    {"tune", R"(sqlc tune --budget 30 --data tables/ -o tuned.sql report.sql
sqlc tune --for spark --scale 1000 --data sample/ report.sql)"},
    {"advise", R"(sqlc advise --data tables/ report.sql
sqlc advise --fix -o mended.sql report.sql)"},
    {"inspect", "sqlc inspect --data tables/ -o report.html report.sql"},
    {"import", R"(sqlc import --db shop tables/
sqlc import --db shop --replace orders=new_orders.parquet)"},
};

// An option that may repeat, and whose values take effect in the order of the command line.
CLI::Option* add_option(CLI::App& app, const char* name, const std::string& value_name,
                        const char* help, const std::function<void(const std::string&)>& take) {
  return app.add_option_function(name, take, help)->type_name(value_name)->trigger_on_parse();
}

CLI::Option* add_choice(CLI::App& app, const char* name, const char* help, const Words& choices,
                        auto& chosen) {
  const std::string listed = fmt::to_string(fmt::join(choices, "|"));
  return add_option(app, name, listed, help, [=, &chosen](const std::string& word) {
    if (!std::ranges::contains(choices, word)) {
      throw CLI::ValidationError(name, fmt::format("'{}' is not {}", word, listed));
    }
    chosen = word;
  });
}

void add_amount(CLI::App& app, const char* name, const char* value_name, const char* help,
                double& amount) {
  add_option(app, name, value_name, help, [&amount, name](const std::string& text) {
    if (!absl::SimpleAtod(text, &amount) || !std::isfinite(amount) || amount <= 0) {
      throw CLI::ValidationError(name, fmt::format("'{}' is not a number above 0", text));
    }
  });
}

std::pair<std::string, std::string> split_assignment(const char* option, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) {
    throw CLI::ValidationError(option, fmt::format("'{}' is not NAME=VALUE", text));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", fmt::format("sqlc {}", library_version()));
    app_.require_subcommand(0, 1);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      return fmt::format("sqlc: {}\nRun 'sqlc --help' for the usage.\n", error.what());
    });

    add_run_options(add_command(Action::kRun, "run", "Run statements and print their results"));

    CLI::App& explain =
        add_command(Action::kExplain, "explain", "Print the plan of the last query");
    add_choice(explain, "--style", "How the plan prints", words_of(Vocabulary::kPlanStyles),
               arguments_.explain.style);
    explain.add_flag("--analyze", arguments_.explain.analyze, "Run it, and show rows and times");
    add_output_option(explain, "Write the plan to a file");
    add_spark_option(explain, "Show the stages that run on that Spark cluster");

    add_compile_command();
    add_tune_command();
    add_advise_command();

    CLI::App& inspect =
        add_command(Action::kInspect, "inspect", "Run the last query, and write a page about it");
    add_output_option(inspect, "Write the page to a file, such as q.html");

    CLI::App& import = *app_.add_subcommand("import", "Store files as tables of a database");
    import.callback([this] { arguments_.action = Action::kImport; });
    import.add_option("paths", arguments_.imports, "Files and folders, as for --data")
        ->type_name("[NAME=]PATH")
        ->required();
    add_database_option(import);
    import.add_flag("--replace", arguments_.replace, "Replace tables of the same names");
    add_setting_options(import);

    add_session_options(app_);
    add_run_options(app_);

    for (const auto& [name, examples] : kExamples) {
      CLI::App& command = name == app_.get_name() ? app_ : *app_.get_subcommand(std::string(name));
      command.footer(std::string("Examples:\n") + examples);
    }
  }

  std::variant<Arguments, ExitStatus> parse(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
      complete();
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? ExitStatus::kSuccess : ExitStatus::kUsage;
    }
    return arguments_;
  }

 private:
  CLI::App& add_command(Action action, const char* name, const char* help) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.callback([this, action] { arguments_.action = action; });
    add_option(command, "files", "FILE", "Files of SQL; - or none reads standard input",
               [this](const std::string& path) {
                 using enum ScriptArgument::Kind;
                 arguments_.scripts.push_back({path == "-" ? kStandardInput : kFile, path});
               })
        ->allow_extra_args();
    add_session_options(command);
    return command;
  }

  void add_compile_command() {
    CLI::App& compile = add_command(Action::kCompile, "compile",
                                    "Print the last query at a stage, or build it ahead of time");
    Words stages = words_of(Vocabulary::kStages);
    stages.append_range(words_of(Vocabulary::kBuildKinds));
    add_choice(compile, "--emit", "The stage", stages, arguments_.compile.stage)->required();
    add_output_option(compile, "The file to write");
    add_option(compile, "--cpu", "NAME", "The processor: native, x86-64, x86-64-v3, znver4, ...",
               [this](const std::string& name) {
                 try {
                   check_processor(arguments_.compile.processor = name);
                 } catch (const Error& error) {
                   throw CLI::ValidationError("--cpu", error.what());
                 }
               });
    compile.add_flag("--bundle", arguments_.build.bundle,
                     "Copy the libraries that obj, shared or exe need beside it");
  }

  void complete_compile_command() {
    BuildOptions& build = arguments_.build;
    if (!std::ranges::contains(words_of(Vocabulary::kBuildKinds), arguments_.compile.stage)) {
      if (build.bundle) throw CLI::ValidationError("--bundle", "it is for obj, shared and exe");
      return;
    }
    if (arguments_.output_path.empty()) throw CLI::RequiredError("-o");
    arguments_.action = Action::kBuild;
    build.kind = arguments_.compile.stage;
    build.path = arguments_.output_path;
    if (!arguments_.compile.processor.empty()) build.processor = arguments_.compile.processor;
  }

  void add_tune_command() {
    CLI::App& tune = add_command(Action::kTune, "tune",
                                 "Try plans, and print the last query with the best hints");
    add_choice(tune, "--for", "The engine that is to run it", words_of(Vocabulary::kEngines),
               arguments_.tune.engine);
    add_amount(tune, "--budget", "SECONDS", "The most time to spend; the default is 10",
               arguments_.tune.budget_seconds);
    add_amount(tune, "--scale", "N", "For another engine: the real data is N times as large",
               arguments_.tune.scale);
    add_output_option(tune, "Write the query to a file");
  }

  void add_advise_command() {
    CLI::App& advise =
        add_command(Action::kAdvise, "advise", "Report what is slow or wrong in a script");
    advise.add_flag("--fix", arguments_.fix,
                    "Print the script after the rewrites that keep its results");
    add_option(
        advise, "--ignore", "RULE,...", "Rules to leave out", [this](const std::string& list) {
          const Words rules = words_of(Vocabulary::kAdviceRules);
          for (const std::string_view rule : absl::StrSplit(list, ',')) {
            if (!std::ranges::contains(rules, rule)) {
              throw CLI::ValidationError(
                  "--ignore", fmt::format("'{}' is not one of {}", rule, fmt::join(rules, ", ")));
            }
            arguments_.ignored_rules.emplace_back(rule);
          }
        });
    add_choice(advise, "--format", "How findings print", words_of(Vocabulary::kPrintFormats),
               format_);
    add_output_option(advise, "Write the findings, or the fixed script, to a file");
  }

  void add_session_options(CLI::App& app) {
    add_option(app, "-c", "SQL", "Statements to run", [this](const std::string& sql) {
      arguments_.scripts.push_back({ScriptArgument::Kind::kText, sql});
    });
    add_option(app, "--data", "[NAME=]PATH", "A file as a table, or a folder of tables",
               [this](const std::string& path) { arguments_.data.push_back(path); });
    add_option(app, "--param", "NAME=VALUE", "The value of :NAME; the nth ? is named n",
               [this](const std::string& text) {
                 const auto [name, value] = split_assignment("--param", text);
                 arguments_.parameters.set(name, Untyped{value});
               });
    add_database_option(app);
    add_setting_options(app);
    app.add_flag_callback(
        "--strict-hints", [this] { set("strict_hints", "true"); },
        "Fail a statement if one of its hints is not used");
    app.add_flag("--timing", arguments_.timing, "Print each statement's times on standard error");
  }

  void add_database_option(CLI::App& app) {
    add_option(app, "--db", "DIR", "The stored database; without it, tables live in memory",
               [this](const std::string& folder) {
                 if (folder.empty()) throw CLI::ValidationError("--db", "the name is empty");
                 arguments_.database = folder;
               });
  }

  void add_setting_options(CLI::App& app) {
    add_option(app, "--threads", "N", "Threads; the default is one for each core",
               [this](const std::string& count) { set("threads", count); });
    add_option(app, "--memory-limit", "SIZE", "Such as 4GB; the default is 80% of the memory",
               [this](const std::string& size) { set("memory_limit", size); });
    add_option(app, "--set", "NAME=VALUE", "A setting; the statement SET lists them",
               [this](const std::string& text) {
                 const auto [name, value] = split_assignment("--set", text);
                 set(name, value);
               });
  }

  void add_run_options(CLI::App& app) {
    add_choice(app, "--format", "How results print", words_of(Vocabulary::kPrintFormats), format_);
    add_output_option(app, "Write the last result to a file, in the format of its extension");
    add_spark_option(app, "Run the queries on that Spark cluster");
  }

  void add_spark_option(CLI::App& app, const char* help) {
    add_option(app, "--spark", "MASTER", help, [this](const std::string& master) {
      if (master.empty()) throw CLI::ValidationError("--spark", "the master is empty");
      arguments_.spark_master = master;
    });
  }

  void add_output_option(CLI::App& app, const char* help) {
    add_option(app, "-o", "FILE", help, [this](const std::string& path) {
      if (path.empty()) throw CLI::ValidationError("-o", "the file's name is empty");
      arguments_.output_path = path;
    });
  }

  void set(const std::string& name, const std::string& value) {
    arguments_.settings.emplace_back(absl::StripAsciiWhitespace(name), value);
  }

  // Only these two write SQL, which may well take the script's place.
  void refuse_to_replace_script() const {
    if (arguments_.action == Action::kTune || arguments_.fix) return;
    for (const auto& [kind, path] : arguments_.scripts) {
      std::error_code absent;
      if (kind == ScriptArgument::Kind::kFile &&
          std::filesystem::equivalent(path, arguments_.output_path, absent)) {
        throw CLI::ValidationError("-o", fmt::format("'{}' is one of the scripts", path));
      }
    }
  }

  void complete() {
    if (arguments_.action == Action::kImport && arguments_.database.empty()) {
      throw CLI::RequiredError("--db");
    }
    if (arguments_.action == Action::kCompile) complete_compile_command();
    if (arguments_.scripts.empty()) {
      if (app_.get_subcommands().empty() && arguments_.output_path.empty() &&
          isatty(STDIN_FILENO) != 0) {
        arguments_.action = Action::kShell;
      }
      arguments_.scripts.emplace_back();
    }
    refuse_to_replace_script();
    if (format_) arguments_.print.format = *format_;
    const bool on_spark = !arguments_.spark_master.empty();
    if (on_spark && arguments_.action != Action::kRun && arguments_.action != Action::kExplain) {
      throw CLI::ValidationError("--spark", "it is for 'sqlc run' and 'sqlc explain'");
    }
    // Spark's tasks write a folder of Parquet files.
    if (on_spark && arguments_.output_path.ends_with('/') && !format_) return;
    if (arguments_.action == Action::kRun && !arguments_.output_path.empty()) {
      arguments_.output_format = output_format(arguments_.output_path);
    }
  }

  std::string output_format(const std::string& path) const {
    if (std::optional<std::string> implied = format_of_path(path)) return *std::move(implied);
    if (format_) return *format_;
    throw CLI::ValidationError(
        "-o", fmt::format("'{}' does not end in .parquet, .csv, .tsv, .jsonl, .json, .md or .txt, "
                          "so it needs --format",
                          path));
  }

  CLI::App app_{"Compiles SQL to machine code and runs it. Without a command, it is a shell.",
                "sqlc"};
  Arguments arguments_;
  std::optional<std::string> format_;
};

}  // namespace

std::variant<Arguments, ExitStatus> parse_arguments(int argc, char** argv) {
  return CommandLine().parse(argc, argv);
}

}  // namespace sqlc
