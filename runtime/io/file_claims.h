#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/io/file_set.h"
#include "runtime/storage/claims.h"

namespace sqlc {

// What one version of some files claims. Each column's part is gathered on first use.
class FileSetClaims {
 public:
  explicit FileSetClaims(std::shared_ptr<const FileSet> files)
      : set(std::move(files)), facts_(set->schema.size()) {}

  StreamedFacts facts(size_t column, bool with_dictionary);

  const std::shared_ptr<const FileSet> set;

 private:
  struct Known {
    std::optional<StreamedFacts> of_footers;
    std::optional<std::shared_ptr<const StringHeap>> dictionary;
  };

  std::mutex mutex_;
  std::vector<Known> facts_;
};

std::shared_ptr<const Claims> claims_for_scan(std::shared_ptr<FileSetClaims> claims,
                                              bool with_dictionaries, FileRequest request);

}  // namespace sqlc
