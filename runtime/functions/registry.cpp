#include "runtime/functions/registry.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/coercion.h"

namespace sqlc::functions {

// Each is in the file of its topic, under scalar/ or aggregate/.
void add_conditional_functions(Registry& functions);
void add_math_functions(Registry& functions);
void add_string_functions(Registry& functions);
void add_letter_case_functions(Registry& functions);
void add_search_functions(Registry& functions);
void add_pattern_functions(Registry& functions);
void add_formatting_functions(Registry& functions);
void add_encoding_functions(Registry& functions);
void add_digest_functions(Registry& functions);
void add_json_functions(Registry& functions);
void add_date_part_functions(Registry& functions);
void add_date_functions(Registry& functions);
void add_time_unit_functions(Registry& functions);
void add_interval_functions(Registry& functions);
void add_time_text_functions(Registry& functions);
void add_basic_aggregates(Registry& functions);
void add_summary_aggregates(Registry& functions);
void add_statistical_aggregates(Registry& functions);
void add_ordered_aggregates(Registry& functions);

namespace {

constexpr int kNoConversion = 1'000;

int conversion_cost(Type from, Type to) {
  if (from == to || from == TypeId::kNull) return 0;
  if (typing::wider_type(from, to) == to) return 1;
  return from == TypeId::kString || typing::can_assign(from, to) ? 2 : kNoConversion;
}

void check_argument_count(const Entry& entry, const Invocation& in) {
  const auto count = [](std::string_view list) -> size_t {
    return list.empty() ? 0 : std::ranges::count(list, ',') + 1;
  };
  const std::string_view all = entry.parameters;
  const size_t optional = all.find('[');
  // What is optional comes last, except in the form "[a, ]b".
  const size_t fewest = optional == 0 ? count(all.substr(all.rfind(']') + 1))
                                      : count(all.substr(0, std::min(optional, all.find(", ..."))));
  if (in.args.size() < fewest || (in.args.size() > count(all) && !all.contains("..."))) {
    throw Diagnostic(ErrorKind::kBind, in.span, "{} cannot take {} argument{}", in.name,
                     in.args.size(), in.args.size() == 1 ? "" : "s")
        .advise(fmt::format("write {}({})", in.name, all));
  }
}

const Overload& best_overload(const Entry& entry, const Invocation& in) {
  return *std::ranges::min_element(entry.overloads, {}, [&](const Overload& overload) {
    const size_t count = overload.parameters.size();
    if (in.args.size() > count || in.args.size() + entry.options.defaults.size() < count) {
      return std::numeric_limits<int>::max();
    }
    int cost = 0;
    for (size_t i = 0; i < in.args.size(); ++i)
      cost += conversion_cost(in.type(i), overload.parameters[i]);
    return cost;
  });
}

// Whether the arguments after the first are constants with which the call succeeds.
bool options_work(const Overload& overload, Invocation trial) {
  const Type type = trial.type(0);
  trial.args[0] =
      trial.literal({type, type.is_text() ? Scalar::of_text("") : Scalar::of_integer(0)});
  return folded(trial.call(overload.function, overload.result, trial.args))->is_literal();
}

// What Spark has and sqlc lacks, so that it is not taken for a misspelling.
struct Refusal {
  std::string_view names;  // Each between two spaces.
  std::string_view reason;
};
constexpr std::array kRefusals = {
    Refusal{" split explode explode_outer posexplode posexplode_outer inline stack collect_list "
            "collect_set size cardinality array array_agg array_append array_compact "
            "array_contains array_distinct array_except array_insert array_intersect array_join "
            "array_max array_min array_position array_prepend array_remove array_repeat array_size "
            "array_sort array_union arrays_overlap arrays_zip sort_array element_at try_element_at "
            "slice flatten sequence shuffle transform filter aggregate reduce forall zip_with "
            "sentences regexp_extract_all json_object_keys histogram_numeric ",
            "it needs the ARRAY type"},
    Refusal{" map map_keys map_values map_entries map_concat map_contains_key map_filter "
            "map_from_arrays map_from_entries str_to_map ",
            "it needs the MAP type"},
    Refusal{" struct named_struct from_json to_json from_csv to_csv json_tuple ",
            "it needs the STRUCT type"},
    Refusal{" make_interval try_make_interval ",
            "an interval holds either months or days, not both"},
    Refusal{" to_number try_to_number ", "cast reads plain numbers"},
    Refusal{" monotonically_increasing_id ", "row_number() OVER () numbers the rows"},
    Refusal{" group_concat ",
            "its separator differs between dialects, so write string_agg(x, ',')"},
    Refusal{" try_avg ", "write avg"},
    Refusal{" current_user session_user user ", "there are no users"},
    Refusal{" parse_url try_parse_url ", "regexp_extract can take a URL apart"},
};

const Entry& find_or_throw(std::string_view name, Span span) {
  const Registry& registry = Registry::instance();
  if (const Entry* entry = registry.find(name)) return *entry;
  for (const auto& [names, reason] : kRefusals) {
    if (!name.contains(' ') && names.contains(fmt::format(" {} ", name))) {
      throw Diagnostic(ErrorKind::kUnsupported, span, "{} is not supported: {}", name, reason)
          .advise(name == "split" ? "split_part returns one piece" : "");
    }
  }
  std::vector<std::string> known;
  for (const Entry& entry : registry.entries())
    known.insert(known.end(), entry.names.begin(), entry.names.end());
  throw Diagnostic(ErrorKind::kBind, span, "no function named '{}'", name).suggest(name, known);
}

}  // namespace

ExprPtr Invocation::arg(size_t i, Type to) const {
  if (conversion_cost(type(i), to) == kNoConversion) reject(i, to.name());
  return typing::coerce(args[i], to);
}

std::vector<ExprPtr> Invocation::all_args(Type to) const {
  std::vector<ExprPtr> converted;
  converted.reserve(args.size());
  for (size_t i = 0; i < args.size(); ++i) converted.push_back(arg(i, to));
  return converted;
}

ExprPtr Invocation::number(size_t i) const {
  if (type(i).is_number()) return args[i];
  if (type(i) != TypeId::kString && type(i) != TypeId::kNull) reject(i, "a number");
  return arg(i, TypeId::kDouble);
}

ExprPtr Invocation::integer(size_t i) const {
  if (type(i).is_integer()) return args[i];
  if (type(i) != TypeId::kString && type(i) != TypeId::kNull) reject(i, "an integer");
  return arg(i, TypeId::kInt);
}

Value Invocation::constant(size_t i, Type to) const {
  if (!columns_of(*args[i]).empty() || !is_deterministic(*args[i])) {
    throw Diagnostic(ErrorKind::kBind, span, "argument {} of {} must be a constant", i + 1, name);
  }
  return evaluate_constant(*arg(i, to));
}

void Invocation::reject(size_t i, std::string_view expected) const {
  throw Diagnostic(ErrorKind::kBind, args[i]->span.source != nullptr ? args[i]->span : span,
                   "argument {} of {} must be {}, not {}", i + 1, name, expected, type(i));
}

ExprPtr Invocation::literal(Value value) const { return make_literal(std::move(value), span); }

ExprPtr Invocation::operation(ExprKind kind, std::vector<ExprPtr> operands) const {
  return typing::operation(kind, std::move(operands), span);
}

ExprPtr Invocation::call(std::string_view function, std::vector<ExprPtr> operands) const {
  return find_or_throw(function, span).bind({name, std::move(operands), span, add_aggregate});
}

ExprPtr Invocation::call(const ScalarFunction& function, Type result,
                         std::vector<ExprPtr> operands) const {
  return make_call(function, result, std::move(operands), span);
}

ExprPtr Invocation::call(const Overload& overload, std::vector<ExprPtr> operands) const {
  Invocation in{name, std::move(operands), span};
  for (size_t i = 0; i < in.args.size(); ++i) in.args[i] = in.arg(i, overload.parameters[i]);
  const bool safe = overload.infallible && options_work(overload, in);
  return call(safe ? *overload.infallible : overload.function, overload.result, std::move(in.args));
}

ExprPtr Invocation::aggregate(const AggregateFunction& function, Type result,
                              std::vector<ExprPtr> operands) const {
  return (*add_aggregate)(function, std::move(operands), result);
}

ExprPtr Entry::bind(Invocation in) const {
  check_argument_count(*this, in);
  if (rewrite != nullptr) return rewrite(in);

  const Overload& overload = best_overload(*this, in);
  const size_t missing = overload.parameters.size() - in.args.size();
  for (const Value& value : std::span(options.defaults).last(missing))
    in.args.push_back(in.literal(value));
  return in.call(overload, in.args);
}

Registry::Registry() {
  add_conditional_functions(*this);
  add_math_functions(*this);
  add_string_functions(*this);
  add_letter_case_functions(*this);
  add_search_functions(*this);
  add_pattern_functions(*this);
  add_formatting_functions(*this);
  add_encoding_functions(*this);
  add_digest_functions(*this);
  add_json_functions(*this);
  add_date_part_functions(*this);
  add_date_functions(*this);
  add_time_unit_functions(*this);
  add_interval_functions(*this);
  add_time_text_functions(*this);
  add_basic_aggregates(*this);
  add_summary_aggregates(*this);
  add_statistical_aggregates(*this);
  add_ordered_aggregates(*this);
  std::ranges::sort(by_name_);
}

const Registry& Registry::instance() {
  static const Registry registry;
  return registry;
}

void Registry::section(std::string_view title, FunctionClass function_class) {
  section_ = title;
  class_ = function_class;
}

void Registry::add(Names names, std::string_view parameters, std::string_view summary,
                   Rewrite rewrite, const Options& options) {
  entries_.push_back({names, parameters, summary, section_, class_, {}, options, rewrite});
  for (const std::string_view name : names) by_name_.emplace_back(name, &entries_.back());
}

void Registry::add_overloads(Names names, std::string_view parameters, std::string_view summary,
                             std::span<const Overload> overloads, const Options& options) {
  add(names, parameters, summary, nullptr, options);
  Entry& entry = entries_.back();

  for (Overload overload : overloads) {
    overload.function.name = entry.names.front();
    overload.function.deterministic = options.deterministic;
    overload.function.rises = options.rises;
    overload.function.range = options.range;
    entry.overloads.push_back(options.fails_by_options ? overload.failing_by_options() : overload);
  }
}

const Entry* Registry::find(std::string_view name) const {
  const auto found =
      std::ranges::lower_bound(by_name_, name, {}, [](const auto& pair) { return pair.first; });
  return found != by_name_.end() && found->first == name ? found->second : nullptr;
}

}  // namespace sqlc::functions

namespace sqlc::typing {

ExprPtr call(std::string_view name, std::vector<ExprPtr> args, Span span) {
  const functions::Entry& entry = functions::find_or_throw(name, span);
  if (entry.function_class == functions::FunctionClass::kAggregate) {
    throw Diagnostic(ErrorKind::kBind, span, "the aggregate {} cannot be used here", name);
  }
  return entry.bind({name, std::move(args), span});
}

bool is_aggregate(std::string_view name) {
  const functions::Entry* entry = functions::Registry::instance().find(name);
  return entry != nullptr && entry->function_class == functions::FunctionClass::kAggregate;
}

ExprPtr aggregate(std::string_view name, std::vector<ExprPtr> args, Span span,
                  const AddAggregate& add) {
  return functions::find_or_throw(name, span).bind({name, std::move(args), span, &add});
}

}  // namespace sqlc::typing
