#include <algorithm>
#include <limits>

#include "codegen/operators/exchange.h"
#include "codegen/operators/join_bounds.h"
#include "codegen/operators/join_table.h"
#include "codegen/rows/keys.h"
#include "codegen/rows/stage.h"
#include "codegen/values/comparison.h"
#include "frontend/logical/join_types.h"
#include "runtime/execution/states/join_table.h"

namespace sqlc::codegen {
namespace {

using logical::JoinType;

constexpr unsigned kSpilledPartitionBits = 8;

double scanned_rows(const Node& node) {
  if (const auto* scan = node.as<physical::Scan>()) return scan->table->estimated_rows();
  double rows = 0;
  for (const physical::NodePtr& input : node.inputs) rows += scanned_rows(*input);
  return std::max(rows, node.estimated_rows);
}

// Whether an aggregation above relies on the order of these rows.
bool feeds_ordered_aggregation(const Node& node) {
  if (const auto* scan = node.as<physical::Scan>()) return scan->whole_runs_of.has_value();
  return !node.as<physical::Aggregate>() && !node.inputs.empty() &&
         feeds_ordered_aggregation(*node.inputs[0]);
}

// The word that both sides of a join make of their keys.
class JoinWord {
 public:
  JoinWord(const physical::Join& join, const Node& node, const Settings& settings)
      : keys_(join.keys),
        shuffled_(join.distribution == physical::JoinDistribution::kShuffle ||
                  join.distribution == physical::JoinDistribution::kBucketShuffle) {
    bool nulls_equal = false;
    for (const physical::JoinKey& key : keys_) {
      ValueFacts facts = node.inputs[1]->facts.at(key.build);
      const ValueFacts& probe = node.inputs[0]->facts.at(key.probe);
      if (facts.strings != probe.strings || !facts.compares_as_integer()) facts.strings = nullptr;
      facts.nullable = key.nulls_equal && (facts.nullable || probe.nullable);
      nulls_equal |= facts.nullable;
      facts_.push_back(std::move(facts));
    }
    // A shuffled table must hash as its exchange does, so that a partition probes only its own
    // part.
    is_key_ = keys_.size() == 1 && !nulls_equal && facts_[0].is_integral() &&
              facts_[0].range.width() <= 8;
    if (!is_key_ && !shuffled_ && settings.allows(Optimization::kPackedKeys))
      packing_ = KeyPacking::of(facts_);
  }

  // The word is the one key's integer or code.
  bool is_key() const { return is_key_; }
  // Equal words mean equal keys.
  bool is_exact() const { return is_key_ || packing_; }

  const std::optional<KeyPacking>& packing() const { return packing_; }

  // Whether the row's keys could equal any at all. An exact word means nothing otherwise.
  Val<bool> can_match(Pipeline& b, const Row& row, ColumnId physical::JoinKey::* side) const {
    Val<bool> possible = b.constant(true);
    for (size_t i = 0; i < keys_.size(); ++i) {
      const SqlVal key = row.get(b, keys_[i].*side);
      const bool needs_range = packing_ || (is_key_ && key.is_wide());
      const Val<bool> fits = needs_range ? is_within(key, facts_[i].range) : b.constant(true);
      possible = possible & select(key.null(), keys_[i].nulls_equal, fits);
    }
    return possible;
  }

  Val<uint64_t> of(Pipeline& b, const Row& row, ColumnId physical::JoinKey::* side) const {
    std::vector<SqlVal> keys;
    for (size_t i = 0; i < keys_.size(); ++i) {
      const SqlVal key = row.get(b, keys_[i].*side);
      keys.push_back(facts_[i].strings ? key : key.decoded(b));
    }
    if (is_key_) return keys[0].integer<uint64_t>();
    if (packing_) return packing_->pack(b, keys);
    return shuffled_ ? hashed_word(b, keys) : hashed_word_of_codes(b, keys);
  }

 private:
  std::span<const physical::JoinKey> keys_;
  std::vector<ValueFacts>
      facts_;  // Of the keys that can match, with codes if both sides have them.
  bool shuffled_;
  bool is_key_;
  std::optional<KeyPacking> packing_;
};

class StoredTable final : public StoredJoinTable {
 public:
  StoredTable(const physical::Join& join, const Node& node, Query& query)
      : join_(join),
        node_(node),
        build_(*node.inputs[1]),
        query_(query),
        word_(join, node, query.settings) {
    const bool keyed = !join.keys.empty();
    const bool bounded = join.lower_bound || join.upper_bound;
    if (keyed || bounded) word_slot_ = layout_.add<uint64_t>();
    if (bounded) {
      bounds_.emplace(join, build_, layout_,
                      [this](Pipeline& b, Index row) { return address(b, row); });
    }
    keeps_unmatchable_ = (marks_build_rows(join.type) && join.type != JoinType::kRightSemi) ||
                         (join.null_aware && join.mark_test);

    std::vector<ColumnId> stored = build_.outputs;
    if (word_.is_key() && !(keeps_unmatchable_ && build_.facts.at(join.keys[0].build).nullable)) {
      key_in_word_ = StoredValue{build_.facts.at(join.keys[0].build), 0, sizeof(uint64_t)};
      std::erase(stored, join.keys[0].build);
    }
    columns_ = StoredColumns(layout_, build_, stored);
    if (marks_build_rows(join.type)) mark_ = layout_.add<bool>();
    if (!logical::returns_left(join.type) && !join.residual.empty() && !join.unique_build)
      marked_after_ = layout_.add<uint16_t>();

    const bool partitionable = keyed && !feeds_ordered_aggregation(*node.inputs[0]);
    partitioned_ =
        partitionable && (query.settings.spill == SpillMode::kAlways ||
                          std::ranges::contains(query.options.partitioned_joins, node.id));
    may_rank_ = join.may_rank && word_.is_exact() && keyed && !partitioned_;
    JoinTableSpec spec{layout_.bytes(), keyed, may_rank_, join.unique_build};
    spec.probe_rows = scanned_rows(*node.inputs[0]);
    spec.sorted = bounds_.has_value();
    spec.partitioned = partitioned_;
    if (partitionable && !partitioned_) spec.partitionable_node = node.id;
    for (const physical::RuntimeFilterSource& filter : join.runtime_filters) {
      spec.filters.push_back(field_of(filter));
    }
    state_ = query.add_state(std::move(spec));
    for (size_t i = 0; i < join.runtime_filters.size(); ++i) {
      query.runtime_filters[join.runtime_filters[i].filter] = {state_, i};
    }
  }

  std::string_view method() const override {
    if (!is_keyed()) return bounds_ ? "by binary search" : "by a nested loop";
    if (bounds_) return "by its key and binary search";
    return may_rank_ ? "by rank or hash" : "by hash";
  }

  void build(Consumer inspect) override {
    produce(build_, query_, [&](Pipeline& b, const Row& row) {
      b.ends_in("join_table", node_);
      b.say("append {} to {}", build_.outputs, node_);
      if (word_.packing()) {
        b.note("packed key", {}, "the keys can take only {} values, which fit one word",
               word_.packing()->combinations());
      }
      inspect(b, row);
      const Val<bool> matchable = can_match(b, row, &physical::JoinKey::build);
      b.if_then(matchable | keeps_unmatchable_, [&] {
        static_assert(kMatchableRows == 0 && kUnmatchableRows == 1);
        const Val<uint64_t> partition = (!matchable & keeps_unmatchable_).as<uint64_t>();
        const Address stored = append_row(b, b.view<RowWriter>(state_), partition, layout_.bytes());
        if (word_slot_) word_slot_->in(stored).store(word_.of(b, row, &physical::JoinKey::build));
        if (partitioned_) keep_text_in(b, partition_of(word_slot_.value().in(stored).load()));
        if (bounds_) bounds_->store(b, stored, row);
        columns_.store(b, stored, row);
        if (mark_) mark_->in(stored).store(false);
        if (marked_after_) marked_after_->in(stored).store(0);
      });
    });
    query_.add_step(FinishState{state_}, node_, indexing());
  }

  void produce_probe(Probe probe) override {
    produce_probe_rows([&](Pipeline& b, const Row& row) {
      const Val<uint64_t> word = word_.of(b, row, &physical::JoinKey::probe);
      if (!join_.prefetch || !is_keyed()) return probe(b, row, word);
      b.say("prefetch the key's entry in the index of {}", node_);
      prefetch_index(b, word);
      Warming warming{{[&](Val<uint64_t> staged) { prefetch_rows(b, staged); }}};
      if (std::ranges::any_of(join_.keys,
                              [&](const physical::JoinKey& key) { return compares_text(key); })) {
        warming.steps.emplace_back([&](Val<uint64_t> staged) { prefetch_key_text(b, staged); });
      }
      stage(b, row, word, warming,
            [&](const Row& staged_row, Val<uint64_t> staged) { probe(b, staged_row, staged); });
    });
  }

  Candidates find(Pipeline& b, const Row& probe, Val<uint64_t> word, Label none) const override {
    b.jump_if(!can_match(b, probe, &physical::JoinKey::probe), none);
    const Candidates bucket =
        is_keyed() ? look_up(b, word, none)
                   : Candidates{b.constant<uint64_t>(0), field(b, &JoinIndex::count)};
    if (bounds_) return bounds_->narrow(b, probe, word, bucket);
    if (!is_keyed()) return bucket;
    const auto [first, last] = bucket;
    // A bucket often starts with another key, and stepping over it so costs no mispredicted branch.
    const Val<bool> differs = word_slot_->in(address(b, first)).load() != word;
    return {first + differs.as<uint64_t>(), last};
  }

  Candidates find_unknown(Pipeline& b, const Row& probe) const override {
    Val<bool> has_null = b.constant(false);
    for (const physical::JoinKey& key : join_.keys)
      has_null = has_null | probe.get(b, key.probe).null();
    return {select(has_null, 0, field(b, &JoinIndex::count)), field(b, &JoinIndex::all_rows)};
  }

  bool has_one_candidate() const override { return false; }

  bool skips_misses() const override { return join_.upper_bound || marked_after_; }

  Index skip_misses(Pipeline& b, const Row& probe, Candidates rest) const override {
    if (marked_after_) rest.first = skip_marked(b, rest, *marked_after_);
    return bounds_ ? bounds_->skip_misses(b, probe, rest) : rest.first;
  }

  void check_key(Pipeline& b, const Row& probe, Val<uint64_t> word, Index candidate,
                 Label differs) const override {
    if (!is_keyed()) return;
    const Address stored = address(b, candidate);
    b.jump_if(word_slot_->in(stored).load() != word, differs);
    if (word_.is_exact()) return;
    for (const physical::JoinKey& key : join_.keys) {
      const auto same = key.nulls_equal ? is_not_distinct : is_equal;
      b.jump_if(!same(b, probe.get(b, key.probe), columns_[key.build].load(stored)), differs);
    }
  }

  Row row(Pipeline& b, const Row& /*probe*/, Index index) const override {
    return row_at(address(b, index));
  }

  Val<bool*> mark(Pipeline& b, Index index) const override {
    return mark_.value().in(address(b, index));
  }

  void produce_rows(
      absl::FunctionRef<void(Pipeline&, const Row&, Val<bool>)> consume) const override {
    query_.add_pipeline("join_table", state_, expected_rows(build_), [&](Pipeline& b) {
      b.stop_if_limit_is_met();
      b.say("for each row of {}:", node_);
      for_each_stored_row(b, layout_.bytes(), [&](Address stored) {
        consume(b, row_at(stored), mark_.value().in(stored).load());
      });
    });
  }

 private:
  bool is_keyed() const { return !join_.keys.empty(); }

  std::string_view indexing() const {
    if (!is_keyed()) return bounds_ ? "sort the rows by their bounds" : "collect the workers' rows";
    if (bounds_) return "index the rows by their keys, and sort those of each key by their bounds";
    return may_rank_ ? "index the rows by rank in a bitmap if their keys are dense, or else by hash"
                     : "index the rows by hash";
  }

  Val<bool> can_match(Pipeline& b, const Row& row, ColumnId physical::JoinKey::* side) const {
    const Val<bool> by_keys = word_.can_match(b, row, side);
    return bounds_ ? by_keys & bounds_->can_match(b, row, side) : by_keys;
  }

  // Steps over runs of marked rows, and joins those that touch. Any length that a worker writes
  // stays true, since no mark is taken back.
  Index skip_marked(Pipeline& b, Candidates rest, Slot<uint16_t> marked_after) const {
    const auto is_marked = [&](Index row) { return mark(b, row).load(Access::kShared); };
    const auto end_of_run = [&](Index row) {
      return row + marked_after.in(address(b, row)).load(Access::kShared).as<uint64_t>() + 1;
    };
    const Var<uint64_t> row(b, rest.first, "unmarked");
    b.loop("skip_marked", [&](Label found) {
      const Index first = row.get();
      b.jump_if(first >= rest.last, found);
      b.jump_if(!is_marked(first), found);
      row.set(end_of_run(first));
      b.jump_if(row.get() >= rest.last, found);
      b.jump_if(!is_marked(row.get()), found);
      row.set(end_of_run(row.get()));
      const Index length = row.get() - first - 1;
      b.if_then(length <= std::numeric_limits<uint16_t>::max(), [&] {
        marked_after.in(address(b, first)).store(length.as<uint16_t>(), Access::kShared);
      });
    });
    return select(row.get() < rest.last, row.get(), rest.last);
  }

  // The table's rows are in the order of their hashes, so a partition reads one stretch of them.
  static Val<uint64_t> partition_of(Val<uint64_t> word) {
    return hash_word(word) >> (64 - kSpilledPartitionBits);
  }

  void produce_probe_rows(Consumer consume) const {
    const Node& input = *node_.inputs[0];
    if (!partitioned_) return produce(input, query_, consume);
    produce_partitioned(
        input, node_, {.partitions = 1U << kSpilledPartitionBits},
        [&](Pipeline& b, const Row& row) {
          return partition_of(word_.of(b, row, &physical::JoinKey::probe));
        },
        query_, consume);
  }

  JoinTableSpec::KeyField field_of(const physical::RuntimeFilterSource& filter) const {
    if (word_.is_key()) return {0, sizeof(uint64_t)};
    const StoredValue& stored = columns_[filter.key.build];
    return {stored.offset, static_cast<uint32_t>(stored.width), filter.match};
  }

  template <typename T>
  Val<T> field(Pipeline& b, T JoinIndex::* member) const {
    const auto index = b.view<const JoinIndex>(state_);
    return b.at_entry([&] { return index[member].read(); });
  }

  Address address(Pipeline& b, Index index) const {
    return (field(b, &JoinIndex::rows) + index * layout_.bytes()).named("build_row");
  }

  Row row_at(Address stored) const {
    Row row = columns_.row(stored);
    if (key_in_word_) row.add(join_.keys[0].build, key_in_word_->entry(stored));
    return row;
  }

  Val<JoinIndex::Bucket*> bucket_of(Pipeline& b, Val<uint64_t> hash) const {
    return field(b, &JoinIndex::buckets) + (hash >> field(b, &JoinIndex::shift));
  }

  // The finished build has chosen its index, so the branch always goes one way.
  void by_index(Pipeline& b, Builder::Body ranked, Builder::Body hashed) const {
    b.if_else(may_rank_ ? field(b, &JoinIndex::ranked) : b.constant(false), ranked, hashed);
  }

  void prefetch_index(Pipeline& b, Val<uint64_t> word) const {
    const auto prefetch_rank = [&] {
      const Val<uint64_t> bit = word - field(b, &JoinIndex::min);
      b.prefetch(word_of_bit(field(b, &JoinIndex::bits), bit));
      b.prefetch(word_of_bit(field(b, &JoinIndex::ranks), bit));
    };
    const auto prefetch_bucket = [&] {
      const Val<JoinIndex::Bucket*> bucket = bucket_of(b, hash_word(word));
      prefetch_ends(b, bucket.as<std::byte*>(), (bucket + 2).as<std::byte*>());
    };
    by_index(b, prefetch_rank, prefetch_bucket);
  }

  void prefetch_rows(Pipeline& b, Val<uint64_t> word) const {
    b.block("warmed", [&](Label none) {
      const auto [first, last] = look_up(b, word, none);
      prefetch_ends(b, address(b, first), address(b, last));
    });
  }

  bool compares_text(const physical::JoinKey& key) const {
    return !word_.is_exact() && has_distant_text(build_.facts.at(key.build));
  }

  void prefetch_key_text(Pipeline& b, Val<uint64_t> word) const {
    b.block("warmed", [&](Label done) {
      const auto [first, last] = look_up(b, word, done);
      b.for_range("candidate", first, last, [&](Index candidate) {
        const Address stored = address(b, candidate);
        b.if_then(word_slot_->in(stored).load() == word, [&] {
          for (const physical::JoinKey& key : join_.keys) {
            if (compares_text(key)) prefetch_text(b, columns_[key.build].load(stored));
          }
          b.go_to(done);
        });
      });
    });
  }

  Candidates look_up(Pipeline& b, Val<uint64_t> word, Label none) const {
    const Var<uint64_t> first(b, 0, "first_candidate");
    const Var<uint64_t> last(b, 0, "last_candidate");
    const auto found = [&](Candidates candidates) {
      first.set(candidates.first);
      last.set(candidates.last);
    };
    by_index(
        b, [&] { found(look_up_by_rank(b, word, none)); },
        [&] { found(look_up_by_hash(b, word, none)); });
    return {first.get(), last.get()};
  }

  Candidates look_up_by_rank(Pipeline& b, Val<uint64_t> word, Label none) const {
    const Val<uint64_t> bit = word - field(b, &JoinIndex::min);
    b.jump_if(bit > field(b, &JoinIndex::extent), none);
    // With the key's bit shifted to the top, what remains is that bit and those before it.
    const Val<uint64_t> up_to_key = word_of_bit(field(b, &JoinIndex::bits), bit).read()
                                    << ((bit ^ 63) & 63);
    b.jump_if(up_to_key.as<int64_t>() >= 0, none);
    const Val<uint64_t> rank = word_of_bit(field(b, &JoinIndex::ranks), bit).read().as<uint64_t>();
    const Val<uint64_t> slot = rank + count_ones(up_to_key) - 1;
    if (join_.unique_build) return {slot, slot + 1};
    const Val<uint32_t*> start = field(b, &JoinIndex::starts) + slot;
    return {start.read().as<uint64_t>(), (start + 1).read().as<uint64_t>()};
  }

  Candidates look_up_by_hash(Pipeline& b, Val<uint64_t> word, Label none) const {
    using Bucket = JoinIndex::Bucket;
    const Val<uint64_t> hash = hash_word(word);
    const Val<Bucket*> bucket = bucket_of(b, hash);
    Val<uint32_t> tag = b.constant<uint32_t>(0);
    for (const unsigned shift : JoinIndex::kTagShifts) {
      tag = tag | (b.constant<uint32_t>(1) << ((hash >> shift).as<uint32_t>() & 31));
    }
    // Most probes that miss are rejected by the tag, without loading a row.
    b.jump_if((bucket[&Bucket::tags].read() & tag) != tag, none);
    return {bucket[&Bucket::first].read().as<uint64_t>(),
            (bucket + 1)[&Bucket::first].read().as<uint64_t>()};
  }

  const physical::Join& join_;
  const Node& node_;
  const Node& build_;
  Query& query_;
  JoinWord word_;
  RowLayout layout_;
  std::optional<Slot<uint64_t>> word_slot_;
  std::optional<JoinBounds> bounds_;
  std::optional<StoredValue> key_in_word_;
  StoredColumns columns_;
  std::optional<Slot<bool>> mark_;
  // Where a row needs only one match: so many rows after a marked one are marked too.
  std::optional<Slot<uint16_t>> marked_after_;
  bool keeps_unmatchable_;
  bool partitioned_;
  bool may_rank_;
  StateId state_;
};

}  // namespace

std::unique_ptr<StoredJoinTable> make_stored_table(const physical::Join& join, const Node& node,
                                                   Query& query) {
  return std::make_unique<StoredTable>(join, node, query);
}

bool marks_build_rows(JoinType type) {
  return type == JoinType::kRightOuter || type == JoinType::kFullOuter ||
         type == JoinType::kRightSemi || type == JoinType::kRightAnti;
}

}  // namespace sqlc::codegen
