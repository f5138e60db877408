#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "codegen/ir/builder.h"
#include "codegen/pipelines/narrator.h"
#include "optimizer/physical/plan.h"
#include "runtime/base/settings.h"
#include "runtime/execution/program.h"

namespace sqlc::codegen {

class JoinTranslator;
class Pipeline;

struct GeneratorOptions {
  bool narrate = false;  // Write the listing, and give the code names and debug information.
  bool count_rows = false;
  std::vector<uint32_t> partitioned_joins;  // The nodes whose tables have outgrown memory.
};

struct GeneratedFunctionIr {
  ModulePtr module;
  double expected_rows;
};

struct GeneratedQuery {
  Program program;
  std::vector<GeneratedFunctionIr> functions;  // By FunctionId.
  Listing listing;
};

// The program that is being generated for a plan.
class Query {
 public:
  using Emit = absl::FunctionRef<void(Pipeline&)>;

  Query(const physical::Plan& plan, const Settings& settings, GeneratorOptions options);

  StateId add_state(StateSpec spec, std::vector<StateId> needs = {});
  // An array is added once, however often it is asked for.
  StateId add_array(SharedBytes array);

  // Adds a step that runs a new function over the rows of `source`.
  void add_pipeline(std::string name, StateId source, double expected_rows, Emit emit);
  // Adds a function for a state to call, and returns it with the states that it uses.
  std::pair<FunctionId, std::vector<StateId>> add_function(std::string name, double expected_rows,
                                                           Emit emit);
  // `doing` is its pseudo-code.
  void add_step(decltype(Program::Step::action) action, const physical::Node& node,
                std::string_view doing);
  size_t next_step() const { return result_.program.steps.size(); }

  GeneratedQuery finish() &&;

  const physical::Plan& plan;
  const Settings& settings;
  const GeneratorOptions options;
  StateId worker_state{};
  const std::unique_ptr<Narrator> narrator;  // Null unless the options ask for one.
  uint32_t producing;  // The innermost operator whose `produce` is running, or the result.

  // What one operator leaves for another.
  struct FilterSource {
    StateId state;
    size_t index;
  };
  struct SharedRows {
    StateId state;
    const physical::Node* node;  // Has the facts of the stored columns.
    std::vector<ColumnId> columns;
    const physical::Node* owner;
  };
  absl::flat_hash_map<physical::FilterId, FilterSource> runtime_filters;
  absl::flat_hash_map<ColumnId, StateId> top_sorts;  // By the key by which they bound a scan.
  absl::flat_hash_map<logical::CteId, SharedRows> ctes;
  // By a scan's node, what takes those of its morsels that have a mask, whole.
  absl::flat_hash_map<uint32_t, std::function<void(Pipeline&)>> mask_consumers;
  // By a scan's node, the filter above it that it applies itself.
  absl::flat_hash_map<uint32_t, const physical::Node*> scan_filters;
  // Those of the LIMITs above the operator at hand: whether each has its rows.
  std::vector<std::function<Val<bool>(Pipeline&)>> limits_met;
  // The joins whose tables have been built ahead of their turn.
  absl::flat_hash_map<const physical::Node*, std::shared_ptr<JoinTranslator>> built_joins;

 private:
  FunctionId add_function(Pipeline& pipeline, double expected_rows, Emit emit);

  GeneratedQuery result_;
  absl::flat_hash_map<std::pair<const void*, size_t>, StateId> arrays_;
};

// Builds one function of a query, from its source to its sink.
class Pipeline : public Builder {
 public:
  Pipeline(Query& query, std::string name);

  template <typename View>
  Val<View*> view(StateId state) {
    return address_of(state).as<View*>();
  }
  template <typename T>
  Val<const T*> data(const T* first, size_t count, std::shared_ptr<const void> owner) {
    return view<const T>(
        query.add_array({std::as_bytes(std::span(first, count)), std::move(owner)}));
  }
  Val<Worker*> worker() { return view<Worker>(query.worker_state); }

  // Ends the function unless a call of the runtime has succeeded.
  void require(Val<bool> succeeded) { exit_if(!succeeded, Status::kFailed); }
  void fail_if(Val<bool> condition, Span span, std::string message);
  void stop_if_cancelled();
  // A LIMIT cuts a join's probe short, and the build rows that it never reached are not unmatched.
  void stop_if_limit_is_met();

  // Defines a function that empties a buffer. It is also called, in the order of definition, when
  // the morsel has been read.
  RawValue define_drain(std::string_view name, Body body);

  // These tell the narrator, and cost nothing if there is none.
  Narrator* narrator() const { return query.narrator.get(); }
  void say(std::string_view format, const auto&... terms) const {
    if (query.narrator) query.narrator->say(format, terms...);
  }
  void note(std::string_view choice, Span span, std::string_view fact, const auto&... terms) const {
    if (query.narrator) query.narrator->note(choice, span, fact, terms...);
  }
  void give_reasons(const physical::Node& node) const {
    if (query.narrator) query.narrator->give_reasons(node);
  }
  Aside measuring() const { return {narrator(), Narrator::Measuring{}}; }

  // Names the sink, for people and for the profile.
  void ends_in(std::string_view sink, const physical::Node& node);

  Query& query;
  bool has_ordered_source = false;
  bool has_limit = false;
  // The row number of a scan that visits most rows, in their order.
  RawValue dense_row = nullptr;

 private:
  friend class Query;

  Val<void*> address_of(StateId state);
  RawValue define_entry(Query::Emit emit);

  std::string name_;
  uint32_t sink_node_ = 0;
  std::vector<StateId> states_;
  absl::flat_hash_map<StateId, uint64_t> view_indexes_;
  absl::flat_hash_map<std::pair<RawValue, StateId>, Val<void*>> loaded_views_;
  std::vector<RawValue> drains_;
};

}  // namespace sqlc::codegen
