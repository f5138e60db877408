#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/types/scalar.h"

namespace sqlc {

// Appends a value that is not NULL, as CAST(value AS STRING) spells it.
void append_text_form(std::string& out, Type type, const Scalar& value);

// Reads text as CAST(text AS type) does. A text result points into `text`.
std::optional<Scalar> parse_text_form(std::string_view text, Type type);

// Reads a time without a date, such as 12:30 or T12 +01:00, as a timestamp on the day that its zone
// has at `now`.
std::optional<int64_t> parse_time_of_day(std::string_view text, int64_t now);

// The text of a timestamp up to its zone.
std::string_view without_time_zone(std::string_view text);

// A value as a SQL literal, for plans and messages. A long text is cut short.
std::string short_literal(Type type, Scalar value);

// Appends a number that is not negative, with leading zeros up to `width` digits.
void append_padded(std::string& out, Int128 value, size_t width);

}  // namespace sqlc
