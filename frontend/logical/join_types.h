#pragma once

#include <optional>

#include "frontend/logical/plan.h"

namespace sqlc::logical {

using sqlc::mirrored;  // Keeps the overload for comparisons visible.

// The type that gives the same rows with the inputs exchanged. Single and mark joins have none.
constexpr std::optional<JoinType> mirrored(JoinType type) {
  using enum JoinType;
  switch (type) {
    case kInner:
    case kFullOuter:
      return type;
    case kLeftOuter:
      return kRightOuter;
    case kRightOuter:
      return kLeftOuter;
    case kLeftSemi:
      return kRightSemi;
    case kRightSemi:
      return kLeftSemi;
    case kLeftAnti:
      return kRightAnti;
    case kRightAnti:
      return kLeftAnti;
    default:
      return std::nullopt;
  }
}

constexpr bool is_semi(JoinType type) {
  return type == JoinType::kLeftSemi || type == JoinType::kRightSemi;
}
constexpr bool is_anti(JoinType type) {
  return type == JoinType::kLeftAnti || type == JoinType::kRightAnti;
}

// Whether that input's columns are among the join's.
constexpr bool returns_left(JoinType type) {
  return type != JoinType::kRightSemi && type != JoinType::kRightAnti;
}
constexpr bool returns_right(JoinType type) {
  return type != JoinType::kLeftSemi && type != JoinType::kLeftAnti && type != JoinType::kLeftMark;
}

// Whether NULLs stand in for that input when a row of the other has no match.
constexpr bool pads_left(JoinType type) {
  return type == JoinType::kRightOuter || type == JoinType::kFullOuter;
}
constexpr bool pads_right(JoinType type) {
  return type == JoinType::kLeftOuter || type == JoinType::kFullOuter ||
         type == JoinType::kLeftSingle;
}

// Whether that input's rows without a match are returned.
constexpr bool preserves_left(JoinType type) {
  return pads_right(type) || type == JoinType::kLeftAnti || type == JoinType::kLeftMark;
}
constexpr bool preserves_right(JoinType type) {
  return pads_left(type) || type == JoinType::kRightAnti;
}

}  // namespace sqlc::logical
