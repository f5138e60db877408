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
constexpr size_t kPagesPerTask = 256;  // Cancelling waits for a task.
// Partitions are sorted side by side, so only a large one is worth cutting.
constexpr size_t kLeastRangesOfPartition = 16;

// A sample sort: rows are partitioned into key ranges, and each range is sorted by one worker.
class Sorter final : public State {
 public:
  Sorter(const SortSpec& spec, Execution& execution)
      : spec_(spec), execution_(execution), top_(spec.top), inputs_(execution.worker_count()) {
    if (spec.top_parameter) {
      top_ = evaluate_with(*spec.top_parameter, execution.parameters()).as_integer();
    }
  }

  void* view(Worker& worker) override {
    if (sorted_.rows != nullptr) return &sorted_;
    return &input(worker);
  }

  void end_morsel(Worker& worker) override {
    if (top_) keep_top(input(worker), *top_);
  }

  void finish() override {
    std::vector<RowWriter*> writers;
    for (SortInput* input : inputs_.all()) writers.push_back(&input->rows);
    starts_ = {0};
    for (size_t part = 0; part < spec_.partitions; ++part) {
      starts_.push_back(starts_.back() + count_rows(pages_of(writers, part)));
    }
    array_ = Buffer((starts_.back() + 1) * spec_.row_bytes, Residence::kBulk);
    std::memset(array_.data(), 0, spec_.row_bytes);

    std::vector<size_t> small;
    std::vector<Page> ranges;
    for (size_t part = 0; part < spec_.partitions; ++part) {
      const std::vector<Page> pages = pages_of(writers, part);
      if (const std::vector<SortEntry> splitters = pick_splitters(pages); splitters.empty()) {
        small.push_back(part);
      } else {
        ranges.append_range(scatter(pages, Splitters(splitters, spec_.parts), range(part).rows));
      }
    }
    execution_.for_each(small.size(), [&](size_t task, Worker&) {
      sort_into(pages_of(writers, small[task]), range(small[task]));
    });
    inputs_.clear();
    execution_.for_each(ranges.size(), [&](size_t task, Worker&) { sort_in_place(ranges[task]); });

    if (spec_.partitions == 1 && !spec_.whole_partitions && !ranges.empty()) {
      starts_ = {0};
      for (const Page& page : ranges) starts_.push_back(starts_.back() + page.count);
    }
    sorted_ = {array_.data(), starts_.data()};
  }

  void read(PipelineRun& run) override {
    run.for_each_task(starts_.size() - 1, [&](size_t task, Worker& worker) {
      const Page page = range(task);
      if (spec_.whole_partitions) {
        run.process(worker, {.task = task, .count = page.count, .rows = page.rows});
      } else {
        run.process_rows(worker, task, page.rows, page.count, spec_.row_bytes);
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
  Page range(size_t index) const {
    return {array_.data() + starts_[index] * spec_.row_bytes, starts_[index + 1] - starts_[index]};
  }

  void sort_into(std::span<const Page> pages, Page target) const {
    const Buffer entries = make_entries(pages, spec_.row_bytes);
    sort_entries(entries_in(entries), spec_.parts);
    gather(entries_in(entries), target.rows);
  }

  void sort_in_place(Page page) const {
    const Buffer copy(page.count * spec_.row_bytes, Residence::kWorking);
    std::memcpy(copy.data(), page.rows, copy.size());
    sort_into(std::array{Page{copy.data(), page.count}}, page);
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
    const std::vector<Page> pages = input.rows.pages(0);
    if (top == 0 || count_rows(pages) / 2 <= top) return;
    const Buffer buffer = make_entries(pages, spec_.row_bytes);
    const std::span<SortEntry> entries = entries_in(buffer);
    std::ranges::nth_element(entries, entries.begin() + static_cast<ptrdiff_t>(top - 1),
                             precedes());
    input.threshold = entries[top - 1].key;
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

  // Moves each row to its range, from `rows` on. Every task first counts its rows for each range,
  // and so knows where to write them.
  std::vector<Page> scatter(std::span<const Page> pages, const Splitters& splitters,
                            std::byte* rows) const {
    const size_t row_bytes = spec_.row_bytes;
    const size_t tasks = std::min(
        pages.size(), std::max(execution_.worker_count() * 4, pages.size() / kPagesPerTask));
    const auto pages_of_task = [&](size_t task) {
      const size_t first = task * pages.size() / tasks;
      return pages.subspan(first, (task + 1) * pages.size() / tasks - first);
    };
    std::vector<Buffer> row_ranges(tasks);
    std::vector places(tasks, std::vector<uint64_t>(splitters.range_count()));
    execution_.for_each(tasks, [&](size_t task, Worker&) {
      row_ranges[task] =
          Buffer(count_rows(pages_of_task(task)) * sizeof(uint16_t), Residence::kBulk);
      for_each_row(
          pages_of_task(task), row_bytes,
          [&splitters, next = row_ranges[task].as<uint16_t>(), counts = places[task].data()](
              const std::byte* row) mutable { ++counts[*next++ = splitters.range_of(row)]; });
    });

    std::vector<Page> ranges;
    for (uint64_t index = 0, end = 0; index < splitters.range_count(); ++index) {
      const uint64_t start = end;
      for (std::vector<uint64_t>& own : places) own[index] = std::exchange(end, end + own[index]);
      ranges.push_back({rows + start * row_bytes, end - start});
    }
    const std::span<const std::byte> spilled = memory_budget::spilled_addresses();
    execution_.for_each(tasks, [&](size_t task, Worker& worker) {
      for_each_row(pages_of_task(task), row_bytes,
                   [=, this, &worker, next = row_ranges[task].as<uint16_t>(),
                    own = places[task].data()](const std::byte* row) mutable {
                     const size_t range = *next++;
                     std::byte* place = rows + own[range]++ * row_bytes;
                     __builtin_prefetch(place + 64);
                     copy_row(place, row, row_bytes);
                     if (!spilled.empty()) move_spilled_text(place, spilled, range, worker);
                   });
    });
    return ranges;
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
  Buffer array_;
  std::vector<uint64_t> starts_;  // Of the partitions or ranges in the array.
  SortedRows sorted_;
};

}  // namespace

std::unique_ptr<State> make_state_of(const SortSpec& spec, Execution& execution) {
  return std::make_unique<Sorter>(spec, execution);
}

}  // namespace sqlc
