#pragma once

#include <cstdint>
#include <optional>

#include "frontend/logical/query.h"

namespace sqlc::rewrites {

// The rows of each partition that are wanted: those with a rank of this kind up to `count`.
struct TopRanks {
  logical::WindowKind kind;
  uint64_t count;
};

// For a Filter on a Window, if the other rows could as well be dropped before the window.
std::optional<TopRanks> top_ranks(const logical::Node& filter);

}  // namespace sqlc::rewrites
