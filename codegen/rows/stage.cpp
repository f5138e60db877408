#include "codegen/rows/stage.h"

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "codegen/rows/row_layout.h"

namespace sqlc::codegen {
namespace {

// How a row crosses into the next function. A column that has not been fetched crosses as its row
// number, and text as it is, since the buffer is drained within the morsel.
class StagedRow {
 public:
  StagedRow(Pipeline& b, const Row& row, RowLayout& layout) {
    for (const auto& [id, entry] : row.entries()) {
      if (const auto* fetch = std::get_if<Row::Fetch>(&entry.source)) {
        const auto [known, is_new] = slots_.try_emplace(fetch->row.raw());
        if (is_new) row_numbers_.emplace_back(known->second = layout.add<uint64_t>(), fetch->row);
        unfetched_.push_back({id, entry.facts, fetch->column, known->second});
      } else {
        const SqlVal value = row.get(b, id);
        values_.push_back({id, layout.add(entry.facts), value});
      }
    }
  }

  void store(Pipeline& b, Address staged) const {
    for (const auto& [slot, number] : row_numbers_) slot.in(staged).store(number);
    for (const auto& [id, stored, value] : values_)
      stored.store(b, staged, value.marked_transient(false));
  }

  Row load(Address staged) const {
    absl::flat_hash_map<uint32_t, Val<uint64_t>> numbers;
    for (const auto& [slot, number] : row_numbers_) numbers[slot.offset] = slot.in(staged).load();
    Row row;
    for (const auto& [id, facts, column, slot] : unfetched_) {
      row.add(id, {facts, Row::Fetch{column, numbers[slot.offset]}});
    }
    for (const auto& [id, stored, value] : values_) {
      row.add(id, {stored.facts, [stored, staged, transient = value.transient()](Pipeline&) {
                     return stored.load(staged).marked_transient(transient);
                   }});
    }
    return row;
  }

 private:
  struct Unfetched {
    ColumnId id;
    ValueFacts facts;
    std::shared_ptr<const Column> column;
    Slot<uint64_t> row_number;
  };
  struct Computed {
    ColumnId id;
    StoredValue stored;
    SqlVal value;
  };

  absl::flat_hash_map<RawValue, Slot<uint64_t>> slots_;
  std::vector<std::pair<Slot<uint64_t>, Val<uint64_t>>> row_numbers_;
  std::vector<Unfetched> unfetched_;
  std::vector<Computed> values_;
};

}  // namespace

void stage(Pipeline& b, const Row& row, Val<uint64_t> word, const Warming& warming,
           absl::FunctionRef<void(const Row&, Val<uint64_t>)> resume) {
  b.say(warming.steps.empty() ? "wait for {} rows, and then for each:"
                              : "wait for {} rows, prefetch their matches, and then for each:",
        kStagedRows);
  RowLayout layout;
  const Slot<uint64_t> word_slot = layout.add<uint64_t>();
  const StagedRow columns(b, row, layout);
  const uint64_t row_bytes = layout.bytes();

  // The buffer is a count, and then the rows.
  const StateId buffer = b.query.add_state(ScratchSpec{sizeof(uint64_t) + kStagedRows * row_bytes});
  const auto staged = [&](Val<uint64_t> index) {
    return (b.view<uint64_t>(buffer) + 1).as<std::byte*>() + index * row_bytes;
  };

  const RawValue drain = b.define_drain("staged", [&] {
    const Val<uint64_t> count = b.view<uint64_t>(buffer).load();
    b.view<uint64_t>(buffer).store(0);
    if (warming.prepare) warming.prepare();
    b.if_then(warming.is_needed ? warming.is_needed() : b.constant(true), [&] {
      for (const auto& step : warming.steps) {
        b.for_range("warm", 0, count,
                    [&](Val<uint64_t> i) { step(word_slot.in(staged(i)).load()); });
      }
    });
    b.for_range("staged_row", 0, count, [&](Val<uint64_t> i) {
      const Aside aside(b.narrator());
      resume(columns.load(staged(i)), word_slot.in(staged(i)).load());
    });
  });

  const Val<uint64_t> count = b.view<uint64_t>(buffer).load();
  const Address next = staged(count);
  word_slot.in(next).store(word);
  columns.store(b, next);
  b.view<uint64_t>(buffer).store(count + 1);
  b.if_then(
      count == kStagedRows - 1,
      [&] {
        const Val<Status> status = b.call_defined(drain);
        b.exit_if(status != Status::kDone, status);
      },
      Odds::kUnlikely);
}

void prefetch_ends(Builder& b, Address first, Address end) {
  b.prefetch(first);
  b.prefetch(end + ~uint64_t{0});
}

bool has_distant_text(const ValueFacts& facts) {
  return facts.type.is_text() && !facts.compares_as_integer();
}

void prefetch_text(Pipeline& b, const SqlVal& value) {
  const TextVal text = value.text(b);
  prefetch_ends(b, text.data.as<std::byte*>(), (text.data + text.size).as<std::byte*>());
}

}  // namespace sqlc::codegen
