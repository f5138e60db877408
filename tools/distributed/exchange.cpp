#include "tools/distributed/exchange.h"

#include <cstring>
#include <ranges>
#include <string>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/execution/exchanged_bytes.h"
#include "runtime/interchange/arrow_table.h"
#include "runtime/storage/arrays.h"
#include "runtime/types/partition_hash.h"

namespace sqlc::distributed {
namespace {

// A task's own tables use the same hash, and would crowd into the part of it that chose the task.
constexpr uint64_t kClusterSalt = 1;

Type wire_type(Type type) {
  if (type.is_text()) return TypeId::kBinary;
  if (type.is_real()) return type;
  for (const Type integer : {TypeId::kTinyInt, TypeId::kSmallInt, TypeId::kInt, TypeId::kBigInt}) {
    if (integer.width() == type.width()) return integer;
  }
  return Type::decimal(kMaxDecimalDigits, 0);
}

Schema wire_schema(const Schema& schema) {
  Schema wire;
  for (const Field& field : schema) {
    wire.push_back({std::to_string(wire.size()), wire_type(field.type)});
  }
  return wire;
}

class NoRows final : public TableStream {
 public:
  std::unique_ptr<PartReader> next_part() override { return nullptr; }
};

// Gives the columns their own types back.
class ReceivedTable final : public StreamedTable {
 public:
  ReceivedTable(Schema schema, std::shared_ptr<const StreamedTable> wire)
      : schema_(std::move(schema)), wire_(std::move(wire)) {}

  const Schema& schema() const override { return schema_; }
  double estimated_rows() const override { return wire_ ? wire_->estimated_rows() : 0; }
  double estimated_distinct(size_t /*column*/) const override { return estimated_rows(); }
  std::span<const Scalar> sample(size_t /*column*/) const override { return {}; }
  std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                    std::vector<ScanPredicate> /*predicates*/) const override {
    return wire_ ? wire_->open(std::move(columns), {}) : std::make_unique<NoRows>();
  }

 private:
  Schema schema_;
  std::shared_ptr<const StreamedTable> wire_;
};

// Some rows of a column. Text stays where it is.
struct Selection {
  Selection(const BatchColumn& column, int width, std::span<const uint32_t> rows)
      : values(rows.size() * width) {
    with_integer_type(width, [&]<typename Word>(Word) {
      for (size_t i = 0; i < rows.size(); ++i) {
        std::memcpy(values.as<Word>() + i, element_at(column.values, sizeof(Word), rows[i]),
                    sizeof(Word));
      }
    });
    if (column.validity == nullptr) return;
    validity = Buffer::zeroed(words_for_bits(rows.size()) * sizeof(uint64_t));
    for (size_t i = 0; i < rows.size(); ++i) {
      if (test_bit(column.validity, rows[i])) set_bit(validity.as<uint64_t>(), i);
    }
  }

  Buffer values;
  Buffer validity;
};

}  // namespace

std::shared_ptr<const StreamedTable> receive(const Schema& schema, ArrowArrayStream* stream) {
  std::shared_ptr<const StreamedTable> wire;
  if (stream != nullptr) wire = keep_arrow_stream(*stream);
  if (wire &&
      !std::ranges::equal(wire->schema(), wire_schema(schema), {}, &Field::type, &Field::type)) {
    throw Diagnostic(ErrorKind::kIo, {}, "a stage was given the rows of another");
  }
  return std::make_shared<ReceivedTable>(schema, std::move(wire));
}

Sender::Sender(const Schema& schema, Options options)
    : schema_(wire_schema(schema)), options_(std::move(options)), rows_(options_.partitions) {
  while (partitions_.size() < options_.partitions) {
    partitions_.push_back(std::make_unique<ArrowCollector>(schema_, 1));
  }
}

void Sender::count_bytes(const Batch& batch) {
  uint64_t text_bytes = 0;
  for (const auto& [field, column] : std::views::zip(schema_, batch.columns)) {
    if (!field.type.is_text()) continue;
    for (const Text& text : std::span(static_cast<const Text*>(column.values), batch.rows)) {
      text_bytes += text.view().size();
    }
  }
  bytes_ += static_cast<uint64_t>(exchanged_bytes(std::views::transform(schema_, &Field::type),
                                                  static_cast<double>(batch.rows),
                                                  static_cast<double>(text_bytes)));
  if (options_.most_bytes && bytes_ > *options_.most_bytes) {
    throw Overflow();  // NOLINT(hicpp-exception-baseclass): it is no failure.
  }
}

void Sender::assign_rows(const Batch& batch) {
  for (std::vector<uint32_t>& rows : rows_) rows.clear();
  for (uint32_t row = 0; row < batch.rows; ++row) {
    uint64_t hash = 0;
    for (const size_t key : options_.keys) {
      const Type type = schema_[key].type;
      hash = add_key_word(hash, key_word(type.storage(), batch.columns[key].at(type, row)));
    }
    rows_[partition_of(add_key_word(hash, kClusterSalt), rows_.size())].push_back(row);
  }
}

void Sender::consume(BatchPosition position, const Batch& batch, uint32_t worker) {
  count_bytes(batch);
  if (options_.keys.empty()) return partitions_[options_.fixed]->consume(position, batch, worker);
  assign_rows(batch);
  for (size_t partition = 0; partition < rows_.size(); ++partition) {
    const std::vector<uint32_t>& rows = rows_[partition];
    if (rows.empty()) continue;
    std::vector<Selection> selections;
    std::vector<BatchColumn> columns;
    for (size_t i = 0; i < schema_.size(); ++i) {
      const auto& [values, validity] =
          selections.emplace_back(batch.columns[i], schema_[i].type.width(), rows);
      columns.push_back({values.data(), validity.as<uint64_t>()});
    }
    partitions_[partition]->consume(position, {rows.size(), columns}, worker);
  }
}

Sent Sender::finish() {
  Sent sent{.bytes = bytes_};
  for (const auto& partition : partitions_)
    sent.partitions.push_back({schema_, partition->finish()});
  return sent;
}

}  // namespace sqlc::distributed
