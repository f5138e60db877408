#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/code_points.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;

enum class Case : uint8_t { kLower, kUpper, kTitle };

bool is_cased(string_view character) {
  const int32_t point = code_point(character);
  return point > 0 && (utf8proc_islower(point) != 0 || utf8proc_isupper(point) != 0);
}

using Letters = absl::InlinedVector<int32_t, 3>;

// The letters of one that has no capital of its own, such as ß or the ligature ﬁ. Else empty.
Letters letters_within(int32_t point) {
  const utf8proc_property_t& property = *utf8proc_get_property(point);
  if (property.casefold_seqindex == UINT16_MAX || property.category == UTF8PROC_CATEGORY_LU)
    return {};
  Letters letters(3);
  const auto count = utf8proc_decompose_char(point, letters.data(), std::ssize(letters),
                                             UTF8PROC_CASEFOLD, nullptr);
  letters.resize(count > 1 && count <= std::ssize(letters) ? count : 0);
  return letters;
}

void append_capital(TextBuilder& builder, Case wanted, int32_t point) {
  const bool is_title = wanted == Case::kTitle;
  const int32_t capital = is_title ? utf8proc_totitle(point) : utf8proc_toupper(point);
  const Letters letters = letters_within(point);
  if (letters.empty() || (is_title && utf8proc_category(capital) == UTF8PROC_CATEGORY_LT)) {
    return append_code_point(builder, capital);
  }
  for (const int32_t& letter : letters) {
    const bool stays_small = is_title && &letter != letters.data();
    append_code_point(builder, stays_small ? letter : utf8proc_toupper(letter));
  }
}

void append_in_case(TextBuilder& builder, Case wanted, string_view character, bool ends_word) {
  const int32_t point = code_point(character);
  if (point < 0) {
    builder.append(character);
  } else if (wanted != Case::kLower) {
    append_capital(builder, wanted, point);
  } else if (character == "İ") {
    builder.append("i\u0307");
  } else {
    append_code_point(builder, ends_word && character == "Σ" ? U'ς' : utf8proc_tolower(point));
  }
}

// Whether the character keeps its size and ignores its neighbours. If so, it is changed.
template <Case Wanted>
bool change_in_place(std::span<char> character) {
  const int32_t point = code_point(string_view(character));
  if (point < 0) return true;
  if (Wanted == Case::kUpper ? !letters_within(point).empty() : point == U'İ' || point == U'Σ')
    return false;
  const int32_t changed =
      Wanted == Case::kUpper ? utf8proc_toupper(point) : utf8proc_tolower(point);
  if (changed == point) return true;
  std::array<uint8_t, 4> bytes{};
  if (utf8proc_encode_char(changed, bytes.data()) != std::ssize(character)) return false;
  std::copy_n(bytes.begin(), character.size(), character.begin());
  return true;
}

// The same by a table, for the alphabets whose letters have two bytes: Latin, Greek and Cyrillic.
template <Case Wanted>
bool change_pair_in_place(std::span<char> character) {
  using Pair = std::array<char, 2>;
  static const auto kChanged = [] {
    std::array<Pair, 0x800> changed{};
    for (int32_t point = 0x80; point < std::ssize(changed); ++point) {
      utf8proc_encode_char(point, reinterpret_cast<uint8_t*>(changed[point].data()));
      if (!change_in_place<Wanted>(changed[point])) changed[point] = {};
    }
    return changed;
  }();
  const auto first = static_cast<uint8_t>(character[0]);
  if (first < 0xC2 || first > 0xDF) return true;  // It is not valid.
  const Pair changed = kChanged[first % 32 * 64 + static_cast<uint8_t>(character[1]) % 64];
  std::ranges::copy(changed, character.begin());
  return changed != Pair{};
}

template <Case Wanted>
std::optional<string_view> change_case_in_one_size(Call& call, string_view text) {
  const std::span<char> result = allocate_text(call, text.size());
  std::ranges::transform(text, result.begin(), [](char c) {
    constexpr char kFirst = Wanted == Case::kUpper ? 'a' : 'A';
    return static_cast<char>(c >= kFirst && c < kFirst + 26 ? c ^ ('a' - 'A') : c);
  });
  for (size_t at = 0; (at += utf8::ascii_bytes(text.substr(at))) < text.size();) {
    const size_t size = utf8::prefix(text.substr(at), 1).size();
    const std::span<char> character = result.subspan(std::exchange(at, at + size), size);
    if (!(size == 2 ? change_pair_in_place<Wanted>(character) : change_in_place<Wanted>(character)))
      return {};
  }
  return string_view(result);
}

string_view ascii_title(Call& call, string_view text) {
  const std::span<char> result = allocate_text(call, text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    result[i] =
        i == 0 || text[i - 1] == ' ' ? absl::ascii_toupper(text[i]) : absl::ascii_tolower(text[i]);
  }
  return string_view(result);
}

template <Case Wanted>
string_view change_case(Call& call, string_view text) {
  if constexpr (Wanted != Case::kTitle) {
    if (const auto changed = change_case_in_one_size<Wanted>(call, text)) return *changed;
  } else if (utf8::is_ascii(text)) {
    return ascii_title(call, text);
  }
  TextBuilder builder(call);
  for (string_view previous = " "; !text.empty();) {
    const string_view character = utf8::take(text);
    const bool ends_word =
        character == "Σ" && is_cased(previous) && !is_cased(utf8::prefix(text, 1));
    const bool inside_word = Wanted == Case::kTitle && previous != " ";
    append_in_case(builder, inside_word ? Case::kLower : Wanted, character, ends_word);
    previous = character;
  }
  return builder.finish();
}

}  // namespace

void add_letter_case_functions(Registry& functions) {
  functions.section("Upper and lower case");
  functions.add<change_case<Case::kLower>>({"lower", "lcase"}, "text", "In lower case.");
  functions.add<change_case<Case::kUpper>>({"upper", "ucase"}, "text", "In upper case.");
  functions.add<change_case<Case::kTitle>>(
      {"initcap"}, "text", "In lower case, with a capital first and after each space.");
}

}  // namespace sqlc::functions
