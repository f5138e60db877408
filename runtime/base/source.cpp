#include "runtime/base/source.h"

#include "runtime/types/utf8.h"

namespace sqlc {

void TextPosition::move_past(std::string_view utf8) {
  for (const char byte : utf8) {
    if (byte == '\n') {
      ++line;
      column = 1;
    } else if (utf8::starts_character(byte)) {
      ++column;
    }
  }
}

TextPosition Span::position() const {
  TextPosition position{source->first_line, source->first_column};
  position.move_past(std::string_view(source->text).substr(0, begin));
  return position;
}

}  // namespace sqlc
