#include "runtime/functions/scalar/text_kernels.h"

#include <gmock/gmock.h>

#include <array>
#include <string>

#include "runtime/types/utf8.h"
#include "runtime/types/valid_utf8.h"
#include "tests/seeded.h"

namespace sqlc::functions {
namespace {

TEST(TextKernels, CountAndValidateAsPlainCodeDoes) {
  constexpr auto kCharacters =
      std::to_array<std::string_view>({"a", "spaces and more ASCII", "\u0080", "\u07FF", "\u0800",
                                       "\uD7FF", "\U00010000", "\U0010FFFF"});
  constexpr auto kFaults = std::to_array<std::string_view>(
      {"", "\x80", "\xC3", "\xE2\x82", "\xF0\x9F\x99", "\xC1\xBF", "\xE0\x9F\xBF", "\xED\xA0\x80",
       "\xF0\x8F\xBF\xBF", "\xF4\x90\x80\x80", "\xF5\x80\x80\x80", "\xFF"});
  auto random = seeded(1);
  const auto valid_text = [&] {
    std::string text;
    for (uint64_t count = random() % 4 * (random() % 12); count > 0; --count)
      text += kCharacters[random() % kCharacters.size()];
    return text;
  };
  for (int round = 0; round < 20'000; ++round) {
    const std::string text =
        valid_text() + std::string(kFaults[round % kFaults.size()]) + valid_text();
    ASSERT_EQ(is_well_formed(text), is_utf8(text)) << testing::PrintToString(text);
    ASSERT_EQ(count_characters(text), utf8::length(text)) << testing::PrintToString(text);
  }
}

}  // namespace
}  // namespace sqlc::functions
