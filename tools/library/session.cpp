#include "tools/library/session.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include <array>
#include <functional>
#include <new>
#include <ranges>
#include <utility>

#include "frontend/binder/binder.h"
#include "frontend/logical/print.h"
#include "frontend/parser/parser.h"
#include "frontend/parser/splitter.h"
#include "runtime/base/diagnostic.h"
#include "runtime/base/overloaded.h"
#include "runtime/functions/typing.h"
#include "runtime/io/files.h"
#include "tools/inspector/inspector.h"
#include "tools/library/deep_stack.h"
#include "tools/library/file_table.h"
#include "tools/library/query_runner.h"
#include "tools/library/session_catalog.h"
#include "tools/library/statement_runner.h"
#include "tools/library/variables.h"

namespace sqlc {
namespace {

using SourcePtr = std::shared_ptr<const Source>;

// The place of an error that has none of its own.
Span whole_statement(const Source& source) {
  const size_t begin = std::min(source.text.find_first_not_of(" \t\r\n"), source.text.size());
  return {&source, static_cast<uint32_t>(begin), static_cast<uint32_t>(source.text.size())};
}

logical::Query* query_of(bound::Statement& statement) {
  if (auto* select = std::get_if<bound::Select>(&statement)) return &select->query;
  if (auto* explain = std::get_if<bound::Explain>(&statement)) return &explain->query;
  return nullptr;
}

bool plans_rows(bound::Statement& statement) {
  if (const auto* write = std::get_if<bound::WriteTable>(&statement))
    return write->rows.has_value();
  return query_of(statement) != nullptr || std::holds_alternative<bound::Copy>(statement);
}

// Whether it changes a name that is not temporary.
bool makes_lasting_change(const bound::Statement& statement, const Catalog& catalog) {
  return std::visit(
      Overloaded{
          [](const bound::WriteTable& write) { return !write.temporary; },
          [](const bound::CreateView& create) { return !create.temporary; },
          [&](const bound::Drop& drop) { return !catalog.find(drop.name)->temporary; },
          [](const bound::CreateDatabase&) { return true; },
          [](const bound::DropDatabase&) { return true; },
          [](const auto&) { return false; },
      },
      statement);
}

// The rows of an INSERT ... VALUES, if it is one.
logical::Values* appended_constants(bound::Statement& statement) {
  auto* write = std::get_if<bound::WriteTable>(&statement);
  if (write == nullptr || !write->append_to || !write->rows) return nullptr;
  return write->rows->root->as<logical::Values>();
}

void require_new_names(std::span<const NamedPath> tables, Catalog catalog, const char* advice) {
  for (const auto& [name, path] : tables) {
    if (catalog.find(name) != nullptr) {
      throw Diagnostic(ErrorKind::kIo, {}, "'{}' would be a second table named '{}'", path, name)
          .advise(advice);
    }
    catalog.put({.name = name});
  }
}

std::string join_lines(const std::vector<std::string>& lines) {
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace

class Session::State {
 public:
  State(WarningHandler warn, std::shared_ptr<SharedCatalog> catalog,
        std::shared_ptr<Compiler> compiler)
      : names(std::move(catalog)), runner(std::move(warn), std::move(compiler)) {}

  // Runs a step of a statement. What it throws leaves as a Diagnostic with a place, or Cancelled.
  void guarded(const Source& statement, const std::function<void()>& step) {
    guarded(whole_statement(statement), step);
  }

  void guarded(Span place, const std::function<void()>& step) {
    on_deep_stack([&] { guarded_on_this_stack(place, step); });
  }

  void guarded_on_this_stack(Span place, const std::function<void()>& step) {
    runner.begin_statement(settings);
    const absl::Cleanup ending = [this] {
      names.end_writing();
      drop_stale_plans();
      runner.end_statement();
    };
    try {
      if (in_call && interrupted) throw Cancelled();
      const Activity::Scope scope(runner.activity());
      const typing::StatementClock clock;
      step();
    } catch (Diagnostic& error) {
      error.locate_if_missing(place);
      throw;
    } catch (const Cancelled&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw Diagnostic(ErrorKind::kLimit, place, "out of memory");
    } catch (const std::exception& error) {
      throw Diagnostic(ErrorKind::kInternal, place, "{}", error.what())
          .advise("this is a bug in sqlc");
    }
  }

  syntax::Statement parse_timed(const SourcePtr& source) {
    runner.timing() = {};
    const Stopwatch stopwatch(runner.timing().parse);
    return parse(substituted = variables.substitute(source));
  }

  bound::Statement parse_and_bind(const SourcePtr& source) { return bind(parse_timed(source)); }

  bound::Statement bind(const syntax::Statement& tree) {
    const Stopwatch stopwatch(runner.timing().plan);
    const File pin = names.follow();
    bound::Statement statement = sqlc::bind(tree, catalog(), settings, parameters);
    // Others may have written until it became this session's turn.
    if (makes_lasting_change(statement, catalog()) && names.begin_writing()) {
      statement = sqlc::bind(tree, catalog(), settings, parameters);
    }
    if (!plans_rows(statement)) report_misplaced(tree.hints);
    return statement;
  }

  // For a statement that is not planned. The other hints of a view are judged when it is used.
  void report_misplaced(std::span<const WrittenHint> hints) const {
    for (const WrittenHint& hint : hints) {
      const std::string_view text = absl::StripAsciiWhitespace(hint.span.text());
      if (hint.place != WrittenHint::Place::kMisplaced || text.empty()) continue;
      const std::string message = fmt::format("hint {} is not used: misplaced hint", text);
      if (settings.strict_hints) throw Diagnostic(ErrorKind::kSyntax, hint.span, "{}", message);
      runner.warn(message, hint.span);
    }
  }

  std::optional<Result> execute(bound::Statement statement) {
    const auto* assignment = std::get_if<bound::Set>(&statement);
    if (assignment == nullptr || !assignment->value)
      return run_statement(std::move(statement), names, settings, runner);
    set(assignment->name, *assignment->value, assignment->span);
    return std::nullopt;
  }

  void execute(bound::Statement statement, const OpenWriter& open) {
    if (auto* select = std::get_if<bound::Select>(&statement)) {
      runner.stream(std::move(select->query), settings, open);
    } else if (const std::optional<Result> result = execute(std::move(statement))) {
      result->write_to(*open(result->schema()));
    }
  }

  // Plans hold versions of tables, so they go as soon as those may have been replaced.
  void drop_stale_plans() {
    if (std::exchange(changes_seen, names.changes()) != names.changes()) drop_plans();
  }

  void drop_plans() {
    for (const auto& each : std::exchange(with_plans, {})) {
      if (const auto statement = each.lock()) statement->forget_plans();
    }
  }

  // Variables may have been set since it was parsed.
  const syntax::Statement& current_tree(PreparedStatement& statement) {
    if (!std::exchange(statement.is_new, false)) runner.timing() = {};  // Parsing counts once.
    if (variables.substitute(statement.source)->text != statement.tree.source->text) {
      statement.tree = parse_timed(statement.source);
    }
    return statement.tree;
  }

  std::optional<ArrowResult> execute(PreparedStatement& prepared) {
    const syntax::Statement& tree = current_tree(prepared);
    const bool has_types = prepared.values_from(parameters).has_value();
    bound::Statement statement = bind(tree);
    auto* select = std::get_if<bound::Select>(&statement);
    if (select == nullptr) return execute(std::move(statement)).transform(&Result::to_arrow);

    const bool lasts = has_types && !select->query.is_momentary;
    KeptPlan plan = runner.prepare(std::move(select->query), settings);
    ArrowResult result = runner.collect(plan, {});
    drop_stale_plans();
    if (lasts && prepared.keep(std::move(plan))) {
      std::erase_if(with_plans, [](const auto& each) { return each.expired(); });
      with_plans.push_back(prepared.weak_from_this());
    }
    return result;
  }

  std::optional<ArrowResult> repeat(PreparedStatement& prepared,
                                    std::span<const GivenParameter> given) {
    const File pin = names.follow();
    drop_stale_plans();
    const std::optional<std::vector<Value>> values = prepared.values_from(given);
    KeptPlan* plan = values ? prepared.find_plan(*values) : nullptr;
    if (plan == nullptr) return std::nullopt;
    runner.timing() = {};
    std::optional<ArrowResult> result;
    const auto run_plan = [&] {
      const Activity::Scope scope(runner.activity());
      result = runner.collect(*plan, *values);
    };
    try {
      plan->stack_bytes() <= free_stack_bytes() ? run_plan() : on_deep_stack(run_plan);
    } catch (const Diagnostic& error) {
      // A formula of the parameters is computed even if no row needs it.
      if (error.kind() != ErrorKind::kRuntime || values->empty()) throw;
    }
    return result;
  }

  void execute_many(PreparedStatement& prepared, size_t times,
                    const std::function<std::vector<GivenParameter>(size_t)>& given) {
    const syntax::Statement& tree = current_tree(prepared);
    std::optional<bound::Statement> gathered;
    for (size_t i = 0; i < times; ++i) {
      runner.activity().check_cancelled();
      parameters = given(i);
      prepared.values_from(parameters);
      bound::Statement statement = bind(tree);
      logical::Values* added = appended_constants(statement);
      if (added != nullptr && gathered) {
        appended_constants(*gathered)->rows.append_range(std::views::as_rvalue(added->rows));
      } else if (added != nullptr) {
        gathered = std::move(statement);
      } else {
        execute(std::move(statement));
      }
    }
    if (gathered) execute(*std::move(gathered));
  }

  void set(std::string_view name, std::string_view value, Span span) {
    drop_plans();
    if (variables.set(name, value)) return;
    try {
      const std::string warning = settings.set(name, value);
      if (!warning.empty()) runner.warn(warning, span);
    } catch (Diagnostic& error) {
      error.locate_if_missing(span);
      throw;
    }
  }

  std::string show(logical::Query query, const Settings& query_settings, QueryView view) {
    if (const auto* form = std::get_if<CodeForm>(&view)) {
      return runner.print_code(std::move(query), query_settings, *form);
    }
    const auto* request = std::get_if<ExplainRequest>(&view);
    if (request == nullptr && std::get<PlanStage>(view) == PlanStage::kLogical) {
      return logical::print(query);
    }
    return join_lines(runner.explain(std::move(query), query_settings,
                                     request != nullptr ? *request : ExplainRequest{}));
  }

  // Nothing is run, so the tables need not exist.
  std::string show_last_syntax(std::span<const SourcePtr> statements) {
    std::string query;
    std::string other;  // For a script without a query.
    for (const SourcePtr& source : statements) {
      guarded(*source, [&] {
        const syntax::Statement tree = parse_timed(source);
        const bool is_query =
            tree.root.kind == syntax::Kind::kQuery || tree.root.kind == syntax::Kind::kExplain;
        (is_query ? query : other) = syntax::print(tree);
      });
    }
    return query.empty() ? other : query;
  }

  const Catalog& catalog() const { return names.current(); }

  SessionCatalog names;
  Settings settings;
  Variables variables;
  std::vector<GivenParameter> parameters;
  SourcePtr substituted;  // The present statement, which the places of errors point into.
  QueryRunner runner;
  std::vector<std::weak_ptr<PreparedStatement>> with_plans;
  uint64_t changes_seen = 0;
  bool in_call = false;
  std::atomic<bool> interrupted = false;  // Since that call began.
};

Session::Call::Call(Session& session) : session_(session) {
  session.state_->interrupted = false;
  session.state_->in_call = true;
}

Session::Call::~Call() { session_.state_->in_call = false; }

Session::Session(WarningHandler warn, std::shared_ptr<SharedCatalog> catalog,
                 std::shared_ptr<Compiler> compiler)
    : state_(std::make_unique<State>(std::move(warn), std::move(catalog), std::move(compiler))) {}

Session::~Session() = default;

const Settings& Session::settings() const { return state_->settings; }

const Timing& Session::timing() const { return state_->runner.timing(); }

std::optional<uint64_t> Session::changed_rows() const { return state_->runner.changed_rows(); }

Progress Session::progress() const { return state_->runner.activity().progress(); }

void Session::interrupt() noexcept {
  state_->interrupted = true;
  state_->runner.activity().cancel();
}

void Session::set(std::string_view name, std::string_view value) { state_->set(name, value, {}); }

void Session::set_parameters(std::vector<GivenParameter> parameters) {
  state_->parameters = std::move(parameters);
}

void Session::add_table(const std::string& name, std::shared_ptr<const Table> table) {
  state_->names.follow();  // Another connection may have dropped the current database.
  state_->names.change(/*temporary=*/true, [&](Catalog& catalog) {
    catalog.drop(Catalog::full_name(Catalog::kSessionDatabase, name));  // A view would hide it.
    catalog.put({.name = Catalog::full_name(catalog.current_database(), name),
                 .table = std::move(table),
                 .temporary = true});
  });
  state_->drop_stale_plans();
}

std::vector<std::string> Session::table_names() {
  state_->names.follow();
  std::vector<std::string> names = state_->catalog().names();
  const std::string hidden = Catalog::full_name(Catalog::kSessionDatabase, "");
  for (std::string& name : names) {
    if (name.starts_with(hidden) && state_->catalog().find(name)->view)
      name.erase(0, hidden.size());
  }
  return names;
}

Schema Session::schema_of(const std::string& table) {
  // A table that is named after a file may have a dot of its own.
  const size_t dot = table.find('.');
  const auto quoted = [](std::string_view name) {
    return "`" + absl::StrReplaceAll(name, {{"`", "``"}}) + "`";
  };
  const bool is_qualified =
      dot != table.npos && state_->catalog().has_database(table.substr(0, dot));
  const auto source = std::make_shared<const Source>(
      "<sqlc>", "DESCRIBE " + (is_qualified ? quoted(table.substr(0, dot)) + "." +
                                                  quoted(table.substr(dot + 1))
                                            : quoted(table)));
  Schema schema;
  state_->guarded(*source,
                  [&] { schema = std::get<bound::Describe>(state_->bind(parse(source))).schema; });
  return schema;
}

std::shared_ptr<PreparedStatement> Session::prepare(const SourcePtr& statement) {
  std::shared_ptr<PreparedStatement> prepared;
  state_->guarded(*statement, [&] {
    prepared = std::make_shared<PreparedStatement>(statement, state_->parse_timed(statement));
  });
  return prepared;
}

std::optional<ArrowResult> Session::execute(PreparedStatement& statement,
                                            std::vector<GivenParameter> given) {
  set_parameters(std::move(given));
  std::optional<ArrowResult> result;
  state_->guarded(*statement.source, [&] { result = state_->execute(statement); });
  return result;
}

std::optional<ArrowResult> Session::repeat(PreparedStatement& statement,
                                           std::span<const GivenParameter> given) {
  if (!statement.has_plans()) return std::nullopt;
  std::optional<ArrowResult> result;
  state_->guarded_on_this_stack(whole_statement(*statement.source),
                                [&] { result = state_->repeat(statement, given); });
  return result;
}

void Session::execute_many(PreparedStatement& statement, size_t times,
                           const std::function<std::vector<GivenParameter>(size_t)>& given) {
  state_->guarded(*statement.source, [&] { state_->execute_many(statement, times, given); });
}

void Session::add_data(const std::string& argument) {
  std::vector<NamedPath> tables = find_data_tables(argument);
  state_->names.follow();
  for (NamedPath& table : tables)
    table.name = Catalog::full_name(state_->catalog().current_database(), table.name);
  require_new_names(tables, state_->catalog(), "name it with NAME=PATH");
  state_->names.change(/*temporary=*/true, [&](Catalog& catalog) {
    for (const auto& [name, path] : tables) {
      catalog.put({.name = name, .table = open_files_lazily(path), .temporary = true});
    }
  });
}

void Session::import(std::span<const std::string> arguments, bool replace) {
  std::vector<NamedPath> tables;
  for (const std::string& argument : arguments) tables.append_range(find_data_tables(argument));
  state_->guarded(Span{}, [&] {
    state_->names.begin_writing();
    require_new_names(tables, {}, "name it with NAME=PATH");
    if (!replace) {
      require_new_names(tables, state_->catalog(), "name it with NAME=PATH, or give --replace");
    }
    for (const NamedPath& table : tables) state_->execute(import_statement(table, settings()));
  });
}

bool Session::has_result(const SourcePtr& statement) {
  using enum syntax::Kind;
  bool found = false;
  on_deep_stack([&] {
    const syntax::Node root = parse(statement).root;
    found = std::ranges::contains(
                std::array{kQuery, kExplain, kDescribe, kShowTables, kShowDatabases}, root.kind) ||
            (root.kind == kSet && root.children.empty());
  });
  return found;
}

void Session::execute(const SourcePtr& statement, const OpenWriter& open) {
  state_->guarded(*statement, [&] { state_->execute(state_->parse_and_bind(statement), open); });
}

std::optional<Result> Session::execute(const SourcePtr& statement) {
  std::optional<Result> result;
  state_->guarded(*statement, [&] { result = state_->execute(state_->parse_and_bind(statement)); });
  return result;
}

std::optional<Result> Session::execute(std::string_view script) {
  StatementSplitter splitter("<sql>");
  splitter.feed(script);
  splitter.finish();
  std::optional<Result> result;
  on_deep_stack([&] {
    while (const SourcePtr statement = splitter.next()) result = execute(statement);
  });
  return result;
}

std::string Session::show_last_query(std::span<const SourcePtr> statements, QueryView view) {
  if (const auto* stage = std::get_if<PlanStage>(&view);
      stage != nullptr && *stage == PlanStage::kSyntax) {
    return state_->show_last_syntax(statements);
  }

  std::string text;
  with_last_query(statements, [&](LastQuery last) {
    text = std::holds_alternative<InspectRequest>(view)
               ? inspect(std::move(last))
               : state_->show(std::move(last.query), last.settings, view);
  });
  return text;
}

std::vector<advice::Review> Session::advise(std::span<const Source> scripts,
                                            const std::vector<std::string>& ignored_rules) {
  std::vector<advice::Review> reviews;
  state_->guarded(Span{}, [&] {
    const File pin = state_->names.follow();
    advice::Advisor advisor(state_->catalog(), settings(), ignored_rules);
    for (const Source& script : scripts)
      reviews.push_back(advisor.review(script.name, script.text));
  });
  return reviews;
}

void Session::with_last_query(std::span<const SourcePtr> statements,
                              const std::function<void(LastQuery)>& study) {
  const auto find_and_study = [&] {
    // A bound query holds the versions of its tables, so later statements cannot disturb it.
    std::optional<LastQuery> last;
    Timing its_timing;
    for (const SourcePtr& source : statements) {
      state_->guarded(*source, [&] {
        bound::Statement statement = state_->parse_and_bind(source);
        if (logical::Query* query = query_of(statement)) {
          last = {state_->substituted, std::move(*query), state_->catalog(),
                  settings(),          &state_->runner,   state_->parameters};
          its_timing = timing();
        } else if (!std::holds_alternative<bound::Copy>(statement)) {
          state_->execute(std::move(statement));
        }
      });
    }
    if (!last) throw Diagnostic(ErrorKind::kBind, {}, "there is no query to show");
    state_->runner.timing() = its_timing;
    const SourcePtr source = last->source;
    state_->guarded(*source, [&] { study(*std::move(last)); });
  };
  const absl::Cleanup restore = [&, settings = settings(), variables = state_->variables] {
    state_->settings = settings;
    state_->variables = variables;
  };
  state_->names.rehearse([&] { on_deep_stack(find_and_study); });
}

}  // namespace sqlc
