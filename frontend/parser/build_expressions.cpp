#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "frontend/parser/precedence.h"
#include "frontend/parser/tree_builder.h"
#include "frontend/syntax/time_unit.h"

namespace sqlc::parser {
namespace {

using syntax::Flag;
using syntax::Kind;
using syntax::Node;
using enum Precedence;

struct Spelling {
  size_t token;
  std::string_view name;
  Precedence precedence;
};

constexpr auto kPrefixes = std::to_array<Spelling>({
    {SqlParser::NOT, "not", kNot},
    {SqlParser::BANG, "not", kNot},
    {SqlParser::PLUS, "+", kSign},
    {SqlParser::DASH, "-", kSign},
    {SqlParser::TILDE, "~", kSign},
});

constexpr auto kOperations = std::to_array<Spelling>({
    {SqlParser::ARROW, "=>", kNamedArgument},
    {SqlParser::OR, "or", kOr},
    {SqlParser::AND, "and", kAnd},
    {SqlParser::BETWEEN, "between", kPredicate},
    {SqlParser::LIKE, "like", kPredicate},
    {SqlParser::ILIKE, "ilike", kPredicate},
    {SqlParser::RLIKE, "rlike", kPredicate},
    {SqlParser::REGEXP, "rlike", kPredicate},
    {SqlParser::ESCAPE, "escape", kPredicate},
    {SqlParser::NULL_, "is null", kPredicate},
    {SqlParser::TRUE_, "is true", kPredicate},
    {SqlParser::FALSE_, "is false", kPredicate},
    {SqlParser::UNKNOWN, "is unknown", kPredicate},
    {SqlParser::DISTINCT, "<=>", kPredicate},
    {SqlParser::IN, "in", kComparison},
    {SqlParser::EQUAL, "=", kComparison},
    {SqlParser::NOT_EQUAL, "<>", kComparison},
    {SqlParser::NOT_DISTINCT, "<=>", kComparison},
    {SqlParser::LESS, "<", kComparison},
    {SqlParser::LESS_EQUAL, "<=", kComparison},
    {SqlParser::GREATER, ">", kComparison},
    {SqlParser::GREATER_EQUAL, ">=", kComparison},
    {SqlParser::BAR, "|", kBitOr},
    {SqlParser::CARET, "^", kBitXor},
    {SqlParser::AMPERSAND, "&", kBitAnd},
    {SqlParser::SHIFT_LEFT, "shiftleft", kShift},
    {SqlParser::SHIFT_RIGHT, "shiftright", kShift},
    {SqlParser::PLUS, "+", kSum},
    {SqlParser::DASH, "-", kSum},
    {SqlParser::BARS, "concat", kSum},
    {SqlParser::STAR, "*", kProduct},
    {SqlParser::SLASH, "/", kProduct},
    {SqlParser::SLASHES, "div", kProduct},
    {SqlParser::DIV, "div", kProduct},
    {SqlParser::PERCENT, "%", kProduct},
});

// With three arguments, these take a unit as their first.
constexpr auto kUnitFunctions = std::to_array<std::string_view>(
    {"timestampadd", "timestampdiff", "timediff", "dateadd", "date_add", "datediff", "date_diff"});

Operator operator_of(std::span<const Spelling> spellings, const Token& token) {
  const Spelling& spelling = *std::ranges::find(spellings, token.type, &Spelling::token);
  return {spelling.name, spelling.precedence, token.span};
}

bool is_bare_name(const Node& node) {
  return node.kind == Kind::kColumn && node.children.size() == 1;
}

// A word such as the DAY of EXTRACT(DAY FROM d) reaches the function as a string.
void quote_word(Node& argument) {
  if (is_bare_name(argument)) argument = Node(Kind::kString, argument.span, argument[0].text);
}

void read_unit(const std::string& function, Node& unit) {
  if (unit.kind == Kind::kString && function.contains("diff")) {
    throw Diagnostic(ErrorKind::kUnsupported, unit.span,
                     "{} with a quoted unit counts boundaries in other dialects", function)
        .advise("write timestampdiff(UNIT, start, end) for whole units, or datediff(end, start)");
  }
  quote_word(unit);
}

}  // namespace

Node TreeBuilder::build(P::ExpressionContext* ctx) {
  auto* first = ctx->operand();
  if (ctx->children.size() == 1 && first->prefixes.empty()) return build(first);

  ExpressionStack stack;
  const auto push = [&](P::OperandContext* operand) {
    for (auto* prefix : operand->prefixes) stack.push_prefix(operator_of(kPrefixes, token(prefix)));
    stack.push_operand(build(operand));
  };
  push(first);
  for (auto* operation : ctx->operation()) {
    if (operation->op->getType() == P::COLONS) {
      Node& operand = stack.last_operand();
      const Span whole = cover(operand.span, span(operation));
      operand = make(Kind::kCast, whole, "cast", std::move(operand), build(operation->type()));
      continue;
    }
    Operator op = operator_of(kOperations, token(operation->op));
    op.negated = (operation->negated != nullptr) != (operation->op->getType() == P::DISTINCT);
    op.all = operation->all != nullptr;
    if (auto* operand = operation->operand()) {
      stack.push_infix(op);
      push(operand);
    } else {
      stack.push_postfix(op);
    }
  }
  return stack.finish();
}

// The operand without its prefixes.
Node TreeBuilder::build(P::OperandContext* ctx) {
  if (auto* literal = ctx->literal) {
    if (literal->getType() == P::STAR) return {Kind::kStar, span(literal)};
    if (literal->getType() == P::PARAMETER) {
      return {Kind::kParameter, span(literal), tokens_.parameter_at.at(span(literal).begin)};
    }
    return make_literal(token(literal));
  }
  if (!ctx->strings.empty()) {
    Node string(Kind::kString, cover(span(ctx->strings.front()), span(ctx->strings.back())));
    for (auto* part : ctx->strings) string.text += decode_string(span(part));
    return string;
  }
  if (auto* reference = ctx->reference()) return build(reference);
  if (auto* group = ctx->group()) return build(group);
  if (auto* choice = ctx->caseExpression()) return build(choice);
  return build(ctx->interval());
}

Node TreeBuilder::column(P::PathContext* ctx) { return node(Kind::kColumn, ctx, ctx->name()); }

Node TreeBuilder::build(P::ReferenceContext* ctx) {
  const Span first = span(ctx->start);
  if (auto* arguments = ctx->call()) {
    return call(absl::AsciiStrToLower(decode_name(first)), arguments, span(ctx));
  }
  if (auto* value = ctx->STRING()) {
    return make(Kind::kTypedLiteral, span(ctx), decode_string(span(value)),
                Node(Kind::kType, first, absl::AsciiStrToLower(first.text())));
  }
  if (absl::EqualsIgnoreCase(span(ctx).text(), "grouping__id")) {  // Hive's spelling.
    return make(Kind::kCall, first, "grouping_id", Node(Kind::kArguments, first));
  }
  Node reference = node(Kind::kColumn, ctx, ctx->name());
  if (auto* star = ctx->STAR(0)) {
    if (star->getSymbol() != ctx->stop) {
      throw Diagnostic(ErrorKind::kSyntax, span(star), "a name cannot go on after *");
    }
    reference.kind = Kind::kStar;
  } else if (ctx->start == ctx->stop && ctx->start->getType() == P::DOUBLE_QUOTED) {
    return make(Kind::kDoubleQuoted, first, "", std::move(reference),
                Node(Kind::kString, first, decode_string(first)));
  }
  return reference;
}

Node TreeBuilder::build(P::GroupContext* ctx) {
  Node content =
      ctx->keywordQuery() ? build(ctx->keywordQuery()) : node(Kind::kRow, ctx, ctx->expressions());
  if (content.kind == Kind::kRow && content.children.size() == 1) {
    content = Node(std::move(content.children.front()));
  }
  if (auto* tail = ctx->queryTail()) content = continue_query(std::move(content), tail);
  // In `x IN ((1, 2))` the row is one item of a list.
  if (content.kind == Kind::kRow && content.has(Flag::kParenthesized)) {
    content = make(Kind::kRow, span(ctx), "", std::move(content));
  }
  content.span = span(ctx);
  content.set(Flag::kParenthesized);
  return content;
}

Node TreeBuilder::build(P::CaseExpressionContext* ctx) {
  Node choice = node(ctx->subject ? Kind::kSimpleCase : Kind::kCase, ctx, ctx->subject, ctx->arms);
  choice.add(ctx->otherwise ? build(ctx->otherwise) : Node(Kind::kNull, span(ctx->stop)));
  return choice;
}

Node TreeBuilder::build(P::IntervalContext* ctx) {
  if (ctx->start == ctx->stop) return make(Kind::kColumn, span(ctx), "", name(ctx));
  const auto unit = [&](antlr4::tree::TerminalNode* word) {
    return Node(Kind::kName, span(word), std::string(span(word).text()));
  };
  Node interval = node(Kind::kInterval, ctx, ctx->group());
  if (auto* text = ctx->STRING()) interval.add(make_literal(token(text->getSymbol())));
  if (auto* count = ctx->plainName())
    interval.add(make(Kind::kColumn, span(count), "", name(count)));
  for (auto* part : ctx->intervalPart()) {
    Node count(Kind::kString, span(part->value), value_of(part->value));
    if (part->DASH()) {
      count.text = count.text.starts_with('-') ? count.text.substr(1) : "-" + count.text;
    }
    interval.add(std::move(count));
    interval.add(unit(part->TIME_UNIT()));
  }
  if (auto* last = ctx->TIME_UNIT()) interval.add(unit(last));
  return interval;
}

Node TreeBuilder::build(P::TypeContext* ctx) {
  Node type(Kind::kType, span(ctx), absl::AsciiStrToLower(span(ctx->start).text()));
  if (ctx->PRECISION()) type.text += " precision";
  for (auto* unit : ctx->TIME_UNIT()) {
    type.text += unit == ctx->TIME_UNIT(0) ? " " : " to ";
    type.text += syntax::find_time_unit(span(unit).text())->name;
  }
  for (auto* number : ctx->NUMBER()) type.add(make_literal(token(number->getSymbol())));
  return type;
}

// Brings the forms with keywords between arguments into that of a plain call.
Node TreeBuilder::arguments(std::string& function, P::CallContext* ctx) {
  if (auto* query = ctx->keywordQuery()) return node(Kind::kArguments, ctx, query);
  Node list = node(Kind::kArguments, ctx, ctx->expression());
  std::vector<Node>& args = list.children;

  const auto keyword = std::ranges::find_if(
      ctx->separators, [](antlr4::Token* separator) { return separator->getType() != P::COMMA; });
  const bool names_side = ctx->BOTH() || ctx->LEADING() || ctx->TRAILING();
  antlr4::Token* special = keyword != ctx->separators.end() ? *keyword : ctx->bareFrom;
  if (special == nullptr && names_side) special = ctx->modifier;

  if (function == "trim") {
    if (ctx->LEADING()) function = "ltrim";
    if (ctx->TRAILING()) function = "rtrim";
  } else if (function == "extract" && special && args.size() == 2) {
    function = "date_part";
    quote_word(args[0]);
  } else if (function == "overlay" && special && special->getType() == P::PLACING) {
    return list;
  } else if (special &&
             (names_side || special->getType() == P::PLACING || !function.starts_with("substr"))) {
    throw Diagnostic(ErrorKind::kSyntax, span(special), "unexpected '{}' in the arguments of {}",
                     span(special).text(), function);
  } else if (special && special->getType() == P::FOR) {
    args.insert(args.begin() + 1, Node(Kind::kNumber, span(special), "1"));
  } else if (function == "position" && args.size() == 1 && args[0].kind == Kind::kIn) {
    args = std::vector<Node>(std::move(args[0].children));
  } else if (args.size() == 3 && std::ranges::contains(kUnitFunctions, function)) {
    read_unit(function, args[0]);
  }
  return list;
}

Node TreeBuilder::call(std::string function, P::CallContext* ctx, Span whole) {
  Node list = arguments(function, ctx);
  auto* tail = ctx->queryTail();
  const bool is_alone = list.children.size() == 1;
  const bool takes_query = function == "exists" || function == "any" || function == "some";
  if (tail && is_alone && takes_query) {
    list = make(Kind::kArguments, list.span, "", continue_query(std::move(list.children[0]), tail));
    tail = nullptr;
  }
  if (tail && tail->children.size() > (tail->orderBy() ? 1U : 0U)) {
    throw Diagnostic(ErrorKind::kSyntax, span(tail), "only ORDER BY may follow the arguments of {}",
                     function);
  }

  const bool is_cast = function == "cast" || function == "try_cast";
  if (is_cast || ctx->type() || function == "exists") {
    const bool is_bare = is_alone && !ctx->modifier && (!tail || tail->children.empty()) &&
                         !ctx->WITHIN() && !ctx->FILTER() && !ctx->OVER() && !ctx->nulls(0);
    if (is_bare && is_cast && ctx->type()) {
      return make(Kind::kCast, whole, function, std::move(list.children[0]), build(ctx->type()));
    }
    if (is_bare && !is_cast && !ctx->type() && list[0].kind == Kind::kQuery) {
      return make(Kind::kExists, whole, "", std::move(list.children[0]));
    }
    throw Diagnostic(ErrorKind::kSyntax, whole, "expected {}",
                     function == "exists" ? "EXISTS (query)" : "CAST(value AS type)");
  }

  Node call = make(Kind::kCall, whole, std::move(function), std::move(list));
  call.set(Flag::kDistinct, ctx->DISTINCT() != nullptr);
  for (auto* nulls : ctx->nulls()) call.set(Flag::kIgnoreNulls, nulls->IGNORE() != nullptr);
  if (tail) add(call, tail->orderBy());
  if (auto* order = ctx->orderBy()) {
    if (call.find(Kind::kOrderBy)) {
      throw Diagnostic(ErrorKind::kSyntax, span(order), "this call has an ORDER BY already");
    }
    add(call, order);
  }
  add(call, ctx->where());
  add(call, ctx->window());
  return call;
}

Node TreeBuilder::build(P::WindowContext* ctx) {
  Node window(Kind::kWindow, span(ctx));
  if (auto* base = ctx->name()) window.text = name(base).text;
  if (auto* base = ctx->plainName()) window.text = name(base).text;
  if (auto* keys = ctx->expressions()) window.add(node(Kind::kDistributeBy, keys, keys));
  add(window, ctx->orderBy());
  if (auto* sort = ctx->sortBy()) window.add(node(Kind::kOrderBy, sort, sort->sortKey()));
  if (ctx->unit) {
    Node frame(Kind::kFrame, cover(span(ctx->unit), span(ctx->frameBound().back())),
               ctx->ROWS() ? "rows" : "range");
    add(frame, ctx->frameBound());
    if (frame.children.size() == 1) frame.add({Kind::kCurrentRow, frame.span});
    window.add(std::move(frame));
  }
  return window;
}

Node TreeBuilder::build(P::FrameBoundContext* ctx) {
  if (ctx->CURRENT()) return {Kind::kCurrentRow, span(ctx)};
  Node bound(ctx->PRECEDING() ? Kind::kPreceding : Kind::kFollowing, span(ctx));
  if (!absl::EqualsIgnoreCase(span(ctx->expression()).text(), "unbounded")) {
    add(bound, ctx->expression());
  }
  return bound;
}

}  // namespace sqlc::parser
