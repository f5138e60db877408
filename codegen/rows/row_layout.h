#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codegen/values/row.h"
#include "runtime/execution/row_writer.h"

namespace sqlc::codegen {

// A plain T at some place in a stored row.
template <typename T>
struct Slot {
  uint32_t offset = 0;

  Val<T*> in(Address row) const { return (row + offset).template as<T*>(); }
};

// A SQL value at some place in a stored row.
struct StoredValue {
  ValueFacts facts;
  uint32_t offset;
  int width;
  std::optional<Slot<bool>> null;

  SqlVal load(Address row) const;
  // Copies text that would not outlast the morsel.
  void store(Pipeline& b, Address row, const SqlVal& value) const;
  Row::Entry entry(Address row) const;
};

// Places values one after another, each as narrow as its facts allow.
class RowLayout {
 public:
  struct Field {
    uint32_t offset;
    uint32_t bytes;
  };

  explicit RowLayout(uint32_t alignment = 8) : alignment_(alignment) {}

  uint32_t add_bytes(uint32_t bytes, uint32_t alignment = 1);
  template <typename T>
  Slot<T> add() {
    const uint32_t offset = add_bytes(sizeof(T));
    if constexpr (std::is_same_v<T, Text>) text_offsets_.push_back(offset);
    return {offset};
  }
  StoredValue add(const ValueFacts& facts, int least_width = 1);

  uint32_t bytes() const;
  const std::vector<Field>& fields() const { return fields_; }
  const std::vector<uint32_t>& text_offsets() const { return text_offsets_; }

 private:
  uint32_t used_ = 0;
  uint32_t alignment_;
  std::vector<Field> fields_;
  std::vector<uint32_t> text_offsets_;
};

// Columns in stored rows.
class StoredColumns {
 public:
  StoredColumns() = default;
  StoredColumns(RowLayout& layout, const physical::Node& node, std::span<const ColumnId> columns);
  StoredColumns(RowLayout& layout, const physical::Node& node)
      : StoredColumns(layout, node, node.outputs) {}

  const StoredValue& operator[](ColumnId id) const;
  void store(Pipeline& b, Address stored, const Row& row) const;
  Row row(Address stored) const;

 private:
  std::vector<std::pair<ColumnId, StoredValue>> columns_;
};

// Text that is kept from here on lies with the other text of the partition.
void keep_text_in(Pipeline& b, Val<uint64_t>::Operand partition);

// The address for a new row in a partition.
Address append_row(Pipeline& b, Val<RowWriter*> writer, Val<uint64_t>::Operand partition,
                   uint32_t row_bytes);

// Loops over a morsel of stored rows.
void for_each_stored_row(Pipeline& b, uint32_t row_bytes, absl::FunctionRef<void(Address)> visit);
// Loops over a morsel of consecutive row numbers.
void for_each_row_number(Pipeline& b, absl::FunctionRef<void(Val<uint64_t>)> visit);

}  // namespace sqlc::codegen
