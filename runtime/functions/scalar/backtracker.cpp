#include "runtime/functions/scalar/backtracker.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "runtime/functions/scalar/text_kernels.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;

// Together they bound the work of a search, so time stays linear in the text.
constexpr size_t kLongestText = 1024;
constexpr uint32_t kMostBacktracks = 2000;

// In searches. A slow one may only have been interrupted.
constexpr int64_t kLongestRest = 20'000;

template <typename T, auto Free>
using Owned = std::unique_ptr<T, decltype([](T* owned) { Free(owned); })>;

bool may_match_nothing(string_view group) {
  const RE2 alone(group, RE2::Quiet);
  return !alone.ok() || group.contains("\\b") || RE2::FullMatch("", alone);
}

// They differ in Unicode's version, in where \B holds, in odd braces, and in when a loop that
// consumes nothing ends.
bool is_matched_alike(string_view pattern) {
  static const RE2 odd(R"(\\[pPB]|\{[ \t,]|\{[0-9,]+[ \t])");
  static const RE2 atom(R"((?s)\\.|\[\^?\]?(?:\\.|\[:\^?[a-z]+:\]|[^\]])*\]|.)");
  if (RE2::PartialMatch(pattern, odd)) return false;
  std::vector<const char*> open_groups;
  for (string_view rest = pattern; !rest.empty();) {
    const char* begin = rest.data();
    if (!RE2::Consume(&rest, atom)) return false;
    if (*begin == '(') open_groups.push_back(begin);
    if (*begin != ')') continue;
    if (open_groups.empty()) return false;
    const bool is_loop = !rest.empty() && string_view("*+{").contains(rest.front());
    if (is_loop && may_match_nothing({open_groups.back(), rest.begin()})) return false;
    open_groups.pop_back();
  }
  return true;
}

}  // namespace

struct Backtracker::Code {
  Owned<pcre2_code, pcre2_code_free> pattern;
  Owned<pcre2_match_data, pcre2_match_data_free> match;
  Owned<pcre2_match_context, pcre2_match_context_free> limits{pcre2_match_context_create(nullptr)};
};

std::unique_ptr<Backtracker> Backtracker::of(string_view pattern) {
  constexpr size_t kLongestPattern = 1024;
  if (pattern.size() > kLongestPattern || !is_matched_alike(pattern)) return nullptr;
  auto code = std::make_unique<Code>();
  int error = 0;
  size_t error_place = 0;
  code->pattern.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                                    PCRE2_UTF, &error, &error_place, nullptr));
  if (!code->pattern || pcre2_jit_compile(code->pattern.get(), PCRE2_JIT_COMPLETE) != 0)
    return nullptr;
  code->match.reset(pcre2_match_data_create_from_pattern(code->pattern.get(), nullptr));
  if (!code->match || !code->limits) return nullptr;
  pcre2_set_match_limit(code->limits.get(), kMostBacktracks);
  static const RE2 case_flag(R"(\(\?[a-z-]*i)");
  return std::unique_ptr<Backtracker>(
      new Backtracker(std::move(code), RE2::PartialMatch(pattern, case_flag)));
}

Backtracker::Backtracker(std::unique_ptr<Code> code, bool ignores_case)
    : code_(std::move(code)), ignores_case_(ignores_case) {}

Backtracker::~Backtracker() = default;

bool Backtracker::takes(string_view text) const {
  return text.size() <= kLongestText &&
         (ignores_case_ ? utf8::is_ascii(text) : is_well_formed(text));
}

// Some patterns stay within the limits and yet take far longer than RE2, such as .*a.*b where it
// fails. So a search is timed now and then.
int Backtracker::run(string_view text, size_t from) {
  constexpr uint64_t kTimedOneIn = 64;
  const auto match = [&] {
    return pcre2_jit_match(code_->pattern.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                           text.size(), from, 0, code_->match.get(), code_->limits.get());
  };
  if (++searches_ % kTimedOneIn != 0) return match();
  const auto start = std::chrono::steady_clock::now();
  const int result = match();
  const int64_t nanos = (std::chrono::steady_clock::now() - start) / std::chrono::nanoseconds(1);
  const auto nanos_of_re2 = static_cast<int64_t>(250 + 3 * (text.size() - from));
  rest_ = std::clamp<int64_t>(nanos - nanos_of_re2, 0, kLongestRest);
  return result;
}

std::optional<bool> Backtracker::search(string_view text, size_t from,
                                        std::span<string_view> groups) {
  if (rest_ > 0) {
    --rest_;
    return std::nullopt;
  }
  const int found = run(text, from);
  if (found == PCRE2_ERROR_NOMATCH) return false;
  if (found <= 0) {
    rest_ = kMostBacktracks;
    return std::nullopt;
  }
  const size_t* bounds = pcre2_get_ovector_pointer(code_->match.get());
  for (size_t i = 0; i < groups.size(); ++i) {
    const bool took_part = std::cmp_less(i, found) && bounds[2 * i] != PCRE2_UNSET;
    groups[i] = took_part
                    ? string_view(text.data() + bounds[2 * i], text.data() + bounds[2 * i + 1])
                    : string_view();
  }
  return true;
}

}  // namespace sqlc::functions
