#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/storage/batch.h"
#include "runtime/storage/column.h"
#include "runtime/storage/scan_predicate.h"

namespace sqlc {

// DISTRIBUTED BY HASH(columns) BUCKETS count, with the property "colocate_with".
struct Bucketing {
  std::vector<size_t> columns;
  uint32_t count = 1;
  std::string colocation_group;
};

// The rows from `begin` up to `end`, which is not one of them.
struct RowRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// One immutable version of a table. Its estimates only choose between plans; they are computed on
// first use and kept, and any thread may ask.
class Table {
 public:
  virtual ~Table() = default;

  virtual const Schema& schema() const = 0;
  virtual double estimated_rows() const = 0;
  virtual double estimated_distinct(size_t column) const = 0;
  // Up to about a thousand rows from all over the table, the same ones for every column.
  virtual std::span<const Scalar> sample(size_t column) const = 0;
};

struct TableContents;

class ResidentTable : public Table {
 public:
  virtual uint64_t rows() const = 0;
  virtual const std::shared_ptr<const Column>& column(size_t index) const = 0;
  virtual const std::optional<Bucketing>& bucketing() const = 0;
  // The rows that runtime/types/partition_hash.h assigns to a bucket, in order: at most one range
  // for each statement that added rows. A table without bucketing has all its rows in bucket 0.
  virtual std::vector<RowRange> bucket_rows(uint32_t bucket) const = 0;

  // Must come before the rows of these columns are read, though not their facts or dictionaries.
  // Throws if they are in a file that is damaged.
  virtual void verify(std::span<const size_t> /*columns*/) const {}
  // What the table's next version starts from.
  virtual TableContents contents() const = 0;
};

// Reads one part of a streamed table, on one thread.
class PartReader {
 public:
  virtual ~PartReader() = default;

  // Parts are numbered in the order of their rows.
  virtual uint64_t part() const = 0;
  // The next 1 to max_rows rows, valid until the next call; nothing at the part's end.
  virtual std::optional<Batch> next(size_t max_rows) = 0;
};

// One pass over a streamed table.
class TableStream {
 public:
  virtual ~TableStream() = default;

  // Any thread may ask. Null when no part is left.
  virtual std::unique_ptr<PartReader> next_part() = 0;
};

// What is exactly true of a streamed column, beyond what its Field says.
struct StreamedFacts {
  bool has_nulls = true;
  std::optional<Range> range;  // Of its integers or codes.
  // If set, batches hold its text as INT codes into this heap, which is ordered.
  std::shared_ptr<const StringHeap> dictionary;
};

class Claims;

class StreamedTable : public Table {
 public:
  virtual StreamedFacts facts(size_t /*column*/) const { return {}; }
  // Whether a scan takes no time for the columns that it leaves out.
  virtual bool is_columnar() const { return false; }
  // What its files say of their contents now, if it has files.
  virtual std::shared_ptr<const Claims> claims(bool /*with_dictionaries*/) const { return nullptr; }
  // Batches hold `columns`, in that order. Each predicate tests one of them, numbered as batches
  // do, and may be used to skip rows; the caller still tests those that it gets.
  virtual std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                            std::vector<ScanPredicate> predicates) const = 0;

  // Acts as `open`, but on the rows as they are now, however often it is called. Its streams fail
  // if those are gone. The table must outlive it.
  using Version =
      std::function<std::unique_ptr<TableStream>(std::vector<size_t>, std::vector<ScanPredicate>)>;
  virtual Version current_version() const { return std::bind_front(&StreamedTable::open, this); }
};

}  // namespace sqlc
