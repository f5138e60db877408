#include "tools/distributed/compilation.h"

#include <filesystem>
#include <utility>

#include "codegen/ahead_of_time.h"
#include "optimizer/distributed/explain_stage.h"
#include "optimizer/distributed/placement.h"
#include "optimizer/logical_stages.h"
#include "optimizer/physical/planner.h"
#include "runtime/compiled/encoding.h"
#include "runtime/functions/random_bits.h"
#include "tools/distributed/file_share.h"
#include "tools/distributed/stage_program.h"
#include "tools/library/file_table.h"
#include "tools/library/query_runner.h"

namespace sqlc::distributed {
namespace {

// Executors may be older than the driver. Scan kernels use the best that each has in any case.
constexpr std::string_view kProcessor = "x86-64-v2";

class StageCompiler {
 public:
  StageCompiler(LastQuery& last, const StagedPlan& plan, std::optional<ExplainStyle> style)
      : last_(last),
        plan_(plan),
        style_(style),
        task_settings_(last.settings),
        workers_(last.settings.threads) {
    task_settings_.threads = 1;
    task_settings_.cluster_nodes = 1;
    task_settings_.join_distribution = JoinDistributionMode::kAuto;
  }

  // The stage that gives the result also shows the hint log.
  CompiledStage compile(Stage stage, bool gives_result, const HintLog& hint_log) {
    logical::Query& whole = last_.query;
    logical::Query query{.root = std::move(stage.root),
                         .columns = whole.columns,
                         .cte_count = whole.cte_count,
                         .sources = whole.sources};
    for (const ColumnId id : stage.outputs) query.outputs.push_back({"", id});
    if (gives_result) query.outputs = whole.outputs;
    PlannedQuery planned{physical::make_plan(std::move(query), task_settings_),
                         gives_result ? hint_log : HintLog(), task_settings_};

    CompiledStage compiled{std::move(stage)};
    if (compiled.stage.scans_memory) {
      compiled.given = read_now(planned);
    } else {
      add_program(compiled, planned);
    }
    if (style_) {
      if (!gives_result) name_sent_columns(planned.plan, whole.columns);
      compiled.plan = explain_stage(std::move(planned), compiled.stage, plan_, *style_);
    }
    return compiled;
  }

 private:
  Sent read_now(const PlannedQuery& planned) const {
    std::optional<Result> result;
    last_.runner->measure(planned, /*count_rows=*/false, &result);
    const Schema& schema = result.value().schema();
    Sender sender(schema, {});
    for (uint64_t index = 0; const Result::Slice& slice : result.value().slices()) {
      OwnedBatch rows(schema);
      rows.rows = slice.end - slice.begin;
      for (size_t column = 0; column < rows.columns.size(); ++column) {
        for (size_t row = slice.begin; row < slice.end; ++row) {
          rows.columns[column].append(slice.at(row, column));
        }
      }
      sender.consume({0, index++}, {rows.rows, views_of(rows)}, 0);
    }
    return sender.finish();
  }

  void add_program(CompiledStage& compiled, const PlannedQuery& planned) {
    const Stage& stage = compiled.stage;
    StageProgram program{.keys = stage.keys,
                         .tasks = stage.tasks,
                         .partitions = stage.partitions,
                         .seed = {random_bits(), random_bits()}};
    CompiledQuery query = compile_ahead_of_time(planned, last_.query.parameters,
                                                codegen::Processor::named(kProcessor), workers_);
    // Spilling changes the order of rows, so a retry must not take its limit from another machine.
    query.settings.emplace_back("memory_limit", std::to_string(planned.settings.memory_limit));
    for (CompiledQuery::Input& scanned : query.inputs) {
      const Input& input = plan_.input_named(scanned.name);
      if (!input.files) {
        compiled.received.push_back(input);
        continue;
      }
      FileRequest& request = scanned.files.emplace(files_behind(*input.files).value());
      scanned.name = request.path =
          std::filesystem::absolute(std::filesystem::path(request.folder) / request.path);
      program.files.push_back({fingerprint_files(request), input.reading == Reading::kWhole});
    }
    program.query = sqlc::encode(query);
    compiled.program = encode(std::move(program));
  }

  LastQuery& last_;
  const StagedPlan& plan_;
  std::optional<ExplainStyle> style_;
  Settings task_settings_;
  WorkerPool workers_;
};

}  // namespace

std::vector<CompiledStage> compile_stages(LastQuery last, std::optional<ExplainStyle> style) {
  const HintLog hint_log = optimize_logically(last.query, last.settings);
  if (!style) last.runner->warn_of_unused(hint_log);
  StagedPlan plan = cut_into_stages(last.query, last.settings, [](const Table& table) {
    return files_behind(table).has_value();
  });

  StageCompiler compiler(last, plan, style);
  std::vector<CompiledStage> compiled;
  compiled.reserve(plan.stages.size());
  for (Stage& stage : plan.stages) {
    const bool is_last = &stage == &plan.stages.back();
    compiled.push_back(compiler.compile(std::move(stage), is_last, hint_log));
  }
  return compiled;
}

}  // namespace sqlc::distributed
