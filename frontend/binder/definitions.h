#pragma once

#include "frontend/binder/context.h"
#include "frontend/binder/statement.h"

// The statements that make and drop names.
namespace sqlc::binder {

bound::Statement bind_create_database(const Context& context, const Node& node);
bound::Statement bind_drop_database(const Context& context, const Node& node);
bound::Statement bind_create_table(Context& context, const Node& node);
bound::Statement bind_create_view(Context& context, const Node& node);
bound::Statement bind_cache(Context& context, const Node& node);
bound::Statement bind_drop(const Context& context, const Node& node);

}  // namespace sqlc::binder
