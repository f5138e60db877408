#include "codegen/operators/exchange.h"

#include "codegen/operators/sorted_input.h"
#include "codegen/rows/keys.h"
#include "codegen/rows/row_layout.h"

namespace sqlc::codegen {
namespace {

using physical::ExchangeKind;

Val<uint64_t> partition_of(Pipeline& b, const physical::Exchange& exchange, uint64_t partitions,
                           const Row& row) {
  if (partitions == 1) return b.constant<uint64_t>(0);
  if (exchange.kind == ExchangeKind::kCoalesce)
    return b.morsel()[&Morsel::task].read() % partitions;
  if (exchange.kind == ExchangeKind::kRoundRobin) {
    const auto turn = b.view<uint64_t>(b.query.add_state(ScratchSpec{sizeof(uint64_t)}));
    turn.store(turn.load() + 1);
    return turn.load() % partitions;
  }
  return hash_partition(b, row.get(b, exchange.keys), partitions);
}

// A join that has outgrown memory partitions its probe rows.
auto partitions_of(const Node& owner) {
  return [&owner](Narrator& narrator) {
    return (owner.as<physical::Join>() ? "the probe partitions of " : "") + narrator.spell(owner);
  };
}

void say_partitioning(Pipeline& b, const Node& owner, uint32_t partitions) {
  const auto* exchange = owner.as<physical::Exchange>();
  if (exchange == nullptr) {
    b.say("append the row to {}, by the hash of its key", partitions_of(owner));
  } else if (partitions == 1) {
    b.say("append {} to {}", owner.outputs, owner);
  } else if (exchange->kind == ExchangeKind::kHash) {
    b.say("append {} to one of {} partitions of {}, by the hash of {}", owner.outputs, partitions,
          owner, exchange->keys);
  } else {
    b.say("append {} to one of {} partitions of {}, {} in turn", owner.outputs, partitions, owner,
          exchange->kind == ExchangeKind::kCoalesce ? "tasks" : "rows");
  }
}

void partition_by_range(const physical::Exchange& exchange, const Node& node, Query& query,
                        Consumer consume) {
  std::vector<logical::SortKey> keys;
  keys.reserve(exchange.keys.size());
  for (const ColumnId key : exchange.keys) keys.push_back({key});
  SortedInput ranges(*node.inputs[0], node.outputs, keys);
  ranges.fill(query, node, {.ranges = exchange.partitions, .exchange_node = node.id});
  ranges.produce_rows(query, expected_rows(node), consume);
}

}  // namespace

void produce_partitioned(const Node& input, const Node& owner, RowStoreSpec spec,
                         PartitionOf partition_of, Query& query, Consumer consume) {
  RowLayout layout;
  const StoredColumns columns(layout, spec.exchange_node ? owner : input);
  spec.row_bytes = layout.bytes();
  const StateId store = query.add_state(spec);

  produce(input, query, [&](Pipeline& b, const Row& row) {
    b.ends_in("exchange", owner);
    say_partitioning(b, owner, spec.partitions);
    if (spec.exchange_node) count_text_bytes(b, *spec.exchange_node, row);
    const Val<uint64_t> partition = partition_of(b, row).named("partition");
    columns.store(b, append_row(b, b.view<RowWriter>(store), partition, layout.bytes()), row);
  });
  query.add_step(FinishState{store}, owner, "collect the rows of each partition");

  query.add_pipeline("exchange", store, expected_rows(input), [&](Pipeline& b) {
    b.say("for each row of {}:", partitions_of(owner));
    for_each_stored_row(b, layout.bytes(), [&](Address row) { consume(b, columns.row(row)); });
  });
}

void produce(const physical::Exchange& exchange, const Node& node, Query& query, Consumer consume) {
  if (exchange.kind == ExchangeKind::kRange)
    return partition_by_range(exchange, node, query, consume);

  const RowStoreSpec spec{.partitions = exchange.partitions.value_or(1),
                          .owned_partitions = exchange.kind != ExchangeKind::kBroadcast,
                          .exchange_node = node.id};
  produce_partitioned(
      *node.inputs[0], node, spec,
      [&](Pipeline& b, const Row& row) { return partition_of(b, exchange, spec.partitions, row); },
      query, consume);
}

}  // namespace sqlc::codegen
