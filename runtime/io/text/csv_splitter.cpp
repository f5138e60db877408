#include "runtime/io/text/csv_splitter.h"

#include <algorithm>
#include <bit>

#include "runtime/io/text/padded_text.h"

namespace sqlc::csv {
namespace {

// The fields of a batch and their text should stay in the cache while its columns are read.
constexpr size_t kUsualFields = 32768;
constexpr size_t kLeastRows = 1024;

void make_room(Buffer& buffer, size_t positions) {
  const size_t bytes = (positions + Stops::kSlack) * sizeof(uint32_t);
  if (buffer.size() < bytes) buffer = Buffer(bytes);
}

}  // namespace

size_t Splitter::split(std::string_view text, size_t max_rows) {
  max_rows =
      std::min({max_rows, std::max(kUsualFields / columns_, kLeastRows), text.size() / columns_});
  make_room(stops_, max_rows * columns_);
  make_room(starts_, max_rows + 1);
  const auto* stops = stops_.as<uint32_t>();
  auto* starts = starts_.as<uint32_t>();
  Stops found{.of_fields = stops_.as<uint32_t>(), .of_rows = starts + 1};
  find_stops(text, signs_, max_rows * columns_, max_rows, found);
  max_rows = std::min({max_rows, found.rows, found.fields / columns_});

  // The end of each row becomes the start of the next.
  size_t row = 0;
  for (starts[0] = 0; row < max_rows; ++row) {
    const uint32_t end = starts[row + 1];
    if (stops[(row + 1) * columns_ - 1] != end) break;
    if (end - starts[row] < columns_ && !keeps_empty_rows_) break;
    starts[row + 1] += text[end] == '\r' && text.substr(end).starts_with("\r\n") ? 2 : 1;
  }
  text_ = text.data();
  has_quotes_ = found.has_quotes;
  has_doubled_quotes_ = found.has_doubled_quotes;
  undoubled_.reset();
  return rows_ = row;
}

bool Splitter::read(size_t column, std::span<Text> fields, std::span<uint8_t> quoted) {
  const char* const text = text_;
  const size_t stride = columns_;
  const uint32_t* end = stops_.as<uint32_t>() + column;
  const uint32_t* before = column == 0 ? starts_.as<uint32_t>() : end - 1;
  const size_t before_stride = column == 0 ? 1 : stride;
  const uint32_t gap = column == 0 ? 0 : 1;
  const int quote = has_quotes_ ? *signs_.quote : INT32_MAX;
  bool any_quoted = false;
  for (Text& field : fields) {
    const char* start = text + *before + gap;
    const size_t size = text + *end - start;
    any_quoted |= *start == quote;
    field = {size > 0 ? start : nullptr, size};
    end += stride;
    before += before_stride;
  }
  if (!any_quoted) return false;
  for (size_t row = 0; row < fields.size(); ++row) {
    Text& field = fields[row];
    const bool is_quoted = field.size > 0 && *field.data == quote;
    if (is_quoted) field = without_quotes(field);
    quoted[row] = is_quoted ? 1 : 0;
  }
  return true;
}

Text Splitter::without_quotes(Text field) {
  const std::string_view inner(field.data + 1, field.size - 2);
  if (!has_doubled_quotes_) return Text::of(inner);
  // The search ends at the closing quote, if not before.
  const auto next_quote = [quote = *signs_.quote](const char* at) {
    while (padded::equal_to(at, quote) == 0) at += padded::kStep;
    return at + std::countr_zero(padded::equal_to(at, quote));
  };
  const char* quote = next_quote(inner.begin());
  if (quote == inner.end()) return Text::of(inner);
  char* const copy = undoubled_.allocate_text(inner.size());
  char* end = copy;
  const char* from = inner.begin();
  for (; quote != inner.end(); from = quote + 2, quote = next_quote(from))
    end = std::copy(from, quote + 1, end);
  return Text::of({copy, std::copy(from, quote, end)});
}

}  // namespace sqlc::csv
