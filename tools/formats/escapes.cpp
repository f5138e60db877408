#include "tools/formats/escapes.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "runtime/io/text/csv_quoting.h"
#include "runtime/io/text/json_rows.h"

namespace sqlc {
namespace {

constexpr int32_t kNotUtf8 = -1;
constexpr int32_t kEmojiSelector = 0xFE0F;

struct Character {
  int32_t code;
  std::string_view bytes;
};

Character take_character(std::string_view& text) {
  int32_t code = kNotUtf8;
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code);
  const Character character{size > 0 ? code : kNotUtf8, text.substr(0, size > 0 ? size : 1)};
  text.remove_prefix(character.bytes.size());
  return character;
}

constexpr bool is_printable_ascii(char c) { return c >= ' ' && c <= '~'; }

// Copies the runs of bytes that are `plain`, and calls `spell` for each other character.
void append_escaped(std::string& out, std::string_view text, auto plain, auto spell) {
  while (true) {
    const size_t run = std::ranges::find_if_not(text, plain) - text.begin();
    out.append(text.substr(0, run));
    text.remove_prefix(run);
    if (text.empty()) return;
    spell(take_character(text));
  }
}

// Appends the usual escape of a tab or a line break, and returns whether it was one.
bool append_short_escape(std::string& out, int32_t code) {
  if (code == '\t') out += "\\t";
  if (code == '\n') out += "\\n";
  if (code == '\r') out += "\\r";
  return code == '\t' || code == '\n' || code == '\r';
}

void append_hex_byte(std::string& out, char byte) {
  fmt::format_to(std::back_inserter(out), "\\x{:02X}", static_cast<uint8_t>(byte));
}

void append_hex_code(std::string& out, int32_t code) {
  fmt::format_to(std::back_inserter(out), "\\u{:04x}", code);
}

// Controls, line and paragraph separators, and the marks that reorder what follows them.
bool steers_terminal(int32_t code) {
  return utf8proc_category(code) == UTF8PROC_CATEGORY_CC || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool is_half_of_flag(int32_t code) {
  return utf8proc_get_property(code)->boundclass == UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR;
}

bool is_markup(std::string_view text, size_t at) {
  if (text[at] != '_') return std::string_view("\\`*[]<>|&~$").contains(text[at]);
  // Within a word, as in l_orderkey, it cannot start emphasis.
  return at == 0 || at + 1 == text.size() || !absl::ascii_isalnum(text[at - 1]) ||
         !absl::ascii_isalnum(text[at + 1]);
}

void append_field(std::string& out, std::string_view text, bool quoted) {
  if (!quoted) {
    out += text;
    return;
  }
  out += '"';
  append_escaped(out, text, [](char c) { return c != '"'; }, [&](Character) { out += "\"\""; });
  out += '"';
}

template <char Separator>
void append_delimited(std::string& out, std::string_view text) {
  const auto needs_quotes = [](char c) {
    return c == Separator || c == '"' || c == '\n' || c == '\r';
  };
  append_field(out, text, text.empty() || std::ranges::any_of(text, needs_quotes));
}

}  // namespace

void append_csv(std::string& out, std::string_view text) { append_delimited<','>(out, text); }
void append_tsv(std::string& out, std::string_view text) { append_delimited<'\t'>(out, text); }

void append_csv_as_text(std::string& out, std::string_view text) {
  append_field(out, text, !csv::is_plain(text));
}

void append_csv_for_spreadsheets(std::string& out, std::string_view text) {
  if (text.empty() || !std::string_view("=+-@\t\r").contains(text.front())) {
    return append_csv_as_text(out, text);
  }
  append_csv_as_text(out, "'" + std::string(text));
}

void append_json(std::string& out, std::string_view text) {
  out += '"';
  append_escaped(
      out, text, [](char c) { return is_printable_ascii(c) && c != '"' && c != '\\'; },
      [&](Character character) {
        if (append_short_escape(out, character.code)) return;
        if (character.code < ' ') {
          return append_hex_code(out, character.code == kNotUtf8 ? 0xFFFD : character.code);
        }
        if (character.code == '"' || character.code == '\\') out += '\\';
        out += character.bytes;
      });
  out += '"';
}

void append_json_as_text(std::string& out, std::string_view text) {
  if (!may_stand_for_value(text)) return append_json(out, text);
  std::string rest;
  append_json(rest, text.substr(1));
  append_hex_code(out += '"', text.front());
  out.append(rest, 1);
}

void append_printable(std::string& out, std::string_view text) {
  append_escaped(
      out, text, [](char c) { return is_printable_ascii(c); },
      [&](Character character) {
        if (append_short_escape(out, character.code)) return;
        if (character.bytes.size() == 1) return append_hex_byte(out, character.bytes.front());
        if (steers_terminal(character.code)) return append_hex_code(out, character.code);
        out += character.bytes;
      });
}

void append_markdown(std::string& out, std::string_view text) {
  std::string printable;
  append_printable(printable, text);
  for (size_t at = 0; at < printable.size(); ++at) {
    if (is_markup(printable, at)) out += '\\';
    out += printable[at];
  }
}

void append_bytes(std::string& out, std::string_view bytes) {
  for (const char byte : bytes) {
    if (is_printable_ascii(byte) && byte != '\\') {
      out += byte;
    } else {
      append_hex_byte(out, byte);
    }
  }
}

size_t display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return is_printable_ascii(c); })) return text.size();

  // What a reader sees as one character, such as a flag, is as wide as its widest part.
  size_t width = 0;
  size_t last_width = 0;
  int32_t state = 0;
  for (int32_t previous = 0; !text.empty();) {
    const int32_t code = take_character(text).code;
    if (utf8proc_grapheme_break_stateful(previous, code, &state)) {
      width += std::exchange(last_width, 0);
    }
    const bool makes_emoji = code == kEmojiSelector || is_half_of_flag(code);
    last_width = std::max<size_t>(last_width, makes_emoji ? 2 : utf8proc_charwidth(code));
    previous = code;
  }
  return width + last_width;
}

}  // namespace sqlc
