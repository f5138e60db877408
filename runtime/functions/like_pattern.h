#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sqlc::functions {

// Literal texts, with any one character between each two.
using LikePiece = std::vector<std::string>;

// The pieces between a pattern's runs of `%`. Nothing if it has an invalid escape.
std::optional<std::vector<LikePiece>> parse_like(std::string_view pattern);

}  // namespace sqlc::functions
