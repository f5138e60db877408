// Rows that are computed once and read elsewhere: shared CTEs, and the rounds of a recursion.

#include "codegen/operators/produce.h"
#include "codegen/rows/row_layout.h"

namespace sqlc::codegen {
namespace {

// Columns of a node, in a row store.
struct KeptRows {
  RowLayout layout;
  StoredColumns columns;

  KeptRows(const Node& node, std::span<const ColumnId> kept) : columns(layout, node, kept) {}

  void append(Pipeline& b, StateId store, const Row& row) const {
    columns.store(b, append_row(b, b.view<RowWriter>(store), 0, layout.bytes()), row);
  }
};

void build_lasting_tables(const Node& node, Query& query) {
  const auto* join = node.as<physical::Join>();
  const bool lasts = join != nullptr && join->built_once;
  if (lasts) build_ahead(*join, node, query);
  // A recursion within builds those of its own step.
  if (lasts || node.as<physical::Recursion>()) return build_lasting_tables(*node.inputs[0], query);
  for (const physical::NodePtr& input : node.inputs) build_lasting_tables(*input, query);
}

}  // namespace

void produce(const physical::With& with, const Node& node, Query& query, Consumer consume) {
  const Node& definition = *node.inputs[0];
  const KeptRows kept(definition, with.columns);
  const StateId store = query.add_state(RowStoreSpec{kept.layout.bytes()});
  produce_gathered(definition, query, [&](Pipeline& b, const Row& row) {
    b.ends_in(with.name, node);
    b.say("append {} to {}", with.columns, node);
    kept.append(b, store, row);
  });
  query.add_step(FinishState{store}, node, "collect the workers' rows");

  query.ctes[with.cte] = {store, &definition, with.columns, &node};
  produce(*node.inputs[1], query, consume);
}

void produce(const physical::CteScan& scan, const Node& node, Query& query, Consumer consume) {
  const Query::SharedRows cte = query.ctes.at(scan.cte);
  const KeptRows kept(*cte.node, cte.columns);
  query.add_pipeline("cte", cte.state, expected_rows(node), [&](Pipeline& b) {
    b.say("for each row of {}:", *cte.owner);
    for_each_stored_row(b, kept.layout.bytes(), [&](Address stored) {
      const Row defined = kept.columns.row(stored);
      Row row;
      for (const auto [id, index] : scan.columns) {
        if (std::ranges::binary_search(node.outputs, id))
          row.add(id, defined.entry(cte.columns[index]));
      }
      consume(b, row);
    });
  });
}

void produce(const physical::Recursion& recursion, const Node& node, Query& query,
             Consumer consume) {
  // The next round may read columns that are not among the outputs.
  const KeptRows kept(node, recursion.rows.columns);
  const StateId round = query.add_state(RowStoreSpec{kept.layout.bytes()});
  query.ctes[recursion.cte] = {round, &node, recursion.rows.columns, &node};

  const auto produce_round = [&](size_t input) {
    produce(*node.inputs[input], query, [&](Pipeline& b, const Row& row) {
      const Row result = as_union_row(b, recursion.rows, input, node, row);
      // A LIMIT above leaves before the row is kept, which ends the recursion.
      consume(b, result);
      b.say("keep the row in {} for the next round", node);
      kept.append(b, round, result);
    });
    query.add_step(FinishState{round}, node, "replace its rows with those just kept");
  };
  produce_round(0);
  build_lasting_tables(*node.inputs[1], query);
  const size_t first_step = query.next_step();
  produce_round(1);
  query.add_step(RepeatWhileRows{round, first_step, recursion.span}, node,
                 "if there are any, run the round again");
}

}  // namespace sqlc::codegen
