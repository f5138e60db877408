#include "runtime/io/text/csv_quoting.h"

#include <absl/strings/ascii.h>

#include <array>
#include <cstdint>

#include "runtime/io/text/text_typing.h"

namespace sqlc::csv {
namespace {

enum : uint8_t { kSyntax = 1, kDigit = 2, kOther = 4 };

constexpr auto kClasses = [] {
  std::array<uint8_t, 256> classes{};
  classes.fill(kOther);
  for (const char sign : std::string_view("\",;|\t\r\n")) classes[sign] = kSyntax;
  for (char digit = '0'; digit <= '9'; ++digit) classes[digit] = kDigit;
  return classes;
}();

uint8_t classes_in(std::string_view text) {
  uint8_t classes = 0;
  for (const unsigned char byte : text) classes |= kClasses[byte];
  return classes;
}

// Words that are values: true, false, NaN and infinities.
bool may_be_value_word(std::string_view text) {
  constexpr size_t kLongest = 11;
  return text.size() <= kLongest && std::string_view("eEnNyf").contains(text.back()) &&
         text.size() >= 3;
}

}  // namespace

bool has_needless_quotes(std::string_view text) {
  return !text.empty() && (classes_in(text) & kSyntax) == 0;
}

bool is_plain(std::string_view text) {
  const uint8_t classes = classes_in(text);
  if (text.empty() || (classes & kSyntax) != 0 || classes == kDigit) return false;
  if (absl::ascii_isspace(text.front()) || absl::ascii_isspace(text.back())) return false;
  if (text.starts_with(kByteOrderMark) || text.starts_with("sep=")) return false;
  const bool may_be_typed = (classes & kDigit) != 0 || may_be_value_word(text) || text[0] == '\\';
  return !may_be_typed || !looks_typed(text);
}

}  // namespace sqlc::csv
