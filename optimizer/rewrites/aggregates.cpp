#include <algorithm>
#include <utility>

#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/partial_aggregates.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::rewrites {
namespace {

void merge_calls(NodePtr& node, const ColumnTable& columns) {
  std::vector<AggregateCall>& calls = node->as<Aggregate>()->calls;
  if (calls.size() < 2) return;
  absl::flat_hash_map<ExprPtr, std::vector<size_t>, ByStructure, ByStructure> by_input;
  std::vector<AggregateCall> kept;
  std::vector<Assignment> renames;
  for (AggregateCall& call : calls) {
    const ExprPtr input = input_of(call.filter, call.args);
    std::vector<size_t>& candidates = by_input[input];
    const auto twin = std::ranges::find_if(candidates, [&](size_t index) {
      const AggregateCall& other = kept[index];
      return other.function == call.function && other.distinct == call.distinct &&
             columns[other.result].type == columns[call.result].type;
    });
    if (twin != candidates.end() && is_deterministic(*input)) {
      renames.emplace_back(call.result, columns.reference(kept[*twin].result));
    } else {
      candidates.push_back(kept.size());
      kept.push_back(std::move(call));
    }
  }
  calls = std::move(kept);
  add_map(node, std::move(renames));
}

bool ignores_duplicates(AggregateKind kind) {
  return kind == AggregateKind::kMin || kind == AggregateKind::kMax ||
         kind == AggregateKind::kAnyValue;
}

// Aggregates twice: first by the keys and the DISTINCT arguments, which leaves each once, and then
// by the keys alone. Calls with different arguments each get their own copy of every row, told
// apart by a tag. Plain calls are computed in the first step, and merged in the second.
class DistinctSplitter {
 public:
  explicit DistinctSplitter(ColumnTable& columns) : columns_(columns) {}

  void split(NodePtr& node) {
    Aggregate& second = *node->as<Aggregate>();
    std::vector<AggregateCall*> plain;
    for (AggregateCall& call : second.calls) {
      if (call.distinct) {
        variant_of(call).calls.push_back(&call);
      } else {
        plain.push_back(&call);
      }
    }
    // On a copy of their own, plain calls see whole groups in the first step.
    const bool plain_copy =
        !plain.empty() &&
        (variants_.size() > 1 || !std::ranges::all_of(plain, [](const AggregateCall* call) {
           return can_merge_parts(*call);
         }));
    if (plain_copy) variants_.emplace_back();

    first_.keys = second.keys;
    if (variants_.size() > 1 || variants_.front().filter) {
      tag_ = columns_.add({.name = "distinct_set", .type = TypeId::kInt});
    }
    if (variants_.size() > 1) {
      expand(node->inputs[0]);
    } else {
      compute_arguments(node->inputs[0]);
    }
    std::vector<Assignment> repairs;
    for (AggregateCall* call : plain) split_plain(*call, plain_copy, second.keys.empty(), repairs);
    node->inputs[0] = make_node(std::move(first_), std::move(node->inputs[0]));
    add_map(node, std::move(repairs));
  }

 private:
  struct Variant {
    ExprPtr filter;
    std::vector<ExprPtr> args;  // Without the literals.
    std::vector<AggregateCall*> calls;
  };

  Variant& variant_of(const AggregateCall& call) {
    std::vector<ExprPtr> args = call.args;
    std::erase_if(args, [](const ExprPtr& arg) { return arg->is_literal(); });
    // Without a key, the first step would return a row for no input.
    if (args.empty()) args.push_back(call.args.front());
    const auto [entry, is_new] =
        by_input_.try_emplace(input_of(call.filter, args), variants_.size());
    if (is_new) variants_.emplace_back(call.filter, std::move(args));
    return variants_[entry->second];
  }

  static ExprPtr tag_value(size_t variant) {
    return make_integer(TypeId::kInt, static_cast<Int128>(variant));
  }

  ExprPtr has_tag(size_t variant) const {
    return make_condition(ExprKind::kEqual, {columns_.reference(*tag_), tag_value(variant)});
  }

  // NULL for the rows that the variant's filter rejects.
  static ExprPtr filtered(const Variant& variant, const ExprPtr& value) {
    return variant.filter ? only_if(variant.filter, value) : value;
  }

  // Makes the variant's calls read its arguments from these keys of the first step.
  void read_from_keys(size_t variant, const std::vector<ColumnId>& keys) {
    for (AggregateCall* call : variants_[variant].calls) {
      auto key = keys.begin();
      for (ExprPtr& arg : call->args) {
        if (!arg->is_literal()) arg = columns_.reference(*key++);
      }
      call->filter = tag_ ? has_tag(variant) : nullptr;
      call->distinct = false;
    }
  }

  void compute_arguments(NodePtr& input) {
    const Variant& variant = variants_.front();
    std::vector<Assignment> computed;
    std::vector<ColumnId> keys;
    for (const ExprPtr& arg : variant.args) {
      const ColumnId key = keys.emplace_back(as_column(filtered(variant, arg), computed, columns_));
      if (!std::ranges::contains(first_.keys, key)) first_.keys.push_back(key);
    }
    if (tag_) {
      computed.emplace_back(*tag_, filtered(variant, tag_value(0)));
      first_.keys.push_back(*tag_);
    }
    read_from_keys(0, keys);
    add_map(input, std::move(computed));
  }

  // Variants share the columns of each type, so the first step has few keys however many they are.
  // The first few of text stay apart, since a column of two sources loses their codes.
  void expand(NodePtr& input) {
    constexpr int kTextColumnsApart = 4;
    int text_columns = 0;
    Expand copies{.columns = {*tag_}};
    for (size_t v = 0; v < variants_.size(); ++v) {
      const Variant& variant = variants_[v];
      std::vector<ExprPtr> values{filtered(variant, tag_value(v))};
      std::vector<ColumnId> keys;
      for (const ExprPtr& arg : variant.args) {
        values.resize(copies.columns.size());
        const bool apart = arg->type.is_text() && text_columns++ < kTextColumnsApart;
        size_t slot = apart ? values.size() : 0;
        while (slot < values.size() &&
               (values[slot] || columns_[copies.columns[slot]].type != arg->type))
          ++slot;
        if (slot == values.size()) {
          copies.columns.push_back(columns_.add({.type = arg->type}));
          values.emplace_back();
        }
        values[slot] = filtered(variant, arg);
        keys.push_back(copies.columns[slot]);
      }
      read_from_keys(v, keys);
      copies.variants.push_back(std::move(values));
    }
    for (std::vector<ExprPtr>& values : copies.variants) {
      values.resize(copies.columns.size());
      for (size_t slot = 0; slot < values.size(); ++slot) {
        if (!values[slot]) values[slot] = make_null(columns_[copies.columns[slot]].type);
      }
    }
    first_.keys.append_range(copies.columns);
    input = make_node(std::move(copies), std::move(input));
  }

  void split_plain(AggregateCall& call, bool own_copy, bool may_be_empty,
                   std::vector<Assignment>& repairs) {
    if (may_be_empty) repair_empty_result(call, repairs, columns_);
    if (!own_copy) return first_.calls.push_back(split_in_two(call, columns_));
    // The first step has the whole result, which the second only picks out.
    AggregateCall& part = first_.calls.emplace_back(call);
    part.result = columns_.add(columns_[call.result]);
    call.args = {columns_.reference(part.result)};
    call.function = &builtin_aggregate(AggregateKind::kAnyValue);
    call.filter = has_tag(variants_.size() - 1);
    // CASE, since AND goes on to the filter when the tag is NULL.
    part.filter = part.filter ? make_condition(ExprKind::kCase,
                                               {call.filter, part.filter, make_boolean(false)})
                              : call.filter;
  }

  ColumnTable& columns_;
  std::vector<Variant> variants_;
  absl::flat_hash_map<ExprPtr, size_t, ByStructure, ByStructure> by_input_;
  std::optional<ColumnId> tag_;
  Aggregate first_;
};

// Whether its variants only choose among input columns, and one of them has all those. Fills
// `read`.
bool has_finest_set(const Expand& expand, std::vector<ColumnId>& read) {
  size_t most = 0;
  for (const std::vector<ExprPtr>& variant : expand.variants) {
    ColumnSet own;
    for (const ExprPtr& value : variant) {
      if (value->is_literal()) continue;
      if (!value->is_column()) return false;
      own.insert(value->column());
      if (!std::ranges::contains(read, value->column())) read.push_back(value->column());
    }
    most = std::max(most, own.size());
  }
  return most > 0 && most == read.size();
}

// ROLLUP and CUBE compute their finest groups in any case, so the others are made from those
// instead of from a copy of every input row.
void aggregate_before_expanding(Node& node, ColumnTable& columns) {
  Aggregate& all_sets = *node.as<Aggregate>();
  Node& below = *node.inputs[0];
  const auto* expand = below.as<Expand>();
  Aggregate finest;
  if (expand == nullptr || all_sets.keys.empty() || !has_finest_set(*expand, finest.keys)) return;

  const auto is_expanded = [&](ColumnId id) { return std::ranges::contains(expand->columns, id); };
  const auto can_go_first = [&](const AggregateCall& call) {
    const ExprPtr input = input_of(call.filter, call.args);
    const bool splits = call.distinct
                            ? !call.filter && std::ranges::all_of(call.args, &Expr::is_column)
                            : can_merge_parts(call);
    return splits && is_deterministic(*input) &&
           std::ranges::none_of(columns_of(*input), is_expanded);
  };
  // The arguments of DISTINCT become keys. With those of several calls, few rows would merge.
  if (!std::ranges::all_of(all_sets.calls, can_go_first) ||
      std::ranges::count_if(all_sets.calls, &AggregateCall::distinct) > 1) {
    return;
  }

  const auto add_key = [&](ColumnId key) {
    if (!is_expanded(key) && !std::ranges::contains(finest.keys, key)) finest.keys.push_back(key);
  };
  std::ranges::for_each(all_sets.keys, add_key);
  for (AggregateCall& call : all_sets.calls) {
    if (call.distinct) {
      std::ranges::for_each(call.args, add_key, &Expr::column);
    } else {
      finest.calls.push_back(split_in_two(call, columns));
    }
  }
  below.inputs[0] = make_node(std::move(finest), std::move(below.inputs[0]));
}

// Its pairs may never have to be made, if the aggregation stays whole for optimizer/summaries/.
bool is_inequality_join(const Node& node) {
  if (node.as<Map>()) return is_inequality_join(*node.inputs[0]);
  if (!node.as<Join>()) return false;
  const ColumnSet left = output_set(*node.inputs[0]);
  return any_expr(node, [&](const ExprPtr& conjunct) {
    return reads_any(*conjunct, left) && !reads_only(*conjunct, left) &&
           !split_equality(*conjunct, left);
  });
}

// Grouping by the value too counts it faster than a table within each group can.
void count_values_first(NodePtr& node, ColumnTable& columns) {
  Aggregate& second = *node->as<Aggregate>();
  const auto counting = std::ranges::find_if(second.calls, [](const AggregateCall& call) {
    return call.function->of_counts != nullptr && !call.distinct && !call.filter;
  });
  const auto fits_in = [&](const AggregateCall& call) {
    return &call == &*counting || (!call.distinct && can_merge_parts(call));
  };
  if (counting == second.calls.end() || !std::ranges::all_of(second.calls, fits_in) ||
      is_inequality_join(*node->inputs[0]))
    return;

  Aggregate first{.keys = second.keys};
  std::vector<Assignment> computed;
  const ColumnId value = as_column(counting->args.front(), computed, columns);
  if (!std::ranges::contains(first.keys, value)) first.keys.push_back(value);
  const ColumnId count = columns.add({.name = "count", .type = TypeId::kBigInt});
  first.calls.push_back({count, &builtin_aggregate(AggregateKind::kCount)});
  counting->function = counting->function->of_counts;
  counting->args = {columns.reference(value), columns.reference(count)};

  std::vector<Assignment> repairs;
  for (AggregateCall& call : second.calls) {
    if (&call == &*counting) continue;
    if (second.keys.empty()) repair_empty_result(call, repairs, columns);
    first.calls.push_back(split_in_two(call, columns));
  }
  add_map(node->inputs[0], std::move(computed));
  node->inputs[0] = make_node(std::move(first), std::move(node->inputs[0]));
  add_map(node, std::move(repairs));
}

}  // namespace

void count_before_modes(Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (node->as<Aggregate>()) count_values_first(node, query.columns);
  });
}

void aggregate_finest_sets_first(Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (node->as<Aggregate>()) aggregate_before_expanding(*node, query.columns);
  });
}

void merge_aggregate_calls(Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    if (node->as<Aggregate>()) merge_calls(node, query.columns);
  });
}

void split_distinct_aggregates(Query& query) {
  visit_bottom_up(query.root, [&](NodePtr& node) {
    auto* aggregate = node->as<Aggregate>();
    if (aggregate == nullptr) return;
    for (AggregateCall& call : aggregate->calls) {
      call.distinct =
          call.distinct && !call.args.empty() && !ignores_duplicates(call.function->kind);
    }
    if (std::ranges::any_of(aggregate->calls, &AggregateCall::distinct)) {
      DistinctSplitter(query.columns).split(node);
    }
  });
}

}  // namespace sqlc::rewrites
