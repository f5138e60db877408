#include "tools/library/file_table.h"

#include <mutex>
#include <utility>

namespace sqlc {
namespace {

// Passes every question on to another table.
class ForwardingTable : public StreamedTable {
 public:
  const Schema& schema() const override { return target().schema(); }
  double estimated_rows() const override { return target().estimated_rows(); }
  double estimated_distinct(size_t column) const override {
    return target().estimated_distinct(column);
  }
  std::span<const Scalar> sample(size_t column) const override { return target().sample(column); }
  bool is_columnar() const override { return target().is_columnar(); }
  std::shared_ptr<const Claims> claims(bool with_dictionaries) const override {
    return target().claims(with_dictionaries);
  }
  std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                    std::vector<ScanPredicate> predicates) const override {
    return target().open(std::move(columns), std::move(predicates));
  }
  Version current_version() const override { return target().current_version(); }

  virtual const StreamedTable& target() const = 0;
};

class LazyTable final : public ForwardingTable {
 public:
  explicit LazyTable(std::string path)
      : request_{.path = std::move(path), .folder = working_folder()} {}

  const StreamedTable& target() const override {
    const std::scoped_lock lock(mutex_);
    if (!opened_) opened_ = open_files(request_);
    return *opened_;
  }

 private:
  FileRequest request_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const StreamedTable> opened_;
};

class AnalyzedTable final : public ForwardingTable {
 public:
  AnalyzedTable(std::shared_ptr<const StreamedTable> table, Statistics statistics)
      : table_(std::move(table)), statistics_(std::move(statistics)) {}

  double estimated_rows() const override { return statistics_.rows; }
  double estimated_distinct(size_t column) const override { return statistics_.distinct[column]; }

  const StreamedTable& target() const override { return *table_; }

 private:
  std::shared_ptr<const StreamedTable> table_;
  Statistics statistics_;
};

}  // namespace

std::shared_ptr<const StreamedTable> open_files_lazily(std::string path) {
  return std::make_shared<LazyTable>(std::move(path));
}

std::optional<FileRequest> files_behind(const Table& table) {
  const auto* forwarding = dynamic_cast<const ForwardingTable*>(&table);
  return forwarding != nullptr ? files_behind(forwarding->target()) : request_of(table);
}

std::shared_ptr<const StreamedTable> with_statistics(std::shared_ptr<const StreamedTable> table,
                                                     Statistics statistics) {
  return std::make_shared<AnalyzedTable>(std::move(table), std::move(statistics));
}

}  // namespace sqlc
