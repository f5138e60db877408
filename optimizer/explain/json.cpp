#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "optimizer/explain/description.h"
#include "optimizer/explain/styles.h"
#include "optimizer/physical/subplan.h"

namespace sqlc::explaining {
namespace {

using Json = nlohmann::ordered_json;

// Goes up when a field is removed or changes its meaning.
constexpr int kVersion = 1;

Json measurement(const Measurement& measured) {
  Json json{{"rows", measured.rows}, {"seconds", measured.seconds}};
  if (!measured.received_rows.empty() || measured.bytes > 0) {
    json["bytes"] = measured.bytes;
    json["received_rows"] = measured.received_rows;
    json["skew"] = measured.skew;
  }
  if (measured.filter_bytes > 0) json["filter_bytes"] = measured.filter_bytes;
  return json;
}

Json operator_tree(const Description& described) {
  const physical::Node& node = *described.node;
  Json json{{"id", node.id},
            {"operator", described.name},
            {"subject", described.subject},
            {"choices", described.choices},
            {"details", Json::object()},
            {"estimated_rows", node.estimated_rows},
            {"estimated_rows_after_runtime_filters", physical::expected_rows(node)}};
  for (const Detail& detail : described.details) {
    std::string key(detail.label);
    std::ranges::replace(key, ' ', '_');
    json["details"][key] = detail.items;
  }
  if (described.measured) json["actual"] = measurement(*described.measured);
  Json& inputs = json["inputs"] = Json::array();
  for (const Description& input : described.inputs) inputs.push_back(operator_tree(input));
  return json;
}

}  // namespace

Strings print_json(const PlannedQuery& query, const Profile* profile) {
  Json json{{"version", kVersion}, {"columns", Json::array()}, {"hints", Json::array()}};
  for (const auto& [name, id] : query.plan.outputs) {
    json["columns"].push_back({{"name", name}, {"type", query.plan.columns[id].type.name()}});
  }
  for (const HintLogEntry& entry : query.hint_log) {
    json["hints"].push_back(
        {{"hint", entry.text}, {"status", name_of(entry.status)}, {"reason", entry.reason}});
  }
  if (profile != nullptr) {
    json["compile_seconds"] = profile->compile_seconds;
    json["run_seconds"] = profile->run_seconds;
    json["spilled_bytes"] = profile->spilled_bytes;
  }
  json["plan"] = operator_tree(describe(query, profile));
  const std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace);
  return text | std::views::split('\n') | std::ranges::to<Strings>();
}

}  // namespace sqlc::explaining
