#include "runtime/execution/row_writer.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace sqlc {

RowWriter::RowWriter(Worker& worker, uint32_t row_bytes, uint32_t partitions, Residence residence)
    : worker_(worker),
      row_bytes_(row_bytes),
      cursor_memory_(Buffer::zeroed(partitions * sizeof(RowCursor))),
      open_(partitions),
      full_(partitions),
      memory_(residence) {
  cursors = cursor_memory_.as<RowCursor>();
}

void RowWriter::add_page(size_t partition) {
  // Pages start small, so that many partitions of few rows stay in the cache.
  constexpr size_t kFirstPageBytes = 512;
  constexpr size_t kDoublings = 7;

  RowCursor& cursor = cursors[partition];
  std::vector<Page>& full = full_[partition];
  const size_t page_bytes = kFirstPageBytes << std::min(full.size(), kDoublings);
  const size_t bytes = (page_bytes / row_bytes_ + 1) * row_bytes_;
  std::byte* page = memory_.allocate(bytes, 64);
  if (cursor.next != nullptr) {
    full.push_back(
        {open_[partition], static_cast<size_t>(cursor.next - open_[partition]) / row_bytes_});
  }
  open_[partition] = page;
  cursor = {page, page + bytes};
}

std::vector<Page> RowWriter::pages(size_t partition) const {
  std::vector<Page> pages = full_[partition];
  if (const size_t bytes = cursors[partition].next - open_[partition]; bytes > 0) {
    pages.push_back({open_[partition], bytes / row_bytes_});
  }
  return pages;
}

void RowWriter::clear() {
  std::fill_n(cursors, open_.size(), RowCursor{});
  std::ranges::fill(open_, nullptr);
  for (std::vector<Page>& pages : full_) pages.clear();
  memory_.reset();
}

std::vector<RowBlock> RowWriter::take_blocks() {
  std::vector<RowBlock> blocks;
  std::map<const std::byte*, size_t> by_start;
  for (Buffer& memory : memory_.take_blocks()) {
    by_start[memory.data()] = blocks.size();
    blocks.push_back({std::move(memory)});
  }
  for (size_t partition = 0; partition < full_.size(); ++partition) {
    for (const Page& page : pages(partition)) {
      blocks[std::prev(by_start.upper_bound(page.rows))->second].parts.push_back({partition, page});
    }
  }
  clear();
  return blocks;
}

std::vector<RowBlock> take_blocks(std::span<RowWriter* const> writers) {
  std::vector<RowBlock> blocks;
  for (RowWriter* writer : writers)
    blocks.append_range(writer->take_blocks() | std::views::as_rvalue);
  return blocks;
}

std::vector<Page> pages_of(std::span<RowWriter* const> writers, size_t partition) {
  std::vector<Page> pages;
  for (const RowWriter* writer : writers) pages.append_range(writer->pages(partition));
  return pages;
}

size_t count_rows(std::span<const Page> pages) {
  size_t rows = 0;
  for (const Page& page : pages) rows += page.count;
  return rows;
}

bool sqlc_add_page(RowWriter* writer, uint64_t partition) noexcept {
  return writer->worker().attempt([&] { writer->add_page(partition); });
}

}  // namespace sqlc
