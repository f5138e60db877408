#include "runtime/io/files.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "runtime/base/diagnostic.h"
#include "runtime/io/file_claims.h"
#include "runtime/io/file_estimates.h"
#include "runtime/io/file_stream.h"
#include "runtime/io/opening.h"

namespace sqlc {
namespace {

// Each scan reads the files as they are by then, provided that their columns are the same.
class FileTable final : public StreamedTable {
 public:
  explicit FileTable(FileRequest request)
      : request_(std::move(request)),
        current_(open_file_set(list_files(request_), request_.options)),
        schema_(current_->schema),
        estimates_(schema_.size()) {}

  const FileRequest& request() const { return request_; }
  const Schema& schema() const override { return schema_; }
  double estimated_rows() const override {
    const std::scoped_lock lock(mutex_);
    return static_cast<double>(current_->rows);
  }
  double estimated_distinct(size_t column) const override { return estimates(column).distinct(); }
  std::span<const Scalar> sample(size_t column) const override {
    return estimates(column).sample();
  }

  bool is_columnar() const override {
    const std::scoped_lock lock(mutex_);
    return std::ranges::all_of(current_->files, &DataFile::is_columnar);
  }

  std::shared_ptr<const Claims> claims(bool with_dictionaries) const override {
    const std::scoped_lock lock(mutex_);
    try {
      refresh();
    } catch (const Diagnostic&) {
      return nullptr;  // The scan will tell.
    }
    if (!claims_ || claims_->set != current_) claims_ = std::make_shared<FileSetClaims>(current_);
    return claims_for_scan(claims_, with_dictionaries, request_);
  }

  std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                    std::vector<ScanPredicate> predicates) const override {
    return current_version()(std::move(columns), std::move(predicates));
  }

  Version current_version() const override {
    const std::scoped_lock lock(mutex_);
    refresh();
    return [set = current_](std::vector<size_t> columns, std::vector<ScanPredicate> predicates) {
      return open_stream(set, std::move(columns), std::move(predicates));
    };
  }

 private:
  const FileColumnEstimates& estimates(size_t column) const {
    const std::scoped_lock lock(mutex_);
    if (estimates_[column] == nullptr) {
      // Listing many files again for each column would take longer than the query.
      try {
        made_.emplace_back(*current_, column);
      } catch (const Diagnostic&) {
        refresh();
        made_.emplace_back(*current_, column);
      }
      estimates_[column] = &made_.back();
    }
    return *estimates_[column];
  }

  void refresh() const {
    std::vector<ListedFile> listed = list_files(request_);
    if (listed == current_->listed) return;
    std::shared_ptr<const FileSet> fresh = open_file_set(std::move(listed), request_.options);
    const auto still_fits = [](const Field& now, const Field& before) {
      return now.name == before.name && now.type == before.type && now.nullable <= before.nullable;
    };
    if (!std::ranges::equal(fresh->schema, schema_, still_fits)) {
      throw Diagnostic(ErrorKind::kIo, {}, "{}: the columns have changed since it was opened",
                       request_.path)
          .advise("name the file in FROM to read it as it is now");
    }
    current_ = std::move(fresh);
    std::ranges::fill(estimates_, nullptr);
  }

  FileRequest request_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const FileSet> current_;
  mutable std::shared_ptr<FileSetClaims> claims_;
  Schema schema_;
  mutable std::vector<const FileColumnEstimates*> estimates_;  // Of current_, by column.
  mutable std::deque<FileColumnEstimates> made_;  // Callers may still hold the older samples.
};

}  // namespace

std::shared_ptr<const StreamedTable> open_files(const FileRequest& request) {
  return std::make_shared<FileTable>(request);
}

std::optional<FileRequest> request_of(const Table& table) {
  const auto* files = dynamic_cast<const FileTable*>(&table);
  return files != nullptr ? std::optional(files->request()) : std::nullopt;
}

}  // namespace sqlc
