#include "tests/sql/runner/ahead_of_time.h"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>

#include "frontend/parser/parser.h"
#include "frontend/parser/splitter.h"
#include "runtime/compiled/encoding.h"
#include "runtime/compiled/loaded_query.h"
#include "tools/aot/build.h"
#include "tools/library/deep_stack.h"

namespace sqlc::sql_test {
namespace {

// Reads a resident table as one part.
class ResidentReader final : public PartReader {
 public:
  ResidentReader(const ResidentTable& table, std::vector<size_t> columns)
      : table_(table), indexes_(std::move(columns)) {}

  uint64_t part() const override { return 0; }

  std::optional<Batch> next(size_t max_rows) override {
    const uint64_t first = std::exchange(next_row_, std::min(next_row_ + max_rows, table_.rows()));
    if (first == next_row_) return std::nullopt;
    columns_.clear();
    views_.clear();
    for (const size_t index : indexes_) {
      OwnedColumn& column = columns_.emplace_back(table_.schema()[index].type);
      for (uint64_t row = first; row < next_row_; ++row)
        column.append(table_.column(index)->at(row));
    }
    for (const OwnedColumn& column : columns_) views_.push_back(column.view());
    return Batch{next_row_ - first, views_};
  }

 private:
  const ResidentTable& table_;
  std::vector<size_t> indexes_;
  uint64_t next_row_ = 0;
  std::vector<OwnedColumn> columns_;
  std::vector<BatchColumn> views_;
};

class OnePart final : public TableStream {
 public:
  explicit OnePart(std::unique_ptr<PartReader> part) : part_(std::move(part)) {}
  std::unique_ptr<PartReader> next_part() override {
    return taken_.exchange(true) ? nullptr : std::move(part_);
  }

 private:
  std::unique_ptr<PartReader> part_;
  std::atomic<bool> taken_ = false;
};

class StreamedResident final : public StreamedTable {
 public:
  explicit StreamedResident(const ResidentTable& table) : table_(table) {}

  const Schema& schema() const override { return table_.schema(); }
  double estimated_rows() const override { return table_.estimated_rows(); }
  double estimated_distinct(size_t column) const override {
    return table_.estimated_distinct(column);
  }
  std::span<const Scalar> sample(size_t column) const override { return table_.sample(column); }
  StreamedFacts facts(size_t column) const override {
    return {.has_nulls = table_.column(column)->facts.has_nulls};
  }
  std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                    std::vector<ScanPredicate> /*predicates*/) const override {
    return std::make_unique<OnePart>(std::make_unique<ResidentReader>(table_, std::move(columns)));
  }

 private:
  const ResidentTable& table_;
};

std::shared_ptr<const StreamedTable> table_for(const CompiledQuery::Input& input,
                                               const Catalog& catalog) {
  if (input.files) return open_files(*input.files);
  const CatalogEntry* temporary_view =
      catalog.find(Catalog::full_name(Catalog::kSessionDatabase, input.name));
  const bool is_cached = temporary_view != nullptr && temporary_view->view->cached_rows;
  const CatalogEntry& entry = is_cached ? *temporary_view : *catalog.find(input.name);
  const std::shared_ptr<const Table>& table = entry.view ? entry.view->cached_rows : entry.table;
  if (auto streamed = std::dynamic_pointer_cast<const StreamedTable>(table)) return streamed;
  return std::make_shared<StreamedResident>(dynamic_cast<const ResidentTable&>(*table));
}

Result run_query(Session& session, const std::shared_ptr<const Source>& statement) {
  std::optional<Result> result;
  compile_last_query(session, {&statement, 1}, "x86-64",
                     [&](const CompiledQuery& compiled, const Catalog& catalog) {
                       const LoadedQuery query(encode(compiled));
                       QueryCall call(query);
                       for (const auto& input : query.compiled.inputs)
                         call.give_table(input, table_for(input, catalog));
                       ResultCollector collector(query.compiled.result, call.settings().threads);
                       call.run(collector, Activity::current());
                       result = std::move(collector).finish();
                     });
  return *std::move(result);
}

}  // namespace

std::optional<Result> execute_ahead_of_time(Session& session, std::string_view script) {
  StatementSplitter splitter("<sql>");
  splitter.feed(script);
  splitter.finish();
  std::optional<Result> result;
  on_deep_stack([&] {
    while (const auto statement = splitter.next()) {
      const bool is_query =
          !statement->text.contains("${") && parse(statement).root.kind == syntax::Kind::kQuery;
      result = is_query ? run_query(session, statement) : session.execute(statement);
    }
  });
  return result;
}

}  // namespace sqlc::sql_test
