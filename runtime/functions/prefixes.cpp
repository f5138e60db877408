#include "runtime/functions/prefixes.h"

#include "runtime/expression/body.h"

namespace sqlc::functions {
namespace {

using std::string_view;

constexpr string_view kLastByte = "\xFF";  // It is no part of any UTF-8 text.

string_view with_last_byte(Call& call, string_view prefix) {
  TextBuilder builder(call);
  builder.append(prefix);
  builder.append(kLastByte);
  return builder.finish();
}

string_view before_last_byte(string_view text) { return text.substr(0, text.find(kLastByte)); }

string_view before_wildcards(Call& call, string_view pattern) {
  TextBuilder builder(call);
  for (size_t i = 0; i < pattern.size() && pattern[i] != '%' && pattern[i] != '_'; ++i) {
    if (pattern[i] == '\\') ++i;
    builder.append(pattern.substr(i, 1));
  }
  return builder.finish();
}

ExprPtr call(const ScalarFunction& function, const ExprPtr& text) {
  return make_call(function, text->type, {text}, text->span);
}

}  // namespace

ExprPtr prefix_end(const ExprPtr& prefix) {
  static constexpr ScalarFunction kFunction = scalar_function<with_last_byte>("prefix_end");
  return call(kFunction, prefix);
}

ExprPtr searchable_start(const ExprPtr& text) {
  static constexpr ScalarFunction kFunction = scalar_function<before_last_byte>("searchable_start");
  return call(kFunction, text);
}

ExprPtr literal_start(const ExprPtr& pattern) {
  static constexpr ScalarFunction kFunction = scalar_function<before_wildcards>("literal_start");
  return call(kFunction, pattern);
}

}  // namespace sqlc::functions
