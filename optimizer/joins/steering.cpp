#include "optimizer/joins/steering.h"

#include <algorithm>
#include <cmath>

#include "frontend/logical/join_types.h"

namespace sqlc::joins {
namespace {

using hints::Strength;
using logical::JoinMethod;

constexpr const char* kOrderWins = "conflicts with the hinted join order";
constexpr const char* kOtherHintWins = "another hint takes precedence on its join";
constexpr const char* kWrongSide = "its target can not be the build side of its join";
constexpr double kSmallerBuildsMerit = 1.0 / 64;

double weight(Strength strength) {
  return std::ldexp(
      1, 6 * (std::to_underlying(Strength::kStreamTable) - std::to_underlying(strength)));
}

const char* objection_to(JoinMethod method, bool on_right, const Link& link) {
  if (method == JoinMethod::kNestedLoop) {
    return link.non_inner == nullptr ? nullptr : "a nested loop needs an inner or cross join";
  }
  if (method != JoinMethod::kBroadcast && link.keys.empty()) return "the join has no equality key";
  if (method == JoinMethod::kMerge) return nullptr;
  const bool whole = on_right
                         ? logical::preserves_right(link.type) || !logical::returns_left(link.type)
                         : logical::preserves_left(link.type) || !logical::returns_right(link.type);
  if (method == JoinMethod::kBroadcast && whole) {
    return "the preserved side of a join can not be broadcast";
  }
  return on_right ? nullptr : kWrongSide;
}

}  // namespace

Steering::Steering(JoinGraph& graph, std::span<const Marks> marks, hints::Directives& directives)
    : graph_(graph), marks_(marks), directives_(directives) {
  std::vector<logical::BlockId> blocks;
  for (const Marks& leaf : marks) {
    for (const Mark& mark : leaf) blocks.push_back(mark.target.block);
  }
  std::ranges::sort(blocks);
  blocks.erase(std::ranges::unique(blocks).begin(), blocks.end());

  for (const logical::BlockId block : blocks) {
    if (order_ == nullptr) adopt_order(block);
    for (const hints::Method& method : directives[block].methods) {
      LeafSet input = find(method.input);
      if (input.empty()) continue;
      directives.verdicts.doubt(method.request.ticket, "its target is never one input of a join");
      requests_.push_back({std::move(input), method.request});
    }
    if (const std::optional<hints::Stream>& stream = directives[block].stream) {
      const LeafSet leaf = find({&stream->target, 1});
      if (!leaf.empty()) streams_.push_back({leaf.first(), stream->ticket});
    }
    for (const hints::Rows& rows : directives[block].rows) {
      if (find(rows.relations).size() > 1) corrections_.push_back(&rows);
    }
  }
  std::ranges::stable_sort(corrections_, {},
                           [](const hints::Rows* rows) { return rows->relations.size(); });
}

LeafSet Steering::find(std::span<const hints::Target> targets) const {
  LeafSet found;
  for (const hints::Target& target : targets) {
    const auto leaf = std::ranges::find_if(marks_, [&](const Marks& marks) {
      return std::ranges::any_of(
          marks, [&](const Mark& mark) { return mark.alone && mark.target == target; });
    });
    if (leaf == marks_.end()) return {};
    found |= LeafSet::of(leaf - marks_.begin());
  }
  return found;
}

// Other operators may split a block's joins over several graphs, so a leaf can hold several items.
void Steering::adopt_order(logical::BlockId block) {
  std::vector<hints::Order>& orders = directives_[block].orders;
  if (orders.empty()) return;
  hints::Order& order = orders.front();
  std::vector<std::optional<size_t>> item_leaves(order.items.size());
  leaf_items_.assign(marks_.size(), {});
  listed_ = unlisted_ = {};
  for (size_t leaf = 0; leaf < marks_.size(); ++leaf) {
    for (const Mark& mark : marks_[leaf]) {
      const size_t item = std::ranges::find(order.items, mark.target) - order.items.begin();
      if (item == order.items.size()) {
        if (mark.target.block == block && mark.target.relation) unlisted_ |= LeafSet::of(leaf);
      } else if (!std::exchange(item_leaves[item], leaf)) {
        Items& items = leaf_items_[leaf];
        items = {std::min(items.first, item), std::max(items.end, item + 1), items.count + 1};
        listed_ |= LeafSet::of(leaf);
      }
    }
  }
  if (listed_.size() < 2) return;
  order_ = &order;
  ordered_block_ = block;
  unlisted_ -= listed_;
  // A hinted join without a condition is a cross product.
  for (size_t item = 1; item < item_leaves.size(); ++item) {
    const std::optional<size_t> before = item_leaves[item - 1];
    const std::optional<size_t> after = item_leaves[item];
    if (before && after) graph_.add_edge(*before, *after);
  }
}

void Steering::give_up_order(const std::string& reason) {
  if (order_->ticket) directives_.verdicts.refuse(*order_->ticket, reason);
  order_ = nullptr;
  std::vector<hints::Order>& orders = directives_[ordered_block_].orders;
  orders.erase(orders.begin());
  adopt_order(ordered_block_);
}

Steering::Items Steering::items_in(const LeafSet& leaves) const {
  Items all;
  leaves.for_each([&](size_t leaf) {
    const Items& items = leaf_items_[leaf];
    all = {std::min(all.first, items.first), std::max(all.end, items.end), all.count + items.count};
  });
  return all;
}

std::optional<size_t> Steering::step_between(const LeafSet& left, const LeafSet& right) const {
  if (order_ == nullptr) return std::nullopt;
  const Items a = items_in(left);
  const Items b = items_in(right);
  if (a.count == 0 || a.end != b.first || a.count + b.count != b.end - a.first) return std::nullopt;
  const hints::OrderStep& step = order_->steps[b.first - 1];
  if (step.first != a.first || step.end != b.end) return std::nullopt;
  return b.first - 1;
}

// The joins that subqueries became are neither listed nor unlisted, and may go anywhere.
bool Steering::admits(const LeafSet& left, const LeafSet& right) const {
  if (order_ == nullptr) return true;
  const bool left_listed = left.intersects(listed_);
  if (!right.intersects(listed_)) {
    return !left_listed || !right.intersects(unlisted_) || left.contains(listed_);
  }
  return left_listed ? step_between(left, right).has_value() : !left.intersects(unlisted_);
}

std::vector<Steering::Claim> Steering::claims(const LeafSet& left, const LeafSet& right,
                                              const Link& link) const {
  std::vector<Claim> claims;
  const auto add = [&](const hints::MethodRequest& request, bool on_right) {
    claims.push_back({&request, on_right, objection_to(request.method, on_right, link)});
  };
  if (const std::optional<size_t> step = step_between(left, right)) {
    if (const auto& word = order_->steps[*step].word) add(*word, true);
  }
  for (const Request& request : requests_) {
    if (request.input == left || request.input == right)
      add(request.request, request.input == right);
  }
  return claims;
}

std::optional<JoinMethod> Steering::winner(std::span<const Claim> claims) {
  const hints::MethodRequest* best = nullptr;
  for (const Claim& claim : claims) {
    if (claim.objection != nullptr) continue;
    if (best == nullptr || claim.request->strength < best->strength) best = claim.request;
  }
  if (best == nullptr) return std::nullopt;
  return best->method;
}

double Steering::stream_merit(size_t driver) const {
  return std::ranges::contains(streams_, driver, &Stream::leaf) ? weight(Strength::kStreamTable)
                                                                : 0;
}

double Steering::merit(const JoinTree& left, const JoinTree& right, const Link& link) const {
  if (is_idle()) return 0;
  double merit = left.merit + right.merit;
  // A streamed leaf earns its merit as it first probes, and loses it if it ends up in a build.
  if (left.left == nullptr) merit += stream_merit(left.driver);
  if (right.left != nullptr) merit -= stream_merit(right.driver);

  const std::vector<Claim> all = claims(left.leaves, right.leaves, link);
  const std::optional<JoinMethod> method = winner(all);
  bool both_sides_named = false;
  for (const Claim& claim : all) {
    if (claim.request->method != method) continue;
    if (claim.objection == nullptr) merit += weight(claim.request->strength);
    both_sides_named = both_sides_named || claim.objection == kWrongSide;
  }
  const bool larger_builds =
      std::pair(right.rows, left.driver) > std::pair(left.rows, right.driver);
  return both_sides_named && larger_builds ? merit - kSmallerBuildsMerit : merit;
}

std::optional<JoinMethod> Steering::settle(const JoinTree& left, const JoinTree& right,
                                           const Link& link) {
  if (const std::optional<size_t> step = step_between(left.leaves, right.leaves)) {
    order_->steps[*step].planned = true;
  }
  const std::vector<Claim> all = claims(left.leaves, right.leaves, link);
  const std::optional<JoinMethod> method = winner(all);
  for (const Claim& claim : all) {
    const char* reason = claim.objection;
    if (reason == kWrongSide && order_ != nullptr) {
      reason = kOrderWins;
    } else if (reason == kWrongSide ? method.has_value()
                                    : reason == nullptr && claim.request->method != method) {
      reason = kOtherHintWins;
    }
    if (reason == nullptr) {
      directives_.verdicts.honour(claim.request->ticket);
    } else {
      directives_.verdicts.refuse(claim.request->ticket, reason);
    }
  }
  return method;
}

void Steering::settle_root(const JoinTree& root) {
  for (const Stream& stream : streams_) {
    if (stream.leaf == root.driver) {
      directives_.verdicts.honour(stream.ticket);
    } else {
      directives_.verdicts.refuse(stream.ticket, order_ != nullptr
                                                     ? kOrderWins
                                                     : "its target can not be the leftmost input");
    }
  }
}

void settle_orders(hints::Directives& directives) {
  for (const hints::BlockDirectives& block : directives.blocks) {
    if (block.orders.empty()) continue;
    const hints::Order& order = block.orders.front();
    if (!order.ticket) continue;
    if (std::ranges::all_of(order.steps, &hints::OrderStep::planned)) {
      directives.verdicts.honour(*order.ticket);
    } else {
      directives.verdicts.doubt(*order.ticket, "the plan has no joins between these relations");
    }
  }
}

}  // namespace sqlc::joins
