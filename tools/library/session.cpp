#include "tools/library/session.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>

#include <array>
#include <functional>
#include <new>
#include <utility>

#include "frontend/binder/binder.h"
#include "frontend/parser/parser.h"
#include "frontend/parser/splitter.h"
#include "runtime/base/diagnostic.h"
#include "runtime/base/overloaded.h"
#include "runtime/functions/clock.h"
#include "runtime/functions/typing.h"
#include "tools/library/deep_stack.h"
#include "tools/library/session_state.h"
#include "tools/library/statement_runner.h"

namespace sqlc {
namespace {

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

}  // namespace

Span whole_statement(const Source& source) {
  const size_t begin = std::min(source.text.find_first_not_of(" \t\r\n"), source.text.size());
  return {&source, static_cast<uint32_t>(begin), static_cast<uint32_t>(source.text.size())};
}

logical::Query* query_of(bound::Statement& statement) {
  if (auto* select = std::get_if<bound::Select>(&statement)) return &select->query;
  if (auto* explain = std::get_if<bound::Explain>(&statement)) return &explain->query;
  return nullptr;
}

void Session::State::guarded(const Source& statement, const std::function<void()>& step) {
  guarded(whole_statement(statement), step);
}

void Session::State::guarded(Span place, const std::function<void()>& step) {
  on_deep_stack([&] { guarded_on_this_stack(place, step); });
}

void Session::State::guarded_on_this_stack(Span place, const std::function<void()>& step) {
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

syntax::Statement Session::State::parse_timed(const SourcePtr& source) {
  runner.timing() = {};
  const Stopwatch stopwatch(runner.timing().parse);
  return parse(substituted = variables.substitute(source));
}

bound::Statement Session::State::parse_and_bind(const SourcePtr& source) {
  return bind(parse_timed(source));
}

bound::Statement Session::State::bind(const syntax::Statement& tree) {
  const Stopwatch stopwatch(runner.timing().plan);
  const File pin = names.follow();
  bound::Statement statement = sqlc::bind(tree, catalog(), settings, parameters);
  // Another writer can change the catalog while this one waits for its turn, so bind again.
  if (makes_lasting_change(statement, catalog()) && names.begin_writing()) {
    statement = sqlc::bind(tree, catalog(), settings, parameters);
  }
  if (!plans_rows(statement)) report_misplaced(tree.hints);
  return statement;
}

void Session::State::report_misplaced(std::span<const WrittenHint> hints) const {
  for (const WrittenHint& hint : hints) {
    const std::string_view text = absl::StripAsciiWhitespace(hint.span.text());
    if (hint.place != WrittenHint::Place::kMisplaced || text.empty()) continue;
    const std::string message = fmt::format("hint {} is not used: misplaced hint", text);
    if (settings.strict_hints) throw Diagnostic(ErrorKind::kSyntax, hint.span, "{}", message);
    runner.warn(message, hint.span);
  }
}

std::optional<Result> Session::State::execute(bound::Statement statement) {
  const auto* assignment = std::get_if<bound::Set>(&statement);
  if (assignment == nullptr || !assignment->value)
    return run_statement(std::move(statement), names, settings, runner);
  set(assignment->name, *assignment->value, assignment->span);
  return std::nullopt;
}

void Session::State::execute(bound::Statement statement, const OpenWriter& open) {
  if (auto* select = std::get_if<bound::Select>(&statement)) {
    runner.stream(std::move(select->query), settings, open);
  } else if (const std::optional<Result> result = execute(std::move(statement))) {
    result->write_to(*open(result->schema()));
  }
}

void Session::State::set(std::string_view name, std::string_view value, Span span) {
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

}  // namespace sqlc
