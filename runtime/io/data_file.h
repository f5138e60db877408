#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/io/file_list.h"
#include "runtime/io/file_option.h"
#include "runtime/io/text_list.h"
#include "runtime/storage/batch.h"
#include "runtime/storage/owned_column.h"
#include "runtime/storage/table.h"

// What a table asks of a file, whatever its format.
namespace sqlc {

// Some consecutive rows of a file. It does its reading and decoding in `next`.
class FilePart {
 public:
  virtual ~FilePart() = default;

  // As PartReader::next.
  virtual std::optional<Batch> next(size_t max_rows) = 0;
};

// Gives the parts of a file in order, then null. One thread calls it at a time.
using FileParts = std::move_only_function<std::unique_ptr<FilePart>()>;

// What a file says about a column without being read. It may be wrong.
struct ColumnClaims {
  std::optional<Range> range;  // Of a column with integer storage.
  bool has_nulls = true;
  bool has_values = true;
  double least_distinct = 0;
};

// One version of a file. It must outlive its parts.
class DataFile {
 public:
  virtual ~DataFile() = default;

  // Names are distinct, ignoring case.
  virtual const Schema& schema() const = 0;
  virtual uint64_t rows() const = 0;
  virtual bool is_columnar() const { return false; }
  // The type that sqlc recorded for a column when it wrote the file, if it had to.
  virtual std::optional<Type> recorded_type(std::string_view /*column*/) const { return {}; }
  virtual ColumnClaims claims(size_t /*column*/) const { return {}; }
  // Adds the texts of a column, unless that would take more reading than the list allows.
  virtual bool list_texts(size_t /*column*/, TextList& /*texts*/) const { return false; }
  // Appends about `rows` values: a few stretches of consecutive rows, the same for every column.
  virtual void sample(size_t column, size_t rows, OwnedColumn& values) const = 0;
  // How many values that is.
  virtual size_t sample_rows(size_t rows) const = 0;
  // As StreamedTable::open, for at least one column.
  virtual FileParts read(std::vector<size_t> columns,
                         std::vector<ScanPredicate> predicates) const = 0;
  // As Claims::open, with facts for each of the columns or for none. They follow from its claims.
  virtual FileParts read_as_claimed(std::vector<size_t> columns,
                                    std::vector<ScanPredicate> predicates,
                                    std::span<const StreamedFacts> /*facts*/) const {
    return read(std::move(columns), std::move(predicates));
  }
};

using DataFiles = std::vector<std::unique_ptr<const DataFile>>;

// Gives `_c0`, `_c1`, ... to columns without a name, and a number to those whose name is taken.
void make_names_distinct(Schema& schema);

}  // namespace sqlc
