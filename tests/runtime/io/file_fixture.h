#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "runtime/base/diagnostic.h"
#include "runtime/io/files.h"
#include "runtime/storage/arrays.h"
#include "runtime/types/text_form.h"
#include "tests/scratch_folder.h"

namespace sqlc {

// Gives each test a folder, and shows tables as text.
class FileFixture : public testing::Test {
 protected:
  using Lines = std::vector<std::string>;

  std::string path(std::string_view name) const {
    return fmt::format("{}/{}", folder_.path(), name);
  }

  std::string write(std::string_view name, std::string_view bytes) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  // "name type|name type".
  static std::string heading(const Table& table) {
    std::string line;
    for (const Field& field : table.schema()) {
      line += fmt::format("{}{} {}", line.empty() ? "" : "|", field.name, field.type);
    }
    return line;
  }

  // "value|value". It also checks what generated code relies on.
  static std::string line_of(const Table& table, const std::vector<size_t>& columns,
                             std::span<const BatchColumn> batch, size_t row) {
    std::string line;
    for (size_t index = 0; index < columns.size(); ++index) {
      if (index > 0) line += '|';
      append_cell(line, table.schema()[columns[index]], batch[index], row);
    }
    return line;
  }
  static Lines scan(const StreamedTable& table, const std::vector<size_t>& columns,
                    std::vector<ScanPredicate> predicates = {}) {
    Lines lines;
    const auto stream = table.open(columns, std::move(predicates));
    while (const auto part = stream->next_part()) {
      while (const auto batch = part->next(1000)) {
        EXPECT_THAT(batch->rows, testing::AllOf(testing::Ge(1), testing::Le(1000)));
        for (size_t row = 0; row < batch->rows; ++row) {
          lines.push_back(line_of(table, columns, batch->columns, row));
        }
      }
    }
    return lines;
  }

  // The heading, then the rows.
  static Lines show(const FileRequest& request) {
    const auto table = open_files(request);
    std::vector<size_t> columns(table->schema().size());
    std::ranges::iota(columns, 0);
    Lines lines = scan(*table, columns);
    lines.insert(lines.begin(), heading(*table));
    return lines;
  }

  // The rendered Diagnostic, or "" if there is none.
  template <typename Action>
  static std::string failure(Action action) {
    try {
      action();
    } catch (const Diagnostic& diagnostic) {
      return diagnostic.render();
    }
    return "";
  }

 private:
  static void append_cell(std::string& line, const Field& field, const BatchColumn& column,
                          size_t row) {
    const Scalar value = column.at(field.type, row);
    if (value.null) {
      EXPECT_TRUE(field.nullable);
      EXPECT_TRUE(load_integer(column.values, field.type.width(), row) == 0);
      line += "NULL";
      return;
    }
    if (field.type.storage() == Storage::kInteger && !field.type.range().contains(value.integer)) {
      ADD_FAILURE() << "a value does not fit " << field.name;
    }
    append_text_form(line, field.type, value);
  }

  ScratchFolder folder_;
};

}  // namespace sqlc
