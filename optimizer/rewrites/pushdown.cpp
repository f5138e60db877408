#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/failures.h"
#include "optimizer/rewrites/match_tests.h"
#include "optimizer/rewrites/simplify.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

// How many nodes a conjunct may grow to by taking in the definitions of computed columns.
constexpr size_t kMaxInlinedNodes = 48;

struct Conjunct {
  ExprPtr expr;
  std::vector<ColumnId> columns;
  bool can_fail;
  bool deterministic;

  bool reads_any(const ColumnSet& set) const {
    return std::ranges::any_of(columns, [&](ColumnId column) { return set.contains(column); });
  }
  bool reads_only(const ColumnSet& set) const {
    return std::ranges::all_of(columns, [&](ColumnId column) { return set.contains(column); });
  }
};

// In the order of evaluation. One that can fail relies on all those before it.
using Conjuncts = std::vector<Conjunct>;

std::vector<ExprPtr> exprs_of(Conjuncts conjuncts) {
  std::vector<ExprPtr> exprs;
  exprs.reserve(conjuncts.size());
  for (Conjunct& conjunct : conjuncts) exprs.push_back(std::move(conjunct.expr));
  return exprs;
}

size_t node_count(const Expr& expr) {
  size_t count = 0;
  any_node(expr, [&](const Expr&) { return ++count == 0; });
  return count;
}

// Moves the conjuncts that pass an operator out of `conjuncts`.
Conjuncts take_passing(Conjuncts& conjuncts, absl::FunctionRef<bool(Conjunct&)> passes) {
  Conjuncts passing;
  Conjuncts staying;
  for (Conjunct& conjunct : conjuncts) {
    const bool movable = conjunct.deterministic && (!conjunct.can_fail || staying.empty());
    (movable && passes(conjunct) ? passing : staying).push_back(std::move(conjunct));
  }
  conjuncts = std::move(staying);
  return passing;
}

class Pushdown {
 public:
  Pushdown(const Query& query, const Settings& settings)
      : columns_(query.columns),
        failures_(query, settings),
        fold_(settings.allows(Optimization::kFolding)),
        uses_facts_(settings.allows(Optimization::kFacts)) {}

  // Afterwards `node` returns only the rows that pass `conjuncts`.
  void push(NodePtr& node, Conjuncts conjuncts) {
    std::erase_if(conjuncts, [](const Conjunct& conjunct) { return is_true(*conjunct.expr); });
    if (const auto* filter = node->as<Filter>()) {
      conjuncts = describe(filter->conjuncts, std::move(conjuncts));
      replace_by_input(node);
      push(node, take_passing(conjuncts, [](Conjunct&) { return true; }));
    } else if (node->as<Join>()) {
      return push_into_join(node, std::move(conjuncts));
    } else if (const auto* rows = node->as<UnionAll>()) {
      return push_into_union(*rows, node->inputs, conjuncts);
    } else if (node->as<With>() || node->as<Recursion>()) {
      push(node->inputs[0], {});
      push(node->inputs[1], node->as<With>() ? std::exchange(conjuncts, {}) : Conjuncts{});
    } else if (!node->inputs.empty()) {
      push(node->inputs[0], conjuncts.empty() ? Conjuncts{} : take_passing_unary(*node, conjuncts));
    }
    add_filter(node, exprs_of(std::move(conjuncts)));
  }

 private:
  Conjunct describe(const ExprPtr& expr) const {
    return {expr, columns_of(*expr), failures_.possible(expr), is_deterministic(*expr)};
  }

  Conjuncts describe(const std::vector<ExprPtr>& exprs, Conjuncts later) const {
    Conjuncts conjuncts;
    conjuncts.reserve(exprs.size() + later.size());
    for (const ExprPtr& expr : exprs) {
      for (const ExprPtr& part : conjuncts_of(expr)) conjuncts.push_back(describe(part));
    }
    std::ranges::move(later, std::back_inserter(conjuncts));
    return conjuncts;
  }

  Conjuncts take_passing_unary(const Node& node, Conjuncts& conjuncts) const {
    if (const auto* map = node.as<Map>()) return take_passing_map(*map, conjuncts);
    const auto* aggregate = node.as<Aggregate>();
    const auto* window = node.as<Window>();
    if (node.as<Limit>() || (aggregate != nullptr && aggregate->keys.empty())) return {};
    if (aggregate != nullptr || window != nullptr) {
      // Whole groups may be dropped early.
      const std::vector<ColumnId>& keys = window ? window->partition : aggregate->keys;
      const ColumnSet allowed(keys.begin(), keys.end());
      return take_passing(conjuncts,
                          [&](Conjunct& conjunct) { return conjunct.reads_only(allowed); });
    }
    ColumnSet defined;
    for_each_definition(node, [&](ColumnId column) { defined.insert(column); });
    return take_passing(conjuncts,
                        [&](Conjunct& conjunct) { return !conjunct.reads_any(defined); });
  }

  Conjuncts take_passing_map(const Map& map, Conjuncts& conjuncts) const {
    absl::flat_hash_map<ColumnId, ExprPtr> definitions;
    for (const auto& [column, value] : map.assignments) definitions.emplace(column, value);
    return take_passing(conjuncts,
                        [&](Conjunct& next) { return inline_definitions(next, definitions); });
  }

  // Returns whether the conjunct is now free of the defined columns.
  bool inline_definitions(Conjunct& conjunct,
                          const absl::flat_hash_map<ColumnId, ExprPtr>& definitions) const {
    const auto is_defined = [&](ColumnId column) { return definitions.contains(column); };
    if (std::ranges::none_of(conjunct.columns, is_defined)) return true;
    const size_t most_nodes = std::max(kMaxInlinedNodes, node_count(*conjunct.expr));
    ExprPtr expr = conjunct.expr;
    // A definition may read earlier ones.
    for (auto read = conjunct.columns; std::ranges::any_of(read, is_defined);
         read = columns_of(*expr)) {
      for (const ColumnId column : read) {
        if (is_defined(column) && !failures_.is_harmless(definitions.at(column))) return false;
      }
      expr = transform(expr, [&](const ExprPtr& part) -> ExprPtr {
        return part->is_column() && is_defined(part->column()) ? definitions.at(part->column())
                                                               : nullptr;
      });
      if (node_count(*expr) > most_nodes) return false;
    }
    conjunct = describe(fold_ ? simplify(expr) : expr);
    return true;
  }

  void push_into_union(const UnionAll& rows, std::vector<NodePtr>& inputs,
                       const Conjuncts& conjuncts) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      Renaming to_source;
      for (size_t c = 0; c < rows.columns.size() && !conjuncts.empty(); ++c) {
        to_source.emplace(rows.columns[c], rows.sources[i][c]);
      }
      Conjuncts copies;
      for (const Conjunct& conjunct : conjuncts)
        copies.push_back(describe(renamed(conjunct.expr, to_source)));
      push(inputs[i], std::move(copies));
    }
  }

  // Sorts conjuncts into those for each input of a join, and those that stay.
  struct Dealer {
    const Pushdown& pushdown;
    ColumnSet right;
    std::optional<ColumnId> mark;
    std::array<Conjuncts, 2> inputs;

    std::optional<size_t> side_for(const Conjunct& conjunct, std::array<bool, 2> open) const {
      if (!conjunct.deterministic || (mark && std::ranges::contains(conjunct.columns, *mark))) {
        return std::nullopt;
      }
      if (open[0] && !conjunct.reads_any(right)) return 0;
      if (open[1] && conjunct.reads_only(right)) return 1;
      return std::nullopt;
    }

    // The join has excluded rows before the conjunct at `excluded_from` is tested.
    Conjuncts deal(Conjuncts conjuncts, std::array<bool, 2> open, size_t excluded_from = SIZE_MAX) {
      Conjuncts staying;
      std::array<bool, 2> used{};
      for (size_t i = 0; i < conjuncts.size(); ++i) {
        Conjunct& conjunct = conjuncts[i];
        const std::optional<size_t> side = side_for(conjunct, open);
        if (!side) {
          staying.push_back(std::move(conjunct));
          continue;
        }
        const bool is_guarded = i >= excluded_from || !staying.empty() || used[1 - *side];
        used[*side] = true;
        if (conjunct.can_fail && is_guarded) {
          send_ahead(std::move(conjunct), inputs[*side], staying);
        } else {
          inputs[*side].push_back(std::move(conjunct));
        }
      }
      return staying;
    }

    // A conjunct that can fail must wait for its guards, but a copy that lets doubtful rows through
    // need not. A join key is of no use unless it goes ahead, so there a failure is no match.
    void send_ahead(Conjunct conjunct, Conjuncts& input, Conjuncts& staying) const {
      ExprPtr lenient = without_failures(conjunct.expr);
      if (!pushdown.failures_.links_inputs(*lenient)) {
        lenient = make_condition(ExprKind::kCoalesce, {lenient, make_boolean(true)});
        staying.push_back(std::move(conjunct));
      }
      input.push_back(pushdown.describe(lenient));
    }
  };

  void push_into_join(NodePtr& node, Conjuncts above) {
    Join& join = *node->as<Join>();
    Dealer dealer{*this, output_set(*node->inputs[1])};
    if (join.type == JoinType::kLeftMark) dealer.mark = join.mark;
    size_t excluded_from = is_semi(join.type) || is_anti(join.type) ? 0 : SIZE_MAX;
    std::vector<Assignment> constants;
    for (size_t i = 0; i < above.size(); ++i) {
      if (!absorb_match_test(*node, *above[i].expr, dealer.right, columns_, uses_facts_, constants))
        continue;
      above.erase(above.begin() + static_cast<ptrdiff_t>(i));
      excluded_from = i;
      break;
    }
    if (std::ranges::any_of(above,
                            [&](const Conjunct& next) { return next.reads_any(dealer.right); })) {
      detach_scalar_subquery(*node);
    }

    const JoinType type = join.type;
    Conjuncts own =
        describe(join.conjuncts, type == JoinType::kInner ? std::exchange(above, {}) : Conjuncts{});
    join.conjuncts = exprs_of(dealer.deal(
        std::move(own), {!preserves_left(type), !preserves_right(type) && !join.dependent}));
    remove_repeats(join.conjuncts);
    above = dealer.deal(
        std::move(above),
        {returns_left(type) && !pads_left(type), returns_right(type) && !pads_right(type)},
        excluded_from);
    for (const size_t side : {0, 1}) push(node->inputs[side], std::move(dealer.inputs[side]));
    add_map(node, std::move(constants));
    add_filter(node, exprs_of(std::move(above)));
  }

  // An uncorrelated scalar subquery is reduced to its one row first. Joining that is an inner join,
  // which takes the conditions on its value and may be reordered.
  static void detach_scalar_subquery(Node& node) {
    Join& join = *node.as<Join>();
    if (join.type != JoinType::kLeftSingle || join.dependent || !join.conjuncts.empty() ||
        node.inputs[0]->as<Values>()) {
      return;
    }
    node.inputs[1] = make_node(join, make_one_row(), std::move(node.inputs[1]));
    join.type = JoinType::kInner;
  }

  const ColumnTable& columns_;
  Failures failures_;
  bool fold_;
  bool uses_facts_;
};

}  // namespace

void push_down_predicates(Query& query, const Settings& settings) {
  Pushdown(query, settings).push(query.root, {});
}

}  // namespace sqlc::rewrites
