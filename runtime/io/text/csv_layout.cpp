#include "runtime/io/text/csv_layout.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "runtime/io/file_list.h"
#include "runtime/io/text/csv_quoting.h"
#include "runtime/io/text/csv_stops.h"

namespace sqlc {
namespace {

struct Row {
  std::vector<std::string> fields;  // Without the blanks around those that have no quotes.
  std::vector<bool> quoted;
  std::vector<bool> marked;  // For each, whether its quotes say that it is text.
  size_t quoted_plain_texts = 0;
  bool has_bare_value = false;
  bool has_gap_before_quote = false;
  size_t indented = 0;  // How many fields began with a space.
  size_t begin = 0;
  size_t end = 0;
  bool follows_gap = false;  // An empty row comes just before it.

  void add(std::string_view field, bool has_quotes) {
    if (!fields.empty() && field.starts_with(' ')) ++indented;
    quoted.push_back(has_quotes);
    marked.push_back(has_quotes && csv::has_needless_quotes(field));
    quoted_plain_texts += has_quotes && csv::is_plain(field) ? 1 : 0;
    has_bare_value |= !has_quotes && !field.empty();
    has_gap_before_quote |= !has_quotes && field.starts_with(" \"");
    fields.emplace_back(has_quotes ? field : absl::StripAsciiWhitespace(field));
  }
  bool is_typed(size_t column) const { return !marked[column] && looks_typed(fields[column]); }
  size_t filled() const {
    return std::ranges::count_if(fields, [](const std::string& field) { return !field.empty(); });
  }
  auto columns() const { return std::views::iota(size_t{0}, fields.size()); }
};

// The first rows from `offset` on that are not empty, or if all are, one of those.
std::vector<Row> first_rows(std::string_view text, size_t offset, csv::Signs signs) {
  std::vector<Row> rows;
  std::optional<Row> gap;
  std::string field;
  while (rows.size() < csv::kExaminedRows) {
    Row row{.begin = offset, .follows_gap = gap.has_value()};
    const auto end_field = [&](bool quoted) {
      row.add(field, quoted);
      field.clear();
    };
    row.end =
        offset +
        csv::read_row(text.substr(offset), signs, [&](char sign) { field += sign; }, end_field);
    if (row.end == offset) break;
    offset = row.end;
    gap.reset();
    (row.filled() == 0 ? gap.emplace() : rows.emplace_back()) = std::move(row);
  }
  if (rows.empty() && gap) rows.push_back(*std::move(gap));
  return rows;
}

struct Width {
  size_t rows = 0;
  size_t fields = 1;

  auto operator<=>(const Width&) const = default;
};

Width commonest_width(std::span<const Row> rows) {
  std::map<size_t, size_t> counts;
  Width best;
  for (const Row& row : rows) {
    best = std::max(best, Width{++counts[row.fields.size()], row.fields.size()});
  }
  return best;
}

// The sign that leaves no stray quotes, and cuts the most rows alike. Commas lose ties, being the
// most common within fields.
char find_separator(std::string_view text, size_t offset, csv::Signs signs, char fallback) {
  char best = fallback;
  std::pair<bool, size_t> best_fit;
  for (const char candidate : {'\t', ';', '|', ','}) {
    if (!text.contains(candidate)) continue;
    signs.separator = candidate;
    const std::vector<Row> rows = first_rows(text, offset, signs);
    const Width width = commonest_width(rows);
    if (width.fields == 1) continue;
    const std::string_view examined = text.substr(offset, rows.back().end - offset);
    const std::pair fit(csv::well_quoted_bytes(examined, signs) == examined.size(), width.rows);
    if (fit > best_fit) {
      best = candidate;
      best_fit = fit;
    }
  }
  return best;
}

// The bytes of the first rows in which each quote that starts a field is also closed at its end.
size_t well_closed_bytes(std::string_view text, csv::Signs signs) {
  std::optional<char> first;
  bool is_well_closed = true;
  const auto put = [&](char sign) { first = first.value_or(sign); };
  const auto end_field = [&](bool quoted) {
    is_well_closed &= std::exchange(first, {}) != signs.quote || quoted;
  };
  size_t bytes = 0;
  while (const size_t row = csv::read_row(text.substr(bytes), signs, put, end_field)) {
    if (!is_well_closed) break;
    bytes += row;
  }
  return bytes;
}

bool escapes_by_backslash(std::string_view text, csv::Signs signs) {
  if (signs.escape || signs.quote != '"' || !text.contains("\\\"")) return false;
  const size_t without = well_closed_bytes(text, signs);
  signs.has_backslashes = true;
  return well_closed_bytes(text, signs) > without;
}

bool quotes_no_plain_text(std::span<const Row> rows) {
  return std::ranges::none_of(rows, &Row::quoted_plain_texts);
}

// Many writers quote all fields, or all strings and dates, and then quotes say nothing.
bool quotes_sparingly(std::span<const Row> rows) {
  return quotes_no_plain_text(rows) && std::ranges::any_of(rows, &Row::has_bare_value);
}

bool has_quoted_mark(std::string_view text, const Row& top, std::span<const Row> below) {
  const auto columns = top.columns();
  const auto mark = std::ranges::find_if(columns, [&](size_t column) {
    return top.quoted[column] && csv::is_plain(top.fields[column]);
  });
  if (mark == columns.end()) return false;
  if (columns.size() > 1) {
    return std::ranges::any_of(columns, [&](size_t column) {
      const std::string& name = top.fields[column];
      return !top.quoted[column] && !name.empty() && csv::stands_out(top.fields[*mark], name);
    });
  }
  // A lone name may as well come from a writer that quotes all names, or all fields.
  const bool quotes_little =
      std::ranges::any_of(below, &Row::has_bare_value) || text.contains("\n\n");
  return std::ranges::none_of(below, [&](const Row& row) {
    return row.has_bare_value ? looks_typed(row.fields.front())
                              : row.marked.front() && !quotes_little;
  });
}

// Spreadsheets write byte-order marks too, but end their lines with CRLF.
bool has_mark(const TextBlock& start, std::span<const Row> rows) {
  const Row& top = rows.front();
  const std::span<const Row> below = rows.subspan(1);
  const auto is_name = [&](size_t column) {
    return top.quoted[column] ? !top.fields[column].empty() : csv::is_plain(top.fields[column]);
  };
  if (top.begin > 0 || top.quoted_plain_texts > 1 || !quotes_no_plain_text(below) ||
      !std::ranges::all_of(top.columns(), is_name) ||
      top.fields.size() != commonest_width(rows).fields) {
    return false;
  }
  const bool ends_in_crlf = start.text.substr(0, top.end).ends_with("\r\n");
  return (start.offset == csv::kByteOrderMark.size() && top.quoted.front() && !ends_in_crlf) ||
         has_quoted_mark(start.text, top, below);
}

bool is_all_names(const Row& row) {
  const auto is_typed = [&](size_t column) { return row.is_typed(column); };
  return row.filled() == row.fields.size() && std::ranges::none_of(row.columns(), is_typed);
}

// As in "country,2023,2024".
bool names_years(const Row& row) {
  std::vector<int> years;
  for (const std::string& field : row.fields) {
    if (!looks_typed(field)) continue;
    const bool is_year = absl::SimpleAtoi(field, &years.emplace_back());
    if (!is_year || years.back() < 1900 || years.back() > 2100) return false;
  }
  const auto breaks_run = [](int year, int next) { return next != year + 1; };
  return years.size() > 1 && std::ranges::adjacent_find(years, breaks_run) == years.end();
}

enum class Heading : uint8_t { kNo, kPossible, kEvident };

// Whether the first of the rows names the columns of the others.
Heading judge_heading(std::span<const Row> rows, const CsvOptions& options) {
  const Row& top = rows.front();
  bool has_typed = false;
  for (size_t column = 0; column < top.fields.size(); ++column) {
    const std::string& name = top.fields[column];
    has_typed |= top.is_typed(column);
    if (name.empty() || name == options.null_text || top.is_typed(column)) continue;
    TextEvidence below;
    for (const Row& row : rows.subspan(1)) {
      if (column < row.fields.size() && row.fields[column] != options.null_text) {
        row.marked[column] ? below.add_text() : below.add(row.fields[column]);
      }
    }
    const bool is_code =
        !top.marked[column] && std::ranges::all_of(name, absl::ascii_isdigit);  // 007
    has_typed |= is_code;
    if (!is_code && below.has_values() && !below.is_text()) return Heading::kEvident;
  }
  if (names_years(top)) return Heading::kEvident;
  return has_typed ? Heading::kNo : Heading::kPossible;
}

// Some writers end each row with a separator, though not the header.
bool lacks_only_trailing_separator(std::span<const Row> rows, size_t width) {
  return rows.front().fields.size() + 1 == width && rows.front().fields.size() > 1 &&
         std::ranges::all_of(rows.subspan(1),
                             [](const Row& row) { return row.fields.back().empty(); });
}

// How many rows above the header are titles or notes: none unless that is clear.
size_t count_titles(std::span<const Row> rows, size_t width, const CsvOptions& options) {
  size_t titles = 0;
  bool lone_fields = true;
  bool comments = true;
  for (; titles + 1 < rows.size() && width > 1; ++titles) {
    const Row& row = rows[titles];
    const Row& next = rows[titles + 1];
    const bool lone = row.filled() == 1 && !row.fields.front().empty();
    const bool comment = row.fields.front().starts_with("# ") && row.fields.size() != width;
    const bool set_apart =
        row.filled() < width &&
        (next.follows_gap || (row.filled() * 2 <= width && width > 2 && is_all_names(next))) &&
        judge_heading(rows.subspan(titles + 1), options) == Heading::kEvident;
    if (!lone && !set_apart &&
        (row.fields.size() == width ||
         lacks_only_trailing_separator(rows.subspan(titles), width))) {
      break;
    }
    lone_fields &= lone || comment;
    comments &= comment;
  }
  if (titles == 0) return 0;
  const Heading heading = judge_heading(rows.subspan(titles), options);
  const bool stands_out = rows[titles].follows_gap || comments || (lone_fields && width > 2);
  return heading == Heading::kEvident || (heading == Heading::kPossible && stands_out) ? titles : 0;
}

// One column of numbers with decimal commas has no separator to show that commas are not it.
bool is_lone_number_column(std::string_view text, std::span<const Row> rows) {
  return rows.size() > 1 && rows.front().fields.size() == 1 &&
         std::ranges::all_of(rows.subspan(1), [&](const Row& row) {
           return looks_typed(text.substr(row.begin, row.end - row.begin));
         });
}

size_t skip_lines(std::string_view text, size_t lines, std::string_view path) {
  size_t offset = 0;
  for (; lines > 0; --lines) {
    offset = text.find_first_of("\r\n", offset);
    if (offset == std::string_view::npos) {
      throw Diagnostic(ErrorKind::kIo, {},
                       "{}: skip goes past the file's end or its first megabyte", path);
    }
    offset += text.substr(offset).starts_with("\r\n") ? 2 : 1;
  }
  return offset;
}

// A file that is said to have no header comes from a program, whose empty rows are NULLs. But
// people keep lists too, and end them with blank lines.
bool is_from_program(std::string_view text, size_t columns, const CsvOptions& options) {
  return options.header == false && !options.skipped_lines &&
         (columns > 1 || text.starts_with('"') || text.starts_with('\n'));
}

// Sets all that the rows tell, in a file without a mark.
void find_table(std::string_view text, std::vector<Row> all_rows, const CsvOptions& options,
                CsvLayout& layout) {
  const bool sparing =
      options.header == false ? quotes_no_plain_text(all_rows) : quotes_sparingly(all_rows);
  for (Row& row : all_rows) {
    if (!sparing) row.marked.assign(row.fields.size(), false);
  }
  std::span<const Row> rows = all_rows;
  const size_t width = commonest_width(rows).fields;
  if (!options.skipped_lines && options.header != false) {
    rows = rows.subspan(count_titles(rows, width, options));
  }
  const Row& top = rows.front();
  layout.space_after_separator |= top.indented > 0 && top.indented + 1 == top.fields.size();
  if (layout.space_after_separator && !layout.signs.has_gaps &&
      std::ranges::any_of(rows, &Row::has_gap_before_quote)) {
    layout.signs.has_gaps = true;
    std::vector<Row> again = first_rows(text, layout.data_offset, layout.signs);
    if (!again.empty()) return find_table(text, std::move(again), options, layout);
  }
  const bool has_header = options.header.value_or(judge_heading(rows, options) != Heading::kNo);
  if (has_header) {
    for (const std::string& name : top.fields)
      layout.names.emplace_back(absl::StripAsciiWhitespace(name));
    layout.data_offset = top.end;
  }
  layout.names.resize(lacks_only_trailing_separator(rows, width) ? width : top.fields.size());
  if (sparing)
    layout.quoting = has_header ? CsvLayout::Quoting::kIfNeedless : CsvLayout::Quoting::kAlways;
  layout.keeps_empty_rows = is_from_program(text, layout.names.size(), options);
}

}  // namespace

bool CsvLayout::quotes_mark(std::string_view field) const {
  if (quoting == Quoting::kAlways) return !field.empty();
  return quoting == Quoting::kIfNeedless && csv::has_needless_quotes(field);
}

CsvLayout CsvLayout::find(const TextBlock& start, const CsvOptions& options) {
  const std::string_view text = start.text;
  const std::string_view path = start.path;
  CsvLayout layout{.signs = {.quote = options.quote, .escape = options.escape}};
  csv::Signs& signs = layout.signs;

  size_t offset = skip_lines(text, options.skipped_lines.value_or(0), path);
  std::optional<char> separator = options.separator;
  if (offset == 0 && text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {  // Excel's.
    separator = separator.value_or(text[4]);
    offset = skip_lines(text, 1, path);
  }
  const char fallback = data_extension(path) == ".tsv" ? '\t' : ',';
  signs.separator = separator ? *separator : find_separator(text, offset, signs, fallback);
  signs.has_backslashes = escapes_by_backslash(text.substr(offset), signs);
  std::vector<Row> all_rows = first_rows(text, offset, signs);
  if (!separator && commonest_width(all_rows).fields > 1 && is_lone_number_column(text, all_rows)) {
    signs.separator = ';';
    all_rows = first_rows(text, offset, signs);
  }
  layout.data_offset = offset;
  if (all_rows.empty() || (all_rows.front().filled() == 0 && options.header != false))
    return layout;

  if (options.header != false && has_mark(start, all_rows)) {
    layout.is_exact = layout.keeps_empty_rows = true;
    layout.quoting = Quoting::kAlways;
    layout.names = all_rows.front().fields;
    layout.data_offset = all_rows.front().end;
  } else {
    find_table(text, std::move(all_rows), options, layout);
  }
  layout.keeps_empty_rows = options.keep_empty_rows.value_or(layout.keeps_empty_rows);
  return layout;
}

}  // namespace sqlc
