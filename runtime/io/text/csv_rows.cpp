#include "runtime/io/text/csv_rows.h"

#include <algorithm>
#include <utility>

namespace sqlc {
namespace {

[[noreturn]] void refuse(const TextBlock& block, const char* row, size_t fields, size_t columns) {
  throw Diagnostic(ErrorKind::kIo, {}, "{}: column {} is {}: the table has {}, and this row {}",
                   block.place(row), std::min(fields, columns) + 1,
                   fields < columns ? "missing" : "one too many", columns, fields)
      .advise(
          "if the table starts lower down or is written another way, give read_csv the option "
          "skip, separator or escape");
}

}  // namespace

CsvRows::CsvRows(const CsvLayout& layout, const CsvOptions& options)
    : layout_(layout),
      options_(options),
      splitter_(layout.signs, layout.names.size(), layout.keeps_empty_rows) {}

size_t CsvRows::take(const TextBlock& block, std::string_view& rest, size_t max_rows) {
  parsed_.clear();
  size_t rows = layout_.signs.has_escapes() ? 0 : splitter_.split(rest, max_rows);
  if (rows > 0) {
    rest.remove_prefix(splitter_.bytes());
  } else {
    rows = parse(block, rest, max_rows);
  }
  fields_.resize(rows);
  quoted_.resize(rows);
  return rows;
}

CsvRows::Column CsvRows::column(size_t index) {
  for (size_t row = 0, at = index; at < parsed_.size(); ++row, at += layout_.names.size()) {
    const auto [text, quoted] = parsed_[at];
    fields_[row] = quoted || text.size > 0 ? text : Text{};
    quoted_[row] = quoted ? 1 : 0;
  }
  const bool any_quoted = !parsed_.empty() || splitter_.read(index, fields_, quoted_);
  const bool is_spaced = layout_.space_after_separator && index > 0;
  if (is_spaced || options_.null_text) {
    for (size_t row = 0; row < fields_.size(); ++row) {
      if (any_quoted && quoted_[row] != 0) continue;
      std::string_view text = fields_[row].view();
      if (is_spaced && text.starts_with(' ')) text.remove_prefix(1);
      fields_[row] = text.empty() || text == options_.null_text ? Text{} : Text::of(text);
    }
  }
  return {fields_, std::span(quoted_).first(any_quoted ? quoted_.size() : 0)};
}

size_t CsvRows::parse(const TextBlock& block, std::string_view& rest, size_t max_rows) {
  constexpr size_t kMostRows = 1024;  // After these, the splitter has another try.
  if (copies_.size() < rest.size()) copies_ = Buffer(rest.size());
  const size_t columns = layout_.names.size();
  char* end = copies_.as<char>();
  const char* start = end;
  const auto put = [&](char sign) { *end++ = sign; };
  const auto end_field = [&](bool quoted) {
    parsed_.push_back({Text::of({std::exchange(start, end), end}), quoted});
  };

  size_t rows = 0;
  while (!rest.empty() && rows < std::min(max_rows, kMostRows)) {
    const size_t bytes = csv::read_row(rest, layout_.signs, put, end_field);
    if (bytes == 0) {
      throw Diagnostic(ErrorKind::kIo, {}, "{}: the row does not end", block.place(rest.begin()));
    }
    const std::span<const Field> row = std::span(parsed_).subspan(rows * columns);
    if (is_skipped(row)) {
      parsed_.resize(rows * columns);
    } else if (row.size() == columns) {
      ++rows;
    } else {
      refuse(block, rest.begin(), row.size(), columns);
    }
    rest.remove_prefix(bytes);
  }
  return rows;
}

// Spreadsheets save an empty row as its separators, and people leave lines of blanks.
bool CsvRows::is_skipped(std::span<const Field> row) const {
  const bool fits = row.size() == layout_.names.size();
  return !(fits && layout_.keeps_empty_rows) && std::ranges::all_of(row, [&](const Field& field) {
    return !field.quoted &&
           field.text.view().find_first_not_of(fits ? "" : " \t") == std::string_view::npos;
  });
}

size_t whole_csv_rows(std::string_view text, csv::Signs signs) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its line feed may be yet to come.
  size_t whole = 0;
  if (!signs.has_escapes()) {
    if (!signs.quote || !text.contains(*signs.quote)) return text.find_last_of("\r\n") + 1;
    whole = csv::well_quoted_bytes(text, signs);
  }
  while (const size_t bytes =
             csv::read_row(text.substr(whole), signs, csv::kIgnore, csv::kIgnore)) {
    whole += bytes;
  }
  return whole;
}

}  // namespace sqlc
