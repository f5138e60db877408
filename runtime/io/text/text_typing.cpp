#include "runtime/io/text/text_typing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "runtime/io/text/plain_values.h"
#include "runtime/io/text/spelled_bytes.h"
#include "runtime/io/text/spelled_dates.h"
#include "runtime/types/calendar.h"
#include "runtime/types/text_form.h"
#include "runtime/types/type_name.h"

namespace sqlc {
namespace {

constexpr int kExactDigits = std::numeric_limits<double>::digits10;
constexpr int kMostDoubleDigits = std::numeric_limits<double>::max_digits10;

template <typename T>
std::optional<T> parse_plain(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true")) return true;
  if (absl::EqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

// A number, spelled again without groups and with a point.
class SpelledNumber {
 public:
  // False also for what only looks like a number, and would lose by being read as one.
  bool scan(std::string_view text, DecimalMark mark) {
    if (text.empty() || text.size() > plain_.size()) return false;
    rest_ = text;
    accounting = rest_.ends_with('-') || (rest_.ends_with(')') && skip('('));
    if (accounting) rest_.remove_suffix(1);
    const bool plus = !accounting && skip('+');
    if (accounting || (!plus && (skip('-') || skip(kMinusSign)))) put('-');
    if (!accounting && std::ranges::contains(kNotFinite, rest_)) {
      for (const char letter : rest_) put(letter);
      return needs_double = true;
    }
    if (!scan_whole_part(mark == DecimalMark::kPoint ? ',' : '.')) return false;
    marked = skip(mark == DecimalMark::kPoint ? '.' : ',');
    if (marked) {
      put('.');
      fraction_digits = copy_digits();
    }
    if (marked ? fraction_digits == 0 : whole_digits == 0) return false;
    if (whole_digits == 1 && zero_first_) whole_digits = 0;
    if (skip('e') || skip('E')) return scan_exponent();
    constexpr int kTelephoneDigits = 8;
    return rest_.empty() && !(plus && !marked && !grouped && whole_digits >= kTelephoneDigits);
  }

  std::string_view plain() const { return {plain_.data(), size_}; }

  int whole_digits = 0;
  int fraction_digits = 0;
  bool marked = false;
  bool grouped = false;
  bool spaced = false;
  bool accounting = false;
  bool needs_double = false;

 private:
  static constexpr std::array<std::string_view, 5> kNotFinite = {"NaN", "nan", "Infinity", "Inf",
                                                                 "inf"};

  static constexpr std::string_view kMinusSign = "\u2212";

  void put(char character) { plain_[size_++] = character; }

  bool skip(char sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool skip(std::string_view sign) { return absl::ConsumePrefix(&rest_, sign); }

  bool skip_space() {
    const bool found = skip(' ') || skip("\u00A0") || skip("\u202F");
    spaced |= found;
    return found;
  }

  int copy_digits() {
    int count = 0;
    for (; !rest_.empty() && absl::ascii_isdigit(rest_.front()); rest_.remove_prefix(1), ++count) {
      put(rest_.front());
    }
    return count;
  }

  bool scan_whole_part(char group_sign) {
    zero_first_ = rest_.starts_with('0');
    whole_digits = copy_digits();
    const bool may_group = whole_digits >= 1 && whole_digits <= 3;
    while (may_group && (skip(group_sign) || skip_space())) {
      if (copy_digits() != 3) return false;
      whole_digits += 3;
      grouped = true;
    }
    return !zero_first_ || whole_digits == 1;
  }

  bool scan_exponent() {
    put('e');
    if (!skip('+') && skip('-')) put('-');
    needs_double = true;
    return copy_digits() > 0 && rest_.empty() && parse_plain<double>(plain()).has_value();
  }

  std::string_view rest_;
  bool zero_first_ = false;
  std::array<char, 80> plain_;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  size_t size_ = 0;
};

// From the first digit that is not 0 to the last.
int significant_digits(std::string_view plain) {
  constexpr std::string_view kNonZero = "123456789";
  const size_t first = plain.find_first_of(kNonZero);
  if (first == std::string_view::npos) return 0;
  const std::string_view digits = plain.substr(first, plain.find_last_of(kNonZero) + 1 - first);
  return static_cast<int>(std::ranges::count_if(digits, absl::ascii_isdigit));
}

// A DOUBLE holds any 15 digits, and up to 17 if they were printed from one.
bool survives_as_double(const SpelledNumber& number) {
  const int digits = significant_digits(number.plain());
  if (digits <= kExactDigits || digits > kMostDoubleDigits) return digits <= kExactDigits;
  std::array<char, 96> printed;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const auto [end, error] =
      std::to_chars(printed.begin(), printed.end(), *parse_plain<double>(number.plain()),
                    std::chars_format::fixed, number.fraction_digits);
  return error == std::errc() && std::string_view(printed.begin(), end) == number.plain();
}

std::optional<Scalar> parse_plain_number(std::string_view text, Type type) {
  if (type == TypeId::kBigInt) return parse_plain<int64_t>(text).transform(Scalar::of_integer);
  if (type == TypeId::kDouble) return parse_plain<double>(text).transform(Scalar::of_real);
  return parse_text_form(text, type);
}

// The one of two readings that is left, or else the one that convention settles on.
template <typename Reading>
std::optional<Reading> choose(bool first, bool second, bool differ,
                              std::optional<Reading> settled) {
  if (first && second && differ) return settled;
  if (!first && !second) return std::nullopt;
  return static_cast<Reading>(first ? 0 : 1);
}

}  // namespace

std::optional<Scalar> TextType::parse(std::string_view text) const {
  if (type == TypeId::kString) return Scalar::of_text(text);
  text = absl::StripAsciiWhitespace(text);
  if (text.empty()) return Scalar{};
  if (type == TypeId::kBoolean) return parse_boolean(text).transform(Scalar::of_integer);
  if (type.is_interval()) return parse_text_form(text, type);
  if (type == TypeId::kBinary)
    return spells_bytes(text) ? parse_text_form(text, type) : std::nullopt;
  if (!type.is_number()) {
    const int64_t unit = type == TypeId::kDate ? calendar::kMicrosPerDay : 1;
    return parse_spelled_date(text, order).transform([unit](SpelledDate date) {
      return Scalar::of_integer(date.micros / unit);
    });
  }
  if (mark == DecimalMark::kPoint) {
    if (const auto value = parse_plain_number(text, type)) return value;
  }
  SpelledNumber number;
  return number.scan(text, mark) ? parse_plain_number(number.plain(), type) : std::nullopt;
}

void TextEvidence::Numbers::add(std::string_view text, DecimalMark mark) {
  SpelledNumber number;
  possible = possible && number.scan(text, mark);
  if (!possible) return;
  marked |= number.marked;
  grouped |= number.grouped;
  spaced |= number.spaced;
  accounting |= number.accounting;
  usual |= !number.accounting;
  needs_double |= number.needs_double;
  whole_digits = std::max(whole_digits, number.whole_digits);
  fraction_digits = std::max(fraction_digits, number.fraction_digits);

  if (number.whole_digits + number.fraction_digits <= kExactDigits || number.needs_double) return;
  beyond_double =
      beyond_double || number.whole_digits > kExactDigits || !survives_as_double(number);
  const std::optional<int64_t> whole = parse_plain<int64_t>(number.plain());
  beyond_bigint |= !whole;
  needs_bigint |= whole && static_cast<Int128>(static_cast<double>(*whole)) != *whole;
  overlong = overlong || significant_digits(number.plain()) > kMostDoubleDigits;
}

void TextEvidence::Numbers::merge(const Numbers& other) {
  possible &= other.possible;
  marked |= other.marked;
  grouped |= other.grouped;
  spaced |= other.spaced;
  accounting |= other.accounting;
  usual |= other.usual;
  beyond_bigint |= other.beyond_bigint;
  beyond_double |= other.beyond_double;
  needs_bigint |= other.needs_bigint;
  overlong |= other.overlong;
  needs_double |= other.needs_double;
  whole_digits = std::max(whole_digits, other.whole_digits);
  fraction_digits = std::max(fraction_digits, other.fraction_digits);
}

Type TextEvidence::Numbers::type() const {
  if (needs_double && (needs_bigint || overlong)) return TypeId::kString;
  if (needs_double || (marked && !beyond_double)) return TypeId::kDouble;
  if (!marked && !beyond_bigint) return TypeId::kBigInt;
  if (whole_digits + fraction_digits > kMaxDecimalDigits) return TypeId::kString;
  const int digits = std::min(std::max(whole_digits, 1) + fraction_digits, kMaxDecimalDigits);
  return Type::decimal(digits, fraction_digits);
}

[[gnu::always_inline]] inline bool TextEvidence::Numbers::cover(const PlainNumber& number) const {
  if (number.whole_digits > whole_digits || number.fraction_digits > fraction_digits) return false;
  if (number.whole_digits + number.fraction_digits <= kExactDigits) [[likely]]
    return true;
  if (!overlong && number.whole_digits + number.fraction_digits > kMostDoubleDigits) return false;
  if (number.fraction_digits > 0) {
    return beyond_bigint && (beyond_double || (number.whole_digits <= kExactDigits &&
                                               number.surely_survives_as_double()));
  }
  return beyond_double && (beyond_bigint || number.as_integer().has_value()) &&
         (needs_bigint || number.digits() <= PlainNumber::kLargestExact);
}

// How many of the first texts would change nothing, as far as a quick look tells. After a few
// values that is true of nearly all.
size_t TextEvidence::count_covered(std::span<const Text> texts) const {
  const auto count_while = [&](auto is_covered) {
    size_t count = 0;
    while (count < texts.size() &&
           (texts[count].data == nullptr || is_covered(texts[count].view())))
      ++count;
    return count;
  };
  if (!has_values_) return count_while([](std::string_view) { return false; });
  if (booleans_) return count_while([](std::string_view text) { return scan_plain_boolean(text); });
  if (dates_[0] || dates_[1]) {
    return count_while([has_times = has_times_](std::string_view text) {
      return scan_plain_date(text) || (has_times && scan_plain_timestamp(text));
    });
  }
  const Numbers& point = numbers_[std::to_underlying(DecimalMark::kPoint)];
  const Numbers& comma = numbers_[std::to_underlying(DecimalMark::kComma)];
  if (!(point.possible ? point : comma).usual) return 0;
  return count_while([point, comma](std::string_view text) {
    const std::optional<PlainNumber> number = PlainNumber::scan(text);
    if (!number || (point.possible && !point.cover(*number))) return false;
    if (!comma.possible) return true;
    if (number->fraction_digits == 0) return comma.cover(*number);
    // The point of 1.234 may group thousands.
    return comma.grouped && number->fraction_digits == 3 && number->whole_digits > 0 &&
           number->whole_digits <= std::min(3, comma.whole_digits - 3);
  });
}

void TextEvidence::add_all(std::span<const Text> texts) {
  while (!is_text()) {
    texts = texts.subspan(count_covered(texts));
    if (texts.empty()) return;
    add(texts.front().view());
    texts = texts.subspan(1);
  }
}

void TextEvidence::add_evident(Type type) {
  if (type == TypeId::kNull) return;
  evident_ = evident_ == TypeId::kNull || evident_ == type ? type : TypeId::kString;
}

void TextEvidence::add_text() {
  evident_ = TypeId::kString;
  has_values_ = true;
  booleans_ = numbers_[0].possible = numbers_[1].possible = false;
  dates_ = {};
}

void TextEvidence::add(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.empty()) return;
  has_values_ = true;
  if (evident_ != TypeId::kString) add_evident(evident_type(text));
  booleans_ = booleans_ && parse_boolean(text).has_value();
  for (const DecimalMark mark : {DecimalMark::kPoint, DecimalMark::kComma}) {
    numbers_[std::to_underlying(mark)].add(text, mark);
  }
  if (!dates_[0] && !dates_[1]) return;
  const auto day_first = parse_spelled_date(text, DateOrder::kDayFirst);
  const auto month_first = parse_spelled_date(text, DateOrder::kMonthFirst);
  dates_[0] &= day_first.has_value();
  dates_[1] &= month_first.has_value();
  order_matters_ |= day_first != month_first;
  has_times_ |= (day_first && day_first->has_time) || (month_first && month_first->has_time);
  beyond_timestamp_ |= day_first && !Range::of_width(sizeof(int64_t)).contains(day_first->micros);
}

void TextEvidence::merge(const TextEvidence& other) {
  has_values_ |= other.has_values_;
  booleans_ &= other.booleans_;
  add_evident(other.evident_);
  for (size_t reading = 0; reading < 2; ++reading) {
    numbers_[reading].merge(other.numbers_[reading]);
    dates_[reading] &= other.dates_[reading];
  }
  order_matters_ |= other.order_matters_;
  has_times_ |= other.has_times_;
  beyond_timestamp_ |= other.beyond_timestamp_;
}

bool TextEvidence::is_text() const {
  return evident_ == TypeId::kString && !booleans_ && !numbers_[0].possible &&
         !numbers_[1].possible && !dates_[0] && !dates_[1];
}

Conventions TextEvidence::proven() const {
  const auto& [point, comma] = numbers_;
  Conventions proven;
  if (point.possible && point.marked && !comma.possible) proven.mark = DecimalMark::kPoint;
  if (comma.possible && comma.marked && !point.possible) proven.mark = DecimalMark::kComma;
  if (dates_[0] != dates_[1]) proven.order = choose<DateOrder>(dates_[0], dates_[1], true, {});
  return proven;
}

TextType TextEvidence::conclude(Conventions conventions) const {
  if (!has_values_ || (has_times_ && beyond_timestamp_)) return {};
  if (booleans_) return {TypeId::kBoolean};
  if (evident_ != TypeId::kString) return {evident_};
  if (const auto order = choose(dates_[0], dates_[1], order_matters_, conventions.order)) {
    return {.type = has_times_ ? TypeId::kTimestamp : TypeId::kDate, .order = *order};
  }
  const auto& [point, comma] = numbers_;
  // Dots alone, as in 192.168.100.200, are too little to show that they group digits.
  const bool by_comma = comma.possible && (comma.marked || conventions.mark == DecimalMark::kComma);
  const auto mark = choose(point.possible, by_comma || (comma.possible && point.possible),
                           point.marked || point.grouped, conventions.mark);
  if (!mark) return {};
  const Numbers& numbers = numbers_[std::to_underlying(*mark)];
  // Spaces alone, as in 123 456 789, are as likely to be in a code.
  if (numbers.spaced && !numbers.marked && *mark != DecimalMark::kComma) return {};
  // (1) and 2- are as likely to be notes or grades, unless they stand among amounts.
  if (numbers.accounting && !(numbers.usual && (numbers.marked || numbers.grouped))) return {};
  return {.type = numbers.type(), .mark = *mark};
}

Type evident_type(std::string_view text) {
  if (text.starts_with('\\') && spells_bytes(text)) return TypeId::kBinary;
  const auto type = text.starts_with("INTERVAL '") ? interval_type_in(text) : std::nullopt;
  return type && parse_text_form(text, *type) ? *type : TypeId::kString;
}

bool looks_typed(std::string_view text) {
  TextEvidence evidence;
  evidence.add(text);
  return evidence.has_values() && !evidence.is_text();
}

}  // namespace sqlc
