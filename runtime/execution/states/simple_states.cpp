#include "runtime/execution/states/simple_states.h"

#include <memory>

#include "runtime/execution/execution.h"

namespace sqlc {
namespace {

class WorkerState final : public State {
 public:
  void* view(Worker& worker) override { return &worker; }
};

class Constant final : public State {
 public:
  explicit Constant(const ConstantSpec& spec)
      : address_(std::visit([&](const auto& data) { return address_of(data); }, spec.data)) {}
  void* view(Worker& /*worker*/) override { return const_cast<void*>(address_); }

 private:
  static const void* address_of(const SharedBytes& array) { return array.bytes.data(); }
  static const void* address_of(const std::shared_ptr<const InList>& list) { return list.get(); }
  static const void* address_of(const PossibleError& error) { return &error; }
  const void* address_of(const std::vector<Value>& values) {
    scalars_.reserve(values.size());
    for (const Value& value : values) scalars_.push_back(value.scalar());
    return scalars_.data();
  }

  std::vector<Scalar> scalars_;
  const void* address_;
};

class Scratch final : public State {
 public:
  Scratch(const ScratchSpec& spec, size_t workers) : spec_(spec), own_(workers) {
    if (spec.shared) shared_ = Buffer::zeroed(spec.bytes);
  }

  void* view(Worker& worker) override {
    if (spec_.shared) return shared_.data();
    return own_.get(worker, [&] { return Buffer::zeroed(spec_.bytes); }).data();
  }

 private:
  const ScratchSpec& spec_;
  Buffer shared_;
  PerWorker<Buffer> own_;
};

class Counter final : public State {
 public:
  Counter(const CounterSpec& spec, size_t workers) : spec_(spec), counts_(workers) {}

  void* view(Worker& worker) override {
    return &counts_.get(worker, [] { return uint64_t{0}; });
  }
  void report(Profile& profile) const override {
    OperatorProfile& counted = profile.operators[spec_.node];
    for (const uint64_t* count : counts_.all())
      (spec_.counts_bytes ? counted.text_bytes : counted.rows) += *count;
  }

 private:
  const CounterSpec& spec_;
  PerWorker<uint64_t> counts_;
};

class CallState final : public State {
 public:
  CallState(const CallSpec& spec, size_t workers) : spec_(spec), frames_(workers) {}

  void* view(Worker& worker) override {
    return &frames_.get(worker, [&] {
      const size_t arity = spec_.site.arg_types.size();
      auto* args = reinterpret_cast<Scalar*>(
          worker.lasting.allocate(arity * sizeof(Scalar), alignof(Scalar)));
      std::uninitialized_default_construct_n(args, arity);

      CallFrame frame{.call = {.site = &spec_.site, .arena = &worker.scratch}, .args = args};
      if (const auto* scalar = std::get_if<ScalarBody>(&spec_.body)) {
        frame.scalar = *scalar;
      } else if (const auto* batch = std::get_if<BatchBody>(&spec_.body)) {
        frame.batch = *batch;
      } else {
        frame.aggregate = *std::get<const AggregateBody*>(spec_.body);
        frame.call.arena = &worker.lasting;
      }
      return frame;
    });
  }

 private:
  const CallSpec& spec_;
  PerWorker<CallFrame> frames_;
};

class Series final : public State {
 public:
  explicit Series(uint64_t count) : count_(count) {}
  void read(PipelineRun& run) override { run.process_series(count_); }

 private:
  uint64_t count_;
};

}  // namespace

std::unique_ptr<State> make_state_of(const WorkerSpec& /*spec*/, Execution& /*execution*/) {
  return std::make_unique<WorkerState>();
}

std::unique_ptr<State> make_state_of(const ConstantSpec& spec, Execution& /*execution*/) {
  return std::make_unique<Constant>(spec);
}

std::unique_ptr<State> make_state_of(const ScratchSpec& spec, Execution& execution) {
  return std::make_unique<Scratch>(spec, execution.worker_count());
}

std::unique_ptr<State> make_state_of(const CounterSpec& spec, Execution& execution) {
  return std::make_unique<Counter>(spec, execution.worker_count());
}

std::unique_ptr<State> make_state_of(const CallSpec& spec, Execution& execution) {
  return std::make_unique<CallState>(spec, execution.worker_count());
}

std::unique_ptr<State> make_state_of(const SeriesSpec& spec, Execution& /*execution*/) {
  return std::make_unique<Series>(spec.count);
}

}  // namespace sqlc
