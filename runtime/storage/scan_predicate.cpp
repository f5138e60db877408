#include "runtime/storage/scan_predicate.h"

#include <algorithm>
#include <cassert>
#include <ranges>

namespace sqlc {
namespace {

template <typename Predicate, typename Visit>
void for_each_column(Predicate& predicate, const Visit& visit) {
  std::visit(
      [&](auto& test) {
        if constexpr (requires { test.alternatives; }) {
          for (auto& part : std::views::join(test.alternatives)) for_each_column(part, visit);
        } else {
          visit(test.column);
          if constexpr (requires { test.other; }) visit(test.other);
        }
      },
      predicate);
}

}  // namespace

std::vector<size_t> tested_columns(const ScanPredicate& predicate) {
  std::vector<size_t> columns;
  for_each_column(predicate, [&](size_t column) {
    if (!std::ranges::contains(columns, column)) columns.push_back(column);
  });
  return columns;
}

size_t tested_column(const ScanPredicate& predicate) {
  const std::vector<size_t> columns = tested_columns(predicate);
  assert(columns.size() == 1);
  return columns.front();
}

ScanPredicate on_column(ScanPredicate predicate, size_t column) {
  for_each_column(predicate, [&](size_t& tested) { tested = column; });
  return predicate;
}

}  // namespace sqlc
