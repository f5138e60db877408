#pragma once

#include <absl/strings/match.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "runtime/types/type.h"

namespace sqlc::syntax {

struct TimeUnit {
  std::string_view name;
  TimeField field;  // The one that it is counted in.
  int64_t times = 1;
  int64_t divisor = 1;

  Type type() const { return Type::interval(field, field); }
  // In what that type counts.
  int64_t length() const { return length_of(field) * times / divisor; }
  bool is_field() const { return times == divisor; }
};

inline constexpr auto kTimeUnits = std::to_array<TimeUnit>({
    {"year", TimeField::kYear},
    {"quarter", TimeField::kMonth, 3},
    {"month", TimeField::kMonth},
    {"week", TimeField::kDay, 7},
    {"day", TimeField::kDay},
    {"hour", TimeField::kHour},
    {"minute", TimeField::kMinute},
    {"second", TimeField::kSecond},
    {"millisecond", TimeField::kSecond, 1, 1'000},
    {"microsecond", TimeField::kSecond, 1, 1'000'000},
});

// Accepts any case, and the plural. Null for another word.
inline const TimeUnit* find_time_unit(std::string_view word) {
  if (word.ends_with('s') || word.ends_with('S')) word.remove_suffix(1);
  for (const TimeUnit& unit : kTimeUnits) {
    if (word.size() == unit.name.size() && absl::EqualsIgnoreCase(word, unit.name)) return &unit;
  }
  return nullptr;
}

}  // namespace sqlc::syntax
