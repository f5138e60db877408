#include "runtime/io/arrow/parquet_footer.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <array>

#include "runtime/io/arrow/formats.h"
#include "runtime/types/type_name.h"

namespace sqlc {
namespace {

// The format lets bounds ignore NaNs. These writers leave the bounds out instead.
bool bounds_rule_out_nans(std::string_view writer) {
  return std::ranges::any_of(
      std::array{"1.2", "1.3", "1.4", "1.5", "2.0"}, [&](const char* version) {
        return writer.starts_with(fmt::format("DuckDB version v{}.", version));
      });
}

}  // namespace

parquet::ReaderProperties reader_properties() {
  parquet::ReaderProperties properties(budget_pool());
  properties.set_page_checksum_verification(true);
  return properties;
}

ParquetFooter::ParquetFooter(ListedFile file)
    : listed(std::move(file)),
      metadata(
          parquet::ParquetFileReader::Open(open_listed(listed), reader_properties())->metadata()) {
  bounds_ignore_nans = !bounds_rule_out_nans(metadata->created_by());
  read_columns();
  read_row_counts();
}

void ParquetFooter::read_columns() {
  const parquet::SchemaDescriptor& layout = *metadata->schema();
  for (int index = 0; index < layout.group_node()->field_count(); ++index) {
    const parquet::schema::Node& node = *layout.group_node()->field(index);
    Column column;
    if (node.is_primitive()) column.leaf = layout.ColumnIndex(node);
    if (column.leaf >= 0) column.type = ParquetType::of(*layout.Column(column.leaf));
    // Intervals are stored as the integers that they are made of.
    if (const auto recorded = recorded_type(node.name()); recorded && column.type) {
      Type& stored = column.type->type;
      if (recorded == TypeId::kMonthInterval && stored == TypeId::kInt) stored = *recorded;
      if (recorded == TypeId::kDayInterval && stored == TypeId::kBigInt) stored = *recorded;
    }
    // A column that cannot be read keeps its name, so that it is refused rather than missed.
    const Type type = column.type ? column.type->type : TypeId::kBinary;
    schema.push_back({node.name(), type, !node.is_required() || type == TypeId::kNull});
    columns.push_back(column);
  }
  make_names_distinct(schema);
}

std::optional<Type> ParquetFooter::recorded_type(std::string_view column) const {
  const auto& entries = metadata->key_value_metadata();
  const int index = entries != nullptr ? entries->FindKey(type_key(column)) : -1;
  return index >= 0 ? type_named(entries->value(index)) : std::nullopt;
}

// count(*) reads no pages, so the footer's counts must at least agree with each other.
void ParquetFooter::read_row_counts() {
  const auto flat =
      std::ranges::find_if(columns, [](const Column& c) { return c.type.has_value(); });
  Int128 total = 0;
  bool consistent = true;
  for (int index = 0; index < metadata->num_row_groups(); ++index) {
    const auto group = metadata->RowGroup(index);
    const int64_t rows = group->num_rows();
    consistent &= rows >= 0 && group->num_columns() == metadata->num_columns();
    consistent &= flat == columns.end() || group->ColumnChunk(flat->leaf)->num_values() == rows;
    group_rows.push_back(rows);
    total += rows;
  }
  if (!consistent || total != metadata->num_rows()) {
    throw parquet::ParquetException("the footer's counts disagree");
  }
}

ValueBounds ParquetFooter::bounds(int group, size_t column) const {
  const auto& [leaf, type] = columns[column];
  if (!type || type->type == TypeId::kNull) return {};
  ValueBounds bounds;
  try {
    // Null also where the writer is known to have ordered the values wrongly.
    const auto statistics = metadata->RowGroup(group)->ColumnChunk(leaf)->statistics();
    if (statistics == nullptr) return bounds;
    if (statistics->HasNullCount()) {
      bounds.may_have_nulls = statistics->null_count() != 0;
      bounds.may_have_values = std::cmp_not_equal(statistics->null_count(), group_rows[group]);
    }
    if (!statistics->HasMinMax() || !type->keeps_order()) return bounds;

    ParquetType as_bound = *type;
    // A truncated bound may end within a character.
    if (as_bound.type.is_text()) as_bound.type = TypeId::kBinary;
    std::array<Int128, 2> converted{};
    Arena unused;
    with_physical_type(statistics->physical_type(), [&]<typename Physical>(Physical) {
      const auto& typed = static_cast<const parquet::TypedStatistics<Physical>&>(*statistics);
      convert(as_bound, std::array{typed.min(), typed.max()}, {converted.data(), unused});
    });
    const Scalar min = BatchColumn{converted.data()}.at(type->type, 0);
    const Scalar max = BatchColumn{converted.data()}.at(type->type, 1);
    if (compare(type->type.storage(), min, max) <= 0) {
      bounds.min = Value(type->type, min);
      bounds.max = Value(type->type, max);
      bounds.may_have_nans = type->type.is_real() && bounds_ignore_nans;
    }
    return bounds;
  } catch (const parquet::ParquetException&) {
    return {};  // Statistics that make no sense say nothing.
  }
}

}  // namespace sqlc
