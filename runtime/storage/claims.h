#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/base/diagnostic.h"
#include "runtime/storage/table.h"

namespace sqlc {

// The files have changed, or do not hold what they say.
struct BrokenClaim : Diagnostic {
  explicit BrokenClaim(Diagnostic cause)
      : Diagnostic(std::move(cause).advise("SET disabled_optimizations = 'file_facts' reads the "
                                           "files without relying on their statistics")) {}
};

// What the files of a streamed table say of their contents. A plan may take it for facts, provided
// that it reads the table through `open`, and can be given up for another when a claim breaks.
class Claims {
 public:
  virtual ~Claims() = default;

  // Throws a BrokenClaim if the files have changed. Every run of a plan begins with this, since one
  // that rests on old claims might never get to read them.
  virtual void confirm() const = 0;

  virtual uint64_t rows() const = 0;
  virtual StreamedFacts facts(size_t column) const = 0;
  // As StreamedTable::open. No value that goes against the facts is delivered: a BrokenClaim is
  // thrown instead.
  virtual std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                            std::vector<ScanPredicate> predicates) const = 0;
};

}  // namespace sqlc
