#include "runtime/interchange/arrow_format.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace sqlc {
namespace {

using enum ArrowFormat::Layout;
using Layout = ArrowFormat::Layout;

struct PlainFormat {
  std::string_view spelling;
  Layout layout;
  Type type;
  int width = 0;
  int64_t multiplier = 1;
  int64_t divisor = 1;
};

// The first format of each type is the one that results have.
constexpr auto kPlainFormats = std::to_array<PlainFormat>({
    {"n", kNull, TypeId::kNull},
    {"b", kBits, TypeId::kBoolean},
    {"c", kSigned, TypeId::kTinyInt, 1},
    {"s", kSigned, TypeId::kSmallInt, 2},
    {"i", kSigned, TypeId::kInt, 4},
    {"l", kSigned, TypeId::kBigInt, 8},
    {"C", kUnsigned, TypeId::kSmallInt, 1},
    {"S", kUnsigned, TypeId::kInt, 2},
    {"I", kUnsigned, TypeId::kBigInt, 4},
    {"L", kUnsigned, Type::decimal(20, 0), 8},
    {"_pli128", kDecimal, Type::decimal(kMaxDecimalDigits, 0), 16},  // Polars' Int128.
    {"f", kReal, TypeId::kFloat, 4},
    {"g", kReal, TypeId::kDouble, 8},
    {"e", kReal, TypeId::kFloat, 2},
    {"u", kOffsets, TypeId::kString, 4},
    {"U", kOffsets, TypeId::kString, 8},
    {"vu", kViews, TypeId::kString},
    {"z", kOffsets, TypeId::kBinary, 4},
    {"Z", kOffsets, TypeId::kBinary, 8},
    {"vz", kViews, TypeId::kBinary},
    {"tdD", kSigned, TypeId::kDate, 4},
    {"tdm", kSigned, TypeId::kDate, 8, 1, 86'400'000},
    {"tsu:", kSigned, TypeId::kTimestamp, 8},
    {"tss:", kSigned, TypeId::kTimestamp, 8, 1'000'000},
    {"tsm:", kSigned, TypeId::kTimestamp, 8, 1'000},
    {"tsn:", kSigned, TypeId::kTimestamp, 8, 1, 1'000},
    {"tDu", kSigned, TypeId::kDayInterval, 8},
    {"tDs", kSigned, TypeId::kDayInterval, 8, 1'000'000},
    {"tDm", kSigned, TypeId::kDayInterval, 8, 1'000},
    {"tDn", kSigned, TypeId::kDayInterval, 8, 1, 1'000},
    {"tts", kTimeOfDay, TypeId::kString, 4, 1'000'000},
    {"ttm", kTimeOfDay, TypeId::kString, 4, 1'000},
    {"ttu", kTimeOfDay, TypeId::kString, 8},
    {"ttn", kTimeOfDay, TypeId::kString, 8, 1, 1'000},
    {"tiM", kSigned, TypeId::kMonthInterval, 4},
    {"tiD", kDaysAndMillis, TypeId::kDayInterval, 8},
    {"tin", kMonthsDaysAndNanos, TypeId::kDayInterval, 16},
});

// Empty if a piece is no number.
std::vector<int> numbers_in(std::string_view list) {
  std::vector<int> numbers;
  for (const std::string_view piece : absl::StrSplit(list, ',')) {
    if (!absl::SimpleAtoi(piece, &numbers.emplace_back())) return {};
  }
  return numbers;
}

ArrowFormat decimal_format(const std::string& spelling) {
  std::vector<int> numbers = numbers_in(std::string_view(spelling).substr(2));
  if (numbers.size() == 2) numbers.push_back(128);
  if (numbers.size() != 3) return {spelling};
  const int scale = numbers[1];
  const int precision = std::max(numbers[0], scale);
  if (scale < 0 || precision < 1 || precision > kMaxDecimalDigits ||
      !std::ranges::contains(std::array{32, 64, 128, 256}, numbers[2])) {
    return {spelling};
  }
  return {spelling, kDecimal, Type::decimal(precision, scale), numbers[2] / 8};
}

ArrowFormat flat_format(const std::string& spelling) {
  if (spelling.starts_with("d:")) return decimal_format(spelling);
  if (spelling.starts_with("w:")) {
    const std::vector<int> width = numbers_in(std::string_view(spelling).substr(2));
    if (width.size() != 1 || width.front() < 0) return {spelling};
    return {spelling, kFixedBytes, TypeId::kBinary, width.front()};
  }
  // A timestamp's zone says only how to show it.
  const std::string name = spelling.starts_with("ts") ? spelling.substr(0, 4) : spelling;
  const auto* plain = std::ranges::find(kPlainFormats, name, &PlainFormat::spelling);
  if (plain == kPlainFormats.end()) return {spelling};
  return {spelling, plain->layout, plain->type, plain->width, plain->multiplier, plain->divisor};
}

ArrowFormat encoded_format(Layout layout, const ArrowFormat& numbers, const ArrowSchema& values) {
  ArrowFormat inner = flat_format(values.dictionary == nullptr ? values.format : "+");
  if (inner.layout == kUnsupported) return inner;
  if (numbers.layout != kSigned && numbers.layout != kUnsigned) return {numbers.spelling};
  return {
      .spelling = inner.spelling, .layout = layout, .type = inner.type, .parts = {numbers, inner}};
}

}  // namespace

ArrowFormat ArrowFormat::of(const ArrowSchema& schema) {
  ArrowFormat own = flat_format(schema.format);
  if (schema.dictionary != nullptr) return encoded_format(kDictionary, own, *schema.dictionary);
  if (own.spelling == "+r" && schema.n_children == 2) {
    return encoded_format(kRuns, flat_format(schema.children[0]->format), *schema.children[1]);
  }
  return own;
}

std::string arrow_spelling(Type type) {
  if (type.is_decimal()) return fmt::format("d:{},{}", type.precision(), type.scale());
  if (type == TypeId::kMonthInterval) return "tin";  // More libraries read it than "tiM".
  return std::string(std::ranges::find(kPlainFormats, type.id(), &PlainFormat::type)->spelling);
}

}  // namespace sqlc
