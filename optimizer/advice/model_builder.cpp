// Makes the Model of a statement.

#include <absl/container/node_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>

#include "frontend/binder/binder.h"
#include "frontend/syntax/limits.h"
#include "optimizer/advice/model.h"

namespace sqlc::advice {
namespace {

constexpr size_t kMostCopiedColumns = 100'000;

std::vector<std::string> lower_case_names(const Node& path) {
  std::vector<std::string> names;
  names.reserve(path.children.size());
  for (const Node& name : path.children) names.push_back(absl::AsciiStrToLower(name.text));
  return names;
}

// A shape does not keep the positions of its columns if some are unknown, or share a name.
ShapePtr renamed(ShapePtr shape, const Node* names) {
  if (names == nullptr) return shape;
  const bool lines_up = !shape->open && shape->columns().size() == names->children.size();
  auto result = std::make_shared<Shape>();
  for (const auto& [i, name] : std::views::enumerate(lower_case_names(*names))) {
    ColumnFacts column = lines_up ? shape->columns()[i] : ColumnFacts{.stored = false};
    column.name = name;
    result->add(std::move(column));
  }
  return result;
}

bool makes_sets(const Node& key) {
  return (key.kind >= Kind::kKeys && key.kind <= Kind::kCube) ||
         (key.kind == Kind::kRow && key.children.empty());
}

bool has_limit_of_one(const Node& query) {
  const Node* limit = query.find(Kind::kLimit);
  return limit != nullptr && (*limit)[0].text == "1";
}

}  // namespace

class Model::Builder {
 public:
  Builder(Model& model, Tables& tables) : model_(model), tables_(tables) {}

  void add(const Fragment& fragment) {
    const Node& root = fragment.tree.root;
    if (root.kind == Kind::kQuery) {
      const ShapePtr shape = add_query(root, fragment.use, nullptr);
      model_.rows = model_.reading.complete ? shape : unknown_shape();
    } else if (root.kind == Kind::kUpdate || root.kind == Kind::kDelete) {
      add_block(root, nullptr, Use::kWrite, nullptr);
    }
  }

  // Whether sqlc has every table and function that has been named.
  bool knows_all() const { return knows_all_; }

 private:
  // What finds the names of one block quickly.
  struct Names {
    absl::flat_hash_map<std::string, Relation*> relations;
    absl::flat_hash_map<std::string, Reference> columns;
    bool has_unclear_column = false;
  };

  ShapePtr add_query(const Node& query, Use use, Block* outer) {
    model_.queries.push_back({&query, use});
    const Node* with = query.find(Kind::kWith);
    if (with != nullptr) add_ctes(*with, outer);
    ShapePtr shape = add_body(query[0], &query, use, outer);
    if (with == nullptr) return shape;
    for (const Node& cte : with->children) ctes_[absl::AsciiStrToLower(cte.text)].pop_back();
    return shape;
  }

  void add_ctes(const Node& with, Block* outer) {
    for (const Node& node : with.children) {
      Cte& cte = model_.ctes.emplace_back(&node);
      const auto publish = [&] { ctes_[absl::AsciiStrToLower(node.text)].push_back(&cte); };
      if (with.has(Flag::kRecursive)) publish();
      cte.shape = renamed(add_query(node[0], Use::kRelation, outer), node.find(Kind::kNames));
      cte.source = source_of(node[0], node.find(Kind::kNames));
      if (!with.has(Flag::kRecursive)) publish();
    }
  }

  Block* source_of(const Node& query, const Node* new_names) const {
    const auto found = model_.blocks_by_select_.find(&body_of(query));
    if (found == model_.blocks_by_select_.end()) return nullptr;
    if (new_names != nullptr) found->second->read_unclear = true;
    return found->second;
  }

  ShapePtr add_body(const Node& body, const Node* query, Use use, Block* outer) {
    if (body.kind == Kind::kQuery) return add_query(body, use, outer);
    if (body.kind == Kind::kSelect) return add_block(body, query, use, outer);
    if (body.kind == Kind::kValues) {
      const Node* alias = body.find(Kind::kAlias);
      return renamed(unknown_shape(), alias != nullptr ? alias->find(Kind::kNames) : nullptr);
    }
    std::vector<ShapePtr> branches;
    for (const Node& branch : body.children) {
      branches.push_back(add_body(branch, nullptr, use, outer));
      if (Block* block = source_of(branch, nullptr)) block->is_branch = block->read_unclear = true;
    }
    auto shape = std::make_shared<Shape>();
    shape->open = branches[0]->open;
    const size_t width = branches[0]->columns().size();
    for (size_t i = 0; i < width; ++i) {
      const bool nullable = std::ranges::any_of(branches, [&](const ShapePtr& branch) {
        return branch->open || branch->columns().size() != width || branch->columns()[i].nullable;
      });
      shape->add({.name = branches[0]->columns()[i].name, .nullable = nullable, .stored = false});
    }
    return shape;
  }

  ShapePtr add_block(const Node& node, const Node* query, Use use, Block* outer) {
    Block& block = model_.blocks.emplace_back(&node, query, use, outer);
    model_.blocks_by_select_[&node] = &block;
    if (node.kind != Kind::kSelect) add_from(node[0], block);
    if (const Node* from = node.find(Kind::kFrom)) {
      for (const Node& item : from->children) add_from(item, block);
    }
    if (const Node* where = node.find(Kind::kWhere)) add_conditions(*where, nullptr, block);
    for (const Node& clause : node.children) {
      if (clause.kind != Kind::kFrom && clause.kind != Kind::kWhere) visit(clause, block);
    }
    for (const Kind kind : {Kind::kOrderBy, Kind::kSortBy, Kind::kDistributeBy}) {
      if (const Node* clause = query != nullptr ? query->find(kind) : nullptr)
        visit(*clause, block);
    }
    const Node* group_by = node.find(Kind::kGroupBy);
    const bool has_keys = group_by != nullptr;
    block.has_sets = has_keys && any_part(*group_by, makes_sets);
    if (!block.has_sets) block.plain_group_by = group_by;
    const auto may_aggregate = [](const Node& item) { return any_part(item, is_unknown_call); };
    block.may_be_one_row = (!has_keys && (block.aggregates || block.relations.empty() ||
                                          std::ranges::all_of(block.items(), may_aggregate))) ||
                           (query != nullptr && has_limit_of_one(*query));
    block.aggregates = block.aggregates || has_keys;
    note_removed_nulls(block);
    ShapePtr shape = outputs_of(block);
    if (names_[&block].has_unclear_column) {
      for (const Relation& relation : block.relations) give_up_reads(relation);
    }
    names_.erase(&block);
    return shape;
  }

  static void give_up_reads(const Relation& relation) {
    if (relation.source != nullptr) relation.source->read_unclear = true;
  }

  void add_from(const Node& node, Block& block) {
    if (node.kind != Kind::kJoin) return add_relation(node, block);
    Join join{&node, block.relations.size()};
    add_from(node[0], block);
    join.split = block.relations.size();
    add_from(node[1], block);
    join.end = block.relations.size();
    block.joins.push_back(join);
    if (const Node* on = node.find(Kind::kOn)) add_conditions(*on, &node, block);
    if (node.has(Flag::kNatural) || node.find(Kind::kNames) != nullptr) {
      names_[&block].has_unclear_column = true;
    }
    if (node.text == "inner") return;
    const bool keeps_left = node.text.starts_with("left");
    for (size_t i = keeps_left ? join.split : join.first;
         i < (node.text.starts_with("right") ? join.split : join.end); ++i) {
      (node.text.contains(' ') ? block.relations[i].hidden : block.relations[i].padded) = true;
    }
    if (node.text.contains(' ')) names_[&block].columns.clear();
  }

  void add_relation(const Node& node, Block& block) {
    Relation relation{.node = &node, .index = block.relations.size()};
    const Node* alias = node.find(Kind::kAlias);
    const Node* new_names = alias != nullptr ? alias->find(Kind::kNames) : nullptr;
    if (node.kind == Kind::kTable) {
      read_table(lower_case_names(node[0]), relation);
    } else if (node.kind == Kind::kDerived) {
      const bool is_lateral = node.has(Flag::kLateral);
      const Node& body = body_of(node[0]);
      relation.shape = add_query(node[0], Use::kRelation, is_lateral ? &block : block.outer);
      relation.source = source_of(node[0], new_names);
      relation.is_minor = is_lateral || body.kind == Kind::kValues || has_limit_of_one(node[0]);
      if (alias == nullptr && body.kind == Kind::kValues) alias = body.find(Kind::kAlias);
    } else {
      static const TableFacts kFile;
      const bool is_file = node.kind == Kind::kFile || node.text.starts_with("read_");
      if (node.kind == Kind::kTableFunction) visit(node[0], block);
      relation.table = is_file ? &kFile : nullptr;
      relation.name = node.text;
      relation.is_minor = !is_file;
      model_.reads_table = model_.reads_table || is_file;
      knows_all_ = knows_all_ && !is_file && node.text == "range";
    }
    relation.is_minor = relation.is_minor || (relation.source && relation.source->may_be_one_row);
    if (alias != nullptr) relation.name = absl::AsciiStrToLower(alias->text);
    relation.shape = renamed(relation.shape, new_names);
    Relation& added = block.relations.emplace_back(std::move(relation));
    Names& names = names_[&block];
    // `a.t` beside `b.t` cannot be told apart.
    if (!names.relations.emplace(added.name, &added).second) names.relations[added.name] = nullptr;
    names.columns.clear();
  }

  void read_table(const std::vector<std::string>& path, Relation& relation) {
    relation.name = path.back();
    if (const auto found = ctes_.find(path[0]);
        path.size() == 1 && found != ctes_.end() && !found->second.empty()) {
      Cte& cte = *found->second.back();
      cte.used = true;
      relation.shape = cte.shape;
      relation.source = cte.source;
      return;
    }
    relation.table = &tables_.find(path);
    relation.shape = relation.table->shape;
    model_.reads_table = true;
    knows_all_ = knows_all_ && relation.table->in_catalog && path.size() <= 2;
  }

  void add_conditions(const Node& clause, const Node* join, Block& block) {
    visit(clause, block);
    for (const Node* conjunct : operands_of(clause[0], "and")) {
      block.conditions.push_back({conjunct, join});
    }
  }

  void visit(const Node& node, Block& block, Use use = Use::kScalar) {
    if (node.kind == Kind::kQuery) {
      add_query(node, use, &block);
    } else if (node.kind == Kind::kColumn) {
      const Reference reference = resolve(node, block);
      model_.references_[&node] = reference;
    } else if (node.kind != Kind::kDoubleQuoted) {
      if (node.kind >= Kind::kOperator) model_.operations.emplace_back(&node, &block);
      if (is_aggregate_call(node)) block.aggregates = true;
      if (is_unknown_call(node)) knows_all_ = false;
      const bool is_list = node.kind == Kind::kIn || node.kind == Kind::kQuantified;
      const Use inner = node.kind == Kind::kExists ? Use::kExists : Use::kScalar;
      for (const Node& child : node.children) visit(child, block, is_list ? Use::kIn : inner);
    }
  }

  Reference resolve(const Node& column, Block& block) {
    const std::vector<std::string> path = lower_case_names(column);
    if (model_.text(column).find_first_of("${?:") == 0 && path.size() == 1) {
      return {.is_constant = true};
    }
    for (Block* level = &block; level != nullptr; level = level->outer) {
      const std::optional<Reference> found =
          path.size() == 1 ? find_column(path[0], *level) : find_qualified(path, *level);
      if (!found) continue;
      if (found->column == nullptr && path.size() == 1 && path[0].starts_with("current_")) break;
      if (found->relation == nullptr) {
        names_[level].has_unclear_column = true;
      } else if (found->relation->source != nullptr) {
        found->relation->source->read.insert(path.back());
      }
      return *found;
    }
    if (path.size() > 1) names_[&block].has_unclear_column = true;  // Perhaps a struct's field.
    return {.is_constant = path[0] == "current_date" || path[0] == "current_timestamp"};
  }

  std::optional<Reference> find_qualified(const std::vector<std::string>& path, Block& block) {
    const auto& relations = names_[&block].relations;
    const auto found = relations.find(path[path.size() - 2]);
    if (found == relations.end()) return std::nullopt;
    const Relation* relation = found->second;
    return Reference{&block, relation, relation ? relation->shape->find(path.back()) : nullptr};
  }

  // Nothing if the block surely has no such column.
  std::optional<Reference> find_column(const std::string& name, Block& block) {
    if (block.relations.size() > limits::kRelations.most) return Reference{&block};
    const auto [memo, is_new] = names_[&block].columns.try_emplace(name);
    if (is_new) {
      std::vector<Reference> having, open;
      for (const Relation& relation : block.relations) {
        if (relation.hidden) continue;
        if (const ColumnFacts* column = relation.shape->find(name)) {
          having.push_back({&block, &relation, column});
        } else if (relation.shape->open) {
          open.push_back({&block, &relation});
        }
      }
      const std::vector<Reference>& candidates = having.empty() ? open : having;
      if (!candidates.empty()) {
        memo->second = candidates.size() == 1 ? candidates[0] : Reference{&block};
      }
    }
    return memo->second.block != nullptr ? std::optional(memo->second) : std::nullopt;
  }

  void note_removed_nulls(Block& block) const {
    for (const auto& [node, join] : block.conditions) {
      if (join != nullptr && join->text != "inner") continue;
      for (const Node* column : columns_rejecting_null(*node)) {
        const Relation* relation = model_.reference(*column).relation;
        if (join != nullptr && relation != nullptr && relation->padded) continue;
        block.without_nulls.emplace(relation, column_name(*column));
      }
    }
  }

  ShapePtr outputs_of(const Block& block) {
    auto shape = std::make_shared<Shape>();
    for (const Node& item : block.items()) {
      if (item[0].kind == Kind::kStar) {
        add_star(item, block, *shape);
        continue;
      }
      shape->add(
          {output_name(item, shape->columns().size()), model_.type_of(item[0]),
           model_.may_be_null(item[0], block),
           !block.aggregates && model_.is_column(item[0]) && model_.is_stored(item[0], block)});
    }
    if (!model_.reading.complete) shape->open = true;
    return shape;
  }

  void add_star(const Node& item, const Block& block, Shape& shape) {
    // Stars over stars could otherwise take time in the square of the text.
    if (block.relations.size() > limits::kRelations.most || columns_copied_ > kMostCopiedColumns) {
      shape.open = names_[&block].has_unclear_column = true;
      return;
    }
    const std::string only = item[0].children.empty() ? "" : column_name(item[0]);
    // The order of the columns is then not that of the relations.
    if (std::ranges::any_of(block.joins, [](const Join& join) {
          return join.node->has(Flag::kNatural) || join.node->find(Kind::kNames) != nullptr;
        })) {
      shape.open = true;
    }
    absl::flat_hash_set<std::string> excluded;
    if (const Node* list = item.find(Kind::kExcluded)) {
      for (const Node& column : list->children) excluded.insert(column_name(column));
      shape.open = shape.open || block.relations.size() > 1;
    }
    bool matches = false;
    for (const Relation& relation : block.relations) {
      if (relation.hidden || (!only.empty() && relation.name != only)) continue;
      matches = true;
      if (block.use != Use::kExists) give_up_reads(relation);
      shape.open = shape.open || relation.shape->open;
      columns_copied_ += relation.shape->columns().size();
      for (ColumnFacts column : relation.shape->columns()) {
        column.nullable = column.nullable || relation.padded || block.aggregates;
        if (!excluded.contains(column.name)) shape.add(std::move(column));
      }
    }
    shape.open = shape.open || !matches;
  }

  Model& model_;
  Tables& tables_;
  absl::flat_hash_map<std::string, std::vector<Cte*>> ctes_;  // The innermost is the last.
  absl::node_hash_map<const Block*, Names> names_;
  bool knows_all_ = true;
  size_t columns_copied_ = 0;
};

Model::Model(const StatementText& statement, Tables& tables, const Settings& settings)
    : statement(statement),
      reading(read_statement(statement)),
      catalog(tables.catalog()),
      settings(settings) {
  Builder builder(*this, tables);
  for (const Fragment& fragment : reading.fragments) {
    fragments_[fragment.tree.source.get()] = &fragment;
    builder.add(fragment);
  }
  if (reading.exact && reading.fragments.size() == 1 && rows && builder.knows_all())
    bind(reading.fragments[0]);
}

void Model::bind(const Fragment& fragment) {
  // A subquery may read columns from outside, and VALUES takes the types of the table it fills.
  if (fragment.use > Use::kView || body_of(fragment.tree.root).kind == Kind::kValues) return;
  try {
    const auto [query] = std::get<bound::Select>(sqlc::bind(fragment.tree, catalog, settings));
    binds = true;
    auto typed = std::make_shared<Shape>();
    for (const logical::OutputColumn& output : query.outputs) {
      const std::string name = absl::AsciiStrToLower(output.name);
      const ColumnFacts* known = rows->find(name);
      ColumnFacts column = known != nullptr ? *known : ColumnFacts{.name = name, .stored = false};
      column.type = query.columns[output.id].type;
      typed->add(std::move(column));
    }
    // Engines differ in what they call an output that has no name.
    const auto is_typed = [&](const ColumnFacts& each) {
      return typed->find(each.name) != nullptr;
    };
    if (std::ranges::all_of(rows->columns(), is_typed)) rows = std::move(typed);
  } catch (const Diagnostic& error) {
    if (error.kind() == ErrorKind::kBind) bind_failure = failure_of(error, fragment);
  }
}

}  // namespace sqlc::advice
