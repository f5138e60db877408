#pragma once

#include <parquet/schema.h>
#include <parquet/types.h>

#include <optional>
#include <span>

#include "runtime/memory/arena.h"
#include "runtime/storage/table.h"

namespace sqlc {

// How the stored values of a flat Parquet column become SQL values.
struct ParquetType {
  enum class Meaning : uint8_t {
    kPlain,  // The value itself, or for bytes of a DECIMAL, a big-endian integer.
    kUnsigned,
    kTimestamp,
    kTimeOfDay,
    kHalfFloat,
    kUuid,
  };

  // Nothing if sqlc has no type for the column.
  static std::optional<ParquetType> of(const parquet::ColumnDescriptor& column);

  // Whether bounds of the stored values, once converted, bound the SQL values.
  bool keeps_order() const { return meaning != Meaning::kTimeOfDay && meaning != Meaning::kUuid; }

  // The same for a reader that makes sure of these facts, and gives codes if they have a
  // dictionary.
  ParquetType as_claimed(const StreamedFacts& facts) const;
  Range range() const { return claimed.range.value_or(type.range()); }

  Type type;
  Meaning meaning = Meaning::kPlain;
  int64_t ticks_per_second = 0;  // Of a timestamp or a time of day.
  int fixed_length = 0;
  StreamedFacts claimed;
};

// Where converted values go: an array as in a batch, and room for text that has to be made.
struct ConvertedValues {
  void* values;
  Arena& text;
};

// Each throws a ParquetException if a value does not fit the type or its claims. Numbers that keep
// their width may be converted in place, and text may point to the stored bytes.
void convert(const ParquetType& type, std::span<const bool> stored, ConvertedValues out);
void convert(const ParquetType& type, std::span<const int32_t> stored, ConvertedValues out);
void convert(const ParquetType& type, std::span<const int64_t> stored, ConvertedValues out);
void convert(const ParquetType& type, std::span<const parquet::Int96> stored, ConvertedValues out);
void convert(const ParquetType& type, std::span<const float> stored, ConvertedValues out);
void convert(const ParquetType& type, std::span<const double> stored, ConvertedValues out);
void convert(const ParquetType& type, std::span<const parquet::ByteArray> stored,
             ConvertedValues out);
void convert(const ParquetType& type, std::span<const parquet::FixedLenByteArray> stored,
             ConvertedValues out);

// Calls `visit` with libparquet's tag for a physical type, whose c_type is what is stored.
template <typename Visitor>
decltype(auto) with_physical_type(parquet::Type::type type, Visitor&& visit) {
  switch (type) {
    case parquet::Type::BOOLEAN:
      return visit(parquet::BooleanType{});
    case parquet::Type::INT32:
      return visit(parquet::Int32Type{});
    case parquet::Type::INT64:
      return visit(parquet::Int64Type{});
    case parquet::Type::INT96:
      return visit(parquet::Int96Type{});
    case parquet::Type::FLOAT:
      return visit(parquet::FloatType{});
    case parquet::Type::DOUBLE:
      return visit(parquet::DoubleType{});
    case parquet::Type::BYTE_ARRAY:
      return visit(parquet::ByteArrayType{});
    default:
      return visit(parquet::FLBAType{});
  }
}

}  // namespace sqlc
