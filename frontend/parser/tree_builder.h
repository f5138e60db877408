#pragma once

#include <SqlParser.h>

#include <string>
#include <utility>
#include <vector>

#include "frontend/parser/tokenizer.h"
#include "frontend/syntax/tree.h"
#include "runtime/base/diagnostic.h"

namespace sqlc::parser {

// Turns ANTLR's parse tree into the syntax tree.
class TreeBuilder {
 public:
  using P = SqlParser;
  using Node = syntax::Node;
  using Kind = syntax::Kind;

  explicit TreeBuilder(Tokens& tokens) : tokens_(tokens) {}

  Node build(P::StatementContext* ctx);

 private:
  // build_statements.cpp
  Node build(P::ExplainContext* ctx);
  Node build(P::CreateContext* ctx);
  Node build(P::ColumnDefinitionContext* ctx);
  Node build(P::DropContext* ctx);
  Node build(P::InsertContext* ctx);
  Node build(P::DeletionContext* ctx);
  Node build(P::UpdateContext* ctx);
  Node build(P::AssignmentContext* ctx);
  Node build(P::CacheContext* ctx);
  Node build(P::CopyContext* ctx);
  Node build(P::CopyOptionContext* ctx);
  Node build(P::SettingContext* ctx);
  Node build(P::AnalyzeContext* ctx);
  Node build(P::ShowContext* ctx);
  void add_option(Node& table, P::TableOptionContext* ctx);
  std::string value_of(antlr4::Token* token) const;

  // build_queries.cpp
  Node build(P::QueryContext* ctx);
  Node build(P::KeywordQueryContext* ctx);
  Node build(P::QueryTermContext* ctx);
  Node build(P::WithContext* ctx);
  Node build(P::ValuesContext* ctx);
  Node build(P::SelectContext* ctx);
  Node build(P::SelectItemContext* ctx);
  Node build(P::WhereContext* ctx);
  Node build(P::GroupByContext* ctx);
  Node build(P::GroupingElementContext* ctx);
  Node build(P::GroupingSetsContext* ctx);
  Node build(P::OrderByContext* ctx);
  Node build(P::SortByContext* ctx);
  Node build(P::SortKeyContext* ctx);
  Node build(P::TableContext* ctx);
  Node build(P::TableAliasContext* ctx);
  Node build(P::AliasContext* ctx);
  Node build(P::PathContext* ctx);
  Node build(P::NamesContext* ctx);
  Node build(P::NameContext* ctx) { return name(ctx); }
  Node build(P::LabelContext* ctx) { return name(ctx); }
  Node parenthesized_table(P::TableContext* ctx);
  std::vector<Node> relations(P::TablesContext* ctx);
  static Node cross_join(std::vector<Node> relations);
  Node join(Node left, P::JoinContext* ctx);
  Node set_operations(Node first, P::QueryTailContext* tail);
  // The Query that starts with `first` and goes on with `tail`.
  Node finish_query(Node first, P::QueryTailContext* tail, Span whole);
  // The same where `first` was read as something else, and must be a Query if there is a tail.
  Node continue_query(Node first, P::QueryTailContext* tail);
  Node table(P::PathContext* path, P::TableAliasContext* alias);
  void add_hints(Node& node, antlr4::Token* keyword) const;

  // build_expressions.cpp
  Node build(P::ExpressionContext* ctx);
  Node build(P::OperandContext* ctx);
  Node build(P::ReferenceContext* ctx);
  Node build(P::GroupContext* ctx);
  Node build(P::CaseExpressionContext* ctx);
  Node build(P::IntervalContext* ctx);
  Node build(P::TypeContext* ctx);
  Node build(P::WindowContext* ctx);
  Node build(P::FrameBoundContext* ctx);
  Node call(std::string function, P::CallContext* ctx, Span whole);
  Node arguments(std::string& function, P::CallContext* ctx);
  Node column(P::PathContext* ctx);

  const Token& token(antlr4::Token* token) const { return tokens_.tokens[token->getTokenIndex()]; }
  Span span(antlr4::Token* at) const { return token(at).span; }
  Span span(antlr4::tree::TerminalNode* at) const { return span(at->getSymbol()); }
  Span span(antlr4::ParserRuleContext* ctx) const {
    return cover(span(ctx->start), span(ctx->stop));
  }
  static Span cover(Span first, Span last) { return {first.source, first.begin, last.end}; }

  Node name(antlr4::ParserRuleContext* ctx) const {
    return {Kind::kName, span(ctx), decode_name(span(ctx))};
  }

  // Adds the nodes for a context that may be absent, or for a list of them.
  template <typename Context>
  void add(Node& parent, Context* ctx) {
    if (ctx != nullptr) parent.add(build(ctx));
  }
  template <typename Context>
  void add(Node& parent, const std::vector<Context*>& list) {
    for (Context* ctx : list) parent.add(build(ctx));
  }
  void add(Node& parent, P::ExpressionsContext* ctx) {
    if (ctx != nullptr) add(parent, ctx->expression());
  }

  // A node that spans `ctx`, with a child for each of the parts that is present.
  template <typename... Parts>
  Node node(Kind kind, antlr4::ParserRuleContext* ctx, const Parts&... parts) {
    Node result(kind, span(ctx));
    (add(result, parts), ...);
    return result;
  }

  Tokens& tokens_;
};

}  // namespace sqlc::parser
