#pragma once

#include <utf8proc.h>

#include <array>
#include <string_view>

#include "runtime/expression/body.h"

namespace sqlc::functions {

// Negative if the character is not valid UTF-8.
inline int32_t code_point(std::string_view character) {
  int32_t point = -1;
  const auto* bytes = reinterpret_cast<const uint8_t*>(character.data());
  return utf8proc_iterate(bytes, std::ssize(character), &point) == std::ssize(character) ? point
                                                                                         : -1;
}

inline void append_code_point(TextBuilder& builder, int32_t point) {
  std::array<char, 4> bytes{};
  const auto size = utf8proc_encode_char(point, reinterpret_cast<uint8_t*>(bytes.data()));
  builder.append({bytes.data(), static_cast<size_t>(size)});
}

}  // namespace sqlc::functions
