#include "runtime/io/file_list.h"

#include <absl/strings/ascii.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <span>

#include "runtime/base/diagnostic.h"
#include "runtime/base/file.h"

namespace sqlc {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWildcards = "*?[{";

FileStamp stamp_of(const struct stat& status) {
  constexpr int64_t kNanosPerSecond = 1'000'000'000;
  return {status.st_ino, status.st_size,
          (status.st_mtim.tv_sec * kNanosPerSecond) + status.st_mtim.tv_nsec};
}

fs::path without_codec(const fs::path& path) {
  return compression_of(path) == "uncompressed" ? path.filename() : path.stem();
}

bool starts_like_parquet(const fs::path& path) {
  std::array<char, 4> magic{};
  std::ifstream(path, std::ios::binary).read(magic.data(), magic.size());
  return std::string_view(magic) == "PAR1";
}

// The format that a file shows by its extension or, as Hive's files have none, by its first bytes.
std::optional<FileFormat> evident_format(const fs::path& path) {
  const std::string extension = data_extension(path);
  if (extension == ".csv" || extension == ".tsv") return FileFormat::kCsv;
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") {
    return FileFormat::kJson;
  }
  if (extension == ".parquet" || starts_like_parquet(path)) return FileFormat::kParquet;
  return std::nullopt;
}

FileFormat format_of_named_file(const fs::path& path) {
  if (const auto format = evident_format(path)) return *format;
  constexpr std::array kOthers = {".orc", ".avro", ".xlsx", ".xls"};
  if (const std::string extension = data_extension(path);
      std::ranges::contains(kOthers, extension)) {
    throw Diagnostic(ErrorKind::kUnsupported, {}, "{}: {} files are not supported", path.string(),
                     extension)
        .advise("sqlc reads Parquet, CSV and JSON Lines");
  }
  return FileFormat::kCsv;
}

// Writers leave markers, checksums and unfinished work under such names.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || (name.starts_with('_') && !is_partition_folder(name));
}

std::vector<fs::path> visible_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (!is_hidden(entry)) entries.push_back(entry);
  }
  std::ranges::sort(entries);
  return entries;
}

void find_data_files(const fs::path& folder, FileFormat wanted, std::vector<fs::path>& found) {
  for (const fs::path& entry : visible_entries(folder)) {
    if (fs::is_directory(entry)) {
      find_data_files(entry, wanted, found);
    } else if (fs::is_regular_file(entry)) {
      const std::optional<FileFormat> format = evident_format(entry);
      const bool is_text = wanted == FileFormat::kCsv || wanted == FileFormat::kJson;
      const bool bare_text = is_text && data_extension(entry).empty();
      if (format ? wanted == FileFormat::kByExtension || wanted == format : bare_text) {
        found.push_back(entry);
      }
    }
  }
}

// Beside other data files, those that end in .json describe them.
std::vector<fs::path> data_files_in(const fs::path& folder, FileFormat wanted) {
  std::vector<fs::path> found;
  find_data_files(folder, wanted, found);
  const auto is_json = [](const fs::path& path) { return data_extension(path) == ".json"; };
  const auto is_other = [](const fs::path& path) {
    return evident_format(path) != FileFormat::kJson;
  };
  if (wanted == FileFormat::kByExtension && std::ranges::any_of(found, is_other)) {
    std::erase_if(found, is_json);
  }
  return found;
}

// glob(3), and `**/` for any number of folders.
std::vector<fs::path> match_glob(const std::string& pattern) {
  std::vector<fs::path> paths;
  if (const size_t stars = pattern.find("**/"); stars != std::string::npos) {
    const std::string rest = pattern.substr(stars + 3);
    for (std::string folders = pattern.substr(0, stars);
         folders.empty() || !match_glob(folders).empty(); folders += "*/") {
      std::ranges::move(match_glob(folders + rest), std::back_inserter(paths));
    }
    return paths;
  }
  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  glob(pattern.c_str(), GLOB_BRACE | GLOB_TILDE, nullptr, &matches);
  for (const char* match : std::span(matches.gl_pathv, matches.gl_pathc)) paths.emplace_back(match);
  return paths;
}

// The glob that matches only this path.
fs::path without_wildcards(const fs::path& path) {
  std::string pattern;
  for (const char sign : path.native()) {
    if (kWildcards.contains(sign) || sign == '\\') pattern += '\\';
    pattern += sign;
  }
  return pattern;
}

std::vector<PartitionValue> partition_of(const fs::path& file, const fs::path& root) {
  std::vector<PartitionValue> partition;
  for (const fs::path& folder : file.lexically_relative(root).parent_path()) {
    const std::string& name = folder.native();
    if (is_partition_folder(name)) partition.push_back(parse_partition_folder(name));
  }
  return partition;
}

ListedFile describe(const fs::path& path, const fs::path& root, FileFormat format) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Diagnostic(ErrorKind::kIo, {}, "{}: not a regular file", path.string())
        .advise("a table may be read more than once, so save a pipe's data first");
  }
  if (format == FileFormat::kByExtension) format = format_of_named_file(path);
  return {path.string(), format, stamp_of(status), partition_of(path, root)};
}

std::vector<ListedFile> find_files(const FileRequest& request) {
  // Messages show a path as it was written, unless that would now mean another file.
  const fs::path start =
      request.folder == working_folder() || request.path.starts_with('~') ? "" : request.folder;
  const fs::path whole = start / request.path;
  const bool literal = fs::exists(whole);
  const size_t wildcard = literal ? std::string::npos : request.path.find_first_of(kWildcards);
  std::vector<fs::path> paths;
  for (const fs::path& match :
       literal ? std::vector{whole} : match_glob(without_wildcards(start) / request.path)) {
    if (wildcard != std::string::npos && is_hidden(match)) continue;
    if (fs::is_directory(match)) {
      paths.append_range(data_files_in(match, request.format));
    } else {
      paths.push_back(match);
    }
  }
  if (paths.empty()) {
    throw Diagnostic(ErrorKind::kIo, {}, "{}: {}", whole.string(),
                     literal ? "the folder holds no Parquet, CSV or JSON file" : "no such file");
  }
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());

  const fs::path root = wildcard == std::string::npos
                            ? whole
                            : (start / request.path.substr(0, wildcard)).parent_path();
  std::vector<ListedFile> files;
  files.reserve(paths.size());
  for (const fs::path& path : paths) files.push_back(describe(path, root, request.format));
  return files;
}

bool holds_data(const fs::path& path) {
  if (!fs::is_directory(path)) return fs::is_regular_file(path) && evident_format(path).has_value();
  return std::ranges::any_of(visible_entries(path), holds_data);
}

NamedPath table_named_after(const fs::path& path) {
  if (!fs::is_directory(path)) return {without_codec(path).stem().string(), path.string()};
  const fs::path folder = (fs::absolute(path) / "").lexically_normal().parent_path();
  return {folder.filename().string(), path.string()};
}

std::vector<NamedPath> tables_in_folder(const fs::path& folder) {
  std::vector<NamedPath> tables;
  for (const fs::path& entry : visible_entries(folder)) {
    if (!holds_data(entry)) continue;
    if (fs::is_directory(entry) && is_partition_folder(entry.filename().native()))
      return {table_named_after(folder)};
    NamedPath table = table_named_after(entry);
    if (const auto twin = std::ranges::find(tables, table.name, &NamedPath::name);
        twin != tables.end()) {
      throw Diagnostic(ErrorKind::kIo, {}, "both {} and {} would be the table '{}'", twin->path,
                       table.path, table.name)
          .advise("name each with --data NAME=PATH");
    }
    tables.push_back(std::move(table));
  }
  if (tables.empty()) {
    throw Diagnostic(ErrorKind::kIo, {}, "{}: the folder holds no Parquet, CSV or JSON file",
                     folder.string());
  }
  return tables;
}

}  // namespace

void ListedFile::check_unchanged(int descriptor) const {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || stamp_of(status) != stamp) {
    throw Diagnostic(ErrorKind::kIo, {}, "{}: the file changed while it was being read", path);
  }
}

std::string compression_of(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".gz") return "gzip";
  if (extension == ".bz2") return "bz2";
  return extension == ".zst" || extension == ".zstd" ? "zstd" : "uncompressed";
}

std::string data_extension(const fs::path& path) {
  return absl::AsciiStrToLower(without_codec(path).extension().string());
}

std::string working_folder() {
  std::error_code removed;
  return fs::current_path(removed);
}

std::vector<ListedFile> list_files(const FileRequest& request) {
  std::vector<ListedFile> files = on_file_system([&] { return find_files(request); });
  for (const ListedFile& file : files) {
    if (file.format == files.front().format) continue;
    throw Diagnostic(ErrorKind::kIo, {}, "{} and {} are of different formats", files.front().path,
                     file.path)
        .advise("choose one with a glob such as *.parquet");
  }
  return files;
}

std::vector<NamedPath> find_data_tables(const std::string& argument) {
  return on_file_system([&]() -> std::vector<NamedPath> {
    if (fs::is_directory(argument)) return tables_in_folder(argument);
    if (fs::exists(argument)) return {table_named_after(argument)};
    const size_t equals = argument.find('=');
    if (equals != std::string::npos && equals > 0 && equals < argument.find('/')) {
      return {{argument.substr(0, equals), argument.substr(equals + 1)}};
    }
    if (argument.find_first_of(kWildcards) == std::string::npos) {
      throw Diagnostic(ErrorKind::kIo, {}, "{}: no such file", argument);
    }
    throw Diagnostic(ErrorKind::kIo, {}, "{}: the table of a glob needs a name", argument)
        .advise(fmt::format("write --data 'NAME={}'", argument));
  });
}

}  // namespace sqlc
