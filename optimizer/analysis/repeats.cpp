#include "optimizer/analysis/repeats.h"

#include <algorithm>
#include <utility>

#include "frontend/logical/join_types.h"
#include "optimizer/analysis/columns.h"
#include "runtime/base/overloaded.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::logical {
namespace {

bool ignores_repeats(const AggregateCall& call) {
  const AggregateKind kind = call.function->kind;
  return kind == AggregateKind::kMin || kind == AggregateKind::kMax ||
         kind == AggregateKind::kAnyValue;
}

// Whether the operator reads an input as a set, given whether its own rows are.
bool reads_as_set(const Node& node, size_t input, bool is_set) {
  return is_repeatable(node) &&
         std::visit(Overloaded{
                        [&](const Join& join) {
                          if (input == 0) return is_set || !returns_left(join.type);
                          return join.type != JoinType::kLeftSingle &&
                                 (is_set || !returns_right(join.type));
                        },
                        [](const Aggregate& aggregate) {
                          return std::ranges::all_of(aggregate.calls, ignores_repeats);
                        },
                        [](const Window&) { return false; },
                        [](const Limit&) { return false; },
                        [](const Recursion&) { return false; },
                        [&](const auto&) { return is_set; },
                    },
                    node.op);
}

struct Finder {
  absl::flat_hash_set<const Node*> joins;
  absl::flat_hash_set<CteId> counted_ctes;

  void visit(const Node& node, bool is_set) {
    if (const auto* with = node.as<With>()) {
      visit(*node.inputs[1], is_set);
      return visit(*node.inputs[0], !counted_ctes.contains(with->cte));
    }
    if (const auto* scan = node.as<CteScan>(); scan != nullptr && !is_set)
      counted_ctes.insert(scan->cte);
    if (is_set && node.as<Join>() != nullptr) joins.insert(&node);
    for (size_t i = 0; i < node.inputs.size(); ++i)
      visit(*node.inputs[i], reads_as_set(node, i, is_set));
  }
};

}  // namespace

bool is_repeatable(const Node& node) {
  return !any_expr(node, [](const ExprPtr& expr) { return !is_deterministic(*expr); });
}

absl::flat_hash_set<const Node*> joins_read_as_sets(const Node& root) {
  Finder finder;
  finder.visit(root, false);
  return std::move(finder.joins);
}

}  // namespace sqlc::logical
