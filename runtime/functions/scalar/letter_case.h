#pragma once

#include <string>
#include <string_view>

#include "runtime/expression/call.h"

namespace sqlc::functions {

std::string_view in_lower_case(Call& call, std::string_view text);

// A quick test for a piece in the lower case of texts, which need not be changed for it.
class LowerCaseFilter {
 public:
  LowerCaseFilter() = default;
  explicit LowerCaseFilter(std::string_view piece);

  // False only if the lower case of the text lacks the piece.
  bool admits(std::string_view text) const;
  // How many bytes of the piece it tests.
  size_t strength() const { return bytes_.size(); }

 private:
  std::string bytes_;
  std::string case_bits_;  // In which each byte differs between the cases. `bytes_` has them set.
};

}  // namespace sqlc::functions
