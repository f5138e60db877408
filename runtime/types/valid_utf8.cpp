#include "runtime/types/valid_utf8.h"

#include <utf8proc.h>

#include "runtime/types/utf8.h"

namespace sqlc {
namespace {

size_t skip_ascii(std::string_view text, size_t at) {
  constexpr size_t kStretch = 64;  // A fixed size is tested in vectors.
  while (at + kStretch <= text.size() && utf8::is_ascii({&text[at], kStretch})) at += kStretch;
  return at + utf8::ascii_bytes(text.substr(at));
}

}  // namespace

size_t valid_utf8_bytes(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t at = skip_ascii(text, 0);
  while (at < text.size()) {
    int32_t code = 0;
    const auto size =
        utf8proc_iterate(bytes + at, static_cast<utf8proc_ssize_t>(text.size() - at), &code);
    if (size <= 0) break;
    at += size;
    if (at < text.size() && bytes[at] < 0x80) at = skip_ascii(text, at);
  }
  return at;
}

}  // namespace sqlc
