// The mark becomes an OR of marks, one for each set of the compared columns. That join has the
// set's equalities as further keys, and wants a NULL on either side of each other one. With the
// whole set it finds the matches, and with any other the rows that leave the answer unknown.

#include <algorithm>
#include <utility>

#include "optimizer/analysis/scanned_column.h"
#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/sharing.h"
#include "runtime/base/settings.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

constexpr double kLeastPairs = 1e7;
constexpr size_t kMostNullableColumns = 3;

// Nothing unless all are equalities.
std::optional<std::vector<Equality>> as_equalities(std::span<const ExprPtr> conditions,
                                                   const ColumnSet& left) {
  std::vector<Equality> equalities;
  for (const ExprPtr& condition : conditions) {
    const std::optional<Equality> equality = split_equality(*condition, left);
    if (!equality || can_fail(*condition)) return std::nullopt;
    equalities.push_back(*equality);
  }
  return equalities;
}

enum class Nulls : uint8_t {
  kNone,      // A fact.
  kUnlikely,  // The sample has none.
  kLikely,
};

Nulls nulls_of(const Expr& value, const Node& input) {
  const auto source = value.is_column() ? scanned_column(input, value.column()) : std::nullopt;
  if (!source) return Nulls::kLikely;
  if (!source->may_be_null()) return Nulls::kNone;
  const bool is_seen = source->stored() != nullptr ||
                       std::ranges::any_of(source->table->sample(source->index), &Scalar::null);
  return is_seen ? Nulls::kLikely : Nulls::kUnlikely;
}

class MarkSplitter {
 public:
  // A NULL in one of `keys` is no match, and one in `tests` is unknown.
  MarkSplitter(Query& query, std::vector<Equality> keys, std::vector<Equality> tests)
      : query_(query), columns_(query.columns), keys_(std::move(keys)), tests_(std::move(tests)) {}

  void split(NodePtr& node) {
    const Join written = *node->as<Join>();
    NodePtr subquery = std::move(node->inputs[1]);
    NodePtr with = share_rows(subquery, "subquery", query_);
    replace_by_input(node);

    const unsigned all = (1U << tests_.size()) - 1;
    const ExprPtr matches = add_mark_join(node, written, *subquery, all);
    std::vector<ExprPtr> unknowns;
    unknowns.reserve(all);
    for (unsigned equal = 0; equal < all; ++equal)
      unknowns.push_back(add_mark_join(node, written, *subquery, equal));
    const ExprPtr unknown =
        make_condition(ExprKind::kAnd, {make_or(std::move(unknowns)), make_null(TypeId::kBoolean)});
    add_map(node, {{written.mark, make_or({matches, unknown})}});
    enclose(node, std::move(with));
  }

 private:
  // `equal` has a bit for each test that is to hold.
  ExprPtr add_mark_join(NodePtr& node, Join join, const Node& subquery, unsigned equal) {
    Renaming to_copy;
    NodePtr rows = clone(subquery, query_, to_copy);
    std::vector<Assignment> computed;
    Aggregate distinct;
    const auto read = [&](const ExprPtr& value) {
      const ColumnId column = as_column(renamed(value, to_copy), computed, columns_);
      if (!std::ranges::contains(distinct.keys, column)) distinct.keys.push_back(column);
      return columns_.reference(column);
    };
    const auto is_null = [](const ExprPtr& x) { return make_condition(ExprKind::kIsNull, {x}); };
    const auto equate = [&](const Equality& key) {
      return make_condition(key.nulls_equal ? ExprKind::kNotDistinct : ExprKind::kEqual,
                            {key.left, read(key.right)});
    };
    join.conjuncts.assign_range(keys_ | std::views::transform(equate));
    bool wants_nulls = false;
    for (size_t i = 0; i < tests_.size(); ++i) {
      const bool holds = (equal >> i & 1U) != 0;
      wants_nulls |= !holds;
      join.conjuncts.push_back(
          holds ? equate(tests_[i])
                : make_or({is_null(tests_[i].left), read(is_null(tests_[i].right))}));
    }
    add_map(rows, std::move(computed));
    if (wants_nulls) add_operator(rows, std::move(distinct));

    join.mark_test = nullptr;
    const ColumnId mark = join.mark = columns_.add({.type = TypeId::kBoolean});
    add_join(node, std::move(join), std::move(rows));
    return columns_.reference(mark);
  }

  Query& query_;
  ColumnTable& columns_;
  std::vector<Equality> keys_;
  std::vector<Equality> tests_;
};

void split_if_it_pays(NodePtr& node, Query& query, bool uses_facts) {
  const Join& join = *node->as<Join>();
  const Node& left = *node->inputs[0];
  const Node& right = *node->inputs[1];
  if (left.estimated_rows * right.estimated_rows < kLeastPairs) return;
  const ColumnSet left_columns = output_set(left);
  auto keys = as_equalities(join.conjuncts, left_columns);
  const auto compared = as_equalities(conjuncts_of(join.mark_test), left_columns);
  if (!keys || !compared) return;

  std::vector<Equality> tests;
  bool has_nulls = false;
  for (const Equality& test : *compared) {
    const Nulls nulls = std::max(nulls_of(*test.left, left), nulls_of(*test.right, right));
    has_nulls |= nulls == Nulls::kLikely;
    (test.nulls_equal || (uses_facts && nulls == Nulls::kNone) ? *keys : tests).push_back(test);
  }
  // An uncorrelated join tries pairs only if it compares several columns, and they have NULLs.
  const bool pays = !join.conjuncts.empty() || (compared->size() > 1 && has_nulls);
  if (pays && !tests.empty() && tests.size() <= kMostNullableColumns)
    MarkSplitter(query, *std::move(keys), std::move(tests)).split(node);
}

}  // namespace

void key_correlated_in(logical::Query& query, const Settings& settings) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (const auto* join = node->as<Join>(); join != nullptr && join->mark_test)
      split_if_it_pays(node, query, settings.allows(Optimization::kFacts));
  });
}

}  // namespace sqlc::rewrites
