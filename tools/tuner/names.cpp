#include "tools/tuner/names.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "frontend/parser/tokenizer.h"
#include "frontend/syntax/names.h"

namespace sqlc::tuner {

std::string sql_name(const std::string& name) {
  const auto is_word_byte = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (!name.empty() && !absl::ascii_isdigit(name[0]) && std::ranges::all_of(name, is_word_byte)) {
    const Source word{"", name};
    if (parser::keyword_of(parser::tokenize(word).tokens.front().type).empty()) return name;
  }
  return syntax::in_backticks(name);
}

std::string short_name(const std::string& name, bool aliased) {
  return aliased ? name : name.substr(name.rfind('.') + 1);
}

FreshNames::FreshNames(const Source& statement) {
  for (const parser::Token& token : parser::tokenize(statement).tokens) {
    if (!token.span.text().empty()) reserve(parser::decode_name(token.span));
  }
}

void FreshNames::reserve(std::string_view name) { taken_.insert(absl::AsciiStrToLower(name)); }

std::string FreshNames::take(std::string_view stem) {
  for (size_t number = 1;; ++number) {
    std::string name = fmt::format("{}{}", stem, number);
    if (taken_.insert(absl::AsciiStrToLower(name)).second) return name;
  }
}

std::string FreshNames::take_like(const std::string& name) {
  return taken_.insert(absl::AsciiStrToLower(name)).second ? name : take(name + "_");
}

}  // namespace sqlc::tuner
