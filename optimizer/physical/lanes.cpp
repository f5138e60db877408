#include "optimizer/physical/lanes.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "optimizer/physical/operator_properties.h"
#include "optimizer/physical/subplan.h"
#include "runtime/scan/lane_totals.h"

namespace sqlc::physical {
namespace {

// Fewer do not repay compiling a second way to aggregate them.
constexpr double kFewestValues = 1U << 21U;
// Where a scan keeps fewer of its rows, most morsels would go by row anyway.
constexpr double kSparsestOneIn = 6;
constexpr int kMostNodes = 64;

bool fits_lane(const ValueFacts& facts) {
  return facts.type.is_real() || (facts.is_integral() && facts.range.width() <= 8);
}

// Tells the expressions that are computed for all rows, selected or not, in vectors: those that
// need no branch, no call and no check.
class LaneChecker {
 public:
  LaneChecker(const Scan& scan, const Node& node) : scan_(scan), node_(node) {}

  bool admits_key(ColumnId key) const { return column_facts(key).has_value(); }

  bool admits(const logical::AggregateCall& call) {
    if (call.args.size() > 1 || (call.filter && !facts_of(*call.filter))) return false;
    const AggregateKind kind = call.function->kind;
    if (kind == AggregateKind::kCount) {
      return call.args.empty() || (call.args[0]->is_column() && !call.filter) ||
             facts_of(*call.args[0]);
    }
    if (kind == AggregateKind::kSum) return facts_of(*call.args[0]).has_value();
    if (kind != AggregateKind::kMin && kind != AggregateKind::kMax) return false;
    const std::optional<ValueFacts> facts = facts_of(*call.args[0]);
    return facts && (!facts->strings || facts->strings->ordered);
  }

 private:
  std::optional<ValueFacts> column_facts(ColumnId id) const {
    const Column& column = *stored_column(scan_, find_column(scan_, id).value());
    const ValueFacts& facts = node_.facts.at(id);
    if (column.encoding == Encoding::kHeap || column.width > 8 || !fits_lane(facts)) return {};
    return facts;
  }

  std::optional<ValueFacts> facts_of(const Expr& expr) {
    nodes_left_ = kMostNodes;
    return visit(expr);
  }

  std::optional<ValueFacts> visit(const Expr& expr) {
    if (expr.is_column()) return column_facts(expr.column());
    if (--nodes_left_ < 0) return {};
    std::vector<ValueFacts> args;
    for (const ExprPtr& arg : expr.args) {
      const std::optional<ValueFacts> facts = visit(*arg);
      if (!facts || (facts->strings && expr.kind != ExprKind::kLookup)) return {};
      args.push_back(*facts);
    }
    if (!needs_no_branch(expr, args)) return {};
    ValueFacts facts = derive_facts(expr, args);
    return fits_lane(facts) ? std::optional(std::move(facts)) : std::nullopt;
  }

  static bool needs_no_branch(const Expr& expr, std::span<const ValueFacts> args) {
    using enum ExprKind;
    switch (expr.kind) {
      case kLiteral:
      case kParameter:
      case kAnd:
      case kOr:
      case kNot:
      case kIsNull:
      case kIsNotNull:
      case kCase:
      case kCoalesce:
        return true;
      case kLookup:
        // Its results become the bits of a word.
        return expr.type == TypeId::kBoolean && expr.lookup().results->rows <= 64;
      case kCast:
        if (expr.type != TypeId::kDouble) return stays_in_range(expr, args);
        return args[0].type.is_real() || args[0].type.is_integer();
      case kNegate:
      case kAdd:
      case kSubtract:
      case kMultiply:
        return expr.type.is_real() || stays_in_range(expr, args);
      default:
        return expr.is_comparison();
    }
  }

  const Scan& scan_;
  const Node& node_;
  int nodes_left_ = 0;
};

}  // namespace

void choose_lanes(Aggregate& aggregate, const Node& node, const Settings& settings) {
  const Node& input = *node.inputs[0];
  const auto* scan = input.as<Scan>();
  const bool has_slots =
      aggregate.table == GroupTable::kSingle || aggregate.table == GroupTable::kArray;
  if (!settings.allows(Optimization::kVectorLanes) || !has_slots || scan == nullptr) return;
  const auto* table = dynamic_cast<const ResidentTable*>(scan->table.get());
  if (table == nullptr) return;
  const double rows = expected_rows(input);
  if (rows * kSparsestOneIn < static_cast<double>(table->rows())) return;
  const double values = rows * static_cast<double>(aggregate.calls.size() + aggregate.keys.size());
  if (values < kFewestValues && settings.jit != JitMode::kOptimized) return;

  LaneChecker checker(*scan, input);
  uint64_t slots = 1;
  for (const ColumnId key : aggregate.keys) {
    if (!checker.admits_key(key)) return;
    slots = multiply_rows(slots, key_combinations(input.facts.at(key)));
  }
  if (slots > LaneGroups::kMostGroups ||
      !std::ranges::all_of(aggregate.calls,
                           [&](const auto& call) { return checker.admits(call); })) {
    return;
  }
  aggregate.in_lanes = true;
  aggregate.reasons.push_back({"vector lanes",
                               "the groups number at most {}, and no argument needs a check",
                               {static_cast<double>(slots)}});
}

}  // namespace sqlc::physical
