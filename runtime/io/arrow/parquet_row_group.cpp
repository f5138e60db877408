#include "runtime/io/arrow/parquet_row_group.h"

#include <parquet/file_reader.h>

#include <algorithm>

#include "runtime/io/arrow/parquet_bloom.h"
#include "runtime/io/arrow/parquet_chunk.h"
#include "runtime/io/arrow/snappy_pages.h"
#include "runtime/storage/bounded_part.h"
#include "runtime/storage/claims.h"
#include "runtime/storage/late_columns.h"

namespace sqlc {
namespace {

using Indexes = std::span<const size_t>;  // Among the columns of a request.

class RowGroupPart final : public FilePart, public LateColumns, public BoundedPart {
 public:
  RowGroupPart(const ParquetFooter& footer, int group,
               std::shared_ptr<const RowGroupRequest> request)
      : footer_(footer),
        group_(group),
        rows_(footer.group_rows[group]),
        request_(std::move(request)),
        batch_(request_->columns.size()) {
    for (const size_t column : request_->columns) {
      early_.push_back(chunks_.size());
      chunks_.push_back({column});
    }
  }

  std::optional<Batch> next(size_t max_rows) override {
    if (source_ == nullptr) open();
    if (end_ == rows_) return std::nullopt;
    first_ = end_;
    const size_t rows = seek(early_, first_, std::min<uint64_t>(max_rows, rows_ - first_));
    read(early_, {0, rows}, batch_);
    end_ += rows;
    return Batch{rows, batch_};
  }

  std::optional<Bounds> bounds(size_t column) const override {
    const ValueBounds known = footer_.bounds(group_, chunks_[column].column);
    if (known.min.is_null()) return std::nullopt;
    return Bounds{known.min.scalar(), known.max.scalar(), known.may_have_nulls,
                  known.may_have_nans};
  }

  void defer(size_t column) override { std::erase(early_, column); }

  size_t fill(Indexes columns, std::span<const uint32_t> rows,
              std::span<BatchColumn> batch) override {
    const size_t begin = rows.front();
    const size_t end = begin + seek(columns, first_ + begin, rows.back() + 1 - begin);
    rows = rows.first(std::ranges::lower_bound(rows, end) - rows.begin());
    const bool few = 2 * rows.size() < end - begin;
    read(columns, {begin, end, few ? rows : std::span<const uint32_t>()}, batch);
    return rows.size();
  }

 private:
  struct Chunk {
    size_t column;
    std::unique_ptr<ChunkReader> reader;  // A chunk of which no row is wanted is never opened.
  };

  // How many rows from `row` on can be read at once, up to `most`. They end where any page does, so
  // that their strings can point into the pages.
  size_t seek(Indexes columns, uint64_t row, size_t most) {
    for_each_chunk(columns, [&](Chunk& chunk, size_t index) {
      if (!chunk.reader) chunk.reader = open_chunk(index);
      const size_t available = chunk.reader->seek(row);
      const bool stored = footer_.schema[chunk.column].type != TypeId::kNull;
      if (available == 0 || (available > rows_ - row && stored)) {
        throw parquet::ParquetException("its pages and the footer disagree on the number of rows");
      }
      most = std::min(most, available);
    });
    return most;
  }

  void read(Indexes columns, const ChunkReader::Rows& rows, std::span<BatchColumn> batch) {
    for_each_chunk(columns,
                   [&](Chunk& chunk, size_t index) { batch[index] = chunk.reader->read(rows); });
    footer_.listed.check_unchanged(source_->file_descriptor());
  }

  template <typename Action>
  void for_each_chunk(Indexes columns, Action action) {
    for (const size_t index : columns) {
      Chunk& chunk = chunks_[index];
      try {
        decoding(footer_.listed.path, footer_.schema[chunk.column].name,
                 [&] { action(chunk, index); });
      } catch (const Diagnostic& error) {
        // If the file is damaged instead, the plan without claims meets that too.
        if (error.kind() == ErrorKind::kIo && !request_->claimed.empty()) throw BrokenClaim(error);
        throw;
      }
    }
  }

  std::unique_ptr<ChunkReader> open_chunk(size_t index) const {
    const auto& [leaf, type] = footer_.columns[chunks_[index].column];
    const auto& claimed = request_->claimed;
    return ChunkReader::make(
        *footer_.metadata->schema()->Column(leaf),
        type.value().as_claimed(claimed.empty() ? StreamedFacts{} : claimed[index]),
        pages_of(leaf));
  }

  std::unique_ptr<parquet::PageReader> pages_of(int leaf) const {
    const auto chunk = group_reader_->metadata()->ColumnChunk(leaf);
    // libparquet allows for old writers that misstate a chunk's size or a page's compression.
    using Version = parquet::ApplicationVersion;
    const Version& writer = footer_.metadata->writer_version();
    if (chunk->compression() != parquet::Compression::SNAPPY ||
        chunk->crypto_metadata() != nullptr ||
        writer.VersionLt(Version::PARQUET_816_FIXED_VERSION()) ||
        writer.VersionLt(Version::PARQUET_CPP_10353_FIXED_VERSION())) {
      return group_reader_->GetColumnPageReader(leaf);
    }
    return open_snappy_pages(source_, *chunk, *footer_.metadata->schema()->Column(leaf),
                             properties_);
  }

  void open() {
    source_ = open_listed(footer_.listed);

    // Chunks are read whole, which saves a copy, unless that could take much memory.
    constexpr int64_t kLargeGroupBytes = int64_t{32} << 20U;
    constexpr int64_t kReadBytes = int64_t{256} << 10U;
    if (footer_.metadata->RowGroup(group_)->total_byte_size() > kLargeGroupBytes) {
      properties_.enable_buffered_stream();
      properties_.set_buffer_size(kReadBytes);
    }
    decoding(footer_.listed.path, "", [&] {
      reader_ = parquet::ParquetFileReader::Open(source_, properties_, footer_.metadata);
      group_reader_ = reader_->RowGroup(group_);
      const auto rejects = [&](const ScanPredicate& predicate) {
        const auto& [leaf, type] = footer_.columns[chunks_[tested_column(predicate)].column];
        return bloom_filter_rejects(*reader_, group_, leaf, type.value(), predicate);
      };
      if (std::ranges::any_of(request_->predicates, rejects)) end_ = rows_;
    });
  }

  const ParquetFooter& footer_;
  int group_;
  uint64_t rows_;
  std::shared_ptr<const RowGroupRequest> request_;
  uint64_t first_ = 0;  // The rows of the last batch.
  uint64_t end_ = 0;
  parquet::ReaderProperties properties_ = reader_properties();
  std::shared_ptr<arrow::io::ReadableFile> source_;
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::shared_ptr<parquet::RowGroupReader> group_reader_;
  std::vector<Chunk> chunks_;
  std::vector<size_t> early_;  // Those that are not deferred.
  std::vector<BatchColumn> batch_;
};

}  // namespace

std::unique_ptr<FilePart> read_row_group(const ParquetFooter& footer, int group,
                                         std::shared_ptr<const RowGroupRequest> request) {
  return std::make_unique<RowGroupPart>(footer, group, std::move(request));
}

}  // namespace sqlc
