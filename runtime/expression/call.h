#pragma once

#include <any>
#include <cstddef>
#include <exception>
#include <string_view>
#include <vector>

#include "runtime/base/source.h"
#include "runtime/memory/arena.h"
#include "runtime/types/scalar.h"

namespace sqlc {

struct Call;
struct Expr;

// Every function, cast and operator has a body of this form, which the evaluator and generated
// code both call. It sets `result` and returns true, or leaves a Diagnostic in `call.failure` and
// returns false.
using ScalarBody = bool (*)(Call& call, const Scalar* args, Scalar& result) noexcept;

// Replaces the first arguments of many rows by their results, which are text. It leaves NULLs
// alone. Any other arguments are constants, which binding has read.
using BatchBody = bool (*)(Call& call, Scalar* values, uint64_t count) noexcept;

// A place in a query where a body is called.
struct CallSite {
  std::vector<Type> arg_types;
  Type result_type;
  Span span;
  // Failures are about to be discarded, so none needs to be described.
  bool null_on_error = false;
};

// One thread's state for one call site.
struct Call {
  const CallSite* site;
  // For text results. A result may also point into an argument, or to static text.
  Arena* arena;
  // What a body keeps between rows, such as a compiled pattern.
  std::any cache;
  // If this is set under null_on_error, the failure is of a kind that must not be hidden.
  std::exception_ptr failure;
};

// The body of a kCast, a kCall or an arithmetic expression. Unless takes_nulls(expr), a NULL
// argument gives NULL without a call.
ScalarBody body_of(const Expr& expr);
bool takes_nulls(const Expr& expr);
bool has_formula(const Expr& expr);
// Whether that body can return NULL for arguments that are not.
bool may_return_null(const Expr& expr);
CallSite call_site_of(const Expr& expr);

// An aggregate that generated code runs by calling it. Its state starts as zero bytes, is aligned
// to 8, may be moved with memcpy, and is never destroyed: what it points to lives in call.arena,
// which lasts as long as the query. `update` sees every row, NULL arguments too, and must copy
// text that it keeps.
struct AggregateBody {
  size_t state_bytes;
  bool (*update)(Call& call, std::byte* state, const Scalar* args) noexcept;
  bool (*merge)(Call& call, std::byte* state, const std::byte* other) noexcept;
  bool (*finish)(Call& call, const std::byte* state, Scalar& result) noexcept;
};

}  // namespace sqlc
