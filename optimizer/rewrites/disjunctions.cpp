#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/failures.h"
#include "optimizer/rewrites/restriction.h"
#include "optimizer/rewrites/simplify.h"

namespace sqlc::rewrites {
namespace {

class Deriver {
 public:
  Deriver(const Query& query, const Settings& settings) : failures_(query, settings) {}

  bool changed() const { return changed_; }

  void visit(NodePtr& node) {
    if (const auto* join = node->as<Join>()) {
      for (const ExprPtr& condition : join->conjuncts) {
        if (condition->kind != ExprKind::kOr) continue;
        if (!preserves_left(join->type)) derive(condition, node->inputs[0]);
        if (!preserves_right(join->type)) derive(condition, node->inputs[1]);
      }
    } else if (const auto* filter = node->as<Filter>()) {
      for (const ExprPtr& condition : filter->conjuncts) {
        if (condition->kind != ExprKind::kOr) continue;
        if (node->inputs[0]->as<Join>()) {
          derive(condition, node->inputs[0]);
        } else {
          restrict_columns(*condition, node->inputs[0]);
        }
      }
    }
  }

 private:
  // Filters each table under `node` by what the condition says of it alone.
  void derive(const ExprPtr& condition, NodePtr& node) {
    const ExprPtr implied = implied_on(condition, output_set(*node));
    if (is_true(*implied)) return;
    Node* below = node.get();
    while (below->as<Filter>() || is_marker(*below)) below = below->inputs[0].get();
    if (const auto* join = below->as<Join>()) {
      if (returns_left(join->type) && !pads_left(join->type)) derive(implied, below->inputs[0]);
      if (returns_right(join->type) && !pads_right(join->type)) derive(implied, below->inputs[1]);
      return;
    }
    for (const ExprPtr& conjunct : simplify_conjuncts({implied})) {
      if (conjunct->kind == ExprKind::kOr) restrict_columns(*conjunct, node);
      add_filter(node, {conjunct});
      changed_ = true;
    }
  }

  // A list or a range of one column can be tested by a scan's kernels, and passes a grouping.
  void restrict_columns(const Expr& disjunction, NodePtr& node) {
    std::vector<ExprPtr> restrictions = common_restrictions(disjunction.args);
    changed_ |= !restrictions.empty();
    add_filter(node, std::move(restrictions));
  }

  // The condition with TRUE for each part that reads other columns, or must not run early.
  ExprPtr implied_on(const ExprPtr& condition, const ColumnSet& columns) const {
    const bool is_or = condition->kind == ExprKind::kOr;
    if (!is_or && condition->kind != ExprKind::kAnd) {
      const bool usable = reads_only(*condition, columns) && failures_.is_harmless(condition);
      return usable ? condition : true_;
    }
    std::vector<ExprPtr> operands;
    for (const ExprPtr& arg : condition->args) {
      ExprPtr operand = implied_on(arg, columns);
      if (!is_true(*operand)) {
        operands.push_back(std::move(operand));
      } else if (is_or) {
        return true_;
      }
    }
    return is_or ? make_or(std::move(operands)) : make_and(std::move(operands));
  }

  Failures failures_;
  ExprPtr true_ = make_boolean(true);
  bool changed_ = false;
};

}  // namespace

bool derive_from_disjunctions(Query& query, const Settings& settings) {
  Deriver deriver(query, settings);
  visit_bottom_up(query.root, [&](NodePtr& node) { deriver.visit(node); });
  return deriver.changed();
}

}  // namespace sqlc::rewrites
