#include "codegen/operators/hash_aggregation.h"

#include <algorithm>

#include "codegen/operators/accumulators.h"
#include "codegen/rows/keys.h"
#include "codegen/rows/stage.h"
#include "codegen/rows/text_digest.h"
#include "codegen/values/comparison.h"
#include "runtime/execution/states/group_table.h"

namespace sqlc::codegen {
namespace {

// Each digest takes code, and that takes time to compile.
constexpr size_t kMostDigests = 4;

// The keys of a group's row: only its word if they pack into that, and otherwise their values too.
class GroupKey {
 public:
  // Digests make rows wider, so they are for groups that stay in the cache.
  GroupKey(std::span<const ColumnId> keys, const Node& input, RowLayout& layout,
           const Settings& settings, bool with_digests)
      : keys_(keys), word_(layout.add<uint64_t>()) {
    std::vector<ValueFacts> facts;
    for (const ColumnId key : keys) facts.push_back(input.facts.at(key));
    if (settings.allows(Optimization::kPackedKeys)) packing_ = KeyPacking::of(facts);
    if (packing_) return;
    stored_ = StoredColumns(layout, input, keys);
    for (const ColumnId key : keys) {
      const bool is_text = has_distant_text(input.facts.at(key));
      if (is_text && with_digests) {
        digested_.emplace_back(key, TextDigest::Slots(layout));
        continue;
      }
      compared_.push_back(key);
      if (is_text) texts_.push_back(key);
    }
  }

  const std::optional<KeyPacking>& packing() const { return packing_; }
  bool has_text() const { return !texts_.empty(); }
  void prefetch_texts(Pipeline& b, Address group) const {
    for (const ColumnId key : texts_) prefetch_text(b, stored_[key].load(group));
  }

  // A row's key, as a look-up uses it.
  struct Probe {
    Val<uint64_t> word;
    const Row& row;
    std::vector<TextDigest> digests;
  };

  Probe probe_of(Pipeline& b, const Row& row) const {
    if (packing_) return {packing_->pack(b, row.get(b, keys_)), row};
    Probe probe{hashed_word_of_codes(b, row.get(b, compared_)), row, digests_of(b, row)};
    for (const TextDigest& digest : probe.digests)
      probe.word = hash_word(probe.word) ^ digest.word();
    return probe;
  }
  // For a row whose word is known.
  Probe probe_of(Pipeline& b, const Row& row, Val<uint64_t> word) const {
    return {word, row, digests_of(b, row)};
  }
  Val<uint64_t> stored_word(Address group) const { return word_.in(group).load(); }

  void check(Pipeline& b, Address group, const Probe& probe, Label differs) const {
    b.jump_if(stored_word(group) != probe.word, differs, Odds::kUnlikely);
    for (const ColumnId key : compared_) {
      b.jump_if(!is_not_distinct(b, probe.row.get(b, key), stored_[key].load(group)), differs,
                Odds::kUnlikely);
    }
    for (size_t i = 0; const auto& [key, slots] : digested_) {
      probe.digests[i++].check(b, slots, group, stored_[key].load(group), differs);
    }
  }

  void store(Pipeline& b, Address group, const Probe& probe) const {
    word_.in(group).store(probe.word);
    stored_.store(b, group, probe.row);
    for (size_t i = 0; const auto& [key, slots] : digested_) probe.digests[i++].store(slots, group);
  }

  Row row(Pipeline& b, Address group) const {
    if (!packing_) return stored_.row(group);
    Row row;
    for (size_t i = 0; const SqlVal& value : packing_->unpack(b, stored_word(group)))
      row.add(keys_[i++], value);
    return row;
  }

 private:
  std::vector<TextDigest> digests_of(Pipeline& b, const Row& row) const {
    std::vector<TextDigest> digests;
    digests.reserve(digested_.size());
    for (const auto& [key, slots] : digested_) digests.emplace_back(b, row.get(b, key));
    return digests;
  }

  std::span<const ColumnId> keys_;
  Slot<uint64_t> word_;
  std::optional<KeyPacking> packing_;
  StoredColumns stored_;
  std::vector<std::pair<ColumnId, TextDigest::Slots>> digested_;
  std::vector<ColumnId> compared_;  // The others, unless they are packed.
  std::vector<ColumnId> texts_;     // Of those.
};

// The code's side of a GroupDirectory. Its members are loaded at each use, as it may have grown.
class GroupTable {
 public:
  GroupTable(Query& query, const GroupKey& key, GroupTableSpec spec)
      : state(query.add_state(spec)), key_(key), spec_(spec) {}

  void prefetch_bucket(Pipeline& b, Val<uint64_t> word) const {
    b.prefetch(entry(b, first_slot(b, hash_word(word))));
  }

  Warming warming(Pipeline& b) const {
    Warming warming{.is_needed = [this, &b] { return outgrows_cache(b); }};
    warming.steps = {[this, &b](Val<uint64_t> word) {
      const Val<uint64_t> likely = likely_group(b, word);
      // Prefetching a null pointer would cost a page walk.
      const Address group =
          select(likely == 0, directory(b).as<std::byte*>(), likely.bit_cast<std::byte*>());
      prefetch_ends(b, group, group + spec_.row_bytes);
    }};
    if (!key_.has_text()) return warming;
    warming.steps.emplace_back([this, &b](Val<uint64_t> word) {
      const Val<uint64_t> likely = likely_group(b, word);
      b.if_then(likely != 0, [&] { key_.prefetch_texts(b, likely.bit_cast<std::byte*>()); });
    });
    return warming;
  }

  Address find_or_add(
      Pipeline& b, const GroupKey::Probe& probe, Builder::Body if_new = [] {}) const {
    const Val<uint64_t> hash = hash_word(probe.word);
    const Val<uint64_t> tag = tag_of(hash);
    const Var<uint64_t> slot(b, first_slot(b, hash), "slot");
    const Var<std::byte*> group(b, nullptr, "group");

    b.block("found_group", [&](Label found) {
      b.loop("probe_buckets", [&](Label absent) {
        const Val<uint64_t*> bucket = entry(b, slot.get());
        const Var<uint64_t> candidates(b, slots_with(bucket, tag), "candidates");
        b.loop("candidate", [&](Label tried_all) {
          const Val<uint64_t> left = candidates.get();
          b.jump_if(left == 0, tried_all);
          candidates.set(left & (left - 1));
          group.set(((bucket + count_trailing_zeros(left)).load() ^ tag).bit_cast<std::byte*>());
          b.block("next_candidate", [&](Label differs) {
            key_.check(b, group.get(), probe, differs);
            b.go_to(found);
          });
        });
        const Val<uint64_t> empty = slots_with(bucket, 0);
        const Val<uint64_t> next = slot.get() + count_trailing_zeros(empty | kPastBucket);
        slot.set(next & directory(b)[&GroupDirectory::mask].load());
        b.jump_if(empty != 0, absent);
      });

      const Val<uint64_t> partition =
          spec_.partial ? hash >> (64 - spec_.partition_bits) : b.constant<uint64_t>(0);
      const Address added =
          append_row(b, directory(b)[&GroupDirectory::rows], partition, spec_.row_bytes);
      b.clear(added, spec_.row_bytes);
      key_.store(b, added, probe);
      entry(b, slot.get()).store(added.bit_cast<uint64_t>() | tag);
      group.set(added);
      use_room(b);
      if_new();
    });
    return group.get();
  }

  // In a run of one key, as when events are grouped by their minute, the group is at hand. Only a
  // run that has lasted counts, so that keys in no order mispredict no branch.
  Address find_or_add_in_runs(Pipeline& b, const GroupKey::Probe& probe) const {
    constexpr uint64_t kLeastRun = 4;
    const auto word = b.at_entry([&] { return Var<uint64_t>(b, 0, "last_word"); });
    const auto run = b.at_entry([&] { return Var<uint64_t>(b, 0, "run"); });
    const auto group = b.at_entry([&] { return Var<std::byte*>(b, nullptr, "last_group"); });
    run.set(select(probe.word != word.get(), 1, run.get() + 1));
    word.set(probe.word);
    b.block("has_group", [&](Label found) {
      b.block("left_run", [&](Label differs) {
        b.jump_if(run.get() < kLeastRun, differs);
        key_.check(b, group.get(), probe, differs);
        b.go_to(found);
      });
      group.set(find_or_add(b, probe));
    });
    return group.get();
  }

  const StateId state;

 private:
  static constexpr uint64_t kPastBucket = 1U << GroupDirectory::kBucketSlots;

  static Val<uint64_t> tag_of(Val<uint64_t> hash) {
    return ((hash << GroupDirectory::kTagShift) & ~GroupDirectory::kAddressMask) |
           GroupDirectory::kUsedBit;
  }

  // A bit for each slot of the bucket that has the tag.
  static Val<uint64_t> slots_with(Val<uint64_t*> bucket, Val<uint64_t>::Operand tag) {
    return match_words(bucket, GroupDirectory::kBucketSlots, ~GroupDirectory::kAddressMask, tag);
  }

  // The address of the first row in the word's bucket that has its tag, or 0. It needs no branch.
  Val<uint64_t> likely_group(Pipeline& b, Val<uint64_t> word) const {
    const Val<uint64_t> hash = hash_word(word);
    const Val<uint64_t*> bucket = entry(b, first_slot(b, hash));
    const Val<uint64_t> slots = slots_with(bucket, tag_of(hash));
    const Val<uint64_t> held = (bucket + count_trailing_zeros(slots | (kPastBucket / 2))).load();
    return select(slots == 0, 0, held & GroupDirectory::kAddressMask);
  }

  Val<GroupDirectory*> directory(Pipeline& b) const { return b.view<GroupDirectory>(state); }

  Val<bool> outgrows_cache(Pipeline& b) const {
    return directory(b)[&GroupDirectory::mask].load() >= GroupDirectory::kCachedSlots;
  }

  Val<uint64_t> first_slot(Pipeline& b, Val<uint64_t> hash) const {
    const Val<uint64_t> shift = directory(b)[&GroupDirectory::shift].load();
    return ((hash << spec_.partition_bits) >> shift) * GroupDirectory::kBucketSlots;
  }

  Val<uint64_t*> entry(Pipeline& b, Val<uint64_t> slot) const {
    return directory(b)[&GroupDirectory::entries].load() + slot;
  }

  void use_room(Pipeline& b) const {
    const Val<uint64_t*> room = directory(b)[&GroupDirectory::room];
    room.store(room.load() - 1);
    b.if_then(
        room.load() == 0,
        [&] { b.require(b.call(SQLC_RUNTIME_FN(sqlc_make_room_for_groups), directory(b))); },
        Odds::kUnlikely);
  }

  const GroupKey& key_;
  GroupTableSpec spec_;
};

// Ends an aggregation's input as soon as one worker has so many groups.
class GroupQuota {
 public:
  GroupQuota(Query& query, uint64_t groups)
      : groups_(groups),
        count_(query.add_state(ScratchSpec{sizeof(uint64_t)})),
        is_met_(query.add_state(ScratchSpec{.bytes = sizeof(uint64_t), .shared = true})) {}

  Val<bool> is_met(Pipeline& b) const {
    return b.view<uint64_t>(is_met_).load(Access::kShared) != 0;
  }

  void stop_if_met(Pipeline& b) const {
    b.has_limit = true;
    b.say("stop after {} groups", groups_);
    b.exit_if(is_met(b), Status::kEnough);
  }

  void count_group(Pipeline& b) const {
    const Val<uint64_t*> count = b.view<uint64_t>(count_);
    count.store(count.load() + 1);
    b.if_then(count.load() == groups_, [&] { fetch_add(b.view<uint64_t>(is_met_), 1); });
  }

 private:
  uint64_t groups_;
  StateId count_;
  StateId is_met_;
};

// A call and a look-up are each a long chain of dependent steps. In separate loops, the processor
// overlaps those of more rows.
bool gains_from_stage(const physical::Aggregate& aggregate, const Node& input,
                      const Settings& settings) {
  constexpr double kLeastRows = 500'000;
  const auto* project = input.as<physical::Project>();
  const auto is_called_key = [&](const logical::Assignment& assignment) {
    return std::ranges::contains(aggregate.keys, assignment.column) &&
           any_node(*assignment.value,
                    [](const Expr& part) { return part.kind == ExprKind::kCall; });
  };
  return project != nullptr && expected_rows(input) >= kLeastRows &&
         settings.allows(Optimization::kPrefetch) &&
         std::ranges::any_of(project->assignments, is_called_key);
}

}  // namespace

void aggregate_by_hash(const physical::Aggregate& aggregate, const Node& node, Query& query,
                       Consumer consume) {
  RowLayout layout;
  const GroupKey key(aggregate.keys, *node.inputs[0], layout, query.settings,
                     !aggregate.prefetch && aggregate.keys.size() <= kMostDigests &&
                         query.settings.allows(Optimization::kPackedKeys));
  const GroupStates states(aggregate, node, layout, query);
  const uint32_t bits = GroupDirectory::partition_bits_for(expected_rows(node), layout.bytes());
  const GroupTable partial(query, key, {layout.bytes(), bits, /*partial=*/true});
  const GroupTable merged(query, key, {layout.bytes(), bits, /*partial=*/false});

  const auto quota =
      aggregate.enough_groups.transform([&](uint64_t groups) { return GroupQuota(query, groups); });
  if (quota) query.limits_met.emplace_back([&](Pipeline& b) { return quota->is_met(b); });

  produce(*node.inputs[0], query, [&](Pipeline& b, const Row& input) {
    b.ends_in("group_table", node);
    if (quota) {
      quota->stop_if_met(b);
      b.say("add the group of {} to {}, if it is new", aggregate.keys, node);
      const auto count = [&] { quota->count_group(b); };
      return states.update(b, partial.find_or_add(b, key.probe_of(b, input), count), input);
    }
    const bool is_staged =
        aggregate.prefetch || gains_from_stage(aggregate, *node.inputs[0], query.settings);
    const auto add = [&](const GroupKey::Probe& probe) {
      b.say("find or add the group of {} in {}, by hash", aggregate.keys, node);
      b.give_reasons(node);
      const Address group =
          is_staged ? partial.find_or_add_in_runs(b, probe) : partial.find_or_add(b, probe);
      states.update(b, group, probe.row);
    };
    if (key.packing()) {
      b.note("packed key", {}, "{} can take only {} values, which fit one word", aggregate.keys,
             key.packing()->combinations());
    }
    const GroupKey::Probe probe = key.probe_of(b, input);
    if (!is_staged) return add(probe);
    if (aggregate.prefetch) {
      b.say("prefetch the bucket of {} in {}", aggregate.keys, node);
      partial.prefetch_bucket(b, probe.word);
    }
    stage(b, input, probe.word, aggregate.prefetch ? partial.warming(b) : Warming{},
          [&](const Row& row, Val<uint64_t> word) { add(key.probe_of(b, row, word)); });
  });
  if (quota) query.limits_met.pop_back();

  auto [merge, needs] = query.add_function("merge_groups", expected_rows(node), [&](Pipeline& b) {
    b.say("for each group that a worker has in a partition of {}:", node);
    b.say("merge it with the others of its key");
    if (aggregate.prefetch && key.has_text()) {
      for_each_stored_row(b, layout.bytes(), [&](Address group) { key.prefetch_texts(b, group); });
    }
    for_each_stored_row(b, layout.bytes(), [&](Address group) {
      states.merge(
          b, merged.find_or_add(b, key.probe_of(b, key.row(b, group), key.stored_word(group))),
          group);
    });
  });
  needs.push_back(partial.state);
  const StateId groups = query.add_state(
      GroupMergeSpec{partial.state, merged.state, merge, node.id}, std::move(needs));

  query.add_pipeline("groups", groups, expected_rows(node), [&](Pipeline& b) {
    b.say("for each merged group of {}:", node);
    for_each_stored_row(b, layout.bytes(), [&](Address group) {
      Row row = key.row(b, group);
      states.finish(b, group, row);
      consume(b, row);
    });
  });
}

}  // namespace sqlc::codegen
