#pragma once

#include <absl/strings/ascii.h>

#include <optional>
#include <string_view>

// JSON is scanned where it lies, since building a tree for each row would cost many times more.
namespace sqlc::json {

// As in Spark, single quotes are allowed too.
inline bool is_string(std::string_view token) {
  return token.starts_with('"') || token.starts_with('\'');
}
bool is_number(std::string_view token);

inline void skip_spaces(std::string_view& json) {
  while (!json.empty() && json.front() <= ' ' && absl::ascii_isspace(json.front()))
    json.remove_prefix(1);
}

// Removes a punctuation mark, a string or a word. Empty at the end, or if a string has none.
std::string_view take_token(std::string_view& json);
inline bool take_mark(std::string_view& json, char mark) {
  skip_spaces(json);
  if (!json.starts_with(mark)) return false;
  json.remove_prefix(1);
  return true;
}
// Removes a whole value and returns it, if it is well formed. Otherwise it stops at the fault.
std::optional<std::string_view> take_value(std::string_view& json);

// Decodes what stands between a string's quotes into `room`, which has as many bytes.
std::string_view unescape(std::string_view text, char* room);

}  // namespace sqlc::json
