#include "optimizer/joins/join_order.h"

#include <fmt/format.h>

#include <algorithm>

#include "optimizer/joins/assembly.h"
#include "optimizer/joins/eager_aggregation.h"
#include "optimizer/joins/precedent.h"
#include "optimizer/joins/study.h"
#include "optimizer/joins/variants.h"
#include "runtime/scheduler/activity.h"

namespace sqlc {
namespace {

using namespace joins;  // NOLINT(google-build-using-namespace)
using logical::Node;
using logical::NodePtr;

const char* name_of(logical::JoinType type) {
  using enum logical::JoinType;
  switch (type) {
    case kLeftOuter:
      return "LEFT OUTER JOIN";
    case kFullOuter:
      return "FULL OUTER JOIN";
    case kLeftSemi:
      return "LEFT SEMI JOIN";
    case kLeftAnti:
      return "LEFT ANTI JOIN";
    default:
      return "the subquery join";
  }
}

// What operators above need to know of a planned subtree.
struct Planned {
  Effort effort;
  Marks marks;
};

void merge_marks(Marks& marks, const Marks& more) {
  for (const Mark& mark : more) marks.push_back({mark.target, false});
}

// Scales the estimates of a set of leaves, and of all above it. False if it has no legal tree.
bool correct(const LeafSet& set, hints::Correction correction, const Search::Trees& leaves,
             Search& search, Cardinality& cardinality) {
  Search::Trees inputs;
  set.for_each([&](size_t leaf) { inputs.push_back(leaves[leaf]); });
  const JoinTree* tree = search.best(std::move(inputs));
  if (tree == nullptr) return false;
  if (tree->rows > 0) cardinality.correct(set, correction.of(tree->rows) / tree->rows);
  return true;
}

class Planner {
 public:
  Planner(logical::Query& query, hints::Directives& directives, const Settings& settings,
          Study* study)
      : query_(query),
        directives_(directives),
        settings_(settings),
        study_(study),
        failures_(query, settings) {
    for (const logical::OutputColumn& output : query.outputs) read_above_.insert(output.id);
  }

  // `aggregate` is the Aggregate above, if only Maps lie between.
  Planned plan(NodePtr& node, Node* aggregate = nullptr) {
    if (JoinGraph::starts_at(*node)) return plan_joins(node, aggregate);
    note_reads(*node);
    if (node->as<logical::Map>() == nullptr) {
      aggregate = node->as<logical::Aggregate>() != nullptr ? node.get() : nullptr;
    }
    Planned planned;
    std::vector<Effort> efforts;
    for (NodePtr& input : node->inputs) {
      Planned below = plan(input, aggregate);
      efforts.push_back(below.effort);
      if (efforts.size() == 1) define_cte(*node, below.marks);
      if (node->inputs.size() == 1 || node->as<logical::With>() != nullptr) {
        planned.marks = std::move(below.marks);
      } else {
        merge_marks(planned.marks, below.marks);
      }
    }
    estimator_.estimate(*node);
    if (const auto* scan = node->as<logical::CteScan>()) planned.marks = marks_of_scan(scan->cte);
    if (const std::optional<hints::Target> target = hints::marked_by(*node))
      mark(*node, *target, planned.marks);
    planned.effort = effort_of(*node, efforts);
    return planned;
  }

 private:
  void note_reads(const Node& node) {
    logical::for_each_read(node, [&](ColumnId column) { read_above_.insert(column); });
  }

  void define_cte(const Node& node, const Marks& marks) {
    const double rows = node.inputs[0]->estimated_rows;
    if (const auto* with = node.as<logical::With>()) {
      estimator_.define_cte(with->cte, with->columns, rows);
      cte_marks_[with->cte] = marks;
    } else if (const auto* recursion = node.as<logical::Recursion>()) {
      estimator_.define_cte(recursion->cte, recursion->rows.sources[0], rows);
    }
  }

  // A hint for a CTE's whole block applies to the joins of all its scans. Relations are in a CTE
  // that decorrelation made, and its first scan takes their place.
  Marks marks_of_scan(logical::CteId cte) {
    Marks& stored = cte_marks_[cte];
    Marks marks = stored;
    std::erase_if(stored, [](const Mark& mark) { return !mark.alone || mark.target.relation; });
    return marks;
  }

  void mark(Node& marker, hints::Target target, Marks& marks) {
    // Only a block's own joins can see its relations.
    if (!target.relation)
      std::erase_if(marks, [](const Mark& mark) { return mark.target.relation.has_value(); });
    marks.push_back({target});
    for (const hints::Rows& rows : directives_[target.block].rows) {
      if (rows.relations.size() != 1 || rows.relations[0] != target) continue;
      marker.estimated_rows = plausible_rows(rows.correction.of(marker.estimated_rows));
      marker.inputs[0]->estimated_rows = marker.estimated_rows;
      directives_.verdicts.honour(rows.ticket);
    }
  }

  Planned plan_joins(NodePtr& root, Node* aggregate) {
    const size_t number = graphs_++;
    const std::vector<Study::Count> counts = counts_of(number);
    JoinGraph graph(std::move(root), failures_);
    std::vector<size_t> exported = note_reads(graph);
    std::vector<Effort> efforts;
    std::vector<Marks> marks;
    for (Leaf& leaf : graph.leaves) {
      Planned planned = plan(leaf.node);
      efforts.push_back(planned.effort);
      marks.push_back(std::move(planned.marks));
    }
    for (const auto& [set, rows] : counts) {
      if (set.size() == 1) set_rows(graph.leaves[set.first()], efforts[set.first()], rows);
    }

    Cardinality cardinality(graph, estimator_);
    const CostModel costs(graph, cardinality, estimator_, std::move(exported), settings_);
    Steering steering(graph, marks, directives_);
    Search search(graph, cardinality, costs, steering);
    Search::Trees leaves;
    for (const Effort& effort : efforts)
      leaves.push_back(search.keep(costs.leaf(leaves.size(), effort)));
    for (const hints::Rows* rows : steering.corrections()) {
      if (correct(steering.find(rows->relations), rows->correction, leaves, search, cardinality))
        directives_.verdicts.honour(rows->ticket);
    }
    const Steering no_hints(graph, {}, directives_);
    Search unhinted(graph, cardinality, costs, no_hints);
    for (const auto& [set, rows] : counts) {
      Activity::current().check_cancelled();
      if (set.size() > 1)
        correct(set, {.factor = 0, .addend = rows}, leaves, unhinted, cardinality);
    }
    const JoinTree* tree = best_tree(leaves, marks, steering, search);
    if (study_ != nullptr && study_->precedent != nullptr && !steering.has_order()) {
      if (const JoinTree* same = study_->precedent->follow(graph, leaves, search)) tree = same;
    }
    if (study_ != nullptr) tree = vary(number, *tree, leaves, unhinted);

    std::optional<logical::Aggregate> early;
    if (aggregate != nullptr && steering.is_idle()) {
      if (const std::optional<EagerAggregation> eager = find_eager_aggregation(
              *aggregate, *tree,
              {graph, leaves, search, estimator_, failures_, query_.columns, settings_})) {
        tree = eager->tree;
        early = split_aggregation(*aggregate, *eager, query_.columns);
      }
    }
    for (const JoinTree* leaf : leaves) {
      estimator_.thin_out(graph.leaves[leaf->driver].columns, leaf->rows,
                          tree->state(leaf->driver).rows);
    }
    root = assemble(graph, *tree, steering, estimator_, early ? &*early : nullptr);
    if (study_ != nullptr && !early) note_joins(number, *tree, *root);

    Planned planned{CostModel::effort(*tree)};
    for (const Marks& leaf : marks) merge_marks(planned.marks, leaf);
    return planned;
  }

  // Returns how many columns of each leaf are read above the graph.
  std::vector<size_t> note_reads(const JoinGraph& graph) {
    std::vector<size_t> exported;
    exported.reserve(graph.leaves.size());
    for (const Leaf& leaf : graph.leaves) {
      exported.push_back(std::ranges::count_if(
          leaf.columns, [&](ColumnId column) { return read_above_.contains(column); }));
    }
    const auto note = [&](const Conjunct& conjunct) {
      for (const ColumnId column : columns_of(*conjunct.condition)) read_above_.insert(column);
    };
    std::ranges::for_each(graph.conjuncts, note);
    for (const NonInnerJoin& join : graph.non_inner) std::ranges::for_each(join.on, note);
    return exported;
  }

  // The smaller sets come first.
  std::vector<Study::Count> counts_of(size_t graph) const {
    if (study_ == nullptr || !study_->counts.contains(graph)) return {};
    std::vector<Study::Count> counts = study_->counts.at(graph);
    std::ranges::stable_sort(counts, {}, [](const auto& count) { return count.leaves.size(); });
    return counts;
  }

  void set_rows(Leaf& leaf, Effort& effort, double counted) {
    const double rows = std::max(counted, 1.0);
    const double estimate = std::exchange(leaf.node->estimated_rows, rows);
    estimator_.thin_out(leaf.columns, estimate, rows);
    if (estimate > 0 && effort.pipeline.emitted == estimate)
      effort.pipeline.thin_out(rows / estimate);
  }

  const JoinTree* vary(size_t graph, const JoinTree& tree, const Search::Trees& leaves,
                       Search& search) const {
    const bool is_chosen = study_->chosen && study_->chosen->graph == graph;
    if (!is_chosen && !study_->lists_variants) return &tree;
    Variants variants(tree, leaves, search);
    for (size_t number = 0; number < variants.size(); ++number) {
      if (is_chosen && number != study_->chosen->number) continue;
      Activity::current().check_cancelled();
      const JoinTree* variant = variants.build(number);
      if (variant == nullptr) continue;
      if (is_chosen) return variant;
      study_->variants.push_back({graph, number, variant->cost - tree.cost});
    }
    return &tree;
  }

  void note_joins(size_t graph, const JoinTree& tree, const Node& top) const {
    if (tree.left == nullptr) return;
    const Node& join = top.as<logical::Filter>() != nullptr ? *top.inputs[0] : top;
    study_->joins[&join] = {graph, tree.left->leaves, tree.right->leaves};
    note_joins(graph, *tree.left, *join.inputs[0]);
    note_joins(graph, *tree.right, *join.inputs[1]);
  }

  const JoinTree* best_tree(const Search::Trees& leaves, std::span<const Marks> marks,
                            Steering& steering, Search& search) const {
    for (;;) {
      if (const JoinTree* tree = search.best(leaves)) return tree;
      if (!steering.has_order()) return search.written(leaves);
      const NonInnerJoin* join = search.obstacle();
      steering.give_up_order(join == nullptr
                                 ? "order would change the result of the block's joins"
                                 : fmt::format("order would change the result of {} of{} and{}",
                                               name_of(join->op.type), names(join->need, marks),
                                               names(join->right, marks)));
    }
  }

  // Each with a space before it.
  std::string names(const LeafSet& leaves, std::span<const Marks> marks) const {
    std::string text;
    leaves.for_each([&](size_t leaf) {
      const Mark* top = marks[leaf].empty() ? nullptr : &marks[leaf].back();
      const std::optional<size_t> index = top != nullptr ? top->target.relation : std::nullopt;
      text +=
          " " + (index ? query_.blocks[std::to_underlying(top->target.block)].relations[*index].name
                       : "(subquery)");
    });
    return text;
  }

  logical::Query& query_;
  hints::Directives& directives_;
  const Settings& settings_;
  Study* study_;
  size_t graphs_ = 0;
  rewrites::Failures failures_;
  Estimator estimator_;
  logical::ColumnSet read_above_;  // By the operators passed on the way down.
  absl::flat_hash_map<logical::CteId, Marks> cte_marks_;
};

}  // namespace

void order_joins(logical::Query& query, hints::Directives& directives, const Settings& settings,
                 Study* study) {
  Planner(query, directives, settings, study).plan(query.root);
  settle_orders(directives);
}

}  // namespace sqlc
