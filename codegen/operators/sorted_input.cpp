#include "codegen/operators/sorted_input.h"

#include "codegen/rows/keys.h"
#include "runtime/execution/states/sorter.h"

namespace sqlc::codegen {
namespace {

ValueFacts task_facts() {
  return {.type = TypeId::kBigInt, .nullable = false, .range = {0, (Int128{1} << 40U) - 1}};
}

std::vector<NormalizedKey::Part> parts_of(const Node& input, std::span<const logical::SortKey> keys,
                                          bool by_task, size_t grouping_keys) {
  std::vector<NormalizedKey::Part> parts;
  if (by_task) parts.push_back({task_facts()});
  for (size_t number = 0; const logical::SortKey& key : keys) {
    parts.push_back(
        {input.facts.at(key.column), key.descending, key.nulls_first, number++ < grouping_keys});
  }
  return parts;
}

void store_top_key(const SqlVal& key, Address address) {
  key.store(address + offsetof(TopKey, bits), sizeof(TopKey::bits));
  address.as<TopKey*>()[&TopKey::null].store(key.null());
}

}  // namespace

SortedInput::SortedInput(const Node& input, std::span<const ColumnId> kept,
                         std::vector<logical::SortKey> keys, bool by_task, size_t grouping_keys)
    : key(layout, parts_of(input, keys, by_task, grouping_keys)),
      columns(layout, input, kept),
      input_(input),
      keys_(std::move(keys)),
      by_task_(by_task),
      grouping_keys_(grouping_keys) {}

void SortedInput::fill(Query& query, const Node& owner, SortSpec spec, size_t partition_keys,
                       const std::function<void(Pipeline&, Address)>& initialize) {
  spec.row_bytes = layout.bytes();
  spec.parts = key.parts();
  spec.text_offsets = layout.text_offsets();
  state = query.add_state(spec);
  owner_ = &owner;
  if (spec.top_key_offset) query.top_sorts[keys_.front().column] = state;

  const auto append = [&](Pipeline& b, const Row& input) {
    b.ends_in(spec.top ? "top_n" : "sort", owner);
    if (spec.top_parameter) {
      b.say("append the row to {} if it may be within the LIMIT by {}", owner, keys_);
    } else if (spec.top) {
      b.say("append the row to {} if it may be among the first {} by {}", owner, *spec.top, keys_);
    } else if (spec.partitions > 1) {
      b.say("append the row to one of {} hash partitions of {}, to sort by {}", spec.partitions,
            owner, keys_);
    } else {
      b.say("append the row to {}, to sort by {}", owner, keys_);
    }
    if (spec.exchange_node) count_text_bytes(b, *spec.exchange_node, input);
    std::vector<SqlVal> values;
    if (by_task_) {
      values.push_back(SqlVal::of_integer(task_facts(), b.morsel()[&Morsel::task].read().raw(),
                                          b.constant(false)));
    }
    for (const logical::SortKey& part : keys_) values.push_back(input.get(b, part.column));

    const auto unsorted = b.view<SortInput>(state);
    const std::vector<Val<uint64_t>> words = key.words(b, values);
    b.if_then(spec.top ? key.may_reach_top(b, unsorted, words[0], values) : b.constant(true), [&] {
      // Codes will do unless other rows, or other nodes, have to agree on the partition.
      const bool by_codes = grouping_keys_ > 0 && query.settings.cluster_nodes == 1;
      const Val<uint64_t> partition =
          hash_partition(b, std::span(values).first(partition_keys), spec.partitions, by_codes);
      const Address stored = append_row(b, unsorted[&SortInput::rows], partition, spec.row_bytes);
      const std::vector<SqlVal> kept = key.store(b, stored, words, values);
      Row row = input;
      for (size_t i = 0; i < keys_.size(); ++i)
        row.add(keys_[i].column, kept[i + (by_task_ ? 1 : 0)]);
      columns.store(b, stored, row);
      if (spec.top_key_offset) store_top_key(values.front(), stored + *spec.top_key_offset);
      if (initialize) initialize(b, stored);
    });
  };
  if (spec.exchange_node == input_.id) {
    produce_absorbing(physical::ExchangeKind::kHash, input_, query, append);
  } else {
    produce(input_, query, append);
  }
  query.add_step(FinishState{state}, owner, "sort the rows");
}

void SortedInput::produce_rows(Query& query, double expected_rows, Consumer consume) const {
  query.add_pipeline("sorted", state, expected_rows, [&](Pipeline& b) {
    b.has_ordered_source = true;
    b.say("for each row of {}, in order:", *owner_);
    for_each_stored_row(b, layout.bytes(), [&](Address row) { consume(b, columns.row(row)); });
  });
}

void produce(const physical::Sort& sort, const Node& node, Query& query, Consumer consume) {
  SortedInput sorted(*node.inputs[0], node.outputs, sort.keys, sort.per_partition);
  SortSpec spec{.top = sort.top, .top_parameter = sort.top_parameter};
  if (sort.bounds_scan) spec.top_key_offset = sorted.layout.add<TopKey>().offset;
  sorted.fill(query, node, std::move(spec));
  sorted.produce_rows(query, expected_rows(node), consume);
}

}  // namespace sqlc::codegen
