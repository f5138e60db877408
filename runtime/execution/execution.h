#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "runtime/execution/profile.h"
#include "runtime/execution/program.h"
#include "runtime/execution/state.h"
#include "runtime/execution/timeline.h"
#include "runtime/execution/worker.h"
#include "runtime/scheduler/worker_pool.h"
#include "runtime/storage/table.h"

namespace sqlc {

// The machine code of a program's functions. Any worker may call it.
class MachineCode {
 public:
  virtual ~MachineCode() = default;

  virtual GeneratedFunction function(FunctionId id) = 0;
  // Reports time spent in a function, which may earn it better code.
  virtual void charge(FunctionId id, std::chrono::nanoseconds time) = 0;
};

struct ExecutionOptions {
  uint32_t morsel_rows;
  const std::atomic<bool>* cancelled = nullptr;
  // By Parameter::index, each of its parameter's type. If empty, the given values count.
  std::span<const Value> parameters;
  Timeline* timeline = nullptr;
};

// Ends a run that has delivered no rows, because a join's table would spill and be probed at
// random. A program that partitions that join should run instead.
struct JoinOutgrowsMemory {
  uint32_t node;
};

// One run of a program. A state lives from the first step that uses it to the last.
class Execution {
 public:
  Execution(const Program& program, MachineCode& code, WorkerPool& pool, BatchSink& sink,
            ExecutionOptions options);

  Profile run();

  // What states use.
  size_t worker_count() const { return workers_.size(); }
  uint32_t morsel_rows() const { return morsel_rows_; }
  std::span<const Value> parameters() const { return parameters_; }
  BatchSink& sink() const { return sink_; }
  bool has_delivered_rows() const;
  State& state(StateId id) const { return *states_[std::to_underlying(id)]; }
  // All scans of a table read the version that the first one found.
  const StreamedTable::Version& version_of(const StreamedTable& table);
  void for_each(size_t tasks, const std::function<void(size_t, Worker&)>& run);
  // Runs a function on a morsel. False if the pipeline needs no more rows.
  bool call(FunctionId function, Worker& worker, const Morsel& morsel);

 private:
  friend class PipelineRun;

  void check_cancelled() const;
  bool delivers_rows(FunctionId function) const;
  std::vector<StateId> states_of(const Program::Step& step) const;
  std::vector<std::vector<StateId>> last_uses() const;
  size_t run_step(size_t index);
  // For the timeline: the calling worker has been idle, or at the present step, until now.
  void end_idling() const;
  void end_work(uint64_t morsel_rows = 0) const;

  const Program& program_;
  MachineCode& code_;
  WorkerPool& pool_;
  BatchSink& sink_;
  uint32_t morsel_rows_;
  std::span<const Value> parameters_;
  Timeline* timeline_;
  std::vector<Worker> workers_;
  std::vector<std::unique_ptr<State>> states_;
  std::map<const StreamedTable*, StreamedTable::Version> versions_;

  // The views that a worker has been given for a function in the current step.
  struct Binding {
    uint64_t step = 0;
    std::vector<void*> views;
  };
  std::vector<std::vector<Binding>> bindings_;  // By worker, then by function.
  uint32_t step_ = 0;
  uint64_t steps_run_ = 0;
  std::vector<uint64_t> rounds_;  // By step, of the loop that it closes.
};

// Lets a source spread its rows over the workers. A task is a run of morsels on one worker.
class PipelineRun {
 public:
  PipelineRun(Execution& execution, const RunPipeline& pipeline)
      : execution_(execution), pipeline_(pipeline) {}

  bool is_in_order() const { return pipeline_.schedule == RunPipeline::Schedule::kInOrder; }

  void for_each_task(size_t tasks, const std::function<void(size_t task, Worker&)>& run);
  // For a source that finds its tasks as it goes; `run_next` answers whether there was one.
  void while_tasks(const std::function<bool(Worker&)>& run_next);
  // Cuts `rows` into tasks of several morsels each. They start in the order of `rank`, if it is
  // set.
  void for_each_range(
      uint64_t rows,
      const std::function<void(size_t task, uint64_t begin, uint64_t end, Worker&)>& run,
      const std::function<Int128(uint64_t begin, uint64_t end)>& rank = nullptr);

  // These answer false once the pipeline needs no more rows.
  bool process(Worker& worker, const Morsel& morsel);
  bool process_rows(Worker& worker, size_t task, std::byte* rows, uint64_t count,
                    uint32_t row_bytes);
  // Feeds the row numbers from 0.
  void process_series(uint64_t count);

 private:
  Execution& execution_;
  const RunPipeline& pipeline_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace sqlc
