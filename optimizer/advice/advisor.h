#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/settings.h"
#include "runtime/storage/catalog.h"

namespace sqlc::advice {

struct Finding {
  std::string file;
  TextPosition begin;
  TextPosition end;  // Just after its last character.
  std::string_view rule;
  std::string message;
  std::string_view reason;
  std::string fix;
  bool fixable = false;  // Review::fixed has the fix.
  std::string excerpt;   // The source line, and a line with the caret.

  // As a diagnostic: "FILE:LINE:COLUMN: warning[RULE]: message", the excerpt, reason and fix.
  std::string render() const;
};

struct Review {
  std::vector<Finding> findings;   // In text order.
  std::string fixed;               // The script after the rewrites that keep its results.
  bool ends_in_statement = false;  // Its last statement has no semicolon.
};

std::vector<std::string> rule_names();

// Reads scripts and runs nothing. Each sees the tables that those before it create. Like the
// parser, it recurses as deeply as a statement nests.
class Advisor {
 public:
  // Throws a Diagnostic if `ignored_rules` holds a name that is no rule's.
  Advisor(Catalog catalog, Settings settings, const std::vector<std::string>& ignored_rules = {});
  ~Advisor();

  // No mistake in the script makes it throw, but a table's file that cannot be read does.
  Review review(const std::string& file, std::string_view script);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace sqlc::advice
