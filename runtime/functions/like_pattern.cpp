#include "runtime/functions/like_pattern.h"

namespace sqlc::functions {

std::optional<std::vector<LikePiece>> parse_like(std::string_view pattern) {
  std::vector<LikePiece> pieces(1, LikePiece(1));
  for (size_t i = 0; i < pattern.size(); ++i) {
    const bool follows_percent = pieces.size() > 1 && pieces.back() == LikePiece(1);
    if (pattern[i] == '%') {
      if (!follows_percent) pieces.emplace_back(1);
    } else if (pattern[i] == '_') {
      // %_ equals _%, and only a piece that starts with text can be searched for.
      pieces.end()[follows_percent ? -2 : -1].emplace_back();
    } else {
      if (pattern[i] == '\\') {
        ++i;
        if (i == pattern.size() || !std::string_view("%_\\").contains(pattern[i]))
          return std::nullopt;
      }
      pieces.back().back() += pattern[i];
    }
  }
  return pieces;
}

}  // namespace sqlc::functions
