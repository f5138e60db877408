#include "runtime/types/type_name.h"

#include <absl/strings/ascii.h>

#include <utility>

#include "runtime/types/text_reader.h"

namespace sqlc {

std::optional<Type> type_named(std::string_view name) {
  if (TextReader reader(name); reader.skip("decimal(")) {
    const auto precision = reader.number(1, 2);
    const auto scale = reader.skip(',') ? reader.number(1, 2) : std::nullopt;
    if (!precision || !scale || !reader.skip(')') || !reader.at_end()) return std::nullopt;
    if (*precision < 1 || *precision > kMaxDecimalDigits || scale > precision) return std::nullopt;
    return Type::decimal(static_cast<int>(*precision), static_cast<int>(*scale));
  }
  for (const bool padded : {true, false}) {
    if (TextReader reader(name); reader.skip(padded ? "char(" : "varchar(")) {
      const auto characters = reader.number(1, 10);
      if (!characters || *characters > INT32_MAX || reader.rest() != ")") return std::nullopt;
      return Type::string_of({static_cast<uint32_t>(*characters), padded});
    }
  }
  for (uint8_t last = 0; last <= std::to_underlying(TimeField::kSecond); ++last) {
    for (uint8_t first = 0; first <= last; ++first) {
      const Type type = Type::interval(TimeField{first}, TimeField{last});
      if (type.last_field() <= Type(type.id()).last_field() && type.name() == name) return type;
    }
  }
  for (uint8_t id = 0; id <= std::to_underlying(TypeId::kBinary); ++id) {
    if (const Type type = static_cast<TypeId>(id); type.name() == name) return type;
  }
  return std::nullopt;
}

std::optional<Type> interval_type_in(std::string_view text) {
  const size_t quote = text.rfind('\'');
  if (quote == std::string_view::npos) return std::nullopt;
  return type_named("interval" + absl::AsciiStrToLower(text.substr(quote + 1)));
}

}  // namespace sqlc
