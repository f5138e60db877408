#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <span>

#include "frontend/logical/query.h"
#include "optimizer/facts/properties.h"
#include "optimizer/physical/plan.h"

// How each operator derives the properties of its rows from those of its inputs.
namespace sqlc {

// `with_codes` lets resident text travel as codes.
Properties scan_properties(const physical::Scan& scan, bool with_codes,
                           const absl::flat_hash_set<ColumnId>& grouped);
Properties values_properties(const logical::Values& values, const logical::ColumnTable& columns);
Properties series_properties(const logical::Series& series);

// The most rows of one input that a row of the other can match on the keys.
uint64_t most_matches(const Properties& input, std::span<const physical::JoinKey> keys,
                      ColumnId physical::JoinKey::* side);
// Of the columns that come from the inputs. `build_columns` are those read above the join.
Properties join_properties(const physical::Join& join, Properties probe, Properties build,
                           std::span<const ColumnId> build_columns);

// The most groups that the keys' integers or codes, and NULL, can form.
uint64_t key_combinations(const ValueFacts& key);

// These turn the properties of the input into those of the output.
void derive(const physical::Aggregate& aggregate, const logical::ColumnTable& columns,
            Properties& properties);
void derive(const logical::Expand& expand, Properties& properties);
void derive(const logical::Window& window, const logical::ColumnTable& columns,
            Properties& properties);

// The facts of a column that takes its values from either source.
ValueFacts either(const ValueFacts& a, const ValueFacts& b);
// The facts of an aggregate's result of that type, over at most `rows` rows.
ValueFacts aggregate_facts(AggregateKind kind, Type type, const ValueFacts& argument, uint64_t rows,
                           bool may_be_empty);

}  // namespace sqlc
