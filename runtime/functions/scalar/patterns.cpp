#include <algorithm>
#include <cstring>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/like_pattern.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/letter_case.h"
#include "runtime/functions/scalar/regex.h"
#include "runtime/functions/scalar/text_search.h"
#include "runtime/types/text_reader.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;
constexpr size_t kNowhere = string_view::npos;

[[noreturn]] void reject_escape(string_view pattern) {
  throw Diagnostic(ErrorKind::kRuntime, {},
                   "in the LIKE pattern {}, the escape character must precede %, _ or itself",
                   shown(pattern));
}

// The pieces between a pattern's % signs each have a fixed number of characters, so taking the
// first match of each is right and nothing backtracks.
class LikePattern {
 public:
  explicit LikePattern(string_view pattern) {
    auto pieces = parse_like(pattern);
    if (!pieces) reject_escape(pattern);
    pieces_ = *std::move(pieces);
    if (std::ranges::any_of(pieces_, [](const LikePiece& piece) { return piece.size() > 1; }))
      return;
    for (size_t i = 1; i + 1 < pieces_.size(); ++i) inner_.push_back(pieces_[i].front());
    plain_ = {.prefix = pieces_.front().front(), .inner = inner_, .exact = pieces_.size() == 1};
    if (!plain_->exact) plain_->suffix = pieces_.back().front();
  }
  LikePattern(const LikePattern&) = delete;

  bool matches(string_view text) const {
    if (plain_) return kernels_.matches(text.data(), text.size(), *plain_);
    if (!consume_prefix(pieces_.front(), text)) return false;
    if (pieces_.size() == 1) return text.empty();
    return consume_suffix(pieces_.back(), text) &&
           std::all_of(pieces_.begin() + 1, pieces_.end() - 1,
                       [&](const LikePiece& piece) { return consume_through(piece, text); });
  }

  const std::vector<LikePiece>& pieces() const { return pieces_; }

 private:
  static bool consume_prefix(const LikePiece& piece, string_view& text) {
    for (const std::string& literal : piece) {
      if (&literal != &piece.front() && utf8::take(text).empty()) return false;
      if (!text.starts_with(literal)) return false;
      text.remove_prefix(literal.size());
    }
    return true;
  }

  static bool consume_suffix(const LikePiece& piece, string_view& text) {
    for (size_t i = piece.size(); i-- > 0;) {
      if (!text.ends_with(piece[i])) return false;
      text.remove_suffix(piece[i].size());
      if (i == 0) break;
      if (text.empty()) return false;
      text.remove_suffix(utf8::suffix(text, 1).size());
    }
    return true;
  }

  static bool consume_through(const LikePiece& piece, string_view& text) {
    for (size_t at = 0; (at = find_text(text, piece.front())) != kNowhere;) {
      text.remove_prefix(at);
      if (string_view rest = text; consume_prefix(piece, rest)) {
        text = rest;
        return true;
      }
      if (utf8::take(text).empty()) break;
    }
    return false;
  }

  std::vector<LikePiece> pieces_;
  // Without a `_`, the pattern is one for the kernel of scans.
  std::optional<PatternParts> plain_;
  std::vector<string_view> inner_;
  const Kernels& kernels_ = best_kernels();
};

bool like(Call& call, string_view text, string_view pattern) {
  return compiled<LikePattern>(call, pattern).matches(text);
}

// Most texts that do not match can be told without changing their case.
struct LowerCasePattern {
  explicit LowerCasePattern(string_view pattern) : like(pattern) {
    for (const std::string& literal : std::views::join(like.pieces())) {
      LowerCaseFilter other(literal);
      if (other.strength() > filter.strength()) filter = std::move(other);
    }
  }

  LikePattern like;
  LowerCaseFilter filter;
};

// The pattern is in lower case.
bool ilike(Call& call, string_view text, string_view pattern) {
  const auto& [like, filter] = compiled<LowerCasePattern>(call, pattern);
  return filter.admits(text) && like.matches(in_lower_case(call, text));
}

// The same pattern with a backslash as its escape character.
Checked<string_view> like_escape(Call& call, string_view pattern, string_view escape) {
  if (utf8::length(escape) != 1)
    return fail(call, "ESCAPE takes one character, not {}", shown(escape));
  TextBuilder builder(call);
  for (string_view rest = pattern; !rest.empty();) {
    string_view character = utf8::take(rest);
    const bool escaped = character == escape;
    if (escaped) character = utf8::take(rest);
    const bool wildcard = character == "%" || character == "_";
    if (escaped && !wildcard && character != escape) reject_escape(pattern);
    if ((escaped && wildcard) || character == "\\") builder.append("\\");
    builder.append(character);
  }
  return builder.finish();
}

ExprPtr standard_pattern(const Invocation& in) {
  static constexpr ScalarFunction kEscape = scalar_function<like_escape>("like_escape");
  const ExprPtr pattern = in.arg(1, TypeId::kString);
  if (in.args.size() == 2) return folded(pattern);
  return folded(in.call(kEscape, TypeId::kString, {pattern, in.arg(2, TypeId::kString)}));
}

constexpr Overload kLike = Overload::of<like>("like").failing_by_options();
constexpr Overload kIlike = Overload::of<ilike>("ilike").failing_by_options();

ExprPtr bind_like(const Invocation& in) {
  return in.call(kLike, {in.args[0], standard_pattern(in)});
}

ExprPtr bind_ilike(const Invocation& in) {
  return in.call(kIlike, {in.args[0], folded(in.call("lower", {standard_pattern(in)}))});
}

bool rlike(Call& call, string_view text, string_view pattern) {
  return compiled<Regex>(call, pattern).occurs_in(text);
}

Checked<string_view> regexp_extract(Call& call, string_view text, string_view pattern,
                                    int32_t group) {
  auto& regex = compiled<Regex>(call, pattern);
  const bool exists = group >= 0 && group <= regex.group_count();
  if (!regex.find(text, exists ? group : 0)) return "";
  if (!exists)
    return fail(call, "the regular expression {} has no group {}", shown(pattern), group);
  return regex.group(group);
}

std::optional<string_view> regexp_substr(Call& call, string_view text, string_view pattern) {
  auto& regex = compiled<Regex>(call, pattern);
  if (!regex.find(text, 0) || regex.group(0).empty()) return std::nullopt;
  return regex.group(0);
}

int32_t regexp_instr(Call& call, string_view text, string_view pattern) {
  auto& regex = compiled<Regex>(call, pattern);
  if (!regex.find(text, 0)) return 0;
  return static_cast<int32_t>(utf8::length(text.substr(0, regex.match_begin()))) + 1;
}

int32_t regexp_count(Call& call, string_view text, string_view pattern) {
  auto& regex = compiled<Regex>(call, pattern);
  int32_t count = 0;
  for (bool found = regex.find(text, 0); found; found = regex.find_next(0)) ++count;
  return count;
}

// Expands $1 and backslash escapes as Java does. False if the replacement is malformed.
bool append_replacement(TextBuilder& builder, const Regex& regex, string_view replacement) {
  for (size_t at = replacement.find_first_of("$\\"); at != kNowhere;
       at = replacement.find_first_of("$\\")) {
    builder.append(replacement.substr(0, at));
    const bool escape = replacement[at] == '\\';
    replacement.remove_prefix(at + 1);
    if (escape) {
      if (replacement.empty()) return false;
      builder.append(utf8::take(replacement));
      continue;
    }
    if (const size_t close = replacement.find('}');
        replacement.starts_with('{') && close != kNowhere) {
      const std::optional<int> named = regex.group_named(replacement.substr(1, close - 1));
      if (!named) return false;
      builder.append(regex.group(*named));
      replacement.remove_prefix(close + 1);
      continue;
    }
    // A group's number has as many digits as still name a group.
    TextReader reader(replacement);
    std::optional<int> group;
    while (reader.at_digit()) {
      const int longer = group.value_or(0) * 10 + reader.digit();
      if (longer > regex.group_count()) break;
      group = longer;
      replacement = reader.rest();
    }
    if (!group) return false;
    builder.append(regex.group(*group));
  }
  builder.append(replacement);
  return true;
}

Checked<string_view> regexp_replace(Call& call, string_view text, string_view pattern,
                                    string_view replacement, int32_t start) {
  if (start < 1) return fail(call, "regexp_replace counts positions from 1, and got {}", start);
  auto& regex = compiled<Regex>(call, pattern);
  const bool is_plain =
      std::ranges::none_of(replacement, [](char c) { return c == '$' || c == '\\'; });
  const int last_group = is_plain ? 0 : regex.group_count();
  const string_view kept = utf8::take(text, start - 1);
  if ((start > 1 && text.empty()) || !regex.find(text, last_group)) {
    return string_view(kept.data(), kept.size() + text.size());
  }
  TextBuilder builder(call);
  builder.append(kept);
  size_t copied = 0;
  do {
    builder.append(text.substr(copied, regex.match_begin() - copied));
    if (is_plain) {
      builder.append(replacement);
    } else if (!append_replacement(builder, regex, replacement)) {
      return fail(call,
                  "in the replacement {}, $ must precede the number of a group, and \\ a character",
                  shown(replacement));
    }
    copied = regex.match_end();
  } while (regex.find_next(last_group));
  builder.append(text.substr(copied));
  return builder.finish();
}

}  // namespace

void add_pattern_functions(Registry& functions) {
  const Value one = Value::integer(TypeId::kInt, 1);
  functions.section("Patterns");
  functions.add({"like"}, "text, pattern[, escape]",
                "`text LIKE pattern`: `%` matches any characters, `_` any one, and `\\` escapes.",
                bind_like);
  functions.add({"ilike"}, "text, pattern[, escape]", "LIKE that ignores case.", bind_ilike);
  functions.add<rlike>({"rlike", "regexp", "regexp_like"}, "text, regex",
                       "Whether the regular expression matches anywhere.",
                       {.fails_by_options = true});
  functions.add<regexp_extract>({"regexp_extract"}, "text, regex[, group]",
                                "A group of the first match, by default group 1, or `''`.",
                                {.defaults = {one}});
  functions.add<regexp_substr>({"regexp_substr"}, "text, regex", "The first match, or NULL.",
                               {.fails_by_options = true});
  functions.add<regexp_instr>({"regexp_instr"}, "text, regex",
                              "The position of the first match, or 0.", {.fails_by_options = true});
  functions.add<regexp_count>({"regexp_count"}, "text, regex", "The number of matches.",
                              {.fails_by_options = true});
  functions.add<regexp_replace>({"regexp_replace"}, "text, regex, replacement[, start]",
                                "Replaces every match. `$1` stands for a group.",
                                {.defaults = {one}});
}

}  // namespace sqlc::functions
