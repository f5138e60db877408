#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "runtime/memory/buffer.h"

namespace sqlc {

// Many small allocations that are freed together. For one thread at a time.
class Arena {
 public:
  Arena() = default;
  explicit Arena(Residence residence) : residence_(residence) {}

  // `alignment` is a power of two, at most 64.
  std::byte* allocate(size_t bytes, size_t alignment = 1) {
    used_ = (used_ + alignment - 1) & ~(alignment - 1);
    if (blocks_.empty() || used_ + bytes > blocks_.back().size()) grow(bytes);
    return blocks_.back().data() + std::exchange(used_, used_ + bytes);
  }

  char* allocate_text(size_t bytes) { return reinterpret_cast<char*>(allocate(bytes)); }
  std::string_view copy(std::string_view text);

  // Frees everything, but keeps one block for what comes next.
  void reset();
  // Hands all its memory over.
  std::vector<Buffer> take_blocks() { return std::exchange(blocks_, {}); }

 private:
  void grow(size_t bytes);

  std::vector<Buffer> blocks_;
  size_t used_ = 0;  // Of the last block.
  Residence residence_ = Residence::kBrief;
};

}  // namespace sqlc
