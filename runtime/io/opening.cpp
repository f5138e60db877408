#include "runtime/io/opening.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <mutex>

#include "runtime/io/arrow_module.h"
#include "runtime/io/text/formats.h"
#include "runtime/scheduler/worker_pool.h"

namespace sqlc {
namespace {

using Time = std::chrono::nanoseconds;

constexpr size_t kMostKept = 16;
// The clocks of file systems tick slowly, so a file that is newer could change and keep its time.
constexpr std::chrono::seconds kSlowestTick(2);

struct Opened {
  std::shared_ptr<const FileSet> set;
  FileOptions options;
  Time last_touched;
};

// Unlike the time of modification, no program can set this one back.
Time last_touched(std::span<const ListedFile> listed) {
  Time latest{};
  for (const ListedFile& file : listed) {
    struct stat status{};
    if (stat(file.path.c_str(), &status) != 0) return Time::max();
    latest = std::max(latest,
                      std::chrono::seconds(status.st_ctim.tv_sec) + Time(status.st_ctim.tv_nsec));
  }
  return latest;
}

DataFiles read_footers(std::span<const ListedFile> listed, const FileOptions& options) {
  constexpr size_t kFilesForEachWorker = 16;
  Activity& activity = Activity::current();
  const ArrowModule& module = ArrowModule::get();
  DataFiles files(listed.size());
  WorkerPool(std::min<size_t>(activity.threads(), listed.size() / kFilesForEachWorker + 1))
      .for_each(listed.size(), [&](size_t index, uint32_t /*worker*/) {
        files[index] =
            std::move(module.read_parquet(listed.subspan(index, 1), options, activity).front());
      });
  return files;
}

}  // namespace

DataFiles open_data_files(std::span<const ListedFile> listed, const FileOptions& options) {
  if (listed.front().format == FileFormat::kCsv) return open_csv(listed, options);
  if (listed.front().format == FileFormat::kJson) return open_json(listed, options);
  return read_footers(listed, options);
}

std::shared_ptr<const FileSet> open_file_set(std::vector<ListedFile> listed,
                                             const FileOptions& options) {
  static std::mutex mutex;
  static auto* const recent = new std::deque<Opened>;  // Never destroyed: other threads may go on.

  const auto open = [&] {
    DataFiles files = open_data_files(listed, options);
    return std::make_shared<const FileSet>(std::move(listed), std::move(files));
  };
  if (listed.front().format == FileFormat::kParquet) return open();
  const Time touched = last_touched(listed);
  if (touched > std::chrono::system_clock::now().time_since_epoch() - kSlowestTick) return open();
  std::unique_lock lock(mutex);
  const auto found = std::ranges::find_if(*recent, [&](const Opened& known) {
    return known.last_touched == touched && known.options == options &&
           std::ranges::equal(known.set->listed, listed);
  });
  if (found != recent->end()) return found->set;
  lock.unlock();
  std::shared_ptr<const FileSet> set = open();
  lock.lock();
  if (recent->size() == kMostKept) recent->pop_front();
  recent->push_back({set, options, touched});
  return set;
}

}  // namespace sqlc
