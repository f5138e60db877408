#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sqlc::functions {

// What ends a line in Java. So does \r\n, as one.
inline constexpr auto kLineBreaks =
    std::to_array<std::string_view>({"\n", "\r", "\u0085", "\u2028", "\u2029"});

// A text in which RE2 finds lines where Java does. RE2 knows only \n, and cannot look around, so
// each line break is put between two marks. The first is \n if $ holds before the break, and the
// second if ^ holds after it. Otherwise a mark is a byte that UTF-8 lacks. Under RE2's option
// never_nl only \C matches a mark, so a pattern takes a break whole or not at all.
class MarkedText {
 public:
  // Where $ holds, besides at the end.
  enum class LineEnds : bool { kAtFinalBreak, kAtEachBreak };

  // What stands between the marks. For \n it is a surrogate, which no text has.
  static std::string_view name_of(std::string_view line_break) {
    return line_break == "\n" ? "\xED\xA0\x80" : line_break;
  }
  // The line break that ends the text, which may be \r\n. Empty if there is none.
  static std::string_view final_break(std::string_view text);

  void assign(std::string_view text, LineEnds ends);

  std::string_view text() const { return text_; }
  // Nothing for a position within a marked break.
  std::optional<size_t> original_position(size_t position) const;

 private:
  struct Break {
    size_t begin;
    size_t end;
    size_t original_end;
  };

  std::string text_;
  std::vector<Break> breaks_;
};

}  // namespace sqlc::functions
