#include "runtime/storage/shared_array.h"

#include <absl/base/dynamic_annotations.h>

#include <algorithm>
#include <utility>

namespace sqlc {

size_t SharedArray::stagger(size_t bytes, size_t number) {
  constexpr size_t kLine = 64;
  constexpr size_t kPlaces = 1024;
  return bytes < 16 * kPlaces * kLine ? 0 : number * 17 % kPlaces * kLine;
}

SharedArray SharedArray::over(std::shared_ptr<std::byte> memory, size_t size, size_t capacity) {
  SharedArray array;
  array.block_ = std::make_shared<Block>(std::move(memory), capacity, 0);
  array.size_ = size;
  return array;
}

void SharedArray::grow_to(size_t size) {
  uint64_t expected = growths_;
  if (!block_ || size > block_->capacity ||
      !block_->growths.compare_exchange_strong(expected, growths_ + 1)) {
    // A table that has never grown may never do so, and gets little room.
    const size_t capacity = size + std::max(size / 128, size_ / 2);
    static std::atomic<size_t> arrays = 0;
    const size_t skipped = stagger(size, arrays++);
    const auto buffer = std::make_shared<Buffer>(skipped + capacity, Residence::kWorking);
    std::byte* const start = buffer->data() + skipped;
    std::copy_n(as<std::byte>(), size_, start);
    block_ =
        std::make_shared<Block>(std::shared_ptr<std::byte>(buffer, start), capacity, growths_ + 1);
  } else {
    // Readers of earlier versions load the word and the padding around their end, and ignore what
    // is not theirs.
    [[maybe_unused]] const size_t shared = std::min(size_, sizeof(uint64_t));
    ABSL_ANNOTATE_BENIGN_RACE_SIZED(as<std::byte>() + size_ - shared, shared + Buffer::kPadding,
                                    "");
  }
  size_ = size;
  ++growths_;
}

}  // namespace sqlc
