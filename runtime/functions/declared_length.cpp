#include "runtime/functions/declared_length.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "runtime/expression/body.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/coercion.h"
#include "runtime/types/utf8.h"

namespace sqlc::typing {
namespace {

using functions::Checked;
using std::string_view;

// Without the spaces at its end that lie past that many characters.
string_view without_spare_spaces(string_view text, int32_t characters) {
  if (std::cmp_less_equal(text.size(), characters)) return text;
  const size_t solid_bytes = text.find_last_not_of(' ') + 1;  // npos wraps around to 0.
  return text.substr(0, std::max(solid_bytes, utf8::prefix(text, characters).size()));
}

string_view with_spaces(Call& call, string_view text, int32_t characters) {
  text = without_spare_spaces(text, characters);
  const int64_t missing = characters - utf8::length(text);
  if (missing <= 0) return text;
  const std::span<char> result = functions::allocate_text(call, text.size() + missing);
  std::fill_n(std::ranges::copy(text, result.begin()).out, missing, ' ');
  return string_view(result);
}

template <bool Padded>
Checked<string_view> fitted(Call& call, string_view text, int32_t characters) {
  const string_view kept = without_spare_spaces(text, characters);
  if (std::cmp_greater(kept.size(), characters) && utf8::length(kept) > characters) {
    return functions::fail(call, "{} is too long for {}", functions::shown(text),
                           Type::string_of({static_cast<uint32_t>(characters), Padded}));
  }
  return Padded ? with_spaces(call, kept, characters) : kept;
}

constexpr ScalarFunction kPad = functions::scalar_function<with_spaces>("pad");
constexpr ScalarFunction kFitChar = functions::scalar_function<fitted<true>>("fit_char");
constexpr ScalarFunction kFitVarchar = functions::scalar_function<fitted<false>>("fit_varchar");

ExprPtr call(const ScalarFunction& function, ExprPtr text, uint32_t characters, Span span) {
  ExprPtr length = make_literal(Value::integer(TypeId::kInt, characters));
  return make_call(function, TypeId::kString, {std::move(text), std::move(length)}, span);
}

}  // namespace

ExprPtr fit_length(ExprPtr text, DeclaredLength length, Span span) {
  // A large INSERT is mostly literals that fit as they are.
  if (text->is_literal()) {
    const int64_t spare = length.characters - utf8::length(text->value().as_text());
    if (spare == 0 || (spare > 0 && !length.padded)) return text;
  }
  return call(length.padded ? kFitChar : kFitVarchar, std::move(text), length.characters, span);
}

ExprPtr pad_to(const ExprPtr& text, uint32_t characters) {
  return folded(call(kPad, coerce(text, TypeId::kString), characters, text->span));
}

}  // namespace sqlc::typing
