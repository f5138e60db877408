#pragma once

#include "codegen/rows/row_layout.h"

namespace sqlc::codegen {

// Two words that stand for a text key. Those of 1 to 16 bytes are the text's first and last eight,
// so such a key is hashed and compared without a call, and without reading the stored text.
class TextDigest {
 public:
  struct Slots {
    explicit Slots(RowLayout& layout)
        : first(layout.add<uint64_t>()), last(layout.add<uint64_t>()) {}

    Slot<uint64_t> first;
    Slot<uint64_t> last;
  };

  TextDigest(Pipeline& b, const SqlVal& key);

  // Equal keys have equal words.
  Val<uint64_t> word() const;
  void store(const Slots& slots, Address row) const;
  // Goes to `differs` unless the row has this key. NULL equals NULL.
  void check(Pipeline& b, const Slots& slots, Address row, const SqlVal& stored,
             Label differs) const;

 private:
  Val<bool> is_short() const { return text_.size - 1 < 2 * sizeof(uint64_t); }

  Val<bool> null_;
  TextVal text_;
  Val<uint64_t> first_;
  Val<uint64_t> last_;
};

}  // namespace sqlc::codegen
