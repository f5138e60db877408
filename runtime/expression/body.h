#pragma once

#include <fmt/format.h>

#include <array>
#include <concepts>
#include <expected>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "runtime/expression/body_names.h"
#include "runtime/expression/function.h"
#include "runtime/types/text_form.h"

// Turns a plain C++ function into a ScalarFunction. Its signature says everything:
//
//   parameters  an optional Call&, then SQL values: bool, int32_t, int64_t, double,
//               std::string_view, the structs below, or a Scalar of any type. Or else Arguments.
//   result      such a value, in std::optional if it can be NULL, in Checked if it can fail.
//
// A function that is only a little arithmetic is quicker if it is written over terms.h.
namespace sqlc::functions {

struct Date {
  int32_t days;
};
struct Timestamp {
  int64_t micros;
};
struct MonthInterval {
  int32_t months;
};
struct DayInterval {
  int64_t micros;
};
struct Binary {
  std::string_view bytes;
};
// All the arguments of a call.
using Arguments = std::span<const Scalar>;

// Rows fail without an exception, since try_cast may meet millions that do.
struct Failed {};
template <typename T>
using Checked = std::expected<T, Failed>;

[[gnu::cold]] void describe_failure(Call& call, fmt::string_view format, fmt::format_args args);
// Stores the exception in flight in call.failure.
[[gnu::cold]] void keep_exception(Call& call) noexcept;

template <typename... Args>
std::unexpected<Failed> fail(Call& call, fmt::format_string<Args...> format, Args&&... args) {
  if (!call.site->null_on_error)
    describe_failure(call, format.get(), fmt::make_format_args(args...));
  return std::unexpected(Failed{});
}

// A value in a message. It is spelled out only if the message is.
struct Shown {
  Type type;
  Scalar value;
};
inline std::string format_as(const Shown& shown) { return short_literal(shown.type, shown.value); }
inline Shown shown(std::string_view text) { return {TypeId::kString, Scalar::of_text(text)}; }

// What a constructor makes of a text, such as a pattern. It is made again only if the text changes.
template <typename Compiled>
Compiled& compiled(Call& call, std::string_view text) {
  struct Kept {
    explicit Kept(std::string_view source) : text(source), value(text) {}
    std::string text;
    Compiled value;
  };
  auto* kept = std::any_cast<std::shared_ptr<Kept>>(&call.cache);
  if (kept == nullptr || (*kept)->text != text) [[unlikely]] {
    kept = &call.cache.emplace<std::shared_ptr<Kept>>(std::make_shared<Kept>(text));
  }
  return (*kept)->value;
}

[[noreturn]] void throw_text_too_long();
// Throws a `limit` Diagnostic if no string may be that long.
inline void check_text_size(size_t bytes) {
  constexpr size_t kLongestText = size_t{1} << 30U;
  if (bytes > kLongestText) throw_text_too_long();
}
// Room for a text result, after that check.
std::span<char> allocate_text(Call& call, size_t bytes);

// Builds a text result whose size is not known beforehand. A thread has one at a time.
class TextBuilder {
 public:
  explicit TextBuilder(Call& call);

  void append(std::string_view piece) {
    check_text_size(text_->size() + piece.size());
    if (!piece.empty()) *text_ += piece;
  }
  // For appending a bounded amount.
  std::string& text() { return *text_; }
  std::string_view finish() const { return arena_->copy(*text_); }

 private:
  Arena* arena_;
  std::string* text_;
};

namespace detail {

// kNull stands for any type.
template <typename T>
constexpr TypeId kTypeOf = TypeId::kNull;
template <>
inline constexpr TypeId kTypeOf<bool> = TypeId::kBoolean;
template <>
inline constexpr TypeId kTypeOf<int32_t> = TypeId::kInt;
template <>
inline constexpr TypeId kTypeOf<int64_t> = TypeId::kBigInt;
template <>
inline constexpr TypeId kTypeOf<double> = TypeId::kDouble;
template <>
inline constexpr TypeId kTypeOf<std::string_view> = TypeId::kString;
template <>
inline constexpr TypeId kTypeOf<Binary> = TypeId::kBinary;
template <>
inline constexpr TypeId kTypeOf<Date> = TypeId::kDate;
template <>
inline constexpr TypeId kTypeOf<Timestamp> = TypeId::kTimestamp;
template <>
inline constexpr TypeId kTypeOf<MonthInterval> = TypeId::kMonthInterval;
template <>
inline constexpr TypeId kTypeOf<DayInterval> = TypeId::kDayInterval;
template <typename T>
constexpr TypeId kTypeOf<std::optional<T>> = kTypeOf<T>;
template <typename T>
constexpr TypeId kTypeOf<Checked<T>> = kTypeOf<T>;

template <typename T>
constexpr bool kCanFail = false;
template <typename T>
constexpr bool kCanFail<Checked<T>> = true;

template <typename T>
constexpr bool kCanBeNull = false;
template <typename T>
constexpr bool kCanBeNull<std::optional<T>> = true;
template <typename T>
constexpr bool kCanBeNull<Checked<T>> = kCanBeNull<T>;

// A Scalar is not copied: loading it whole, just after it was stored in parts, stalls the
// processor.
template <typename T>
std::conditional_t<std::same_as<T, Scalar>, const Scalar&, T> read(const Call& call,
                                                                   const Scalar* arg) {
  constexpr Type kType = kTypeOf<T>;
  if constexpr (std::same_as<T, Arguments>) {
    return {arg, call.site->arg_types.size()};
  } else if constexpr (std::same_as<T, Scalar>) {
    return *arg;
  } else if constexpr (kType.is_text()) {
    return T{arg->text.view()};
  } else if constexpr (kType.is_real()) {
    return arg->real;
  } else if constexpr (std::integral<T>) {
    return static_cast<T>(arg->integer);
  } else {
    return T{static_cast<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>(arg->integer)};
  }
}

template <typename T>
bool write(const T& value, Scalar& result) {
  if constexpr (kCanFail<T>) {
    return value.has_value() && write(*value, result);
  } else if constexpr (kCanBeNull<T>) {
    if (value) return write(*value, result);
    result = Scalar{};
  } else if constexpr (std::same_as<T, Scalar>) {
    result = value;
  } else if constexpr (std::same_as<T, std::string_view>) {
    result = Scalar::of_text(value);
  } else if constexpr (std::same_as<T, double>) {
    result = Scalar::of_real(value);
  } else if constexpr (std::is_class_v<T>) {
    const auto& [member] = value;
    return write(member, result);
  } else {
    result = Scalar::of_integer(value);
  }
  return true;
}

template <typename Function>
struct Signature;

template <typename R, typename... Args>
struct Signature<R (*)(Args...)> {
  using Result = R;
  static constexpr std::array<Type, sizeof...(Args)> kParameters = {kTypeOf<std::decay_t<Args>>...};

  template <auto Function>
  static constexpr std::nullptr_t kFormula = nullptr;

  template <auto Function>
  static bool body(Call& call, [[maybe_unused]] const Scalar* args, Scalar& result) noexcept {
    static_cast<void>(&kNamed<Function>);
    try {
      return [&]<size_t... I>(std::index_sequence<I...>) {
        if constexpr (std::invocable<decltype(Function), Args...>) {
          return write(Function(read<std::decay_t<Args>>(call, args + I)...), result);
        } else {
          return write(Function(call, read<std::decay_t<Args>>(call, args + I)...), result);
        }
      }(std::index_sequence_for<Args...>{});
    } catch (...) {
      keep_exception(call);
      return false;
    }
  }

  template <auto Function>
  static inline const NamedBody kNamed{typeid(BodyTag<void, Function>), ScalarBody{body<Function>}};
};

template <typename R, typename... Args>
struct Signature<R (*)(Call&, Args...)> : Signature<R (*)(Args...)> {};

}  // namespace detail

template <auto Function>
constexpr ScalarBody kBody = detail::Signature<decltype(Function)>::template body<Function>;

enum class Nulls : uint8_t { kPropagate, kPassIn };

template <auto Function>
constexpr ScalarFunction scalar_function(std::string_view name, Nulls nulls = Nulls::kPropagate) {
  using Signature = detail::Signature<decltype(Function)>;
  using Result = Signature::Result;
  return {.name = name,
          .body = kBody<Function>,
          .takes_nulls = nulls == Nulls::kPassIn,
          .may_return_null = detail::kCanBeNull<Result>,
          .can_fail = detail::kCanFail<Result>,
          .formula = Signature::template kFormula<Function>};
}

}  // namespace sqlc::functions
