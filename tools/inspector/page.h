#pragma once

#include <string>

#include "tools/inspector/report.h"

namespace sqlc::inspector {

// One HTML document that needs nothing else.
std::string page(const InspectedRun& run);

}  // namespace sqlc::inspector
