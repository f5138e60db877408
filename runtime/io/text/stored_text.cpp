#include "runtime/io/text/stored_text.h"

#include <fcntl.h>

namespace sqlc {

StoredText::StoredText(const ListedFile& listed) : listed_(listed), file_(listed.path, O_RDONLY) {
  listed_.check_unchanged(file_.descriptor());
}

size_t StoredText::read_at(uint64_t offset, std::span<char> room) const {
  const size_t bytes = file_.read_at(offset, room);
  listed_.check_unchanged(file_.descriptor());
  return bytes;
}

size_t StoredText::read(std::span<char> room) {
  const size_t bytes = read_at(position_, room);
  position_ += bytes;
  return bytes;
}

}  // namespace sqlc
