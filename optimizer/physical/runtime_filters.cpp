#include "optimizer/physical/runtime_filters.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "frontend/logical/join_types.h"
#include "optimizer/joins/unit_costs.h"
#include "optimizer/physical/grouping.h"
#include "optimizer/physical/joins.h"
#include "optimizer/physical/subplan.h"
#include "runtime/base/overloaded.h"
#include "runtime/execution/exchanged_bytes.h"

namespace sqlc::physical {
namespace {

// A build side that nothing filters, with this part of a column's values, is taken to have them
// all.
constexpr double kCompleteShare = 0.8;
// Each filter costs its scan a little, even one that is soon given up.
constexpr size_t kMostFiltersInScan = 16;
// A table that is only read by position is not worth scanning for a probe side this much smaller.
constexpr double kScannedPerFetchedRow = 8;

bool drops_rows(const Node& node) {
  const bool itself =
      std::visit(Overloaded{
                     [](const Scan& scan) {
                       return !scan.predicates.empty() || !scan.runtime_filters.empty();
                     },
                     [](const Join& join) {
                       return is_semi(join.type) || is_anti(join.type) || !join.residual.empty();
                     },
                     [](const Filter&) { return true; },
                     [](const Limit&) { return true; },
                     [](const CteScan&) { return true; },
                     [](const auto&) { return false; },
                 },
                 node.op);
  return itself ||
         std::ranges::any_of(node.inputs, [](const NodePtr& input) { return drops_rows(*input); });
}

bool fetches_from_whole_table(const Join& join, const Node& build) {
  return join.table == JoinTable::kPositional && build.as<Scan>() && !drops_rows(build);
}

// Whether the operator's rows, or those that it is made of, move between the nodes of a cluster.
bool moves_rows(const Node& node) {
  return node.as<Exchange>() || node.as<Aggregate>() || node.as<Window>() || node.as<Sort>();
}

class FilterPlacer {
 public:
  explicit FilterPlacer(const Settings& settings)
      : enabled_(settings.allows(Optimization::kRuntimeFilters)), nodes_(settings.cluster_nodes) {}

  // A join sends its filters once those from above, and those within, have reduced its build side.
  void visit(Node& node) {
    auto* join = node.as<Join>();
    if (join == nullptr) {
      for (const NodePtr& input : node.inputs) visit(*input);
      return;
    }
    Node& probe = *node.inputs[0];
    Node& build = *node.inputs[1];
    visit(build);
    join->builds_all_rows = fetches_from_whole_table(*join, build);
    if (join->builds_all_rows) {
      join->reasons.push_back(
          {"nothing built", "no filter applies to {}", {join->positional->table_name}});
    }
    if (enabled_ && !join->builds_all_rows && !preserves_left(join->type) &&
        join->table != JoinTable::kMerge) {
      send_filters(*join, probe, build);
      send_reaches(*join, probe, build);
    }
    visit(probe);
  }

 private:
  struct Sent {
    FilterId filter;
    double keys;       // An estimate.
    double key_bytes;  // With repeats.
    bool from_whole_input;
    bool mandatory = false;
    std::optional<double> moved_bytes;  // On its way to the scan, if that leads between nodes.
  };
  // The estimated part of an operator's rows that a filter leaves; nothing if it reached no scan.
  using Share = std::optional<double>;

  void send_filters(Join& join, Node& probe, const Node& build) {
    const bool from_whole_input = !drops_rows(build);
    for (const JoinKey& key : join.keys) {
      if (!is_word_key(key, build)) continue;
      const double values = static_cast<double>(build.facts.at(key.build).range.extent()) + 1;
      const Sent sent{
          FilterId{filter_count_}, std::min(expected_rows(build), values),
          exchanged_bytes(std::array{build.facts.at(key.build).type}, expected_rows(build), 0),
          from_whole_input};
      travels_ = false;
      if (!push(probe, key.probe, sent)) continue;
      join.runtime_filters.push_back({sent.filter, key, KeyMatch::kEqual, travels_});
      ++filter_count_;
      join.reasons.push_back({"runtime filter",
                              "F{} holds the values of {}, estimated at {}",
                              {static_cast<double>(filter_count_), key.build, sent.keys}});
    }
  }

  // No estimate tells how much these drop, so they change none.
  void send_reaches(Join& join, Node& probe, const Node& build) {
    for (const auto& [key, match] : join.reaches) {
      const Sent sent{
          .filter = FilterId{filter_count_}, .keys = INFINITY, .from_whole_input = false};
      if (!is_word_key(key, build) || !push(probe, key.probe, sent)) continue;
      join.runtime_filters.push_back({sent.filter, key, match});
      join.reasons.push_back({"runtime filter",
                              "F{} holds the value of {} that lets most rows match",
                              {static_cast<double>(++filter_count_), key.build}});
    }
  }

  Share push(Node& node, ColumnId column, Sent sent) {
    if (nodes_ > 1 && moves_rows(node)) {
      sent.moved_bytes = sent.moved_bytes.value_or(0) + expected_bytes(node);
    }
    const auto through = [&](size_t input) { return push(*node.inputs[input], column, sent); };
    const Share share = std::visit(
        Overloaded{
            [&](Scan& scan) { return push_into(scan, column, sent); },
            [&](const Project& project) { return push_through(project, node, column, sent); },
            [&](const Join& join) { return push_through(join, node, column, sent); },
            [&](const Aggregate& aggregate) { return push_through(aggregate, node, column, sent); },
            [&](const UnionAll& all) { return push_through(all, node, column, sent); },
            [&](const Filter&) { return through(0); },
            [&](const Exchange&) { return through(0); },
            [&](const Sort& sort) { return sort.top ? Share{} : through(0); },
            [&](const Window& window) {
              return std::ranges::contains(window.partition, column) ? through(0) : Share{};
            },
            [&](const With&) { return through(1); },
            [](const auto&) { return Share{}; },
        },
        node.op);
    node.filtered_share *= share.value_or(1);
    return share;
  }

  Share push_into(Scan& scan, ColumnId id, const Sent& sent) {
    const size_t column = find_column(scan, id).value();
    const size_t index = scan.columns[column].index;
    const Column* stored = stored_column(scan, column);
    const int width = stored != nullptr ? stored->width : scan.table->schema()[index].type.width();
    const bool has_it = std::ranges::any_of(scan.runtime_filters, [&](const RuntimeFilterUse& use) {
      return use.filter == sent.filter && use.column == column;
    });
    if (width > 8 || has_it || scan.runtime_filters.size() >= kMostFiltersInScan) return {};

    const double share = sent.keys / std::max(scan.table->estimated_distinct(index), 1.0);
    if (sent.from_whole_input && share >= kCompleteShare) return {};
    // Filters on one column tend to come from the same cause, so only the strongest counts.
    double& so_far = column_shares_.try_emplace(id, 1.0).first->second;
    const double left = share < so_far ? share / so_far : 1;
    RuntimeFilterUse use{sent.filter, column, sent.mandatory};
    if (sent.moved_bytes) {
      use.saved_bytes = *sent.moved_bytes * (1 - left);
      if (!pays_to_send(sent, use.saved_bytes)) return {};
      use.mandatory = travels_ = true;
    }
    scan.runtime_filters.push_back(use);
    so_far = std::min(so_far, share);
    return left;
  }

  // The keys are gathered, and then go to every node.
  bool pays_to_send(const Sent& sent, double saved_bytes) const {
    return sent.key_bytes <= joins::kMostBroadcastBytes &&
           sent.key_bytes * (nodes_ + 1) < saved_bytes;
  }

  Share push_through(const Project& project, Node& node, ColumnId column, const Sent& sent) {
    for (const auto& [defined, value] : std::views::reverse(project.assignments)) {
      if (defined != column) continue;
      const Expr& source = without_digit_preserving_casts(*value);
      if (!source.is_column()) return {};
      column = source.column();
    }
    return push(*node.inputs[0], column, sent);
  }

  Share push_through(const Join& join, Node& node, ColumnId column, const Sent& sent) {
    Node& probe = *node.inputs[0];
    Node& build = *node.inputs[1];
    const bool from_probe = contains(probe.outputs, column);
    if (!from_probe && !contains(build.outputs, column)) return {};
    if (from_probe ? pads_left(join.type) : pads_right(join.type)) return {};

    std::optional<ColumnId> probe_column;
    std::optional<ColumnId> build_column;
    (from_probe ? probe_column : build_column) = column;
    if (join.type == JoinType::kInner || is_semi(join.type)) {
      for (const JoinKey& key : join.keys) {
        if (key.nulls_equal || (key.probe != column && key.build != column)) continue;
        probe_column = key.probe;
        build_column = key.build;
      }
    }
    if (fetches_from_whole_table(join, build) &&
        (probe_column || expected_rows(probe) * kScannedPerFetchedRow < build.estimated_rows)) {
      build_column.reset();
    }

    // Such a table outlives the round whose filter it would get.
    if (join.built_once) build_column.reset();

    const Share of_probe = probe_column ? push(probe, *probe_column, sent) : Share{};
    const Share of_build = build_column ? push(build, *build_column, sent) : Share{};
    if (!of_probe && !of_build) return {};
    return std::min(of_probe.value_or(1), of_build.value_or(1));
  }

  Share push_through(const Aggregate& aggregate, Node& node, ColumnId column, Sent sent) {
    const bool is_key = std::ranges::contains(aggregate.keys, column) ||
                        std::ranges::any_of(aggregate.calls, [&](const auto& call) {
                          return call.result == column && is_dependent_key(call);
                        });
    if (!is_key) return {};
    sent.mandatory = true;
    return push(*node.inputs[0], column, sent);
  }

  Share push_through(const UnionAll& all, Node& node, ColumnId column, const Sent& sent) {
    const auto position = std::ranges::find(all.columns, column) - all.columns.begin();
    bool reached = false;
    double shares = 0;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Share share = push(*node.inputs[i], all.sources[i][position], sent);
      reached = reached || share;
      shares += share.value_or(1);
    }
    return reached ? Share{shares / static_cast<double>(node.inputs.size())} : Share{};
  }

  bool enabled_;
  uint32_t nodes_;
  uint32_t filter_count_ = 0;
  bool travels_ = false;  // The filter that is being placed.
  absl::flat_hash_map<ColumnId, double> column_shares_;
};

}  // namespace

void add_runtime_filters(Node& root, const Settings& settings) {
  FilterPlacer(settings).visit(root);
}

}  // namespace sqlc::physical
