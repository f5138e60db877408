#include "runtime/io/file_set.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>

#include "runtime/base/diagnostic.h"
#include "runtime/types/text_form.h"

namespace sqlc {
namespace {

int whole_digits(Type type) {
  if (type.is_decimal()) return type.precision() - type.scale();
  int digits = 1;
  while (power_of_ten(digits) <= type.range().max) ++digits;
  return digits;
}

// A type that holds every value of both, exactly.
std::optional<Type> wider_type(Type a, Type b) {
  if (a == b || b == TypeId::kNull) return a;
  if (a == TypeId::kNull) return b;
  if ((a.is_integer() && b.is_integer()) || (a.is_real() && b.is_real())) {
    return a.width() > b.width() ? a : b;
  }
  if (a.is_text() && b.is_text()) return TypeId::kBinary;
  if (!a.is_exact_number() || !b.is_exact_number()) return std::nullopt;
  const int scale = std::max(a.scale(), b.scale());
  const int precision = std::max(whole_digits(a), whole_digits(b)) + scale;
  if (precision > kMaxDecimalDigits) return std::nullopt;
  return Type::decimal(precision, scale);
}

// The first type in which every value is spelled as it is in its folder's name, so `007` is text.
Type partition_type(std::span<const std::string_view> texts) {
  for (const Type type : {TypeId::kInt, TypeId::kBigInt, TypeId::kDate}) {
    const auto keeps_spelling = [type](std::string_view text) {
      const std::optional<Scalar> value = parse_text_form(text, type);
      std::string spelled;
      if (value) append_text_form(spelled, type, *value);
      return value && spelled == text;
    };
    if (!texts.empty() && std::ranges::all_of(texts, keeps_spelling)) return type;
  }
  return TypeId::kString;
}

class SchemaMerger {
 public:
  explicit SchemaMerger(FileSet& set) : set_(set) {}

  void merge() {
    for (size_t file = 0; file < set_.files.size(); ++file) add_columns(file);
    add_partition_columns();
    for (size_t file = 0; file < set_.files.size(); ++file) set_.sources.push_back(sources(file));
  }

 private:
  // Adds the column if it is new.
  size_t column_named(const std::string& name) {
    const auto [entry, added] = columns_.try_emplace(absl::AsciiStrToLower(name), columns_.size());
    if (added) set_.schema.push_back({name, TypeId::kNull, false});
    return entry->second;
  }

  void add_columns(size_t file) {
    for (const Field& field : set_.files[file]->schema()) {
      Field& merged = set_.schema[column_named(field.name)];
      const std::optional<Type> type = wider_type(merged.type, field.type);
      if (!type) {
        throw Diagnostic(ErrorKind::kIo, {}, "{}: column '{}' is {}, but {} in the files before it",
                         set_.listed[file].path, field.name, field.type, merged.type);
      }
      merged.type = *type;
      merged.nullable |= field.nullable;
    }
  }

  void add_partition_columns() {
    std::map<size_t, std::vector<std::string_view>> texts;
    for (const ListedFile& file : set_.listed) {
      for (const PartitionValue& value : file.partition) {
        std::vector<std::string_view>& of_column = texts[column_named(value.column)];
        if (value.text) of_column.emplace_back(*value.text);
      }
    }
    for (const auto& [column, values] : texts) {
      Field& field = set_.schema[column];
      if (field.type != TypeId::kNull) continue;
      const std::optional<Type> recorded = recorded_type(field.name);
      field.type = recorded ? *recorded : partition_type(values);
    }
  }

  // If all the files agree on it.
  std::optional<Type> recorded_type(std::string_view column) const {
    const std::optional<Type> type = set_.files.front()->recorded_type(column);
    const auto agrees = [&](const auto& file) { return file->recorded_type(column) == type; };
    return std::ranges::all_of(set_.files, agrees) ? type : std::nullopt;
  }

  std::vector<FileSet::Source> sources(size_t file) {
    std::vector<FileSet::Source> sources(set_.schema.size());
    const Schema& fields = set_.files[file]->schema();
    for (size_t column = 0; column < fields.size(); ++column) {
      sources[column_named(fields[column].name)].column = column;
    }
    for (const PartitionValue& partition : set_.listed[file].partition) {
      const size_t column = column_named(partition.column);
      if (sources[column].column || !partition.text) continue;
      const Type type = set_.schema[column].type;
      const std::optional<Scalar> value = parse_text_form(*partition.text, type);
      if (!value) {
        throw Diagnostic(ErrorKind::kIo, {}, "{}: the partition value '{}' is not a valid {}",
                         set_.listed[file].path, *partition.text, type);
      }
      sources[column].constant = Value(type, *value);
    }
    for (size_t column = 0; column < sources.size(); ++column) {
      set_.schema[column].nullable |= !sources[column].column && sources[column].constant.is_null();
    }
    return sources;
  }

  FileSet& set_;
  absl::flat_hash_map<std::string, size_t> columns_;
};

}  // namespace

FileSet::FileSet(std::vector<ListedFile> listed_files, DataFiles opened_files)
    : listed(std::move(listed_files)), files(std::move(opened_files)) {
  SchemaMerger(*this).merge();
  if (schema.empty()) {
    throw Diagnostic(ErrorKind::kIo, {}, "{}: the file has no columns", listed.front().path);
  }
  for (const auto& file : files) rows += file->rows();
}

void append_widened(const BatchColumn& values, Type type, size_t rows, OwnedColumn& wider) {
  const Int128 factor = power_of_ten(wider.type().scale() - type.scale());
  for (size_t row = 0; row < rows; ++row) {
    Scalar value = values.at(type, row);
    if (type.is_exact_number()) value.integer *= factor;
    wider.append(value);
  }
}

}  // namespace sqlc
