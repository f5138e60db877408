#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/memory/buffer.h"

namespace sqlc {

// An array that versions of a table share. Each copy sees its own first bytes, and the
// first copy to grow takes the room after them, so that an append does not copy what came before.
class SharedArray {
 public:
  // The first `size` bytes of padded memory, in which it may grow up to `capacity`.
  static SharedArray over(std::shared_ptr<std::byte> memory, size_t size, size_t capacity);

  // How far into its pages the nth array should start. If large arrays all started alike, the
  // columns of a row would compete for one set of the cache.
  static size_t stagger(size_t bytes, size_t number);

  template <typename T>
  T* as() const {
    return block_ ? reinterpret_cast<T*>(block_->memory.get()) : nullptr;
  }

  // Grows to `size` bytes, and may move. The new bytes are for the caller to fill. No other copy
  // grows in place from the same bytes, even if the size stays, so spare bits in them are its own.
  void grow_to(size_t size);

 private:
  struct Block {
    std::shared_ptr<std::byte> memory;
    size_t capacity;
    std::atomic<uint64_t> growths;
  };

  std::shared_ptr<Block> block_;
  size_t size_ = 0;
  uint64_t growths_ = 0;  // Equal to the block's while no other copy has grown in it.
};

}  // namespace sqlc
