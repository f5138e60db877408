#include "runtime/types/valid_utf8.h"

#include <simdutf.h>

namespace sqlc {

size_t valid_utf8_bytes(std::string_view text) {
  return simdutf::validate_utf8_with_errors(text.data(), text.size()).count;
}

}  // namespace sqlc
