#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "frontend/binder/context.h"

namespace sqlc::binder {

// Stacks the operators of one block on its input.
//
// A block's clauses are all bound first, as if nothing were grouped. Whatever needs an operator
// stands in those expressions as a deferred column. compute() then gives an expression its meaning
// at the present top of the plan: it adds the maps and subquery joins that it needs, and reads
// grouped expressions from their keys.
class PlanBuilder {
 public:
  struct Subquery {
    logical::Join join;
    NodePtr plan;
    std::vector<ExprPtr> correlated;  // The columns of this block that it reads.
  };

  // A column as it was bound, and the column that holds it after a grouping.
  using Kept = std::pair<ColumnId, ColumnId>;

  PlanBuilder(Context& context, Span span) : context_(context), span_(span) {}

  void set_input(NodePtr input) { plan_ = std::move(input); }
  // Notes a column that the present top of the plan has.
  void provide(ColumnId column);

  // A column for a value. Equal values share one.
  ColumnId define(const ExprPtr& value, std::string name = {});
  void defer(ColumnId result, Subquery subquery) { add_deferred(result, std::move(subquery)); }
  // A column that the caller will provide, such as the result of an aggregate.
  ExprPtr reserve(Type type, Span span);

  // Whether it can be evaluated with no further operator.
  bool is_ready(const Expr& expr) const;
  // The columns that it reads, also through deferred ones.
  absl::flat_hash_set<ColumnId> inputs_of(const ExprPtr& expr) const;
  bool reads_reserved(const ExprPtr& expr) const;

  ExprPtr compute(const ExprPtr& expr);
  ColumnId compute(ColumnId column) { return compute(context_.reference(column))->column(); }
  void filter(const ExprPtr& condition);

  template <typename Op, typename... Inputs>
  void stack(Op op, Inputs... other_inputs) {
    limits::kPlanDepth.check(++stacked_, span_);
    plan_ = make_node(std::move(op), std::move(plan_), std::move(other_inputs)...);
  }
  // Adds a column for a value that is computed already.
  ColumnId assign(ExprPtr value);

  // Ends all columns but these. `complaint` finishes the message for a use of one that has ended.
  void keep_only(const std::vector<Kept>& kept, std::string_view complaint);

  NodePtr finish() { return std::move(plan_); }

 private:
  struct Reserved {
    Span span;
  };
  using Deferred = std::variant<ExprPtr, Subquery, Reserved>;

  using ColumnsByValue = absl::flat_hash_map<ExprPtr, ColumnId, ByStructure, ByStructure>;

  void add_deferred(ColumnId column, Deferred deferred);
  ExprPtr compute_column(const ExprPtr& reference);
  void add_assignment(ColumnId column, ExprPtr value);
  void attach(Subquery subquery);

  Context& context_;
  Span span_;
  NodePtr plan_;
  size_t stacked_ = 0;

  absl::flat_hash_set<ColumnId> own_;   // As opposed to those of enclosing blocks.
  absl::flat_hash_set<ColumnId> live_;  // At the top of the plan.
  absl::flat_hash_map<ColumnId, Deferred> deferred_;
  absl::flat_hash_map<ColumnId, ExprPtr> definitions_;  // Those that may be shared or repeated.
  ColumnsByValue defined_;
  ColumnsByValue grouped_;
  std::string_view complaint_;
};

}  // namespace sqlc::binder
