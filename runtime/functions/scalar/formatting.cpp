// format_number and format_string, which follow Java's classes for them.

#include <algorithm>
#include <cmath>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/registry.h"
#include "runtime/types/decimal.h"
#include "runtime/types/text_reader.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using enum TypeId;
using std::string_view;

// With exactly `places` decimals, and commas between thousands if asked.
std::string fixed_text(Decimal value, int places, Rounding rounding, bool commas) {
  const bool negative = value.digits < 0;
  if (places < value.scale) value = {rescale(value, places, rounding).value_or(0), places};
  std::string text;
  append_padded(text, magnitude(value.digits), std::max(value.scale + 1, 1));
  text.append(places - value.scale, '0');
  const size_t point = text.size() - places;
  if (places > 0) text.insert(point, ".");
  for (size_t at = point; commas && at > 3;) text.insert(at -= 3, ",");
  return negative ? "-" + text : text;
}

// The digits that a finite double prints with, or fewer that round alike to `places`, and never to
// another sign.
Decimal digits_for(double x, int places) {
  const std::optional<int64_t> digits = digits_clear_of_tie(x, places);
  return digits && *digits != 0 ? Decimal{*digits, places} : to_decimal(x);
}

bool is_negative_zero(Type type, const Scalar& x) {
  return type.is_real() && x.real == 0 && std::signbit(x.real);
}

// As many as Java shows of a double.
constexpr int32_t kMostPlaces = 340;

std::optional<string_view> format_number(Call& call, const Scalar& x, int32_t places) {
  if (places < 0) return std::nullopt;
  places = std::min(places, kMostPlaces);
  const Type type = call.site->arg_types[0];
  if (type.is_real() && !std::isfinite(x.real))
    return std::isnan(x.real) ? "NaN" : x.real < 0 ? "-∞" : "∞";
  Rounding rounding = Rounding::kHalfEven;
  const Decimal value =
      type.is_real() ? digits_for(x.real, places) : Decimal{x.integer, type.scale()};
  if (type.is_real() && value.scale > places) {
    // What prints as a tie is seldom one in binary, and there the exact value decides.
    const double rounded = parse_text_form(fmt::format("{:.{}f}", x.real, places), kDouble)->real;
    rounding = rounded > x.real ? Rounding::kCeiling : Rounding::kFloor;
  }
  std::string text = fixed_text(value, places, rounding, /*commas=*/true);
  if (is_negative_zero(type, x)) text.insert(0, "-");
  return call.arena->copy(text);
}

ExprPtr bind_format_number(const Invocation& in) {
  static constexpr ScalarFunction kFormat = scalar_function<format_number>("format_number");
  if (in.type(1) == kString) {
    throw Diagnostic(ErrorKind::kUnsupported, in.span,
                     "format_number with a pattern is not supported")
        .advise("give the number of places");
  }
  return in.call(kFormat, kString, {in.number(0), in.arg(1, kInt)});
}

// In Java, a character of four bytes counts twice.
int64_t java_length(string_view text) {
  return utf8::length(text) +
         std::ranges::count_if(text, [](uint8_t byte) { return byte >= 0xF0; });
}

std::string java_prefix(string_view text, int64_t length) {
  std::string prefix;
  while (length > 0 && !text.empty()) {
    const string_view character = utf8::take(text);
    length -= java_length(character);
    prefix += length >= 0 ? character : "?";
  }
  return prefix;
}

// Java gives a decimal an exponent if its first digit lies past the sixth place.
std::string java_text(Type type, const Scalar& value) {
  std::string text;
  if (type.scale() > 6) {
    append_padded(text, magnitude(value.integer), 1);
    if (const int64_t exponent = std::ssize(text) - 1 - type.scale(); exponent < -6) {
      if (text.size() > 1) text.insert(1, ".");
      return fmt::format("{}{}E{}", value.integer < 0 ? "-" : "", text, exponent);
    }
    text.clear();
  }
  append_text_form(text, type, value);
  return text;
}

// Spark hands Java a date, a timestamp or an interval as the integer that it is stored in.
Type formatted_as(Type type) {
  if (type == kDate || type == kMonthInterval) return kInt;
  return type == kTimestamp || type == kDayInterval ? kBigInt : type;
}

// %[argument$][flags][width][.precision]conversion
class Specifier {
 public:
  explicit Specifier(TextReader& reader) {
    TextReader ahead = reader;
    if (const auto number = ahead.number(1, 6); number && ahead.skip('$')) {
      argument = number;
      reader = ahead;
    }
    const auto flag = [&](char mark, bool& set) { return !set && (set = reader.skip(mark)); };
    while (flag('-', left_) || flag('0', zeros_) || flag(',', commas_) || flag('+', plus_)) {
    }
    if (!reader.rest().starts_with('0')) width_ = reader.number(0, 6).value_or(0);
    if (reader.skip('.')) {
      precision_ = reader.number(1, 6);
      if (!precision_) return;
    }
    if (!reader.at_end()) conversion = reader.rest().front();
    reader.skip(conversion);
  }

  // Whether sqlc has the conversion, and Java allows it the flags.
  bool is_valid() const {
    const auto is_any = [&](string_view conversions) { return conversions.contains(conversion); };
    if ((left_ && zeros_) || ((left_ || zeros_) && width_ == 0)) return false;
    return is_any("sdfxX%n") && (!zeros_ || is_any("dfxX")) &&
           (!(commas_ || plus_) || is_any("df")) && (!precision_ || is_any("sf")) &&
           (width_ == 0 || conversion != 'n');
  }

  // Nothing if the conversion is for another type.
  std::optional<std::string> convert(Type type, const Scalar& value) const {
    if (value.null) return padded(cut(conversion == 'X' ? "NULL" : "null"));
    if (conversion == 's') return padded(cut(java_text(type, value)));
    if (!type.is_number() || type.is_integer() == (conversion == 'f')) return std::nullopt;
    if (conversion == 'x' || conversion == 'X') {
      const uint64_t bits = value.integer & (~uint64_t{0} >> (64 - 8 * type.width()));
      return padded(conversion == 'x' ? fmt::format("{:x}", bits) : fmt::format("{:X}", bits),
                    zeros_);
    }
    const string_view positive = plus_ ? "+" : "";
    if (type.is_real() && !std::isfinite(value.real)) {
      return padded(fmt::format("{}{}", value.real > 0 ? positive : "", java_text(type, value)));
    }
    const int places = type.is_integer() ? 0 : static_cast<int>(precision_.value_or(6));
    const Decimal number =
        type.is_real() ? digits_for(value.real, places) : Decimal{value.integer, type.scale()};
    std::string text = fixed_text(number, places, Rounding::kHalfAwayFromZero, commas_);

    if (number.digits >= 0) text.insert(0, is_negative_zero(type, value) ? "-" : positive);
    return padded(std::move(text), zeros_);
  }

  std::string padded(std::string text, bool with_zeros = false) const {
    if (width_ == 0) return text;
    const size_t sign = with_zeros && (text.starts_with('-') || text.starts_with('+')) ? 1 : 0;
    const int64_t missing = std::max<int64_t>(width_ - java_length(text), 0);
    text.insert(left_ ? text.size() : sign, missing, with_zeros ? '0' : ' ');
    return text;
  }

  std::optional<int64_t> argument;
  char conversion = 0;

 private:
  std::string cut(std::string text) const {
    return precision_ ? java_prefix(text, *precision_) : std::move(text);
  }

  bool left_ = false;
  bool zeros_ = false;
  bool commas_ = false;
  bool plus_ = false;
  int64_t width_ = 0;
  std::optional<int64_t> precision_;
};

Checked<std::optional<string_view>> format_string(Call& call, Arguments args) {
  if (args[0].null) return std::nullopt;
  TextBuilder builder(call);
  string_view rest = args[0].text.view();
  int64_t next = 1;
  for (size_t at = rest.find('%'); at != string_view::npos; at = rest.find('%')) {
    builder.append(rest.substr(0, at));
    TextReader reader(rest.substr(at + 1));
    const Specifier specifier(reader);
    const string_view written = rest.substr(at, rest.size() - at - reader.rest().size());
    rest = reader.rest();
    if (!specifier.is_valid())
      return fail(call, "{} in the format is malformed or not supported", shown(written));
    if (specifier.conversion == '%' || specifier.conversion == 'n') {
      builder.append(specifier.padded(specifier.conversion == '%' ? "%" : "\n"));
      continue;
    }
    const int64_t i = specifier.argument ? *specifier.argument : next++;
    if (i < 1 || i >= std::ssize(args))
      return fail(call, "{} in the format has no argument", shown(written));
    const std::optional<std::string> text =
        specifier.convert(formatted_as(call.site->arg_types[i]), args[i]);
    if (!text)
      return fail(call, "{} cannot format a value of type {}", shown(written),
                  call.site->arg_types[i]);
    builder.append(*text);
  }
  builder.append(rest);
  return builder.finish();
}

ExprPtr bind_format_string(const Invocation& in) {
  static constexpr ScalarFunction kFormat =
      scalar_function<format_string>("format_string", Nulls::kPassIn);
  std::vector<ExprPtr> args = in.args;
  args[0] = in.arg(0, kString);
  return in.call(kFormat, kString, std::move(args));
}

}  // namespace

void add_formatting_functions(Registry& functions) {
  functions.section("Formatting");
  functions.add({"format_number"}, "x, places",
                "With commas between thousands, rounded half to even.", bind_format_number);
  functions.add(
      {"format_string", "printf"}, "format[, x, ...]",
      "Formats with `%s`, `%d`, `%f` and `%x`, their widths and precisions, and the flags `-0,+`. "
      "As in Spark, a date, timestamp or interval is its number of days, microseconds or months.",
      bind_format_string);
}

}  // namespace sqlc::functions
