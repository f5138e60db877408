#pragma once

#include <expected>
#include <span>
#include <string_view>

#include "runtime/io/text/text_typing.h"
#include "runtime/memory/arena.h"
#include "runtime/memory/buffer.h"
#include "runtime/storage/batch.h"

namespace sqlc {

// Reads one column of each batch from text.
class ParsedColumn {
 public:
  explicit ParsedColumn(TextType type) : type_(type) {}

  // The texts are padded, or have no address if they are NULL. Strings go on pointing to them, and
  // the rest is valid until the next call. The error is a text that is no value of the type.
  std::expected<BatchColumn, std::string_view> parse(std::span<const Text> texts);

 private:
  template <typename T, typename Plain>
  std::expected<BatchColumn, std::string_view> parse_as(std::span<const Text> texts, Plain plain);

  TextType type_;
  Buffer values_;
  Buffer validity_;
  Arena bytes_;
};

}  // namespace sqlc
