#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/simplify.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

// Testing fewer one by one is as quick as a look-up.
constexpr size_t kLeastAlternatives = 32;

// Conditions that compare the same expressions in the same ways, each with its own constants.
struct List {
  std::vector<ExprPtr> comparisons;  // With NULLs for constants.
  std::vector<std::vector<Value>> rows;
  std::vector<size_t> places;  // Of the conditions, among all.
};

bool compares_with_constant(const ExprPtr& test) {
  return test->is_comparison() && test->args[1]->is_literal() && !can_fail(*test) &&
         is_deterministic(*test);
}

// Removes from `written` the conditions that form long lists. `as_alternative` gives the form in
// which a condition would stand in a list, or null if it cannot.
std::vector<List> take_lists(std::vector<ExprPtr>& written,
                             absl::FunctionRef<ExprPtr(const ExprPtr&)> as_alternative) {
  if (written.size() < kLeastAlternatives) return {};
  std::vector<List> lists;
  absl::flat_hash_map<ExprPtr, size_t, ByStructure, ByStructure> by_shape;
  for (size_t place = 0; place < written.size(); ++place) {
    const ExprPtr alternative = as_alternative(written[place]);
    if (!alternative) continue;
    std::vector<ExprPtr> tests = conjuncts_of(alternative);
    if (!std::ranges::all_of(tests, compares_with_constant)) continue;
    std::vector<Value> constants;
    for (ExprPtr& test : tests) {
      const Value& constant = constants.emplace_back(test->args[1]->value());
      test = with_args(*test, {test->args[0], make_null(constant.type())});
    }
    const auto [entry, is_new] = by_shape.try_emplace(make_and(tests), lists.size());
    if (is_new) lists.emplace_back(std::move(tests));
    lists[entry->second].rows.push_back(std::move(constants));
    lists[entry->second].places.push_back(place);
  }
  std::erase_if(lists, [](const List& list) { return list.rows.size() < kLeastAlternatives; });
  for (const List& list : lists) {
    for (const size_t place : list.places) written[place] = nullptr;
  }
  std::erase(written, nullptr);
  return lists;
}

bool is_never_null(const ExprPtr& condition) {
  const ExprKind kind = condition->kind;
  return kind == ExprKind::kNotDistinct ||
         ((kind == ExprKind::kNot || kind == ExprKind::kAnd || kind == ExprKind::kOr) &&
          std::ranges::all_of(condition->args, is_never_null));
}

// Returns the mark.
ExprPtr join_with(NodePtr& node, List list, JoinType type, ColumnTable& columns) {
  Join join{.type = type, .mark = columns.add({.name = "is_listed", .type = TypeId::kBoolean})};
  Values constants{.rows = std::move(list.rows)};
  for (const ExprPtr& test : list.comparisons) {
    constants.columns.push_back(columns.add({.name = "listed", .type = test->args[1]->type}));
    join.conjuncts.push_back(
        with_args(*test, {test->args[0], columns.reference(constants.columns.back())}));
  }
  const ExprPtr mark = columns.reference(join.mark);
  const auto count = static_cast<double>(constants.rows.size());
  add_join(node, std::move(join), with_rows(count, make_node(std::move(constants))));
  return mark;
}

void join_lists(NodePtr& node, ColumnTable& columns) {
  std::vector<ExprPtr> conjuncts = node->as<Filter>()->conjuncts;
  // `(a, b) NOT IN (...)` is a conjunct for each row of constants, which an anti join can replace
  // only if none is ever NULL.
  std::vector<List> excluded = take_lists(conjuncts, [](const ExprPtr& conjunct) {
    return is_never_null(conjunct) ? simplify(make_condition(ExprKind::kNot, {conjunct})) : nullptr;
  });
  const auto is_long = [](const ExprPtr& conjunct) {
    return conjunct->kind == ExprKind::kOr && conjunct->args.size() >= kLeastAlternatives;
  };
  if (excluded.empty() && std::ranges::none_of(conjuncts, is_long)) return;

  // The conjuncts whose order does not matter go below the joins, where a scan can test them.
  const double rows = node->estimated_rows;
  replace_by_input(node);
  std::vector<ExprPtr> first;
  std::erase_if(conjuncts, [&](const ExprPtr& conjunct) {
    if (is_long(conjunct) || can_fail(*conjunct) || !is_deterministic(*conjunct)) return false;
    first.push_back(conjunct);
    return true;
  });
  add_filter(node, std::move(first));
  for (List& list : excluded) join_with(node, std::move(list), JoinType::kLeftAnti, columns);
  for (const ExprPtr& conjunct : conjuncts) {
    std::vector<ExprPtr> others = is_long(conjunct) ? conjunct->args : std::vector{conjunct};
    std::vector<List> lists = take_lists(others, std::identity());
    if (lists.size() == 1 && others.empty()) {
      join_with(node, std::move(lists.front()), JoinType::kLeftSemi, columns);
      continue;
    }
    for (List& list : lists)
      others.insert(others.begin(), join_with(node, std::move(list), JoinType::kLeftMark, columns));
    add_filter(node, {make_or(std::move(others))});
  }
  node->estimated_rows = rows;
}

}  // namespace

void join_constant_lists(logical::Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (node->as<Filter>()) join_lists(node, query.columns);
  });
}

}  // namespace sqlc::rewrites
