#pragma once

#include <memory>

#include "codegen/operators/produce.h"
#include "codegen/rows/row_layout.h"

namespace sqlc::codegen {

// One partition of a window: sorted rows, end to end.
struct WindowPartition {
  const physical::Window& window;
  const StoredColumns& columns;
  uint32_t row_bytes;
  Address first_row;
  Val<uint64_t> size;

  Address address(Val<uint64_t> index) const { return first_row + index * row_bytes; }
  SqlVal value(ColumnId column, Val<uint64_t> index) const {
    return columns[column].load(address(index));
  }
};

// The current row, and the rows that tie with it. Those are set only if a function needs peers.
struct WindowPosition {
  Val<uint64_t> row;
  Val<uint64_t> first_peer;
  Val<uint64_t> end_of_peers;
  Val<uint64_t> peer_groups;  // Up to and with this one.
};

class WindowFunction {
 public:
  // Gives the result for each row of a partition, in order.
  using Cursor = std::function<SqlVal(const WindowPosition&)>;

  virtual ~WindowFunction() = default;

  virtual bool needs_peers() const = 0;
  // Emits what is done once for a partition, which must outlive the cursor.
  virtual Cursor open(Pipeline& b, const WindowPartition& partition) const = 0;
};

// A function may add working space to each row, which is not initialised.
std::unique_ptr<WindowFunction> make_window_function(const logical::WindowCall& call,
                                                     const Node& node, RowLayout& layout,
                                                     Query& query);

}  // namespace sqlc::codegen
