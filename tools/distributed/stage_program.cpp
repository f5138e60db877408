#include "tools/distributed/stage_program.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/database/record.h"
#include "runtime/execution/stable_sorts.h"
#include "runtime/functions/random_bits.h"
#include "tools/distributed/file_share.h"

namespace sqlc::distributed {

template <typename Record>
void transfer(Record& record, StageProgram::Files& files) {
  record(files.fingerprint, files.is_whole);
}

template <typename Record>
void transfer(Record& record, StageProgram& program) {
  record(program.query, program.files, program.keys, program.tasks, program.partitions,
         program.seed);
}

namespace {

constexpr std::string_view kMagic = "sqlc-stage";

StageProgram decode(std::string_view bytes) {
  database::RecordReader reader("the stage's program", bytes, kMagic);
  StageProgram program;
  reader(program);
  reader.finish();
  return program;
}

}  // namespace

std::string encode(StageProgram program) {
  database::RecordWriter writer(kMagic);
  writer(program);
  return std::move(writer).finish();
}

LoadedStage::LoadedStage(std::string_view bytes)
    : program_(decode(bytes)), query_(program_.query) {}

std::optional<Sent> LoadedStage::run(uint32_t task, std::span<ArrowArrayStream* const> received,
                                     std::optional<uint64_t> most_bytes) const {
  const std::vector<CompiledQuery::Input>& inputs = query_.compiled.inputs;
  if (task >= program_.tasks || received.size() + program_.files.size() != inputs.size()) {
    throw Diagnostic(ErrorKind::kBind, {}, "the stage has no task {} with {} inputs", task,
                     received.size());
  }
  QueryCall call(query_);
  call.settings().threads = 1;
  const StableSorts sorts;
  std::vector<uint64_t> seed = program_.seed;
  seed.push_back(task);
  const RepeatableDraws draws(seed);
  Activity activity;
  const Activity::Scope scope(activity);
  auto stream = received.begin();
  auto files = program_.files.begin();
  for (const CompiledQuery::Input& input : inputs) {
    if (input.files) {
      const auto [fingerprint, is_whole] = *files++;
      call.give_table(input, open_share(*input.files, fingerprint, is_whole ? 0 : task,
                                        is_whole ? 1 : program_.tasks));
    } else {
      call.give_table(input, receive(input.schema, *stream++));
    }
  }
  Sender sender(result(),
                {program_.keys, program_.partitions, task % program_.partitions, most_bytes});
  try {
    call.run(sender, activity);
  } catch (const Sender::Overflow&) {
    return std::nullopt;
  }
  return sender.finish();
}

void LoadedStage::replay(const std::function<ArrowArrayStream*()>& next_piece,
                         BatchSink& sink) const {
  uint64_t index = 0;
  while (ArrowArrayStream* piece = next_piece()) {
    const std::shared_ptr<const StreamedTable> table = receive(result(), piece);
    const auto rows =
        table->open({std::from_range, std::views::iota(size_t{0}, result().size())}, {});
    while (const std::unique_ptr<PartReader> part = rows->next_part()) {
      while (const std::optional<Batch> batch = part->next(Settings::kMaxMorselRows)) {
        sink.consume({0, index++}, *batch, 0);
      }
    }
  }
}

}  // namespace sqlc::distributed
