#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/code_points.h"
#include "runtime/types/json_text.h"
#include "runtime/types/text_reader.h"
#include "runtime/types/utf8.h"

namespace sqlc::functions {
namespace {

using json::is_number;
using json::is_string;
using json::take_mark;
using json::take_token;
using json::take_value;
using std::string_view;
constexpr size_t kNowhere = string_view::npos;

string_view unquoted(Call& call, string_view token) {
  const string_view text = token.substr(1, token.size() - 2);
  if (!std::ranges::any_of(text, [](char c) { return c == '\\'; })) return text;
  return json::unescape(text, allocate_text(call, text.size()).data());
}

// Spark escapes a character of two UTF-16 units, except in the matches of a [*].
enum class Pairs : bool { kKept, kEscaped };

void append_string(TextBuilder& builder, string_view text, Pairs pairs) {
  constexpr string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr string_view kLetters = "\"\\bfnrt";
  builder.append("\"");
  while (!text.empty()) {
    const string_view character = utf8::take(text);
    const int32_t point = code_point(character);
    if (const size_t known = kEscaped.find(character); known != kNowhere) {
      builder.append(std::string{'\\', kLetters[known]});
    } else if (point > 0xFFFF && pairs == Pairs::kEscaped) {
      builder.append(fmt::format("\\u{:X}\\u{:X}", 0xD7C0 + point / 0x400, 0xDC00 + point % 0x400));
    } else if (point >= 0 && point < ' ') {
      builder.append(fmt::format("\\u{:04X}", point));
    } else {
      builder.append(character);
    }
  }
  builder.append("\"");
}

bool needs_respelling(string_view token) {
  const auto is_odd = [](uint8_t byte) { return byte == '\\' || byte < ' ' || byte >= 0xF0; };
  return is_string(token) && (token.starts_with('\'') || std::ranges::any_of(token, is_odd));
}

// Without spaces, and with fractions as doubles print.
void append_compact(Call& call, TextBuilder& builder, string_view json, Pairs pairs) {
  for (string_view token = take_token(json); !token.empty(); token = take_token(json)) {
    const bool fraction = is_number(token) && token.find_first_of(".eE") != kNowhere;
    if (const auto real = fraction ? parse_text_form(token, TypeId::kDouble) : std::nullopt) {
      append_text_form(builder.text(), TypeId::kDouble, *real);
    } else if (needs_respelling(token)) {
      append_string(builder, unquoted(call, token), pairs);
    } else {
      builder.append(token);
    }
  }
}

// Visits the elements of a well-formed value, if it is an array, until `visit` returns true.
void for_each_element(string_view json, const auto& visit) {
  if (!take_mark(json, '[')) return;
  for (auto element = take_value(json); element && !visit(*element); element = take_value(json)) {
    take_mark(json, ',');
  }
}

struct Step {
  string_view key;
  std::optional<int64_t> index;
};

// Takes a whole value from `json`, in one pass, and leaves in `found` what the steps lead to within
// it. False if the value is not well formed. Of equal keys, the first that is not null counts.
bool take_along(Call& call, string_view& json, std::span<const Step> steps,
                std::optional<string_view>& found) {
  if (steps.empty()) return (found = take_value(json)).has_value();
  const Step& step = steps.front();
  const char closer = step.index ? ']' : '}';
  if (!take_mark(json, step.index ? '[' : '{')) return take_value(json).has_value();
  if (take_mark(json, closer)) return true;
  bool followed = false;
  int64_t index = 0;
  do {
    bool wanted = index++ == step.index;
    if (!step.index) {
      const string_view key = take_token(json);
      if (!is_string(key) || !take_mark(json, ':')) return false;
      wanted = !followed && unquoted(call, key) == step.key &&
               !absl::StripLeadingAsciiWhitespace(json).starts_with("null");
    }
    followed = followed || wanted;
    if (!(wanted ? take_along(call, json, steps.subspan(1), found) : take_value(json).has_value()))
      return false;
  } while (take_mark(json, ','));
  return take_mark(json, closer);
}

std::optional<string_view> descend(Call& call, string_view json, std::span<const Step> steps) {
  std::optional<string_view> found;
  return take_along(call, json, steps, found) ? found : std::nullopt;
}

// $, then any of .key, ['key'] and [index], and at most one [*].
struct JsonPath {
  explicit JsonPath(string_view path) : valid(absl::ConsumePrefix(&path, "$")) {
    constexpr size_t kMostSteps = 100;
    while (valid && !path.empty()) valid = take_step(path);
    if (steps.size() > kMostSteps) {
      throw Diagnostic(ErrorKind::kLimit, {}, "a JSON path has at most {} steps", kMostSteps);
    }
  }

  bool take_step(string_view& path) {
    if (absl::ConsumePrefix(&path, "[*]")) {
      if (wildcard)
        throw Diagnostic(ErrorKind::kUnsupported, {},
                         "a JSON path with several [*] is not supported");
      wildcard = steps.size();
      return true;
    }
    const bool quoted = absl::ConsumePrefix(&path, "['");
    if (quoted || absl::ConsumePrefix(&path, ".")) {
      const string_view key = path.substr(0, path.find_first_of(quoted ? "'" : ".["));
      steps.push_back({key});
      path.remove_prefix(key.size());
      return !key.empty() && (!quoted || absl::ConsumePrefix(&path, "']"));
    }
    TextReader reader(path);
    steps.push_back({.index = reader.skip('[') ? reader.number(1, 18) : std::nullopt});
    const bool closed = reader.skip(']');
    path = reader.rest();
    return steps.back().index && closed;
  }

  bool valid;
  std::vector<Step> steps;
  std::optional<size_t> wildcard;  // How many steps precede it.
};

// One match stands alone, and several make an array.
std::optional<string_view> all_matches(Call& call, string_view array, std::span<const Step> steps) {
  TextBuilder builder(call);
  size_t count = 0;
  for_each_element(array, [&](string_view element) {
    if (const std::optional<string_view> match = descend(call, element, steps)) {
      builder.append(count++ == 0 ? "[" : ",");
      append_compact(call, builder, *match, Pairs::kKept);
    }
    return false;
  });
  if (count == 0) return std::nullopt;
  if (count > 1) builder.append("]");
  return builder.finish().substr(count > 1 ? 0 : 1);
}

std::optional<string_view> get_json_object(Call& call, string_view json, string_view path_text) {
  const auto& path = compiled<JsonPath>(call, path_text);
  if (!path.valid) return std::nullopt;
  const std::span steps = path.steps;
  const std::optional<string_view> value =
      descend(call, json, steps.first(path.wildcard.value_or(steps.size())));
  if (!value) return std::nullopt;
  if (path.wildcard) return all_matches(call, *value, steps.subspan(*path.wildcard));
  if (is_string(*value)) return unquoted(call, *value);
  if (std::ranges::all_of(*value, absl::ascii_isdigit)) return value;
  TextBuilder builder(call);
  append_compact(call, builder, *value, Pairs::kEscaped);
  return builder.finish();
}

std::optional<int32_t> json_array_length(string_view json) {
  const std::optional<string_view> array = take_value(json);
  if (!array || !array->starts_with('[')) return std::nullopt;
  int32_t count = 0;
  for_each_element(*array, [&](string_view /*element*/) {
    ++count;
    return false;
  });
  return count;
}

}  // namespace

void add_json_functions(Registry& functions) {
  functions.section("JSON");
  functions.add<get_json_object>(
      {"get_json_object"}, "json, path",
      "The value at a path such as `'$.a[0].b'`, which may have one `[*]`. NULL if there is none.",
      {.fails_by_options = true});
  functions.add<json_array_length>({"json_array_length"}, "json",
                                   "The number of elements, or NULL if it is no array.");
}

}  // namespace sqlc::functions
