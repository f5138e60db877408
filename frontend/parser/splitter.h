#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/base/source.h"

namespace sqlc {

// Cuts a script into statements at each `;` outside strings, quoted names and comments. Text may
// arrive in pieces of any size. It never fails: what is malformed is left for the parser to report.
class StatementSplitter {
 public:
  explicit StatementSplitter(std::string source_name, uint32_t line = 1, uint32_t column = 1);

  void feed(std::string_view text);
  // Ends the script. What follows its last `;` becomes a statement.
  void finish();

  // The next complete statement, without its `;`, or null. Blank ones are skipped.
  std::shared_ptr<const Source> next();
  // Whether a statement or a comment has begun and not ended, as a shell's prompt shows.
  bool inside_statement() const;

 private:
  enum class State : uint8_t { kCode, kQuoted, kLineComment, kComment, kHint };

  void scan(char c);
  void scan_code(char previous, char c);
  void scan_comment(char previous, char c);
  void end_statement();

  std::deque<std::shared_ptr<const Source>> ready_;
  Source current_;
  TextPosition position_;

  State state_ = State::kCode;
  char previous_ = 0;  // The last byte, if it can pair with the next one.
  char quote_ = 0;
  bool has_escapes_ = false;
  uint32_t comment_depth_ = 0;
  size_t comment_bytes_ = 0;
  size_t word_bytes_ = 0;
  size_t code_bytes_ = 0;
};

}  // namespace sqlc
