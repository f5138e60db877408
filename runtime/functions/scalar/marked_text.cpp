#include "runtime/functions/scalar/marked_text.h"

#include <algorithm>

namespace sqlc::functions {

using std::string_view;

string_view MarkedText::final_break(string_view text) {
  if (text.ends_with("\r\n")) return "\r\n";
  const auto* found =
      std::ranges::find_if(kLineBreaks, [&](string_view each) { return text.ends_with(each); });
  return found != kLineBreaks.end() ? *found : "";
}

void MarkedText::assign(string_view text, LineEnds ends) {
  text_.clear();
  breaks_.clear();
  const auto splits_pair = [&](size_t at) { return at > 0 && text.substr(at - 1, 2) == "\r\n"; };
  const auto mark = [&](bool holds) { text_ += holds ? '\n' : '\xFF'; };
  const size_t last_line_end = text.size() - final_break(text).size();
  for (size_t at = 0; at < text.size();) {
    const auto* found = std::ranges::find_if(
        kLineBreaks, [&](string_view each) { return text.substr(at).starts_with(each); });
    if (found == kLineBreaks.end()) {
      text_ += text[at++];
      continue;
    }
    const size_t begin = text_.size();
    mark(ends == LineEnds::kAtEachBreak ? !splits_pair(at) : at == last_line_end);
    text_ += name_of(*found);
    at += found->size();
    mark(at < text.size() && !splits_pair(at));
    breaks_.push_back({begin, text_.size(), at});
  }
}

std::optional<size_t> MarkedText::original_position(size_t position) const {
  const auto next = std::ranges::lower_bound(breaks_, position, {}, &Break::begin);
  if (next == breaks_.begin()) return position;
  const Break& last = *std::prev(next);
  if (position < last.end) return std::nullopt;
  return last.original_end + (position - last.end);
}

}  // namespace sqlc::functions
