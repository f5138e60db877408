#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/source.h"
#include "runtime/storage/table.h"

namespace sqlc {

// One version of a table or a view.
struct EntryVersion {
  std::string name;
  std::weak_ptr<const void> contents;
};

// A view is kept as the text of its query, and bound again at each use.
struct View {
  std::shared_ptr<const Source> query;
  std::vector<std::string> column_names;  // Empty to keep the query's own.
  std::string database;                   // Where its unqualified names are looked up.
  std::string folder;  // Where its relative paths start. Empty for the working folder.
  // The rows that CACHE TABLE has kept. They hold while all that they were made from is current.
  std::shared_ptr<const Table> cached_rows;
  std::vector<EntryVersion> cached_from;
};

// A table or a view.
struct CatalogEntry {
  std::string name;
  std::shared_ptr<const Table> table;
  std::shared_ptr<const View> view;
  bool temporary = false;  // It belongs to the session, even if that has a stored database.

  EntryVersion version() const;
};

// Tables and views by name, ignoring case. A copy is a snapshot.
class Catalog {
 public:
  static constexpr std::string_view kDefaultDatabase = "default";
  // It holds the temporary views, which are seen from every database. It is not listed.
  static constexpr std::string_view kSessionDatabase = "session";
  // The name of an entry: `database.table`, or in the default database only `table`.
  static std::string full_name(std::string_view database, std::string_view table);

  const CatalogEntry* find(std::string_view name) const;
  std::vector<std::string> names() const;
  bool is_current(const EntryVersion& version) const;

  // Adds the entry, or replaces the one of its name.
  void put(CatalogEntry entry);
  void drop(std::string_view name);

  bool has_database(std::string_view name) const;
  const std::vector<std::string>& databases() const { return databases_; }
  const std::string& current_database() const { return current_database_; }
  // The full names of a database's entries.
  std::vector<std::string> names_in(std::string_view database) const;

  void create_database(std::string_view name);
  // Also drops its entries. If it was the current one, the default database takes its place.
  void drop_database(std::string_view name);
  void use_database(std::string_view name);

 private:
  std::vector<std::string> databases_{std::string(kDefaultDatabase)};  // In lower case.
  std::string current_database_{kDefaultDatabase};
  std::map<std::string, CatalogEntry> entries_;
};

}  // namespace sqlc
