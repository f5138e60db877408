#include "tools/aot/build.h"

#include <utility>

#include "codegen/ahead_of_time.h"
#include "frontend/binder/binder.h"
#include "frontend/parser/parser.h"
#include "optimizer/any_data.h"
#include "runtime/functions/clock.h"
#include "runtime/functions/parameters.h"
#include "tools/library/query_runner.h"

namespace sqlc {
namespace {

// The script's other statements have had to see the present time, so only now is it left open.
logical::Query bind_again(const LastQuery& last) {
  const typing::DeferredClock clock;
  std::vector<GivenParameter> defaults = last.parameters;
  for (GivenParameter& each : defaults) each.is_default = true;
  bound::Statement statement =
      sqlc::bind(parse(last.source), last.catalog, last.settings, defaults);
  if (auto* select = std::get_if<bound::Select>(&statement)) return std::move(select->query);
  return std::move(std::get<bound::Explain>(statement).query);
}

// Testing for NULLs costs a tight loop a third of its time, and most files say that they have none.
void specialise_for_no_nulls(CompiledQuery& compiled, const LastQuery& last) {
  const Stopwatch stopwatch(last.runner->timing().compile);
  logical::Query query = bind_again(last);
  for (const auto& model : replace_tables_by_models(query)) model->rule_out_nulls();
  const std::vector<ParameterPtr> parameters = query.parameters;
  Settings settings = last.settings;
  settings.strict_hints = false;  // The general plan has judged them.
  const PlannedQuery planned = optimize(std::move(query), settings, PlanFor::kAnyData);
  for (const ParameterPtr& each : parameters)
    compiled.parameters[each->index]->pinned |= each->pinned;
  WorkerPool workers(planned.settings.threads);
  add_plan_without_nulls(compiled, planned, workers);
}

}  // namespace

void compile_last_query(Session& session, std::span<const std::shared_ptr<const Source>> statements,
                        std::string_view processor,
                        const std::function<void(CompiledQuery, const Catalog&)>& use) {
  session.with_last_query(statements, [&](const LastQuery& last) {
    CompiledQuery compiled = last.runner->compile(bind_again(last), last.settings, processor);
    if (!compiled.inputs.empty()) specialise_for_no_nulls(compiled, last);
    use(std::move(compiled), last.catalog);
  });
}

std::string print_last_query(Session& session,
                             std::span<const std::shared_ptr<const Source>> statements,
                             CodeForm form, std::string_view processor) {
  std::string text;
  session.with_last_query(statements, [&](LastQuery last) {
    text = last.runner->print_code(std::move(last.query), last.settings, form, processor);
  });
  return text;
}

}  // namespace sqlc
