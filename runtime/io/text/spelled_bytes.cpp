#include "runtime/io/text/spelled_bytes.h"

#include <charconv>
#include <cstdint>

namespace sqlc {
namespace {

constexpr std::string_view kPrefix = "\\x";
constexpr std::string_view kDigits = "0123456789ABCDEF";

}  // namespace

void append_spelled_bytes(std::string& out, std::string_view bytes) {
  if (bytes.empty()) out += kPrefix;
  for (const uint8_t byte : bytes)
    out.append(kPrefix).append({kDigits[byte / 16], kDigits[byte % 16]});
}

bool spells_bytes(std::string_view text) {
  if (text.size() < kSpelledByteSize) return text == kPrefix;
  while (text.size() >= kSpelledByteSize && text.starts_with(kPrefix) &&
         kDigits.contains(text[2]) && kDigits.contains(text[3])) {
    text.remove_prefix(kSpelledByteSize);
  }
  return text.empty();
}

void read_spelled_bytes(std::string_view text, std::span<char> room) {
  for (char& byte : room) {
    std::from_chars(text.data() + kPrefix.size(), text.data() + kSpelledByteSize,
                    reinterpret_cast<uint8_t&>(byte), 16);
    text.remove_prefix(kSpelledByteSize);
  }
}

}  // namespace sqlc
