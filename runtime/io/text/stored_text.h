#pragma once

#include <span>

#include "runtime/base/file.h"
#include "runtime/io/byte_source.h"
#include "runtime/io/file_list.h"

namespace sqlc {

// A file that needs no decoding, so that any part of it can be read at once. It is not mapped,
// because a mapped file that shrinks ends the process.
class StoredText final : public ByteSource {
 public:
  // The file must outlive it. All throw unless it is still the version that was listed.
  explicit StoredText(const ListedFile& listed);

  // Any thread may call this.
  size_t read_at(uint64_t offset, std::span<char> room) const;
  size_t read(std::span<char> room) override;
  uint64_t position() const override { return position_; }

 private:
  const ListedFile& listed_;
  File file_;
  uint64_t position_ = 0;
};

}  // namespace sqlc
