#pragma once

#include "codegen/values/row.h"

// Each operator has one `produce`, which adds the pipelines that compute its rows and emits
// `consume` wherever one appears. That can be in several pipelines, as above a UNION ALL.
namespace sqlc::codegen {

using Consumer = absl::FunctionRef<void(Pipeline&, const Row&)>;
using physical::Node;

GeneratedQuery generate(const physical::Plan& plan, const Settings& settings,
                        GeneratorOptions options);

// The consumer gets exactly the node's outputs.
void produce(const Node& node, Query& query, Consumer consume);
// For a consumer that does the work of such an exchange itself, which saves a copy if the node is
// one.
void produce_absorbing(physical::ExchangeKind kind, const Node& node, Query& query,
                       Consumer consume);
void produce_gathered(const Node& node, Query& query, Consumer consume);
// Counts rows of the node for the profile, if there is one.
void count_rows(Pipeline& b, const Node& node, Val<uint64_t>::Operand rows);
// Adds the steps that build the join's table, which its `produce` then leaves out.
void build_ahead(const physical::Join& join, const Node& node, Query& query);
// The rest of the bytes that an exchange sends follow from its rows and their types.
void count_text_bytes(Pipeline& b, uint32_t exchange_node, const Row& row);
// Makes the plan's rows the query's result.
void produce_result(Query& query);

void produce(const physical::Scan& scan, const Node& node, Query& query, Consumer consume);
void produce(const physical::Values& values, const Node& node, Query& query, Consumer consume);
void produce(const physical::Series& series, const Node& node, Query& query, Consumer consume);
void produce(const physical::Filter& filter, const Node& node, Query& query, Consumer consume);
void produce(const physical::Project& project, const Node& node, Query& query, Consumer consume);
void produce(const physical::Expand& expand, const Node& node, Query& query, Consumer consume);
void produce(const physical::Limit& limit, const Node& node, Query& query, Consumer consume);
void produce(const physical::UnionAll& all, const Node& node, Query& query, Consumer consume);
void produce(const physical::Join& join, const Node& node, Query& query, Consumer consume);
void produce(const physical::Aggregate& aggregate, const Node& node, Query& query,
             Consumer consume);
void produce(const physical::Sort& sort, const Node& node, Query& query, Consumer consume);
void produce(const physical::Window& window, const Node& node, Query& query, Consumer consume);
void produce(const physical::Exchange& exchange, const Node& node, Query& query, Consumer consume);
void produce(const physical::With& with, const Node& node, Query& query, Consumer consume);
void produce(const physical::CteScan& scan, const Node& node, Query& query, Consumer consume);
void produce(const physical::Recursion& recursion, const Node& node, Query& query,
             Consumer consume);

// The row of a union, from a row of its input number `input`.
Row as_union_row(Pipeline& b, const physical::UnionAll& all, size_t input, const Node& node,
                 const Row& row);

}  // namespace sqlc::codegen
