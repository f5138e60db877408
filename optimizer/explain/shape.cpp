#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "frontend/logical/join_types.h"
#include "optimizer/explain/styles.h"

namespace sqlc::explaining {
namespace {

using namespace physical;

constexpr std::string_view kProject = "PhysicalProject";
// A CTE's plan stands under each of its readers, until the repeats have taken this many lines.
constexpr size_t kMostRepeatedLines = 2000;

std::string distribute(ExchangeKind kind) {
  static constexpr std::array kSpecs = {"Hash",       "Replicated", "Gather",
                                        "RoundRobin", "Range",      "Coalesce"};
  return fmt::format("PhysicalDistribute[DistributionSpec{}]", kSpecs.at(std::to_underlying(kind)));
}

std::string_view type_name(const Join& join) {
  static constexpr std::array kNames = {"INNER_JOIN",      "LEFT_OUTER_JOIN", "RIGHT_OUTER_JOIN",
                                        "FULL_OUTER_JOIN", "LEFT_SEMI_JOIN",  "RIGHT_SEMI_JOIN",
                                        "LEFT_ANTI_JOIN",  "RIGHT_ANTI_JOIN", "LEFT_SINGLE_JOIN",
                                        "LEFT_MARK_JOIN"};
  if (join.type == JoinType::kLeftAnti && join.null_aware) return "NULL_AWARE_LEFT_ANTI_JOIN";
  if (join.type == JoinType::kInner && join.keys.empty() && join.residual.empty()) {
    return "CROSS_JOIN";
  }
  return kNames.at(std::to_underlying(join.type));
}

size_t line_count(const Line& line) {
  size_t count = 1;
  for (const Line& input : line.inputs) count += line_count(input);
  return count;
}

Line projected(Line line) {
  return line.text == kProject ? std::move(line) : std::move(line).under(std::string(kProject));
}

// The number of columns that a scan, a join, or filters above one of them, could pass on.
std::optional<size_t> columns_offered(const Node& node) {
  if (const auto* scan = node.as<Scan>()) return scan->table->schema().size();
  if (node.as<Filter>()) return columns_offered(*node.inputs[0]);
  const auto* join = node.as<Join>();
  if (join == nullptr) return std::nullopt;
  return (returns_left(join->type) ? node.inputs[0]->outputs.size() : 0) +
         (returns_right(join->type) ? node.inputs[1]->outputs.size() : 0) +
         (join->type == JoinType::kLeftMark ? 1 : 0);
}

class ShapePrinter {
 public:
  explicit ShapePrinter(const Plan& plan) : names_(plan, Names::Style::kQualified) {}

  // `selects` is set for what the select list of the outermost block stands on.
  Line print(const Node& node, bool selects) {
    Line line = print_operator(node, selects);
    const auto offered = columns_offered(node);
    const bool drops_columns = offered && node.outputs.size() < *offered;
    return drops_columns || (selects && node.as<Join>()) ? projected(std::move(line))
                                                         : std::move(line);
  }

 private:
  struct Cte {
    std::string name;
    Line plan;
    bool printed = false;
  };

  Line print_operator(const Node& node, bool selects) {
    if (const auto* with = node.as<With>()) {
      Line plan = print(*node.inputs[0], false);
      ctes_[with->cte] = {with->name, std::move(plan)};
      Line body = print(*node.inputs[1], selects);
      names_.leave(node);
      return body;
    }
    const bool passes_selection = selects && node.relations.empty() &&
                                  (node.as<Exchange>() || node.as<Sort>() || node.as<Limit>());
    std::vector<Line> inputs;
    inputs.reserve(node.inputs.size());
    for (const NodePtr& input : node.inputs) {
      // The projection of a scan or a join stands above its filter.
      inputs.push_back(node.as<Filter>() ? print_operator(*input, false)
                                         : print(*input, passes_selection));
    }
    names_.enter(node);
    Line line =
        std::visit([&](const auto& op) { return lines(op, node, std::move(inputs)); }, node.op);
    names_.leave(node);
    return line;
  }

  std::string conjunction(const std::vector<ExprPtr>& conjuncts) const {
    Strings texts = names_.each(conjuncts);
    std::ranges::sort(texts);
    return joined(texts, " and ");
  }

  using Inputs = std::vector<Line>;

  Line filtered(Line line, const std::vector<ExprPtr>& conjuncts) const {
    if (conjuncts.empty()) return line;
    return std::move(line).under(fmt::format("filter({})", conjunction(conjuncts)));
  }

  Line lines(const Scan& scan, const Node&, const Inputs&) const {
    return filtered({fmt::format("PhysicalOlapScan[{}]", scan.table_name)}, scan.conditions);
  }

  // What a scan tests itself and what it leaves to a filter print as one.
  Line lines(const Filter& filter, const Node& node, Inputs inputs) const {
    const auto* scan = node.inputs[0]->as<Scan>();
    if (scan == nullptr || scan->conditions.empty()) {
      return filtered(std::move(inputs[0]), filter.conjuncts);
    }
    std::vector<ExprPtr> conjuncts = filter.conjuncts;
    conjuncts.append_range(scan->conditions);
    return filtered(std::move(inputs[0].inputs[0]), conjuncts);
  }

  static Line lines(const Project&, const Node&, Inputs inputs) {
    return projected(std::move(inputs[0]));
  }

  Line lines(const Join& join, const Node&, Inputs inputs) const {
    std::vector<ExprPtr> others = join.residual;
    if (join.mark_test) others.push_back(join.mark_test);
    if (join.keys.empty()) {
      const std::string condition = conjunction(others);
      return {fmt::format("NestedLoopJoin[{}]{}", type_name(join),
                          others.size() > 1 ? fmt::format("({})", condition) : condition),
              std::move(inputs)};
    }
    return {fmt::format("{}[{}] hashCondition=({}) otherCondition=({})",
                        join.table == JoinTable::kMerge ? "mergeJoin" : "hashJoin", type_name(join),
                        conjunction(join.written_keys), conjunction(others)),
            std::move(inputs)};
  }

  static Line lines(const Aggregate& aggregate, const Node&, Inputs inputs) {
    return Line{"hashAgg[LOCAL]", std::move(inputs)}
        .under(distribute(aggregate.keys.empty() ? ExchangeKind::kGather : ExchangeKind::kHash))
        .under("hashAgg[GLOBAL]");
  }

  static Line lines(const Sort& sort, const Node&, Inputs inputs) {
    const std::string_view name = sort.top ? "PhysicalTopN" : "PhysicalQuickSort";
    Line local{fmt::format("{}[LOCAL_SORT]", name), std::move(inputs)};
    if (sort.per_partition) return local;
    return std::move(local)
        .under(distribute(ExchangeKind::kGather))
        .under(fmt::format("{}[MERGE_SORT]", name));
  }

  Line lines(const CteScan& scan, const Node&, const Inputs&) {
    const auto found = ctes_.find(scan.cte);
    if (found == ctes_.end()) return {"PhysicalWorkTableScan"};
    Cte& cte = found->second;
    Line line{cte.name.empty() ? "PhysicalReuse"
                               : fmt::format("PhysicalCteConsumer[{}]", cte.name)};
    if (std::exchange(cte.printed, true)) {
      if (repeated_lines_ <= kMostRepeatedLines) repeated_lines_ += line_count(cte.plan);
      if (repeated_lines_ > kMostRepeatedLines) return line;
    }
    if (cte.name.empty()) return cte.plan;
    line.inputs.push_back(cte.plan);
    return line;
  }

  static Line lines(const Exchange& exchange, const Node&, Inputs inputs) {
    return {distribute(exchange.kind), std::move(inputs)};
  }

  template <typename Op>
  static Line lines(const Op&, const Node&, Inputs inputs) {
    std::string_view name;
    if constexpr (std::is_same_v<Op, Values>) name = "PhysicalValues";
    if constexpr (std::is_same_v<Op, Series>) name = "PhysicalRange";
    if constexpr (std::is_same_v<Op, Expand>) name = "PhysicalRepeat";
    if constexpr (std::is_same_v<Op, Window>) name = "PhysicalWindow";
    if constexpr (std::is_same_v<Op, Limit>) name = "PhysicalLimit";
    if constexpr (std::is_same_v<Op, UnionAll>) name = "PhysicalUnion";
    if constexpr (std::is_same_v<Op, Recursion>) name = "PhysicalRecursiveUnion";
    return {std::string(name), std::move(inputs)};
  }

  Names names_;
  absl::flat_hash_map<logical::CteId, Cte> ctes_;
  size_t repeated_lines_ = 0;
};

void write(const Line& line, size_t depth, Strings& out) {
  out.push_back(std::string(2 * depth, '-') + line.text);
  for (const Line& input : line.inputs) write(input, depth + 1, out);
}

}  // namespace

Strings print_shape(const Plan& plan) {
  Strings out;
  write(ShapePrinter(plan).print(*plan.root, true).under("PhysicalResultSink"), 0, out);
  return out;
}

}  // namespace sqlc::explaining
