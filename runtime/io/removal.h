#pragma once

#include <filesystem>

namespace sqlc {

// Removes a file, or a folder with all that it holds, as far as it can. Thousands of folders take
// seconds, so once the statement is cancelled, what is left after a moment goes to another process.
void remove_tree(const std::filesystem::path& path) noexcept;

}  // namespace sqlc
