#pragma once

#include <optional>
#include <string_view>

// Reads any CSV row, a byte at a time. Most are left to csv_splitter.h, which is quicker.
namespace sqlc::csv {

struct Signs {
  bool has_escapes() const { return escape || has_backslashes; }

  char separator = ',';
  std::optional<char> quote;
  std::optional<char> escape;
  bool has_backslashes = false;  // Within quotes, before a quote or a backslash, as Spark writes.
  bool has_gaps = false;         // A space may come before an opening quote.
};

inline constexpr auto kIgnore = [](auto) {};

constexpr bool is_line_break(char sign) { return sign == '\n' || sign == '\r'; }

// Calls `put` with each character between the quote at `at` and the one that closes it. Returns the
// position after that, or the text's size.
template <typename Put>
size_t read_quoted(std::string_view text, size_t at, Signs signs, Put put) {
  for (++at; at + 1 < text.size(); ++at) {
    const char sign = text[at];
    const char next = text[at + 1];
    if (sign == signs.quote && next != sign) return at + 1;
    const bool is_backslash =
        signs.has_backslashes && sign == '\\' && (next == sign || next == signs.quote);
    if (sign == signs.quote || sign == signs.escape || is_backslash) ++at;
    put(text[at]);
  }
  return text.size();
}

// Calls `put` with each character of the row at the start of the text, and `end_field` after each
// field, with whether it is quoted. Quotes that are not around a whole field, as in `"Hi" she
// said`, stay in it. Returns the row's bytes, or 0 if it does not end.
template <typename Put, typename EndField>
size_t read_row(std::string_view text, Signs signs, Put put, EndField end_field) {
  const auto ends_field = [&](size_t at) {
    return at == text.size() || text[at] == signs.separator || is_line_break(text[at]);
  };
  for (size_t at = 0; at < text.size(); ++at) {
    if (signs.has_gaps && text[at] == ' ' && at + 1 < text.size() && text[at + 1] == signs.quote)
      ++at;
    bool quoted = false;
    if (text[at] == signs.quote) {
      size_t end = read_quoted(text, at, signs, kIgnore);
      while (!ends_field(end) && text[end] == ' ') ++end;
      quoted = ends_field(end);
      if (quoted) {
        read_quoted(text, at, signs, put);
      } else {
        for (const char sign : text.substr(at, end - at)) put(sign);
      }
      at = end;
    }
    for (; !ends_field(at); ++at) {
      if (text[at] == signs.escape) ++at;
      if (at == text.size()) break;
      put(text[at]);
    }
    if (at == text.size()) return 0;
    end_field(quoted);
    if (is_line_break(text[at])) return at + (text.substr(at).starts_with("\r\n") ? 2 : 1);
  }
  return 0;
}

}  // namespace sqlc::csv
