#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/binder/binder.h"
#include "runtime/io/block_writer.h"
#include "sqlc/connection.h"
#include "tools/library/result.h"

// Between the API's types and the engine's.
namespace sqlc::api {

using Statements = std::vector<std::shared_ptr<const Source>>;

Statements split(const Sql& sql);
Statements split(const Script& script);

std::vector<GivenParameter> given_by(const Parameters& parameters);
// The same, if each positional value has one place among the names, or in the script.
std::vector<GivenParameter> given_for(std::span<const std::string> names,
                                      const Parameters& parameters);
std::vector<GivenParameter> given_for(const Statements& script, const Parameters& parameters);
Datum datum_of(Type type, const Scalar& value);

std::vector<ColumnInfo> columns_of(const Schema& schema);
Rows rows_of(std::optional<ArrowResult> result, std::optional<uint64_t> changed = {});
// `withheld` rows from the middle of the result, which the options leave out, need not be written.
std::unique_ptr<BlockWriter> open_printer(const Schema& schema, const PrintOptions& options,
                                          ByteSink sink, uint64_t withheld = 0);

}  // namespace sqlc::api
