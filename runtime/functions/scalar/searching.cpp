#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/text_search.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using std::string_view;
constexpr size_t kNowhere = string_view::npos;

int32_t locate(string_view search, string_view text, int32_t start) {
  if (start < 1) return 0;
  const size_t found =
      search.empty() ? 0 : find_text(text, search, utf8::prefix(text, start - 1).size());
  return found == kNowhere ? 0 : static_cast<int32_t>(utf8::length(text.substr(0, found))) + 1;
}

// A NULL start gives 0, whatever the texts are.
ExprPtr bind_locate(const Invocation& in) {
  static constexpr Overload kLocate = Overload::of<locate>("locate");
  const auto number = [&](int value) { return in.literal(Value::integer(TypeId::kInt, value)); };
  if (in.args.size() == 2) return in.call(kLocate, {in.args[0], in.args[1], number(1)});
  return in.operation(ExprKind::kCase, {in.operation(ExprKind::kIsNull, {in.args[2]}), number(0),
                                        in.call(kLocate, in.args)});
}

int32_t instr(string_view text, string_view search) { return locate(search, text, 1); }
bool contains(string_view text, string_view search) { return find_text(text, search) != kNowhere; }
bool starts_with(string_view text, string_view prefix) { return text.starts_with(prefix); }
bool ends_with(string_view text, string_view suffix) { return text.ends_with(suffix); }

int32_t find_in_set(string_view item, string_view list) {
  for (int32_t position = 1;; ++position) {
    const size_t comma = list.find(',');
    if (list.substr(0, comma) == item) return position;
    if (comma == kNowhere) return 0;
    list.remove_prefix(comma + 1);
  }
}

Checked<string_view> split_part(Call& call, string_view text, string_view delimiter, int32_t part) {
  if (part == 0) return fail(call, "split_part counts parts from 1, or from -1 at the end");
  const auto next = [&](size_t from) {
    return delimiter.empty() ? kNowhere : find_text(text, delimiter, from);
  };
  int64_t skipped = int64_t{part} - 1;
  if (part < 0) {
    skipped = part + 1;
    for (size_t at = next(0); at != kNowhere; at = next(at + delimiter.size())) ++skipped;
    if (skipped < 0) return "";
  }
  size_t begin = 0;
  for (; skipped > 0; --skipped) {
    const size_t found = next(begin);
    if (found == kNowhere) return "";
    begin = found + delimiter.size();
  }
  return text.substr(0, next(begin)).substr(begin);
}

string_view substring_index(string_view text, string_view delimiter, int32_t count) {
  if (count == 0 || delimiter.empty()) return "";
  if (count > 0) {
    size_t at = text.find(delimiter);
    while (--count > 0 && at != kNowhere) at = text.find(delimiter, at + 1);
    return text.substr(0, at);
  }
  size_t at = text.rfind(delimiter);
  while (++count < 0 && at != kNowhere) at = at == 0 ? kNowhere : text.rfind(delimiter, at - 1);
  return at == kNowhere ? text : text.substr(at + delimiter.size());
}

string_view replace(Call& call, string_view text, string_view search, string_view replacement) {
  size_t found = search.empty() ? kNowhere : find_text(text, search);
  if (found == kNowhere) return text;
  TextBuilder builder(call);
  for (; found != kNowhere; found = find_text(text, search)) {
    builder.append(text.substr(0, found));
    builder.append(replacement);
    text.remove_prefix(found + search.size());
  }
  builder.append(text);
  return builder.finish();
}

// What each character of one text becomes: that at its place in another, or nothing.
class Translation {
 public:
  Translation(string_view from, string_view to)
      : from_(from), to_(to), by_bytes_(utf8::is_ascii(from) && utf8::is_ascii(to)) {
    for (size_t byte = 0; byte < bytes_.size(); ++byte) bytes_[byte] = {static_cast<char>(byte), 1};

    // Backwards, since the first place of a character counts.
    for (size_t i = from.size(); i-- > 0;) {
      const bool stays = by_bytes_ && i < to.size();
      bytes_[static_cast<uint8_t>(from[i])] = {stays ? to[i] : '\0', static_cast<uint8_t>(stays)};
    }
  }

  bool is_of(string_view from, string_view to) const { return from == from_ && to == to_; }

  string_view apply(Call& call, string_view text) const {
    if (!by_bytes_) return apply_to_characters(call, text);
    char* const result = allocate_text(call, text.size()).data();
    char* out = result;
    for (const uint8_t byte : text) {
      const Byte becomes = bytes_[byte];
      *out = becomes.byte;
      out += becomes.count;
    }
    return {result, out};
  }

 private:
  struct Byte {
    char byte;
    uint8_t count;  // Unless by_bytes_, it only tells whether `from_` lacks the byte.
  };

  string_view apply_to_characters(Call& call, string_view text) const {
    TextBuilder builder(call);
    size_t copied = 0;
    for (size_t at = 0; at < text.size(); ++at) {
      if (bytes_[static_cast<uint8_t>(text[at])].count != 0 || !utf8::starts_character(text[at]))
        continue;
      const string_view character = utf8::prefix(text.substr(at), 1);
      const size_t found = from_.find(character);
      if (found == kNowhere) continue;
      string_view rest = to_;
      utf8::take(rest, utf8::length(string_view(from_).substr(0, found)));
      builder.append(text.substr(copied, at - copied));
      builder.append(utf8::prefix(rest, 1));
      copied = at + character.size();
    }
    builder.append(text.substr(copied));
    return builder.finish();
  }

  std::string from_;
  std::string to_;
  bool by_bytes_;
  std::array<Byte, 256> bytes_{};
};

string_view translate(Call& call, string_view text, string_view from, string_view to) {
  const auto* known = std::any_cast<Translation>(&call.cache);
  if (known == nullptr || !known->is_of(from, to))
    known = &call.cache.emplace<Translation>(from, to);
  return known->apply(call, text);
}

// Myers's algorithm, for ASCII. It keeps a column of the usual table as two words: where a cell is
// one more than that above it, and where one less. `b` has 1 to 64 letters.
int32_t distance_in_bits(string_view a, string_view b) {
  std::array<uint64_t, 128> places;  // NOLINT(*-member-init): only the letters at hand are cleared.
  for (const char letter : a) places[letter] = 0;
  for (const char letter : b) places[letter] = 0;
  for (size_t i = 0; i < b.size(); ++i) places[b[i]] |= uint64_t{1} << i;
  uint64_t rises = ~uint64_t{0};
  uint64_t falls = 0;
  for (const char letter : a) {
    const uint64_t equal = places[letter];
    const uint64_t as_diagonal = (((equal & rises) + rises) ^ rises) | equal | falls;
    const uint64_t above_left = (falls | ~(as_diagonal | rises)) << 1U | 1U;
    const uint64_t below_left = (as_diagonal & rises) << 1U;
    rises = below_left | ~(as_diagonal | above_left);
    falls = as_diagonal & above_left;
  }
  const size_t unused = 64 - b.size();
  return static_cast<int32_t>(a.size()) + std::popcount(rises << unused) -
         std::popcount(falls << unused);
}

int32_t levenshtein(string_view a, string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  if (b.size() - 1 < 64 && utf8::is_ascii(a) && utf8::is_ascii(b)) return distance_in_bits(a, b);
  // A call cannot be interrupted, so it must be short.
  constexpr int64_t kMostSteps = 1'000'000'000;
  if (utf8::length(a) * utf8::length(b) > kMostSteps) {
    throw Diagnostic(ErrorKind::kLimit, {},
                     "levenshtein takes texts whose lengths multiply to at most {}", kMostSteps);
  }
  // A character's bytes fit a word, which is quicker to compare.
  const auto take_letter = [](string_view& text) {
    uint64_t word = 0;
    for (const uint8_t byte : utf8::take(text)) word = std::rotl(word, 8) ^ byte;
    return word;
  };
  absl::InlinedVector<uint64_t, 64> letters;
  while (!b.empty()) letters.push_back(take_letter(b));
  absl::InlinedVector<int32_t, 64> row(letters.size() + 1);
  std::ranges::iota(row, 0);
  while (!a.empty()) {
    const uint64_t letter = take_letter(a);
    int32_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const int32_t substitute = diagonal + (letter == letters[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({substitute, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

void add_search_functions(Registry& functions) {
  functions.section("Searching in strings");
  functions.add<instr>({"instr", "strpos"}, "text, search",
                       "The position of the first occurrence, or 0.");
  functions.add({"locate", "position"}, "search, text[, start]",
                "The position of the first occurrence from `start` on, or 0.", bind_locate);
  functions.add<find_in_set>({"find_in_set"}, "item, list",
                             "The item's position in a comma-separated list, or 0.");
  functions.add<contains>({"contains"}, "text, search", "Whether `search` occurs in the text.");
  functions.add<starts_with>({"startswith", "starts_with"}, "text, prefix",
                             "Whether the text starts so.");
  functions.add<ends_with>({"endswith", "ends_with"}, "text, suffix", "Whether the text ends so.");
  functions.add<split_part>({"split_part"}, "text, delimiter, n",
                            "The `n`th part, from the end if `n` is negative, or `''`.",
                            {.fails_by_options = true});
  functions.add<substring_index>(
      {"substring_index"}, "text, delimiter, n",
      "What precedes the `n`th delimiter, or follows it from the end if `n` is negative.");
  functions.add<replace>({"replace"}, "text, search[, replacement]",
                         "Replaces or removes every occurrence.",
                         {.defaults = {Value::string("")}});
  functions.add<translate>(
      {"translate"}, "text, from, to",
      "Replaces each character of `from` with the one at its place in `to`, or removes it.");
  functions.add<levenshtein>({"levenshtein"}, "a, b", "The edit distance.");
}

}  // namespace sqlc::functions
