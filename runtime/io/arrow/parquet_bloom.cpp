#include "runtime/io/arrow/parquet_bloom.h"

#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/exception.h>

#include <algorithm>
#include <variant>

namespace sqlc {
namespace {

using StoredValue = std::variant<int32_t, int64_t, std::string_view>;

std::optional<StoredValue> wanted_value(const ScanPredicate& predicate,
                                        parquet::Type::type physical) {
  if (const auto* pattern = std::get_if<TextPattern>(&predicate)) {
    const bool is_exact = pattern->pieces.size() == 1 && !pattern->negated;
    if (is_exact && physical == parquet::Type::BYTE_ARRAY) return pattern->pieces.front();
  }
  const auto* in = std::get_if<IntegerInRange>(&predicate);
  if (in == nullptr || in->negated || in->range.min != in->range.max) return std::nullopt;

  if (physical == parquet::Type::INT32) return static_cast<int32_t>(in->range.min);
  if (physical == parquet::Type::INT64) return static_cast<int64_t>(in->range.min);
  return std::nullopt;
}

}  // namespace

bool bloom_filter_rejects(parquet::ParquetFileReader& file, int group, int leaf,
                          const ParquetType& type, const ScanPredicate& predicate) {
  if (type.meaning != ParquetType::Meaning::kPlain) return false;
  if (const auto* any = std::get_if<AnyOf>(&predicate)) {
    return std::ranges::all_of(any->alternatives, [&](const std::vector<ScanPredicate>& parts) {
      return std::ranges::any_of(parts, [&](const ScanPredicate& part) {
        return bloom_filter_rejects(file, group, leaf, type, part);
      });
    });
  }
  const auto physical = file.metadata()->schema()->Column(leaf)->physical_type();
  const std::optional<StoredValue> wanted = wanted_value(predicate, physical);
  if (!wanted) return false;
  try {
    const auto filter = file.GetBloomFilterReader().RowGroup(group)->GetColumnBloomFilter(leaf);
    const auto hash = [&](auto value) { return filter->Hash(value); };
    return filter != nullptr && !filter->FindHash(std::visit(hash, *wanted));
  } catch (const parquet::ParquetException&) {
    return false;  // A filter that makes no sense says nothing.
  }
}

}  // namespace sqlc
