#include "runtime/execution/states/late_decoder.h"

#include <array>
#include <utility>

#include "runtime/base/settings.h"

namespace sqlc {

void add_validity(std::span<BatchColumn> batch) {
  static constexpr auto kAllValid = [] {
    std::array<uint64_t, Settings::kMaxMorselRows / 64> words{};
    words.fill(~uint64_t{0});
    return words;
  }();
  for (BatchColumn& column : batch) {
    if (column.validity == nullptr) column.validity = kAllValid.data();
  }
}

LateDecoder::LateDecoder(PartReader& reader, const Columns& columns, Worker& worker)
    : reader_(dynamic_cast<LateColumns*>(&reader)),
      columns_(columns),
      worker_(worker),
      all_late_(columns.when_selected) {
  if (reader_ == nullptr) return;
  all_late_.append_range(columns.on_demand);
  for (const size_t column : all_late_) reader_->defer(column);
  for (const size_t column : columns.on_demand) copies_.emplace_back(columns.types[column]);
}

size_t LateDecoder::start_morsel(std::span<const uint32_t> rows, std::span<BatchColumn> batch) {
  // Decoding ahead copies nothing, so it is better where demand goes on from morsel to morsel.
  const bool ahead = std::exchange(has_demand, false);
  if (reader_ != nullptr)
    rows = rows.first(reader_->fill(ahead ? all_late_ : columns_.when_selected, rows, batch));
  waiting_rows_ = reader_ != nullptr && !ahead ? rows : rows.first(0);
  batch_ = batch;
  add_validity(batch);
  return rows.size();
}

bool LateDecoder::meet_demand() noexcept {
  has_demand = true;
  if (waiting_rows_.empty()) return true;
  return worker_.attempt([&] {
    for (size_t i = 0; i < copies_.size(); ++i) decode_whole(columns_.on_demand[i], copies_[i]);
    add_validity(batch_);
  });
}

// The morsel has begun, so it cannot end with a page, and the next page takes that one's memory.
void LateDecoder::decode_whole(size_t column, OwnedColumn& copy) {
  copy.clear();
  for (std::span rows = waiting_rows_; !rows.empty();) {
    const size_t filled = reader_->fill({&column, 1}, rows, batch_);
    if (filled == waiting_rows_.size()) return;
    for (const uint32_t row : rows.first(filled)) {
      while (copy.rows() < row) copy.append(Scalar{});
      copy.append(batch_[column].at(copy.type(), row));
    }
    rows = rows.subspan(filled);
  }
  batch_[column] = copy.view();
}

bool sqlc_demand_columns(LateDecoder* decoder) noexcept { return decoder->meet_demand(); }

}  // namespace sqlc
