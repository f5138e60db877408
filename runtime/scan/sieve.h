#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/scan/kernels.h"
#include "runtime/scan/row_selector.h"

namespace sqlc {

// One column of the rows to select from.
struct ScanOperand {
  Numbers numbers{};                 // From the first of the rows. In a batch, they may be Text.
  const StringHeap* heap = nullptr;  // Takes their place in a resident column.
  const uint64_t* validity = nullptr;
  uint64_t first_row = 0;  // In the heap and the validity.
  Range bounds;            // Of integers, as narrow as is known without reading them.
};

// The rows to select from, which are resident or a batch.
class ScanInput {
 public:
  ScanInput(std::span<const Column* const> columns, uint64_t begin, size_t rows)
      : columns_(columns), begin_(begin), rows_(rows) {}
  ScanInput(std::span<const Type> types, const Batch& batch)
      : types_(types), batch_(batch.columns), rows_(batch.rows) {}

  size_t rows() const { return rows_; }
  ScanOperand operand(size_t column) const;

 private:
  std::span<const Column* const> columns_;
  std::span<const Type> types_;
  std::span<const BatchColumn> batch_;
  uint64_t begin_ = 0;
  size_t rows_;
};

// How many of some rows pass a test.
enum class Verdict : uint8_t { kNone, kSome, kAll };

// A predicate or runtime filter, as a test of rows. It refers to their sets and strings.
class Sieve {
 public:
  static std::unique_ptr<Sieve> make(const ScanPredicate& predicate);
  static std::unique_ptr<Sieve> make(const ColumnKeyFilter& filter);
  // Like that of the predicate, but if NULLs are to pass it lets all rows pass where there are any.
  static std::unique_ptr<Sieve> make_bound(const ScanPredicate& range, bool nulls_pass);
  virtual ~Sieve() = default;

  // Turns to new rows, and says what their zones show.
  virtual Verdict prepare(const ScanInput& input) = 0;
  // These follow a verdict of kSome. The cost is for a row, in the time that reading a byte takes.
  virtual double cost() const = 0;
  virtual void apply(const Kernels& kernels, Candidates& candidates) = 0;
};

}  // namespace sqlc
