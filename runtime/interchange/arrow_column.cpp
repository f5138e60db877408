#include "runtime/interchange/arrow_column.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <ranges>

#include "runtime/base/diagnostic.h"
#include "runtime/storage/arrays.h"
#include "runtime/types/calendar.h"
#include "runtime/types/text_form.h"

namespace sqlc {
namespace {

using enum ArrowFormat::Layout;

using calendar::kMicrosPerDay;
// It fits no type.
constexpr Int128 kOutOfRange = Range::of_width(sizeof(Int128)).max;

struct TextView {
  static constexpr int32_t kMostInline = 12;

  int32_t size;
  int32_t prefix;
  int32_t buffer;
  int32_t offset;
};

struct DaysAndMillis {
  int32_t days;
  int32_t millis;
};

// Arrow only recommends alignment.
template <typename T>
T element(const void* buffer, int64_t index) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(buffer) + index * sizeof(T), sizeof(T));
  return value;
}

bool bit_at(const void* buffer, int64_t index) {
  return ((element<uint8_t>(buffer, index / 8) >> (index % 8)) & 1U) != 0;
}

float from_half(uint16_t bits) {
  const unsigned exponent = (bits >> 10U) & 31U;
  const auto fraction = static_cast<float>(bits & 1023U);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24)
                                  : std::ldexp(fraction + 1024, static_cast<int>(exponent) - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity()
                              : std::numeric_limits<float>::quiet_NaN();
  }
  return (bits >> 15U) != 0 ? -magnitude : magnitude;
}

// Calls `visit` with a zero of the format's integer type, which has at most 8 bytes.
void with_word_type(const ArrowFormat& format, const auto& visit) {
  with_integer_type(format.width, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= sizeof(int64_t)) {
      format.layout == kUnsigned ? visit(std::make_unsigned_t<T>{}) : visit(T{});
    }
  });
}

int64_t least_buffers(const ArrowFormat& format) {
  if (format.layout == kUnsupported || format.layout == kNull || format.layout == kRuns) return 0;
  return format.layout == kOffsets || format.layout == kViews ? 3 : 2;
}

bool has_shape(const ArrowFormat& format, const ArrowArray& array) {
  if (array.n_buffers < least_buffers(format) || array.offset < 0) return false;
  if (format.layout == kDictionary) {
    return array.dictionary != nullptr && has_shape(format.parts[1], *array.dictionary);
  }
  return format.layout != kRuns ||
         (array.n_children == 2 && has_shape(format.parts[0], *array.children[0]) &&
          has_shape(format.parts[1], *array.children[1]));
}

bool has_validity(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr;
}

}  // namespace

bool may_hold_nulls(const ArrowFormat& format, const ArrowArray& array) {
  if (format.layout == kNull || !has_shape(format, array) || has_validity(array)) return true;
  if (format.layout == kDictionary) return may_hold_nulls(format.parts[1], *array.dictionary);
  return format.layout == kRuns && may_hold_nulls(format.parts[1], *array.children[1]);
}

void ArrowColumnReader::refuse(std::string_view fault) const {
  throw Diagnostic(ErrorKind::kIo, {}, "the Arrow column '{}' {}", name_, fault);
}

void ArrowColumnReader::reserve(size_t count) {
  count_ = count;
  text_.reset();
  if (count <= capacity_) return;
  values_ = Buffer(count * format_->type.width());
  validity_ = Buffer((words_for_bits(count) + 1) * sizeof(uint64_t));
  capacity_ = count;
}

void ArrowColumnReader::read_validity(const ArrowArray& array, int64_t first) {
  has_nulls_ = false;
  if (!has_validity(array)) return;
  auto* words = validity_.as<uint64_t>();
  const size_t count = words_for_bits(count_);
  const auto shift = static_cast<unsigned>(first % 8);
  words[count - 1] = words[count] = 0;
  std::memcpy(words, element_at(array.buffers[0], 1, first / 8), (shift + count_ + 7) / 8);
  for (size_t i = 0; i < count; ++i) {
    if (shift != 0) words[i] = (words[i] >> shift) | (words[i + 1] << (64 - shift));
    words[i] |= ~low_bits(count_ - i * 64);
    has_nulls_ |= words[i] != ~uint64_t{0};
  }
}

void ArrowColumnReader::mark_null(size_t row) {
  if (!std::exchange(has_nulls_, true)) std::memset(validity_.data(), 0xFF, validity_.size());
  clear_bit(validity_.as<uint64_t>(), row);
}

// The slot of a NULL may hold anything, so it is never read.
template <typename T>
void ArrowColumnReader::fill(const auto& value_of) {
  T* __restrict values = values_.as<T>();
  const size_t count = count_;
  if (!has_nulls_) {
    for (size_t row = 0; row < count; ++row) values[row] = static_cast<T>(value_of(row));
    return;
  }
  std::fill_n(values, count, T{});
  for (size_t first = 0; first < count; first += 64) {
    uint64_t valid = validity_.as<uint64_t>()[first / 64] & low_bits(count - first);
    for (; valid != 0; valid &= valid - 1) {
      const size_t row = first + std::countr_zero(valid);
      values[row] = static_cast<T>(value_of(row));
    }
  }
}

void ArrowColumnReader::fill_checked(const auto& value_of) {
  const Type type = format_->type;
  const Range range = type.range();
  bool all_fit = true;
  with_integer_type(type.width(), [&]<typename T>(T) {
    if constexpr (sizeof(T) >= sizeof(int32_t)) {
      fill<T>([&](size_t row) {
        const Int128 value = value_of(row);
        all_fit &= range.contains(value);
        return value;
      });
    }
  });
  if (!all_fit) refuse(fmt::format("holds a value that does not fit {}", type));
}

void ArrowColumnReader::convert_integers(const ArrowFormat& format, const ArrowArray& array,
                                         const auto& place) {
  const void* data = array.buffers[1];
  const auto word = [&](size_t row) { return element<int64_t>(data, place(row)); };
  if (format.multiplier > 1) {
    return fill_checked([&](size_t row) { return Int128{word(row)} * format.multiplier; });
  }
  if (format.divisor == 1'000) {  // A constant divides several times faster.
    return fill<int64_t>([&](size_t row) { return word(row) / 1'000 - (word(row) % 1'000 < 0); });
  }
  if (format.divisor > 1) {
    return fill_checked([&](size_t row) { return floor_divide(word(row), format.divisor); });
  }
  with_word_type(format, [&]<typename T>(T) {
    using Wider = std::tuple_element_t<std::countr_zero(sizeof(T)),
                                       std::tuple<int16_t, int32_t, int64_t, Int128>>;
    fill<std::conditional_t<std::is_signed_v<T>, T, Wider>>(
        [&](size_t row) { return element<T>(data, place(row)); });
  });
}

void ArrowColumnReader::convert_text(const ArrowFormat& format, const ArrowArray& array,
                                     const auto& place) {
  const auto* data = static_cast<const char*>(array.buffers[1]);
  const auto from_offsets = [&]<typename Offset>(Offset) {
    const auto* bytes =
        array.buffers[2] != nullptr ? static_cast<const char*>(array.buffers[2]) : "";
    const auto last = element<Offset>(data, array.offset + array.length);
    fill<Text>([&](size_t row) {
      const auto begin = element<Offset>(data, place(row));
      const auto end = element<Offset>(data, place(row) + 1);
      if (begin < 0 || end < begin || end > last) refuse("has offsets that are out of order");
      return Text{bytes + begin, static_cast<uint64_t>(end - begin)};
    });
  };
  if (format.layout == kOffsets) {
    return format.width == sizeof(int32_t) ? from_offsets(int32_t{}) : from_offsets(int64_t{});
  }
  if (format.layout == kFixedBytes) {
    const auto size = static_cast<uint64_t>(format.width);
    return fill<Text>([&](size_t row) { return Text{data + place(row) * size, size}; });
  }
  // The last buffer has the sizes of those between it and the views.
  const int64_t buffers = array.n_buffers - 3;
  const void* sizes = array.buffers[array.n_buffers - 1];
  fill<Text>([&](size_t row) {
    const auto view = element<TextView>(data, place(row));
    const auto size = static_cast<uint32_t>(view.size);
    if (size <= TextView::kMostInline) {
      return Text{data + place(row) * sizeof(TextView) + sizeof view.size, size};
    }
    if (view.buffer < 0 || view.buffer >= buffers || view.offset < 0 ||
        int64_t{view.offset} + size > element<int64_t>(sizes, view.buffer)) {
      refuse("has a view that lies outside its buffers");
    }
    return Text{static_cast<const char*>(array.buffers[2 + view.buffer]) + view.offset, size};
  });
}

void ArrowColumnReader::convert(const ArrowFormat& format, const ArrowArray& array,
                                const auto& place) {
  const void* data = least_buffers(format) == 0 ? nullptr : array.buffers[1];
  const auto at = [&]<typename T>(T, size_t row) { return element<T>(data, place(row)); };
  switch (format.layout) {
    case kBits:
      return fill<int8_t>([&](size_t row) { return bit_at(data, place(row)); });
    case kSigned:
    case kUnsigned:
      return convert_integers(format, array, place);
    case kDecimal:
      if (format.width == 4) return fill_checked([&](size_t row) { return at(int32_t{}, row); });
      if (format.width == 8) return fill_checked([&](size_t row) { return at(int64_t{}, row); });
      if (format.width == 16) return fill_checked([&](size_t row) { return at(Int128{}, row); });
      return fill_checked([&](size_t row) {
        const auto [low, high] = at(std::array<Int128, 2>{}, row);
        return high == (low < 0 ? -1 : 0) ? low : kOutOfRange;
      });
    case kReal:
      if (format.width == 8) return fill<double>([&](size_t row) { return at(double{}, row); });
      if (format.width == 4) return fill<float>([&](size_t row) { return at(float{}, row); });
      return fill<float>([&](size_t row) { return from_half(at(uint16_t{}, row)); });
    case kTimeOfDay:
      return fill<Text>([&](size_t row) {
        const Int128 units = format.width == 4 ? at(int32_t{}, row) : at(int64_t{}, row);
        const Int128 micros = units * format.multiplier / format.divisor;
        if (micros < 0 || micros > kMicrosPerDay) refuse("holds a time that is outside the day");
        if (micros == kMicrosPerDay) return Text::of("24:00:00");
        std::string stamp;
        append_text_form(stamp, TypeId::kTimestamp, Scalar::of_integer(micros));
        return Text::of(text_.copy(std::string_view(stamp).substr(stamp.find(' ') + 1)));
      });
    case kDaysAndMillis:
      return fill_checked([&](size_t row) {
        const auto [days, millis] = at(DaysAndMillis{}, row);
        return Int128{days} * kMicrosPerDay + Int128{millis} * 1'000;
      });
    case kMonthsDaysAndNanos:
      return fill_checked([&](size_t row) -> Int128 {
        const auto [months, days, nanos] = at(MonthsDaysAndNanos{}, row);
        const bool in_months = format_->type == TypeId::kMonthInterval;
        if (in_months ? days != 0 || nanos != 0 : months != 0) {
          refuse("mixes months and days, and an interval holds only one of them");
        }
        return in_months ? months : Int128{days} * kMicrosPerDay + floor_divide(nanos, 1'000);
      });
    case kOffsets:
    case kViews:
    case kFixedBytes:
      return convert_text(format, array, place);
    default:
      for (size_t row = 0; row < count_; ++row) mark_null(row);
      std::memset(values_.data(), 0, values_.size());
  }
}

// Kernels read past the end of a column, so the last rows of an array are copied.
const void* ArrowColumnReader::in_place(const ArrowArray& array, int64_t first) const {
  const ArrowFormat& format = *format_;
  if ((format.layout != kSigned && format.layout != kReal) || has_nulls_ ||
      format.width != format.type.width() || format.multiplier != format.divisor) {
    return nullptr;
  }
  const auto rows_after = static_cast<size_t>(array.offset + array.length - first) - count_;
  const void* values = element_at(array.buffers[1], format.width, first);
  const bool is_aligned = std::bit_cast<uintptr_t>(values) % format.width == 0;
  return is_aligned && rows_after * format.width >= Buffer::kPadding ? values : nullptr;
}

void ArrowColumnReader::find_in_dictionary(const ArrowArray& array, int64_t first) {
  with_word_type(format_->parts[0], [&]<typename T>(T) {
    for (size_t row = 0; row < count_; ++row) {
      places_[row] = static_cast<int64_t>(element<T>(array.buffers[1], first + row));
    }
  });
}

void ArrowColumnReader::find_in_runs(const ArrowArray& array, int64_t first) {
  const ArrowArray& ends = *array.children[0];
  with_word_type(format_->parts[0], [&]<typename T>(T) {
    const auto end_of = [&](int64_t run) {
      return static_cast<int64_t>(element<T>(ends.buffers[1], ends.offset + run));
    };
    const auto runs = std::views::iota(int64_t{0}, ends.length);
    int64_t run = std::ranges::upper_bound(runs, first, {}, end_of) - runs.begin();
    for (int64_t row = first; int64_t& place : places_) {
      while (run < ends.length && end_of(run) <= row) ++run;
      place = run;
      ++row;
    }
  });
}

void ArrowColumnReader::gather(const ArrowArray& values) {
  if (has_nulls_) {
    for_each_null(validity_.as<uint64_t>(), 0, count_, [&](uint64_t row) { places_[row] = 0; });
  }
  uint64_t highest = 0;
  for (const int64_t place : places_) highest = std::max(highest, static_cast<uint64_t>(place));
  if (std::cmp_greater_equal(highest, values.length) || has_validity(values)) {
    for (size_t row = 0; row < count_; ++row) {
      if (has_nulls_ && !test_bit(validity_.as<uint64_t>(), row)) continue;
      if (places_[row] < 0 || places_[row] >= values.length) {
        refuse("has an index that lies outside its values");
      }
      if (has_validity(values) && !bit_at(values.buffers[0], values.offset + places_[row])) {
        mark_null(row);
      }
    }
  }
  if (values.length == 0) {  // It need have no buffers.
    std::memset(values_.data(), 0, values_.size());
    return;
  }
  convert(format_->parts[1], values, [places = places_.data(), offset = values.offset](size_t row) {
    return offset + places[row];
  });
}

BatchColumn ArrowColumnReader::read(const ArrowArray& array, int64_t first, size_t count) {
  if (!has_shape(*format_, array) || std::cmp_greater(first + count, array.length)) {
    refuse("does not match its schema");
  }
  first += array.offset;
  reserve(count);
  read_validity(array, first);
  if (const void* values = in_place(array, first)) return {values};

  if (format_->layout == kDictionary) {
    places_.resize(count);
    find_in_dictionary(array, first);
    gather(*array.dictionary);
  } else if (format_->layout == kRuns) {
    places_.resize(count);
    find_in_runs(array, first);
    gather(*array.children[1]);
  } else {
    convert(*format_, array, [first](size_t row) { return first + static_cast<int64_t>(row); });
  }
  return {values_.data(), has_nulls_ ? validity_.as<uint64_t>() : nullptr};
}

}  // namespace sqlc
