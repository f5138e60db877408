#include "runtime/storage/column.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "runtime/storage/arrays.h"
#include "runtime/storage/column_version.h"
#include "runtime/storage/owned_column.h"

namespace sqlc {

std::shared_ptr<const Column> Column::of(Type type, std::span<const Scalar> values) {
  constexpr size_t kAnyCodes = std::numeric_limits<int32_t>::max();
  OwnedColumn batch(type);
  batch.reserve(values.size());
  for (const Scalar& value : values) batch.append(value);

  ChunkEncoder encoder(type, kAnyCodes);
  std::vector<ChunkSlice> slices;
  if (!values.empty()) {
    slices.push_back({.chunk = encoder.encode(batch.view(), batch.rows()), .rows = batch.rows()});
  }
  const auto version = std::make_shared<ColumnVersion>();
  version->column.type = type;
  version->sketch = encoder.sketch();
  WorkerPool this_thread(1);
  append_slices(*version, std::move(slices), kAnyCodes, this_thread);
  return share_column(version);
}

uint64_t StringHeap::lower_bound(std::string_view text) const {
  const auto codes = std::views::iota(int64_t{0}, static_cast<int64_t>(count));
  return std::ranges::lower_bound(codes, text, {}, [&](int64_t code) { return at(code); }) -
         codes.begin();
}

Scalar Column::at(uint64_t row) const {
  if (!is_valid(validity, row)) return {};
  switch (encoding) {
    case Encoding::kInteger:
      return Scalar::of_integer(base + load_integer(values, width, row));
    case Encoding::kReal:
      return Scalar::of_real(load_real(values, width, row));
    case Encoding::kDictionary:
      return Scalar::of_text(strings->at(static_cast<uint64_t>(load_integer(values, width, row))));
    case Encoding::kHeap:
      return Scalar::of_text(strings->at(row));
  }
  std::unreachable();
}

}  // namespace sqlc
