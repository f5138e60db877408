#include "optimizer/hints/writer.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "frontend/syntax/hint_comment.h"
#include "frontend/syntax/names.h"
#include "optimizer/hints/tokens.h"

namespace sqlc::hints {
namespace {

using logical::BlockId;
using logical::BlockInfo;

constexpr std::string_view kBlockName = "QB_NAME(";

std::string_view word_for(std::optional<logical::JoinMethod> method) {
  using enum logical::JoinMethod;
  if (method == kBroadcast) return "broadcast ";
  if (method == kShuffleHash) return "shuffle ";
  return method == kMerge ? "merge " : "";
}

}  // namespace

std::string quoted_if_needed(const std::string& name) {
  const std::vector<Token> tokens = tokenize(name);
  const bool plain = tokens[0].kind == Token::Kind::kWord && tokens[0].text == name &&
                     !tokens[0].is("shuffle") && !tokens[0].is("broadcast");
  return plain ? name : syntax::in_backticks(name);
}

std::string spell(const PinnedTree& tree, absl::FunctionRef<std::string(Target)> name_of) {
  if (tree.is_leaf()) return name_of(tree.leaf);
  const std::string left = spell(tree.inputs[0], name_of);
  const std::string right = spell(tree.inputs[1], name_of);
  return fmt::format("{} {}{}", left, word_for(tree.method),
                     tree.inputs[1].is_leaf() ? right : "{" + right + "}");
}

Writer::Writer(const logical::Query& query)
    : source_(query.sources.front()), blocks_(query.blocks), written_(query.hints) {}

void Writer::keep_all_but_orders(const HintLog& log) {
  removed_.insert_range(std::views::iota(size_t{0}, written_.size()));
  for (const HintLogEntry& entry : log) {
    if (entry.status != HintStatus::kUsed || entry.text == "ORDERED" ||
        entry.text.starts_with("leading(")) {
      continue;
    }
    const auto owner = std::ranges::find_if(blocks_, [&](const BlockInfo& block) {
      return std::ranges::any_of(block.hints, [&](size_t hint) {
        return written_[hint].span.source == entry.span.source &&
               written_[hint].span.begin == entry.span.begin;
      });
    });
    if (owner == blocks_.end() || !is_in_reach(*owner)) continue;
    Comment& comment = comment_of(*owner);
    comment.hints += entry.text + " ";
    if (entry.text.starts_with(kBlockName)) {
      comment.name =
          entry.text.substr(kBlockName.size(), entry.text.size() - kBlockName.size() - 1);
    }
  }
}

void Writer::add(BlockId block, const std::string& hint) {
  if (is_in_reach(info(block))) comment_of(info(block)).hints += hint + " ";
}

bool Writer::can_pin(BlockId block, const PinnedTree& tree) const {
  absl::flat_hash_set<std::string> names;
  absl::flat_hash_set<BlockId> subqueries;
  bool possible = is_in_reach(info(block)) && !tree.is_leaf();
  for_each_part(tree, [&](const PinnedTree& part) {
    if (!part.is_leaf() || !possible) return;
    const auto [owner, relation] = part.leaf;
    if (!relation) {
      possible = is_in_reach(info(owner)) && subqueries.insert(owner).second;
      return;
    }
    const std::string& name = info(owner).relations[*relation].name;
    possible = owner == block && !name.empty() && !name.contains("*/") &&
               names.insert(absl::AsciiStrToLower(name)).second;
  });
  return possible && names.size() == info(block).relations.size();
}

void Writer::pin(BlockId block, const PinnedTree& tree) {
  if (!can_pin(block, tree) || !comment_of(info(block)).leading.empty()) return;
  const std::string list = spell(tree, [&](Target target) { return name_of(target); });
  comment_of(info(block)).leading = fmt::format("leading({}) ", list);
}

std::string Writer::name_of(Target target) {
  const BlockInfo& block = info(target.block);
  if (target.relation) return quoted_if_needed(block.relations[*target.relation].name);
  Comment& comment = comment_of(block);
  for (size_t number = 1; comment.name.empty(); ++number) {
    const std::string name = fmt::format("q{}", number);
    if (is_taken(name)) continue;
    comment.name = name;
    comment.hints += fmt::format("{}{}) ", kBlockName, name);
  }
  return "@" + comment.name;
}

bool Writer::is_taken(const std::string& block_name) const {
  const auto mentions_it = [&](std::string_view text) {
    return std::ranges::any_of(tokenize(text), [&](const Token& token) {
      return token.is_name() && absl::EqualsIgnoreCase(token.value(), block_name);
    });
  };
  return std::ranges::any_of(std::views::values(comments_), mentions_it, &Comment::name) ||
         std::ranges::any_of(written_, [&](const WrittenHint& hint) {
           return hint.span.source != source_.get() && mentions_it(hint.span.text());
         });
}

// A block whose hints change gets them all in one new comment, since Doris reads only one.
syntax::TextEdits Writer::edits() const {
  syntax::TextEdits edits;
  std::set<uint32_t> seen;
  for (const BlockInfo& block : blocks_) {
    const uint32_t offset = block.select_keyword.end;
    if (!is_in_reach(block) || !seen.insert(offset).second) continue;
    const auto added = comments_.find(offset);
    const auto is_removed = [&](size_t hint) { return removed_.contains(hint); };
    if (added == comments_.end() && std::ranges::none_of(block.hints, is_removed)) continue;
    std::string hints;
    for (const size_t hint : block.hints) {
      erase_comment_of(written_[hint], edits);
      if (!is_removed(hint)) hints += fmt::format("{} ", written_[hint].span.text());
    }
    if (added != comments_.end()) hints += added->second.hints + added->second.leading;
    if (!hints.empty()) edits.insert(offset, " /*+ " + hints + "*/");
  }
  for (const size_t hint : removed_) {
    if (written_[hint].span.source == source_.get()) erase_comment_of(written_[hint], edits);
  }
  return edits;
}

}  // namespace sqlc::hints
