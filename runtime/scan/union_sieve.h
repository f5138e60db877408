#pragma once

#include <memory>

#include "runtime/scan/sieve.h"

namespace sqlc {

// Tests each alternative on the rows that no earlier one has let pass, the cheapest first.
std::unique_ptr<Sieve> make_union_sieve(const AnyOf& any);

}  // namespace sqlc
