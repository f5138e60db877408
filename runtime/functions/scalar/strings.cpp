#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/text_search.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;
constexpr size_t kNowhere = string_view::npos;

int32_t char_length(string_view text) { return static_cast<int32_t>(utf8::length(text)); }
int32_t octet_length(string_view text) { return static_cast<int32_t>(text.size()); }
int32_t binary_length(Binary binary) { return octet_length(binary.bytes); }
int32_t bit_length(string_view text) { return static_cast<int32_t>(8 * text.size()); }

string_view substring(string_view text, int32_t start, int32_t length) {
  if (start >= 0) {
    utf8::take(text, start - 1);
    return utf8::prefix(text, length);
  }
  // Positions before the first character use up some of the length.
  const string_view tail = utf8::suffix(text, -int64_t{start});
  return utf8::prefix(tail, int64_t{length} + start + utf8::length(tail));
}

Binary binary_substring(Binary binary, int32_t start, int32_t length) {
  const int64_t size = std::ssize(binary.bytes);
  const int64_t first = start < 0 ? size + start : std::max(start - 1, 0);
  const int64_t begin = std::clamp<int64_t>(first, 0, size);
  return {binary.bytes.substr(begin, std::clamp(first + length, begin, size) - begin)};
}

string_view left(string_view text, int32_t length) { return utf8::prefix(text, length); }
Binary binary_left(Binary binary, int32_t length) { return binary_substring(binary, 1, length); }
string_view right(string_view text, int32_t length) { return utf8::suffix(text, length); }

// Skips NULLs.
string_view join(Call& call, string_view separator, Arguments pieces) {
  size_t bytes = 0;
  for (const Scalar& piece : pieces) bytes += piece.null ? 0 : piece.text.size + separator.size();
  const std::span<char> result = allocate_text(call, bytes);
  char* out = result.data();
  for (const Scalar& piece : pieces) {
    if (piece.null) continue;
    out = std::ranges::copy(piece.text.view(), out).out;
    if (!separator.empty()) out = std::ranges::copy(separator, out).out;
  }
  return {result.data(), bytes - std::min(bytes, separator.size())};
}

string_view concat(Call& call, Arguments pieces) { return join(call, "", pieces); }

std::optional<string_view> concat_ws(Call& call, Arguments args) {
  if (args[0].null) return std::nullopt;
  return join(call, args[0].text.view(), args.subspan(1));
}

Checked<std::optional<string_view>> elt(Call& call, Arguments args) {
  if (args[0].null) return std::nullopt;
  const auto n = static_cast<int64_t>(args[0].integer);
  if (n < 1 || n >= std::ssize(args)) return fail(call, "elt has no choice number {}", n);
  return args[n].null ? std::nullopt : std::optional(args[n].text.view());
}

// Bytes stay bytes, unless a string is among them.
Type text_type_of(std::span<const ExprPtr> texts) {
  const auto is_binary = [](const ExprPtr& text) { return text->type == TypeId::kBinary; };
  const bool binary = !texts.empty() && std::ranges::all_of(texts, is_binary);
  return binary ? TypeId::kBinary : TypeId::kString;
}

ExprPtr bind_concat(const Invocation& in) {
  static constexpr ScalarFunction kConcat = scalar_function<concat>("concat");
  const Type type = text_type_of(in.args);
  return in.call(kConcat, type, in.all_args(type));
}

ExprPtr bind_concat_ws(const Invocation& in) {
  static constexpr ScalarFunction kConcatWs =
      scalar_function<concat_ws>("concat_ws", Nulls::kPassIn);
  return in.call(kConcatWs, TypeId::kString, in.all_args(TypeId::kString));
}

ExprPtr bind_elt(const Invocation& in) {
  static constexpr ScalarFunction kElt = scalar_function<elt>("elt", Nulls::kPassIn);
  const Type type = text_type_of(std::span(in.args).subspan(1));
  std::vector<ExprPtr> args = {in.arg(0, TypeId::kInt)};
  for (size_t i = 1; i < in.args.size(); ++i) args.push_back(in.arg(i, type));
  return in.call(kElt, type, std::move(args));
}

// Negative if the character is not valid UTF-8.
int32_t code_point(string_view character) {
  int32_t point = -1;
  const auto* bytes = reinterpret_cast<const uint8_t*>(character.data());
  return utf8proc_iterate(bytes, std::ssize(character), &point) == std::ssize(character) ? point
                                                                                         : -1;
}

void append_code_point(TextBuilder& builder, int32_t point) {
  std::array<char, 4> bytes{};
  const auto size = utf8proc_encode_char(point, reinterpret_cast<uint8_t*>(bytes.data()));
  builder.append({bytes.data(), static_cast<size_t>(size)});
}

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

enum class Side : uint8_t { kLeft, kRight, kBoth };

template <Side Where>
string_view trim_characters(string_view text, string_view characters) {
  while (Where != Side::kRight && !text.empty() && characters.contains(utf8::prefix(text, 1))) {
    utf8::take(text);
  }
  while (Where != Side::kLeft && !text.empty() && characters.contains(utf8::suffix(text, 1))) {
    text.remove_suffix(utf8::suffix(text, 1).size());
  }
  return text;
}

template <Side Where>
string_view trim_spaces(string_view text) {
  while (Where != Side::kRight && text.starts_with(' ')) text.remove_prefix(1);
  while (Where != Side::kLeft && text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

template <Side Where>
string_view trim(string_view characters, string_view text) {
  return trim_characters<Where>(text, characters);
}

char* write_repeated(char* out, string_view text, int64_t times) {
  for (; times > 0 && !text.empty(); --times) out = std::ranges::copy(text, out).out;
  return out;
}

string_view repeat(Call& call, string_view text, int32_t times) {
  const std::span<char> result = allocate_text(call, text.size() * std::max(times, 0));
  write_repeated(result.data(), text, times);
  return string_view(result);
}

string_view space(Call& call, int32_t count) { return repeat(call, " ", count); }

template <Side Where>
string_view pad(Call& call, string_view text, int32_t length, string_view padding) {
  const int64_t missing = length - utf8::length(text);
  const int64_t padding_length = utf8::length(padding);
  if (missing <= 0 || padding_length == 0) return utf8::prefix(text, length);
  const int64_t times = missing / padding_length;
  const string_view rest = utf8::prefix(padding, missing % padding_length);
  const std::span<char> result =
      allocate_text(call, text.size() + times * padding.size() + rest.size());
  char* out = result.data();
  if (Where == Side::kRight) out = std::ranges::copy(text, out).out;
  out = std::ranges::copy(rest, write_repeated(out, padding, times)).out;
  if (Where == Side::kLeft) std::ranges::copy(text, out);
  return string_view(result);
}

template <Side Where>
Binary binary_pad(Call& call, Binary binary, int32_t length, Binary padding) {
  const int64_t missing = length - std::ssize(binary.bytes);
  if (missing <= 0 || padding.bytes.empty()) return binary_left(binary, length);
  const std::span<char> result = allocate_text(call, length);
  std::ranges::copy(binary.bytes, result.begin() + (Where == Side::kLeft ? missing : 0));
  const std::span<char> gap = Where == Side::kLeft ? result.first(missing) : result.last(missing);
  for (size_t i = 0; i < gap.size(); ++i) gap[i] = padding.bytes[i % padding.bytes.size()];
  return {string_view(result)};
}

// Bytes are padded with zeros unless told otherwise, and a string with spaces.
template <Side Where>
ExprPtr bind_pad(const Invocation& in) {
  constexpr string_view kName = Where == Side::kLeft ? "lpad" : "rpad";
  static constexpr Overload kString = Overload::of<pad<Where>>(kName);
  static constexpr Overload kBinary = Overload::of<binary_pad<Where>>(kName);
  std::vector<ExprPtr> args = in.args;
  if (args.size() == 2) {
    args.push_back(in.literal(in.type(0) == TypeId::kBinary
                                  ? Value(TypeId::kBinary, Scalar::of_text({"\0", 1}))
                                  : Value::string(" ")));
  }
  const bool binary = text_type_of(std::array{args[0], args[2]}) == TypeId::kBinary;
  return in.call(binary ? kBinary : kString, std::move(args));
}

string_view reverse(Call& call, string_view text) {
  const std::span<char> result = allocate_text(call, text.size());
  if (utf8::ascii_bytes(text) == text.size()) {
    std::ranges::reverse_copy(text, result.data());
    return string_view(result);
  }
  while (!text.empty()) {
    const string_view character = utf8::take(text);
    std::ranges::copy(character, result.data() + text.size());
  }
  return string_view(result);
}

string_view replace(Call& call, string_view text, string_view search, string_view replacement) {
  size_t found = search.empty() ? kNowhere : find_text(text, search);
  if (found == kNowhere) return text;
  TextBuilder builder(call);
  for (; found != kNowhere; found = find_text(text, search)) {
    builder.append(text.substr(0, found));
    builder.append(replacement);
    text.remove_prefix(found + search.size());
  }
  builder.append(text);
  return builder.finish();
}

string_view translate(Call& call, string_view text, string_view from, string_view to) {
  TextBuilder builder(call);
  while (!text.empty()) {
    const string_view character = utf8::take(text);
    const size_t found = from.find(character);
    string_view rest = to;
    if (found != kNowhere) utf8::take(rest, utf8::length(from.substr(0, found)));
    builder.append(found == kNowhere ? character : utf8::prefix(rest, 1));
  }
  return builder.finish();
}

string_view overlay(Call& call, string_view text, string_view replacement, int32_t start,
                    int32_t length) {
  const int64_t end = start + (length >= 0 ? length : utf8::length(replacement));
  const std::array pieces = {
      Scalar::of_text(utf8::prefix(text, int64_t{start} - 1)), Scalar::of_text(replacement),
      Scalar::of_text(
          substring(text, static_cast<int32_t>(std::min<int64_t>(end, INT32_MAX)), INT32_MAX))};
  return concat(call, pieces);
}

Binary binary_overlay(Call& call, Binary binary, Binary replacement, int32_t start,
                      int32_t length) {
  const int64_t end = start + (length >= 0 ? length : std::ssize(replacement.bytes));
  const Binary before = binary_left(binary, std::max(start, 1) - 1);
  const Binary after =
      binary_substring(binary, static_cast<int32_t>(std::min<int64_t>(end, INT32_MAX)), INT32_MAX);
  const std::array pieces = {Scalar::of_text(before.bytes), Scalar::of_text(replacement.bytes),
                             Scalar::of_text(after.bytes)};
  return {concat(call, pieces)};
}

int32_t locate(string_view search, string_view text, int32_t start) {
  if (start < 1) return 0;
  const size_t found =
      search.empty() ? 0 : find_text(text, search, utf8::prefix(text, start - 1).size());
  return found == kNowhere ? 0 : char_length(text.substr(0, found)) + 1;
}

// A NULL start gives 0, whatever the texts are.
ExprPtr bind_locate(const Invocation& in) {
  static constexpr Overload kLocate = Overload::of<locate>("locate");
  const auto number = [&](int value) { return in.literal(Value::integer(TypeId::kInt, value)); };
  if (in.args.size() == 2) return in.call(kLocate, {in.args[0], in.args[1], number(1)});
  return in.operation(ExprKind::kCase, {in.operation(ExprKind::kIsNull, {in.args[2]}), number(0),
                                        in.call(kLocate, in.args)});
}

int32_t instr(string_view text, string_view search) { return locate(search, text, 1); }
bool contains(string_view text, string_view search) { return find_text(text, search) != kNowhere; }
bool starts_with(string_view text, string_view prefix) { return text.starts_with(prefix); }
bool ends_with(string_view text, string_view suffix) { return text.ends_with(suffix); }

int32_t find_in_set(string_view item, string_view list) {
  for (int32_t position = 1;; ++position) {
    const size_t comma = list.find(',');
    if (list.substr(0, comma) == item) return position;
    if (comma == kNowhere) return 0;
    list.remove_prefix(comma + 1);
  }
}

Checked<string_view> split_part(Call& call, string_view text, string_view delimiter, int32_t part) {
  if (part == 0) return fail(call, "split_part counts parts from 1, or from -1 at the end");
  const auto next = [&](size_t from) {
    return delimiter.empty() ? kNowhere : find_text(text, delimiter, from);
  };
  int64_t skipped = int64_t{part} - 1;
  if (part < 0) {
    skipped = part + 1;
    for (size_t at = next(0); at != kNowhere; at = next(at + delimiter.size())) ++skipped;
    if (skipped < 0) return "";
  }
  size_t begin = 0;
  for (; skipped > 0; --skipped) {
    const size_t found = next(begin);
    if (found == kNowhere) return "";
    begin = found + delimiter.size();
  }
  return text.substr(0, next(begin)).substr(begin);
}

string_view substring_index(string_view text, string_view delimiter, int32_t count) {
  if (count == 0 || delimiter.empty()) return "";
  if (count > 0) {
    size_t at = text.find(delimiter);
    while (--count > 0 && at != kNowhere) at = text.find(delimiter, at + 1);
    return text.substr(0, at);
  }
  size_t at = text.rfind(delimiter);
  while (++count < 0 && at != kNowhere) at = at == 0 ? kNowhere : text.rfind(delimiter, at - 1);
  return at == kNowhere ? text : text.substr(at + delimiter.size());
}

int32_t ascii(string_view text) {
  constexpr int32_t kReplacementCharacter = 0xFFFD;
  const int32_t point = text.empty() ? 0 : code_point(utf8::prefix(text, 1));
  return point < 0 ? kReplacementCharacter : point;
}

string_view chr(Call& call, int64_t code) {
  TextBuilder builder(call);
  if (code >= 0) append_code_point(builder, static_cast<int32_t>(code % 256));
  return builder.finish();
}

int32_t levenshtein(string_view a, string_view b) {
  // A call cannot be interrupted, so it must be short.
  constexpr int64_t kMostSteps = 1'000'000'000;
  if (utf8::length(a) * utf8::length(b) > kMostSteps) {
    throw Diagnostic(ErrorKind::kLimit, {},
                     "levenshtein takes texts whose lengths multiply to at most {}", kMostSteps);
  }
  // A character's bytes fit a word, which is quicker to compare.
  const auto take_letter = [](string_view& text) {
    uint64_t word = 0;
    for (const uint8_t byte : utf8::take(text)) word = std::rotl(word, 8) ^ byte;
    return word;
  };
  absl::InlinedVector<uint64_t, 64> letters;
  while (!b.empty()) letters.push_back(take_letter(b));
  absl::InlinedVector<int32_t, 64> row(letters.size() + 1);
  std::ranges::iota(row, 0);
  while (!a.empty()) {
    const uint64_t letter = take_letter(a);
    int32_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const int32_t substitute = diagonal + (letter == letters[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({substitute, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

Value int_value(int32_t value) { return Value::integer(TypeId::kInt, value); }

}  // namespace

void add_string_functions(Registry& functions) {
  functions.section("Strings");
  functions.add<char_length, binary_length>({"length", "char_length", "character_length", "len"},
                                            "text",
                                            "The number of characters, or of bytes in a BINARY.");
  functions.add<octet_length>({"octet_length"}, "text", "The number of bytes.");
  functions.add<bit_length>({"bit_length"}, "text", "The number of bits.");
  functions.add({"concat"}, "[text, ...]", "Joins texts, as `||` does. NULL if any is NULL.",
                bind_concat);
  functions.add({"concat_ws"}, "separator[, text, ...]",
                "Joins texts with a separator, skipping NULLs.", bind_concat_ws);
  functions.add({"elt"}, "n, text, ...", "The `n`th text.", bind_elt);
  functions.add<substring, binary_substring>(
      {"substring", "substr"}, "text, start[, length]",
      "The part from `start`, which counts from 1, or from the end if it is negative.",
      {.defaults = {int_value(INT32_MAX)}});
  functions.add<left, binary_left>({"left"}, "text, length", "The first characters.");
  functions.add<right>({"right"}, "text, length", "The last characters.");
  functions.add<split_part>({"split_part"}, "text, delimiter, n",
                            "The `n`th part, from the end if `n` is negative, or `''`.",
                            {.fails_by_options = true});
  functions.add<substring_index>(
      {"substring_index"}, "text, delimiter, n",
      "What precedes the `n`th delimiter, or follows it from the end if `n` is negative.");
  functions.add<change_case<Case::kLower>>({"lower", "lcase"}, "text", "In lower case.");
  functions.add<change_case<Case::kUpper>>({"upper", "ucase"}, "text", "In upper case.");
  functions.add<change_case<Case::kTitle>>(
      {"initcap"}, "text", "In lower case, with a capital first and after each space.");
  functions.add<trim_spaces<Side::kBoth>, trim<Side::kBoth>>(
      {"trim"}, "[characters, ]text", "Removes spaces, or the given characters, from both ends.");
  functions.add<trim_spaces<Side::kLeft>, trim<Side::kLeft>>({"ltrim"}, "[characters, ]text",
                                                             "Trims the start.");
  functions.add<trim_spaces<Side::kRight>, trim<Side::kRight>>({"rtrim"}, "[characters, ]text",
                                                               "Trims the end.");
  functions.add<trim_spaces<Side::kBoth>, trim_characters<Side::kBoth>>(
      {"btrim"}, "text[, characters]", "Trims both ends.");
  functions.add({"lpad"}, "text, length[, padding]", "Pads on the left, or cuts, to `length`.",
                bind_pad<Side::kLeft>);
  functions.add({"rpad"}, "text, length[, padding]", "Pads on the right, or cuts, to `length`.",
                bind_pad<Side::kRight>);
  functions.add<repeat>({"repeat"}, "text, n", "The text `n` times.");
  functions.add<space>({"space"}, "n", "`n` spaces.");
  functions.add<reverse>({"reverse"}, "text", "The characters in reverse order.");
  functions.add<replace>({"replace"}, "text, search[, replacement]",
                         "Replaces or removes every occurrence.",
                         {.defaults = {Value::string("")}});
  functions.add<translate>(
      {"translate"}, "text, from, to",
      "Replaces each character of `from` with the one at its place in `to`, or removes it.");
  functions.add<overlay, binary_overlay>(
      {"overlay"}, "text, replacement, start[, length]",
      "Replaces `length` characters, by default as many as the replacement has.",
      {.defaults = {int_value(-1)}});
  functions.add<instr>({"instr", "strpos"}, "text, search",
                       "The position of the first occurrence, or 0.");
  functions.add({"locate", "position"}, "search, text[, start]",
                "The position of the first occurrence from `start` on, or 0.", bind_locate);
  functions.add<find_in_set>({"find_in_set"}, "item, list",
                             "The item's position in a comma-separated list, or 0.");
  functions.add<contains>({"contains"}, "text, search", "Whether `search` occurs in the text.");
  functions.add<starts_with>({"startswith", "starts_with"}, "text, prefix",
                             "Whether the text starts so.");
  functions.add<ends_with>({"endswith", "ends_with"}, "text, suffix", "Whether the text ends so.");
  functions.add<ascii>({"ascii"}, "text", "The code point of the first character, or 0.");
  functions.add<chr>({"chr", "char"}, "code", "The character whose code point is `code % 256`.");
  functions.add<levenshtein>({"levenshtein"}, "a, b", "The edit distance.");
}

}  // namespace sqlc::functions
