#include "optimizer/explain/description.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "optimizer/physical/grouping.h"
#include "optimizer/physical/subplan.h"
#include "runtime/execution/exchanged_bytes.h"

namespace sqlc::explaining {
namespace {

using namespace physical;

// Three significant digits, and the unit that leaves fewer than four before the point.
std::string scaled(double value, double step, std::span<const std::string_view> units) {
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

std::string format_estimate(double rows) {
  static constexpr std::array<std::string_view, 5> kUnits = {"", "K", "M", "B", "T"};
  return scaled(std::round(rows), 1000, kUnits);
}

std::string format_rows(uint64_t rows) {
  return fmt::format("{} row{}", fmt::group_digits(rows), rows == 1 ? "" : "s");
}

// Turns what a run has counted into what a cluster would have sent.
class Measurer {
 public:
  Measurer(const PlannedQuery& query, const Profile& profile)
      : columns_(query.plan.columns), nodes_(query.settings.cluster_nodes), profile_(profile) {}

  Measurement measure(const Node& node) const {
    const OperatorProfile& counted = profile_.operators[node.id];
    Measurement measured{.rows = counted.rows, .seconds = counted.seconds};
    if (!counted.partition_rows.empty()) {
      add_sent_rows(node, counted, measured);
    } else if (node.as<Exchange>()) {
      measured.bytes = bytes_of(node.inputs[0]->outputs, counted.rows, counted.text_bytes);
    } else if (const auto* join = node.as<Join>()) {
      measured.filter_bytes = filter_bytes(*join, *node.inputs[1]);
    }
    return measured;
  }

 private:
  uint64_t bytes_of(std::span<const ColumnId> columns, uint64_t rows, uint64_t text_bytes) const {
    const auto types =
        std::views::transform(columns, [&](ColumnId id) { return columns_[id].type; });
    return static_cast<uint64_t>(
        exchanged_bytes(types, static_cast<double>(rows), static_cast<double>(text_bytes)));
  }

  uint64_t sent_bytes(const Node& node, const OperatorProfile& counted, uint64_t rows) const {
    const auto* aggregate = node.as<Aggregate>();
    if (aggregate == nullptr) return bytes_of(node.inputs[0]->outputs, rows, counted.text_bytes);
    std::vector<ColumnId> columns = aggregate->keys;
    for (const logical::AggregateCall& call : aggregate->calls) columns.push_back(call.result);
    // A partial group has as much text as a whole one.
    const UInt128 text = UInt128{counted.text_bytes} * rows / std::max<uint64_t>(counted.rows, 1);
    return bytes_of(columns, rows, static_cast<uint64_t>(text));
  }

  void add_sent_rows(const Node& node, const OperatorProfile& counted,
                     Measurement& measured) const {
    const std::vector<uint64_t>& partitions = counted.partition_rows;
    const uint64_t rows = std::reduce(partitions.begin(), partitions.end());
    measured.bytes = sent_bytes(node, counted, rows);
    std::vector<uint64_t>& received = measured.received_rows;
    received.resize(nodes_ > 1 ? nodes_ : partitions.size());
    if (const auto* exchange = node.as<Exchange>();
        exchange != nullptr && exchange->kind == ExchangeKind::kBroadcast) {
      std::ranges::fill(received, rows);
      measured.bytes *= nodes_;
      return;
    }
    for (size_t i = 0; i < partitions.size(); ++i) received[i % received.size()] += partitions[i];
    if (rows == 0) return;
    measured.skew = static_cast<double>(std::ranges::max(received) * received.size()) /
                    static_cast<double>(rows);
  }

  // Every node has the keys of a broadcast already.
  uint64_t filter_bytes(const Join& join, const Node& build) const {
    if (join.distribution == JoinDistribution::kBroadcast) return 0;
    uint64_t bytes = 0;
    for (const RuntimeFilterSource& filter : join.runtime_filters) {
      if (!filter.travels) continue;
      bytes += bytes_of({&filter.key.build, 1}, profile_.operators[build.id].rows, 0);
    }
    return bytes * nodes_;
  }

  const logical::ColumnTable& columns_;
  uint32_t nodes_;
  const Profile& profile_;
};

std::string_view table_name(const Join& join) {
  switch (join.table) {
    case JoinTable::kStored:
      return join.may_rank ? "ranked bitmap or hash table" : "hash table";
    case JoinTable::kBitmap:
      return "bitmap";
    case JoinTable::kPositional:
      return join.builds_all_rows ? "positional, nothing built" : "positional";
    case JoinTable::kNestedLoop:
      return "nested loop";
    case JoinTable::kRanges:
      return "sorted ranges";
    case JoinTable::kMerge:
      return "sort-merge";
  }
  std::unreachable();
}

class Describer {
 public:
  Describer(const PlannedQuery& query, const Profile* profile)
      : query_(query), profile_(profile), names_(query.plan, Names::Style::kBrief) {}

  Description describe(const Node& node) {
    Description described{.node = &node};
    name_cte(node);
    for (const NodePtr& input : node.inputs) described.inputs.push_back(describe(*input));
    names_.enter(node);
    std::visit([&](const auto& op) { describe(op, described); }, node.op);
    described.details.push_back({"lookup tables", std::exchange(lookups_, {})});
    std::erase_if(described.details, [](const Detail& detail) { return detail.items.empty(); });
    if (profile_ != nullptr && node.id < profile_->operators.size()) {
      described.measured = Measurer(query_, *profile_).measure(node);
    }
    return described;
  }

 private:
  void name_cte(const Node& node) {
    if (const auto* with = node.as<With>()) {
      cte_names_[with->cte] =
          with->name.empty() ? fmt::format("subplan {}", ++unnamed_ctes_) : with->name;
    } else if (const auto* recursion = node.as<Recursion>()) {
      cte_names_[recursion->cte] = "the previous round";
    }
  }

  void note_lookups(const Expr& expr) {
    any_node(expr, [&](const Expr& part) {
      if (part.kind != ExprKind::kLookup) return false;
      const LookupTable& table = part.lookup();
      std::string text =
          fmt::format("{} for {} values", names_.bare(part), table.results->rows - 1);
      if (!std::ranges::contains(lookups_, text)) lookups_.push_back(std::move(text));
      return false;
    });
  }

  Strings conditions(const std::vector<ExprPtr>& exprs) {
    Strings texts;
    for (const ExprPtr& expr : exprs) {
      note_lookups(*expr);
      const bool needs_parentheses = expr->kind == ExprKind::kOr && exprs.size() > 1;
      texts.push_back(needs_parentheses ? names_(expr) : names_.bare(*expr));
    }
    return texts;
  }

  static std::string filter_name(FilterId filter) {
    return fmt::format("F{}", std::to_underlying(filter) + 1);
  }

  Strings column_names(const std::vector<logical::ScanColumn>& columns) const {
    Strings texts;
    for (const logical::ScanColumn& column : columns) texts.push_back(names_(column.id));
    return texts;
  }

  void describe(const Scan& scan, Description& out) {
    out.name = "Scan";
    out.subject = scan.table_name;
    if (dynamic_cast<const ResidentTable*>(scan.table.get()) == nullptr) out.choices = {"streamed"};
    Strings filters;
    for (const RuntimeFilterUse& use : scan.runtime_filters) {
      filters.push_back(
          fmt::format("{} on {}", filter_name(use.filter), names_(scan.columns[use.column].id)));
    }

    out.details = {{"columns", column_names(scan.columns)},
                   {"vector filters", conditions(scan.conditions)},
                   {"runtime filters", std::move(filters)}};
    if (scan.top_key) out.details.push_back({"top-N bound", {names_(scan.top_key->column)}});
    Strings late;
    for (const size_t column : scan.on_demand) late.push_back(names_(scan.columns[column].id));
    out.details.push_back({"decoded on demand", std::move(late)});
  }

  static void describe(const Values& values, Description& out) {
    out.name = "Values";
    out.subject = format_rows(values.rows.size());
  }

  static void describe(const Series& series, Description& out) {
    out.name = "Range";
    out.subject = fmt::format("of {} from {} by {}", series.count, series.start, series.step);
  }

  void describe(const Filter& filter, Description& out) {
    out.name = "Filter";
    out.subject = joined(conditions(filter.conjuncts), " AND ");
  }

  void describe(const Project& project, Description& out) {
    out.name = "Project";
    for (const logical::Assignment& assignment : project.assignments) {
      note_lookups(*assignment.value);
    }
    out.details = {{"computes", names_.each(project.assignments)}};
  }

  void describe(const Join& join, Description& out) {
    static constexpr std::array kTypes = {"Inner",     "Left outer", "Right outer", "Full outer",
                                          "Left semi", "Right semi", "Left anti",   "Right anti",
                                          "Single",    "Mark"};
    static constexpr std::array kDistributions = {"shared",  "colocated", "bucket shuffle",
                                                  "shuffle", "broadcast", "gathered"};
    const bool cross = join.type == JoinType::kInner && join.keys.empty() && join.residual.empty();
    out.name = fmt::format("{} join", cross ? "Cross" : kTypes.at(std::to_underlying(join.type)));
    if (!join.keys.empty()) out.subject = "on " + joined(conditions(join.written_keys), " AND ");

    out.choices.emplace_back(table_name(join));
    if (join.distribution != JoinDistribution::kShared) {
      out.choices.emplace_back(kDistributions.at(std::to_underlying(join.distribution)));
    }
    if (join.null_aware) out.choices.emplace_back("null-aware");
    if (join.unique_build && join.table == JoinTable::kStored)
      out.choices.emplace_back("unique keys");
    if (join.prefetch) out.choices.emplace_back("prefetched");
    if (join.built_once) out.choices.emplace_back("built once");

    Strings sent;
    for (const auto& [filter, key, match, travels] : join.runtime_filters) {
      static constexpr std::array kParts = {"", "the least ", "the greatest "};
      sent.push_back(fmt::format("{} from {}{}{}", filter_name(filter),
                                 kParts.at(std::to_underlying(match)), names_(key.build),
                                 travels ? " to all nodes" : ""));
    }
    out.details = {{"conditions", conditions(join.residual)}, {"sends", std::move(sent)}};
    if (join.type == JoinType::kLeftMark) out.details.push_back({"mark", {names_(join.mark)}});
    if (join.mark_test) out.details.push_back({"mark test", conditions({join.mark_test})});
  }

  void describe(const Aggregate& aggregate, Description& out) {
    static constexpr std::array kTables = {"one group", "array", "ordered runs", "hash table"};
    out.name = "Aggregate";
    if (!aggregate.keys.empty()) {
      out.subject = "by " + names_.list(aggregate.keys);
      out.choices = {kTables.at(std::to_underlying(aggregate.table))};
      if (aggregate.prefetch) out.choices.emplace_back("prefetched");
      if (aggregate.enough_groups)
        out.choices.push_back(fmt::format("stops at {}", *aggregate.enough_groups));
    }
    if (aggregate.in_lanes) out.choices.emplace_back("vector lanes");
    Strings dependent;
    Strings calls;
    for (const logical::AggregateCall& call : aggregate.calls) {
      if (is_dependent_key(call)) {
        dependent.push_back(names_(call.result));
        continue;
      }
      for (const ExprPtr& arg : call.args) note_lookups(*arg);
      if (call.filter) note_lookups(*call.filter);
      calls.push_back(names_(call));
    }
    out.details = {{"dependent keys", std::move(dependent)}, {"computes", std::move(calls)}};
  }

  void describe(const Expand& expand, Description& out) const {
    out.name = "Expand";
    out.subject = "into " + names_.list(expand.columns);
    Strings variants;
    for (const auto& variant : expand.variants)
      variants.push_back("(" + names_.list(variant) + ")");
    out.details = {{"variants", std::move(variants)}};
  }

  void describe(const Window& window, Description& out) const {
    out.name = "Window";
    out.details = {{"partition by", names_.each(window.partition)},
                   {"order by", names_.each(window.order)},
                   {"computes", names_.each(window.calls)}};
  }

  void describe(const Sort& sort, Description& out) const {
    out.name = "Sort";
    out.subject = "by " + names_.list(sort.keys);
    if (sort.top) {
      out.choices.push_back(
          "top " + (sort.top_parameter ? names_(sort.top_parameter) : fmt::to_string(*sort.top)));
    }
    if (sort.per_partition) out.choices.emplace_back("each partition");
  }

  void describe(const Limit& limit, Description& out) const {
    out.name = "Limit";
    out.subject = limit.count ? fmt::to_string(*limit.count) : "all";
    if (limit.offset > 0) out.subject += fmt::format(" offset {}", limit.offset);
    if (limit.end)
      out.subject = fmt::format("from {} to {}", names_(limit.begin), names_(limit.end));
  }

  static void describe(const UnionAll&, Description& out) { out.name = "Union all"; }

  static void describe(const Recursion&, Description& out) { out.name = "Recursive union"; }

  void describe(const With& with, Description& out) const {
    out.name = "Share";
    out.subject = cte_names_.at(with.cte);
  }

  void describe(const CteScan& scan, Description& out) const {
    out.name = "Read";
    out.subject = cte_names_.at(scan.cte);
    out.details = {{"columns", column_names(scan.columns)}};
  }

  void describe(const Exchange& exchange, Description& out) const {
    static constexpr std::array kNames = {"Shuffle",     "Broadcast",     "Gather",
                                          "Round robin", "Range shuffle", "Coalesce"};
    out.name = kNames.at(std::to_underlying(exchange.kind));
    if (!exchange.keys.empty()) out.subject = "by " + names_.list(exchange.keys);
    if (exchange.partitions) out.choices = {fmt::format("{} partitions", *exchange.partitions)};
  }

  const PlannedQuery& query_;
  const Profile* profile_;
  Names names_;
  Strings lookups_;  // Of the operator at hand.
  absl::flat_hash_map<logical::CteId, std::string> cte_names_;
  uint32_t unnamed_ctes_ = 0;
};

}  // namespace

std::string format_bytes(uint64_t bytes) {
  static constexpr std::array<std::string_view, 5> kUnits = {" B", " KiB", " MiB", " GiB", " TiB"};
  return scaled(static_cast<double>(bytes), 1024, kUnits);
}

std::string format_seconds(double seconds) {
  return seconds >= 1 ? fmt::format("{:.2f} s", seconds) : fmt::format("{:.2f} ms", seconds * 1e3);
}

std::string Description::title() const {
  std::string text = subject.empty() ? name : fmt::format("{} {}", name, subject);
  if (!choices.empty()) text += fmt::format(" [{}]", joined(choices));
  return text;
}

std::string Description::figures() const {
  const std::string estimate = format_estimate(node->estimated_rows);
  const std::string filtered = format_estimate(expected_rows(*node));
  if (!measured) {
    const std::string rows = fmt::format("~{} row{}", estimate, estimate == "1" ? "" : "s");
    return filtered == estimate ? rows
                                : fmt::format("{}, ~{} after runtime filters", rows, filtered);
  }
  Strings parts{fmt::format("{} (estimated {})", format_rows(measured->rows), filtered)};
  if (measured->seconds > 0) parts.push_back(format_seconds(measured->seconds));
  if (measured->bytes > 0) parts.push_back(format_bytes(measured->bytes));
  if (measured->filter_bytes > 0)
    parts.push_back(format_bytes(measured->filter_bytes) + " of filters");
  if (measured->received_rows.size() > 1)
    parts.push_back(fmt::format("skew {:.2f}", measured->skew));
  return joined(parts);
}

Description describe(const PlannedQuery& query, const Profile* profile) {
  return Describer(query, profile).describe(*query.plan.root);
}

}  // namespace sqlc::explaining
