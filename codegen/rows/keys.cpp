#include "codegen/rows/keys.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/execution/support.h"
#include "runtime/types/hash.h"

namespace sqlc::codegen {
namespace {

constexpr UInt128 kWords = UInt128{1} << 64U;

Val<uint64_t> word_of(Pipeline& b, const SqlVal& key, bool use_codes) {
  if (key.type().is_real()) return canonical_bits(key.real());
  if (!key.type().is_text() || (use_codes && key.facts().compares_as_integer())) {
    return key.integer<uint64_t>();
  }
  const TextVal text = key.text(b);
  return b.call(SQLC_RUNTIME_FN(sqlc_hash_text), text.data, text.size);
}

Val<uint64_t> combine(Pipeline& b, std::span<const SqlVal> keys, bool use_codes) {
  // Partitions are defined with 0 for NULL. A table would then often meet the key 0 in its place.
  const uint64_t null_word = use_codes ? kHashMultiplier : 0;
  Val<uint64_t> word = b.constant<uint64_t>(0);
  for (const SqlVal& key : keys)
    word = hash_word(word) ^ select(key.null(), null_word, word_of(b, key, use_codes));
  return word;
}

}  // namespace

Val<uint64_t> hash_word(Val<uint64_t> word) {
  word = word * kHashMultiplier;
  return ((word ^ (word >> 32)) * kHashMultiplier).named("hash");
}

Val<uint64_t> hashed_word(Pipeline& b, std::span<const SqlVal> keys) {
  return combine(b, keys, false);
}

Val<uint64_t> hash_partition(Pipeline& b, std::span<const SqlVal> keys, uint64_t partitions,
                             bool use_codes) {
  if (partitions == 1) return b.constant<uint64_t>(0);
  return (((hash_word(combine(b, keys, use_codes)) >> 32) * partitions) >> 32).named("partition");
}

Val<uint64_t> hashed_word_of_codes(Pipeline& b, std::span<const SqlVal> keys) {
  return combine(b, keys, true);
}

Val<uint64_t> canonical_bits(Val<double> value) {
  constexpr auto kNan = std::bit_cast<uint64_t>(std::numeric_limits<double>::quiet_NaN());
  return select(value != Val(value), kNan,
                (value + 0.0).bit_cast<uint64_t>());  // -0.0 + 0.0 is 0.0.
}

Val<int64_t> flip_negative(Val<int64_t> bits) { return bits ^ ((bits >> 63) & INT64_MAX); }

Val<uint64_t> ordered_bits(Val<double> value) {
  return (flip_negative(canonical_bits(value).as<int64_t>()) ^ INT64_MIN).as<uint64_t>();
}

std::optional<KeyPacking> KeyPacking::of(std::span<const ValueFacts> keys) {
  KeyPacking packing;
  for (const ValueFacts& key : keys) {
    if (!key.compares_as_integer() || key.range.extent() >= kWords) return std::nullopt;
    const UInt128 radix = key.range.extent() + (key.nullable ? 2 : 1);
    if (radix > kWords / packing.combinations_) return std::nullopt;
    packing.combinations_ *= radix;
    packing.digits_.push_back({key, radix});
  }
  return packing;
}

// NULL is a digit's highest value.
Val<uint64_t> KeyPacking::pack(Builder& b, std::span<const SqlVal> keys) const {
  Val<uint64_t> word = b.constant<uint64_t>(0);
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto& [facts, radix] = digits_[i];
    const Val<uint64_t> digit = keys[i].integer<uint64_t>() - facts.range.min;
    word = word * radix + (facts.nullable ? select(keys[i].null(), radix - 1, digit) : digit);
  }
  return word.named("key");
}

std::vector<SqlVal> KeyPacking::unpack(Builder& b, Val<uint64_t> word) const {
  std::vector<SqlVal> keys;
  UInt128 left = combinations_;
  for (size_t i = digits_.size(); i-- > 0;) {
    const auto& [facts, radix] = digits_[i];
    left /= radix;
    const Val<uint64_t> digit = left == 1 ? word : word % radix;
    word = left == 1 ? b.constant<uint64_t>(0) : word / radix;

    const Val<bool> null = facts.nullable ? digit == radix - 1 : b.constant(false);
    const Val<uint64_t> offset = select(null, 0, digit);
    const RawValue value = facts.range.width() > 8 ? (offset.as<Int128>() + facts.range.min).raw()
                                                   : (offset + facts.range.min).raw();
    keys.push_back(SqlVal::of_integer(facts, value, null));
  }
  std::ranges::reverse(keys);
  return keys;
}

}  // namespace sqlc::codegen
