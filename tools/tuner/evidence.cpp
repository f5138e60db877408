#include "tools/tuner/evidence.h"

#include <fmt/format.h>

#include <algorithm>

#include "optimizer/explain/description.h"
#include "optimizer/hints/writer.h"

namespace sqlc::tuner {
namespace {

constexpr double kMostCount = 1e19;

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

}  // namespace

std::string place_of(Span span) {
  return fmt::format("{}:{}: ", span.source->name, span.position().line);
}

std::string format_count(double count) {
  return fmt::format("{}", fmt::group_digits(static_cast<uint64_t>(std::min(count, kMostCount))));
}

std::string format_size(double bytes) {
  return explaining::format_bytes(static_cast<uint64_t>(std::min(bytes, kMostCount)));
}

std::string table_of(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = "\n";
  for (const std::vector<std::string>& row : rows) {
    text += fmt::format("  {:<{}}", row[0], widths[0]);
    for (size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text + '\n';
}

std::string describe_trees(const BoundText& text, const hints::Outline& trees) {
  const auto info = [&](logical::BlockId block) -> const logical::BlockInfo& {
    return text.query.blocks[std::to_underlying(block)];
  };
  const auto name_of = [&](hints::Target target) {
    const logical::BlockInfo& block = info(target.block);
    return target.relation ? hints::quoted_if_needed(block.relations[*target.relation].name)
                           : fmt::format("@line{}", block.select_keyword.position().line);
  };
  std::string lines;
  for (const auto& [block, tree] : trees) {
    lines += fmt::format("{}joins {}\n", place_of(info(block).select_keyword),
                         hints::spell(tree, name_of));
  }
  return lines;
}

std::string describe_unreachable(const BoundText& text) {
  const bool found = std::ranges::any_of(text.query.blocks, [&](const logical::BlockInfo& block) {
    return block.relations.size() > 1 && block.select_keyword.source != text.syntax.source.get();
  });
  return found ? "No hint in the query can order the joins within a view or an aliased "
                 "parenthesis. Write it as a CTE to tune them.\n"
               : "";
}

Lab::Run Tally::try_out(Lab& lab, const Candidate& candidate, Lab::Options options) {
  ++tried;
  try {
    Lab::Run run = lab.run(candidate, options);
    abandoned += run.outcome == Lab::Outcome::kAbandoned ? 1 : 0;
    other_rows += run.outcome == Lab::Outcome::kOtherRows ? 1 : 0;
    return run;
  } catch (const Diagnostic& error) {
    ++failed;
    last_error = error;
    return {};
  }
}

std::string Tally::describe(const Lab& lab, bool written_finished) const {
  std::string text = fmt::format("Tried {} in {:.1f} s of {:g} s", counted(tried, "plan"),
                                 lab.budget() - lab.seconds_left(), lab.budget());
  if (abandoned > 0) text += fmt::format(", and abandoned {} as too slow", abandoned);
  text += ".\n";
  if (failed > 0) text += fmt::format("Set aside {} that met an error.\n", counted(failed, "plan"));
  if (other_rows > 0) {
    text += fmt::format("Set aside {} that gave other rows, as rounded sums of doubles may.\n",
                        counted(other_rows, "plan"));
  }
  const std::optional<Fingerprint>& reference = lab.reference();
  if (!reference) return text;
  text +=
      fmt::format("The plans that finished gave the same {}", counted(reference->rows(), "row"));
  if (lab.compared_in_part())
    text += fmt::format(", apart from what is left open by {}", reference->uncertainty());
  return text + (written_finished ? ".\n" : ", but the query as written was not among them.\n");
}

}  // namespace sqlc::tuner
