#include "runtime/io/text/parsed_column.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <type_traits>

#include "runtime/io/text/plain_values.h"
#include "runtime/io/text/spelled_bytes.h"
#include "runtime/storage/arrays.h"

namespace sqlc {
namespace {

template <typename T>
T stored_as(const Scalar& value) {
  if constexpr (std::is_same_v<T, Text>) {
    return value.text;
  } else if constexpr (std::is_same_v<T, double>) {
    return value.real;
  } else {
    return static_cast<T>(value.integer);
  }
}

[[gnu::always_inline]] inline std::optional<double> plain_real(std::string_view text) {
  const std::optional<PlainNumber> number = PlainNumber::scan(text);
  if (!number) return std::nullopt;
  if (const std::optional<double> exact = number->as_real()) return exact;
  double nearest = 0;
  fast_float::from_chars(text.begin(), text.end(), nearest);
  return nearest;
}

}  // namespace

// `plain` reads the usual spelling of a value, and may decline.
template <typename T, typename Plain>
std::expected<BatchColumn, std::string_view> ParsedColumn::parse_as(std::span<const Text> texts,
                                                                    Plain plain) {
  const size_t words = words_for_bits(texts.size());
  if (values_.size() < texts.size() * sizeof(T)) {
    values_ = Buffer(words * 64 * sizeof(T));
    validity_ = Buffer(words * sizeof(uint64_t));
  }
  auto* const values = values_.as<T>();
  auto* const validity = validity_.as<uint64_t>();
  std::fill_n(validity, words, ~uint64_t{0});
  bool has_nulls = false;
  for (size_t row = 0; row < texts.size(); ++row) {
    if (const Text text = texts[row]; text.data != nullptr) {
      if (const auto value = plain(text.view())) [[likely]] {
        values[row] = static_cast<T>(*value);
        continue;
      }
      const std::optional<Scalar> spelled = type_.parse(text.view());
      if (!spelled) return std::unexpected(text.view());
      if (!spelled->null) {
        values[row] = stored_as<T>(*spelled);
        continue;
      }
    }
    values[row] = {};
    clear_bit(validity, row);
    has_nulls = true;
  }
  return BatchColumn{values, has_nulls ? validity : nullptr};
}

std::expected<BatchColumn, std::string_view> ParsedColumn::parse(std::span<const Text> texts) {
  using std::string_view;
  const TypeId id = type_.type.id();
  if (id == TypeId::kString) {
    return parse_as<Text>(texts, [](string_view text) { return std::optional(Text::of(text)); });
  }
  if (id == TypeId::kBinary) {
    bytes_.reset();
    return parse_as<Text>(texts, [&](string_view text) -> std::optional<Text> {
      const std::optional<Scalar> spelled = type_.parse(text);
      if (!spelled || spelled->null) return std::nullopt;
      const size_t size = spelled->text.size / kSpelledByteSize;
      const std::span room(bytes_.allocate_text(size), size);
      read_spelled_bytes(spelled->text.view(), room);
      return Text::of(string_view(room));
    });
  }
  if (id == TypeId::kBoolean) {
    return parse_as<int8_t>(texts, [](string_view text) { return scan_plain_boolean(text); });
  }
  if (id == TypeId::kDate) {
    return parse_as<int32_t>(texts, [](string_view text) {
      return scan_plain_date(text).transform([](calendar::Civil day) { return to_days(day); });
    });
  }
  if (id == TypeId::kTimestamp) {
    return parse_as<int64_t>(texts, [](string_view text) { return scan_plain_timestamp(text); });
  }
  const bool has_points = type_.mark == DecimalMark::kPoint;
  if (id == TypeId::kBigInt) {
    return parse_as<int64_t>(texts, [](string_view text) {
      const std::optional<PlainNumber> number = PlainNumber::scan(text);
      return number ? number->as_integer() : std::nullopt;
    });
  }
  if (id == TypeId::kDouble) {
    return parse_as<double>(
        texts, [=](string_view text) { return has_points ? plain_real(text) : std::nullopt; });
  }
  return with_integer_type(type_.type.width(), [&]<typename T>(T) {
    return parse_as<T>(texts, [](string_view) { return std::optional<T>(); });
  });
}

}  // namespace sqlc
