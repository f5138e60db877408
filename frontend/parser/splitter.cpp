#include "frontend/parser/splitter.h"

#include <absl/strings/ascii.h>

#include <utility>

#include "frontend/syntax/names.h"

namespace sqlc {

StatementSplitter::StatementSplitter(std::string source_name, uint32_t line, uint32_t column)
    : current_{std::move(source_name), "", line, column}, position_{line, column} {}

void StatementSplitter::feed(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  for (const char c : text) {
    if (current_.text.empty()) {
      current_.first_line = position_.line;
      current_.first_column = position_.column;
    }
    if (!current_.text.empty() || !absl::ascii_isspace(c)) {
      current_.text.push_back(c);
      scan(c);
    }
    position_.move_past({&c, 1});
    if (current_.text == kByteOrderMark) {
      position_.column = current_.first_column;
      code_bytes_ = 0;
      end_statement();
    }
  }
}

void StatementSplitter::finish() { end_statement(); }

std::shared_ptr<const Source> StatementSplitter::next() {
  if (ready_.empty()) return nullptr;
  std::shared_ptr<const Source> source = std::move(ready_.front());
  ready_.pop_front();
  return source;
}

bool StatementSplitter::inside_statement() const {
  return code_bytes_ > 0 || state_ == State::kComment || state_ == State::kHint;
}

void StatementSplitter::scan(char c) {
  const char previous = std::exchange(previous_, c);
  switch (state_) {
    case State::kCode:
      scan_code(previous, c);
      break;
    case State::kQuoted:
      if (has_escapes_ && previous == '\\') {
        previous_ = 0;
      } else if (c == quote_) {
        state_ = State::kCode;
      }
      break;
    case State::kLineComment:
      if (c == '\n') state_ = State::kCode;
      break;
    case State::kComment:
    case State::kHint:
      scan_comment(previous, c);
      break;
  }
}

void StatementSplitter::scan_code(char previous, char c) {
  const bool follows_raw_prefix = word_bytes_ == 1 && absl::ascii_tolower(previous) == 'r';
  word_bytes_ = syntax::is_word_byte(c) ? word_bytes_ + 1 : 0;
  if (c == ';') {
    current_.text.pop_back();
    end_statement();
  } else if ((previous == '-' && c == '-') || (previous == '/' && c == '*')) {
    state_ = c == '-' ? State::kLineComment : State::kComment;
    --code_bytes_;
    previous_ = 0;
    comment_depth_ = 1;
    comment_bytes_ = 0;
  } else if (!absl::ascii_isspace(c)) {
    ++code_bytes_;
    if (c == '/' && previous == '/') previous_ = 0;  // The operator `//`.
    if (c == '\'' || c == '"' || c == '`') {
      state_ = State::kQuoted;
      quote_ = c;
      has_escapes_ = c != '`' && !follows_raw_prefix;
    }
  }
}

void StatementSplitter::scan_comment(char previous, char c) {
  if (comment_bytes_++ == 0 && c == '+') {
    state_ = State::kHint;
  } else if (previous == '*' && c == '/') {
    previous_ = 0;
    if (--comment_depth_ == 0) state_ = State::kCode;
  } else if (previous == '/' && c == '*' && state_ == State::kComment) {
    previous_ = 0;
    ++comment_depth_;
  }
}

void StatementSplitter::end_statement() {
  if (inside_statement()) {
    ready_.push_back(std::make_shared<const Source>(current_.name, std::move(current_.text),
                                                    current_.first_line, current_.first_column));
  }
  current_.text.clear();
  state_ = State::kCode;
  previous_ = 0;
  word_bytes_ = 0;
  code_bytes_ = 0;
}

}  // namespace sqlc
