// The operators that pass each row on without keeping it.

#include <algorithm>
#include <vector>

#include "codegen/operators/produce.h"
#include "codegen/rows/batch_call.h"
#include "codegen/values/expressions.h"
#include "optimizer/physical/batches.h"

namespace sqlc::codegen {
namespace {

bool is_output(const Node& node, ColumnId id) {
  return std::ranges::binary_search(node.outputs, id);
}

void assign(Pipeline& b, std::span<const logical::Assignment> assignments, const Node& node,
            Row row, Consumer consume) {
  for (size_t i = 0; i < assignments.size(); ++i) {
    const auto& [column, value] = assignments[i];
    if (value->is_column()) {
      row.add(column, row.entry(value->column()));
      continue;
    }
    b.say("compute {}", assignments[i]);
    if (row.entries().size() <= physical::kMostBatchedColumns &&
        physical::is_batched(*value, node.inputs[0]->estimated_rows, b.query.settings)) {
      return call_in_batches(b, *value, row, [&](Row staged, const SqlVal& result) {
        staged.add(column, result);
        assign(b, assignments.subspan(i + 1), node, std::move(staged), consume);
      });
    }
    row.add(column, evaluate(b, *value, row).named(b.query.plan.columns[column].name));
  }
  consume(b, row);
}

}  // namespace

void produce(const physical::Filter& filter, const Node& node, Query& query, Consumer consume) {
  if (const auto* scan = node.inputs[0]->as<physical::Scan>(); scan && scan->lists_passing_rows) {
    query.scan_filters[node.inputs[0]->id] = &node;
    return produce(*node.inputs[0], query, consume);
  }
  produce(*node.inputs[0], query, [&](Pipeline& b, const Row& row) {
    b.block("filtered", [&](Label rejected) {
      b.say("skip unless {}", all_of(filter.conjuncts));
      require_all(b, filter.conjuncts, row, rejected);
      consume(b, row);
    });
  });
}

void produce(const physical::Project& project, const Node& node, Query& query, Consumer consume) {
  produce(*node.inputs[0], query,
          [&](Pipeline& b, const Row& row) { assign(b, project.assignments, node, row, consume); });
}

// A loop over the variants, so that what follows is emitted once.
void produce(const physical::Expand& expand, const Node& node, Query& query, Consumer consume) {
  produce(*node.inputs[0], query, [&](Pipeline& b, const Row& input) {
    b.say("for each of {} variants of {}:", expand.variants.size(), expand.columns);
    b.for_range("variant", 0, expand.variants.size(), [&](Val<uint64_t> variant) {
      std::vector<std::pair<size_t, SqlVar>> added;
      for (size_t i = 0; i < expand.columns.size(); ++i) {
        if (is_output(node, expand.columns[i]))
          added.emplace_back(i, SqlVar(b, node.facts.at(expand.columns[i])));
      }
      for (uint64_t number = 0; const std::vector<ExprPtr>& values : expand.variants) {
        b.if_then(variant == number++, [&] {
          for (auto& [i, variable] : added) variable.set(evaluate(b, *values[i], input));
        });
      }
      Row row = input;
      for (const auto& [i, variable] : added) row.add(expand.columns[i], variable.get());
      consume(b, row);
    });
  });
}

void produce(const physical::Limit& limit, const Node& node, Query& query, Consumer consume) {
  constexpr uint64_t kNoEnd = ~uint64_t{0};
  const uint64_t rows = std::min(limit.count.value_or(kNoEnd), kNoEnd - limit.offset);
  const StateId seen = query.add_state(ScratchSpec{.bytes = sizeof(uint64_t), .shared = true});
  const auto bound = [](Pipeline& b, const ExprPtr& parameter, uint64_t constant) {
    return parameter ? load_parameter(b, parameter).integer<uint64_t>() : b.constant(constant);
  };

  query.limits_met.emplace_back([&](Pipeline& b) {
    return b.view<uint64_t>(seen).load(Access::kShared) >= bound(b, limit.end, limit.offset + rows);
  });
  produce_gathered(*node.inputs[0], query, [&](Pipeline& b, const Row& row) {
    b.has_limit = true;
    if (limit.offset > 0) b.say("skip the first {} rows", limit.offset);
    if (limit.count) b.say("stop after {} rows", *limit.count);
    if (limit.end) b.say("keep the rows from {} up to {}", limit.begin, limit.end);
    const Val<uint64_t> begin = bound(b, limit.begin, limit.offset);
    const Val<uint64_t> end = bound(b, limit.end, limit.offset + rows);
    const Val<uint64_t> position = fetch_add(b.view<uint64_t>(seen), 1).named("position");
    b.if_then((position >= begin) & (position < end), [&] { consume(b, row); });
    b.exit_if(position + 1 >= end, Status::kEnough);
  });
  query.limits_met.pop_back();
}

Row as_union_row(Pipeline& b, const physical::UnionAll& all, size_t input, const Node& node,
                 const Row& row) {
  Row renamed;
  for (size_t i = 0; i < all.columns.size(); ++i) {
    const ColumnId id = all.columns[i];
    if (node.facts.contains(id)) renamed.add(id, row.get(b, all.sources[input][i]));
  }
  return renamed;
}

void produce(const physical::UnionAll& all, const Node& node, Query& query, Consumer consume) {
  for (size_t input = 0; input < node.inputs.size(); ++input) {
    produce(*node.inputs[input], query, [&](Pipeline& b, const Row& row) {
      consume(b, as_union_row(b, all, input, node, row));
    });
  }
}

}  // namespace sqlc::codegen
