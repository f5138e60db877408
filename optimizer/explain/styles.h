#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "optimizer/explain/names.h"
#include "optimizer/physical/planned_query.h"
#include "runtime/execution/profile.h"

// One printer for each style of EXPLAIN. Only JSON and DOT include the hint log.
namespace sqlc::explaining {

Strings print_shape(const physical::Plan& plan);
Strings print_spark(const PlannedQuery& query);
Strings print_tree(const PlannedQuery& query, const Profile* profile);
Strings print_json(const PlannedQuery& query, const Profile* profile);
Strings print_dot(const PlannedQuery& query, const Profile* profile);

// An operator of the styles that print one line for each.
struct Line {
  std::string text;
  std::vector<Line> inputs;

  Line under(std::string parent) &&;
};

// The lines after "Hint log:"; none if there are no hints.
Strings print_hint_log(const HintLog& log);
std::string_view name_of(HintStatus status);

// The same text on one line, with control characters spelled as escapes.
std::string printable(std::string_view text);

}  // namespace sqlc::explaining
