#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <string>
#include <string_view>

namespace sqlc::syntax {

// Whether it can be a part of a keyword, or of a name without quotes.
inline bool is_word_byte(unsigned char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || !absl::ascii_isascii(byte);
}

inline std::string in_backticks(std::string_view name) {
  return "`" + absl::StrReplaceAll(name, {{"`", "``"}}) + "`";
}

}  // namespace sqlc::syntax
