#include "frontend/parser/tokenizer.h"

#include <SqlLexer.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <utility>

#include "frontend/syntax/hint_comment.h"
#include "frontend/syntax/limits.h"
#include "frontend/syntax/time_unit.h"
#include "frontend/syntax/variable.h"
#include "runtime/types/valid_utf8.h"

namespace sqlc::parser {
namespace {

using syntax::Kind;
using syntax::Node;
using Place = WrittenHint::Place;

constexpr size_t kEnd = antlr4::Token::EOF;

Span span_of(const Source& source, size_t begin, size_t end) {
  return {&source, static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
}

void check_encoding(const Source& source) {
  const size_t at = valid_utf8_bytes(source.text);
  if (at == source.text.size()) return;
  // The excerpt must itself be valid text, so it ends before the byte.
  const Source valid{source.name, source.text.substr(0, at), source.first_line,
                     source.first_column};
  throw Diagnostic(ErrorKind::kSyntax, span_of(valid, at, at), "byte {:#04x} is not valid UTF-8",
                   static_cast<uint8_t>(source.text[at]));
}

// Gives the lexer bytes, so its offsets are those of spans. It caches transitions only for ASCII,
// so all other bytes become one ASCII character that the grammar treats as a letter.
class ByteStream : public antlr4::ANTLRInputStream {
 public:
  explicit ByteStream(std::string_view text) {
    static constexpr unsigned char kLetter = 0x7F;
    _data.resize(text.size());
    std::ranges::transform(text, _data.begin(), [](unsigned char byte) {
      return static_cast<char32_t>(byte == kLetter ? 0 : std::min(byte, kLetter));
    });
  }
};

const std::vector<std::string>& keywords() {
  static const auto words = [] {
    antlr4::ANTLRInputStream nothing;
    const SqlLexer lexer(&nothing);
    std::vector<std::string> names(SqlLexer::TIME_UNIT);
    for (size_t type = 1; type < names.size(); ++type) {
      names[type] = lexer.getVocabulary().getSymbolicName(type);
      std::erase(names[type], '_');
    }
    return names;
  }();
  return words;
}

size_t classify_word(std::string_view word) {
  static const auto types = [] {
    absl::flat_hash_map<std::string_view, size_t> map;
    for (size_t type = 1; type < keywords().size(); ++type) map[keywords()[type]] = type;
    return map;
  }();
  const auto found = types.find(absl::AsciiStrToUpper(word));
  if (found != types.end()) return found->second;
  return syntax::find_time_unit(word) != nullptr ? SqlLexer::TIME_UNIT : SqlLexer::WORD;
}

// Word processors and web pages put these into SQL, where they would pass for letters.
void refuse_typography(Span word) {
  struct Lookalike {
    std::string_view character, name, meant;
  };
  static constexpr auto kLookalikes = std::to_array<Lookalike>({
      {"\u2018", "a typographic quote", "'"},
      {"\u2019", "a typographic quote", "'"},
      {"\u201C", "a typographic quote", "\""},
      {"\u201D", "a typographic quote", "\""},
      {"\u2013", "a dash", "-"},
      {"\u00A0", "a no-break space", "a plain space"},
  });
  const Lookalike* first = nullptr;
  size_t place = std::string_view::npos;
  for (const Lookalike& each : kLookalikes) {
    if (const size_t at = word.text().find(each.character); at < place) {
      first = &each;
      place = at;
    }
  }
  if (first == nullptr) return;
  place += word.begin;
  throw Diagnostic(ErrorKind::kSyntax,
                   span_of(*word.source, place, place + first->character.size()), "this is {}",
                   first->name)
      .advise(fmt::format("write {}", first->meant));
}

// The session has replaced those that are set. Any other would pass for text, and match nothing.
void refuse_unset_variable(const Token& token) {
  const Span span = token.span;
  const std::string_view all = span.source->text;
  for (size_t at = span.text().find('$'); at != std::string_view::npos;
       at = span.text().find('$', at + 1)) {
    const std::string_view rest = all.substr(span.begin + at + 1);
    if (!rest.starts_with('{') || !syntax::is_variable(rest.substr(1))) continue;
    throw Diagnostic(ErrorKind::kBind, span, "this variable has not been set")
        .advise(
            fmt::format("write SET {} = value", rest.substr(1, rest.find_first_of("} \n") - 1)));
  }
}

bool is_keyword(size_t type) { return type <= SqlLexer::TIME_UNIT; }

bool is_literal(size_t type) {
  return type == SqlLexer::NUMBER || type == SqlLexer::STRING || type == SqlLexer::NULL_ ||
         type == SqlLexer::TRUE_ || type == SqlLexer::FALSE_;
}

// The Row for the tokens `( literal, ... )`, if they are that.
std::optional<Node> read_literal_row(std::span<const Token> tokens) {
  Node row(Kind::kRow, tokens.front().span);
  row.span.end = tokens.back().span.end;
  row.children.reserve(tokens.size() / 2);
  for (size_t at = 1; at + 1 < tokens.size(); at += 2) {
    const Token& first = tokens[at];
    const Token& second = tokens[at + 1];
    if (is_literal(first.type)) {
      row.add(make_literal(first));
    } else if (first.type == SqlLexer::DASH && second.type == SqlLexer::NUMBER) {
      row.add(Node(Kind::kNumber, {first.span.source, first.span.begin, second.span.end},
                   "-" + std::string(second.span.text())));
      ++at;
    } else if (first.type == SqlLexer::WORD && second.type == SqlLexer::STRING) {
      row.add(
          syntax::make(Kind::kTypedLiteral, {first.span.source, first.span.begin, second.span.end},
                       decode_string(second.span),
                       Node(Kind::kType, first.span, absl::AsciiStrToLower(first.span.text()))));
      ++at;
    } else {
      return std::nullopt;
    }
    if (at + 2 == tokens.size()) return row;
    if (tokens[at + 1].type != SqlLexer::COMMA) return std::nullopt;
  }
  return std::nullopt;
}

class Tokenizer {
 public:
  explicit Tokenizer(const Source& source) : source_(source) {}

  Tokens run() && {
    ByteStream input(source_.text);
    SqlLexer lexer(&input);
    lexer.removeErrorListeners();
    Span comment;
    for (auto token = lexer.nextToken(); token->getType() != kEnd; token = lexer.nextToken()) {
      const Span span = span_of(source_, token->getStartIndex(), token->getStopIndex() + 1);
      if (token->getType() == SqlLexer::COMMENT_OPEN) {
        comment = span;
      } else {
        take({token->getType(), span});
      }
    }
    if (lexer.mode != SqlLexer::DEFAULT_MODE) {
      throw Diagnostic(ErrorKind::kSyntax, comment, "this comment is never closed");
    }
    const size_t end = tokens_.empty() ? 0 : tokens_.back().span.end;
    tokens_.push_back({kEnd, span_of(source_, end, end)});
    result_.tokens = std::move(tokens_);
    return std::move(result_);
  }

 private:
  size_t type_from_end(size_t distance) const {
    return distance < tokens_.size() ? tokens_[tokens_.size() - 1 - distance].type : kEnd;
  }

  void take(Token token) {
    const size_t previous = type_from_end(0);
    refuse_unset_variable(token);
    switch (token.type) {
      case SqlLexer::HINT:
        return take_hints(span_of(source_, token.span.begin + 3, token.span.end - 2));
      case SqlLexer::BRACKETED:
        return take_brackets(token.span);
      case SqlLexer::WORD:
        refuse_typography(token.span);
        if (previous != SqlLexer::DOT) token.type = classify_word(token.span.text());
        break;
      case SqlLexer::DOT:
        if (is_keyword(previous) && tokens_.back().span.end == token.span.begin) {
          tokens_.back().type = SqlLexer::WORD;
        }
        break;
      case SqlLexer::PARAMETER:
        take_parameter(token.span);
        break;
      case SqlLexer::OTHER:
        if (token.span.text().find_first_of("'\"`") == 0) {
          throw Diagnostic(ErrorKind::kSyntax, token.span, "this quote is never closed");
        }
        break;
      case SqlLexer::COMMA:
        if (previous == SqlLexer::CLOSE && fold_literal_row()) return;
        break;
      default:
        break;
    }
    track_parentheses(token);
    tokens_.push_back(token);
    limits::kTokens.check(tokens_.size(), token.span);
  }

  void take_parameter(Span span) {
    if (!tokens_.empty() && tokens_.front().type == SqlLexer::SET) return;  // As in hivevar:day.
    const std::string name =
        span.text() == "?" ? std::to_string(++question_marks_) : std::string(span.text().substr(1));
    if (parameter_names_.insert(name).second) result_.parameters.push_back(name);
    result_.parameter_at[span.begin] = name;
  }

  void track_parentheses(const Token& token) {
    if (token.type == SqlLexer::OPEN) {
      open_.push_back(tokens_.size());
      limits::kParentheses.check(open_.size(), token.span);
    } else if (token.type == SqlLexer::CLOSE && !open_.empty()) {
      last_closed_ = open_.back();
      open_.pop_back();
    }
  }

  // Long lists of literal rows bypass the grammar, whose tree takes kilobytes a row. This is called
  // at the comma after a closing parenthesis.
  bool fold_literal_row() {
    const size_t open = std::exchange(last_closed_, 0);
    if (open == 0) return false;
    const size_t before = tokens_[open - 1].type;
    const bool continues_run = before == SqlLexer::LITERAL_ROWS;
    if (!continues_run && before != SqlLexer::VALUES) return false;
    std::optional<Node> row = read_literal_row(std::span(tokens_).subspan(open));
    if (!row) return false;
    tokens_.resize(open);
    if (!continues_run) tokens_.push_back({SqlLexer::LITERAL_ROWS, row->span});
    result_.literal_rows[tokens_.back().span.begin].push_back(*std::move(row));
    return true;
  }

  bool awaits_join_hint() const {
    return type_from_end(0) == SqlLexer::JOIN &&
           !result_.hints_after.contains(tokens_.back().span.begin);
  }

  void take_hints(Span content) {
    Place place = awaits_join_hint() ? Place::kJoin : Place::kMisplaced;
    if (type_from_end(0) == SqlLexer::SELECT) place = Place::kBlock;
    const size_t first = result_.hints.size();
    cut_hints(content, place, result_.hints);
    limits::kHints.check(result_.hints.size(), content);
    if (place == Place::kMisplaced) return;
    for (const WrittenHint& hint : std::span(result_.hints).subspan(first)) {
      result_.hints_after[tokens_.back().span.begin].push_back(hint.span);
    }
  }

  void take_brackets(Span span) {
    if (type_from_end(0) != SqlLexer::JOIN) {
      throw Diagnostic(ErrorKind::kUnsupported, span, "arrays and subscripts are not supported");
    }
    take_hints(span_of(source_, span.begin + 1, span.end - 1));
  }

  const Source& source_;
  std::vector<Token> tokens_;
  Tokens result_;
  std::vector<size_t> open_;  // The parentheses that are not yet closed.
  size_t last_closed_ = 0;
  size_t question_marks_ = 0;
  absl::flat_hash_set<std::string> parameter_names_;
};

// Reads exactly `count` digits from the start of `text`.
std::optional<uint32_t> read_digits(std::string_view text, size_t count, int base) {
  if (text.size() < count) return std::nullopt;
  uint32_t value = 0;
  const char* begin = text.data();
  const char* end = begin + count;
  if (std::from_chars(begin, end, value, base).ptr != end) return std::nullopt;
  return value;
}

// Takes the code point of \uXXXX, \UXXXXXXXX or \ooo from text that starts after the backslash.
std::optional<uint32_t> take_code_point(std::string_view& text) {
  const bool octal = text.starts_with('0') || text.starts_with('1');
  if (!octal && !text.starts_with('u') && !text.starts_with('U')) return std::nullopt;
  const size_t hex_digits = text.starts_with('u') ? 4 : 8;
  const auto code = octal ? read_digits(text, 3, 8) : read_digits(text.substr(1), hex_digits, 16);
  if (code) text.remove_prefix(octal ? 3 : 1 + hex_digits);
  return code;
}

// Decodes the escape at the start of `text`, which is after its backslash.
void take_escape(std::string_view& text, std::string& out, Span span) {
  if (std::optional<uint32_t> code = take_code_point(text)) {
    if (*code >> 10U == 0x36 && text.starts_with("\\u")) {  // The first of a surrogate pair.
      text.remove_prefix(1);
      const uint32_t low = take_code_point(text).value_or(0);
      if (low >> 10U == 0x37) code = 0x10000 + ((*code & 0x3FFU) << 10U) + (low & 0x3FFU);
    }
    const auto code_point = static_cast<utf8proc_int32_t>(*code);
    if (!utf8proc_codepoint_valid(code_point)) {
      throw Diagnostic(ErrorKind::kSyntax, span, "U+{:04X} is not a Unicode character", *code);
    }
    std::array<utf8proc_uint8_t, 4> bytes{};
    out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
    return;
  }
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::array kMeanings = {'\0', '\b', '\n', '\r', '\t', '\x1A'};
  const char c = text.front();
  text.remove_prefix(1);
  if (c == '%' || c == '_') out.push_back('\\');  // Left for LIKE to read.
  out.push_back(kLetters.contains(c) ? kMeanings[kLetters.find(c)] : c);
}

std::string unquote(Span span, bool has_escapes) {
  const char quote = span.text().front();
  std::string_view text = span.text().substr(1, span.text().size() - 2);
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(c == quote && text.size() > 1 && text[1] == quote ? 2 : 1);
    if (c == '\\' && has_escapes) {
      take_escape(text, out, span);
    } else {
      out.push_back(c);
    }
  }
  return out;
}

}  // namespace

Tokens tokenize(const Source& source) {
  limits::kBytes.check(source.text.size(), span_of(source, 0, 0));
  check_encoding(source);
  return Tokenizer(source).run();
}

std::string_view keyword_of(size_t type) {
  return type < keywords().size() ? keywords()[type] : std::string_view();
}

Node make_literal(const Token& token) {
  switch (token.type) {
    case SqlLexer::NUMBER:
      return {Kind::kNumber, token.span, std::string(token.span.text())};
    case SqlLexer::STRING:
      return {Kind::kString, token.span, decode_string(token.span)};
    case SqlLexer::NULL_:
      return {Kind::kNull, token.span};
    default:
      return {Kind::kBoolean, token.span, token.type == SqlLexer::TRUE_ ? "true" : "false"};
  }
}

std::string decode_string(Span quoted) {
  const std::string_view text = quoted.text();
  const bool is_raw = absl::ascii_isalpha(text.front());
  return is_raw ? std::string(text.substr(2, text.size() - 3)) : unquote(quoted, true);
}

std::string decode_name(Span name) {
  const std::string_view text = name.text();
  if (!text.starts_with('`') && !text.starts_with('"')) return std::string(text);
  return unquote(name, false);
}

}  // namespace sqlc::parser
