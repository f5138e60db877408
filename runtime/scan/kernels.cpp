#include "runtime/scan/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "runtime/base/vector_targets.h"
#include "runtime/scan/key_filter.h"
#include "runtime/scan/row_selector.h"
#include "runtime/storage/arrays.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/scan/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "runtime/scan/vectors_inl.h"

HWY_BEFORE_NAMESPACE();
namespace sqlc::HWY_NAMESPACE {
namespace {

constexpr size_t kPrefetchOffsets = 48;

// Writes the offsets of a word's bits in steps, at least `least` of them whether or not they are
// needed, since that is cheaper than a branch which cannot be predicted.
HWY_INLINE void list_word(uint64_t word, uint32_t row, size_t least, uint32_t* out) {
  const size_t count = std::max<size_t>(std::popcount(word), least);
#if HWY_TARGET <= HWY_AVX3_DL
  const hn::Full512<uint8_t> bytes;
  const hn::Full512<uint32_t> d;
  auto packed = hn::Compress(hn::Iota(bytes, 0),
                             hn::LoadMaskBits(bytes, reinterpret_cast<const uint8_t*>(&word)));
  HWY_UNROLL(1)
  for (size_t i = 0; i < count; i += 16) {
    const auto lowest = hn::PromoteTo(d, hn::ResizeBitCast(hn::Full128<uint8_t>(), packed));
    hn::StoreU(hn::Add(lowest, hn::Set(d, row)), d, out + i);
    packed = hn::SlideDownBlocks<1>(bytes, packed);
  }
#else
  for (size_t i = 0; i < count; i += 4) {
    for (size_t j = 0; j < 4; ++j, word &= word - 1) out[i + j] = row + std::countr_zero(word);
  }
#endif
}

void list(Candidates& candidates) {
  if (std::exchange(candidates.listed, true) || candidates.count == 0) return;
  const size_t words = words_for_bits(candidates.rows);
  const size_t usual = std::min<size_t>(candidates.count * 5 / 4 / words + 3, 64);
  const uint64_t* mask = candidates.mask;
  uint32_t* out = candidates.offsets;
  for (size_t i = 0; i < words; ++i) {
    const uint64_t word = mask[i];
    list_word(word, i * 64, usual, out);
    out += std::popcount(word);
  }
}

// Applies a test to one row after another. `values` is an array by row to prefetch, or nullptr.
template <typename Values, typename RowTest>
HWY_INLINE void refine_list(Candidates& candidates, Values values, RowTest passes) {
  list(candidates);
  uint32_t* offsets = candidates.offsets;
  const size_t count = candidates.count;
  std::fill_n(offsets + count, kPrefetchOffsets, 0);
  static_assert(kPrefetchOffsets <= RowSelector::kSelectionPadding);
  // Rows that touch most cache lines go by too quickly for a few of them to be a useful lead.
  const size_t lead = count * 8 > candidates.rows ? kPrefetchBytes : 0;
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    if constexpr (std::is_pointer_v<Values>) prefetch(values + offsets[i + kPrefetchOffsets], lead);
    const uint32_t row = offsets[i];
    offsets[kept] = row;
    kept += static_cast<size_t>(passes(row));
  }
  candidates.count = kept;
}

// Applies a test that comes in two forms, for one row and for 64. The second is used while at least
// one row in `sparsest` is left.
template <typename T, typename RowTest, typename BlockTest>
HWY_INLINE void refine(Candidates& candidates, const T* values, size_t sparsest, RowTest passes,
                       BlockTest block_passes) {
  const size_t rows = candidates.rows;
  if (candidates.listed || candidates.count * sparsest < rows) {
    return refine_list(candidates, values, passes);
  }
  uint64_t* mask = candidates.mask;
  size_t count = 0;
  for (size_t i = 0; i < rows / 64; ++i) {
    if (mask[i] == 0) continue;
    prefetch_ahead(values + i * 64);
    mask[i] &= block_passes(i * 64);
    count += std::popcount(mask[i]);
  }
  HWY_UNROLL(1)
  for (size_t row = rows / 64 * 64; row < rows; ++row) {
    if (!passes(row)) clear_bit(mask, row);
    count += static_cast<size_t>(test_bit(mask, row));
  }
  candidates.count = count;
}

// For tests that cost no more than reading the column, which is quicker whole than in parts.
constexpr size_t kCheap = 32;
// For tests that look each value up in memory.
constexpr size_t kCostly = 3;

constexpr uint64_t flip_if(bool negated) { return negated ? ~uint64_t{0} : 0; }

// Calls `kernel` with the values of integers of at most 8 bytes.
template <typename Kernel>
HWY_INLINE void with_values(Numbers numbers, Kernel kernel) {
  with_integer_type(numbers.width, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= 8) kernel(static_cast<const T*>(numbers.values));
  });
}

void bit_is(const uint64_t* words, uint64_t first, bool set, Candidates& candidates) {
  words += first / 64;
  const unsigned shift = first % 64;
  if (candidates.listed) {
    return refine_list(candidates, nullptr,
                       [=](size_t row) { return test_bit(words, shift + row) == set; });
  }
  candidates.count = 0;
  for (size_t i = 0; i < words_for_bits(candidates.rows); ++i) {
    const uint64_t bits = (words[i] >> shift) | (words[i + 1] << 1U << (63 - shift));
    candidates.mask[i] &= bits ^ flip_if(!set);
    candidates.count += std::popcount(candidates.mask[i]);
  }
}

void in_range(Numbers numbers, Range range, bool negated, Candidates& candidates) {
  if (numbers.width == sizeof(Int128)) {
    const auto* values = static_cast<const Int128*>(numbers.values);
    return refine_list(candidates, values,
                       [=](size_t row) { return range.contains(values[row]) != negated; });
  }
  with_values(numbers, [&]<typename T>(const T* signed_values) HWY_ATTR {
    // Subtracting the minimum makes one unsigned comparison of two.
    using U = std::make_unsigned_t<T>;
    const auto* values = reinterpret_cast<const U*>(signed_values);
    const auto min = static_cast<U>(range.min - numbers.base);
    const auto extent = static_cast<U>(range.extent());
    const Tag<U> d;
    refine(
        candidates, values, kCheap,
        [=](size_t row) { return (static_cast<U>(values[row] - min) <= extent) != negated; },
        [=](size_t block) HWY_ATTR {
          return flip_if(!negated) ^ test_vectors<U>(block, [=](size_t row) HWY_ATTR {
                   return hn::Gt(hn::Sub(hn::LoadU(d, values + row), hn::Set(d, min)),
                                 hn::Set(d, extent));
                 });
        });
  });
}

template <typename T>
void reals_between(const T* values, double min, double max, Candidates& candidates) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  const bool nan_passes = std::isnan(max);
  // Narrowing must not let in a value that lies just outside the bounds.
  auto low = static_cast<T>(min);
  auto high = nan_passes ? kInfinity : static_cast<T>(max);
  if (low < min) low = std::nextafter(low, kInfinity);
  if (high > max) high = std::nextafter(high, -kInfinity);
  const Tag<T> d;
  refine(
      candidates, values, kCheap,
      [=](size_t row) {
        return std::isnan(values[row]) ? nan_passes : values[row] >= low && values[row] <= high;
      },
      [=](size_t block) HWY_ATTR {
        return test_vectors<T>(block, [=](size_t row) HWY_ATTR {
          const auto v = hn::LoadU(d, values + row);
          const auto within = hn::And(hn::Ge(v, hn::Set(d, low)), hn::Le(v, hn::Set(d, high)));
          return nan_passes ? hn::Or(within, hn::IsNaN(v)) : within;
        });
      });
}

void real_in_range(Numbers numbers, double min, double max, Candidates& candidates) {
  if (numbers.width == sizeof(float)) {
    return reals_between(static_cast<const float*>(numbers.values), min, max, candidates);
  }
  reals_between(static_cast<const double*>(numbers.values), min, max, candidates);
}

// How far each value is above `min`, in 32-bit lanes. One that is below it, or more than `extent`
// above it, gives more than `extent`.
template <typename T>
HWY_INLINE auto load_distances(const T* values, int64_t min, uint32_t extent) {
  const Tag<uint32_t> d;
  if constexpr (sizeof(T) <= 4) {
    return hn::Sub(hn::BitCast(d, load_widened<int32_t>(values)), hn::Set(d, min));
  } else {
    const Tag<uint64_t> wide;
    const auto half = [&](const T* from) HWY_ATTR {
      const auto v = hn::Sub(hn::BitCast(wide, load_widened<int64_t>(from)), hn::Set(wide, min));
      return hn::BitCast(d, hn::Min(v, hn::Set(wide, extent + 1)));
    };
    return hn::ConcatEven(d, half(values + kLanes<T>), half(values));
  }
}

// The elements of a table for 64 rows from `block` on, at the indices that `locate` gives for each
// vector. Plain loads do this in half the time of gather instructions on Zen 5.
template <typename T, typename Locate>
HWY_INLINE std::array<T, 64> gather(const T* table, size_t block, Locate locate) {
  std::array<T, 64> elements;
  HWY_UNROLL(8)
  for (size_t lane = 0; lane < 64; lane += kLanes<T>) {
    hn::StoreU(locate(block + lane), Tag<T>(), &elements[lane]);
  }
  // Volatile, so that the compiler does not turn them into a gather.
  HWY_UNROLL(8)
  for (T& element : elements) element = *static_cast<const volatile T*>(table + element);
  return elements;
}

template <typename T>
void values_in_set(const T* values, int64_t base, const BitSet& set, Candidates& candidates) {
  const auto min = static_cast<int64_t>(set.range.min - base);
  const auto extent = static_cast<uint64_t>(set.range.extent());
  const uint64_t* words = set.words + set.first / 64;
  const uint32_t first = set.first % 64;
  const auto distance = [=](size_t row) {
    return static_cast<uint64_t>(int64_t{values[row]}) - min;
  };
  const auto passes = [=](size_t row) -> bool {
    const uint64_t inside = distance(row) <= extent;
    return inside & test_bit(words, first + (distance(row) & -inside));
  };
  if (candidates.listed || extent > std::numeric_limits<int32_t>::max()) {
    return refine_list(candidates, values, passes);
  }

  const Tag<uint32_t> d;
  const auto* cells = reinterpret_cast<const uint32_t*>(words);
  const auto bits_at = [=](size_t row) HWY_ATTR {
    return hn::Add(hn::Min(load_distances(values + row, min, extent), hn::Set(d, extent)),
                   hn::Set(d, first));
  };
  const auto cell_indices = [=](size_t row) HWY_ATTR { return hn::ShiftRight<5>(bits_at(row)); };
  const auto test_cells = [=](size_t block, auto cells_at) HWY_ATTR {
    return test_vectors<uint32_t>(block, [=](size_t row) HWY_ATTR {
      return hn::And(hn::Le(load_distances(values + row, min, extent), hn::Set(d, extent)),
                     hn::TestBit(hn::Ror(cells_at(row), bits_at(row)), hn::Set(d, 1)));
    });
  };
  const auto test_scattered = [=](size_t block) HWY_ATTR {
    const auto found = gather(cells, block, cell_indices);
    return test_cells(block,
                      [&](size_t row) HWY_ATTR { return hn::LoadU(d, &found[row - block]); });
  };

  // A vector of cells is a window on the set. Keys that lie close together, as those of a small set
  // and sorted ones do, are looked up in it with a permute.
  constexpr int64_t kWindow = kLanes<uint32_t>;
  const int64_t cell_count = (first + extent) / 32 + 1;
  if (cell_count <= kWindow) {
    const auto window = hn::LoadN(d, cells, cell_count);
    return refine(candidates, values, kCheap, passes, [=](size_t block) HWY_ATTR {
      return test_cells(block, [=](size_t row) HWY_ATTR {
        return hn::TableLookupLanes(window, hn::IndicesFromVec(d, cell_indices(row)));
      });
    });
  }
  const size_t middle = candidates.rows / 2;
  const auto are_close = [&](size_t row, size_t later) {
    return distance(later) - distance(row) <= (later - row) * 8 + 32;
  };
  if (!are_close(0, middle) || !are_close(middle, middle + middle / 64)) {
    return refine(candidates, values, kCostly, passes, test_scattered);
  }
  refine(candidates, values, kCheap / 2, passes, [=](size_t block) HWY_ATTR {
    const int64_t start = std::clamp<int64_t>(
        (static_cast<int64_t>(distance(block) + first) >> 5) - 1, 0, cell_count - kWindow);
    const auto window = hn::LoadU(d, cells + start);
    auto reach = hn::Zero(d);
    const uint64_t bits = test_cells(block, [&](size_t row) HWY_ATTR {
      const auto lanes = hn::Sub(cell_indices(row), hn::Set(d, start));
      reach = hn::Or(reach, lanes);
      return hn::TableLookupLanes(window,
                                  hn::IndicesFromVec(d, hn::And(lanes, hn::Set(d, kWindow - 1))));
    });
    return hn::AllTrue(d, hn::Lt(reach, hn::Set(d, kWindow))) ? bits : test_scattered(block);
  });
}

void in_set(Numbers numbers, const BitSet& set, Candidates& candidates) {
  with_values(numbers,
              [&](const auto* values) { values_in_set(values, numbers.base, set, candidates); });
}

template <typename T>
void values_in_bloom(const T* values, int64_t base, BloomFilter filter, Candidates& candidates) {
  const auto min = static_cast<uint64_t>(filter.range.min);
  const auto extent = static_cast<uint64_t>(filter.range.extent());
  const auto passes = [=](size_t row) -> bool {
    const auto key = static_cast<uint64_t>(base + values[row]);
    const uint64_t hash = hash_word(key);
    const uint64_t missing = KeyFilter::bloom_bits(hash) & ~filter.words[hash >> filter.shift];
    return (missing | uint64_t{key - min > extent}) == 0;
  };

  // hash_word and bloom_bits, in lanes.
  const Tag<uint64_t> d;
  const auto keys_at = [=](size_t row) HWY_ATTR {
    return hn::Add(hn::BitCast(d, load_widened<int64_t>(values + row)), hn::Set(d, base));
  };
  refine(candidates, values, kCostly, passes, [=](size_t block) HWY_ATTR {
    HWY_ALIGN std::array<uint64_t, 64> hashes;
    const auto words = gather(filter.words, block, [&](size_t row) HWY_ATTR {
      auto hash = hn::Mul(keys_at(row), hn::Set(d, kHashMultiplier));
      hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<32>(hash)), hn::Set(d, kHashMultiplier));
      hn::Store(hash, d, &hashes[row - block]);
      return hn::ShiftRightSame(hash, static_cast<int>(filter.shift));
    });
    return test_vectors<uint64_t>(block, [&](size_t row) HWY_ATTR {
      const auto hash = hn::Load(d, &hashes[row - block]);
      const auto word = hn::LoadU(d, &words[row - block]);
      const auto all = hn::And(
          hn::And(hn::Ror(word, hn::ShiftRight<14>(hash)), hn::Ror(word, hn::ShiftRight<20>(hash))),
          hn::Ror(word, hn::ShiftRight<26>(hash)));
      return hn::And(hn::Le(hn::Sub(keys_at(row), hn::Set(d, min)), hn::Set(d, extent)),
                     hn::TestBit(all, hn::Set(d, 1)));
    });
  });
}

void in_bloom(Numbers numbers, const BloomFilter& filter, Candidates& candidates) {
  with_values(numbers, [&](const auto* values) {
    values_in_bloom(values, numbers.base, filter, candidates);
  });
}

template <bool kLess>
void compare_columns(Numbers numbers, const void* other, bool negated, Candidates& candidates) {
  with_values(numbers, [&]<typename T>(const T* left) HWY_ATTR {
    const auto* right = static_cast<const T*>(other);
    refine(
        candidates, left, kCheap,
        [=](size_t row) {
          return (kLess ? left[row] < right[row] : left[row] == right[row]) != negated;
        },
        [=](size_t block) HWY_ATTR {
          prefetch_ahead(right + block);
          return flip_if(negated) ^ test_vectors<T>(block, [=](size_t row) HWY_ATTR {
                   const auto a = hn::LoadU(Tag<T>(), left + row);
                   const auto b = hn::LoadU(Tag<T>(), right + row);
                   return kLess ? hn::Lt(a, b) : hn::Eq(a, b);
                 });
        });
  });
}

// Compares in place, because most texts differ early and a call would cost more.
HWY_INLINE bool holds_at(const char* text, std::string_view piece) {
  size_t i = 0;
  for (; i + 8 <= piece.size(); i += 8) {
    if (std::memcmp(text + i, piece.data() + i, 8) != 0) return false;
  }
  HWY_UNROLL(1)
  for (; i < piece.size(); ++i) {
    if (text[i] != piece[i]) return false;
  }
  return true;
}

// The first place of a piece that is not empty, or null. It tests a vector of places at a time for
// the piece's first, middle and last byte.
template <bool kPadded>
HWY_INLINE const char* find(const char* from, const char* end, std::string_view piece) {
  const Tag<uint8_t> d;
  const size_t last = piece.size() - 1;
  for (ptrdiff_t places = end - from - static_cast<ptrdiff_t>(last); places > 0;
       places -= kLanes<uint8_t>, from += kLanes<uint8_t>) {
    if (kPadded) prefetch_ahead(from);
    const auto byte_fits = [&](size_t index) HWY_ATTR {
      const auto* bytes = reinterpret_cast<const uint8_t*>(from + index);
      return hn::Eq(kPadded ? hn::LoadU(d, bytes) : load_at_least(from + index, places),
                    hn::Set(d, piece[index]));
    };
    uint64_t bits =
        hn::BitsFromMask(d, hn::And(hn::And(byte_fits(0), byte_fits(last / 2)), byte_fits(last)));
    for (; bits != 0; bits &= bits - 1) {
      const int place = std::countr_zero(bits);
      if (place >= places) return nullptr;
      if (holds_at(from + place, piece)) return from + place;
    }
  }
  return nullptr;
}

template <bool kPadded>
HWY_NOINLINE bool matches(const char* text, size_t size, const PatternParts& pattern) {
  const size_t least = pattern.prefix.size() + pattern.suffix.size();
  if (pattern.exact ? size != least : size < least) return false;
  const char* end = text + size - pattern.suffix.size();
  if (!holds_at(text, pattern.prefix) || !holds_at(end, pattern.suffix)) return false;
  text += pattern.prefix.size();
  for (const std::string_view piece : pattern.inner) {
    text = find<kPadded>(text, end, piece);
    if (text == nullptr) return false;
    text += piece.size();
  }
  return true;
}

void texts_match(const Text* texts, const PatternParts& pattern, Candidates& candidates) {
  refine_list(candidates, texts, [&](size_t row) HWY_ATTR {
    return matches<false>(texts[row].data, texts[row].size, pattern) != pattern.negated;
  });
}

// The row that holds a byte, which is `row` or a later one.
template <typename Offset>
HWY_INLINE size_t row_of(uint64_t byte, const Offset* offsets, size_t row) {
  const Tag<Offset> d;
  for (;; row += kLanes<Offset>) {
    prefetch_ahead(reinterpret_cast<const char*>(offsets + row));
    const uint64_t beyond =
        hn::BitsFromMask(d, hn::Gt(hn::LoadU(d, offsets + row + 1), hn::Set(d, byte)));
    if (beyond != 0) return row + std::countr_zero(beyond);
  }
}

template <typename Offset>
size_t rows_match(const Offset* offsets, const char* bytes, const PatternParts& pattern,
                  std::string_view anchor, Candidates& candidates) {
  // Most rows that lack the prefix show it in their first word.
  uint64_t head = 0;
  const size_t head_size = pattern.prefix.copy(reinterpret_cast<char*>(&head), sizeof(head));
  const auto row_matches = [=, &pattern, head_mask = low_bits(8 * head_size)](size_t row) HWY_ATTR {
    const char* text = bytes + offsets[row];
    prefetch_ahead(text);
    uint64_t word = 0;
    std::memcpy(&word, text, sizeof(word));
    return (word & head_mask) == head &&
           matches<true>(text, offsets[row + 1] - offsets[row], pattern);
  };
  if (anchor.empty() || candidates.listed || candidates.count * 4 < candidates.rows) {
    refine_list(candidates, offsets,
                [&](size_t row) HWY_ATTR { return row_matches(row) != pattern.negated; });
    return 0;
  }

  std::array<uint64_t, RowSelector::kMaxRows / 64 + 1> matched;
  std::fill_n(matched.begin(), words_for_bits(candidates.rows) + 1, 0);
  const char* end = bytes + offsets[candidates.rows];
  size_t hits = 0;
  for (size_t row = 0; const char* hit = find<true>(bytes + offsets[row], end, anchor); ++row) {
    row = row_of(hit - bytes, offsets, row);
    if (row_matches(row)) set_bit(matched.data(), row);
    ++hits;
  }
  bit_is(matched.data(), 0, !pattern.negated, candidates);
  return hits;
}

size_t heap_matches(Numbers offsets, const char* bytes, const PatternParts& pattern,
                    std::string_view anchor, Candidates& candidates) {
  if (offsets.width == sizeof(uint32_t)) {
    return rows_match(static_cast<const uint32_t*>(offsets.values), bytes, pattern, anchor,
                      candidates);
  }
  return rows_match(static_cast<const uint64_t*>(offsets.values), bytes, pattern, anchor,
                    candidates);
}

const Kernels* kernels() {
  static constexpr Kernels kKernels{list,
                                    bit_is,
                                    in_range,
                                    real_in_range,
                                    in_set,
                                    in_bloom,
                                    compare_columns<false>,
                                    compare_columns<true>,
                                    texts_match,
                                    heap_matches,
                                    matches<false>,
                                    find<false>};
  return &kKernels;
}

}  // namespace
}  // namespace sqlc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sqlc {

HWY_EXPORT(kernels);

const Kernels& best_kernels() { return *HWY_DYNAMIC_DISPATCH(kernels)(); }

}  // namespace sqlc
#endif
