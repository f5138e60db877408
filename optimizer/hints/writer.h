#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "frontend/logical/query.h"
#include "frontend/syntax/text_edits.h"
#include "optimizer/hints/hint_log.h"
#include "optimizer/hints/pinned_tree.h"

namespace sqlc::hints {

// A name as a hint must write it.
std::string quoted_if_needed(const std::string& name);

// A tree as the list of a leading hint: "a broadcast {b c}".
std::string spell(const PinnedTree& tree, absl::FunctionRef<std::string(Target)> name_of);

// Rewrites the hints of a statement's own text. Those of views are out of its reach.
class Writer {
 public:
  explicit Writer(const logical::Query& query);

  void remove(size_t hint) { removed_.insert(hint); }
  // Removes all hints, and writes those again that were used and give no order.
  void keep_all_but_orders(const HintLog& log);
  void add(logical::BlockId block, const std::string& hint);

  // Whether the leaves are all the block's relations, each with a name of its own, and subqueries.
  bool can_pin(logical::BlockId block, const PinnedTree& tree) const;
  // Adds a leading hint, if that is possible.
  void pin(logical::BlockId block, const PinnedTree& tree);

  syntax::TextEdits edits() const;

 private:
  struct Comment {
    std::string name;
    std::string hints;  // These two end in a space.
    std::string leading;
  };

  const logical::BlockInfo& info(logical::BlockId block) const {
    return blocks_[std::to_underlying(block)];
  }
  bool is_in_reach(const logical::BlockInfo& block) const {
    return block.select_keyword.source == source_.get();
  }
  Comment& comment_of(const logical::BlockInfo& block) {
    return comments_[block.select_keyword.end];
  }
  std::string name_of(Target target);
  bool is_taken(const std::string& block_name) const;

  std::shared_ptr<const Source> source_;
  std::vector<logical::BlockInfo> blocks_;
  std::vector<WrittenHint> written_;
  std::set<size_t> removed_;
  std::map<uint32_t, Comment> comments_;  // By the offset after their SELECT.
};

}  // namespace sqlc::hints
