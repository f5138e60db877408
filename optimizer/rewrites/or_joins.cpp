// For `a.x = b.x OR a.y = b.y`:
// - Both inputs of an inner join repeat each row with the keys (0, x, -) and (1, -, y). A pair then
//   meets once for each branch whose keys agree, and is kept for the first that holds.
// - Whether a row has a match is the OR of one mark join for each branch.
// - An outer join is the union of the inner join and the rows without a match.
// - A scalar subquery is an inner join with the distinct outer values, which is then joined back.

#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/failures.h"
#include "optimizer/rewrites/sharing.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

constexpr size_t kMostBranches = 16;
// Hashing a row costs about as much as trying this many pairs.
constexpr double kPairsPerHashedRow = 50;

// For a branch such as `b.x IS NULL`, a key that is TRUE for the rows that it accepts.
std::optional<Equality> key_of_one_input(const ExprPtr& branch, const ColumnSet& left) {
  for (const ExprPtr& conjunct : conjuncts_of(branch)) {
    if (can_fail(*conjunct)) continue;
    if (reads_only(*conjunct, left)) return Equality{conjunct, make_boolean(true)};
    if (!reads_any(*conjunct, left)) return Equality{make_boolean(true), conjunct};
  }
  return std::nullopt;
}

// The equalities of one branch that can be computed for every row. `comes_first` says that no
// condition precedes the branch, which might be there to keep it from failing.
std::vector<Equality> safe_keys(const ExprPtr& branch, bool comes_first, const ColumnSet& left) {
  std::vector<Equality> keys;
  for (const ExprPtr& conjunct : conjuncts_of(branch)) {
    const std::optional<Equality> key = split_equality(*conjunct, left);
    if (key && !key->nulls_equal && (comes_first || !can_fail(*conjunct))) keys.push_back(*key);
    comes_first = false;
  }
  return keys;
}

std::optional<Equality> first_key(const ExprPtr& branch, const ColumnSet& left) {
  for (const ExprPtr& conjunct : conjuncts_of(branch)) {
    std::optional<Equality> key = split_equality(*conjunct, left);
    if (key && !key->nulls_equal) return key;
  }
  return std::nullopt;
}

// The keys of each branch. Empty unless all have one.
//
// A key that may be protected from failing matches nothing where it would fail. Up to two further
// branches, which the OR does not have, pair such rows with all of the other input, so that the OR
// itself decides whether the query fails.
std::vector<std::vector<Equality>> keys_by_branch(const Expr& condition, bool comes_first,
                                                  const ColumnSet& left) {
  if (condition.kind != ExprKind::kOr || condition.args.size() > kMostBranches ||
      !is_deterministic(condition)) {
    return {};
  }
  std::vector<std::vector<Equality>> branches;
  std::vector<ExprPtr> left_fails;
  std::vector<ExprPtr> right_fails;
  bool links_inputs = false;
  for (const ExprPtr& branch : condition.args) {
    std::vector<Equality> keys = safe_keys(branch, comes_first && branches.empty(), left);
    if (const auto risky = keys.empty() ? first_key(branch, left) : std::nullopt) {
      keys.push_back({without_failures(risky->left), without_failures(risky->right)});
      if (can_fail(*risky->left)) left_fails.push_back(may_fail_here(risky->left));
      if (can_fail(*risky->right)) right_fails.push_back(may_fail_here(risky->right));
    }
    links_inputs |= !keys.empty();
    if (keys.empty()) {
      const std::optional<Equality> key = key_of_one_input(branch, left);
      if (!key) return {};
      keys.push_back(*key);
    }
    branches.push_back(std::move(keys));
  }
  if (!links_inputs) return {};
  if (!left_fails.empty())
    branches.push_back({{make_or(std::move(left_fails)), make_boolean(true)}});
  if (!right_fails.empty())
    branches.push_back({{make_boolean(true), make_or(std::move(right_fails))}});
  return branches;
}

ExprPtr branch_number(size_t branch) { return make_integer(TypeId::kInt, branch); }

// Returns the key columns, of which the first is the branch's number.
std::vector<ColumnId> repeat_with_keys(NodePtr& input,
                                       std::span<const std::vector<Equality>> branches,
                                       ExprPtr Equality::* side, ColumnTable& columns) {
  Expand expand{.columns = {columns.add({.name = "or_branch", .type = TypeId::kInt})}};
  for (size_t branch = 0; branch < branches.size(); ++branch) {
    expand.variants.push_back({branch_number(branch)});
  }
  for (size_t branch = 0; branch < branches.size(); ++branch) {
    for (const Equality& equality : branches[branch]) {
      const ExprPtr& key = equality.*side;
      expand.columns.push_back(columns.add({.type = key->type}));
      const ExprPtr filler = make_filler(key->type);
      for (size_t variant = 0; variant < branches.size(); ++variant) {
        expand.variants[variant].push_back(variant == branch ? key : filler);
      }
    }
  }
  const std::vector<ColumnId> keys = expand.columns;
  add_operator(input, std::move(expand));
  input->estimated_rows *= static_cast<double>(branches.size());
  return keys;
}

ExprPtr first_true_branch(const Expr& condition) {
  std::vector<ExprPtr> cases;
  for (size_t branch = 0; branch < condition.args.size(); ++branch) {
    cases.insert(cases.end(), {condition.args[branch], branch_number(branch)});
  }
  cases.push_back(make_null(TypeId::kInt));
  return make_expr(ExprKind::kCase, TypeId::kInt, std::move(cases), condition.span);
}

// An OR among a join's conjuncts, with the keys of its branches.
struct KeyedOr {
  size_t conjunct;
  std::vector<std::vector<Equality>> branches;
};

std::optional<KeyedOr> find_keyed_or(const Node& node) {
  const Join& join = *node.as<Join>();
  const auto is_or = [](const ExprPtr& conjunct) { return conjunct->kind == ExprKind::kOr; };
  if (join.method == JoinMethod::kNestedLoop || std::ranges::none_of(join.conjuncts, is_or))
    return std::nullopt;
  const ColumnSet left = output_set(*node.inputs[0]);
  for (size_t conjunct = 0; conjunct < join.conjuncts.size(); ++conjunct) {
    auto branches = keys_by_branch(*join.conjuncts[conjunct], conjunct == 0, left);
    if (!branches.empty()) return KeyedOr{conjunct, std::move(branches)};
  }
  return std::nullopt;
}

// Whether it reads the round before of a recursion, one of these.
bool reads_a_round(const Node& subtree, const absl::flat_hash_set<CteId>& recursions) {
  return any_operator(subtree, [&](const Node& node) {
    return node.as<CteScan>() && recursions.contains(node.as<CteScan>()->cte);
  });
}

bool is_worth_keys(const Node& node, const absl::flat_hash_set<CteId>& recursions) {
  const Join& join = *node.as<Join>();
  const std::optional<KeyedOr> found = find_keyed_or(node);
  if (!found) return false;
  // A hint for a join with keys is about those keys.
  const ColumnSet left = output_set(*node.inputs[0]);
  const auto is_key = [&](const ExprPtr& conjunct) {
    return split_equality(*conjunct, left).has_value();
  };
  const bool has_keys = std::ranges::any_of(join.conjuncts, is_key);
  if (has_keys && is_steered(node)) return false;
  // The estimate is for one round, but all rounds try pairs, and with keys they can share a table.
  if (!has_keys && join.type == JoinType::kInner && reads_a_round(node, recursions)) return true;
  // The other types test a pair in several joins, which must agree.
  if (join.type != JoinType::kInner && !is_repeatable(node)) return false;
  const double probe_rows = node.inputs[0]->estimated_rows;
  const double build_rows = node.inputs[1]->estimated_rows;
  const double hashed_rows =
      (probe_rows + build_rows) * static_cast<double>(found->branches.size());
  return join.estimated_pairs >= kPairsPerHashedRow * hashed_rows;
}

void key_inner_join(Node& node, ColumnTable& columns) {
  Join& join = *node.as<Join>();
  const auto [index, branches] = find_keyed_or(node).value();
  const auto probe = repeat_with_keys(node.inputs[0], branches, &Equality::left, columns);
  const auto build = repeat_with_keys(node.inputs[1], branches, &Equality::right, columns);
  ExprPtr& conjunct = join.conjuncts[index];
  conjunct = make_condition(ExprKind::kEqual,
                            {first_true_branch(*conjunct), columns.reference(probe.front())});
  for (size_t key = probe.size(); key-- > 0;) {
    join.conjuncts.insert(join.conjuncts.begin(),
                          make_condition(ExprKind::kEqual, {columns.reference(probe[key]),
                                                            columns.reference(build[key])}));
  }
}

// Lets `rewrite` copy some of a join's inputs, which are still computed only once.
void with_shared_inputs(NodePtr& node, std::initializer_list<size_t> inputs, Query& query,
                        absl::FunctionRef<void()> rewrite) {
  std::vector<NodePtr> withs;
  for (const size_t input : inputs) {
    if (!node->inputs[input]->as<CteScan>())
      withs.push_back(share_rows(node->inputs[input], "or_input", query));
  }
  const double rows = node->estimated_rows;
  rewrite();
  node->estimated_rows = rows;
  for (NodePtr& with : withs) enclose(node, std::move(with));
}

// The join's conjuncts, for the pairs that one branch accepts.
std::vector<ExprPtr> conjuncts_for_branch(const Join& join, const KeyedOr& found, size_t branch) {
  std::vector<ExprPtr> conjuncts = join.conjuncts;
  const auto place = conjuncts.begin() + static_cast<ptrdiff_t>(found.conjunct);
  const ExprPtr& whole = join.conjuncts[found.conjunct];
  if (!can_fail(*whole)) {
    conjuncts.insert_range(conjuncts.erase(place), conjuncts_of(whole->args[branch]));
    return conjuncts;
  }
  // An earlier branch may protect this one, so the OR stays.
  for (const Equality& key : found.branches[branch]) {
    conjuncts.insert(conjuncts.begin(), make_condition(ExprKind::kEqual, {key.left, key.right}));
  }
  return conjuncts;
}

// Otherwise a join without keys would test them again for each left row.
void filter_right_input(Node& node) {
  const ColumnSet right = output_set(*node.inputs[1]);
  std::erase_if(node.as<Join>()->conjuncts, [&](const ExprPtr& conjunct) {
    const bool moves = reads_only(*conjunct, right) && !can_fail(*conjunct);
    if (moves) add_filter(node.inputs[1], {conjunct});
    return moves;
  });
}

// For a left semi, anti or mark join.
void mark_by_branch(NodePtr& node, Query& query) {
  const Join written = *node->as<Join>();
  const KeyedOr found = find_keyed_or(*node).value();
  const NodePtr right = std::move(node->inputs[1]);
  replace_by_input(node);
  std::vector<ExprPtr> marks;
  for (size_t branch = 0; branch < found.branches.size(); ++branch) {
    Join join = written;
    join.type = JoinType::kLeftMark;
    join.mark = query.columns.add({.type = TypeId::kBoolean});
    join.conjuncts = conjuncts_for_branch(written, found, branch);
    marks.push_back(query.columns.reference(join.mark));
    Renaming renaming;
    add_join(node, std::move(join), clone(*right, query, renaming));
    rename_reads(*node, renaming);
    filter_right_input(*node);
  }
  apply_match_test(node, written, make_or(std::move(marks)));
}

// For a single join, which still tells whether there is a second match.
void join_through_domain(NodePtr& node, Query& query) {
  Join& join = *node->as<Join>();
  const ColumnSet left = output_set(*node->inputs[0]);
  Renaming copies;
  NodePtr domain = clone(*node->inputs[0], query, copies);
  Aggregate distinct;
  std::vector<ExprPtr> same_values;
  for (const ColumnId column : columns_read(*node)) {
    if (!left.contains(column)) continue;
    distinct.keys.push_back(copies.at(column));
    same_values.push_back(make_condition(
        ExprKind::kNotDistinct,
        {query.columns.reference(column), query.columns.reference(copies.at(column))}));
  }
  add_operator(domain, std::move(distinct));
  NodePtr& matches = node->inputs[1];
  matches = with_rows(node->estimated_rows,
                      make_node(Join{.conjuncts = std::exchange(join.conjuncts, same_values)},
                                std::move(domain), std::move(matches)));
  rename_reads(*matches, copies);
  key_inner_join(*matches, query.columns);
}

void key_or_join(NodePtr& node, Query& query);

// For an outer join.
void unite_with_unmatched(NodePtr& node, Query& query) {
  UnionAll rows{.columns = output_columns(*node)};
  std::vector<NodePtr> parts;
  const auto add_part = [&](JoinType type, double estimated_rows) {
    Renaming renaming;
    NodePtr& part = parts.emplace_back(clone(*node, query, renaming));
    part->as<Join>()->type = type;
    part->estimated_rows = estimated_rows;
    std::vector<Assignment> padding;
    if (type != JoinType::kInner) {
      padding = null_assignments(*node->inputs[returns_left(type) ? 1 : 0], query.columns);
    }
    for (auto& [column, null] : padding)
      column = renaming[column] = query.columns.add(query.columns[column]);
    key_or_join(part, query);
    add_map(part, std::move(padding));
    part->estimated_rows = estimated_rows;
    std::vector<ColumnId>& sources = rows.sources.emplace_back();
    for (const ColumnId column : rows.columns) sources.push_back(renaming.at(column));
  };
  const JoinType type = node->as<Join>()->type;
  add_part(JoinType::kInner, node->estimated_rows);
  if (preserves_left(type)) add_part(JoinType::kLeftAnti, node->inputs[0]->estimated_rows);
  if (preserves_right(type)) add_part(JoinType::kRightAnti, node->inputs[1]->estimated_rows);
  node = make_node(std::move(rows));
  node->inputs = std::move(parts);
}

void key_or_join(NodePtr& node, Query& query) {
  const JoinType type = node->as<Join>()->type;
  if (type == JoinType::kInner) return key_inner_join(*node, query.columns);
  if (type == JoinType::kLeftSingle) {
    return with_shared_inputs(node, {0}, query, [&] { join_through_domain(node, query); });
  }
  if (pads_left(type) || pads_right(type)) {
    return with_shared_inputs(node, {0, 1}, query, [&] { unite_with_unmatched(node, query); });
  }
  if (!returns_left(type)) swap_inputs(*node);
  with_shared_inputs(node, {1}, query, [&] { mark_by_branch(node, query); });
}

}  // namespace

void key_or_joins(logical::Query& query) {
  absl::flat_hash_set<CteId> recursions;
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (const auto* recursion = node->as<Recursion>()) recursions.insert(recursion->cte);
  });
  visit_bottom_up(query.root, [&](NodePtr& node) {
    // The joins above a recursion are in none of its rounds.
    if (const auto* recursion = node->as<Recursion>()) recursions.erase(recursion->cte);
    if (node->as<Join>() && is_worth_keys(*node, recursions)) key_or_join(node, query);
  });
}

}  // namespace sqlc::rewrites
