#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sqlc::functions {

// The texts that one translation is right for. They differ in where ^ and $ hold.
enum class Subject : uint8_t {
  kPlain,                 // RE2 and Java agree on its lines, as far as the pattern asks.
  kEmpty,                 // Java finds no start of a line in it.
  kMarked,                // A MarkedText without a final line break.
  kMarkedWithFinalBreak,  //
};

// A regular expression of Java's, which Spark and Hive use, in RE2's syntax.
struct Re2Pattern {
  // Throws a Diagnostic for what RE2 would read in another way. The rest is left for RE2 to refuse.
  Re2Pattern(std::string_view java, Subject subject);

  std::string text;
  // Under the flag m, ^ and $ are the start and end of any line.
  bool has_line_start = false;
  bool has_line_end = false;
  // \Z, or $ without that flag: the end, or before a final line break.
  bool has_text_end = false;
  // As `(a*)*` does. Java and RE2 then agree only on whether there is a match.
  bool repeats_empty_match = false;
};

}  // namespace sqlc::functions
