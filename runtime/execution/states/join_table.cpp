#include "runtime/execution/states/join_table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/execution/execution.h"
#include "runtime/execution/row_writer.h"
#include "runtime/execution/states/key_summary.h"
#include "runtime/execution/states/range_order.h"

namespace sqlc {
namespace {

constexpr uint64_t kMostRows = std::numeric_limits<uint32_t>::max() - 65536;
constexpr size_t kPartitionBytes = size_t{192} << 10U;  // Indexing one stays in the L2 cache.
constexpr size_t kMostPartitions = 1024;
constexpr size_t kIndexBytesPerRow = 16;
constexpr size_t kSmallTableBytes = size_t{8} << 20U;  // Even if it spills, it stays resident.

// One worker's share of an index: the rows whose positions are from `begin` to `end`.
struct Partition {
  size_t number;
  uint64_t begin;
  uint64_t end;
  std::vector<Page> pages;
  uint32_t first_row;
};

// A counting sort by bucket. A word's position is its bucket.
struct ByHash {
  JoinIndex index;
  size_t row_bytes;

  uint64_t position(uint64_t word) const { return hash_word(word) >> index.shift; }

  void build(const Partition& part) const {
    JoinIndex::Bucket* const buckets = index.buckets;
    std::fill(buckets + part.begin, buckets + part.end, JoinIndex::Bucket{});
    for_each_row(part.pages, row_bytes, [&](const std::byte* row) {
      const uint64_t hash = hash_word(read_field(row));
      JoinIndex::Bucket& bucket = buckets[hash >> index.shift];
      ++bucket.first;
      bucket.tags |= JoinIndex::tag_of(hash);
    });
    uint32_t end = part.first_row;
    for (uint64_t i = part.begin; i < part.end; ++i) buckets[i].first = end += buckets[i].first;
    for_each_row(part.pages, row_bytes, [&](const std::byte* row) {
      const size_t place = --buckets[position(read_field(row))].first;
      copy_row(index.rows + place * row_bytes, row, row_bytes);
    });
  }
};

// A counting sort by key. A word's position is its bit.
struct ByRank {
  JoinIndex index;
  size_t row_bytes;

  uint64_t position(uint64_t word) const { return word - index.min; }

  size_t slot_of(const std::byte* row) const {
    const uint64_t bit = position(read_field(row));
    const uint64_t before = index.bits[bit / 64] & ((uint64_t{1} << (bit % 64)) - 1);
    return index.ranks[bit / 64] + std::popcount(before);
  }

  void build(const Partition& part) const {
    const uint64_t end_word = (part.end + 63) / 64;
    std::fill(index.bits + part.begin / 64, index.bits + end_word, 0);
    for_each_row(part.pages, row_bytes, [&](const std::byte* row) {
      const uint64_t bit = position(read_field(row));
      index.bits[bit / 64] |= uint64_t{1} << (bit % 64);
    });

    // Each partition has one start more than it can have keys, for the end of its last key.
    const uint32_t first_slot = part.first_row + (index.starts != nullptr ? part.number : 0);
    uint32_t end_slot = first_slot;
    for (uint64_t word = part.begin / 64; word < end_word; ++word) {
      index.ranks[word] = std::exchange(end_slot, end_slot + std::popcount(index.bits[word]));
    }
    if (index.starts == nullptr) {
      return for_each_row(part.pages, row_bytes, [&](const std::byte* row) {
        copy_row(index.rows + slot_of(row) * row_bytes, row, row_bytes);
      });
    }

    uint32_t* const starts = index.starts;
    std::fill(starts + first_slot, starts + end_slot + 1, 0);
    for_each_row(part.pages, row_bytes, [&](const std::byte* row) { ++starts[slot_of(row)]; });
    uint32_t end = part.first_row;
    for (uint32_t slot = first_slot; slot <= end_slot; ++slot) starts[slot] = end += starts[slot];
    for_each_row(part.pages, row_bytes, [&](const std::byte* row) {
      copy_row(index.rows + size_t{--starts[slot_of(row)]} * row_bytes, row, row_bytes);
    });
  }
};

// Long runs of one partition, which sorted or shuffled input has, stay where they are. Returns
// whether there were any.
template <typename PartitionOf>
bool distribute(Page page, size_t row_bytes, PartitionOf partition_of, RowWriter& writer) {
  constexpr int kShortRunsAllowed = 4;
  constexpr size_t kShortRun = 32;
  const auto move = [&](Page rows) {
    for_each_row({&rows, 1}, row_bytes, [&](const std::byte* row) {
      copy_row(writer.append(partition_of(row)), row, row_bytes);
    });
  };
  bool stays = false;
  for (int short_runs = 0; page.count > 0 && short_runs < kShortRunsAllowed;) {
    const size_t partition = partition_of(page.rows);
    size_t run = 1;
    while (run < page.count && partition_of(page.rows + run * row_bytes) == partition) ++run;
    if (run < kShortRun) {
      move({page.rows, run});
      ++short_runs;
    } else {
      writer.adopt(partition, {page.rows, run});
      stays = true;
    }
    page = {page.rows + run * row_bytes, page.count - run};
  }
  move(page);
  return stays;
}

class JoinTable final : public State {
 public:
  JoinTable(const JoinTableSpec& spec, Execution& execution)
      : spec_(spec), execution_(execution), writers_(execution.worker_count()) {}

  void* view(Worker& worker) override {
    if (index_.rows != nullptr) return &index_;
    return &writers_.get(worker, [&] { return RowWriter(worker, spec_.row_bytes, 2); });
  }

  std::string outcome() const override {
    if (!spec_.may_rank) return "";
    const auto rows = fmt::group_digits(index_.count);
    if (!index_.ranked) return fmt::format("hash table: the keys of {} rows are too sparse", rows);
    return fmt::format("ranked bitmap: the keys of {} rows span {} values", rows,
                       fmt::group_digits(index_.extent + 1));
  }

  void finish() override {
    const std::vector<Page> pages = pages_of(writers_.all(), kMatchableRows);
    const std::vector<Page> unmatchable = pages_of(writers_.all(), kUnmatchableRows);
    index_.count = count_rows(pages);
    index_.all_rows = index_.count + count_rows(unmatchable);
    if (index_.count > kMostRows) {
      throw Diagnostic(ErrorKind::kLimit, {}, "a join's build side has more than {} rows",
                       kMostRows);
    }
    const uint64_t table_bytes = index_.all_rows * (spec_.row_bytes + kIndexBytesPerRow);
    if (spec_.partitionable_node && table_bytes > kSmallTableBytes &&
        memory_budget::would_spill(table_bytes) && !execution_.has_delivered_rows()) {
      throw JoinOutgrowsMemory{*spec_.partitionable_node};
    }
    const KeyFilter bounds =
        spec_.may_rank ? key_bounds({pages, spec_.row_bytes, {0, 8}}, execution_) : KeyFilter{};
    if (!spec_.keyed) {
      allocate_rows(unmatchable);
      concatenate(pages, 0);
      if (spec_.sorted) order_ranges(index_.rows, index_.count, spec_.row_bytes);
    } else if (spec_.may_rank && suits_bitmap(bounds, index_.count, spec_.probe_rows)) {
      index_by_rank(bounds);
    } else {
      index_by_hash();
    }
    writers_.clear();

    for (const JoinTableSpec::KeyField field : spec_.filters) {
      if (index_.ranked && field.offset == 0) {
        filters_.push_back({KeyFilter::Form::kBitmap, bounds.min, bounds.max, index_.bits});
      } else {
        filters_.push_back(make_key_filter({indexed_pages(), spec_.row_bytes, field},
                                           spec_.probe_rows, memory_.emplace_back(), execution_));
      }
    }
  }

  void read(PipelineRun& run) override {
    run.for_each_range(index_.all_rows,
                       [&](size_t task, uint64_t begin, uint64_t end, Worker& worker) {
                         run.process_rows(worker, task, index_.rows + begin * spec_.row_bytes,
                                          end - begin, spec_.row_bytes);
                       });
  }

  KeyFilter key_filter(size_t index) const override { return filters_[index]; }

 private:
  template <typename T>
  T* allocate(size_t count) {
    const Residence residence = spec_.partitioned ? Residence::kBulk : Residence::kWorking;
    return memory_.emplace_back(count * sizeof(T), residence).template as<T>();
  }

  // The rows that cannot match go straight to the end.
  void allocate_rows(std::span<const Page> unmatchable) {
    index_.rows = allocate<std::byte>(std::max<uint64_t>(index_.all_rows, 1) * spec_.row_bytes);
    std::memset(index_.rows, 0, spec_.row_bytes);
    concatenate(unmatchable, index_.count);
  }

  // In the order of their hashes, which is also that of a Bloom filter's words.
  std::vector<Page> indexed_pages() const {
    constexpr uint64_t kPageRows = 16384;
    std::vector<Page> pages;
    for (uint64_t row = 0; row < index_.count; row += kPageRows) {
      pages.push_back(
          {index_.rows + row * spec_.row_bytes, std::min(kPageRows, index_.count - row)});
    }
    return pages;
  }

  void concatenate(std::span<const Page> pages, uint64_t row) const {
    for (const Page& page : pages) {
      std::memcpy(index_.rows + row * spec_.row_bytes, page.rows, page.count * spec_.row_bytes);
      row += page.count;
    }
  }

  template <typename Method>
  void order_buckets(const Method& method, const Partition& part) const {
    const auto row = [&](uint64_t number) { return index_.rows + number * spec_.row_bytes; };
    const uint64_t end = part.first_row + count_rows(part.pages);
    for (uint64_t first = part.first_row, next = first; first < end; first = next) {
      const uint64_t bucket = method.position(read_field(row(first)));
      while (next < end && method.position(read_field(row(next))) == bucket) ++next;
      order_ranges(row(first), next - first, spec_.row_bytes);
    }
  }

  void index_by_hash() {
    const uint64_t buckets = std::bit_ceil(index_.count + index_.count / 8 + 2);
    index_.shift = 64 - std::countr_zero(buckets);
    index_.buckets = allocate<JoinIndex::Bucket>(buckets + 1);
    index_.buckets[buckets] = {static_cast<uint32_t>(index_.count), 0};
    build<ByHash>(buckets, buckets * sizeof(JoinIndex::Bucket));
  }

  void index_by_rank(const KeyFilter& bounds) {
    index_.ranked = true;
    index_.min = bounds.min;
    index_.extent = static_cast<uint64_t>(bounds.max) - index_.min;
    const uint64_t words = index_.extent / 64 + 1;
    index_.bits = allocate<uint64_t>(words);
    index_.ranks = allocate<uint32_t>(words);
    if (!spec_.unique) index_.starts = allocate<uint32_t>(index_.count + kMostPartitions);
    build<ByRank>(index_.extent + 1, words * 12);
  }

  // Cuts the positions into ranges that fit the cache, and indexes each on one worker.
  template <typename Method>
  void build(uint64_t positions, size_t index_bytes) {
    const size_t bytes = index_.count * spec_.row_bytes + index_bytes;
    const size_t wanted = std::min(bytes / kPartitionBytes + 1, kMostPartitions);
    const unsigned shift = std::max<unsigned>(6, std::bit_width((positions - 1) / wanted));
    std::vector<Partition> parts(((positions - 1) >> shift) + 1);

    std::vector<RowWriter*> writers = writers_.all();
    const std::vector<Page> unmatchable = pages_of(writers, kUnmatchableRows);
    PerWorker<RowWriter> partitioned(execution_.worker_count());
    std::vector<RowBlock> blocks;
    if (parts.size() > 1) {
      blocks = take_blocks(writers);
      const auto partition_of = [method = Method{index_, spec_.row_bytes},
                                 shift](const std::byte* row) {
        return method.position(read_field(row)) >> shift;
      };
      execution_.for_each(blocks.size(), [&](size_t block, Worker& worker) {
        RowWriter& writer = partitioned.get(
            worker, [&] { return RowWriter(worker, spec_.row_bytes, parts.size()); });
        bool is_needed = false;
        for (const auto& [kind, page] : blocks[block].parts) {
          is_needed |=
              kind == kUnmatchableRows || distribute(page, spec_.row_bytes, partition_of, writer);
        }
        if (!is_needed) blocks[block] = {};
      });
      writers = partitioned.all();
    }

    static_assert(kMatchableRows == 0);
    uint32_t row = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i] = {i, i << shift, std::min((i + 1) << shift, positions), pages_of(writers, i), row};
      row += count_rows(parts[i].pages);
    }
    allocate_rows(unmatchable);
    // The copy tells the compiler that storing rows cannot change the method's members.
    execution_.for_each(parts.size(), [&](size_t i, Worker&) {
      const Method method{index_, spec_.row_bytes};
      method.build(parts[i]);
      if (spec_.sorted) order_buckets(method, parts[i]);
    });
  }

  const JoinTableSpec& spec_;
  Execution& execution_;
  PerWorker<RowWriter> writers_;
  JoinIndex index_;
  std::vector<KeyFilter> filters_;
  std::vector<Buffer> memory_;
};

}  // namespace

std::unique_ptr<State> make_state_of(const JoinTableSpec& spec, Execution& execution) {
  return std::make_unique<JoinTable>(spec, execution);
}

}  // namespace sqlc
