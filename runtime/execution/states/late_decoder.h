#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/execution/worker.h"
#include "runtime/storage/late_columns.h"
#include "runtime/storage/owned_column.h"
#include "runtime/storage/table.h"

namespace sqlc {

// Decodes the columns of a streamed part that its scan does not test, and as little of them as it
// can: only for the selected rows, and some only once generated code asks for them.
class LateDecoder {
 public:
  struct Columns {
    std::vector<Type> types;  // Of all the scan's columns, as batches hold them.
    std::vector<size_t> when_selected;
    std::vector<size_t> on_demand;
  };

  // Before the reader's first batch.
  LateDecoder(PartReader& reader, const Columns& columns, Worker& worker);

  // Starts a morsel of the first of some rows of the reader's last batch. Returns how many it has.
  size_t start_morsel(std::span<const uint32_t> rows, std::span<BatchColumn> batch);
  // Completes the morsel's columns.
  bool meet_demand() noexcept;

  // Whether code has asked for the columns that come on demand, as it must in each morsel.
  bool has_demand = false;

 private:
  void decode_whole(size_t column, OwnedColumn& copy);

  LateColumns* reader_;  // Null if it leaves nothing out.
  const Columns& columns_;
  Worker& worker_;
  std::vector<size_t> all_late_;
  std::vector<OwnedColumn> copies_;
  std::span<const uint32_t> waiting_rows_;
  std::span<BatchColumn> batch_;
};

extern "C" bool sqlc_demand_columns(LateDecoder* decoder) noexcept;

// Gives the columns without NULLs a bitmap too, so that code needs no test for one.
void add_validity(std::span<BatchColumn> batch);

}  // namespace sqlc
