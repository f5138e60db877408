#pragma once

#include <span>
#include <string>
#include <string_view>

// BINARY in CSV and JSON files: \xNN for every byte, and a bare \x for none.
namespace sqlc {

void append_spelled_bytes(std::string& out, std::string_view bytes);
bool spells_bytes(std::string_view text);
// For a text that does. The room is a quarter of its size.
void read_spelled_bytes(std::string_view text, std::span<char> room);

inline constexpr size_t kSpelledByteSize = 4;

}  // namespace sqlc
