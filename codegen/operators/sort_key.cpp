#include "codegen/operators/sort_key.h"

#include <bit>

#include "codegen/rows/keys.h"
#include "runtime/execution/support.h"

namespace sqlc::codegen {
namespace {

constexpr unsigned kWordBits = 64;

bool sorts_as_text(const NormalizedKey::Part& key) {
  const auto& heap = key.facts.strings;
  return key.facts.type.is_text() && !(heap && (key.any_order ? heap->distinct : heap->ordered));
}

uint64_t low_bits(unsigned bits) {
  return bits == kWordBits ? ~uint64_t{0} : (uint64_t{1} << bits) - 1;
}

}  // namespace

NormalizedKey::NormalizedKey(RowLayout& layout, std::vector<Part> keys) : keys_(std::move(keys)) {
  words_.push_back({layout.add<uint64_t>()});
  parts_.push_back({0});
  for (size_t key = 0; key < keys_.size(); ++key) {
    const ValueFacts& facts = keys_[key].facts;
    if (facts.nullable) add_piece(layout, {Piece::Kind::kNull, key, 1});

    if (sorts_as_text(keys_[key])) {
      // The rest of an open word takes the text's first bits, which decide most comparisons.
      if (parts_.back().kind == SortPart::Kind::kWord) {
        add_piece(layout, {Piece::Kind::kTextPrefix, key, kWordBits - words_.back().bits});
      }
      texts_.emplace_back(key, layout.add<Text>().offset);
      parts_.push_back({texts_.back().second, keys_[key].descending
                                                  ? SortPart::Kind::kTextDescending
                                                  : SortPart::Kind::kText});
      continue;
    }
    const unsigned bits = facts.type.is_real() ? kWordBits : std::bit_width(facts.range.extent());
    if (bits > kWordBits) add_piece(layout, {Piece::Kind::kHigh, key, bits - kWordBits});
    add_piece(layout, {Piece::Kind::kLow, key, std::min(bits, kWordBits)});
  }
}

void NormalizedKey::add_piece(RowLayout& layout, Piece piece) {
  if (piece.bits == 0) return;
  if (parts_.back().kind != SortPart::Kind::kWord || words_.back().bits + piece.bits > kWordBits) {
    // The top of a value that does not fit still fills the word, so that fewer rows tie on it.
    const unsigned spare =
        parts_.back().kind == SortPart::Kind::kWord ? kWordBits - words_.back().bits : 0;
    add_piece(layout, {piece.kind, piece.key, spare, piece.bits - spare});
    words_.push_back({layout.add<uint64_t>()});
    parts_.push_back({words_.back().slot.offset});
    piece.bits -= spare;
  }
  words_.back().pieces.push_back(piece);
  words_.back().bits += piece.bits;
}

Val<uint64_t> NormalizedKey::piece_bits(Pipeline& b, const Piece& piece, const SqlVal& key) const {
  const Part& part = keys_[piece.key];
  if (piece.kind == Piece::Kind::kNull) return (key.null() ^ part.nulls_first).as<uint64_t>();

  Val<uint64_t> bits;
  if (piece.kind == Piece::Kind::kTextPrefix) {
    const TextVal text = key.text(b);
    bits =
        b.call(SQLC_RUNTIME_FN(sqlc_text_prefix), text.data, text.size) >> (kWordBits - piece.bits);
  } else if (key.type().is_real()) {
    bits = ordered_bits(key.real());
  } else if (piece.kind == Piece::Kind::kHigh) {
    bits = ((key.integer<UInt128>() - part.facts.range.min) >> kWordBits).as<uint64_t>();
  } else {
    bits = key.integer<uint64_t>() - part.facts.range.min;
  }
  const uint64_t mask = low_bits(piece.bits);
  return select(key.null(), 0, ((bits >> piece.shift) & mask) ^ (part.descending ? mask : 0));
}

std::vector<Val<uint64_t>> NormalizedKey::words(Pipeline& b, std::span<const SqlVal> keys) const {
  std::vector<Val<uint64_t>> values;
  for (const Word& word : words_) {
    Val<uint64_t> value = b.constant<uint64_t>(0);
    unsigned below = word.bits;
    for (const Piece& piece : word.pieces) {
      below -= piece.bits;
      value = value | (piece_bits(b, piece, keys[piece.key]) << below);
    }
    values.push_back(value.named("sort_key"));
  }
  return values;
}

Val<bool> NormalizedKey::may_reach_top(Pipeline& b, Val<SortInput*> input, Val<uint64_t> first_word,
                                       std::span<const SqlVal> keys) const {
  const Val<uint64_t> threshold = input[&SortInput::threshold].read();
  if (parts_.size() == 1 || parts_[1].kind == SortPart::Kind::kWord) return first_word <= threshold;

  const size_t key = texts_.front().first;
  const Val<Text*> last = input[&SortInput::threshold_text];
  const Var<bool> may_reach(b, first_word <= threshold, "may_reach_top");
  b.if_then(
      (first_word == threshold) & (last[&Text::data].read() != nullptr) & !keys[key].null(), [&] {
        const TextVal text = keys[key].text(b);
        const Val<int64_t> order = b.call(SQLC_RUNTIME_FN(sqlc_compare_text), text.data, text.size,
                                          last[&Text::data].read(), last[&Text::size].read());
        may_reach.set(keys_[key].descending ? order >= 0 : order <= 0);
      });
  return may_reach.get();
}

std::vector<SqlVal> NormalizedKey::store(Pipeline& b, Address row,
                                         std::span<const Val<uint64_t>> words,
                                         std::span<const SqlVal> keys) const {
  for (size_t i = 0; i < words.size(); ++i) words_[i].slot.in(row).store(words[i]);
  std::vector<SqlVal> kept(keys.begin(), keys.end());
  for (const auto& [key, offset] : texts_) {
    kept[key] = keys[key].lasting(b);
    kept[key].decoded(b).store(row + offset, sizeof(Text));
  }
  return kept;
}

}  // namespace sqlc::codegen
