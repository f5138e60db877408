#include "optimizer/outline.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "frontend/parser/tokenizer.h"
#include "optimizer/hints/resolve.h"
#include "optimizer/hints/writer.h"
#include "optimizer/joins/join_order.h"
#include "optimizer/joins/precedent.h"
#include "optimizer/logical_stages.h"
#include "optimizer/physical/planner.h"
#include "optimizer/physical/subplan.h"
#include "optimizer/rewrites/rewrites.h"

namespace sqlc {
namespace {

using hints::PinnedTree;
using logical::JoinMethod;
using logical::Node;

// What is left to read of a plan once the physical planner has consumed it.
struct Skeleton {
  Skeleton(const Node& node, const joins::Study& study) : target(hints::marked_by(node)) {
    if (const auto* op = node.as<logical::Join>()) join = *op;
    if (const auto* op = node.as<logical::With>()) defined_cte = op->cte;
    if (const auto* op = node.as<logical::CteScan>()) scanned_cte = op->cte;
    if (const auto found = study.joins.find(&node); found != study.joins.end())
      joined = found->second;
    for (const logical::NodePtr& input : node.inputs) inputs.emplace_back(*input, study);
  }

  std::optional<hints::Target> target;
  std::optional<logical::Join> join;
  std::optional<joins::Study::Join> joined;
  std::optional<logical::CteId> defined_cte;
  std::optional<logical::CteId> scanned_cte;
  std::vector<Skeleton> inputs;
};

void collect_joins(const physical::Node& node, std::vector<const physical::Node*>& joins) {
  if (node.as<physical::Join>() != nullptr) joins.push_back(&node);
  for (const physical::NodePtr& input : node.inputs) collect_joins(*input, joins);
}

// A join without its inputs. Its method is the one that a word of `leading` must ask for.
PinnedTree describe_join(const logical::Join& join, const physical::Node& node) {
  const auto& planned = *node.as<physical::Join>();
  // The test of a mark join is no key to a hint.
  const bool has_key = std::ranges::any_of(join.conjuncts, [&](const ExprPtr& conjunct) {
    return std::ranges::contains(planned.written_keys, conjunct);
  });
  PinnedTree tree{.type = join.type,
                  .can_shuffle = has_key,
                  .build_bytes = physical::expected_bytes(*node.inputs[1])};
  using enum physical::JoinDistribution;
  if (join.method == JoinMethod::kMerge || join.method == JoinMethod::kNestedLoop) return tree;
  if (planned.distribution == kBroadcast) {
    tree.method = JoinMethod::kBroadcast;
  } else if (has_key && planned.distribution != kShared && planned.distribution != kGathered) {
    tree.method = JoinMethod::kShuffleHash;
  }
  return tree;
}

// Reads the join tree of each block from a plan that has all its markers. The physical plan has
// the same joins in the same order.
class TreeReader {
 public:
  explicit TreeReader(OutlinedQuery& query) : query_(query) {
    collect_joins(*query.planned.plan.root, planned_joins_);
  }

  std::optional<PinnedTree> read(const Skeleton& node) {
    // The first scan of a CTE that decorrelation made takes the place of its relations.
    if (node.scanned_cte) return std::exchange(ctes_[*node.scanned_cte], {});
    if (node.defined_cte) {
      std::optional<PinnedTree> definition = read(node.inputs[0]);
      ctes_[*node.defined_cte] = std::move(definition);
      return read(node.inputs[1]);
    }
    const physical::Node* planned = node.join ? planned_joins_.at(joins_read_++) : nullptr;
    if (node.joined) query_.joins.push_back({planned, *node.joined});

    std::optional<PinnedTree> tree;
    for (const Skeleton& input : node.inputs) {
      std::optional<PinnedTree> next = read(input);
      if (tree && next && node.join) {
        PinnedTree join = describe_join(*node.join, *planned);
        join.inputs.push_back(*std::move(tree));
        join.inputs.push_back(*std::move(next));
        tree = std::move(join);
      } else if (next) {
        tree = std::move(next);
      }
    }
    if (!node.target) return tree;
    if (!node.target->relation && tree && !tree->is_leaf())
      query_.outline.emplace(node.target->block, *std::move(tree));
    return PinnedTree{*node.target};
  }

 private:
  OutlinedQuery& query_;
  std::vector<const physical::Node*> planned_joins_;
  size_t joins_read_ = 0;
  absl::flat_hash_map<logical::CteId, std::optional<PinnedTree>> ctes_;
};

logical::NodePtr copy_of(const Node& node) {
  auto copy = std::make_unique<Node>(node.op);
  for (const logical::NodePtr& input : node.inputs) copy->inputs.push_back(copy_of(*input));
  return copy;
}

// The joins that the query gets as it is written.
joins::Precedent present_joins(const logical::Query& query, Settings settings) {
  logical::Query copy{copy_of(*query.root), query.outputs,   query.columns,   query.blocks,
                      query.hints,          query.cte_count, query.parameters};
  settings.strict_hints = false;
  optimize_logically(copy, settings);
  return {*copy.root, query.columns.size()};
}

}  // namespace

OutlinedQuery plan_outline(logical::Query query, const Settings& settings, joins::Study& study) {
  OutlinedQuery outlined{.planned = {.settings = settings}};
  Settings& hinted = outlined.planned.settings;
  hints::Directives directives = hints::resolve(query, hinted);
  rewrite(query, hinted);
  // Both plans must have the same joins.
  hinted.disabled_optimizations.set(std::to_underlying(Optimization::kSubplanReuse));
  order_joins(query, directives, hinted, &study);
  const Skeleton skeleton(*query.root, study);
  study.joins.clear();

  hints::drop_block_markers(query.root, directives);
  outlined.planned.hint_log = directives.verdicts.log();
  outlined.planned.plan = physical::make_plan(std::move(query), hinted);
  TreeReader(outlined).read(skeleton);
  return outlined;
}

std::vector<std::string> outline(logical::Query query, const Settings& settings) {
  const std::shared_ptr<const Source> source = query.sources.front();
  hints::Writer writer(query);
  const joins::Precedent precedent = present_joins(query, settings);
  joins::Study study{.precedent = &precedent};
  const OutlinedQuery outlined = plan_outline(std::move(query), settings, study);
  writer.keep_all_but_orders(outlined.planned.hint_log);
  for (const auto& [block, tree] : outlined.outline) writer.pin(block, tree);

  // The statement is EXPLAIN OUTLINE, the query, and perhaps a semicolon.
  const std::vector<parser::Token> tokens = parser::tokenize(*source).tokens;
  const Span last = tokens.end()[tokens.end()[-2].span.text() == ";" ? -3 : -2].span;
  return absl::StrSplit(writer.edits().apply({source.get(), tokens[2].span.begin, last.end}), '\n');
}

}  // namespace sqlc
