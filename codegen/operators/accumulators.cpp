#include "codegen/operators/accumulators.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include "codegen/rows/keys.h"
#include "codegen/values/calls.h"
#include "codegen/values/comparison.h"
#include "codegen/values/expressions.h"
#include "codegen/values/formulas.h"

namespace sqlc::codegen {
namespace {

// Adding to a narrower field of memory is no faster.
constexpr int kNarrowestTotal = 4;

ValueFacts never_null(ValueFacts facts) {
  facts.nullable = false;
  return facts;
}

class Count final : public Accumulator {
 public:
  Count(const ValueFacts& result, RowLayout& layout)
      : count_(layout.add(never_null(result), kNarrowestTotal)) {}

  void update(Pipeline& b, Address group, std::span<const SqlVal> args) const override {
    Val<bool> null = b.constant(false);
    for (const SqlVal& arg : args) null = null | arg.null();
    add(b, group, (!null).as<int64_t>());
  }
  void add_total(Pipeline& b, Address group, const SqlVal& total) const override {
    add(b, group, total.integer());
  }
  void merge(Pipeline& b, Address group, Address other) const override {
    add(b, group, count_.load(other).integer());
  }
  SqlVal finish(Pipeline& /*b*/, Address group) const override { return count_.load(group); }

 private:
  void add(Pipeline& b, Address group, Val<int64_t> rows) const {
    const Val<int64_t> total = count_.load(group).integer() + rows;
    count_.store(b, group, SqlVal::of_integer(count_.facts, total.raw(), b.constant(false)));
  }

  StoredValue count_;
};

// Where facts do not bound it, an exact sum is kept in 128 bits and checked at the end.
class Sum final : public Accumulator {
 public:
  // `count`, if there is one, counts the same values.
  Sum(const ValueFacts& result, Span span, RowLayout& layout, const Accumulator* count = nullptr)
      : result_(result),
        span_(span),
        count_(result.nullable ? count : nullptr),
        unbounded_(result.is_integral() && result.range == result.type.range()),
        total_(layout.add({.type = result.type,
                           .nullable = false,
                           .range = unbounded_ ? Range::of_width(16) : result.range},
                          kNarrowestTotal)) {
    if (result.nullable && count == nullptr) has_value_ = layout.add<bool>();
  }

  void update(Pipeline& b, Address group, std::span<const SqlVal> args) const override {
    if (result_.is_integral() && !unbounded_) {
      b.note("unchecked sum", span_, "the total {}, so it takes {} bytes", result_, total_.width);
    }
    add(b, group, args[0]);
  }
  void merge(Pipeline& b, Address group, Address other) const override {
    add(b, group, total(b, other));
  }

  SqlVal finish(Pipeline& b, Address group) const override {
    const SqlVal sum = total(b, group);
    if (unbounded_) fail_if(b, !is_within(sum, result_.type.range()));
    return sum.conform(b, result_);
  }

 private:
  SqlVal total(Pipeline& b, Address group) const {
    if (count_ != nullptr)
      return total_.load(group).or_null(count_->finish(b, group).integer() == 0);
    return total_.load(group).or_null(has_value_ ? !has_value_->in(group).load()
                                                 : b.constant(false));
  }

  void fail_if(Pipeline& b, Val<bool> overflowed) const {
    b.fail_if(overflowed, span_, fmt::format("the sum overflows {}", result_.type));
  }

  void add(Pipeline& b, Address group, const SqlVal& value) const {
    const SqlVal before = total_.load(group);
    const Val<bool> not_null = b.constant(false);
    if (result_.type.is_real()) {
      const Val<double> sum = before.real() + select(value.null(), 0.0, value.real());
      total_.store(b, group, SqlVal::of_real(result_.type, sum, not_null));
    } else {
      total_.store(b, group,
                   SqlVal::of_integer(total_.facts, add_integer(b, before, value), not_null));
    }
    if (has_value_) has_value_->in(group).store(has_value_->in(group).load() | !value.null());
  }

  RawValue add_integer(Pipeline& b, const SqlVal& before, const SqlVal& value) const {
    if (!before.is_wide())
      return (before.integer() + select(value.null(), 0, value.integer())).raw();
    const Val<Int128> addend = select(value.null(), 0, value.integer<Int128>());
    // No query has enough rows to overflow 128 bits with 64-bit values.
    if (!unbounded_ || !value.is_wide()) return (before.integer<Int128>() + addend).raw();
    const auto [sum, overflowed] = checked(Op::kAdd, before.integer<Int128>(), addend);
    fail_if(b, overflowed);
    return sum.raw();
  }

  ValueFacts result_;
  Span span_;
  const Accumulator* count_;
  bool unbounded_;
  StoredValue total_;
  std::optional<Slot<bool>> has_value_;
};

// Keeps one of the values: the least, the greatest, or the first that it sees.
class Choice final : public Accumulator {
 public:
  Choice(AggregateKind kind, const ValueFacts& result, RowLayout& layout)
      : kind_(kind),
        value_(layout.add(kind == AggregateKind::kAnyValue ? result : never_null(result))),
        has_value_(layout.add<bool>()) {}

  void update(Pipeline& b, Address group, std::span<const SqlVal> args) const override {
    offer(b, group, args[0],
          kind_ == AggregateKind::kAnyValue ? b.constant(true) : !args[0].null());
  }
  void merge(Pipeline& b, Address group, Address other) const override {
    offer(b, group, value_.load(other), has_value_.in(other).load());
  }
  SqlVal finish(Pipeline& /*b*/, Address group) const override {
    return value_.load(group).or_null(!has_value_.in(group).load());
  }

 private:
  void offer(Pipeline& b, Address group, const SqlVal& offered, Val<bool> present) const {
    const SqlVal value = offered.conform(b, value_.facts);
    const SqlVal held = value_.load(group);
    const Val<bool> had_value = has_value_.in(group).load();
    Val<bool> better = !had_value;
    if (kind_ == AggregateKind::kMin) better = better | is_less(b, value, held);
    if (kind_ == AggregateKind::kMax) better = better | is_less(b, held, value);

    if (value.transient() || kind_ == AggregateKind::kAnyValue) {
      b.if_then(present & better, [&] { value_.store(b, group, value); });
    } else {
      value_.store(b, group, select(present & better, value, held));
    }
    has_value_.in(group).store(had_value | present);
  }

  AggregateKind kind_;
  StoredValue value_;
  Slot<bool> has_value_;
};

// The least or the greatest of doubles. It keeps the greatest of words in their order, or in the
// reverse, which is quicker than minding NaN in a comparison. No double has the word 0.
class RealExtreme final : public Accumulator {
 public:
  RealExtreme(AggregateKind kind, Type type, RowLayout& layout)
      : flip_(kind == AggregateKind::kMin ? INT64_MAX : INT64_MIN),
        type_(type),
        best_(layout.add<uint64_t>()) {}

  void update(Pipeline& /*b*/, Address group, std::span<const SqlVal> args) const override {
    constexpr auto kNan = std::bit_cast<int64_t>(std::numeric_limits<double>::quiet_NaN());
    const Val<double> x = args[0].real();
    const Val<int64_t> bits = select(x != Val(x), kNan, x.bit_cast<int64_t>());
    offer(group, select(args[0].null(), 0, (flip_negative(bits) ^ flip_).as<uint64_t>()));
  }
  void merge(Pipeline& /*b*/, Address group, Address other) const override {
    offer(group, best_.in(other).load());
  }
  SqlVal finish(Pipeline& /*b*/, Address group) const override {
    const Val<int64_t> word = best_.in(group).load().as<int64_t>();
    return SqlVal::of_real(type_, flip_negative(word ^ flip_).bit_cast<double>(), word == 0);
  }

 private:
  void offer(Address group, Val<uint64_t> word) const {
    const Val<uint64_t> best = best_.in(group).load();
    best_.in(group).store(select(best < word, word, best));
  }

  int64_t flip_;
  Type type_;
  Slot<uint64_t> best_;
};

// Applies an AggregateFunction's `combine`.
class Combination final : public Accumulator {
 public:
  Combination(const logical::AggregateCall& call, const ValueFacts& result, RowLayout& layout)
      : combine_{ExprKind::kCall,
                 result.type,
                 call.span,
                 {call.args[0], call.args[0]},
                 call.function->combine},
        value_(layout.add(never_null(result))),
        has_value_(layout.add<bool>()) {}

  void update(Pipeline& b, Address group, std::span<const SqlVal> args) const override {
    const SqlVal offered = args[0].conform(b, value_.facts);
    const SqlVal held = value_.load(group);
    const Val<bool> had_value = has_value_.in(group).load();
    const SqlVal both =
        emit_formula(b, combine_, std::array{held, offered}).value.conform(b, value_.facts);
    value_.store(b, group, select(args[0].null(), held, select(had_value, both, offered)));
    has_value_.in(group).store(had_value | !args[0].null());
  }
  void merge(Pipeline& b, Address group, Address other) const override {
    update(b, group, std::array{finish(b, other)});
  }
  SqlVal finish(Pipeline& /*b*/, Address group) const override {
    return value_.load(group).or_null(!has_value_.in(group).load());
  }

 private:
  Expr combine_;
  StoredValue value_;
  Slot<bool> has_value_;
};

// An aggregate whose body is C++.
class Called final : public Accumulator {
 public:
  Called(const logical::AggregateCall& call, ValueFacts result, RowLayout& layout, Query& query)
      : result_(std::move(result)), offset_(layout.add_bytes(call.function->body->state_bytes, 8)) {
    CallSite site{.result_type = result_.type, .span = call.span};
    for (const ExprPtr& arg : call.args) site.arg_types.push_back(arg->type);
    frame_ = query.add_state(CallSpec{std::move(site), call.function->body});
  }

  void update(Pipeline& b, Address group, std::span<const SqlVal> args) const override {
    run(b, &AggregateBody::update, group + offset_, pass_arguments(b, frame(b), args));
  }
  void merge(Pipeline& b, Address group, Address other) const override {
    run(b, &AggregateBody::merge, group + offset_, (other + offset_).as<const std::byte*>());
  }
  SqlVal finish(Pipeline& b, Address group) const override {
    const Val<Scalar*> returned = frame(b)[&CallFrame::result];
    run(b, &AggregateBody::finish, (group + offset_).as<const std::byte*>(), returned);
    return load_scalar(b, returned.as<const Scalar*>(), result_);
  }

 private:
  Val<CallFrame*> frame(Pipeline& b) const { return b.view<CallFrame>(frame_); }

  template <typename Body, typename... Args>
  void run(Pipeline& b, Body AggregateBody::* body, Args... args) const {
    const auto function = frame(b)[&CallFrame::aggregate][body].read();
    check_call(b, frame(b), b.call(function, frame(b)[&CallFrame::call], args...));
  }

  ValueFacts result_;
  uint32_t offset_;
  StateId frame_;
};

bool counts_all_rows(const logical::AggregateCall& call, const physical::Node& input) {
  return call.function->kind == AggregateKind::kCount && !call.filter &&
         std::ranges::all_of(call.args, [&](const ExprPtr& arg) {
           return arg->is_column() && !input.facts.at(arg->column()).nullable;
         });
}

// The column that is the call's one argument, if it takes all rows.
std::optional<ColumnId> whole_column(const logical::AggregateCall& call) {
  if (call.filter || call.args.size() != 1 || !call.args[0]->is_column()) return std::nullopt;
  return call.args[0]->column();
}

}  // namespace

std::unique_ptr<Accumulator> make_accumulator(const logical::AggregateCall& call,
                                              const ValueFacts& result, RowLayout& layout,
                                              Query& query) {
  switch (call.function->kind) {
    case AggregateKind::kCount:
      return std::make_unique<Count>(result, layout);
    case AggregateKind::kSum:
      return std::make_unique<Sum>(result, call.span, layout);
    case AggregateKind::kCalled:
      if (call.function->combine != nullptr)
        return std::make_unique<Combination>(call, result, layout);
      return std::make_unique<Called>(call, result, layout, query);
    default:
      if (result.type.is_real() && call.function->kind != AggregateKind::kAnyValue)
        return std::make_unique<RealExtreme>(call.function->kind, result.type, layout);
      return std::make_unique<Choice>(call.function->kind, result, layout);
  }
}

GroupStates::GroupStates(const physical::Aggregate& aggregate, const physical::Node& node,
                         RowLayout& layout, Query& query) {
  std::vector<const logical::AggregateCall*> calls;
  for (const logical::AggregateCall& call : aggregate.calls) {
    if (std::ranges::binary_search(node.outputs, call.result)) calls.push_back(&call);
  }
  // Counts come first, since one also tells whether the sum of its column is NULL.
  std::ranges::stable_partition(
      calls, [](const auto* call) { return call->function->kind == AggregateKind::kCount; });
  absl::flat_hash_map<ColumnId, const Accumulator*> counts;
  for (const logical::AggregateCall* call : calls) {
    if (counts_all_rows(*call, *node.inputs[0])) {
      if (row_count_) {
        states_[*row_count_].results.push_back(call->result);
        continue;
      }
      row_count_ = states_.size();
    }
    const ValueFacts& result = node.facts.at(call->result);
    const AggregateKind kind = call->function->kind;
    const std::optional<ColumnId> column = whole_column(*call);
    State& state = states_.emplace_back(call, nullptr, std::vector{call->result});
    if (kind == AggregateKind::kSum && column && counts.contains(*column)) {
      state.accumulator = std::make_unique<Sum>(result, call->span, layout, counts.at(*column));
    } else {
      state.accumulator = make_accumulator(*call, result, layout, query);
    }
    if (kind == AggregateKind::kCount && column) counts[*column] = state.accumulator.get();
  }
}

void GroupStates::track_use(RowLayout& layout) {
  if (!row_count_) used_ = layout.add<bool>();
}

Val<bool> GroupStates::is_used(Pipeline& b, Address group) const {
  if (used_) return used_->in(group).load();
  return states_[row_count_.value()].accumulator->finish(b, group).integer() != 0;
}

void GroupStates::update(Pipeline& b, Address group, const Row& row) const {
  if (used_) used_->in(group).store(true);
  for (const State& state : states_) {
    const logical::AggregateCall& call = *state.call;
    const Aside aside(b.narrator());
    b.say("update {}", call);
    const Aside computing(b.narrator(), call.span);
    b.if_then(call.filter ? evaluate(b, *call.filter, row).is_true() : b.constant(true), [&] {
      std::vector<SqlVal> args;
      args.reserve(call.args.size());
      for (const ExprPtr& arg : call.args) args.push_back(evaluate(b, *arg, row));
      state.accumulator->update(b, group, args);
    });
  }
}

std::vector<const logical::AggregateCall*> GroupStates::calls() const {
  return {std::from_range, states_ | std::views::transform(&State::call)};
}

void GroupStates::add_totals(Pipeline& b, Address group,
                             absl::FunctionRef<SqlVal(size_t)> total) const {
  if (used_) used_->in(group).store(true);
  for (size_t i = 0; i < states_.size(); ++i) states_[i].accumulator->add_total(b, group, total(i));
}

void GroupStates::merge(Pipeline& b, Address group, Address other) const {
  if (used_) used_->in(group).store(true);
  for (const State& state : states_) state.accumulator->merge(b, group, other);
}

void GroupStates::finish(Pipeline& b, Address group, Row& row) const {
  for (const State& state : states_) {
    const Aside computing(b.narrator(), state.call->span);
    const SqlVal value = state.accumulator->finish(b, group);
    for (const ColumnId result : state.results) row.add(result, value);
  }
}

}  // namespace sqlc::codegen
