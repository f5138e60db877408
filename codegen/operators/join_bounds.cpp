#include "codegen/operators/join_bounds.h"

#include <utility>

#include "codegen/rows/keys.h"
#include "codegen/values/comparison.h"
#include "runtime/execution/support.h"

namespace sqlc::codegen {
namespace {

using Index = JoinTable::Index;

// Orders as the value does, though texts that start alike are equal.
Val<uint64_t> ordered_word(Pipeline& b, const SqlVal& value) {
  if (value.type().is_real()) return ordered_bits(value.real());
  if (!value.type().is_text()) return value.integer<uint64_t>() ^ (uint64_t{1} << 63U);
  const TextVal text = value.text(b);
  return b.call(SQLC_RUNTIME_FN(sqlc_text_prefix), text.data, text.size);
}

// Compares two such words, and asks about the whole texts if that does not decide.
Val<bool> is_below(Pipeline& b, Val<uint64_t> word, Val<uint64_t> limit, bool is_text,
                   absl::FunctionRef<Val<bool>()> by_text) {
  if (!is_text) return word < limit;
  const Var<bool> below(b, word < limit, "below");
  b.if_then(word == limit, [&] { below.set(by_text()); });
  return below.get();
}

// The first index that fails a test, which all before it pass.
Index partition_point(Pipeline& b, JoinTable::Candidates rows,
                      absl::FunctionRef<Val<bool>(Index)> passes) {
  const Var<uint64_t> low(b, rows.first, "low");
  const Var<uint64_t> high(b, rows.last, "high");
  b.loop("search", [&](Label found) {
    b.jump_if(low.get() == high.get(), found);
    const Index middle = (low.get() + high.get()) >> 1;
    const Val<bool> passed = passes(middle);
    low.set(select(passed, middle + 1, low.get()));
    high.set(select(passed, high.get(), middle));
  });
  return low.get();
}

}  // namespace

JoinBounds::JoinBounds(const physical::Join& join, const Node& build, RowLayout& layout,
                       Locate locate)
    : join_(join),
      locate_(std::move(locate)),
      lower_{(join.lower_bound ? join.lower_bound : join.upper_bound).value()},
      upper_{join.upper_bound.value_or(lower_.bound)} {
  layout.add_bytes(sizeof(RangeHead) - sizeof(RangeHead::word));
  const auto is_text = [&](const End& end) {
    return build.facts.at(end.bound.build).type.is_text();
  };
  if (!is_text(lower_) && !is_text(upper_)) return;
  for (End* end : {&lower_, &upper_}) {
    const StoredValue text = layout.add({.type = TypeId::kString, .nullable = false});
    if (is_text(*end)) end->text = text;
  }
}

Val<bool> JoinBounds::can_match(Pipeline& b, const Row& row,
                                ColumnId physical::JoinKey::* side) const {
  Val<bool> null = b.constant(false);
  for (const auto& bound : {join_.lower_bound, join_.upper_bound}) {
    if (bound) null = null | row.get(b, (*bound).*side).null();
  }
  return !null;
}

void JoinBounds::store(Pipeline& b, Address stored, const Row& build) const {
  const auto word = [&](const End& end) {
    const SqlVal value = build.get(b, end.bound.build);
    if (end.text) end.text->store(b, stored, value);
    return ordered_word(b, value);
  };
  const auto range = stored.as<RangeHead*>();
  range[&RangeHead::inverted_lower].store(word(lower_) ^ ~uint64_t{0});
  range[&RangeHead::upper].store(word(upper_));
  range[&RangeHead::skip].store(1);
  range[&RangeHead::lower_is_text].store(lower_.text.has_value());
  range[&RangeHead::upper_is_text].store(upper_.text.has_value());
}

JoinTable::Candidates JoinBounds::narrow(Pipeline& b, const Row& probe, Val<uint64_t> word,
                                         JoinTable::Candidates bucket) const {
  if (!join_.lower_bound && join_.keys.empty()) return bucket;
  const Var<uint64_t> first(b, bucket.first, "first_in_range");
  const Var<uint64_t> last(b, bucket.last, "last_in_range");
  b.if_then(bucket.last - bucket.first > RangeHead::kMostUnsorted, [&] {
    const Val<uint64_t> inverted =
        join_.lower_bound ? ordered_word(b, probe.get(b, join_.lower_bound->probe)) ^ ~uint64_t{0}
                          : b.constant<uint64_t>(0);
    const auto word_of = [&](Index row) { return head(b, row)[&RangeHead::word].load(); };
    first.set(partition_point(b, bucket, [&](Index row) {
      const Val<bool> too_high =
          is_below(b, head(b, row)[&RangeHead::inverted_lower].load(), inverted,
                   join_.lower_bound && lower_.text, [&] {
                     return is_less(b, probe.get(b, lower_.bound.probe),
                                    lower_.text.value().load(locate_(b, row)));
                   });
      if (join_.keys.empty()) return too_high;
      return (word_of(row) < word) | ((word_of(row) == word) & too_high);
    }));
    if (join_.keys.empty()) return;
    b.if_then(word_of(bucket.last - 1) != word, [&] {
      last.set(partition_point(b, {first.get(), bucket.last},
                               [&](Index row) { return word_of(row) == word; }));
    });
  });
  return {first.get(), last.get()};
}

Index JoinBounds::skip_misses(Pipeline& b, const Row& probe, JoinTable::Candidates rest) const {
  if (!join_.upper_bound) return rest.first;
  const Val<uint64_t> least = ordered_word(b, probe.get(b, join_.upper_bound->probe));
  const Var<uint64_t> row(b, rest.first, "in_range");
  b.loop("skip_misses", [&](Label found) {
    b.jump_if(row.get() >= rest.last, found);
    const Val<RangeHead*> range = head(b, row.get());
    const Val<bool> too_low =
        is_below(b, range[&RangeHead::upper].load(), least, upper_.text.has_value(), [&] {
          return is_less(b, upper_.text.value().load(locate_(b, row.get())),
                         probe.get(b, upper_.bound.probe));
        });
    b.jump_if(!too_low, found);
    row.set(row.get() + range[&RangeHead::skip].load().as<uint64_t>());
  });
  return select(row.get() < rest.last, row.get(), rest.last);
}

}  // namespace sqlc::codegen
