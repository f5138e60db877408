#include "optimizer/physical/reuse.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>

#include "runtime/expression/function.h"

namespace sqlc::physical {
namespace {

// Spells out what an operator computes from its inputs. Columns go by their positions, so that
// copies of one subplan are spelled alike.
class Signature {
 public:
  explicit Signature(const Node& node) {
    for (const NodePtr& input : node.inputs) {
      for (const ColumnId column : input->outputs) positions_.emplace(column, positions_.size());
    }
    add(node.op.index());
    std::visit([&](const auto& op) { add_operator(op); }, node.op);
    for (const ColumnId column : node.outputs) {
      const ValueFacts& facts = node.facts.at(column);
      add(column, facts.nullable, facts.range.min, facts.range.max, facts.strings.get());
    }
  }

  bool is_repeatable() const { return repeatable_; }
  std::string take() { return std::move(bytes_); }

  void add(const auto&... parts) { (put(parts), ...); }

 private:
  template <typename T>
    requires std::is_scalar_v<T>
  void put(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
  }
  template <typename T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <typename T>
  void put(const std::optional<T>& item) {
    add(item.has_value(), item.value_or(T{}));
  }

  // A column that the inputs lack is one that this operator defines.
  void put(ColumnId column) {
    put(positions_.try_emplace(column, positions_.size()).first->second);
  }
  void put(Type type) {
    add(type.id(), type.precision(), type.scale(), type.first_field(), type.last_field());
  }
  void put(const logical::ScanColumn& column) { add(column.id, column.index); }
  void put(const logical::Assignment& each) { add(each.value, each.column); }
  void put(const logical::SortKey& key) { add(key.column, key.descending, key.nulls_first); }
  void put(const JoinKey& key) { add(key.probe, key.build, key.nulls_equal); }
  void put(const logical::AggregateCall& call) {
    add(call.function, call.args, call.filter, call.result);
  }

  void put(const Value& value) {
    add(value.type(), value.is_null(), value.as_text().size());
    bytes_ += value.as_text();
    if (value.type().is_real()) put(value.as_real());
    if (value.type().storage() == Storage::kInteger) put(value.as_integer());
  }

  void put(const ExprPtr& expr) {
    put(expr != nullptr);
    if (expr == nullptr) return;
    // An operation is spelled once, and from then on goes by its number.
    const auto [seen, is_new] =
        exprs_.try_emplace(expr->args.empty() ? nullptr : expr.get(), exprs_.size());
    put(seen->second);
    if (!is_new && !expr->args.empty()) return;
    add(expr->kind, expr->type, expr->null_on_error, expr->args);
    if (expr->is_literal()) put(expr->value());
    if (expr->is_column()) put(expr->column());
    if (expr->kind == ExprKind::kInList) add(expr->list().values, expr->list().has_null);
    if (expr->is_parameter()) add(expr->parameter().index, expr->parameter().formula);
    if (expr->kind == ExprKind::kLookup) put(expr->lookup().original);
    if (expr->kind == ExprKind::kCall) {
      put(&expr->function());
      repeatable_ = repeatable_ && expr->function().deterministic;
    }
  }

  void add_operator(const Scan& scan) { add(scan.table.get(), scan.columns, scan.conditions); }
  void add_operator(const Series& series) { add(series.start, series.step, series.count); }
  void add_operator(const Filter& filter) { add(filter.conjuncts); }
  void add_operator(const Project& project) { add(project.assignments); }
  void add_operator(const Aggregate& aggregate) {
    add(aggregate.keys, aggregate.calls, aggregate.enough_groups);
  }
  void add_operator(const Expand& expand) { add(expand.columns, expand.variants); }
  void add_operator(const UnionAll& all) { add(all.columns, all.sources); }
  void add_operator(const Exchange& each) { add(each.kind, each.keys, each.partitions); }
  void add_operator(const Join& join) {
    add(join.type, join.table, join.distribution, join.keys, join.residual, join.mark_test,
        join.null_aware);
  }
  void add_operator(const auto&) { repeatable_ = false; }

  std::string bytes_;
  bool repeatable_ = true;
  absl::flat_hash_map<ColumnId, size_t> positions_;
  absl::flat_hash_map<const Expr*, size_t> exprs_;
};

class Reuser {
 public:
  explicit Reuser(uint32_t first_cte) : next_cte_(first_cte) {}

  void run(NodePtr& root) {
    classify(*root);
    copies_.resize(kinds_.size());
    count_uses(*root);
    replace_copies(root);
    for (NodePtr& with : std::views::reverse(definitions_)) {
      with->outputs = root->outputs;
      for (const ColumnId column : root->outputs)
        with->facts.emplace(column, root->facts.at(column));
      with->estimated_rows = root->estimated_rows;
      with->inputs.push_back(std::move(root));
      root = std::move(with);
    }
  }

 private:
  struct Subtree {
    std::optional<size_t> kind;  // Shared by the subtrees that return the same rows.
    std::vector<FilterId> filters_from_outside;
  };
  struct Copies {
    size_t count = 0;
    std::optional<logical::CteId> cte;
  };

  Subtree classify(const Node& node) {
    Subtree subtree;
    std::vector<size_t> input_kinds;
    for (const NodePtr& input : node.inputs) {
      const Subtree below = classify(*input);
      if (below.kind) input_kinds.push_back(*below.kind);
      subtree.filters_from_outside.append_range(below.filters_from_outside);
    }
    if (input_kinds.size() < node.inputs.size()) return {};
    Signature signature(node);
    if (!signature.is_repeatable()) return {};
    signature.add(input_kinds);
    subtree.kind = kinds_.try_emplace(signature.take(), kinds_.size()).first->second;

    if (const auto* scan = node.as<Scan>()) {
      for (const auto& use : scan->runtime_filters)
        subtree.filters_from_outside.push_back(use.filter);
    } else if (const auto* join = node.as<Join>()) {
      for (const auto& sent : join->runtime_filters)
        std::erase(subtree.filters_from_outside, sent.filter);
    }
    if ((node.as<Aggregate>() || node.as<Exchange>()) && subtree.filters_from_outside.empty()) {
      candidates_[&node] = *subtree.kind;
    }
    return subtree;
  }

  Copies* copies_of(const Node& node) {
    const auto found = candidates_.find(&node);
    return found != candidates_.end() ? &copies_[found->second] : nullptr;
  }

  // What is inside a copy that will go does not count.
  void count_uses(const Node& node) {
    if (Copies* copies = copies_of(node); copies != nullptr && ++copies->count > 1) return;
    for (const NodePtr& input : node.inputs) count_uses(*input);
  }

  void replace_copies(NodePtr& node) {
    Copies* copies = copies_of(*node);
    const bool is_first = copies == nullptr || !copies->cte;
    if (is_first) {
      for (NodePtr& input : node->inputs) replace_copies(input);
    }
    if (copies == nullptr || copies->count == 1) return;
    if (is_first) copies->cte = logical::CteId{next_cte_++};

    CteScan scan{copies->cte.value()};
    for (const ColumnId column : node->outputs)
      scan.columns.push_back({column, scan.columns.size()});
    auto reader = std::make_unique<Node>(Node{.op = scan,
                                              .outputs = node->outputs,
                                              .facts = node->facts,
                                              .estimated_rows = node->estimated_rows,
                                              .relations = node->relations});
    NodePtr copy = std::exchange(node, std::move(reader));
    if (!is_first) return;
    definitions_.push_back(std::make_unique<Node>(With{.cte = scan.cte, .columns = copy->outputs}));
    definitions_.back()->inputs.push_back(std::move(copy));
  }

  uint32_t next_cte_;
  absl::flat_hash_map<std::string, size_t> kinds_;
  absl::flat_hash_map<const Node*, size_t> candidates_;
  std::vector<Copies> copies_;        // By kind.
  std::vector<NodePtr> definitions_;  // With nodes, each after those that it reads.
};

}  // namespace

void reuse_subplans(NodePtr& root, uint32_t first_cte) { Reuser(first_cte).run(root); }

}  // namespace sqlc::physical
