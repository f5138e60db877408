#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sqlc {

// Both count from 1, and a column counts characters.
struct TextPosition {
  uint32_t line = 1;
  uint32_t column = 1;

  void move_past(std::string_view utf8);
};

// The text of one statement, and where in its file it starts.
struct Source {
  std::string name;
  std::string text;
  uint32_t first_line = 1;
  uint32_t first_column = 1;
};

// A byte range of a source, which must outlive it. A default span points nowhere.
struct Span {
  const Source* source = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view text() const {
    return source != nullptr ? std::string_view(source->text).substr(begin, end - begin) : "";
  }
  // In the file of its source, which it must have.
  TextPosition position() const;
};

}  // namespace sqlc
