#include "tools/formats/csv_file_writer.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <ranges>
#include <utility>

#include "runtime/io/text/csv_quoting.h"
#include "runtime/io/text/text_typing.h"
#include "runtime/types/text_form.h"
#include "tools/formats/line_writer.h"

namespace sqlc {
namespace {

// Whether readers find the type from its text.
bool shows_its_type(Type type) { return type != TypeId::kString && type != TypeId::kNull; }

// "1,234" does not, since its comma explains its quotes, and among numbers blanks are NULL.
bool shows_itself_as_text(std::string_view text) {
  return csv::has_needless_quotes(text) ||
         (!absl::StripAsciiWhitespace(text).empty() && !looks_typed(text));
}

bool has_blank_end(std::string_view name) { return absl::StripAsciiWhitespace(name) != name; }

auto values_of(const RowBlock& block, size_t column) {
  const auto of_batch = [column](const OwnedBatch& batch) {
    return std::views::iota(size_t{0}, batch.rows) |
           std::views::transform(
               [&batch, column](size_t row) { return batch.columns[column].at(row); });
  };
  return block | std::views::transform(of_batch) | std::views::join;
}

// What a reader could make of a file, as far as its first rows tell.
class FirstRows {
 public:
  FirstRows(const Schema& schema, char separator, const RowBlock& block, bool more_may_come)
      : schema_(schema), separator_(separator), block_(block), more_may_come_(more_may_come) {}

  // One that is sure to be read as other than strings, so that "" is NULL in it.
  std::optional<size_t> typed_column() const {
    for (const size_t column : columns()) {
      if (has_typed_value(column) && !leaves_decimal_mark_open(column)) return column;
    }
    return std::nullopt;
  }

  // Whether only a mark keeps the file from being misread.
  bool need_mark() const {
    return (!typed_column() && (more_may_come_ || has_empty_row())) || names_need_mark() ||
           std::ranges::any_of(columns(), [&](size_t column) {
             return leaves_decimal_mark_open(column) || may_lose_strings(column);
           });
  }

  // A lone name in quotes is a mark only above a bare word or a NULL, and not above numbers.
  bool let_lone_name_stand_out() const {
    constexpr size_t kExaminedBytes = size_t{64} << 10U;
    const Type type = schema_.front().type;
    if (shows_its_type(type)) return !more_may_come_ && !has_typed_value(0);
    size_t bytes = 0;
    for (const Scalar& value : values_of(block_, 0) | std::views::take(csv::kExaminedRows)) {
      if (value.null || !type.is_text()) return true;
      bytes += value.text.size;
      if (bytes > kExaminedBytes) break;
      if (csv::is_plain(value.text.view())) return true;
    }
    return false;
  }

 private:
  std::ranges::iota_view<size_t, size_t> columns() const {
    return std::views::iota(size_t{0}, schema_.size());
  }

  bool has_typed_value(size_t column) const {
    return shows_its_type(schema_[column].type) &&
           !std::ranges::all_of(values_of(block_, column), &Scalar::null);
  }

  bool any_string(size_t column, bool (*test)(std::string_view)) const {
    return std::ranges::any_of(values_of(block_, column), [&](const Scalar& value) {
      return !value.null && test(value.text.view());
    });
  }

  bool has_empty_row() const {
    return std::ranges::any_of(block_, [](const OwnedBatch& batch) {
      return std::ranges::any_of(std::views::iota(size_t{0}, batch.rows),
                                 [&](size_t row) { return batch.is_all_null(row); });
    });
  }

  bool may_lose_strings(size_t column) const {
    return schema_[column].type == TypeId::kString && !any_string(column, shows_itself_as_text) &&
           (more_may_come_ || any_string(column, looks_typed));
  }

  // Whether all its numbers may be like 1.234, where the point could group thousands.
  bool leaves_decimal_mark_open(size_t column) const {
    const Type type = schema_[column].type;
    if (separator_ != ';' || schema_.size() == 1 || !(type.is_real() || type.scale() == 3))
      return false;
    TextEvidence evidence;
    for (const Scalar& value : values_of(block_, column)) {
      std::string text;
      if (!value.null) append_text_form(text, type, value);
      evidence.add(text);
      if (evidence.proven().mark) return false;
    }
    return more_may_come_ || (evidence.has_values() && evidence.conclude({}).type.is_text());
  }

  // Readers trim names, and heed quotes only in a file that leaves something bare.
  bool names_need_mark() const {
    const auto names = schema_ | std::views::transform(&Field::name);
    const auto is_misread = [](std::string_view name) {
      return has_blank_end(name) || !shows_itself_as_text(name);
    };
    const auto starts_bare = [&](size_t column) {
      if (block_.empty()) return false;
      const Scalar value = block_.front().columns[column].at(0);
      return !value.null &&
             (schema_[column].type != TypeId::kString || csv::is_plain(value.text.view()));
    };
    return std::ranges::any_of(names, is_misread) || (std::ranges::none_of(names, csv::is_plain) &&
                                                      std::ranges::none_of(columns(), starts_bare));
  }

  const Schema& schema_;
  char separator_;
  const RowBlock& block_;
  bool more_may_come_;
};

// The header and the spelling of empty rows depend on the first block, so no block is encoded
// before that has gone out.
class CsvFileWriter final : public BlockWriter {
 public:
  CsvFileWriter(Schema schema, CsvStyle style, std::string codec, ByteSink sink)
      : schema_(std::move(schema)),
        style_(style),
        codec_(std::move(codec)),
        sink_(std::move(sink)) {}

  size_t block_rows() const override { return rows_of_line_block(schema_.size()); }

  Emit encode(RowBlock block) override {
    if (has_started_) return rows_->encode(std::move(block));
    return [this, block = std::move(block)]() mutable { emit_early(std::move(block)); };
  }

  void finish() override {
    if (!has_started_) start(std::move(held_), /*more_may_come=*/false);
    rows_->finish();
  }

 private:
  // A small first block waits, since it may be all that there is.
  void emit_early(RowBlock block) {
    constexpr size_t kMostHeldRows = 1000;
    if (!has_started_ && held_.empty()) {
      size_t rows = 0;
      for (const OwnedBatch& batch : block) rows += batch.rows;
      if (rows >= kMostHeldRows) return start(std::move(block), /*more_may_come=*/true);
      held_ = std::move(block);
      return;
    }
    if (!has_started_) start(std::move(held_), /*more_may_come=*/true);
    rows_->encode(std::move(block))();
  }

  void start(RowBlock block, bool more_may_come) {
    const FirstRows first(schema_, style_.separator, block, more_may_come);
    const bool needs_mark = first.need_mark();
    const bool is_marked = needs_mark && style_.header;
    const std::optional<size_t> typed = first.typed_column();
    LineFormat format = csv_rows(schema_, escape(), style_.separator);
    if (typed && !is_marked) {
      // Readers skip a row of nothing but separators.
      format.null_row = std::string(schema_.size() - 1, style_.separator) + '\n';
      format.null_row->insert(*typed, "\"\"");
    }

    rows_ = make_line_writer(format, sink_, codec_);
    has_started_ = true;

    if (style_.header) write(header(is_marked, first));
    if (block.empty()) return;
    if (style_.header || schema_.size() > 1 || !needs_mark || typed)
      return rows_->encode(std::move(block))();
    // In a lone column without a name, blank lines are NULLs only if the first line is not bare.
    std::string text;
    make_line_writer(std::move(format), [&](std::string_view rows) {
      text += rows;
    })->encode(std::move(block))();
    if (!text.starts_with('"') && !text.starts_with('\n'))
      text.insert(text.find('\n'), 1, '"').insert(0, 1, '"');
    write(std::move(text));
  }

  void write(std::string text) const {
    make_line_writer({.opening = std::move(text)}, sink_, codec_)->finish();
  }

  Escape escape() const {
    return style_.escape_formulas ? append_csv_for_spreadsheets : append_csv_as_text;
  }

  std::string header(bool is_marked, const FirstRows& first) const {
    std::vector<std::string> names;
    for (const Field& field : schema_) escape()(names.emplace_back(), field.name);
    if (is_marked) mark(names, first);
    return fmt::format("{}\n", fmt::join(names, std::string(1, style_.separator)));
  }

  static void mark(std::vector<std::string>& names, const FirstRows& first) {
    const auto is_bare = [](const std::string& name) { return !name.starts_with('"'); };
    const auto stands_out = [&](const std::string& name) {
      if (!is_bare(name)) return false;
      if (names.size() == 1) return first.let_lone_name_stand_out();
      return std::ranges::any_of(names, [&](const std::string& other) {
        return &other != &name && is_bare(other) && csv::stands_out(name, other);
      });
    };
    const auto found = std::ranges::find_if(names, stands_out);
    std::string& name = found != names.end() ? *found : names.front();
    if (is_bare(name)) name = fmt::format("\"{}\"", name);
    if (found == names.end()) name.insert(0, csv::kByteOrderMark);
  }

  Schema schema_;
  CsvStyle style_;
  std::string codec_;
  ByteSink sink_;
  RowBlock held_;
  std::unique_ptr<BlockWriter> rows_;
  std::atomic<bool> has_started_ = false;  // Then `rows_` is set.
};

}  // namespace

std::unique_ptr<BlockWriter> make_csv_file_writer(const Schema& schema, CsvStyle style,
                                                  std::string codec, ByteSink sink) {
  return std::make_unique<CsvFileWriter>(schema, style, std::move(codec), std::move(sink));
}

}  // namespace sqlc
