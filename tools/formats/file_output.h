#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/io/staging.h"
#include "tools/formats/destination.h"

namespace sqlc {

// One result on its way to a file, or to a folder of partitions. Until `commit`, the destination
// stays as it was.
class FileOutput {
 public:
  FileOutput(Destination destination, uint64_t memory_limit)
      : destination_(std::move(destination)), memory_limit_(memory_limit) {}

  // Called once. The writer must not outlive this.
  std::unique_ptr<BlockWriter> open(Schema schema);
  // Called once the writer has finished.
  void commit();

 private:
  std::unique_ptr<BlockWriter> open_destination(const Schema& schema);
  std::unique_ptr<BlockWriter> open_file(const Schema& stored, const Schema& in_folders,
                                         ByteSink sink);

  Destination destination_;
  uint64_t memory_limit_;
  std::optional<StagedFile> file_;
  std::optional<StagedFolder> folder_;
};

}  // namespace sqlc
