#pragma once

#include <memory>
#include <string>

#include "runtime/compiled/compiled_query.h"

namespace sqlc {

// Opens files as a table for a compiled query, with the options that the query has for it. Without
// a path they are those that the query names.
//
// CSV, JSON and the names of partitions have no types but those guessed from the values at hand.
// Where that guess is not the type that the query was compiled for, the column's text is read as
// that type. A value that this would change is an error.
std::shared_ptr<const StreamedTable> open_input_files(const CompiledQuery::Input& input,
                                                      std::optional<std::string> path = {});

}  // namespace sqlc
