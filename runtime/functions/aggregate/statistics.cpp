// Aggregates of central moments. Keeping the mean and the deviations from it avoids the
// cancellation that sums of powers suffer.

#include <cmath>

#include "runtime/functions/aggregate/state.h"

namespace sqlc::functions {
namespace {

using Result = std::optional<double>;

Result ratio(double a, double b) { return b <= 0 ? std::nullopt : Result(a / b); }

struct Spread {
  double count;
  double origin;  // The first value. Measured from it, the mean keeps more of its digits.
  double offset;
  double squares;

  static Spread of(const Scalar& value) { return {1, value.real, 0, 0}; }

  double mean() const { return origin + offset; }
  double distance_to(const Spread& other) const {
    return (other.origin - origin) + (other.offset - offset);
  }

  void update(Call& call, const Scalar* args) {
    if (!args[0].null) merge(call, Spread::of(args[0]));
  }

  void merge(Call& /*call*/, const Spread& other) {
    if (other.count != 0) absorb(other, share_of(other));
  }

  // The part of all values that the other has.
  double share_of(const Spread& other) const { return other.count / (count + other.count); }

  void absorb(const Spread& other, double share) {
    if (count == 0) origin = other.origin;
    const double shift = distance_to(other);
    const double step = shift * share;
    squares += other.squares + count * step * shift;
    offset += step;
    count += other.count;
  }

  Result var_samp(Call& /*call*/) const { return ratio(squares, count - 1); }
  Result var_pop(Call& /*call*/) const { return ratio(squares, count); }
};

struct Shape {
  Spread spread;
  double cubes;
  double fourths;

  void update(Call& call, const Scalar* args) {
    if (!args[0].null) merge(call, {Spread::of(args[0]), 0, 0});
  }

  // Moves both parts' moments to the common mean, by the binomial theorem.
  [[gnu::always_inline]] void merge(Call& call, const Shape& other) {
    const Shape before = std::exchange(*this, {spread, 0, 0});
    spread.merge(call, other.spread);
    add_moments(before);
    add_moments(other);
  }

  void add_moments(const Shape& part) {
    const auto [count, origin, offset, squares] = part.spread;
    if (count == 0) return;
    const double d = spread.distance_to(part.spread);
    cubes += part.cubes + d * (3 * squares + d * d * count);
    fourths += part.fourths + d * (4 * part.cubes + d * (6 * squares + d * d * count));
  }

  Result skewness(Call& /*call*/) const {
    return ratio(std::sqrt(spread.count) * cubes, std::pow(spread.squares, 1.5));
  }
  Result kurtosis(Call& /*call*/) const {
    return ratio(spread.count * fourths, spread.squares * spread.squares).transform([](double k) {
      return k - 3;
    });
  }
};

struct Pairs {
  Spread y;
  Spread x;
  double products;

  void update(Call& call, const Scalar* args) {
    if (!args[0].null && !args[1].null) merge(call, {Spread::of(args[0]), Spread::of(args[1]), 0});
  }

  [[gnu::always_inline]] void merge(Call& /*call*/, const Pairs& other) {
    if (other.x.count == 0) return;
    const double share = x.share_of(other.x);
    products += other.products + x.count * share * x.distance_to(other.x) * y.distance_to(other.y);
    y.absorb(other.y, share);
    x.absorb(other.x, share);
  }

  Result covar_samp(Call& /*call*/) const { return ratio(products, x.count - 1); }
  Result covar_pop(Call& /*call*/) const { return ratio(products, x.count); }
  Result corr(Call& /*call*/) const { return ratio(products, std::sqrt(x.squares * y.squares)); }
  Result slope(Call& /*call*/) const { return ratio(products, x.squares); }
  Result intercept(Call& call) const {
    return slope(call).transform([&](double slope) { return y.mean() - slope * x.mean(); });
  }
  Result r2(Call& /*call*/) const {
    if (x.squares != 0 && y.squares == 0) return 1;
    return ratio(products * products, x.squares * y.squares);
  }
};

constexpr auto kVarSamp = aggregate_function<Spread, &Spread::var_samp>("var_samp");
constexpr auto kVarPop = aggregate_function<Spread, &Spread::var_pop>("var_pop");
constexpr auto kSkewness = aggregate_function<Shape, &Shape::skewness>("skewness");
constexpr auto kKurtosis = aggregate_function<Shape, &Shape::kurtosis>("kurtosis");
constexpr auto kCovarSamp = aggregate_function<Pairs, &Pairs::covar_samp>("covar_samp");
constexpr auto kCovarPop = aggregate_function<Pairs, &Pairs::covar_pop>("covar_pop");
constexpr auto kCorr = aggregate_function<Pairs, &Pairs::corr>("corr");
constexpr auto kSlope = aggregate_function<Pairs, &Pairs::slope>("regr_slope");
constexpr auto kIntercept = aggregate_function<Pairs, &Pairs::intercept>("regr_intercept");
constexpr auto kR2 = aggregate_function<Pairs, &Pairs::r2>("regr_r2");

template <const AggregateFunction& Function>
ExprPtr of_doubles(const Invocation& in) {
  return in.aggregate(Function, TypeId::kDouble, in.all_args(TypeId::kDouble));
}

template <const AggregateFunction& Variance>
ExprPtr root_of(const Invocation& in) {
  return in.call("sqrt", {of_doubles<Variance>(in)});
}

}  // namespace

void add_statistical_aggregates(Registry& functions) {
  functions.section("Statistical aggregates", FunctionClass::kAggregate);
  functions.add({"var_samp", "variance"}, "x", "The sample variance.", of_doubles<kVarSamp>);
  functions.add({"var_pop"}, "x", "The population variance.", of_doubles<kVarPop>);
  functions.add({"stddev_samp", "stddev", "std"}, "x", "The sample standard deviation.",
                root_of<kVarSamp>);
  functions.add({"stddev_pop"}, "x", "The population standard deviation.", root_of<kVarPop>);
  functions.add({"skewness"}, "x", "The population skewness.", of_doubles<kSkewness>);
  functions.add({"kurtosis"}, "x", "The population excess kurtosis.", of_doubles<kKurtosis>);
  functions.add({"covar_samp"}, "y, x", "The sample covariance.", of_doubles<kCovarSamp>);
  functions.add({"covar_pop"}, "y, x", "The population covariance.", of_doubles<kCovarPop>);
  functions.add({"corr"}, "y, x", "Pearson's correlation, or NULL if either is constant.",
                of_doubles<kCorr>);
  functions.add({"regr_slope"}, "y, x", "The slope of the least-squares line.", of_doubles<kSlope>);
  functions.add({"regr_intercept"}, "y, x", "The intercept of that line.", of_doubles<kIntercept>);
  functions.add({"regr_r2"}, "y, x", "The share of the variance that the line explains.",
                of_doubles<kR2>);
  functions.add(
      {"regr_count"}, "y, x", "The number of rows where neither is NULL.",
      [](const Invocation& in) { return in.call("count", in.all_args(TypeId::kDouble)); });
}

}  // namespace sqlc::functions
