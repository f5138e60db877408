#include "runtime/functions/scalar/backtracker.h"

#include <gmock/gmock.h>
#include <re2/re2.h>

#include <string>
#include <vector>

#include "runtime/functions/scalar/java_regex.h"
#include "tests/seeded.h"

namespace sqlc::functions {
namespace {

using Choices = std::vector<std::string_view>;

class RandomPatterns {
 public:
  std::string pattern(int depth = 2) {
    std::string result;
    for (uint64_t count = 1 + random_() % 3; count > 0; --count) {
      if (depth > 0 && random_() % 3 == 0) {
        result += pick({"(", "(?:", "(?i:"}) + pattern(depth - 1) + ")";
      } else {
        result += pick({"a", "b", "k", "é", ".", "\\w", "\\W", "\\s", "[^a]", "[)(a-c]", "\\b",
                        "\\B", "^", "$", "\\(", "\\p{Lu}"});
      }
      result += pick({"", "", "", "", "*", "+", "?", "*?", "+?", "{2}", "{0,2}", "|"});
    }
    return result;
  }

  std::string text() {
    std::string result;
    for (uint64_t count = random_() % 8; count > 0; --count)
      result += pick({"a", "a", "b", "A", "k", " ", "\n", "(", "é", "\u212A", "\xED\xA0\x80"});
    return result;
  }

 private:
  std::string pick(const Choices& choices) {
    return std::string(choices[random_() % choices.size()]);
  }

  std::mt19937_64 random_ = seeded(1);
};

TEST(Backtracker, FindsWhatRe2Finds) {
  RandomPatterns random;
  int compared = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string pattern = Re2Pattern(random.pattern(), Subject::kPlain).text;
    const RE2 regex(pattern, RE2::Quiet);
    const auto backtracker = regex.ok() ? Backtracker::of(pattern) : nullptr;
    for (int trial = 0; backtracker && trial < 20; ++trial) {
      const std::string text = random.text();
      const size_t from = text.starts_with('a') ? trial % 2 : 0;
      Choices found(regex.NumberOfCapturingGroups() + 1);
      Choices expected(found.size());
      const auto matches =
          backtracker->takes(text) ? backtracker->search(text, from, found) : std::nullopt;
      if (!matches) continue;
      ++compared;
      ASSERT_EQ(*matches, regex.Match(text, from, text.size(), RE2::UNANCHORED, expected.data(),
                                      std::ssize(expected)))
          << pattern << " in " << text;
      if (!*matches) continue;
      ASSERT_EQ(found, expected) << pattern << " in " << text;
      ASSERT_EQ(found[0].data(), expected[0].data()) << pattern << " in " << text;
    }
  }
  EXPECT_GT(compared, 10'000);
}

TEST(Backtracker, DeclinesWhatWouldTakeLong) {
  const auto backtracker = Backtracker::of("^(a|aa)+$");
  ASSERT_NE(backtracker, nullptr);
  EXPECT_EQ(backtracker->search("aaa", 0, {}), true);
  EXPECT_EQ(backtracker->search(std::string(100, 'a') + "!", 0, {}), std::nullopt);
  EXPECT_FALSE(backtracker->takes(std::string(100'000, 'a')));
}

}  // namespace
}  // namespace sqlc::functions
