#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>

#include "runtime/expression/evaluator.h"
#include "runtime/expression/terms.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/random_bits.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/murmur3.h"
#include "runtime/scheduler/current_worker.h"
#include "runtime/types/decimal.h"

namespace sqlc::functions {
namespace {

using enum ExprKind;
using enum TypeId;

ExprPtr zero_like(const Invocation& in, Type type) {
  return in.literal(type.is_real() ? Value::real(type, 0) : Value::integer(type, 0));
}

Of<double> absolute_real(Of<double> x) {
  return (x.bit_cast<int64_t>() & INT64_MAX).bit_cast<double>();
}

// From here on every double is whole.
constexpr double kOnlyWhole = 0x1p52;

// Rounds the magnitude, and keeps the sign.
Real round_with(Real x, Real (*rounded)(Real magnitude)) {
  const Real magnitude = absolute_real(x);
  const Word sign = x.bit_cast<int64_t>() & INT64_MIN;
  return choose(magnitude < kOnlyWhole,
                (rounded(magnitude).bit_cast<int64_t>() | sign).bit_cast<double>(), x);
}

Of<double> nearest_whole(Of<double> x) {
  return round_with(x, [](Real magnitude) { return magnitude + kOnlyWhole - kOnlyWhole; });
}

// Of (x, 0). A double prints as a tie here only if it is one, so its binary value decides.
Of<double> round_to_whole(Of<double> x) {
  constexpr double kJustUnderHalf = 0x1.fffffffffffffp-2;
  return 0.0 + round_with(x, [](Real magnitude) {
           return (magnitude + kJustUnderHalf).as<int64_t>().as<double>();
         });
}

// Exact numbers become a CASE, which generated code runs without a call.
ExprPtr bind_abs(const Invocation& in) {
  static constexpr ScalarFunction kAbs = scalar_function<absolute_real>("abs");
  const ExprPtr x = in.type(0).is_interval() ? in.args[0] : in.number(0);
  if (x->type.is_real()) return in.call(kAbs, x->type, {x});
  return in.operation(
      kCase, {in.operation(kLess, {x, zero_like(in, x->type)}), in.operation(kNegate, {x}), x});
}

ExprPtr bind_pmod(const Invocation& in) {
  const ExprPtr rest = in.operation(kRemainder, in.args);
  const ExprPtr& divisor = rest->args[1];
  const Type type = rest->type;
  // Spark takes (rest + divisor) % divisor of a negative rest, which a negative divisor leaves
  // alone.
  const auto sign_test = [&](ExprKind kind, const ExprPtr& x) {
    return in.operation(kind, {x, zero_like(in, x->type)});
  };
  const ExprPtr wraps = in.operation(kAnd, {sign_test(kLess, rest), sign_test(kGreater, divisor)});
  const Type sum_type = type.is_decimal() ? *typing::wider_type(type, divisor->type) : type;
  const ExprPtr wrapped = make_expr(kAdd, sum_type, {rest, divisor}, in.span);
  return in.operation(kCase, {wraps, typing::coerce(wrapped, type), rest});
}

template <ExprKind Kind>
ExprPtr bind_try(const Invocation& in) {
  auto result = std::make_shared<Expr>(*in.operation(Kind, in.args));
  result->null_on_error = !result->is_literal();
  return result;
}

// No double has digits beyond this many places on either side of the point.
constexpr int32_t kMostPlaces = 400;

template <Rounding Mode>
Checked<Int128> round_exact(Call& call, const Scalar& x, int32_t places) {
  const Type from = call.site->arg_types[0];
  const Type to = call.site->result_type;
  places = std::min(places, from.scale());
  const std::optional<Int128> result =
      rescale({x.integer, from.scale()}, places, Mode).and_then([&](Int128 digits) {
        return rescale({digits, places}, to.scale());
      });
  if (result && fits(to, *result)) return *result;
  return fail(call, "overflow: {} does not fit in {} once rounded", Shown{from, x}, to);
}

// Of (x, places), for a decimal of one word that keeps its whole part.
template <Rounding Mode>
Of<int64_t> floor_or_ceil_digits(const CallSite& site, Of<int64_t> digits) {
  const auto unit =
      static_cast<int64_t>(kPowersOfTen[site.arg_types[0].scale() - site.result_type.scale()]);
  return floor_div(Mode == Rounding::kFloor ? Word(digits) : digits + (unit - 1), unit);
}

// Rounds the digits that the number prints with, not its binary value.
template <Rounding Mode>
double round_real(Call& call, double x, int32_t places) {
  if (!std::isfinite(x)) return x;
  if (const std::optional<int64_t> digits = digits_clear_of_tie(x, places)) {
    x = static_cast<double>(*digits) /
        static_cast<double>(static_cast<int64_t>(kPowersOfTen[places]));
  } else if (const Decimal printed = to_decimal(x); printed.scale > places) {
    x = to_double({rescale(printed, places, Mode).value_or(0), places});
  }
  // Adding zero turns -0.0 into 0.0.
  return (call.site->result_type == kFloat ? static_cast<float>(x) : x) + 0.0;
}

Type rounded_type(Type type, int places) {
  if (!type.is_decimal()) return type;
  const int scale = std::clamp(places, 0, type.scale());
  const int whole = std::max(type.precision() - type.scale(), -places) + 1;
  return Type::decimal(std::min(whole + scale, kMaxDecimalDigits), scale);
}

constexpr std::string_view name_of(Rounding mode) {
  if (mode == Rounding::kFloor) return "floor";
  if (mode == Rounding::kCeiling) return "ceil";
  return mode == Rounding::kHalfEven ? "bround" : "round";
}

template <Rounding Mode>
ExprPtr round_to_places(const Invocation& in, const ExprPtr& x) {
  static constexpr ScalarFunction kExact = scalar_function<round_exact<Mode>>(name_of(Mode));
  static constexpr ScalarFunction kReal = scalar_function<round_real<Mode>>(name_of(Mode));
  const Value given = in.args.size() > 1 ? in.constant(1, kInt) : Value::integer(kInt, 0);
  const int places =
      std::clamp(static_cast<int32_t>(given.as_integer()), -kMostPlaces, kMostPlaces);
  const Type type = rounded_type(x->type, places);
  if (given.is_null()) return in.literal(Value::null(type));
  const bool cast_rounds_alike = Mode == Rounding::kHalfAwayFromZero && places >= 0;
  if (type.is_exact_number() && (cast_rounds_alike || places >= x->type.scale())) {
    return typing::cast(x, type, in.span);
  }
  const ScalarFunction* function = type.is_real() ? &kReal : &kExact;
  if constexpr (Mode == Rounding::kHalfAwayFromZero) {
    static constexpr ScalarFunction kWhole = scalar_function<round_to_whole>(name_of(Mode));
    if (type.is_real() && places == 0) function = &kWhole;
  } else if constexpr (Mode != Rounding::kHalfEven) {
    static constexpr ScalarFunction kWord =
        scalar_function<floor_or_ceil_digits<Mode>>(name_of(Mode));
    if (x->type.width() <= 8 && places >= 0) function = &kWord;
  }
  return in.call(*function, type, {x, in.literal(Value::integer(kInt, places))});
}

template <Rounding Mode>
ExprPtr bind_round(const Invocation& in) {
  return round_to_places<Mode>(in, in.number(0));
}

// Saturates, and gives 0 for NaN.
template <Rounding Mode>
Of<int64_t> whole_number(Of<double> x) {
  const Word cut = x.as<int64_t>();
  const Word whole = Mode == Rounding::kFloor ? cut - (x < cut.as<double>()).as<int64_t>()
                                              : cut + (x > cut.as<double>()).as<int64_t>();
  const Word extreme = (x.bit_cast<int64_t>() >> 63) ^ INT64_MAX;
  return choose(absolute_real(x) < 0x1p63, whole, choose(is_nan(x), 0, extreme));
}

template <Rounding Mode>
ExprPtr bind_floor_or_ceil(const Invocation& in) {
  static constexpr ScalarFunction kWhole = scalar_function<whole_number<Mode>>(name_of(Mode));
  const ExprPtr x = in.number(0);
  if (in.args.size() > 1) {
    const Type for_real = x->type == kFloat ? Type::decimal(14, 7) : Type::decimal(30, 15);
    return round_to_places<Mode>(
        in, typing::coerce(x, x->type.is_real() ? for_real : typing::as_decimal(x->type)));
  }
  if (x->type.is_integer()) return typing::coerce(x, kBigInt);
  if (x->type.is_real()) return in.call(kWhole, kBigInt, {typing::coerce(x, kDouble)});
  return x->type.scale() == 0 ? x : round_to_places<Mode>(in, x);
}

template <double (*Function)(double)>
double libm(double x) {
  return Function(x);
}

template <double (*Function)(double)>
std::optional<double> logarithm(double x) {
  return x <= 0 ? std::nullopt : std::optional(Function(x));
}

// The C library's is not exact even for 27. One step of Newton's method, with more digits, is.
double cube_root(double x) {
  const long double root = std::cbrt(x);
  if (x == 0 || !std::isfinite(x)) return x;
  return static_cast<double>(root - (root * root * root - x) / (3 * root * root));
}

Of<double> root(Of<double> x) { return square_root(x); }

std::optional<double> log_to_base(double base, double x) {
  return base <= 0 || x <= 0 ? std::nullopt : std::optional(std::log(x) / std::log(base));
}

std::optional<double> log_of_one_plus(double x) {
  return x <= -1 ? std::nullopt : std::optional(std::log1p(x));
}

double power(double base, double exponent) {
  if (exponent == 2) return base * base;
  // Here Java differs from C, which gives 1.
  if (std::abs(base) == 1 && !std::isfinite(exponent)) return NAN;
  return std::pow(base, exponent);
}

Of<double> sign(Of<double> x) { return choose(x > 0.0, 1.0, choose(x < 0.0, -1.0, x)); }
double angle(double y, double x) { return std::atan2(y + 0.0, x + 0.0); }
double hypotenuse(double x, double y) { return std::hypot(x, y); }
double cotangent(double x) { return 1 / std::tan(x); }
double secant(double x) { return 1 / std::cos(x); }
double cosecant(double x) { return 1 / std::sin(x); }
Of<double> degrees(Of<double> x) { return x * (180 / std::numbers::pi); }
Of<double> radians(Of<double> x) { return x * (std::numbers::pi / 180); }
double pi() { return std::numbers::pi; }
double euler() { return std::numbers::e; }

std::optional<int64_t> factorial(int32_t n) {
  if (n < 0 || n > 20) return std::nullopt;
  int64_t product = 1;
  for (; n > 1; --n) product *= n;
  return product;
}

std::optional<int64_t> width_bucket(double x, double from, double to, int64_t buckets) {
  if (buckets <= 0 || buckets == INT64_MAX || std::isnan(x) || from == to ||
      !std::isfinite(to - from)) {
    return std::nullopt;
  }
  if (from < to ? x < from : x > from) return 0;
  if (from < to ? x >= to : x <= to) return buckets + 1;
  const double bucket = static_cast<double>(buckets) * (x - from) / (to - from);
  return (bucket < static_cast<double>(buckets) ? static_cast<int64_t>(bucket) : buckets) + 1;
}

// Spark's generator, so that a seed gives Spark's numbers: a xorshift, started from a hash of the
// seed and the partition. Here each worker is a partition.
class Random {
 public:
  explicit Random(uint64_t seed) {
    constexpr uint32_t kHashSeed = 0x3C074A61;
    const auto bytes = std::bit_cast<std::array<char, 8>>(std::byteswap(seed + current_worker));
    const uint32_t low = murmur3({bytes.data(), bytes.size()}, kHashSeed);
    state_ = uint64_t{murmur3({bytes.data(), bytes.size()}, low)} << 32U | low;
  }

  // From 0 up to 1.
  double uniform() {
    const uint64_t high = next_bits(26);
    return static_cast<double>(high << 27U | next_bits(27)) * 0x1p-53;
  }

  // The polar method, which makes two at a time.
  double normal() {
    if (const std::optional<double> spare = std::exchange(spare_, std::nullopt)) return *spare;
    for (;;) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double factor = std::sqrt(-2 * std::log(square) / square);
      spare_ = y * factor;
      return x * factor;
    }
  }

 private:
  uint64_t next_bits(unsigned count) {
    state_ ^= state_ << 21U;
    state_ ^= state_ >> 35U;
    state_ ^= state_ << 4U;
    return state_ & ((uint64_t{1} << count) - 1);
  }

  uint64_t state_;
  std::optional<double> spare_;
};

template <double (Random::*Draw)()>
double draw_seeded(Call& call, int64_t seed) {
  auto* random = std::any_cast<Random>(&call.cache);
  return ((random != nullptr ? *random : call.cache.emplace<Random>(seed)).*Draw)();
}

template <double (Random::*Draw)()>
double draw(Call& call) {
  return draw_seeded<Draw>(call, call.cache.has_value() ? 0 : static_cast<int64_t>(random_bits()));
}

template <double (Random::*Draw)()>
ExprPtr bind_random(const Invocation& in) {
  const auto by_chance = [](ScalarFunction function) {
    function.deterministic = false;
    return function;
  };
  constexpr std::string_view kName = Draw == &Random::uniform ? "rand" : "randn";
  static const ScalarFunction kUnseeded = by_chance(scalar_function<draw<Draw>>(kName));
  static const ScalarFunction kSeeded = by_chance(scalar_function<draw_seeded<Draw>>(kName));
  if (in.args.empty()) return in.call(kUnseeded, kDouble, {});
  const ExprPtr zero = in.literal(Value::integer(kBigInt, 0));
  return in.call(kSeeded, kDouble, {folded(in.operation(kCoalesce, {in.arg(0, kBigInt), zero}))});
}

// Narrower integers arrive sign-extended, and these operations keep them so.
template <typename Operation>
Of<int64_t> bitwise(Of<int64_t> a, Of<int64_t> b) {
  return Operation{}(a, b);
}
Of<int64_t> complement(Of<int64_t> x) { return -1 - x; }

template <typename Operation, char Symbol>
ExprPtr bind_bitwise(const Invocation& in) {
  static constexpr char kName = Symbol;
  static constexpr ScalarFunction kBitwise = scalar_function<bitwise<Operation>>({&kName, 1});
  std::vector<ExprPtr> args = {in.integer(0), in.integer(1)};
  const Type type = typing::unify(args, in.span);
  return in.call(kBitwise, type, std::move(args));
}

ExprPtr bind_complement(const Invocation& in) {
  static constexpr ScalarFunction kComplement = scalar_function<complement>("~");
  const ExprPtr x = in.integer(0);
  return in.call(kComplement, x->type, {x});
}

// As in Java, the distance wraps around at the width.
template <typename T>
Word distance(Word bits) {
  return bits & std::numeric_limits<T>::digits;
}
template <typename T>
Of<T> shift_left(Of<T> x, Of<int32_t> bits) {
  return wrapped_to<T>(x << distance<T>(bits));
}
template <typename T>
Of<T> shift_right(Of<T> x, Of<int32_t> bits) {
  return x >> distance<T>(bits);
}
template <typename T>
Of<T> shift_right_unsigned(Of<T> x, Of<int32_t> bits) {
  const Word by = distance<T>(bits);
  const Word kept = (std::numeric_limits<T>::max() >> by << 1) | 1;
  return wrapped_to<T>((x >> by) & kept);
}
Of<int32_t> bit_count(Of<int64_t> x) { return count_ones(x); }

void add_arithmetic(Registry& functions) {
  functions.section("Arithmetic");
  functions.add({"abs"}, "x", "The absolute value.", bind_abs);
  functions.add<sign>({"sign", "signum"}, "x", "-1.0, 0.0 or 1.0.");
  functions.add({"negative"}, "x", "`-x`.",
                [](const Invocation& in) { return in.operation(kNegate, in.args); });
  functions.add({"positive"}, "x", "`+x`.", [](const Invocation& in) {
    return in.type(0).is_interval() ? in.args[0] : in.number(0);
  });
  functions.add({"mod"}, "x, y", "`x % y`, which has the sign of `x`.",
                [](const Invocation& in) { return in.operation(kRemainder, in.args); });
  functions.add({"pmod"}, "x, y", "The remainder, which is not negative if `y` is positive.",
                bind_pmod);
  functions.add({"try_add"}, "x, y", "`x + y`, or NULL on overflow.", bind_try<kAdd>);
  functions.add({"try_subtract"}, "x, y", "`x - y`, or NULL on overflow.", bind_try<kSubtract>);
  functions.add({"try_multiply"}, "x, y", "`x * y`, or NULL on overflow.", bind_try<kMultiply>);
  functions.add({"try_divide"}, "x, y", "`x / y`, or NULL on overflow or if `y` is zero.",
                bind_try<kDivide>);
  functions.add({"try_mod"}, "x, y", "`x % y`, or NULL if `y` is zero.", bind_try<kRemainder>);
  functions.add({"round"}, "x[, places]",
                "Rounds half away from zero. A double rounds as it prints.",
                bind_round<Rounding::kHalfAwayFromZero>);
  functions.add({"bround"}, "x[, places]", "Rounds half to even.", bind_round<Rounding::kHalfEven>);
  functions.add({"floor"}, "x[, places]", "Rounds down. Without `places`, a double gives a BIGINT.",
                bind_floor_or_ceil<Rounding::kFloor>);
  functions.add({"ceil", "ceiling"}, "x[, places]",
                "Rounds up. Without `places`, a double gives a BIGINT.",
                bind_floor_or_ceil<Rounding::kCeiling>);
  functions.add<nearest_whole>({"rint"}, "x", "The nearest whole double, half to even.");
  functions.add<factorial>({"factorial"}, "n",
                           "The factorial, or NULL unless `n` is from 0 to 20.");
  functions.add<width_bucket>({"width_bucket"}, "x, from, to, buckets",
                              "The number of the equal-width bucket that holds `x`, from 1.");
  functions.add({"rand", "random"}, "[seed]",
                "A random number from 0 up to 1. With a seed, one thread draws the numbers of "
                "Spark's first partition.",
                bind_random<&Random::uniform>, {.deterministic = false});
  functions.add({"randn"}, "[seed]", "A standard normal random number.",
                bind_random<&Random::normal>, {.deterministic = false});
}

void add_analysis(Registry& functions) {
  functions.section("Powers, logarithms and angles");
  functions.add<power>({"pow", "power"}, "x, y", "`x` to the power of `y`.");
  functions.add<root>({"sqrt"}, "x", "The square root, which is NaN below zero.");
  functions.add<cube_root>({"cbrt"}, "x", "The cube root.");
  functions.add<hypotenuse>({"hypot"}, "x, y", "`sqrt(x * x + y * y)`.");
  functions.add<libm<std::exp>>({"exp"}, "x", "e to the power of `x`.");
  functions.add<libm<std::expm1>>({"expm1"}, "x", "`exp(x) - 1`.");
  functions.add<logarithm<std::log>>({"ln"}, "x",
                                     "The natural logarithm, or NULL unless `x` is positive.");
  functions.add<logarithm<std::log>, log_to_base>({"log"}, "[base, ]x",
                                                  "The logarithm, to base e by default.");
  functions.add<logarithm<std::log10>>({"log10"}, "x", "The logarithm to base 10.");
  functions.add<logarithm<std::log2>>({"log2"}, "x", "The logarithm to base 2.");
  functions.add<log_of_one_plus>({"log1p"}, "x", "`ln(1 + x)`.");
  functions.add<euler>({"e"}, "", "The base of natural logarithms.");
  functions.add<pi>({"pi"}, "", "Half a turn, in radians.");
  functions.add<degrees>({"degrees"}, "x", "Radians as degrees.");
  functions.add<radians>({"radians"}, "x", "Degrees as radians.");
  functions.add<libm<std::sin>>({"sin"}, "x", "The sine.");
  functions.add<libm<std::cos>>({"cos"}, "x", "The cosine.");
  functions.add<libm<std::tan>>({"tan"}, "x", "The tangent.");
  functions.add<cotangent>({"cot"}, "x", "The cotangent.");
  functions.add<secant>({"sec"}, "x", "The secant.");
  functions.add<cosecant>({"csc"}, "x", "The cosecant.");
  functions.add<libm<std::asin>>({"asin"}, "x", "The inverse sine.");
  functions.add<libm<std::acos>>({"acos"}, "x", "The inverse cosine.");
  functions.add<libm<std::atan>>({"atan"}, "x", "The inverse tangent.");
  functions.add<angle>({"atan2"}, "y, x", "The angle of the point (x, y).");
  functions.add<libm<std::sinh>>({"sinh"}, "x", "The hyperbolic sine.");
  functions.add<libm<std::cosh>>({"cosh"}, "x", "The hyperbolic cosine.");
  functions.add<libm<std::tanh>>({"tanh"}, "x", "The hyperbolic tangent.");
  functions.add<libm<std::asinh>>({"asinh"}, "x", "The inverse hyperbolic sine.");
  functions.add<libm<std::acosh>>({"acosh"}, "x", "The inverse hyperbolic cosine.");
  functions.add<libm<std::atanh>>({"atanh"}, "x", "The inverse hyperbolic tangent.");
}

void add_bits(Registry& functions) {
  functions.section("Bits");
  functions.add({"&"}, "x, y", "Bitwise and.", bind_bitwise<std::bit_and<>, '&'>);
  functions.add({"|"}, "x, y", "Bitwise or.", bind_bitwise<std::bit_or<>, '|'>);
  functions.add({"^"}, "x, y", "Bitwise exclusive or.", bind_bitwise<std::bit_xor<>, '^'>);
  functions.add({"~"}, "x", "Bitwise not.", bind_complement);
  functions.add<shift_left<int32_t>, shift_left<int64_t>>({"shiftleft"}, "x, bits", "Shifts left.");
  functions.add<shift_right<int32_t>, shift_right<int64_t>>({"shiftright"}, "x, bits",
                                                            "Shifts right, keeping the sign.");
  functions.add<shift_right_unsigned<int32_t>, shift_right_unsigned<int64_t>>(
      {"shiftrightunsigned"}, "x, bits", "Shifts right, filling with zeros.");
  functions.add<bit_count>({"bit_count"}, "x", "The number of set bits in `x` as a BIGINT.");
}

}  // namespace

void add_math_functions(Registry& functions) {
  add_arithmetic(functions);
  add_analysis(functions);
  add_bits(functions);
}

}  // namespace sqlc::functions
