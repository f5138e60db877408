#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/types/type.h"

// Hive's folders named `column=value`.
namespace sqlc {

struct PartitionValue {
  std::string column;
  std::optional<std::string> text;  // Nothing for NULL.

  bool operator==(const PartitionValue&) const = default;
};

// The start of the name of each file that sqlc, or Spark, writes into a partition.
inline constexpr std::string_view kPartitionFileStem = "part-";

bool is_partition_folder(std::string_view name);
PartitionValue parse_partition_folder(std::string_view name);
// Whatever the column and the text hold, the result is the name of one folder that is not hidden.
void append_partition_folder(std::string& out, std::string_view column,
                             std::optional<std::string_view> text);

// Whether a reader that knows only the folder's name gets the same value.
bool folder_tells_type(std::optional<std::string_view> text, Type type);
// Like part-0.csv, or with the types of the folders above it, part-0.string.decimal_5_2.csv.
std::string partition_file_name(std::span<const Type> types, std::string_view extension);
std::vector<Type> types_in_file_name(std::string_view name);

}  // namespace sqlc
