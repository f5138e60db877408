#include "runtime/functions/scalar/java_regex.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/body.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;

// These are the insides of character classes.
constexpr string_view kLineBreaks = R"(\n\r\x{85}\x{2028}\x{2029})";
constexpr string_view kVerticalSpace = R"(\n-\r\x{85}\x{2028}\x{2029})";
constexpr string_view kHorizontalSpace = R"(\t\p{Zs}\x{180e})";

constexpr auto kPosixClasses =
    std::to_array<string_view>({"Alnum", "Alpha", "ASCII", "Blank", "Cntrl", "Digit", "Graph",
                                "Lower", "Print", "Punct", "Space", "Upper", "XDigit"});

class Translator {
 public:
  Translator(string_view java, Re2Pattern::Dollar dollar, Re2Pattern& result)
      : whole_(java), rest_(java), dollar_(dollar), result_(result), out_(result.text) {}

  void run() {
    while (!rest_.empty()) {
      if (skip("\\")) {
        escape();
      } else if (class_depth_ > 0 || rest_.starts_with('[')) {
        in_class();
      } else if (skip("(")) {
        open_group();
      } else if (skip(")")) {
        out_ += ')';
        if (flags_.size() > 1) flags_.pop_back();
      } else if (!flags_.back().dot_all && skip(".")) {
        add_class(kLineBreaks, /*negated=*/true);
      } else if (!flags_.back().multiline && skip("$")) {
        add_dollar();
      } else if (skip("$")) {
        add_line_dollar();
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

  [[noreturn]] void refuse(string_view feature) const {
    throw Diagnostic(ErrorKind::kUnsupported, {},
                     "the regular expression {} is not supported: it has {}", shown(whole_),
                     feature);
  }

  int next_group() const {
    return static_cast<int>(result_.groups.size() + result_.line_break_groups.size());
  }

  // Or an escape that stands for one.
  void add_character(string_view character, bool is_ascii) {
    const bool keeps_case = !is_ascii && class_depth_ == 0 && flags_.back().folds_only_ascii();
    out_ += keeps_case ? fmt::format("(?-i:{})", character) : std::string(character);
  }
  void add_character(string_view character) { add_character(character, utf8::is_ascii(character)); }

  // Makes the class that has just ended heed case, and gives it the other case of its ASCII
  // letters.
  void fold_only_ascii_in_class() {
    const bool negated = out_[class_start_ + 1] == '^';
    const std::string members = out_.substr(class_start_ + (negated ? 2 : 1));
    const RE2 written((members.starts_with('^') ? "[\\" : "[") + members, RE2::Quiet);
    std::string others;
    for (char small = 'a'; small <= 'z'; ++small) {
      const std::string both = {small, absl::ascii_toupper(small)};
      if (RE2::PartialMatch(both, written)) others += both;
    }
    static const RE2 one_case(R"(\\p\{L[lut]\})");
    if (RE2::PartialMatch(members, one_case)) others += R"(\p{Ll}\p{Lu}\p{Lt})";
    out_.resize(class_start_);
    out_ += fmt::format("(?-i:[{}{}{})", negated ? "^" : "", others, members);
  }

  void add_dollar() {
    result_.has_dollar = true;
    if (dollar_ == Re2Pattern::Dollar::kAtEnd) {
      out_ += R"((?:\z))";
      return;
    }
    result_.line_break_groups.push_back(next_group());
    out_ += fmt::format(R"((?:(\r\n|[{}])?\z))", kLineBreaks);
  }

  // It may take the line break only if nothing is matched after it.
  void add_line_dollar() {
    const size_t closers = std::min(rest_.find_first_not_of(')'), rest_.size());
    const bool is_last =
        closers == rest_.size() || (rest_[closers] == '|' && closers + 1 == flags_.size());
    result_.has_line_dollar |= is_last;
    if (!is_last || dollar_ == Re2Pattern::Dollar::kAtEnd) {
      out_ += '$';
      return;
    }
    result_.line_break_groups.push_back(next_group());
    out_ += fmt::format("(?:$|([{}]))", kLineBreaks);
  }

  void add_class(string_view members, bool negated) {
    if (class_depth_ > 0 && negated) refuse("a negated class within a class");
    out_ += class_depth_ > 0 ? std::string(members)
                             : fmt::format("[{}{}]", negated ? "^" : "", members);
  }

  void add_posix_class(string_view name, bool negated) {
    add_class(fmt::format("[:{}{}:]", negated ? "^" : "", absl::AsciiStrToLower(name)), false);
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
      out_ += ']';
      if (flags_.back().folds_only_ascii()) fold_only_ascii_in_class();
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
    out_ += '(';
    flags_.push_back(flags_.back());
    if (!rest_.starts_with('?') || rest_.starts_with("?<") || rest_.starts_with("?P<")) {
      result_.groups.push_back(next_group());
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

  std::optional<uint32_t> take_code_unit() {
    constexpr size_t kDigits = 4;
    uint32_t unit = 0;
    if (rest_.size() < kDigits) return std::nullopt;
    const char* begin = rest_.data();
    if (std::from_chars(begin, begin + kDigits, unit, 16).ptr != begin + kDigits)
      return std::nullopt;
    rest_.remove_prefix(kDigits);
    return unit;
  }

  void add_code_point() {
    const std::optional<uint32_t> unit = take_code_unit();
    if (!unit) refuse("a \\u without four digits");
    uint32_t point = *unit;
    if (point / 0x400 == 0xD800 / 0x400 && skip("\\u")) {
      point = 0x10000 + (point % 0x400 * 0x400) + (take_code_unit().value_or(0) % 0x400);
    }
    add_character(fmt::format("\\x{{{:x}}}", point), point < 0x80);
  }

  void add_property(bool negated) {
    string_view name = rest_.substr(0, rest_.find('}'));
    rest_.remove_prefix(std::min(name.size() + 1, rest_.size()));
    if (std::ranges::contains(kPosixClasses, name)) return add_posix_class(name, negated);
    for (const string_view prefix : {"Is", "script=", "sc=", "gc="})
      absl::ConsumePrefix(&name, prefix);
    out_ += fmt::format("\\{}{{{}}}", negated ? 'P' : 'p', name);
  }

  void add_quoted() {
    string_view quoted = rest_.substr(0, rest_.find("\\E"));
    rest_.remove_prefix(std::min(quoted.size() + 2, rest_.size()));
    while (!quoted.empty()) {
      if (absl::ascii_ispunct(quoted.front())) out_ += '\\';
      add_character(utf8::take(quoted));
    }
  }

  void escape() {
    const string_view next = utf8::take(rest_);
    const char letter = next.size() == 1 ? next[0] : '\0';
    const bool negated = absl::ascii_isupper(letter);
    switch (absl::ascii_tolower(letter)) {
      case 's':
        return add_posix_class("space", negated);
      case 'h':
        return add_class(kHorizontalSpace, negated);
      case 'v':
        return add_class(kVerticalSpace, negated);
      case 'p':
        if (skip("{")) return add_property(negated);
        break;
      default:
        break;
    }
    if (letter == 'u') return add_code_point();
    if (letter == 'Q') return add_quoted();
    if (letter == 'Z') return add_dollar();
    if (letter == 'C') refuse("\\C");
    if (letter == 'R') {
      out_ += fmt::format(R"((?:\r\n|[{}]))", kVerticalSpace);
    } else if (letter == 'e') {
      out_ += "\\x1b";
    } else {
      // RE2 escapes only ASCII.
      if (next.size() <= 1) out_ += '\\';
      add_character(next);
    }
  }

  string_view whole_;
  string_view rest_;
  Re2Pattern::Dollar dollar_;
  Re2Pattern& result_;
  std::string& out_;
  std::vector<Flags> flags_ = {{}};  // For the whole, and for each open group.
  int class_depth_ = 0;
  size_t class_start_ = 0;  // Of the outermost, in `out_`.
};

}  // namespace

Re2Pattern::Re2Pattern(string_view java, Dollar dollar) { Translator(java, dollar, *this).run(); }

bool Re2Pattern::needs_line_break(string_view subject) const {
  if (has_dollar && subject.ends_with('\n')) return true;
  if (!has_dollar && !has_line_dollar) return false;
  return std::ranges::any_of(
      std::array{"\r", "\u0085", "\u2028", "\u2029"}, [&](string_view other) {
        return has_line_dollar ? subject.contains(other) : subject.ends_with(other);
      });
}

}  // namespace sqlc::functions
