#include "runtime/io/pruning.h"

#include <algorithm>
#include <cmath>

#include "runtime/base/overloaded.h"
#include "runtime/storage/arrays.h"

namespace sqlc {
namespace {

bool may_hold_member(const IntegerInSet& set, Range values) {
  const Int128 last = std::min(values.max - set.min, (Int128{set.bits.size()} * 64) - 1);
  for (Int128 bit = std::max<Int128>(values.min - set.min, 0); bit <= last; ++bit) {
    if (test_bit(set.bits.data(), static_cast<uint64_t>(bit))) return true;
  }
  return false;
}

bool may_match(const TextPattern& pattern, std::string_view min, std::string_view max) {
  const std::string_view prefix = pattern.pieces.front();
  const bool exact = pattern.pieces.size() == 1;
  if (pattern.negated) return !exact || min != prefix || max != prefix;
  return (exact ? min : min.substr(0, prefix.size())) <= prefix && prefix <= max;
}

}  // namespace

bool may_pass(const ScanPredicate& predicate, const ValueBounds& bounds) {
  if (const auto* any = std::get_if<AnyOf>(&predicate)) {
    return std::ranges::any_of(any->alternatives, [&](const std::vector<ScanPredicate>& parts) {
      return std::ranges::all_of(parts, [&](const auto& part) { return may_pass(part, bounds); });
    });
  }
  if (const auto* test = std::get_if<NullTest>(&predicate); test != nullptr && test->is_null) {
    return bounds.may_have_nulls;
  }
  if (!bounds.may_have_values) return false;
  if (bounds.min.is_null() || bounds.max.is_null()) return true;
  const auto integers = [&] { return Range{bounds.min.as_integer(), bounds.max.as_integer()}; };
  return std::visit(
      Overloaded{
          [&](const IntegerInRange& test) {
            if (test.negated) return !test.range.contains(integers());
            return test.range.min <= integers().max && integers().min <= test.range.max;
          },
          [&](const IntegerInSet& test) { return may_hold_member(test, integers()); },
          [&](const RealInRange& test) {
            // A NaN as a bound excludes nothing.
            return (std::isnan(test.max) && bounds.may_have_nans) ||
                   !(bounds.max.as_real() < test.min || bounds.min.as_real() > test.max);
          },
          [&](const TextPattern& test) {
            return may_match(test, bounds.min.as_text(), bounds.max.as_text());
          },
          [&](const TextInRange& test) {
            return test.min <= bounds.max.as_text() &&
                   (!test.end || bounds.min.as_text() < *test.end);
          },
          [](const auto&) { return true; },
      },
      predicate);
}

}  // namespace sqlc
