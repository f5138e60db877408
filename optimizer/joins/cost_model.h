#pragma once

#include <span>
#include <vector>

#include "optimizer/analysis/columns.h"
#include "optimizer/joins/cardinality.h"
#include "runtime/base/settings.h"

namespace sqlc::joins {

// The effort of a plan whose top is any operator but a join, from the efforts of its inputs.
Effort effort_of(const logical::Node& node, std::span<const Effort> inputs);
double grouping_cost(double rows, double groups, size_t keys);

// The stored column, if the node only filters and extends a scan of a resident table that has it.
const Column* stored_column(const logical::Node& node, ColumnId column);

// Prices the joins of one graph. It knows the tables that a build can become, and that a build's
// keys filter the scans on its probe side.
class CostModel {
 public:
  // `exported` says for each leaf how many of its columns are read above the joins.
  CostModel(const JoinGraph& graph, const Cardinality& cardinality, Estimator& estimator,
            std::vector<size_t> exported, const Settings& settings);

  JoinTree leaf(size_t leaf, const Effort& effort) const;
  // `tree` is reused to save allocations.
  void join(const JoinTree& left, const JoinTree& right, const Link& link,
            const JoinEstimate& estimate, JoinTree& tree) const;
  static JoinTree aggregate(const JoinTree& input, double groups, size_t keys);
  static Effort effort(const JoinTree& tree);

 private:
  struct KeyTraits {
    bool integer = false;
    bool scanned = false;  // A runtime filter on it reaches a scan.
    bool unique = false;   // In its leaf.
    bool dense = false;
    bool sorted = false;
    bool fits_bitmap = true;
  };
  // The columns of an input that are needed after a join, besides its keys.
  struct Payload {
    LeafSet leaves;
    double columns = 0;
  };
  struct RowCosts {
    double build;
    double probe;
    double match;
  };

  Payload payload(const JoinTree& input, const Link& link) const;
  RowCosts row_costs(const JoinTree& left, const JoinTree& right, const Link& link) const;
  double send_filters(const JoinTree& left, const JoinTree& right, const Link& link,
                      const JoinEstimate& estimate, JoinTree& tree) const;
  double network_cost(const JoinTree& left, double probes, const JoinTree& right,
                      const Link& link) const;

  const JoinGraph& graph_;
  const Cardinality& cardinality_;
  const Settings& settings_;
  std::vector<size_t> exported_;
  std::vector<KeyTraits> traits_;  // By operand.
};

}  // namespace sqlc::joins
