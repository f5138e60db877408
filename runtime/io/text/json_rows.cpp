#include "runtime/io/text/json_rows.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "runtime/io/text/plain_values.h"
#include "runtime/io/text/spelled_dates.h"
#include "runtime/io/text/text_typing.h"

namespace sqlc {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

// Of the escape that the text starts with, or 0 if it is none.
size_t escape_length(std::string_view text) {
  if (text.size() >= 2 && std::string_view("\"\\/bfnrt").contains(text[1])) return 2;
  const bool is_code = text.size() >= 6 && text[1] == 'u' &&
                       std::ranges::all_of(text.substr(2, 4), absl::ascii_isxdigit);
  return is_code ? 6 : 0;
}

}  // namespace

bool may_stand_for_value(std::string_view string) {
  if (evident_type(string) != TypeId::kString) return true;
  if (string.size() < 3 || string.back() <= ' ') return false;
  if (string.front() == '+' || string.front() == '-') {
    return string == "-Infinity" || parse_spelled_date(string, DateOrder::kDayFirst).has_value();
  }
  return scan_plain_date(string.substr(0, 10)) || string == "NaN" || string == "Infinity";
}

// Python writes the last three.
void check_json_word(std::string_view word) {
  constexpr std::array<std::string_view, 5> kWords = {"true", "false", "NaN", "Infinity",
                                                      "-Infinity"};
  if (PlainNumber::scan(word) || std::ranges::contains(kWords, word) || json::is_number(word))
    return;
  throw JsonFault{word.begin(), "a value"};
}

size_t JsonRows::find_string_stop(std::string_view text, size_t at) {
  for (; at < text.size(); at += padded::kStep) {
    const uint64_t stops = string_stops(text.data() + at);
    if (stops != 0) return std::min(at + std::countr_zero(stops), text.size());
  }
  return text.size();
}

JsonLayout find_json_layout(std::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (text.starts_with('[')) return JsonLayout::kArray;
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view next = absl::StripLeadingAsciiWhitespace(text.substr(line.size()));
  // A line that is cut short is followed by the next row, and not by more members.
  const bool goes_on = whole_json_rows(line, JsonLayout::kObjects) < line.size() && !next.empty() &&
                       !next.starts_with('{');
  return goes_on ? JsonLayout::kObjects : JsonLayout::kLines;
}

size_t whole_json_rows(std::string_view text, JsonLayout layout) {
  if (layout == JsonLayout::kLines) return text.find_last_of('\n') + 1;
  size_t whole = 0;
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      at = JsonRows::find_string_stop(text, at + 1);
      while (at + 1 < text.size() && text[at] == '\\')
        at = JsonRows::find_string_stop(text, at + 2);
      if (at + 1 >= text.size()) break;
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && depth > 0) {
      --depth;
    }
    if (depth == 0) whole = at + 1;
  }
  return whole;
}

bool JsonRows::next_row() {
  for (; !rest_.empty() && rest_.front() != '{'; rest_.remove_prefix(1)) {
    const char sign = rest_.front();
    if (kBlanks.contains(sign)) continue;
    if (layout_ != JsonLayout::kArray || (sign != ',' && sign != ']')) refuse("an object");
    if (sign == ']') ++closings_;
  }
  if (rest_.empty()) return false;
  rest_.remove_prefix(1);
  return true;
}

std::optional<std::string_view> JsonRows::take_name(bool is_first) {
  const char sign = peek();
  if (sign != '}' && !is_first && sign != ',') refuse("',' or '}'");
  if (sign == '}' || !is_first) rest_.remove_prefix(1);
  if (sign == '}') return std::nullopt;

  if (peek() != '"') refuse("a name in double quotes");
  const std::string_view name = take_string().decoded(arena_);
  if (peek() != ':') refuse("':'");
  rest_.remove_prefix(1);
  peek();
  return name;
}

char JsonRows::peek() {
  for (; !rest_.empty(); rest_.remove_prefix(1)) {
    const char sign = rest_.front();
    if (sign > ' ' || !kBlanks.contains(sign) || (sign == '\n' && layout_ == JsonLayout::kLines)) {
      return sign;
    }
  }
  return 0;
}

JsonValue JsonRows::take_string() {
  size_t end = find_string_stop(rest_, 1);
  bool escaped = false;
  while (end == rest_.size() || rest_[end] != '"') {
    const std::string_view stop = rest_.substr(end);
    const size_t length = stop.starts_with('\t')   ? 1
                          : stop.starts_with('\\') ? escape_length(stop)
                                                   : 0;
    if (length == 0) {
      throw JsonFault{stop.begin(), stop.starts_with('\\') ? "an escape such as \\\\ or \\n"
                                                           : "the quote that ends the string"};
    }
    escaped = true;
    end = find_string_stop(rest_, end + length);
  }
  const std::string_view text = rest_.substr(1, end - 1);
  rest_.remove_prefix(end + 1);
  return {text, escaped ? JsonValue::Kind::kEscapedString : JsonValue::Kind::kString};
}

JsonValue JsonRows::take_any_value() {
  const char sign = peek();
  if (sign == '"') return take_string();
  const char* start = rest_.begin();
  if (sign == '{' || sign == '[') {
    const std::optional<std::string_view> value = json::take_value(rest_);
    if (!value || (layout_ == JsonLayout::kLines && value->contains('\n'))) {
      throw JsonFault{start, "a well-formed array or object"};
    }
    return {*value, JsonValue::Kind::kNested};
  }
  const auto ends_word = [](unsigned char c) { return c == ',' || c == '}' || c <= ' '; };
  const std::string_view text(start, std::ranges::find_if(rest_, ends_word));
  if (text.empty()) refuse("a value");
  rest_.remove_prefix(text.size());
  return word(text);
}

}  // namespace sqlc
