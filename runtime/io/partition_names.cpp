#include "runtime/io/partition_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <charconv>
#include <iterator>

#include "runtime/types/text_form.h"
#include "runtime/types/type_name.h"

namespace sqlc {
namespace {

constexpr std::string_view kNull = "__HIVE_DEFAULT_PARTITION__";

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const char* hex = text.data() + at + 1;
    const bool escaped = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(hex, hex + 2, byte, 16).ptr == hex + 2;
    plain += escaped ? static_cast<char>(byte) : text[at];
    if (escaped) at += 2;
  }
  return plain;
}

void append_escaped(std::string& out, std::string_view text, bool escape_first) {
  for (const unsigned char byte : text) {
    const bool plain =
        absl::ascii_isalnum(byte) || byte >= 0x80 || byte == '-' || byte == '_' || byte == '.';
    if (std::exchange(escape_first, false) || !plain) {
      fmt::format_to(std::back_inserter(out), "%{:02X}", byte);
    } else {
      out += static_cast<char>(byte);
    }
  }
}

}  // namespace

bool is_partition_folder(std::string_view name) {
  const size_t equals = name.find('=');
  return equals != std::string_view::npos && equals > 0;
}

PartitionValue parse_partition_folder(std::string_view name) {
  const size_t equals = name.find('=');
  const std::string_view text = name.substr(equals + 1);
  return {unescape(name.substr(0, equals)),
          text == kNull ? std::nullopt : std::optional(unescape(text))};
}

void append_partition_folder(std::string& out, std::string_view column,
                             std::optional<std::string_view> text) {
  append_escaped(out, column, column.starts_with('.'));
  append_escaped(out += '=', text.value_or(kNull), text == kNull);
}

bool folder_tells_type(std::optional<std::string_view> text, Type type) {
  if (type != TypeId::kString) return type.is_integer() || type == TypeId::kDate;
  return text && !parse_text_form(*text, TypeId::kBigInt) && !parse_text_form(*text, TypeId::kDate);
}

std::string partition_file_name(std::span<const Type> types, std::string_view extension) {
  std::string name = fmt::format("{}0", kPartitionFileStem);
  for (const Type type : types) {
    name += '.' + absl::StrReplaceAll(type.name(), {{"(", "_"}, {",", "_"}, {")", ""}, {" ", "-"}});
  }
  return name.append(extension);
}

std::vector<Type> types_in_file_name(std::string_view name) {
  std::vector<Type> types;
  if (!absl::ConsumePrefix(&name, kPartitionFileStem) || !absl::ConsumePrefix(&name, "0."))
    return types;
  for (const std::string_view part : absl::StrSplit(name, '.')) {
    std::string spelled =
        absl::StrReplaceAll(part, {{"decimal_", "decimal("}, {"_", ","}, {"-", " "}});
    if (spelled.contains('(')) spelled += ')';
    const std::optional<Type> type = type_named(spelled);
    if (!type) break;
    types.push_back(*type);
  }
  return types;
}

}  // namespace sqlc
