#include "runtime/io/arrow/parquet_values.h"

#include <arrow/util/float16.h>
#include <fmt/format.h>
#include <parquet/exception.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/storage/arrays.h"
#include "runtime/types/calendar.h"
#include "runtime/types/utf8.h"
#include "runtime/types/valid_utf8.h"

namespace sqlc {
namespace {

using Meaning = ParquetType::Meaning;
using Logical = parquet::LogicalType;
using calendar::kMicrosPerSecond;

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kSecondsPerDay = 86'400;

int64_t ticks_per_second(Logical::TimeUnit::unit unit) {
  if (unit == Logical::TimeUnit::MILLIS) return 1000;
  return unit == Logical::TimeUnit::MICROS ? kMicrosPerSecond : kNanosPerSecond;
}

ParquetType integer_type(const parquet::IntLogicalType& integer) {
  // An unsigned integer takes the next wider type.
  const Meaning meaning = integer.is_signed() ? Meaning::kPlain : Meaning::kUnsigned;
  switch (integer.bit_width() * (integer.is_signed() ? 1 : 2)) {
    case 8:
      return {TypeId::kTinyInt, meaning};
    case 16:
      return {TypeId::kSmallInt, meaning};
    case 32:
      return {TypeId::kInt, meaning};
    case 64:
      return {TypeId::kBigInt, meaning};
    default:
      return {Type::decimal(20, 0), meaning};
  }
}

std::optional<ParquetType> unannotated_type(parquet::Type::type physical) {
  switch (physical) {
    case parquet::Type::BOOLEAN:
      return ParquetType{TypeId::kBoolean};
    case parquet::Type::INT32:
      return ParquetType{TypeId::kInt};
    case parquet::Type::INT64:
      return ParquetType{TypeId::kBigInt};
    case parquet::Type::INT96:
      return ParquetType{TypeId::kTimestamp};
    case parquet::Type::FLOAT:
      return ParquetType{TypeId::kFloat};
    case parquet::Type::DOUBLE:
      return ParquetType{TypeId::kDouble};
    case parquet::Type::BYTE_ARRAY:
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return ParquetType{TypeId::kBinary};
    default:
      return std::nullopt;
  }
}

// libparquet has checked that the annotation suits the physical type.
std::optional<ParquetType> annotated_type(const parquet::ColumnDescriptor& column) {
  const Logical& logical = *column.logical_type();
  switch (logical.type()) {
    case Logical::Type::STRING:
    case Logical::Type::ENUM:
    case Logical::Type::JSON:
      return ParquetType{TypeId::kString};
    case Logical::Type::INT:
      return integer_type(dynamic_cast<const parquet::IntLogicalType&>(logical));
    case Logical::Type::DECIMAL: {
      const auto& decimal = dynamic_cast<const parquet::DecimalLogicalType&>(logical);
      if (decimal.precision() > kMaxDecimalDigits) return std::nullopt;
      return ParquetType{Type::decimal(decimal.precision(), decimal.scale())};
    }
    case Logical::Type::DATE:
      return ParquetType{TypeId::kDate};
    case Logical::Type::TIMESTAMP: {
      const auto unit = dynamic_cast<const parquet::TimestampLogicalType&>(logical).time_unit();
      const Meaning meaning =
          unit == Logical::TimeUnit::MICROS ? Meaning::kPlain : Meaning::kTimestamp;
      return ParquetType{TypeId::kTimestamp, meaning, ticks_per_second(unit)};
    }
    case Logical::Type::TIME: {
      const auto unit = dynamic_cast<const parquet::TimeLogicalType&>(logical).time_unit();
      return ParquetType{TypeId::kString, Meaning::kTimeOfDay, ticks_per_second(unit)};
    }
    case Logical::Type::FLOAT16:
      return ParquetType{TypeId::kFloat, Meaning::kHalfFloat};
    case Logical::Type::UUID:
      return ParquetType{TypeId::kString, Meaning::kUuid};
    case Logical::Type::NIL:
      return ParquetType{TypeId::kNull};
    case Logical::Type::INTERVAL:
      return std::nullopt;
    default:
      return unannotated_type(column.physical_type());
  }
}

[[noreturn]] void refuse_value(Type type) {
  throw parquet::ParquetException(fmt::format("a value is not a valid {}", type));
}

[[noreturn]] void refuse_range(const ParquetType& type) {
  if (!type.claimed.range) refuse_value(type.type);
  throw parquet::ParquetException("a value lies outside the bounds of the file's statistics");
}

// Stores the integer that `decode` makes of each value, if all fit the type.
template <typename Stored, typename Decode>
void store_each(const ParquetType& type, std::span<const Stored> stored, void* out, Decode decode) {
  const Range range = type.range();
  const int width = type.type.width();
  for (size_t row = 0; row < stored.size(); ++row) {
    const Int128 value = decode(stored[row]);
    if (!range.contains(value)) refuse_range(type);
    store_integer(out, width, row, value);
  }
}

// The common case, in loops that vectorise.
template <typename Stored>
void store_signed(const ParquetType& type, std::span<const Stored> stored, void* out) {
  constexpr Range kStorable = Range::of_width(sizeof(Stored));
  if (const Range range = type.range(); !range.contains(kStorable)) {
    if (range.extent() > kStorable.max) return store_each(type, stored, out, std::identity());
    // Some value is outside the range if a distance to one of its ends is negative.
    using Bits = std::make_unsigned_t<Stored>;
    const auto min = static_cast<Bits>(range.min);
    const auto max = static_cast<Bits>(range.max);
    Bits distances = 0;
    for (const Stored value : stored) {
      distances |= (static_cast<Bits>(value) - min) | (max - static_cast<Bits>(value));
    }
    if (static_cast<Stored>(distances) < 0) refuse_range(type);
  }
  if (out == stored.data()) return;
  with_integer_type(type.type.width(), [&]<typename T>(T) {
    std::ranges::transform(stored, static_cast<T*>(out),
                           [](Stored v) { return static_cast<T>(v); });
  });
}

Int128 to_micros(int64_t ticks, int64_t ticks_per_second) {
  if (ticks_per_second <= kMicrosPerSecond)
    return Int128{ticks} * (kMicrosPerSecond / ticks_per_second);
  return calendar::floor_div(ticks, ticks_per_second / kMicrosPerSecond);
}

Text time_of_day(int64_t ticks, int64_t ticks_per_second, Arena& arena) {
  if (ticks < 0 || ticks > kSecondsPerDay * ticks_per_second) {
    throw parquet::ParquetException("a value is not a time of day");
  }
  const int64_t seconds = ticks / ticks_per_second;
  const int64_t nanos = ticks % ticks_per_second * (kNanosPerSecond / ticks_per_second);
  std::string text = fmt::format("{:02}:{:02}:{:02}.{:09}", seconds / 3600, seconds / 60 % 60,
                                 seconds % 60, nanos);
  text.resize(text.find_last_not_of('0') + (nanos == 0 ? 0 : 1));
  return Text::of(arena.copy(text));
}

template <typename Stored>
void convert_integers(const ParquetType& type, std::span<const Stored> stored,
                      ConvertedValues out) {
  switch (type.meaning) {
    case Meaning::kUnsigned:
      return store_each(type, stored, out.values, [](Stored value) {
        return static_cast<std::make_unsigned_t<Stored>>(value);
      });
    case Meaning::kTimestamp:
      return store_each(type, stored, out.values,
                        [&](Stored ticks) { return to_micros(ticks, type.ticks_per_second); });
    case Meaning::kTimeOfDay:
      std::ranges::transform(stored, static_cast<Text*>(out.values), [&](Stored ticks) {
        return time_of_day(ticks, type.ticks_per_second, out.text);
      });
      return;
    default:
      return store_signed(type, stored, out.values);
  }
}

Int128 from_big_endian(Type type, std::span<const uint8_t> bytes) {
  if (bytes.empty()) refuse_value(type);
  constexpr Range kShiftable = Range::of_width(sizeof(Int128) - 1);
  Int128 value = (bytes.front() & 0x80U) != 0 ? -1 : 0;
  for (const uint8_t byte : bytes) {
    if (!kShiftable.contains(value)) refuse_value(type);
    value = (value * 256) + byte;
  }
  return value;
}

Text uuid(const uint8_t* bytes, Arena& arena) {
  constexpr size_t kLength = 36;
  char* const text = arena.allocate_text(kLength);
  char* end = text;
  for (size_t byte = 0; byte < 16; ++byte) {
    if (byte == 4 || byte == 6 || byte == 8 || byte == 10) *end++ = '-';
    end = fmt::format_to(end, "{:02x}", bytes[byte]);
  }
  return {text, kLength};
}

// Strings that follow one another are checked as one. In a page, at most their lengths lie between
// them, and no character can reach across those while they are ASCII.
bool are_utf8(std::span<const parquet::ByteArray> strings) {
  constexpr uint32_t kHighBits = 0x80808080;
  const char* begin = nullptr;
  const char* end = nullptr;
  for (const parquet::ByteArray& string : strings) {
    const auto* text = reinterpret_cast<const char*>(string.ptr);
    const auto gap = std::bit_cast<uintptr_t>(text) - std::bit_cast<uintptr_t>(end);
    const bool follows = gap == 0 ? string.len == 0 || utf8::starts_character(*text)
                                  : gap == sizeof string.len && (string.len & kHighBits) == 0;
    if (!follows) {
      if (!is_utf8({begin, end})) return false;
      begin = text;
    }
    end = text + string.len;
  }
  return is_utf8({begin, end});
}

int32_t code_of(std::string_view text, const StringHeap& dictionary) {
  const uint64_t code = dictionary.lower_bound(text);
  if (code == dictionary.count || dictionary.at(code) != text)
    throw parquet::ParquetException("a string is in none of the file's dictionaries");
  return static_cast<int32_t>(code);
}

template <typename T>
void copy_unless_in_place(std::span<const T> stored, void* out) {
  if (out != stored.data()) std::ranges::copy(stored, static_cast<T*>(out));
}

}  // namespace

std::optional<ParquetType> ParquetType::of(const parquet::ColumnDescriptor& column) {
  if (column.max_repetition_level() > 0 || !unannotated_type(column.physical_type())) {
    return std::nullopt;
  }
  std::optional<ParquetType> type = annotated_type(column);
  if (type) type->fixed_length = column.type_length();
  return type;
}

ParquetType ParquetType::as_claimed(const StreamedFacts& facts) const {
  ParquetType checked = *this;
  checked.claimed = facts;
  if (facts.dictionary) checked.type = TypeId::kInt;
  return checked;
}

void convert(const ParquetType& /*type*/, std::span<const bool> stored, ConvertedValues out) {
  // Read as bytes, because a damaged run may hold any.
  const auto bytes = std::as_bytes(stored);
  std::ranges::transform(bytes, static_cast<int8_t*>(out.values), [](std::byte byte) {
    if (byte > std::byte{1}) refuse_value(TypeId::kBoolean);
    return static_cast<int8_t>(byte);
  });
}

void convert(const ParquetType& type, std::span<const int32_t> stored, ConvertedValues out) {
  convert_integers(type, stored, out);
}

void convert(const ParquetType& type, std::span<const int64_t> stored, ConvertedValues out) {
  convert_integers(type, stored, out);
}

void convert(const ParquetType& type, std::span<const parquet::Int96> stored, ConvertedValues out) {
  store_each(type, stored, out.values, [](const parquet::Int96& value) {
    constexpr int64_t kJulianDayOfEpoch = 2'440'588;
    int64_t nanos = 0;
    std::memcpy(&nanos, value.value.data(), sizeof nanos);
    const Int128 days = static_cast<int32_t>(value.value[2]) - kJulianDayOfEpoch;
    return (days * calendar::kMicrosPerDay) + to_micros(nanos, kNanosPerSecond);
  });
}

void convert(const ParquetType& /*type*/, std::span<const float> stored, ConvertedValues out) {
  copy_unless_in_place(stored, out.values);
}

void convert(const ParquetType& /*type*/, std::span<const double> stored, ConvertedValues out) {
  copy_unless_in_place(stored, out.values);
}

void convert(const ParquetType& type, std::span<const parquet::ByteArray> stored,
             ConvertedValues out) {
  if (type.type.is_decimal()) {
    return store_each(type, stored, out.values, [&](const parquet::ByteArray& value) {
      return from_big_endian(type.type, {value.ptr, value.len});
    });
  }
  if (const StringHeap* dictionary = type.claimed.dictionary.get()) {
    std::ranges::transform(stored, static_cast<int32_t*>(out.values), [&](const auto& value) {
      return code_of({reinterpret_cast<const char*>(value.ptr), value.len}, *dictionary);
    });
    return;
  }
  if (type.type == TypeId::kString && !are_utf8(stored)) {
    throw parquet::ParquetException("a string is not valid UTF-8");
  }
  std::ranges::transform(stored, static_cast<Text*>(out.values), [](const auto& value) {
    return Text{reinterpret_cast<const char*>(value.ptr), value.len};
  });
}

void convert(const ParquetType& type, std::span<const parquet::FixedLenByteArray> stored,
             ConvertedValues out) {
  const auto length = static_cast<size_t>(type.fixed_length);
  if (type.type.is_decimal()) {
    store_each(type, stored, out.values,
               [&](const auto& value) { return from_big_endian(type.type, {value.ptr, length}); });
  } else if (type.meaning == Meaning::kHalfFloat) {
    std::ranges::transform(stored, static_cast<float*>(out.values), [](const auto& value) {
      return arrow::util::Float16::FromLittleEndian(value.ptr).ToFloat();
    });
  } else {
    std::ranges::transform(stored, static_cast<Text*>(out.values), [&](const auto& value) {
      if (type.meaning == Meaning::kUuid) return uuid(value.ptr, out.text);
      return Text{reinterpret_cast<const char*>(value.ptr), length};
    });
  }
}

}  // namespace sqlc
