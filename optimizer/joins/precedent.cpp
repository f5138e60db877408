#include "optimizer/joins/precedent.h"

#include <algorithm>
#include <utility>

#include "optimizer/analysis/columns.h"

namespace sqlc::joins {

Precedent::Precedent(const logical::Node& root, size_t bound_columns) {
  read(root, 0, 0, bound_columns);
}

void Precedent::read(const logical::Node& node, size_t depth, size_t fork_depth,
                     size_t bound_columns) {
  for (const logical::NodePtr& input : node.inputs)
    read(*input, depth + 1, std::exchange(fork_depth, depth), bound_columns);
  if (!node.inputs.empty()) return;
  for (const ColumnId column : logical::output_columns(node)) {
    if (std::to_underlying(column) < bound_columns) positions_[column] = fork_depths_.size();
  }
  fork_depths_.push_back(fork_depth);
}

std::optional<size_t> Precedent::position_of(const logical::Node& node) const {
  if (node.as<logical::With>() != nullptr) return position_of(*node.inputs.back());
  if (!node.inputs.empty()) return position_of(*node.inputs.front());
  for (const ColumnId column : logical::output_columns(node)) {
    if (const auto found = positions_.find(column); found != positions_.end()) return found->second;
  }
  return std::nullopt;
}

const JoinTree* Precedent::follow(const JoinGraph& graph, const Search::Trees& leaves,
                                  Search& search) const {
  std::vector<Placed> placed;
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const std::optional<size_t> position = position_of(*graph.leaves[leaf].node);
    if (!position || std::ranges::contains(placed, *position, &Placed::position)) return nullptr;
    placed.push_back({*position, leaves[leaf]});
  }
  std::ranges::sort(placed, {}, &Placed::position);
  return join(placed, search);
}

const JoinTree* Precedent::join(std::span<const Placed> leaves, Search& search) const {
  if (leaves.size() == 1) return leaves.front().leaf;
  // The highest operator between the first and the last has its inputs on either side of it.
  const std::span<const size_t> forks = fork_depths_;
  const auto between = forks.first(leaves.back().position + 1).subspan(leaves.front().position + 1);
  const size_t first_on_right = std::ranges::min_element(between) - forks.begin();
  const size_t split =
      std::ranges::lower_bound(leaves, first_on_right, {}, &Placed::position) - leaves.begin();
  const JoinTree* left = join(leaves.first(split), search);
  const JoinTree* right = join(leaves.subspan(split), search);
  return left != nullptr && right != nullptr ? search.join(*left, *right) : nullptr;
}

}  // namespace sqlc::joins
