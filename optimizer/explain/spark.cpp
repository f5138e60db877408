#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "frontend/logical/join_types.h"
#include "optimizer/explain/styles.h"
#include "optimizer/physical/subplan.h"

namespace sqlc::explaining {
namespace {

using namespace physical;

// Columns are numbered as the binder meets them, so a subtree's lowest tells where it was written.
ColumnId first_column(const Node& node) {
  ColumnId first{std::numeric_limits<uint32_t>::max()};
  for (const auto& [column, facts] : node.facts) first = std::min(first, column);
  for (const NodePtr& input : node.inputs) first = std::min(first, first_column(*input));
  return first;
}

// Whether the column comes straight from a table that allows NULL, or else may hold one.
bool admits_null(const Node& node, ColumnId column) {
  if (const auto* scan = node.as<Scan>()) {
    return scan->table->schema()[scan->columns[find_column(*scan, column).value()].index].nullable;
  }
  if (node.as<Exchange>() || node.as<Filter>()) return admits_null(*node.inputs[0], column);
  return node.facts.at(column).nullable;
}

std::string_view type_name(JoinType type) {
  static constexpr std::array kNames = {"Inner",      "LeftOuter",    "RightOuter", "FullOuter",
                                        "LeftSemi",   "RightSemi",    "LeftAnti",   "RightAnti",
                                        "LeftSingle", "ExistenceJoin"};
  return kNames.at(std::to_underlying(type));
}

class SparkPrinter {
 public:
  explicit SparkPrinter(const PlannedQuery& query)
      : names_(query.plan, Names::Style::kNumbered), workers_(query.settings.threads) {}

  Line print(const Node& node) {
    return std::visit([&](const auto& op) { return print(op, node); }, node.op);
  }

 private:
  struct Cte {
    const With* with;
    const Node* plan;
    bool is_printed = false;
  };

  Line over_inputs(std::string text, const Node& node) {
    Line line{std::move(text)};
    for (const NodePtr& input : node.inputs) line.inputs.push_back(print(*input));
    return line;
  }

  std::string conjunction(const std::vector<ExprPtr>& conjuncts) const {
    return names_(make_and(conjuncts));
  }

  std::string hash_exchange(const std::vector<ColumnId>& keys,
                            std::optional<uint32_t> count) const {
    if (keys.empty()) return "Exchange SinglePartition";
    return fmt::format("Exchange hashpartitioning({}, {})", names_.list(keys),
                       count.value_or(workers_));
  }

  Line print(const Scan& scan, const Node& node) const {
    Line line{fmt::format("*Scan {} [{}]", scan.table_name, names_.list(node.outputs))};
    if (!scan.conditions.empty()) {
      line.text += fmt::format(" PushedFilters: [{}]", names_.list(scan.conditions));
    }
    return line;
  }

  Line print(const Values& values, const Node&) const {
    return {fmt::format("*LocalTableScan [{}]", names_.list(values.columns))};
  }

  Line print(const Series& series, const Node&) const {
    const Int128 end = series.start + Int128{series.step} * series.count;
    const std::string step = series.step == 1 ? "" : fmt::format(", step={}", series.step);
    return {fmt::format("*Range ({}, {}{}, splits={})", series.start, end, step, workers_)};
  }

  Line print(const Filter& filter, const Node& node) {
    return over_inputs("*Filter " + conjunction(filter.conjuncts), node);
  }

  Line print(const Project& project, const Node& node) {
    Strings items = names_.each(project.assignments);
    Strings passed;
    for (const ColumnId column : node.outputs) {
      if (contains(node.inputs[0]->outputs, column)) passed.push_back(names_(column));
    }
    items.insert_range(items.begin(), passed);
    return over_inputs(fmt::format("*Project [{}]", joined(items)), node);
  }

  // One input of a join, with the NULL keys that the join drops from it.
  Line print_side(const Join& join, const Node& input, ColumnId JoinKey::* side, bool preserved) {
    Line line = print(input);
    Strings tests;
    Strings order;
    for (const JoinKey& key : join.keys) {
      order.push_back(names_(logical::SortKey{key.*side}));
      if (!preserved && !key.nulls_equal && !join.null_aware && admits_null(input, key.*side)) {
        tests.push_back(fmt::format("isnotnull({})", names_(key.*side)));
      }
    }
    if (!tests.empty()) {
      const std::string all = joined(tests, " AND ");
      Line& filtered = input.as<Exchange>() ? line.inputs[0] : line;
      filtered = std::move(filtered).under(tests.size() == 1 ? "*Filter " + all
                                                             : fmt::format("*Filter ({})", all));
    }
    if (join.table != JoinTable::kMerge) return line;
    return std::move(line).under(fmt::format("*Sort [{}], false, 0", joined(order)));
  }

  static std::string_view operator_name(const Join& join) {
    const bool broadcast = join.distribution == JoinDistribution::kBroadcast;
    if (join.table == JoinTable::kMerge) return "SortMergeJoin";
    if (join.keys.empty()) return broadcast ? "BroadcastNestedLoopJoin" : "NestedLoopJoin";
    if (broadcast) return "BroadcastHashJoin";
    return join.distribution == JoinDistribution::kShared ? "SharedHashJoin" : "ShuffledHashJoin";
  }

  Line print(const Join& join, const Node& node) {
    const Node& probe = *node.inputs[0];
    const Node& build = *node.inputs[1];
    const bool builds_left =
        mirrored(join.type).has_value() && !join.null_aware &&
        (!returns_left(join.type) ||
         (returns_right(join.type) && first_column(build) < first_column(probe)));

    Line line;
    Strings parts;
    for (const bool is_build : {builds_left, !builds_left}) {
      const auto side = is_build ? &JoinKey::build : &JoinKey::probe;
      std::vector<ColumnId> keys;
      keys.reserve(join.keys.size());
      for (const JoinKey& key : join.keys) keys.push_back(key.*side);
      if (!keys.empty()) parts.push_back(fmt::format("[{}]", names_.list(keys)));
      line.inputs.push_back(is_build ? print_side(join, build, side, preserves_right(join.type))
                                     : print_side(join, probe, side, preserves_left(join.type)));
      if (is_build && join.distribution == JoinDistribution::kBroadcast && build.as<Exchange>()) {
        line.inputs.back().text +=
            keys.empty() ? " IdentityBroadcastMode"
                         : fmt::format(" HashedRelationBroadcastMode(List({}))", names_.list(keys));
      }
    }

    parts.emplace_back(type_name(builds_left ? mirrored(join.type).value() : join.type));
    if (join.table != JoinTable::kMerge) {
      parts.emplace(join.keys.empty() ? parts.begin() : parts.end(),
                    builds_left ? "BuildLeft" : "BuildRight");
    }
    if (!join.residual.empty()) parts.push_back(conjunction(join.residual));
    if (join.mark_test) parts.push_back(names_(join.mark_test));
    if (join.null_aware) parts.emplace_back("NullAware");
    line.text = fmt::format("*{} {}", operator_name(join), joined(parts));
    return line;
  }

  Line print(const Aggregate& aggregate, const Node& node) {
    const auto phase = [&](std::string_view name, std::string_view prefix) {
      Strings calls = names_.each(aggregate.calls);
      for (std::string& call : calls) call.insert(0, prefix);
      return fmt::format("*{}(keys=[{}], functions=[{}])", name, names_.list(aggregate.keys),
                         joined(calls));
    };
    if (aggregate.table == GroupTable::kOrdered)
      return over_inputs(phase("SortAggregate", ""), node);
    return over_inputs(phase("HashAggregate", "partial_"), node)
        .under(hash_exchange(aggregate.keys, std::nullopt))
        .under(phase("HashAggregate", ""));
  }

  Line print(const Expand& expand, const Node& node) {
    Strings variants;
    for (const auto& variant : expand.variants)
      variants.push_back("[" + names_.list(variant) + "]");
    return over_inputs(
        fmt::format("*Expand [{}], [{}]", joined(variants), names_.list(expand.columns)), node);
  }

  Line print(const Window& window, const Node& node) {
    return over_inputs(fmt::format("*Window [{}], [{}], [{}]", names_.list(window.calls),
                                   names_.list(window.partition), names_.list(window.order)),
                       node);
  }

  Line print(const Sort& sort, const Node& node) {
    const std::string keys = names_.list(sort.keys);
    const std::string top =
        sort.top_parameter ? names_(sort.top_parameter) : fmt::to_string(sort.top.value_or(0));
    return over_inputs(sort.top ? fmt::format("*TakeOrdered(limit={}, orderBy=[{}])", top, keys)
                                : fmt::format("*Sort [{}], {}, 0", keys, !sort.per_partition),
                       node);
  }

  Line print(const Limit& limit, const Node& node) {
    std::string text =
        limit.count ? fmt::format("*GlobalLimit {}", *limit.count) : "*GlobalLimit -1";
    if (limit.offset > 0) text += fmt::format(", {}", limit.offset);
    if (limit.end)
      text = fmt::format("*GlobalLimit {}, {}", names_(limit.end), names_(limit.begin));
    return over_inputs(std::move(text), node);
  }

  Line print(const UnionAll&, const Node& node) { return over_inputs("Union", node); }

  Line print(const Recursion&, const Node& node) { return over_inputs("UnionLoop", node); }

  Line print(const With& with, const Node& node) {
    ctes_[with.cte] = {&with, node.inputs[0].get()};
    return print(*node.inputs[1]);
  }

  // One reader shows the plan, and the others refer to it.
  Line print(const CteScan& scan, const Node& node) {
    const std::string columns = names_.list(node.outputs);
    if (!ctes_.contains(scan.cte)) return {fmt::format("UnionLoopRef [{}]", columns)};
    const Cte cte = ctes_.at(scan.cte);
    if (const auto* exchange = cte.plan->as<Exchange>(); exchange && cte.with->name.empty()) {
      if (node.outputs == cte.plan->outputs) return print(*cte.plan);
      return {fmt::format("ReusedExchange [{}], {}", columns, describe(*exchange))};
    }
    std::string name = fmt::format("Subquery {}#{}", cte.with->name, std::to_underlying(scan.cte));
    if (std::exchange(ctes_.at(scan.cte).is_printed, true)) {
      return {fmt::format("ReusedSubquery [{}], {}", columns, name)};
    }
    return print(*cte.plan).under(std::move(name));
  }

  Line print(const Exchange& exchange, const Node& node) {
    return over_inputs(describe(exchange), node);
  }

  std::string describe(const Exchange& exchange) const {
    const uint32_t count = exchange.partitions.value_or(workers_);
    switch (exchange.kind) {
      case ExchangeKind::kHash:
      case ExchangeKind::kGather:
        return hash_exchange(exchange.keys, count);
      case ExchangeKind::kBroadcast:
        return "BroadcastExchange";
      case ExchangeKind::kRoundRobin:
        return fmt::format("Exchange RoundRobinPartitioning({})", count);
      case ExchangeKind::kRange:
        return fmt::format("Exchange rangepartitioning({}, {})", names_.list(exchange.keys), count);
      case ExchangeKind::kCoalesce:
        return fmt::format("Coalesce {}", count);
    }
    std::unreachable();
  }

  Names names_;
  uint32_t workers_;
  absl::flat_hash_map<logical::CteId, Cte> ctes_;
};

void write_inputs(const Line& line, const std::string& indent, Strings& out) {
  for (const Line& input : line.inputs) {
    const bool last = &input == &line.inputs.back();
    out.push_back(fmt::format("{}{} {}", indent, last ? "+-" : ":-", input.text));
    write_inputs(input, indent + (last ? "   " : ":  "), out);
  }
}

}  // namespace

Strings print_spark(const PlannedQuery& query) {
  // Spark does not show how the result is collected.
  const Node* root = query.plan.root.get();
  if (const auto* exchange = root->as<Exchange>();
      exchange != nullptr && exchange->kind == ExchangeKind::kGather) {
    root = root->inputs[0].get();
  }
  const Line line = SparkPrinter(query).print(*root);
  Strings out{"== Physical Plan ==", line.text};
  write_inputs(line, "", out);
  return out;
}

}  // namespace sqlc::explaining
