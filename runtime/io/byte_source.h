#pragma once

#include <cstdint>
#include <span>

namespace sqlc {

// The contents of a file, from its start.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Returns how many bytes it has read, which fill the room unless they are the last.
  virtual size_t read(std::span<char> room) = 0;
  // How far that has come in the file as it is stored.
  virtual uint64_t position() const = 0;
};

}  // namespace sqlc
