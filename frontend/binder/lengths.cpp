#include "frontend/binder/lengths.h"

#include <algorithm>
#include <optional>

#include "runtime/expression/evaluator.h"
#include "runtime/functions/declared_length.h"
#include "runtime/functions/typing.h"

namespace sqlc::binder {
namespace {

bool is_constant_text(const ExprPtr& value) {
  return (value->type == TypeId::kString ||
          (value->type == TypeId::kNull && value->is_parameter())) &&
         !any_node(*value, &Expr::is_column) && is_deterministic(*value);
}

}  // namespace

ExprPtr fit_column(ExprPtr value, Type column, Span span) {
  value = typing::assign(std::move(value), column.without_length(), span);
  const std::optional<DeclaredLength> length = column.declared_length();
  return length ? typing::fit_length(std::move(value), *length, span) : value;
}

void pad_for_comparison(const Context& context, std::span<ExprPtr> operands) {
  const auto padded_to = [&](const ExprPtr& value) -> std::optional<uint32_t> {
    const std::optional<DeclaredLength> length = context.declared_type(*value).declared_length();
    return length && length->padded ? std::optional(length->characters) : std::nullopt;
  };
  std::optional<uint32_t> longest;
  for (const ExprPtr& operand : operands) longest = std::max(longest, padded_to(operand));
  if (!longest) return;

  const auto is_padded = [&](const ExprPtr& value) { return padded_to(value).has_value(); };
  const bool all_alike = std::ranges::all_of(operands, is_padded);
  const bool beside_constants = std::ranges::all_of(operands.subspan(1), is_constant_text) ||
                                (operands.size() == 2 && is_constant_text(operands.front()));
  if (!all_alike && !beside_constants) return;
  // The longest column stays bare, for scans and joins.
  for (ExprPtr& operand : operands) {
    if (padded_to(operand) != longest) operand = typing::pad_to(operand, *longest);
  }
}

}  // namespace sqlc::binder
