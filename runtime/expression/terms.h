#pragma once

#include <bit>
#include <concepts>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/expression/body.h"
#include "runtime/expression/formula.h"

// Turns a C++ function over terms into a ScalarFunction with a Formula. It runs once for a call in
// the query, not for a row, and its operators record what each row will need:
//
//   parameters  an optional const CallSite&, then an Of<T> for each T that body.h has, or an
//               OrNull<T> to see NULL. Or else a vector of those, for all the arguments.
//   result      an Of<T>, an OrNull<T> or an OrFailure<T>.
namespace sqlc::functions {

template <typename T>
class Term;
using Truth = Term<bool>;
using Word = Term<int64_t>;
using Real = Term<double>;

template <typename T>
class Term {
 public:
  using Op = Formula::Op;

  Term(T constant) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  Term(Formula& formula, Op op, std::array<Formula::StepId, 3> operands, int64_t number)
      : formula_(&formula), step_(static_cast<Formula::StepId>(formula.steps.size())) {
    formula.steps.push_back({op, kSort, operands, number});
  }

  // At least one operand is not a constant.
  template <typename... Operands>
  static Term apply(Op op, int64_t number, Term<Operands>... operands) {
    Formula* formula = nullptr;
    ((formula = formula != nullptr ? formula : operands.formula_), ...);
    return {*formula, op, {operands.step_in(*formula)...}, number};
  }

  Formula::StepId step_in(Formula& formula) const {
    if (formula_ != nullptr) return step_;
    if constexpr (std::same_as<T, double>) {
      return Term(formula, Op::kConstant, {}, std::bit_cast<int64_t>(constant_)).step_;
    } else {
      return Term(formula, Op::kConstant, {}, constant_).step_;
    }
  }

  template <typename U>
  Term<U> as() const {
    return Term<U>::apply(Op::kConvert, 0, *this);
  }
  template <typename U>
  Term<U> bit_cast() const {
    return Term<U>::apply(Op::kReinterpret, 0, *this);
  }

  friend Term operator+(Term a, Term b) { return apply(Op::kAdd, 0, a, b); }
  friend Term operator-(Term a, Term b) { return apply(Op::kSubtract, 0, a, b); }
  friend Term operator*(Term a, Term b) { return apply(Op::kMultiply, 0, a, b); }
  friend Term operator&(Term a, Term b) { return apply(Op::kAnd, 0, a, b); }
  friend Term operator|(Term a, Term b) { return apply(Op::kOr, 0, a, b); }
  friend Term operator^(Term a, Term b) { return apply(Op::kXor, 0, a, b); }
  friend Term operator<<(Term a, Term b) { return apply(Op::kShiftLeft, 0, a, b); }
  friend Term operator>>(Term a, Term b) { return apply(Op::kShiftRight, 0, a, b); }
  friend Term operator!(Term a) { return a ^ true; }
  friend Truth operator==(Term a, Term b) { return Truth::apply(Op::kEqual, 0, a, b); }
  friend Truth operator<(Term a, Term b) { return Truth::apply(Op::kLess, 0, a, b); }
  friend Truth operator<=(Term a, Term b) { return Truth::apply(Op::kLessEqual, 0, a, b); }
  friend Truth operator>(Term a, Term b) { return b < a; }
  friend Term floor_div(Term x, int64_t divisor) { return apply(Op::kFloorDivide, divisor, x); }
  friend Term floor_mod(Term x, int64_t divisor) { return apply(Op::kFloorModulo, divisor, x); }
  friend Term choose(Truth condition, Term then, Term otherwise) {
    return apply(Op::kChoose, 0, condition, then, otherwise);
  }

 private:
  template <typename>
  friend class Term;

  static constexpr Formula::Sort kSort = std::same_as<T, bool>     ? Formula::Sort::kTruth
                                         : std::same_as<T, double> ? Formula::Sort::kReal
                                                                   : Formula::Sort::kWord;

  Formula* formula_ = nullptr;  // A constant has none.
  Formula::StepId step_ = 0;
  T constant_{};
};

inline Truth sum_overflows(Word a, Word b) {
  return Truth::apply(Formula::Op::kAddOverflows, 0, a, b);
}
inline Truth difference_overflows(Word a, Word b) {
  return Truth::apply(Formula::Op::kSubtractOverflows, 0, a, b);
}
inline Truth product_overflows(Word a, Word b) {
  return Truth::apply(Formula::Op::kMultiplyOverflows, 0, a, b);
}
inline Word count_ones(Word x) { return Word::apply(Formula::Op::kCountOnes, 0, x); }
inline Real square_root(Real x) { return Real::apply(Formula::Op::kSquareRoot, 0, x); }
inline Truth is_nan(Real x) { return !(x == Real(x)); }

// As static_cast<T> does.
template <std::signed_integral T>
Word wrapped_to(Word x) {
  constexpr int64_t kSpareBits = 64 - 8 * sizeof(T);
  return kSpareBits == 0 ? x : (x << kSpareBits) >> kSpareBits;
}

template <typename T>
using TermOf =
    Term<std::conditional_t<std::same_as<T, bool> || std::same_as<T, double>, T, int64_t>>;

// A term with a SQL type.
template <typename T>
struct Of : TermOf<T> {
  Of(TermOf<T> term) : TermOf<T>(term) {}  // NOLINT(google-explicit-constructor)
};

// A constant text that binding has already read, such as the name of a unit.
template <>
struct Of<std::string_view> {};

template <typename T>
struct OrNull {
  TermOf<T> value;
  Truth is_null;
};

template <typename T>
struct OrFailure {
  TermOf<T> value;
  Truth fails;
  std::string_view message;
};

namespace detail {

template <typename T>
constexpr bool kIsTerm = false;
template <typename T>
constexpr bool kIsTerm<Of<T>> = true;
template <typename T>
constexpr bool kIsTerm<OrNull<T>> = true;
template <typename T>
constexpr bool kIsTerm<OrFailure<T>> = true;

template <typename T>
constexpr TypeId kTypeOf<Of<T>> = kTypeOf<T>;
template <typename T>
constexpr TypeId kTypeOf<OrNull<T>> = kTypeOf<T>;
template <typename T>
constexpr TypeId kTypeOf<OrFailure<T>> = kTypeOf<T>;
template <typename T>
constexpr bool kCanBeNull<OrNull<T>> = true;
template <typename T>
constexpr bool kCanFail<OrFailure<T>> = true;

// Converts to whichever parameter takes it.
struct ArgumentTerm {
  Formula& formula;
  const CallSite& site;
  int64_t index;

  template <typename T>
  explicit operator Of<T>() const {
    if constexpr (std::same_as<T, std::string_view>) {
      return {};
    } else {
      return TermOf<T>(formula, Formula::Op::kArgument, {}, index);
    }
  }
  template <typename T>
  explicit operator OrNull<T>() const {
    return {operator Of<T>(), {formula, Formula::Op::kIsNull, {}, index}};
  }
  template <typename T>
  explicit operator std::vector<T>() const {
    std::vector<T> all;
    all.reserve(site.arg_types.size());
    for (int64_t i = 0; i < std::ssize(site.arg_types); ++i)
      all.push_back(ArgumentTerm{formula, site, i}.operator T());
    return all;
  }
};

template <typename R, typename... Args>
  requires kIsTerm<R>
struct FormulaSignature {
  using Result = R;
  static constexpr std::array<Type, sizeof...(Args)> kParameters = {kTypeOf<Args>...};

  template <auto Function>
  static Formula record(const CallSite& site) {
    Formula formula;
    const R result = [&]<size_t... I>(std::index_sequence<I...>) {
      const std::tuple<Args...> args{ArgumentTerm{formula, site, I}.operator Args()...};
      if constexpr (std::invocable<decltype(Function), Args...>) {
        return Function(std::get<I>(args)...);
      } else {
        return Function(site, std::get<I>(args)...);
      }
    }(std::index_sequence_for<Args...>{});
    if constexpr (kCanBeNull<R>) formula.is_null = result.is_null.step_in(formula);
    if constexpr (kCanFail<R>) {
      formula.fails = result.fails.step_in(formula);
      formula.failure = result.message;
    }
    if constexpr (kCanBeNull<R> || kCanFail<R>) {
      formula.result = result.value.step_in(formula);
    } else {
      formula.result = result.step_in(formula);
    }
    return formula;
  }
  template <auto Function>
  static constexpr auto kFormula = record<Function>;

  template <auto Function>
  static bool body(Call& call, const Scalar* args, Scalar& result) noexcept {
    static_cast<void>(&kNamed<Function>);
    return run_formula(record<Function>, call, args, result);
  }
  template <auto Function>
  static inline const NamedBody kNamed{typeid(BodyTag<void, Function>), ScalarBody{body<Function>}};
};

template <typename R, typename... Args>
  requires kIsTerm<R>
struct Signature<R (*)(Args...)> : FormulaSignature<R, std::decay_t<Args>...> {};

template <typename R, typename... Args>
  requires kIsTerm<R>
struct Signature<R (*)(const CallSite&, Args...)> : FormulaSignature<R, std::decay_t<Args>...> {};

}  // namespace detail
}  // namespace sqlc::functions
