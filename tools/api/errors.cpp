#include "tools/api/errors.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <new>

#include "runtime/base/diagnostic.h"

namespace sqlc {
namespace {

static_assert(std::to_underlying(Error::Kind::kInternal) ==
              std::to_underlying(ErrorKind::kInternal));

// It is no std::exception, so the engine does not take it for a bug of its own.
struct CallersException {
  std::exception_ptr thrown;
};

std::string render(Error::Kind kind, const std::string& message) {
  if (kind == Error::Kind::kInterrupted) return message;
  return Diagnostic(static_cast<ErrorKind>(kind), {}, "{}", message).render();
}

}  // namespace

Error::Error(Kind kind, const std::string& message) : Error(kind, message, render(kind, message)) {}

void api::rethrow_as_error() {
  try {
    throw;
  } catch (const CallersException& callers) {
    std::rethrow_exception(callers.thrown);
  } catch (const Error&) {
    throw;
  } catch (const Diagnostic& error) {
    throw Error(static_cast<Error::Kind>(error.kind()), error.what(), error.render());
  } catch (const Cancelled& cancelled) {
    throw Error(Error::Kind::kInterrupted, cancelled.what());
  } catch (const std::bad_alloc&) {
    throw Error(Error::Kind::kLimit, "out of memory");
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(Error::Kind::kIo, error.what());
  } catch (const std::exception& error) {
    throw Error(Error::Kind::kInternal, error.what());
  }
}

void api::call_shielded(const std::function<void()>& call) {
  try {
    call();
  } catch (...) {
    throw CallersException{std::current_exception()};  // NOLINT(hicpp-exception-baseclass)
  }
}

TextSink api::shielded(TextSink sink) {
  return [sink = std::move(sink)](std::string_view text) {
    if (sink) call_shielded([&] { sink(text); });
  };
}

void api::refuse_choice(std::string_view word, std::span<const std::string> names) {
  throw Diagnostic(ErrorKind::kBind, {}, "'{}' is not {}", word, fmt::join(names, "|"));
}

}  // namespace sqlc
