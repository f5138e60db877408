#pragma once

#include "runtime/expression/expr.h"

// For searching sorted texts by a prefix. If `text` starts with `prefix`, then
// prefix <= text and searchable_start(text) <= prefix_end(prefix). None of them can fail.
namespace sqlc::functions {

ExprPtr prefix_end(const ExprPtr& prefix);
ExprPtr searchable_start(const ExprPtr& text);
// What every text that matches the LIKE pattern starts with.
ExprPtr literal_start(const ExprPtr& pattern);

}  // namespace sqlc::functions
