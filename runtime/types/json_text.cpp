#include "runtime/types/json_text.h"

#include <absl/strings/strip.h>
#include <utf8proc.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <string>

#include "runtime/types/text_reader.h"

namespace sqlc::json {
namespace {

using std::string_view;

std::optional<int32_t> take_code_unit(string_view& text) {
  uint16_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(&text[2], text.data() + 6, unit, 16).ptr != text.data() + 6) {
    return std::nullopt;
  }
  text.remove_prefix(6);
  return unit;
}

std::optional<int32_t> take_code_point(string_view& text) {
  const std::optional<int32_t> high = take_code_unit(text);
  if (high < 0xD800 || high > 0xDFFF) return high;
  string_view rest = text;
  const std::optional<int32_t> low = take_code_unit(rest);
  if (high > 0xDBFF || low < 0xDC00 || low > 0xDFFF) return '?';
  text = rest;
  return 0x10000 + (*high - 0xD800) * 0x400 + (*low - 0xDC00);
}

bool is_mark(char c) {
  return c == ',' || c == ':' || c == '{' || c == '}' || c == '[' || c == ']';
}

// The first quote or backslash from `at` on, or a place past the end.
size_t next_stop(string_view json, size_t at, char quote) {
  constexpr uint64_t kOnes = 0x0101010101010101U;
  for (uint64_t word = 0; at + sizeof word <= json.size(); at += sizeof word) {
    std::memcpy(&word, &json[at], sizeof word);
    // Only the lowest of these bits is sure.
    const auto places_of = [&](uint8_t byte) {
      const uint64_t difference = word ^ (kOnes * byte);
      return (difference - kOnes) & ~difference & (kOnes << 7U);
    };
    if (const uint64_t stops = places_of(quote) | places_of('\\'))
      return at + std::countr_zero(stops) / 8;
  }
  while (at < json.size() && json[at] != quote && json[at] != '\\') ++at;
  return at;
}

// With its quotes, or 0 if it does not end.
size_t string_size(string_view json) {
  for (size_t at = 1; (at = next_stop(json, at, json.front())) < json.size(); at += 2) {
    if (json[at] != '\\') return at + 1;
  }
  return 0;
}

}  // namespace

bool is_number(string_view token) {
  TextReader reader(token);
  const auto digits = [&] {
    const bool any = reader.at_digit();
    while (reader.at_digit()) reader.digit();
    return any;
  };
  reader.skip('-');
  if (!(reader.skip('0') || digits()) || (reader.skip('.') && !digits())) return false;
  if (!reader.skip('e') && !reader.skip('E')) return reader.at_end();
  reader.sign();
  return digits() && reader.at_end();
}

string_view take_token(string_view& json) {
  skip_spaces(json);
  if (json.empty()) return json;
  size_t size = 1;
  if (is_string(json)) {
    size = string_size(json);
  } else if (!is_mark(json[0])) {
    while (size < json.size() && json[size] > ' ' && !is_mark(json[size])) ++size;
  }
  const string_view token = json.substr(0, size);
  json.remove_prefix(size);
  return token;
}

[[gnu::flatten]] std::optional<string_view> take_value(string_view& json) {
  skip_spaces(json);
  const char* begin = json.data();
  std::string closers;  // Of the arrays and objects that are open.
  while (true) {
    if (closers.ends_with('}') && !(is_string(take_token(json)) && take_mark(json, ':')))
      return std::nullopt;
    const string_view token = take_token(json);
    if (token == "[" || token == "{") {
      closers += token == "[" ? ']' : '}';
      if (!take_mark(json, closers.back())) continue;
      closers.pop_back();
    } else if (!is_string(token) && !is_number(token) && token != "true" && token != "false" &&
               token != "null") {
      return std::nullopt;
    }
    while (!closers.empty() && take_mark(json, closers.back())) closers.pop_back();
    if (closers.empty()) return string_view(begin, static_cast<size_t>(json.data() - begin));
    if (!take_mark(json, ',')) return std::nullopt;
  }
}

// No escape is shorter than what it stands for.
string_view unescape(string_view text, char* room) {
  char* out = room;
  while (!text.empty()) {
    if (const std::optional<int32_t> point = take_code_point(text)) {
      out += utf8proc_encode_char(*point, reinterpret_cast<uint8_t*>(out));
      continue;
    }
    const bool escaped = text.size() > 1 && absl::ConsumePrefix(&text, "\\");
    const size_t control = escaped ? string_view("bfnrt").find(text.front()) : string_view::npos;
    *out++ = control != string_view::npos ? "\b\f\n\r\t"[control] : text.front();
    text.remove_prefix(1);
  }
  return {room, out};
}

}  // namespace sqlc::json
