#pragma once

#include <memory>

#include "frontend/binder/binder.h"
#include "frontend/logical/query.h"
#include "runtime/base/settings.h"
#include "runtime/storage/catalog.h"

namespace sqlc {

class QueryRunner;

// A script's last query and all that it was bound under, for a tool that studies it.
struct LastQuery {
  std::shared_ptr<const Source> source;  // With its variables substituted.
  logical::Query query;
  Catalog catalog;
  Settings settings;
  QueryRunner* runner;
  std::vector<GivenParameter> parameters;
};

// Runs the query once, and returns the inspector's page.
std::string inspect(LastQuery query);

}  // namespace sqlc
