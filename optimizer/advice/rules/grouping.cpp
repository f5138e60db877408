// Rules for aggregation and windows.

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "optimizer/advice/rule.h"

namespace sqlc::advice {
namespace {

// A column as it is written, with its qualifiers.
std::string spelling_of(const Node& column) {
  return absl::StrJoin(column.children, "\n", [](std::string* out, const Node& name) {
    out->append(absl::AsciiStrToLower(name.text));
  });
}

// The select item that a key such as the 2 of `GROUP BY 2` stands for, or else the key.
const Node& value_of_key(const Node& key, const Block& block) {
  size_t position = 0;
  const bool is_position = key.kind == Kind::kNumber && absl::SimpleAtoi(key.text, &position) &&
                           position >= 1 && position <= block.items().size();
  return is_position ? block.items()[position - 1][0] : key;
}

bool is_parenthesized(const Node& node) { return node.has(Flag::kParenthesized); }

// Whether its value depends on more than the columns of one row.
bool is_beyond_one_row(const Node& part) {
  return is_aggregate_call(part) || is_unknown_call(part) || is_random_call(part) ||
         part.kind == Kind::kQuery || part.kind == Kind::kWindow;
}

// Decides which conjuncts of a block's HAVING can be tested before its rows are grouped.
class Having {
 public:
  Having(const Model& model, const Block& block, const Node& condition)
      : model_(model), block_(block), condition_(condition) {
    for (const Node& item : block.items()) {
      const std::string name = output_name(item, &item - block.items().data());
      const Block* owner = model.reference(item[0]).block;
      if (item[0].kind != Kind::kColumn || column_name(item[0]) != name ||
          (owner != nullptr && owner != &block)) {
        const bool is_aggregated = any_part(item[0], [&](const Node& part) {
          return is_beyond_one_row(part) || alias_named_by(part).value_or(false);
        });
        aliases_[name] = aliases_[name] || is_aggregated;
      } else {
        clear_names_.insert(spelling_of(item[0]));
      }
    }
    for (const Node& key : block.plain_group_by->children) {
      if (key.kind == Kind::kColumn) clear_names_.insert(spelling_of(key));
    }
  }

  void advise(Report& report) const {
    const std::span<const Node> conjuncts =
        is_operator(condition_, {"and"}) ? condition_.children : std::span(&condition_, 1);
    Nodes moved;
    for (const Node& conjunct : conjuncts) {
      const bool is_first = std::cmp_equal(moved.size(), &conjunct - conjuncts.data());
      for (const Node* part : operands_of(conjunct, "and")) {
        if (!needs_no_aggregate(*part)) continue;
        const char* obstacle = obstacle_to(*part, is_first);
        if (obstacle == nullptr && part == &conjunct) {
          moved.push_back(part);
        } else {
          report.add(advice_on(*part, obstacle != nullptr ? obstacle : ""));
        }
      }
    }
    if (moved.empty()) return;
    Advice advice = advice_on(*moved[0], "");
    if (moved.size() > 1) {
      advice.message =
          fmt::format("{} conditions of HAVING, from this on, read no aggregate", moved.size());
      advice.fix = "move them to WHERE";
    }
    advice.edits = move(moved, conjuncts);
    report.add(std::move(advice));
  }

 private:
  Advice advice_on(const Node& conjunct, std::string_view remark) const {
    return {model_.text(conjunct), "this condition of HAVING reads no aggregate",
            fmt::format("move it to WHERE{}", remark)};
  }

  // If the part names an output that is more than a column: whether that is an aggregate.
  std::optional<bool> alias_named_by(const Node& part) const {
    const Node& name = part.kind == Kind::kDoubleQuoted ? part[0] : part;
    if (name.kind != Kind::kColumn || name.children.size() > 1) return std::nullopt;
    const auto found = aliases_.find(column_name(name));
    return found != aliases_.end() ? std::optional(found->second) : std::nullopt;
  }

  bool needs_no_aggregate(const Node& conjunct) const {
    return !model_.columns_in(conjunct).empty() && !any_part(conjunct, [&](const Node& part) {
      return is_beyond_one_row(part) || alias_named_by(part).value_or(false);
    });
  }

  // Why the move is left to the user, or null. `is_first` if it then meets no keys that it did not.
  const char* obstacle_to(const Node& conjunct, bool is_first) const {
    if (any_part(conjunct, [&](const Node& part) { return alias_named_by(part).has_value(); })) {
      return ", minding that a name there means a column and never an alias";
    }
    if (std::ranges::any_of(model_.columns_in(conjunct),
                            [&](const Node* column) { return may_be_ambiguous(*column); })) {
      return ", with each column's table named";
    }
    const bool is_plain = std::ranges::all_of(
        tests_of(conjunct), [&](const Node* test) { return is_plain_test(*test, is_first); });
    if (!is_plain) return ". The cost: it then meets rows that it does not now, and may fail there";
    return nullptr;
  }

  // HAVING finds the x of `GROUP BY a.x` even if another table has an x too.
  bool may_be_ambiguous(const Node& column) const {
    return column.children.size() == 1 && block_.relations.size() > 1 &&
           !clear_names_.contains(spelling_of(column)) &&
           (model_.reference(column).column == nullptr ||
            std::ranges::any_of(block_.relations, [](const Relation& r) { return r.shape->open; }));
  }

  // It computes nothing, so it cannot fail, or tell apart values of one group such as 0.0 and -0.0.
  bool is_plain_test(const Node& test, bool is_first) const {
    const bool is_like = is_operator(test, {"like", "ilike"});
    if (test.kind == Kind::kColumn) return is_first || !may_be_text(test);
    if (!is_comparison(test) && !is_like && test.kind != Kind::kIn &&
        !is_operator(test, {"is null", "is true", "is false"})) {
      return false;
    }
    Nodes operands;
    for (const Node& child : test.children) {
      for (const Node& operand : child.kind == Kind::kRow ? child.children : std::span(&child, 1))
        operands.push_back(&operand);
    }
    const auto is_plain = [&](const Node* operand) {
      return is_literal(*operand) ||
             (operand->kind == Kind::kColumn && (!is_like || may_be_text(*operand)));
    };
    return std::ranges::all_of(operands, is_plain) &&
           (is_first || is_like || !may_cast_text(test, operands));
  }

  // Without a schema, a column may have any type.
  bool may_be_text(const Node& operand) const {
    const std::optional<Type> type = model_.type_of(operand);
    return operand.kind == Kind::kColumn && (!type || type->is_text());
  }

  // Whether a column of text may be read as a number, a date or a boolean, which can fail.
  bool may_cast_text(const Node& test, const Nodes& operands) const {
    const auto may_be_other = [&](const Node* operand) {
      const std::optional<Type> type = model_.type_of(*operand);
      return operand->kind != Kind::kString && operand->kind != Kind::kNull &&
             (!type || !type->is_text());
    };
    const auto others = std::ranges::count_if(operands, may_be_other) +
                        (is_operator(test, {"is true", "is false"}) ? 1 : 0);
    return std::ranges::any_of(operands, [&](const Node* operand) {
      return may_be_text(*operand) && others > (may_be_other(operand) ? 1 : 0);
    });
  }

  const Word& word_before(const Node& node) const {
    return model_.words_from(model_.text(node)).data()[-1];
  }

  std::vector<Edit> move(const Nodes& moved, std::span<const Node> conjuncts) const {
    const Node* where = block_.node->find(Kind::kWhere);
    // Fewer rows would draw other random numbers.
    if (std::ranges::any_of(block_.conditions, [](const Condition& each) {
          return any_part(*each.node, is_random_call);
        })) {
      return {};
    }
    // `(a AND b) AND c` has three conjuncts, with a parenthesis between two.
    const bool is_flat =
        std::ranges::all_of(std::views::pairwise(conjuncts), [&](const auto& pair) {
          const std::string_view first = model_.text(std::get<0>(pair));
          return model_.words_from(first.substr(first.size())).data() ==
                 &word_before(std::get<1>(pair));
        });
    const bool moves_all = moved.size() == conjuncts.size();
    if (!moves_all && !is_flat) return {};

    std::vector<std::string> texts;
    for (const Node* node : moves_all ? Nodes{&condition_} : moved) {
      texts.push_back(as_conjunct(*node, where != nullptr || (!moves_all && moved.size() > 1)));
    }
    std::vector<Edit> edits = add_to_where(where, absl::StrJoin(texts, " AND "));
    const auto remove = [&](const Node& node, std::string_view connective) {
      edits.push_back(erase(model_.statement, model_.text(node)));
      edits.push_back(erase(model_.statement, connective));
    };
    if (moves_all) remove(condition_, word_before(condition_).text);
    for (size_t i = 0; i < moved.size() && !moves_all; ++i) {
      const bool leads = moved[i] == &conjuncts[i];
      remove(*moved[i], word_before(leads ? conjuncts[i + 1] : *moved[i]).text);
    }
    return edits;
  }

  std::string as_conjunct(const Node& node, bool has_neighbours) const {
    const bool needs_parentheses =
        has_neighbours && is_operator(node, {"or"}) && !is_parenthesized(node);
    return needs_parentheses ? fmt::format("({})", model_.text(node))
                             : std::string(model_.text(node));
  }

  std::vector<Edit> add_to_where(const Node* where, const std::string& condition) const {
    if (where == nullptr) {
      const std::string_view group_by = model_.text(*block_.plain_group_by);
      const bool is_lower_case = absl::ascii_islower(group_by.front());
      return {insert_before(group_by,
                            fmt::format("{} {}{}", is_lower_case ? "where" : "WHERE", condition,
                                        spacing_before(model_.statement, group_by)))};
    }
    const std::string_view old = through(model_.text((*where)[0]), model_.text(*where));
    const bool is_disjunction = is_operator((*where)[0], {"or"}) && !is_parenthesized((*where)[0]);
    // As in `(x)GROUP BY`.
    const bool touches_next = old.end() == model_.text(*block_.plain_group_by).begin();
    std::vector<Edit> edits = {insert_after(
        old, fmt::format("{} {} {}{}", is_disjunction ? ")" : "",
                         absl::ascii_islower(model_.text(*where).front()) ? "and" : "AND",
                         condition, touches_next ? " " : ""))};
    if (is_disjunction) edits.push_back(insert_before(old, "("));
    return edits;
  }

  const Model& model_;
  const Block& block_;
  const Node& condition_;
  absl::flat_hash_map<std::string, bool> aliases_;  // Whether each holds an aggregate.
  absl::flat_hash_set<std::string> clear_names_;  // The spellings that are known to be unambiguous.
};

void having_without_aggregate(const Model& model, Report& report) {
  for (const Block& block : model.blocks) {
    const Node* having = block.node->find(Kind::kHaving);
    if (having == nullptr || block.relations.empty()) continue;
    if (!block.aggregates && !any_part(*block.node, is_unknown_call) && model.reading.complete &&
        !model.columns_in(*having).empty()) {
      report.add({model.text(*having), "this query has HAVING, but aggregates nothing",
                  "write WHERE. The cost: a name there means a column and never an alias"});
    }
    // With no keys, or with grouping sets, there are rows for totals that WHERE would change.
    if (block.plain_group_by == nullptr) continue;
    if (block.plain_group_by->has(Flag::kAll) &&
        std::ranges::none_of(block.items(), [&](const Node& item) {
          return model.reference(item[0]).block == &block && block.outer == nullptr;
        })) {
      continue;
    }
    Having(model, block, (*having)[0]).advise(report);
  }
}

void redundant_distinct(const Model& model, Report& report) {
  for (const Block& block : model.blocks) {
    const Node* group_by = block.plain_group_by;
    if (!block.node->has(Flag::kDistinct) || group_by == nullptr || group_by->children.empty()) {
      continue;
    }
    absl::flat_hash_set<std::string> selected;
    for (const Node& item : block.items()) {
      if (item[0].kind == Kind::kColumn) selected.insert(spelling_of(item[0]));
    }
    // Engines differ in whether a key means the column or the alias of its name.
    for (const Node& item : block.items()) {
      const std::string name = output_name(item, &item - block.items().data());
      if (item[0].kind != Kind::kColumn || column_name(item[0]) != name) selected.erase(name);
    }
    const bool selects_keys = std::ranges::all_of(group_by->children, [&](const Node& key) {
      const Node& value = value_of_key(key, block);
      return value.kind == Kind::kColumn && selected.contains(spelling_of(value));
    });
    if (!selects_keys || any_part((*block.node)[0], is_unknown_call)) continue;
    const Words words = model.words_from(model.text(*block.node));
    const std::string_view keyword =
        std::ranges::find_if(words, [](const Word& word) { return word.is("distinct"); })->text;
    report.add({keyword,
                "DISTINCT removes nothing, since every key of GROUP BY is selected",
                "remove it",
                {erase(model.statement, keyword)}});
  }
}

void count_for_existence(const Model& model, Report& report) {
  for (const auto& [node, block] : model.operations) {
    if (!is_operator(*node, {"=", "<>", ">", ">="}) || (*node)[0].kind != Kind::kQuery ||
        (*node)[1].kind != Kind::kNumber || (*node)[1].text != (node->text == ">=" ? "1" : "0")) {
      continue;
    }
    const Block* inner = model.block_of((*node)[0]);
    if (inner == nullptr || inner->node->find(Kind::kGroupBy) != nullptr) continue;
    const Node& value = inner->items()[0][0];
    if (value.kind != Kind::kCall || value.text != "count" || value.children.size() > 1 ||
        value[0].children.size() != 1 ||
        (value[0][0].kind != Kind::kStar && !is_literal(value[0][0]))) {
      continue;
    }
    report.add({model.text(value), "rows are counted only to see whether there is one",
                fmt::format("write {}EXISTS (SELECT 1 ...)", node->text == "=" ? "NOT " : "")});
  }
}

// A window that is written out in its OVER, or null.
const Node* own_window(const Node& call) {
  const Node* window = call.kind == Kind::kCall ? call.find(Kind::kWindow) : nullptr;
  return window != nullptr && window->text.empty() ? window : nullptr;
}

void window_without_partition(const Model& model, Report& report) {
  absl::flat_hash_set<const Block*> seen;
  for (const auto& [call, block] : model.operations) {
    const Node* window = own_window(*call);
    if (window == nullptr || window->find(Kind::kDistributeBy) != nullptr) continue;
    // Groups, and what a subquery has made of a table, are usually few.
    if (block->aggregates || !seen.insert(block).second ||
        std::ranges::none_of(block->relations, &Relation::table)) {
      continue;
    }
    report.add({model.text(*call), "this window has no PARTITION BY",
                window->find(Kind::kOrderBy) != nullptr
                    ? "filter or aggregate first, or add PARTITION BY. The cost: each partition "
                      "then starts anew"
                    : "compute the total in a subquery, and CROSS JOIN its one row"});
  }
}

void window_without_order(const Model& model, Report& report) {
  constexpr auto kOrdered = std::to_array<std::string_view>(
      {"row_number", "rank", "dense_rank", "ntile", "lag", "lead", "first_value", "last_value"});
  for (const auto& [call, block] : model.operations) {
    const Node* window = own_window(*call);
    if (window == nullptr || window->find(Kind::kOrderBy) != nullptr ||
        !std::ranges::contains(kOrdered, call->text)) {
      continue;
    }
    report.add({model.text(*call), fmt::format("{} has no ORDER BY to follow", call->text),
                "add an ORDER BY that leaves no ties"});
  }
}

constexpr auto kRules = std::to_array<Rule>({
    {"having-without-aggregate", having_without_aggregate, Needs::kAnything,
     "HAVING filters after all rows are grouped, and sees only keys; WHERE filters before"},
    {"redundant-distinct", redundant_distinct, Needs::kAllClauses,
     "an engine that does not see this groups the rows a second time"},
    {"count-for-existence", count_for_existence, Needs::kAllClauses,
     "a count needs every matching row, and EXISTS only the first"},
    {"window-without-partition", window_without_partition, Needs::kAllClauses,
     "all of the table's rows then go to one task"},
    {"window-without-order", window_without_order, Needs::kAnything,
     "its value then depends on the order in which rows happen to arrive"},
});

}  // namespace

std::span<const Rule> grouping_rules() { return kRules; }

}  // namespace sqlc::advice
