#pragma once

#include <memory>

#include "runtime/io/block_writer.h"

namespace sqlc {

// A line for each value, with its column's name, under a heading for each row.
std::unique_ptr<BlockWriter> make_record_writer(const Schema& schema, ByteSink sink);

}  // namespace sqlc
