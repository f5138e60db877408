#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sqlc::functions {

// A regular expression of Java's, which Spark and Hive use, in RE2's syntax.
struct Re2Pattern {
  // Java's $ also matches before a line break that ends the text. RE2 cannot look ahead, so for
  // such a text each $ may match that line break, in a group of its own. Under the flag m it
  // matches before every line break, of which RE2 knows only \n, and the same is done.
  enum class Dollar : bool { kAtEnd, kTakesLineBreak };

  // Throws a Diagnostic for what RE2 would read in another way. The rest is left for RE2 to refuse.
  Re2Pattern(std::string_view java, Dollar dollar);

  std::string text;
  std::vector<int> groups = {0};  // RE2's number for each of Java's.
  std::vector<int> line_break_groups;
  bool has_dollar = false;
  bool has_line_dollar = false;

  // Whether only kTakesLineBreak is right for this text.
  bool needs_line_break(std::string_view subject) const;
};

}  // namespace sqlc::functions
