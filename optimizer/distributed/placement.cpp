#include "optimizer/distributed/placement.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "optimizer/distributed/partial_aggregation.h"
#include "optimizer/facts/properties.h"
#include "optimizer/joins/unit_costs.h"
#include "optimizer/physical/joins.h"
#include "optimizer/physical/subplan.h"
#include "optimizer/rewrites/editing.h"
#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::distributed {
namespace {

using namespace logical;
using physical::ColumnList;
using physical::merged;
using Columns = std::vector<ColumnId>;

constexpr double kMebibyte = 1 << 20;
constexpr double kFewBytes = 16 * kMebibyte;  // One task takes these faster than a stage starts.
constexpr double kMostDriverBytes = 64 * kMebibyte;
constexpr double kGroupsNotWorthMerging = 0.9;  // Of the rows.

// In nanoseconds.
constexpr double kStartStage = 1.5e8;
constexpr double kSendByte = 5;
constexpr double kReadValue = 2;
constexpr double kProcessRow = 5;

// Where an operator's rows are.
struct Spread {
  bool is_single = false;
  // If any, their hash gives a row's task. Each key is a set of equal columns.
  std::vector<Columns> keys;

  static Spread single() { return {.is_single = true}; }
  static Spread by(const Columns& columns) {
    Spread spread;
    for (const ColumnId column : columns) spread.keys.push_back({column});
    return spread;
  }

  // For each key, the position of one of its columns among these. Empty unless all have one.
  std::vector<size_t> positions_in(const Columns& columns) const {
    std::vector<size_t> positions;
    for (const Columns& equal : keys) {
      const auto found = std::ranges::find_first_of(columns, equal);
      if (found == columns.end()) return {};
      positions.push_back(found - columns.begin());
    }
    return positions;
  }

  bool keeps_together(const Columns& columns) const {
    return is_single || !positions_in(columns).empty();
  }

  bool is_by(const Columns& columns) const {
    return std::ranges::equal(keys, columns, std::ranges::contains);
  }
};

// One input of a join.
struct Side {
  NodePtr& node;
  Spread spread;
  Columns keys;
};

// A runtime filter from one of a join's build keys.
struct KeyFilter {
  ColumnId key;
  std::vector<FilterTarget> targets;
};

// A join that is being placed.
struct Meeting {
  Side probe;
  Side build;
  ColumnList required;  // By it, and above it.
  std::vector<KeyFilter> filters;
};

template <typename Op>
void put_on_top(NodePtr& node, Op op, double rows) {
  node = make_node(std::move(op), std::move(node));
  node->estimated_rows = rows;
}

// Every task would draw the same numbers from a seed.
bool draws_from_seed(const Node& node) {
  const auto is_seeded = [](const Expr& expr) {
    return expr.kind == ExprKind::kCall && !expr.function().deterministic && expr.type.is_real() &&
           !expr.args.empty();
  };
  return any_expr(node, [&](const ExprPtr& expr) { return any_node(*expr, is_seeded); });
}

// The tasks cannot stand for the partitions of a SORT BY if a hint gives their number or order.
bool sorts_given_partitions(const Node& node) {
  const auto* sort = node.as<Sort>();
  return sort != nullptr && sort->per_partition &&
         rewrites::any_operator(node, [](const Node& below) {
           const auto* given = below.as<Repartition>();
           return given != nullptr &&
                  (given->partitions || given->kind == Repartition::Kind::kRange);
         });
}

// Whether it may choose among several right results, which tasks would have to agree on.
bool may_vary(const Node& node) {
  bool varies = node.as<Limit>() || node.as<Window>() || node.as<Recursion>() ||
                !logical::is_repeatable(node);
  if (const auto* aggregate = node.as<Aggregate>()) {
    for (const AggregateCall& call : aggregate->calls) {
      const AggregateKind kind = call.function->kind;
      varies = varies || kind == AggregateKind::kCalled || kind == AggregateKind::kAnyValue;
    }
  }
  return varies;
}

// Each `place` makes a subtree read only inputs, and returns where its rows then are. `required`
// holds the columns that are read above it.
class Placer {
 public:
  Placer(Query& query, const Settings& settings, IsFiles is_files)
      : columns_(query.columns),
        nodes_(settings.cluster_nodes),
        settings_(settings),
        saves_stages_(settings.join_distribution == JoinDistributionMode::kAuto),
        join_keys_(find_join_keys(query, settings)),
        stages_(query.columns, std::move(is_files)) {}

  StagedPlan plan(NodePtr root, Columns outputs) && {
    const Spread spread = place(root, merged({}, outputs));
    stages_.add(std::move(root), std::move(outputs), tasks_of(spread), 1);
    return std::move(stages_).finish(saves_stages_ ? kMostDriverBytes : -1);
  }

 private:
  // `top` says how many of the first rows are wanted.
  Spread place(NodePtr& node, const ColumnList& required, std::optional<uint64_t> top = {}) {
    if (node->as<Recursion>() || sorts_given_partitions(*node) || draws_from_seed(*node)) {
      return place_whole(node);
    }
    if (node->as<Scan>()) return {.is_single = !stages_.attach(node, Reading::kShare)};
    if (node->as<CteScan>()) return place_cte_scan(node);
    if (node->inputs.empty()) return Spread::single();
    if (node->as<With>()) return place_with(node, required, top);
    if (node->as<Aggregate>()) return place_aggregate(*node);
    if (node->as<UnionAll>()) return place_union(*node);
    if (node->as<Repartition>()) return place_repartition(node, required);
    if (node->as<Join>()) return place_join(*node, required);
    const ColumnList read = merged(required, columns_read(*node));
    if (node->as<Limit>()) return place_limit(*node, read);
    NodePtr& input = node->inputs[0];
    Spread spread = place(input, read, node->as<Map>() ? top : std::nullopt);
    if (const auto* window = node->as<Window>()) {
      return bring_together(input, spread, window->partition, read);
    }
    const auto* sort = node->as<Sort>();
    if (sort == nullptr || sort->per_partition || spread.is_single) return spread;
    if (top) {
      put_on_top(input, *sort, input->estimated_rows);
      keep_first(input, *top);
    }
    return exchange(input, spread, {}, read);
  }

  // Any one task can then compute all of the subtree's rows.
  Spread place_whole(NodePtr& root) {
    rewrites::visit_bottom_up(root, [&](NodePtr& node) {
      if (node->as<Scan>()) {
        stages_.attach(node, Reading::kWhole);
      } else if (auto* join = node->as<Join>()) {
        forget_distribution(*join);
      } else if (const auto* scan = node->as<CteScan>(); scan && ctes_.contains(scan->cte)) {
        node = stages_.read(ctes_.at(scan->cte), Reading::kWhole, scan->columns);
      }
    });
    return Spread::single();
  }

  Spread place_with(NodePtr& node, const ColumnList& required, std::optional<uint64_t> top) {
    const With with = *node->as<With>();
    const uint32_t tasks = tasks_of(place(node->inputs[0], merged({}, with.columns)));
    ctes_[with.cte] = stages_.add(std::move(node->inputs[0]), with.columns, tasks, tasks);
    rewrites::replace_by_input(node, 1);
    return place(node, required, top);
  }

  Spread place_cte_scan(NodePtr& node) {
    const CteScan& scan = *node->as<CteScan>();
    const StageId stage = ctes_.at(scan.cte);
    node = stages_.read(stage, Reading::kShare, scan.columns);
    return {.is_single = stages_[stage].tasks == 1};
  }

  // The tasks are the partitions, unless there is to be only one.
  Spread place_repartition(NodePtr& node, const ColumnList& required) {
    const Repartition wanted = *node->as<Repartition>();
    rewrites::replace_by_input(node);
    const bool by_keys = wanted.kind == Repartition::Kind::kHash && !wanted.keys.empty();
    const ColumnList read = by_keys ? merged(required, wanted.keys) : required;
    Spread spread = place(node, read);
    if (wanted.partitions == 1U)
      return spread.is_single ? spread : exchange(node, spread, {}, required);
    if (!by_keys || spread.is_by(wanted.keys)) return spread;
    return exchange(node, spread, wanted.keys, read);
  }

  Spread place_limit(Node& node, const ColumnList& required) {
    const Limit& limit = *node.as<Limit>();
    std::optional<uint64_t> end;
    if (limit.end) {
      end = static_cast<uint64_t>(evaluate_constant(*limit.end).as_integer());
    } else if (limit.count) {
      end = add_rows(std::min(*limit.count, kAnyRows), std::min(limit.offset, kAnyRows));
    }
    NodePtr& input = node.inputs[0];
    Spread spread = place(input, required, end);
    if (spread.is_single) return spread;
    if (end) keep_first(input, *end);
    return exchange(input, spread, {}, required);
  }

  void keep_first(NodePtr& node, uint64_t rows) const {
    put_on_top(node, Limit{.count = rows},
               std::min(node->estimated_rows, static_cast<double>(rows) * nodes_));
  }

  Spread place_aggregate(Node& node) {
    Aggregate& aggregate = *node.as<Aggregate>();
    NodePtr& input = node.inputs[0];
    Spread spread = place(input, columns_read(node));
    if (spread.keeps_together(aggregate.keys)) return spread;
    if (aggregate.keys.empty() ||
        node.estimated_rows < kGroupsNotWorthMerging * input->estimated_rows) {
      if (std::optional<Aggregate> partial = split_off_partial(aggregate, columns_)) {
        put_on_top(input, *std::move(partial),
                   std::min(input->estimated_rows, node.estimated_rows * nodes_));
      }
    }
    return bring_together(input, spread, aggregate.keys, columns_read(node));
  }

  Spread place_union(Node& node) {
    const UnionAll& all = *node.as<UnionAll>();
    std::vector<Spread> spreads;
    for (const auto& [input, sources] : std::views::zip(node.inputs, all.sources)) {
      spreads.push_back(place(input, merged({}, sources)));
    }
    if (std::ranges::all_of(spreads, &Spread::is_single)) return Spread::single();
    for (const auto& [input, sources, spread] :
         std::views::zip(node.inputs, all.sources, spreads)) {
      if (!spread.is_single) continue;
      // The first task gets these rows.
      const StageId stage = stages_.add(std::move(input), merged({}, sources), 1, nodes_);
      input = stages_.read(stage, Reading::kShare);
    }
    return {};
  }

  Spread place_join(Node& node, const ColumnList& required) {
    Join& join = *node.as<Join>();
    const std::optional<JoinMethod> method = wanted_method(join);
    forget_distribution(join);
    Meeting meeting = prepare(node, required, method.has_value());
    Side& probe = meeting.probe;
    Side& build = meeting.build;
    probe.spread = place(probe.node, meeting.required);

    // In one task any join can take all of its build side.
    const bool may_broadcast = probe.spread.is_single ||
                               (!preserves_right(join.type) && join.type != JoinType::kRightSemi);
    if (!probe.keys.empty() && !(may_broadcast && prefers_broadcast(method, meeting))) {
      build.spread = place(build.node, meeting.required);
      if (probe.spread.is_single && build.spread.is_single) return broadcast(meeting);
      return shuffle(join.type, meeting);
    }
    if (!may_broadcast) probe.spread = exchange(probe.node, probe.spread, {}, meeting.required);
    if (!method && waiting_filters(meeting).empty() && is_cheaper_to_repeat(meeting)) {
      place_whole(build.node);
      return probe.spread;
    }
    build.spread = place(build.node, meeting.required);
    return broadcast(meeting);
  }

  // Makes columns of the keys, which rows can be partitioned by. Unless the join's method is
  // forced, a filter must be worth a stage.
  Meeting prepare(Node& node, const ColumnList& required, bool is_forced) {
    Meeting meeting{{node.inputs[0]}, {node.inputs[1]}};
    const ColumnSet left = output_set(*node.inputs[0]);
    const ColumnSet right = output_set(*node.inputs[1]);
    std::vector<ExprPtr> others;
    for (ExprPtr& conjunct : node.as<Join>()->conjuncts) {
      const auto key = join_keys_.find(conjunct);
      const std::optional<Equality> equality = split_equality(*conjunct, left);
      if (key == join_keys_.end() || !equality) {
        others.push_back(conjunct);
        continue;
      }
      const ColumnId probe_key =
          add_key(meeting.probe, physical::guarded_key(equality->left, others, left));
      const ColumnId build_key =
          add_key(meeting.build, physical::guarded_key(equality->right, others, right));
      KeyFilter& filter = meeting.filters.emplace_back(build_key, key->second);
      std::erase_if(filter.targets, [&](const FilterTarget& target) {
        return !is_forced && target.saved_bytes * kSendByte < kStartStage;
      });
      conjunct = rewrites::make_condition(
          conjunct->kind, {columns_.reference(probe_key), columns_.reference(build_key)});
    }
    meeting.required = merged(required, columns_read(node));
    return meeting;
  }

  ColumnId add_key(Side& side, const ExprPtr& value) {
    std::vector<Assignment> computed;
    side.keys.push_back(rewrites::as_column(value, computed, columns_));
    if (!computed.empty())
      put_on_top(side.node, Map{std::move(computed)}, side.node->estimated_rows);
    return side.keys.back();
  }

  // Those for scans in earlier stages. The join's own stage sends the others by itself.
  std::vector<KeyFilter> waiting_filters(const Meeting& meeting) {
    std::vector<KeyFilter> filters = meeting.filters;
    for (KeyFilter& filter : filters) {
      std::erase_if(filter.targets, [&](const FilterTarget& target) {
        return !stages_.is_scanned(target.scanned);
      });
    }
    std::erase_if(filters, [](const KeyFilter& filter) { return filter.targets.empty(); });
    return filters;
  }

  void send(const KeyFilter& filter, StageId keys) {
    for (const FilterTarget& target : filter.targets) stages_.filter_scan(target, keys, filter.key);
  }

  std::optional<JoinMethod> wanted_method(const Join& join) const {
    if (join.method || saves_stages_) return join.method;
    return settings_.join_distribution == JoinDistributionMode::kShuffle ? JoinMethod::kShuffleHash
                                                                         : JoinMethod::kBroadcast;
  }

  // Within a task there is nothing to distribute.
  static void forget_distribution(Join& join) {
    if (join.method == JoinMethod::kBroadcast || join.method == JoinMethod::kShuffleHash) {
      join.method.reset();
    }
  }

  bool prefers_broadcast(std::optional<JoinMethod> method, const Meeting& meeting) const {
    if (method) return method == JoinMethod::kBroadcast || method == JoinMethod::kNestedLoop;
    const double built = bytes_of(*meeting.build.node, meeting.required);
    if (meeting.probe.spread.is_single) return built <= kFewBytes;
    return built <= joins::kMostBroadcastBytes &&
           built * nodes_ < bytes_of(*meeting.probe.node, meeting.required) + built + kFewBytes;
  }

  // Whether each task had better compute the build side for itself than wait for a broadcast.
  bool is_cheaper_to_repeat(const Meeting& meeting) const {
    const Node& build = *meeting.build.node;
    if (rewrites::any_operator(build, may_vary)) return false;
    const double broadcast = kStartStage + bytes_of(build, meeting.required) * kSendByte;
    const double work = work_of(build);
    return work < work / nodes_ + broadcast;
  }

  double work_of(const Node& node) const {
    double work = node.estimated_rows * kProcessRow;
    if (const auto* scan = node.as<Scan>()) {
      work += node.estimated_rows * static_cast<double>(scan->columns.size()) * kReadValue;
    } else if (node.as<CteScan>()) {
      work += estimated_bytes(node, output_columns(node), columns_) * kSendByte;
    }
    for (const NodePtr& input : node.inputs) work += work_of(*input);
    return work;
  }

  // Gives all of the build side to each task of the probe side.
  Spread broadcast(Meeting& meeting) {
    Side& build = meeting.build;
    const std::vector<KeyFilter> filters = waiting_filters(meeting);
    if (!meeting.probe.spread.is_single || !build.spread.is_single || !filters.empty()) {
      const StageId stage = cut(build.node, build.spread, {}, meeting.required);
      build.node = stages_.read(stage, Reading::kWhole);
      for (const KeyFilter& filter : filters) send(filter, stage);
    }
    return meeting.probe.spread;
  }

  Spread shuffle(JoinType type, Meeting& meeting) {
    Side& probe = meeting.probe;
    Side& build = meeting.build;
    // A side that is partitioned by some of the keys stays where it is.
    std::vector<size_t> used = probe.spread.positions_in(probe.keys);
    if (used.empty()) used = build.spread.positions_in(build.keys);
    if (used.empty()) used.assign_range(std::views::iota(size_t{0}, probe.keys.size()));
    Columns probe_keys;
    Columns build_keys;
    for (const size_t key : used) {
      probe_keys.push_back(probe.keys[key]);
      build_keys.push_back(build.keys[key]);
    }

    if (!probe.spread.is_by(probe_keys)) {
      probe.spread = exchange(probe.node, probe.spread, probe_keys, meeting.required);
    }
    const std::vector<KeyFilter> filters = waiting_filters(meeting);
    if (!filters.empty() || !build.spread.is_by(build_keys)) {
      const StageId stage = cut(build.node, build.spread, build_keys, meeting.required);
      build.node = stages_.read(stage, Reading::kShare);
      build.spread = Spread::by(build_keys);
      for (const KeyFilter& filter : filters) send(filter, stages_.add_keys_of(stage, filter.key));
    }

    if (type == JoinType::kFullOuter) return {};
    if (pads_left(type) || !returns_left(type)) return build.spread;
    if (type == JoinType::kInner) {
      for (const auto& [equal, more] : std::views::zip(probe.spread.keys, build.spread.keys)) {
        equal.append_range(more);
      }
    }
    return probe.spread;
  }

  // Puts rows with equal keys in one task.
  Spread bring_together(NodePtr& node, const Spread& spread, const Columns& keys,
                        const ColumnList& required) {
    if (spread.keeps_together(keys)) return spread;
    const bool gathers = saves_stages_ && bytes_of(*node, required) <= kFewBytes;
    return exchange(node, spread, gathers ? Columns{} : keys, required);
  }

  // Shuffles rows by the keys, or gathers them if there are none.
  Spread exchange(NodePtr& node, const Spread& spread, const Columns& keys,
                  const ColumnList& required) {
    node = stages_.read(cut(node, spread, keys, required), Reading::kShare);
    return keys.empty() ? Spread::single() : Spread::by(keys);
  }

  StageId cut(NodePtr& node, const Spread& spread, const Columns& keys,
              const ColumnList& required) {
    Columns outputs = sent_columns(*node, required);
    return stages_.add(std::move(node), std::move(outputs), tasks_of(spread),
                       keys.empty() ? 1 : nodes_, keys);
  }

  static Columns sent_columns(const Node& node, const ColumnList& required) {
    Columns columns = merged({}, output_columns(node));
    std::erase_if(columns, [&](ColumnId id) { return !physical::contains(required, id); });
    return columns;
  }

  double bytes_of(const Node& node, const ColumnList& required) const {
    return estimated_bytes(node, sent_columns(node, required), columns_);
  }

  uint32_t tasks_of(const Spread& spread) const { return spread.is_single ? 1 : nodes_; }

  ColumnTable& columns_;
  uint32_t nodes_;
  const Settings& settings_;
  bool saves_stages_;  // Where a distribution is forced, small inputs move as large ones do.
  JoinKeys join_keys_;
  StageBuilder stages_;
  absl::flat_hash_map<CteId, StageId> ctes_;
};

}  // namespace

StagedPlan cut_into_stages(Query& query, const Settings& settings, IsFiles is_files) {
  rewrites::visit_bottom_up(query.root, [](NodePtr& node) {
    if (rewrites::is_marker(*node)) rewrites::replace_by_input(node);
  });
  Columns outputs(std::from_range, std::views::transform(query.outputs, &OutputColumn::id));
  return Placer(query, settings, std::move(is_files))
      .plan(std::move(query.root), std::move(outputs));
}

}  // namespace sqlc::distributed
