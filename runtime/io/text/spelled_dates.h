#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/io/text/text_typing.h"

namespace sqlc {

struct SpelledDate {
  Int128 micros;  // Since 1970-01-01, in UTC.
  bool has_time;

  bool operator==(const SpelledDate&) const = default;
};

// Reads a date with a year of four digits or with a sign, and perhaps a time and a zone. Only the
// forms like 01/02/2024 and 01-02-2024 depend on `order`.
std::optional<SpelledDate> parse_spelled_date(std::string_view text, DateOrder order);

}  // namespace sqlc
