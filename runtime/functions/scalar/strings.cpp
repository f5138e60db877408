#include <algorithm>
#include <array>
#include <vector>

#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/code_points.h"
#include "runtime/functions/scalar/text_kernels.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;

int32_t char_length(string_view text) { return static_cast<int32_t>(count_characters(text)); }
int32_t octet_length(string_view text) { return static_cast<int32_t>(text.size()); }
int32_t binary_length(Binary binary) { return octet_length(binary.bytes); }
int32_t bit_length(string_view text) { return static_cast<int32_t>(8 * text.size()); }

string_view substring_from_end(string_view text, int32_t start, int32_t length) {
  // Positions before the first character use up some of the length.
  const string_view tail = utf8::suffix(text, -int64_t{start});
  return utf8::prefix(tail, int64_t{length} + start + utf8::length(tail));
}

[[gnu::always_inline]] inline string_view substring(string_view text, int32_t start,
                                                    int32_t length) {
  if (start < 0) return substring_from_end(text, start, length);
  utf8::take(text, start - 1);
  // No character has fewer bytes than one.
  return length >= std::ssize(text) ? text : utf8::prefix(text, length);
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
  functions.add<overlay, binary_overlay>(
      {"overlay"}, "text, replacement, start[, length]",
      "Replaces `length` characters, by default as many as the replacement has.",
      {.defaults = {int_value(-1)}});
  functions.add<ascii>({"ascii"}, "text", "The code point of the first character, or 0.");
  functions.add<chr>({"chr", "char"}, "code", "The character whose code point is `code % 256`.");
}

}  // namespace sqlc::functions
