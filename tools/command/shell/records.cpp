#include "tools/command/shell/records.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "tools/command/terminal.h"

namespace sqlc::shell {
namespace {

std::vector<std::string> fields_of(std::string_view row) {
  std::vector<std::string> fields = absl::StrSplit(row, '\t');
  for (std::string& field : fields) {
    field = field == "\\N" ? "NULL" : printable(absl::StrReplaceAll(field, {{"\\\\", "\\"}}));
  }
  return fields;
}

// fmt pads by display width, and says so only by how much it adds.
size_t display_width(const std::string& text) {
  const size_t ample = 2 * text.size();
  return ample - (fmt::formatted_size("{:{}}", text, ample) - text.size());
}

}  // namespace

std::string RecordPrinter::feed(std::string_view tsv) {
  std::string text;
  for (size_t end = 0; (end = tsv.find('\n')) != std::string_view::npos;
       tsv.remove_prefix(end + 1)) {
    text += print_row(unfinished_row_.append(tsv.substr(0, end)));
    unfinished_row_.clear();
  }
  unfinished_row_ += tsv;
  return text;
}

std::string RecordPrinter::print_row(std::string_view row) {
  if (labels_.empty()) {
    labels_ = fields_of(row);
    const size_t width = std::ranges::max(labels_ | std::views::transform(display_width));
    for (std::string& label : labels_) label = fmt::format("{:{}}", label, width);
    return "";
  }
  std::string text = fmt::format("-[ row {} ]-\n", ++rows_);
  for (const auto& [label, value] : std::views::zip(labels_, fields_of(row))) {
    text += fmt::format("{} | {}\n", label, value);
  }
  return text;
}

}  // namespace sqlc::shell
