#include "runtime/expression/body.h"

#include "runtime/base/diagnostic.h"

namespace sqlc::functions {
namespace {

std::string& scratch_text() {
  constexpr size_t kWorthKeeping = size_t{1} << 20U;
  thread_local std::string text;
  text.clear();
  if (text.capacity() > kWorthKeeping) text.shrink_to_fit();
  return text;
}

}  // namespace

void describe_failure(Call& call, fmt::string_view format, fmt::format_args args) {
  call.failure = std::make_exception_ptr(
      Diagnostic(ErrorKind::kRuntime, call.site->span, "{}", fmt::vformat(format, args)));
}

void keep_exception(Call& call) noexcept {
  try {
    throw;
  } catch (Diagnostic& diagnostic) {
    diagnostic.locate_if_missing(call.site->span);
    call.failure = std::current_exception();
  } catch (...) {
    call.failure = std::current_exception();
  }
}

void throw_text_too_long() {
  throw Diagnostic(ErrorKind::kLimit, {}, "a string would be longer than the limit of 1 GiB");
}

std::span<char> allocate_text(Call& call, size_t bytes) {
  check_text_size(bytes);
  return {call.arena->allocate_text(bytes), bytes};
}

TextBuilder::TextBuilder(Call& call) : arena_(call.arena), text_(&scratch_text()) {}

}  // namespace sqlc::functions
