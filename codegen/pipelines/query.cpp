#include "codegen/pipelines/query.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "codegen/llvm/debug_info.h"
#include "runtime/execution/support.h"

namespace sqlc::codegen {
namespace {

// Table names are the user's text, and this becomes a symbol.
std::string as_symbol(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
}

}  // namespace

Query::Query(const physical::Plan& plan, const Settings& settings, GeneratorOptions options)
    : plan(plan),
      settings(settings),
      options(std::move(options)),
      narrator(this->options.narrate ? std::make_unique<Narrator>(plan) : nullptr),
      producing(plan.node_count) {
  result_.program.node_count = plan.node_count;
  worker_state = add_state(WorkerSpec{});
}

StateId Query::add_state(StateSpec spec, std::vector<StateId> needs) {
  result_.program.states.push_back({std::move(spec), std::move(needs)});
  return static_cast<StateId>(result_.program.states.size() - 1);
}

StateId Query::add_array(SharedBytes array) {
  const auto [entry, is_new] = arrays_.try_emplace({array.bytes.data(), array.bytes.size()});
  if (is_new) entry->second = add_state(ConstantSpec{std::move(array)});
  return entry->second;
}

FunctionId Query::add_function(Pipeline& pipeline, double expected_rows, Emit emit) {
  const size_t number = result_.functions.size();
  if (narrator) narrator->begin_function(pipeline, static_cast<FunctionId>(number), producing);
  const RawValue entry = pipeline.define_entry(emit);
  const std::string symbol = as_symbol(fmt::format("p{}_{}", number + 1, pipeline.name_));
  result_.functions.push_back({pipeline.finish(entry, symbol), expected_rows});
  if (narrator) {
    attach_source(*result_.functions.back().module, narrator->end_function(symbol).file_name());
  }
  result_.program.functions.push_back({pipeline.states_});
  return static_cast<FunctionId>(number);
}

std::pair<FunctionId, std::vector<StateId>> Query::add_function(std::string name,
                                                                double expected_rows, Emit emit) {
  Pipeline pipeline(*this, std::move(name));
  const FunctionId function = add_function(pipeline, expected_rows, emit);
  return {function, pipeline.states_};
}

void Query::add_pipeline(std::string name, StateId source, double expected_rows, Emit emit) {
  using Schedule = RunPipeline::Schedule;
  Pipeline pipeline(*this, std::move(name));
  RunPipeline run{source, add_function(pipeline, expected_rows, emit)};
  if (pipeline.has_limit) {
    run.schedule = pipeline.has_ordered_source ? Schedule::kInOrder : Schedule::kFirstTaskAlone;
  }
  if (narrator) narrator->number_step(next_step());
  result_.program.steps.push_back({run, pipeline.sink_node_});
}

void Query::add_step(decltype(Program::Step::action) action, const physical::Node& node,
                     std::string_view doing) {
  if (narrator) narrator->add_step(next_step(), node, doing);
  result_.program.steps.push_back({action, node.id});
}

GeneratedQuery Query::finish() && {
  if (narrator) result_.listing = std::move(*narrator).finish();
  return std::move(result_);
}

Pipeline::Pipeline(Query& query, std::string name)
    : Builder(query.options.narrate), query(query), name_(std::move(name)) {}

// Views are numbered within the function, so that pipelines of one shape have the same code.
Val<void*> Pipeline::address_of(StateId state) {
  const auto [index, is_new] = view_indexes_.try_emplace(state, states_.size());
  if (is_new) states_.push_back(state);
  Val<void*>& view = loaded_views_[{views().raw(), state}];
  if (view.raw() == nullptr) view = at_entry([&] { return (views() + index->second).read(); });
  return view;
}

void Pipeline::fail_if(Val<bool> condition, Span span, std::string message) {
  if_then(
      condition,
      [&] {
        const StateId error =
            query.add_state(ConstantSpec{PossibleError{span, std::move(message)}});
        call(SQLC_RUNTIME_FN(sqlc_raise), worker(), view<const PossibleError>(error));
        require(constant(false));
      },
      Odds::kUnlikely);
}

void Pipeline::stop_if_cancelled() {
  const auto flag = at_entry([&] { return worker()[&Worker::cancelled].read(); });
  exit_if(flag.as<const bool*>().load(Access::kShared), Status::kEnough);
}

void Pipeline::stop_if_limit_is_met() {
  for (const auto& is_met : query.limits_met) exit_if(is_met(*this), Status::kEnough);
}

RawValue Pipeline::define_drain(std::string_view name, Body body) {
  // Its place is taken first, because the body defines the drains that follow it.
  const size_t place = drains_.size();
  drains_.emplace_back();
  const RawValue drain = define(name, body);
  return drains_[place] = drain;
}

void Pipeline::ends_in(std::string_view sink, const physical::Node& node) {
  name_ += fmt::format("_to_{}", sink);
  sink_node_ = node.id;
}

RawValue Pipeline::define_entry(Query::Emit emit) {
  const RawValue source = define("source", [&] { emit(*this); });
  if (drains_.empty()) return source;

  // Rows that have passed a LIMIT may still wait in a buffer, so only a failure skips the rest.
  return define("entry", [&] {
    Val<bool> enough = constant(false);
    drains_.insert(drains_.begin(), source);
    for (const RawValue function : drains_) {
      const Val<Status> status = call_defined(function);
      exit_if(status == Status::kFailed, status);
      enough = enough | (status == Status::kEnough);
    }
    exit_if(enough, Status::kEnough);
  });
}

}  // namespace sqlc::codegen
