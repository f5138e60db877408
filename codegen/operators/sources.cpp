// The operators without inputs.

#include <algorithm>
#include <ranges>
#include <vector>

#include "codegen/operators/produce.h"
#include "codegen/rows/row_layout.h"
#include "codegen/values/expressions.h"
#include "optimizer/physical/subplan.h"
#include "runtime/execution/states/late_decoder.h"
#include "runtime/scan/row_selector.h"

namespace sqlc::codegen {
namespace {

ScanSpec spec_of(const physical::Scan& scan, const Node& node, const Query& query) {
  ScanSpec spec{.table = scan.table,
                .claims = scan.claims,
                .predicates = scan.predicates,
                .on_demand = scan.on_demand,
                .whole_runs_of = scan.whole_runs_of,
                .masks = query.mask_consumers.contains(node.id),
                .span = scan.span};
  for (const logical::ScanColumn& column : scan.columns) {
    if (query.settings.allows(Optimization::kPrefetch) &&
        std::ranges::binary_search(node.outputs, column.id)) {
      spec.prefetched.push_back(spec.columns.size());
    }
    spec.columns.push_back(column.index);
  }
  for (const physical::RuntimeFilterUse& use : scan.runtime_filters) {
    const Query::FilterSource& source = query.runtime_filters.at(use.filter);
    spec.filters.push_back({source.state, source.index, use.column, use.mandatory});
  }
  if (const auto& key = scan.top_key) {
    spec.top_key = {query.top_sorts.at(key->column),
                    physical::find_column(scan, key->column).value(), key->descending,
                    key->nulls_first, scan.top_has_one_key};
  }
  return spec;
}

void demand_columns(Pipeline& b) {
  const Val<LateDecoder*> decoder = b.at_entry([&] { return b.morsel()[&Morsel::decoder].read(); });
  b.if_then(
      !decoder[&LateDecoder::has_demand].load(),
      [&] { b.require(b.call(SQLC_RUNTIME_FN(sqlc_demand_columns), decoder)); }, Odds::kUnlikely);
}

SqlVal load_streamed(Pipeline& b, size_t index, bool on_demand, const ValueFacts& facts,
                     Val<uint64_t> row) {
  const Access access = on_demand ? Access::kPlain : Access::kUnchanging;
  const auto arrays = [&] {
    const auto column = b.morsel()[&Morsel::columns].read() + index;
    return std::pair(column[&BatchColumn::values].load(access).as<const std::byte*>(),
                     column[&BatchColumn::validity].load(access));
  };
  if (on_demand) demand_columns(b);
  const auto [values, validity] = on_demand ? arrays() : b.at_entry(arrays);
  const Val<bool> null =
      facts.nullable ? !test_bit(word_of_bit(validity, row).load(access), row) : b.constant(false);
  const int width = facts.strings ? sizeof(int32_t) : facts.type.width();
  return SqlVal::load(values + row * width, width, facts, null, access).marked_transient(true);
}

Row table_row(const physical::Scan& scan, const Node& node, Val<uint64_t> number) {
  const auto* resident = dynamic_cast<const ResidentTable*>(scan.table.get());
  Row row;
  for (size_t i = 0; i < scan.columns.size(); ++i) {
    const auto [id, index] = scan.columns[i];
    const ValueFacts& facts = node.facts.at(id);
    if (resident != nullptr) {
      row.add(id, {facts, Row::Fetch{resident->column(index), number}});
    } else {
      const bool on_demand = std::ranges::binary_search(scan.on_demand, i);
      row.add(id, {facts, [i, on_demand, &facts, number](Pipeline& b) {
                     return load_streamed(b, i, on_demand, facts, number);
                   }});
    }
  }
  return row;
}

void say_scan(Pipeline& b, const physical::Scan& scan) {
  const bool resident = dynamic_cast<const ResidentTable*>(scan.table.get()) != nullptr;
  const std::string_view part = resident ? "a morsel of" : "a batch read from";
  if (scan.conditions.empty() && scan.runtime_filters.empty() && !scan.top_key)
    return b.say("for each row in {} {}:", part, scan.table_name);
  {
    const Aside conditions(b.narrator());
    b.say("select by vector kernels, in {} {}, the rows where:", part, scan.table_name);
    for (const ExprPtr& condition : scan.conditions) b.say("{}", condition);
    for (const physical::RuntimeFilterUse& use : scan.runtime_filters) {
      b.say("{} passes runtime filter F{}", scan.columns[use.column].id,
            std::to_underlying(use.filter) + 1);
    }
    if (scan.top_key) b.say("{} may reach the top rows so far", scan.top_key->column);
  }
  b.say("for each selected row:");
}

// Whether it keeps enough of its rows to prefetch for all.
bool is_dense(const physical::Scan& scan, const Node& node, const Settings& settings) {
  return settings.allows(Optimization::kPrefetch) && scan.runtime_filters.empty() &&
         !scan.top_key && 2 * node.estimated_rows > scan.table->estimated_rows();
}

using RowVisitor = absl::FunctionRef<void(Val<uint64_t>)>;

void for_each_listed_row(Pipeline& b, Val<const uint32_t*> offsets, Val<uint64_t> count,
                         RowVisitor visit) {
  const Val<uint64_t> first = b.morsel()[&Morsel::first].read().named("first");
  b.for_range("selected", 0, count,
              [&](Val<uint64_t> i) { visit(first + (offsets + i).load().as<uint64_t>()); });
}

void for_each_scanned_row(Pipeline& b, bool selects, RowVisitor visit) {
  if (!selects) return for_each_row_number(b, visit);
  for_each_listed_row(b, b.morsel()[&Morsel::selection].read().named("selection"),
                      b.morsel()[&Morsel::count].read(), visit);
}

// Lists the rows that pass before it visits any, which needs no branch that may be mispredicted.
void for_each_passing_row(Pipeline& b, const Node& node, bool selects, const Node& filter,
                          RowVisitor visit) {
  const std::vector<ExprPtr>& conjuncts = filter.as<physical::Filter>()->conjuncts;
  const auto offsets =
      b.view<uint32_t>(b.query.add_state(ScratchSpec{RowSelector::kMaxRows * sizeof(uint32_t)}));
  const Val<uint64_t> first = b.morsel()[&Morsel::first].read();
  const Var<uint64_t> passed(b, 0, "passed");
  for_each_scanned_row(b, selects, [&](Val<uint64_t> row) {
    const Aside filtering(b.narrator(), filter.id);
    if (is_dense(*node.as<physical::Scan>(), node, b.query.settings)) b.dense_row = row.raw();
    b.say("list it if {}", all_of(conjuncts));
    const Val<bool> passes =
        all_hold(b, conjuncts, table_row(*node.as<physical::Scan>(), node, row));
    (offsets + passed.get()).store((row - first).as<uint32_t>());
    passed.set(passed.get() + passes.as<uint64_t>());
  });
  count_rows(b, node, b.morsel()[&Morsel::count].read() - passed.get());
  if (b.narrator() != nullptr) b.narrator()->leave_loops();
  b.say("for each listed row:");
  for_each_listed_row(b, offsets.as<const uint32_t*>(), passed.get(), visit);
}

}  // namespace

void produce(const physical::Scan& scan, const Node& node, Query& query, Consumer consume) {
  ScanSpec spec = spec_of(scan, node, query);
  const bool selects = spec.selects();
  std::vector<StateId> filter_sources;
  filter_sources.reserve(spec.filters.size());
  for (const ScanSpec::RuntimeFilter& filter : spec.filters)
    filter_sources.push_back(filter.source);
  if (spec.top_key) filter_sources.push_back(spec.top_key->sort);
  const StateId source = query.add_state(std::move(spec), std::move(filter_sources));

  const auto scan_rows = [&](Pipeline& b) {
    say_scan(b, scan);
    const auto filter = query.scan_filters.find(node.id);
    const bool is_filtered = filter != query.scan_filters.end();
    const auto visit = [&](Val<uint64_t> row) {
      if (!is_filtered && is_dense(scan, node, query.settings)) b.dense_row = row.raw();
      consume(b, table_row(scan, node, row.named("row")));
    };
    if (!is_filtered) return for_each_scanned_row(b, selects, visit);
    for_each_passing_row(b, node, selects, *filter->second, visit);
  };
  query.add_pipeline("scan_" + scan.table_name, source, expected_rows(node), [&](Pipeline& b) {
    const auto consume_masked = query.mask_consumers.extract(node.id);
    if (consume_masked.empty()) return scan_rows(b);
    const RawValue whole = b.define("whole", [&] {
      const Aside aside(b.narrator());
      b.say("if a morsel of {} keeps many of its rows:", scan.table_name);
      consume_masked.mapped()(b);
    });
    const RawValue by_row = b.define("by_row", [&] { scan_rows(b); });
    const Val<bool> is_masked = b.morsel()[&Morsel::mask].read() != nullptr;
    const Val<Status> status = b.call_defined(b.choose(is_masked.raw(), whole, by_row));
    b.exit_if(status != Status::kDone, status);
  });
}

// The values are data, so the code is the same for any number of rows.
void produce(const physical::Values& values, const Node& node, Query& query, Consumer consume) {
  const StateId scalars =
      query.add_state(ConstantSpec{std::vector(std::from_range, std::views::join(values.rows))});
  const StateId source = query.add_state(SeriesSpec{values.rows.size()});
  query.add_pipeline("values", source, expected_rows(node), [&](Pipeline& b) {
    b.say("for each constant row, of {} in all:", values.rows.size());
    for_each_row_number(b, [&](Val<uint64_t> number) {
      const auto first = b.view<const Scalar>(scalars) + number * values.columns.size();
      Row row;
      for (size_t i = 0; i < values.columns.size(); ++i) {
        const auto facts = node.facts.find(values.columns[i]);
        if (facts != node.facts.end())
          row.add(facts->first, load_scalar(b, first + i, facts->second));
      }
      consume(b, row);
    });
  });
}

void produce(const physical::Series& series, const Node& node, Query& query, Consumer consume) {
  const StateId source = query.add_state(SeriesSpec{series.count});
  query.add_pipeline("range", source, expected_rows(node), [&](Pipeline& b) {
    b.say("for each of {} values of {}, from {} by {}:", series.count, series.column, series.start,
          series.step);
    for_each_row_number(b, [&](Val<uint64_t> number) {
      const Val<int64_t> value = number.as<int64_t>() * series.step + series.start;
      Row row;
      row.add(series.column, SqlVal::of_integer(ValueFacts::unknown(TypeId::kBigInt), value.raw(),
                                                b.constant(false)));
      consume(b, row);
    });
  });
}

}  // namespace sqlc::codegen
