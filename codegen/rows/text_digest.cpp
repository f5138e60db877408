#include "codegen/rows/text_digest.h"

#include "runtime/execution/support.h"
#include "runtime/types/hash.h"

namespace sqlc::codegen {
namespace {

constexpr uint64_t kWordBytes = 8;
constexpr uint64_t kPageBytes = 4096;

// Less than a word is loaded with its neighbours: those after it, or those before it where the
// page ends. They are shifted out.
std::pair<Val<uint64_t>, Val<uint64_t>> ends_of(Pipeline& b, TextVal text) {
  const auto word_at = [&](Val<uint64_t> offset) {
    return (text.data + offset).as<const uint64_t*>().load();
  };
  const Val<bool> is_word = text.size >= kWordBytes;
  const Val<uint64_t> missing = select(is_word, 0, b.constant(kWordBytes) - text.size);
  const Val<uint64_t> in_page = text.data.bit_cast<uint64_t>() & (kPageBytes - 1);
  const Var<uint64_t> first(b, 0, "first_bytes");
  const Var<uint64_t> last(b, 0, "last_bytes");
  b.block("read_text", [&](Label done) {
    b.if_then((in_page > kPageBytes - kWordBytes) & !is_word,
              [&] {
                first.set((word_at(text.size - kWordBytes) >> (missing * 8)) << (missing * 8));
                last.set(first.get());
                b.go_to(done);
              },
              Odds::kUnlikely);
    first.set(word_at(b.constant<uint64_t>(0)) << (missing * 8));
    last.set(word_at(text.size + missing - kWordBytes) << (missing * 8));
  });
  return {first.get(), last.get()};
}

}  // namespace

TextDigest::TextDigest(Pipeline& b, const SqlVal& key) : null_(key.null()), text_(key.text(b)) {
  text_.size = select(null_, 0, text_.size);
  const Var<uint64_t> first(b, 0, "digest");
  const Var<uint64_t> last(b, 0, "digest");
  b.block("digested", [&](Label done) {
    b.if_then(is_short(), [&] {
      const auto [head, tail] = ends_of(b, text_);
      first.set(head);
      last.set(tail);
      b.go_to(done);
    });
    b.jump_if(text_.size == 0, done);
    first.set(b.call(SQLC_RUNTIME_FN(sqlc_hash_text), text_.data, text_.size));
  });
  first_ = first.get();
  last_ = last.get();
}

Val<uint64_t> TextDigest::word() const {
  const Val<uint64_t> mixed = (first_ + text_.size) * kHashMultiplier;
  return ((mixed << 32) | (mixed >> 32)) ^ last_;
}

void TextDigest::store(const Slots& slots, Address row) const {
  slots.first.in(row).store(first_);
  slots.last.in(row).store(last_);
}

void TextDigest::check(Pipeline& b, const Slots& slots, Address row, const SqlVal& stored,
                       Label differs) const {
  const TextVal other = stored.text(b);
  const Val<uint64_t> difference = (slots.first.in(row).load() ^ first_) |
                                   (slots.last.in(row).load() ^ last_) |
                                   (select(stored.null(), 0, other.size) ^ text_.size);
  b.jump_if((difference != 0) | (stored.null() != null_), differs, Odds::kUnlikely);
  b.if_then(text_.size > 2 * kWordBytes, [&] {
    const Val<bool> equal(b, b.bytes_equal(text_.data.raw(), other.data.raw(), text_.size.raw()));
    b.jump_if(!equal, differs, Odds::kUnlikely);
  });
}

}  // namespace sqlc::codegen
