#include <algorithm>
#include <memory>
#include <vector>

#include "codegen/operators/sorted_input.h"
#include "codegen/operators/window_functions.h"
#include "codegen/values/comparison.h"
#include "optimizer/physical/distribution.h"

namespace sqlc::codegen {
namespace {

using Index = Val<uint64_t>;

// The first row after `first` that differs from it in one of the columns.
Index end_of_run(Pipeline& b, const WindowPartition& rows, Index first,
                 std::span<const ColumnId> columns) {
  if (columns.empty()) return rows.size;
  const Var<uint64_t> end(b, first, "end_of_run");
  b.loop("find_end_of_run", [&](Label found) {
    end.set(end.get() + 1);
    b.jump_if(end.get() == rows.size, found);
    for (const ColumnId column : columns) {
      b.jump_if(!is_not_distinct(b, rows.value(column, end.get()), rows.value(column, first)),
                found);
    }
  });
  return end.get();
}

class WindowTranslator {
 public:
  WindowTranslator(const physical::Window& window, const Node& node, RowLayout& layout,
                   Query& query) {
    for (const logical::SortKey& key : window.order) order_.push_back(key.column);
    for (const logical::WindowCall& call : window.calls) {
      if (!std::ranges::binary_search(node.outputs, call.result)) continue;
      calls_.push_back(&call);
      functions_.push_back(make_window_function(call, node, layout, query));
    }
  }

  void evaluate(Pipeline& b, const WindowPartition& partition, Consumer consume) const {
    std::vector<WindowFunction::Cursor> cursors;
    cursors.reserve(functions_.size());
    for (const auto& function : functions_) cursors.push_back(function->open(b, partition));
    const bool needs_peers = std::ranges::any_of(functions_, &WindowFunction::needs_peers);
    const Var<uint64_t> first_peer(b, 0, "first_peer");
    const Var<uint64_t> end_of_peers(b, 0, "end_of_peers");
    const Var<uint64_t> peer_groups(b, 0, "peer_groups");

    b.for_range("row", 0, partition.size, [&](Index index) {
      b.stop_if_cancelled();
      b.if_then((index == end_of_peers.get()) & needs_peers, [&] {
        first_peer.set(index);
        end_of_peers.set(end_of_run(b, partition, index, order_));
        peer_groups.set(peer_groups.get() + 1);
      });
      const WindowPosition position{index, first_peer.get(), end_of_peers.get(), peer_groups.get()};
      Row row = partition.columns.row(partition.address(index));
      for (size_t i = 0; i < cursors.size(); ++i) {
        const Aside aside(b.narrator());
        b.say("compute {}", *calls_[i]);
        const Aside computing(b.narrator(), calls_[i]->span);
        row.add(calls_[i]->result, cursors[i](position));
      }
      consume(b, row);
    });
  }

 private:
  std::vector<ColumnId> order_;
  std::vector<const logical::WindowCall*> calls_;
  std::vector<std::unique_ptr<WindowFunction>> functions_;
};

}  // namespace

// Rows are shuffled by their PARTITION BY keys and sorted, so a morsel holds whole partitions.
void produce(const physical::Window& window, const Node& node, Query& query, Consumer consume) {
  const Node& input = *node.inputs[0];
  std::vector<logical::SortKey> keys;
  keys.reserve(window.partition.size());
  for (const ColumnId column : window.partition) keys.push_back({column});
  keys.append_range(window.order);

  SortedInput sorted(input, input.outputs, std::move(keys), /*by_task=*/false,
                     window.partition.size());
  const WindowTranslator translator(window, node, sorted.layout, query);
  const uint32_t row_bytes = sorted.layout.bytes();
  SortSpec spec{.whole_partitions = true};
  if (!window.partition.empty()) {
    spec.partitions =
        physical::suitable_partitions(input.estimated_rows * row_bytes, query.settings);
    spec.exchange_node = input.as<physical::Exchange>() != nullptr ? input.id : node.id;
  }
  sorted.fill(query, node, std::move(spec), window.partition.size());

  query.add_pipeline("window", sorted.state, expected_rows(input), [&](Pipeline& b) {
    b.say("for each row of each window partition of {}, in order:", node);
    const WindowPartition all{window, sorted.columns, row_bytes, b.morsel()[&Morsel::rows].read(),
                              b.morsel()[&Morsel::count].read()};
    const Var<uint64_t> next(b, 0, "next_partition");
    b.loop("partition", [&](Label done) {
      const Index first = next.get();
      const Index end = end_of_run(b, all, first, window.partition);
      translator.evaluate(b, {window, sorted.columns, row_bytes, all.address(first), end - first},
                          consume);
      next.set(end);
      b.jump_if(end == all.size, done);
    });
  });
}

}  // namespace sqlc::codegen
