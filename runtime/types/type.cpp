#include "runtime/types/type.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "runtime/types/calendar.h"

namespace sqlc {
namespace {

struct Traits {
  const char* name;
  int width;
};

constexpr std::array<Traits, 15> kTraits = {{
    {"void", 1},
    {"boolean", 1},
    {"tinyint", 1},
    {"smallint", 2},
    {"int", 4},
    {"bigint", 8},
    {"decimal", 0},
    {"date", 4},
    {"timestamp", 8},
    {"interval", 4},
    {"interval", 8},
    {"float", 4},
    {"double", 8},
    {"string", 16},
    {"binary", 16},
}};

struct FieldTraits {
  std::string_view name;
  int64_t length;
};

constexpr std::array<FieldTraits, 6> kFields = {{
    {"year", 12},
    {"month", 1},
    {"day", calendar::kMicrosPerDay},
    {"hour", calendar::kMicrosPerHour},
    {"minute", calendar::kMicrosPerMinute},
    {"second", calendar::kMicrosPerSecond},
}};

}  // namespace

std::string_view name_of(TimeField field) { return kFields[std::to_underlying(field)].name; }

int64_t length_of(TimeField field) { return kFields[std::to_underlying(field)].length; }

Range Type::range() const {
  if (id_ == TypeId::kNull) return {0, 0};
  if (id_ == TypeId::kBoolean) return {0, 1};
  if (!is_decimal()) return Range::of_width(width());
  const Int128 largest = power_of_ten(precision_) - 1;
  return {-largest, largest};
}

int Type::width() const {
  if (!is_decimal()) return kTraits[std::to_underlying(id_)].width;
  if (precision_ <= 9) return 4;
  return precision_ <= 18 ? 8 : 16;
}

std::string Type::name() const {
  if (is_decimal()) return fmt::format("decimal({},{})", precision(), scale());
  if (has_length_) return fmt::format("{}({})", padded_ ? "char" : "varchar", characters_);
  std::string name = kTraits[std::to_underlying(id_)].name;
  if (is_interval()) name += fmt::format(" {}", name_of(first_field_));
  if (first_field_ != last_field_) name += fmt::format(" to {}", name_of(last_field_));
  return name;
}

}  // namespace sqlc
