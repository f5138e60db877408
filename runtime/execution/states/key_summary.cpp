#include "runtime/execution/states/key_summary.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>

#include "runtime/execution/execution.h"

namespace sqlc {
namespace {

template <typename Visit>
void for_each_key(const KeyColumn& keys, size_t page, Visit visit) {
  const unsigned unused_bits = 64 - 8 * std::min(keys.field.width, 8U);
  for_each_row(keys.pages.subspan(page, 1), keys.row_bytes, [&](const std::byte* row) {
    // Reading past a narrow field is safe, as buffers are padded.
    const uint64_t bits = read_field(row, keys.field.offset) << unused_bits;
    visit(static_cast<int64_t>(bits) >> unused_bits);
  });
}

void set_bits(uint64_t& word, uint64_t bits) {
  const std::atomic_ref shared(word);
  if ((shared.load(std::memory_order_relaxed) & bits) != bits) {
    shared.fetch_or(bits, std::memory_order_relaxed);
  }
}

uint64_t distance(int64_t from, int64_t to) {
  return static_cast<uint64_t>(to) - static_cast<uint64_t>(from);
}

}  // namespace

KeyFilter key_bounds(const KeyColumn& keys, Execution& execution) {
  if (keys.pages.empty()) return {};
  std::vector<int64_t> mins(keys.pages.size());
  std::vector<int64_t> maxes(keys.pages.size());
  execution.for_each(keys.pages.size(), [&](size_t page, Worker&) {
    int64_t min = std::numeric_limits<int64_t>::max();
    int64_t max = std::numeric_limits<int64_t>::min();
    for_each_key(keys, page, [&](int64_t key) {
      min = std::min(min, key);
      max = std::max(max, key);
    });
    mins[page] = min;
    maxes[page] = max;
  });
  return {.min = std::ranges::min(mins), .max = std::ranges::max(maxes)};
}

bool suits_bitmap(const KeyFilter& bounds, uint64_t build_rows, double probe_rows) {
  constexpr double kAlwaysBits = 1 << 16;
  constexpr double kBitsPerBuildRow = 128;  // A hash directory would take as many.
  constexpr double kBitsPerProbeRow = 8;
  constexpr double kMostBitsForProbes = 1 << 27;
  const double affordable =
      std::max({kAlwaysBits, kBitsPerBuildRow * static_cast<double>(build_rows),
                std::min(kMostBitsForProbes, kBitsPerProbeRow * probe_rows)});
  return build_rows > 0 && static_cast<double>(distance(bounds.min, bounds.max)) < affordable;
}

KeyFilter make_key_filter(const KeyColumn& keys, double probe_rows, Buffer& memory,
                          Execution& execution) {
  constexpr uint64_t kKeysPerBloomWord = 6;
  const uint64_t rows = count_rows(keys.pages);
  KeyFilter filter = key_bounds(keys, execution);

  if (rows > 0 && keys.field.match != KeyMatch::kEqual) {
    if (keys.field.match == KeyMatch::kAtLeast) filter.max = std::numeric_limits<int64_t>::max();
    if (keys.field.match == KeyMatch::kAtMost) filter.min = std::numeric_limits<int64_t>::min();
    return filter;
  }
  // The bounds alone are better than a filter that has spilled.
  if (suits_bitmap(filter, rows, probe_rows) &&
      !memory_budget::would_spill(distance(filter.min, filter.max) / 8)) {
    filter.form = KeyFilter::Form::kBitmap;
    memory = Buffer::zeroed((distance(filter.min, filter.max) / 64 + 1) * 8);
    execution.for_each(keys.pages.size(), [&](size_t page, Worker&) {
      for_each_key(keys, page, [min = filter.min, words = memory.as<uint64_t>()](int64_t key) {
        set_bits(words[distance(min, key) / 64], uint64_t{1} << (distance(min, key) % 64));
      });
    });
  } else if (rows > 0 && static_cast<double>(rows) * 2 < probe_rows &&
             !memory_budget::would_spill(rows / kKeysPerBloomWord * 16)) {
    const uint64_t word_count = std::bit_ceil(rows / kKeysPerBloomWord + 512);
    filter.form = KeyFilter::Form::kBloom;
    filter.bloom_shift = 64 - std::countr_zero(word_count);
    memory = Buffer::zeroed(word_count * 8);
    execution.for_each(keys.pages.size(), [&](size_t page, Worker&) {
      for_each_key(keys, page,
                   [shift = filter.bloom_shift, words = memory.as<uint64_t>()](int64_t key) {
                     const uint64_t hash = hash_word(key);
                     set_bits(words[hash >> shift], KeyFilter::bloom_bits(hash));
                   });
    });
  }
  filter.words = memory.as<uint64_t>();
  return filter;
}

}  // namespace sqlc
