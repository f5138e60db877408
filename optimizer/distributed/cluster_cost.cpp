#include "optimizer/distributed/cluster_cost.h"

#include <algorithm>

#include "optimizer/explain/description.h"
#include "optimizer/joins/cost_model.h"
#include "optimizer/joins/unit_costs.h"

namespace sqlc::distributed {
namespace {

using namespace joins;
using explaining::Description;
using explaining::Measurement;
using physical::ExchangeKind;

// A shuffle ends a stage, whose successor must be scheduled.
constexpr double kStartStage = 5e6;
// An oversized broadcast is likely to fail, so it loses to any plan without one.
constexpr double kOversizedBroadcast = 100;

class Pricer {
 public:
  Pricer(double nodes, double scale) : nodes_(nodes), scale_(scale) {}

  ClusterCost price(const Description& root) && {
    visit(root);
    cost_.seconds = nanoseconds_ / 1e9;
    if (shuffled_bytes_ > 0) cost_.skew = skewed_bytes_ / shuffled_bytes_;
    return cost_;
  }

 private:
  // The output of an operator.
  struct Flow {
    double rows;
    double growth;  // From the data at hand to the real data.
    double share;   // That the busiest node has.

    double busiest() const { return rows * share; }
  };

  Flow visit(const Description& step) {
    std::vector<Flow> inputs;
    inputs.reserve(step.inputs.size());
    for (const Description& input : step.inputs) inputs.push_back(visit(input));
    const physical::Node& node = *step.node;
    const Measurement measured = step.measured.value_or(Measurement{});
    const double growth = growth_of(node, inputs);
    Flow output{static_cast<double>(measured.rows) * growth, growth,
                inputs.empty() ? 1 / nodes_ : inputs.front().share};

    const auto* exchange = node.as<physical::Exchange>();
    if (exchange != nullptr && exchange->kind == ExchangeKind::kGather) {
      output.share = 1;
    } else if (exchange != nullptr || measured.bytes > 0) {
      const bool broadcasts = exchange != nullptr && exchange->kind == ExchangeKind::kBroadcast;
      send(static_cast<double>(measured.bytes) * growth, measured.skew, broadcasts);
      output.share = broadcasts ? 1 : measured.skew / nodes_;
    }
    nanoseconds_ += work(node, inputs, output);
    if (node.as<physical::Join>() != nullptr) cost_.joined_rows += output.rows;
    return node.as<physical::With>() != nullptr ? inputs.back() : output;
  }

  double growth_of(const physical::Node& node, std::span<const Flow> inputs) const {
    const auto* aggregate = node.as<physical::Aggregate>();
    if ((aggregate != nullptr && aggregate->keys.empty()) || node.as<physical::Limit>() ||
        node.as<physical::Values>()) {
      return 1;
    }
    return inputs.empty() ? scale_ : std::ranges::max(inputs, {}, &Flow::growth).growth;
  }

  // The bytes of a broadcast count once for each node.
  void send(double bytes, double skew, bool broadcasts) {
    cost_.exchanged_bytes += bytes;
    const double received = bytes * skew / nodes_;
    if (broadcasts) {
      nanoseconds_ +=
          received * kSendByte * (received > kMostBroadcastBytes ? kOversizedBroadcast : 1);
      return;
    }
    nanoseconds_ += kStartStage + received * kSendByte;
    shuffled_bytes_ += bytes;
    skewed_bytes_ += bytes * skew;
  }

  static double work(const physical::Node& node, std::span<const Flow> inputs, const Flow& output) {
    if (inputs.empty()) return output.busiest() * kDenseRead;
    const double rows = inputs.front().busiest();
    if (const auto* join = node.as<physical::Join>()) {
      const double built = inputs.back().busiest();
      double store = kStoreRow + miss_cost(built);
      double probe = kCachedProbe + miss_cost(built);
      if (join->table == physical::JoinTable::kMerge) store = probe = kSortRow;
      if (join->keys.empty()) probe = built * kOperator;
      return built * store + rows * probe + output.busiest() * kOperator;
    }
    if (const auto* aggregate = node.as<physical::Aggregate>()) {
      return grouping_cost(rows, output.busiest(), aggregate->keys.size());
    }
    return rows * (node.as<physical::Sort>() || node.as<physical::Window>() ? kSortRow : kOperator);
  }

  double nodes_;
  double scale_;
  ClusterCost cost_;
  double nanoseconds_ = 0;
  double shuffled_bytes_ = 0;
  double skewed_bytes_ = 0;
};

}  // namespace

ClusterCost cluster_cost(const PlannedQuery& query, const Profile& profile, double scale) {
  return Pricer(query.settings.cluster_nodes, scale).price(explaining::describe(query, &profile));
}

}  // namespace sqlc::distributed
