#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

// What a database's folder holds, for the database and for those who must keep off it.
namespace sqlc::database {

inline constexpr const char* kCatalogName = "catalog";
inline constexpr const char* kDraftName = "catalog.new";
inline constexpr const char* kLockName = "lock";
inline constexpr std::string_view kCatalogMagic = "sqlc-cat";

// Nothing for a file that is not one of a table's.
std::optional<uint64_t> number_of(const std::filesystem::path& file);

// Whether the path is in the folder of a database, even a damaged one, and has a name that this
// uses or may come to use. The last part of the path is not followed if it is a link.
bool is_reserved(const std::filesystem::path& path);

}  // namespace sqlc::database
