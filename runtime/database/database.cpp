#include "runtime/database/database.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <set>

#include "runtime/base/diagnostic.h"
#include "runtime/database/folder.h"
#include "runtime/database/record.h"
#include "runtime/database/table_writer.h"
#include "runtime/scheduler/activity.h"

namespace sqlc::database {
namespace {

namespace fs = std::filesystem;

// A folder's first catalog comes before any table, so without one it holds next to nothing.
bool holds_other_files(const fs::path& folder) {
  constexpr std::array kHarmless = {kLockName, kDraftName, "lost+found"};
  return std::ranges::any_of(fs::directory_iterator(folder), [&](const fs::path& entry) {
    const std::string name = entry.filename();
    return !name.starts_with('.') && !std::ranges::contains(kHarmless, name);
  });
}

void create_durably(const fs::path& folder) {
  if (fs::exists(folder)) return;
  create_durably(folder_of(folder));
  fs::create_directory(folder);
  sync_path(folder_of(folder));
}

}  // namespace

Database::Database(const fs::path& folder) : folder_(folder) {
  on_file_system([&] {
    if (fs::exists(folder_) && !fs::is_directory(folder_)) {
      throw Diagnostic(ErrorKind::kIo, {}, "'{}' is a file, and a database is a folder",
                       folder_.string());
    }
  });
}

// A reader may have kept the last commit from tidying up.
Database::~Database() {
  if (writer_lock_.is_open()) remove_unused_files(/*only_uncommitted=*/false);
}

File Database::pin() const {
  if (!on_file_system([&] { return fs::exists(folder_); })) return {};
  File folder(folder_, O_RDONLY | O_DIRECTORY);
  folder.lock_shared();
  return folder;
}

bool Database::refresh() {
  std::string bytes = read_catalog_file();
  if (bytes == state_.bytes) return false;
  state_ = state_of(std::move(bytes), state_.tables);
  return true;
}

std::string Database::read_catalog_file() const {
  const fs::path path = folder_ / kCatalogName;
  const bool is_new = on_file_system([&] {
    if (fs::exists(path)) return false;
    if (!fs::exists(folder_) || !holds_other_files(folder_)) return true;
    if (fs::exists(path)) return false;  // A writer has begun meanwhile.
    throw Diagnostic(ErrorKind::kIo, {}, "'{}' is missing, though its folder holds other files",
                     path.string())
        .advise("a new database needs a folder that is empty or does not exist");
  });
  if (is_new) return "";
  std::string bytes = File(path, O_RDONLY).read_all();
  if (bytes.empty()) throw_damaged(path.native(), "it is empty");
  return bytes;
}

// Tables that are known stay as they are, mapped and verified.
Database::State Database::state_of(std::string bytes, Tables known) const {
  CatalogLayout layout;
  if (!bytes.empty()) layout = CatalogLayout::decode(folder_ / kCatalogName, bytes);
  Catalog catalog;
  Tables tables;
  for (const std::string& name : layout.databases) catalog.create_database(name);
  for (auto& [name, files] : layout.tables) {
    std::shared_ptr<const MappedTable>& table = known[files];
    if (!table) table = std::make_shared<MappedTable>(folder_, files, /*verified=*/false);
    catalog.put({.name = std::move(name), .table = tables[files] = table});
  }
  for (auto& [name, database, column_names, query, folder] : layout.views) {
    catalog.put({.name = std::move(name),
                 .view = std::make_shared<View>(std::make_shared<Source>(std::move(query)),
                                                std::move(column_names), std::move(database),
                                                std::move(folder))});
  }
  return {std::move(bytes), layout.next_number, std::move(tables), std::move(catalog)};
}

bool Database::claim() {
  on_file_system([&] { create_durably(folder_); });
  File lock(folder_ / kLockName, O_WRONLY | O_CREAT);
  if (!lock.try_lock_exclusive()) {
    throw Diagnostic(ErrorKind::kIo, {}, "another process is writing to the database '{}'",
                     folder_.string())
        .advise("it is locked until that process ends, and can be read meanwhile");
  }
  const bool changed = refresh();
  if (state_.bytes.empty()) replace_catalog_file(CatalogLayout().encode());
  sync_path(folder_);  // The last writer may have been killed just before it did.
  writer_lock_ = std::move(lock);
  remove_unused_files(/*only_uncommitted=*/true);
  return changed;
}

void Database::commit(const Catalog& next) {
  try {
    Tables known = state_.tables;
    std::string bytes = write_entries(next, known).encode();
    State state = state_of(std::move(bytes), std::move(known));
    Activity::current().check_cancelled();
    replace_catalog_file(state.bytes);
    state_ = std::move(state);
  } catch (...) {
    remove_unused_files(/*only_uncommitted=*/true);
    throw;
  }
  try {
    sync_path(folder_);
  } catch (const Diagnostic& error) {
    throw Diagnostic(ErrorKind::kIo, {}, "the change is made, but may not survive a power cut: {}",
                     error.what());
  }
  remove_unused_files(/*only_uncommitted=*/false);
}

CatalogLayout Database::write_entries(const Catalog& next, Tables& known) const {
  CatalogLayout layout{.next_number = state_.next_number, .databases = next.databases()};
  std::erase(layout.databases, Catalog::kDefaultDatabase);
  for (const std::string& name : next.names()) {
    const CatalogEntry& entry = *next.find(name);
    if (const View* view = entry.view.get()) {
      layout.views.push_back(
          {name, view->database, view->column_names, *view->query, view->folder});
    } else if (const auto* stored = dynamic_cast<const MappedTable*>(entry.table.get())) {
      layout.tables.push_back({name, stored->files()});
    } else {
      const CatalogEntry* before = catalog().find(name);
      const TableFiles files = write_table(
          folder_, layout.next_number++, dynamic_cast<const ResidentTable&>(*entry.table),
          before != nullptr ? dynamic_cast<const MappedTable*>(before->table.get()) : nullptr);
      known[files] = std::make_shared<MappedTable>(folder_, files, /*verified=*/true);
      layout.tables.push_back({name, files});
    }
  }
  if (layout.next_number != state_.next_number) sync_path(folder_);  // The new files' names.
  return layout;
}

void Database::replace_catalog_file(const std::string& bytes) const {
  const fs::path draft_path = folder_ / kDraftName;
  const fs::path path = folder_ / kCatalogName;
  File draft(draft_path, O_WRONLY | O_CREAT | O_TRUNC);
  draft.write(bytes);
  draft.sync();
  draft.close();
  checked(std::rename(draft_path.c_str(), path.c_str()), "write", path.native());
}

// No reader knows of files that were never committed. The others must wait for a moment without
// pins, which may be only at a later commit.
void Database::remove_unused_files(bool only_uncommitted) const noexcept {
  try {
    std::set<std::string> used;
    for (const auto& [files, table] : state_.tables)
      used.insert({files.layout_name(), files.data_name()});
    // Later pins see the present catalog, so the lock need not be kept.
    const bool all = !only_uncommitted && File(folder_, O_RDONLY).try_lock_exclusive();
    for (const fs::path& file : fs::directory_iterator(folder_)) {
      const std::optional<uint64_t> number = number_of(file);
      if (number && !used.contains(file.filename()) && (all || number >= state_.next_number)) {
        fs::remove(file);
      }
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next commit tries again.
  }
}

}  // namespace sqlc::database
