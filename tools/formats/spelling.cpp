#include "tools/formats/spelling.h"

#include <cmath>
#include <utility>

#include "runtime/io/text/spelled_bytes.h"
#include "runtime/storage/arrays.h"
#include "runtime/types/text_form.h"

namespace sqlc {
namespace {

bool is_word(Type type, const Scalar& value) {
  if (type.is_real()) return !std::isfinite(value.real);
  return !type.is_exact_number() && type.id() != TypeId::kBoolean;
}

}  // namespace

void Spelling::spell(const OwnedColumn& column, size_t begin, size_t end, Cells& cells) const {
  cells.text_.clear();
  cells.ends_.resize(end - begin + 1);
  const BatchColumn values = column.view();
  const auto spell_each = [&]<typename T>(T, auto to_scalar) {
    for (size_t row = begin; row < end; ++row) {
      if (is_valid(values.validity, row)) {
        append(cells, column.type(), to_scalar(static_cast<const T*>(values.values)[row]));
      } else {
        cells.text_ += null;
      }
      cells.ends_[row - begin + 1] = cells.text_.size();
    }
  };
  if (const Type type = column.type(); type.is_text()) {
    spell_each(Text{}, [](Text text) { return Scalar::of_text(text.view()); });
  } else if (type.is_real()) {
    type == TypeId::kFloat ? spell_each(0.0F, Scalar::of_real) : spell_each(0.0, Scalar::of_real);
  } else {
    with_integer_type(type.width(), [&](auto zero) { spell_each(zero, Scalar::of_integer); });
  }
  cells.text_.append(Cells::kPadding, '\0');
}

void Spelling::append(Cells& cells, Type type, const Scalar& value) const {
  std::string& out = cells.text_;
  if (type == TypeId::kBinary) {
    // In CSV, quotes would make them text.
    if (shows_bytes && !quotes_words) return append_spelled_bytes(out, value.text.view());
    std::string text;
    (shows_bytes ? append_spelled_bytes : append_bytes)(text, value.text.view());
    escape(out, text);
  } else if (type.is_text()) {
    const bool is_first = escape_first != nullptr && !std::exchange(cells.has_had_string_, true);
    (is_first ? escape_first : escape)(out, value.text.view());
  } else {
    const bool quoted = quotes_words && is_word(type, value);
    if (quoted) out += '"';
    append_text_form(out, type, value);
    if (quoted) out += '"';
  }
}

}  // namespace sqlc
