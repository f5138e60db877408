#pragma once

#include <optional>
#include <string_view>

#include "runtime/expression/expr.h"

// The type rules of parameters. Unlike a literal, a parameter is never rounded or cut short unless
// the statement casts it.
namespace sqlc::typing {

// The value in that type, or nothing if that would change it. A STRING is read as a value of the
// type. Only FLOAT and DOUBLE may round.
std::optional<Value> parameter_as(const Value& value, Type type);
// The same for the text of a command line. Throws a `bind` Diagnostic that names the parameter.
Value parse_parameter(std::string_view name, std::string_view text, Type type);

// The implicit conversion of a parameter, if a plain cast will not do, and otherwise null.
// A parameter without a type notes that this one is wanted.
ExprPtr convert_parameter(const ExprPtr& operand, Type to);

// A BIGINT parameter for a count of rows, such as LIMIT's, that fails if it is NULL or negative.
ExprPtr row_count(const ExprPtr& count);
// The sum of two of those, or the greatest BIGINT.
ExprPtr add_row_counts(ExprPtr a, ExprPtr b);

}  // namespace sqlc::typing
