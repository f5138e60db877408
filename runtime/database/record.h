#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/types/type.h"

// The small files of a stored database, as docs/storage.md describes them. A struct lists its
// members once, for both directions, in a function `transfer(archive, value)`.
namespace sqlc::database {

// Whatever changes what a file means needs a new version, and the older ones must stay readable.
inline constexpr uint32_t kFormatVersion = 3;

[[noreturn]] void throw_damaged(std::string_view path, std::string_view why);

class RecordWriter {
 public:
  explicit RecordWriter(std::string_view magic);

  template <typename... Values>
  void operator()(Values&... values) {
    (put(values), ...);
  }

  static uint32_t version() { return kFormatVersion; }
  // The whole file.
  std::string finish() &&;

 private:
  void put_unsigned(UInt128 value);
  void put(Int128& value);
  void put(std::string& text);
  void put(Type& type);

  template <typename T>
  void put(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      put_unsigned(static_cast<UInt128>(value));
    } else {
      transfer(*this, value);
    }
  }
  template <typename T>
  void put(std::vector<T>& values) {
    put_unsigned(values.size());
    for (T& value : values) put(value);
  }
  template <typename T, size_t kSize>
  void put(std::array<T, kSize>& values) {
    for (T& value : values) put(value);
  }
  template <typename T>
  void put(std::optional<T>& value) {
    put_unsigned(value ? 1 : 0);
    if (value) put(*value);
  }

  std::string bytes_;
};

// Refuses a file that is damaged or of a newer version, by its path.
class RecordReader {
 public:
  // The path and the bytes must outlive it.
  RecordReader(std::string_view path, std::string_view bytes, std::string_view magic);

  template <typename... Values>
  void operator()(Values&... values) {
    (take(values), ...);
  }

  uint32_t version() const { return version_; }
  void finish() const { require(rest_.empty()); }
  void require(bool makes_sense) const;

 private:
  UInt128 take_unsigned(UInt128 most);
  void take(Int128& value);
  void take(std::string& text);
  void take(Type& type);

  template <typename T>
  void take(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(take_unsigned(std::numeric_limits<std::underlying_type_t<T>>::max()));
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(take_unsigned(std::numeric_limits<T>::max()));
    } else {
      transfer(*this, value);
    }
  }
  template <typename T>
  void take(std::vector<T>& values) {
    values.resize(static_cast<size_t>(take_unsigned(rest_.size())));
    for (T& value : values) take(value);
  }
  template <typename T, size_t kSize>
  void take(std::array<T, kSize>& values) {
    for (T& value : values) take(value);
  }
  template <typename T>
  void take(std::optional<T>& value) {
    if (take_unsigned(1) == 1) take(value.emplace());
  }

  std::string_view path_;
  uint32_t version_ = 0;
  std::string_view rest_;
};

// The checksum that a whole file ends with.
uint64_t checksum_in(std::string_view record);

}  // namespace sqlc::database
