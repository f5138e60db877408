#include "runtime/compiled/input_files.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/parameters.h"
#include "runtime/io/file_list.h"
#include "runtime/io/pruning.h"
#include "runtime/io/text/text_typing.h"
#include "runtime/storage/owned_column.h"
#include "runtime/types/text_form.h"

namespace sqlc {
namespace {

// Of one column of a batch.
struct Conversion {
  size_t column;
  Field from;
  Type to;
};

struct Origin {
  std::string path;
  FileFormat format;
};

// As 1.200, which is 1200 where the comma is the decimal mark.
bool has_two_readings(std::string_view text) {
  TextEvidence evidence;
  evidence.add(text);
  return evidence.conclude({}).type != evidence.conclude({.mark = DecimalMark::kPoint}).type;
}

class ConvertingReader final : public PartReader {
 public:
  ConvertingReader(std::unique_ptr<PartReader> reader, std::span<const Conversion> conversions,
                   const Origin& origin)
      : reader_(std::move(reader)), conversions_(conversions), origin_(origin) {}

  uint64_t part() const override { return reader_->part(); }

  std::optional<Batch> next(size_t max_rows) override {
    const std::optional<Batch> batch = reader_->next(max_rows);
    if (!batch) return std::nullopt;
    columns_.assign_range(batch->columns);
    converted_.clear();
    converted_.reserve(conversions_.size());
    for (const Conversion& conversion : conversions_) {
      BatchColumn& column = columns_[conversion.column];
      OwnedColumn& values = converted_.emplace_back(conversion.to);
      for (size_t row = 0; row < batch->rows; ++row) {
        values.append(convert(column.at(conversion.from.type, row), conversion).scalar());
      }
      column = values.view();
    }
    return Batch{batch->rows, columns_};
  }

 private:
  Value convert(const Scalar& scalar, const Conversion& conversion) const {
    const Type from = conversion.from.type;
    if (scalar.null) return Value::null(conversion.to);
    // Only a partition's value comes here for its text, and that is how its folder spells it.
    if (conversion.to.is_text() && !from.is_text()) {
      std::string text;
      append_text_form(text, from, scalar);
      return {conversion.to, Scalar::of_text(text)};
    }
    if (origin_.format == FileFormat::kCsv && from.is_text() && conversion.to.is_number() &&
        has_two_readings(scalar.text.view())) {
      throw Diagnostic(ErrorKind::kIo, {}, "{}: column '{}' holds {}, which has two readings",
                       origin_.path, conversion.from.name, short_literal(from, scalar))
          .advise("compile the query with read_csv(..., decimal_mark => ...)");
    }
    std::optional<Value> value = typing::parameter_as({from, scalar}, conversion.to);
    if (value) return *std::move(value);
    throw Diagnostic(
        ErrorKind::kIo, {},
        "{}: column '{}' holds {}, but the query was compiled for a schema where it is {}",
        origin_.path, conversion.from.name, short_literal(from, scalar), conversion.to);
  }

  std::unique_ptr<PartReader> reader_;
  std::span<const Conversion> conversions_;
  const Origin& origin_;
  std::vector<OwnedColumn> converted_;
  std::vector<BatchColumn> columns_;
};

class ConvertingStream final : public TableStream {
 public:
  ConvertingStream(std::unique_ptr<TableStream> stream, std::vector<Conversion> conversions,
                   Origin origin)
      : stream_(std::move(stream)),
        conversions_(std::move(conversions)),
        origin_(std::move(origin)) {}

  std::unique_ptr<PartReader> next_part() override {
    std::unique_ptr<PartReader> reader = stream_->next_part();
    if (!reader) return nullptr;
    return std::make_unique<ConvertingReader>(std::move(reader), conversions_, origin_);
  }

 private:
  std::unique_ptr<TableStream> stream_;
  std::vector<Conversion> conversions_;
  Origin origin_;
};

// A column of the files, and the type that it is to have.
struct Choice {
  size_t column;
  Type type;
};

class ConvertingTable final : public StreamedTable {
 public:
  ConvertingTable(std::shared_ptr<const StreamedTable> table, std::vector<Choice> choices,
                  Origin origin)
      : table_(std::move(table)), choices_(std::move(choices)), origin_(std::move(origin)) {
    for (const auto& [column, type] : choices_) {
      schema_.emplace_back(table_->schema()[column]).type = type;
    }
  }

  const Schema& schema() const override { return schema_; }
  double estimated_rows() const override { return table_->estimated_rows(); }
  double estimated_distinct(size_t column) const override {
    return table_->estimated_distinct(choices_[column].column);
  }
  std::span<const Scalar> sample(size_t /*column*/) const override { return {}; }

  std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                    std::vector<ScanPredicate> predicates) const override {
    std::vector<Conversion> conversions;
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto& [column, to] = choices_[columns[i]];
      const Field& from = table_->schema()[columns[i] = column];
      if (from.type != to) conversions.push_back({i, from, to});
    }
    // The files are not told of predicates that are for a new type.
    std::erase_if(predicates, [&](const ScanPredicate& predicate) {
      return std::ranges::contains(conversions, tested_column(predicate), &Conversion::column);
    });
    return std::make_unique<ConvertingStream>(
        table_->open(std::move(columns), std::move(predicates)), std::move(conversions), origin_);
  }

 private:
  std::shared_ptr<const StreamedTable> table_;
  std::vector<Choice> choices_;
  Schema schema_;
  Origin origin_;
};

// The size of the schema if it has no such column.
size_t position_in(const Schema& schema, std::string_view name) {
  const auto is_named = [&](const Field& field) {
    return absl::EqualsIgnoreCase(field.name, name);
  };
  return std::ranges::find_if(schema, is_named) - schema.begin();
}

bool is_partition_column(const ListedFile& file, std::string_view name) {
  return std::ranges::any_of(file.partition, [&](const PartitionValue& value) {
    return absl::EqualsIgnoreCase(value.column, name);
  });
}

std::vector<Choice> choose_columns(const Schema& found, const Schema& wanted,
                                   const ListedFile& file) {
  std::vector<Choice> choices;
  for (size_t column = 0; column < found.size(); ++column) {
    const Field& field = found[column];
    const size_t place = position_in(wanted, field.name);
    const bool is_guessed =
        file.format != FileFormat::kParquet || is_partition_column(file, field.name);
    choices.push_back(
        {column, is_guessed && place < wanted.size() ? wanted[place].type : field.type});
  }
  // The members of an object have no order.
  if (file.format == FileFormat::kJson) {
    std::ranges::stable_sort(choices, {}, [&](const Choice& choice) {
      return position_in(wanted, found[choice.column].name);
    });
  }
  return choices;
}

// What was taken for a number or a date has lost its spelling, unless it names a partition.
FileRequest keeping_text(FileRequest request, const Schema& found, std::span<const Choice> choices,
                         const ListedFile& file) {
  for (const auto& [column, type] : choices) {
    const Field& field = found[column];
    const bool is_lost = type.is_text() && field.type != type && field.type != TypeId::kString;
    if (!is_lost || is_partition_column(file, field.name)) continue;
    if (field.name.contains(',')) {
      request.options["all_text"] = "true";
    } else {
      std::string& names = request.options["text_columns"];
      names += (names.empty() ? "" : ",") + field.name;
    }
  }
  return request;
}

}  // namespace

std::shared_ptr<const StreamedTable> open_input_files(const CompiledQuery::Input& input,
                                                      std::optional<std::string> path) {
  FileRequest request = input.files.value_or(FileRequest{});
  if (path) {
    request.path = *std::move(path);
    request.folder.clear();
  }
  std::shared_ptr<const StreamedTable> table = open_files(request);
  if (std::ranges::equal(table->schema(), input.schema, [](const Field& a, const Field& b) {
        return a.name == b.name && a.type == b.type;
      })) {
    return table;
  }
  const ListedFile file = list_files(request).front();
  std::vector<Choice> choices = choose_columns(table->schema(), input.schema, file);
  if (const FileRequest again = keeping_text(request, table->schema(), choices, file);
      again != request) {
    table = open_files(again);
    choices = choose_columns(table->schema(), input.schema, file);
  }
  return std::make_shared<ConvertingTable>(std::move(table), std::move(choices),
                                           Origin{std::move(request.path), file.format});
}

}  // namespace sqlc
