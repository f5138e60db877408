#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/io/data_file.h"
#include "runtime/io/text/parsed_column.h"
#include "runtime/io/text/text_blocks.h"
#include "runtime/scheduler/worker_pool.h"

namespace sqlc {

// What CSV and JSON files share. They are read in blocks of whole rows, once to find their columns
// and then for each scan.
class TextFile : public DataFile, protected RowSyntax {
 public:
  // Reads all of the file, as only its last value settles a column's type. Returns what the values
  // of each column of the schema show.
  virtual std::vector<TextEvidence> survey(WorkerPool& pool) = 0;
  void set_type(size_t column, TextType type);
  // They are strings until they are given a type.
  void set_columns(std::span<const std::string> names);
  uint64_t bytes() const { return listed_.stamp.bytes; }
  // If it needs decoding, each scan leaves all of it to one worker.
  void keep_in_one_part() { is_one_part_ = true; }

  const Schema& schema() const override { return schema_; }
  uint64_t rows() const override { return rows_; }
  std::optional<Type> recorded_type(std::string_view column) const override;
  void sample(size_t column, size_t rows, OwnedColumn& values) const override;
  size_t sample_rows(size_t rows) const override;
  FileParts read(std::vector<size_t> columns, std::vector<ScanPredicate> predicates) const override;

 protected:
  // Turns the texts of some of the file's columns into batches.
  class BatchParser {
   public:
    BatchParser(const TextFile& file, std::vector<size_t> columns);

    // `texts_of` a column are as ParsedColumn takes them. The batch is valid until the next call.
    Batch parse(size_t rows, const std::function<std::span<const Text>(size_t column)>& texts_of);

   private:
    const TextFile& file_;
    std::vector<size_t> columns_;
    std::vector<ParsedColumn> parsed_;
    std::vector<BatchColumn> batch_;
  };

  // Returns the block's number of rows.
  using Examine = std::function<uint64_t(const TextBlock& block, uint32_t worker)>;

  // It is one of so many files of a table.
  TextFile(ListedFile listed, std::optional<std::string> encoding, size_t files);

  const std::string& path() const { return listed_.path; }
  TextBlockReader open() const;
  // Passes over the first bytes, now and in each scan, and examines the rest in parallel. Of
  // several errors it throws the first in the file.
  void examine_rows(TextBlockReader& reader, size_t skipped_bytes, WorkerPool& pool,
                    const Examine& examine);

  virtual std::unique_ptr<FilePart> open_part(TextBlock block,
                                              std::vector<size_t> columns) const = 0;

 private:
  // Of a block, in a file that needs no decoding.
  struct Extent {
    uint64_t offset;
    size_t bytes;
  };

  bool needs_decoding() const { return encoding_ || compression_of(path()) != "uncompressed"; }
  FileParts read_extents(std::vector<size_t> columns) const;
  FileParts read_blocks(std::vector<size_t> columns) const;
  void add_to_excerpt(const TextBlock& block);
  void visit_excerpt(const std::vector<size_t>& columns, size_t rows,
                     const std::function<void(const Batch&)>& visit) const;

  ListedFile listed_;
  std::optional<std::string> encoding_;
  std::vector<Extent> extents_;
  bool is_one_part_ = false;
  size_t skipped_bytes_ = 0;
  Schema schema_;
  std::vector<TextType> types_;
  uint64_t rows_ = 0;

  // The first rows of a few evenly spaced blocks, however many blocks come. Each has
  // padding at its end.
  std::vector<std::string> excerpt_;
  size_t excerpt_bytes_;
  size_t blocks_seen_ = 0;
  size_t excerpt_stride_ = 1;
};

// The files of a table, which give columns of one name one type, from the values in them all.
class TextFiles {
 public:
  // By the column's name in lower case.
  using Evidence = absl::flat_hash_map<std::string, TextEvidence>;

  // Surveys them.
  explicit TextFiles(std::vector<std::unique_ptr<TextFile>> files);

  void keep_as_text(std::span<const std::string> columns);
  const Evidence& evidence() const { return evidence_; }
  // Without conventions, all columns are strings.
  DataFiles conclude(std::optional<Conventions> conventions) &&;

 private:
  Evidence evidence_;
  std::vector<std::unique_ptr<TextFile>> files_;
};

}  // namespace sqlc
