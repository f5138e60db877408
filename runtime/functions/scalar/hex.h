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
  char* out = result.data();
  for (const uint8_t byte : bytes) out = write_hex(out, byte, digits);
  return std::string_view(result);
}

}  // namespace sqlc::functions
