// Numbers and bytes as text.

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/random_bits.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/hex.h"
#include "runtime/types/decimal.h"
#include "runtime/types/text_reader.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using enum TypeId;
using std::string_view;

std::string in_base(uint64_t value, int base) {
  std::array<char, 64> digits{};
  return absl::AsciiStrToUpper(
      string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), value, base).ptr));
}

// For a base of 2 to the power of `Bits`.
template <int Bits>
string_view digits_of(Call& call, int64_t number) {
  constexpr int kDigits = 64 / Bits;
  const auto value = static_cast<uint64_t>(number);
  const std::span<char> digits = allocate_text(call, kDigits);
#pragma unroll 16
  for (int i = 0; i < kDigits; ++i)
    digits[kDigits - 1 - i] = kCapitalHexDigits[(value >> (Bits * i)) % (1U << Bits)];
  return string_view(digits).substr(std::countl_zero(value | 1U) / Bits);
}

string_view hex_of_bytes(Call& call, Binary binary) {
  return in_hex(call, binary.bytes, kCapitalHexDigits);
}
string_view hex_of_text(Call& call, string_view text) { return hex_of_bytes(call, {text}); }

std::optional<Binary> unhex(Call& call, string_view text) {
  std::string bytes;
  if (!absl::HexStringToBytes(std::string(text.size() % 2, '0').append(text), &bytes))
    return std::nullopt;
  return Binary{call.arena->copy(bytes)};
}

// Reads as many digits as are valid. The number is unsigned unless the base to write is negative.
Checked<std::optional<string_view>> conv(Call& call, string_view text, int32_t from, int32_t to) {
  text = absl::StripAsciiWhitespace(text);
  if (text.empty() || from < 2 || from > 36 || to < -36 || to > 36 || std::abs(to) < 2)
    return std::nullopt;
  const bool negative = text.starts_with('-');
  uint64_t value = 0;
  if (std::from_chars(text.begin() + (negative ? 1 : 0), text.end(), value, from).ec ==
      std::errc::result_out_of_range) {
    return fail(call, "overflow: {} does not fit in 64 bits", shown(text));
  }
  const bool high_bit = static_cast<int64_t>(value) < 0;
  if (to > 0)
    return call.arena->copy(in_base(!negative ? value : high_bit ? ~uint64_t{0} : -value, to));
  return call.arena->copy((negative || high_bit ? "-" : "") +
                          in_base(high_bit ? -value : value, -to));
}

string_view base64(Call& call, Binary binary) {
  constexpr string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  constexpr size_t kBytesPerLine = 57;
  const string_view bytes = binary.bytes;
  if (bytes.empty()) return "";
  const size_t triples = (bytes.size() + 2) / 3;
  const std::span<char> result =
      allocate_text(call, 4 * triples + 2 * ((bytes.size() - 1) / kBytesPerLine));
  const auto byte = [&](size_t at) -> uint32_t {
    return at < bytes.size() ? static_cast<uint8_t>(bytes[at]) : 0;
  };
  char* out = result.data();
  for (size_t line = 0; line < bytes.size(); line += kBytesPerLine) {
    if (line > 0) out = std::copy_n("\r\n", 2, out);
    for (size_t at = line; at < std::min(line + kBytesPerLine, bytes.size()); at += 3) {
      const uint32_t bits = byte(at) << 16U | byte(at + 1) << 8U | byte(at + 2);
      for (const unsigned shift : {18U, 12U, 6U, 0U}) *out++ = kDigits[(bits >> shift) % 64];
    }
  }
  std::ranges::fill(result.last(3 * triples - bytes.size()), '=');
  return string_view(result);
}

Checked<Binary> unbase64(Call& call, string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes)) return fail(call, "{} is not Base64", shown(text));
  return Binary{call.arena->copy(bytes)};
}

string_view url_encode(Call& call, string_view text) {
  // Copying a whole entry for each byte needs no branch.
  struct Encoded {
    std::array<char, 3> bytes;
    uint8_t size;
  };
  static const auto kEncoded = [] {
    std::array<Encoded, 256> all{};
    for (int byte = 0; byte < std::ssize(all); ++byte) {
      const auto c = static_cast<char>(byte);
      all[byte] = {{'%'}, 3};
      write_hex(&all[byte].bytes[1], byte, kCapitalHexDigits);
      if (absl::ascii_isalnum(c) || string_view(".-*_ ").contains(c))
        all[byte] = {{c == ' ' ? '+' : c}, 1};
    }
    return all;
  }();
  size_t size = 0;
  for (const uint8_t byte : text) size += kEncoded[byte].size;
  char* const result = allocate_text(call, size + sizeof(Encoded)).data();
  char* out = result;
  for (const uint8_t byte : text) {
    std::memcpy(out, &kEncoded[byte], sizeof(Encoded));
    out += kEncoded[byte].size;
  }
  return {result, size};
}

Checked<string_view> url_decode(Call& call, string_view text) {
  char* const result = allocate_text(call, text.size()).data();
  char* out = result;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = text[i] == '+' ? ' ' : text[i];
    if (text[i] == '%') {
      const string_view digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        return fail(call, "{} is not URL-encoded", shown(text));
      }
      i += 2;
    }
    *out++ = static_cast<char>(byte);
  }
  return string_view(result, out);
}

ExprPtr recode(const Invocation& in, Type from, Type to) {
  const Value charset = in.constant(1, kString);
  if (!absl::EqualsIgnoreCase(charset.as_text(), "UTF-8")) {
    throw Diagnostic(ErrorKind::kUnsupported, in.span, "{} supports only the character set 'UTF-8'",
                     in.name);
  }
  return typing::cast(in.arg(0, from), to, in.span);
}

ExprPtr bind_decode(const Invocation& in) {
  if (in.args.size() == 2) return recode(in, kBinary, kString);
  std::vector<ExprPtr> arms(in.args.begin() + 1, in.args.end());
  for (size_t i = 0; i + 1 < arms.size(); i += 2)
    arms[i] = in.operation(ExprKind::kNotDistinct, {in.args[0], arms[i]});
  return in.operation(ExprKind::kCase, std::move(arms));
}

// With exactly `places` decimals, and commas between thousands if asked.
std::string fixed_text(Decimal value, int places, Rounding rounding, bool commas) {
  const bool negative = value.digits < 0;
  if (places < value.scale) value = {rescale(value, places, rounding).value_or(0), places};
  std::string text;
  append_padded(text, magnitude(value.digits), std::max(value.scale + 1, 1));
  text.append(places - value.scale, '0');
  const size_t point = text.size() - places;
  if (places > 0) text.insert(point, ".");
  for (size_t at = point; commas && at > 3;) text.insert(at -= 3, ",");
  return negative ? "-" + text : text;
}

// The digits that a finite double prints with, or fewer that round alike to `places`, and never to
// another sign.
Decimal digits_for(double x, int places) {
  const std::optional<int64_t> digits = digits_clear_of_tie(x, places);
  return digits && *digits != 0 ? Decimal{*digits, places} : to_decimal(x);
}

// As many as Java shows of a double.
constexpr int32_t kMostPlaces = 340;

std::optional<string_view> format_number(Call& call, const Scalar& x, int32_t places) {
  if (places < 0) return std::nullopt;
  places = std::min(places, kMostPlaces);
  const Type type = call.site->arg_types[0];
  if (type.is_real() && !std::isfinite(x.real))
    return std::isnan(x.real) ? "NaN" : x.real < 0 ? "-∞" : "∞";
  Rounding rounding = Rounding::kHalfEven;
  const Decimal value =
      type.is_real() ? digits_for(x.real, places) : Decimal{x.integer, type.scale()};
  if (type.is_real() && value.scale > places) {
    // What prints as a tie is seldom one in binary, and there the exact value decides.
    const double rounded = std::strtod(fmt::format("{:.{}f}", x.real, places).c_str(), nullptr);
    rounding = rounded > x.real ? Rounding::kCeiling : Rounding::kFloor;
  }
  return call.arena->copy(fixed_text(value, places, rounding, /*commas=*/true));
}

ExprPtr bind_format_number(const Invocation& in) {
  static constexpr ScalarFunction kFormat = scalar_function<format_number>("format_number");
  if (in.type(1) == kString) {
    throw Diagnostic(ErrorKind::kUnsupported, in.span,
                     "format_number with a pattern is not supported")
        .advise("give the number of places");
  }
  return in.call(kFormat, kString, {in.number(0), in.arg(1, kInt)});
}

// %[argument$][flags][width][.precision]conversion
struct Specifier {
  std::optional<int64_t> argument;
  bool left = false;
  bool zeros = false;
  bool commas = false;
  bool plus = false;
  int64_t width = 0;
  std::optional<int64_t> precision;
  char conversion = 0;

  explicit Specifier(TextReader& reader) {
    TextReader ahead = reader;
    if (const auto number = ahead.number(1, 6); number && ahead.skip('$')) {
      argument = number;
      reader = ahead;
    }
    const auto flag = [&](char mark, bool& set) { return reader.skip(mark) && (set = true); };
    while (flag('-', left) || flag('0', zeros) || flag(',', commas) || flag('+', plus)) {
    }
    width = reader.number(0, 6).value_or(0);
    if (reader.skip('.')) precision = reader.number(1, 6);
    if (!reader.at_end()) conversion = reader.rest().front();
    reader.skip(conversion);
  }

  std::optional<std::string> convert(Type type, const Scalar& value) const {
    std::string text = value.null ? "null" : "";
    if (conversion == 's' || value.null) {
      if (!value.null) append_text_form(text, type, value);
      return std::string(utf8::prefix(text, precision.value_or(INT64_MAX)));
    }
    if ((conversion == 'x' || conversion == 'X') && type.is_integer()) {
      text = in_base(
          static_cast<uint64_t>(value.integer) & (~uint64_t{0} >> (64 - 8 * type.width())), 16);
      return conversion == 'x' ? absl::AsciiStrToLower(text) : text;
    }
    if (!type.is_number() || conversion != (type.is_integer() ? 'd' : 'f')) return std::nullopt;
    if (type.is_real() && !std::isfinite(value.real)) {
      append_text_form(text, type, value);
      return text;
    }
    const int places = type.is_integer() ? 0 : static_cast<int>(precision.value_or(6));
    text = fixed_text(
        type.is_real() ? digits_for(value.real, places) : Decimal{value.integer, type.scale()},
        places, Rounding::kHalfAwayFromZero, commas);
    return plus && !text.starts_with('-') ? "+" + text : text;
  }

  std::string padded(std::string text) const {
    const size_t after_sign = zeros && (text.starts_with('-') || text.starts_with('+')) ? 1 : 0;
    const int64_t missing = std::max<int64_t>(width - utf8::length(text), 0);
    return text.insert(left ? text.size() : after_sign, missing, zeros ? '0' : ' ');
  }
};

Checked<std::optional<string_view>> format_string(Call& call, Arguments args) {
  if (args[0].null) return std::nullopt;
  TextBuilder builder(call);
  string_view rest = args[0].text.view();
  int64_t next = 1;
  for (size_t at = rest.find('%'); at != string_view::npos; at = rest.find('%')) {
    builder.append(rest.substr(0, at));
    TextReader reader(rest.substr(at + 1));
    const Specifier specifier(reader);
    const string_view written = rest.substr(at, rest.size() - at - reader.rest().size());
    rest = reader.rest();
    if (specifier.conversion == '%' || specifier.conversion == 'n') {
      builder.append(specifier.conversion == '%' ? "%" : "\n");
      continue;
    }
    const int64_t i = specifier.argument ? *specifier.argument : next++;
    if (i < 1 || i >= std::ssize(args))
      return fail(call, "{} in the format has no argument", shown(written));
    const std::optional<std::string> text = specifier.convert(call.site->arg_types[i], args[i]);
    if (!text)
      return fail(call, "{} cannot format a value of type {}", shown(written),
                  call.site->arg_types[i]);
    builder.append(specifier.padded(*text));
  }
  builder.append(rest);
  return builder.finish();
}

ExprPtr bind_format_string(const Invocation& in) {
  static constexpr ScalarFunction kFormat =
      scalar_function<format_string>("format_string", Nulls::kPassIn);
  std::vector<ExprPtr> args = in.args;
  args[0] = in.arg(0, kString);
  return in.call(kFormat, kString, std::move(args));
}

string_view uuid(Call& call) {
  auto bytes = std::bit_cast<std::array<uint8_t, 16>>(std::array{random_bits(), random_bits()});
  // Its version and variant.
  bytes[6] = 0x40 + bytes[6] % 0x10;
  bytes[8] = 0x80 + bytes[8] % 0x40;
  const std::span<char> result = allocate_text(call, 36);
  char* out = result.data();
#pragma unroll
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *out++ = '-';
    out = write_hex(out, bytes[i], kSmallHexDigits);
  }
  return string_view(result);
}

}  // namespace

void add_encoding_functions(Registry& functions) {
  functions.section("Formatting and encodings");
  functions.add({"format_number"}, "x, places",
                "With commas between thousands, rounded half to even.", bind_format_number);
  functions.add(
      {"format_string", "printf"}, "format[, x, ...]",
      "Formats with `%s`, `%d`, `%f` and `%x`, their widths and precisions, and the flags `-0,+`.",
      bind_format_string);
  functions.add<digits_of<4>, hex_of_bytes, hex_of_text>({"hex"}, "x",
                                                         "A number or bytes in hexadecimal.");
  functions.add<unhex>({"unhex"}, "text", "The bytes that hexadecimal digits spell, or NULL.");
  functions.add<digits_of<1>>({"bin"}, "x", "A BIGINT in binary digits.");
  functions.add<conv>({"conv"}, "text, from, to",
                      "Converts a 64-bit number between bases. It is signed if `to` is negative.");
  functions.add<base64>({"base64"}, "bytes", "In Base64, with lines of 76 characters.");
  functions.add<unbase64>({"unbase64"}, "text", "The inverse of `base64`.");
  functions.add<url_encode>({"url_encode"}, "text", "Encoded as in a web form.");
  functions.add<url_decode>({"url_decode"}, "text", "The inverse of `url_encode`.");
  functions.add({"encode"}, "text, charset",
                "The bytes of a text. The character set must be `'UTF-8'`.",
                [](const Invocation& in) { return recode(in, kString, kBinary); });
  functions.add({"decode"}, "x, y, ...",
                "The inverse of `encode`; or `decode(x, match, result, ..., otherwise)`, a CASE "
                "where NULL matches NULL.",
                bind_decode);
  functions.add<uuid>({"uuid"}, "", "A random UUID.", {.deterministic = false});
}

}  // namespace sqlc::functions
