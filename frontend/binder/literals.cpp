#include "frontend/binder/literals.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/syntax/time_unit.h"
#include "runtime/base/diagnostic.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/relative_times.h"
#include "runtime/functions/typing.h"
#include "runtime/types/text_form.h"
#include "runtime/types/type_name.h"

namespace sqlc::binder {
namespace {

using syntax::Kind;
using syntax::Node;
using syntax::TimeUnit;
using enum TypeId;

struct TypeName {
  std::string_view name;
  TypeId id;
  size_t most_arguments = 0;  // Only those of decimals and strings matter.
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"boolean", kBoolean},
    {"bool", kBoolean},
    {"tinyint", kTinyInt, 1},
    {"byte", kTinyInt},
    {"smallint", kSmallInt, 1},
    {"short", kSmallInt},
    {"int", kInt, 1},
    {"integer", kInt},
    {"bigint", kBigInt, 1},
    {"long", kBigInt},
    {"float", kFloat},
    {"real", kFloat},
    {"double", kDouble},
    {"double precision", kDouble},
    {"decimal", kDecimal, 2},
    {"dec", kDecimal, 2},
    {"numeric", kDecimal, 2},
    {"string", kString},
    {"varchar", kString, 1},
    {"char", kString, 1},
    {"character", kString, 1},
    {"text", kString},
    {"binary", kBinary},
    {"date", kDate},
    {"timestamp", kTimestamp},
    {"timestamp_ntz", kTimestamp},
    {"timestamp_ltz", kTimestamp},
    {"datetime", kTimestamp, 1},

});

struct RefusedType {
  std::string_view name, advice;
};

constexpr auto kRefusedTypes = std::to_array<RefusedType>({
    {"int8", "it has 8 bits in some dialects and 64 in others: write TINYINT or BIGINT"},
    {"int4", "write INT"},
    {"int2", "write SMALLINT"},
    {"float4", "write FLOAT"},
    {"float8", "write DOUBLE"},
    {"largeint", "write DECIMAL(38, 0)"},
    {"hugeint", "write DECIMAL(38, 0)"},
    {"time", "write TIMESTAMP or STRING"},
    {"json", "write STRING"},
    {"variant", "write STRING"},
    {"array", ""},
    {"map", ""},
    {"struct", ""},
});

[[noreturn]] void report_unknown_type(const Node& type) {
  if (const auto* refused = std::ranges::find(kRefusedTypes, type.text, &RefusedType::name);
      refused != kRefusedTypes.end()) {
    throw Diagnostic(ErrorKind::kUnsupported, type.span, "the type {} is not supported",
                     absl::AsciiStrToUpper(type.text))
        .advise(std::string(refused->advice));
  }
  std::vector<std::string> names;
  names.reserve(kTypeNames.size());
  for (const TypeName& known : kTypeNames) names.emplace_back(known.name);
  throw Diagnostic(ErrorKind::kBind, type.span, "no type named '{}'", type.text)
      .suggest(type.text, names);
}

int read_digit_count(const Node& number, int least, int most, std::string_view what) {
  int value = 0;
  if (absl::SimpleAtoi(number.text, &value) && least <= value && value <= most) return value;
  throw Diagnostic(most == kMaxDecimalDigits ? ErrorKind::kLimit : ErrorKind::kBind, number.span,
                   "the {} of this decimal must be from {} to {}", what, least, most);
}

Type bind_decimal(const Node& type) {
  constexpr int kDefaultPrecision = 10;
  if (type.children.empty()) return Type::decimal(kDefaultPrecision, 0);
  const int precision = read_digit_count(type[0], 1, kMaxDecimalDigits, "precision");
  const bool has_scale = type.children.size() > 1;
  return Type::decimal(precision, has_scale ? read_digit_count(type[1], 0, precision, "scale") : 0);
}

Type bind_string(const Node& type) {
  if (type.children.empty()) return kString;
  int32_t characters = 0;
  if (!absl::SimpleAtoi(type[0].text, &characters) || characters < 0) {
    throw Diagnostic(ErrorKind::kBind, type[0].span, "a length must be from 0 to {}", INT32_MAX);
  }
  return Type::string_of({static_cast<uint32_t>(characters), type.text != "varchar"});
}

Type bind_interval_type(const Node& type) {
  if (const std::optional<Type> named = type_named(type.text)) return *named;
  throw Diagnostic(ErrorKind::kBind, type.span, "no type named '{}'", type.text)
      .advise("the fields run from YEAR to MONTH, or from DAY through HOUR and MINUTE to SECOND");
}

ExprPtr bind_typed_literal(const Node& literal) {
  if (literal[0].text == "x") {
    std::string bytes;
    if (absl::HexStringToBytes((literal.text.size() % 2 == 1 ? "0" : "") + literal.text, &bytes)) {
      return make_literal({kBinary, Scalar::of_text(bytes)}, literal.span);
    }
    throw Diagnostic(ErrorKind::kBind, literal.span, "a binary literal takes hexadecimal digits");
  }
  const Type type = bind_type(literal[0]);
  if (type.is_decimal()) return typing::number(literal.text + "BD", literal.span);
  const std::string_view text =
      literal[0].text == "timestamp_ntz" ? without_time_zone(literal.text) : literal.text;
  if (const std::optional<Scalar> value = parse_text_form(text, type))
    return make_literal({type, *value}, literal.span);
  if (ExprPtr time =
          typing::cast_relative_time(make_literal(Value::string(text)), type, literal.span))
    return time;
  throw Diagnostic(ErrorKind::kBind, literal.span, "this is not a valid {}", type);
}

// Sums the parts of an interval literal.
class IntervalReader {
 public:
  explicit IntervalReader(Span span) : span_(span) {}

  // '1 day 2 hours'
  void add_words(std::string_view text) {
    const std::vector<std::string_view> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
    if (words.empty() || words.size() % 2 != 0) fail();
    for (size_t i = 0; i < words.size(); i += 2) add(words[i], unit(words[i + 1]));
  }

  // '1 02:03' DAY TO MINUTE
  void add_fields(std::string_view text, const TimeUnit& first, const TimeUnit& last) {
    const bool are_fields = first.is_field() && last.is_field() && first.field < last.field &&
                            first.type().id() == last.type().id();
    if (!are_fields) fail();
    type_ = Type::interval(first.field, last.field);
    const std::optional<Scalar> value = parse_text_form(text, type_);
    if (!value) fail();
    total_ = value->integer;
  }

  void add(std::string_view count, const TimeUnit& of) {
    const std::optional<Type> wider = typing::wider_type(type_, of.type());
    if (!wider) {
      throw Diagnostic(ErrorKind::kBind, span_, "an interval cannot mix months with days or times")
          .advise("add two intervals one after the other");
    }
    type_ = *wider;
    // Only seconds may have a fraction, so that the count at scale 6 is their microseconds.
    const bool is_seconds = of.name == "second";
    const auto value = parse_text_form(count, is_seconds ? Type::decimal(19, 6) : Type(kBigInt));
    if (!value) fail();
    total_ += value->integer * (is_seconds ? 1 : of.length());
    if (!type_.range().contains(total_)) {
      throw Diagnostic(ErrorKind::kBind, span_, "this interval is too long");
    }
  }

  const TimeUnit& unit(std::string_view word) const {
    const TimeUnit* found = syntax::find_time_unit(word);
    if (found == nullptr) fail();
    return *found;
  }

  [[noreturn]] void fail() const {
    throw Diagnostic(ErrorKind::kBind, span_, "this is not a valid interval")
        .advise("write it like INTERVAL 3 DAYS or INTERVAL '1 02:03' DAY TO MINUTE");
  }

  Value value() const { return Value::integer(type_, total_); }

 private:
  Span span_;
  Type type_;
  Int128 total_ = 0;
};

Value read_interval(const Node& interval) {
  IntervalReader reader(interval.span);
  const size_t parts = interval.children.size();
  if (parts == 1) {
    reader.add_words(interval[0].text);
  } else if (parts == 3) {
    reader.add_fields(interval[0].text, reader.unit(interval[1].text),
                      reader.unit(interval[2].text));
  } else {
    if (parts % 2 != 0) reader.fail();
    for (size_t i = 0; i < parts; i += 2)
      reader.add(interval[i].text, reader.unit(interval[i + 1].text));
  }
  return reader.value();
}

}  // namespace

Type bind_type(const Node& type) {
  if (type.text.starts_with("interval ")) return bind_interval_type(type);
  const auto* known = std::ranges::find(kTypeNames, type.text, &TypeName::name);
  if (known == kTypeNames.end()) report_unknown_type(type);
  if (type.children.size() > known->most_arguments) {
    throw Diagnostic(ErrorKind::kBind, type.span, "too many arguments for the type {}", type.text);
  }
  if (known->id == kString) return bind_string(type);
  return known->id == kDecimal ? bind_decimal(type) : known->id;
}

ExprPtr bind_literal(const Node& literal) {
  switch (literal.kind) {
    case Kind::kNumber:
      return typing::number(literal.text, literal.span);
    case Kind::kString:
      return make_literal(Value::string(literal.text), literal.span);
    case Kind::kBoolean:
      return make_literal(Value::boolean(literal.text == "true"), literal.span);
    case Kind::kNull:
      return make_literal(Value(), literal.span);
    case Kind::kTypedLiteral:
      return bind_typed_literal(literal);
    case Kind::kInterval:
      return make_literal(read_interval(literal), literal.span);
    default:
      throw Diagnostic(ErrorKind::kSyntax, literal.span, "expected an expression");
  }
}

ExprPtr interval_of(const ExprPtr& count, const Node& unit, Span span) {
  const TimeUnit& found = *syntax::find_time_unit(unit.text);
  const ExprPtr one = make_literal(Value::integer(found.type(), found.length()), unit.span);
  ExprPtr product = typing::operation(ExprKind::kMultiply, {one, count}, span);
  // A fraction of a unit needs the fields below it.
  if (!count->type.is_integer()) return product;
  return typing::cast(found.is_field() ? count : product, found.type(), span);
}

}  // namespace sqlc::binder
