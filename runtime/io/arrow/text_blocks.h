#pragma once

#include <arrow/io/file.h>
#include <arrow/util/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/base/diagnostic.h"
#include "runtime/io/file_list.h"

namespace sqlc {

// Whole rows of a text file, in UTF-8, and padded.
struct TextBlock {
  // "FILE:LINE:COLUMN" of a character of the text.
  std::string place(const char* at) const;
  void check_utf8() const;

  std::shared_ptr<arrow::Buffer> memory;
  std::string_view text;
  std::string_view path;
  uint64_t offset = 0;  // In all of the file's text.
  uint64_t first_line = 1;
  uint64_t first_column = 1;
  bool follows_byte_order_mark = false;  // Of UTF-8, at the start of the file.
};

// Changes a file's text piece by piece. The last piece is empty.
using TextFilter = std::function<std::string(std::string_view)>;

// Where the rows of a format end.
class RowSyntax {
 public:
  // The bytes of the whole rows that the text starts with.
  virtual size_t whole_rows(std::string_view text) const = 0;
  // The error for a file that ends within its last row.
  virtual Diagnostic unfinished_row(const TextBlock& rest) const = 0;

 protected:
  ~RowSyntax() = default;
};

// Reads a file from its start, decompressed and in UTF-8, and cuts it between rows. The text ends
// with a line break even if the file does not.
class TextBlockReader {
 public:
  // The file must outlive the reader and its blocks.
  TextBlockReader(const ListedFile& file, const std::optional<std::string>& encoding,
                  TextFilter filter);

  // Some text from here on, with so many lines unless they are very long. It is not consumed.
  TextBlock peek(uint64_t lines);
  void skip(size_t bytes);
  // Nothing at the end.
  std::optional<TextBlock> next(const RowSyntax& syntax);
  // Of the file as it is stored.
  uint64_t bytes_read() const;

 private:
  void read_more();
  TextBlock take(size_t bytes);

  const ListedFile& file_;
  std::shared_ptr<arrow::io::ReadableFile> source_;
  std::shared_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> input_;
  TextBlock unread_;  // It starts with a row, and may end within one.
  bool exhausted_ = false;
};

}  // namespace sqlc
