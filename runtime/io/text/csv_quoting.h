#pragma once

#include <string_view>

// In a file that quotes sparingly, as sqlc does, quotes around 123 say that it is text. A header
// may also bear a *mark*, which says that the file is exact: all that it quotes is text, even
// "1,234", the point is its decimal mark, and its empty rows are rows of NULLs. The mark is
// needless quotes around one name, or where those would not stand out, a byte-order mark before a
// quoted first name. Other programs read the same table with either.
namespace sqlc::csv {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// Readers judge a file by so many rows.
inline constexpr size_t kExaminedRows = 100;

// For a quoted field: whether it holds no quote, line break or separator that would explain that.
bool has_needless_quotes(std::string_view text);

// Whether a reader would take it for the same text if it had no quotes.
bool is_plain(std::string_view text);

// Whether quotes around a plain name stand out beside another that has none. Some writers quote any
// name with a space in it.
inline bool stands_out(std::string_view quoted, std::string_view bare) {
  return !quoted.contains(' ') || bare.contains(' ');
}

}  // namespace sqlc::csv
