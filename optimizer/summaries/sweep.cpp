#include "optimizer/summaries/sweep.h"

#include <array>
#include <utility>

#include "optimizer/facts/properties.h"

namespace sqlc::summaries {
namespace {

// What is left without the constants that are added. The whole rises strictly with it.
const Expr& unshifted(const Expr& whole) {
  const Expr& expr = without_digit_preserving_casts(whole);
  if (expr.null_on_error || expr.type.is_real()) return expr;
  if (expr.kind == ExprKind::kCast && expr.args[0]->type == TypeId::kDate &&
      expr.type == TypeId::kTimestamp) {
    return unshifted(*expr.args[0]);
  }
  if (expr.args.size() != 2 || !expr.args[1]->is_literal() || expr.args[1]->value().is_null())
    return expr;
  const std::string_view name = expr.kind == ExprKind::kCall ? expr.function().name : "";
  // A sum of decimals may be rounded, and months differ in length.
  const bool shifts = ((expr.kind == ExprKind::kAdd || expr.kind == ExprKind::kSubtract) &&
                       expr.type.scale() >= expr.args[0]->type.scale()) ||
                      name == "date_add" || name == "date_sub" ||
                      (name == "add_interval" && expr.args[1]->type.id() == TypeId::kDayInterval);
  return shifts ? unshifted(*expr.args[0]) : expr;
}

// Whether both ends of the range between them move the same way from one outer row to another.
bool slide_together(const Comparison& one, const Comparison& other) {
  return same_expr(*one.inner, *other.inner) && one.inner->type.storage() == Storage::kInteger &&
         same_expr(unshifted(*one.outer), unshifted(*other.outer));
}

ExprPtr null_of(Type type) { return make_null(type); }

// The rows of both inputs, under the same columns.
class Stream {
 public:
  Stream(NodePtr outer, NodePtr inner, Query& query) : columns_(query.columns) {
    // The union takes over the identities of the outer columns, so nothing above it changes.
    inputs_ = {std::move(inner), clone(*outer, query, to_copy_)};
    for (const ColumnId column : output_columns(*outer)) {
      define(column, null_of(columns_[column].type), columns_.reference(column));
    }
  }

  ColumnId add(const ExprPtr& in_inner, const ExprPtr& in_outer, std::string name = "") {
    ColumnInfo info = in_inner->is_column() ? columns_[in_inner->column()]
                                            : ColumnInfo{std::move(name), "", in_inner->type};
    const ColumnId column = columns_.add(std::move(info));
    define(column, in_inner, in_outer);
    return column;
  }
  ColumnId add(const ExprPtr& in_inner) {
    return add(in_inner, in_inner->is_literal() ? in_inner : null_of(in_inner->type));
  }

  NodePtr finish() && {
    for (const size_t side : {0, 1}) add_map(inputs_[side], std::move(computed_[side]));
    const double rows = inputs_[0]->estimated_rows + inputs_[1]->estimated_rows;
    return with_rows(rows,
                     make_node(std::move(all_), std::move(inputs_[0]), std::move(inputs_[1])));
  }

 private:
  void define(ColumnId column, const ExprPtr& in_inner, const ExprPtr& in_outer) {
    all_.columns.push_back(column);
    all_.sources[0].push_back(as_column(in_inner, computed_[0], columns_));
    all_.sources[1].push_back(as_column(renamed(in_outer, to_copy_), computed_[1], columns_));
  }

  ColumnTable& columns_;
  Renaming to_copy_;
  std::array<NodePtr, 2> inputs_;
  std::array<std::vector<Assignment>, 2> computed_;
  UnionAll all_{.sources = {{}, {}}};
};

}  // namespace

std::optional<Sweep> Sweep::of(JoinTerms terms) {
  if (terms.inequalities.size() == 1 && terms.differences.empty())
    return Sweep(std::move(terms), std::nullopt);
  const auto bounds = terms.two_bounds();
  if (!bounds) return std::nullopt;
  auto [end, start] = *bounds;
  if (start.is_strict()) std::swap(start, end);
  if (start.is_strict() || !slide_together(start, end)) return std::nullopt;
  terms.inequalities = {{end}};
  return Sweep(std::move(terms), start);
}

Sweep Sweep::along(const Comparison& end, JoinTerms terms) {
  terms.differences.clear();
  terms.inequalities = {{end}};
  return {std::move(terms), std::nullopt};
}

// An outer row that can match nothing has a NULL first, and so comes before all inner rows.
NodePtr Sweep::plan(NodePtr outer, NodePtr inner, std::span<const AggregateCall> calls,
                    Query& query) const {
  const Inequality& steps = terms_.inequalities.front();
  std::vector<ExprPtr> can_match = terms_.on_inner;
  can_match.push_back(make_condition(ExprKind::kIsNotNull, {steps.front().inner}));
  for (const Comparison& key : terms_.keys) {
    if (key.kind == ExprKind::kEqual)
      can_match.push_back(make_condition(ExprKind::kIsNotNull, {key.inner}));
  }
  add_filter(inner, std::move(can_match));
  const auto if_it_can_match = [&](const ExprPtr& value) {
    return terms_.on_outer.empty() ? value : only_if(make_and(terms_.on_outer), value);
  };

  const double outer_rows = outer->estimated_rows;
  Stream stream(std::move(outer), std::move(inner), query);
  Window window;
  for (const Comparison& key : terms_.keys)
    window.partition.push_back(stream.add(key.inner, if_it_can_match(key.outer)));
  for (const Comparison& step : steps) {
    if (!window.order.empty()) {
      window.order.push_back(
          {stream.add(make_condition(ExprKind::kIsNull, {step.inner}), make_boolean(false))});
    }
    window.order.push_back(
        {stream.add(step.inner, if_it_can_match(step.outer)), /*descending=*/step.wants_large()});
  }
  const ColumnId is_inner = stream.add(make_boolean(true), make_boolean(false), "is_match");
  window.order.push_back({is_inner, /*descending=*/!steps.back().is_strict()});

  WindowFrame frame{.unit = WindowFrame::Unit::kRows, .end = {.rows = 0}};
  if (start_) {
    // Inner rows leave the frame's start where it is.
    const Type type = start_->inner->type;
    const Int128 earliest = start_->wants_large() ? type.range().min : type.range().max;
    frame.unit = WindowFrame::Unit::kRange;
    frame.start.value =
        stream.add(make_integer(type, earliest), if_it_can_match(start_->outer), "frame_start");
  }
  for (const AggregateCall& call : calls) {
    WindowCall running{
        .result = call.result,
        .kind = WindowKind::kAggregate,
        .aggregate = call.function,
        .filter = call.filter ? stream.add(call.filter, make_boolean(false)) : is_inner,
        .frame = frame,
        .span = call.span};
    for (const ExprPtr& arg : call.args) {
      const bool is_guarded = call.filter && !arg->args.empty();
      running.args.push_back(stream.add(is_guarded ? only_if(call.filter, arg) : arg));
    }
    window.calls.push_back(std::move(running));
  }

  NodePtr node = std::move(stream).finish();
  add_operator(node, std::move(window));
  add_filter(node, {make_condition(ExprKind::kNot, {query.columns.reference(is_inner)})});
  return with_rows(outer_rows, std::move(node));
}

NodePtr Sweep::plan_on_copy(NodePtr outer, const Node& inner, std::span<const AggregateCall> calls,
                            Query& query) const {
  Renaming to_copy;
  NodePtr node = plan(std::move(outer), clone(inner, query, to_copy), calls, query);
  visit_bottom_up(node, [&](NodePtr& part) { rename_reads(*part, to_copy); });
  return node;
}

}  // namespace sqlc::summaries
