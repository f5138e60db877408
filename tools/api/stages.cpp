#include "sqlc/stages.h"

#include "frontend/parser/parser.h"
#include "runtime/base/diagnostic.h"
#include "runtime/interchange/arrow_collector.h"
#include "runtime/io/block_stream.h"
#include "tools/api/choices.h"
#include "tools/api/connection_state.h"
#include "tools/api/conversions.h"
#include "tools/distributed/compilation.h"
#include "tools/distributed/stage_program.h"
#include "tools/formats/file_output.h"

namespace sqlc::inline v1 {
namespace {

constexpr uint32_t kMostTasks = 65536;

static_assert(std::to_underlying(Stage::Reading::kInPlace) ==
              std::to_underlying(distributed::Reading::kInPlace));

Sent sent_of(distributed::Sent own) {
  Sent sent{.bytes = own.bytes};
  for (ArrowResult& rows : own.partitions) sent.partitions.push_back(api::rows_of(std::move(rows)));
  return sent;
}

Stage stage_of(distributed::CompiledStage compiled) {
  Stage stage{.program = std::move(compiled.program),
              .given = sent_of(std::move(compiled.given)),
              .plan = std::move(compiled.plan),
              .tasks = compiled.stage.tasks,
              .on_driver = compiled.stage.on_driver,
              .is_broadcast = compiled.stage.is_broadcast};
  for (const auto& input : compiled.received) {
    stage.inputs.push_back({input.stage, static_cast<Stage::Reading>(input.reading)});
  }
  return stage;
}

uint32_t tasks_for(const StageOptions& options, const Settings& settings) {
  const uint32_t tasks = options.tasks.value_or(settings.cluster_nodes > 1 ? settings.cluster_nodes
                                                                           : options.default_tasks);
  if (tasks > 0 && tasks <= kMostTasks) return tasks;
  throw Diagnostic(ErrorKind::kBind, {}, "a stage has 1 to {} tasks, not {}", kMostTasks, tasks);
}

// Nothing for other statements, nor for EXPLAIN OUTLINE, which shows no plan.
std::optional<ExplainOptions> explained_by(const syntax::Node& statement) {
  if (statement.kind != syntax::Kind::kExplain || statement.text == "outline") return std::nullopt;
  return ExplainOptions{statement.text == "shape" ? "shape" : "tree", statement.text == "analyze"};
}

}  // namespace

StagedQuery Connection::distribute(const Script& script, const StageOptions& options,
                                   const Parameters& parameters) {
  StagedQuery query{.explain = options.explain};
  state_->run([&] {
    Session& session = state_->session;
    const api::Statements statements = api::split(script);
    if (!query.explain) {
      if (statements.size() != 1) return;
      const auto prepared = session.prepare(statements.front());
      query.explain = explained_by(prepared->tree.root);
      if (!query.explain && prepared->tree.root.kind != syntax::Kind::kQuery) return;
    }
    const auto style = query.explain.transform(
        [](const ExplainOptions& explain) { return api::choose(api::kStyles, explain.style); });
    session.set_parameters(api::given_for(statements, parameters));
    session.with_last_query(statements, [&](LastQuery last) {
      last.settings.cluster_nodes = tasks_for(options, last.settings);
      for (auto& compiled : distributed::compile_stages(std::move(last), style)) {
        query.stages.push_back(stage_of(std::move(compiled)));
      }
    });
  });
  return query;
}

struct StageRunner::State : distributed::LoadedStage {
  using LoadedStage::LoadedStage;

  void hand_on(const Pieces& pieces, BatchSink& sink) const {
    const auto next_piece = [&] {
      ArrowArrayStream* piece = nullptr;
      api::call_shielded([&] { piece = pieces(); });
      return piece;
    };
    replay(next_piece, sink);
  }

  void write(const Pieces& pieces, BlockWriter& writer) const {
    BlockStream stream(result(), writer, 1, memory_limit);
    hand_on(pieces, stream);
    stream.finish();
  }

  uint64_t memory_limit = Settings().memory_limit;
};

StageRunner::StageRunner(std::string_view program)
    : state_(api::translating([&] { return std::make_shared<State>(program); })) {}

std::optional<Sent> StageRunner::run(uint32_t task, std::span<ArrowArrayStream* const> inputs,
                                     std::optional<uint64_t> most_bytes) const {
  return api::translating([&] { return state_->run(task, inputs, most_bytes).transform(sent_of); });
}

Rows StageRunner::assemble(const Pieces& pieces) const {
  return api::translating([&] {
    ArrowCollector collector(state_->result(), 1);
    state_->hand_on(pieces, collector);
    return api::rows_of(ArrowResult{collector.schema(), collector.finish()});
  });
}

void StageRunner::print(const Pieces& pieces, const PrintOptions& options,
                        const TextSink& sink) const {
  api::translating([&] {
    state_->write(pieces, *api::open_printer(state_->result(), options, api::shielded(sink)));
  });
}

void StageRunner::write(const Pieces& pieces, const std::string& path,
                        const std::string& format) const {
  api::translating([&] {
    FileOutput output(
        Destination::of(path, format.empty() ? FileOptions() : FileOptions{{"format", format}}),
        state_->memory_limit);
    state_->write(pieces, *output.open(state_->result()));
    output.commit();
  });
}

}  // namespace sqlc::inline v1
