// Numbers and bytes as text.

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/random_bits.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/hex.h"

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
  functions.section("Encodings");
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
