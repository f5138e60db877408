#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "frontend/syntax/hint.h"
#include "optimizer/hints/directives.h"

// Hints as their grammar reads them, before any name is looked up.
namespace sqlc::hints {

// `t`, `db.t`, `t@q` or `@q`.
struct Name {
  std::string relation;  // Without quotes. Both parts may be empty.
  std::string block;
  std::string written;
};

struct LeadingHint {
  std::vector<Name> items;
  std::vector<OrderStep> steps;
  bool open_ended = false;
};

struct OrderedHint {};

// With a log entry for each target, or one entry if there is none.
struct MethodHint {
  std::optional<logical::JoinMethod> method;  // None for STREAMTABLE.
  Strength strength;
  std::vector<Name> targets;
};

struct JoinHint {
  logical::JoinMethod method;
};

// With a log entry for each assignment.
struct SetVarHint {
  struct Assignment {
    std::string name;
    std::string value;
  };
  std::vector<Assignment> assignments;
};

struct PartitioningHint {
  logical::Repartition::Kind kind;
  std::optional<uint32_t> partitions;
  std::vector<Name> columns;
};

struct RowsHint {
  std::vector<Name> relations;
  Correction correction;
};

struct BlockNameHint {
  std::string name;
};

// A hint that is empty, or already logged as a SyntaxError.
struct NoHint {};

using ParsedHint = std::variant<NoHint, LeadingHint, OrderedHint, MethodHint, JoinHint, SetVarHint,
                                PartitioningHint, RowsHint, BlockNameHint>;

// In upper case.
std::vector<std::string> hint_names();

// Parses each hint, and opens its log entries.
std::vector<ParsedHint> parse(std::span<const WrittenHint> hints, Verdicts& verdicts);

}  // namespace sqlc::hints
