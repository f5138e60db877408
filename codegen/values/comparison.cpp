#include "codegen/values/comparison.h"

#include <algorithm>
#include <vector>

#include "runtime/execution/support.h"

namespace sqlc::codegen {
namespace {

constexpr size_t kLongestInlineList = 8;
constexpr UInt128 kMostListBits = 1 << 22;

template <typename Compare>
Val<bool> compare_integers(const SqlVal& left, const SqlVal& right, Compare compare) {
  if (left.is_wide() || right.is_wide()) {
    return compare(left.integer<Int128>(), right.integer<Int128>());
  }
  return compare(left.integer(), right.integer());
}

const StringHeap* common_heap(const SqlVal& left, const SqlVal& right) {
  return left.facts().strings == right.facts().strings ? left.facts().strings.get() : nullptr;
}

Val<bool> is_nan(Val<double> value) { return value != Val(value); }

Val<bool> texts_equal(Pipeline& b, TextVal left, TextVal right) {
  const Var<bool> equal(b, left.size == right.size, "same_text");
  // A NULL's text has no address, and even a masked vector load from there takes long.
  b.if_then(equal.get() & (right.size != 0), [&] {
    equal.set(Val<bool>(b, b.bytes_equal(left.data.raw(), right.data.raw(), right.size.raw())));
  });
  return equal.get();
}

Val<bool> is_in_bitmap(Pipeline& b, const SqlVal& value, const InList& list, Range range) {
  const auto words = std::make_shared<std::vector<uint64_t>>(range.extent() / 64 + 1);
  for (const Value& item : list.values) {
    const auto bit = static_cast<uint64_t>(item.as_integer() - range.min);
    (*words)[bit / 64] |= uint64_t{1} << (bit % 64);
  }
  const Val<bool> within = is_within(value, range) & !value.null();
  const Val<uint64_t> bit = select(!within, 0, value.integer<uint64_t>() - range.min);
  return within &
         test_bit(word_of_bit(b.data(words->data(), words->size(), words), bit).read(), bit);
}

Val<bool> is_listed(Pipeline& b, const SqlVal& value, const std::shared_ptr<const InList>& list) {
  const std::vector<Value>& items = list->values;
  if (items.size() <= kLongestInlineList) {
    Val<bool> found = b.constant(false);
    for (const Value& item : items) found = found | is_equal(b, value, SqlVal::literal(b, item));
    return found;
  }
  if (value.facts().is_integral()) {
    const Range range{items.front().as_integer(), items.back().as_integer()};
    if (range.extent() < kMostListBits) return is_in_bitmap(b, value, *list, range);
  }
  const Val<Scalar*> scalar(b, b.at_entry([&] { return b.stack_bytes(sizeof(Scalar)); }));
  store_scalar(b, scalar, value);
  const auto index = std::make_shared<const std::vector<uint32_t>>(index_list(*list));
  return b.call(SQLC_RUNTIME_FN(sqlc_list_contains),
                b.view<const InList>(b.query.add_state(ConstantSpec{list})),
                b.data(index->data(), index->size(), index), index->size(),
                scalar.as<const Scalar*>());
}

}  // namespace

Val<bool> is_equal(Pipeline& b, const SqlVal& left, const SqlVal& right) {
  if (left.type().is_real()) {
    return (left.real() == right.real()) | (is_nan(left.real()) & is_nan(right.real()));
  }
  const StringHeap* heap = common_heap(left, right);
  if (left.type().is_text() && (heap == nullptr || !heap->distinct)) {
    return texts_equal(b, left.text(b), right.text(b));
  }
  return compare_integers(left, right, [](auto x, auto y) { return x == y; });
}

Val<bool> is_less(Pipeline& b, const SqlVal& left, const SqlVal& right) {
  if (left.type().is_real()) return !(right.real() <= left.real()) & !is_nan(left.real());
  const StringHeap* heap = common_heap(left, right);
  if (left.type().is_text() && (heap == nullptr || !heap->ordered)) {
    const TextVal x = left.text(b);
    const TextVal y = right.text(b);
    return b.call(SQLC_RUNTIME_FN(sqlc_compare_text), x.data, x.size, y.data, y.size) < 0;
  }
  return compare_integers(left, right, [](auto x, auto y) { return x < y; });
}

Val<bool> is_not_distinct(Pipeline& b, const SqlVal& left, const SqlVal& right) {
  return select(left.null() | right.null(), left.null() & right.null(), is_equal(b, left, right));
}

SqlVal compare(Pipeline& b, ExprKind comparison, const SqlVal& left, const SqlVal& right) {
  const Val<bool> null = left.null() | right.null();
  switch (comparison) {
    case ExprKind::kEqual:
      return SqlVal::of_boolean(is_equal(b, left, right), null);
    case ExprKind::kNotEqual:
      return SqlVal::of_boolean(!is_equal(b, left, right), null);
    case ExprKind::kLess:
      return SqlVal::of_boolean(is_less(b, left, right), null);
    case ExprKind::kGreaterEqual:
      return SqlVal::of_boolean(!is_less(b, left, right), null);
    case ExprKind::kNotDistinct:
      return SqlVal::of_boolean(is_not_distinct(b, left, right), b.constant(false));
    default:
      return compare(b, mirrored(comparison), right, left);
  }
}

SqlVal is_in_list(Pipeline& b, const SqlVal& value, const std::shared_ptr<const InList>& list) {
  const Val<bool> found = is_listed(b, value.decoded(b), list);
  return SqlVal::of_boolean(found, value.null() | (!found & list->has_null));
}

Val<bool> is_within(const SqlVal& value, Range range) {
  const Range known = value.facts().range;
  const Range possible{std::max(range.min, known.min), std::min(range.max, known.max)};
  if (possible == known || possible.min > possible.max) {
    return Val<bool>::constant(value.null().code(), possible == known);
  }
  if (value.is_wide()) return value.integer<UInt128>() - possible.min <= possible.extent();
  return value.integer<uint64_t>() - possible.min <= possible.extent();
}

}  // namespace sqlc::codegen
