#include "runtime/database/folder.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

#include "runtime/base/file.h"
#include "runtime/database/layout.h"

namespace sqlc::database {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// A copy may lack the lock, and a damaged catalog its first bytes.
bool holds_database(const fs::path& folder) {
  if (!is_file(folder / kCatalogName)) return is_file(folder / kLockName);
  std::array<char, kCatalogMagic.size()> magic{};
  std::ifstream(folder / kCatalogName, std::ios::binary).read(magic.data(), magic.size());
  return std::string_view(magic) == kCatalogMagic || is_file(folder / kLockName);
}

}  // namespace

std::optional<uint64_t> number_of(const fs::path& file) {
  const std::string name = file.filename();
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  const bool is_ours = end == TableFiles::kLayoutExtension || end == TableFiles::kDataExtension;
  return error == std::errc() && is_ours ? std::optional(number) : std::nullopt;
}

bool is_reserved(const fs::path& path) {
  // Some file systems ignore case.
  const std::string name = absl::AsciiStrToLower(path.filename().native());
  const bool is_ours =
      std::ranges::contains(std::array{kCatalogName, kDraftName, kLockName}, name) ||
      number_of(name).has_value();
  return is_ours && holds_database(folder_of(path));
}

}  // namespace sqlc::database
