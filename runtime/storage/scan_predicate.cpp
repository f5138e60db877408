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

std::vector<ScanPredicate> implied_on_single_columns(const ScanPredicate& predicate) {
  const std::vector<size_t> columns = tested_columns(predicate);
  if (columns.size() == 1) return {predicate};
  const auto* any = std::get_if<AnyOf>(&predicate);
  if (any == nullptr) return {};
  std::vector<ScanPredicate> implied;
  for (const size_t column : columns) {
    AnyOf own = *any;
    for (std::vector<ScanPredicate>& parts : own.alternatives)
      std::erase_if(parts,
                    [&](const auto& part) { return tested_columns(part) != std::vector{column}; });
    if (std::ranges::none_of(own.alternatives, std::ranges::empty))
      implied.emplace_back(std::move(own));
  }
  return implied;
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
