#include "runtime/functions/aggregate/sliding.h"

#include <functional>

#include "runtime/functions/aggregate/percentile.h"
#include "runtime/types/partition_hash.h"

namespace sqlc::functions {
namespace {

// The greatest item is on top. A removed item waits in a second heap until it gets there.
template <typename T>
class Heap {
 public:
  size_t size() const { return items_.size() - removed_.size(); }
  const T& top() const { return items_.items().front(); }

  void add(Call& call, const T& item) { push(call, items_, item); }

  // It must be there.
  void remove(Call& call, const T& item) {
    push(call, removed_, item);
    while (removed_.size() > 0 && !(removed_.items().front() < top())) {
      pop(items_);
      pop(removed_);
    }
    if (removed_.size() > kFewRemoved + size()) purge();
  }

 private:
  static constexpr size_t kFewRemoved = 64;

  static void push(Call& call, ArenaVector<T>& heap, const T& item) {
    heap.push_back(call, item);
    std::ranges::push_heap(heap.items(), std::less<>());
  }
  static void pop(ArenaVector<T>& heap) {
    std::ranges::pop_heap(heap.items(), std::less<>());
    heap.truncate(heap.size() - 1);
  }

  void purge() {
    std::ranges::sort(items_.items(), std::less<>());
    std::ranges::sort(removed_.items(), std::less<>());
    size_t kept = 0;
    std::span<const T> unmet = removed_.items();
    for (const T& item : items_.items()) {
      if (unmet.empty() || item < unmet.front()) {
        items_.items()[kept++] = item;
      } else {
        unmet = unmet.subspan(1);
      }
    }
    items_.truncate(kept);
    removed_.clear();
    std::ranges::make_heap(items_.items(), std::less<>());
  }

  ArenaVector<T> items_;
  ArenaVector<T> removed_;
};

// Words in two heaps that meet at the rank last asked for, which moves little from row to row.
class SplitWords {
 public:
  size_t size() const { return low_.size() + high_.size(); }

  void add(Call& call, int64_t word) {
    if (is_low(word)) return low_.add(call, word);
    high_.add(call, ~word);
  }
  void remove(Call& call, int64_t word) {
    if (is_low(word)) return low_.remove(call, word);
    high_.remove(call, ~word);
  }

  std::pair<int64_t, int64_t> neighbours(Call& call, size_t rank) const {
    const auto move_top = [&](Heap<int64_t>& from, Heap<int64_t>& to) {
      const int64_t word = from.top();
      from.remove(call, word);
      to.add(call, ~word);
    };
    while (low_.size() > rank + 1) move_top(low_, high_);
    while (low_.size() < rank + 1) move_top(high_, low_);
    return {low_.top(), high_.size() > 0 ? ~high_.top() : low_.top()};
  }

 private:
  bool is_low(int64_t word) const { return low_.size() > 0 && word <= low_.top(); }

  mutable Heap<int64_t> low_;
  mutable Heap<int64_t> high_;  // Inverted, so that the least is on top.
};

// How often each value occurs. One that has gone keeps its slot.
template <typename T>
struct Counts {
  struct Slot {
    uint64_t hash;
    int64_t count;
    bool used;
    T value;

    bool is_used() const { return used; }
  };

  ArenaTable<Slot> slots;

  Slot& slot_of(Call& call, uint64_t hash, T value) {
    Slot& slot = slots.find_or_add(call, hash, [&](const Slot& other) {
      return !precedes(other.value, value) && !precedes(value, other.value);
    });
    if (slot.used) return slot;
    if constexpr (std::same_as<T, std::string_view>) value = call.arena->copy(value);
    return slot = {hash, 0, true, value};
  }
  Slot& slot_of(Call& call, const Scalar& x) {
    return slot_of(call, hash_word(key_word(call.site->arg_types[0].storage(), x)), held<T>(x));
  }
};

template <typename T>
struct DistinctCount {
  Counts<T> counts;
  int64_t distinct;

  void update(Call& call, const Scalar* args) {
    if (!args[0].null) distinct += counts.slot_of(call, args[0]).count++ == 0;
  }
  void remove(Call& call, const Scalar* args) {
    if (!args[0].null) distinct -= --counts.slot_of(call, args[0]).count == 0;
  }
  void merge(Call& call, const DistinctCount& other) {
    counts.slots.reserve(call, counts.slots.size() + other.counts.slots.size());
    for (const auto& theirs : other.counts.slots.used_slots())
      distinct += counts.slot_of(call, theirs.hash, theirs.value).count++ == 0;
  }
  int64_t finish(Call& /*call*/) const { return distinct; }
};

template <typename T>
struct RankedMode {
  struct Candidate {
    int64_t count;
    T value;

    bool operator<(const Candidate& other) const {
      return count != other.count ? count < other.count : precedes(other.value, value);
    }
  };

  Counts<T> counts;
  Heap<Candidate> candidates;

  void update(Call& call, const Scalar* args) { change(call, args[0], 1); }
  void remove(Call& call, const Scalar* args) { change(call, args[0], -1); }
  void change(Call& call, const Scalar& x, int64_t by) {
    if (x.null) return;
    auto& slot = counts.slot_of(call, x);
    if (slot.count > 0) candidates.remove(call, {slot.count, slot.value});
    slot.count += by;
    if (slot.count > 0) candidates.add(call, {slot.count, slot.value});
  }
  std::optional<T> finish(Call& /*call*/) const {
    return candidates.size() > 0 ? std::optional(candidates.top().value) : std::nullopt;
  }
};

template <typename State>
struct Sliding : State {
  void update(Call& call, const Scalar* args) {
    const bool leaves_frame = args[call.site->arg_types.size() - 1].integer != 0;
    if (leaves_frame) return State::remove(call, args);
    State::update(call, args);
  }
  void merge(Call& /*call*/, const Sliding& /*other*/) { std::unreachable(); }
};

template <typename State, auto Finish = &State::finish>
constexpr AggregateFunction kSliding = aggregate_function<Sliding<State>, Finish>("sliding");

using RankedPercentile = Percentile<SplitWords>;

const AggregateFunction& sliding_distinct_count(Type type) {
  return *with_holder_of(type, []<typename T>(T) { return &kSliding<DistinctCount<T>>; });
}

}  // namespace

const AggregateFunction& sliding_continuous_percentile(Type /*type*/) {
  return kSliding<RankedPercentile, &RankedPercentile::continuous>;
}

const AggregateFunction& sliding_discrete_percentile(Type /*type*/) {
  return kSliding<RankedPercentile, &RankedPercentile::discrete>;
}

const AggregateFunction& sliding_mode(Type type) {
  return *with_holder_of(type, []<typename T>(T) { return &kSliding<RankedMode<T>>; });
}

const AggregateFunction& distinct_count(Type type) {
  return *with_holder_of(type, []<typename T>(T) {
    static constexpr auto kFunction =
        aggregate_function<DistinctCount<T>>("count_distinct", {.sliding = sliding_distinct_count});
    return &kFunction;
  });
}

}  // namespace sqlc::functions
