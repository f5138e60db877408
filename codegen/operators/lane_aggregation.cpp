#include "codegen/operators/lane_aggregation.h"

#include <vector>

#include "codegen/values/expressions.h"
#include "optimizer/physical/subplan.h"
#include "runtime/scan/lane_totals.h"

namespace sqlc::codegen {
namespace {

constexpr unsigned kLanes = 16;
static_assert(Settings::kMaxMorselRows <= LaneGroups::kMostRows);

// What is computed for all rows of a morsel, for a kernel to read.
struct Computed {
  std::array<uint64_t, LaneGroups::kMostRows> values;
  LaneGroups::Mask validity;
};

// Of one call, for each group.
struct Totals {
  Val<const Scalar*> values;
  ValueFacts facts;
};

LaneTotal total_of(AggregateKind kind) {
  switch (kind) {
    case AggregateKind::kCount:
      return LaneTotal::kCount;
    case AggregateKind::kSum:
      return LaneTotal::kSum;
    default:
      return kind == AggregateKind::kMin ? LaneTotal::kMin : LaneTotal::kMax;
  }
}

class LaneAggregation {
 public:
  LaneAggregation(Pipeline& b, const Node& input)
      : b_(b),
        input_(input),
        scan_(*input.as<physical::Scan>()),
        first_(b.morsel()[&Morsel::first].read().named("first")),
        rows_(b.morsel()[&Morsel::count].read()),
        groups_(scratch<LaneGroups>(1)),
        computed_(scratch<Computed>(1)) {}

  template <typename T>
  Val<T*> scratch(size_t count) const {
    return b_.view<T>(b_.query.add_state(ScratchSpec{count * sizeof(T)}));
  }
  Val<LaneGroups*> groups() const { return groups_; }

  // Returns how many rows the groups have.
  Val<uint64_t> find_groups(std::span<const ColumnId> keys, const KeyPacking& packing) const {
    const auto slots = computed_[&Computed::values].as<uint8_t*>();
    if (!keys.empty()) {
      for_each_vector([&](const Row& row, Val<uint64_t> offset) {
        const Val<uint8_t> slot = packing.pack(b_, row.get(b_, keys)).as<uint8_t>();
        b_.store_lanes((slots + offset).raw(), slot.raw(), kLanes);
      });
    }
    return b_.call(SQLC_RUNTIME_FN(sqlc_group_lanes), groups_, b_.morsel()[&Morsel::mask].read(),
                   rows_, slots.as<const uint8_t*>(),
                   static_cast<uint64_t>(packing.combinations()));
  }

  Totals total(const logical::AggregateCall& call, Val<Scalar*> room) const {
    const bool is_stored = !call.filter && (call.args.empty() || call.args[0]->is_column());
    Values values = is_stored ? stored_values(call) : computed_values(call);
    values.form.total = total_of(call.function->kind);
    const auto form = std::make_shared<const LaneValues>(values.form);
    const auto totals = b_.call(SQLC_RUNTIME_FN(sqlc_total_lanes), groups_.as<const LaneGroups*>(),
                                b_.data(form.get(), 1, form), values.array, values.validity, room);

    if (form->total == LaneTotal::kCount) return {totals, ValueFacts::unknown(TypeId::kBigInt)};
    values.facts.nullable = true;
    if (form->total == LaneTotal::kSum) values.facts.range = Range::of_width(sizeof(Int128));
    return {totals, values.facts};
  }

 private:
  struct Values {
    ValueFacts facts;
    LaneValues form{};
    Val<const std::byte*> array;
    Val<const uint64_t*> validity;
  };

  const std::shared_ptr<const Column>& column_of(ColumnId id) const {
    const size_t index = scan_.columns[physical::find_column(scan_, id).value()].index;
    return static_cast<const ResidentTable&>(*scan_.table).column(index);
  }

  Values no_values() const {
    return {.array = b_.constant<const std::byte*>(nullptr),
            .validity = b_.constant<const uint64_t*>(nullptr)};
  }

  Values stored_values(const logical::AggregateCall& call) const {
    Values values = no_values();
    if (call.args.empty()) return values;
    const ColumnId id = call.args[0]->column();
    const std::shared_ptr<const Column>& column = column_of(id);
    values.facts = input_.facts.at(id);
    if (column->validity != nullptr) values.validity = word_of_bit(validity_of(b_, column), first_);
    if (call.function->kind == AggregateKind::kCount) return values;
    values.form = {.width = static_cast<uint8_t>(column->width),
                   .real = column->type.is_real(),
                   .base = column->base};
    values.array = values_of(b_, column) + first_ * column->width;
    return values;
  }

  Values computed_values(const logical::AggregateCall& call) const {
    Values values = no_values();
    const auto array = computed_[&Computed::values].as<std::byte*>();
    const auto validity = computed_[&Computed::validity].as<std::byte*>();
    for_each_vector([&](const Row& row, Val<uint64_t> offset) {
      SqlVal value = call.args.empty() ? SqlVal::literal(b_, Value::boolean(true))
                                       : evaluate_without_branches(b_, *call.args[0], row);
      if (call.filter)
        value = value.or_null(!evaluate_without_branches(b_, *call.filter, row).is_true());
      values.facts = value.facts();
      if (values.facts.nullable) {
        b_.store_lanes((validity + (offset >> 3)).raw(), (!value.null()).raw(), kLanes);
        values.validity = validity.as<const uint64_t*>();
      }
      if (call.function->kind == AggregateKind::kCount) return;
      const bool real = value.type().is_real();
      const auto width = static_cast<uint8_t>(real ? sizeof(double) : stored_width(values.facts));
      const RawValue lanes =
          real ? value.real().raw() : b_.convert(value.integer().raw(), integer_kind(width), true);
      b_.store_lanes((array + offset * width).raw(), lanes, kLanes);
      values.form = {.width = width, .real = real};
      values.array = array.as<const std::byte*>();
    });
    return values;
  }

  // Each of the row's values is a vector, for the rows from `offset` on in the morsel.
  void for_each_vector(absl::FunctionRef<void(const Row&, Val<uint64_t> offset)> visit) const {
    b_.for_range("vector", 0, rows_ / kLanes, [&](Val<uint64_t> vector) {
      const Val<uint64_t> offset = (vector * kLanes).named("offset");
      Row row;
      for (const ColumnId id : input_.outputs) {
        row.add(id, {input_.facts.at(id), [=, this](Pipeline& b) {
                       return fetch_lanes(b, column_of(id), first_ + offset, kLanes);
                     }});
      }
      visit(row, offset);
    });
  }

  Pipeline& b_;
  const Node& input_;
  const physical::Scan& scan_;
  Val<uint64_t> first_;
  Val<uint64_t> rows_;
  Val<LaneGroups*> groups_;
  Val<Computed*> computed_;
};

}  // namespace

void aggregate_in_lanes(Pipeline& b, const Node& node, const KeyPacking& packing,
                        const GroupStates& states,
                        absl::FunctionRef<Address(Val<uint64_t>)> group_at) {
  const Aside aside(b.narrator(), node.id);
  const Node& input = *node.inputs[0];
  const LaneAggregation lanes(b, input);
  b.say("make a mask of its rows for each group of {}", node);
  b.give_reasons(node);
  count_rows(b, input, lanes.find_groups(node.as<physical::Aggregate>()->keys, packing));

  const std::vector<const logical::AggregateCall*> calls = states.calls();
  std::vector<Totals> totals;
  if (!calls.empty()) {
    const auto room = lanes.scratch<Scalar>(calls.size() * LaneGroups::kMostGroups);
    for (const logical::AggregateCall* call : calls) {
      b.say("total {} in vector lanes, under each mask", *call);
      const Aside computing(b.narrator(), call->span);
      totals.push_back(lanes.total(*call, room + totals.size() * LaneGroups::kMostGroups));
    }
  }

  b.say("add the totals to their groups");
  b.for_range("group", 0, lanes.groups()[&LaneGroups::count].load(), [&](Val<uint64_t> i) {
    const Val<uint64_t> slot = (lanes.groups()[&LaneGroups::slots].as<uint64_t*>() + i).load();
    states.add_totals(b, group_at(slot), [&](size_t call) {
      return load_scalar(b, totals[call].values + i, totals[call].facts);
    });
  });
}

}  // namespace sqlc::codegen
