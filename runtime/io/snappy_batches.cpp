// Finding where an element starts takes the one before it, which makes a plain decoder wait eight
// cycles for each. Here a vector holds, for every byte of a window of the input, where the next
// element would start if one started there. Looking that vector up in itself skips two elements,
// then four, and so on.

#include "runtime/io/snappy_batches.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/base/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/io/snappy_batches.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sqlc::snappy::HWY_NAMESPACE {
namespace {

#if HWY_TARGET <= HWY_AVX3_DL

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWindow = 64;
constexpr size_t kBatch = kWindow / 2;  // An element takes two bytes at the least.
constexpr size_t kLongestElement = 64;
constexpr size_t kMoveBytes = 32;
constexpr ptrdiff_t kInputMargin = 4 * kWindow;

constexpr hn::Full512<uint8_t> kBytes;
constexpr hn::Full512<uint16_t> kElements;
using Bytes = hn::Vec<decltype(kBytes)>;
using Elements = hn::Vec<decltype(kElements)>;
using ElementSet = uint32_t;

HWY_INLINE Bytes bytes(uint8_t value) { return hn::Set(kBytes, value); }
HWY_INLINE Elements all(uint16_t value) { return hn::Set(kElements, value); }
HWY_INLINE ElementSet set_of(hn::Mask<decltype(kElements)> mask) {
  return hn::BitsFromMask(kElements, mask);
}

// Places count modulo the size of the table, which is one vector or two.
HWY_INLINE Bytes look_up(Bytes table, Bytes places) {
  return hn::TableLookupLanes(table, hn::Indices512<uint8_t>{places.raw});
}
HWY_INLINE Bytes look_up(Bytes low, Bytes high, Bytes places) {
  return hn::TwoTablesLookupLanes(low, high, hn::Indices512<uint8_t>{places.raw});
}

// Follows each link that ends in this vector, whose places count from 64, one link further.
HWY_INLINE Bytes follow(Bytes links, Bytes places) {
  return hn::IfThenElse(hn::TestBit(places, bytes(kWindow)), look_up(links, places), places);
}

// Gives each pair of bytes the start of one element of the window, and moves `entry` from the first
// of them to the first of the next window. Places count from 64, so those past the end have 128.
HWY_INLINE Bytes find_starts(const uint8_t* input, Bytes& entry) {
  const Bytes window = hn::LoadU(kBytes, input);
  const Bytes kind = hn::And(window, bytes(3));
  const Bytes size = hn::IfThenElse(hn::Eq(kind, bytes(kLiteral)),
                                    hn::Add(hn::ShiftRight<2>(window), bytes(1)), kind);
  Bytes next = hn::Min(hn::Add(hn::Iota(kBytes, kWindow + 1), size), bytes(3 * kWindow - 1));

  // Each bit of an element's number asks for one skip.
  const Bytes number = hn::ShiftRight<1>(hn::Iota(kBytes, 0));
  Bytes places = entry;
  HWY_UNROLL(5)
  for (uint8_t skip = 1; skip < kBatch; skip *= 2) {
    places = hn::IfThenElse(hn::TestBit(number, bytes(skip)),
                            hn::Max(places, look_up(next, places)), places);
    next = follow(next, next);
  }
  entry = hn::Sub(look_up(next, entry), bytes(kWindow));
  return places;
}

HWY_INLINE Elements running_sums(Elements values) {
  values = hn::Add(values, hn::ShiftLeftLanes<1>(values));
  values = hn::Add(values, hn::ShiftLeftLanes<2>(values));
  values = hn::Add(values, hn::ShiftLeftLanes<4>(values));
  const Elements lanes = hn::Iota(kElements, 0);
  HWY_UNROLL(2)
  for (uint16_t step = 8; step < kBatch; step *= 2) {
    const Elements last_before = hn::Or(hn::Sub(lanes, all(step)), all(7));
    const Elements sums = hn::TableLookupLanes(values, hn::Indices512<uint16_t>{last_before.raw});
    values = hn::MaskedAddOr(values, hn::Ge(lanes, all(step)), values, sums);
  }
  return values;
}

// The elements that start in one window. The lanes after them hold empty literals.
struct Fields {
  Elements place;  // In the window.
  Elements length;
  Elements offset;  // 0 for a literal.
  ElementSet present;
  ElementSet refused;  // Long literals, far copies and copies from nowhere.
};

HWY_INLINE Fields read_fields(const uint8_t* window, Bytes starts) {
  const auto field = [&](size_t byte)
                         HWY_ATTR { return look_up(hn::LoadU(kBytes, window + byte), starts); };
  const Elements places = hn::BitCast(kElements, starts);
  const auto present = hn::Lt(places, all(0x8000));
  const Elements tag = hn::IfThenElseZero(present, hn::BitCast(kElements, field(0)));
  const Elements extra = hn::BitCast(kElements, hn::OddEven(field(2), field(1)));
  const Elements kind = hn::And(tag, all(3));
  const Elements rest = hn::ShiftRight<10>(tag);  // Both bytes are the tag.
  const auto is_copy = hn::Ne(kind, all(kLiteral));
  const auto is_near = hn::Eq(kind, all(kNearCopy));
  const Elements near_offset =
      hn::Or(hn::ShiftLeft<8>(hn::ShiftRight<3>(rest)), hn::And(extra, all(0xFF)));
  const Elements offset = hn::IfThenElse(is_near, near_offset, hn::IfThenElseZero(is_copy, extra));
  const auto is_long = hn::AndNot(is_copy, hn::Ge(rest, all(kLongestTagLiteral)));
  const auto from_nowhere = hn::And(is_copy, hn::Eq(offset, all(0)));
  return {.place = hn::And(places, all(kWindow - 1)),
          .length = hn::IfThenElse(is_near, hn::Add(hn::And(rest, all(7)), all(4)),
                                   hn::MaskedAddOr(rest, present, rest, all(1))),
          .offset = offset,
          .present = set_of(present),
          .refused = set_of(hn::Or(hn::Eq(kind, all(kFarCopy)), hn::Or(is_long, from_nowhere)))};
}

struct Batch : Fields {
  Elements target;  // In the batch's output.
  size_t end;
  bool suits_moves;
};

HWY_INLINE Batch find_targets(const Fields& fields) {
  constexpr int kManyCloseCopies = kBatch / 4;
  const Elements ends = running_sums(fields.length);
  const Elements gap = hn::Sub(fields.offset, all(1));  // The greatest, for a literal.
  const Elements longest = hn::Min(hn::SaturatedAdd(gap, all(1)), all(kMoveBytes));
  return {fields, hn::Sub(ends, fields.length), hn::ExtractLane(ends, kBatch - 1),
          set_of(hn::Gt(fields.length, longest)) == 0 &&
              std::popcount(set_of(hn::Lt(gap, all(kWindow)))) < kManyCloseCopies};
}

// The lanes of a vector, in memory: loading one is quicker than the extraction that the compiler
// prefers.
template <typename T>
struct Lanes {
  HWY_INLINE T operator[](size_t lane) const {
    return static_cast<const volatile T&>(values[lane]);
  }
  HWY_ALIGN std::array<T, kBatch> values;
};

HWY_INLINE Lanes<uint16_t> lanes_of(Elements elements) {
  Lanes<uint16_t> lanes;
  hn::Store(elements, kElements, lanes.values.data());
  return lanes;
}

// Decodes short elements that do not overlap their sources, each with one move and no branch.
HWY_INLINE void move_each(const Cursor& at, const Batch& batch) {
  constexpr hn::Full512<uint64_t> kAddresses;
  constexpr hn::Full128<uint16_t> kSome;
  // An element's source is `distance` before its target, were that in the input or the output.
  const auto is_literal = hn::Eq(batch.offset, all(0));
  const Lanes<uint16_t> distances = lanes_of(
      hn::MaskedSubOr(batch.offset, is_literal, hn::Add(batch.target, all(kWindow)), batch.place));
  const auto in = hn::Set(kAddresses, std::bit_cast<uintptr_t>(at.in + kWindow + 1));
  const auto out = hn::Set(kAddresses, std::bit_cast<uintptr_t>(at.out));
  Lanes<uint64_t> sources;
  HWY_UNROLL(4)
  for (size_t first = 0; first < kBatch; first += hn::Lanes(kAddresses)) {
    const auto literals = static_cast<uint8_t>(set_of(is_literal) >> first);
    hn::Store(hn::Sub(hn::IfThenElse(hn::LoadMaskBits(kAddresses, &literals), in, out),
                      hn::PromoteTo(kAddresses, hn::Load(kSome, &distances.values[first]))),
              kAddresses, &sources.values[first]);
  }
  const Lanes<uint16_t> targets = lanes_of(batch.target);
  HWY_UNROLL(32)
  for (size_t element = 0; element < kBatch; ++element) {
    const size_t target = targets[element];
    std::memmove(at.out + target, std::bit_cast<const uint8_t*>(sources[element] + target),
                 kMoveBytes);
  }
}

// Decodes the bytes from `begin` to `end`, whose copies reach back one vector at the most. Moves
// would each wait for the one before; here every byte finds the literal or earlier byte that it is.
HWY_INLINE void permute(const Cursor& at, const Batch& batch, size_t begin, size_t end) {
  const Bytes low = hn::LoadU(kBytes, at.in);
  const Bytes high = hn::LoadU(kBytes, at.in + kWindow);
  const Bytes offsets = hn::BitCast(kBytes, batch.offset);
  const Bytes shifts = hn::BitCast(kBytes, hn::Sub(batch.place, batch.target));
  const int rounds = set_of(hn::Lt(hn::Sub(batch.offset, all(1)), all(7))) != 0 ? 2 : 1;
  Bytes before = hn::LoadU(kBytes, at.out + begin - kWindow);
  for (; begin < end; begin += kWindow) {
    const Bytes targets =
        hn::BitCast(kBytes, hn::Min(hn::SaturatedSub(batch.target, all(begin)), all(kWindow)));
    Bytes element = hn::Zero(kBytes);  // Twice its number.
    HWY_UNROLL(5)
    for (uint8_t step = kBatch; step > 1; step /= 2) {
      const Bytes later = hn::Add(element, bytes(step));
      element =
          hn::IfThenElse(hn::Le(look_up(targets, later), hn::Iota(kBytes, 0)), later, element);
    }
    const Bytes literals = look_up(
        low, high, hn::Add(look_up(shifts, element), hn::Add(hn::Iota(kBytes, 1), bytes(begin))));
    Bytes sources = hn::Sub(hn::Iota(kBytes, kWindow), look_up(offsets, element));
    // Three doublings follow eight copies, which is all unless some offset is below eight.
    for (int round = 0; round < rounds; ++round) {
      HWY_UNROLL(3)
      for (int doubling = 0; doubling < 3; ++doubling) sources = follow(sources, sources);
    }
    before = look_up(before, literals, sources);
    hn::StoreU(before, kBytes, at.out + begin);
  }
}

// Decodes any elements: runs of literals and close copies by permuting, and other copies by a move.
HWY_INLINE void permute_runs(const Cursor& at, const Batch& batch, ElementSet elements,
                             size_t end) {
  const Lanes<uint16_t> targets = lanes_of(batch.target);
  const Lanes<uint16_t> lengths = lanes_of(batch.length);
  const Lanes<uint16_t> offsets = lanes_of(batch.offset);
  size_t done = 0;
  for (ElementSet distant = elements & set_of(hn::Gt(batch.offset, all(kWindow))); distant != 0;
       distant &= distant - 1) {
    const size_t element = std::countr_zero(distant);
    const size_t target = targets[element];
    if (done < target) permute(at, batch, done, target);
    std::memcpy(at.out + target, at.out + target - offsets[element], kLongestElement);
    done = target + lengths[element];
  }
  permute(at, batch, done, end);
}

// The elements before which decoding has to stop.
HWY_INLINE ElementSet obstacles(const Cursor& at, const Batch& batch) {
  constexpr ptrdiff_t kOutputMargin = (kBatch + 1) * kLongestElement;
  if (at.in_end - at.in < kInputMargin || at.out_end - at.out < kOutputMargin) return 1;
  const ptrdiff_t written = at.out - at.out_begin;
  if (written >= 0xFFFF) return batch.refused;
  return batch.refused | set_of(hn::Gt(batch.offset, hn::SaturatedAdd(batch.target, all(written))));
}

size_t decode(Cursor& cursor) {
  Cursor at = cursor;
  if (at.in_end - at.in < kInputMargin || std::cmp_less(at.out - at.out_begin, kWindow)) return 0;
  Bytes entry = bytes(kWindow);
  // Each step is a long chain of slow instructions, so four windows are in work at once.
  Batch next = find_targets(read_fields(at.in, find_starts(at.in, entry)));
  Fields second = read_fields(at.in + kWindow, find_starts(at.in + kWindow, entry));
  Bytes third = find_starts(at.in + 2 * kWindow, entry);
  for (size_t decoded = 0;; at.in += kWindow) {
    const Batch batch = next;
    if (const ElementSet stops = obstacles(at, batch); stops != 0) [[unlikely]] {
      const size_t count = std::countr_zero(stops);
      const size_t end = lanes_of(batch.target)[count];
      permute_runs(at, batch, (1U << count) - 1, end);
      cursor.in = at.in + lanes_of(batch.place)[count];
      cursor.out = at.out + end;
      return decoded + count;
    }
    next = find_targets(second);
    second = read_fields(at.in + 2 * kWindow, third);
    third = find_starts(at.in + 3 * kWindow, entry);
    if (batch.suits_moves) {
      move_each(at, batch);
    } else {
      permute_runs(at, batch, batch.present, batch.end);
    }
    at.out += batch.end;
    decoded += std::popcount(batch.present);
  }
}

#else

size_t decode(Cursor& /*cursor*/) { return 0; }

#endif

}  // namespace
}  // namespace sqlc::snappy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sqlc::snappy {

HWY_EXPORT(decode);

size_t decode_batches(Cursor& cursor) { return HWY_DYNAMIC_DISPATCH(decode)(cursor); }

}  // namespace sqlc::snappy
#endif
