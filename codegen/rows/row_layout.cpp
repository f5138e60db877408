#include "codegen/rows/row_layout.h"

#include <algorithm>

namespace sqlc::codegen {
namespace {

uint32_t round_up(uint32_t bytes, uint32_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace

SqlVal StoredValue::load(Address row) const {
  const Val<bool> is_null = null ? null->in(row).load() : Val<bool>::constant(row.code(), false);
  return SqlVal::load((row + offset).as<const std::byte*>(), width, facts, is_null, Access::kPlain);
}

void StoredValue::store(Pipeline& b, Address row, const SqlVal& value) const {
  value.conform(b, facts).lasting(b).store(row + offset, width);
  if (null) null->in(row).store(value.null());
}

Row::Entry StoredValue::entry(Address row) const {
  return {facts, [stored = *this, row](Pipeline&) { return stored.load(row); }};
}

uint32_t RowLayout::add_bytes(uint32_t bytes, uint32_t alignment) {
  alignment_ = std::max(alignment_, alignment);
  const uint32_t offset = round_up(used_, alignment);
  used_ = offset + bytes;
  fields_.push_back({offset, bytes});
  return offset;
}

StoredValue RowLayout::add(const ValueFacts& facts, int least_width) {
  const int width = std::max(stored_width(facts), least_width);
  StoredValue value{facts, add_bytes(width), width};
  if (facts.type.is_text() && !facts.is_integral()) text_offsets_.push_back(value.offset);
  if (facts.nullable) value.null = add<bool>();
  return value;
}

uint32_t RowLayout::bytes() const { return round_up(std::max(used_, 1U), alignment_); }

StoredColumns::StoredColumns(RowLayout& layout, const physical::Node& node,
                             std::span<const ColumnId> columns) {
  for (const ColumnId id : columns) columns_.emplace_back(id, layout.add(node.facts.at(id)));
}

const StoredValue& StoredColumns::operator[](ColumnId id) const {
  return std::ranges::find(columns_, id, &std::pair<ColumnId, StoredValue>::first)->second;
}

void StoredColumns::store(Pipeline& b, Address stored, const Row& row) const {
  for (const auto& [id, value] : columns_) value.store(b, stored, row.get(b, id));
}

Row StoredColumns::row(Address stored) const {
  Row row;
  for (const auto& [id, value] : columns_) row.add(id, value.entry(stored));
  return row;
}

void keep_text_in(Pipeline& b, Val<uint64_t>::Operand partition) {
  b.worker()[&Worker::partition].store(partition);
}

Address append_row(Pipeline& b, Val<RowWriter*> writer, Val<uint64_t>::Operand partition,
                   uint32_t row_bytes) {
  const Val<RowCursor*> cursor = writer[&RowWriter::cursors].read() + partition;
  const Val<std::byte**> next = cursor[&RowCursor::next];
  b.if_then(
      next.load() == cursor[&RowCursor::end].load(),
      [&] { b.require(b.call(SQLC_RUNTIME_FN(sqlc_add_page), writer, partition)); },
      Odds::kUnlikely);
  const Address row = next.load().named("new_row");
  next.store(row + row_bytes);
  if (b.is_constant(partition.raw(b))) return row;
  // The hardware cannot follow the pages of many partitions at once.
  b.prefetch(row + (row_bytes + 64));
  keep_text_in(b, partition);
  return row;
}

void for_each_stored_row(Pipeline& b, uint32_t row_bytes, absl::FunctionRef<void(Address)> visit) {
  const Address rows = b.morsel()[&Morsel::rows].read().named("rows");
  b.for_range("row", 0, b.morsel()[&Morsel::count].read(),
              [&](Val<uint64_t> index) { visit(rows + index * row_bytes); });
}

void for_each_row_number(Pipeline& b, absl::FunctionRef<void(Val<uint64_t>)> visit) {
  const Val<uint64_t> first = b.morsel()[&Morsel::first].read().named("first");
  b.for_range("row", first, first + b.morsel()[&Morsel::count].read(), visit);
}

}  // namespace sqlc::codegen
