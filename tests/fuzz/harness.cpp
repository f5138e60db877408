#include "tests/fuzz/harness.h"

#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "optimizer/explain/explain.h"
#include "optimizer/optimizer.h"
#include "runtime/base/diagnostic.h"
#include "runtime/io/files.h"
#include "runtime/storage/owned_column.h"
#include "runtime/storage/table_builder.h"

namespace sqlc {

// The linker takes this in place of the runtime's own, so no input can reach a file.
std::shared_ptr<const StreamedTable> open_files(const FileRequest& /*request*/) {
  throw Diagnostic(ErrorKind::kIo, {}, "a fuzzer reads no files");
}

namespace fuzz {
namespace {

constexpr int kRows = 6;

// The first column is a dense key. The others repeat, and every second one has a NULL.
Scalar sample_value(const Field& field, size_t column, int row) {
  constexpr std::array<std::string_view, kRows> kTexts{"1", "", "año", "2020-02-29", "x%", "z"};
  const bool is_null = field.nullable && column % 2 == 1 && row == 0;
  if (is_null || field.type.id() == TypeId::kNull) return {};
  const int number = column == 0 ? row : row % 3;
  if (field.type.is_text()) return Scalar::of_text(kTexts[number]);
  if (field.type.is_real()) return Scalar::of_real(number / 2.0);
  return Scalar::of_integer(std::min<Int128>(number, field.type.range().max));
}

Catalog make_catalog() {
  const Schema schema{{"id", TypeId::kInt, false},     {"k", TypeId::kInt},
                      {"v", TypeId::kBigInt},          {"s", TypeId::kString},
                      {"price", Type::decimal(10, 2)}, {"day", TypeId::kDate}};
  Catalog catalog;
  for (const char* name : {"a", "b"}) {
    catalog.put({.name = name, .table = sample_table(schema, std::nullopt)});
  }
  for (const char* name : {"c", "d"}) {
    catalog.put({.name = name, .table = sample_table(schema, Bucketing{{0}, 3, "group"})});
  }
  return catalog;
}

}  // namespace

const Catalog& fixed_catalog() {
  static const Catalog catalog = make_catalog();
  return catalog;
}

std::shared_ptr<const Table> sample_table(const Schema& schema,
                                          std::optional<Bucketing> bucketing) {
  std::vector<OwnedColumn> columns;
  std::vector<BatchColumn> views;
  columns.reserve(schema.size());
  views.reserve(schema.size());
  for (size_t index = 0; index < schema.size(); ++index) {
    OwnedColumn& column = columns.emplace_back(schema[index].type);
    for (int row = 0; row < kRows; ++row) column.append(sample_value(schema[index], index, row));
    views.push_back(column.view());
  }
  static WorkerPool pool(1);
  const auto builder = TableBuilder::make(schema, std::move(bucketing), nullptr, 1);
  builder->consume({}, {kRows, views}, 0);
  return builder->finish(pool);
}

void plan_and_explain(logical::Query query, const Settings& settings) {
  using enum ExplainStyle;
  const PlannedQuery planned = optimize(std::move(query), settings);
  for (const ExplainStyle style : {kTree, kShape, kSpark, kJson, kDot}) explain(planned, style);
}

void fail(std::string_view problem) {
  fmt::println(stderr, "{}", problem);
  std::abort();
}

}  // namespace fuzz
}  // namespace sqlc
