// How a Session looks at queries and scripts instead of running them.

#include <absl/cleanup/cleanup.h>
#include <fmt/ranges.h>

#include <utility>

#include "frontend/logical/print.h"
#include "tools/library/deep_stack.h"
#include "tools/library/last_query.h"
#include "tools/library/session_state.h"

namespace sqlc {
namespace {

std::string join_lines(const std::vector<std::string>& lines) {
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace

std::string Session::State::show(logical::Query query, const Settings& query_settings,
                                 QueryView view) {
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

std::string Session::State::show_last_syntax(std::span<const SourcePtr> statements) {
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
