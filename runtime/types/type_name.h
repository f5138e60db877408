#pragma once

#include <optional>
#include <string_view>

#include "runtime/types/type.h"

namespace sqlc {

// The type whose Type::name() this is. Files record types by their names.
std::optional<Type> type_named(std::string_view name);

// The interval type whose fields end the text, as in INTERVAL '3' DAY.
std::optional<Type> interval_type_in(std::string_view text);

}  // namespace sqlc
