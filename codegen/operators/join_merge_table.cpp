#include "codegen/operators/join_table.h"
#include "codegen/operators/sorted_input.h"
#include "codegen/values/comparison.h"
#include "optimizer/physical/distribution.h"
#include "runtime/execution/states/sorter.h"

namespace sqlc::codegen {
namespace {

std::vector<logical::SortKey> order_of(const physical::Join& join,
                                       ColumnId physical::JoinKey::* side) {
  std::vector<logical::SortKey> order;
  order.reserve(join.keys.size());
  for (const physical::JoinKey& key : join.keys) order.push_back({key.*side});
  return order;
}

// A sort-merge join. Both sides are partitioned and sorted alike, and a cursor moves through the
// build side's partition as the probe side's is read.
class MergeTable final : public StoredJoinTable {
 public:
  MergeTable(const physical::Join& join, const Node& node, Query& query)
      : join_(join),
        node_(node),
        query_(query),
        probe_(*node.inputs[0], node.inputs[0]->outputs, order_of(join, &physical::JoinKey::probe)),
        build_(*node.inputs[1], node.inputs[1]->outputs, order_of(join, &physical::JoinKey::build)),
        mark_(build_.layout.add<bool>()),
        partitions_(
            physical::shuffle_partitions(*node.inputs[0], *node.inputs[1], query.settings)) {}

  std::string_view method() const override { return "by merging"; }

  // Nothing needs to inspect the rows, since no merge join is null-aware.
  void build(Consumer /*inspect*/) override {
    build_.fill(query_, node_, spec_for(*node_.inputs[1]), join_.keys.size(),
                [&](Pipeline&, Address row) { mark_.in(row).store(false); });
  }

  void produce_probe(Probe probe) override {
    const Node& input = *node_.inputs[0];
    probe_.fill(query_, node_, spec_for(input), join_.keys.size());
    query_.add_pipeline("merge", probe_.state, expected_rows(input), [&](Pipeline& b) {
      b.say("for each row of the sorted probe side of {}:", node_);
      const auto start = b.view<const SortedRows>(build_.state)[&SortedRows::starts].read() +
                         b.morsel()[&Morsel::task].read();
      const Cursor cursor{
          {b, start.read(), "run_start"}, {b, start.read(), "run_end"}, (start + 1).read()};
      cursor_ = &cursor;
      for_each_stored_row(b, probe_.layout.bytes(), [&](Address row) {
        probe(b, probe_.columns.row(row), b.constant<uint64_t>(0));
      });
      cursor_ = nullptr;
    });
  }

  Candidates find(Pipeline& b, const Row& probe, Val<uint64_t> /*word*/,
                  Label none) const override {
    for (const physical::JoinKey& key : join_.keys) {
      if (!key.nulls_equal) b.jump_if(probe.get(b, key.probe).null(), none);
    }
    const auto& [first, last, end] = *cursor_;
    b.loop("skip_smaller", [&](Label reached) {
      b.jump_if(first.get() == end, reached);
      b.jump_if(!precedes(b, first.get(), probe), reached);
      first.set(first.get() + 1);
    });
    // If the key is that of the row before, the run is still the same.
    last.set(select(last.get() < first.get(), first.get(), last.get()));
    b.loop("extend_run", [&](Label ended) {
      b.jump_if(last.get() == end, ended);
      const Row candidate = row(b, probe, last.get());
      for (const physical::JoinKey& key : join_.keys) {
        b.jump_if(!is_not_distinct(b, probe.get(b, key.probe), candidate.get(b, key.build)), ended);
      }
      last.set(last.get() + 1);
    });
    return {first.get(), last.get()};
  }

  bool has_one_candidate() const override { return false; }

  Row row(Pipeline& b, const Row& /*probe*/, Index index) const override {
    return build_.columns.row(address(b, index));
  }

  Val<bool*> mark(Pipeline& b, Index index) const override { return mark_.in(address(b, index)); }

  void produce_rows(
      absl::FunctionRef<void(Pipeline&, const Row&, Val<bool>)> consume) const override {
    query_.add_pipeline("merged", build_.state, expected_rows(*node_.inputs[1]), [&](Pipeline& b) {
      b.stop_if_limit_is_met();
      b.say("for each row of {}:", node_);
      for_each_stored_row(b, build_.layout.bytes(), [&](Address stored) {
        consume(b, build_.columns.row(stored), mark_.in(stored).load());
      });
    });
  }

 private:
  // The build rows with the current key, and the end of their partition.
  struct Cursor {
    Var<uint64_t> first;
    Var<uint64_t> last;
    Val<uint64_t> end;
  };

  // The sort partitions the rows, which is the work of the exchange below it.
  SortSpec spec_for(const Node& input) const {
    const bool is_exchange = input.as<physical::Exchange>() != nullptr;
    return {.partitions = partitions_,
            .whole_partitions = true,
            .viewed = true,
            .exchange_node = is_exchange ? std::optional(input.id) : std::nullopt};
  }

  Address address(Pipeline& b, Index index) const {
    return b.view<const SortedRows>(build_.state)[&SortedRows::rows].read() +
           index * build_.layout.bytes();
  }

  // Whether a build row's key sorts before the probe row's. NULLs sort first.
  Val<bool> precedes(Pipeline& b, Index index, const Row& probe) const {
    const Row build = row(b, probe, index);
    Val<bool> before = b.constant(false);
    for (size_t i = join_.keys.size(); i-- > 0;) {
      const SqlVal x = build.get(b, join_.keys[i].build);
      const SqlVal y = probe.get(b, join_.keys[i].probe);
      const Val<bool> less = !y.null() & (x.null() | is_less(b, x, y));
      before = i + 1 == join_.keys.size() ? less : less | (before & is_not_distinct(b, x, y));
    }
    return before;
  }

  const physical::Join& join_;
  const Node& node_;
  Query& query_;
  SortedInput probe_;
  SortedInput build_;
  Slot<bool> mark_;
  uint32_t partitions_;
  const Cursor* cursor_ = nullptr;  // While the probe is emitted.
};

}  // namespace

std::unique_ptr<StoredJoinTable> make_merge_table(const physical::Join& join, const Node& node,
                                                  Query& query) {
  return std::make_unique<MergeTable>(join, node, query);
}

}  // namespace sqlc::codegen
