#pragma once

#include <string_view>

namespace sqlc {

// The bytes before the first that is no part of a UTF-8 character.
size_t valid_utf8_bytes(std::string_view text);
inline bool is_utf8(std::string_view text) { return valid_utf8_bytes(text) == text.size(); }

}  // namespace sqlc
