#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace sqlc::functions {

// A pattern in RE2's syntax, compiled to machine code by PCRE2. On short texts that is most often
// several times as fast. But it backtracks, so it has limits, and RE2 does what it declines.
class Backtracker {
 public:
  // Null if PCRE2 might match it in another way than RE2, or cannot compile it.
  static std::unique_ptr<Backtracker> of(std::string_view pattern);
  ~Backtracker();

  // Whether it is short, and one on which the two agree.
  bool takes(std::string_view text) const;
  // As RE2::Match, for a text that it takes. Nothing if that is too much work.
  std::optional<bool> search(std::string_view text, size_t from,
                             std::span<std::string_view> groups);

 private:
  struct Code;
  Backtracker(std::unique_ptr<Code> code, bool ignores_case);

  int run(std::string_view text, size_t from);

  std::unique_ptr<Code> code_;
  bool ignores_case_;
  uint64_t searches_ = 0;
  int64_t rest_ = 0;  // The searches that it will decline, because one was slow.
};

}  // namespace sqlc::functions
