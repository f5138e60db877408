#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/syntax/hint.h"
#include "frontend/syntax/tree.h"
#include "runtime/base/source.h"

namespace sqlc::parser {

struct Token {
  size_t type;  // One of SqlLexer's.
  Span span;
};

// A statement as the grammar sees it, and what was set aside on the way.
struct Tokens {
  std::vector<Token> tokens;  // The last one is the end of the text.
  std::vector<WrittenHint> hints;
  // These two go by the offset of a token: SELECT or JOIN for the first, LITERAL_ROWS for the
  // other.
  absl::flat_hash_map<uint32_t, std::vector<Span>> hints_after;
  absl::flat_hash_map<uint32_t, std::vector<syntax::Node>> literal_rows;
  // The names of parameters: by the offset of a token, and each once in the order of first use.
  absl::flat_hash_map<uint32_t, std::string> parameter_at;
  std::vector<std::string> parameters;
};

// Checks the encoding, the size and the depth of parentheses, which the generated parser would not.
Tokens tokenize(const Source& source);

// The word that a token type stands for, or "" if it is no keyword.
std::string_view keyword_of(size_t type);

// The node for a NUMBER, STRING, NULL, TRUE or FALSE.
syntax::Node make_literal(const Token& token);
// The value of a string in either kind of quotes.
std::string decode_string(Span quoted);
// A name without its quotes, if it has any.
std::string decode_name(Span name);

}  // namespace sqlc::parser
