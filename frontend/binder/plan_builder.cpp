#include "frontend/binder/plan_builder.h"

#include <algorithm>
#include <span>

#include "runtime/base/overloaded.h"
#include "runtime/expression/evaluator.h"
#include "runtime/expression/function.h"

namespace sqlc::binder {
namespace {

using Renaming = absl::flat_hash_map<ColumnId, ExprPtr>;

// Renames columns of an enclosing block, which a plan reads only in expressions.
void rename_outer_columns(logical::Node& node, const Renaming& renaming) {
  const auto one = [&](ExprPtr& expr) {
    if (!expr) return;
    expr = transform(expr, [&](const ExprPtr& part) {
      const auto found = part->is_column() ? renaming.find(part->column()) : renaming.end();
      return found == renaming.end() ? nullptr : found->second;
    });
  };
  const auto all = [&](std::vector<ExprPtr>& exprs) { std::ranges::for_each(exprs, one); };
  std::visit(Overloaded{
                 [&](logical::Filter& op) { all(op.conjuncts); },
                 [&](logical::Map& op) {
                   for (logical::Assignment& assignment : op.assignments) one(assignment.value);
                 },
                 [&](logical::Join& op) {
                   all(op.conjuncts);
                   one(op.mark_test);
                 },
                 [&](logical::Aggregate& op) {
                   for (logical::AggregateCall& call : op.calls) {
                     all(call.args);
                     one(call.filter);
                   }
                 },
                 [](const auto&) {},
             },
             node.op);
  for (const NodePtr& input : node.inputs) rename_outer_columns(*input, renaming);
}

bool reads_columns(const Expr& expr) { return any_node(expr, &Expr::is_column); }

bool is_chain(const Expr& expr) {
  return expr.kind == ExprKind::kAnd || expr.kind == ExprKind::kOr || expr.is_call("concat");
}

// `a || b || c` is one flat chain, yet it follows from the key `a || b`. Finds the entry of the
// longest such key, or null.
template <typename Keys>
const Keys::value_type* longest_start(const Expr& chain, const Keys& keys) {
  if (chain.args.size() <= 2 || !is_chain(chain)) return nullptr;
  const typename Keys::value_type* longest = nullptr;
  for (const auto& entry : keys) {
    const Expr& key = *entry.first;
    const size_t length = key.args.size();
    if (key.kind != chain.kind || length >= chain.args.size() || !is_chain(key)) continue;
    if (longest != nullptr && length <= longest->first->args.size()) continue;
    const auto same = [](const ExprPtr& a, const ExprPtr& b) { return same_expr(*a, *b); };
    if (std::ranges::equal(key.args, std::span(chain.args).first(length), same)) longest = &entry;
  }
  return longest;
}

}  // namespace

void PlanBuilder::provide(ColumnId column) {
  own_.insert(column);
  live_.insert(column);
  deferred_.erase(column);
}

void PlanBuilder::add_deferred(ColumnId column, Deferred deferred) {
  own_.insert(column);
  deferred_.emplace(column, std::move(deferred));
}

ColumnId PlanBuilder::define(const ExprPtr& value, std::string name) {
  if (value->is_column() && own_.contains(value->column())) return value->column();
  if (const auto found = defined_.find(value); found != defined_.end()) return found->second;
  const ColumnId column = context_.add_column(context_.declared_type(*value), std::move(name));
  add_deferred(column, value);
  if (is_deterministic(*value)) {
    defined_.emplace(value, column);
    definitions_.emplace(column, value);
  }
  return column;
}

ExprPtr PlanBuilder::reserve(Type type, Span span) {
  const ColumnId column = context_.add_column(type);
  add_deferred(column, Reserved{span});
  return context_.reference(column, span);
}

bool PlanBuilder::is_ready(const Expr& expr) const {
  return !any_node(expr, [&](const Expr& node) {
    return node.is_column() && deferred_.contains(node.column());
  });
}

absl::flat_hash_set<ColumnId> PlanBuilder::inputs_of(const ExprPtr& expr) const {
  absl::flat_hash_set<ColumnId> inputs;
  std::vector<ExprPtr> unread = {expr};
  while (!unread.empty()) {
    const std::vector<ColumnId> columns = columns_of(*unread.back());
    unread.pop_back();
    for (const ColumnId column : columns) {
      const auto found = deferred_.find(column);
      if (!inputs.insert(column).second || found == deferred_.end()) continue;
      if (const auto* value = std::get_if<ExprPtr>(&found->second)) unread.push_back(*value);
      if (const auto* subquery = std::get_if<Subquery>(&found->second)) {
        unread.append_range(subquery->correlated);
        if (subquery->join.mark_test) unread.push_back(subquery->join.mark_test);
      }
    }
  }
  return inputs;
}

bool PlanBuilder::reads_reserved(const ExprPtr& expr) const {
  return std::ranges::any_of(inputs_of(expr), [&](ColumnId column) {
    const auto found = deferred_.find(column);
    return found != deferred_.end() && std::holds_alternative<Reserved>(found->second);
  });
}

ExprPtr PlanBuilder::compute(const ExprPtr& expr) {
  absl::flat_hash_map<const Expr*, ExprPtr> done;
  const auto visit = [&](this const auto& self, const ExprPtr& node) -> ExprPtr {
    if (node->is_literal()) return node;
    if (const auto key = grouped_.empty() ? grouped_.end() : grouped_.find(node);
        key != grouped_.end()) {
      return make_column(key->second, node->type, node->span);
    }
    if (node->is_column()) return compute_column(node);
    if (const auto found = done.find(node.get()); found != done.end()) return found->second;
    const Context::Descent descent(context_, node->span);
    std::vector<ExprPtr> args;
    args.reserve(node->args.size());
    std::span<const ExprPtr> rest = node->args;
    if (const auto* key = longest_start(*node, grouped_)) {
      args.push_back(make_column(key->second, key->first->type, node->span));
      rest = rest.subspan(key->first->args.size());
    }
    for (const ExprPtr& arg : rest) args.push_back(self(arg));
    ExprPtr result = args == node->args ? node : with_args(*node, std::move(args));
    if (node.use_count() > 1) done.emplace(node.get(), result);
    return result;
  };
  return visit(expr);
}

ExprPtr PlanBuilder::compute_column(const ExprPtr& reference) {
  const ColumnId column = reference->column();
  if (live_.contains(column) || !own_.contains(column)) return reference;
  const Context::Descent descent(context_, reference->span);
  if (auto entry = deferred_.extract(column)) {
    std::visit(Overloaded{
                   [&](const ExprPtr& value) { add_assignment(column, compute(value)); },
                   [&](Subquery& subquery) { attach(std::move(subquery)); },
                   [](const Reserved& reserved) {
                     throw Diagnostic(ErrorKind::kBind, reserved.span,
                                      "this is used by a clause that runs before it is computed");
                   },
               },
               entry.mapped());
    live_.insert(column);
    return reference;
  }
  // It has ended in a grouping, but may follow from the keys.
  if (const auto found = definitions_.find(column); found != definitions_.end()) {
    const ColumnId again = assign(compute(found->second));
    grouped_.emplace(reference, again);
    return context_.reference(again, reference->span);
  }
  const std::string& name = context_.query().columns[column].name;
  throw Diagnostic(ErrorKind::kBind, reference->span.source != nullptr ? reference->span : span_,
                   "{} {}", name.empty() ? "this value" : fmt::format("column '{}'", name),
                   complaint_);
}

void PlanBuilder::attach(Subquery subquery) {
  if (subquery.join.mark_test) subquery.join.mark_test = compute(subquery.join.mark_test);
  Renaming renaming;
  for (const ExprPtr& reference : subquery.correlated) {
    ExprPtr present = compute(reference);
    if (present->column() != reference->column())
      renaming[reference->column()] = std::move(present);
  }
  if (!renaming.empty()) rename_outer_columns(*subquery.plan, renaming);
  stack(std::move(subquery.join), std::move(subquery.plan));
}

void PlanBuilder::filter(const ExprPtr& condition) {
  std::vector<ExprPtr> conjuncts = conjuncts_of(compute(condition));
  if (plan_->as<logical::Filter>() == nullptr) stack(logical::Filter{});
  plan_->as<logical::Filter>()->conjuncts.append_range(conjuncts);
}

void PlanBuilder::add_assignment(ColumnId column, ExprPtr value) {
  if (plan_->as<logical::Map>() == nullptr) stack(logical::Map{});
  plan_->as<logical::Map>()->assignments.push_back({column, std::move(value)});
}

ColumnId PlanBuilder::assign(ExprPtr value) {
  const ColumnId column = context_.add_column(context_.declared_type(*value));
  add_assignment(column, std::move(value));
  provide(column);
  return column;
}

void PlanBuilder::keep_only(const std::vector<Kept>& kept, std::string_view complaint) {
  complaint_ = complaint;
  live_.clear();
  grouped_.clear();
  for (const auto& [bound, present] : kept) {
    deferred_.erase(bound);
    provide(present);
    if (bound != present) grouped_.emplace(context_.reference(bound), present);
    // A constant key must not capture that constant wherever else it is written.
    if (const auto found = definitions_.find(bound);
        found != definitions_.end() && reads_columns(*found->second)) {
      grouped_.emplace(found->second, present);
    }
  }
}

}  // namespace sqlc::binder
