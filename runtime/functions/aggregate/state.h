#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>

#include "runtime/functions/registry.h"

// Turns a plain struct into an aggregate. All zeros is its state for no rows, and it has:
//
//   void update(Call&, const Scalar* args);
//   void merge(Call&, const State& other);
//
// A member function that returns what a scalar function may gives the result.
namespace sqlc::functions {

template <typename State, auto Finish = &State::finish>
inline constexpr AggregateBody kAggregateBody = [] {
  static_assert(std::is_trivially_copyable_v<State> && alignof(State) <= 8);
  static constexpr auto kGuarded = [](Call& call, const auto& step) noexcept {
    try {
      return step();
    } catch (...) {
      keep_exception(call);
      return false;
    }
  };
  return AggregateBody{
      .state_bytes = sizeof(State),
      .update =
          [](Call& call, std::byte* state, const Scalar* args) noexcept {
            return kGuarded(call, [&] {
              reinterpret_cast<State*>(state)->update(call, args);
              return true;
            });
          },
      .merge =
          [](Call& call, std::byte* state, const std::byte* other) noexcept {
            return kGuarded(call, [&] {
              reinterpret_cast<State*>(state)->merge(call, *reinterpret_cast<const State*>(other));
              return true;
            });
          },
      .finish =
          [](Call& call, const std::byte* state, Scalar& result) noexcept {
            return kGuarded(call, [&] {
              return detail::write((reinterpret_cast<const State*>(state)->*Finish)(call), result);
            });
          }};
}();

template <typename State, auto Finish>
inline const NamedBody kNamedAggregate{typeid(BodyTag<State, Finish>),
                                       &kAggregateBody<State, Finish>};

// `forms` has those of its other forms that exist.
template <typename State, auto Finish = &State::finish>
constexpr AggregateFunction aggregate_function(std::string_view name,
                                               AggregateFunction forms = {}) {
  static_cast<void>(&kNamedAggregate<State, Finish>);
  forms.name = name;
  forms.kind = AggregateKind::kCalled;
  forms.body = &kAggregateBody<State, Finish>;
  return forms;
}

template <typename T>
T* allocate_array(Call& call, size_t count) {
  return reinterpret_cast<T*>(call.arena->allocate(count * sizeof(T), alignof(T)));
}

// A growing array that can be part of a state.
template <typename T>
class ArenaVector {
 public:
  std::span<T> items() const { return {data_, size_}; }
  size_t size() const { return size_; }
  void clear() { size_ = 0; }
  void truncate(size_t size) { size_ = size; }

  void append(Call& call, std::span<const T> more) {
    if (size_ + more.size() > capacity_) grow(call, size_ + more.size());
    std::ranges::copy(more, data_ + size_);
    size_ += more.size();
  }
  void push_back(Call& call, const T& item) {
    if (size_ == capacity_) grow(call, size_ + 1);
    data_[size_++] = item;
  }

 private:
  [[gnu::noinline]] void grow(Call& call, size_t needed) {
    const size_t capacity = std::max(needed, 2 * capacity_);
    T* larger = allocate_array<T>(call, capacity);
    std::ranges::copy(items(), larger);
    data_ = larger;
    capacity_ = capacity;
  }

  T* data_;
  size_t size_;
  size_t capacity_;
};

// Items in no order that can be part of a state. An arena frees nothing, so they never move.
template <typename T>
class ArenaBag {
 public:
  size_t size() const { return size_; }

  void add(Call& call, const T& item) {
    if (room_ == 0) grow(call, 1);
    last_->items[--room_] = item;
    ++size_;
  }

  void add_all(Call& call, const ArenaBag& other) {
    other.for_each_part([&](std::span<const T> items) {
      while (!items.empty()) {
        if (room_ == 0) grow(call, items.size());
        const size_t count = std::min(room_, items.size());
        room_ -= count;
        size_ += count;
        std::ranges::copy(items.first(count), last_->items.data() + room_);
        items = items.subspan(count);
      }
    });
  }

  void for_each_part(const auto& visit) const {
    for (const Part* part = last_; part != nullptr; part = part->earlier) {
      visit(std::span<const T>(part->items.subspan(part == last_ ? room_ : 0)));
    }
  }

 private:
  // It fills from its end.
  struct Part {
    const Part* earlier;
    std::span<T> items;
  };

  [[gnu::noinline]] void grow(Call& call, size_t wanted) {
    constexpr size_t kFewestItems = 2;
    constexpr size_t kMostItems = 8192;
    room_ = std::clamp(std::max(size_, wanted), kFewestItems, kMostItems);
    last_ = std::construct_at(allocate_array<Part>(call, 1), last_,
                              std::span(allocate_array<T>(call, room_), room_));
  }

  const Part* last_;
  size_t room_;
  size_t size_;
};

// A hash table that can be part of a state. A Slot has a `hash`, whose high bits must be good, and
// an `is_used()` that is false while it is all zeros.
template <typename Slot>
class ArenaTable {
 public:
  auto used_slots() const {
    return std::span(slots_, capacity_) | std::views::filter(&Slot::is_used);
  }
  size_t size() const { return size_; }

  // Adding another table's slots, in their order, would crowd a table that is still too small.
  void reserve(Call& call, size_t size) {
    if (2 * size > capacity_) grow(call, std::bit_ceil(2 * size));
  }

  // The slot with this hash that `matches`, or else an unused one, which the caller must fill.
  Slot& find_or_add(Call& call, uint64_t hash, const auto& matches) {
    reserve(call, size_ + 1);
    Slot& slot = find(hash, matches);
    if (!slot.is_used()) ++size_;
    return slot;
  }

 private:
  Slot& find(uint64_t hash, const auto& matches) const {
    for (size_t index = hash >> 32U;; ++index) {
      Slot& slot = slots_[index & (capacity_ - 1)];
      if (!slot.is_used() || (slot.hash == hash && matches(slot))) return slot;
    }
  }

  [[gnu::noinline]] void grow(Call& call, size_t capacity) {
    auto earlier = used_slots();
    slots_ = allocate_array<Slot>(call, capacity);
    capacity_ = capacity;
    std::uninitialized_value_construct_n(slots_, capacity);
    for (const Slot& slot : earlier) find(slot.hash, [](const Slot&) { return false; }) = slot;
  }

  Slot* slots_;
  size_t size_;
  size_t capacity_;  // A power of two.
};

}  // namespace sqlc::functions
