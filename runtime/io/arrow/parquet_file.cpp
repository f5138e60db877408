#include <parquet/statistics.h>

#include <algorithm>

#include "runtime/base/settings.h"
#include "runtime/io/arrow/formats.h"
#include "runtime/io/arrow/parquet_dictionary.h"
#include "runtime/io/arrow/parquet_row_group.h"

namespace sqlc {
namespace {

class ParquetFile final : public DataFile {
 public:
  explicit ParquetFile(ListedFile listed) : footer_(std::move(listed)) {}

  const Schema& schema() const override { return footer_.schema; }
  uint64_t rows() const override { return footer_.metadata->num_rows(); }
  bool is_columnar() const override { return true; }
  std::optional<Type> recorded_type(std::string_view column) const override {
    return footer_.recorded_type(column);
  }
  ColumnClaims claims(size_t column) const override;
  bool list_texts(size_t column, TextList& texts) const override;
  void sample(size_t column, size_t rows, OwnedColumn& values) const override;
  size_t sample_rows(size_t rows) const override;
  FileParts read(std::vector<size_t> columns,
                 std::vector<ScanPredicate> predicates) const override {
    return read_as_claimed(std::move(columns), std::move(predicates), {});
  }
  FileParts read_as_claimed(std::vector<size_t> columns, std::vector<ScanPredicate> predicates,
                            std::span<const StreamedFacts> facts) const override;

 private:
  // The first rows of a row group.
  struct Stretch {
    int group;
    size_t rows;
  };

  std::vector<Stretch> stretches(size_t rows) const;

  ParquetFooter footer_;
};

ColumnClaims ParquetFile::claims(size_t column) const {
  ColumnClaims claims;
  if (!footer_.columns[column].type) return claims;
  for (const Stretch& stretch : stretches(1)) {
    // Writers that give this count take it from the chunk's dictionary.
    const auto statistics = decoding(footer_.listed.path, footer_.schema[column].name, [&] {
      return footer_.metadata->RowGroup(stretch.group)
          ->ColumnChunk(footer_.columns[column].leaf)
          ->statistics();
    });
    if (statistics != nullptr && statistics->HasDistinctCount()) {
      const auto distinct = static_cast<double>(statistics->distinct_count());
      claims.least_distinct = std::max(claims.least_distinct, distinct);
    }
  }
  bool is_bounded = footer_.schema[column].type.storage() == Storage::kInteger;
  claims.has_nulls = claims.has_values = false;
  for (int group = 0; group < footer_.groups(); ++group) {
    const ValueBounds known = footer_.bounds(group, column);
    claims.has_nulls |= known.may_have_nulls && footer_.schema[column].nullable;
    claims.has_values |= known.may_have_values;
    is_bounded &= !known.may_have_values || !known.min.is_null();
    if (!is_bounded || !known.may_have_values) continue;
    const Range range{known.min.as_integer(), known.max.as_integer()};
    claims.range = range.hull(claims.range.value_or(range));
  }
  if (!is_bounded) claims.range.reset();
  return claims;
}

bool ParquetFile::list_texts(size_t column, TextList& texts) const {
  const auto& [leaf, type] = footer_.columns[column];
  if (!type ||
      footer_.metadata->schema()->Column(leaf)->physical_type() != parquet::Type::BYTE_ARRAY)
    return false;
  const auto request = std::make_shared<const RowGroupRequest>(std::vector{column});
  const auto list_values = [&](int group) {
    if (!texts.admits(footer_.group_rows[group], footer_.group_rows[group])) return false;
    const auto part = read_row_group(footer_, group, request);
    while (const std::optional<Batch> batch = part->next(Settings::kMaxMorselRows)) {
      for (size_t row = 0; row < batch->rows; ++row) {
        const Scalar value = batch->columns.front().at(type->type, row);
        if (!value.null) texts.add(value.text.view());
      }
    }
    return true;
  };
  try {
    const auto source = open_listed(footer_.listed);
    return std::ranges::all_of(std::views::iota(0, footer_.groups()), [&](int group) {
      const auto row_group = footer_.metadata->RowGroup(group);
      const auto chunk = row_group->ColumnChunk(leaf);
      if (!chunk->has_dictionary_page())
        return !footer_.bounds(group, column).may_have_values || list_values(group);
      return list_dictionary(*source, *chunk, *footer_.metadata->schema()->Column(leaf), *type,
                             texts);
    });
  } catch (const std::exception&) {
    return false;  // The scan will tell what is wrong, if it comes to that part.
  }
}

// Each stretch costs the decompression of a page, which may be a whole chunk. So there are few
// beside the number that a scan reads, unless the row groups are small.
std::vector<ParquetFile::Stretch> ParquetFile::stretches(size_t rows) const {
  constexpr uint64_t kMostStretches = 8;
  constexpr uint64_t kGroupsPerStretch = 8;
  constexpr uint64_t kMostSmallGroups = 64;
  if (this->rows() == 0) return {};
  const uint64_t all = footer_.groups();
  const uint64_t to_fill = std::min((rows * all / this->rows()) + 1, kMostSmallGroups);
  const uint64_t spread = std::clamp<uint64_t>(all / kGroupsPerStretch, 2, kMostStretches);
  const uint64_t count = std::min(all, std::max(to_fill, spread));
  std::vector<Stretch> chosen;
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t group = ((2 * index) + 1) * all / (2 * count);
    const uint64_t share = this->rows() <= rows ? rows : (rows + count - 1) / count;
    chosen.push_back({static_cast<int>(group), std::min(share, footer_.group_rows[group])});
  }
  return chosen;
}

size_t ParquetFile::sample_rows(size_t rows) const {
  size_t total = 0;
  for (const Stretch& stretch : stretches(rows)) total += stretch.rows;
  return total;
}

void ParquetFile::sample(size_t column, size_t rows, OwnedColumn& values) const {
  if (!footer_.columns[column].type) {
    for (size_t left = sample_rows(rows); left > 0; --left) values.append(Scalar{});
    return;
  }
  const auto request = std::make_shared<const RowGroupRequest>(std::vector{column});
  for (auto [group, left] : stretches(rows)) {
    const auto part = read_row_group(footer_, group, request);
    while (const std::optional<Batch> batch = left > 0 ? part->next(left) : std::nullopt) {
      values.append(batch->columns.front(), batch->rows);
      left -= batch->rows;
    }
  }
}

FileParts ParquetFile::read_as_claimed(std::vector<size_t> columns,
                                       std::vector<ScanPredicate> predicates,
                                       std::span<const StreamedFacts> facts) const {
  for (const size_t column : columns) {
    const auto& [leaf, type] = footer_.columns[column];
    if (type) continue;
    const parquet::ColumnDescriptor* stored =
        leaf >= 0 ? footer_.metadata->schema()->Column(leaf) : nullptr;
    const bool nested = stored == nullptr || stored->max_repetition_level() > 0;
    throw Diagnostic(ErrorKind::kUnsupported, {}, "{}: column '{}' is {}, which is not supported",
                     footer_.listed.path, footer_.schema[column].name,
                     nested ? "an array, map or struct" : stored->logical_type()->ToString())
        .advise(fmt::format("leave it out with * EXCEPT (`{}`)", footer_.schema[column].name));
  }
  const auto request = std::make_shared<const RowGroupRequest>(
      std::move(columns), std::move(predicates), std::vector(std::from_range, facts));
  return [this, request, next = 0]() mutable -> std::unique_ptr<FilePart> {
    while (next < footer_.groups()) {
      const int group = next++;
      const auto may_hold = [&](const ScanPredicate& predicate) {
        return may_pass(predicate,
                        footer_.bounds(group, request->columns[tested_column(predicate)]));
      };
      if (footer_.group_rows[group] > 0 && std::ranges::all_of(request->predicates, may_hold)) {
        return read_row_group(footer_, group, request);
      }
    }
    return nullptr;
  };
}

}  // namespace

DataFiles open_parquet(std::span<const ListedFile> files, const FileOptions& options) {
  if (!options.empty()) {
    throw Diagnostic(ErrorKind::kBind, {}, "Parquet files have no option '{}'",
                     options.begin()->first);
  }
  DataFiles opened;
  for (const ListedFile& file : files) {
    Activity::current().check_cancelled();
    opened.push_back(decoding(file.path, "", [&] { return std::make_unique<ParquetFile>(file); }));
  }
  return opened;
}

}  // namespace sqlc
