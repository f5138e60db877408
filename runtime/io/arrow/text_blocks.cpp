#include "runtime/io/arrow/text_blocks.h"

#include <absl/strings/strip.h>
#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/transform.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "runtime/io/arrow/support.h"
#include "runtime/io/csv_quoting.h"
#include "runtime/types/utf8.h"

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

arrow::io::TransformInputStream::TransformFunc transcoder(const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    throw Diagnostic(ErrorKind::kBind, {}, "there is no encoding named '{}'", encoding);
  }
  return [state = std::shared_ptr<void>(opened, iconv_close), encoding,
          pending = std::string()](const std::shared_ptr<arrow::Buffer>& bytes) mutable
             -> arrow::Result<std::shared_ptr<arrow::Buffer>> {
    constexpr size_t kMostGrowth = 4;
    pending += std::string_view(*bytes);
    std::string text(pending.size() * kMostGrowth, '\0');
    char* in = pending.data();
    char* out = text.data();
    size_t in_left = pending.size();
    size_t out_left = text.size();
    const bool stopped = iconv(state.get(), &in, &in_left, &out, &out_left) == SIZE_MAX;
    // A character that is cut short waits for the next bytes.
    if (stopped && (errno != EINVAL || bytes->size() == 0)) {
      return arrow::Status::Invalid("the text is not valid ", encoding);
    }
    pending.erase(0, pending.size() - in_left);
    text.resize(text.size() - out_left);
    return arrow::Buffer::FromString(std::move(text));
  };
}

}  // namespace

std::string TextBlock::place(const char* at) const {
  const auto [line, column] = place_after(*this, at - text.data());
  return fmt::format("{}:{}:{}", path, line, column);
}

void TextBlock::check_utf8() const {
  std::string_view rest = text;
  if (arrow::util::ValidateUTF8(rest)) return;
  for (size_t bytes = 1; bytes <= 4; ++bytes) {
    if (arrow::util::ValidateUTF8(rest.substr(0, bytes))) {
      rest.remove_prefix(std::exchange(bytes, 0));
    }
  }
  throw Diagnostic(ErrorKind::kIo, {}, "{}: the text is not UTF-8", place(rest.begin()))
      .advise(
          "give read_csv or read_json its encoding, as in encoding => 'windows-1252' or 'utf-16'");
}

TextBlockReader::TextBlockReader(const ListedFile& file, const std::optional<std::string>& encoding,
                                 TextFilter filter)
    : file_(file), source_(open_listed(file)), input_(source_), unread_{.path = file.path} {
  using arrow::util::Codec;
  const auto compression =
      value_or_throw(Codec::GetCompressionType(compression_of(file.path)), file.path);
  codec_ = value_or_throw(Codec::Create(compression), file.path);
  if (codec_ != nullptr) {
    input_ = value_or_throw(
        arrow::io::CompressedInputStream::Make(codec_.get(), input_, budget_pool()), file.path);
  }
  if (encoding) {
    input_ = std::make_shared<arrow::io::TransformInputStream>(input_, transcoder(*encoding));
  }
  if (filter) {
    input_ = std::make_shared<arrow::io::TransformInputStream>(
        input_,
        [filter = std::move(filter)](const std::shared_ptr<arrow::Buffer>& bytes)
            -> arrow::Result<std::shared_ptr<arrow::Buffer>> {
          return arrow::Buffer::FromString(filter(std::string_view(*bytes)));
        });
  }
  read_more();
  unread_.follows_byte_order_mark =
      absl::ConsumePrefix(&unread_.text, csv::kByteOrderMark) && !encoding;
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

uint64_t TextBlockReader::bytes_read() const { return value_or_throw(source_->Tell(), file_.path); }

// At least doubles the unread text, so that a long row is searched only a few times.
void TextBlockReader::read_more() {
  const std::string_view kept = unread_.text;
  const auto wanted = static_cast<int64_t>(std::max(kBlockBytes, kept.size()));
  std::shared_ptr<arrow::Buffer> memory = value_or_throw(
      arrow::AllocateBuffer(std::ssize(kept) + wanted + 1, budget_pool()), file_.path);
  char* const begin = memory->mutable_data_as<char>();
  char* end = std::ranges::copy(kept, begin).out;
  const int64_t read = value_or_throw(input_->Read(wanted, end), file_.path);
  file_.check_unchanged(source_->file_descriptor());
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
