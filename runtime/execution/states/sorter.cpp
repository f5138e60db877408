#include "runtime/execution/states/sorter.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "runtime/execution/execution.h"
#include "runtime/execution/states/row_order.h"
#include "runtime/expression/evaluator.h"

namespace sqlc {
namespace {

constexpr size_t kMostRanges = 1024;
constexpr size_t kSamplesPerRange = 16;

// Partitions are sorted side by side, so only a large one is worth cutting.
constexpr size_t kLeastRangesOfPartition = 16;

// A sample sort: rows are partitioned into key ranges, and each range is sorted by one worker.
// Where it can, that is the worker that reads the range, so that the sorted rows stay in its cache.
class Sorter final : public State {
 public:
  Sorter(const SortSpec& spec, Execution& execution)
      : spec_(spec),
        execution_(execution),
        top_(spec.top),
        inputs_(execution.worker_count()),
        scattered_(execution.worker_count()) {
    if (spec.top_parameter) {
      top_ = evaluate_with(*spec.top_parameter, execution.parameters()).as_integer();
    }
  }

  void* view(Worker& worker) override {
    if (sorted_.starts != nullptr) return &sorted_;
    return &input(worker);
  }

  void end_morsel(Worker& worker) override {
    if (top_) keep_top(input(worker), *top_);
  }

  void finish() override {
    std::vector<RowWriter*> writers;
    for (SortInput* input : inputs_.all()) writers.push_back(&input->rows);
    std::vector<Splitters> splitters;
    std::vector<size_t> first_ranges = {0};  // Of each partition.
    for (size_t part = 0; part < spec_.partitions; ++part) {
      splitters.emplace_back(pick_splitters(pages_of(writers, part)), spec_.parts);
      first_ranges.push_back(first_ranges.back() + splitters.back().range_count());
    }
    const bool is_cut = first_ranges.back() > spec_.partitions;
    if (is_cut) writers = scatter(take_blocks(writers), splitters, first_ranges);

    starts_ = {0};
    for (size_t range = 0; range < first_ranges.back(); ++range) {
      starts_.push_back(starts_.back() +
                        count_rows(unsorted_.emplace_back(pages_of(writers, range))));
    }
    if (spec_.viewed || (spec_.whole_partitions && is_cut)) sort_all();
    if (spec_.whole_partitions) {
      for (size_t& first : first_ranges) first = starts_[first];
      starts_.assign_range(first_ranges);
    }
    sorted_ = {array_.data(), starts_.data()};
  }

  void read(PipelineRun& run) override {
    if (run.is_in_order() && !unsorted_.empty()) sort_all();
    run.for_each_task(starts_.size() - 1, [&](size_t task, Worker& worker) {
      const size_t count = starts_[task + 1] - starts_[task];
      Buffer own;
      if (!unsorted_.empty()) {
        own = Buffer(count * spec_.row_bytes, Residence::kWorking);
        sort_into(unsorted_[task], own.data());
      }
      std::byte* const rows = unsorted_.empty() ? place_of(task) : own.data();
      if (spec_.whole_partitions) {
        run.process(worker, {.task = task, .count = count, .rows = rows});
      } else {
        run.process_rows(worker, task, rows, count, spec_.row_bytes);
      }
    });
  }

  void report(Profile& profile) const override {
    if (!spec_.exchange_node) return;
    for (size_t i = 0; i + 1 < starts_.size(); ++i) {
      profile.operators[*spec_.exchange_node].count_sent(i, starts_[i + 1] - starts_[i]);
    }
  }

 private:
  std::byte* place_of(size_t range) const {
    return array_.data() + starts_[range] * spec_.row_bytes;
  }

  void sort_all() {
    array_ = Buffer((starts_.back() + 1) * spec_.row_bytes, Residence::kBulk);
    std::memset(array_.data(), 0, spec_.row_bytes);
    execution_.for_each(unsorted_.size(), [&](size_t range, Worker&) {
      sort_into(unsorted_[range], place_of(range));
    });
    unsorted_.clear();
    inputs_.clear();
    scattered_.clear();
  }

  void sort_into(std::span<const Page> pages, std::byte* rows) const {
    const Buffer entries = make_entries(pages, spec_.row_bytes);
    sort_entries(entries_in(entries), spec_.parts);
    gather(entries_in(entries), rows);
  }

  SortInput& input(Worker& worker) {
    return inputs_.get(
        worker, [&] { return SortInput{RowWriter(worker, spec_.row_bytes, spec_.partitions)}; });
  }

  auto precedes() const {
    return [this](const SortEntry& a, const SortEntry& b) {
      return a.key != b.key ? a.key < b.key : compare_rows(row_of(a), row_of(b), spec_.parts) < 0;
    };
  }

  void gather(std::span<const SortEntry> entries, std::byte* to) const {
    const size_t row_bytes = spec_.row_bytes;
    for (const SortEntry& entry : entries) {
      copy_row(std::exchange(to, to + row_bytes), row_of(entry), row_bytes);
    }
  }

  void keep_top(SortInput& input, uint64_t top) const {
    // A fresh bound spares the scan much, so only a long list waits until it has doubled.
    constexpr uint64_t kShortList = 256;
    const std::vector<Page> pages = input.rows.pages(0);
    if (top == 0 || count_rows(pages) / (top <= kShortList ? 1 : 2) <= top) return;
    const Buffer buffer = make_entries(pages, spec_.row_bytes);
    const std::span<SortEntry> entries = entries_in(buffer);
    std::ranges::nth_element(entries, entries.begin() + static_cast<ptrdiff_t>(top - 1),
                             precedes());
    input.threshold = entries[top - 1].key;
    if (spec_.top_key_offset) {
      input.last_key = read_field<TopKey>(row_of(entries[top - 1]), *spec_.top_key_offset);
      input.top_keys.clear();
      for (const SortEntry& entry : entries.first(top <= kShortList ? top : 0))
        input.top_keys.push_back(read_field<TopKey>(row_of(entry), *spec_.top_key_offset));
    }
    if (spec_.parts.size() > 1 && spec_.parts[1].kind != SortPart::Kind::kWord) {
      input.threshold_text = read_field<Text>(row_of(entries[top - 1]), spec_.parts[1].offset);
    }

    const Buffer kept(top * spec_.row_bytes, Residence::kWorking);
    gather(entries.first(top), kept.data());
    input.rows.clear();
    for (size_t row = 0; row < top; ++row) {
      copy_row(input.rows.append(0), kept.data() + row * spec_.row_bytes, spec_.row_bytes);
    }
  }

  std::vector<SortEntry> pick_splitters(std::span<const Page> pages) const {
    const size_t rows = count_rows(pages);
    const size_t ranges =
        spec_.ranges.value_or(std::min(rows / execution_.morsel_rows(), kMostRanges));
    if (ranges < (spec_.partitions == 1 ? 2 : kLeastRangesOfPartition) || rows == 0) return {};

    std::vector<SortEntry> sample;
    const size_t stride = std::max<size_t>(1, rows / (ranges * kSamplesPerRange));
    size_t row = 0;
    for (const Page& page : pages) {
      for (; row < page.count; row += stride) {
        sample.push_back(entry_of(page.rows + row * spec_.row_bytes));
      }
      row -= page.count;
    }
    std::ranges::sort(sample, precedes());

    std::vector<SortEntry> splitters;
    for (size_t i = 1; i < ranges; ++i) splitters.push_back(sample[i * sample.size() / ranges]);
    return splitters;
  }

  // Moves each row to its range. The blocks that it has read take the rows that come next.
  std::vector<RowWriter*> scatter(std::vector<RowBlock> blocks,
                                  std::span<const Splitters> splitters,
                                  std::span<const size_t> first_ranges) {
    const size_t row_bytes = spec_.row_bytes;
    const std::span<const std::byte> spilled = memory_budget::spilled_addresses();
    execution_.for_each(blocks.size(), [&](size_t task, Worker& worker) {
      RowWriter& writer =
          scattered_.get(worker, [&] { return RowWriter(worker, row_bytes, first_ranges.back()); });
      const RowBlock block = std::move(blocks[task]);
      std::vector<uint16_t> ranges;
      for (const auto& [partition, page] : block.parts) {
        ranges.resize(page.count);
        splitters[partition].find_ranges(page, row_bytes, ranges.data());
        for (const std::byte* row = page.rows; const size_t range : ranges) {
          std::byte* const place = writer.append(first_ranges[partition] + range);
          copy_row(place, std::exchange(row, row + row_bytes), row_bytes);
          if (!spilled.empty()) move_spilled_text(place, spilled, range, worker);
        }
      }
    });
    return scattered_.all();
  }

  // So that reading one range does not touch the pages of all the text.
  void move_spilled_text(std::byte* row, std::span<const std::byte> spilled, size_t range,
                         Worker& worker) const {
    for (const uint32_t offset : spec_.text_offsets) {
      Text text = read_field<Text>(row, offset);
      if (!lies_within(text.data, spilled)) continue;
      text.data = worker.keep(text, range);
      std::memcpy(row + offset, &text, sizeof text);
    }
  }

  const SortSpec& spec_;
  Execution& execution_;
  std::optional<uint64_t> top_;
  PerWorker<SortInput> inputs_;
  PerWorker<RowWriter> scattered_;
  std::vector<std::vector<Page>> unsorted_;  // The ranges, until they are all in the array.
  Buffer array_;
  std::vector<uint64_t> starts_;  // Of the partitions or ranges, among all rows.
  SortedRows sorted_;
};

}  // namespace

std::unique_ptr<State> make_state_of(const SortSpec& spec, Execution& execution) {
  return std::make_unique<Sorter>(spec, execution);
}

}  // namespace sqlc
