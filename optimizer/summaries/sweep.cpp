#include "optimizer/summaries/sweep.h"

#include <array>
#include <utility>

namespace sqlc::summaries {
namespace {

// The expression without the constants that are added to it: `t` for `t - 7`. The whole rises
// strictly with that.
const Expr& unshifted(const Expr& whole) {
  const Expr& expr = without_exact_casts(whole);
  if (expr.null_on_error || expr.type.is_real()) return expr;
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

}  // namespace

// The union of the inner and the outer rows, to which columns can be added.
class Sweep::MergedRows {
 public:
  MergedRows(NodePtr outer, NodePtr inner, Query& query) : columns_(query.columns) {
    // The union takes over the identities of the outer columns, so nothing above it changes.
    inputs_ = {std::move(inner), clone(*outer, query, to_copy_)};
    for (const ColumnId column : output_columns(*outer))
      define(column, make_null(columns_[column].type), columns_.reference(column));
    is_inner_ = add(make_boolean(true), make_boolean(false), "is_match");
  }

  ColumnId is_inner() const { return is_inner_; }

  ColumnId add(const ExprPtr& in_inner, const ExprPtr& in_outer, std::string name = "") {
    ColumnInfo info = in_inner->is_column() ? columns_[in_inner->column()]
                                            : ColumnInfo{std::move(name), "", in_inner->type};
    const ColumnId column = columns_.add(std::move(info));
    define(column, in_inner, in_outer);
    return column;
  }

  // A constant is given to every row, since a call may read it from any, as a percentile does.
  ColumnId add_argument(const ExprPtr& in_inner) {
    return add(in_inner, in_inner->is_literal() ? in_inner : make_null(in_inner->type));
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
  std::array<NodePtr, 2> inputs_;  // Inner, then outer.
  std::array<std::vector<Assignment>, 2> computed_;
  UnionAll all_{.sources = {{}, {}}};
  ColumnId is_inner_{};
};

std::optional<Sweep> Sweep::of(JoinTerms terms) {
  if (terms.inequalities.size() == 1 && terms.differences.empty())
    return Sweep(std::move(terms), std::nullopt);
  const auto bounds = terms.two_bounds();
  if (!bounds) return std::nullopt;
  // A RANGE frame holds the rows at its start, so only its end can be strict.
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

// With no NULL in its keys or in its first sort key, an inner row never precedes an outer row with
// one.
std::vector<ExprPtr> Sweep::inner_can_match() const {
  std::vector<ExprPtr> conjuncts = terms_.on_inner;
  conjuncts.push_back(make_condition(ExprKind::kIsNotNull, {end().front().inner}));
  for (const Comparison& key : terms_.keys) {
    if (key.kind == ExprKind::kEqual)
      conjuncts.push_back(make_condition(ExprKind::kIsNotNull, {key.inner}));
  }
  return conjuncts;
}

// An outer row that fails its own conditions gets NULLs, which sort before all inner rows.
ExprPtr Sweep::if_outer_can_match(const ExprPtr& value) const {
  return terms_.on_outer.empty() ? value : only_if(make_and(terms_.on_outer), value);
}

// A window, still without calls, in whose order an outer row follows the inner rows that pass
// `end()`.
Window Sweep::sort_together(MergedRows& rows) const {
  Window window;
  for (const Comparison& key : terms_.keys)
    window.partition.push_back(rows.add(key.inner, if_outer_can_match(key.outer)));
  for (const Comparison& step : end()) {
    // A NULL wins no tie, so an inner row with one follows all the outer rows that it ties with.
    if (&step != &end().front()) {
      window.order.push_back(
          {rows.add(make_condition(ExprKind::kIsNull, {step.inner}), make_boolean(false))});
    }
    window.order.push_back(
        {rows.add(step.inner, if_outer_can_match(step.outer)), /*descending=*/step.wants_large()});
  }
  // Among equal rows, the inner ones come first if they are matches.
  window.order.push_back({rows.is_inner(), /*descending=*/!end().back().is_strict()});
  return window;
}

WindowFrame Sweep::frame_of_matches(MergedRows& rows) const {
  WindowFrame frame{.unit = WindowFrame::Unit::kRows, .end = {.rows = 0}};
  if (!start_) return frame;
  // A frame's start never moves back, so with the earliest value an inner row leaves it where it
  // is.
  const Type type = start_->inner->type;
  const Int128 earliest = start_->wants_large() ? type.range().min : type.range().max;
  frame.unit = WindowFrame::Unit::kRange;
  frame.start.value =
      rows.add(make_integer(type, earliest), if_outer_can_match(start_->outer), "frame_start");
  return frame;
}

NodePtr Sweep::plan(NodePtr outer, NodePtr inner, const Calls& calls, Query& query) const {
  const double outer_rows = outer->estimated_rows;
  add_filter(inner, inner_can_match());
  MergedRows rows(std::move(outer), std::move(inner), query);
  const ColumnId is_inner = rows.is_inner();
  Window window = sort_together(rows);
  const WindowFrame frame = frame_of_matches(rows);
  for (const AggregateCall& call : calls) {
    WindowCall running{
        .result = call.result,
        .kind = WindowKind::kAggregate,
        .aggregate = call.function,
        .filter = call.filter ? rows.add(call.filter, make_boolean(false)) : is_inner,
        .frame = frame,
        .span = call.span};
    for (const ExprPtr& arg : call.args) running.args.push_back(rows.add_argument(arg));
    window.calls.push_back(std::move(running));
  }

  NodePtr node = std::move(rows).finish();
  add_operator(node, std::move(window));
  add_filter(node, {make_condition(ExprKind::kNot, {query.columns.reference(is_inner)})});
  return with_rows(outer_rows, std::move(node));
}

NodePtr Sweep::plan_on_copy(NodePtr outer, const Node& inner, const Calls& calls,
                            Query& query) const {
  Renaming to_copy;
  NodePtr node = plan(std::move(outer), clone(inner, query, to_copy), calls, query);
  visit_bottom_up(node, [&](NodePtr& part) { rename_reads(*part, to_copy); });
  return node;
}

}  // namespace sqlc::summaries
