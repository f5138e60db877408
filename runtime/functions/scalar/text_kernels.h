#pragma once

#include <cstdint>
#include <string_view>

// Vector code for the functions of one text. It touches nothing past a text's end.
namespace sqlc::functions {

// Whether some part of the text equals `piece`, which is not empty, once it has the bits of
// `ignored` set. That is as long as the piece.
bool occurs_ignoring_bits(std::string_view text, std::string_view piece, const char* ignored);

// Copies at most 64 bytes, and gives the ASCII letters from `first_letter` on their other case.
// Returns a bit for each byte that starts a character which is not ASCII and may have a case.
uint64_t flip_ascii_case(std::string_view text, char first_letter, char* out);

}  // namespace sqlc::functions
