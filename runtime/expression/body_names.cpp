#include "runtime/expression/body_names.h"

#include <optional>
#include <utility>

#include "runtime/base/diagnostic.h"

namespace sqlc::functions {
namespace {

constinit const NamedBody* latest = nullptr;

}  // namespace

NamedBody::NamedBody(const std::type_info& tag, Body body) noexcept
    : tag_(&tag), body_(body), next_(std::exchange(latest, this)) {}

const NamedBody* NamedBody::first() { return latest; }

std::string_view NamedBody::name_of(Body body) {
  for (const NamedBody* each = first(); each != nullptr; each = each->next_) {
    if (each->body_ == body && find(each->name()) == body) return each->name();
  }
  throw Diagnostic(ErrorKind::kInternal, {}, "a function's body has no name");
}

NamedBody::Body NamedBody::find(std::string_view name) {
  std::optional<Body> found;
  for (const NamedBody* each = first(); each != nullptr; each = each->next_) {
    if (each->name() != name) continue;
    // Two files may each have a private function of one name and signature.
    if (found) throw Diagnostic(ErrorKind::kInternal, {}, "two bodies are named {}", name);
    found = each->body_;
  }
  if (!found) throw Diagnostic(ErrorKind::kInternal, {}, "no body is named {}", name);
  return *found;
}

}  // namespace sqlc::functions
