#include "optimizer/facts/properties.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "optimizer/analysis/conditions.h"
#include "optimizer/facts/ranges.h"
#include "runtime/expression/evaluator.h"

namespace sqlc {
namespace {

// Forgetting is always safe, and these keep reasoning about huge queries cheap.
constexpr size_t kMostRemembered = 128;
constexpr size_t kMostColumnsTestedForNulls = 16;

template <typename T>
void remember(std::vector<T>& list, T item) {
  if (list.size() < kMostRemembered) list.push_back(std::move(item));
}

template <typename T>
void remember_all(std::vector<T>& list, std::vector<T>& items) {
  for (T& item : items) remember(list, std::move(item));
}

}  // namespace

uint64_t add_rows(uint64_t a, uint64_t b) { return std::min(a + b, kAnyRows); }

uint64_t multiply_rows(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>(std::min<UInt128>(UInt128{a} * b, kAnyRows));
}

const Expr& without_digit_preserving_casts(const Expr& expr) {
  const Expr* inner = &expr;
  for (; inner->kind == ExprKind::kCast && !inner->null_on_error; inner = inner->args[0].get()) {
    const Type from = inner->args[0]->type;
    const Type to = inner->type;
    if (!from.is_exact_number() || !to.is_exact_number() || from.scale() != to.scale()) break;
  }
  return *inner;
}

ValueFacts Properties::of(const Expr& expr) const {
  absl::flat_hash_map<const Expr*, ValueFacts> shared;
  const auto derive = [&](this const auto& self, const Expr& node) -> ValueFacts {
    if (node.is_column()) return facts_.at(node.column());
    absl::InlinedVector<ValueFacts, 2> args;
    for (const ExprPtr& arg : node.args) {
      if (arg->args.empty() || arg.use_count() == 1) {
        args.push_back(self(*arg));
        continue;
      }
      if (!shared.contains(arg.get())) shared.emplace(arg.get(), self(*arg));
      args.push_back(shared.at(arg.get()));
    }
    return derive_facts(node, args);
  };
  return derive(expr);
}

void Properties::define(ColumnId column, ValueFacts facts) {
  facts_.insert_or_assign(column, std::move(facts));
}

void Properties::compute(ColumnId column, const Expr& value) {
  define(column, of(value));
  if (const Expr& source = without_digit_preserving_casts(value); source.is_column()) {
    assume_equal(source.column(), column);
  } else if (dependencies_.size() < kMostRemembered && is_deterministic(value)) {
    assume_dependency(columns_of(value), {&column, 1}, /*counts_nulls=*/true);
  }
}

void Properties::assume(const Expr& condition) {
  if (const auto columns = columns_of(condition); columns.size() <= kMostColumnsTestedForNulls) {
    for (const ColumnId column : columns) {
      if (facts_.at(column).nullable && logical::rejects_nulls(condition, {column})) {
        assume_not_null(column);
      }
    }
  }
  if (condition.kind == ExprKind::kEqual && condition.args[0]->is_column() &&
      condition.args[1]->is_column()) {
    assume_equal(condition.args[0]->column(), condition.args[1]->column());
  }

  if (condition.args.empty() || condition.args[0]->type.storage() != Storage::kInteger) return;
  const Expr& left = *condition.args[0];
  if (condition.is_comparison()) {
    const Expr& right = *condition.args[1];
    narrow(left, ranges::satisfying(condition.kind, of(right).range));
    narrow(right, ranges::satisfying(mirrored(condition.kind), of(left).range));
  } else if (condition.kind == ExprKind::kInList && !condition.list().values.empty()) {
    const std::vector<Value>& values = condition.list().values;
    narrow(left, {values.front().as_integer(), values.back().as_integer()});
  }
}

void Properties::narrow(const Expr& operand, Range range) {
  const Expr& source = without_digit_preserving_casts(operand);
  if (source.is_column()) assume_within(source.column(), range);
}

void Properties::assume_not_null(ColumnId column) { facts_.at(column).nullable = false; }

void Properties::assume_within(ColumnId column, Range range) {
  Range& known = facts_.at(column).range;
  known = ranges::clamp(range, known);
}

// Equal reals determine nothing, because 0.0 and -0.0 can be told apart.
void Properties::assume_equal(ColumnId a, ColumnId b) {
  if (!facts_.at(a).type.is_real()) remember(equalities_, {a, b});
}

void Properties::assume_dependency(Columns from, Columns to, bool counts_nulls) {
  const auto is_real = [&](ColumnId column) { return facts_.at(column).type.is_real(); };
  // A constant would stay one under padding, so only its facts may say that it is one.
  if (from.empty() || to.empty() || std::ranges::any_of(from, is_real)) return;
  remember(dependencies_, {{from.begin(), from.end()}, {to.begin(), to.end()}, counts_nulls});
}

void Properties::assume_repeats_at_most(Columns columns, uint64_t rows, bool counts_nulls) {
  if (columns.empty()) return;
  remember(repetitions_, {{columns.begin(), columns.end()}, rows, counts_nulls});
}

void Properties::repeat_rows(uint64_t times) {
  max_rows = multiply_rows(max_rows, times);
  for (Repetition& repetition : repetitions_) {
    repetition.rows = multiply_rows(repetition.rows, times);
  }
  std::erase_if(repetitions_, [](const Repetition& each) { return each.rows == kAnyRows; });
}

void Properties::pad() {
  for (auto& [column, facts] : facts_) facts.nullable = true;
  for (Dependency& dependency : dependencies_) dependency.counts_nulls = false;
  for (Repetition& repetition : repetitions_) repetition.counts_nulls = false;
}

void Properties::absorb(Properties other) {
  if (facts_.size() < other.facts_.size()) facts_.swap(other.facts_);
  facts_.merge(other.facts_);
  remember_all(equalities_, other.equalities_);
  remember_all(dependencies_, other.dependencies_);
  remember_all(repetitions_, other.repetitions_);
}

void Properties::forget_rows() {
  max_rows = kAnyRows;
  dependencies_.clear();
  repetitions_.clear();
}

bool Properties::add_equal_columns(logical::ColumnSet& columns) const {
  bool grew = false;
  for (const auto& [a, b] : equalities_) {
    if (columns.contains(a) == columns.contains(b)) continue;
    columns.insert({a, b});
    grew = true;
  }
  return grew;
}

bool Properties::are_equal(ColumnId a, ColumnId b) const {
  logical::ColumnSet equal{a};
  while (!equal.contains(b)) {
    if (!add_equal_columns(equal)) return false;
  }
  return true;
}

bool Properties::agree(const Agreement& agreement, Columns columns, bool may_be_null) const {
  return std::ranges::all_of(columns, [&](ColumnId column) {
    const ValueFacts& facts = facts_.at(column);
    const bool not_null = !facts.nullable || agreement.not_null.contains(column);
    const bool constant = not_null && facts.is_integral() && facts.range.extent() == 0;
    return constant || (agreement.columns.contains(column) && (not_null || may_be_null));
  });
}

Properties::Agreement Properties::agreement(Columns columns, Columns not_null) const {
  Agreement known{{columns.begin(), columns.end()}, {not_null.begin(), not_null.end()}};
  std::vector<bool> applied(dependencies_.size());
  for (bool grew = true; grew;) {
    grew = add_equal_columns(known.not_null);
    if (add_equal_columns(known.columns)) grew = true;
    for (size_t i = 0; i < dependencies_.size(); ++i) {
      const auto& [from, to, counts_nulls] = dependencies_[i];
      if (applied[i] || !agree(known, from, counts_nulls)) continue;
      known.columns.insert(to.begin(), to.end());
      applied[i] = grew = true;
    }
  }
  return known;
}

bool Properties::determines(Columns from, ColumnId to) const {
  return agree(agreement(from, {}), {&to, 1}, /*may_be_null=*/true);
}

uint64_t Properties::most_rows_sharing(Columns columns, Columns not_null) const {
  if (repetitions_.empty()) return max_rows;
  const Agreement known = agreement(columns, not_null);
  uint64_t rows = max_rows;
  for (const Repetition& repetition : repetitions_) {
    if (repetition.rows < rows && agree(known, repetition.columns, repetition.counts_nulls)) {
      rows = repetition.rows;
    }
  }
  return rows;
}

}  // namespace sqlc
