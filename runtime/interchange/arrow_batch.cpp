#include "runtime/interchange/arrow_batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <limits>
#include <new>
#include <ranges>
#include <string>
#include <utility>

#include "runtime/interchange/arrow_column.h"
#include "runtime/interchange/arrow_format.h"
#include "runtime/interchange/released.h"
#include "runtime/storage/arrays.h"
#include "runtime/types/utf8.h"
#include "runtime/types/valid_utf8.h"

namespace sqlc {
namespace {

uint64_t text_bytes(const BatchColumn& column, size_t first, size_t rows) {
  uint64_t bytes = 0;
  for (const Text& text : std::span(static_cast<const Text*>(column.values) + first, rows)) {
    bytes += text.size;
  }
  return bytes;
}

bool fits_offsets(const Schema& schema, const Batch& batch, size_t first, size_t rows) {
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].type.is_text() &&
        text_bytes(batch.columns[i], first, rows) > std::numeric_limits<int32_t>::max()) {
      return false;
    }
  }
  return true;
}

Buffer bitmap_for(size_t rows) { return Buffer::zeroed(words_for_bits(rows) * sizeof(uint64_t)); }

// Most text is short, and two overlapping moves beat a call.
void copy_text(char* to, const char* from, size_t size) {
  const auto both_ends = [&](size_t bytes) {
    std::memcpy(to, from, bytes);
    std::memcpy(to + size - bytes, from + size - bytes, bytes);
  };
  if (size > 32) {
    std::memcpy(to, from, size);
  } else if (size >= 16) {
    both_ends(16);
  } else if (size >= 8) {
    both_ends(8);
  } else if (size >= 4) {
    both_ends(4);
  } else if (size > 0) {
    to[size / 2] = from[size / 2];
    both_ends(1);
  }
}

bool is_utf8(std::span<const int32_t> offsets, const char* bytes) {
  const int32_t size = offsets.back();
  if (utf8::is_ascii({bytes, bytes + size})) return true;
  if (!sqlc::is_utf8({bytes, bytes + size})) return false;
  return std::ranges::all_of(
      offsets, [&](int32_t at) { return at == size || utf8::starts_character(bytes[at]); });
}

// What an exported schema or array points to. A consumer may move a child out and keep it.
template <typename Structure, typename Contents>
struct Exported {
  Contents contents;
  std::vector<Released<Structure>> children;
  std::vector<Structure*> child_addresses;

  static void hand_over(std::unique_ptr<Exported> owner, Structure& out) {
    for (Structure& child : owner->children) owner->child_addresses.push_back(&child);
    out.n_children = std::ssize(owner->children);
    out.children = owner->child_addresses.data();
    out.private_data = owner.release();
    out.release = [](Structure* self) {
      delete static_cast<Exported*>(self->private_data);
      self->release = nullptr;
    };
  }
};

struct StreamState {
  Schema schema;
  std::vector<ArrowBatch::Ptr> batches;
  size_t next = 0;
  std::string error;

  // Returns an errno.
  static int attempt(ArrowArrayStream* stream, const auto& step) noexcept {
    try {
      auto& state = *static_cast<StreamState*>(stream->private_data);
      step(state);
      return state.error.empty() ? 0 : EINVAL;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    }
  }
};

}  // namespace

ArrowBatch::Column ArrowBatch::copy_column(Type type, const BatchColumn& source, size_t first,
                                           size_t rows) {
  Column column{type};
  for_each_null(source.validity, first, first + rows, [&](uint64_t row) {
    if (column.nulls++ == 0) {
      column.validity = bitmap_for(rows);
      std::memset(column.validity.data(), 0xFF, column.validity.size());
    }
    clear_bit(column.validity.as<uint64_t>(), row - first);
  });

  const void* values = element_at(source.values, type.width(), first);
  if (type.is_text()) {
    column.values = Buffer((rows + 1) * sizeof(int32_t));
    column.text = Buffer(std::max<uint64_t>(text_bytes(source, first, rows), 1));
    auto* offsets = column.values.as<int32_t>();
    char* const bytes = column.text.as<char>();
    int32_t end = *offsets++ = 0;
    for (const Text& text : std::span(static_cast<const Text*>(values), rows)) {
      copy_text(bytes + end, text.data, text.size);
      *offsets++ = end += static_cast<int32_t>(text.size);
    }
  } else if (type == TypeId::kBoolean) {
    column.values = bitmap_for(rows);
    for (size_t row = 0; row < rows; ++row) {
      column.values.as<uint64_t>()[row / 64] |= uint64_t{static_cast<const uint8_t*>(values)[row]}
                                                << (row % 64);
    }
  } else if (type == TypeId::kMonthInterval) {
    column.values = Buffer(rows * sizeof(MonthsDaysAndNanos));
    for (size_t row = 0; row < rows; ++row) {
      column.values.as<MonthsDaysAndNanos>()[row] = {static_cast<const int32_t*>(values)[row]};
    }
  } else {
    const int width = type.is_decimal() ? sizeof(Int128) : type.width();
    column.values = Buffer(rows * width);
    copy_integers(column.values.data(), width, values, type.width(), rows);
  }
  return column;
}

std::vector<ArrowBatch::Ptr> ArrowBatch::copy(const Schema& schema, const Batch& rows) {
  std::vector<Ptr> batches;
  for (size_t first = 0; first < rows.rows; first += batches.back()->rows()) {
    const auto batch = std::make_shared<ArrowBatch>();
    size_t& count = batch->rows_ = rows.rows - first;
    while (count > 1 && !fits_offsets(schema, rows, first, count)) count /= 2;
    batch->columns_.reserve(schema.size());
    for (size_t i = 0; i < schema.size(); ++i) {
      const Column& column =
          batch->columns_.emplace_back(copy_column(schema[i].type, rows.columns[i], first, count));
      if (column.type == TypeId::kString &&
          !is_utf8({column.values.as<int32_t>(), count + 1}, column.text.as<char>())) {
        batch->invalid_text_ = i;
      }
    }
    batches.push_back(batch);
  }
  return batches;
}

std::vector<ArrowBatch::Ptr> ArrowBatch::copy(const Schema& schema, const OwnedBatch& rows) {
  return copy(schema, Batch{rows.rows, views_of(rows)});
}

Scalar ArrowBatch::at(size_t row, size_t column) const {
  const auto& [type, nulls, validity, values, text] = columns_[column];
  if (!is_valid(validity.as<uint64_t>(), row)) return {};
  if (type.is_text()) {
    const auto* offsets = values.as<int32_t>() + row;
    return Scalar::of_text({text.as<char>() + offsets[0], text.as<char>() + offsets[1]});
  }
  if (type == TypeId::kBoolean) return Scalar::of_integer(test_bit(values.as<uint64_t>(), row));
  if (type == TypeId::kMonthInterval) {
    return Scalar::of_integer(values.as<MonthsDaysAndNanos>()[row].months);
  }
  if (type.is_decimal()) return Scalar::of_integer(values.as<Int128>()[row]);
  return BatchColumn{values.data()}.at(type, row);
}

void ArrowBatch::share(const Ptr& batch, ArrowArray& out) {
  using Owner = Exported<ArrowArray, std::pair<Ptr, std::array<const void*, 3>>>;
  const auto length = static_cast<int64_t>(batch->rows_);
  auto root = std::make_unique<Owner>();
  root->children.reserve(batch->columns_.size());
  for (const auto& [type, nulls, validity, values, text] : batch->columns_) {
    auto owner = std::make_unique<Owner>();
    owner->contents = {batch, {validity.data(), values.data(), text.data()}};
    ArrowArray& child = root->children.emplace_back();
    child = {.length = length,
             .null_count = nulls,
             .n_buffers = type.is_text() ? 3 : 2,
             .buffers = owner->contents.second.data()};
    if (type == TypeId::kNull) child.n_buffers = 0;
    Owner::hand_over(std::move(owner), child);
  }
  out = {.length = length, .n_buffers = 1, .buffers = root->contents.second.data()};
  Owner::hand_over(std::move(root), out);
}

std::vector<BatchColumn> views_of(const OwnedBatch& batch) {
  return {std::from_range, std::views::transform(batch.columns, &OwnedColumn::view)};
}

void export_arrow_schema(const Schema& schema, ArrowSchema& out) {
  using Owner = Exported<ArrowSchema, std::pair<std::string, std::string>>;
  auto root = std::make_unique<Owner>();
  root->children.reserve(schema.size());
  for (const Field& field : schema) {
    auto owner = std::make_unique<Owner>(std::pair(arrow_spelling(field.type), field.name));
    ArrowSchema& child = root->children.emplace_back();
    child = {.format = owner->contents.first.c_str(),
             .name = owner->contents.second.c_str(),
             .flags = ARROW_FLAG_NULLABLE};
    Owner::hand_over(std::move(owner), child);
  }
  out = {.format = "+s", .name = ""};
  Owner::hand_over(std::move(root), out);
}

void export_arrow_stream(Schema schema, std::vector<ArrowBatch::Ptr> batches,
                         ArrowArrayStream& out) {
  out.private_data = new StreamState{std::move(schema), std::move(batches)};
  out.get_schema = [](ArrowArrayStream* self, ArrowSchema* described) {
    return StreamState::attempt(
        self, [&](const StreamState& state) { export_arrow_schema(state.schema, *described); });
  };
  out.get_next = [](ArrowArrayStream* self, ArrowArray* batch) {
    *batch = {};
    return StreamState::attempt(self, [&](StreamState& state) {
      if (state.next == state.batches.size()) return;
      if (const auto column = state.batches[state.next]->invalid_text()) {
        state.error = fmt::format("column '{}' holds text that is not UTF-8; cast it to BINARY",
                                  state.schema[*column].name);
        return;
      }
      ArrowBatch::share(state.batches[state.next], *batch);
      state.batches[state.next++] = nullptr;
    });
  };
  out.get_last_error = [](ArrowArrayStream* self) {
    const std::string& error = static_cast<StreamState*>(self->private_data)->error;
    return error.empty() ? "out of memory" : error.c_str();
  };
  out.release = [](ArrowArrayStream* self) {
    delete static_cast<StreamState*>(self->private_data);
    self->release = nullptr;
  };
}

}  // namespace sqlc
