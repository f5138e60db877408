#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "frontend/logical/plan.h"
#include "runtime/memory/arena.h"

namespace sqlc {

// The values of a column or an expression.
struct Spread {
  double distinct = 1;     // Among the rows at hand.
  double domain = 1;       // Before conditions on other columns removed rows.
  double origin_rows = 1;  // Of the table or operator that it comes from.
};

// How many of `distinct` values, spread evenly over `rows` rows, occur in a random part of them.
double surviving_values(double distinct, double rows, double fraction);

// Keeps an estimate finite, and at least one unless the result is certainly empty.
double plausible_rows(double rows);

// Follows a plan from its scans upwards, and knows the values of each column at the point reached.
// It asks tables for samples and distinct counts only when something depends on them.
class Estimator {
 public:
  // Sets the rows of any operator but a join, once its inputs have theirs.
  void estimate(logical::Node& node);
  // Lets CteScans be estimated. The input of a With or Recursion that defines them comes first.
  void define_cte(logical::CteId cte, std::span<const ColumnId> columns, double rows);

  // The fraction of `rows` rows that pass, given the filters so far.
  double selectivity(const Expr& condition, double rows);
  Spread spread(const Expr& expr, double rows);
  // The distinct combinations of the keys among `rows` rows.
  double groups(std::span<const ColumnId> keys, double rows);
  // The chance that two rows have the same value, if a few values are frequent enough to show in
  // the sample of its table. Otherwise 0.
  double chance_of_same(const Expr& expr);
  // Whether the column comes unchanged from a table's scan.
  bool is_scanned(ColumnId column);

  // Joins have left only `kept` of the `rows` rows that hold these columns.
  void thin_out(std::span<const ColumnId> columns, double rows, double kept);
  // An outer join adds NULLs to these columns, which their table's sample does not show.
  void pad(std::span<const ColumnId> columns);

 private:
  // A scan, or another operator that makes rows of its own.
  struct Origin {
    double rows = 0;
    double kept = 1;  // The fraction of them that is still in the result.
    const Table* table = nullptr;
    bool padded = false;
    std::optional<std::vector<uint32_t>> passing;  // The sampled rows that passed so far.
  };

  struct ColumnState {
    std::optional<size_t> origin;
    std::optional<size_t> index;       // In the origin's table.
    std::vector<ExprPtr> definitions;  // Otherwise, what it takes its values from.
    std::optional<double> domain;      // Found on first use.
    double own_selectivity = 1;        // Of the conditions on this column alone.
    bool aggregated = false;
  };

  struct Cte {
    std::vector<ColumnId> columns;
    double rows;
  };

  ColumnState& state(ColumnId column);
  size_t add_origin(double rows, const Table* table = nullptr);
  void define(ColumnId column, std::optional<size_t> origin, std::vector<ExprPtr> definitions);
  double rows_of(logical::Node& node);
  double filter(const Expr& condition, double rows);

  double domain(ColumnId column);
  double domain(const Expr& expr);
  Spread spread(ColumnId column, double rows);

  // These are in selectivity.cpp.
  Origin* sampled_origin(const Expr& expr);
  std::optional<std::vector<Scalar>> evaluate_on_sample(const Expr& expr, const Origin& origin,
                                                        std::span<const uint32_t> rows,
                                                        Arena& arena);
  std::vector<uint32_t> whole_sample(const Expr& expr, const Origin& origin);
  std::optional<std::vector<uint32_t>> passing_rows(const Expr& condition, const Origin& origin,
                                                    std::span<const uint32_t> rows);
  std::optional<double> sampled_selectivity(const Expr& condition, double rows, bool remember);
  std::vector<size_t> count_values(const Expr& expr, const Origin& origin,
                                   std::span<const uint32_t> rows);
  std::optional<double> sampled_domain(const Expr& expr);
  double guessed_selectivity(const Expr& condition, double rows, int depth);
  double combined_selectivity(const Expr& condition, double rows, int depth);

  std::vector<Origin> origins_;
  std::deque<ColumnState> columns_;  // By ColumnId.
  absl::flat_hash_map<logical::CteId, Cte> ctes_;
};

}  // namespace sqlc
