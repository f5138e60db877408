#pragma once

#include <optional>
#include <string_view>

// Reads any CSV row, a byte at a time. Most are left to csv_splitter.h, which is quicker.
namespace sqlc::csv {

struct Signs {
  char separator = ',';
  std::optional<char> quote;
  std::optional<char> escape;
  bool has_gaps = false;  // A space may come before an opening quote.
};

constexpr bool is_line_break(char sign) { return sign == '\n' || sign == '\r'; }

// Calls `put` with each character of the row at the start of the text, and `end_field` after each
// field, with whether it is quoted. A quote counts only where it starts a field, and what follows
// the closing one belongs to the field too. Returns the row's bytes, or 0 if it does not end.
template <typename Put, typename EndField>
size_t read_row(std::string_view text, Signs signs, Put put, EndField end_field) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (signs.has_gaps && text[at] == ' ' && at + 1 < text.size() && text[at + 1] == signs.quote)
      ++at;
    const bool quoted = text[at] == signs.quote;
    bool inside = quoted;
    for (at += quoted ? 1 : 0; at < text.size(); ++at) {
      if (text[at] == signs.escape) {
        if (++at == text.size()) return 0;
      } else if (inside && text[at] == signs.quote) {
        inside = at + 1 < text.size() && text[at + 1] == signs.quote;
        if (!inside) continue;
        ++at;
      } else if (!inside && (text[at] == signs.separator || is_line_break(text[at]))) {
        break;
      }
      put(text[at]);
    }
    if (at == text.size()) return 0;
    end_field(quoted);
    if (is_line_break(text[at])) return at + (text.substr(at).starts_with("\r\n") ? 2 : 1);
  }
  return 0;
}

}  // namespace sqlc::csv
