#include "runtime/base/diagnostic.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "runtime/types/utf8.h"

namespace sqlc {
namespace {

constexpr std::array kKindNames = {"syntax",  "bind", "unsupported", "limit",
                                   "runtime", "io",   "internal"};
// Generated SQL has very long lines, so only this much is shown on either side of the place.
constexpr size_t kExcerptBytes = 80;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace =
          diagonal + (absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string excerpt(std::string_view text, size_t begin, size_t end) {
  begin = std::min(begin, text.size());
  const auto starts_line = [&](size_t at) { return at == 0 || text[at - 1] == '\n'; };
  const auto ends_line = [&](size_t at) { return at == text.size() || text[at] == '\n'; };
  size_t from = begin;
  size_t to = begin;
  while (!starts_line(from) && begin - from < kExcerptBytes) --from;
  while (!ends_line(to) && to - begin < kExcerptBytes) ++to;
  while (from < begin && !utf8::starts_character(text[from])) ++from;
  while (to < text.size() && to > begin && !utf8::starts_character(text[to])) --to;

  std::string shown(text.substr(from, to - from));
  std::ranges::replace_if(shown, absl::ascii_iscntrl, ' ');
  const std::string_view cut = starts_line(from) ? "" : "...";
  const size_t indent = cut.size() + utf8::length(text.substr(from, begin - from));
  const size_t width = utf8::length(text.substr(begin, std::clamp(end, begin, to) - begin));
  return fmt::format("  {}{}{}\n  {:{}}{:~<{}}", cut, shown, ends_line(to) ? "" : "...", "", indent,
                     "^", std::max<size_t>(width, 1));
}

Diagnostic::Diagnostic(fmt::string_view format, fmt::format_args args, ErrorKind kind, Span span)
    : kind_(kind), message_(fmt::vformat(format, args)) {
  locate_if_missing(span);
}

Diagnostic&& Diagnostic::advise(std::string advice) && {
  advice_ = std::move(advice);
  return std::move(*this);
}

Diagnostic&& Diagnostic::suggest(std::string_view name,
                                 std::span<const std::string> candidates) && {
  size_t best = std::min<size_t>(name.size() / 3 + 2, 5);
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= name.size() + best || name.size() >= candidate.size() + best) continue;
    if (const size_t distance = edit_distance(name, candidate);
        distance < best && distance < name.size()) {
      best = distance;
      advice_ = fmt::format("did you mean '{}'?", candidate);
    }
  }
  return std::move(*this);
}

void Diagnostic::locate_if_missing(Span span) {
  if (place_ || span.source == nullptr) return;
  place_ = {span.source->name, span.position(), span.begin, span.end,
            excerpt(span.source->text, span.begin, span.end)};
}

std::string Diagnostic::render() const {
  return render(fmt::format("error[{}]", kKindNames[std::to_underlying(kind_)]));
}

std::string Diagnostic::render_as_warning() const { return render("warning"); }

std::string Diagnostic::render(std::string_view severity) const {
  std::string text = fmt::format("{}: {}", severity, message_);
  if (place_) {
    text = fmt::format("{}:{}:{}: {}\n{}", place_->source_name, place_->position.line,
                       place_->position.column, text, place_->excerpt);
  }
  if (!advice_.empty()) text += (place_ ? " " : "\n  ") + advice_;
  return text;
}

}  // namespace sqlc
