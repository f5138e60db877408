#include <optional>

#include "codegen/operators/join_table.h"
#include "codegen/values/expressions.h"
#include "optimizer/analysis/columns.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::codegen {
namespace {

using logical::JoinType;
using Index = JoinTable::Index;

// What IN must know of the whole build side to tell FALSE from NULL.
struct BuildSummary {
  bool has_rows;
  bool has_null;
};

// Emits what one join does with one probe row.
class Prober {
 public:
  Prober(Pipeline& b, const physical::Join& join, const Node& node, const JoinTable& table,
         const Row& probe, Val<uint64_t> word)
      : b_(b), join_(join), table_(table), probe_(probe), word_(word) {
    const logical::ColumnSet columns(node.inputs[0]->outputs.begin(),
                                     node.inputs[0]->outputs.end());
    for (const ExprPtr& condition : join.residual) {
      const bool is_invariant = !join.unique_build && logical::reads_only(*condition, columns) &&
                                !can_fail(*condition) && is_deterministic(*condition);
      (is_invariant ? on_probe_row_ : on_pair_).push_back(condition);
    }
  }

  // Visits the joined row of each match. The visitor may jump to `done`.
  void for_each_match(absl::FunctionRef<void(const Row&, Index, Label done)> visit) const {
    b_.block("probed", [&](Label done) {
      const auto [first, last] = find(done);
      const auto try_candidate = [&](Index candidate) {
        b_.block("next_candidate", [&](Label next) {
          visit(match(candidate, next, join_.unique_build ? done : next), candidate, done);
          if (join_.unique_build) b_.go_to(done);
        });
      };
      if (table_.has_one_candidate()) return try_candidate(first);
      poll();
      if (!table_.skips_misses()) return b_.for_range("candidate", first, last, try_candidate);
      const Var<uint64_t> next(b_, first, "candidate");
      b_.loop("candidates", [&](Label end) { try_candidate(take_candidate(next, last, end)); });
    });
  }

  Val<bool> has_match() const {
    const Var<bool> found(b_, false, "has_match");
    for_each_match([&](const Row&, Index, Label done) {
      found.set(true);
      b_.go_to(done);
    });
    return found.get();
  }

  // The OR of the mark test over the matches.
  SqlVal any_match_passes(const Expr& test) const {
    const Var<bool> passed(b_, false, "mark");
    const Var<bool> unknown(b_, false, "mark_unknown");
    for_each_match([&](const Row& joined, Index, Label done) {
      const SqlVal result = evaluate(b_, test, joined);
      passed.set(result.is_true());
      unknown.set(unknown.get() | result.null());
      b_.jump_if(passed.get(), done);
    });
    return SqlVal::of_boolean(passed.get(), unknown.get() & !passed.get());
  }

  // The same, for a test that is the equality of the keys.
  SqlVal any_row_equals(const Expr& test) const {
    const Val<bool> found = has_match();
    const Var<bool> unknown(b_, false, "mark_unknown");
    b_.block("decided", [&](Label decided) {
      b_.jump_if(found, decided);
      b_.stop_if_cancelled();
      const auto [first, last] = table_.find_unknown(b_, probe_);
      b_.for_range("candidate", first, last, [&](Index candidate) {
        unknown.set(evaluate(b_, test, probe_.with(table_.row(b_, probe_, candidate))).null());
        b_.jump_if(unknown.get(), decided);
      });
    });
    return SqlVal::of_boolean(found, unknown.get());
  }

  // Visits each match, or else the probe row padded with NULLs. The visitor is emitted once.
  void for_each_match_or_padding(absl::FunctionRef<void(Index)> on_match, Consumer visit) const {
    const Var<uint64_t> next(b_, 0, "candidate");
    const Var<uint64_t> end(b_, 0, "end_candidate");
    b_.block("found", [&](Label none) {
      const auto [first, last] = find(none);
      next.set(first);
      end.set(last);
    });
    poll();

    const Var<bool> matched_before(b_, false, "matched_before");
    b_.loop("outer_match", [&](Label done) {
      const Var<uint64_t> index(b_, 0, "match");
      const Var<bool> padded(b_, true, "padded");
      b_.loop("search", [&](Label searched) {
        const Index candidate = take_candidate(next, end.get(), searched);
        b_.block("next_candidate", [&](Label differs) {
          match(candidate, differs, differs);
          on_match(candidate);
          index.set(candidate);
          padded.set(false);
          b_.go_to(searched);
        });
      });
      b_.jump_if(padded.get() & matched_before.get(), done);
      if (join_.type == JoinType::kLeftSingle) {
        b_.fail_if(matched_before.get(), join_.span,
                   "a subquery used as a value returned more than one row");
      }
      visit(b_, probe_.with(table_.row(b_, probe_, index.get()).or_nulls(padded.get())));
      b_.jump_if(padded.get() | join_.unique_build, done);
      matched_before.set(true);
    });
  }

 private:
  JoinTable::Candidates find(Label none) const {
    require_all(b_, on_probe_row_, probe_, none);
    return table_.find(b_, probe_, word_, none);
  }

  Index take_candidate(const Var<uint64_t>& next, Index end, Label none) const {
    const Index candidate = table_.skip_misses(b_, probe_, {next.get(), end});
    b_.jump_if(candidate == end, none);
    next.set(candidate + 1);
    return candidate;
  }

  Row match(Index candidate, Label other_key, Label rejected) const {
    table_.check_key(b_, probe_, word_, candidate, other_key);
    Row joined = probe_.with(table_.row(b_, probe_, candidate));
    require_all(b_, on_pair_, joined, rejected);
    return joined;
  }

  // One morsel can take any time if each row has many matches.
  void poll() const {
    if (!join_.unique_build && !table_.has_one_candidate()) b_.stop_if_cancelled();
  }

  Pipeline& b_;
  const physical::Join& join_;
  const JoinTable& table_;
  const Row& probe_;
  Val<uint64_t> word_;
  std::vector<ExprPtr> on_probe_row_;  // The residual conditions that need no build row.
  std::vector<ExprPtr> on_pair_;
};

// Writes only once, so that workers do not keep taking the cache line from one another.
void set_flag(Pipeline& b, Val<bool*> flag, Val<bool> condition) {
  b.if_then(condition & !flag.load(Access::kShared), [&] { flag.store(true, Access::kShared); });
}

}  // namespace

class JoinTranslator {
 public:
  // It adds the steps that build the table.
  JoinTranslator(const physical::Join& join, const Node& node, Query& query)
      : join_(join), node_(node) {
    if (join.table == physical::JoinTable::kBitmap ||
        join.table == physical::JoinTable::kPositional) {
      table_ = make_bitmap_table(join, node, query);
    } else {
      std::unique_ptr<StoredJoinTable> stored = join.table == physical::JoinTable::kMerge
                                                    ? make_merge_table(join, node, query)
                                                    : make_stored_table(join, node, query);
      stored_ = stored.get();
      table_ = std::move(stored);
    }
    if (join.null_aware && !join.mark_test)
      summary_ = query.add_state(ScratchSpec{.bytes = sizeof(BuildSummary), .shared = true});
    table_->build([&](Pipeline& b, const Row& row) { summarize(b, row); });
  }

  void produce(Consumer consume) {
    table_->produce_probe([&](Pipeline& b, const Row& row, Val<uint64_t> word) {
      say_probe(b);
      probe(b, row, Prober(b, join_, node_, *table_, row, word), consume);
    });

    if (!marks_build_rows(join_.type)) return;
    stored_->produce_rows([&](Pipeline& b, const Row& row, Val<bool> marked) {
      b.say(join_.type == JoinType::kRightSemi ? "skip unless it is marked"
                                               : "skip if it is marked");
      b.if_then(marked ^ (join_.type != JoinType::kRightSemi),
                [&] { consume(b, row.with(Row::nulls(b, *node_.inputs[0]))); });
    });
  }

 private:
  // The terms are the table, the conditions, the method and the mark.
  std::string_view wording() const {
    switch (join_.type) {
      case JoinType::kInner:
      case JoinType::kRightOuter:
        return join_.unique_build ? "find the row of {0}{1}, {2}, or skip"
                                  : "for each row of {0}{1}, {2}:";
      case JoinType::kLeftOuter:
      case JoinType::kFullOuter:
        return join_.unique_build ? "find the row of {0}{1}, {2}, or take NULLs"
                                  : "for each row of {0}{1}, {2}, or else once with NULLs:";
      case JoinType::kLeftSingle:
        return "find the row of {0}{1}, {2}, or take NULLs; fail on a second";
      case JoinType::kRightSemi:
      case JoinType::kRightAnti:
        return "mark the rows of {0}{1}, {2}";
      case JoinType::kLeftSemi:
        return "skip unless {0} has a row{1}, {2}";
      case JoinType::kLeftAnti:
        return join_.null_aware ? "skip if {0} has a row{1}, {2}, or if a NULL leaves that unknown"
                                : "skip if {0} has a row{1}, {2}";
      case JoinType::kLeftMark:
        return "compute {3} = whether {0} has a row{1}, {2}";
    }
    std::unreachable();
  }

  void say_probe(Pipeline& b) const {
    Narrator* narrator = b.narrator();
    if (narrator == nullptr) return;
    std::vector<ExprPtr> conditions = join_.written_keys;
    conditions.append_range(join_.residual);
    if (join_.mark_test && !join_.null_aware) conditions.push_back(join_.mark_test);
    b.say(wording(), join_.builds_all_rows ? join_.positional->table_name : narrator->spell(node_),
          conditions.empty() ? "" : " where " + all_of(conditions)(*narrator), table_->method(),
          join_.type == JoinType::kLeftMark ? narrator->spell(join_.mark) : "");
    narrator->give_reasons(node_);
    if (join_.type == JoinType::kRightOuter || join_.type == JoinType::kFullOuter) {
      b.say("mark that row");
    }
  }

  void probe(Pipeline& b, const Row& row, const Prober& prober, Consumer consume) const {
    const auto mark = [&](Index match) {
      if (marks_build_rows(join_.type)) stored_->mark(b, match).store(true, Access::kShared);
    };
    switch (join_.type) {
      case JoinType::kInner:
      case JoinType::kRightOuter:
        return prober.for_each_match([&](const Row& joined, Index match, Label) {
          mark(match);
          consume(b, joined);
        });
      case JoinType::kLeftOuter:
      case JoinType::kFullOuter:
      case JoinType::kLeftSingle:
        return prober.for_each_match_or_padding(mark, consume);
      case JoinType::kRightSemi:
      case JoinType::kRightAnti:
        b.ends_in("marks", node_);
        return prober.for_each_match([&](const Row&, Index match, Label done) {
          // Without other conditions, a marked row means that all rows of its key are marked.
          if (join_.residual.empty())
            b.jump_if(stored_->mark(b, match).load(Access::kShared), done);
          mark(match);
        });
      case JoinType::kLeftSemi:
        return b.if_then(prober.has_match(), [&] { consume(b, row); });
      case JoinType::kLeftAnti:
        return b.if_then(is_in_build(b, row, prober).is_false(), [&] { consume(b, row); });
      case JoinType::kLeftMark: {
        Row marked = row;
        marked.add(join_.mark, is_in_build(b, row, prober));
        return consume(b, marked);
      }
    }
  }

  void summarize(Pipeline& b, const Row& build_row) const {
    if (!summary_) return;
    const auto summary = b.view<BuildSummary>(*summary_);
    set_flag(b, summary[&BuildSummary::has_rows], b.constant(true));
    set_flag(b, summary[&BuildSummary::has_null], build_row.get(b, join_.keys[0].build).null());
  }

  SqlVal is_in_build(Pipeline& b, const Row& row, const Prober& prober) const {
    if (join_.mark_test) {
      return join_.null_aware ? prober.any_row_equals(*join_.mark_test)
                              : prober.any_match_passes(*join_.mark_test);
    }
    const Val<bool> found = prober.has_match();
    if (!summary_) return SqlVal::of_boolean(found, b.constant(false));
    const auto summary = b.view<BuildSummary>(*summary_);
    const Val<bool> has_rows = summary[&BuildSummary::has_rows].read() | join_.builds_all_rows;
    const Val<bool> met_null = summary[&BuildSummary::has_null].read() |
                               (has_rows & row.get(b, join_.keys[0].probe).null());
    return SqlVal::of_boolean(found, met_null & !found);
  }

  const physical::Join& join_;
  const Node& node_;
  std::unique_ptr<JoinTable> table_;
  const StoredJoinTable* stored_ = nullptr;  // The same table, if it keeps whole rows.
  std::optional<StateId> summary_;
};

void build_ahead(const physical::Join& join, const Node& node, Query& query) {
  const uint32_t consumer = std::exchange(query.producing, node.id);
  auto translator = std::make_shared<JoinTranslator>(join, node, query);
  query.built_joins[&node] = std::move(translator);
  query.producing = consumer;
}

void produce(const physical::Join& join, const Node& node, Query& query, Consumer consume) {
  if (!query.built_joins.contains(&node)) build_ahead(join, node, query);
  query.built_joins.extract(&node).mapped()->produce(consume);
}

}  // namespace sqlc::codegen
