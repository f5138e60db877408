#include "tests/optimizer/rewrites/reference.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "frontend/logical/join_types.h"
#include "optimizer/analysis/columns.h"
#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::logical {
namespace {

using Cell = std::optional<int64_t>;
using Cells = std::vector<Cell>;
using Row = std::map<ColumnId, Cell>;
using Rows = std::vector<Row>;

Cell cell_of(const Scalar& scalar) {
  return scalar.null ? Cell() : Cell(static_cast<int64_t>(scalar.integer));
}

class Interpreter {
 public:
  Rows run(const Node& node) {
    return std::visit([&](const auto& op) { return run(op, node); }, node.op);
  }

 private:
  Cell read(ColumnId column, const Row& row) const {
    return row.contains(column) ? row.at(column) : outer_.at(column);
  }

  Cells read(const std::vector<ColumnId>& columns, const Row& row) const {
    Cells cells;
    for (const ColumnId column : columns) cells.push_back(read(column, row));
    return cells;
  }

  Cell compute(const ExprPtr& expr, const Row& row) {
    std::map<ColumnId, Scalar> scalars;
    const auto column = [&](ColumnId id) {
      const Cell cell = read(id, row);
      return std::span<const Scalar>(&(scalars[id] = cell ? Scalar::of_integer(*cell) : Scalar{}),
                                     1);
    };
    return cell_of(evaluate(*expr, 1, column, arena_).front());
  }

  bool passes(const std::vector<ExprPtr>& conjuncts, const Row& row) {
    return std::ranges::all_of(conjuncts,
                               [&](const ExprPtr& part) { return compute(part, row) == 1; });
  }

  bool precedes(const std::vector<SortKey>& keys, const Row& a, const Row& b) const {
    for (const SortKey& key : keys) {
      const Cell x = read(key.column, a);
      const Cell y = read(key.column, b);
      if (x != y) return x && y ? (x < y) != key.descending : !x == key.nulls_first;
    }
    return false;
  }

  Rows run(const auto& /*marker*/, const Node& node) {
    if (!node.as<Block>() && !node.as<Relation>()) throw std::logic_error("unexpected operator");
    return run(*node.inputs[0]);
  }

  static Rows run(const Values& values, const Node&) {
    Rows rows(values.rows.size());
    for (size_t r = 0; r < rows.size(); ++r) {
      for (size_t c = 0; c < values.columns.size(); ++c) {
        rows[r][values.columns[c]] = cell_of(values.rows[r][c].scalar());
      }
    }
    return rows;
  }

  Rows run(const Filter& filter, const Node& node) {
    Rows rows = run(*node.inputs[0]);
    std::erase_if(rows, [&](const Row& row) { return !passes(filter.conjuncts, row); });
    return rows;
  }

  Rows run(const Map& map, const Node& node) {
    Rows rows = run(*node.inputs[0]);
    for (Row& row : rows) {
      for (const auto& [column, value] : map.assignments) row[column] = compute(value, row);
    }
    return rows;
  }

  static Row padded(Row row, const Node& missing, bool is_padded) {
    if (!is_padded) return row;
    for (const ColumnId column : output_columns(missing)) row[column] = std::nullopt;
    return row;
  }

  Rows run_for(const Row& outer_row, const Node& node) {
    const Row before = outer_;
    outer_.insert(outer_row.begin(), outer_row.end());
    Rows rows = run(node);
    outer_ = before;
    return rows;
  }

  Rows run(const Join& join, const Node& node) {
    Rows rows;
    Rows right = join.dependent ? Rows{} : run(*node.inputs[1]);
    std::set<size_t> matched_right;
    for (Row& left : run(*node.inputs[0])) {
      if (join.dependent) right = run_for(left, *node.inputs[1]);
      size_t matches = 0;
      Cell mark = 0;
      for (size_t r = 0; r < right.size(); ++r) {
        Row pair = left;
        pair.insert(right[r].begin(), right[r].end());
        if (!passes(join.conjuncts, pair)) continue;
        if (++matches > 1 && join.type == JoinType::kLeftSingle) {
          throw Diagnostic(ErrorKind::kRuntime, {}, "a second match");
        }
        matched_right.insert(r);
        const Cell test = join.mark_test ? compute(join.mark_test, pair) : 1;
        if (mark != 1 && test != 0) mark = test;
        if (returns_left(join.type) && returns_right(join.type)) rows.push_back(pair);
      }
      if (join.type == JoinType::kLeftMark) {
        rows.emplace_back(left)[join.mark] = mark;
      } else if (matches == 0 ? preserves_left(join.type) : join.type == JoinType::kLeftSemi) {
        rows.push_back(padded(left, *node.inputs[1], pads_right(join.type)));
      }
    }
    for (size_t r = 0; r < right.size(); ++r) {
      if (matched_right.contains(r) ? join.type == JoinType::kRightSemi
                                    : preserves_right(join.type)) {
        rows.push_back(padded(right[r], *node.inputs[0], pads_left(join.type)));
      }
    }
    return rows;
  }

  Cell aggregate(const AggregateCall& call, const Rows& group) {
    const AggregateKind kind = call.function->kind;
    Cell result = kind == AggregateKind::kCount ? Cell(0) : Cell();
    std::set<Cells> seen;
    for (const Row& row : group) {
      if (call.filter && compute(call.filter, row) != 1) continue;
      Cells args;
      for (const ExprPtr& arg : call.args) args.push_back(compute(arg, row));
      if (kind == AggregateKind::kAnyValue) return args[0];
      if (std::ranges::contains(args, Cell()) || (call.distinct && !seen.insert(args).second))
        continue;
      if (kind == AggregateKind::kCount) {
        ++*result;
      } else if (kind == AggregateKind::kSum) {
        result = result.value_or(0) + *args[0];
      } else if (!result || (args[0] < result) == (kind == AggregateKind::kMin)) {
        result = args[0];
      }
    }
    return result;
  }

  Rows run(const Aggregate& op, const Node& node) {
    std::map<Cells, Rows> groups;
    if (op.keys.empty()) groups.emplace();
    for (const Row& row : run(*node.inputs[0])) groups[read(op.keys, row)].push_back(row);
    Rows rows;
    for (const auto& [keys, group] : groups) {
      Row& row = rows.emplace_back();
      for (size_t k = 0; k < keys.size(); ++k) row[op.keys[k]] = keys[k];
      for (const AggregateCall& call : op.calls) row[call.result] = aggregate(call, group);
    }
    return rows;
  }

  Rows run(const Expand& expand, const Node& node) {
    Rows rows;
    for (const Row& row : run(*node.inputs[0])) {
      for (const std::vector<ExprPtr>& variant : expand.variants) {
        Row& copy = rows.emplace_back(row);
        for (size_t c = 0; c < variant.size(); ++c)
          copy[expand.columns[c]] = compute(variant[c], row);
      }
    }
    return rows;
  }

  Rows run(const Window& window, const Node& node) {
    Rows rows = run(*node.inputs[0]);
    for (Row& row : rows) {
      for (const WindowCall& call : window.calls) {
        row[call.result] = 1 + std::ranges::count_if(rows, [&](const Row& other) {
                             if (read(window.partition, other) != read(window.partition, row))
                               return false;
                             const bool wins_tie =
                                 call.kind == WindowKind::kRowNumber && &other < &row;
                             return wins_tie ? !precedes(window.order, row, other)
                                             : precedes(window.order, other, row);
                           });
      }
    }
    return rows;
  }

  Rows run(const Sort& sort, const Node& node) {
    Rows rows = run(*node.inputs[0]);
    std::ranges::stable_sort(rows,
                             [&](const Row& a, const Row& b) { return precedes(sort.keys, a, b); });
    return rows;
  }

  Rows run(const Limit& limit, const Node& node) {
    Rows rows = run(*node.inputs[0]);
    rows.erase(rows.begin(),
               rows.begin() + static_cast<ptrdiff_t>(std::min<size_t>(limit.offset, rows.size())));
    if (limit.count && *limit.count < rows.size()) rows.resize(*limit.count);
    return rows;
  }

  Rows run(const UnionAll& op, const Node& node) {
    Rows rows;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      for (const Row& source : run(*node.inputs[i])) {
        Row& row = rows.emplace_back();
        for (size_t c = 0; c < op.columns.size(); ++c)
          row[op.columns[c]] = read(op.sources[i][c], source);
      }
    }
    return rows;
  }

  Rows run(const With& with, const Node& node) {
    std::vector<Cells> stored;
    for (const Row& row : run(*node.inputs[0])) stored.push_back(read(with.columns, row));
    ctes_[with.cte] = std::move(stored);
    Rows rows = run(*node.inputs[1]);
    ctes_.erase(with.cte);
    return rows;
  }

  Rows run(const CteScan& scan, const Node&) {
    Rows rows;
    for (const Cells& cells : ctes_.at(scan.cte)) {
      Row& row = rows.emplace_back();
      for (const auto [id, index] : scan.columns) row[id] = cells.at(index);
    }
    return rows;
  }

  Row outer_;
  std::map<CteId, std::vector<Cells>> ctes_;
  Arena arena_;
};

}  // namespace

std::vector<std::string> reference_rows(const Query& query) {
  std::vector<std::string> lines;
  for (const Row& row : Interpreter().run(*query.root)) {
    std::string& line = lines.emplace_back();
    for (const OutputColumn& output : query.outputs) {
      const Cell cell = row.at(output.id);
      line += cell ? std::to_string(*cell) + " " : "NULL ";
    }
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace sqlc::logical
