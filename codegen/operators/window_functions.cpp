#include "codegen/operators/window_functions.h"

#include <optional>
#include <vector>

#include "codegen/operators/accumulators.h"
#include "codegen/values/comparison.h"
#include "runtime/base/diagnostic.h"

namespace sqlc::codegen {
namespace {

using logical::WindowCall;
using logical::WindowFrame;
using logical::WindowKind;
using Index = Val<uint64_t>;

// Beyond any partition's size, and small enough to add to an index.
constexpr int64_t kFarthest = int64_t{1} << 60;

Index smaller(Index a, Index b) { return select(a < b, a, b); }
Index larger(Index a, Index b) { return select(a < b, b, a); }

bool frame_needs_peers(const WindowFrame& frame) {
  const auto is_relative = [](const WindowFrame::Bound& bound) {
    return bound.rows || bound.value;
  };
  return frame.unit == WindowFrame::Unit::kRange &&
         (is_relative(frame.start) || is_relative(frame.end));
}

// Finds each row's frame. Both of its ends only ever move forwards.
class FrameCursor {
 public:
  struct Rows {
    Index first;
    Index end;
  };

  FrameCursor(Pipeline& b, const WindowFrame& frame, const WindowPartition& partition)
      : b_(b),
        frame_(frame),
        partition_(partition),
        first_(b, 0, "frame_start"),
        end_(b, 0, "frame_end") {}

  Rows at(const WindowPosition& position) const {
    const Index first = edge(frame_.start, false, first_, position);
    return {first, larger(first, edge(frame_.end, true, end_, position))};
  }

 private:
  Index edge(const WindowFrame::Bound& bound, bool is_end, const Var<uint64_t>& cursor,
             const WindowPosition& position) const {
    const Index peers_edge = is_end ? position.end_of_peers : position.first_peer;
    if (bound.value) {
      const SqlVal limit = partition_.value(*bound.value, position.row);
      b_.if_else(
          limit.null(), [&] { cursor.set(peers_edge); }, [&] { advance(cursor, limit, is_end); });
      return cursor.get();
    }
    if (!bound.rows) return is_end ? partition_.size : b_.constant<uint64_t>(0);
    if (frame_.unit == WindowFrame::Unit::kRange) return peers_edge;
    const Val<int64_t> row = position.row.as<int64_t>() +
                             (std::clamp(*bound.rows, -kFarthest, kFarthest) + (is_end ? 1 : 0));
    return smaller(select(row < 0, 0, row).as<uint64_t>(), partition_.size);
  }

  // Moves past the rows that sort before the limit, and if `inclusive` those that equal it.
  void advance(const Var<uint64_t>& cursor, const SqlVal& limit, bool inclusive) const {
    const logical::SortKey& order = partition_.window.order.front();
    b_.loop("advance_frame", [&](Label reached) {
      b_.jump_if(cursor.get() == partition_.size, reached);
      const SqlVal key = partition_.value(order.column, cursor.get());
      const Val<bool> less =
          order.descending != inclusive ? is_less(b_, limit, key) : is_less(b_, key, limit);
      b_.jump_if(!select(key.null(), order.nulls_first, less ^ inclusive), reached);
      cursor.set(cursor.get() + 1);
    });
  }

  Pipeline& b_;
  const WindowFrame& frame_;
  const WindowPartition& partition_;
  Var<uint64_t> first_;
  Var<uint64_t> end_;
};

class Ranking final : public WindowFunction {
 public:
  explicit Ranking(const WindowCall& call) : call_(call) {}

  bool needs_peers() const override {
    return call_.kind != WindowKind::kRowNumber && call_.kind != WindowKind::kNtile;
  }

  Cursor open(Pipeline& b, const WindowPartition& partition) const override {
    return [this, &b, size = partition.size](const WindowPosition& position) {
      const auto fraction = [&](Index part, Index whole) {
        return SqlVal::of_real(TypeId::kDouble, part.as<double>() / whole.as<double>(),
                               b.constant(false));
      };
      if (call_.kind == WindowKind::kCumeDist) return fraction(position.end_of_peers, size);
      if (call_.kind == WindowKind::kPercentRank)
        return fraction(position.first_peer, select(size == 1, 1, size - 1));
      return SqlVal::of_integer(ValueFacts::unknown(TypeId::kInt), number(position, size).raw(),
                                b.constant(false));
    };
  }

 private:
  Index number(const WindowPosition& position, Index size) const {
    if (call_.kind == WindowKind::kRowNumber) return position.row + 1;
    if (call_.kind == WindowKind::kRank) return position.first_peer + 1;
    if (call_.kind == WindowKind::kDenseRank) return position.peer_groups;
    // The first buckets get one row more, if the rows do not divide evenly.
    const Index small = size / call_.constant;
    const Index large_buckets = size % call_.constant;
    const Val<bool> in_large = position.row < large_buckets * (small + 1);
    return select(in_large, position.row, position.row - large_buckets) /
               select(in_large, small + 1, small) +
           1;
  }

  const WindowCall& call_;
};

// lag, lead, first_value, last_value and nth_value: the value of another row. Rows are addressed by
// their place among those that count, which with IGNORE NULLS are only those with a value.
class ValueAt final : public WindowFunction {
 public:
  ValueAt(const WindowCall& call, ValueFacts result, RowLayout& layout)
      : call_(call), result_(std::move(result)) {
    const bool is_current_row = call.kind == WindowKind::kShift && call.constant == 0;
    if (call.ignore_nulls && !is_current_row)
      places_ = {layout.add<uint64_t>(), layout.add<uint64_t>()};
  }

  bool needs_peers() const override {
    return call_.kind == WindowKind::kNthValue && frame_needs_peers(call_.frame);
  }

  Cursor open(Pipeline& b, const WindowPartition& partition) const override {
    const Index total = places_ ? number_values(b, partition, *places_) : partition.size;
    return [this, &b, &partition, total,
            frames = FrameCursor(b, call_.frame, partition)](const WindowPosition& position) {
      const auto counted_before = [&](Index row) {
        if (!places_) return row;
        const Index inside = smaller(row, partition.size - 1);
        return select(row == partition.size, total,
                      places_->before.in(partition.address(inside)).load());
      };
      const int64_t distance = std::clamp(call_.constant, -kFarthest, kFarthest);
      SqlVar result(b, result_);
      Index place;
      Val<bool> exists;
      if (call_.kind == WindowKind::kShift) {
        place = distance > 0 ? counted_before(position.row + 1) + (distance - 1)
                             : counted_before(position.row) + distance;
        exists = place < total;  // A negative place has wrapped around.
        if (call_.args.size() > 1) result.set(partition.value(call_.args[1], position.row));
      } else {
        const FrameCursor::Rows frame = frames.at(position);
        const Index first = counted_before(frame.first);
        const Index end = counted_before(frame.end);
        place = distance > 0 ? first + (distance - 1) : end - 1;
        exists = place - first < end - first;
      }
      b.if_then(exists, [&] {
        const Index row = places_ ? places_->row_at.in(partition.address(place)).load() : place;
        result.set(partition.value(call_.args[0], row));
      });
      return result.get();
    };
  }

 private:
  struct Places {
    Slot<uint64_t> before;  // How many earlier rows have a value.
    Slot<uint64_t> row_at;  // In row i, the row that has value number i.
  };

  Index number_values(Pipeline& b, const WindowPartition& partition, const Places& places) const {
    const Var<uint64_t> values(b, 0, "values");
    b.for_range("number_values", 0, partition.size, [&](Index row) {
      places.before.in(partition.address(row)).store(values.get());
      places.row_at.in(partition.address(values.get())).store(row);
      values.set(values.get() + (!partition.value(call_.args[0], row).null()).as<uint64_t>());
    });
    return values.get();
  }

  const WindowCall& call_;
  ValueFacts result_;
  std::optional<Places> places_;
};

// What the two ways of aggregating a frame share.
class WindowAggregate : public WindowFunction {
 public:
  WindowAggregate(const WindowCall& call, const logical::AggregateCall& aggregate,
                  ValueFacts result, Query& query)
      : call_(call), result_(std::move(result)) {
    RowLayout state;
    accumulator_ = make_accumulator(aggregate, result_, state, query);
    state_bytes_ = state.bytes();
  }

  bool needs_peers() const override { return frame_needs_peers(call_.frame); }

 protected:
  Address empty_state(Pipeline& b) const {
    const Address state(b, b.at_entry([&] { return b.stack_bytes(state_bytes_); }));
    b.clear(state, state_bytes_);
    return state;
  }

  void add_row(Pipeline& b, Address state, const WindowPartition& partition, Index row,
               std::span<const SqlVal> more = {}) const {
    b.if_then(call_.filter ? partition.value(*call_.filter, row).is_true() : b.constant(true), [&] {
      std::vector<SqlVal> args;
      args.reserve(call_.args.size());
      for (const ColumnId arg : call_.args) args.push_back(partition.value(arg, row));
      args.append_range(more);
      accumulator_->update(b, state, args);
    });
  }

  const WindowCall& call_;
  ValueFacts result_;
  std::unique_ptr<Accumulator> accumulator_;
  uint32_t state_bytes_;
};

// For an aggregate that keeps its values, whose one state takes back the rows that leave the frame.
class SlidingAggregate final : public WindowAggregate {
 public:
  using WindowAggregate::WindowAggregate;

  Cursor open(Pipeline& b, const WindowPartition& partition) const override {
    const Address state = empty_state(b);
    const Var<uint64_t> held_first(b, 0, "held_start");
    const Var<uint64_t> held_end(b, 0, "held_end");
    return [=, this, &b, &partition,
            frames = FrameCursor(b, call_.frame, partition)](const WindowPosition& position) {
      const auto pass = [&](Index from, Index to, bool leaves) {
        const SqlVal direction = SqlVal::literal(b, Value::boolean(leaves));
        b.for_range(leaves ? "leaving" : "entering", from, to,
                    [&](Index row) { add_row(b, state, partition, row, {&direction, 1}); });
      };
      const auto [first, end] = frames.at(position);
      pass(held_first.get(), smaller(first, held_end.get()), true);
      pass(larger(first, held_end.get()), end, false);
      held_first.set(first);
      held_end.set(end);
      return accumulator_->finish(b, state);
    };
  }
};

// Any aggregate over any frame, in constant time for each row. The frame is split at `middle`: each
// row before that holds the state of the rows from itself to there, and one running state has those
// after it. When the frame's start passes the middle, the middle moves to the frame's end.
class FramedAggregate final : public WindowAggregate {
 public:
  FramedAggregate(const WindowCall& call, const logical::AggregateCall& aggregate,
                  ValueFacts result, RowLayout& layout, Query& query)
      : WindowAggregate(call, aggregate, std::move(result), query) {
    if (call.frame.start.rows || call.frame.start.value)
      suffix_ = layout.add_bytes(state_bytes_, 8);
  }

  Cursor open(Pipeline& b, const WindowPartition& partition) const override {
    const Address running = empty_state(b);
    const Var<uint64_t> middle(b, 0, "middle");
    const Var<uint64_t> reached(b, 0, "aggregated_end");
    const Var<uint64_t> last_first(b, ~uint64_t{0}, "last_frame_start");
    return [=, this, &b, &partition, frames = FrameCursor(b, call_.frame, partition),
            result = SqlVar(b, result_)](const WindowPosition& position) mutable {
      const auto [first, end] = frames.at(position);
      b.if_then((first != last_first.get()) | (end != reached.get()), [&] {
        last_first.set(first);
        b.if_then((first > middle.get()) & suffix_.has_value(), [&] {
          store_suffixes(b, partition, first, end);
          b.clear(running, state_bytes_);
          middle.set(end);
          reached.set(end);
        });
        b.for_range("entering", reached.get(), end,
                    [&](Index row) { add_row(b, running, partition, row); });
        reached.set(end);
        result.set(finish(b, running, partition, first, middle.get()));
      });
      return result.get();
    };
  }

 private:
  void store_suffixes(Pipeline& b, const WindowPartition& partition, Index first, Index end) const {
    b.for_range("suffix", 0, end - first, [&](Index from_end) {
      const Index row = end - 1 - from_end;
      const Address state = partition.address(row) + suffix_.value();
      b.clear(state, state_bytes_);
      add_row(b, state, partition, row);
      b.if_then(from_end != 0, [&] { accumulator_->merge(b, state, state + partition.row_bytes); });
    });
  }

  SqlVal finish(Pipeline& b, Address running, const WindowPartition& partition, Index first,
                Index middle) const {
    if (!suffix_) return accumulator_->finish(b, running);
    const Address both = empty_state(b);
    b.if_then(first < middle,
              [&] { accumulator_->merge(b, both, partition.address(first) + *suffix_); });
    accumulator_->merge(b, both, running);
    return accumulator_->finish(b, both);
  }

  std::optional<uint32_t> suffix_;  // Only a frame whose start moves needs one.
};

std::unique_ptr<WindowFunction> make_aggregate(const WindowCall& call, const ValueFacts& result,
                                               RowLayout& layout, Query& query) {
  logical::AggregateCall aggregate{.function = call.aggregate, .span = call.span};
  for (const ColumnId arg : call.args) aggregate.args.push_back(query.plan.columns.reference(arg));
  const auto& [unit, start, end] = call.frame;
  const auto sliding = call.aggregate->sliding;
  if (sliding == nullptr || !(start.rows || start.value || end.rows || end.value))
    return std::make_unique<FramedAggregate>(call, aggregate, result, layout, query);
  aggregate.function = &sliding(aggregate.args[0]->type);
  aggregate.args.push_back(make_literal(Value::boolean(false)));
  return std::make_unique<SlidingAggregate>(call, aggregate, result, query);
}

}  // namespace

std::unique_ptr<WindowFunction> make_window_function(const WindowCall& call, const Node& node,
                                                     RowLayout& layout, Query& query) {
  const ValueFacts& result = node.facts.at(call.result);
  switch (call.kind) {
    case WindowKind::kAggregate:
      return make_aggregate(call, result, layout, query);
    case WindowKind::kShift:
    case WindowKind::kNthValue:
      return std::make_unique<ValueAt>(call, result, layout);
    default:
      return std::make_unique<Ranking>(call);
  }
}

}  // namespace sqlc::codegen
