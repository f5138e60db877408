#include "frontend/binder/windows.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "frontend/binder/calls.h"
#include "frontend/binder/expressions.h"
#include "runtime/functions/aggregate/sliding.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

using logical::WindowCall;
using logical::WindowFrame;
using logical::WindowKind;

struct WindowFunction {
  std::string_view name;
  WindowKind kind;
  size_t least_arguments = 0;
  size_t most_arguments = 0;
  int64_t constant = 0;  // Unless an argument gives it.
};

constexpr auto kFunctions = std::to_array<WindowFunction>({
    {"row_number", WindowKind::kRowNumber},
    {"rank", WindowKind::kRank},
    {"dense_rank", WindowKind::kDenseRank},
    {"percent_rank", WindowKind::kPercentRank},
    {"cume_dist", WindowKind::kCumeDist},
    {"ntile", WindowKind::kNtile, 1, 1},
    {"lag", WindowKind::kShift, 1, 3, -1},
    {"lead", WindowKind::kShift, 1, 3, 1},
    {"nth_value", WindowKind::kNthValue, 2, 2},
    {"first_value", WindowKind::kNthValue, 1, 2, 1},
    {"first", WindowKind::kNthValue, 1, 2, 1},
    {"last_value", WindowKind::kNthValue, 1, 2, -1},
    {"last", WindowKind::kNthValue, 1, 2, -1},
});

// A window's clauses, with those that it inherits.
struct WindowClauses {
  const Node* partition = nullptr;
  const Node* order = nullptr;
  const Node* frame = nullptr;
};

const Node& find_named_window(const Frame& frame, const Node& window) {
  std::vector<std::string> names;
  if (frame.named_windows != nullptr) {
    for (const Node& named : frame.named_windows->children) {
      if (absl::EqualsIgnoreCase(named.text, window.text)) return named[0];
      names.push_back(named.text);
    }
  }
  throw Diagnostic(ErrorKind::kBind, window.span, "no window named '{}'", window.text)
      .suggest(window.text, names);
}

WindowClauses collect_clauses(const Frame& frame, const Node& written) {
  WindowClauses clauses;
  absl::flat_hash_set<const Node*> seen;
  for (const Node* window = &written;; window = &find_named_window(frame, *window)) {
    if (!seen.insert(window).second) {
      throw Diagnostic(ErrorKind::kBind, window->span, "this window is defined by itself");
    }
    for (const Node& clause : window->children) {
      const Node*& slot = clause.kind == Kind::kOrderBy ? clauses.order
                          : clause.kind == Kind::kFrame ? clauses.frame
                                                        : clauses.partition;
      if (std::exchange(slot, &clause) != nullptr) {
        throw Diagnostic(ErrorKind::kBind, written.span,
                         "this window repeats a clause of the window that it extends");
      }
    }
    if (window->text.empty()) return clauses;
  }
}

// Binds one call. The columns that it gives are as they were bound, and plan_windows computes them.
class CallBinder {
 public:
  CallBinder(Frame& frame, const Node& call)
      : frame_(frame), context_(frame.context), call_(call) {}

  ExprPtr bind() {
    const WindowClauses clauses = collect_clauses(frame_, *call_.find(Kind::kWindow));
    bind_keys(clauses);
    if (clauses.frame != nullptr) {
      bind_frame(*clauses.frame);
    } else if (clauses.order != nullptr) {
      extent_.end.rows = 0;
    }
    const auto* function = std::ranges::find(kFunctions, call_.text, &WindowFunction::name);
    return function != kFunctions.end() ? bind_function(*function) : bind_aggregate();
  }

 private:
  ColumnId bind_column(const Node& node) {
    return frame_.plan.define(bind_expression(frame_, node));
  }

  void bind_keys(const WindowClauses& clauses) {
    if (clauses.partition != nullptr) {
      for (const Node& key : clauses.partition->children)
        window_.partition.push_back(bind_column(key));
      window_.partition = without_repeats(std::move(window_.partition));
    }
    if (clauses.order == nullptr) return;
    for (const Node& key : clauses.order->children) {
      if (key.children.empty()) {
        throw Diagnostic(ErrorKind::kSyntax, key.span, "a window cannot be ordered by ALL");
      }
      window_.order.push_back(
          {bind_column(key[0]), key.has(Flag::kDescending), key.has(Flag::kNullsFirst)});
    }
  }

  void bind_frame(const Node& node) {
    const auto is_edge = [](const Node& bound, Kind side) {
      return bound.kind == side && bound.children.empty();
    };
    if (is_edge(node[0], Kind::kFollowing) || is_edge(node[1], Kind::kPreceding)) {
      throw Diagnostic(ErrorKind::kBind, node.span, "this frame ends before it starts");
    }
    if (node.text == "rows") {
      extent_ = {WindowFrame::Unit::kRows, bind_rows(node[0]), bind_rows(node[1])};
      return;
    }
    if (node[0].kind == Kind::kCurrentRow) extent_.start.rows = 0;
    if (node[1].kind == Kind::kCurrentRow) extent_.end.rows = 0;
    if (!node[0].children.empty() || !node[1].children.empty()) bind_range_offsets(node);
  }

  WindowFrame::Bound bind_rows(const Node& bound) {
    if (bound.kind == Kind::kCurrentRow) return {.rows = 0};
    if (bound.children.empty()) return {};
    const int64_t rows = bind_distance(bound[0], "the offset of a frame");
    return {.rows = bound.kind == Kind::kPreceding ? -rows : rows};
  }

  // No partition is so long that a greater distance would differ, and this one cannot overflow.
  int64_t bind_distance(const Node& node, std::string_view what) {
    constexpr int64_t kFarthest = int64_t{1} << 60U;
    const int64_t rows = bind_integer(context_, node, what, std::numeric_limits<int64_t>::min());
    return std::clamp(rows, -kFarthest, kFarthest);
  }

  // The sort key and the values at the bounds get one type, so that they can be compared.
  void bind_range_offsets(const Node& node) {
    if (window_.order.size() != 1) {
      throw Diagnostic(ErrorKind::kBind, node.span, "RANGE with an offset needs one ORDER BY key");
    }
    logical::SortKey& order = window_.order.front();
    ExprPtr key = context_.reference(order.column, node.span);
    if (key->type.is_text()) {
      throw Diagnostic(ErrorKind::kBind, node.span, "RANGE cannot add an offset to a {}",
                       key->type);
    }
    // A bound may lie outside the key's own type.
    if (key->type.is_integer()) {
      constexpr int kBigIntDigits = 20;
      const bool is_widest = key->type.id() == TypeId::kBigInt;
      key = typing::cast(key, is_widest ? Type::decimal(kBigIntDigits, 0) : TypeId::kBigInt,
                         node.span);
    }
    std::array<ExprPtr, 2> values;
    std::vector<Type> types = {key->type};
    for (size_t side = 0; side < 2; ++side) {
      const Node& bound = node[side];
      if (bound.children.empty()) continue;
      const Value offset = bind_constant(context_, bound[0], "the offset of a frame");
      if (offset.is_null()) throw Diagnostic(ErrorKind::kBind, bound.span, "this offset is NULL");
      const bool is_lower = (bound.kind == Kind::kPreceding) != order.descending;
      values[side] = typing::operation(is_lower ? ExprKind::kSubtract : ExprKind::kAdd,
                                       {key, make_literal(offset)}, bound.span);
      types.push_back(values[side]->type);
    }
    const Type type = typing::common_type(types, node.span);
    const auto define = [&](const ExprPtr& value) {
      return frame_.plan.define(typing::cast(value, type, node.span));
    };
    order.column = define(key);
    if (values[0]) extent_.start.value = define(values[0]);
    if (values[1]) extent_.end.value = define(values[1]);
  }

  ExprPtr bind_function(const WindowFunction& function) {
    const std::vector<Node>& args = call_[0].children;
    if (args.size() < function.least_arguments || args.size() > function.most_arguments) {
      throw Diagnostic(ErrorKind::kBind, call_.span, "{} takes {}{} arguments, not {}", call_.text,
                       function.least_arguments,
                       function.least_arguments < function.most_arguments
                           ? fmt::format(" to {}", function.most_arguments)
                           : "",
                       args.size());
    }
    refuse_modifiers(call_, function.kind >= WindowKind::kShift);
    WindowCall call{.kind = function.kind,
                    .constant = function.constant,
                    .ignore_nulls = call_.has(Flag::kIgnoreNulls)};
    switch (function.kind) {
      case WindowKind::kShift:
        return bind_shift(std::move(call), args);
      case WindowKind::kNthValue:
        return bind_nth_value(std::move(call), args);
      case WindowKind::kNtile:
        call.constant = bind_integer(context_, args[0], "the number of buckets", 1);
        return add(std::move(call), TypeId::kInt);
      case WindowKind::kPercentRank:
      case WindowKind::kCumeDist:
        return add(std::move(call), TypeId::kDouble);
      default:
        return add(std::move(call), TypeId::kInt);
    }
  }

  ExprPtr bind_shift(WindowCall call, const std::vector<Node>& args) {
    const ExprPtr value = bind_expression(frame_, args[0]);
    if (args.size() > 1) call.constant *= bind_distance(args[1], "the offset");
    const ExprPtr fallback = args.size() > 2 ? bind_expression(frame_, args[2]) : make_literal({});
    // The default takes the value's type.
    const Type type = value->type.id() == TypeId::kNull ? fallback->type : value->type;
    call.args = {frame_.plan.define(typing::cast(value, type, call_.span)),
                 frame_.plan.define(typing::cast(fallback, type, call_.span))};
    return add(std::move(call), type);
  }

  ExprPtr bind_nth_value(WindowCall call, const std::vector<Node>& args) {
    call.args = {bind_column(args[0])};
    if (call.constant == 0) {
      call.constant = bind_integer(context_, args[1], "the position", 1);
    } else if (args.size() > 1) {
      const Value ignore = bind_constant(context_, args[1], "the second argument");
      if (ignore.type().id() != TypeId::kBoolean) {
        throw Diagnostic(ErrorKind::kBind, args[1].span, "expected TRUE or FALSE");
      }
      call.ignore_nulls |= ignore == Value::boolean(true);
    }
    const Type type = context_.type_of(call.args[0]);
    return add(std::move(call), type);
  }

  ExprPtr bind_aggregate() {
    if (!typing::is_aggregate(call_.text)) {
      std::vector<std::string> names;
      names.reserve(kFunctions.size());
      for (const WindowFunction& function : kFunctions) names.emplace_back(function.name);
      throw Diagnostic(ErrorKind::kBind, call_.span, "no window function or aggregate named '{}'",
                       call_.text)
          .suggest(call_.text, names);
    }
    WindowCall model{.kind = WindowKind::kAggregate};
    ExprPtr filter;
    if (const Node* where = call_.find(Kind::kWhere)) {
      filter = bind_condition(frame_, (*where)[0], frame_.clause);
      model.filter = frame_.plan.define(filter);
    }
    // An argument that can fail must not be evaluated for a row that the filter excludes.
    const auto guard = [&](const ExprPtr& arg) {
      if (!filter || arg->args.empty()) return arg;
      return make_expr(
          ExprKind::kCase, arg->type,
          {context_.reference(*model.filter), arg, make_literal(Value::null(arg->type))});
    };
    return typing::aggregate(
        call_.text, bind_aggregate_arguments(frame_, call_), call_.span,
        [&](const AggregateFunction& function, const std::vector<ExprPtr>& args, Type type) {
          WindowCall call = model;
          call.aggregate = &function;
          for (const ExprPtr& arg : args) call.args.push_back(frame_.plan.define(guard(arg)));
          return call_.has(Flag::kDistinct) ? add_distinct(std::move(call), type)
                                            : add(std::move(call), type);
        });
  }

  // An earlier operator numbers the repeats of each value, and the call sees only the first.
  ExprPtr add_distinct(WindowCall call, Type type) {
    if (extent_.start.rows || extent_.start.value) {
      if (call.aggregate->kind != AggregateKind::kCount || call.args.size() != 1) {
        throw Diagnostic(ErrorKind::kUnsupported, call_.span,
                         "over a frame whose start moves, only count(x) supports DISTINCT");
      }
      call.aggregate = &functions::distinct_count(context_.type_of(call.args[0]));
      return add(std::move(call), type);
    }
    logical::Window repeats = window_;
    repeats.partition.append_range(call.args);
    if (call.filter) repeats.partition.push_back(*call.filter);
    repeats.partition = without_repeats(std::move(repeats.partition));
    const size_t numbering = find_operator(repeats);
    const ExprPtr number = add_to(numbering, {.kind = WindowKind::kRowNumber}, TypeId::kInt);

    std::vector<ExprPtr> conditions = {typing::operation(
        ExprKind::kEqual, {number, make_literal(Value::integer(TypeId::kInt, 1))}, call_.span)};
    if (call.filter) conditions.push_back(context_.reference(*call.filter));
    call.filter = frame_.plan.define(make_and(std::move(conditions)));
    call.frame = extent_;
    logical::Window keys = window_;
    // Where a frame can end between peers, a value's first row must come before its repeats.
    if (extent_.unit == WindowFrame::Unit::kRows) keys.order.push_back({number->column()});
    return add_to(find_operator(keys, numbering + 1), std::move(call), type);
  }

  ExprPtr add(WindowCall call, Type type) {
    call.frame = extent_;
    return add_to(find_operator(window_), std::move(call), type);
  }

  // Calls with the same keys share an operator. Returns its index, which is at least `first`.
  size_t find_operator(const logical::Window& keys, size_t first = 0) {
    for (size_t i = first; i < frame_.windows.size(); ++i) {
      const logical::Window& known = frame_.windows[i];
      if (known.partition == keys.partition &&
          std::ranges::equal(known.order, keys.order, {}, key_fields, key_fields)) {
        return i;
      }
    }
    limits::kWindows.check(frame_.windows.size() + 1, call_.span);
    frame_.windows.push_back(keys);
    return frame_.windows.size() - 1;
  }

  // Equal calls share their result.
  ExprPtr add_to(size_t window, WindowCall call, Type type) {
    call.span = call_.span;
    std::vector<WindowCall>& calls = frame_.windows[window].calls;
    for (const WindowCall& known : calls) {
      if (call_fields(known) == call_fields(call) && context_.type_of(known.result) == type) {
        return context_.reference(known.result, call_.span);
      }
    }
    ExprPtr result = frame_.plan.reserve(type, call_.span);
    call.result = result->column();
    calls.push_back(std::move(call));
    return result;
  }

  static constexpr auto key_fields = [](const logical::SortKey& key) {
    return std::tie(key.column, key.descending, key.nulls_first);
  };
  static constexpr auto call_fields = [](const WindowCall& call) {
    return std::tie(call.kind, call.aggregate, call.args, call.filter, call.constant,
                    call.ignore_nulls, call.frame.unit, call.frame.start.rows,
                    call.frame.start.value, call.frame.end.rows, call.frame.end.value);
  };

  Frame& frame_;
  Context& context_;
  const Node& call_;
  logical::Window window_;
  WindowFrame extent_;
};

}  // namespace

bool is_window_function(std::string_view name) {
  return std::ranges::contains(kFunctions, name, &WindowFunction::name);
}

ExprPtr bind_window_call(Frame& frame, const Node& call) {
  if (!frame.clause.allows_windows) {
    throw Diagnostic(ErrorKind::kBind, call.span, "a window function cannot be used in {}",
                     frame.clause.name);
  }
  const Clause around = frame.clause;
  frame.clause = {"another window function", Aliases::kUnlessColumn, around.allows_aggregates};
  ExprPtr result = CallBinder(frame, call).bind();
  frame.clause = around;
  return result;
}

void plan_windows(Frame& frame) {
  const auto compute = [&](ColumnId& column) { column = frame.plan.compute(column); };
  for (logical::Window& window : frame.windows) {
    std::ranges::for_each(window.partition, compute);
    for (logical::SortKey& key : window.order) compute(key.column);
    for (WindowCall& call : window.calls) {
      std::ranges::for_each(call.args, compute);
      for (auto* column : {&call.filter, &call.frame.start.value, &call.frame.end.value}) {
        if (*column) compute(**column);
      }
    }
    for (const WindowCall& call : window.calls) frame.plan.provide(call.result);
    frame.plan.stack(std::move(window));
  }
}

}  // namespace sqlc::binder
