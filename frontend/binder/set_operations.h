#pragma once

#include <span>
#include <vector>

#include "frontend/binder/frame.h"

namespace sqlc::binder {

// A Union, Intersect or Except.
BoundQuery bind_set_operation(Context& context, Environment environment, const Node& operation);

// Gives the operands their common types. One operand alone is returned as it is.
BoundQuery union_all(Context& context, std::vector<BoundQuery> operands, Span span);

// How a value gets another type, such as typing::assign.
using Conversion = ExprPtr (*)(ExprPtr, Type, Span);

// Gives the outputs these types. It is an error if there are not as many.
void convert(Context& context, BoundQuery& query, std::span<const Type> types,
             Conversion conversion, Span span);
void check_width(size_t found, size_t expected, Span span);
std::vector<Type> types_of(const Context& context, const std::vector<OutputColumn>& outputs);

}  // namespace sqlc::binder
