#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/explain/names.h"
#include "optimizer/physical/planned_query.h"
#include "runtime/execution/profile.h"

namespace sqlc::explaining {

struct Detail {
  std::string_view label;
  Strings items;
};

// What a run measured at one operator.
struct Measurement {
  uint64_t rows = 0;
  double seconds = 0;
  // For an exchange: the rows that each node of the cluster got, or each partition if there is one
  // node, and the largest of those over their mean.
  std::vector<uint64_t> received_rows;
  double skew = 1;
  uint64_t bytes = 0;
  uint64_t filter_bytes = 0;  // For a join: of the keys that its runtime filters send to all nodes.
};

// An operator in words, as the tree, JSON and DOT styles all show it.
struct Description {
  const physical::Node* node = nullptr;
  std::string name;     // "Left outer join"
  std::string subject;  // "on a = b"
  Strings choices;      // "bitmap", "broadcast"
  std::vector<Detail> details;
  std::optional<Measurement> measured;
  std::vector<Description> inputs;

  // The name, the subject and the choices.
  std::string title() const;
  // The estimates and the measurements.
  std::string figures() const;
};

Description describe(const PlannedQuery& query, const Profile* profile);

std::string format_bytes(uint64_t bytes);
std::string format_seconds(double seconds);

}  // namespace sqlc::explaining
