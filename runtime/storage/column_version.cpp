#include "runtime/storage/column_version.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/storage/arrays.h"

namespace sqlc {
namespace {

// Calls `visit` with the row in the column of each NULL of the slice.
template <typename Visitor>
void for_each_null(const ChunkSlice& slice, Visitor visit) {
  sqlc::for_each_null(slice.chunk->validity, slice.offset, slice.offset + slice.rows,
                      [&](uint64_t row) { visit(row - slice.offset + slice.first_row); });
}

void append_validity(ColumnVersion& version, const Addition& addition) {
  for (const ChunkSlice& slice : addition.slices) {
    for_each_null(slice, [&](uint64_t) { ++version.nulls; });
  }
  Column& column = version.column;
  column.facts.has_nulls = version.nulls > 0;
  if (!column.facts.has_nulls) return;

  version.validity.grow_to(words_for_bits(column.rows) * sizeof(uint64_t));
  auto* validity = version.validity.as<uint64_t>();
  const uint64_t known = column.validity != nullptr ? addition.first_row : 0;
  std::fill(validity + words_for_bits(known), validity + words_for_bits(column.rows), ~uint64_t{0});
  if (known % 64 != 0) validity[known / 64] |= ~low_bits(known % 64);
  for (const ChunkSlice& slice : addition.slices) {
    for_each_null(slice, [&](uint64_t row) { clear_bit(validity, row); });
  }
  column.validity = validity;
}

Range distances(Range range, int64_t base) { return {range.min - base, range.max - base}; }

// The middle, which leaves room on both sides, if that makes the values narrower.
int64_t base_for(Range range) {
  if (range.width() > 8) return 0;
  const auto middle = static_cast<int64_t>(range.min + (range.extent() + 1) / 2);
  return distances(range, middle).width() < range.width() ? middle : 0;
}

void append_integers(ColumnVersion& version, Addition& addition, WorkerPool& pool) {
  Column& column = version.column;
  std::optional<Range> known;
  if (addition.first_row > 0) known = column.facts.range;
  for (const ChunkSlice& slice : addition.slices) {
    if (const auto& added = slice.chunk->range) known = added->hull(known.value_or(*added));
  }
  const Range range = known.value_or(Range{});
  const bool fits = addition.first_row > 0 && (column.base == 0 || range.width() <= 8) &&
                    distances(range, column.base).width() <= column.width;
  if (!fits) {
    rewrite_earlier_rows(version, addition, {.base = column.base});
    column.base = base_for(range);
    column.width = distances(range, column.base).width();
  }

  version.values.grow_to(column.rows * column.width);
  auto* values = version.values.as<std::byte>();
  pool.for_each(addition.slices.size(), [&](size_t index, uint32_t) {
    const ChunkSlice slice = std::move(addition.slices[index]);
    const Chunk& chunk = *slice.chunk;
    copy_integers(values + slice.first_row * column.width, column.width,
                  element_at(chunk.values, chunk.width, slice.offset), chunk.width, slice.rows,
                  Int128{chunk.base} - column.base);
    // A value from nearby keeps NULLs from widening the ranges of the column and its zones.
    const Int128 filler = chunk.range.value_or(range).min - column.base;
    for_each_null(slice, [&](uint64_t row) { store_integer(values, column.width, row, filler); });
  });
}

void append_reals(ColumnVersion& version, Addition& addition, WorkerPool& pool) {
  Column& column = version.column;
  column.encoding = Encoding::kReal;
  column.width = column.type.width();
  version.values.grow_to(column.rows * column.width);
  pool.for_each(addition.slices.size(), [&](size_t index, uint32_t) {
    const ChunkSlice slice = std::move(addition.slices[index]);
    std::memcpy(version.values.as<std::byte>() + slice.first_row * column.width,
                element_at(slice.chunk->values, column.width, slice.offset),
                slice.rows * column.width);
  });
}

}  // namespace

double ColumnVersion::estimated_distinct() const {
  const auto present = static_cast<double>(column.rows - nulls);
  if (column.facts.unique || present == 0) return present;
  if (column.facts.sorted) return static_cast<double>(runs);
  if (column.encoding == Encoding::kDictionary) return static_cast<double>(column.strings->count);
  const double estimate = std::min(sketch.estimate(), present);
  if (column.encoding != Encoding::kInteger) return estimate;
  return std::min(estimate, static_cast<double>(column.facts.range.extent()) + 1);
}

void append_slices(ColumnVersion& version, std::vector<ChunkSlice> slices, size_t most_codes,
                   WorkerPool& pool) {
  Column& column = version.column;
  Addition addition{.slices = std::move(slices), .first_row = column.rows};
  for (const ChunkSlice& slice : addition.slices) column.rows += slice.rows;
  addition.review = column.rows >= 2 * version.reviewed_rows;
  if (addition.review) version.reviewed_rows = column.rows;

  append_validity(version, addition);
  switch (column.type.storage()) {
    case Storage::kInteger:
      append_integers(version, addition, pool);
      break;
    case Storage::kReal:
      append_reals(version, addition, pool);
      break;
    case Storage::kText:
      append_text(version, addition, most_codes, pool);
      break;
  }
  column.values = version.values.as<void>();
  if (column.encoding == Encoding::kInteger || column.encoding == Encoding::kDictionary) {
    update_facts(version, addition, pool);
  }
  column.zones = version.zones;
}

std::shared_ptr<const Column> share_column(const std::shared_ptr<const ColumnVersion>& version) {
  auto column = std::make_shared<Column>(version->column);
  column->memory = version;
  return column;
}

void rewrite_earlier_rows(ColumnVersion& version, Addition& addition, Chunk chunk) {
  chunk.values = version.values.as<void>();
  chunk.width = version.column.width;
  chunk.memory = std::make_shared<SharedArray>(std::exchange(version.values, {}));
  const auto shared = std::make_shared<const Chunk>(std::move(chunk));
  std::vector<ChunkSlice> earlier;
  for (uint64_t row = 0; row < addition.first_row; row += Column::kZoneRows) {
    earlier.push_back({shared, row, std::min(Column::kZoneRows, addition.first_row - row), row});
  }
  addition.slices.insert(addition.slices.begin(), earlier.begin(), earlier.end());
}

}  // namespace sqlc
