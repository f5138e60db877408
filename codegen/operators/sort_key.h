#pragma once

#include <span>
#include <vector>

#include "codegen/rows/row_layout.h"
#include "runtime/execution/states/sorter.h"

namespace sqlc::codegen {

// Sort keys in a form that the runtime compares without knowing their types: as many as fit packed
// into each unsigned word, and text as it is.
class NormalizedKey {
 public:
  struct Part {
    ValueFacts facts;
    bool descending = false;
    bool nulls_first = true;
    bool any_order = false;  // Equal values only have to come together.
  };

  // It takes the start of the layout.
  NormalizedKey(RowLayout& layout, std::vector<Part> keys);

  const std::vector<SortPart>& parts() const { return parts_; }

  std::vector<Val<uint64_t>> words(Pipeline& b, std::span<const SqlVal> keys) const;
  // Whether a row can be among the top ones, given the last of those so far.
  Val<bool> may_reach_top(Pipeline& b, Val<SortInput*> input, Val<uint64_t> first_word,
                          std::span<const SqlVal> keys) const;
  // Returns the keys, with text that has been copied if it had to be.
  std::vector<SqlVal> store(Pipeline& b, Address row, std::span<const Val<uint64_t>> words,
                            std::span<const SqlVal> keys) const;

 private:
  // Some bits of a word.
  struct Piece {
    enum class Kind : uint8_t { kNull, kHigh, kLow, kTextPrefix };
    Kind kind;
    size_t key;
    unsigned bits;
    unsigned shift = 0;  // The bits of the value below these, which the next word has.
  };
  struct Word {
    Slot<uint64_t> slot;
    std::vector<Piece> pieces;  // The most significant first.
    unsigned bits = 0;
  };

  void add_piece(RowLayout& layout, Piece piece);
  Val<uint64_t> piece_bits(Pipeline& b, const Piece& piece, const SqlVal& key) const;

  std::vector<Part> keys_;
  std::vector<Word> words_;
  std::vector<std::pair<size_t, uint32_t>> texts_;  // The key, and its offset.
  std::vector<SortPart> parts_;
};

}  // namespace sqlc::codegen
