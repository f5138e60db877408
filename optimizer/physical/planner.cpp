#include "optimizer/physical/planner.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "frontend/syntax/limits.h"
#include "optimizer/analysis/columns.h"
#include "optimizer/analysis/grouped_columns.h"
#include "optimizer/analysis/repeats.h"
#include "optimizer/physical/batches.h"
#include "optimizer/physical/distribution.h"
#include "optimizer/physical/grouping.h"
#include "optimizer/physical/joins.h"
#include "optimizer/physical/lanes.h"
#include "optimizer/physical/late_columns.h"
#include "optimizer/physical/lookups.h"
#include "optimizer/physical/operator_properties.h"
#include "optimizer/physical/reuse.h"
#include "optimizer/physical/runtime_filters.h"
#include "optimizer/physical/scan_predicates.h"
#include "optimizer/physical/subplan.h"
#include "optimizer/physical/top_bounds.h"

namespace sqlc::physical {
namespace {

// Drops the columns that are not required, and the same positions of each row.
template <typename Row>
void keep_required(std::vector<ColumnId>& columns, std::vector<Row>& rows,
                   const ColumnList& required) {
  const auto keep = [&](auto& row) {
    std::remove_reference_t<decltype(row)> kept;
    for (size_t c = 0; c < columns.size(); ++c) {
      if (contains(required, columns[c])) kept.push_back(std::move(row[c]));
    }
    row = std::move(kept);
  };
  std::ranges::for_each(rows, keep);
  keep(columns);
}

void keep_required(std::vector<logical::ScanColumn>& columns, const ColumnList& required) {
  std::erase_if(columns, [&](const auto& column) { return !contains(required, column.id); });
}

template <typename Call>
void keep_required(std::vector<Call>& calls, const ColumnList& required) {
  std::erase_if(calls, [&](const Call& call) { return !contains(required, call.result); });
}

// Turns logical operators into physical ones from the leaves up. `required` comes down the other
// way, and holds the columns that are read above.
class Planner {
 public:
  Planner(const logical::Node& root, logical::ColumnTable& columns, const Settings& settings,
          Trust trust)
      : columns_(columns),
        settings_(settings),
        tabulator_(settings),
        uses_facts_(settings.allows(Optimization::kFacts)),
        trust_(trust),
        grouped_(grouped_columns(root)) {
    if (settings.allows(Optimization::kColumnPruning)) set_joins_ = joins_read_as_sets(root);
  }

  // Consumes the node.
  Subplan plan(logical::Node& node, const ColumnList& required) {
    Subplan subplan = std::visit([&](auto& op) { return plan(op, node, required); }, node.op);
    limits::kCarriedColumns.check(carried_columns_ += subplan.node->outputs.size(), {});
    if (!uses_facts_) subplan.properties.forget_rows();
    return subplan;
  }

 private:
  // The input of an operator that passes its columns on.
  Subplan plan_input(logical::Node& node, const ColumnList& required, size_t input = 0) {
    return plan(*node.inputs[input], merged(required, logical::columns_read(node)));
  }

  Properties types_of(std::span<const ColumnId> columns) const {
    Properties properties;
    for (const ColumnId id : columns) properties.define(id, ValueFacts::unknown(columns_[id].type));
    return properties;
  }

  void add_lookups(ExprPtr& expr, const Subplan& input) {
    expr = tabulator_.with_lookups(expr, input.properties, input.node->estimated_rows);
  }

  std::vector<logical::Assignment> batches_in(ExprPtr& expr, const Subplan& input) {
    if (input.node->outputs.size() > kMostBatchedColumns) return {};
    return split_off_batches(expr, input.node->estimated_rows, settings_, columns_);
  }

  // Computes those in a projection of their own.
  void add_batches(ExprPtr& expr, Subplan& input) {
    Project project{batches_in(expr, input)};
    if (project.assignments.empty()) return;
    for (const auto& [column, value] : project.assignments)
      input.properties.compute(column, *value);
    input.push(std::move(project), input.node->estimated_rows,
               merged(input.node->outputs, columns_of(*expr)));
  }

  void assume(const Expr& condition, Subplan& subplan) const {
    if (uses_facts_) subplan.properties.assume(condition);
  }

  Subplan plan(logical::Scan& written, logical::Node& node, const ColumnList& required) {
    keep_required(written.columns, required);
    Scan scan{.table_name = std::move(written.table_name),
              .table = std::move(written.table),
              .columns = std::move(written.columns),
              .span = written.span};
    const bool is_resident = dynamic_cast<const ResidentTable*>(scan.table.get()) != nullptr;
    Subplan subplan{.partitioning = partitioning_of(scan)};
    if (uses_facts_) {
      const bool with_codes = settings_.allows(Optimization::kDictionaryCodes);
      if (!is_resident && trust_ == Trust::kClaims)
        scan.claims = static_cast<const StreamedTable&>(*scan.table).claims(with_codes);
      subplan.properties = scan_properties(scan, with_codes, grouped_);
    } else {
      subplan.properties = types_of(scan.columns | std::views::transform(&logical::ScanColumn::id) |
                                    std::ranges::to<std::vector>());
    }
    subplan.push(std::move(scan), node.estimated_rows, required);
    if (uses_facts_ && is_resident) subplan.driver = subplan.node->as<Scan>();
    return subplan;
  }

  Subplan plan(Values& values, logical::Node& node, const ColumnList& required) {
    keep_required(values.columns, values.rows, required);
    Subplan subplan{
        .properties = uses_facts_ ? values_properties(values, columns_) : types_of(values.columns),
        .partitioning = {.single = true}};
    subplan.push(std::move(values), node.estimated_rows, required);
    return subplan;
  }

  Subplan plan(Series& series, logical::Node& node, const ColumnList& required) {
    Subplan subplan{.properties =
                        uses_facts_ ? series_properties(series) : types_of({&series.column, 1})};
    subplan.push(series, node.estimated_rows, required);
    return subplan;
  }

  // Moves the conjuncts that kernels can test into the scan below, if there is one.
  void filter_in_scan(Filter& filter, Subplan& input, double estimated_rows) {
    auto* scan = input.node->as<Scan>();
    if (scan == nullptr || !settings_.allows(Optimization::kVectorFilters)) return;
    std::vector<ExprPtr> rest;
    for (const ExprPtr& conjunct : filter.conjuncts) {
      if (push_into_scan(conjunct, *scan, input.properties, tabulator_)) {
        assume(*conjunct, input);
      } else {
        rest.push_back(conjunct);
      }
    }
    // Each conjunct is taken to do an equal part of the filtering.
    const double part_left = static_cast<double>(rest.size()) /
                             static_cast<double>(std::max<size_t>(filter.conjuncts.size(), 1));
    input.node->estimated_rows =
        std::pow(input.node->estimated_rows, part_left) * std::pow(estimated_rows, 1 - part_left);
    filter.conjuncts = std::move(rest);
  }

  // NOT mark, where nothing else reads the mark, is an anti join.
  static void filter_in_join(Filter& filter, Subplan& input, double estimated_rows,
                             const ColumnList& required) {
    auto* join = input.node->as<Join>();
    if (join == nullptr || join->type != JoinType::kLeftMark || join->mark_test ||
        contains(required, join->mark) ||
        std::ranges::count(columns_of_all(filter.conjuncts), join->mark) != 1) {
      return;
    }
    const auto negates_mark = [&](const ExprPtr& conjunct) {
      return conjunct->kind == ExprKind::kNot && conjunct->args[0]->is_column() &&
             conjunct->args[0]->column() == join->mark;
    };
    if (std::erase_if(filter.conjuncts, negates_mark) == 0) return;
    join->type = JoinType::kLeftAnti;
    input.node->estimated_rows = estimated_rows;
  }

  Subplan plan(Filter& filter, logical::Node& node, const ColumnList& required) {
    Subplan subplan = plan_input(node, required);
    filter_in_scan(filter, subplan, node.estimated_rows);
    filter_in_join(filter, subplan, node.estimated_rows, required);
    if (subplan.node->as<Scan>() || subplan.node->as<Join>()) {
      subplan.expose(merged(required, columns_of_all(filter.conjuncts)));
    }
    if (filter.conjuncts.empty()) return subplan;

    const std::vector<ExprPtr> written = filter.conjuncts;
    for (ExprPtr& conjunct : filter.conjuncts) add_lookups(conjunct, subplan);
    add_batches(filter.conjuncts.front(), subplan);
    for (const ExprPtr& conjunct : written) assume(*conjunct, subplan);
    subplan.push(std::move(filter), node.estimated_rows, required);
    return subplan;
  }

  Subplan plan(logical::Map& map, logical::Node& node, const ColumnList& required) {
    logical::ColumnSet read;
    Project project;
    for (logical::Assignment& assignment : std::views::reverse(map.assignments)) {
      if (!contains(required, assignment.column) && !read.contains(assignment.column)) continue;
      for (const ColumnId column : columns_of(*assignment.value)) read.insert(column);
      project.assignments.push_back(std::move(assignment));
    }
    std::ranges::reverse(project.assignments);

    Subplan subplan = plan(*node.inputs[0], merged(required, {read.begin(), read.end()}));
    if (project.assignments.empty()) return subplan;
    const auto assign = [&](const logical::Assignment& assignment) {
      subplan.properties.compute(assignment.column, *assignment.value);
      project.assignments.push_back(assignment);
    };
    for (auto& [column, value] : std::exchange(project.assignments, {})) {
      add_lookups(value, subplan);
      std::ranges::for_each(batches_in(value, subplan), assign);
      assign({column, value});
    }
    subplan.push(std::move(project), node.estimated_rows, required);
    return subplan;
  }

  Subplan plan(logical::Join& join, logical::Node& node, const ColumnList& required) {
    Subplan probe = plan_input(node, required, 0);
    Subplan build = plan_input(node, required, 1);
    // More matches would only repeat the probe row.
    const auto is_required = [&](ColumnId column) { return contains(required, column); };
    if (join.type == JoinType::kInner && set_joins_.contains(&node) &&
        node.estimated_rows > probe.node->estimated_rows &&
        std::ranges::none_of(build.node->outputs, is_required)) {
      join.type = JoinType::kLeftSemi;
      node.estimated_rows = probe.node->estimated_rows;
    }
    return plan_join(join, std::move(probe), std::move(build), node.estimated_rows, required,
                     columns_, tabulator_, settings_);
  }

  Subplan plan(logical::Aggregate& written, logical::Node& node, const ColumnList& required) {
    keep_required(written.calls, required);
    Subplan subplan = plan_input(node, {});
    Aggregate aggregate{
        .keys = std::move(written.keys), .calls = std::move(written.calls), .span = written.span};
    for (logical::AggregateCall& call : aggregate.calls) {
      for (ExprPtr& arg : call.args) {
        add_lookups(arg, subplan);
        if (!call.filter) add_batches(arg, subplan);
      }
      if (call.filter) add_lookups(call.filter, subplan);
    }
    plan_grouping(aggregate, subplan, required, settings_);
    derive(aggregate, columns_, subplan.properties);
    subplan.partitioning = {.single = aggregate.keys.empty()};
    if (aggregate.table != GroupTable::kOrdered) subplan.driver = nullptr;
    subplan.push(std::move(aggregate), node.estimated_rows, required);
    return subplan;
  }

  Subplan plan(Expand& expand, logical::Node& node, const ColumnList& required) {
    keep_required(expand.columns, expand.variants, required);
    Subplan subplan = plan_input(node, required);
    derive(expand, subplan.properties);
    subplan.driver = nullptr;
    subplan.push(std::move(expand), node.estimated_rows, required);
    return subplan;
  }

  Subplan plan(Window& window, logical::Node& node, const ColumnList& required) {
    keep_required(window.calls, required);
    if (window.calls.empty()) return plan(*node.inputs[0], required);
    Subplan subplan = plan_input(node, required);
    derive(window, columns_, subplan.properties);
    subplan.partitioning = {};
    subplan.driver = nullptr;
    subplan.push(std::move(window), node.estimated_rows, required);
    return subplan;
  }

  Subplan plan(logical::Sort& sort, logical::Node& node, const ColumnList& required) {
    Subplan subplan = plan_input(node, required);
    if (sort.per_partition) {
      keep_partitions_whole(subplan, settings_);
    } else {
      subplan.partitioning = {.single = true};
    }
    subplan.driver = nullptr;
    subplan.push(
        Sort{.keys = std::move(sort.keys), .per_partition = sort.per_partition, .span = sort.span},
        node.estimated_rows, required);
    return subplan;
  }

  // Tells a sort, if only projections stand above it, how many rows are wanted.
  static void keep_top(Node& node, uint64_t rows, const ExprPtr& parameter = nullptr) {
    auto* sort = node.as<Sort>();
    if (sort != nullptr && !sort->per_partition) {
      sort->top = rows;
      sort->top_parameter = parameter;
      node.estimated_rows = std::min(node.estimated_rows, static_cast<double>(rows));
    } else if (node.as<Project>()) {
      keep_top(*node.inputs[0], rows, parameter);
      node.estimated_rows = node.inputs[0]->estimated_rows;
    }
  }

  Subplan plan(Limit& limit, logical::Node& node, const ColumnList& required) {
    Subplan subplan = plan_input(node, required);
    if (limit.end && settings_.allows(Optimization::kTopN)) {
      constexpr uint64_t kUsualRows = 100;
      keep_top(*subplan.node, kUsualRows, limit.end);
    }
    if (limit.count) {
      const uint64_t rows =
          add_rows(std::min(*limit.count, kAnyRows), std::min(limit.offset, kAnyRows));
      if (rows < kAnyRows && settings_.allows(Optimization::kTopN)) {
        keep_top(*subplan.node, std::max<uint64_t>(rows, 1));
        if (limit.offset == 0) stop_at_enough_groups(*subplan.node, rows);
      }
      subplan.properties.max_rows = std::min(subplan.properties.max_rows, *limit.count);
    }
    subplan.partitioning = {.single = true};
    subplan.driver = nullptr;
    subplan.push(limit, node.estimated_rows, required);
    return subplan;
  }

  Subplan plan(UnionAll& all, logical::Node& node, const ColumnList& required) {
    keep_required(all.columns, all.sources, required);
    Subplan subplan;
    Properties& properties = subplan.properties;
    properties.max_rows = 0;
    std::vector<NodePtr> inputs;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      Subplan input = plan(*node.inputs[i], merged({}, all.sources[i]));
      for (const auto& [column, source] : std::views::zip(all.columns, all.sources[i])) {
        const ValueFacts& facts = input.properties[source];
        properties.define(column, i == 0 ? facts : either(properties[column], facts));
      }
      properties.max_rows = add_rows(properties.max_rows, input.properties.max_rows);
      inputs.push_back(std::move(input.node));
    }
    subplan.push(std::move(all), node.estimated_rows, required);
    subplan.node->inputs = std::move(inputs);
    return subplan;
  }

  Subplan plan(With& with, logical::Node& node, const ColumnList& required) {
    Subplan definition = plan(*node.inputs[0], merged({}, with.columns));
    ctes_.insert_or_assign(with.cte, Cte{with.columns, std::move(definition.properties)});
    Subplan subplan = plan(*node.inputs[1], required);
    subplan.driver = nullptr;
    subplan.push(std::move(with), node.estimated_rows, required);
    subplan.node->inputs.insert(subplan.node->inputs.begin(), std::move(definition.node));
    return subplan;
  }

  Subplan plan(CteScan& scan, logical::Node& node, const ColumnList& required) {
    keep_required(scan.columns, required);
    const Cte& cte = ctes_.at(scan.cte);
    Subplan subplan;
    subplan.properties.max_rows = cte.properties.max_rows;
    for (const auto& [id, index] : scan.columns) {
      const ColumnId source = cte.columns[index];
      subplan.properties.define(id, cte.properties[source]);
      if (cte.properties.most_rows_sharing({&source, 1}, {&source, 1}) <= 1) {
        subplan.properties.assume_repeats_at_most({&id, 1}, 1);
      }
    }
    subplan.push(std::move(scan), node.estimated_rows, required);
    return subplan;
  }

  // What holds for the first rounds need not hold for the next, so only types are known.
  Subplan plan(Recursion& recursion, logical::Node& node, const ColumnList& required) {
    const UnionAll& rows = recursion.rows;
    ctes_.insert_or_assign(recursion.cte, Cte{rows.columns, types_of(rows.columns)});
    std::vector<NodePtr> inputs;
    for (const auto& [input, sources] : std::views::zip(node.inputs, rows.sources)) {
      inputs.push_back(plan(*input, merged({}, sources)).node);
    }
    Subplan subplan{.properties = types_of(rows.columns)};
    subplan.push(std::move(recursion), node.estimated_rows, required);
    subplan.node->inputs = std::move(inputs);
    return subplan;
  }

  Subplan plan(logical::Repartition& written, logical::Node& node, const ColumnList& required) {
    Subplan subplan = plan_input(node, required);
    repartition(subplan, written, settings_);
    subplan.expose(required);
    return subplan;
  }

  Subplan plan(logical::Block&, logical::Node& node, const ColumnList& required) {
    return plan(*node.inputs[0], required);
  }

  Subplan plan(logical::Relation& relation, logical::Node& node, const ColumnList& required) {
    Subplan subplan = plan(*node.inputs[0], required);
    subplan.node->relations.push_back(relation);
    return subplan;
  }

  struct Cte {
    std::vector<ColumnId> columns;
    Properties properties;
  };

  logical::ColumnTable& columns_;
  const Settings& settings_;
  Tabulator tabulator_;
  bool uses_facts_;
  Trust trust_;
  absl::flat_hash_set<ColumnId> grouped_;
  size_t carried_columns_ = 0;
  absl::flat_hash_set<const logical::Node*> set_joins_;
  absl::flat_hash_map<logical::CteId, Cte> ctes_;
};

// Whether a branch on the filter would often be mispredicted.
bool is_unpredictable(const Node& filter) {
  constexpr double kPredictableShare = 0.02;
  const double share = filter.estimated_rows / filter.inputs[0]->estimated_rows;
  return share > kPredictableShare && share < 1 - kPredictableShare;
}

// Numbers the nodes, and makes the choices that depend on how many rows runtime filters leave.
void finish(Node& node, uint32_t& node_count, const Settings& settings) {
  node.id = node_count++;
  if (auto* join = node.as<Join>()) choose_prefetch(*join, *node.inputs[1], settings);
  if (auto* scan = node.as<Filter>() ? node.inputs[0]->as<Scan>() : nullptr)
    scan->lists_passing_rows =
        settings.allows(Optimization::kVectorFilters) && is_unpredictable(node);
  if (auto* aggregate = node.as<Aggregate>()) {
    choose_group_table(*aggregate, node, settings);
    choose_lanes(*aggregate, node, settings);
  }
  for (const NodePtr& input : node.inputs) finish(*input, node_count, settings);
}

}  // namespace

Plan make_plan(logical::Query query, const Settings& settings, Trust trust) {
  Plan plan{.outputs = std::move(query.outputs),
            .columns = std::move(query.columns),
            .blocks = std::move(query.blocks),
            .sources = std::move(query.sources)};
  std::vector<ColumnId> outputs;
  outputs.reserve(plan.outputs.size());
  for (const logical::OutputColumn& output : plan.outputs) outputs.push_back(output.id);

  Subplan whole = Planner(*query.root, plan.columns, settings, trust)
                      .plan(*query.root, merged({}, std::move(outputs)));
  add_runtime_filters(*whole.node, settings);
  if (settings.allows(Optimization::kSubplanReuse)) reuse_subplans(whole.node, query.cte_count);
  add_top_bounds(*whole.node, settings);
  if (!whole.partitioning.single) add_exchange(whole, {ExchangeKind::kGather});
  plan.root = std::move(whole.node);
  finish(*plan.root, plan.node_count, settings);
  choose_columns_on_demand(*plan.root, settings);
  return plan;
}

}  // namespace sqlc::physical
