#include "runtime/io/file_stream.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "runtime/io/pruning.h"
#include "runtime/scheduler/activity.h"
#include "runtime/storage/bounded_part.h"
#include "runtime/storage/late_columns.h"

namespace sqlc {
namespace {

// Stands for rows of which no stored column is wanted.
class CountedPart final : public FilePart {
 public:
  explicit CountedPart(uint64_t rows) : left_(rows) {}

  std::optional<Batch> next(size_t max_rows) override {
    if (left_ == 0) return std::nullopt;
    const size_t rows = std::min<uint64_t>(left_, max_rows);
    left_ -= rows;
    return Batch{rows, {}};
  }

 private:
  uint64_t left_;
};

FileParts counted_parts(uint64_t rows) {
  return [left = rows]() mutable -> std::unique_ptr<FilePart> {
    constexpr uint64_t kPartRows = uint64_t{1} << 20U;
    const uint64_t part_rows = std::min(left, kPartRows);
    left -= part_rows;
    return part_rows > 0 ? std::make_unique<CountedPart>(part_rows) : nullptr;
  };
}

// Turns the batches of a file into those of the table.
class FileSetPart final : public PartReader, public LateColumns, public BoundedPart {
 public:
  FileSetPart(std::shared_ptr<const FileSet> set, size_t file, std::span<const size_t> columns,
              std::span<const StreamedFacts> claimed, uint64_t number,
              std::unique_ptr<FilePart> rows)
      : set_(std::move(set)),
        file_(file),
        number_(number),
        rows_(std::move(rows)),
        late_(dynamic_cast<LateColumns*>(rows_.get())) {
    for (size_t i = 0; i < columns.size(); ++i) {
      FileSet::Source source = set_->sources[file][columns[i]];
      Type type = set_->schema[columns[i]].type;
      if (!claimed.empty() && claimed[i].dictionary && !source.column) {
        type = TypeId::kInt;
        if (!source.constant.is_null())
          source.constant =
              Value::integer(type, claimed[i].dictionary->lower_bound(source.constant.as_text()));
      }
      outputs_.push_back({source, stored_.size(), OwnedColumn(type)});
      if (source.column) stored_.emplace_back();
    }
  }

  uint64_t part() const override { return number_; }

  std::optional<Batch> next(size_t max_rows) override {
    const std::optional<Batch> stored = rows_->next(max_rows);
    if (!stored) return std::nullopt;
    Activity::current().advance(stored->rows);
    columns_.clear();
    for (auto& [source, position, made] : outputs_) {
      if (!source.column) {
        while (made.rows() < stored->rows) made.append(source.constant.scalar());
        columns_.push_back(made.view());
      } else if (const Type type = stored_type(source); type != made.type()) {
        made.clear();
        append_widened(stored->columns[position], type, stored->rows, made);
        columns_.push_back(made.view());
      } else {
        columns_.push_back(stored->columns[position]);
      }
    }
    return Batch{stored->rows, columns_};
  }

  std::optional<Bounds> bounds(size_t column) const override {
    const auto* bounded = dynamic_cast<const BoundedPart*>(rows_.get());
    const auto& [source, position, made] = outputs_[column];
    if (bounded == nullptr) return std::nullopt;
    if (source.column)
      return stored_type(source) == made.type() ? bounded->bounds(position) : std::nullopt;
    if (source.constant.is_null()) return std::nullopt;
    return Bounds{source.constant.scalar(), source.constant.scalar()};
  }

  void defer(size_t column) override {
    if (can_defer(column)) late_->defer(outputs_[column].position);
  }

  size_t fill(std::span<const size_t> columns, std::span<const uint32_t> rows,
              std::span<BatchColumn> batch) override {
    auto deferred = columns | std::views::filter([&](size_t column) { return can_defer(column); });
    std::vector<size_t> positions;
    for (const size_t column : deferred) positions.push_back(outputs_[column].position);
    if (positions.empty()) return rows.size();
    const size_t filled = late_->fill(positions, rows, stored_);
    for (const size_t column : deferred) batch[column] = stored_[outputs_[column].position];
    return filled;
  }

 private:
  struct Output {
    FileSet::Source source;
    size_t position;   // In the file's batches, if it is stored.
    OwnedColumn made;  // For what the file does not deliver as it is.
  };

  bool can_defer(size_t column) const {
    const auto& [source, position, made] = outputs_[column];
    return late_ != nullptr && source.column && stored_type(source) == made.type();
  }

  Type stored_type(const FileSet::Source& source) const {
    return set_->files[file_]->schema()[source.column.value()].type;
  }

  std::shared_ptr<const FileSet> set_;
  size_t file_;
  uint64_t number_;
  std::unique_ptr<FilePart> rows_;
  LateColumns* late_;
  std::vector<Output> outputs_;
  std::vector<BatchColumn> stored_;
  std::vector<BatchColumn> columns_;
};

class FileSetStream final : public TableStream {
 public:
  FileSetStream(std::shared_ptr<const FileSet> set, std::vector<size_t> columns,
                std::vector<ScanPredicate> predicates, std::vector<StreamedFacts> claimed)
      : set_(std::move(set)),
        columns_(std::move(columns)),
        predicates_(std::move(predicates)),
        claimed_(std::move(claimed)) {
    Activity::current().expect(set_->rows);
  }

  std::unique_ptr<PartReader> next_part() override {
    const std::scoped_lock lock(mutex_);
    for (; file_ < set_->files.size(); ++file_, parts_ = nullptr) {
      if (!parts_) parts_ = open_file();
      if (std::unique_ptr<FilePart> part = parts_()) {
        return std::make_unique<FileSetPart>(set_, file_, columns_, claimed_, next_number_++,
                                             std::move(part));
      }
    }
    return nullptr;
  }

 private:
  FileParts open_file() const {
    const DataFile& file = *set_->files[file_];
    const std::vector<FileSet::Source>& sources = set_->sources[file_];
    std::vector<size_t> stored;
    std::vector<size_t> positions;  // Of each of the stream's columns in `stored`.
    std::vector<StreamedFacts> facts;
    for (size_t i = 0; i < columns_.size(); ++i) {
      positions.push_back(stored.size());
      const std::optional<size_t> in_file = sources[columns_[i]].column;
      if (!in_file) continue;
      stored.push_back(*in_file);
      if (!claimed_.empty()) facts.push_back(claimed_[i]);
    }

    std::vector<ScanPredicate> passed_on;
    for (const ScanPredicate& predicate : predicates_) {
      const size_t column = columns_[tested_column(predicate)];
      const auto& [in_file, constant] = sources[column];
      if (!in_file) {
        const ValueBounds bounds{constant, constant, constant.is_null(), !constant.is_null()};
        if (!may_pass(predicate, bounds)) return counted_parts(0);
      } else if (file.schema()[*in_file].type == set_->schema[column].type) {
        passed_on.push_back(on_column(predicate, positions[tested_column(predicate)]));
      }
    }
    if (stored.empty()) return counted_parts(file.rows());
    return file.read_as_claimed(std::move(stored), std::move(passed_on), facts);
  }

  std::shared_ptr<const FileSet> set_;
  std::vector<size_t> columns_;
  std::vector<ScanPredicate> predicates_;
  std::vector<StreamedFacts> claimed_;
  std::mutex mutex_;
  size_t file_ = 0;
  FileParts parts_;
  uint64_t next_number_ = 0;
};

}  // namespace

std::unique_ptr<TableStream> open_stream(std::shared_ptr<const FileSet> set,
                                         std::vector<size_t> columns,
                                         std::vector<ScanPredicate> predicates,
                                         std::vector<StreamedFacts> claimed) {
  return std::make_unique<FileSetStream>(std::move(set), std::move(columns), std::move(predicates),
                                         std::move(claimed));
}

}  // namespace sqlc
