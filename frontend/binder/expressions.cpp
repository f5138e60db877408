#include "frontend/binder/expressions.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "frontend/binder/calls.h"
#include "frontend/binder/lengths.h"
#include "frontend/binder/literals.h"
#include "frontend/binder/queries.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

using enum ExprKind;
using typing::operation;

struct NamedOperation {
  std::string_view name;
  ExprKind kind;
};

// The other operators are functions of their name.
constexpr auto kOperations = std::to_array<NamedOperation>({
    {"=", kEqual},
    {"<>", kNotEqual},
    {"<", kLess},
    {"<=", kLessEqual},
    {">", kGreater},
    {">=", kGreaterEqual},
    {"<=>", kNotDistinct},
    {"+", kAdd},
    {"-", kSubtract},
    {"*", kMultiply},
    {"/", kDivide},
    {"div", kIntegerDivide},
    {"%", kRemainder},
    {"and", kAnd},
    {"or", kOr},
    {"not", kNot},
    {"is null", kIsNull},
});

// Functions that may be written without parentheses, unless a column has their name.
constexpr auto kBareFunctions =
    std::to_array<std::string_view>({"current_date", "current_timestamp"});

ExprPtr apply(std::string_view name, std::vector<ExprPtr> args, Span span) {
  const auto* found = std::ranges::find(kOperations, name, &NamedOperation::name);
  if (found == kOperations.end()) return typing::call(name, std::move(args), span);
  return operation(found->kind, std::move(args), span);
}

ExprPtr negate(ExprPtr condition, Span span) {
  if (condition->kind == kIsNull) return operation(kIsNotNull, condition->args, span);
  return operation(kNot, {std::move(condition)}, span);
}

ExprPtr connect(ExprKind kind, std::vector<ExprPtr> operands, Span span) {
  return operands.size() == 1 ? operands.front() : operation(kind, std::move(operands), span);
}

// For an operand that is tested several times, and must have the same value each time.
ExprPtr bind_shared(Frame& frame, const Node& node) {
  ExprPtr value = bind_expression(frame, node);
  if (is_deterministic(*value)) return value;
  return frame.context.reference(frame.plan.define(value), node.span);
}

// The children of a Row, or else the node alone.
std::span<const Node> items_of(const Node& node) {
  if (node.kind != Kind::kRow) return {&node, 1};
  if (node.children.empty()) throw Diagnostic(ErrorKind::kSyntax, node.span, "this list is empty");
  return node.children;
}

std::vector<ExprPtr> bind_fields(Frame& frame, const Node& node) {
  std::vector<ExprPtr> fields;
  for (const Node& field : items_of(node)) fields.push_back(bind_shared(frame, field));
  return fields;
}

const ScopeColumn* find_in(const Frame& frame, const Node& name) {
  const Aliases rule = name.children.size() == 1 ? frame.clause.aliases : Aliases::kNever;
  if (rule == Aliases::kUnlessGroupingColumn) {
    if (const ScopeColumn* key = frame.grouping_columns.find(name.children)) return key;
  }
  if (rule == Aliases::kFirst || rule == Aliases::kUnlessGroupingColumn) {
    if (const ScopeColumn* alias = frame.aliases.find(name.children)) return alias;
  }
  const ScopeColumn* column = frame.columns.find(name.children);
  if (column == nullptr && rule == Aliases::kUnlessColumn) return frame.aliases.find(name.children);
  return column;
}

[[noreturn]] void report_unknown_column(const Frame& frame, const Node& name) {
  const std::span<const Node> qualifiers = std::span(name.children).first(name.children.size() - 1);
  std::vector<std::string> columns;
  std::vector<std::string> relations;
  for (const Frame* level = &frame; level != nullptr; level = level->environment.outer) {
    for (const ScopeColumn& column : level->columns.columns()) {
      if (column.is_under(qualifiers)) columns.push_back(column.name);
      relations.push_back(column.relation);
    }
  }
  if (!qualifiers.empty() && columns.empty()) {
    throw Diagnostic(ErrorKind::kBind, name.span, "no relation named '{}' can be seen here",
                     dotted(qualifiers))
        .suggest(qualifiers.back().text, relations);
  }
  Diagnostic error(ErrorKind::kBind, name.span, "no column named '{}'", dotted(name.children));
  if (qualifiers.empty() && frame.aliases.find(name.children) != nullptr) {
    throw std::move(error).advise(
        fmt::format("aliases of the select list cannot be used in {}", frame.clause.name));
  }
  if (qualifiers.empty()) columns.append_range(frame.aliases.names());
  throw std::move(error).suggest(name.children.back().text, columns);
}

ExprPtr bind_column(Frame& frame, const Node& name) {
  if (const std::optional<Resolution> found = resolve(frame, name)) {
    const ExprPtr& value = found->column->value;
    ExprPtr use = value->is_column() ? make_column(value->column(), value->type, name.span) : value;
    if (value->is_column()) frame.context.name_uses.push_back({name.span, value->column()});
    note_use(frame, *found->frame, use);
    return use;
  }
  const std::string function = absl::AsciiStrToLower(name.span.text());
  if (std::ranges::contains(kBareFunctions, function)) return typing::call(function, {}, name.span);
  report_unknown_column(frame, name);
}

ExprPtr bind_double_quoted(Frame& frame, const Node& node) {
  const std::string& name = node[0][0].text;
  if (frame.context.settings().double_quotes == Settings::DoubleQuotes::kGuarded &&
      resolve(frame, node[0])) {
    throw Diagnostic(ErrorKind::kBind, node.span, "\"{}\" could be a string or a column", name)
        .advise(fmt::format("write '{0}' for the string, or `{0}` for the column", name));
  }
  return bind_expression(frame, reading_of(frame.context, node));
}

ExprPtr bind_cast(Frame& frame, const Node& cast) {
  const bool tries = cast.text == "try_cast";
  ExprPtr value = bind_expression(frame, cast[0]);
  if (cast[1].text == "timestamp_ntz") {
    return typing::call(tries ? "try_to_timestamp_ntz" : "to_timestamp_ntz", {value}, cast.span);
  }
  const Type type = bind_type(cast[1]).without_length();
  // Even a cast that changes no value is another grouping key, and has no declared length.
  if (value->type == type && !columns_of(*value).empty())
    return make_expr(kCast, type, {std::move(value)}, cast.span);
  return typing::cast(std::move(value), type, cast.span, tries);
}

void check_same_width(size_t left, size_t right, Span span) {
  if (left == right) return;
  throw Diagnostic(ErrorKind::kBind, span, "{} values are compared with {}", left, right);
}

// Rows compare as Spark's structs do: field by field, where NULL equals NULL and is least.
ExprPtr compare_rows(std::string_view name, const std::vector<ExprPtr>& left,
                     const std::vector<ExprPtr>& right, Span span) {
  check_same_width(left.size(), right.size(), span);
  std::vector<ExprPtr> same;
  same.reserve(left.size());
  for (size_t i = 0; i < left.size(); ++i) {
    same.push_back(operation(kNotDistinct, {left[i], right[i]}, span));
  }
  if (name == "=" || name == "<=>") return connect(kAnd, std::move(same), span);
  if (name == "<>") return negate(connect(kAnd, std::move(same), span), span);

  std::vector<ExprPtr> arms;
  for (size_t i = 0; i < left.size(); ++i) {
    const auto& [low, high] =
        name.starts_with('<') ? std::tie(left[i], right[i]) : std::tie(right[i], left[i]);
    arms.push_back(negate(same[i], span));
    arms.push_back(operation(
        kCoalesce, {operation(kLess, {low, high}, span), operation(kIsNull, {low}, span)}, span));
  }
  arms.push_back(make_literal(Value::boolean(name.ends_with('='))));
  return operation(kCase, std::move(arms), span);
}

bool is_comparison(std::string_view name) { return name.find_first_not_of("<=>") == name.npos; }

ExprPtr bind_operator(Frame& frame, const Node& node) {
  const std::string_view name = node.text;
  const Span span = node.span;
  if (name == "=>") {
    throw Diagnostic(ErrorKind::kUnsupported, span, "only table functions take named arguments");
  }
  if (name == "between") {
    const ExprPtr value = bind_shared(frame, node[0]);
    return operation(kAnd,
                     {operation(kGreaterEqual, {value, bind_expression(frame, node[1])}, span),
                      operation(kLessEqual, {value, bind_expression(frame, node[2])}, span)},
                     span);
  }
  if (is_comparison(name) && node[0].kind == Kind::kRow) {
    const std::vector<ExprPtr> left = bind_fields(frame, node[0]);
    return compare_rows(name, left, bind_fields(frame, node[1]), span);
  }

  std::vector<ExprPtr> args = bind_children(frame, node);
  // A known pattern is searched by a kernel, or matched once for each string of a dictionary.
  if ((name == "like" || name == "ilike" || name == "rlike") && frame.context.may_pin) {
    args[1] = folded(transform(args[1], [](const ExprPtr& part) -> ExprPtr {
      if (!part->is_parameter() || !part->parameter().given) return nullptr;
      return make_literal(evaluate_constant(*part), part->span);
    }));
  }
  if (is_comparison(name)) pad_for_comparison(frame.context, args);
  if (args.size() > 1) return apply(name, std::move(args), span);
  if (name == "-") return operation(kNegate, std::move(args), span);
  // A plus sign takes the operands that a minus sign does, and gives the same type.
  if (name == "+") return typing::cast(args[0], operation(kNegate, args, span)->type, span);
  if (name == "not") return negate(args[0], span);
  if (name == "is unknown") return operation(kIsNull, {typing::condition(args[0])}, span);
  if (name == "is true" || name == "is false") {
    const ExprPtr truth = make_literal(Value::boolean(name == "is true"));
    return operation(kNotDistinct, {typing::condition(args[0]), truth}, span);
  }
  return apply(name, std::move(args), span);
}

// A subquery whose join is not yet complete.
struct OpenSubquery {
  PlanBuilder::Subquery subquery;
  std::vector<OutputColumn> outputs;
};

OpenSubquery open_subquery(Frame& frame, const Node& query, logical::JoinType type) {
  const auto earlier_uses = std::ssize(frame.correlated);
  BoundQuery bound = bind_query(frame.context, frame.for_subquery(), query);
  std::vector<ExprPtr> correlated(frame.correlated.begin() + earlier_uses, frame.correlated.end());
  logical::Join join{.type = type, .dependent = !correlated.empty(), .span = query.span};
  return {{std::move(join), std::move(bound.plan), std::move(correlated)},
          std::move(bound.outputs)};
}

ExprPtr bind_scalar_subquery(Frame& frame, const Node& query) {
  auto [subquery, outputs] = open_subquery(frame, query, logical::JoinType::kLeftSingle);
  if (outputs.size() != 1) {
    throw Diagnostic(ErrorKind::kBind, query.span,
                     "a subquery that gives a value must have one column, not {}", outputs.size());
  }
  frame.plan.defer(outputs[0].id, std::move(subquery));
  frame.context.forget_length(outputs[0].id);
  return frame.context.reference(outputs[0].id, query.span);
}

ExprPtr defer_mark(Frame& frame, PlanBuilder::Subquery subquery, Span span) {
  const ColumnId mark = frame.context.add_column(TypeId::kBoolean);
  subquery.join.mark = mark;
  frame.plan.defer(mark, std::move(subquery));
  return frame.context.reference(mark, span);
}

// `x op ALL (query)` is NOT (`x opposite ANY (query)`).
ExprPtr bind_quantified_subquery(Frame& frame, const Node& node, std::string_view name, bool all) {
  static constexpr auto kOpposites = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"=", "<>"}, {"<>", "="}, {"<", ">="}, {">=", "<"}, {">", "<="}, {"<=", ">"}});
  const auto* opposite =
      std::ranges::find(kOpposites, name, [](const auto& pair) { return pair.first; });
  const std::vector<ExprPtr> left = bind_fields(frame, node[0]);
  if (opposite == kOpposites.end() || (left.size() > 1 && name != "=" && name != "<>")) {
    throw Diagnostic(ErrorKind::kUnsupported, node.span,
                     "this comparison with ANY or ALL of a subquery is not supported");
  }
  if (all) name = opposite->second;

  auto [subquery, outputs] = open_subquery(frame, node[1], logical::JoinType::kLeftMark);
  check_same_width(left.size(), outputs.size(), node.span);
  std::vector<ExprPtr> tests;
  tests.reserve(left.size());
  for (size_t i = 0; i < left.size(); ++i) {
    tests.push_back(apply(name, {left[i], frame.context.reference(outputs[i].id)}, node.span));
  }
  subquery.join.mark_test = connect(name == "=" ? kAnd : kOr, std::move(tests), node.span);
  ExprPtr mark = defer_mark(frame, std::move(subquery), node.span);
  return all ? negate(std::move(mark), node.span) : mark;
}

ExprPtr bind_quantified(Frame& frame, const Node& node) {
  const bool all = node.has(Flag::kAll);
  if (node[1].kind == Kind::kQuery) return bind_quantified_subquery(frame, node, node.text, all);
  const ExprPtr left = bind_shared(frame, node[0]);
  std::vector<ExprPtr> tests;
  for (const Node& item : items_of(node[1])) {
    ExprPtr test = apply(node.text, {left, bind_expression(frame, item)}, node.span);
    tests.push_back(node.has(Flag::kNegated) ? negate(std::move(test), node.span) : test);
  }
  return connect(all ? kAnd : kOr, std::move(tests), node.span);
}

ExprPtr bind_in(Frame& frame, const Node& node) {
  const Node& list = node[1];
  if (!list.has(Flag::kParenthesized)) {
    throw Diagnostic(ErrorKind::kSyntax, list.span, "expected a list or a query in parentheses");
  }
  if (list.kind == Kind::kQuery) return bind_quantified_subquery(frame, node, "=", false);
  const std::vector<ExprPtr> left = bind_fields(frame, node[0]);
  std::vector<ExprPtr> items;
  for (const Node& item : items_of(list)) {
    items.push_back(left.size() == 1
                        ? bind_expression(frame, item)
                        : compare_rows("=", left, bind_fields(frame, item), item.span));
  }
  // Known values make a set, and others are compared one by one.
  constexpr size_t kMostCompared = 8;
  if (items.size() > kMostCompared) {
    for (const ExprPtr& item : items) frame.context.pin_for_speed(*item);
  }
  if (left.size() > 1) return connect(kOr, std::move(items), node.span);
  items.insert(items.begin(), left[0]);
  pad_for_comparison(frame.context, items);
  return typing::in_list(items[0], {items.begin() + 1, items.end()}, node.span);
}

ExprPtr bind_simple_case(Frame& frame, const Node& node) {
  const ExprPtr subject = bind_shared(frame, node[0]);
  std::vector<ExprPtr> arms;
  for (size_t i = 1; i + 1 < node.children.size(); i += 2) {
    std::vector<ExprPtr> compared = {subject, bind_expression(frame, node[i])};
    pad_for_comparison(frame.context, compared);
    arms.push_back(operation(kEqual, std::move(compared), node[i].span));
    arms.push_back(bind_expression(frame, node[i + 1]));
  }
  arms.push_back(bind_expression(frame, node.children.back()));
  return operation(kCase, std::move(arms), node.span);
}

}  // namespace

ExprPtr bind_expression(Frame& frame, const Node& node) {
  const Context::Descent descent(frame.context, node.span);
  switch (node.kind) {
    case Kind::kColumn:
      return bind_column(frame, node);
    case Kind::kParameter:
      return frame.context.parameter(node);
    case Kind::kDoubleQuoted:
      return bind_double_quoted(frame, node);
    case Kind::kOperator:
      return bind_operator(frame, node);
    case Kind::kCall:
      return bind_call(frame, node);
    case Kind::kCast:
      return bind_cast(frame, node);
    case Kind::kCase:
      return operation(kCase, bind_children(frame, node), node.span);
    case Kind::kSimpleCase:
      return bind_simple_case(frame, node);
    case Kind::kIn:
      return bind_in(frame, node);
    case Kind::kQuantified:
      return bind_quantified(frame, node);
    case Kind::kQuery:
      return bind_scalar_subquery(frame, node);
    case Kind::kExists:
      return defer_mark(frame, open_subquery(frame, node[0], logical::JoinType::kLeftMark).subquery,
                        node.span);
    case Kind::kInterval:
      if (node[0].kind == Kind::kString) return bind_literal(node);
      return interval_of(bind_expression(frame, node[0]), node[1], node.span);
    case Kind::kStar:
      throw Diagnostic(ErrorKind::kSyntax, node.span, "expected an expression, not *");
    case Kind::kRow:
      throw Diagnostic(ErrorKind::kUnsupported, node.span,
                       "a row of {} values is not supported as a value", items_of(node).size());
    default:
      return bind_literal(node);
  }
}

ExprPtr bind_expression(Frame& frame, const Node& node, Clause clause) {
  const Clause around = std::exchange(frame.clause, clause);
  ExprPtr value = bind_expression(frame, node);
  frame.clause = around;
  return value;
}

std::vector<ExprPtr> bind_children(Frame& frame, const Node& node) {
  std::vector<ExprPtr> values;
  values.reserve(node.children.size());
  for (const Node& child : node.children) values.push_back(bind_expression(frame, child));
  return values;
}

ExprPtr bind_condition(Frame& frame, const Node& node, Clause clause) {
  return typing::condition(bind_expression(frame, node, clause));
}

ExprPtr bind_without_columns(Context& context, const Node& node, std::string_view what) {
  const Scope nothing;
  Frame frame(context, {}, nothing, node.span);
  if (node.kind != Kind::kColumn) {
    ExprPtr value = bind_expression(frame, node, {what});
    if (columns_of(*value).empty()) return value;
  }
  throw Diagnostic(ErrorKind::kBind, node.span, "{} must be a constant", what);
}

Value bind_constant(Context& context, const Node& node, std::string_view what) {
  return evaluate_constant(*bind_without_columns(context, node, what));
}

int64_t bind_integer(Context& context, const Node& node, std::string_view what, int64_t least) {
  ExprPtr number = bind_without_columns(context, node, what);
  if (number->is_parameter()) number = typing::assign(number, TypeId::kBigInt, node.span);
  const Value value = evaluate_constant(*number);
  if (value.is_null() || !value.type().is_exact_number() || value.type().scale() != 0) {
    throw Diagnostic(ErrorKind::kBind, node.span, "{} must be an integer", what);
  }
  if (value.as_integer() < least) {
    throw Diagnostic(ErrorKind::kBind, node.span, "{} must be at least {}", what, least);
  }
  if (value.as_integer() > std::numeric_limits<int64_t>::max()) {
    throw Diagnostic(ErrorKind::kLimit, node.span, "{} must fit a BIGINT", what);
  }
  return static_cast<int64_t>(value.as_integer());
}

std::optional<Resolution> resolve(Frame& frame, const Node& column) {
  for (Frame* level = &frame; level != nullptr; level = level->environment.outer) {
    if (const ScopeColumn* found = find_in(*level, column)) return Resolution{level, found};
  }
  return std::nullopt;
}

const Node& reading_of(const Context& context, const Node& node [[clang::lifetimebound]]) {
  if (node.kind != Kind::kDoubleQuoted) return node;
  return node[context.settings().double_quotes == Settings::DoubleQuotes::kIdentifier ? 0 : 1];
}

void note_use(Frame& user, Frame& owner, const ExprPtr& value) {
  if (&user == &owner) return;
  for (const ColumnId column : columns_of(*value)) {
    owner.correlated.push_back(owner.context.reference(column, value->span));
  }
}

}  // namespace sqlc::binder
