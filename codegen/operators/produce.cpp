#include "codegen/operators/produce.h"

namespace sqlc::codegen {

void count_rows(Pipeline& b, const Node& node, Val<uint64_t>::Operand rows) {
  if (!b.query.options.count_rows) return;
  const Aside measuring = b.measuring();
  const auto counter = b.view<uint64_t>(b.query.add_state(CounterSpec{node.id}));
  counter.store(counter.load() + rows);
}

GeneratedQuery generate(const physical::Plan& plan, const Settings& settings,
                        GeneratorOptions options) {
  Query query(plan, settings, std::move(options));
  produce_result(query);
  return std::move(query).finish();
}

void produce(const Node& node, Query& query, Consumer consume) {
  const uint32_t consumer = std::exchange(query.producing, node.id);
  const auto emit = [&](Pipeline& b, const Row& row) {
    count_rows(b, node, 1);
    if (const auto* aggregate = node.as<physical::Aggregate>();
        aggregate != nullptr && aggregate->table == physical::GroupTable::kHash) {
      count_text_bytes(b, node.id, row);
    }
    if (node.checks_claims) row.get(b, node.outputs);
    const Aside aside(b.narrator(), consumer);
    consume(b, row.as_output_of(node));
  };
  std::visit([&](const auto& op) { produce(op, node, query, emit); }, node.op);
  query.producing = consumer;
}

void count_text_bytes(Pipeline& b, uint32_t exchange_node, const Row& row) {
  if (!b.query.options.count_rows) return;
  const Aside measuring = b.measuring();
  for (const auto& [id, entry] : row.entries()) {
    if (!entry.facts.type.is_text()) continue;
    const auto bytes = b.view<uint64_t>(
        b.query.add_state(CounterSpec{.node = exchange_node, .counts_bytes = true}));
    const SqlVal value = entry.value(b);
    bytes.store(bytes.load() + select(value.null(), 0, value.text(b).size));
  }
}

void produce_gathered(const Node& node, Query& query, Consumer consume) {
  produce_absorbing(physical::ExchangeKind::kGather, node, query, consume);
}

void produce_absorbing(physical::ExchangeKind kind, const Node& node, Query& query,
                       Consumer consume) {
  const auto* exchange = node.as<physical::Exchange>();
  if (exchange == nullptr || exchange->kind != kind) return produce(node, query, consume);
  produce(*node.inputs[0], query, [&](Pipeline& b, const Row& row) {
    count_rows(b, node, 1);
    if (kind == physical::ExchangeKind::kGather) count_text_bytes(b, node.id, row);
    consume(b, row);
  });
}

}  // namespace sqlc::codegen
