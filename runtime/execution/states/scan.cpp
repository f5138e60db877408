#include "runtime/execution/states/scan.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <ranges>
#include <set>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/execution/execution.h"
#include "runtime/execution/states/late_decoder.h"
#include "runtime/execution/states/top_bound.h"
#include "runtime/scan/comparisons.h"
#include "runtime/scan/row_selector.h"
#include "runtime/storage/claims.h"

namespace sqlc {
namespace {

// Past this share of the rows, the hardware prefetcher follows a column by itself.
constexpr size_t kSparseOneIn = 12;

// The first row at or after `row` that does not continue a run of equal values.
uint64_t run_boundary(const Column& column, uint64_t row) {
  if (row == 0 || row >= column.rows) return std::min(row, column.rows);
  const Scalar before = column.at(row - 1);
  const auto rows = std::views::iota(row, std::min(column.rows, row + column.facts.longest_run));
  const auto continues = [&](uint64_t other) {
    return compare(column.type.storage(), column.at(other), before) == 0;
  };
  return row + (std::ranges::partition_point(rows, continues) - rows.begin());
}

Range zones_hull(const Column& column, uint64_t begin, uint64_t end) {
  const auto zones =
      column.zones.first((end - 1) / Column::kZoneRows + 1).subspan(begin / Column::kZoneRows);
  return std::ranges::fold_left(zones, zones.front(), &Range::hull);
}

void prefetch_rows(const Column& column, uint64_t first, std::span<const uint32_t> offsets) {
  if (column.encoding == Encoding::kHeap) return;
  const auto* values = static_cast<const std::byte*>(column.values) + first * column.width;
  for (const size_t offset : offsets) __builtin_prefetch(values + offset * column.width, 0, 2);
}

class Scan final : public State {
 public:
  Scan(const ScanSpec& spec, Execution& execution)
      : spec_(spec), execution_(execution), selectors_(execution.worker_count()) {
    if (spec.top_key) top_.emplace(spec, execution);
  }

  void read(PipelineRun& run) override {
    for (const ScanSpec::RuntimeFilter& use : spec_.filters) {
      const KeyFilter filter = execution_.state(use.source).key_filter(use.index);
      if (filter.max < filter.min) return;
      filters_.push_back({use.column, filter, use.mandatory});
    }
    const auto* resident = dynamic_cast<const ResidentTable*>(spec_.table.get());
    if (!resolve_predicates(resident)) return;
    if (resident != nullptr) return read_resident(*resident, run);
    try {
      read_streamed(static_cast<const StreamedTable&>(*spec_.table), run);
    } catch (Diagnostic& error) {
      error.locate_if_missing(spec_.span);
      throw;
    }
  }

 private:
  struct Selector {
    std::unique_ptr<RowSelector> kernels;
    Buffer offsets;
  };

  std::shared_ptr<const StringHeap> dictionary_of(size_t column,
                                                  const ResidentTable* resident) const {
    if (resident == nullptr) return spec_.claims ? spec_.claims->facts(column).dictionary : nullptr;
    const Column& stored = *resident->column(column);
    return stored.encoding == Encoding::kDictionary ? stored.strings : nullptr;
  }

  // False if no row can pass.
  bool resolve_predicates(const ResidentTable* resident) {
    predicates_ = spec_.predicates;
    for (ScanPredicate& predicate : predicates_) {
      const auto* comparison = std::get_if<ParameterComparison>(&predicate);
      if (comparison == nullptr) continue;
      const auto dictionary = dictionary_of(spec_.columns[comparison->column], resident);
      auto resolved = resolve(*comparison, dictionary.get(), execution_.parameters());
      if (!resolved) return false;
      predicate = *std::move(resolved);
    }
    return true;
  }

  Selector& selector(Worker& worker) {
    Selector& own = selectors_.get(worker, [&] {
      constexpr size_t kEntries = RowSelector::kMaxRows + RowSelector::kSelectionPadding;
      return Selector{RowSelector::make(predicates_, filters_),
                      Buffer(kEntries * sizeof(uint32_t))};
    });
    if (top_) top_->tighten(*own.kernels, worker);
    return own;
  }

  uint64_t next_morsel_rows(Worker& worker) {
    return top_ ? top_->next_morsel_rows(worker) : execution_.morsel_rows();
  }

  void read_resident(const ResidentTable& table, PipelineRun& run) {
    std::vector<const Column*> columns;
    columns.reserve(spec_.columns.size());
    for (const size_t index : spec_.columns) columns.push_back(table.column(index).get());
    const auto boundary = [&](uint64_t row) {
      return spec_.whole_runs_of ? run_boundary(*columns[*spec_.whole_runs_of], row) : row;
    };

    const auto read_task = [&](size_t task, uint64_t begin, uint64_t end, Worker& worker) {
      for (uint64_t first = boundary(begin); begin < end;) {
        begin = std::min(end, begin + next_morsel_rows(worker));
        const uint64_t last = boundary(begin);
        // A mask has whole words, which line up with those of the columns' validity.
        const uint64_t masked = spec_.masks && first % 64 == 0 ? (last - first) / 64 * 64 : 0;
        const auto process = [&](uint64_t from, uint64_t count, bool may_mask) {
          Morsel morsel{.task = task, .first = from, .count = count};
          if (count > 0 && (may_mask || spec_.selects()))
            select(columns, selector(worker), may_mask, morsel);
          return run.process(worker, morsel);
        };
        if (!process(first, masked, true) || !process(first + masked, last - first - masked, false))
          return;
        first = last;
      }
    };
    if (!spec_.top_key || columns[spec_.top_key->column]->zones.empty() || run.is_in_order())
      return run.for_each_range(table.rows(), read_task);
    // A top-N that meets its best rows first can skip the rest, as the latest of a log.
    run.for_each_range(table.rows(), read_task, [&](uint64_t begin, uint64_t end) {
      return top_->best_rank(zones_hull(*columns[spec_.top_key->column], begin, end));
    });
  }

  void select(std::span<const Column* const> columns, Selector& selector, bool may_mask,
              Morsel& morsel) const {
    auto* offsets = selector.offsets.as<uint32_t>();
    size_t passed = 0;
    if (may_mask) {
      const Candidates left =
          selector.kernels->select_or_mask(columns, morsel.first, morsel.count, offsets);
      if (!left.listed) {
        morsel.mask = left.mask;
        return;
      }
      passed = left.count;
    } else {
      passed = selector.kernels->select(columns, morsel.first, morsel.count, offsets);
    }
    if (passed * kSparseOneIn < morsel.count) {
      for (const size_t column : spec_.prefetched) {
        prefetch_rows(*columns[column], morsel.first, {offsets, passed});
      }
    }
    morsel.selection = offsets;
    morsel.count = passed;
  }

  void read_streamed(const StreamedTable& table, PipelineRun& run) {
    streamed_ = {.when_selected = columns_of_selected_rows(), .on_demand = spec_.on_demand};
    for (const size_t index : spec_.columns) {
      streamed_.types.push_back(dictionary_of(index, nullptr) ? TypeId::kInt
                                                              : table.schema()[index].type);
    }
    const std::unique_ptr<TableStream> stream =
        spec_.claims ? spec_.claims->open(spec_.columns, skipping_predicates())
                     : execution_.version_of(table)(spec_.columns, skipping_predicates());

    std::vector<TopBound::RankedPart> ranked;
    if (top_ && !run.is_in_order()) ranked = top_->rank_parts(*stream);
    std::atomic<size_t> next = 0;

    run.while_tasks([&](Worker& worker) {
      const size_t turn = next++;
      const std::unique_ptr<PartReader> reader =
          turn < ranked.size() ? std::move(ranked[turn].reader) : stream->next_part();
      if (!reader) return false;
      if (turn < ranked.size() && top_->excludes(ranked[turn], worker)) return true;
      LateDecoder late(*reader, streamed_, worker);
      while (const std::optional<Batch> batch = reader->next(next_morsel_rows(worker))) {
        if (!process(*batch, reader->part(), late, run, worker)) break;
      }
      return true;
    });
  }

  bool process(const Batch& batch, uint64_t part, LateDecoder& late, PipelineRun& run,
               Worker& worker) {
    std::vector columns(std::from_range, batch.columns);
    Morsel morsel{.task = part, .count = batch.rows, .columns = columns.data(), .decoder = &late};
    if (!spec_.selects()) {
      add_validity(columns);
      return run.process(worker, morsel);
    }

    Selector& own = selector(worker);
    auto* offsets = own.offsets.as<uint32_t>();
    std::span<const uint32_t> rows(offsets, own.kernels->select(streamed_.types, batch, offsets));
    do {
      morsel.selection = rows.data();
      morsel.count = rows.empty() ? 0 : late.start_morsel(rows, columns);
      if (!run.process(worker, morsel)) return false;
      rows = rows.subspan(morsel.count);
    } while (!rows.empty());
    return true;
  }

  std::vector<size_t> columns_of_selected_rows() const {
    if (!spec_.selects()) return {};
    std::set columns(std::from_range, std::views::iota(size_t{0}, spec_.columns.size()));
    for (const ScanPredicate& predicate : predicates_) {
      for (const size_t column : tested_columns(predicate)) columns.erase(column);
    }
    for (const ColumnKeyFilter& filter : filters_) columns.erase(filter.column);
    if (spec_.top_key) columns.erase(spec_.top_key->column);
    for (const size_t column : spec_.on_demand) columns.erase(column);
    return {std::from_range, columns};
  }

  std::vector<ScanPredicate> skipping_predicates() const {
    std::vector<ScanPredicate> predicates;
    for (const ScanPredicate& test : predicates_)
      predicates.append_range(implied_on_single_columns(test));
    for (const ColumnKeyFilter& use : filters_) {
      predicates.emplace_back(IntegerInRange{use.column, {use.filter.min, use.filter.max}});
    }
    return predicates;
  }

  const ScanSpec& spec_;
  Execution& execution_;
  std::vector<ScanPredicate> predicates_;
  std::vector<ColumnKeyFilter> filters_;
  PerWorker<Selector> selectors_;
  LateDecoder::Columns streamed_;
  std::optional<TopBound> top_;
};

}  // namespace

std::unique_ptr<State> make_state_of(const ScanSpec& spec, Execution& execution) {
  return std::make_unique<Scan>(spec, execution);
}

}  // namespace sqlc
