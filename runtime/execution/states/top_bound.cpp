#include "runtime/execution/states/top_bound.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

#include "runtime/execution/execution.h"
#include "runtime/storage/bounded_part.h"
#include "runtime/types/real_order.h"

namespace sqlc {

TopBound::TopBound(const ScanSpec& scan, Execution& execution)
    : key_(scan.top_key.value()),
      type_(scan.table->schema()[scan.columns[key_.column]].type),
      execution_(execution),
      morsel_rows_(execution.worker_count()),
      top_keys_(execution.worker_count()) {}

std::vector<TopBound::RankedPart> TopBound::rank_parts(TableStream& stream) const {
  std::vector<RankedPart> parts;
  if (type_.is_text()) return parts;
  while (std::unique_ptr<PartReader> reader = stream.next_part()) {
    const auto* bounded = dynamic_cast<const BoundedPart*>(reader.get());
    const auto bounds = bounded != nullptr ? bounded->bounds(key_.column) : std::nullopt;
    parts.push_back({std::move(reader)});
    if (!bounds) break;
    parts.back().may_have_nans = bounds->may_have_nans;
    // Old writers let one NaN spoil both bounds.
    if (type_.is_real() && std::isnan(bounds->min.real)) continue;
    if (!bounds->may_have_nulls || !key_.nulls_first)
      parts.back().rank = best_rank(bounds->min, bounds->max);
  }
  std::ranges::stable_sort(parts, {}, &RankedPart::rank);
  return parts;
}

bool TopBound::excludes(const RankedPart& part, Worker& worker) {
  // Where a NaN may hide, the other columns are still spared, now that the bound is tight.
  if (part.may_have_nans && key_.descending) return false;
  const std::optional<Int128> rank = rank_of_top(worker);
  return rank && (part.rank > rank || (part.rank == rank && key_.is_only_key));
}

void TopBound::tighten(RowSelector& kernels, Worker& worker) const {
  const TopKey last = top_rows(worker).last_key;
  if (last.null) return;
  if (type_.is_real()) {
    using Limits = std::numeric_limits<double>;
    RealInRange range{key_.column, -Limits::infinity(), Limits::quiet_NaN()};
    (key_.descending ? range.min : range.max) = std::bit_cast<double>(last.bits);
    return kernels.set_bound(range, key_.nulls_first);
  }
  const Int128 step = key_.is_only_key ? 1 : 0;
  const Range words = Range::of_width(sizeof last.bits);
  const Range range = key_.descending ? Range{last.bits + step, words.max + step}
                                      : Range{words.min - step, last.bits - step};
  kernels.set_bound(IntegerInRange{key_.column, range}, key_.nulls_first);
}

uint64_t TopBound::next_morsel_rows(Worker& worker) {
  constexpr uint64_t kFirstRows = 512;
  uint64_t& rows = morsel_rows_.get(worker, [] { return kFirstRows / 2; });
  return rows = std::min<uint64_t>(2 * rows, execution_.morsel_rows());
}

const SortInput& TopBound::top_rows(Worker& worker) const {
  return *static_cast<SortInput*>(execution_.state(key_.sort).view(worker));
}

Int128 TopBound::best_rank(const Scalar& min, const Scalar& max) const {
  if (!type_.is_real()) return best_rank({min.integer, max.integer});
  return best_rank({ordered_word(min.real + 0.0), ordered_word(max.real + 0.0)});
}

Int128 TopBound::rank_of(TopKey key) const {
  const Scalar value = type_.is_real() ? Scalar::of_real(std::bit_cast<double>(key.bits))
                                       : Scalar::of_integer(key.bits);
  return best_rank(value, value);
}

// A rank that enough rows have reached. It counts those of all workers, since each would otherwise
// read as many parts as all need together.
std::optional<Int128> TopBound::rank_of_top(Worker& worker) {
  const SortInput& own = top_rows(worker);
  if (own.last_key.null) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  top_keys_[worker.index] = own.top_keys;
  std::vector<Int128> ranks;
  for (const TopKey key : top_keys_ | std::views::join) {
    if (!key.null) ranks.push_back(rank_of(key));
  }
  if (own.top_keys.empty() || ranks.size() < own.top_keys.size()) return rank_of(own.last_key);
  const auto last = ranks.begin() + (std::ssize(own.top_keys) - 1);
  std::ranges::nth_element(ranks, last);
  return *last;
}

}  // namespace sqlc
