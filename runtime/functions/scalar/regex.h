#pragma once

#include <re2/re2.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/functions/scalar/backtracker.h"
#include "runtime/functions/scalar/java_regex.h"
#include "runtime/functions/scalar/marked_text.h"

namespace sqlc::functions {

// A regular expression of Java's, and its latest match.
class Regex {
 public:
  // Throws a Diagnostic if it is malformed or not supported.
  explicit Regex(std::string_view java);

  int group_count() const { return static_cast<int>(groups_.size()) - 1; }
  std::optional<int> group_named(std::string_view name) const;

  bool occurs_in(std::string_view text);
  // These find the groups up to `last_group`, since fewer are quicker.
  bool find(std::string_view text, int last_group);
  bool find_next(int last_group);

  // Empty if the group took no part in the match.
  std::string_view group(int number) const {
    return groups_[number].empty() ? "" : groups_[number];
  }
  size_t match_begin() const { return groups_[0].data() - text_.data(); }
  size_t match_end() const { return match_begin() + groups_[0].size(); }

 private:
  struct Program {
    Program(std::string_view java, Subject subject);

    Re2Pattern pattern;
    RE2 regex;
  };

  const Program& plain() const { return *programs_.front(); }
  Subject subject_of(std::string_view text) const;
  void start(std::string_view text);
  std::optional<bool> match_by_backtracking(int groups);
  bool match_plain(int groups);
  bool match_marked(int groups);
  bool search(std::string_view text, RE2::Anchor anchor, int groups);

  std::string java_;
  std::string prefix_;                              // Every match begins with it.
  std::string opening_;                             // Every text with a match begins with it.
  std::array<std::optional<Program>, 4> programs_;  // By Subject, from its first use on.
  std::unique_ptr<Backtracker> backtracker_;        // For plain texts, once there have been enough.
  uint64_t searches_ = 0;

  std::string_view text_;
  Subject subject_ = Subject::kPlain;
  std::optional<bool>
      backtracks_;  // Whether the backtracker takes the text, once it has been asked.
  MarkedText marked_;
  size_t from_ = 0;  // Where the next search starts, in the text or in its marked form.
  std::vector<std::string_view> groups_;
};

}  // namespace sqlc::functions
