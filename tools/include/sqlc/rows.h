#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sqlc/error.h"
#include "sqlc/values.h"

struct ArrowArrayStream;

namespace sqlc::inline v1 {

struct ColumnInfo {
  std::string name;
  std::string type;  // In Spark's spelling: "int", "decimal(10,2)".
};

struct PrintOptions {
  std::string format = "table";  // One of Vocabulary::kPrintFormats.
  // For "table". Values are cut, and columns and rows left out of the middle, to fit these. 0 sets
  // no limit.
  size_t width = 0;
  size_t rows = 0;
  bool colour = false;
};

// A statement's result, in Arrow's layout. Copies share the rows, any thread may read them, and
// they may outlive their database.
class SQLC_API Rows {
 public:
  struct Contents;

  // No result, as of an INSERT.
  Rows();
  explicit Rows(std::shared_ptr<const Contents> contents);

  // Empty if there is no result.
  const std::vector<ColumnInfo>& columns() const;
  uint64_t size() const;
  Datum at(uint64_t row, size_t column) const;
  // After an INSERT, UPDATE or DELETE, the rows that it has added, assigned to or removed.
  std::optional<uint64_t> changed() const;

  // Starts a stream of all the rows, without copying them. The caller releases it.
  void export_to(ArrowArrayStream* stream) const;
  std::string to_string(const PrintOptions& options = {}) const;

 private:
  std::shared_ptr<const Contents> contents_;
};

}  // namespace sqlc::inline v1
