#include "runtime/functions/relative_times.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "runtime/expression/body.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/coercion.h"
#include "runtime/functions/typing.h"
#include "runtime/types/time_zone.h"

namespace sqlc::typing {
namespace {

using enum TypeId;
using functions::Timestamp;

Timestamp on_day_of(Timestamp now, std::string_view time) {
  return {parse_time_of_day(time, now.micros).value()};
}

// As in Spark, a zone may follow the name of a day, and has no effect.
ExprPtr named_time(std::string_view text, Span span) {
  const std::string word = absl::AsciiStrToLower(
      std::string_view(text.begin(), std::ranges::find_if_not(text, absl::ascii_isalpha)));
  const std::string_view zone = absl::StripLeadingAsciiWhitespace(text.substr(word.size()));
  if (word == "now" && zone.empty()) return call("now", {}, span);
  const bool is_day = word == "today" || word == "yesterday" || word == "tomorrow";
  if ((!is_day && word != "epoch") || (!zone.empty() && !TimeZone::find(zone))) return nullptr;
  if (!is_day) return make_literal(Value::integer(kDate, 0), span);
  const int days = word == "today" ? 0 : word == "tomorrow" ? 1 : -1;
  return call("date_add",
              {call("current_date", {}, span), make_literal(Value::integer(kInt, days), span)},
              span);
}

}  // namespace

ExprPtr cast_relative_time(const ExprPtr& text, Type to, Span span) {
  static constexpr ScalarFunction kOnDayOf = functions::scalar_function<on_day_of>("on_day_of");
  if (text->type != kString || !is_datetime(to)) return nullptr;
  const ExprPtr constant = folded(text);
  if (!constant->is_literal() || constant->value().is_null()) return nullptr;
  const std::string_view spelled = absl::StripAsciiWhitespace(constant->value().as_text());
  if (const ExprPtr named = named_time(spelled, span)) return folded(coerce(named, to));
  if (to != kTimestamp || !parse_time_of_day(spelled, 0)) return nullptr;
  return folded(make_call(kOnDayOf, to, {call("now", {}, span), constant}, span));
}

}  // namespace sqlc::typing
