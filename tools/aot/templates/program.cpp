// The program that `sqlc compile --emit exe` adds a query to.

#include <fmt/ranges.h>
#include <getopt.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <functional>
#include <ranges>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/base/file.h"
#include "runtime/base/installation.h"
#include "runtime/compiled/input_files.h"
#include "runtime/compiled/interface.h"
#include "runtime/io/arrow_module.h"
#include "runtime/io/block_stream.h"
#include "tools/aot/templates/own_query.h"
#include "tools/formats/file_output.h"

namespace sqlc {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kSignalled = 128;

constexpr std::string_view kUsage = R"(Runs a query that sqlc {1} has compiled.
Usage: {0} [OPTIONS]

  --data [NAME=]PATH     A file as a table, or a folder of tables
  --param NAME=VALUE     The value of the parameter :NAME
  --format FORMAT        How the result prints: {3}
  -o FILE                Write the result to a file, in the format of its extension
  --threads N            Threads; the default is one for each core
  --memory-limit SIZE    Such as 4GB; the default is 80% of the memory
  --set NAME=VALUE       A setting, such as temp_directory

Example:
  {0} --data tables/ -o result.parquet

{2}
)";

constexpr auto kOptions = std::to_array<option>({
    {"data", required_argument, nullptr, 'd'},
    {"param", required_argument, nullptr, 'p'},
    {"format", required_argument, nullptr, 'f'},
    {"threads", required_argument, nullptr, 't'},
    {"memory-limit", required_argument, nullptr, 'm'},
    {"set", required_argument, nullptr, 's'},
    {"help", no_argument, nullptr, 'h'},
    {},
});

Activity activity;
std::atomic<int> fatal_signal = 0;

// Ends the process at once, unless it has to remove unfinished files first.
extern "C" void handle_signal(int signal) {
  if (!ScratchPath::any() || fatal_signal.exchange(signal) != 0) _exit(kSignalled + signal);
  activity.cancel();
}

void print(std::string_view text) { write_all(STDOUT_FILENO, "<stdout>", text); }

void report(const std::string& message) { std::fputs((message + '\n').c_str(), stderr); }

std::pair<std::string_view, std::string_view> split_assignment(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == text.npos) throw Diagnostic(ErrorKind::kSyntax, {}, "'{}' is not NAME=VALUE", text);
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::string format_names() {
  return fmt::to_string(fmt::join(std::views::keys(kPrintFormats), "|"));
}

OutputFormat format_named(std::string_view name) {
  if (const std::optional<OutputFormat> format = print_format_named(name)) return *format;
  throw Diagnostic(ErrorKind::kSyntax, {}, "'{}' is not {}", name, format_names());
}

class QueryProgram {
 public:
  // Gives a status if that is all there is to do.
  std::optional<int> take_arguments(int argc, char** argv) {
    try {
      for (int code = 0; (code = getopt_long(argc, argv, "ho:", kOptions.data(), nullptr)) != -1;) {
        if (code == '?') return wrong_usage();
        if (code == 'h') return print_help();
        take_option(code, optarg);
      }
      if (optind < argc)
        throw Diagnostic(ErrorKind::kSyntax, {}, "'{}' is no option", argv[optind]);
      if (output_path_) choose_destination(*output_path_);
      return std::nullopt;
    } catch (const Diagnostic& error) {
      report(fmt::format("{}: {}", program_invocation_name, error.what()));
      return wrong_usage();
    }
  }

  void run() {
    activity.restart(call_.settings().threads);
    const Activity::Scope scope(activity);
    memory_budget::configure(call_.settings());
    for (const auto& [name, text] : parameters_) call_.give_parameter(name, text);
    give_tables();
    call_.require_complete();

    const Schema& schema = query_.compiled.result;
    if (!destination_) {
      return write(*make_printer(schema, format_.value_or(OutputFormat::kTable), print));
    }
    FileOutput output(*destination_, call_.settings().memory_limit);
    write(*output.open(schema));
    output.commit();
  }

 private:
  static int wrong_usage() {
    report(fmt::format("Run '{} --help' for the usage.", program_invocation_name));
    return kWrongUsage;
  }

  int print_help() const {
    print(fmt::format(kUsage, program_invocation_name, version(),
                      fmt::join(describe_interface(query_.compiled), "\n"), format_names()));
    return 0;
  }

  void take_option(int code, std::string_view value) {
    switch (code) {
      case 'd':
        data_.emplace_back(value);
        return;
      case 'p':
        return parameters_.push_back(split_assignment(value));
      case 'f':
        format_ = format_named(value);
        return;
      case 'o':
        output_path_ = value;
        return;
      case 't':
        return set({"threads", value});
      case 'm':
        return set({"memory_limit", value});
      default:
        return set(split_assignment(value));
    }
  }

  void set(std::pair<std::string_view, std::string_view> setting) {
    const std::string warning = call_.settings().set(setting.first, setting.second);
    if (!warning.empty()) report("warning: " + warning);
  }

  void choose_destination(const std::string& path) {
    const auto format = format_of_file(path).or_else([&] { return format_; });
    if (!format) {
      throw Diagnostic(ErrorKind::kSyntax, {}, "'{}' tells no format, so it needs --format", path);
    }
    destination_ = Destination::of(path, {{"format", std::string(name_of(*format))}});
  }

  void give_tables() {
    std::optional<std::string> unused;
    for (const std::string& argument : data_) {
      bool is_used = false;
      for (const auto& [name, path] : find_data_tables(argument)) {
        const CompiledQuery::Input* input = query_.find_input(name);
        if (input != nullptr) call_.give_table(*input, open_input_files(*input, path));
        is_used |= input != nullptr;
      }
      if (!is_used) unused = argument;
    }
    for (const CompiledQuery::Input& input : query_.compiled.inputs) {
      if (call_.has_table(input) || !input.files) continue;
      // It may have been meant to take the place of these files.
      if (unused) {
        throw Diagnostic(ErrorKind::kBind, {}, "the query reads no table of '{}'", *unused)
            .advise(fmt::format("write --data {}=PATH", input.name));
      }
      call_.give_table(input, open_input_files(input));
    }
  }

  void write(BlockWriter& writer) {
    const Settings& settings = call_.settings();
    BlockStream stream(query_.compiled.result, writer, settings.threads, settings.memory_limit);
    call_.run(stream, activity);
    stream.finish();
  }

  const LoadedQuery& query_ = own_query();
  QueryCall call_{query_};
  std::vector<std::string> data_;
  std::vector<std::pair<std::string_view, std::string_view>> parameters_;
  std::optional<OutputFormat> format_;
  std::optional<std::string> output_path_;
  std::optional<Destination> destination_;
};

int run_program(int argc, char** argv) {
  std::signal(SIGINT, handle_signal);
  std::signal(SIGTERM, handle_signal);
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  ArrowModule::search_like_a_library();
  try {
    QueryProgram program;
    if (const std::optional<int> status = program.take_arguments(argc, argv)) return *status;
    program.run();
    return 0;
  } catch (const std::exception&) {
    if (fatal_signal != 0) return kSignalled + fatal_signal;
    report(describe_failure());
    return kFailure;
  }
}

}  // namespace
}  // namespace sqlc

int main(int argc, char** argv) { return sqlc::run_program(argc, argv); }
