#pragma once

#include "frontend/binder/context.h"
#include "frontend/binder/statement.h"

// The statements that write rows to a table that exists, or to files.
namespace sqlc::binder {

bound::WriteTable bind_insert(Context& context, const Node& node);
// UPDATE or DELETE.
bound::WriteTable bind_change(Context& context, const Node& node);
bound::Copy bind_copy(Context& context, const Node& node);

}  // namespace sqlc::binder
