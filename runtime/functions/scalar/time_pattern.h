#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/types/type.h"

namespace sqlc::functions {

// A layout of dates and times in Java's letters, such as yyyy-MM-dd.
class TimePattern {
 public:
  // A run of one letter, a bracket around an optional part, or else literal text.
  struct Field {
    char letter = 0;
    int count = 0;
    bool numeric = false;
    std::string text;
  };

  // Throws a Diagnostic if the pattern is not valid.
  explicit TimePattern(std::string_view pattern);

  bool shows_time_of_day() const;
  // Writes at most most_bytes(), and returns the end.
  char* format(char* out, int64_t micros) const;
  size_t most_bytes() const { return most_bytes_; }
  // Microseconds since 1970, which may be beyond a TIMESTAMP.
  std::optional<Int128> parse(std::string_view text) const;

 private:
  std::vector<Field> fields_;
  size_t most_bytes_ = 0;
};

// The same, from the % codes of C's strftime.
struct PercentTimePattern : TimePattern {
  explicit PercentTimePattern(std::string_view pattern);
};

}  // namespace sqlc::functions
