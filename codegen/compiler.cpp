#include "codegen/compiler.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <ranges>
#include <vector>

#include "codegen/inspection/printing.h"
#include "codegen/inspection/recorder.h"
#include "codegen/llvm/code_cache.h"
#include "codegen/llvm/processor.h"
#include "codegen/operators/produce.h"
#include "runtime/execution/execution.h"
#include "runtime/scheduler/activity.h"
#include "runtime/storage/claims.h"

namespace sqlc {
namespace codegen {
namespace {

using Clock = std::chrono::steady_clock;

// Optimising takes about this long for each instruction. It is done at once for a function that is
// expected to run for longer than that, and otherwise when it has.
constexpr double kOptimizeNanosPerInstruction = 15'000;
constexpr double kFastNanosPerInstructionRun = 0.025;
// A function that a second query needs is taken to run this many times as long again.
constexpr int64_t kExpectedReuse = 16;

// Optimised code saves only part of the time, and the pipeline waits for the worker that compiles.
constexpr double kLeastReturn = 1.5;

// Of the running pipeline, at its pace so far.
double time_to_come(int64_t spent) {
  const Progress progress = Activity::current().progress();
  if (progress.total == 0) return std::numeric_limits<double>::infinity();
  const auto done = static_cast<double>(progress.done + 1);
  return static_cast<double>(spent) * (static_cast<double>(progress.total) - done) / done;
}

Tier first_tier(const GeneratedFunctionIr& function, JitMode mode) {
  if (mode == JitMode::kFast || count_instructions(*function.module) > kMostOptimizedInstructions)
    return Tier::kFast;
  const bool pays =
      function.expected_rows * kFastNanosPerInstructionRun > kOptimizeNanosPerInstruction;
  return pays || mode == JitMode::kOptimized ? Tier::kOptimized : Tier::kFast;
}

// A function that no pipeline runs merges what several workers have found, and over so few rows
// most often only one finds anything. It is compiled if it is called.
std::vector<bool> find_deferred(const Program& program,
                                std::span<const GeneratedFunctionIr> functions) {
  constexpr double kFewRows = 10'000;
  std::vector<bool> deferred(functions.size(),
                             std::ranges::all_of(functions, [](const auto& function) {
                               return function.expected_rows < kFewRows;
                             }));
  for (const Program::Step& step : program.steps) {
    if (const auto* pipeline = std::get_if<RunPipeline>(&step.action))
      deferred[std::to_underlying(pipeline->function)] = false;
  }
  return deferred;
}

// The code of one query. A worker that finds a function hot optimises it while the others go on.
class TieredCode final : public MachineCode {
 public:
  TieredCode(const Program& program, std::vector<GeneratedFunctionIr> functions, JitMode mode,
             CodeCache& cache, WorkerPool& workers, Recorder* recorder)
      : recorder_(recorder) {
    const std::vector<bool> deferred = find_deferred(program, functions);
    for (GeneratedFunctionIr& ir : functions) {
      const Tier tier = first_tier(ir, mode);
      const size_t size = count_instructions(*ir.module);
      const bool may_improve = mode == JitMode::kAuto && size <= kMostOptimizedInstructions;
      functions_.push_back(
          {std::move(ir.module), nullptr, tier, may_improve,
           static_cast<int64_t>(static_cast<double>(size) * kOptimizeNanosPerInstruction)});
    }
    // The slowest go first, so that the workers end together.
    std::vector order(std::from_range, std::views::iota(size_t{0}, functions_.size()));
    std::ranges::sort(order, std::greater{}, [&](size_t index) {
      return std::pair(functions_[index].first_tier, functions_[index].optimize_nanoseconds);
    });
    workers.for_each(order.size(), [&](size_t task, uint32_t) {
      Function& function = functions_[order[task]];
      if (recorder != nullptr) recorder->timeline.resume();
      find_code(function, cache);
      if (deferred[order[task]] && recorder == nullptr) return;
      obtain(function);
      record_compilation(static_cast<FunctionId>(order[task]), function.first_tier);
    });
  }

  GeneratedFunction function(FunctionId id) override {
    const LinkedCode& code = obtain(functions_[std::to_underlying(id)]);
    if (recorder_ != nullptr) recorder_->enter(code);
    return code.function;
  }

  void charge(FunctionId id, std::chrono::nanoseconds time) override {
    if (recorder_ != nullptr) recorder_->leave();
    Function& function = functions_[std::to_underlying(id)];
    if (!function.may_improve || function.code->in_tier(Tier::kOptimized) != nullptr) return;
    const int64_t spent = function.code->fast_nanoseconds += time.count();
    if (spent > function.optimize_nanoseconds &&
        time_to_come(spent) > kLeastReturn * static_cast<double>(function.optimize_nanoseconds) &&
        function.code->optimize(*function.module)) {
      record_compilation(id, Tier::kOptimized);
    }
  }

 private:
  struct Function {
    ModulePtr module;
    std::shared_ptr<CachedCode> code;
    Tier first_tier;
    bool may_improve;
    int64_t optimize_nanoseconds;
  };

  static void find_code(Function& function, CodeCache& cache) {
    function.code = cache.find_or_add(*function.module);
    if (function.may_improve &&
        function.code->fast_nanoseconds * kExpectedReuse > function.optimize_nanoseconds) {
      function.first_tier = Tier::kOptimized;
    }
  }

  static const LinkedCode& obtain(Function& function) {
    if (const LinkedCode* code = best(function)) return *code;
    function.code->obtain(*function.module, function.first_tier, function.may_improve);
    return *best(function);
  }

  static const LinkedCode* best(const Function& function) {
    const LinkedCode* optimized =
        function.may_improve ? function.code->in_tier(Tier::kOptimized) : nullptr;
    return optimized != nullptr ? optimized : function.code->in_tier(function.first_tier);
  }

  void record_compilation(FunctionId id, Tier tier) {
    if (recorder_ == nullptr) return;
    recorder_->compiled(id, tier, *functions_[std::to_underlying(id)].code->in_tier(tier));
  }

  std::vector<Function> functions_;
  Recorder* recorder_;
};

}  // namespace

struct CompiledPlan {
  Program program;
  std::unique_ptr<MachineCode> code;
};

}  // namespace codegen

Compiler::Compiler() : cache_(std::make_unique<codegen::CodeCache>()) {}

Compiler::~Compiler() = default;

Profile Compiler::run(const PlannedQuery& query, WorkerPool& workers, BatchSink& sink,
                      const RunOptions& options) {
  using codegen::Clock;
  const Clock::time_point start = Clock::now();
  const bool debugs = !codegen::debug_folder().empty();
  codegen::GeneratorOptions generator{.narrate = debugs || options.inspection != nullptr,
                                      .count_rows = options.count_rows};
  std::optional<physical::Plan> without_claims;
  const auto generate = [&] {
    return codegen::generate(without_claims ? *without_claims : query.plan, query.settings,
                             generator);
  };
  std::chrono::duration<double> compile_time{};
  std::shared_ptr<codegen::CompiledPlan> own;
  std::shared_ptr<codegen::CompiledPlan>& compiled = options.kept != nullptr ? *options.kept : own;
  while (true) {
    const auto recorder =
        options.inspection != nullptr ? std::make_unique<codegen::Recorder>(workers) : nullptr;
    if (!compiled) {
      const Clock::time_point attempt = Clock::now();
      auto [program, functions, listing] = generate();
      if (debugs) codegen::write_sources(listing);
      if (recorder) recorder->generated(functions.size());
      auto code = std::make_unique<codegen::TieredCode>(
          program, std::move(functions), query.settings.jit, recorder ? recorder->cache : *cache_,
          workers, recorder.get());
      compiled = std::make_shared<codegen::CompiledPlan>(std::move(program), std::move(code));
      compile_time += Clock::now() - attempt;
    }
    std::optional<Execution> execution;
    try {
      execution.emplace(compiled->program, *compiled->code, workers, sink,
                        ExecutionOptions{.morsel_rows = query.settings.morsel_rows,
                                         .cancelled = options.cancelled,
                                         .parameters = options.parameters,
                                         .timeline = recorder ? &recorder->timeline : nullptr});
      Profile profile = execution->run();
      execution.reset();
      profile.compile_seconds = compile_time.count();
      profile.run_seconds = (Clock::now() - start - compile_time) / std::chrono::seconds(1);
      if (recorder) *options.inspection = std::move(*recorder).finish(workers, generate);
      return profile;
    } catch (const JoinOutgrowsMemory& join) {
      generator.partitioned_joins.push_back(join.node);
    } catch (const BrokenClaim&) {
      // Counts and recordings must be those of the plan that the caller has.
      if (options.count_rows || recorder || execution->has_delivered_rows()) throw;
      without_claims = query.plan_without_claims();
      generator.partitioned_joins.clear();
    }
    execution.reset();
    compiled = nullptr;
  }
}

std::string Compiler::print(const PlannedQuery& query, CodeForm form, std::string_view processor) {
  using namespace codegen;
  GeneratedQuery generated = generate(query.plan, query.settings, {.narrate = true});
  if (form == CodeForm::kPipelines) return generated.listing.text();
  JitMode mode = query.settings.jit;
  if (!processor.empty()) {
    const Processor target = Processor::named(processor);
    for (const GeneratedFunctionIr& function : generated.functions)
      retarget(*function.module, target);
    if (mode == JitMode::kAuto) mode = JitMode::kOptimized;
  }
  if (form == CodeForm::kAssembly) {
    return annotated_assembly(query, generated, [&](const GeneratedFunctionIr& function) {
      return first_tier(function, mode);
    });
  }
  return annotated_ir(query, generated, form == CodeForm::kLlvm ? Tier::kFast : Tier::kOptimized);
}

}  // namespace sqlc
