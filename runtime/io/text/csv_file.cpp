#include <algorithm>

#include "runtime/io/text/csv_rows.h"
#include "runtime/io/text/formats.h"
#include "runtime/io/text/text_file.h"

namespace sqlc {
namespace {

class CsvFile final : public TextFile {
 public:
  CsvFile(ListedFile listed, const CsvOptions& options, size_t files)
      : TextFile(std::move(listed), options.encoding, files), options_(options) {}

  std::vector<TextEvidence> survey(WorkerPool& pool) override;
  const CsvLayout& layout() const { return layout_; }

 private:
  class Part;

  uint64_t examine(const TextBlock& block, std::span<TextEvidence> evidence) const;
  bool shows_text_by_quotes(const CsvRows::Column& column) const;

  size_t whole_rows(std::string_view text) const override {
    return whole_csv_rows(text, layout_.signs);
  }
  Diagnostic unfinished_row(const TextBlock& rest) const override;
  std::unique_ptr<FilePart> open_part(TextBlock block, std::vector<size_t> columns) const override;

  CsvOptions options_;
  CsvLayout layout_;
};

class CsvFile::Part final : public FilePart {
 public:
  Part(const CsvFile& file, TextBlock block, std::vector<size_t> columns)
      : block_(std::move(block)),
        rest_(block_.text),
        rows_(file.layout_, file.options_),
        parser_(file, std::move(columns)) {}

  std::optional<Batch> next(size_t max_rows) override {
    size_t rows = 0;
    while (rows == 0) {
      if (rest_.empty()) return std::nullopt;
      rows = rows_.take(block_, rest_, max_rows);
    }
    return parser_.parse(rows, [&](size_t column) { return rows_.column(column).fields; });
  }

 private:
  TextBlock block_;
  std::string_view rest_;
  CsvRows rows_;
  BatchParser parser_;
};

std::vector<TextEvidence> CsvFile::survey(WorkerPool& pool) {
  TextBlockReader reader = open();
  TextBlock start = reader.peek(3);  // A long row is no reason to see less than a few.
  start.text = start.text.substr(0, start.text.find_last_of("\r\n") + 1);
  start.check_utf8();
  layout_ = CsvLayout::find(start, options_);
  if (layout_.names.empty()) return {};

  std::vector<TextEvidence> evidence(layout_.names.size());
  std::vector by_worker(pool.size(), evidence);
  examine_rows(reader, layout_.data_offset, pool, [&](const TextBlock& block, uint32_t worker) {
    return examine(block, by_worker[worker]);
  });
  for (const std::vector<TextEvidence>& found : by_worker) {
    for (size_t field = 0; field < found.size(); ++field) evidence[field].merge(found[field]);
  }

  // Trailing separators make columns with neither a name nor a value.
  while (evidence.size() > 1 && !evidence.back().has_values() &&
         layout_.names[evidence.size() - 1].empty() && !layout_.names.front().empty()) {
    evidence.pop_back();
  }
  set_columns(std::span(layout_.names).first(evidence.size()));
  return evidence;
}

uint64_t CsvFile::examine(const TextBlock& block, std::span<TextEvidence> evidence) const {
  uint64_t count = 0;
  CsvRows rows(layout_, options_);
  for (std::string_view rest = block.text; !rest.empty();) {
    count += rows.take(block, rest, SIZE_MAX);
    for (size_t index = 0; index < evidence.size(); ++index) {
      TextEvidence& known = evidence[index];
      if (known.is_text()) continue;
      const CsvRows::Column column = rows.column(index);
      shows_text_by_quotes(column) ? known.add_text() : known.add_all(column.fields);
    }
  }
  return count;
}

bool CsvFile::shows_text_by_quotes(const CsvRows::Column& column) const {
  if (layout_.quoting == CsvLayout::Quoting::kSaysNothing) return false;
  for (size_t row = 0; row < column.quoted.size(); ++row) {
    if (column.quoted[row] != 0 && layout_.quotes_mark(column.fields[row].view())) return true;
  }
  return false;
}

Diagnostic CsvFile::unfinished_row(const TextBlock& rest) const {
  return Diagnostic(ErrorKind::kIo, {}, "{}: a quote in this row is never closed",
                    rest.place(rest.text.begin()))
      .advise("if quotes are ordinary characters here, read it with quote => ''");
}

std::unique_ptr<FilePart> CsvFile::open_part(TextBlock block, std::vector<size_t> columns) const {
  return std::make_unique<Part>(*this, std::move(block), std::move(columns));
}

// The one way that the columns show, if they show one, and else the default.
template <typename Choice>
std::optional<Choice> agreed(const TextFiles::Evidence& columns,
                             std::optional<Choice> Conventions::* which,
                             std::optional<Choice> by_default) {
  std::optional<Choice> shown;
  for (const auto& [name, evidence] : columns) {
    const std::optional<Choice> proven = evidence.proven().*which;
    if (proven && shown && proven != shown) return std::nullopt;
    if (proven) shown = proven;
  }
  return shown ? shown : by_default;
}

}  // namespace

DataFiles open_csv(std::span<const ListedFile> files, const FileOptions& options) {
  const CsvOptions csv = CsvOptions::parse(options);
  std::vector<std::unique_ptr<TextFile>> opened;
  std::vector<const CsvLayout*> layouts;
  for (const ListedFile& listed : files) {
    auto file = std::make_unique<CsvFile>(listed, csv, files.size());
    layouts.push_back(&file->layout());
    opened.push_back(std::move(file));
  }
  TextFiles table(std::move(opened));
  table.keep_as_text(csv.text_columns);

  Conventions conventions = csv.conventions;
  // Semicolons are the separator of countries that write decimal commas, but not only of those.
  const auto has_semicolons = [](const CsvLayout* layout) {
    return layout->signs.separator == ';';
  };
  const bool is_open = std::ranges::any_of(layouts, has_semicolons) &&
                       std::ranges::none_of(layouts, &CsvLayout::is_exact);
  const auto usual_mark = is_open ? std::nullopt : std::optional(DecimalMark::kPoint);
  const TextFiles::Evidence& evidence = table.evidence();
  if (!conventions.mark) conventions.mark = agreed(evidence, &Conventions::mark, usual_mark);
  if (!conventions.order) conventions.order = agreed(evidence, &Conventions::order, {});
  return std::move(table).conclude(csv.all_text ? std::nullopt : std::optional(conventions));
}

}  // namespace sqlc
