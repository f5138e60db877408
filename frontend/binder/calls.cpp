#include "frontend/binder/calls.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "frontend/binder/expressions.h"
#include "frontend/binder/lengths.h"
#include "frontend/binder/windows.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

constexpr auto kPickingAggregates =
    std::to_array<std::string_view>({"first", "last", "first_value", "last_value", "any_value"});

[[noreturn]] void refuse(const Node& call, std::string_view modifier) {
  throw Diagnostic(ErrorKind::kBind, call.span, "{} takes no {}", call.text, modifier);
}

bool same_or_absent(const ExprPtr& a, const ExprPtr& b) {
  return a && b ? same_expr(*a, *b) : a == b;
}

// Equal calls share their result, which is how ORDER BY and HAVING find those of the select list.
ExprPtr add_aggregate(Frame& frame, logical::AggregateCall call, Type type) {
  size_t hash = call.filter ? hash_expr(*call.filter) : 0;
  for (const ExprPtr& arg : call.args) hash = hash * 31 + hash_expr(*arg);
  std::vector<size_t>& candidates = frame.aggregates_by_hash[hash];
  for (const size_t index : candidates) {
    const logical::AggregateCall& known = frame.aggregates[index];
    if (known.function == call.function && known.distinct == call.distinct &&
        frame.context.type_of(known.result) == type && same_or_absent(known.filter, call.filter) &&
        std::ranges::equal(known.args, call.args, same_or_absent)) {
      return frame.context.reference(known.result, call.span);
    }
  }
  ExprPtr result = frame.plan.reserve(type, call.span);
  call.result = result->column();
  candidates.push_back(frame.aggregates.size());
  frame.aggregates.push_back(std::move(call));
  return result;
}

// An aggregate belongs to the innermost block whose columns it reads.
Frame& owner_of(Frame& frame, const Node& call) {
  if (frame.environment.outer == nullptr) return frame;
  absl::flat_hash_set<const Frame*> owners;
  const auto visit = [&](this const auto& self, const Node& part) -> void {
    const Node& node = reading_of(frame.context, part);
    if (node.kind != Kind::kQuery && node.kind != Kind::kColumn) {
      for (const Node& child : node.children) self(child);
    } else if (node.kind == Kind::kQuery || frame.columns.find(node.children) != nullptr) {
      owners.insert(&frame);
    } else if (const auto found = resolve(*frame.environment.outer, node)) {
      owners.insert(found->frame);
    }
  };
  visit(call);
  Frame* owner = &frame;
  while (!owners.empty() && !owners.contains(owner)) owner = owner->environment.outer;
  return *owner;
}

// Runs `bind` where the arguments of an aggregate stand.
template <typename Bind>
ExprPtr inside_aggregate(Frame& frame, const Node& call, const Bind& bind) {
  if (!frame.clause.allows_aggregates) {
    throw Diagnostic(ErrorKind::kBind, call.span, "an aggregate cannot be used in {}",
                     frame.clause.name);
  }
  const Clause around = std::exchange(frame.clause, {"the arguments of an aggregate"});
  ExprPtr result = bind();
  frame.clause = around;
  return result;
}

ExprPtr bind_aggregate(Frame& user, const Node& call) {
  Frame& frame = owner_of(user, call);
  ExprPtr result = inside_aggregate(frame, call, [&] {
    std::vector<ExprPtr> arguments = bind_aggregate_arguments(frame, call);
    const Node* where = call.find(Kind::kWhere);
    const ExprPtr filter = where ? bind_condition(frame, (*where)[0], frame.clause) : nullptr;
    return typing::aggregate(
        call.text, std::move(arguments), call.span,
        [&](const AggregateFunction& function, std::vector<ExprPtr> args, Type type) {
          const bool counts_repeats =
              function.kind != AggregateKind::kMin && function.kind != AggregateKind::kMax;
          return add_aggregate(frame,
                               {.function = &function,
                                .args = std::move(args),
                                .filter = filter,
                                .distinct = counts_repeats && call.has(Flag::kDistinct),
                                .span = call.span},
                               type);
        });
  });
  note_use(user, frame, result);
  return result;
}

ExprPtr bind_grouping(Frame& frame, const Node& call) {
  refuse_modifiers(call);
  const bool is_id = call.text == "grouping_id";
  if (!is_id && call[0].children.size() != 1) {
    throw Diagnostic(ErrorKind::kBind, call.span, "grouping takes one column")
        .advise("grouping_id takes several");
  }
  return inside_aggregate(frame, call, [&] {
    frame.clause.aliases = Aliases::kUnlessColumn;
    GroupingCall grouping{
        frame.plan.reserve(is_id ? TypeId::kBigInt : TypeId::kTinyInt, call.span)};
    for (const ExprPtr& arg : bind_children(frame, call[0])) {
      grouping.args.push_back(frame.plan.define(arg));
    }
    for (const GroupingCall& known : frame.grouping_calls) {
      if (known.args == grouping.args && known.result->type == grouping.result->type)
        return known.result;
    }
    return frame.grouping_calls.emplace_back(std::move(grouping)).result;
  });
}

}  // namespace

ExprPtr bind_call(Frame& frame, const Node& call) {
  if (call.find(Kind::kWindow) != nullptr) return bind_window_call(frame, call);
  if (typing::is_aggregate(call.text)) return bind_aggregate(frame, call);
  if (call.text == "grouping" || call.text == "grouping_id") return bind_grouping(frame, call);
  if (is_window_function(call.text)) {
    throw Diagnostic(ErrorKind::kBind, call.span, "{} needs an OVER clause", call.text);
  }
  std::vector<ExprPtr> args = bind_children(frame, call[0]);
  if (call.text == "equal_null") pad_for_comparison(frame.context, args);
  for (size_t match = 1; call.text == "decode" && match + 1 < args.size(); match += 2) {
    std::array compared = {args[0], args[match]};
    pad_for_comparison(frame.context, compared);
    args[match] = compared[1];
  }
  ExprPtr result = typing::call(call.text, std::move(args), call.span);
  refuse_modifiers(call);
  return result;
}

std::vector<ExprPtr> bind_aggregate_arguments(Frame& frame, const Node& call) {
  const std::vector<Node>& written = call[0].children;
  if (call.text == "count" && written.empty()) {
    throw Diagnostic(ErrorKind::kBind, call.span, "count needs an argument")
        .advise("write count(*)");
  }
  const bool counts_rows = call.text == "count" && written.size() == 1 &&
                           written[0].kind == Kind::kStar && written[0].children.empty();
  std::vector<ExprPtr> args;
  if (!counts_rows) {
    args = bind_children(frame, call[0]);
  } else if (call.has(Flag::kDistinct)) {
    for (const ScopeColumn& column : frame.columns.columns()) {
      if (!column.needs_qualifier) args.push_back(column.value);
    }
  }

  if (call.has(Flag::kIgnoreNulls)) {
    if (!std::ranges::contains(kPickingAggregates, call.text)) refuse(call, "IGNORE NULLS");
    args.resize(std::min<size_t>(args.size(), 1));
    args.push_back(make_literal(Value::boolean(true)));
  }
  if (const Node* order = call.find(Kind::kOrderBy)) {
    const bool joins_text = call.text == "listagg" || call.text == "string_agg";
    if (!joins_text && call.text != "percentile_cont" && call.text != "percentile_disc") {
      throw Diagnostic(ErrorKind::kUnsupported, order->span, "ORDER BY in {} is not supported",
                       call.text);
    }
    if (joins_text && args.size() == 1) args.push_back(make_literal(Value::string("")));
    for (const Node& key : order->children) {
      if (key.children.empty()) refuse(call, "ORDER BY ALL");
      args.push_back(bind_expression(frame, key[0]));
      args.push_back(make_literal(Value::boolean(key.has(Flag::kDescending))));
      args.push_back(make_literal(Value::boolean(key.has(Flag::kNullsFirst))));
      // Otherwise one value would have several places in the order.
      if (call.has(Flag::kDistinct) && !same_expr(*args.front(), *args[args.size() - 3])) {
        throw Diagnostic(ErrorKind::kBind, key.span,
                         "with DISTINCT, only the value can be sorted by");
      }
    }
  }
  return args;
}

void refuse_modifiers(const Node& call, bool takes_ignore_nulls) {
  if (call.has(Flag::kDistinct)) refuse(call, "DISTINCT");
  if (call.has(Flag::kIgnoreNulls) && !takes_ignore_nulls) refuse(call, "IGNORE NULLS");
  if (call.find(Kind::kOrderBy) != nullptr) refuse(call, "ORDER BY");
  if (call.find(Kind::kWhere) != nullptr) refuse(call, "FILTER");
}

}  // namespace sqlc::binder
