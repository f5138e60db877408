#include "runtime/io/arrow/csv_rows.h"

#include <arrow/buffer.h>
#include <arrow/csv/chunker.h>

#include <algorithm>
#include <utility>

#include "runtime/io/arrow/support.h"

namespace sqlc {
namespace {

constexpr size_t kMostParsedRows = 32768;

template <typename Visitor>
void visit_column(const arrow::csv::BlockParser& parser, size_t column, Visitor visit) {
  size_t row = 0;
  std::ignore = parser.VisitColumn(
      static_cast<int32_t>(column), [&](const uint8_t* data, uint32_t size, bool quoted) {
        visit(row++, Text{reinterpret_cast<const char*>(data), size}, quoted);
        return arrow::Status::OK();
      });
}

[[noreturn]] void refuse(const TextBlock& block, const arrow::csv::InvalidRow& row) {
  const bool is_short = row.actual_columns < row.expected_columns;
  throw Diagnostic(ErrorKind::kIo, {}, "{}: column {} is {}: the table has {}, and this row {}",
                   block.place(row.text.begin()),
                   std::min(row.actual_columns, row.expected_columns) + 1,
                   is_short ? "missing" : "one too many", row.expected_columns, row.actual_columns)
      .advise(
          "if the table starts lower down or has another separator, give read_csv the option "
          "skip or separator");
}

// The bytes up to the last line break outside of quotes, if there is no escape character. It leaps
// from quote to quote where Arrow's chunker reads each byte.
size_t whole_rows_by_leaps(std::string_view text, csv::Signs signs) {
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  const auto next_quote = [&](size_t from) {
    return signs.quote ? std::min(text.find(*signs.quote, from), text.size()) : text.size();
  };
  size_t whole = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t quote = next_quote(at);
    size_t end = quote;
    while (end > at && !is_break(text[end - 1])) --end;
    if (end > at) whole = end;
    at = quote;
    // Within a field a quote is an ordinary character.
    if (at > 0 && text[at - 1] != signs.separator && !is_break(text[at - 1])) continue;
    at = next_quote(at + 1);
    while (at + 1 < text.size() && text[at + 1] == signs.quote) at = next_quote(at + 2);
  }
  return whole;
}

}  // namespace

CsvRows::CsvRows(const CsvLayout& layout, const CsvOptions& options)
    : layout_(layout),
      options_(options),
      splitter_(layout.signs(), layout.names.size(), layout.keeps_empty_rows) {}

size_t CsvRows::take(const TextBlock& block, std::string_view& rest, size_t max_rows) {
  parser_.reset();
  size_t rows = layout_.syntax.escaping ? 0 : splitter_.split(rest, max_rows);
  if (rows > 0) {
    rest.remove_prefix(splitter_.bytes());
  } else {
    parse(block, rest, max_rows);
    rows = find_skipped_rows();
  }
  fields_.resize(rows);
  quoted_.resize(rows);
  return rows;
}

CsvRows::Column CsvRows::column(size_t index) {
  if (parser_) read_parsed(index);
  const bool any_quoted = parser_ || splitter_.read(index, fields_, quoted_);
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

void CsvRows::parse(const TextBlock& block, std::string_view& rest, size_t max_rows) {
  std::optional<arrow::csv::InvalidRow> ragged;
  arrow::csv::ParseOptions syntax = layout_.syntax;
  syntax.ignore_empty_lines = !layout_.keeps_empty_rows || layout_.names.size() > 1;
  syntax.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    const std::string blanks = {' ', '\t', '\r', '\n', syntax.delimiter};
    if (row.text.find_first_not_of(blanks) == std::string_view::npos) {
      return arrow::csv::InvalidRowResult::Skip;
    }
    ragged.emplace(row);
    return arrow::csv::InvalidRowResult::Error;
  };
  const auto most = static_cast<int32_t>(std::min(max_rows, kMostParsedRows));
  parser_.emplace(budget_pool(), syntax, static_cast<int32_t>(layout_.names.size()), -1, most);
  uint32_t bytes = 0;
  const arrow::Status status = parser_->Parse(rest, &bytes);
  if (ragged) refuse(block, *ragged);
  check(status, block.path);
  if (bytes == 0) {
    throw Diagnostic(ErrorKind::kIo, {}, "{}: the row does not end", block.place(rest.begin()));
  }
  rest.remove_prefix(bytes);
}

// Spreadsheets save an empty row as its separators. Returns the number of the other rows.
size_t CsvRows::find_skipped_rows() {
  skipped_.assign(parser_->num_rows(), layout_.keeps_empty_rows ? 0 : 1);
  size_t kept = layout_.keeps_empty_rows ? skipped_.size() : 0;
  for (size_t column = 0; column < layout_.names.size() && kept < skipped_.size(); ++column) {
    visit_column(*parser_, column, [&](size_t row, Text text, bool quoted) {
      if (quoted || text.size > 0) kept += std::exchange(skipped_[row], 0);
    });
  }
  return kept;
}

void CsvRows::read_parsed(size_t column) {
  size_t kept = 0;
  visit_column(*parser_, column, [&](size_t row, Text text, bool quoted) {
    if (skipped_[row] != 0) return;
    fields_[kept] = quoted || text.size > 0 ? text : Text{};
    quoted_[kept++] = quoted ? 1 : 0;
  });
}

size_t whole_csv_rows(std::string_view text, const CsvLayout& layout, std::string_view path) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its line feed may be yet to come.
  if (!layout.syntax.escaping) {
    const csv::Signs signs = layout.signs();
    const bool has_quotes = signs.quote && text.contains(*signs.quote);
    const size_t ordinary = has_quotes ? csv::well_quoted_bytes(text, signs) : 0;
    return ordinary + whole_rows_by_leaps(text.substr(ordinary), signs);
  }
  arrow::csv::ParseOptions syntax = layout.syntax;
  syntax.newlines_in_values = true;
  std::shared_ptr<arrow::Buffer> whole;
  std::shared_ptr<arrow::Buffer> partial;
  const auto buffer = std::make_shared<arrow::Buffer>(text);
  check(arrow::csv::MakeChunker(syntax)->Process(buffer, &whole, &partial), path);
  return whole->size();
}

}  // namespace sqlc
