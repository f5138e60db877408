#include "optimizer/advice/words.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <optional>

#include "frontend/syntax/names.h"

namespace sqlc::advice {
namespace {

using enum Word::Kind;

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr auto kLookalikes = std::to_array<Lookalike>({
    {"\u2018", "a typographic quote", "'"},
    {"\u2019", "a typographic quote", "'"},
    {"\u201C", "a typographic quote", "\""},
    {"\u201D", "a typographic quote", "\""},
    {"\u2013", "a dash", "-"},
    {"\u2014", "a dash", "--"},
    {"\u2212", "a typographic minus", "-"},
    {"\u00A0", "a no-break space", " "},
    {"\u200B", "a zero-width space", ""},
    {"\uFF08", "a full-width parenthesis", "("},
    {"\uFF09", "a full-width parenthesis", ")"},
    {"\uFF0C", "a full-width comma", ","},
    {"\uFF1B", "a full-width semicolon", ";"},
});

bool is_left_quote(std::string_view text) {
  return text.starts_with("\u2018") || text.starts_with("\u201C");
}

using syntax::is_word_byte;

class Scanner {
 public:
  explicit Scanner(std::string_view script) : text_(script) {}

  std::vector<Word> run() {
    while (at_ < text_.size()) step();
    return std::move(words_);
  }

  // Where the guessing began, if a quote is never closed.
  size_t doubtful_from() const { return doubtful_from_; }

 private:
  char peek(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  size_t line_end(size_t from) const { return std::min(text_.find('\n', from), text_.size()); }

  void emit(Word::Kind kind, size_t end) {
    words_.push_back({text_.substr(at_, end - at_), kind});
    at_ = end;
  }

  void step() {
    const std::string_view rest = text_.substr(at_);
    const char c = rest.front();
    if (absl::ascii_isspace(c)) {
      ++at_;
    } else if (rest.starts_with(kByteOrderMark)) {
      at_ += kByteOrderMark.size();
    } else if (rest.starts_with("--")) {
      at_ = line_end(at_);
    } else if (rest.starts_with("/*")) {
      scan_comment();
    } else if (rest.starts_with("//") || rest.starts_with("::")) {
      emit(kSymbol, at_ + 1);
      emit(kSymbol, at_ + 1);
    } else if (c == '\'' || c == '"' || c == '`') {
      scan_quoted(at_, /*has_escapes=*/c != '`');
    } else if (absl::ascii_tolower(c) == 'r' && (peek(at_ + 1) == '\'' || peek(at_ + 1) == '"')) {
      scan_quoted(at_ + 1, /*has_escapes=*/false);
    } else if (const Lookalike* lookalike = find_lookalike(rest)) {
      const std::optional<size_t> end = typographic_end(*lookalike);
      emit(end ? kTypographic : kLookalike, end.value_or(at_ + lookalike->character.size()));
    } else if (is_word_byte(c)) {
      emit(kPlain, word_end(at_));
    } else if (const std::optional<size_t> end = variable_end(rest)) {
      emit(kVariable, *end);
    } else {
      emit(kSymbol, at_ + 1);
    }
  }

  size_t word_end(size_t at) const {
    while (is_word_byte(peek(at)) && find_lookalike(text_.substr(at)) == nullptr) ++at;
    return at;
  }

  std::optional<size_t> variable_end(std::string_view rest) const {
    constexpr size_t kLongest = 400;
    if (rest.starts_with('?')) return at_ + 1;
    if (rest.starts_with(':') && (at_ == 0 || !is_word_byte(text_[at_ - 1])) &&
        is_word_byte(peek(at_ + 1))) {
      return word_end(at_ + 1);
    }
    for (const auto& [open, close] : {std::pair{"${", "}"}, {"{{", "}}"}, {"{%", "%}"}}) {
      const size_t end = rest.starts_with(open) ? rest.substr(0, kLongest).find(close) : kNone;
      if (end != kNone) return at_ + end + std::string_view(close).size();
    }
    return std::nullopt;
  }

  void scan_comment() {
    const bool is_hint = peek(at_ + 2) == '+';
    size_t end = at_ + 2;
    for (int depth = 1; depth > 0;) {
      if (end >= text_.size()) return emit(kUnclosed, text_.size());
      const std::string_view pair = text_.substr(end, 2);
      const int change = pair == "*/" ? -1 : static_cast<int>(pair == "/*" && !is_hint);
      depth += change;
      end += change != 0 ? 2 : 1;
    }
    if (is_hint) return emit(kHint, end);
    at_ = end;
  }

  // Once a quote has turned out to be unclosed, strings end with their line.
  void scan_quoted(size_t open, bool has_escapes) {
    const char quote = text_[open];
    const bool is_guessing = doubtful_from_ != kNone;
    size_t end = open + 1;
    if (open >= unclosed_until_) {
      for (; end < text_.size() && !(is_guessing && text_[end] == '\n'); ++end) {
        if (text_[end] == quote) return emit(quote == '`' ? kBackquoted : kString, end + 1);
        if (has_escapes && text_[end] == '\\') ++end;
      }
      unclosed_until_ = is_guessing ? end : 0;
    }
    if (!is_guessing) return go_back_to_culprit(quote);
    emit(kUnclosed, std::min(text_.find_first_of(";\n", open), text_.size()));
  }

  // The quote that lacks its partner is seldom the last one. It has paired with the next, around
  // the end of its statement.
  void go_back_to_culprit(char quote) {
    const auto culprit = std::ranges::find_if(words_, [&](const Word& word) {
      return word.text.starts_with(quote) &&
             (word.text.contains(";\n") || word.text.contains(";\r\n"));
    });
    if (culprit != words_.end()) at_ = culprit->text.data() - text_.data();
    words_.erase(culprit, words_.end());
    doubtful_from_ = at_;
  }

  // Where the string ends that a typographic quote opens, unless that is unclear.
  std::optional<size_t> typographic_end(const Lookalike& open) const {
    const auto is_letter = [&](size_t at) { return absl::ascii_isalnum(peek(at)); };
    if (open.meant != "'" && open.meant != "\"") return std::nullopt;
    if (!is_left_quote(open.character) && at_ > 0 && is_letter(at_ - 1)) return std::nullopt;
    for (size_t at = at_ + open.character.size(); at < text_.size() && text_[at] != '\n'; ++at) {
      if (text_[at] == '\\') {
        ++at;
        continue;
      }
      const Lookalike* other = find_lookalike(text_.substr(at));
      if ((other != nullptr ? other->meant : text_.substr(at, 1)) != open.meant) continue;
      const size_t end = at + (other != nullptr ? other->character.size() : 1);
      const bool is_left = is_left_quote(text_.substr(at));
      if (!is_letter(end) && (!is_left || is_letter(at - 1))) return end;
      const bool is_apostrophe = !is_left && is_letter(at - 1);
      if (!is_apostrophe) break;
    }
    return std::nullopt;
  }

  std::string_view text_;
  size_t at_ = 0;
  std::vector<Word> words_;
  size_t doubtful_from_ = kNone;
  size_t unclosed_until_ = 0;  // Keeps a line of many stray quotes from being read many times.
};

// A bracket that is never closed reaches to the statement's end.
void measure_brackets(std::vector<Word>& words) {
  std::vector<size_t> open;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].is_any({"(", "["})) {
      open.push_back(i);
      words[i].size = words.size() - i;
    } else if (words[i].is_any({")", "]"}) && !open.empty()) {
      words[open.back()].size = i + 1 - open.back();
      open.pop_back();
    }
  }
}

}  // namespace

bool Word::is(std::string_view word) const {
  return text.size() == word.size() && absl::EqualsIgnoreCase(text, word);
}

bool Word::is_any(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [&](std::string_view word) { return is(word); });
}

std::vector<StatementText> split_script(std::string_view script) {
  Scanner scanner(script);
  const std::vector<Word> words = scanner.run();
  std::vector<StatementText> statements;
  for (auto first = words.begin(); first != words.end();) {
    const auto last = std::find_if(first, words.end(), [](const Word& w) { return w.is(";"); });
    if (last != first) {
      StatementText& statement = statements.emplace_back(
          through(first->text, last[-1].text), std::vector(first, last), last != words.end());
      statement.doubtful =
          static_cast<size_t>(statement.text.end() - script.begin()) > scanner.doubtful_from();
      measure_brackets(statement.words);
    }
    first = last == words.end() ? last : last + 1;
  }
  return statements;
}

const Lookalike* find_lookalike(std::string_view text) {
  if (text.empty() || absl::ascii_isascii(text.front())) return nullptr;
  const auto* found = std::ranges::find_if(
      kLookalikes, [&](const Lookalike& each) { return text.starts_with(each.character); });
  return found != kLookalikes.end() ? found : nullptr;
}

std::string straightened(const Word& word) {
  const Lookalike& open = *find_lookalike(word.text);
  std::string_view content = word.text.substr(open.character.size());
  content.remove_suffix(content.ends_with(open.meant) ? 1 : open.character.size());
  std::string text(open.meant);
  for (size_t at = 0; at < content.size(); ++at) {
    if (content[at] == '\\') {
      text += content[at++];
    } else if (content[at] == open.meant.front()) {
      text += '\\';
    }
    text += content.substr(at, 1);
  }
  return text.append(open.meant);
}

Words Cursor::skip() {
  const Words first = rest_.first(done() ? 0 : std::min<size_t>(rest_[0].size, rest_.size()));
  rest_ = rest_.subspan(first.size());
  return first;
}

bool Cursor::at(std::initializer_list<std::string_view> phrase) const {
  return rest_.size() >= phrase.size() &&
         std::ranges::equal(rest_.first(phrase.size()), phrase, &Word::is);
}

bool Cursor::take(std::initializer_list<std::string_view> phrase) {
  if (!at(phrase)) return false;
  rest_ = rest_.subspan(phrase.size());
  return true;
}

bool Cursor::seek(std::initializer_list<std::string_view> phrase) {
  for (Cursor ahead = *this; !ahead.done(); ahead.skip()) {
    if (!ahead.take(phrase)) continue;
    *this = ahead;
    return true;
  }
  return false;
}

std::string Cursor::take_name() {
  if (done()) return "";
  const Word& word = skip().front();
  const bool is_quoted = word.kind == kBackquoted || word.kind == kString;
  return absl::AsciiStrToLower(is_quoted ? word.text.substr(1, word.text.size() - 2) : word.text);
}

std::vector<std::string> Cursor::take_path() {
  std::vector<std::string> path = {take_name()};
  while (take({"."})) path.push_back(take_name());
  return path;
}

std::optional<Assignment> assignment_in(const StatementText& statement) {
  Cursor cursor(statement.words);
  if (!cursor.take({"set"})) return std::nullopt;
  std::string name = absl::StrJoin(cursor.take_path(), ".");
  if (!cursor.take({"="})) return std::nullopt;
  return Assignment{std::move(name), cursor.take_name()};
}

Words code_of(const StatementText& statement) {
  return {
      std::ranges::find_if(statement.words, [](const Word& word) { return word.kind != kHint; }),
      statement.words.end()};
}

Words inside(Words bracket) {
  if (bracket.size() < 2) return {};
  return bracket.subspan(1, bracket.size() - (bracket.back().is(")") ? 2 : 1));
}

}  // namespace sqlc::advice
