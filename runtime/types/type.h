#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sqlc {

using Int128 = __int128;
using UInt128 = unsigned __int128;

inline constexpr int kMaxDecimalDigits = 38;

constexpr Int128 power_of_ten(int exponent) {
  Int128 power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

// For a positive divisor.
constexpr Int128 floor_divide(Int128 value, Int128 divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// An inclusive range of integers. It is never empty.
struct Range {
  Int128 min = 0;
  Int128 max = 0;

  constexpr bool contains(Int128 value) const { return min <= value && value <= max; }
  constexpr bool contains(Range other) const { return min <= other.min && other.max <= max; }
  // max - min, which cannot overflow as an unsigned number.
  constexpr UInt128 extent() const { return static_cast<UInt128>(max) - static_cast<UInt128>(min); }
  constexpr Range hull(Range other) const {
    return {min < other.min ? min : other.min, max > other.max ? max : other.max};
  }
  // Missing if they share no value.
  constexpr std::optional<Range> intersect(Range other) const {
    const Range common{min > other.min ? min : other.min, max < other.max ? max : other.max};
    return common.min <= common.max ? std::optional(common) : std::nullopt;
  }

  // The values of a signed integer of 1, 2, 4, 8 or 16 bytes.
  static constexpr Range of_width(int bytes) {
    const auto max = static_cast<Int128>(~UInt128{0} >> (129 - 8 * bytes));
    return {-max - 1, max};
  }
  // The bytes of the narrowest signed integer that holds the range.
  constexpr int width() const {
    int bytes = 1;
    while (!of_width(bytes).contains(*this)) bytes *= 2;
    return bytes;
  }

  bool operator==(const Range&) const = default;
};

enum class TypeId : uint8_t {
  kNull,  // Of a bare NULL.
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInt,
  kBigInt,
  kDecimal,        // The digits as an integer.
  kDate,           // Days since 1970-01-01.
  kTimestamp,      // Microseconds since 1970-01-01, in UTC.
  kMonthInterval,  // Months.
  kDayInterval,    // Microseconds.
  kFloat,
  kDouble,
  kString,
  kBinary,
};

// How a machine holds values: as a signed integer, a floating-point number, or bytes.
enum class Storage : uint8_t { kInteger, kReal, kText };

// What an interval is written in. It has a run of the first two, or of the others.
enum class TimeField : uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

// "year" to "second".
std::string_view name_of(TimeField field);
// In what its interval counts, which is months or microseconds.
int64_t length_of(TimeField field);

// The n of CHAR(n) or VARCHAR(n), in characters.
struct DeclaredLength {
  uint32_t characters = 0;
  bool padded = false;  // CHAR

  bool operator==(const DeclaredLength&) const = default;
};

class Type {
 public:
  constexpr Type() = default;
  // An interval gets all its fields.
  constexpr Type(TypeId id) : id_(id) {  // NOLINT(google-explicit-constructor)
    if (id == TypeId::kMonthInterval) last_field_ = TimeField::kMonth;
    if (id == TypeId::kDayInterval) {
      first_field_ = TimeField::kDay;
      last_field_ = TimeField::kSecond;
    }
  }

  static constexpr Type interval(TimeField first, TimeField last) {
    Type type(first < TimeField::kDay ? TypeId::kMonthInterval : TypeId::kDayInterval);
    type.first_field_ = first;
    type.last_field_ = last;
    return type;
  }

  // Only a table's column has such a type. Its values are plain strings, so it equals STRING.
  static constexpr Type string_of(DeclaredLength length) {
    Type type(TypeId::kString);
    type.has_length_ = true;
    type.padded_ = length.padded;
    type.characters_ = length.characters;
    return type;
  }

  static constexpr Type decimal(int precision, int scale) {
    Type type(TypeId::kDecimal);
    type.precision_ = static_cast<uint8_t>(precision);
    type.scale_ = static_cast<uint8_t>(scale);
    return type;
  }

  constexpr TypeId id() const { return id_; }
  constexpr int precision() const { return precision_; }
  constexpr int scale() const { return scale_; }  // 0 for all but decimals.
  constexpr TimeField first_field() const { return first_field_; }
  constexpr TimeField last_field() const { return last_field_; }
  constexpr std::optional<DeclaredLength> declared_length() const {
    return has_length_ ? std::optional(DeclaredLength{characters_, padded_}) : std::nullopt;
  }
  constexpr Type without_length() const { return has_length_ ? Type(id_) : *this; }

  constexpr bool is_integer() const { return id_ >= TypeId::kTinyInt && id_ <= TypeId::kBigInt; }
  constexpr bool is_decimal() const { return id_ == TypeId::kDecimal; }
  constexpr bool is_exact_number() const { return is_integer() || is_decimal(); }
  constexpr bool is_real() const { return id_ == TypeId::kFloat || id_ == TypeId::kDouble; }
  constexpr bool is_number() const { return is_exact_number() || is_real(); }
  constexpr bool is_interval() const {
    return id_ == TypeId::kMonthInterval || id_ == TypeId::kDayInterval;
  }
  constexpr bool is_text() const { return id_ == TypeId::kString || id_ == TypeId::kBinary; }

  constexpr Storage storage() const {
    if (is_text()) return Storage::kText;
    return is_real() ? Storage::kReal : Storage::kInteger;
  }

  // Every value of a type with integer storage.
  Range range() const;
  // The bytes of a value when nothing is known about it, as in a Batch.
  int width() const;
  // In Spark's spelling: "int", "decimal(10,2)", "char(3)", "interval day to hour".
  std::string name() const;

  constexpr bool operator==(const Type& other) const {
    return id_ == other.id_ && precision_ == other.precision_ && scale_ == other.scale_ &&
           first_field_ == other.first_field_ && last_field_ == other.last_field_;
  }
  // Whatever its digits or fields.
  constexpr bool operator==(TypeId id) const { return id_ == id; }

 private:
  TypeId id_ = TypeId::kNull;
  uint8_t precision_ = 0;
  uint8_t scale_ = 0;
  TimeField first_field_{};
  TimeField last_field_{};
  bool has_length_ = false;
  bool padded_ = false;
  uint32_t characters_ = 0;
};

inline std::string format_as(const Type& type) { return type.name(); }

}  // namespace sqlc
