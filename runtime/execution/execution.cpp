#include "runtime/execution/execution.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/base/overloaded.h"
#include "runtime/execution/cancelled_run.h"
#include "runtime/execution/states/row_store.h"
#include "runtime/scheduler/activity.h"
#include "runtime/storage/claims.h"

namespace sqlc {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t kMostRecursionRounds = 100'000;
// A BatchPosition's part holds the step above these bits, and the task in them.
constexpr unsigned kTaskBits = 40;

const std::atomic<bool> kNeverCancelled = false;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void confirm_claims(const Program& program) {
  for (const Program::State& state : program.states) {
    const auto* scan = std::get_if<ScanSpec>(&state.spec);
    if (scan == nullptr || scan->claims == nullptr) continue;
    try {
      scan->claims->confirm();
    } catch (Diagnostic& error) {
      error.locate_if_missing(scan->span);
      throw;
    }
  }
}

}  // namespace

Execution::Execution(const Program& program, MachineCode& code, WorkerPool& pool, BatchSink& sink,
                     ExecutionOptions options)
    : program_(program),
      code_(code),
      pool_(pool),
      sink_(sink),
      morsel_rows_(options.morsel_rows),
      parameters_(options.parameters),
      timeline_(options.timeline),
      workers_(pool.size()),
      states_(program.states.size()),
      bindings_(pool.size(), std::vector<Binding>(program.functions.size())),
      rounds_(program.steps.size()) {
  for (uint32_t index = 0; Worker& worker : workers_) {
    worker.index = index++;
    worker.cancelled = options.cancelled != nullptr ? options.cancelled : &kNeverCancelled;
  }
}

Profile Execution::run() {
  Profile profile{.operators = std::vector<OperatorProfile>(program_.node_count)};
  const std::vector<std::vector<StateId>> ending = last_uses();
  const Clock::time_point start = Clock::now();
  const uint64_t spilled_before = memory_budget::spilled_bytes();

  confirm_claims(program_);
  for (size_t index = 0; index < program_.steps.size();) {
    const Clock::time_point step_start = Clock::now();
    end_idling();
    size_t next = 0;
    try {
      next = run_step(index);
    } catch (const Cancelled&) {
      for (const auto& unfinished : states_) {
        if (unfinished) unfinished->report(profile);
      }
      profile.run_seconds = seconds_since(start);
      throw CancelledRun(std::move(profile));
    }
    if (next > index) {
      for (const StateId id : ending[index]) {
        state(id).report(profile);
        states_[std::to_underlying(id)].reset();
      }
    }
    profile.operators[program_.steps[index].node].seconds += seconds_since(step_start);
    end_work();
    index = next;
  }
  profile.spilled_bytes = memory_budget::spilled_bytes() - spilled_before;
  return profile;
}

// Returns the step to run next.
size_t Execution::run_step(size_t index) {
  const Program::Step& step = program_.steps[index];
  check_cancelled();
  step_ = index;
  ++steps_run_;
  Activity::current().begin("running", index + 1, program_.steps.size());
  for (const StateId id : states_of(step)) {
    const auto slot = std::to_underlying(id);
    if (!states_[slot]) states_[slot] = make_state(program_.states[slot].spec, *this);
  }

  size_t next = index + 1;
  std::visit(Overloaded{
                 [&](const RunPipeline& pipeline) {
                   PipelineRun run(*this, pipeline);
                   state(pipeline.source).read(run);
                 },
                 [&](const FinishState& finish) {
                   state(finish.state).finish();
                   if (timeline_ != nullptr)
                     timeline_->outcomes[step_] = state(finish.state).outcome();
                 },
                 [&](const RepeatWhileRows& repeat) {
                   if (static_cast<const RowStore&>(state(repeat.rows)).empty()) {
                     rounds_[index] = 0;
                   } else if (++rounds_[index] > kMostRecursionRounds) {
                     throw Diagnostic(ErrorKind::kLimit, repeat.span,
                                      "the recursion has not ended after {} rounds",
                                      kMostRecursionRounds);
                   } else {
                     next = repeat.first_step;
                   }
                 },
             },
             step.action);
  return next;
}

std::vector<StateId> Execution::states_of(const Program::Step& step) const {
  std::vector<StateId> used =
      std::visit(Overloaded{
                     [&](const RunPipeline& pipeline) {
                       std::vector<StateId> states =
                           program_.functions[std::to_underlying(pipeline.function)].states;
                       states.push_back(pipeline.source);
                       return states;
                     },
                     [](const FinishState& finish) { return std::vector{finish.state}; },
                     [](const RepeatWhileRows& repeat) { return std::vector{repeat.rows}; },
                 },
                 step.action);
  for (size_t i = 0; i < used.size(); ++i) {
    used.append_range(program_.states[std::to_underlying(used[i])].needs);
  }
  return used;
}

// For each step, the states that end with it. One that is used only inside a loop is made anew in
// each round, and one from before the loop lasts through it.
std::vector<std::vector<StateId>> Execution::last_uses() const {
  constexpr size_t kUnused = std::numeric_limits<size_t>::max();
  std::vector<size_t> first(states_.size(), kUnused);
  std::vector<size_t> last(states_.size());
  for (size_t index = 0; index < program_.steps.size(); ++index) {
    for (const StateId id : states_of(program_.steps[index])) {
      first[std::to_underlying(id)] = std::min(first[std::to_underlying(id)], index);
      last[std::to_underlying(id)] = index;
    }
    if (const auto* loop = std::get_if<RepeatWhileRows>(&program_.steps[index].action)) {
      for (size_t id = 0; id < states_.size(); ++id) {
        if (first[id] < loop->first_step && last[id] >= loop->first_step) last[id] = index;
      }
    }
  }

  std::vector<std::vector<StateId>> ending(program_.steps.size());
  for (size_t id = 0; id < states_.size(); ++id) {
    if (first[id] != kUnused) ending[last[id]].push_back(static_cast<StateId>(id));
  }
  return ending;
}

bool Execution::delivers_rows(FunctionId function) const {
  return std::ranges::any_of(
      program_.functions[std::to_underlying(function)].states, [&](StateId id) {
        return std::holds_alternative<ResultSpec>(program_.states[std::to_underlying(id)].spec);
      });
}

bool Execution::has_delivered_rows() const {
  return std::ranges::any_of(workers_,
                             [](const Worker& worker) { return worker.position.index > 0; });
}

void Execution::check_cancelled() const {
  if (workers_.front().cancelled->load(std::memory_order_relaxed)) throw Cancelled();
}

void Execution::end_idling() const {
  if (timeline_ != nullptr) timeline_->resume();
}

void Execution::end_work(uint64_t morsel_rows) const {
  if (timeline_ != nullptr) timeline_->record(Timeline::Work::kRun, step_, morsel_rows);
}

const StreamedTable::Version& Execution::version_of(const StreamedTable& table) {
  StreamedTable::Version& version = versions_[&table];
  if (!version) version = table.current_version();
  return version;
}

void Execution::for_each(size_t tasks, const std::function<void(size_t, Worker&)>& run) {
  end_work();
  pool_.for_each(tasks, [&](size_t task, uint32_t worker) {
    check_cancelled();
    end_idling();
    run(task, workers_[worker]);
    end_work();
  });
  end_idling();
}

// UBSan would read a type tag in front of the function, and generated code has none.
[[clang::no_sanitize("function")]]
bool Execution::call(FunctionId function, Worker& worker, const Morsel& morsel) {
  const std::vector<StateId>& used = program_.functions[std::to_underlying(function)].states;
  Binding& binding = bindings_[worker.index][std::to_underlying(function)];
  if (std::exchange(binding.step, steps_run_) != steps_run_) {
    binding.views.clear();
    for (const StateId id : used) binding.views.push_back(state(id).view(worker));
  }
  worker.position.part = (steps_run_ << kTaskBits) | morsel.task;

  const GeneratedFunction code = code_.function(function);
  const Clock::time_point start = Clock::now();
  const Status status = code(binding.views.data(), &morsel);
  end_work(morsel.count);
  code_.charge(function, Clock::now() - start);

  if (status == Status::kFailed) std::rethrow_exception(worker.failure);
  check_cancelled();
  for (const StateId id : used) state(id).end_morsel(worker);
  worker.scratch.reset();
  return status == Status::kDone;
}

void PipelineRun::while_tasks(const std::function<bool(Worker&)>& run_next) {
  // The sink hears of no other pipeline, so it is still fresh if one fails and the query restarts.
  BatchSink* sink = execution_.delivers_rows(pipeline_.function) ? &execution_.sink() : nullptr;
  const auto step = [&](Worker& worker) {
    try {
      execution_.check_cancelled();
      if (sink != nullptr) sink->begin_task(worker.index);
      const bool found = !stopped_ && run_next(worker);
      if (sink != nullptr) sink->end_task(worker.index);
      return found;
    } catch (...) {
      stopped_ = true;
      if (sink != nullptr) sink->abandon();
      throw;
    }
  };
  Worker& first = execution_.workers_.front();
  if (pipeline_.schedule != RunPipeline::Schedule::kParallel) {
    while (step(first) && pipeline_.schedule == RunPipeline::Schedule::kInOrder) {
    }
    if (stopped_ || pipeline_.schedule == RunPipeline::Schedule::kInOrder) return;
  }
  execution_.end_work();
  execution_.pool_.on_each_worker([&](uint32_t worker) {
    execution_.end_idling();
    while (step(execution_.workers_[worker])) {
    }
    execution_.end_work();
  });
  execution_.end_idling();
}

void PipelineRun::for_each_task(size_t tasks, const std::function<void(size_t, Worker&)>& run) {
  if (tasks == 0) return;
  if (tasks == 1) return run(0, execution_.workers_.front());
  std::atomic<size_t> next = 0;
  Activity& activity = Activity::current();
  activity.expect(tasks);
  while_tasks([&](Worker& worker) {
    const size_t task = next++;
    if (task >= tasks) return false;
    run(task, worker);
    activity.advance(1);
    return true;
  });
}

void PipelineRun::for_each_range(
    uint64_t rows, const std::function<void(size_t, uint64_t, uint64_t, Worker&)>& run,
    const std::function<Int128(uint64_t, uint64_t)>& rank) {
  // Long tasks keep the hardware prefetchers streaming, and several for each worker even out the
  // load, also where a few rows each join with many.
  const uint64_t morsel = execution_.morsel_rows();
  const uint64_t share = std::bit_floor(rows / (execution_.worker_count() * 8));
  const uint64_t task_rows = std::clamp(share, std::min<uint64_t>(morsel, 1024), morsel * 16);
  const size_t tasks = rows / task_rows + (rows % task_rows != 0 ? 1 : 0);
  const auto end_of = [&](size_t task) {
    return task * task_rows + std::min(task_rows, rows - task * task_rows);
  };
  std::vector<std::pair<Int128, size_t>> ranked;
  for (size_t task = 0; rank && task < tasks; ++task)
    ranked.emplace_back(rank(task * task_rows, end_of(task)), task);
  std::ranges::sort(ranked);
  for_each_task(tasks, [&](size_t turn, Worker& worker) {
    const size_t task = rank ? ranked[turn].second : turn;
    run(task, task * task_rows, end_of(task), worker);
  });
}

bool PipelineRun::process(Worker& worker, const Morsel& morsel) {
  if (morsel.count > 0 && !execution_.call(pipeline_.function, worker, morsel)) stopped_ = true;
  return !stopped_;
}

bool PipelineRun::process_rows(Worker& worker, size_t task, std::byte* rows, uint64_t count,
                               uint32_t row_bytes) {
  const uint64_t step = execution_.morsel_rows();
  for (uint64_t done = 0; done < count; done += step) {
    const Morsel morsel{
        .task = task, .count = std::min(step, count - done), .rows = rows + done * row_bytes};
    if (!process(worker, morsel)) return false;
  }
  return true;
}

void PipelineRun::process_series(uint64_t count) {
  const uint64_t step = execution_.morsel_rows();
  for_each_range(count, [&](size_t task, uint64_t begin, uint64_t end, Worker& worker) {
    for (; begin < end; begin += std::min(step, end - begin)) {
      if (!process(worker, {.task = task, .first = begin, .count = std::min(step, end - begin)})) {
        return;
      }
    }
  });
}

}  // namespace sqlc
