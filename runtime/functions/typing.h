#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/expression/expr.h"
#include "runtime/expression/function.h"

// The dialect's type rules. Each builder adds the implicit casts that its operands need, or throws
// a `bind` Diagnostic. Function names are in lower case.
namespace sqlc::typing {

// A number as written, with an optional minus sign and suffix: 7, -0.05, 1e2, 3L, 1.5BD.
ExprPtr number(std::string_view text, Span span);

// The type in which values meet in CASE, COALESCE, UNION and VALUES.
Type common_type(std::span<const Type> types, Span span);

// Both return `operand` itself if it has the type already.
ExprPtr cast(ExprPtr operand, Type to, Span span, bool null_on_error = false);
// The cast that INSERT applies to fit a column.
ExprPtr assign(ExprPtr operand, Type to, Span span);

// Any kind from kNegate to kCoalesce, on numbers, dates, timestamps and intervals.
ExprPtr operation(ExprKind kind, std::vector<ExprPtr> args, Span span);
// What WHERE, ON and HAVING accept.
ExprPtr condition(ExprPtr operand);
ExprPtr in_list(ExprPtr operand, std::vector<ExprPtr> items, Span span);

// A scalar function. Operators are functions too: "like", "ilike" (with an optional escape
// character third), "rlike", "concat", "&", "|", "^", "~", and "date_part" for EXTRACT.
// A unit that is written as a keyword, as in timestampadd(DAY, 1, t), is passed as a string
// literal. TRIM(BOTH c FROM s) is "trim" of (c, s), and POSITION(a IN s) is "position" of (a, s).
// An unknown name is an error that suggests a known one.
ExprPtr call(std::string_view name, std::vector<ExprPtr> args, Span span);

bool is_aggregate(std::string_view name);
// Adds an aggregate to the plan, and returns the column with its result.
using AddAggregate =
    std::function<ExprPtr(const AggregateFunction&, std::vector<ExprPtr> args, Type result)>;
// A SQL aggregate as an expression over the aggregates that it adds. count(*) has no arguments.
// IGNORE NULLS is a second argument TRUE to first, last, first_value, last_value and any_value.
// A sorted listagg or string_agg takes (value, separator), with '' if no separator was written,
// and then (key, descending, nulls first) for each sort key, the last two as BOOLEAN literals.
// percentile_cont and percentile_disc take (fraction) and then one such sort key.
ExprPtr aggregate(std::string_view name, std::vector<ExprPtr> args, Span span,
                  const AddAggregate& add);

}  // namespace sqlc::typing
