#include "tools/distributed/file_share.h"

#include <algorithm>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/io/file_stream.h"
#include "runtime/io/opening.h"
#include "runtime/types/partition_hash.h"

namespace sqlc::distributed {
namespace {

// With this many files for each share, whole ones even out.
constexpr size_t kEnoughFiles = 4;

uint64_t fingerprint_of(std::span<const ListedFile> files) {
  uint64_t hash = 0;
  for (const ListedFile& file : files) {
    hash = add_key_word(hash, hash_text(file.path.data(), file.path.size()));
    hash = add_key_word(hash, file.stamp.bytes);
  }
  return hash;
}

// Every nth part of a file, from the given one. So with `every` 1 it is all or nothing.
class FileShare final : public DataFile {
 public:
  FileShare(std::unique_ptr<const DataFile> file, uint64_t first, uint64_t every)
      : file_(std::move(file)), first_(first), every_(every) {}

  const Schema& schema() const override { return file_->schema(); }
  // Those that a scan of no columns counts. They need not be the rows of its parts.
  uint64_t rows() const override { return is_empty() ? 0 : (file_->rows() + first_) / every_; }
  std::optional<Type> recorded_type(std::string_view column) const override {
    return file_->recorded_type(column);
  }
  void sample(size_t /*column*/, size_t /*rows*/, OwnedColumn& /*values*/) const override {}
  size_t sample_rows(size_t /*rows*/) const override { return 0; }

  FileParts read(std::vector<size_t> columns,
                 std::vector<ScanPredicate> predicates) const override {
    if (is_empty()) return [] { return nullptr; };
    if (every_ == 1) return file_->read(std::move(columns), std::move(predicates));
    // Runtime filters may differ between tasks, which must all count the same parts.
    return [this, parts = file_->read(std::move(columns), {}), number = uint64_t{0}]() mutable {
      std::unique_ptr<FilePart> part = parts();
      while (part && number++ % every_ != first_) part = parts();
      return part;
    };
  }

 private:
  bool is_empty() const { return first_ >= every_; }

  std::unique_ptr<const DataFile> file_;
  uint64_t first_;
  uint64_t every_;
};

class ShareTable final : public StreamedTable {
 public:
  ShareTable(std::vector<ListedFile> listed, DataFiles files)
      : set_(std::make_shared<FileSet>(std::move(listed), std::move(files))) {}

  const Schema& schema() const override { return set_->schema; }
  double estimated_rows() const override { return static_cast<double>(set_->rows); }
  double estimated_distinct(size_t /*column*/) const override { return estimated_rows(); }
  std::span<const Scalar> sample(size_t /*column*/) const override { return {}; }
  std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                    std::vector<ScanPredicate> predicates) const override {
    return open_stream(set_, std::move(columns), std::move(predicates));
  }

 private:
  std::shared_ptr<const FileSet> set_;
};

}  // namespace

uint64_t fingerprint_files(const FileRequest& request) {
  return fingerprint_of(list_files(request));
}

std::shared_ptr<const StreamedTable> open_share(const FileRequest& request, uint64_t fingerprint,
                                                uint32_t share, uint32_t shares) {
  std::vector<ListedFile> listed;
  try {
    listed = list_files(request);
  } catch (Diagnostic& error) {
    throw std::move(error).advise("every executor must see the files under the driver's paths");
  }
  if (fingerprint_of(listed) != fingerprint) {
    throw Diagnostic(ErrorKind::kIo, {},
                     "{}: a task sees other files than the query was planned for", request.path);
  }
  DataFiles files = open_data_files(listed, request.options);
  const bool splits_files =
      listed.front().format == FileFormat::kParquet && files.size() < kEnoughFiles * shares;
  for (size_t i = 0; i < files.size(); ++i) {
    files[i] = std::make_unique<FileShare>(std::move(files[i]), (share + i) % shares,
                                           splits_files ? shares : 1);
  }
  return std::make_shared<ShareTable>(std::move(listed), std::move(files));
}

}  // namespace sqlc::distributed
