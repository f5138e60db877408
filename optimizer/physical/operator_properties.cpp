#include "optimizer/physical/operator_properties.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "frontend/logical/join_types.h"
#include "optimizer/facts/ranges.h"
#include "runtime/storage/claims.h"

namespace sqlc {
namespace {

using physical::JoinKey;

// The facts of a column whose values come from several sources.
class SourceFacts {
 public:
  explicit SourceFacts(Type type) : type_(type) {}

  void add(const ValueFacts& source) { values_ = values_ ? either(*values_, source) : source; }
  void add_null() { has_null_ = true; }

  ValueFacts result() const {
    ValueFacts facts = values_.value_or(ValueFacts{.type = type_});
    facts.nullable |= has_null_;
    return facts;
  }

 private:
  Type type_;
  std::optional<ValueFacts> values_;
  bool has_null_ = false;
};

// What a row that found a match tells about its own keys.
void assume_matched(Properties& own, const Properties& other, std::span<const JoinKey> keys,
                    ColumnId JoinKey::* own_side, ColumnId JoinKey::* other_side) {
  for (const JoinKey& key : keys) {
    if (key.nulls_equal) continue;
    own.assume_not_null(key.*own_side);
    const ValueFacts& partner = other[key.*other_side];
    if (partner.type.storage() == Storage::kInteger)
      own.assume_within(key.*own_side, partner.range);
  }
}

uint64_t most_joined_rows(logical::JoinType type, uint64_t probe_rows, uint64_t per_probe_row,
                          uint64_t build_rows, uint64_t per_build_row) {
  const auto seen_from = [](uint64_t rows, uint64_t matches, uint64_t unmatched_others) {
    return add_rows(multiply_rows(rows, std::max<uint64_t>(matches, 1)), unmatched_others);
  };
  return std::min(seen_from(probe_rows, per_probe_row, preserves_right(type) ? build_rows : 0),
                  seen_from(build_rows, per_build_row, preserves_left(type) ? probe_rows : 0));
}

ValueFacts window_facts(const logical::WindowCall& call, Type type, const Properties& input) {
  using enum logical::WindowKind;
  ValueFacts facts = ValueFacts::unknown(type);
  switch (call.kind) {
    case kAggregate:
      return aggregate_facts(call.aggregate->kind, type,
                             call.args.empty() ? facts : input[call.args[0]], input.max_rows,
                             /*may_be_empty=*/true);
    case kRowNumber:
    case kRank:
    case kDenseRank:
    case kNtile:
      facts.range = ranges::clamp({1, std::max<uint64_t>(input.max_rows, 1)}, facts.range);
      [[fallthrough]];
    case kPercentRank:
    case kCumeDist:
      facts.nullable = false;
      return facts;
    case kShift:
    case kNthValue:
      facts = input[call.args[0]];
      if (call.kind == kShift && call.args.size() > 1) facts = either(facts, input[call.args[1]]);
      facts.nullable = true;
      return facts;
  }
  std::unreachable();
}

}  // namespace

Properties scan_properties(const physical::Scan& scan, bool with_codes,
                           const absl::flat_hash_set<ColumnId>& grouped) {
  Properties properties;
  const auto* table = dynamic_cast<const ResidentTable*>(scan.table.get());
  if (table == nullptr) {
    if (scan.claims) properties.max_rows = scan.claims->rows();
    for (const auto& [id, index] : scan.columns) {
      const Field& field = scan.table->schema()[index];
      const StreamedFacts known = scan.claims
                                      ? scan.claims->facts(index)
                                      : static_cast<const StreamedTable&>(*scan.table).facts(index);
      ValueFacts facts = ValueFacts::unknown(field.type);
      facts.range = known.range.value_or(facts.range);
      facts.strings = known.dictionary;
      properties.define(id, std::move(facts));
      if (!field.nullable || !known.has_nulls) properties.assume_not_null(id);
    }
    return properties;
  }

  properties.max_rows = table->rows();
  std::vector<ColumnId> all;
  for (const auto& [id, index] : scan.columns) {
    const Column& stored = *table->column(index);
    ValueFacts facts = ValueFacts::of(stored);
    // Other text keeps the numbers of its own rows, whose bytes are read in order.
    if (stored.coded_strings && grouped.contains(id)) facts.strings = stored.coded_strings;
    if (facts.strings && !with_codes) facts = {.type = facts.type, .nullable = facts.nullable};
    properties.define(id, std::move(facts));
    all.push_back(id);
  }
  for (const auto& [id, index] : scan.columns) {
    const StoredFacts& stored = table->column(index)->facts;
    if (stored.unique) {
      properties.assume_repeats_at_most({&id, 1}, 1);
      properties.assume_dependency({&id, 1}, all);
    } else if (stored.sorted) {
      properties.assume_repeats_at_most({&id, 1}, stored.longest_run);
    }
  }
  return properties;
}

Properties values_properties(const logical::Values& values, const logical::ColumnTable& columns) {
  Properties properties;
  properties.max_rows = values.rows.size();
  for (size_t c = 0; c < values.columns.size(); ++c) {
    SourceFacts sources(columns[values.columns[c]].type);
    for (const std::vector<Value>& row : values.rows) {
      if (row[c].is_null()) {
        sources.add_null();
      } else {
        sources.add(ValueFacts::of(row[c]));
      }
    }
    properties.define(values.columns[c], sources.result());
  }
  return properties;
}

Properties series_properties(const logical::Series& series) {
  Properties properties;
  properties.max_rows = std::min(series.count, kAnyRows);
  const Int128 last =
      series.start + Int128{series.step} * (std::max<uint64_t>(series.count, 1) - 1);
  const Range range = Range{series.start, series.start}.hull({last, last});
  properties.define(series.column, {.type = TypeId::kBigInt, .nullable = false, .range = range});
  if (series.step != 0) properties.assume_repeats_at_most({&series.column, 1}, 1);
  return properties;
}

uint64_t most_matches(const Properties& input, std::span<const JoinKey> keys,
                      ColumnId JoinKey::* side) {
  std::vector<ColumnId> columns;
  std::vector<ColumnId> not_null;
  for (const JoinKey& key : keys) {
    columns.push_back(key.*side);
    if (!key.nulls_equal) not_null.push_back(key.*side);
  }
  return input.most_rows_sharing(columns, not_null);
}

Properties join_properties(const physical::Join& join, Properties probe, Properties build,
                           std::span<const ColumnId> build_columns) {
  using logical::JoinType;
  const JoinType type = join.type;
  uint64_t per_probe_row = most_matches(build, join.keys, &JoinKey::build);
  const uint64_t per_build_row = most_matches(probe, join.keys, &JoinKey::probe);
  if (type == JoinType::kLeftSingle) per_probe_row = 1;

  if (!preserves_left(type)) {
    assume_matched(probe, build, join.keys, &JoinKey::probe, &JoinKey::build);
  }
  if (!preserves_right(type)) {
    assume_matched(build, probe, join.keys, &JoinKey::build, &JoinKey::probe);
  }
  if (!returns_right(type)) return probe;
  if (!returns_left(type)) return build;

  const uint64_t rows =
      most_joined_rows(type, probe.max_rows, per_probe_row, build.max_rows, per_build_row);
  probe.repeat_rows(std::max<uint64_t>(per_probe_row, 1));
  build.repeat_rows(std::max<uint64_t>(per_build_row, 1));
  if (pads_left(type)) probe.pad();
  if (pads_right(type)) build.pad();
  Properties joined = std::move(probe);
  joined.absorb(std::move(build));
  joined.max_rows = rows;

  if (type == JoinType::kInner) {
    for (const JoinKey& key : join.keys) joined.assume_equal(key.probe, key.build);
  } else if (!pads_left(type) && per_probe_row <= 1 && join.residual.empty()) {
    // The keys alone decide which row matches, or that none does.
    std::vector<ColumnId> probe_keys;
    probe_keys.reserve(join.keys.size());
    for (const JoinKey& key : join.keys) probe_keys.push_back(key.probe);
    joined.assume_dependency(probe_keys, build_columns);
  }
  return joined;
}

uint64_t key_combinations(const ValueFacts& key) {
  if (!key.is_integral() || key.range.extent() >= kAnyRows) return kAnyRows;
  return add_rows(static_cast<uint64_t>(key.range.extent()), key.nullable ? 2 : 1);
}

ValueFacts either(const ValueFacts& a, const ValueFacts& b) {
  ValueFacts facts{.type = a.type, .nullable = a.nullable || b.nullable};
  if (a.strings == b.strings) {
    facts.range = a.range.hull(b.range);
    facts.strings = a.strings;
  }
  return facts;
}

ValueFacts aggregate_facts(AggregateKind kind, Type type, const ValueFacts& argument, uint64_t rows,
                           bool may_be_empty) {
  ValueFacts facts = ValueFacts::unknown(type);
  switch (kind) {
    case AggregateKind::kCalled:
      return facts;
    case AggregateKind::kCount:
      return {.type = type, .nullable = false, .range = ranges::clamp({0, rows}, facts.range)};
    case AggregateKind::kSum:
      if (type.is_exact_number()) {
        const auto sums = ranges::multiply(argument.range, {0, rows});
        if (sums && facts.range.contains(*sums)) facts.range = *sums;
      }
      break;
    case AggregateKind::kMin:
    case AggregateKind::kMax:
      if (!argument.strings || argument.strings->ordered) facts = argument;
      break;
    case AggregateKind::kAnyValue:
      facts = argument;
      break;
  }
  facts.nullable = argument.nullable || may_be_empty;
  return facts;
}

void derive(const physical::Aggregate& aggregate, const logical::ColumnTable& columns,
            Properties& properties) {
  const uint64_t group_rows =
      aggregate.keys.empty() ? properties.max_rows : properties.most_rows_sharing(aggregate.keys);
  std::vector<std::pair<ColumnId, ValueFacts>> results;
  for (const logical::AggregateCall& call : aggregate.calls) {
    const Type type = columns[call.result].type;
    const ValueFacts argument = call.args.empty() ? ValueFacts{} : properties.of(*call.args[0]);
    const bool may_be_empty = aggregate.keys.empty() || call.filter != nullptr;
    results.emplace_back(call.result, aggregate_facts(call.function->kind, type, argument,
                                                      group_rows, may_be_empty));
  }

  // Each group has the keys of one of its rows, so what held for the input still holds. Without
  // keys there may be no such row.
  if (aggregate.keys.empty()) properties = {};
  uint64_t groups = 1;
  for (const ColumnId key : aggregate.keys) {
    groups = multiply_rows(groups, key_combinations(properties[key]));
  }
  properties.max_rows = std::min(properties.max_rows, groups);

  std::vector<ColumnId> result_columns;
  for (auto& [column, facts] : results) {
    properties.define(column, std::move(facts));
    result_columns.push_back(column);
  }
  properties.assume_repeats_at_most(aggregate.keys, 1, /*counts_nulls=*/true);
  properties.assume_dependency(aggregate.keys, result_columns);
}

void derive(const logical::Expand& expand, Properties& properties) {
  properties.repeat_rows(expand.variants.size());
  for (size_t c = 0; c < expand.columns.size(); ++c) {
    SourceFacts sources(expand.variants.front()[c]->type);
    for (const std::vector<ExprPtr>& variant : expand.variants) {
      if (variant[c]->is_literal() && variant[c]->value().is_null()) {
        sources.add_null();
      } else {
        sources.add(properties.of(*variant[c]));
      }
    }
    properties.define(expand.columns[c], sources.result());
  }
}

void derive(const logical::Window& window, const logical::ColumnTable& columns,
            Properties& properties) {
  for (const logical::WindowCall& call : window.calls) {
    properties.define(call.result, window_facts(call, columns[call.result].type, properties));
  }
}

}  // namespace sqlc
