#include "runtime/execution/states/group_table.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "runtime/execution/execution.h"

namespace sqlc {
namespace {

constexpr uint64_t kFirstSlots = 512;
// Once a partial table has this many rows for each group, it grows to find all groups, so that its
// memory follows the number of groups and not the input.
constexpr uint64_t kMostRowsPerGroup = 3;

class GroupTable final : public State {
 public:
  GroupTable(const GroupTableSpec& spec, size_t workers)
      : spec(spec), workers(workers), directories(workers) {}

  GroupDirectory& directory(Worker& worker) {
    return directories.get(worker, [&] { return GroupDirectory(worker, spec, workers); });
  }
  void* view(Worker& worker) override { return &directory(worker); }

  const GroupTableSpec& spec;
  size_t workers;
  PerWorker<GroupDirectory> directories;
};

class GroupMerge final : public State {
 public:
  GroupMerge(const GroupMergeSpec& spec, Execution& execution)
      : spec_(spec), execution_(execution) {}

  void read(PipelineRun& run) override {
    const auto& partial = static_cast<GroupTable&>(execution_.state(spec_.partial));
    const std::vector<GroupDirectory*> directories = partial.directories.all();
    std::vector<RowWriter*> writers;
    writers.reserve(directories.size());
    for (GroupDirectory* directory : directories) writers.push_back(&directory->rows);
    const bool needs_merge =
        directories.size() > 1 || !std::ranges::all_of(directories, &GroupDirectory::is_complete);

    sent_rows_.resize(size_t{1} << partial.spec.partition_bits);
    run.for_each_task(sent_rows_.size(), [&](size_t partition, Worker& worker) {
      std::vector<Page> pages = pages_of(writers, partition);
      sent_rows_[partition] = count_rows(pages);
      if (needs_merge && !pages.empty()) pages = merge(pages, worker);
      for (const Page& page : pages) {
        if (!run.process_rows(worker, partition, page.rows, page.count, partial.spec.row_bytes)) {
          return;
        }
      }
    });
  }

  void report(Profile& profile) const override {
    for (size_t partition = 0; partition < sent_rows_.size(); ++partition) {
      profile.operators[spec_.exchange_node].count_sent(partition, sent_rows_[partition]);
    }
  }

 private:
  std::vector<Page> merge(std::span<const Page> pages, Worker& worker) {
    GroupDirectory& merged =
        static_cast<GroupTable&>(execution_.state(spec_.merged)).directory(worker);
    merged.restart();
    for (const Page& page : pages) {
      execution_.call(spec_.merge, worker, {.count = page.count, .rows = page.rows});
    }
    return merged.rows.pages(0);
  }

  const GroupMergeSpec& spec_;
  Execution& execution_;
  std::vector<uint64_t> sent_rows_;  // By partition.
};

}  // namespace

uint32_t GroupDirectory::partition_bits_for(double groups, uint32_t row_bytes) {
  constexpr double kCachedBytes = 1 << 19;
  constexpr double kDirectoryBytesPerGroup = 16;
  const double partitions = groups * (row_bytes + kDirectoryBytesPerGroup) / kCachedBytes;
  return std::bit_width(static_cast<uint32_t>(std::clamp(partitions, 255.0, 1023.0)));
}

GroupDirectory::GroupDirectory(Worker& worker, const GroupTableSpec& spec, size_t workers)
    : rows(worker, spec.row_bytes, spec.partial ? 1U << spec.partition_bits : 1,
           spec.partial ? Residence::kBulk : Residence::kWorking),
      spec_(spec),
      workers_(workers) {
  resize(kFirstSlots);
}

// At this load, about one group in 25 lies outside its bucket.
uint64_t GroupDirectory::capacity() const { return (mask + 1) / 8 * 5; }

void GroupDirectory::make_room() {
  const uint64_t slots = mask + 1;
  if (!spec_.partial || slots < kCachedSlots) return resize(slots * 2);

  const uint64_t groups = estimate_groups();
  if (forgotten_ + capacity() > groups * kMostRowsPerGroup || slots > kCachedSlots) {
    const uint64_t grown = std::max(slots * 2, std::bit_ceil(groups / 5 * 8));
    // Finding groups again means reading their rows at random, so those must not spill.
    const uint64_t bytes = workers_ * grown * (sizeof(uint64_t) + spec_.row_bytes);
    if (!memory_budget::would_spill(bytes, Residence::kBulk)) return resize(grown);
  }
  forgotten_ += capacity();
  if (slots == kCachedSlots) return clear_entries();
  memory_ = {};
  resize(kCachedSlots);
}

void GroupDirectory::restart() {
  rows.clear();
  clear_entries();
}

void GroupDirectory::clear_entries() {
  std::fill_n(entries, mask + 1, 0);
  room = capacity();
}

void GroupDirectory::resize(uint64_t slots) {
  const Buffer old =
      std::exchange(memory_, Buffer::zeroed(slots * sizeof(uint64_t), Residence::kWorking));
  entries = memory_.as<uint64_t>();
  mask = slots - 1;
  shift = 64 - std::countr_zero(slots / kBucketSlots);
  room = capacity();

  constexpr size_t kAhead = 16;
  const std::span earlier(old.as<uint64_t>(), old.size() / sizeof(uint64_t));
  const auto kept = earlier.first(earlier.size() - std::ranges::remove(earlier, 0).size());
  const auto row_of = [](uint64_t entry) {
    return std::bit_cast<const std::byte*>(entry & kAddressMask);
  };
  for (size_t i = 0; i < kept.size(); ++i) {
    __builtin_prefetch(row_of(kept[std::min(i + kAhead, kept.size() - 1)]));
    const uint64_t hash = hash_word(read_field(row_of(kept[i])));
    uint64_t slot = ((hash << spec_.partition_bits) >> shift) * kBucketSlots;
    while (entries[slot] != 0) slot = (slot + 1) & mask;
    entries[slot] = kept[i];
  }
  room -= kept.size();
}

uint64_t GroupDirectory::estimate_groups() {
  uint64_t skip = sampled_;
  for (const Page& page : rows.pages(0)) {
    for (uint64_t row = std::min(skip, page.count); row < page.count; ++row, ++sampled_) {
      seen_.insert(read_field(page.rows, row * spec_.row_bytes));
    }
    skip -= std::min(skip, page.count);
  }
  return seen_.size() << spec_.partition_bits;
}

bool sqlc_make_room_for_groups(GroupDirectory* directory) noexcept {
  return directory->rows.worker().attempt([&] { directory->make_room(); });
}

std::unique_ptr<State> make_state_of(const GroupTableSpec& spec, Execution& execution) {
  return std::make_unique<GroupTable>(spec, execution.worker_count());
}

std::unique_ptr<State> make_state_of(const GroupMergeSpec& spec, Execution& execution) {
  return std::make_unique<GroupMerge>(spec, execution);
}

}  // namespace sqlc
