#include <absl/strings/ascii.h>

#include <optional>

#include "frontend/parser/tree_builder.h"

namespace sqlc::parser {
namespace {

using syntax::Flag;
using syntax::Kind;
using syntax::Node;

Node combine(Kind kind, bool all, Node left, Node right) {
  const Span whole{left.span.source, left.span.begin, right.span.end};
  // A chain of unions stays flat, however long it is.
  if (kind != Kind::kUnion || left.kind != kind || left.has(Flag::kAll) != all) {
    left = make(kind, whole, "", std::move(left));
    left.set(Flag::kAll, all);
  }
  left.span = whole;
  left.add(std::move(right));
  return left;
}

void set_direction(Node& key, SqlParser::DirectionContext* ctx) {
  const bool descending = ctx->DESC() != nullptr;
  key.set(Flag::kDescending, descending);
  key.set(Flag::kNullsFirst, ctx->NULLS() ? ctx->FIRST() != nullptr : !descending);
}

std::string join_type(SqlParser::JoinContext* ctx) {
  std::string side = ctx->RIGHT() ? "right" : "left";
  if (ctx->SEMI()) return side + " semi";
  if (ctx->ANTI()) return side + " anti";
  if (ctx->LEFT() || ctx->RIGHT()) return side;
  return ctx->FULL() ? "full" : "inner";
}

}  // namespace

Node TreeBuilder::build(P::QueryContext* ctx) {
  if (auto* query = ctx->keywordQuery()) return build(query);
  return finish_query(build(ctx->query()), ctx->queryTail(), span(ctx));
}

Node TreeBuilder::build(P::KeywordQueryContext* ctx) {
  if (auto* select = ctx->select()) return finish_query(build(select), ctx->queryTail(), span(ctx));
  if (auto* values = ctx->values()) return finish_query(build(values), ctx->queryTail(), span(ctx));
  if (auto* insert = ctx->insert()) {
    throw Diagnostic(ErrorKind::kSyntax, span(insert), "INSERT cannot stand within a statement");
  }
  Node query = finish_query(build(ctx->queryTerm()), ctx->queryTail(), span(ctx));
  add(query, ctx->with());
  return query;
}

Node TreeBuilder::build(P::QueryTermContext* ctx) {
  if (auto* select = ctx->select()) return build(select);
  if (auto* values = ctx->values()) return build(values);
  return build(ctx->query());
}

Node TreeBuilder::build(P::WithContext* ctx) {
  Node with(Kind::kWith, span(ctx));
  with.set(Flag::kRecursive, ctx->RECURSIVE() != nullptr);
  for (auto* definition : ctx->cte()) {
    Node cte = node(Kind::kCte, definition->name(), definition->query(), definition->names());
    cte.text = name(definition->name()).text;
    with.add(std::move(cte));
  }
  return with;
}

// INTERSECT binds more tightly than UNION and EXCEPT.
Node TreeBuilder::set_operations(Node first, P::QueryTailContext* tail) {
  Node term = std::move(first);
  Node left;
  P::SetOperationContext* pending = nullptr;
  const auto reduce = [&] {
    if (pending == nullptr) return std::move(term);
    const Kind kind = pending->UNION() ? Kind::kUnion : Kind::kExcept;
    return combine(kind, pending->ALL() != nullptr, std::move(left), std::move(term));
  };
  for (auto* operation : tail->setOperation()) {
    Node next = build(operation->queryTerm());
    if (operation->INTERSECT()) {
      term =
          combine(Kind::kIntersect, operation->ALL() != nullptr, std::move(term), std::move(next));
    } else {
      left = reduce();
      pending = operation;
      term = std::move(next);
    }
  }
  return reduce();
}

Node TreeBuilder::finish_query(Node first, P::QueryTailContext* tail, Span whole) {
  Node query = make(Kind::kQuery, whole, "", set_operations(std::move(first), tail));
  add(query, tail->orderBy());
  if (auto* keys = tail->cluster ? tail->cluster : tail->distribute) {
    query.add(node(Kind::kDistributeBy, keys, keys));
  }
  if (tail->cluster) {
    Node sort(Kind::kSortBy, span(tail->cluster));
    for (auto* key : tail->cluster->expression()) {
      sort.add(node(Kind::kSortKey, key, key));
      sort.children.back().set(Flag::kNullsFirst);
    }
    query.add(std::move(sort));
  }
  add(query, tail->sortBy());
  if (auto* limit = tail->limit(); limit && limit->FETCH()) {
    auto* count = limit->NUMBER();
    query.add(make(
        Kind::kLimit, span(limit), "",
        count ? make_literal(token(count->getSymbol())) : Node(Kind::kNumber, span(limit), "1")));
  } else if (limit && !limit->ALL()) {
    // Hive and Doris write the offset before the count.
    const std::vector<P::ExpressionContext*> numbers = limit->expressions()->expression();
    if (numbers.size() > (tail->offset() ? 1U : 2U)) {
      throw Diagnostic(ErrorKind::kSyntax, span(limit), "expected LIMIT [offset,] count");
    }
    query.add(node(Kind::kLimit, limit, numbers.back()));
    if (numbers.size() == 2) query.add(node(Kind::kOffset, limit, numbers.front()));
  }
  if (auto* offset = tail->offset()) query.add(node(Kind::kOffset, offset, offset->expression()));
  return query;
}

Node TreeBuilder::continue_query(Node first, P::QueryTailContext* tail) {
  if (tail->children.empty()) return first;
  if (first.kind != Kind::kQuery) {
    throw Diagnostic(ErrorKind::kSyntax, span(tail->start), "'{}' must follow a query",
                     span(tail->start).text());
  }
  const Span whole = cover(first.span, span(tail));
  return finish_query(std::move(first), tail, whole);
}

Node TreeBuilder::build(P::ValuesContext* ctx) {
  Node values(Kind::kValues, span(ctx));
  for (auto* row : ctx->row()) {
    if (auto* run = row->LITERAL_ROWS()) {
      for (Node& literals : tokens_.literal_rows[span(run).begin]) values.add(std::move(literals));
    }
    add(values, row->expression());
  }
  add(values, ctx->tableAlias());
  return values;
}

void TreeBuilder::add_hints(Node& node, antlr4::Token* keyword) const {
  const auto found = tokens_.hints_after.find(span(keyword).begin);
  if (found == tokens_.hints_after.end()) return;
  for (const Span hint : found->second) node.add({Kind::kHint, hint});
}

Node TreeBuilder::build(P::SelectContext* ctx) {
  Node select = make(Kind::kSelect, span(ctx), "", node(Kind::kItems, ctx, ctx->selectItem()));
  select.set(Flag::kDistinct, ctx->DISTINCT() != nullptr);
  add_hints(select, ctx->start);
  if (auto* tables = ctx->tables()) {
    Node from(Kind::kFrom, span(tables));
    for (Node& relation : relations(tables)) from.add(std::move(relation));
    select.add(std::move(from));
  }
  add(select, ctx->where());
  add(select, ctx->groupBy());
  if (ctx->having) select.add(node(Kind::kHaving, ctx->having, ctx->having));
  if (auto* list = ctx->windows()) {
    Node windows(Kind::kWindows, span(list));
    for (auto* window : list->namedWindow()) {
      windows.add(make(Kind::kNamedWindow, span(window->name()), name(window->name()).text,
                       build(window->window())));
    }
    select.add(std::move(windows));
  }
  if (auto* qualify = ctx->qualify()) {
    select.add(node(Kind::kQualify, qualify, qualify->expression()));
  }
  return select;
}

Node TreeBuilder::build(P::SelectItemContext* ctx) {
  Node item = node(Kind::kItem, ctx, ctx->expression(), ctx->alias());
  const bool is_star = item[0].kind == Kind::kStar;
  if (is_star && ctx->alias()) {
    throw Diagnostic(ErrorKind::kSyntax, span(ctx->alias()), "expected FROM: * takes no alias");
  }
  if (const auto paths = ctx->path(); !paths.empty()) {
    if (!is_star) throw Diagnostic(ErrorKind::kSyntax, item[0].span, "only * can exclude columns");
    Node excluded(Kind::kExcluded, span(ctx));
    for (auto* path : paths) excluded.add(column(path));
    item.add(std::move(excluded));
  }
  return item;
}

Node TreeBuilder::build(P::WhereContext* ctx) { return node(Kind::kWhere, ctx, ctx->expression()); }

Node TreeBuilder::build(P::GroupByContext* ctx) {
  Node group_by(Kind::kGroupBy, span(ctx));
  group_by.set(Flag::kAll, ctx->ALL() != nullptr);
  if (ctx->WITH()) {
    group_by.add(node(ctx->CUBE() ? Kind::kCube : Kind::kRollup, ctx, ctx->groupingElement()));
  } else if (auto* sets = ctx->groupingSets()) {
    group_by.add(node(Kind::kKeys, ctx, ctx->groupingElement()));
    group_by.add(build(sets));
  } else {
    add(group_by, ctx->groupingElement());
  }
  return group_by;
}

Node TreeBuilder::build(P::GroupingElementContext* ctx) {
  if (auto* sets = ctx->groupingSets()) return build(sets);
  Node element = build(ctx->expression());
  if (element.kind != Kind::kCall || element.children.size() > 1 ||
      (element.text != "rollup" && element.text != "cube")) {
    return element;
  }
  Node sets = std::move(element.children.front());
  sets.kind = element.text == "cube" ? Kind::kCube : Kind::kRollup;
  sets.span = element.span;
  return sets;
}

Node TreeBuilder::build(P::GroupingSetsContext* ctx) {
  return node(Kind::kGroupingSets, ctx, ctx->groupingElement());
}

Node TreeBuilder::build(P::OrderByContext* ctx) {
  if (!ctx->ALL()) return node(Kind::kOrderBy, ctx, ctx->sortKey());
  Node all(Kind::kSortKey, span(ctx->ALL()));
  set_direction(all, ctx->direction());
  return make(Kind::kOrderBy, span(ctx), "", std::move(all));
}

Node TreeBuilder::build(P::SortByContext* ctx) { return node(Kind::kSortBy, ctx, ctx->sortKey()); }

Node TreeBuilder::build(P::SortKeyContext* ctx) {
  Node key = node(Kind::kSortKey, ctx, ctx->expression());
  set_direction(key, ctx->direction());
  return key;
}

// In Spark a join takes all that precedes it, across commas. Where that gives the same rows and
// columns, it takes only what follows the comma, which is the tree that Doris's hints mean.
std::vector<Node> TreeBuilder::relations(P::TablesContext* ctx) {
  const auto minds_earlier_relations = [&](P::JoinContext* join) {
    const std::string type = join_type(join);
    return type == "full" || type.starts_with("right") || join->NATURAL() || join->names();
  };
  std::vector<Node> relations;
  for (auto* item : ctx->joinedTable()) {
    const std::vector<P::JoinContext*> joins = item->join();
    relations.push_back(build(item->table()));
    if (std::ranges::any_of(joins, minds_earlier_relations)) {
      Node all = cross_join(std::exchange(relations, {}));
      relations.push_back(std::move(all));
    }
    for (auto* next : joins) relations.back() = join(std::move(relations.back()), next);
  }
  return relations;
}

Node TreeBuilder::cross_join(std::vector<Node> relations) {
  Node tree = std::move(relations.front());
  for (Node& next : std::span(relations).subspan(1)) {
    const Span place = next.span;
    tree = make(Kind::kJoin, place, "inner", std::move(tree), std::move(next));
  }
  return tree;
}

Node TreeBuilder::join(Node left, P::JoinContext* ctx) {
  Node join = make(Kind::kJoin, span(ctx), join_type(ctx), std::move(left), build(ctx->table()));
  if (auto* on = ctx->expression()) join.add(node(Kind::kOn, on, on));
  add(join, ctx->names());
  if (ctx->NATURAL() && join.children.size() > 2) {
    throw Diagnostic(ErrorKind::kSyntax, join[2].span, "a NATURAL join takes no ON or USING");
  }
  join.set(Flag::kNatural, ctx->NATURAL() != nullptr);
  add_hints(join, ctx->JOIN()->getSymbol());
  return join;
}

Node TreeBuilder::table(P::PathContext* path, P::TableAliasContext* alias) {
  return node(Kind::kTable, path, path, alias);
}

Node TreeBuilder::build(P::TableContext* ctx) {
  if (auto* values = ctx->values()) {
    return make(Kind::kDerived, span(ctx), "", make(Kind::kQuery, span(ctx), "", build(values)));
  }
  if (auto* file = ctx->STRING()) {
    Node relation = node(Kind::kFile, ctx, ctx->tableAlias());
    relation.text = decode_string(span(file));
    return relation;
  }
  auto* path = ctx->path();
  if (path == nullptr) return parenthesized_table(ctx);
  if (ctx->arguments == nullptr) return table(path, ctx->tableAlias());
  Node function = make(Kind::kTableFunction, span(path), absl::AsciiStrToLower(span(path).text()),
                       node(Kind::kArguments, ctx, ctx->expressions()));
  add(function, ctx->tableAlias());
  return function;
}

Node TreeBuilder::parenthesized_table(P::TableContext* ctx) {
  Node relation;
  if (auto* query = ctx->keywordQuery()) {
    relation = node(Kind::kDerived, ctx, query);
  } else {
    relation = cross_join(relations(ctx->tables()));
    if (relation.kind == Kind::kDerived && relation.children.size() == 1) {
      relation = make(Kind::kDerived, span(ctx), "",
                      continue_query(std::move(relation.children.front()), ctx->queryTail()));
    } else {
      relation = continue_query(std::move(relation), ctx->queryTail());
    }
  }
  if (ctx->tableAlias() && (relation.kind == Kind::kJoin || relation.find(Kind::kAlias))) {
    // An alias makes one relation of what is inside, as `SELECT *` does.
    const Span whole = span(ctx);
    Node items =
        make(Kind::kItems, whole, "", make(Kind::kItem, whole, "", Node(Kind::kStar, whole)));
    Node select = make(Kind::kSelect, whole, "", std::move(items),
                       make(Kind::kFrom, whole, "", std::move(relation)));
    relation = make(Kind::kDerived, whole, "", make(Kind::kQuery, whole, "", std::move(select)));
  }
  add(relation, ctx->tableAlias());
  relation.set(Flag::kLateral, ctx->LATERAL() != nullptr);
  return relation;
}

Node TreeBuilder::build(P::TableAliasContext* ctx) {
  Node alias = build(ctx->alias());
  add(alias, ctx->names());
  return alias;
}

Node TreeBuilder::build(P::AliasContext* ctx) {
  return {Kind::kAlias, span(ctx->stop), decode_name(span(ctx->stop))};
}

Node TreeBuilder::build(P::PathContext* ctx) { return node(Kind::kPath, ctx, ctx->name()); }

Node TreeBuilder::build(P::NamesContext* ctx) { return node(Kind::kNames, ctx, ctx->label()); }

}  // namespace sqlc::parser
