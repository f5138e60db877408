#include "runtime/database/layout.h"

#include <algorithm>
#include <utility>

#include "runtime/database/checksum.h"
#include "runtime/database/folder.h"
#include "runtime/database/record.h"
#include "runtime/storage/arrays.h"

// The order of the members here is the format.
namespace sqlc {

static_assert(std::to_underlying(Encoding::kInteger) == 0 &&
              std::to_underlying(Encoding::kReal) == 1 &&
              std::to_underlying(Encoding::kDictionary) == 2 &&
              std::to_underlying(Encoding::kHeap) == 3);
static_assert(Column::kZoneRows == 16384 && Buffer::kPadding == 64 &&
              sizeof(DistinctSketch) == 4096);

static void transfer(auto& archive, Range& range) { archive(range.min, range.max); }

static void transfer(auto& archive, Field& field) {
  archive(field.name, field.type, field.nullable);
}

static void transfer(auto& archive, StoredFacts& facts) {
  archive(facts.range, facts.has_nulls, facts.unique, facts.sorted, facts.longest_run);
}

static void transfer(auto& archive, Bucketing& bucketing) {
  archive(bucketing.columns, bucketing.count, bucketing.colocation_group);
}

static void transfer(auto& archive, BucketRun& run) {
  archive(run.bucket, run.rows.begin, run.rows.end);
}

static void transfer(auto& archive, Source& source) {
  archive(source.name, source.text, source.first_line, source.first_column);
}

namespace database {

static void transfer(auto& archive, ArrayLayout& array) {
  archive(array.offset, array.capacity, array.bits, array.checksums);
}

static void transfer(auto& archive, ColumnLayout& column) {
  archive(column.field, column.encoding, column.width, column.facts, column.ordered_dictionary,
          column.nulls, column.runs, column.reviewed_rows, column.zones, column.sketch.ranks(),
          column.arrays);
  if (archive.version() >= 2) archive(column.base, column.offset_width);
}

static void transfer(auto& archive, TableLayout& table) {
  archive(table.rows, table.data_bytes, table.columns, table.bucketing, table.bucket_runs);
}

static void transfer(auto& archive, CatalogLayout::Table& table) {
  archive(table.name, table.files.layout, table.files.layout_checksum, table.files.data);
}

static void transfer(auto& archive, CatalogLayout::View& view) {
  archive(view.name, view.database, view.column_names, view.query);
  if (archive.version() >= 3) archive(view.folder);
}

static void transfer(auto& archive, CatalogLayout& catalog) {
  archive(catalog.next_number, catalog.databases, catalog.tables, catalog.views);
}

namespace {

constexpr std::string_view kTableMagic = "sqlc-tbl";

std::string encode_record(std::string_view magic, auto& layout) {
  RecordWriter writer(magic);
  writer(layout);
  return std::move(writer).finish();
}

bool fits(const ArrayLayout& array, uint64_t data_bytes) {
  return !array.exists() ||
         (array.offset % kLineBytes == 0 && array.bytes() <= array.capacity &&
          UInt128{array.offset} + array.capacity + Buffer::kPadding <= data_bytes &&
          array.checksums.size() == array.blocks());
}

}  // namespace

// The bits of a last byte that is not full are the seed, since an append changes its other bits.
uint64_t ArrayLayout::checksum_of_block(const std::byte* array, size_t block) const {
  const std::string_view whole(reinterpret_cast<const char*>(array), bits / 8);
  const bool ends_in_bits = block + 1 == blocks() && bits % 8 != 0;
  const uint64_t seed =
      ends_in_bits ? static_cast<uint8_t>(array[bits / 8]) & low_bits(bits % 8) : 0;
  return checksum(whole.substr(block * kBlockBytes, kBlockBytes), seed);
}

TableLayout TableLayout::decode(const std::string& path, std::string_view bytes) {
  TableLayout table;
  RecordReader reader(path, bytes, kTableMagic);
  reader(table);
  reader.finish();
  for (const ColumnLayout& column : table.columns) {
    reader.require(column.encoding <= Encoding::kHeap);
    reader.require(!column.arrays[kStringOffsets].exists() || column.offset_width == 4 ||
                   column.offset_width == 8);
    for (const ArrayLayout& array : column.arrays) reader.require(fits(array, table.data_bytes));
  }
  return table;
}

std::string TableLayout::encode() { return encode_record(kTableMagic, *this); }

CatalogLayout CatalogLayout::decode(const std::string& path, std::string_view bytes) {
  CatalogLayout catalog;
  RecordReader reader(path, bytes, kCatalogMagic);
  reader(catalog);
  reader.finish();
  return catalog;
}

std::string CatalogLayout::encode() { return encode_record(kCatalogMagic, *this); }

}  // namespace database
}  // namespace sqlc
