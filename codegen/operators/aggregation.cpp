#include <algorithm>

#include "codegen/operators/accumulators.h"
#include "codegen/operators/hash_aggregation.h"
#include "codegen/operators/lane_aggregation.h"
#include "codegen/rows/keys.h"
#include "codegen/rows/stage.h"

#include "runtime/execution/states/group_array.h"
#include "runtime/scan/row_selector.h"

namespace sqlc::codegen {
namespace {

// A slot for each combination of keys. Without keys there is one slot, which lives in registers.
void aggregate_in_array(const physical::Aggregate& aggregate, const Node& node, Query& query,
                        Consumer consume) {
  constexpr uint32_t kMostBytesInRegisters = 256;
  const Node& input = *node.inputs[0];
  const bool keyed = !aggregate.keys.empty();
  std::vector<ValueFacts> key_facts;
  key_facts.reserve(aggregate.keys.size());
  for (const ColumnId key : aggregate.keys) key_facts.push_back(input.facts.at(key));
  const KeyPacking packing = KeyPacking::of(key_facts).value();

  RowLayout layout(4);
  GroupStates states(aggregate, node, layout, query);
  // An aggregation without keys returns a row even for no input, unless its keys were only dropped.
  const bool always_one_group = aggregate.table == physical::GroupTable::kSingle;
  if (!always_one_group) states.track_use(layout);
  const uint32_t bytes = layout.bytes();
  const auto slots = static_cast<uint64_t>(packing.combinations());
  const StateId array = query.add_state(GroupArraySpec{slots, bytes});

  const auto group_at = [&](Pipeline& b, Val<uint64_t> slot) {
    return (b.view<std::byte>(array) + slot * bytes).named("group");
  };
  if (aggregate.in_lanes) {
    query.mask_consumers[input.id] = [&](Pipeline& b) {
      aggregate_in_lanes(b, node, packing, states,
                         [&](Val<uint64_t> slot) { return group_at(b, slot); });
    };
  }
  produce(input, query, [&](Pipeline& b, const Row& row) {
    b.ends_in(keyed ? "group_array" : "totals", node);
    if (!keyed && bytes <= kMostBytesInRegisters) {
      b.say("take the one group of {}, which stays in registers", node);
      return states.update(b, b.keep_in_registers(b.view<std::byte>(array), bytes), row);
    }
    if (keyed) {
      b.say("{} the group at {}[{}]", aggregate.prefetch ? "prefetch" : "take", node,
            aggregate.keys);
      b.give_reasons(node);
    } else {
      b.say("take the one group of {}", node);
    }

    const auto add = [&](const Row& added, Val<uint64_t> slot) {
      states.update(b, group_at(b, slot), added);
    };
    const Val<uint64_t> slot = packing.pack(b, row.get(b, aggregate.keys));
    if (!aggregate.prefetch) return add(row, slot);
    prefetch_ends(b, group_at(b, slot), group_at(b, slot) + bytes);
    stage(b, row, slot, {}, add);
  });
  query.add_step(FinishState{array}, node, "collect the workers' groups");

  query.add_pipeline("groups", array, static_cast<double>(slots), [&](Pipeline& b) {
    b.say("for each group of {}, merged over the workers:", node);
    const auto finished = b.view<GroupArrays>(array);
    const auto arrays = finished[&GroupArrays::arrays].read();
    const auto is_group = [&](Address slot) {
      return always_one_group ? b.constant(true) : states.is_used(b, slot);
    };
    for_each_row_number(b, [&](Val<uint64_t> slot) {
      const Address group = arrays.read() + slot * bytes;
      b.for_range("worker", 1, finished[&GroupArrays::count].read(), [&](Val<uint64_t> worker) {
        const Address other = (arrays + worker).read() + slot * bytes;
        b.if_then(is_group(other), [&] { states.merge(b, group, other); });
      });
      b.if_then(is_group(group), [&] {
        Row row;
        for (size_t i = 0; const SqlVal& key : packing.unpack(b, slot))
          row.add(aggregate.keys[i++], key);
        states.finish(b, group, row);
        consume(b, row);
      });
    });
  });
}

bool fits_registers(const physical::Aggregate& aggregate, const RowLayout& layout) {
  constexpr size_t kMostFields = 8;
  const auto is_called = [](const auto& call) {
    return call.function->kind == AggregateKind::kCalled;
  };
  const auto fits = [](const RowLayout::Field& field) { return field.bytes <= sizeof(uint64_t); };
  return layout.fields().size() <= kMostFields && std::ranges::all_of(layout.fields(), fits) &&
         std::ranges::none_of(aggregate.calls, is_called);
}

// A field at a time, so that either side can be in registers. Unless `wanted`, it copies zeros.
void copy_fields(Builder& b, const RowLayout& layout, Address to, Address from, Val<bool> wanted) {
  for (const auto [offset, bytes] : layout.fields()) {
    const Kind kind = integer_kind(bytes);
    const RawValue field = b.load(kind, (from + offset).raw(), Access::kPlain);
    b.store((to + offset).raw(), b.choose(wanted.raw(), field, b.zero(kind)), Access::kPlain);
  }
}

// A morsel holds whole runs of the key. Each run gets the next slot of a buffer, which needs no
// branch, and the groups move on when the morsel ends.
void aggregate_runs(const physical::Aggregate& aggregate, const Node& node, Query& query,
                    Consumer consume) {
  const ColumnId key = aggregate.keys.front();
  const ValueFacts& key_facts = node.inputs[0]->facts.at(key);
  RowLayout layout(4);
  const StoredValue group_key = layout.add(key_facts);
  const GroupStates states(aggregate, node, layout, query);
  const uint32_t bytes = layout.bytes();
  // Reading back the slot that the last row has written takes longer than all the rest.
  const bool in_registers = fits_registers(aggregate, layout);
  RowLayout header;
  const Slot<uint64_t> run_count = header.add<uint64_t>();
  const Slot<int64_t> last_key = header.add<int64_t>();
  const uint32_t open_group = in_registers ? header.add_bytes(bytes) : 0;
  const StateId buffer =
      query.add_state(ScratchSpec{header.bytes() + RowSelector::kMaxRows * bytes});

  produce(*node.inputs[0], query, [&](Pipeline& b, const Row& row) {
    b.say("start a new group of {} if {} has changed", node, key);
    b.give_reasons(node);
    const auto group_at = [&](Val<uint64_t> run) {
      return b.view<std::byte>(buffer) + header.bytes() + run * bytes;
    };
    const Address progress = b.keep_in_registers(b.view<std::byte>(buffer), header.bytes());
    const SqlVal value = row.get(b, key);
    b.at_entry([&] {
      // After a stage this function runs many times for a morsel, so only the first may forget.
      const Val<bool> is_first = run_count.in(progress).load() == 0;
      last_key.in(progress).store(
          select(is_first, key_facts.range.min - 1, last_key.in(progress).load()));
    });
    const Val<bool> continues = value.integer() == last_key.in(progress).load();
    const Val<uint64_t> runs = run_count.in(progress).load() + (!continues).as<uint64_t>();
    run_count.in(progress).store(runs);
    last_key.in(progress).store(value.integer());

    const Address slot = group_at(runs - 1).named("group");
    const Address current = in_registers ? progress + open_group : slot;
    if (in_registers) copy_fields(b, layout, current, current, continues);
    group_key.store(b, current, value);
    states.update(b, current, row);
    if (in_registers) copy_fields(b, layout, slot, current, b.constant(true));

    b.define_drain("finished_runs", [&] {
      const Aside aside(b.narrator());
      if (b.narrator() != nullptr) b.narrator()->leave_loops();
      b.say("for each group of {} from this morsel:", node);
      const Val<uint64_t*> count = run_count.in(b.view<std::byte>(buffer));
      const Val<uint64_t> finished = count.load();
      count.store(0);

      b.for_range("run", 0, finished, [&](Val<uint64_t> run) {
        Row group;
        group.add(key, group_key.entry(group_at(run)));
        states.finish(b, group_at(run), group);
        consume(b, group);
      });
      if (!in_registers) b.clear(group_at(b.constant<uint64_t>(0)), finished * bytes);
    });
  });
}

}  // namespace

void produce(const physical::Aggregate& aggregate, const Node& node, Query& query,
             Consumer consume) {
  switch (aggregate.table) {
    case physical::GroupTable::kSingle:
    case physical::GroupTable::kArray:
      return aggregate_in_array(aggregate, node, query, consume);
    case physical::GroupTable::kOrdered:
      return aggregate_runs(aggregate, node, query, consume);
    case physical::GroupTable::kHash:
      return aggregate_by_hash(aggregate, node, query, consume);
  }
}

}  // namespace sqlc::codegen
