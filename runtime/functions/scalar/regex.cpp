#include "runtime/functions/scalar/regex.h"

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/body.h"
#include "runtime/functions/scalar/text_search.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;

// Some text that every match begins with.
string_view literal_prefix(string_view pattern) {
  if (pattern.contains('|')) return "";
  string_view prefix = pattern.substr(0, pattern.find_first_of("\\.[]{}()*+?^$"));
  const string_view rest = pattern.substr(prefix.size());
  // A repeat may make the last character optional, also from behind flags or an empty quotation.
  const auto follows = [&](string_view mark) { return rest.starts_with(mark); };
  if (std::ranges::any_of(std::array{"*", "?", "{", "(?", "\\Q"}, follows)) {
    prefix.remove_suffix(utf8::suffix(prefix, 1).size());
  }
  return prefix;
}

RE2::Options options_for(Subject subject) {
  RE2::Options options(RE2::Quiet);
  options.set_never_nl(subject >= Subject::kMarked);
  return options;
}

bool contains_any(string_view text, std::span<const string_view> pieces) {
  return std::ranges::any_of(pieces, [&](string_view piece) { return text.contains(piece); });
}

// After an empty match, the search moves on by a character.
size_t position_after(string_view match, string_view text) {
  const size_t begin = match.data() - text.data();
  return begin + std::max<size_t>({match.size(), utf8::prefix(text.substr(begin), 1).size(), 1});
}

}  // namespace

Regex::Program::Program(string_view java, Subject subject)
    : pattern(java, subject), regex(pattern.text, options_for(subject)) {
  if (regex.error_code() == RE2::ErrorBadPerlOp || regex.error_code() == RE2::ErrorBadEscape ||
      regex.error_code() == RE2::ErrorRepeatOp || regex.error_code() == RE2::ErrorBadNamedCapture) {
    throw Diagnostic(ErrorKind::kUnsupported, {}, "the regular expression {} is not supported: {}",
                     shown(java), regex.error())
        .advise("patterns have no lookaround, backreferences or possessive repeats");
  }
  if (!regex.ok()) {
    throw Diagnostic(ErrorKind::kRuntime, {}, "{} is not a regular expression: {}", shown(java),
                     regex.error());
  }
}

Regex::Regex(string_view java)
    : java_(java),
      prefix_(literal_prefix(java)),
      opening_(java.starts_with('^') ? literal_prefix(java.substr(1)) : "") {
  programs_.front().emplace(java, Subject::kPlain);
  groups_.resize(plain().regex.NumberOfCapturingGroups() + 1);
}

std::optional<int> Regex::group_named(string_view name) const {
  const auto& names = plain().regex.NamedCapturingGroups();
  const auto found = names.find(std::string(name));
  return found != names.end() ? std::optional(found->second) : std::nullopt;
}

bool Regex::occurs_in(string_view text) {
  if (!text.starts_with(opening_)) return false;
  start(text);
  return subject_ < Subject::kMarked ? match_plain(0) : match_marked(1);
}

bool Regex::find(string_view text, int last_group) {
  if (plain().pattern.repeats_empty_match) {
    throw Diagnostic(ErrorKind::kUnsupported, {},
                     "the regular expression {} is not supported here: it repeats a group that can "
                     "match nothing",
                     shown(java_))
        .advise("make the group take at least one character, as in (a+)*");
  }
  if (!text.starts_with(opening_)) return false;
  start(text);
  return find_next(last_group);
}

bool Regex::find_next(int last_group) {
  if (subject_ >= Subject::kMarked) return match_marked(last_group + 1);
  if (!match_plain(last_group + 1)) return false;
  from_ = position_after(groups_[0], text_);
  return true;
}

Subject Regex::subject_of(string_view text) const {
  const Re2Pattern& pattern = plain().pattern;
  const bool has_lines = pattern.has_line_start || pattern.has_line_end;
  if (!has_lines && !pattern.has_text_end) return Subject::kPlain;
  if (text.empty()) return Subject::kEmpty;
  const size_t final_break = MarkedText::final_break(text).size();
  if (final_break == 0) {
    const auto unknown_to_re2 = std::span(kLineBreaks).subspan(1);
    return has_lines && contains_any(text, unknown_to_re2) ? Subject::kMarked : Subject::kPlain;
  }
  // The marks can show only one kind of end.
  if (pattern.has_line_end && pattern.has_text_end &&
      contains_any(text.substr(0, text.size() - final_break), kLineBreaks)) {
    throw Diagnostic(ErrorKind::kUnsupported, {},
                     "the regular expression {} is not supported on lines that end with a line "
                     "break: it has both the end of a line and the end of the last line",
                     shown(java_))
        .advise(R"(write \R?\z for the latter)");
  }
  return Subject::kMarkedWithFinalBreak;
}

void Regex::start(string_view text) {
  text_ = text.empty() ? "" : text;
  from_ = 0;
  backtracks_.reset();
  subject_ = subject_of(text);
  if (subject_ == Subject::kPlain) return;
  std::optional<Program>& program = programs_[std::to_underlying(subject_)];
  if (!program) program.emplace(java_, subject_);
  using enum MarkedText::LineEnds;
  marked_.assign(text, plain().pattern.has_line_end ? kAtEachBreak : kAtFinalBreak);
}

bool Regex::search(string_view text, RE2::Anchor anchor, int groups) {
  const RE2& regex = programs_[std::to_underlying(subject_)]->regex;
  return from_ <= text.size() &&
         regex.Match(text, from_, text.size(), anchor, groups_.data(), groups);
}

std::optional<bool> Regex::match_by_backtracking(int groups) {
  constexpr uint64_t kSearchesThatRepayCompiling = 200;
  const Re2Pattern& pattern = plain().pattern;
  if (++searches_ == kSearchesThatRepayCompiling && !pattern.has_line_start &&
      !pattern.has_line_end)
    backtracker_ = Backtracker::of(pattern.text);
  if (!backtracker_) return std::nullopt;
  if (!backtracks_) backtracks_ = backtracker_->takes(text_);
  return *backtracks_ ? backtracker_->search(text_, from_, std::span(groups_).first(groups))
                      : std::nullopt;
}

bool Regex::match_plain(int groups) {
  if (!prefix_.empty()) from_ = find_text(text_, prefix_, from_);
  if (from_ > text_.size()) return false;
  if (const std::optional<bool> found = match_by_backtracking(groups)) return *found;
  // RE2 reads a match of unknown start three times: for its end, its start and its groups. The
  // prefix most often tells the start, and trying only its first place keeps the time linear.
  return (!prefix_.empty() && groups > 0 && search(text_, RE2::ANCHOR_START, groups)) ||
         search(text_, RE2::UNANCHORED, groups);
}

bool Regex::match_marked(int groups) {
  const string_view marked = marked_.text();
  const auto original = [&](const char* at) {
    return marked_.original_position(at - marked.data());
  };
  while (search(marked, RE2::UNANCHORED, groups)) {
    from_ = position_after(groups_[0], marked);
    if (!original(groups_[0].data())) continue;  // It has matched a part of a marked break.
    for (string_view& group : std::span(groups_).first(groups)) {
      if (group.data() == nullptr) continue;
      const size_t begin = *original(group.data());
      group = text_.substr(begin, *original(group.data() + group.size()) - begin);
    }
    return true;
  }
  return false;
}

}  // namespace sqlc::functions
