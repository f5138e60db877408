#include "runtime/expression/body_names.h"

#include <gtest/gtest.h>

#include "runtime/functions/registry.h"

namespace sqlc::functions {
namespace {

// If this fails, rename one of two functions of different files that share a name and a signature.
TEST(BodyNames, EachNamesOneBody) {
  ASSERT_FALSE(Registry::instance().entries().empty());
  size_t count = 0;
  for (const NamedBody* body = NamedBody::first(); body != nullptr; body = body->next(), ++count) {
    EXPECT_NO_THROW(NamedBody::find(body->name())) << body->name();
  }
  EXPECT_GT(count, Registry::instance().entries().size() / 2);
}

}  // namespace
}  // namespace sqlc::functions
