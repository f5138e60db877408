#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/base/diagnostic.h"
#include "runtime/io/byte_source.h"
#include "runtime/memory/buffer.h"

namespace sqlc {

// Whole rows of a text file, in UTF-8, and padded.
struct TextBlock {
  // "FILE:LINE:COLUMN" of a character of the text.
  std::string place(const char* at) const;
  void check_utf8() const;

  std::shared_ptr<Buffer> memory;
  std::string_view text;
  std::string_view path;
  uint64_t offset = 0;  // In all of the file's text, with its byte-order mark.
  uint64_t first_line = 1;
  uint64_t first_column = 1;
};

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

// Reads a file from its start, and cuts it between rows. The text ends with a line break even if
// the file does not.
class TextBlockReader {
 public:
  // The path must outlive the reader and its blocks.
  TextBlockReader(std::string_view path, std::unique_ptr<ByteSource> source);

  // Some text from here on, with so many lines unless they are very long. It is not consumed.
  TextBlock peek(uint64_t lines);
  void skip(size_t bytes);
  // Nothing at the end.
  std::optional<TextBlock> next(const RowSyntax& syntax);
  // Of the file as it is stored.
  uint64_t bytes_read() const { return source_->position(); }

 private:
  void read_more();
  TextBlock take(size_t bytes);

  std::unique_ptr<ByteSource> source_;
  TextBlock unread_;  // It starts with a row, and may end within one.
  bool exhausted_ = false;
};

}  // namespace sqlc
