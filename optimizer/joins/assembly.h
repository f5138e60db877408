#pragma once

#include "optimizer/estimates/estimator.h"
#include "optimizer/joins/join_graph.h"
#include "optimizer/joins/join_tree.h"
#include "optimizer/joins/steering.h"

namespace sqlc::joins {

// The operators of the chosen tree, for which the graph gives up its leaves. `aggregate` is the one
// that the tree has below its joins, if any.
logical::NodePtr assemble(JoinGraph& graph, const JoinTree& tree, Steering& steering,
                          Estimator& estimator, const logical::Aggregate* aggregate = nullptr);

}  // namespace sqlc::joins
