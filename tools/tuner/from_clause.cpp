#include "tools/tuner/from_clause.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "optimizer/rewrites/editing.h"

namespace sqlc::tuner {
namespace {

using joins::LeafSet;
using syntax::Flag;
using syntax::Kind;
using syntax::Node;

// A table's own span ends before its alias.
uint32_t end_of(const Node& node) {
  uint32_t end = node.span.end;
  for (const Node& child : node.children) end = std::max(end, end_of(child));
  return end;
}

bool holds_query(const Node& node) {
  return node.kind == Kind::kQuery || std::ranges::any_of(node.children, holds_query);
}

size_t question_marks_in(const Node* node) {
  if (node == nullptr) return 0;
  size_t count = node->kind == Kind::kParameter && node->span.text().contains('?') ? 1 : 0;
  for (const Node& child : node->children) count += question_marks_in(&child);
  return count;
}

}  // namespace

// The columns of the blocks around are bound first, and so have the smaller numbers.
bool reads_outside(const BoundText& statement, const logical::BlockInfo& block, Span part) {
  auto first_own = static_cast<ColumnId>(statement.query.columns.size());
  for (const logical::RelationInfo& relation : block.relations) {
    for (const logical::OutputColumn& column : relation.columns)
      first_own = std::min(first_own, column.id);
  }
  return std::ranges::any_of(statement.name_uses, [&](const NameUse& use) {
    return use.column < first_own && covers(part, use.span);
  });
}

FromClause::FromClause(const BoundText& statement, const logical::BlockInfo& block, SelectText text)
    : block(block),
      text(text),
      from(text.select->find(Kind::kFrom)),
      where(text.select->find(Kind::kWhere)),
      statement_(statement) {
  for (size_t relation = 0; relation < block.relations.size(); ++relation) {
    for (size_t index = 0; const auto& [name, id] : block.relations[relation].columns) {
      columns_.emplace(id, Column{relation, index++});
      ++name_counts_[absl::AsciiStrToLower(name)];
    }
  }
  find_uses();
  for (const Node& item : from->children) read_relation(item);
  // A subquery's columns keep their identities, so its own text seems to use them too.
  std::erase_if(uses, [&](const Use& use) {
    return std::ranges::any_of(relations,
                               [&](const Relation& each) { return covers(each.span, use.span); });
  });
  if (where != nullptr) read_conjuncts((*where)[0], {.in_where = true});
  check_select_list();
  check_for_chance();
  if (question_marks_in(from) + question_marks_in(where) > 1)
    obstacle = "? parameters, which go by their order; :name ones can move";
}

bool FromClause::is_unambiguous(Column column) const {
  return name_counts_.at(absl::AsciiStrToLower((*this)[column].name)) == 1;
}

void FromClause::find_uses() {
  const Span whole{text.select->span.source, text.select->span.begin, text.end};
  for (const auto& [span, id] : statement_.name_uses) {
    const auto column = columns_.find(id);
    if (column != columns_.end() && covers(whole, span)) uses.push_back({span, column->second});
  }
  const auto start = [](const Use& use) { return use.span.begin; };
  std::ranges::sort(uses, {}, start);
  uses.erase(std::ranges::unique(uses, {}, start).begin(), uses.end());
}

void FromClause::read_relation(const Node& node) {
  if (node.kind == Kind::kJoin) return read_join(node);
  if (node.has(Flag::kLateral)) obstacle = "LATERAL";
  const Span span{node.span.source, node.span.begin, end_of(node)};
  if (node.kind != Kind::kDerived && node.find(Kind::kAlias) != nullptr &&
      std::ranges::count(span.text(), ')') > std::ranges::count(span.text(), '(')) {
    obstacle = "a table in parentheses";
  }
  relations.push_back({span});
}

void FromClause::read_join(const Node& join) {
  const size_t first = relations.size();
  read_relation(join[0]);
  const size_t split = relations.size();
  read_relation(join[1]);
  if (join.has(Flag::kNatural)) obstacle = "a NATURAL join";
  if (join.text == "full") obstacle = "a FULL join";

  Condition model;
  const bool is_right = join.text.starts_with("right");
  if (join.text != "inner") {
    const size_t weak = is_right ? first : split;
    if (join[is_right ? 0 : 1].kind == Kind::kJoin) obstacle = "an outer join of a join";
    relations[weak].weak_in = &join;
    relations[weak].is_hidden = join.text.ends_with("semi") || join.text.ends_with("anti");
    model.in_join_of = weak;
  }
  if (const Node* on = join.find(Kind::kOn)) read_conjuncts((*on)[0], model);
  if (const Node* names = join.find(Kind::kNames)) {
    if (is_right) obstacle = "USING in a RIGHT join";
    read_using(*names, first, split, model);
  }
}

// Of the columns that earlier joins have merged, the first stands for all.
void FromClause::read_using(const Node& names, size_t first, size_t split, Condition model) {
  has_using_ = true;
  for (const Node& name : names.children) {
    const auto find_from = [&](size_t relation) {
      for (; relation < relations.size(); ++relation) {
        if (relations[relation].is_hidden && relation != model.in_join_of) continue;
        for (size_t index = 0; index < block.relations[relation].columns.size(); ++index) {
          if (absl::EqualsIgnoreCase((*this)[{relation, index}].name, name.text))
            return Column{relation, index};
        }
      }
      return Column{first, 0};  // The binder has found it, so this is not reached.
    };
    const Column left = find_from(first);
    const Column right = find_from(split);
    model.equated = {left, right};
    model.reads = LeafSet::of(left.relation) | LeafSet::of(right.relation);
    conditions.push_back(model);
  }
}

void FromClause::read_conjuncts(const Node& node, Condition model) {
  if (node.kind == Kind::kOperator && node.text == "and") {
    for (const Node& part : node.children) read_conjuncts(part, model);
    return;
  }
  model.node = &node;
  model.has_subquery = holds_query(node);
  model.is_correlated = reads_outside(statement_, block, node.span);
  for (const Use& use : uses) {
    if (covers(node.span, use.span)) model.reads |= LeafSet::of(use.column.relation);
  }
  if (node.kind == Kind::kOperator && node.text == "=") {
    const std::optional<Column> left = column_of(node[0]);
    const std::optional<Column> right = column_of(node[1]);
    if (left && right) model.equated = {*left, *right};
  }
  conditions.push_back(std::move(model));
}

std::optional<FromClause::Column> FromClause::column_of(const Node& node) const {
  const auto use =
      std::ranges::find(uses, node.span.begin, [](const Use& each) { return each.span.begin; });
  if (node.kind != Kind::kColumn || use == uses.end()) return std::nullopt;
  return use->column;
}

void FromClause::check_select_list() {
  for (const Node& item : (*text.select)[0].children) {
    // A subquery would have to rename such a column, and Spark names the expression after it.
    const auto is_renamed = [&](const Use& use) {
      return covers(item.span, use.span) && !is_unambiguous(use.column);
    };
    const Node& uncast = item[0].kind == Kind::kCast ? item[0][0] : item[0];
    if (uncast.kind != Kind::kColumn && item.find(Kind::kAlias) == nullptr && !text.is_in_exists &&
        std::ranges::any_of(uses, is_renamed)) {
      obstacle = "an expression without an alias, over a name that two tables have";
    }
    if (item[0].kind != Kind::kStar || text.is_in_exists) continue;
    if (item.find(Kind::kExcluded) != nullptr) obstacle = "* EXCEPT";
    if (has_using_ && item[0].children.empty()) obstacle = "* over USING";
  }
}

// A random condition must see the rows that it was written for.
void FromClause::check_for_chance() {
  const Span clauses{from->span.source, from->span.begin,
                     (where != nullptr ? where : from)->span.end};
  const auto is_random = [&](const Expr& expr) {
    return expr.kind == ExprKind::kCall && !expr.function().deterministic &&
           covers(clauses, expr.span) && std::ranges::none_of(relations, [&](const Relation& each) {
             return covers(each.span, expr.span);
           });
  };
  rewrites::any_operator(*statement_.query.root, [&](const logical::Node& node) {
    logical::for_each_expr(node, [&](const ExprPtr& expr) {
      if (any_node(*expr, is_random)) obstacle = "a random condition";
    });
    return false;
  });
}

}  // namespace sqlc::tuner
