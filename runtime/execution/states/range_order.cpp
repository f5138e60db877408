#include "runtime/execution/states/range_order.h"

#include <array>
#include <cstring>

#include "runtime/execution/states/row_order.h"

namespace sqlc {
namespace {

void sort_rows(std::byte* rows, uint64_t count, size_t row_bytes) {
  const Buffer unsorted(count * row_bytes);
  std::memcpy(unsorted.data(), rows, count * row_bytes);
  const Buffer entries = make_entries(std::array{Page{unsorted.data(), count}}, row_bytes);
  const SortPart lower = reinterpret_cast<const RangeHead*>(rows)->lower_is_text
                             ? SortPart{kLowerText, SortPart::Kind::kTextDescending}
                             : SortPart{offsetof(RangeHead, inverted_lower)};
  sort_entries(entries_in(entries), std::array{SortPart{offsetof(RangeHead, word)}, lower});
  for (const SortEntry& entry : entries_in(entries)) {
    copy_row(rows, row_of(entry), row_bytes);
    rows += row_bytes;
  }
}

}  // namespace

void order_ranges(std::byte* rows, uint64_t count, size_t row_bytes) {
  if (count <= RangeHead::kMostUnsorted) return;
  sort_rows(rows, count, row_bytes);
  const auto head = [&](uint64_t row) -> RangeHead& {
    return *reinterpret_cast<RangeHead*>(rows + row * row_bytes);
  };
  const auto upper_text = [&](uint64_t row) {
    return read_field<Text>(rows + row * row_bytes, kUpperText).view();
  };
  const auto ends_no_later = [&](uint64_t a, uint64_t b) {
    if (head(a).upper != head(b).upper) return head(a).upper < head(b).upper;
    return !head(a).upper_is_text || upper_text(a) <= upper_text(b);
  };
  for (uint64_t row = count; row-- > 0;) {
    uint64_t next = row + 1;
    while (next < count && ends_no_later(next, row)) next += head(next).skip;
    head(row).skip = next - row;
  }
}

}  // namespace sqlc
