#pragma once

#include <string_view>

#include "runtime/expression/body.h"

namespace sqlc::functions {

inline constexpr std::string_view kSmallHexDigits = "0123456789abcdef";
inline constexpr std::string_view kCapitalHexDigits = "0123456789ABCDEF";

inline char* write_hex(char* out, uint8_t byte, std::string_view digits) {
  out[0] = digits[byte / 16];
  out[1] = digits[byte % 16];
  return out + 2;
}

inline std::string_view in_hex(Call& call, std::string_view bytes, std::string_view digits) {
  const std::span<char> result = allocate_text(call, 2 * bytes.size());
  // The compiler turns this into vector code, which it cannot do with a table.
  const auto digit = [gap = digits[10] - '0' - 10](uint8_t value) {
    return static_cast<char>('0' + value + (value > 9 ? gap : 0));
  };
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    result[2 * i] = digit(byte / 16);
    result[2 * i + 1] = digit(byte % 16);
  }
  return std::string_view(result);
}

}  // namespace sqlc::functions
