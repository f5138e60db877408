#pragma once

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/expression/body.h"
#include "runtime/functions/typing.h"

namespace sqlc::functions {

// A C++ function with the SQL types of its signature.
struct Overload {
  std::span<const Type> parameters;
  Type result;
  ScalarFunction function;
  // If the function fails by its options: the same, for calls whose options are known to work.
  std::optional<ScalarFunction> infallible;

  template <auto Function>
  static constexpr Overload of(std::string_view name = "") {
    using Signature = detail::Signature<decltype(Function)>;
    return {Signature::kParameters, detail::kTypeOf<typename Signature::Result>,
            scalar_function<Function>(name)};
  }

  constexpr Overload rising() const {
    Overload overload = *this;
    overload.function.rises = true;
    return overload;
  }

  // See Options::fails_by_options.
  constexpr Overload failing_by_options() const {
    Overload overload = *this;
    overload.infallible = function;
    overload.infallible->can_fail = false;
    overload.function.can_fail = true;
    return overload;
  }
};

// A call as it was written, on its way to an expression.
struct Invocation {
  std::string_view name;
  std::vector<ExprPtr> args;
  Span span;
  const typing::AddAggregate* add_aggregate = nullptr;

  Type type(size_t i) const { return args[i]->type; }

  // An argument after its implicit cast. These throw a `bind` Diagnostic if there is none.
  ExprPtr arg(size_t i, Type to) const;
  std::vector<ExprPtr> all_args(Type to) const;
  // Any number. A string or a NULL becomes a DOUBLE.
  ExprPtr number(size_t i) const;
  // Any integer. A string or a NULL becomes an INT.
  ExprPtr integer(size_t i) const;
  // An argument that must be a constant.
  Value constant(size_t i, Type to) const;
  [[noreturn]] void reject(size_t i, std::string_view expected) const;

  // These build the result, at the call's place.
  ExprPtr literal(Value value) const;
  ExprPtr operation(ExprKind kind, std::vector<ExprPtr> operands) const;
  ExprPtr call(std::string_view function, std::vector<ExprPtr> operands) const;
  // `function` must live for ever.
  ExprPtr call(const ScalarFunction& function, Type result, std::vector<ExprPtr> operands) const;
  // Converts the operands to the parameters. `overload` must live for ever too.
  ExprPtr call(const Overload& overload, std::vector<ExprPtr> operands) const;
  ExprPtr aggregate(const AggregateFunction& function, Type result,
                    std::vector<ExprPtr> operands) const;
};

using Rewrite = ExprPtr (*)(const Invocation&);

struct Options {
  // For the last parameters, when the call leaves them out.
  std::vector<Value> defaults;
  // The function can fail, but only through its arguments after the first, such as a pattern. So
  // a call cannot if those are constants that work once.
  bool fails_by_options = false;
  bool deterministic = true;
  bool rises = false;  // As in ScalarFunction.
  std::optional<Range> range;
};

enum class FunctionClass : uint8_t { kScalar, kAggregate };

struct Entry {
  std::vector<std::string_view> names;
  // As the reference shows them, and the source of the argument count: "a, b[, c]" or "a, ...".
  std::string_view parameters;
  std::string_view summary;
  std::string_view section;
  FunctionClass function_class;

  // A function is either C++ overloads, or a rule that builds an expression.
  std::vector<Overload> overloads;
  Options options;
  Rewrite rewrite = nullptr;

  ExprPtr bind(Invocation invocation) const;
};

class Registry {
 public:
  using Names = std::initializer_list<std::string_view>;

  static const Registry& instance();

  // Heads the entries that follow.
  void section(std::string_view title, FunctionClass function_class = FunctionClass::kScalar);

  // Of overloads that fit a call equally well, the first is taken.
  template <auto... Functions>
  void add(Names names, std::string_view parameters, std::string_view summary,
           const Options& options = {}) {
    static constexpr std::array kOverloads = {Overload::of<Functions>()...};
    add_overloads(names, parameters, summary, kOverloads, options);
  }
  void add(Names names, std::string_view parameters, std::string_view summary, Rewrite rewrite,
           const Options& options = {});

  // Null if there is none.
  const Entry* find(std::string_view name) const;
  const std::deque<Entry>& entries() const { return entries_; }

 private:
  Registry();
  void add_overloads(Names names, std::string_view parameters, std::string_view summary,
                     std::span<const Overload> overloads, const Options& options);

  std::deque<Entry> entries_;
  std::vector<std::pair<std::string_view, const Entry*>> by_name_;  // Sorted.
  std::string_view section_;
  FunctionClass class_ = FunctionClass::kScalar;
};

}  // namespace sqlc::functions
