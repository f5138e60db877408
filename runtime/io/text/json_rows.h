#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/io/text/padded_text.h"
#include "runtime/memory/arena.h"
#include "runtime/types/json_text.h"

// Reads a JSON file as rows, each an object. The text is padded.
namespace sqlc {

enum class JsonLayout : uint8_t {
  kLines,    // An object on each line.
  kObjects,  // Objects one after another, which may span lines.
  kArray,    // The same with commas, in brackets.
};

// From the start of a file.
JsonLayout find_json_layout(std::string_view text);
// The bytes of the whole rows that a text starts with. The bracket that opens an array is not in
// it.
size_t whole_json_rows(std::string_view text, JsonLayout layout);

// Quotes make a value text, unless it may be of a kind that JSON has no other way to write: a date,
// a time, NaN or an infinity. This text need not be padded.
bool may_stand_for_value(std::string_view string);

struct JsonValue {
  enum class Kind : uint8_t {
    kNull,
    kWord,  // A number or a boolean, if it is well formed.
    kString,
    kEscapedString,
    kNested,
  };

  std::string_view decoded(Arena& arena) const {
    if (kind != Kind::kEscapedString) return text;
    return json::unescape(text, arena.allocate_text(text.size()));
  }

  std::string_view text;  // As it is written, without the quotes of a string.
  Kind kind = Kind::kNull;
};

// Thrown for text that is not what it should be.
struct JsonFault {
  const char* at;
  std::string_view expected;
};

// Throws unless it is a number or a boolean.
void check_json_word(std::string_view word);

class JsonRows {
 public:
  // Names with escapes are decoded into the arena.
  JsonRows(std::string_view text, JsonLayout layout, Arena& arena)
      : rest_(text), layout_(layout), arena_(arena) {}

  // Enters the next object, if there is one. The members of the last one must have been read.
  bool next_row();

  // `number(name, start)` gives the column of a name, and `visit(column, value, start)` takes each
  // member.
  template <typename Number, typename Visit>
  void read_members(Number number, Visit visit) {
    const char* at = rest_.begin();
    const char* const end = rest_.end();
    for (size_t after = 0; at == end || *at != '}';) {
      const char* const start = at;
      Lead lead = leads_[after];
      if (lead.size < static_cast<size_t>(end - at) && padded::equal(at, lead.text, lead.size)) {
        at += lead.size;
      } else {
        rest_ = {at, end};
        const std::optional<std::string_view> name = take_name(after == 0);
        if (!name) return;
        at = rest_.begin();
        lead = leads_[after] = {start, static_cast<size_t>(at - start), number(*name, start)};
        if (leads_.size() < lead.column + 2) leads_.resize(lead.column + 2);
      }
      visit(lead.column, take_value(at, end), start);
      after = lead.column + 1;
    }
    rest_ = {at + 1, end};
  }

  // How often the bracket that ends the array has come.
  size_t closings() const { return closings_; }

 private:
  // All that came before a member's value, such as `, "id": `. The next row will mostly repeat it.
  struct Lead {
    const char* text = nullptr;
    size_t size = SIZE_MAX;
    size_t column = 0;
  };

  // Short strings without escapes, and short words, take no call.
  [[gnu::always_inline]] JsonValue take_value(const char*& at, const char* end) {
    if (*at == '"') {
      for (const char* step = at + 1; step < end; step += padded::kStep) {
        const uint64_t stops = string_stops(step);
        if (stops == 0) continue;
        const char* stop = step + std::countr_zero(stops);
        if (stop >= end || *stop != '"') break;
        return {{std::exchange(at, stop + 1) + 1, stop}, JsonValue::Kind::kString};
      }
    } else if (*at > ' ' && *at != '{' && *at != '[') {
      const uint64_t stops = word_stops(at) | (word_stops(at + padded::kStep) << padded::kStep);
      if (const size_t size = std::countr_zero(stops);
          size - 1 < 2 * padded::kStep && at + size < end) {
        return word({std::exchange(at, at + size), size});
      }
    }
    rest_ = {at, end};
    const JsonValue value = take_any_value();
    at = rest_.begin();
    return value;
  }

  static uint64_t string_stops(const char* text) {
    return padded::equal_to(text, '"') | padded::equal_to(text, '\\') |
           padded::at_most(padded::step_at(text), ' ' - 1);
  }
  static uint64_t word_stops(const char* text) {
    return padded::equal_to(text, ',') | padded::equal_to(text, '}') |
           padded::at_most(padded::step_at(text), ' ');
  }
  static JsonValue word(std::string_view text) {
    const bool is_null = text.starts_with('n') && text == "null";
    return {text, is_null ? JsonValue::Kind::kNull : JsonValue::Kind::kWord};
  }
  // The position of the first quote, backslash or control character, or the text's size.
  static size_t find_string_stop(std::string_view text, size_t at);
  friend size_t whole_json_rows(std::string_view text, JsonLayout layout);

  [[noreturn]] void refuse(std::string_view expected) const {
    throw JsonFault{rest_.begin(), expected};
  }
  // The next character that is not a blank within an object, or 0 at the end.
  char peek();
  // Goes on to the value. Nothing at the object's end.
  std::optional<std::string_view> take_name(bool is_first);
  JsonValue take_string();
  JsonValue take_any_value();

  std::string_view rest_;
  JsonLayout layout_;
  Arena& arena_;
  std::vector<Lead> leads_{1};  // Of the first member, and then of the one after each column.
  size_t closings_ = 0;
};

}  // namespace sqlc
