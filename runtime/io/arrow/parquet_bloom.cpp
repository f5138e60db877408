#include "runtime/io/arrow/parquet_bloom.h"

#include <absl/functional/function_ref.h>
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

// Whether `lacks` holds for each value that the predicate could pass.
bool rules_out(const ScanPredicate& predicate, parquet::Type::type physical,
               absl::FunctionRef<bool(const StoredValue&)> lacks) {
  if (const auto* any = std::get_if<AnyOf>(&predicate)) {
    return std::ranges::all_of(any->alternatives, [&](const std::vector<ScanPredicate>& parts) {
      return std::ranges::any_of(
          parts, [&](const ScanPredicate& part) { return rules_out(part, physical, lacks); });
    });
  }
  return wanted_value(predicate, physical).transform(lacks).value_or(false);
}

}  // namespace

bool bloom_filter_rejects(parquet::ParquetFileReader& file, int group, int leaf,
                          const ParquetType& type, const ScanPredicate& predicate) {
  const auto physical = file.metadata()->schema()->Column(leaf)->physical_type();
  const bool is_worth_reading = type.meaning == ParquetType::Meaning::kPlain &&
                                rules_out(predicate, physical, [](const auto&) { return true; });
  if (!is_worth_reading) return false;
  try {
    const auto filter = file.GetBloomFilterReader().RowGroup(group)->GetColumnBloomFilter(leaf);
    return filter != nullptr && rules_out(predicate, physical, [&](const StoredValue& wanted) {
             return !filter->FindHash(
                 std::visit([&](auto value) { return filter->Hash(value); }, wanted));
           });
  } catch (const parquet::ParquetException&) {
    return false;  // A filter that makes no sense says nothing.
  }
}

}  // namespace sqlc
