#pragma once

#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "runtime/functions/aggregate/state.h"
#include "runtime/functions/typed.h"
#include "runtime/types/real_order.h"

namespace sqlc::functions {

// The place of the first value that at least `fraction` of them do not exceed.
inline size_t discrete_rank(double fraction, size_t count) {
  const auto reached = static_cast<size_t>(std::ceil(fraction * static_cast<double>(count)));
  return std::max<size_t>(reached, 1) - 1;
}

// Of (x, fraction, descending), for x of at most 8 bytes. `Words` keeps integers, and its
// `neighbours` gives the one at a rank with the next, if there is one.
template <typename Words>
struct Percentile {
  Words words;
  double fraction;
  int64_t flip;  // All ones if the order descends.

  void update(Call& call, const Scalar* args) {
    if (args[0].null) return;
    fraction = args[1].real;
    flip = args[2].integer != 0 ? -1 : 0;
    words.add(call, word_of(call, args[0]));
  }

  void remove(Call& call, const Scalar* args) {
    if (!args[0].null) words.remove(call, word_of(call, args[0]));
  }

  void merge(Call& call, const Percentile& other) {
    if (other.words.size() == 0) return;
    words.add_all(call, other.words);
    fraction = other.fraction;
    flip = other.flip;
  }

  std::optional<double> continuous(Call& call) const {
    if (words.size() == 0) return std::nullopt;
    const double position = fraction * static_cast<double>(words.size() - 1);
    const double whole = std::floor(position);
    const auto [lower, higher] = words.neighbours(call, static_cast<size_t>(whole));
    const double low = real_of(lower);
    const double high = real_of(higher);
    if (position == whole || low == high) return low;
    return (whole + 1 - position) * low + (position - whole) * high;
  }

  Scalar discrete(Call& call) const {
    if (words.size() == 0) return {};
    const int64_t word = words.neighbours(call, discrete_rank(fraction, words.size())).first;
    return call.site->result_type.is_real() ? Scalar::of_real(real_of(word))
                                            : Scalar::of_integer(word ^ flip);
  }

  // Words ascend in the order that was asked for.
  int64_t word_of(const Call& call, const Scalar& x) const {
    return flip ^ (call.site->arg_types[0].is_real() ? ordered_word(x.real) : held<int64_t>(x));
  }
  double real_of(int64_t word) const { return std::bit_cast<double>(flip_negative(word ^ flip)); }
};

}  // namespace sqlc::functions
