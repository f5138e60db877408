#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "runtime/execution/worker.h"
#include "runtime/memory/arena.h"

namespace sqlc {

// Rows of one size, end to end.
struct Page {
  std::byte* rows;
  size_t count;
};

// Memory with the pages in it, which can be freed as soon as those have been read.
struct RowBlock {
  struct Part {
    size_t partition;
    Page page;
  };

  Buffer memory;
  std::vector<Part> parts;
};

struct RowCursor {
  std::byte* next = nullptr;
  std::byte* end = nullptr;
};

// One worker's rows, in pages by partition. Every operator that keeps or partitions rows uses it.
// Rows never move.
class RowWriter {
 public:
  RowWriter(Worker& worker, uint32_t row_bytes, uint32_t partitions,
            Residence residence = Residence::kBulk);
  RowWriter(const RowWriter&) = delete;
  RowWriter& operator=(const RowWriter&) = delete;
  ~RowWriter() = default;

  std::byte* append(size_t partition) {
    RowCursor& cursor = cursors[partition];
    if (cursor.next == cursor.end) add_page(partition);
    __builtin_prefetch(cursor.next + 64);
    return std::exchange(cursor.next, cursor.next + row_bytes_);
  }
  void add_page(size_t partition);
  // Counts rows that lie elsewhere, and outlive the writer, as part of a partition.
  void adopt(size_t partition, Page page) { full_[partition].push_back(page); }

  std::vector<Page> pages(size_t partition) const;
  void clear();
  // Empties a writer that has adopted no rows.
  std::vector<RowBlock> take_blocks();
  Worker& worker() const { return worker_; }

  RowCursor* cursors;  // By partition. Generated code appends through them.

 private:
  Worker& worker_;
  uint32_t row_bytes_;
  Buffer cursor_memory_;
  std::vector<std::byte*> open_;  // Where each cursor's page starts.
  std::vector<std::vector<Page>> full_;
  Arena memory_;
};

// The pages of one partition, from all workers.
std::vector<Page> pages_of(std::span<RowWriter* const> writers, size_t partition);
size_t count_rows(std::span<const Page> pages);
std::vector<RowBlock> take_blocks(std::span<RowWriter* const> writers);

template <typename Visit>
void for_each_row(std::span<const Page> pages, size_t row_bytes, Visit visit) {
  for (const Page& page : pages) {
    std::byte* const end = page.rows + page.count * row_bytes;
    for (std::byte* row = page.rows; row != end; row += row_bytes) visit(row);
  }
}

template <typename T = uint64_t>
T read_field(const std::byte* row, size_t offset = 0) {
  T value;
  std::memcpy(&value, row + offset, sizeof value);
  return value;
}

// Rows are short multiples of 8 bytes, for which two overlapping moves beat a call of memcpy.
inline void copy_row(std::byte* to, const std::byte* from, size_t bytes) {
  const auto copy_ends = [&]<size_t kBytes> {
    std::memcpy(to, from, kBytes);
    std::memcpy(to + bytes - kBytes, from + bytes - kBytes, kBytes);
  };
  if (bytes <= 16) return copy_ends.template operator()<8>();
  if (bytes <= 32) return copy_ends.template operator()<16>();
  if (bytes <= 64) return copy_ends.template operator()<32>();
  std::memcpy(to, from, bytes);
}

extern "C" bool sqlc_add_page(RowWriter* writer, uint64_t partition) noexcept;

}  // namespace sqlc
