#include "tools/tuner/dialects.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "frontend/logical/join_types.h"
#include "optimizer/hints/writer.h"
#include "tools/tuner/evidence.h"
#include "tools/tuner/explicit_joins.h"

namespace sqlc::tuner {
namespace {

using hints::Outline;
using hints::PinnedTree;
using logical::JoinMethod;

// None of these engines can be told where the join of a subquery goes.
std::optional<PinnedTree> without_subqueries(const PinnedTree& tree) {
  if (tree.is_leaf()) return tree.leaf.relation ? std::optional(tree) : std::nullopt;
  std::optional<PinnedTree> left = without_subqueries(tree.inputs[0]);
  std::optional<PinnedTree> right = without_subqueries(tree.inputs[1]);
  if (!left || !right) return left ? left : right;
  PinnedTree join = tree;
  join.inputs = {*std::move(left), *std::move(right)};
  return join;
}

Outline trees_of_relations(const Outline& outline) {
  Outline trees;
  for (const auto& [block, whole] : outline) {
    std::optional<PinnedTree> tree = without_subqueries(whole);
    if (tree && !tree->is_leaf()) trees.emplace(block, *std::move(tree));
  }
  return trees;
}

// Doris takes any name that starts with one of its words for that word.
bool doris_misreads(const std::string& name) {
  return absl::StartsWithIgnoreCase(name, "shuffle") ||
         absl::StartsWithIgnoreCase(name, "broadcast") || hints::quoted_if_needed(name) != name;
}

Draft write_for_doris(const BoundText& text, const Outline& outline) {
  Draft draft;
  hints::Writer writer(text.query);
  for (const auto& [block, tree] : trees_of_relations(outline)) {
    const logical::BlockInfo& info = text.query.blocks[std::to_underlying(block)];
    std::vector<std::string> names;
    names.reserve(info.relations.size());
    for (const logical::RelationInfo& relation : info.relations)
      names.push_back(short_name(relation.name, relation.aliased));
    if (const auto odd = std::ranges::find_if(names, doris_misreads); odd != names.end()) {
      draft.notes +=
          fmt::format("{}no hint, since Doris cannot read '{}' there. Give it an alias.\n",
                      place_of(info.select_keyword), *odd);
      continue;
    }
    const auto name_of = [&](hints::Target leaf) { return names[leaf.relation.value_or(0)]; };
    writer.add(block, fmt::format("leading({})", hints::spell(tree, name_of)));
    draft.trees.emplace(block, tree);
  }
  draft.text = writer.edits().apply(*text.syntax.source);
  return draft;
}

const char* spark_hint(JoinMethod method) {
  if (method == JoinMethod::kBroadcast) return "BROADCAST";
  return method == JoinMethod::kShuffleHash ? "SHUFFLE_HASH" : "MERGE";
}

std::string spark_hints(std::span<const JoinedInput> inputs) {
  std::vector<std::string> hints;
  for (const auto& [name, method] : inputs) {
    if (method) hints.push_back(fmt::format("{}({})", spark_hint(*method), name));
  }
  return fmt::to_string(fmt::join(hints, ", "));
}

// Without a hint, Hive's shuffled join streams its last input and holds the others in memory.
std::string hive_hints(std::span<const JoinedInput> inputs) {
  std::vector<std::string> hints;
  if (inputs.size() > 1 && inputs[1].method == JoinMethod::kShuffleHash)
    hints.push_back(fmt::format("STREAMTABLE({})", inputs[0].name));
  for (const auto& [name, method] : inputs) {
    if (method == JoinMethod::kBroadcast) hints.push_back(fmt::format("MAPJOIN({})", name));
  }
  return fmt::to_string(fmt::join(hints, ", "));
}

// Spark and Hive have only LEFT semi and anti joins, and never build the side that those return.
void mirror_right_semi_joins(PinnedTree& tree, TuneTarget target) {
  hints::for_each_part(tree, [&](PinnedTree& join) {
    if (join.is_leaf() || logical::returns_left(join.type)) return;
    std::swap(join.inputs[0], join.inputs[1]);
    join.type = logical::mirrored(join.type).value_or(join.type);
    join.method = target == TuneTarget::kSpark ? JoinMethod::kMerge : JoinMethod::kShuffleHash;
  });
}

// A hint without arguments stands for its whole block, in the join that a subquery becomes.
void hint_subqueries(const PinnedTree& tree, const ExplicitJoins& joins, hints::Writer& writer,
                     const BoundText& text, Draft& draft) {
  hints::for_each_part(tree, [&](const PinnedTree& join) {
    for (const PinnedTree& input : join.inputs) {
      if (!input.is_leaf() || input.leaf.relation || !joins.becomes_a_join(input.leaf.block))
        continue;
      const bool is_built = &input == &join.inputs[1] && logical::returns_left(join.type);
      if (!join.method || (!is_built && !join.can_shuffle)) continue;
      const char* hint = spark_hint(is_built ? *join.method : JoinMethod::kMerge);
      writer.add(input.leaf.block, hint);
      draft.notes += fmt::format(
          "{}the subquery is joined by {}\n",
          place_of(text.query.blocks[std::to_underlying(input.leaf.block)].select_keyword), hint);
    }
  });
}

Draft write_in_from(TuneTarget target, const BoundText& text, const Outline& outline) {
  Draft draft;
  hints::Writer writer(text.query);
  const bool for_spark = target == TuneTarget::kSpark;
  ExplicitJoins joins(text, for_spark ? spark_hints : hive_hints);
  if (for_spark) {
    for (const auto& [block, tree] : outline) hint_subqueries(tree, joins, writer, text, draft);
  }
  for (auto& [block, tree] : trees_of_relations(outline)) {
    mirror_right_semi_joins(tree, target);
    const ExplicitJoins::Arranged arranged = joins.arrange(block, tree);
    if (!arranged.hints.empty()) writer.add(block, arranged.hints);
    if (arranged.obstacle.empty()) {
      draft.trees.emplace(block, tree);
    } else {
      draft.notes += fmt::format(
          "{}the FROM clause keeps its order, because of {}\n",
          place_of(text.query.blocks[std::to_underlying(block)].select_keyword), arranged.obstacle);
    }
  }
  if (!for_spark && !draft.trees.empty()) {
    draft.notes +=
        "Hive obeys after SET hive.cbo.enable=false and SET hive.ignore.mapjoin.hint=false.\n";
  }
  draft.text = std::move(joins).write(writer.edits());
  return draft;
}

}  // namespace

std::string_view name_of(TuneTarget target) {
  return std::array{"sqlc", "Doris", "Spark", "Hive"}[std::to_underlying(target)];
}

Draft write_for(TuneTarget target, const BoundText& text, const Outline& outline) {
  return target == TuneTarget::kDoris ? write_for_doris(text, outline)
                                      : write_in_from(target, text, outline);
}

}  // namespace sqlc::tuner
