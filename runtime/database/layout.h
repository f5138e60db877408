#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/source.h"
#include "runtime/storage/table_contents.h"

// What the catalog file and the table files hold. See docs/storage.md.
namespace sqlc::database {

inline constexpr uint64_t kPageBytes = 4096;
inline constexpr uint64_t kLineBytes = 64;

constexpr uint64_t round_up(uint64_t bytes, uint64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// Where one array of a column is in the table's data file.
struct ArrayLayout {
  static constexpr uint64_t kBlockBytes = uint64_t{256} << 10U;

  bool exists() const { return capacity > 0; }
  uint64_t bytes() const { return (bits + 7) / 8; }
  size_t blocks() const { return (bytes() + kBlockBytes - 1) / kBlockBytes; }
  uint64_t checksum_of_block(const std::byte* array, size_t block) const;

  uint64_t offset = 0;
  uint64_t capacity = 0;  // In bytes. Appends take the room, and Buffer::kPadding follows it.
  uint64_t bits = 0;
  std::vector<uint64_t> checksums;  // For each block.
};

enum ArrayRole : uint8_t { kValues, kValidity, kStringOffsets, kStringBytes, kArrayRoles };

// A ColumnVersion without its memory.
struct ColumnLayout {
  Field field;
  Encoding encoding = Encoding::kInteger;
  int width = 1;
  Int128 base = 0;
  int offset_width = 8;
  StoredFacts facts;
  bool ordered_dictionary = false;
  uint64_t nulls = 0;
  uint64_t runs = 0;
  uint64_t reviewed_rows = 0;
  std::vector<Range> zones;
  DistinctSketch sketch;
  std::array<ArrayLayout, kArrayRoles> arrays;
};

struct TableLayout {
  static TableLayout decode(const std::string& path, std::string_view bytes);
  std::string encode();

  uint64_t rows = 0;
  uint64_t data_bytes = 0;
  std::vector<ColumnLayout> columns;
  std::optional<Bucketing> bucketing;
  std::vector<BucketRun> bucket_runs;
};

// The two files of one version of a table, by their numbers.
struct TableFiles {
  static constexpr std::string_view kLayoutExtension = ".table";
  static constexpr std::string_view kDataExtension = ".data";

  std::string layout_name() const { return std::to_string(layout).append(kLayoutExtension); }
  std::string data_name() const { return std::to_string(data).append(kDataExtension); }

  auto operator<=>(const TableFiles&) const = default;

  uint64_t layout = 0;
  uint64_t layout_checksum = 0;
  uint64_t data = 0;
};

struct CatalogLayout {
  struct Table {
    std::string name;
    TableFiles files;
  };
  struct View {
    std::string name;
    std::string database;
    std::vector<std::string> column_names;
    Source query;
    std::string folder;
  };

  static CatalogLayout decode(const std::string& path, std::string_view bytes);
  std::string encode();

  uint64_t next_number = 1;            // No catalog has ever named a file of this number or above.
  std::vector<std::string> databases;  // Without the default one.
  std::vector<Table> tables;
  std::vector<View> views;
};

}  // namespace sqlc::database
