#include "runtime/scan/lane_totals.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>

#include "runtime/base/vector_targets.h"
#include "runtime/storage/arrays.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/scan/lane_totals.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "runtime/scan/vectors_inl.h"

HWY_BEFORE_NAMESPACE();
namespace sqlc::HWY_NAMESPACE {
namespace {

// Each of these keeps a running total in lanes of type L. It takes the lanes that a mask has.
// They have constructors because a default one would not be compiled for the instruction set.

// Beside a sum that wraps around, it keeps the sum of the values' upper halves. Together they give
// the exact sum, without lanes of twice the width.
template <typename L, bool kMayWrap>
struct IntegerSum {
  static constexpr int kHalf = 4 * sizeof(L);
  static_assert(LaneGroups::kMostRows <= uint64_t{1} << (kHalf - 1));

  hn::Vec<Tag<L>> wrapped;
  hn::Vec<Tag<L>> upper;

  IntegerSum() : wrapped(hn::Zero(Tag<L>())), upper(wrapped) {}

  HWY_INLINE void take(hn::Mask<Tag<L>> mask, hn::Vec<Tag<L>> values) {
    wrapped = hn::MaskedAddOr(wrapped, mask, wrapped, values);
    if (kMayWrap) upper = hn::MaskedAddOr(upper, mask, upper, hn::ShiftRight<kHalf>(values));
  }
  Scalar total(int64_t base, uint64_t count) const {
    using Unsigned = std::make_unsigned_t<L>;
    const auto sum = hn::ReduceSum(Tag<Unsigned>(), hn::BitCast(Tag<Unsigned>(), wrapped));
    const Int128 bases = Int128{base} * count;
    if (!kMayWrap) return Scalar::of_integer(bases + static_cast<L>(sum));
    const Int128 high = hn::ReduceSum(Tag<L>(), upper) * (Int128{1} << kHalf);
    return Scalar::of_integer(bases + high + static_cast<Unsigned>(sum - high));
  }
};

template <typename L, bool kGreatest>
struct IntegerExtreme {
  using Limits = std::numeric_limits<L>;
  hn::Vec<Tag<L>> best;

  IntegerExtreme() : best(hn::Set(Tag<L>(), kGreatest ? Limits::min() : Limits::max())) {}

  HWY_INLINE void take(hn::Mask<Tag<L>> mask, hn::Vec<Tag<L>> values) {
    best = kGreatest ? hn::MaskedMaxOr(best, mask, best, values)
                     : hn::MaskedMinOr(best, mask, best, values);
  }
  Scalar total(int64_t base, uint64_t /*count*/) const {
    return Scalar::of_integer(
        Int128{base} + (kGreatest ? hn::ReduceMax(Tag<L>(), best) : hn::ReduceMin(Tag<L>(), best)));
  }
};

struct RealSum {
  hn::Vec<Tag<double>> sum;

  RealSum() : sum(hn::Zero(Tag<double>())) {}

  HWY_INLINE void take(hn::Mask<Tag<double>> mask, hn::Vec<Tag<double>> values) {
    sum = hn::MaskedAddOr(sum, mask, sum, values);
  }
  Scalar total(int64_t /*base*/, uint64_t /*count*/) const {
    return Scalar::of_real(hn::ReduceSum(Tag<double>(), sum));
  }
};

// NaN is the greatest value.
template <bool kGreatest>
struct RealExtreme {
  using Limits = std::numeric_limits<double>;
  hn::Vec<Tag<double>> best;

  RealExtreme()
      : best(hn::Set(Tag<double>(), kGreatest ? -Limits::infinity() : Limits::quiet_NaN())) {}

  HWY_INLINE void take(hn::Mask<Tag<double>> mask, hn::Vec<Tag<double>> values) {
    const auto better = kGreatest ? hn::Or(hn::Gt(values, best), hn::IsNaN(values))
                                  : hn::Or(hn::Lt(values, best), hn::IsNaN(best));
    best = hn::IfThenElse(hn::And(mask, better), values, best);
  }
  Scalar total(int64_t /*base*/, uint64_t /*count*/) const {
    std::array<double, kLanes<double>> lanes;
    hn::StoreU(best, Tag<double>(), lanes.data());
    const auto is_less = [](double a, double b) {
      return compare(Storage::kReal, Scalar::of_real(a), Scalar::of_real(b)) < 0;
    };
    return Scalar::of_real(kGreatest ? std::ranges::max(lanes, is_less)
                                     : std::ranges::min(lanes, is_less));
  }
};

struct Request {
  const LaneGroups& groups;
  const LaneValues& form;
  const uint64_t* validity;
  Scalar* totals;

  uint64_t count_values(size_t group) const {
    if (validity == nullptr) return groups.rows[group];
    uint64_t count = 0;
    for (size_t i = 0; i < groups.words; ++i)
      count += std::popcount(groups.masks[group][i] & validity[i]);
    return count;
  }
};

// One pass over the values, for the `kGroups` groups from `first` on.
template <typename Total, typename L, size_t kGroups, typename T>
HWY_NOINLINE void total_groups(const Request& request, const T* values, size_t first) {
  const LaneGroups& groups = request.groups;
  std::array<Total, kGroups> totals;
  for (size_t word = 0; word < groups.words; ++word, values += 64) {
    prefetch_ahead(values);
    const uint64_t valid = request.validity != nullptr ? request.validity[word] : ~uint64_t{0};
    std::array<uint64_t, kGroups> bits;
    for (size_t i = 0; i < kGroups; ++i) bits[i] = groups.masks[first + i][word] & valid;
    HWY_UNROLL(8)
    for (size_t lane = 0; lane < 64; lane += kLanes<L>) {
      const auto vector = load_widened<L>(values + lane);
      HWY_UNROLL(4)
      for (size_t i = 0; i < kGroups; ++i) totals[i].take(mask_of<L>(bits[i] >> lane), vector);
    }
  }
  HWY_UNROLL(4)
  for (size_t i = 0; i < kGroups; ++i) {
    const uint64_t count = request.count_values(first + i);
    request.totals[first + i] = count > 0 ? totals[i].total(request.form.base, count) : Scalar{};
  }
}

template <typename Total, typename L, typename T>
void total_all_groups(const Request& request, const T* values) {
  constexpr size_t kGroupsPerPass = 4;
  const size_t count = request.groups.count;
  size_t first = 0;
  for (; first + kGroupsPerPass <= count; first += kGroupsPerPass)
    total_groups<Total, L, kGroupsPerPass>(request, values, first);
  for (; first < count; ++first) total_groups<Total, L, 1>(request, values, first);
}

template <typename Sum, typename Least, typename Greatest, typename L, typename T>
void total_by(const Request& request, const T* values) {
  if (request.form.total == LaneTotal::kSum) return total_all_groups<Sum, L>(request, values);
  if (request.form.total == LaneTotal::kMin) return total_all_groups<Least, L>(request, values);
  total_all_groups<Greatest, L>(request, values);
}

template <typename T>
void total_values(const Request& request, const std::byte* bytes) {
  const auto* values = reinterpret_cast<const T*>(bytes);
  if constexpr (std::is_floating_point_v<T>) {
    total_by<RealSum, RealExtreme<false>, RealExtreme<true>, double>(request, values);
  } else if constexpr (sizeof(T) <= 8) {
    using L = std::conditional_t<sizeof(T) <= 4, int32_t, int64_t>;
    total_by<IntegerSum<L, sizeof(T) == sizeof(L)>, IntegerExtreme<L, false>,
             IntegerExtreme<L, true>, L>(request, values);
  }
}

void total_lanes(const LaneGroups& groups, const LaneValues& form, const std::byte* values,
                 const uint64_t* validity, Scalar* totals) {
  const Request request{groups, form, validity, totals};
  if (form.total == LaneTotal::kCount) {
    for (size_t i = 0; i < groups.count; ++i)
      totals[i] = Scalar::of_integer(request.count_values(i));
  } else if (!form.real) {
    with_integer_type(form.width, [&]<typename T>(T) { total_values<T>(request, values); });
  } else if (form.width == sizeof(float)) {
    total_values<float>(request, values);
  } else {
    total_values<double>(request, values);
  }
}

uint64_t group_lanes(LaneGroups& groups, const uint64_t* selected, uint64_t rows,
                     const uint8_t* slots, uint64_t slot_count) {
  const Tag<uint8_t> d;
  groups.words = rows / 64;
  groups.count = 0;
  uint64_t all_rows = 0;
  for (uint64_t slot = 0; slot < slot_count; ++slot) {
    const auto has_slot = [=](size_t row) HWY_ATTR {
      return hn::Eq(hn::LoadU(d, slots + row), hn::Set(d, slot));
    };
    LaneGroups::Mask& mask = groups.masks[groups.count];
    uint64_t count = 0;
    for (size_t i = 0; i < rows / 64; ++i) {
      mask[i] =
          slot_count == 1 ? selected[i] : selected[i] & test_vectors<uint8_t>(i * 64, has_slot);
      count += std::popcount(mask[i]);
    }
    if (count == 0) continue;
    groups.slots[groups.count] = slot;
    groups.rows[groups.count++] = count;
    all_rows += count;
  }
  return all_rows;
}

}  // namespace
}  // namespace sqlc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sqlc {

HWY_EXPORT(group_lanes);
HWY_EXPORT(total_lanes);

uint64_t sqlc_group_lanes(LaneGroups* groups, const uint64_t* selected, uint64_t rows,
                          const uint8_t* slots, uint64_t slot_count) noexcept {
  return HWY_DYNAMIC_DISPATCH(group_lanes)(*groups, selected, rows, slots, slot_count);
}

const Scalar* sqlc_total_lanes(const LaneGroups* groups, const LaneValues* form,
                               const std::byte* values, const uint64_t* validity,
                               Scalar* totals) noexcept {
  HWY_DYNAMIC_DISPATCH(total_lanes)(*groups, *form, values, validity, totals);
  return totals;
}

}  // namespace sqlc
#endif
