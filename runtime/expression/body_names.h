#pragma once

#include <string_view>
#include <typeinfo>
#include <variant>

#include "runtime/expression/call.h"

namespace sqlc::functions {

// Gives a body a name that holds in every binary of one build, as its address does not. That is
// how a compiled query refers to it. Each is a static object, and together they form a list.
class NamedBody {
 public:
  using Body = std::variant<ScalarBody, BatchBody, const AggregateBody*>;

  // The name is that of a type which only this body has.
  NamedBody(const std::type_info& tag, Body body) noexcept;

  // Both throw an `internal` Diagnostic unless exactly one body goes with the name.
  static std::string_view name_of(Body body);
  static Body find(std::string_view name);

  static const NamedBody* first();
  const NamedBody* next() const { return next_; }
  std::string_view name() const { return tag_->name(); }

 private:
  const std::type_info* tag_;
  Body body_;
  const NamedBody* next_;
};

template <typename State, auto Function>
struct BodyTag {};

}  // namespace sqlc::functions
