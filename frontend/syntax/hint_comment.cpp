#include "frontend/syntax/hint_comment.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string_view>

namespace sqlc {
namespace {

constexpr std::string_view kSpace = " \t\r\n\f\v";
constexpr std::string_view kSeparators = ", \t\r\n\f\v";
constexpr std::string_view kNameEnds = "(, \t\r\n\f\v";

// The place after the parenthesis that balances the one at `open`, or the end of the text.
size_t skip_arguments(std::string_view text, size_t open) {
  size_t depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '(') ++depth;
    if (c == ')' && --depth == 0) return at + 1;
    if (c == '\'' || c == '"' || c == '`') {
      if (const size_t close = text.find(c, at + 1); close != std::string_view::npos) at = close;
    }
  }
  return text.size();
}

size_t end_of_hint(std::string_view text, size_t begin) {
  const size_t name_end = std::min(text.find_first_of(kNameEnds, begin), text.size());
  const size_t next = text.find_first_not_of(kSpace, name_end);
  return next < text.size() && text[next] == '(' ? skip_arguments(text, next) : name_end;
}

}  // namespace

void cut_hints(Span content, WrittenHint::Place place, std::vector<WrittenHint>& hints) {
  const std::string_view text = absl::StripTrailingAsciiWhitespace(content.text());
  const bool is_list = place == WrittenHint::Place::kBlock;
  size_t begin = text.find_first_not_of(is_list ? kSeparators : kSpace);
  while (begin != std::string_view::npos) {
    const size_t end = is_list ? end_of_hint(text, begin) : text.size();
    hints.push_back({place,
                     {content.source, static_cast<uint32_t>(content.begin + begin),
                      static_cast<uint32_t>(content.begin + end)}});
    begin = text.find_first_not_of(kSeparators, end);
  }
}

void erase_comment_of(const WrittenHint& hint, syntax::TextEdits& edits) {
  const std::string& text = hint.span.source->text;
  const size_t opener = text.find_last_not_of(" \t\r\n", hint.span.begin - 1);
  const bool bracketed = hint.place == WrittenHint::Place::kJoin && text[opener] == '[';
  size_t begin = bracketed ? opener : text.rfind("/*+", opener);
  const size_t end =
      bracketed ? text.find(']', hint.span.end) + 1 : text.find("*/", hint.span.end) + 2;
  const bool space_before = begin == 0 || absl::ascii_isspace(text[begin - 1]);
  const bool space_after = end == text.size() || absl::ascii_isspace(text[end]);
  if (begin > 0 && space_before && space_after) {
    const size_t before = text.find_last_not_of(" \t", begin - 1);
    if (text[end] == '\n' && before != std::string::npos && text[before] == '\n') {
      begin = before;
    } else if (text[begin - 1] == ' ') {
      --begin;
    }
  }
  edits.replace({hint.span.source, static_cast<uint32_t>(begin), static_cast<uint32_t>(end)},
                space_before || space_after ? "" : " ");
}

}  // namespace sqlc
