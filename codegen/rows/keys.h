#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codegen/values/sql_val.h"

// Tables find a key by one 64-bit word: the key itself if it can be packed, and otherwise a hash.
namespace sqlc::codegen {

// Both mirror runtime/types/partition_hash.h, where the hash of keys is
// hash_word(hashed_word(keys)).
Val<uint64_t> hash_word(Val<uint64_t> word);
Val<uint64_t> hashed_word(Pipeline& b, std::span<const SqlVal> keys);

Val<uint64_t> hash_partition(Pipeline& b, std::span<const SqlVal> keys, uint64_t partitions,
                             bool use_codes = false);

// Like hashed_word, but of the codes of keys from a dictionary, for tables where both sides have
// it.
Val<uint64_t> hashed_word_of_codes(Pipeline& b, std::span<const SqlVal> keys);

// The bits of a double, with one NaN and one zero.
Val<uint64_t> canonical_bits(Val<double> value);
// Turns a double's bits into an integer that orders as it does, and back.
Val<int64_t> flip_negative(Val<int64_t> bits);
// The same, in the order of the doubles.
Val<uint64_t> ordered_bits(Val<double> value);

// Numbers the combinations of some integer keys, NULLs included, from 0.
class KeyPacking {
 public:
  // Nothing if they do not fit a word.
  static std::optional<KeyPacking> of(std::span<const ValueFacts> keys);

  UInt128 combinations() const { return combinations_; }
  Val<uint64_t> pack(Builder& b, std::span<const SqlVal> keys) const;
  std::vector<SqlVal> unpack(Builder& b, Val<uint64_t> word) const;

 private:
  struct Digit {
    ValueFacts facts;
    UInt128 radix;
  };

  std::vector<Digit> digits_;  // The most significant first.
  UInt128 combinations_ = 1;
};

}  // namespace sqlc::codegen
