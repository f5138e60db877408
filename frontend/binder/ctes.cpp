#include "frontend/binder/ctes.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <ranges>

#include "frontend/binder/queries.h"
#include "frontend/binder/set_operations.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

// Whether a table of that name is read anywhere below the node, and no other CTE hides it there.
bool reads_table(const Node& node, std::string_view name) {
  const auto is_named = [&](const Node& named) { return absl::EqualsIgnoreCase(named.text, name); };
  if (node.kind == Kind::kTable) return node[0].children.size() == 1 && is_named(node[0][0]);
  if (const Node* with = node.find(Kind::kWith);
      with && std::ranges::any_of(with->children, is_named)) {
    return false;
  }
  return std::ranges::any_of(node.children,
                             [&](const Node& child) { return reads_table(child, name); });
}

size_t count_outer_uses(Environment environment) {
  size_t uses = 0;
  for (const Frame* frame = environment.outer; frame != nullptr; frame = frame->environment.outer) {
    uses += frame->correlated.size();
  }
  return uses;
}

// The operands of the UNION ALL that do not read the CTE give its first rows and its types.
BoundQuery bind_recursion(Context& context, const Cte& cte) {
  const Node& definition = *cte.definition;
  const Node& query = definition[0];
  const Node& body = query[0];
  const auto recurses = [&](const Node& operand) { return reads_table(operand, definition.text); };
  if (body.kind != Kind::kUnion || recurses(body[0])) {
    throw Diagnostic(
        ErrorKind::kBind, definition.span,
        "a recursive CTE must be a query that does not read it, UNION ALL one that does");
  }
  const Node* with = query.find(Kind::kWith);
  if (!body.has(Flag::kAll) || query.children.size() > (with != nullptr ? 2U : 1U)) {
    throw Diagnostic(ErrorKind::kUnsupported, definition.span,
                     "{} in a recursive CTE is not supported",
                     body.has(Flag::kAll) ? "ORDER BY or LIMIT" : "UNION without ALL");
  }

  WithClause inner(context, cte.environment, with);
  const auto bind_operands = [&](bool recursive, Environment environment) {
    std::vector<BoundQuery> operands;
    for (const Node& operand : body.children) {
      if (recurses(operand) == recursive)
        operands.push_back(bind_body(context, environment, operand));
    }
    return operands;
  };
  BoundQuery first = union_all(context, bind_operands(false, inner.environment()), body.span);
  rename(first.outputs, definition.find(Kind::kNames));

  Cte round{.definition = &definition,
            .environment = inner.environment(),
            .id = context.add_cte(definition.span),
            .bound = {nullptr, first.outputs}};
  std::vector<BoundQuery> steps = bind_operands(true, {cte.environment.outer, &round});
  for (BoundQuery& step : steps) {
    convert(context, step, types_of(context, first.outputs), typing::assign, body.span);
  }
  BoundQuery next = union_all(context, std::move(steps), body.span);

  logical::Recursion recursion{.cte = round.id, .span = definition.span};
  recursion.rows.sources = {ids_of(first.outputs), ids_of(next.outputs)};
  for (OutputColumn& output : first.outputs) {
    output.id = context.add_column(context.type_of(output.id), output.name);
    recursion.rows.columns.push_back(output.id);
  }
  return {inner.wrap(make_node(std::move(recursion), std::move(first.plan), std::move(next.plan))),
          std::move(first.outputs)};
}

BoundQuery bind_definition(Context& context, const Cte& cte) {
  if (cte.is_recursive) return bind_recursion(context, cte);
  BoundQuery bound = bind_query(context, cte.environment, (*cte.definition)[0]);
  rename(bound.outputs, cte.definition->find(Kind::kNames));
  return bound;
}

}  // namespace

WithClause::WithClause(Context& context, Environment around, const Node* with)
    : environment_(around) {
  if (with == nullptr) return;
  for (const Node& definition : with->children) {
    for (const Cte& earlier : ctes_) {
      if (absl::EqualsIgnoreCase(earlier.definition->text, definition.text)) {
        throw Diagnostic(ErrorKind::kBind, definition.span, "two CTEs are named '{}'",
                         definition.text);
      }
    }
    const bool is_recursive =
        with->has(Flag::kRecursive) && reads_table(definition[0], definition.text);
    Cte& cte = ctes_.emplace_back(&definition, environment_, is_recursive,
                                  context.add_cte(definition.span));
    const size_t outer_uses = count_outer_uses(around);
    const size_t blocks = context.query().blocks.size();
    cte.bound = bind_definition(context, cte);
    cte.is_correlated = count_outer_uses(around) > outer_uses;
    if (cte.is_correlated) context.query().blocks.resize(blocks);
    environment_.ctes = &cte;
  }
}

NodePtr WithClause::wrap(NodePtr plan) {
  for (Cte& cte : std::views::reverse(ctes_)) {
    if (!cte.is_read) continue;
    plan = make_node(logical::With{cte.id, cte.definition->text, ids_of(cte.bound.outputs)},
                     std::move(cte.bound.plan), std::move(plan));
  }
  return plan;
}

Cte* find_cte(Environment environment, std::string_view name) {
  Cte* cte = environment.ctes;
  while (cte != nullptr && !absl::EqualsIgnoreCase(cte->definition->text, name))
    cte = cte->environment.ctes;
  return cte;
}

std::vector<std::string> cte_names(Environment environment) {
  std::vector<std::string> names;
  for (const Cte* cte = environment.ctes; cte != nullptr; cte = cte->environment.ctes) {
    names.push_back(cte->definition->text);
  }
  return names;
}

BoundQuery read_cte(Context& context, Cte& cte, const std::string& relation) {
  if (cte.is_correlated) return bind_definition(context, cte);
  cte.is_read = true;
  logical::CteScan scan{cte.id};
  std::vector<OutputColumn> outputs = cte.bound.outputs;
  for (OutputColumn& output : outputs) {
    output.id = context.add_column(context.declared_type(output.id), output.name, relation);
    scan.columns.push_back({output.id, scan.columns.size()});
  }
  return {make_node(std::move(scan)), std::move(outputs)};
}

}  // namespace sqlc::binder
