#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "sqlc/error.h"

// For programs that write what the library gives them.
namespace sqlc::inline v1 {

// A result that has been written aside. It is removed unless it is committed.
class SQLC_API Draft {
 public:
  struct State;

  explicit Draft(std::shared_ptr<State> state) : state_(std::move(state)) {}

  // Puts it in the file's place, in one step.
  void commit();

 private:
  std::shared_ptr<State> state_;
};

// The format that a file's name implies, such as "csv" for "a.csv.gz".
SQLC_API std::optional<std::string> format_of_path(const std::string& path);

// The file stays as it was unless all of the text has been written.
SQLC_API void replace_file(const std::string& path, std::string_view text);

// Whether ending the process now would leave a draft of a file behind. Interrupting the statement
// removes it. A signal handler may ask.
SQLC_API bool has_unfinished_files() noexcept;

}  // namespace sqlc::inline v1
