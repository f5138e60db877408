// How a Session runs prepared statements, and keeps their plans.

#include <ranges>
#include <utility>

#include "tools/library/deep_stack.h"
#include "tools/library/session_state.h"

namespace sqlc {
namespace {

// The rows of an INSERT ... VALUES, if it is one.
logical::Values* appended_constants(bound::Statement& statement) {
  auto* write = std::get_if<bound::WriteTable>(&statement);
  if (write == nullptr || !write->append_to || !write->rows) return nullptr;
  return write->rows->root->as<logical::Values>();
}

}  // namespace

void Session::State::drop_stale_plans() {
  if (std::exchange(changes_seen, names.changes()) != names.changes()) drop_plans();
}

void Session::State::drop_plans() {
  for (const auto& each : std::exchange(with_plans, {})) {
    if (const auto statement = each.lock()) statement->forget_plans();
  }
}

const syntax::Statement& Session::State::current_tree(PreparedStatement& statement) {
  if (!std::exchange(statement.is_new, false)) runner.timing() = {};  // Parsing counts once.
  if (variables.substitute(statement.source)->text != statement.tree.source->text) {
    statement.tree = parse_timed(statement.source);
  }
  return statement.tree;
}

std::optional<ArrowResult> Session::State::execute(PreparedStatement& prepared) {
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

std::optional<ArrowResult> Session::State::repeat(PreparedStatement& prepared,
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

void Session::State::execute_many(PreparedStatement& prepared, size_t times,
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

}  // namespace sqlc
