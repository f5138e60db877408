#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/failures.h"
#include "optimizer/rewrites/restriction.h"
#include "optimizer/rewrites/simplify.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

// A copy of a cheap CTE may add this many expression nodes to the plan.
constexpr size_t kMaxCopiedNodes = 256;

// Whether it only filters and computes on one scan. A Relation marker must stay with its Block.
bool is_cheap(const Node& definition) {
  size_t nodes = 0;
  const auto exceeds_budget = [&](const ExprPtr& expr) {
    return any_node(*expr, [&](const Expr&) { return ++nodes > kMaxCopiedNodes; });
  };
  bool in_block = false;
  const Node* node = &definition;
  for (; !node->inputs.empty(); node = node->inputs[0].get()) {
    in_block |= node->as<Block>() != nullptr;
    const bool passes_rows =
        node->as<Filter>() || node->as<Map>() || (in_block && is_marker(*node));
    if (!passes_rows || any_expr(*node, exceeds_budget) || !is_repeatable(*node)) return false;
  }
  return !node->as<Values>() || node->as<Values>()->rows.size() <= 1;
}

class Inliner {
 public:
  explicit Inliner(Query& query) : query_(query) {}

  void visit(NodePtr& node) {
    if (const auto* scan = node->as<CteScan>()) uses_[scan->cte].push_back(node.get());
    const auto* with = node->as<With>();
    if (with == nullptr) {
      for (NodePtr& input : node->inputs) visit(input);
      return;
    }
    // The body comes first, since inlining there may add uses.
    visit(node->inputs[1]);
    const std::vector<Node*> uses = std::move(uses_[with->cte]);
    NodePtr& definition = node->inputs[0];
    if (uses.empty() || (uses.size() > 1 && !is_cheap(*definition))) return visit(definition);
    for (Node* use : uses) {
      Renaming to_copy;
      NodePtr copy = use == uses.back() ? std::exchange(definition, nullptr)
                                        : clone(*definition, query_, to_copy);
      Map renames;
      for (const auto [id, index] : use->as<CteScan>()->columns) {
        renames.assignments.emplace_back(
            id, query_.columns.reference(renamed(with->columns[index], to_copy)));
      }
      use->op = std::move(renames);
      visit(use->inputs.emplace_back(std::move(copy)));
    }
    replace_by_input(node, 1);
  }

 private:
  Query& query_;
  absl::flat_hash_map<CteId, std::vector<Node*>> uses_;
};

class SharedFilters {
 public:
  SharedFilters(const Query& query, const Settings& settings) : failures_(query, settings) {}

  bool changed() const { return changed_; }

  void visit(Node& node, const Filter* parent) {
    if (const auto* scan = node.as<CteScan>()) uses_[scan->cte].emplace_back(scan, parent);
    for (const NodePtr& input : node.inputs) visit(*input, node.as<Filter>());
    if (const auto* with = node.as<With>()) filter_definition(*with, node.inputs[0]);
  }

 private:
  struct Use {
    const CteScan* scan;
    const Filter* filter;
  };

  void filter_definition(const With& with, NodePtr& definition) {
    std::vector<ExprPtr> alternatives;
    for (const auto [scan, filter] : uses_[with.cte]) {
      if (filter == nullptr) return;
      Renaming to_definition;
      for (const auto [id, index] : scan->columns) to_definition.emplace(id, with.columns[index]);
      std::vector<ExprPtr> conjuncts;
      for (const ExprPtr& conjunct : filter->conjuncts) {
        if (failures_.is_harmless(conjunct)) conjuncts.push_back(renamed(conjunct, to_definition));
      }
      if (conjuncts.empty()) return;
      alternatives.push_back(make_and(std::move(conjuncts)));
    }
    if (alternatives.empty()) return;
    // The restrictions of single columns sink further than the whole OR can.
    add_filter(definition, common_restrictions(alternatives));
    add_filter(definition, simplify_conjuncts({make_or(std::move(alternatives))}));
    changed_ = true;
  }

  Failures failures_;
  absl::flat_hash_map<CteId, std::vector<Use>> uses_;
  bool changed_ = false;
};

}  // namespace

void inline_ctes(Query& query) {
  if (query.cte_count > 0) Inliner(query).visit(query.root);
}

bool filter_shared_ctes(Query& query, const Settings& settings) {
  if (query.cte_count == 0) return false;
  SharedFilters filters(query, settings);
  filters.visit(*query.root, nullptr);
  return filters.changed();
}

}  // namespace sqlc::rewrites
