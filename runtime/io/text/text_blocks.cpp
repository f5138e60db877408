#include "runtime/io/text/text_blocks.h"

#include <algorithm>
#include <tuple>

#include "runtime/io/text/csv_quoting.h"
#include "runtime/types/utf8.h"
#include "runtime/types/valid_utf8.h"

namespace sqlc {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20U;
constexpr size_t kMaxRowBytes = size_t{64} << 20U;

// Counting in bytes lets a vector hold a counter for each of its own.
uint64_t count_bytes(std::string_view text, char wanted) {
  constexpr size_t kStretch = 224;
  uint64_t total = 0;
  for (; text.size() >= kStretch; text.remove_prefix(kStretch)) {
    uint8_t count = 0;
    for (size_t at = 0; at < kStretch; ++at) count += text[at] == wanted ? 1 : 0;
    total += count;
  }
  return total + std::ranges::count(text, wanted);
}

uint64_t count_lines(std::string_view text) {
  const uint64_t feeds = count_bytes(text, '\n');
  return feeds > 0 ? feeds : count_bytes(text, '\r');
}

// The line and column that follow the first bytes of a block.
std::pair<uint64_t, uint64_t> place_after(const TextBlock& block, size_t bytes) {
  const std::string_view before = block.text.substr(0, bytes);
  const std::string_view line = before.substr(before.find_last_of("\r\n") + 1);
  const uint64_t first_column = line.size() == before.size() ? block.first_column : 1;
  return {block.first_line + count_lines(before), first_column + utf8::length(line)};
}

}  // namespace

std::string TextBlock::place(const char* at) const {
  const auto [line, column] = place_after(*this, at - text.data());
  return fmt::format("{}:{}:{}", path, line, column);
}

void TextBlock::check_utf8() const {
  const size_t valid = valid_utf8_bytes(text);
  if (valid == text.size()) return;
  throw Diagnostic(ErrorKind::kIo, {}, "{}: the text is not UTF-8", place(text.begin() + valid))
      .advise(
          "give read_csv or read_json its encoding, as in encoding => 'windows-1252' or 'utf-16'");
}

TextBlockReader::TextBlockReader(std::string_view path, std::unique_ptr<ByteSource> source)
    : source_(std::move(source)), unread_{.path = path} {
  read_more();
  if (unread_.text.starts_with(csv::kByteOrderMark)) {
    unread_.offset = csv::kByteOrderMark.size();
    unread_.text.remove_prefix(unread_.offset);
  }
}

TextBlock TextBlockReader::peek(uint64_t lines) {
  while (!exhausted_ && count_lines(unread_.text) < lines && unread_.text.size() < kMaxRowBytes) {
    read_more();
  }
  return unread_;
}

void TextBlockReader::skip(size_t bytes) {
  while (!exhausted_ && unread_.text.size() < bytes) read_more();
  take(std::min(bytes, unread_.text.size()));
}

std::optional<TextBlock> TextBlockReader::next(const RowSyntax& syntax) {
  for (bool more = unread_.text.size() < kBlockBytes / 2;; more = true) {
    if (more && !exhausted_) read_more();
    if (unread_.text.empty()) return std::nullopt;
    if (const size_t bytes = syntax.whole_rows(unread_.text)) return take(bytes);
    if (exhausted_) throw syntax.unfinished_row(unread_);
    if (unread_.text.size() > kMaxRowBytes) {
      throw Diagnostic(ErrorKind::kLimit, {},
                       "{}: this row is over {} MB, or has an unclosed quote",
                       unread_.place(unread_.text.begin()), kMaxRowBytes >> 20U);
    }
  }
}

// At least doubles the unread text, so that a long row is searched only a few times.
void TextBlockReader::read_more() {
  const std::string_view kept = unread_.text;
  const size_t wanted = std::max(kBlockBytes, kept.size());
  auto memory = std::make_shared<Buffer>(kept.size() + wanted + 1);
  char* const begin = memory->as<char>();
  char* end = std::ranges::copy(kept, begin).out;
  const size_t read = source_->read({end, wanted});
  end += read;
  exhausted_ = read < wanted;
  if (exhausted_ && end != begin && end[-1] != '\n') *end++ = '\n';
  unread_.memory = std::move(memory);
  unread_.text = {begin, end};
}

TextBlock TextBlockReader::take(size_t bytes) {
  TextBlock block = unread_;
  block.text = block.text.substr(0, bytes);
  unread_.text.remove_prefix(bytes);
  unread_.offset += bytes;
  std::tie(unread_.first_line, unread_.first_column) = place_after(block, bytes);
  return block;
}

}  // namespace sqlc
