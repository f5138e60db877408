#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/memory/arena.h"
#include "runtime/storage/batch.h"
#include "runtime/storage/distinct_sketch.h"

namespace sqlc {

// The strings that the codes of chunks stand for.
using ChunkDictionary = std::vector<std::string_view>;

// One column of one batch, kept narrow until the whole column is known.
struct Chunk {
  // Numbers, or codes if there is a dictionary, or else each row's offset in `bytes` and their end.
  const void* values = nullptr;
  int width = 1;
  int64_t base = 0;  // As in a Column.
  const uint64_t* validity = nullptr;
  const ChunkDictionary* dictionary = nullptr;
  const char* bytes = nullptr;
  std::optional<Range> range;  // Of the integers that are not NULL.
  std::shared_ptr<const void> memory;
};

// Consecutive rows of a chunk, and where in the column they go.
struct ChunkSlice {
  std::shared_ptr<const Chunk> chunk;
  uint64_t offset = 0;
  uint64_t rows = 0;
  uint64_t first_row = 0;
};

// Makes the chunks of one column on one worker. They must not outlive it.
class ChunkEncoder {
 public:
  // Text is coded until it has shown more than `most_codes` distinct strings.
  ChunkEncoder(Type type, size_t most_codes) : type_(type), most_codes_(most_codes) {}

  std::shared_ptr<const Chunk> encode(const BatchColumn& column, size_t rows);
  const DistinctSketch& sketch() const { return sketch_; }

 private:
  Chunk encode_integers(const BatchColumn& column, size_t rows);
  Chunk encode_reals(const BatchColumn& column, size_t rows);
  Chunk encode_text(const BatchColumn& column, size_t rows);
  Chunk copy_text(const BatchColumn& column, size_t rows);
  int32_t code_of(std::string_view text);
  // Gives the chunk the column's validity and room for its values, which it returns.
  std::byte* allocate(Chunk& chunk, const BatchColumn& column, size_t rows, size_t bytes);

  Type type_;
  size_t most_codes_;
  DistinctSketch sketch_;
  ChunkDictionary dictionary_;
  absl::flat_hash_map<std::string_view, int32_t> codes_;
  Arena strings_;
  std::shared_ptr<Buffer> slab_;  // Chunks are cut from it, and the last of them frees it.
  size_t slab_used_ = 0;
};

}  // namespace sqlc
