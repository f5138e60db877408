#include "tools/inspector/report.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "optimizer/explain/description.h"
#include "optimizer/explain/styles.h"
#include "runtime/base/overloaded.h"

namespace sqlc::inspector {
namespace {

using Json = nlohmann::json;
using codegen::Inspection;
using codegen::Listing;
using explaining::Specialisation;

// The SQL that an operator stands for.
std::vector<Span> spans_of(const physical::Node& node) {
  using namespace physical;
  std::vector<Span> spans;
  const auto add = [&](const std::vector<ExprPtr>& exprs) {
    for (const ExprPtr& expr : exprs) spans.push_back(expr->span);
  };
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { op.calls; }) {
          for (const auto& call : op.calls) spans.push_back(call.span);
        }
        if constexpr (requires { op.span; }) spans.push_back(op.span);
      },
      node.op);
  std::visit(Overloaded{
                 [&](const Scan& scan) { add(scan.conditions); },
                 [&](const Filter& filter) { add(filter.conjuncts); },
                 [&](const Project& project) {
                   for (const auto& each : project.assignments) spans.push_back(each.value->span);
                 },
                 [&](const Join& join) {
                   // The whole join would cover the joins below it.
                   if (!join.written_keys.empty() || !join.residual.empty()) spans.clear();
                   add(join.written_keys);
                   add(join.residual);
                 },
                 [](const auto&) {},
             },
             node.op);
  return spans;
}

class Reporter {
 public:
  explicit Reporter(const InspectedRun& run)
      : run_(run),
        listing_(run.inspection.listing),
        names_(run.query.plan, explaining::Names::Style::kBrief),
        sources_{&run.statement},
        operators_(run.query.plan.node_count + 1) {}

  Json report() && {
    add_operator(explaining::describe(run_.query, &run_.profile));
    add_result();
    add_later_specialisations();
    Json json{{"operators", std::move(operators_)},
              {"sections", sections()},
              {"timeline", timeline()},
              {"hints", hints()},
              {"planSeconds", run_.plan_seconds},
              {"compileSeconds", run_.profile.compile_seconds},
              {"runSeconds", run_.profile.run_seconds},
              {"spilledBytes", run_.profile.spilled_bytes},
              {"clusterNodes", run_.query.settings.cluster_nodes}};
    for (const Source* source : sources_) {
      json["sources"].push_back({{"name", source->name}, {"text", source->text}});
    }
    return json;
  }

 private:
  // The number of its source and its range of bytes, or null.
  Json span(Span span) {
    if (span.source == nullptr || span.begin >= span.end) return nullptr;
    if (!std::ranges::contains(sources_, span.source)) sources_.push_back(span.source);
    return {std::ranges::find(sources_, span.source) - sources_.begin(), span.begin, span.end};
  }

  Json spans(const std::vector<Span>& all) {
    Json json = Json::array();
    for (const Span each : all) {
      if (Json range = span(each); !range.is_null()) json.push_back(std::move(range));
    }
    return json;
  }

  void add_fact(uint32_t node, const Specialisation& each) {
    operators_[node]["facts"].push_back(
        {{"choice", each.choice}, {"fact", each.fact}, {"span", span(each.span)}});
  }

  void add_operator(const explaining::Description& described) {
    const physical::Node& node = *described.node;
    Json inputs = Json::array();
    for (const explaining::Description& input : described.inputs) {
      add_operator(input);
      inputs.push_back(input.node->id);
    }
    Json details = Json::array();
    for (const auto& [label, items] : described.details) {
      details.push_back({{"label", label}, {"items", items}});
    }
    const explaining::Measurement& measured = described.measured.value();
    operators_[node.id] = {{"name", described.name},
                           {"subject", described.subject},
                           {"choices", described.choices},
                           {"details", std::move(details)},
                           {"inputs", std::move(inputs)},
                           {"isExchange", node.as<physical::Exchange>() != nullptr},
                           {"spans", spans(spans_of(node))},
                           {"estimate", physical::expected_rows(node)},
                           {"rows", measured.rows},
                           {"bytes", measured.bytes},
                           {"received", measured.received_rows},
                           {"skew", measured.skew}};
    if (const auto* scan = node.as<physical::Scan>(); scan != nullptr && !scan->columns.empty()) {
      const std::string& alias = run_.query.plan.columns[scan->columns.front().id].relation;
      if (!alias.empty() && alias != scan->table_name) operators_[node.id]["alias"] = alias;
    }
    names_.enter(node);
    for (const Specialisation& each : specialisations_of(node, names_)) add_fact(node.id, each);
  }

  void add_result() {
    const physical::Plan& plan = run_.query.plan;
    explaining::Strings columns;
    for (const logical::OutputColumn& output : plan.outputs) columns.push_back(output.name);
    operators_.back() = {{"name", "Result"},
                         {"subject", explaining::joined(columns)},
                         {"inputs", {plan.root->id}},
                         {"rows", run_.profile.operators[plan.root->id].rows}};
  }

  // Those of the generator, and of states that chose for themselves while the query ran.
  void add_later_specialisations() {
    for (const auto& [node, each] : listing_.specialisations) add_fact(node, each);
    const auto& outcomes = run_.inspection.timeline.outcomes;
    for (const Listing::Section& section : listing_.sections) {
      const auto found = section.step ? outcomes.find(*section.step) : outcomes.end();
      if (found == outcomes.end() || found->second.empty()) continue;
      add_fact(section.lines.front().node, {"chosen while running", found->second});
    }
  }

  Json sections() {
    Json json = Json::array();
    for (size_t i = 0; i < listing_.sections.size(); ++i) {
      json.push_back(section(listing_.sections[i], run_.inspection.sections[i]));
    }
    return json;
  }

  Json section(const Listing::Section& written, const Inspection::Section& seen) {
    Json json{{"name", written.name}, {"samples", seen.samples}};
    if (written.function) json["number"] = std::to_underlying(*written.function) + 1;
    for (const auto& [depth, text, node, mentioned] : written.lines) {
      json["lines"].push_back(
          {{"depth", depth}, {"text", text}, {"node", node}, {"spans", spans(mentioned)}});
    }
    for (const auto& [node, computed, measures] : written.sites) {
      json["sites"].push_back({{"node", node}, {"span", span(computed)}, {"measures", measures}});
    }
    for (const auto& [origin, seconds] : seen.seconds) {
      json["times"].push_back({origin.line, origin.site, seconds});
    }
    if (!seen.ir.empty()) json["ir"].push_back(code("generated", seen.ir));
    if (!seen.optimized_ir.empty()) json["ir"].push_back(code("optimised", seen.optimized_ir));
    for (const auto& [tier, assembly] : seen.assemblies) {
      json["assembly"].push_back(
          code(tier == codegen::Tier::kFast ? "fast" : "optimised", assembly.lines));
    }
    return json;
  }

  // Each line is its text, and for an instruction its origin and any sampled seconds.
  static Json code(std::string_view form, const std::vector<codegen::CodeLine>& lines) {
    Json rows = Json::array();
    for (const auto& [text, origin, seconds] : lines) {
      rows.push_back(origin ? Json::array({text, origin->line, origin->site})
                            : Json::array({text}));
      if (seconds > 0) rows.back().push_back(seconds);
    }
    return {{"form", form}, {"lines", std::move(rows)}};
  }

  // For each worker, its slices: work, section, microseconds of both ends, morsels and rows.
  Json timeline() const {
    absl::flat_hash_map<uint32_t, size_t> of_step;
    absl::flat_hash_map<uint32_t, size_t> of_function;
    for (size_t index = 0; const Listing::Section& section : listing_.sections) {
      if (section.step) of_step[*section.step] = index;
      if (section.function) of_function[std::to_underlying(*section.function)] = index;
      ++index;
    }
    const Timeline& timeline = run_.inspection.timeline;
    const auto micros = [&](int64_t time) {
      return std::round(static_cast<double>(time - timeline.start()) / 100) / 10;
    };
    Json workers = Json::array();
    for (size_t worker = 0; worker < timeline.workers(); ++worker) {
      Json& slices = workers.emplace_back(Json::array());
      for (const auto& [work, subject, begin, end, morsels, rows] : timeline.of_worker(worker)) {
        const size_t section = (work == Timeline::Work::kRun ? of_step : of_function).at(subject);
        slices.push_back({work, section, micros(begin), micros(end), morsels, rows});
      }
    }
    return workers;
  }

  Json hints() {
    Json json = Json::array();
    for (const HintLogEntry& hint : run_.query.hint_log) {
      json.push_back({{"status", explaining::name_of(hint.status)},
                      {"text", hint.text},
                      {"reason", hint.reason},
                      {"span", span(hint.span)}});
    }
    return json;
  }

  const InspectedRun& run_;
  const Listing& listing_;
  explaining::Names names_;
  std::vector<const Source*> sources_;  // The statement, and the views that it uses.
  std::vector<Json> operators_;
};

}  // namespace

std::string report(const InspectedRun& run) {
  return Reporter(run).report().dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sqlc::inspector
