#include <arrow/util/key_value_metadata.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>

#include "runtime/base/settings.h"
#include "runtime/io/arrow/formats.h"
#include "runtime/io/arrow/parquet_bloom.h"
#include "runtime/io/arrow/parquet_chunk.h"
#include "runtime/io/arrow/parquet_dictionary.h"
#include "runtime/io/arrow/snappy_pages.h"
#include "runtime/io/arrow/support.h"
#include "runtime/io/pruning.h"
#include "runtime/storage/bounded_part.h"
#include "runtime/storage/claims.h"
#include "runtime/storage/late_columns.h"
#include "runtime/types/type_name.h"

namespace sqlc {
namespace {

// Reports libparquet's exceptions as Diagnostics that name the file, and the column if there is
// one.
template <typename Action>
auto decoding(std::string_view path, std::string_view column, Action action) {
  try {
    return action();
  } catch (const Diagnostic&) {
    throw;
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const parquet::ParquetStatusException*>(&error);
    if (failure != nullptr && failure->status().IsOutOfMemory()) check(failure->status(), path);
    const std::string_view cause = error.what();
    throw Diagnostic(ErrorKind::kIo, {}, "{}: cannot read {}: {}", path,
                     column.empty() ? "it as Parquet" : fmt::format("column '{}'", column),
                     cause.substr(0, cause.find('\n')));
  }
}

parquet::ReaderProperties reader_properties() {
  parquet::ReaderProperties properties(budget_pool());
  properties.set_page_checksum_verification(true);
  return properties;
}

class ParquetFile final : public DataFile {
 public:
  explicit ParquetFile(ListedFile listed) : listed_(std::move(listed)) {
    footer_ =
        parquet::ParquetFileReader::Open(open_listed(listed_), reader_properties())->metadata();
    read_columns();
    read_row_counts();
  }

  const Schema& schema() const override { return schema_; }
  uint64_t rows() const override { return footer_->num_rows(); }
  std::optional<Type> recorded_type(std::string_view column) const override;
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
  class RowGroupPart;

  struct Column {
    int leaf = -1;
    std::optional<ParquetType> type;  // Nothing if it cannot be read.
  };

  struct Request {
    std::vector<size_t> columns;
    std::vector<ScanPredicate> predicates;
    std::vector<StreamedFacts> claimed;  // For each of the columns, or for none.
  };

  // The first rows of a row group.
  struct Stretch {
    int group;
    size_t rows;
  };

  void read_columns();
  void read_row_counts();
  ValueBounds bounds(int group, size_t column) const;
  std::vector<Stretch> stretches(size_t rows) const;
  int groups() const { return static_cast<int>(group_rows_.size()); }

  ListedFile listed_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  Schema schema_;
  std::vector<Column> columns_;
  std::vector<uint64_t> group_rows_;
};

class ParquetFile::RowGroupPart final : public FilePart, public LateColumns, public BoundedPart {
 public:
  RowGroupPart(const ParquetFile& file, int group, std::shared_ptr<const Request> request)
      : file_(file),
        group_(group),
        rows_(file.group_rows_[group]),
        request_(std::move(request)),
        batch_(request_->columns.size()) {
    for (const size_t column : request_->columns) chunks_.push_back({column});
  }

  std::optional<Batch> next(size_t max_rows) override {
    if (source_ == nullptr) open();
    if (end_ == rows_) return std::nullopt;
    first_ = end_;
    const size_t rows = seek(When::kEarly, first_, std::min<uint64_t>(max_rows, rows_ - first_));
    read(When::kEarly, {0, rows}, batch_);
    end_ += rows;
    return Batch{rows, batch_};
  }

  std::optional<Bounds> bounds(size_t column) const override {
    const ValueBounds known = file_.bounds(group_, chunks_[column].column);
    if (known.min.is_null()) return std::nullopt;
    return Bounds{{known.min.as_integer(), known.max.as_integer()}, known.may_have_nulls};
  }

  void defer(size_t column) override { chunks_[column].when = When::kLate; }

  size_t fill(std::span<const uint32_t> rows, std::span<BatchColumn> columns) override {
    const size_t begin = rows.front();
    const size_t end = begin + seek(When::kLate, first_ + begin, rows.back() + 1 - begin);
    rows = rows.first(std::ranges::lower_bound(rows, end) - rows.begin());
    const bool few = 2 * rows.size() < end - begin;
    read(When::kLate, {begin, end, few ? rows : std::span<const uint32_t>()}, columns);
    return rows.size();
  }

 private:
  enum class When : uint8_t { kEarly, kLate };

  struct Chunk {
    size_t column;
    When when = When::kEarly;
    std::unique_ptr<ChunkReader> reader;  // A chunk of which no row is wanted is never opened.
  };

  // How many rows from `row` on can be read at once, up to `most`. They end where any page does, so
  // that their strings can point into the pages.
  size_t seek(When when, uint64_t row, size_t most) {
    for_each_chunk(when, [&](Chunk& chunk, size_t index) {
      if (!chunk.reader) chunk.reader = open_chunk(index);
      const size_t available = chunk.reader->seek(row);
      const bool stored = file_.schema_[chunk.column].type != TypeId::kNull;
      if (available == 0 || (available > rows_ - row && stored)) {
        throw parquet::ParquetException("its pages and the footer disagree on the number of rows");
      }
      most = std::min(most, available);
    });
    return most;
  }

  void read(When when, const ChunkReader::Rows& rows, std::span<BatchColumn> columns) {
    for_each_chunk(when,
                   [&](Chunk& chunk, size_t index) { columns[index] = chunk.reader->read(rows); });
    file_.listed_.check_unchanged(source_->file_descriptor());
  }

  template <typename Action>
  void for_each_chunk(When when, Action action) {
    for (size_t index = 0; index < chunks_.size(); ++index) {
      Chunk& chunk = chunks_[index];
      if (chunk.when != when) continue;
      try {
        decoding(file_.listed_.path, file_.schema_[chunk.column].name,
                 [&] { action(chunk, index); });
      } catch (const Diagnostic& error) {
        // If the file is damaged instead, the plan without claims meets that too.
        if (error.kind() == ErrorKind::kIo && !request_->claimed.empty()) throw BrokenClaim(error);
        throw;
      }
    }
  }

  std::unique_ptr<ChunkReader> open_chunk(size_t index) const {
    const auto& [leaf, type] = file_.columns_[chunks_[index].column];
    const auto& claimed = request_->claimed;
    return ChunkReader::make(
        *file_.footer_->schema()->Column(leaf),
        type.value().as_claimed(claimed.empty() ? StreamedFacts{} : claimed[index]),
        pages_of(leaf));
  }

  std::unique_ptr<parquet::PageReader> pages_of(int leaf) const {
    const auto chunk = group_reader_->metadata()->ColumnChunk(leaf);
    // libparquet allows for old writers that misstate a chunk's size or a page's compression.
    using Version = parquet::ApplicationVersion;
    const Version& writer = file_.footer_->writer_version();
    if (chunk->compression() != parquet::Compression::SNAPPY ||
        chunk->crypto_metadata() != nullptr ||
        writer.VersionLt(Version::PARQUET_816_FIXED_VERSION()) ||
        writer.VersionLt(Version::PARQUET_CPP_10353_FIXED_VERSION())) {
      return group_reader_->GetColumnPageReader(leaf);
    }
    return open_snappy_pages(source_, *chunk, *file_.footer_->schema()->Column(leaf), properties_);
  }

  void open() {
    source_ = open_listed(file_.listed_);

    // Chunks are read whole, which saves a copy, unless that could take much memory.
    constexpr int64_t kLargeGroupBytes = int64_t{32} << 20U;
    constexpr int64_t kReadBytes = int64_t{256} << 10U;
    if (file_.footer_->RowGroup(group_)->total_byte_size() > kLargeGroupBytes) {
      properties_.enable_buffered_stream();
      properties_.set_buffer_size(kReadBytes);
    }
    decoding(file_.listed_.path, "", [&] {
      reader_ = parquet::ParquetFileReader::Open(source_, properties_, file_.footer_);
      group_reader_ = reader_->RowGroup(group_);
      const auto rejects = [&](const ScanPredicate& predicate) {
        const auto& [leaf, type] = file_.columns_[chunks_[tested_column(predicate)].column];
        return bloom_filter_rejects(*reader_, group_, leaf, type.value(), predicate);
      };
      if (std::ranges::any_of(request_->predicates, rejects)) end_ = rows_;
    });
  }

  const ParquetFile& file_;
  int group_;
  uint64_t rows_;
  std::shared_ptr<const Request> request_;
  uint64_t first_ = 0;  // The rows of the last batch.
  uint64_t end_ = 0;
  parquet::ReaderProperties properties_ = reader_properties();
  std::shared_ptr<arrow::io::ReadableFile> source_;
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::RowGroupReader> group_reader_;
  std::vector<Chunk> chunks_;
  std::vector<BatchColumn> batch_;
};

void ParquetFile::read_columns() {
  const parquet::SchemaDescriptor& layout = *footer_->schema();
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
    schema_.push_back({node.name(), type, !node.is_required() || type == TypeId::kNull});
    columns_.push_back(column);
  }
  make_names_distinct(schema_);
}

std::optional<Type> ParquetFile::recorded_type(std::string_view column) const {
  const auto& entries = footer_->key_value_metadata();
  const int index = entries != nullptr ? entries->FindKey(type_key(column)) : -1;
  return index >= 0 ? type_named(entries->value(index)) : std::nullopt;
}

// count(*) reads no pages, so the footer's counts must at least agree with each other.
void ParquetFile::read_row_counts() {
  const auto flat =
      std::ranges::find_if(columns_, [](const Column& c) { return c.type.has_value(); });
  Int128 total = 0;
  bool consistent = true;
  for (int index = 0; index < footer_->num_row_groups(); ++index) {
    const auto group = footer_->RowGroup(index);
    const int64_t rows = group->num_rows();
    consistent &= rows >= 0 && group->num_columns() == footer_->num_columns();
    consistent &= flat == columns_.end() || group->ColumnChunk(flat->leaf)->num_values() == rows;
    group_rows_.push_back(rows);
    total += rows;
  }
  if (!consistent || total != footer_->num_rows()) {
    throw parquet::ParquetException("the footer's counts disagree");
  }
}

ValueBounds ParquetFile::bounds(int group, size_t column) const {
  const auto& [leaf, type] = columns_[column];
  if (!type || type->type == TypeId::kNull) return {};
  ValueBounds bounds;
  try {
    // Null also where the writer is known to have ordered the values wrongly.
    const auto statistics = footer_->RowGroup(group)->ColumnChunk(leaf)->statistics();
    if (statistics == nullptr) return bounds;
    if (statistics->HasNullCount()) {
      bounds.may_have_nulls = statistics->null_count() != 0;
      bounds.may_have_values = std::cmp_not_equal(statistics->null_count(), group_rows_[group]);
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
    }
    return bounds;
  } catch (const parquet::ParquetException&) {
    return {};  // Statistics that make no sense say nothing.
  }
}

ColumnClaims ParquetFile::claims(size_t column) const {
  ColumnClaims claims;
  if (!columns_[column].type) return claims;
  for (const Stretch& stretch : stretches(1)) {
    // Writers that give this count take it from the chunk's dictionary.
    const auto statistics = decoding(listed_.path, schema_[column].name, [&] {
      return footer_->RowGroup(stretch.group)->ColumnChunk(columns_[column].leaf)->statistics();
    });
    if (statistics != nullptr && statistics->HasDistinctCount()) {
      const auto distinct = static_cast<double>(statistics->distinct_count());
      claims.least_distinct = std::max(claims.least_distinct, distinct);
    }
  }
  bool is_bounded = schema_[column].type.storage() == Storage::kInteger;
  claims.has_nulls = claims.has_values = false;
  for (int group = 0; group < groups(); ++group) {
    const ValueBounds known = bounds(group, column);
    claims.has_nulls |= known.may_have_nulls && schema_[column].nullable;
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
  const auto& [leaf, type] = columns_[column];
  if (!type || footer_->schema()->Column(leaf)->physical_type() != parquet::Type::BYTE_ARRAY)
    return false;
  const auto request = std::make_shared<const Request>(std::vector{column});
  const auto list_values = [&](int group) {
    if (!texts.admits(group_rows_[group], group_rows_[group])) return false;
    RowGroupPart part(*this, group, request);
    while (const std::optional<Batch> batch = part.next(Settings::kMaxMorselRows)) {
      for (size_t row = 0; row < batch->rows; ++row) {
        const Scalar value = batch->columns.front().at(type->type, row);
        if (!value.null) texts.add(value.text.view());
      }
    }
    return true;
  };
  try {
    const auto source = open_listed(listed_);
    return std::ranges::all_of(std::views::iota(0, groups()), [&](int group) {
      const auto row_group = footer_->RowGroup(group);
      const auto chunk = row_group->ColumnChunk(leaf);
      if (!chunk->has_dictionary_page())
        return !bounds(group, column).may_have_values || list_values(group);
      return list_dictionary(*source, *chunk, *footer_->schema()->Column(leaf), *type, texts);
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
  const uint64_t all = groups();
  const uint64_t to_fill = std::min((rows * all / this->rows()) + 1, kMostSmallGroups);
  const uint64_t spread = std::clamp<uint64_t>(all / kGroupsPerStretch, 2, kMostStretches);
  const uint64_t count = std::min(all, std::max(to_fill, spread));
  std::vector<Stretch> chosen;
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t group = ((2 * index) + 1) * all / (2 * count);
    const uint64_t share = this->rows() <= rows ? rows : (rows + count - 1) / count;
    chosen.push_back({static_cast<int>(group), std::min(share, group_rows_[group])});
  }
  return chosen;
}

size_t ParquetFile::sample_rows(size_t rows) const {
  size_t total = 0;
  for (const Stretch& stretch : stretches(rows)) total += stretch.rows;
  return total;
}

void ParquetFile::sample(size_t column, size_t rows, OwnedColumn& values) const {
  if (!columns_[column].type) {
    for (size_t left = sample_rows(rows); left > 0; --left) values.append(Scalar{});
    return;
  }
  const auto request = std::make_shared<const Request>(std::vector{column});
  for (auto [group, left] : stretches(rows)) {
    RowGroupPart part(*this, group, request);
    while (const std::optional<Batch> batch = left > 0 ? part.next(left) : std::nullopt) {
      values.append(batch->columns.front(), batch->rows);
      left -= batch->rows;
    }
  }
}

FileParts ParquetFile::read_as_claimed(std::vector<size_t> columns,
                                       std::vector<ScanPredicate> predicates,
                                       std::span<const StreamedFacts> facts) const {
  for (const size_t column : columns) {
    const auto& [leaf, type] = columns_[column];
    if (type) continue;
    const parquet::ColumnDescriptor* stored = leaf >= 0 ? footer_->schema()->Column(leaf) : nullptr;
    const bool nested = stored == nullptr || stored->max_repetition_level() > 0;
    throw Diagnostic(ErrorKind::kUnsupported, {}, "{}: column '{}' is {}, which is not supported",
                     listed_.path, schema_[column].name,
                     nested ? "an array, map or struct" : stored->logical_type()->ToString())
        .advise(fmt::format("leave it out with * EXCEPT (`{}`)", schema_[column].name));
  }
  const auto request = std::make_shared<const Request>(std::move(columns), std::move(predicates),
                                                       std::vector(std::from_range, facts));
  return [this, request, next = 0]() mutable -> std::unique_ptr<FilePart> {
    while (next < groups()) {
      const int group = next++;
      const auto may_hold = [&](const ScanPredicate& predicate) {
        return may_pass(predicate, bounds(group, request->columns[tested_column(predicate)]));
      };
      if (group_rows_[group] > 0 && std::ranges::all_of(request->predicates, may_hold)) {
        return std::make_unique<RowGroupPart>(*this, group, request);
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
