#pragma once

#include <memory>

#include "codegen/operators/produce.h"
#include "codegen/rows/row_layout.h"

namespace sqlc::codegen {

// How a join keeps its build side and finds the rows with a probe row's key. Build rows are known
// by an index. Index 0 can always be read, so that a padded row needs no branch.
class JoinTable {
 public:
  using Index = Val<uint64_t>;
  // Gets a probe row and its key word.
  using Probe = absl::FunctionRef<void(Pipeline&, const Row&, Val<uint64_t> word)>;

  struct Candidates {
    Index first;
    Index last;
  };

  virtual ~JoinTable() = default;

  // How it finds rows, for the pseudo-code: "by hash".
  virtual std::string_view method() const = 0;

  // Adds the steps that fill the table. `inspect` sees each build row first.
  virtual void build(Consumer inspect) = 0;

  // Adds the probe side's steps, which bring its rows in the way that suits the table.
  virtual void produce_probe(Probe probe) = 0;
  // The build rows that may have the probe row's key. If there are none it may jump to `none`.
  virtual Candidates find(Pipeline& b, const Row& probe, Val<uint64_t> word, Label none) const = 0;
  virtual bool has_one_candidate() const = 0;
  virtual bool skips_misses() const { return false; }
  // The first of the remaining candidates that is worth trying, or else their end.
  virtual Index skip_misses(Pipeline& /*b*/, const Row& /*probe*/, Candidates rest) const {
    return rest.first;
  }
  // For a table whose candidates may have other keys.
  virtual void check_key(Pipeline& /*b*/, const Row& /*probe*/, Val<uint64_t> /*word*/,
                         Index /*candidate*/, Label /*differs*/) const {}
  virtual Row row(Pipeline& b, const Row& probe, Index index) const = 0;
  // For a null-aware join on several keys: the rows that `find` misses, though a NULL on either
  // side makes their comparison unknown.
  virtual Candidates find_unknown(Pipeline& b, const Row& /*probe*/) const {
    return {b.constant<uint64_t>(0), b.constant<uint64_t>(0)};
  }
};

// Keeps whole rows, so it can also mark those that matched and read them all afterwards.
class StoredJoinTable : public JoinTable {
 public:
  virtual Val<bool*> mark(Pipeline& b, Index index) const = 0;
  virtual void produce_rows(
      absl::FunctionRef<void(Pipeline&, const Row&, Val<bool> marked)> consume) const = 0;
};

// For kStored, kRanges and kNestedLoop.
std::unique_ptr<StoredJoinTable> make_stored_table(const physical::Join& join, const Node& node,
                                                   Query& query);
std::unique_ptr<StoredJoinTable> make_merge_table(const physical::Join& join, const Node& node,
                                                  Query& query);
// For kBitmap and kPositional.
std::unique_ptr<JoinTable> make_bitmap_table(const physical::Join& join, const Node& node,
                                             Query& query);

// Whether the type's result depends on which build rows have a match.
bool marks_build_rows(logical::JoinType type);

}  // namespace sqlc::codegen
