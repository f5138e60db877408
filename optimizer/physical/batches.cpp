#include "optimizer/physical/batches.h"

#include <absl/container/flat_hash_map.h>

#include "runtime/expression/function.h"

namespace sqlc::physical {
namespace {

// How many of its first operands it always evaluates.
size_t certain_operands(const Expr& expr) {
  using enum ExprKind;
  const bool is_lazy =
      expr.kind == kCase || expr.kind == kCoalesce || expr.kind == kAnd || expr.kind == kOr;
  return is_lazy ? 1 : expr.args.size();
}

}  // namespace

bool is_batched(const Expr& expr, double rows, const Settings& settings) {
  constexpr double kLeastRows = 2000;
  return rows >= kLeastRows && expr.kind == ExprKind::kCall && expr.function().batch != nullptr &&
         settings.allows(Optimization::kBatchedCalls);
}

std::vector<logical::Assignment> split_off_batches(ExprPtr& expr, double rows,
                                                   const Settings& settings,
                                                   logical::ColumnTable& columns) {
  std::vector<logical::Assignment> batches;
  if (!any_node(*expr, [&](const Expr& part) { return is_batched(part, rows, settings); }))
    return batches;
  absl::flat_hash_map<const Expr*, ExprPtr> done;
  const auto split = [&](this const auto& self, const ExprPtr& node) -> ExprPtr {
    if (node->args.empty()) return node;
    if (const auto found = done.find(node.get()); found != done.end()) return found->second;
    std::vector<ExprPtr> args = node->args;
    for (ExprPtr& arg : std::span(args).first(certain_operands(*node))) arg = self(arg);
    ExprPtr result = args == node->args ? node : with_args(*node, std::move(args));
    if (is_batched(*node, rows, settings)) {
      const ColumnId id =
          columns.add({.name = std::string(node->function().name), .type = node->type});
      batches.emplace_back(id, std::exchange(result, columns.reference(id)));
    }
    return done[node.get()] = result;
  };
  expr = split(expr);
  return batches;
}

}  // namespace sqlc::physical
