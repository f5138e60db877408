// Aggregates that keep one row, some bits, or a sketch.

#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/terms.h"
#include "runtime/functions/aggregate/state.h"
#include "runtime/functions/typed.h"
#include "runtime/types/hash.h"
#include "runtime/types/partition_hash.h"

namespace sqlc::functions {
namespace {

using enum TypeId;

// A copy of one value, or NULL. It is packed, so that many groups fit the cache.
template <typename T>
class Kept {
 public:
  std::optional<T> get() const {
    return present_ ? std::optional(std::bit_cast<T>(bytes_)) : std::nullopt;
  }
  std::optional<T> result(Call& /*call*/) const { return get(); }

  void set(Call& /*call*/, std::optional<T> value) {
    present_ = value.has_value();
    bytes_ = std::bit_cast<Bytes>(value.value_or(0));
  }

 private:
  using Bytes = std::array<std::byte, sizeof(T)>;

  Bytes bytes_;
  bool present_;
};

// A new text reuses the room of the old.
template <>
class Kept<std::string_view> {
 public:
  std::optional<std::string_view> get() const {
    return present_ ? std::optional(std::string_view(text_.items())) : std::nullopt;
  }
  // A window goes on updating the state, so a result must not point into it.
  std::optional<std::string_view> result(Call& call) const {
    return get().transform([&](std::string_view text) { return call.arena->copy(text); });
  }

  void set(Call& call, std::optional<std::string_view> value) {
    present_ = value.has_value();
    text_.clear();
    if (value) text_.append(call, *value);
  }

 private:
  ArenaVector<char> text_;
  bool present_;
};

template <typename T>
std::optional<T> held_or_null(const Scalar& scalar) {
  return scalar.null ? std::nullopt : std::optional(held<T>(scalar));
}

// Of (x, ignore NULLs).
template <bool Last, typename T>
struct Arrival {
  Kept<T> value;
  bool any;

  void offer(Call& call, std::optional<T> candidate) {
    if (Last || !any) value.set(call, candidate);
    any = true;
  }
  void update(Call& call, const Scalar* args) {
    if (args[1].integer == 0 || !args[0].null) offer(call, held_or_null<T>(args[0]));
  }
  void merge(Call& call, const Arrival& other) {
    if (other.any) offer(call, other.value.get());
  }
  std::optional<T> finish(Call& call) const { return value.result(call); }
};

template <bool Last>
ExprPtr bind_arrival(const Invocation& in) {
  const bool ignore_nulls = in.args.size() > 1 && in.constant(1, kBoolean).as_integer() != 0;
  return with_holder_of(in.type(0), [&]<typename T>(T) {
    static constexpr auto kArrival = aggregate_function<Arrival<Last, T>>(Last ? "last" : "first");
    return in.aggregate(kArrival, in.type(0),
                        {in.args[0], in.literal(Value::boolean(ignore_nulls))});
  });
}

// Of (x, key).
template <bool Greatest, typename T, typename Key>
struct ExtremeBy {
  Kept<Key> key;
  Kept<T> value;

  // Takes a key unless the one that it has is better.
  bool takes(Call& call, std::optional<Key> other) {
    const std::optional<Key> best = key.get();
    if (!other || (best && (Greatest ? precedes(*other, *best) : precedes(*best, *other))))
      return false;
    key.set(call, other);
    return true;
  }
  void update(Call& call, const Scalar* args) {
    if (takes(call, held_or_null<Key>(args[1]))) value.set(call, held_or_null<T>(args[0]));
  }
  void merge(Call& call, const ExtremeBy& other) {
    if (takes(call, other.key.get())) value.set(call, other.value.get());
  }
  std::optional<T> finish(Call& call) const { return value.result(call); }
};

template <bool Greatest>
ExprPtr bind_extreme_by(const Invocation& in) {
  return with_holder_of(in.type(0), [&]<typename T>(T) {
    return with_holder_of(in.type(1), [&]<typename Key>(Key) {
      static constexpr auto kExtremeBy =
          aggregate_function<ExtremeBy<Greatest, T, Key>>(Greatest ? "max_by" : "min_by");
      return in.aggregate(kExtremeBy, in.type(0), in.args);
    });
  });
}

template <typename Operation>
Of<int64_t> combine_bits(Of<int64_t> a, Of<int64_t> b) {
  return Operation{}(a, b);
}

template <typename Operation>
constexpr AggregateFunction bits_function(std::string_view name) {
  static constexpr ScalarFunction kCombine = scalar_function<combine_bits<Operation>>("");
  return {.name = name, .kind = AggregateKind::kCalled, .combine = &kCombine};
}

constexpr auto kBitAnd = bits_function<std::bit_and<>>("bit_and");
constexpr auto kBitOr = bits_function<std::bit_or<>>("bit_or");
constexpr auto kBitXor = bits_function<std::bit_xor<>>("bit_xor");

template <const AggregateFunction& Function>
ExprPtr bind_bits(const Invocation& in) {
  const ExprPtr x = in.integer(0);
  return in.aggregate(Function, x->type, {x});
}

uint64_t hash_of(Type type, const Scalar& value) {
  uint64_t word = 0;
  if (type.is_text()) {
    word = hash_text(value.text.data, value.text.size);
  } else if (type.is_real()) {
    word = std::bit_cast<uint64_t>(std::isnan(value.real) ? NAN : value.real + 0.0);
  } else {
    word = static_cast<uint64_t>(value.integer) +
           hash_word(static_cast<uint64_t>(value.integer >> 64U));
  }
  // One round leaves the bits of consecutive integers too regular for a sketch.
  word = hash_word(word);
  return hash_word(word ^ word >> 29U);
}

// Lists the hashes while they are few, and then becomes a HyperLogLog sketch.
class DistinctCount {
 public:
  static constexpr double kStandardError = 0.0082;

  void update(Call& call, const Scalar* args) {
    if (!args[0].null) add(call, hash_of(call.site->arg_types[0], args[0]));
  }

  void merge(Call& call, const DistinctCount& other) {
    if (registers_ == nullptr)
      hashes_.reserve(call, std::min(hashes_.size() + other.hashes_.size(), kMostListed));
    for (const Listed listed : other.hashes_.used_slots()) add(call, listed.hash);
    if (other.registers_ == nullptr) return;
    if (registers_ == nullptr) start_sketch(call);
    for (size_t i = 0; i < kRegisters; ++i)
      registers_[i] = std::max(registers_[i], other.registers_[i]);
  }

  // Ertl's estimator, whose series for the empty registers removes the bias of small counts.
  int64_t finish(Call& /*call*/) const {
    if (registers_ == nullptr) return static_cast<int64_t>(hashes_.size());
    std::array<uint32_t, 64> with_rank{};
    for (const uint8_t rank : std::span(registers_, kRegisters)) ++with_rank[rank];
    double sum = 0;
    for (const uint32_t count : std::views::reverse(with_rank))
      sum = sum / 2 + count / double{kRegisters};
    double empty = with_rank[0] / double{kRegisters};
    for (double weight = 1; empty > 1e-20; weight *= 2) {
      empty *= empty;
      sum += weight * empty;
    }
    return std::llround(kRegisters / (2 * std::numbers::ln2 * sum));
  }

 private:
  struct Listed {
    uint64_t hash;
    bool is_used() const { return hash != 0; }
  };

  static constexpr unsigned kIndexBits = 14;
  static constexpr size_t kRegisters = size_t{1} << kIndexBits;
  static constexpr size_t kMostListed = 1'024;

  void add(Call& call, uint64_t hash) {
    if (registers_ != nullptr) {
      mark(hash);
      return;
    }
    hash |= 1U;  // Zero marks a free slot.
    hashes_.find_or_add(call, hash, [](Listed) { return true; }).hash = hash;
    if (hashes_.size() > kMostListed) start_sketch(call);
  }

  void mark(uint64_t hash) {
    uint8_t& rank = registers_[hash >> (64 - kIndexBits)];
    rank = std::max<uint8_t>(rank, std::countl_zero(hash << kIndexBits | kRegisters >> 1U) + 1);
  }

  void start_sketch(Call& call) {
    registers_ = reinterpret_cast<uint8_t*>(call.arena->allocate(kRegisters));
    std::fill_n(registers_, kRegisters, 0);
    for (const Listed listed : hashes_.used_slots()) mark(listed.hash);
    hashes_ = {};
  }

  ArenaTable<Listed> hashes_;
  uint8_t* registers_;
};

ExprPtr bind_approx_count_distinct(const Invocation& in) {
  static constexpr auto kDistinct = aggregate_function<DistinctCount>("approx_count_distinct");
  if (in.args.size() > 1 && !(in.constant(1, kDouble).as_real() >= DistinctCount::kStandardError)) {
    throw Diagnostic(ErrorKind::kUnsupported, in.span, "an error below {} is not supported",
                     DistinctCount::kStandardError)
        .advise("count(DISTINCT x) is exact");
  }
  return in.aggregate(kDistinct, kBigInt, {in.args[0]});
}

}  // namespace

void add_summary_aggregates(Registry& functions) {
  functions.add({"first", "first_value"}, "x[, ignore_nulls]",
                "The value of the first row to arrive. Only a window fixes which that is.",
                bind_arrival<false>);
  functions.add({"last", "last_value"}, "x[, ignore_nulls]", "The value of the last row to arrive.",
                bind_arrival<true>);
  functions.add({"max_by"}, "x, key", "`x` in a row with the greatest key.", bind_extreme_by<true>);
  functions.add({"min_by"}, "x, key", "`x` in a row with the least key.", bind_extreme_by<false>);
  functions.add({"bit_and"}, "x", "The bitwise and.", bind_bits<kBitAnd>);
  functions.add({"bit_or"}, "x", "The bitwise or.", bind_bits<kBitOr>);
  functions.add({"bit_xor"}, "x", "The bitwise exclusive or.", bind_bits<kBitXor>);
  functions.add(
      {"approx_count_distinct"}, "x[, error]",
      "The number of distinct values: exact up to 1,024, and then with a standard error of 0.82%.",
      bind_approx_count_distinct);
}

}  // namespace sqlc::functions
