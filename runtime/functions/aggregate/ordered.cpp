// Aggregates that keep all their values, and put them in order at the end.

#include <hwy/contrib/sort/vqsort.h>

#include <bit>
#include <cmath>

#include <numeric>

#include "runtime/base/diagnostic.h"
#include "runtime/functions/aggregate/percentile.h"
#include "runtime/functions/aggregate/sliding.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/typed.h"
#include "runtime/types/partition_hash.h"
#include "runtime/types/real_order.h"

namespace sqlc::functions {
namespace {

using enum TypeId;

// A sort key is three arguments: its value, whether it descends, and whether NULLs come first.
constexpr size_t kKeyArguments = 3;

Scalar kept_argument(Call& call, const Scalar* args, size_t i) {
  if (args[i].null || !call.site->arg_types[i].is_text()) return args[i];
  return Scalar::of_text(call.arena->copy(args[i].text.view()));
}

// Working memory, which is charged to the budget unless it is little.
template <typename T>
class Scratch {
 public:
  explicit Scratch(size_t count)
      : buffer_(count > kFew ? Buffer(count * sizeof(T)) : Buffer()),
        items_(count > kFew ? buffer_.as<T>() : few_.data(), count) {}
  explicit Scratch(std::span<T> source) : Scratch(source.size()) {
    std::ranges::copy(source, items_.begin());
  }

  std::span<T> items() const { return items_; }

 private:
  static constexpr size_t kFew = 256;

  mutable std::array<T, kFew> few_;
  Buffer buffer_;
  std::span<T> items_;
};

struct UnsortedWords : ArenaBag<int64_t> {
  std::pair<int64_t, int64_t> neighbours(Call& /*call*/, size_t rank) const {
    const Scratch<int64_t> scratch(size());
    int64_t* next = scratch.items().data();
    for_each_part([&](std::span<const int64_t> part) { next = std::ranges::copy(part, next).out; });
    hwy::VQSelect(scratch.items().data(), size(), rank, hwy::SortAscending());
    const std::span<int64_t> rest = scratch.items().subspan(rank);
    return {rest[0], rest.size() > 1 ? std::ranges::min(rest.subspan(1)) : rest[0]};
  }
};

using NarrowPercentile = Percentile<UnsortedWords>;

// Of (x, fraction), for x of 16 bytes.
struct WidePercentile {
  ArenaVector<Int128> values;
  double fraction;

  void update(Call& call, const Scalar* args) {
    if (args[0].null) return;
    values.push_back(call, args[0].integer);
    fraction = args[1].real;
  }

  void merge(Call& call, const WidePercentile& other) {
    values.append(call, other.values.items());
    fraction = std::max(fraction, other.fraction);
  }

  Scalar finish(Call& /*call*/) const {
    if (values.size() == 0) return {};
    const Scratch<Int128> scratch(values.items());
    const auto wanted = scratch.items().subspan(discrete_rank(fraction, values.size())).begin();
    std::ranges::nth_element(scratch.items(), wanted);
    return Scalar::of_integer(*wanted);
  }
};

// Counts each value.
template <typename T>
struct Mode {
  struct Slot {
    uint64_t hash;
    uint64_t count;
    T value;

    bool is_used() const { return count != 0; }
  };

  ArenaTable<Slot> counts;

  void update(Call& call, const Scalar* args) {
    if (args[0].null) return;
    const T value = held<T>(args[0]);
    const uint64_t hash =
        hash_word(std::integral<T> ? held<uint64_t>(args[0])
                                   : key_word(call.site->result_type.storage(), args[0]));
    Slot& slot = slot_for(call, hash, value);
    if (!slot.is_used()) slot = {hash, 0, held<T>(kept_argument(call, args, 0))};
    ++slot.count;
  }

  void merge(Call& call, const Mode& other) {
    counts.reserve(call, counts.size() + other.counts.size());
    for (const Slot& theirs : other.counts.used_slots()) {
      Slot& slot = slot_for(call, theirs.hash, theirs.value);
      slot = {theirs.hash, slot.count + theirs.count, theirs.value};
    }
  }

  std::optional<T> finish(Call& /*call*/) const {
    Slot best{};
    for (const Slot& slot : counts.used_slots()) {
      if (slot.count > best.count || (slot.count == best.count && precedes(slot.value, best.value)))
        best = slot;
    }
    return best.is_used() ? std::optional(best.value) : std::nullopt;
  }

  // Words are equal if their hashes are.
  Slot& slot_for(Call& call, uint64_t hash, T value) {
    return counts.find_or_add(call, hash, [&](const Slot& slot) {
      return sizeof(T) == sizeof hash || slot.value == value;
    });
  }
};

// Of (x, count), with each x once.
template <typename T>
struct ModeOfCounts {
  int64_t count;
  std::array<std::byte, sizeof(T)> bytes;  // Of the value, which may need more alignment.

  bool is_beaten_by(int64_t other_count, T other) const {
    return other_count > count ||
           (other_count == count && precedes(other, std::bit_cast<T>(bytes)));
  }

  void update(Call& call, const Scalar* args) {
    if (args[0].null || !is_beaten_by(held<int64_t>(args[1]), held<T>(args[0]))) return;
    *this = {held<int64_t>(args[1]),
             std::bit_cast<decltype(bytes)>(held<T>(kept_argument(call, args, 0)))};
  }
  void merge(Call& /*call*/, const ModeOfCounts& other) {
    if (is_beaten_by(other.count, std::bit_cast<T>(other.bytes))) *this = other;
  }
  std::optional<T> finish(Call& /*call*/) const {
    return count > 0 ? std::optional(std::bit_cast<T>(bytes)) : std::nullopt;
  }
};

// Of (text, separator), in the order of arrival.
struct JoinedText {
  ArenaVector<char> bytes;  // Each text after a separator.
  size_t separator_size;
  bool any;

  void update(Call& call, const Scalar* args) {
    if (args[0].null) return;
    const std::string_view separator = args[1].null ? "" : args[1].text.view();
    bytes.append(call, separator);
    bytes.append(call, args[0].text.view());
    separator_size = separator.size();
    any = true;
  }

  void merge(Call& call, const JoinedText& other) {
    if (!other.any) return;
    bytes.append(call, other.bytes.items());
    separator_size = other.separator_size;
    any = true;
  }

  // Further rows only append, so the result may point into the state.
  std::optional<std::string_view> finish(Call& /*call*/) const {
    if (!any) return std::nullopt;
    const std::string_view text(bytes.items().subspan(separator_size));
    check_text_size(text.size());
    return text.empty() ? "" : text;
  }
};

// Of (text, separator, sort keys...).
struct TextList {
  static constexpr size_t kFirstKey = 2;

  ArenaVector<Scalar> constants;  // The arguments of some row.
  ArenaVector<Scalar> cells;      // The text and the key values of each row.

  void update(Call& call, const Scalar* args) {
    if (args[0].null) return;
    const size_t count = call.site->arg_types.size();
    for (size_t i = constants.size(); i < count; ++i)
      constants.push_back(call, kept_argument(call, args, i));
    cells.push_back(call, kept_argument(call, args, 0));
    for (size_t i = kFirstKey; i < count; i += kKeyArguments)
      cells.push_back(call, kept_argument(call, args, i));
  }

  void merge(Call& call, const TextList& other) {
    if (constants.size() == 0) constants = other.constants;
    cells.append(call, other.cells.items());
  }

  bool precedes(const Call& call, const Scalar* a, const Scalar* b) const {
    for (size_t i = kFirstKey; i < constants.size(); i += kKeyArguments) {
      const Scalar& x = *++a;
      const Scalar& y = *++b;
      if (x.null != y.null) return x.null == (constants.items()[i + 2].integer != 0);
      if (x.null) continue;
      const auto order = compare(call.site->arg_types[i].storage(), x, y);
      if (order != 0) return (order > 0) == (constants.items()[i + 1].integer != 0);
    }
    return a < b;
  }

  // Rows whose words differ are in the order of those.
  uint64_t leading_word(const Call& call, const Scalar& key) const {
    const Scalar* options = &constants.items()[kFirstKey + 1];
    if (key.null) return options[1].integer != 0 ? 0 : UINT64_MAX;
    const Type type = call.site->arg_types[kFirstKey];
    uint64_t word = 0;
    if (type.is_text()) {
      key.text.view().copy(reinterpret_cast<char*>(&word), sizeof word);
      word = std::byteswap(word);
    } else {
      word = INT64_MIN ^
             (type.is_real()
                  ? ordered_word(key.real + 0.0)
                  : static_cast<int64_t>(std::clamp<Int128>(key.integer, INT64_MIN, INT64_MAX)));
    }
    return options[0].integer != 0 ? ~word : word;
  }

  std::optional<std::string_view> finish(Call& call) const {
    if (cells.size() == 0) return std::nullopt;
    const size_t width = 1 + (constants.size() - kFirstKey) / kKeyArguments;
    const Scratch<hwy::K64V64> scratch(cells.size() / width);
    const std::span<hwy::K64V64> rows = scratch.items();
    const auto cells_of = [&](const hwy::K64V64& row) { return &cells.items()[row.value * width]; };
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i] = {.value = i, .key = leading_word(call, cells.items()[i * width + 1])};
    hwy::VQSort(rows.data(), rows.size(), hwy::SortAscending());
    for (const auto ties :
         std::views::chunk_by(rows, [](auto& a, auto& b) { return a.key == b.key; })) {
      std::ranges::sort(ties, [&](auto* a, auto* b) { return precedes(call, a, b); }, cells_of);
    }
    const Scalar& separator = constants.items()[1];
    TextBuilder builder(call);
    for (size_t i = 0; i < rows.size(); ++i) {
      constexpr size_t kAhead = 8;
      if (i + 2 * kAhead < rows.size()) {
        __builtin_prefetch(cells_of(rows[i + 2 * kAhead]));
        __builtin_prefetch(cells_of(rows[i + kAhead])->text.data);
      }
      if (i > 0 && !separator.null) builder.append(separator.text.view());
      builder.append(cells_of(rows[i])->text.view());
    }
    return builder.finish();
  }
};

constexpr auto kContinuous = aggregate_function<NarrowPercentile, &NarrowPercentile::continuous>(
    "percentile", {.sliding = sliding_continuous_percentile});
constexpr auto kDiscrete = aggregate_function<NarrowPercentile, &NarrowPercentile::discrete>(
    "percentile_disc", {.sliding = sliding_discrete_percentile});

ExprPtr fraction_argument(const Invocation& in, size_t i) {
  const Value fraction = in.constant(i, kDouble);
  if (fraction.is_null() || !(fraction.as_real() >= 0 && fraction.as_real() <= 1)) {
    throw Diagnostic(ErrorKind::kBind, in.span, "the fraction of {} must be from 0 to 1", in.name);
  }
  return in.literal(fraction);
}

ExprPtr bind_percentile(const Invocation& in) {
  const ExprPtr fraction =
      in.args.size() > 1 ? fraction_argument(in, 1) : in.literal(Value::real(kDouble, 0.5));
  return in.aggregate(kContinuous, kDouble,
                      {in.arg(0, kDouble), fraction, in.literal(Value::boolean(false))});
}

template <const AggregateFunction& Function>
ExprPtr bind_within_group(const Invocation& in) {
  if (in.args.size() != 1 + kKeyArguments) {
    throw Diagnostic(ErrorKind::kBind, in.span, "{} needs WITHIN GROUP (ORDER BY x), with one key",
                     in.name);
  }
  return in.aggregate(
      Function, kDouble,
      {in.arg(1, kDouble), fraction_argument(in, 0), in.literal(in.constant(2, kBoolean))});
}

ExprPtr bind_percentile_approx(const Invocation& in) {
  static constexpr auto kNarrow = aggregate_function<NarrowPercentile, &NarrowPercentile::discrete>(
      "percentile_approx", {.sliding = sliding_discrete_percentile});
  static constexpr auto kWide = aggregate_function<WidePercentile>("percentile_approx");
  if (in.args.size() > 2 && in.constant(2, kInt).as_integer() <= 0) {
    throw Diagnostic(ErrorKind::kBind, in.span, "the accuracy of {} must be positive", in.name);
  }
  const ExprPtr x =
      typing::is_datetime(in.type(0)) || in.type(0).is_interval() ? in.args[0] : in.number(0);
  return in.aggregate(x->type.width() > 8 ? kWide : kNarrow, x->type,
                      {x, fraction_argument(in, 1), in.literal(Value::boolean(false))});
}

ExprPtr bind_mode(const Invocation& in) {
  return with_holder_of(in.type(0), [&]<typename T>(T) {
    static constexpr auto kOfCounts = aggregate_function<ModeOfCounts<T>>("mode");
    static constexpr auto kMode =
        aggregate_function<Mode<T>>("mode", {.of_counts = &kOfCounts, .sliding = sliding_mode});
    return in.aggregate(kMode, in.type(0), in.args);
  });
}

ExprPtr bind_listagg(const Invocation& in) {
  static constexpr auto kSorted = aggregate_function<TextList>("listagg");
  static constexpr auto kUnsorted = aggregate_function<JoinedText>("listagg");
  const Type type = in.type(0) == kBinary ? kBinary : kString;
  std::vector<ExprPtr> args = in.args;
  args.resize(std::max(args.size(), TextList::kFirstKey));
  if ((args.size() - TextList::kFirstKey) % kKeyArguments != 0) {
    throw Diagnostic(ErrorKind::kBind, in.span, "{} takes a text and a separator", in.name);
  }
  args[0] = in.arg(0, type);
  args[1] = in.literal(in.args.size() > 1 ? in.constant(1, type) : Value::null(type));
  for (size_t i = TextList::kFirstKey; i < args.size(); i += kKeyArguments) {
    for (const size_t flag : {i + 1, i + 2}) args[flag] = in.literal(in.constant(flag, kBoolean));
  }
  const bool is_sorted = args.size() > TextList::kFirstKey;
  return in.aggregate(is_sorted ? kSorted : kUnsorted, type, std::move(args));
}

}  // namespace

void add_ordered_aggregates(Registry& functions) {
  functions.section("Aggregates that keep every value", FunctionClass::kAggregate);
  functions.add({"median"}, "x", "`percentile(x, 0.5)`.", bind_percentile);
  functions.add({"percentile"}, "x, fraction",
                "The exact percentile, between values if need be, as a DOUBLE.", bind_percentile);
  functions.add({"percentile_cont"}, "fraction, ...",
                "`percentile`, written with `WITHIN GROUP (ORDER BY x)`.",
                bind_within_group<kContinuous>);
  functions.add(
      {"percentile_disc"}, "fraction, ...",
      "With `WITHIN GROUP (ORDER BY x)`, the first value that reaches the fraction, as a DOUBLE.",
      bind_within_group<kDiscrete>);
  functions.add(
      {"percentile_approx", "approx_percentile"}, "x, fraction[, accuracy]",
      "The first value that reaches the fraction, in its own type. It is exact at any accuracy.",
      bind_percentile_approx);
  functions.add({"mode"}, "x", "The most frequent value, or the least of several.", bind_mode);
  functions.add({"listagg", "string_agg"}, "text[, separator, ...]",
                "Joins the texts, in the order of `WITHIN GROUP (ORDER BY ...)` if there is one.",
                bind_listagg);
}

}  // namespace sqlc::functions
