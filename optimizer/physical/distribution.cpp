#include "optimizer/physical/distribution.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "frontend/logical/join_types.h"

namespace sqlc::physical {
namespace {

using logical::JoinMethod;
using enum JoinDistribution;

// Between inputs this small every distribution costs the same.
constexpr double kNegligibleRows = 64;

// The build columns that equal the columns on which the probe side is partitioned, if all do.
std::vector<ColumnId> bucket_keys(const Join& join, const Subplan& probe) {
  std::vector<ColumnId> keys;
  for (const ColumnId column : probe.partitioning.keys) {
    const auto key = std::ranges::find_if(join.keys, [&](const JoinKey& each) {
      return each.probe == column || probe.properties.are_equal(each.probe, column);
    });
    if (key == join.keys.end()) return {};
    keys.push_back(key->build);
  }
  return keys;
}

// The cheapest way to have equal keys meet in one partition.
JoinDistribution by_key(const Join& join, const Subplan& probe, const Subplan& build) {
  const std::vector<ColumnId> keys = bucket_keys(join, probe);
  if (keys.empty()) return kShuffle;
  const Partitioning& left = probe.partitioning;
  const Partitioning& right = build.partitioning;
  const auto equal = [&](ColumnId a, ColumnId b) { return build.properties.are_equal(a, b); };
  const bool colocated = !left.colocation_group.empty() &&
                         left.colocation_group == right.colocation_group &&
                         left.count == right.count && std::ranges::equal(keys, right.keys, equal);
  return colocated ? kColocated : kBucketShuffle;
}

// Codes do not leave a node, so text counts at its mean length.
double sent_bytes(const Node& node) {
  double text_bytes = 0;
  for (const ColumnId column : node.outputs) {
    if (const auto& heap = node.facts.at(column).strings) {
      text_bytes += static_cast<double>(heap->byte_count()) / static_cast<double>(heap->count);
    }
  }
  return expected_bytes(node) + expected_rows(node) * text_bytes;
}

// Whether replicating the build side sends fewer bytes between nodes than partitioning does.
bool broadcast_is_cheaper(JoinDistribution partitioned, const Node& probe, const Node& build,
                          uint32_t nodes) {
  if (partitioned != kShuffle) return false;
  // A shuffle sends all but one n-th of each input, and a broadcast the build side to n - 1 nodes.
  return sent_bytes(build) * nodes < sent_bytes(probe) + sent_bytes(build);
}

JoinDistribution choose(const Join& join, std::optional<JoinMethod> method, const Subplan& probe,
                        const Subplan& build, const Settings& settings) {
  if (join.table == JoinTable::kMerge) return kShuffle;
  // NOT IN must know of a NULL in any partition.
  const bool may_partition = !join.keys.empty() && !join.null_aware;
  const bool may_broadcast = !preserves_right(join.type) && join.type != JoinType::kRightSemi;
  const JoinDistribution partitioned = may_partition ? by_key(join, probe, build) : kGathered;

  if (!method && settings.join_distribution != JoinDistributionMode::kAuto) {
    const bool shuffles = settings.join_distribution == JoinDistributionMode::kShuffle;
    method = shuffles ? JoinMethod::kShuffleHash : JoinMethod::kBroadcast;
  }
  if (method == JoinMethod::kShuffleHash && may_partition) return partitioned;
  if ((method == JoinMethod::kBroadcast || method == JoinMethod::kNestedLoop) && may_broadcast) {
    return kBroadcast;
  }

  if (settings.cluster_nodes > 1) {
    const bool broadcasts =
        may_broadcast &&
        (!may_partition ||
         broadcast_is_cheaper(partitioned, *probe.node, *build.node, settings.cluster_nodes));
    return broadcasts ? kBroadcast : partitioned;
  }
  const bool costs_tie =
      std::max(probe.node->estimated_rows, build.node->estimated_rows) <= kNegligibleRows;
  if (partitioned == kColocated || (partitioned == kBucketShuffle && costs_tie)) return partitioned;
  return kShared;
}

Exchange hash_exchange(const Join& join, ColumnId JoinKey::* side, uint32_t partitions) {
  Exchange exchange{.kind = ExchangeKind::kHash, .partitions = partitions};
  for (const JoinKey& key : join.keys) exchange.keys.push_back(key.*side);
  return exchange;
}

}  // namespace

Partitioning partitioning_of(const Scan& scan) {
  const auto* table = dynamic_cast<const ResidentTable*>(scan.table.get());
  if (table == nullptr || !table->bucketing()) return {};
  const Bucketing& bucketing = *table->bucketing();
  Partitioning partitioning{.count = bucketing.count,
                            .colocation_group = bucketing.colocation_group};
  for (const size_t index : bucketing.columns) {
    const auto column = std::ranges::find(scan.columns, index, &logical::ScanColumn::index);
    if (column == scan.columns.end()) return {};
    partitioning.keys.push_back(column->id);
  }
  return partitioning;
}

void add_exchange(Subplan& subplan, Exchange exchange) {
  subplan.partitioning = {.single = exchange.kind == ExchangeKind::kGather};
  if (exchange.kind == ExchangeKind::kHash) {
    subplan.partitioning = {.keys = exchange.keys, .count = exchange.partitions};
  }
  subplan.driver = nullptr;
  subplan.push(std::move(exchange));
}

uint32_t suitable_partitions(double bytes, const Settings& settings) {
  constexpr double kCachedBytes = 1 << 19;
  constexpr double kMostPartitions = 512;
  const auto for_cache = static_cast<uint32_t>(std::min(bytes / kCachedBytes, kMostPartitions));
  const uint32_t wanted = std::max(for_cache, settings.threads * 4);
  // Each node of the cluster model gets as many.
  return std::bit_ceil(std::max(wanted / settings.cluster_nodes, 1U)) * settings.cluster_nodes;
}

uint32_t shuffle_partitions(const Node& probe, const Node& build, const Settings& settings) {
  return suitable_partitions(std::max(expected_bytes(probe), expected_bytes(build)), settings);
}

void keep_partitions_whole(Subplan& subplan, const Settings& settings) {
  const Node* source = subplan.node.get();
  while (source->as<Project>() || source->as<Filter>()) source = source->inputs[0].get();
  if (source->as<Exchange>()) return;
  const Partitioning& known = subplan.partitioning;
  const auto is_output = [&](ColumnId key) { return contains(subplan.node->outputs, key); };
  if (!known.keys.empty() && std::ranges::all_of(known.keys, is_output)) {
    return add_exchange(subplan, {ExchangeKind::kHash, known.keys, known.count});
  }
  add_exchange(subplan, {.kind = ExchangeKind::kCoalesce,
                         .partitions = known.single ? 1 : known.count.value_or(settings.threads)});
}

void repartition(Subplan& subplan, const logical::Repartition& repartition,
                 const Settings& settings) {
  using Kind = logical::Repartition::Kind;
  ExchangeKind kind = repartition.keys.empty() ? ExchangeKind::kRoundRobin : ExchangeKind::kHash;
  if (repartition.kind == Kind::kRange) kind = ExchangeKind::kRange;
  if (repartition.kind == Kind::kCoalesce) kind = ExchangeKind::kCoalesce;
  add_exchange(subplan,
               {kind, repartition.keys,
                repartition.partitions.value_or(settings.threads * settings.cluster_nodes)});
  if (repartition.kind == Kind::kRebalance) subplan.partitioning = {};
}

void distribute(Join& join, std::optional<JoinMethod> method, Subplan& probe, Subplan& build,
                const Settings& settings) {
  join.distribution = choose(join, method, probe, build, settings);
  switch (join.distribution) {
    case kShared:
    case kColocated:
      break;
    case kBucketShuffle:
      add_exchange(build,
                   {ExchangeKind::kHash, bucket_keys(join, probe), probe.partitioning.count});
      break;
    case kShuffle: {
      const uint32_t partitions = shuffle_partitions(*probe.node, *build.node, settings);
      add_exchange(probe, hash_exchange(join, &JoinKey::probe, partitions));
      add_exchange(build, hash_exchange(join, &JoinKey::build, partitions));
      break;
    }
    case kBroadcast:
      add_exchange(build, {ExchangeKind::kBroadcast});
      break;
    case kGathered:
      add_exchange(probe, {ExchangeKind::kGather});
      add_exchange(build, {ExchangeKind::kGather});
      break;
  }
}

}  // namespace sqlc::physical
