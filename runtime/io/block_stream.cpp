#include "runtime/io/block_stream.h"

#include <algorithm>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/scheduler/activity.h"

namespace sqlc {
namespace {

constexpr size_t kGatheredRows = 8192;
constexpr size_t kGatheredBytes = size_t{1} << 20U;
constexpr size_t kMostBlockBytes = size_t{128} << 20U;
// For each worker. It need not be large, since a worker that is ahead encodes for the others.
constexpr size_t kMostWaitingBytes = size_t{32} << 20U;
// A worker may hold this many blocks' worth of memory, and leave most of the limit to the query.
constexpr uint64_t kBlocksInLimit = 16;

}  // namespace

BlockStream::BlockStream(Schema schema, BlockWriter& writer, uint32_t workers,
                         uint64_t memory_limit)
    : schema_(std::move(schema)),
      writer_(writer),
      block_bytes_(std::min(kMostBlockBytes, memory_limit / kBlocksInLimit / workers)),
      producers_(workers) {}

void BlockStream::begin_task(uint32_t worker) {
  const Lock lock(mutex_);
  producers_[worker].lowest_part = highest_part_ + 1;
}

void BlockStream::consume(BatchPosition position, const Batch& batch, uint32_t worker) {
  if (batch.rows == 0) return;
  Producer& producer = producers_[worker];
  if (!producer.gathered) {
    producer.gathered.emplace(schema_);
    producer.position = position;
  }
  OwnedBatch& gathered = *producer.gathered;
  gathered.append(batch);
  const bool in_task = producer.lowest_part != kNoTask;
  if (in_task && gathered.rows < kGatheredRows && gathered.bytes < kGatheredBytes) return;

  Lock lock(mutex_);
  hand_in(producer);
  if (in_task) producer.lowest_part = position.part;
  work(lock, producer);
}

void BlockStream::end_task(uint32_t worker) {
  Producer& producer = producers_[worker];
  Lock lock(mutex_);
  if (producer.gathered) hand_in(producer);
  producer.lowest_part = kNoTask;
  work(lock, producer);
}

void BlockStream::abandon() noexcept {
  const Lock lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

void BlockStream::finish() {
  Lock lock(mutex_);
  if (abandoned_) throw Diagnostic(ErrorKind::kInternal, {}, "rows of the result have been lost");
  if (!filling_.empty()) close_block();
  work(lock, {});
  writer_.finish();
}

void BlockStream::hand_in(Producer& producer) {
  highest_part_ = std::max(highest_part_, producer.position.part);
  waiting_bytes_ += producer.gathered->bytes;
  if (!abandoned_) waiting_.emplace(producer.position, std::move(*producer.gathered));
  producer.gathered.reset();
}

uint64_t BlockStream::lowest_open_part() const {
  return std::ranges::min_element(producers_, {}, &Producer::lowest_part)->lowest_part;
}

// One task hands in all of a part, in order, so even the part that is still open may go.
void BlockStream::release_waiting() {
  const uint64_t open_part = lowest_open_part();
  while (!waiting_.empty() && waiting_.begin()->first.part <= open_part) {
    const OwnedBatch& batch =
        filling_.emplace_back(std::move(waiting_.extract(waiting_.begin()).mapped()));
    waiting_bytes_ -= batch.bytes;
    filling_rows_ += batch.rows;
    filling_bytes_ += batch.bytes;
    if (filling_rows_ >= writer_.block_rows() || filling_bytes_ >= block_bytes_) close_block();
  }
}

void BlockStream::close_block() {
  full_.push_back(std::exchange(filling_, {}));
  filling_rows_ = filling_bytes_ = 0;
}

// No wait is for ever. A block that has been taken is in the hands of a worker that is not waiting,
// and the producer of the lowest part waits for nothing else.
void BlockStream::work(Lock& lock, const Producer& producer) {
  release_waiting();
  changed_.notify_all();
  const size_t most_waiting = std::min(kMostWaitingBytes, block_bytes_) * producers_.size();
  while (!abandoned_) {
    if (emit_next(lock)) continue;
    const bool output_lags = blocks_taken_ - blocks_emitted_ > producers_.size();
    const bool is_ahead = producer.lowest_part > lowest_open_part();
    // All wait for the rows of the lowest part, so its producer leaves the encoding to them.
    const bool leads = producer.lowest_part != kNoTask && !is_ahead;
    if (!output_lags && leads && full_.size() <= idle_) return;
    if (!output_lags && encode_next(lock)) continue;
    if (!output_lags && !(is_ahead && waiting_bytes_ > most_waiting)) return;
    ++idle_;
    changed_.wait(lock);
    --idle_;
  }
}

bool BlockStream::emit_next(Lock& lock) {
  auto next = encoded_.extract(blocks_emitted_);
  if (next.empty()) return false;
  unlocked(lock, [&] { std::exchange(next.mapped(), nullptr)(); });
  ++blocks_emitted_;
  changed_.notify_all();
  return true;
}

bool BlockStream::encode_next(Lock& lock) {
  if (full_.empty()) return false;
  const uint64_t number = blocks_taken_++;
  RowBlock block = std::move(full_.front());
  full_.pop_front();
  BlockWriter::Emit emit;
  unlocked(lock, [&] { emit = writer_.encode(std::move(block)); });
  encoded_.emplace(number, std::move(emit));
  return true;
}

void BlockStream::unlocked(Lock& lock, const std::function<void()>& job) {
  lock.unlock();
  try {
    Activity::current().check_cancelled();
    job();
  } catch (...) {
    abandon();
    throw;
  }
  lock.lock();
}

}  // namespace sqlc
