#include "optimizer/rewrites/match_tests.h"

#include <algorithm>
#include <utility>

#include "optimizer/analysis/scanned_column.h"

namespace sqlc::rewrites {
namespace {

// NOT IN is no plain anti join, since its mark may be NULL.
bool absorb_mark(Join& join, const Expr& conjunct, std::vector<Assignment>& constants) {
  const bool negated = conjunct.kind == ExprKind::kNot;
  const Expr& tested = negated ? *conjunct.args[0] : conjunct;
  if (!tested.is_column() || tested.column() != join.mark || (negated && join.mark_test))
    return false;
  join.type = negated ? JoinType::kLeftAnti : JoinType::kLeftSemi;
  if (join.mark_test) join.conjuncts.push_back(std::exchange(join.mark_test, nullptr));
  constants.emplace_back(join.mark, make_boolean(!negated));
  return true;
}

bool is_never_null(const Node& node, ColumnId column) {
  const std::optional<ScannedColumn> source = scanned_column(node, column);
  return source && !source->may_be_null();
}

// `r.k IS NULL` above `LEFT JOIN r ON l.k = r.k` holds for the padded rows alone. So it does for
// any column of r without NULLs.
bool selects_padded_rows(const Node& join, const Expr& conjunct, const ColumnSet& right_columns,
                         bool uses_facts) {
  if (conjunct.kind != ExprKind::kIsNull || !conjunct.args[0]->is_column()) return false;
  const ColumnId tested = conjunct.args[0]->column();
  const auto rejects = [&](const ExprPtr& on) { return rejects_nulls(*on, {tested}); };
  return right_columns.contains(tested) &&
         (std::ranges::any_of(join.as<Join>()->conjuncts, rejects) ||
          (uses_facts && is_never_null(*join.inputs[1], tested)));
}

}  // namespace

bool absorb_match_test(Node& join, const Expr& conjunct, const ColumnSet& right_columns,
                       const ColumnTable& columns, bool uses_facts,
                       std::vector<Assignment>& constants) {
  Join& op = *join.as<Join>();
  if (op.type == JoinType::kLeftMark) return absorb_mark(op, conjunct, constants);
  // Which hints are legal depends on the type that was written.
  if (op.type != JoinType::kLeftOuter ||
      !selects_padded_rows(join, conjunct, right_columns, uses_facts) || is_hinted(join)) {
    return false;
  }
  op.type = JoinType::kLeftAnti;
  constants = null_assignments(*join.inputs[1], columns);
  return true;
}

}  // namespace sqlc::rewrites
