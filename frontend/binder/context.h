#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "frontend/binder/name_use.h"
#include "frontend/logical/query.h"
#include "frontend/syntax/limits.h"
#include "frontend/syntax/tree.h"
#include "runtime/base/settings.h"
#include "runtime/storage/catalog.h"

namespace sqlc::binder {

using logical::make_node;
using logical::NodePtr;
using logical::OutputColumn;
using syntax::Flag;
using syntax::Kind;
using syntax::Node;

struct BoundQuery {
  NodePtr plan;
  std::vector<OutputColumn> outputs;
};

// What all parts of one statement share while it is bound.
class Context {
 public:
  Context(const syntax::Statement& statement, const Catalog& catalog, const Settings& settings,
          std::span<const ParameterPtr> parameters);

  const Catalog& catalog() const { return catalog_; }
  const Settings& settings() const { return settings_; }
  logical::Query& query() { return query_; }

  ColumnId add_column(Type type, std::string name = {}, std::string relation = {});
  Type type_of(ColumnId id) const { return query_.columns[id].type; }
  // With the length that it was added with, if any.
  Type declared_type(ColumnId id) const;
  Type declared_type(const Expr& value) const {
    return value.is_column() ? declared_type(value.column()) : value.type;
  }
  void forget_length(ColumnId id) { lengths_.erase(id); }
  ExprPtr reference(ColumnId id, Span span = {}) const {
    return make_column(id, type_of(id), span);
  }

  ExprPtr parameter(const Node& use) const;
  // Lets the optimizer take the given values of an expression's parameters for constants, where
  // that is worth planning again for other values.
  void pin_for_speed(const Expr& expr) const;
  bool may_pin = false;

  logical::BlockId add_block(const Node& select);
  logical::BlockInfo& block(logical::BlockId id) { return query_.blocks[std::to_underlying(id)]; }
  logical::CteId add_cte(Span span);
  size_t index_of_hint(const Node& hint) const;

  // Returns the text of a Name, if a database has it.
  const std::string& find_database(const Node& name) const;
  // The catalog's name for the table or view at a Path, whether or not there is one.
  std::string catalog_name(const Node& path) const;
  // The same, but temporary views come first.
  std::string visible_name(const Node& path) const;
  const CatalogEntry& find_entry(const Node& path, std::vector<std::string> other_names = {}) const;
  // The database in which a name without one is looked up. A view changes it for its own query.
  std::string database;
  // Likewise, the folder in which a relative path starts. Empty for the working folder.
  std::string folder;
  // The views whose queries are being bound, by their catalog names.
  std::vector<std::string> open_views;
  bool defines_view = false;
  // The tables and views that have been read.
  std::vector<EntryVersion> entries_read;
  std::vector<NameUse> name_uses;
  // Parses a view once, so that all its uses share their hints.
  const Node& query_of(const View& view);

  // Counts the binder's recursion, which goes on through views and so past any one tree's depth.
  class Descent {
   public:
    Descent(Context& context, Span span, size_t levels = 1)
        : depth_(context.depth_), levels_(levels) {
      limits::kDepth.check(depth_ += levels_, span);
    }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { depth_ -= levels_; }

   private:
    size_t& depth_;
    size_t levels_;
  };

  logical::Query finish(BoundQuery result);

 private:
  void adopt(const syntax::Statement& statement);

  const Catalog& catalog_;
  const Settings& settings_;
  Span statement_span_;
  logical::Query query_;
  absl::flat_hash_map<std::pair<const Source*, uint32_t>, size_t> hint_indexes_;
  absl::flat_hash_map<const View*, std::unique_ptr<Node>> views_;
  absl::flat_hash_map<std::string_view, ParameterPtr> parameters_;
  absl::flat_hash_map<ColumnId, DeclaredLength> lengths_;
  uint64_t clock_readings_;
  size_t blocks_bound_ = 0;
  size_t depth_ = 0;
};

// Gives the outputs the names in a Names node, if there is one.
void rename(std::vector<OutputColumn>& outputs, const Node* names);
std::vector<ColumnId> ids_of(const std::vector<OutputColumn>& outputs);
// Keeps the first of each.
std::vector<ColumnId> without_repeats(std::vector<ColumnId> columns);

}  // namespace sqlc::binder
