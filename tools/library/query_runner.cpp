#include "tools/library/query_runner.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "codegen/ahead_of_time.h"
#include "optimizer/outline.h"
#include "runtime/base/diagnostic.h"
#include "runtime/interchange/arrow_collector.h"
#include "runtime/io/block_stream.h"
#include "runtime/memory/buffer.h"
#include "runtime/storage/claims.h"
#include "runtime/storage/table_builder.h"
#include "tools/library/constant_rows.h"

namespace sqlc {
namespace {

class DiscardingSink final : public BatchSink {
 public:
  void consume(BatchPosition /*position*/, const Batch& /*batch*/, uint32_t /*worker*/) override {}
};

// Passes the rows of a write on, and counts those that it changes.
class ChangeCounter final : public BatchSink {
 public:
  using Change = bound::WriteTable::Change;

  ChangeCounter(Change change, BatchSink& table) : change_(change), table_(table) {}

  void consume(BatchPosition position, const Batch& batch, uint32_t worker) override {
    if (change_ != Change::kFlagged) {
      counted_ += batch.rows;
      return table_.consume(position, batch, worker);
    }
    const auto* flags = static_cast<const int8_t*>(batch.columns.back().values);
    counted_ += std::count(flags, flags + batch.rows, 1);
    table_.consume(position, {batch.rows, batch.columns.first(batch.columns.size() - 1)}, worker);
  }

  uint64_t changed(uint64_t earlier_rows) const {
    return change_ == Change::kLeftOut ? earlier_rows - counted_ : counted_.load();
  }

 private:
  Change change_;
  BatchSink& table_;
  std::atomic<uint64_t> counted_ = 0;
};

Schema schema_of(const physical::Plan& plan) {
  Schema schema;
  for (const auto& [name, id] : plan.outputs) schema.push_back({name, plan.columns[id].type});
  return schema;
}

void verify_tables(const physical::Node& node) {
  for (const physical::NodePtr& input : node.inputs) verify_tables(*input);
  const auto* scan = node.as<physical::Scan>();
  if (scan == nullptr) return;
  if (const auto* table = dynamic_cast<const ResidentTable*>(scan->table.get())) {
    std::vector<size_t> columns;
    columns.reserve(scan->columns.size());
    for (const logical::ScanColumn& column : scan->columns) columns.push_back(column.index);
    table->verify(columns);
  }
}

}  // namespace

void QueryRunner::begin_statement(const Settings& settings) {
  activity_.restart(settings.threads);
  budget_.emplace(settings);
  changed_rows_.reset();
}

KeptPlan QueryRunner::prepare(logical::Query query, const Settings& settings) {
  std::vector<ParameterPtr> parameters = query.parameters;
  return {plan_and_warn(std::move(query), settings), std::move(parameters)};
}

ArrowResult QueryRunner::collect(KeptPlan& plan, std::span<const Value> parameters) {
  budget_.value().revise(plan.query.settings);
  ArrowCollector collector(schema_of(plan.query.plan), plan.query.settings.threads);
  run(plan.query, collector, {.parameters = parameters, .kept = &plan.code});
  const Stopwatch stopwatch(timing_.execute);
  return {collector.schema(), collector.finish()};
}

Result QueryRunner::select(logical::Query query, const Settings& settings) {
  const PlannedQuery planned = plan_and_warn(std::move(query), settings);
  ResultCollector collector(schema_of(planned.plan), planned.settings.threads);
  run(planned, collector);
  return std::move(collector).finish();
}

void QueryRunner::stream(logical::Query query, const Settings& settings,
                         const Session::OpenWriter& open) {
  const PlannedQuery planned = plan_and_warn(std::move(query), settings);
  const Schema schema = schema_of(planned.plan);
  const std::unique_ptr<BlockWriter> writer = open(schema);
  BlockStream stream(schema, *writer, planned.settings.threads, planned.settings.memory_limit);
  run(planned, stream);
  const Stopwatch stopwatch(timing_.execute);
  stream.finish();
}

std::shared_ptr<const ResidentTable> QueryRunner::write(bound::WriteTable write,
                                                        const Settings& settings) {
  const auto constants = write.rows ? ConstantRows::find(*write.rows) : std::nullopt;
  std::optional<PlannedQuery> planned;
  if (write.rows && !constants) planned = plan_and_warn(std::move(*write.rows), settings);

  const uint32_t threads = planned ? planned->settings.threads : settings.threads;
  const auto builder = TableBuilder::make(std::move(write.schema), std::move(write.bucketing),
                                          std::move(write.append_to), threads);
  ChangeCounter counter(write.change, *builder);
  if (planned) run(*planned, counter);
  const Stopwatch stopwatch(timing_.execute);
  if (constants) constants->send_to(counter);
  if (write.change != ChangeCounter::Change::kNone) {
    changed_rows_ = changed_rows_.value_or(0) + counter.changed(write.earlier_rows);
  }
  return builder->finish(workers(threads));
}

std::vector<std::string> QueryRunner::explain(logical::Query query, const Settings& settings,
                                              ExplainRequest request) {
  PlannedQuery planned = plan(std::move(query), settings);
  if (!request.analyze) return sqlc::explain(planned, request.style);
  const Profile profile = analyze(planned, nullptr);
  return sqlc::explain(planned, request.style, &profile);
}

std::vector<std::string> QueryRunner::outline(logical::Query query, const Settings& settings) {
  const Stopwatch stopwatch(timing_.plan);
  return sqlc::outline(std::move(query), settings);
}

std::string QueryRunner::print_code(logical::Query query, const Settings& settings, CodeForm form,
                                    std::string_view processor) {
  const PlannedQuery planned = plan_and_warn(std::move(query), settings);
  const Stopwatch stopwatch(timing_.compile);
  if (form == CodeForm::kPipelines && ConstantRows::find(planned.plan)) {
    return "-- The rows are constants, so no code runs.\n";
  }
  return compiler_->print(planned, form, processor);
}

std::pair<PlannedQuery, Profile> QueryRunner::inspect(logical::Query query,
                                                      const Settings& settings,
                                                      codegen::Inspection& inspection) {
  PlannedQuery planned = plan_and_warn(std::move(query), settings);
  Profile profile = analyze(planned, &inspection);
  return {std::move(planned), std::move(profile)};
}

CompiledQuery QueryRunner::compile(logical::Query query, const Settings& settings,
                                   std::string_view processor) {
  std::vector<ParameterPtr> parameters = query.parameters;
  const PlannedQuery planned = plan_and_warn(std::move(query), settings, PlanFor::kAnyData);
  const Stopwatch stopwatch(timing_.compile);
  activity_.begin("compiling");
  return compile_ahead_of_time(planned, std::move(parameters), codegen::Processor::named(processor),
                               workers(planned.settings.threads));
}

Profile QueryRunner::measure(const PlannedQuery& query, bool count_rows,
                             std::optional<Result>* rows) {
  budget_.value().revise(query.settings);
  if (DiscardingSink sink; rows == nullptr)
    return run_code(query, sink, {.count_rows = count_rows});
  ResultCollector collector(schema_of(query.plan), query.settings.threads);
  Profile profile = run_code(query, collector, {.count_rows = count_rows});
  *rows = std::move(collector).finish();
  return profile;
}

void QueryRunner::warn(const std::string& message, Span span) const {
  warn_(Diagnostic(ErrorKind::kBind, span, "{}", message).render_as_warning());
}

void QueryRunner::warn_of_unused(const HintLog& log) const {
  for (const HintLogEntry& hint : log) {
    if (hint.status == HintStatus::kUsed) continue;
    warn(fmt::format("hint {} is not used: {}", hint.text, hint.reason), hint.span);
  }
}

PlannedQuery QueryRunner::plan(logical::Query query, const Settings& settings, PlanFor data) {
  const Stopwatch stopwatch(timing_.plan);
  PlannedQuery planned = optimize(std::move(query), settings, data);
  budget_.value().revise(planned.settings);
  return planned;
}

PlannedQuery QueryRunner::plan_and_warn(logical::Query query, const Settings& settings,
                                        PlanFor data) {
  PlannedQuery planned = plan(std::move(query), settings, data);
  warn_of_unused(planned.hint_log);
  return planned;
}

void QueryRunner::run(const PlannedQuery& query, BatchSink& sink, const RunOptions& options) {
  if (const auto constants = ConstantRows::find(query.plan)) {
    const Stopwatch stopwatch(timing_.execute);
    constants->send_to(sink);
  } else {
    run_code(query, sink, options);
  }
}

Profile QueryRunner::analyze(PlannedQuery& query, codegen::Inspection* inspection) {
  DiscardingSink sink;
  const RunOptions options{.count_rows = true, .inspection = inspection};
  try {
    return run_code(query, sink, options);
  } catch (const BrokenClaim&) {
    query.plan = query.plan_without_claims();
    return run_code(query, sink, options);
  }
}

Profile QueryRunner::run_code(const PlannedQuery& query, BatchSink& sink, RunOptions options) {
  const Stopwatch stopwatch(timing_.execute);
  verify_tables(*query.plan.root);
  activity_.begin("compiling");
  options.cancelled = &activity_.cancelled();
  Profile profile = compiler_->run(query, workers(query.settings.threads), sink, options);
  timing_.compile += profile.compile_seconds;
  timing_.execute -= profile.compile_seconds;
  return profile;
}

WorkerPool& QueryRunner::workers(uint32_t threads) {
  if (workers_ && workers_->size() == threads) return *workers_;
  return workers_.emplace(threads);
}

}  // namespace sqlc
