#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontend/logical/query.h"
#include "runtime/base/settings.h"
#include "runtime/storage/catalog.h"

// Statements with their names resolved and their types checked.
namespace sqlc::bound {

// IF [NOT] EXISTS that finds nothing to do, or text with no statement.
struct Nothing {};

struct Select {
  logical::Query query;
};

struct Explain {
  enum class Style : uint8_t { kTree, kShape, kOutline };
  Style style = Style::kTree;
  bool analyze = false;
  logical::Query query;
};

// Makes a resident table, in place of any of that name. CREATE TABLE, CACHE TABLE, INSERT, DELETE
// and UPDATE all come to this.
struct WriteTable {
  // Which rows count as changed. With `kFlagged`, a last output beyond the schema's is true for
  // them.
  enum class Change : uint8_t { kNone, kWritten, kLeftOut, kFlagged };

  std::string name;
  Schema schema;
  std::optional<Bucketing> bucketing;
  std::shared_ptr<const ResidentTable> append_to;  // The rows to keep, if any.
  // Its outputs have the schema's types. For an INSERT of constants its root is a Values.
  std::optional<logical::Query> rows;
  bool temporary = false;
  std::optional<View> of_view;  // Instead of a table, the rows become the cache of this view.
  Change change = Change::kNone;
  uint64_t earlier_rows = 0;
};

// COPY ... TO.
struct Copy {
  logical::Query query;
  std::string path;
  std::vector<size_t> partition_columns;       // Among the query's outputs.
  std::map<std::string, std::string> options;  // The others, with names in lower case.
};

struct CreateView {
  std::string name;
  View view;
  bool temporary = false;
};

struct Drop {
  std::string name;
};

// Without a value it shows the setting, and without a name all of them.
struct Set {
  std::string name;
  std::optional<std::string> value;
  Span span;
};

struct Analyze {
  std::string table;
};

struct Describe {
  std::string table;
  Schema schema;
};

struct ShowTables {
  std::string database;
};

struct CreateDatabase {
  std::string name;
};

// With all that it holds.
struct DropDatabase {
  std::string name;
};

struct UseDatabase {
  std::string name;
};

struct ShowDatabases {};

using Statement =
    std::variant<Nothing, Select, Explain, WriteTable, Copy, CreateView, Drop, Set, Analyze,
                 Describe, ShowTables, CreateDatabase, DropDatabase, UseDatabase, ShowDatabases>;

}  // namespace sqlc::bound
