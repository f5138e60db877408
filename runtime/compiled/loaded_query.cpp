#include "runtime/compiled/loaded_query.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/compiled/encoding.h"
#include "runtime/execution/execution.h"
#include "runtime/expression/evaluator.h"
#include "runtime/functions/clock.h"
#include "runtime/functions/parameters.h"
#include "runtime/functions/typing.h"
#include "runtime/memory/budget.h"
#include "runtime/types/text_form.h"

namespace sqlc {
namespace {

class VariantCode final : public MachineCode {
 public:
  VariantCode(const MappedCode& code, const CompiledQuery::Variant& variant)
      : code_(code), variant_(variant) {}

  GeneratedFunction function(FunctionId id) override {
    return code_.function_at(variant_.entries[std::to_underlying(id)]);
  }
  void charge(FunctionId /*id*/, std::chrono::nanoseconds /*time*/) override {}

 private:
  const MappedCode& code_;
  const CompiledQuery::Variant& variant_;
};

std::string describe_column(const Schema& schema, size_t index) {
  if (index >= schema.size()) return "none";
  return fmt::format("'{}' of type {}", schema[index].name, schema[index].type);
}

void require_schema(const CompiledQuery::Input& input, const Schema& given) {
  const auto [wanted, found] =
      std::ranges::mismatch(input.schema, given, [](const Field& a, const Field& b) {
        // Arrow's intervals have no fields.
        return absl::EqualsIgnoreCase(a.name, b.name) &&
               (a.type == b.type || (a.type.is_interval() && b.type == Type(a.type.id())));
      });
  if (wanted == input.schema.end() && found == given.end()) return;
  const size_t index = found - given.begin();
  throw Diagnostic(ErrorKind::kBind, {},
                   "table '{}' has another schema than the query was compiled for: column {} "
                   "should be {}, but is {}",
                   input.name, index + 1, describe_column(input.schema, index),
                   describe_column(given, index));
}

}  // namespace

LoadedQuery::LoadedQuery(std::string_view bytes) : compiled(decode(bytes)), code(compiled.code) {}

const CompiledQuery::Input* LoadedQuery::find_input(std::string_view name) const {
  const auto found = std::ranges::find_if(
      compiled.inputs, [&](const auto& input) { return absl::EqualsIgnoreCase(input.name, name); });
  return found != compiled.inputs.end() ? &*found : nullptr;
}

QueryCall::QueryCall(const LoadedQuery& query)
    : query_(query), tables_(query.compiled.inputs.size()) {
  for (const auto& [name, value] : query.compiled.settings) settings_.set(name, value);
  for (const ParameterPtr& each : query.compiled.parameters) parameters_.push_back(each->given);
}

size_t QueryCall::index_of(const CompiledQuery::Input& input) const {
  return &input - query_.compiled.inputs.data();
}

bool QueryCall::has_table(const CompiledQuery::Input& input) const {
  return tables_[index_of(input)] != nullptr;
}

void QueryCall::give_table(const CompiledQuery::Input& input,
                           std::shared_ptr<const StreamedTable> table) {
  if (has_table(input)) {
    throw Diagnostic(ErrorKind::kBind, {}, "table '{}' is given twice", input.name);
  }
  require_schema(input, table->schema());
  tables_[index_of(input)] = std::move(table);
}

void QueryCall::give_parameter(std::string_view name, std::optional<std::string_view> text) {
  const std::vector<ParameterPtr>& all = query_.compiled.parameters;
  const auto found = std::ranges::find(all, name, &Parameter::name);
  if (found == all.end()) {
    throw Diagnostic(ErrorKind::kBind, {}, "the query has no parameter named '{}'", name)
        .suggest(name, std::vector(std::from_range, std::views::transform(all, &Parameter::name)));
  }
  const Parameter& parameter = **found;
  Value value =
      text ? typing::parse_parameter(name, *text, parameter.type) : Value::null(parameter.type);
  if (parameter.pinned && value != parameter.given) {
    throw Diagnostic(ErrorKind::kBind, {},
                     "parameter {} stands for a constant, and the query was compiled with {}",
                     parameter_spelling(name),
                     short_literal(parameter.type, parameter.given->scalar()));
  }
  parameters_[parameter.index] = std::move(value);
}

void QueryCall::require_complete() const {
  for (const CompiledQuery::Input& input : query_.compiled.inputs) {
    if (!has_table(input)) {
      throw Diagnostic(ErrorKind::kBind, {}, "the query reads the table '{}', which is not given",
                       input.name);
    }
  }
  for (const ParameterPtr& parameter : query_.compiled.parameters) {
    if (!parameters_[parameter->index]) {
      throw Diagnostic(ErrorKind::kBind, {}, "parameter {} has no value",
                       parameter_spelling(parameter->name));
    }
  }
}

// The other columns do not matter, as the general plan gives the answer without them.
bool QueryCall::may_read_nulls() const {
  for (const CompiledQuery::Variant& variant : query_.compiled.variants) {
    for (const auto& [state, input] : variant.scans) {
      const StreamedTable& table = *tables_[input];
      const auto& scan = std::get<ScanSpec>(variant.program.states[std::to_underlying(state)].spec);
      for (const size_t column : scan.columns) {
        if (table.schema()[column].nullable && table.facts(column).has_nulls) return true;
      }
    }
  }
  return false;
}

Program QueryCall::program_of(const CompiledQuery::Variant& variant) const {
  Program program = variant.program;
  double assumed_rows = 1;
  double given_rows = 1;
  for (const auto& [state, input] : variant.scans) {
    std::get<ScanSpec>(program.states[std::to_underlying(state)].spec).table = tables_[input];
    assumed_rows += query_.compiled.inputs[input].assumed_rows;
    given_rows += tables_[input]->estimated_rows();
  }
  // A join picks its index and filters as it runs, so it may as well know the true size.
  for (Program::State& state : program.states) {
    auto* join = std::get_if<JoinTableSpec>(&state.spec);
    if (join != nullptr) join->probe_rows *= given_rows / assumed_rows;
  }
  return program;
}

void QueryCall::run(BatchSink& sink, Activity& activity) const {
  require_complete();
  std::vector<Value> values;
  values.reserve(parameters_.size() + 1);
  for (const std::optional<Value>& value : parameters_) values.push_back(*value);
  values.push_back(Value::integer(TypeId::kTimestamp, typing::StatementClock::now()));

  memory_budget::configure(settings_);
  const Activity::Scope scope(activity);
  WorkerPool workers(settings_.threads);
  const ExecutionOptions options{settings_.morsel_rows, &activity.cancelled(), values};
  const std::vector<CompiledQuery::Variant>& variants = query_.compiled.variants;
  auto variant = std::ranges::find_if(variants, &CompiledQuery::Variant::assumes_no_nulls);
  if (variant == variants.end() || may_read_nulls()) variant = variants.begin();
  while (true) {
    try {
      VariantCode code(query_.code, *variant);
      Execution(program_of(*variant), code, workers, sink, options).run();
      return;
    } catch (const JoinOutgrowsMemory& join) {
      while (!std::ranges::contains(variant->partitioned_joins, join.node)) ++variant;
    }
  }
}

}  // namespace sqlc
