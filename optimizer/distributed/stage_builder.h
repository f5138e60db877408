#pragma once

#include <functional>
#include <span>
#include <vector>

#include "optimizer/distributed/join_keys.h"
#include "optimizer/distributed/stages.h"

namespace sqlc::distributed {

// Whether other processes can open the table.
using IsFiles = std::function<bool(const Table&)>;

// Of those columns of the node's rows.
double estimated_bytes(const logical::Node& node, std::span<const ColumnId> columns,
                       const logical::ColumnTable& types);

// Turns subtrees into stages, and makes the scans that read them.
class StageBuilder {
 public:
  StageBuilder(logical::ColumnTable& columns, IsFiles is_files)
      : columns_(columns), is_files_(std::move(is_files)) {}

  // The rows of a subtree that `tasks` tasks compute.
  StageId add(logical::NodePtr root, std::vector<ColumnId> outputs, uint32_t tasks,
              uint32_t partitions, std::span<const ColumnId> keys = {});
  const Stage& operator[](StageId stage) const { return plan_.stages[stage]; }

  // Returns the stage's outputs under their own identities, or else these of them.
  logical::NodePtr read(StageId stage, Reading reading);
  logical::NodePtr read(StageId stage, Reading reading, std::vector<logical::ScanColumn> columns);
  // Makes a scan of the query's read an input. Returns whether the tasks share its rows out.
  bool attach(logical::NodePtr& scan, Reading reading);

  // A stage that returns only that output of another.
  StageId add_keys_of(StageId stage, ColumnId key);
  // Whether a stage that has been added reads the column from files.
  bool is_scanned(ColumnId column) { return find_scan(column) != nullptr; }
  // Makes that stage keep only the rows whose value is among the keys that another returns.
  void filter_scan(const FilterTarget& target, StageId keys, ColumnId key);

  // The last stage to be added gives the result. The driver runs only stages that read at most
  // these bytes.
  StagedPlan finish(double most_driver_bytes) &&;

 private:
  logical::NodePtr scan_of(Input input, std::shared_ptr<const Table> model,
                           std::vector<logical::ScanColumn> columns, double rows);
  size_t position_of(StageId stage, ColumnId output) const;
  // With the filters on top of it.
  logical::NodePtr* find_scan(ColumnId column);
  logical::NodePtr* find_scan(ColumnId column, logical::NodePtr& node) const;
  std::vector<const Input*> inputs_of(const Stage& stage) const;
  void put_inputs_first();

  logical::ColumnTable& columns_;
  IsFiles is_files_;
  StagedPlan plan_;
};

}  // namespace sqlc::distributed
