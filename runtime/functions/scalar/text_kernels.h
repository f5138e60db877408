#pragma once

#include <cstdint>
#include <string_view>

// Vector code for the functions of one text. A text needs no padding.
namespace sqlc::functions {

// Whether some part of the text equals `piece`, which is not empty, once it has the bits of
// `ignored` set. That is as long as the piece.
bool occurs_ignoring_bits(std::string_view text, std::string_view piece, const char* ignored);

int64_t count_characters(std::string_view text);
// Whether it is valid UTF-8.
bool is_well_formed(std::string_view text);

// Copies the text, and gives the ASCII letters from `first_letter` on their other case. It may
// write 64 bytes more. Returns whether the text is all ASCII.
bool flip_ascii_case(std::string_view text, char first_letter, char* out);
// For at most 64 bytes, a bit for each that starts a character which is not ASCII and may have a
// case.
uint64_t other_letters(std::string_view text);

}  // namespace sqlc::functions
