#include "runtime/functions/scalar/java_regex.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/body.h"
#include "runtime/functions/scalar/marked_text.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;

// These are the insides of character classes.
constexpr string_view kBreaks = R"(\n\r\x{85}\x{2028}\x{2029})";
constexpr string_view kVerticalSpace = R"(\n-\r\x{85}\x{2028}\x{2029})";
constexpr string_view kHorizontalSpace = R"(\t\p{Zs}\x{180e})";

constexpr auto kPosixClasses =
    std::to_array<string_view>({"Alnum", "Alpha", "ASCII", "Blank", "Cntrl", "Digit", "Graph",
                                "Lower", "Print", "Punct", "Space", "Upper", "XDigit"});

// Whether a group, in RE2's spelling, may make an empty round of the loop that `rest` begins with.
// Java leaves the loop after one, and RE2 does not.
bool repeats_empty_match(string_view group, string_view rest) {
  static const RE2 endless(R"(^(?:[*+]|\{\d+,\}))");
  static const RE2 counted(R"(^\{\d)");
  // Without alternatives, lazy repeats and assertions, every round after an empty one is empty too.
  static const RE2 has_choices(R"(\||[*?}]\?|\\[bBAz]|[^\[]\^|\$)");
  const bool matters = RE2::PartialMatch(rest, endless) ||
                       (RE2::PartialMatch(rest, counted) && RE2::PartialMatch(group, has_choices));
  if (!matters) return false;
  const RE2 alone(group, RE2::Quiet);
  // Between them, these texts have a place for each assertion to hold.
  return std::ranges::any_of(std::array{"", "a"}, [&](const char* text) {
    return alone.Match(text, 0, 0, RE2::ANCHOR_BOTH, nullptr, 0);
  });
}

class Translator {
 public:
  Translator(string_view java, Subject subject, Re2Pattern& result)
      : whole_(java), rest_(java), subject_(subject), result_(result), out_(result.text) {}

  void run() {
    while (!rest_.empty()) {
      if (skip("\\")) {
        escape();
      } else if (class_depth_ > 0 || rest_.starts_with('[')) {
        in_class();
      } else if (skip("(")) {
        open_group();
      } else if (rest_.starts_with("{,")) {
        refuse("a repeat without its least count");
      } else if (skip(")")) {
        close_group();
      } else if (!flags_.back().dot_all && skip(".")) {
        add_class(kBreaks, /*negated=*/true);
      } else if (!flags_.back().multiline && skip("$")) {
        add_text_end();
      } else if (skip("$")) {
        result_.has_line_end = true;
        out_ += '$';
      } else if (flags_.back().multiline && skip("^")) {
        result_.has_line_start = true;
        out_ += subject_ == Subject::kEmpty ? R"((?:\b))" : "^";  // \b fails there.
      } else {
        add_character(utf8::take(rest_));
      }
    }
  }

 private:
  struct Flags {
    bool dot_all = false;
    bool multiline = false;
    bool ignores_case = false;
    bool unicode_case = false;

    // RE2 would ignore the case of all of Unicode.
    bool folds_only_ascii() const { return ignores_case && !unicode_case; }
  };

  bool skip(string_view text) { return absl::ConsumePrefix(&rest_, text); }

  // The mark is skipped.
  string_view take_until(string_view mark) {
    const string_view taken = rest_.substr(0, rest_.find(mark));
    rest_.remove_prefix(std::min(taken.size() + mark.size(), rest_.size()));
    return taken;
  }

  [[noreturn]] void refuse(string_view feature) const {
    throw Diagnostic(ErrorKind::kUnsupported, {},
                     "the regular expression {} is not supported: it has {}", shown(whole_),
                     feature);
  }

  // Something that matches one character, or a member of a class.
  void add_atom(string_view atom) {
    std::vector<string_view> breaks;
    if (subject_ >= Subject::kMarked && class_depth_ == 0) {
      const RE2 alone(fmt::format("(?s){}", atom), RE2::Quiet);
      for (const string_view each : kLineBreaks) {
        if (RE2::FullMatch(each, alone)) breaks.push_back(MarkedText::name_of(each));
      }
    }
    if (breaks.empty()) {
      out_ += atom;
    } else {
      out_ += fmt::format(R"((?:{}|\C[{}]\C))", atom, absl::StrJoin(breaks, ""));
    }
  }

  // RE2 would take the Kelvin sign for a k, and a long s for an s.
  void add_character(string_view spelling, uint32_t point) {
    const char small = point < 0x80 ? absl::ascii_tolower(static_cast<char>(point)) : '\0';
    if (class_depth_ > 0 || !flags_.back().folds_only_ascii()) {
      add_atom(spelling);
    } else if (small == 'k' || small == 's') {
      // Without the count, RE2 would make a caseless letter of the class again.
      add_atom(fmt::format("(?-i:[{}{}]{{1}})", small, absl::ascii_toupper(small)));
    } else {
      add_atom(point < 0x80 ? std::string(spelling) : fmt::format("(?-i:{})", spelling));
    }
  }
  // Any first byte past ASCII will do for its code point.
  void add_character(string_view character) {
    add_character(character, static_cast<uint8_t>(character.front()));
  }

  // Makes a class heed case, and gives it the other case of its ASCII letters.
  static std::string folding_only_ascii(const std::string& whole) {
    const bool negated = whole[1] == '^';
    const std::string members = whole.substr(negated ? 2 : 1);
    const RE2 written((members.starts_with('^') ? "[\\" : "[") + members, RE2::Quiet);
    std::string others;
    for (char small = 'a'; small <= 'z'; ++small) {
      const std::string both = {small, absl::ascii_toupper(small)};
      if (RE2::PartialMatch(both, written)) others += both;
    }
    static const RE2 one_case(R"(\\p\{L[lut]\})");
    if (RE2::PartialMatch(members, one_case)) others += R"(\p{Ll}\p{Lu}\p{Lt})";
    return fmt::format("(?-i:[{}{}{})", negated ? "^" : "", others, members);
  }

  void add_text_end() {
    result_.has_text_end = true;
    out_ += subject_ == Subject::kMarkedWithFinalBreak ? "(?m:$)" : R"((?:\z))";
  }

  void add_class(string_view members, bool negated) {
    if (class_depth_ > 0 && negated) refuse("a negated class within a class");
    if (class_depth_ > 0) return add_atom(members);
    add_whole_class(fmt::format("[{}{}]", negated ? "^" : "", members));
  }

  void add_whole_class(const std::string& whole) {
    add_atom(flags_.back().folds_only_ascii() ? folding_only_ascii(whole) : whole);
  }

  void add_posix_class(string_view name, bool negated) {
    // Alone, it is negated as a whole, which is after its case is folded.
    const bool is_member = class_depth_ > 0;
    add_class(fmt::format("[:{}{}:]", negated && is_member ? "^" : "", absl::AsciiStrToLower(name)),
              negated && !is_member);
  }

  // A class within a class adds its members.
  void in_class() {
    if (skip("[")) {
      const bool negated = skip("^");
      if (class_depth_++ == 0) {
        class_start_ = out_.size();
        out_ += negated ? "[^" : "[";
      } else if (negated) {
        refuse("a negated class within a class");
      }
      if (skip("]")) out_ += "\\]";
      if (skip("-")) out_ += "\\-";
    } else if (skip("]")) {
      if (--class_depth_ > 0) return;
      const std::string whole = out_.substr(class_start_) + ']';
      out_.resize(class_start_);
      add_whole_class(whole);
    } else if (rest_.starts_with("&&")) {
      refuse("an intersection of classes");
    } else if (rest_.starts_with("-]") || rest_.starts_with("-[")) {
      rest_.remove_prefix(1);
      out_ += "\\-";
    } else {
      out_ += utf8::take(rest_);
    }
  }

  void open_group() {
    group_starts_.push_back(out_.size());
    out_ += '(';
    flags_.push_back(flags_.back());
    if (!rest_.starts_with('?')) return;
    if (rest_.starts_with("?<") || rest_.starts_with("?P<")) {
      out_ += fmt::format("{}>", take_until(">"));
      return;
    }
    out_ += utf8::take(rest_);
    for (bool on = true; !rest_.empty() && (absl::ascii_isalpha(rest_[0]) || rest_[0] == '-');) {
      if (rest_[0] == 'U') refuse("the flag U");
      if (rest_[0] == '-') on = false;
      if (rest_[0] == 's') flags_.back().dot_all = on;
      if (rest_[0] == 'm') flags_.back().multiline = on;
      if (rest_[0] == 'i') flags_.back().ignores_case = on;
      if (rest_[0] == 'u') flags_.back().unicode_case = on;
      if (!skip("u")) out_ += utf8::take(rest_);
    }
    if (out_.ends_with('-')) out_.pop_back();  // Only u, which RE2 lacks, was switched off.
    // Flags alone hold for the rest of the enclosing group.
    if (rest_.starts_with(')')) flags_[flags_.size() - 2] = flags_.back();
  }

  void close_group() {
    out_ += ')';
    if (group_starts_.empty()) return;
    const string_view group = string_view(out_).substr(group_starts_.back());
    result_.repeats_empty_match = result_.repeats_empty_match || repeats_empty_match(group, rest_);
    group_starts_.pop_back();
    flags_.pop_back();
  }

  // The number that the escape's next digits spell.
  uint32_t take_number(int base, size_t fewest_digits, size_t most_digits) {
    const string_view digits = rest_.substr(0, most_digits);
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
    if (error != std::errc() || end < digits.begin() + fewest_digits)
      refuse("an escape with too few digits");
    rest_.remove_prefix(end - digits.begin());
    return number;
  }

  // After \0, \u or \x.
  uint32_t take_code_point(char letter) {
    if (letter == '0') return take_number(8, 1, rest_ < "4" ? 3 : 2);
    if (letter == 'u') {
      const uint32_t unit = take_number(16, 4, 4);
      if (unit / 0x400 != 0xD800 / 0x400 || !skip("\\u")) return unit;
      return 0x10000 + (unit % 0x400 * 0x400) + (take_number(16, 4, 4) % 0x400);
    }
    if (!skip("{")) return take_number(16, 2, 2);
    const uint32_t point = take_number(16, 1, rest_.size());
    if (!skip("}")) refuse("an escape without its closing brace");
    return point;
  }

  void add_property(bool negated) {
    string_view name = skip("{") ? take_until("}") : utf8::take(rest_);
    if (std::ranges::contains(kPosixClasses, name)) return add_posix_class(name, negated);
    for (const string_view prefix : {"Is", "script=", "sc=", "gc="})
      absl::ConsumePrefix(&name, prefix);
    add_atom(fmt::format("\\{}{{{}}}", negated ? 'P' : 'p', name));
  }

  void add_quoted() {
    for (string_view quoted = take_until("\\E"); !quoted.empty();) {
      const string_view character = utf8::take(quoted);
      add_character(fmt::format("{}{}", absl::ascii_ispunct(character[0]) ? "\\" : "", character));
    }
  }

  void add_any_line_break() {
    // RE2 could count \r\n as two.
    if (rest_.starts_with('{')) refuse("a count of \\R");
    out_ += "(?:";
    add_atom("\\r");
    add_atom("\\n");
    out_ += '|';
    add_class(kVerticalSpace, /*negated=*/false);
    out_ += ')';
  }

  void escape() {
    const string_view next = utf8::take(rest_);
    const char letter = next.size() == 1 ? next[0] : '\0';
    const bool negated = absl::ascii_isupper(letter);
    switch (absl::ascii_tolower(letter)) {
      case 's':
        return add_posix_class("space", negated);
      case 'w':
        return add_posix_class("word", negated);
      case 'h':
        return add_class(kHorizontalSpace, negated);
      case 'v':
        return add_class(kVerticalSpace, negated);
      case 'p':
        return add_property(negated);
      default:
        break;
    }
    if (letter == '0' || letter == 'u' || letter == 'x') {
      const uint32_t point = take_code_point(letter);
      return add_character(fmt::format("\\x{{{:x}}}", point), point);
    }
    if (letter == 'Q') return add_quoted();
    if (letter == 'Z') return add_text_end();
    if (letter == 'R') return add_any_line_break();
    if (letter == 'e') return add_atom("\\x1b");
    if (letter == 'C') refuse("\\C");
    if (absl::ascii_isdigit(letter)) refuse("a backreference");
    // RE2 escapes only ASCII.
    add_character(next.size() <= 1 ? fmt::format("\\{}", next) : std::string(next));
  }

  string_view whole_;
  string_view rest_;
  Subject subject_;
  Re2Pattern& result_;
  std::string& out_;
  std::vector<Flags> flags_ = {{}};   // For the whole, and for each open group.
  std::vector<size_t> group_starts_;  // In `out_`.
  int class_depth_ = 0;
  size_t class_start_ = 0;  // Of the outermost, in `out_`.
};

}  // namespace

Re2Pattern::Re2Pattern(string_view java, Subject subject) {
  Translator(java, subject, *this).run();
}

}  // namespace sqlc::functions
