#include "tools/formats/line_writer.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/io/arrow_module.h"

namespace sqlc {
namespace {

// Values are spelled a column at a time, for as many rows as stay in the cache until they are
// woven into lines.
size_t rows_of_stripe(size_t columns) { return std::clamp<size_t>(32768 / (columns + 1), 32, 512); }

// Most pieces are short, and a copy of a fixed size needs no call. Both ends must have that room.
char* put(char* out, std::string_view piece) {
  if (piece.size() <= Cells::kPadding) {
    std::memcpy(out, piece.data(), Cells::kPadding);
  } else {
    std::memcpy(out, piece.data(), piece.size());
  }
  return out + piece.size();
}

class LineWriter final : public BlockWriter {
 public:
  LineWriter(LineFormat format, ByteSink sink, std::string codec)
      : format_(std::move(format)), sink_(std::move(sink)), codec_(std::move(codec)) {
    format_.row_end += format_.between_rows;
    for (std::string& piece : format_.before_cell) add_to_each_row(piece);
    add_to_each_row(format_.row_end);
  }

  size_t block_rows() const override { return rows_of_line_block(format_.before_cell.size()); }

  Emit encode(RowBlock block) override {
    std::string text;
    size_t expected = 0;
    for (const OwnedBatch& batch : block) expected += batch.bytes + batch.rows * fixed_bytes_;
    text.reserve(expected);
    std::vector<Cells> cells(format_.before_cell.size());
    const size_t stripe = rows_of_stripe(cells.size());
    for (const OwnedBatch& batch : block) {
      for (size_t row = 0; row < batch.rows; row += stripe) {
        append_rows(text, batch, row, std::min(row + stripe, batch.rows), cells);
      }
    }
    text.resize(text.size() - format_.between_rows.size());
    return [this, bytes = packed(std::move(text))] {
      write(std::exchange(started_, true) ? format_.between_rows : format_.opening);
      sink_(bytes);
    };
  }

  void finish() override {
    if (started_) return write(format_.closing);
    sink_(packed(format_.without_rows.value_or(format_.opening)));
  }

 private:
  void add_to_each_row(std::string& piece) {
    fixed_bytes_ += piece.size();
    piece.reserve(Cells::kPadding);
  }

  std::string packed(std::string text) const {
    return codec_.empty() ? std::move(text) : ArrowModule::get().compress(codec_, text);
  }

  void write(const std::string& text) const {
    if (!text.empty()) sink_(packed(text));
  }

  void append_rows(std::string& text, const OwnedBatch& batch, size_t begin, size_t end,
                   std::span<Cells> cells) const {
    constexpr size_t kNullRowMark = 2;  // The most that such a row grows by.
    size_t room = text.size() + Cells::kPadding + (end - begin) * (fixed_bytes_ + kNullRowMark);
    for (size_t column = 0; column < cells.size(); ++column) {
      format_.spelling.spell(batch.columns[column], begin, end, cells[column]);
      room += cells[column].bytes();
    }
    text.resize_and_overwrite(room, [&, used = text.size()](char* start, size_t) {
      char* out = start + used;
      for (size_t row = begin; row < end; ++row) {
        if (format_.null_row && batch.is_all_null(row)) {
          out = std::ranges::copy(*format_.null_row, out).out;
          continue;
        }
        for (size_t column = 0; column < cells.size(); ++column) {
          out = put(put(out, format_.before_cell[column]), cells[column][row - begin]);
        }
        out = put(out, format_.row_end);
      }
      return out - start;
    });
  }

  LineFormat format_;
  size_t fixed_bytes_ = 0;
  ByteSink sink_;
  std::string codec_;
  bool started_ = false;
};

LineFormat delimited_lines(const Schema& schema, Spelling spelling, char separator) {
  LineFormat format{.spelling = spelling, .row_end = "\n"};
  for (size_t column = 0; column < schema.size(); ++column) {
    format.opening += format.before_cell.emplace_back(column == 0 ? 0 : 1, separator);
    spelling.escape(format.opening, schema[column].name);
  }
  format.opening += '\n';
  return format;
}

}  // namespace

size_t rows_of_line_block(size_t columns) {
  return std::clamp<size_t>((size_t{1} << 19U) / (columns + 1), 1024, 16384);
}

LineFormat csv_lines(const Schema& schema) {
  return delimited_lines(schema, {"", append_csv}, ',');
}

LineFormat csv_rows(const Schema& schema, Escape escape, char separator) {
  LineFormat format =
      delimited_lines(schema, {.null = "", .escape = escape, .shows_bytes = true}, separator);
  format.opening.clear();
  return format;
}

LineFormat tsv_lines(const Schema& schema) {
  return delimited_lines(schema, {"", append_tsv}, '\t');
}

LineFormat json_lines(const Schema& schema) {
  LineFormat format{.spelling = {"null", append_json, /*quotes_words=*/true}, .row_end = "}\n"};
  for (const Field& field : schema) {
    std::string key = format.before_cell.empty() ? "{" : ",";
    append_json(key, field.name);
    format.before_cell.push_back(key + ':');
  }
  return format;
}

LineFormat json_array(const Schema& schema) {
  LineFormat format = json_lines(schema);
  format.opening = "[\n";
  format.row_end = "}";
  format.between_rows = ",\n";
  format.closing = "\n]\n";
  format.without_rows = "[]\n";
  return format;
}

LineFormat for_json_file(LineFormat json) {
  json.spelling.escape_first = append_json_as_text;
  json.spelling.shows_bytes = true;
  return json;
}

std::unique_ptr<BlockWriter> make_line_writer(LineFormat format, ByteSink sink, std::string codec) {
  return std::make_unique<LineWriter>(std::move(format), std::move(sink), std::move(codec));
}

}  // namespace sqlc
