#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// How each format spells text, so that no value is taken for the format's own syntax.
namespace sqlc {

using Escape = void (*)(std::string& out, std::string_view text);

// In quotes if it is empty, or holds a comma, a quote or a line break.
void append_csv(std::string& out, std::string_view text);
// Also in quotes if a reader could take it for something else, such as a number.
void append_csv_as_text(std::string& out, std::string_view text);
// The same, after an apostrophe if a spreadsheet would take it for a formula.
void append_csv_for_spreadsheets(std::string& out, std::string_view text);
// As `append_csv`, with a tab for the comma.
void append_tsv(std::string& out, std::string_view text);
// A JSON string. A byte that is not part of a UTF-8 character becomes U+FFFD.
void append_json(std::string& out, std::string_view text);
// The same, but a date or NaN starts with an escape, which tells sqlc that it is text.
void append_json_as_text(std::string& out, std::string_view text);
// On one line, with escapes for whatever would steer a terminal.
void append_printable(std::string& out, std::string_view text);
// The same, with a backslash before each character that is markup.
void append_markdown(std::string& out, std::string_view text);
// Bytes as ASCII: a backslash and all that is not printable become \xNN.
void append_bytes(std::string& out, std::string_view bytes);

// The terminal columns that printable text takes.
size_t display_width(std::string_view text);

}  // namespace sqlc
