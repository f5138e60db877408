#pragma once

#include <string>

#include "frontend/logical/query.h"

namespace sqlc::rewrites {

// Whether it only filters and computes on a large table, alike each time. That must be in memory,
// or else be stored by columns if `from_files`.
bool is_worth_scanning_twice(const logical::Node& node, bool from_files = false);
// Whether its table is large, and several scans that each read some columns cost no more than one.
bool is_worth_scanning_by_columns(const logical::Scan& scan);

// Makes the rows of `source` a CTE, and replaces it by a scan that takes over the identities of its
// columns, so that nothing above it changes. Returns the With, which still lacks its second input.
logical::NodePtr share_rows(logical::NodePtr& source, std::string name, logical::Query& query);
// Makes `node` that second input.
void enclose(logical::NodePtr& node, logical::NodePtr with);

}  // namespace sqlc::rewrites
