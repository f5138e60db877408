#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/base/source.h"

namespace sqlc {

enum class ErrorKind : uint8_t { kSyntax, kBind, kUnsupported, kLimit, kRuntime, kIo, kInternal };

// The line of `text` in which the bytes from `begin` up to `end` start, and below it a line that
// marks them.
std::string excerpt(std::string_view text, size_t begin, size_t end);

// What ends a statement. It copies what it shows, so it may outlive its source.
class Diagnostic : public std::exception {
 public:
  struct Place {
    std::string source_name;
    TextPosition position;
    uint32_t begin = 0;  // As in its Span.
    uint32_t end = 0;
    std::string excerpt;
  };

  template <typename... Args>
  Diagnostic(ErrorKind kind, Span span, fmt::format_string<Args...> format, Args&&... args)
      : Diagnostic(format.get(), fmt::make_format_args(args...), kind, span) {}

  // Text shown after the caret.
  Diagnostic&& advise(std::string advice) &&;
  // Adds "did you mean" if a candidate is close to the misspelled name.
  Diagnostic&& suggest(std::string_view name, std::span<const std::string> candidates) &&;
  // Gives a place to an error that was raised without one.
  void locate_if_missing(Span span);

  ErrorKind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }
  const std::optional<Place>& place() const { return place_; }
  const std::string& advice() const { return advice_; }
  // "FILE:LINE:COLUMN: error[KIND]: message", the source line and a caret.
  std::string render() const;
  // The same with "warning", for what does not end the statement.
  std::string render_as_warning() const;

 private:
  Diagnostic(fmt::string_view format, fmt::format_args args, ErrorKind kind, Span span);
  std::string render(std::string_view severity) const;

  ErrorKind kind_;
  std::string message_;
  std::optional<Place> place_;
  std::string advice_;
};

// Thrown when the user interrupts a statement.
struct Cancelled : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace sqlc
