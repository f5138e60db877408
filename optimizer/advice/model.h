#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "optimizer/advice/expressions.h"
#include "optimizer/advice/reading.h"
#include "optimizer/advice/tables.h"
#include "runtime/base/settings.h"

// A statement as the rules see it. The binder needs every table and function, and stops at the
// first mistake; here a name is resolved as far as it can be, and otherwise stays unknown.
namespace sqlc::advice {

struct Block;

// An item of a FROM clause.
struct Relation {
  const Node* node = nullptr;
  size_t index = 0;
  std::string name;  // Its alias, or the last part of its name, in lower case.
  ShapePtr shape = unknown_shape();
  const TableFacts* table = nullptr;  // If it is a table, a view or a file.
  Block* source = nullptr;            // If it is one SELECT.
  bool padded = false;                // An outer join may put NULLs in its place.
  bool hidden = false;                // A semi or anti join only tests it.
  // It is one row, a list of constants, or made from each row of the relations before it.
  bool is_minor = false;
};

// Its inputs are the relations [first, split) and [split, end).
struct Join {
  const Node* node;
  size_t first, split, end;
};

// A conjunct of WHERE, or of a join's ON.
struct Condition {
  const Node* node;
  const Node* join = nullptr;
};

// A SELECT, or the table and WHERE of an UPDATE or DELETE.
struct Block {
  const Node* node = nullptr;
  const Node* query = nullptr;  // With its ORDER BY and LIMIT, unless it is in a set operation.
  Use use = Use::kResult;
  Block* outer = nullptr;  // Whose columns it can see.
  std::deque<Relation> relations;
  std::vector<Join> joins;  // From the bottom up.
  std::vector<Condition> conditions;
  bool is_branch = false;  // Of a set operation.
  bool aggregates = false;
  bool may_be_one_row = false;
  bool has_sets = false;                 // ROLLUP, CUBE, GROUPING SETS or `()`.
  const Node* plain_group_by = nullptr;  // If it has none of those.

  std::set<std::string> read;  // The outputs that other blocks name.
  bool read_unclear = false;   // They may read others too.
  // The columns whose NULLs the conditions remove.
  absl::flat_hash_set<std::pair<const Relation*, std::string>> without_nulls;

  std::span<const Node> items() const;
};

// What is known of a Column node.
struct Reference {
  const Block* block = nullptr;
  const Relation* relation = nullptr;
  const ColumnFacts* column = nullptr;
  bool is_constant = false;  // A variable, or a function without parentheses.
};

struct Query {
  const Node* node;
  Use use;
};

struct Cte {
  const Node* node;
  ShapePtr shape = unknown_shape();
  Block* source = nullptr;
  bool used = false;
};

class Model {
 public:
  Model(const StatementText& statement, Tables& tables, const Settings& settings);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // The script's text for a node.
  std::string_view text(Span span) const;
  std::string_view text(const Node& node) const { return text(node.span); }
  // The statement's words from that place on.
  Words words_from(std::string_view place) const;
  // A part of the script as a message shows it: on one short line, without comments.
  std::string quote(std::string_view place) const;
  std::string quote(const Node& node) const { return quote(text(node)); }

  Reference reference(const Node& column) const;
  bool is_column(const Node& node) const;
  // Those outside its subqueries.
  Nodes columns_in(const Node& expression) const;
  std::optional<Type> type_of(const Node& expression) const;
  bool may_be_null(const Node& expression, const Block& block) const;
  bool is_stored(const Node& column, const Block& block) const;
  // Null unless the query is one SELECT.
  const Block* block_of(const Node& query) const;

  const StatementText& statement;
  const Reading reading;
  const Catalog& catalog;
  const Settings& settings;

  std::deque<Block> blocks;
  std::deque<Cte> ctes;
  std::vector<Query> queries;
  // Every operator and call of every block.
  std::vector<std::pair<const Node*, const Block*>> operations;
  ShapePtr rows;             // Of the last query, if there is one.
  bool reads_table = false;  // And not only constants and ranges.
  // The binder is asked if the query was read exactly, and sqlc has all its tables and functions.
  std::optional<Failure> bind_failure;
  bool binds = false;

 private:
  class Builder;

  void bind(const Fragment& fragment);

  absl::flat_hash_map<const Source*, const Fragment*> fragments_;
  absl::flat_hash_map<const Node*, Reference> references_;
  absl::flat_hash_map<const Node*, Block*> blocks_by_select_;
};

// The SELECT, VALUES or set operation within any parentheses.
const Node& body_of(const Node& query);
// The name of an item's output in lower case, or Hive's `_c0` if it has none.
std::string output_name(const Node& item, size_t position);

}  // namespace sqlc::advice
