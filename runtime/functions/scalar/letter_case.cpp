#include "runtime/functions/scalar/letter_case.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/code_points.h"
#include "runtime/functions/scalar/text_kernels.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;

enum class Case : uint8_t { kLower, kUpper, kTitle };

bool is_cased(string_view character) {
  const int32_t point = code_point(character);
  return point > 0 && (utf8proc_islower(point) != 0 || utf8proc_isupper(point) != 0 ||
                       utf8proc_category(point) == UTF8PROC_CATEGORY_LT);
}

// Marks and the punctuation within words, which Unicode passes over to find a final sigma.
bool is_case_ignorable(string_view character) {
  constexpr std::array kCategories = {UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME,
                                      UTF8PROC_CATEGORY_CF, UTF8PROC_CATEGORY_LM,
                                      UTF8PROC_CATEGORY_SK};
  const int32_t point = code_point(character);
  return point > 0 && (std::ranges::contains(kCategories, utf8proc_category(point)) ||
                       std::u32string_view(U"'.:·‘’").contains(static_cast<char32_t>(point)));
}

bool continues_word(string_view rest) {
  string_view next = utf8::take(rest);
  while (is_case_ignorable(next)) next = utf8::take(rest);
  return is_cased(next);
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
  constexpr int32_t kIotaBelow = 0x345;
  bool stays_small = false;
  for (const int32_t letter : letters) {
    if (stays_small) {
      append_code_point(builder, letter == U'ι' ? kIotaBelow : letter);
      continue;
    }
    append_code_point(builder, utf8proc_toupper(letter));
    stays_small = is_title && utf8proc_islower(letter) != 0;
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
  if (Wanted == Case::kUpper && point == U'ß') {
    std::ranges::fill(character, 'S');
    return true;
  }
  if (Wanted == Case::kLower ? point == U'İ' || point == U'Σ' : !letters_within(point).empty())
    return false;
  const int32_t changed = Wanted == Case::kLower   ? utf8proc_tolower(point)
                          : Wanted == Case::kUpper ? utf8proc_toupper(point)
                                                   : utf8proc_totitle(point);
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
  const Pair changed = kChanged[static_cast<uint8_t>(character[0]) % 32 * 64 +
                                static_cast<uint8_t>(character[1]) % 64];
  std::ranges::copy(changed, character.begin());
  return changed != Pair{};
}

// For the character that starts at `at` in both, and is not ASCII.
template <Case Wanted>
[[gnu::always_inline]] inline bool change_other_in_place(string_view text, size_t at,
                                                         std::span<char> result) {
  size_t size = 1;
  while (at + size < text.size() && !utf8::starts_character(text[at + size])) ++size;
  const auto first = static_cast<uint8_t>(text[at]);
  return size == 2 && first >= 0xC2 && first <= 0xDF
             ? change_pair_in_place<Wanted>(result.subspan(at, 2))
             : change_in_place<Wanted>(result.subspan(at, size));
}

// `result` has the text's size. False if that will not do, or a character depends on others.
template <Case Wanted>
bool change_case_in_one_size(string_view text, std::span<char> result) {
  // The result is the last thing in its arena, whose blocks are padded.
  static_assert(Buffer::kPadding >= 64);
  if (flip_ascii_case(text, Wanted == Case::kUpper ? 'a' : 'A', result.data())) return true;
  constexpr size_t kStep = 64;
  for (size_t begin = 0; begin < text.size(); begin += kStep) {
    uint64_t others = other_letters(text.substr(begin, kStep));
    for (; others != 0; others &= others - 1) {
      if (!change_other_in_place<Wanted>(text, begin + std::countr_zero(others), result))
        return false;
    }
  }
  return true;
}

template <>
bool change_case_in_one_size<Case::kTitle>(string_view text, std::span<char> result) {
  if (!change_case_in_one_size<Case::kLower>(text, result)) return false;
  if (!text.empty()) result[0] = absl::ascii_toupper(result[0]);
  for (size_t at = 1; at < text.size(); ++at) {
    const bool follows_space = text[at - 1] == ' ';
    const bool is_small = static_cast<uint8_t>(result[at] - 'a') < 26;
    result[at] = static_cast<char>(result[at] ^ (is_small && follows_space ? 'a' - 'A' : 0));
  }
  for (size_t at = 0; (at += utf8::ascii_bytes(text.substr(at))) < text.size();) {
    if (at == 0 || text[at - 1] == ' ') {
      std::ranges::copy(utf8::prefix(text.substr(at), 1), &result[at]);
      if (!change_other_in_place<Case::kTitle>(text, at, result)) return false;
    }
    at = std::min(text.find(' ', at), text.size());
  }
  return true;
}

template <Case Wanted>
string_view change_case(Call& call, string_view text) {
  const std::span<char> result = allocate_text(call, text.size());
  if (change_case_in_one_size<Wanted>(text, result)) return string_view(result);
  TextBuilder builder(call);
  bool follows_letter = false;
  for (string_view previous = " "; !text.empty();) {
    const string_view character = utf8::take(text);
    const bool ends_word = character == "Σ" && follows_letter && !continues_word(text);
    if (!is_case_ignorable(character)) follows_letter = is_cased(character);
    const bool inside_word = Wanted == Case::kTitle && previous != " ";
    append_in_case(builder, inside_word ? Case::kLower : Wanted, character, ends_word);
    previous = character;
  }
  return builder.finish();
}

// The other character whose lower case this one is, or else itself. Empty if there are more, or one
// of another size.
std::string sole_capital(string_view character) {
  // Also of Kelvin's, Ångström's and Ohm's signs, the digraphs' title case, and the like.
  constexpr std::u32string_view kWithSeveral = U"kåωßθσςǆǉǌǳ\u0307";
  const int32_t point = code_point(character);
  if (point < 0 || kWithSeveral.contains(static_cast<char32_t>(point))) return "";
  std::array<uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(utf8proc_toupper(point), bytes.data());
  return size == std::ssize(character) ? std::string(bytes.begin(), bytes.begin() + size) : "";
}

}  // namespace

string_view in_lower_case(Call& call, string_view text) {
  return change_case<Case::kLower>(call, text);
}

// It tests the longest run of characters that each have one capital at most.
LowerCaseFilter::LowerCaseFilter(string_view piece) {
  LowerCaseFilter run;
  while (!piece.empty()) {
    const string_view character = utf8::take(piece);
    const std::string capital = sole_capital(character);
    if (capital.empty()) run = {};
    for (size_t i = 0; i < capital.size(); ++i) {
      run.bytes_ += static_cast<char>(character[i] | capital[i]);
      run.case_bits_ += static_cast<char>(character[i] ^ capital[i]);
    }
    // A last i may be that of İ, which becomes i with a dot above.
    constexpr size_t kStrongEnough = 64;
    if (character != "i" && run.strength() > strength()) *this = run;
    if (strength() >= kStrongEnough) break;
  }
}

bool LowerCaseFilter::admits(string_view text) const {
  return bytes_.empty() || occurs_ignoring_bits(text, bytes_, case_bits_.data());
}

void add_letter_case_functions(Registry& functions) {
  functions.section("Upper and lower case");
  functions.add<change_case<Case::kLower>>({"lower", "lcase"}, "text", "In lower case.");
  functions.add<change_case<Case::kUpper>>({"upper", "ucase"}, "text", "In upper case.");
  functions.add<change_case<Case::kTitle>>(
      {"initcap"}, "text", "In lower case, with a capital first and after each space.");
}

}  // namespace sqlc::functions
