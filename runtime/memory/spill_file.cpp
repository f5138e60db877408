#include "runtime/memory/spill_file.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>

#include "runtime/base/diagnostic.h"
#include "runtime/scheduler/activity.h"

namespace sqlc {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr std::string_view kAction = "spill to";

size_t whole_pages(size_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes; }

// Of all the files that the process has mapped.
size_t resident_file_bytes() {
  size_t size = 0;
  size_t resident = 0;
  size_t of_files = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> of_files;
  return of_files * kPageBytes;
}

}  // namespace

SpillFile::SpillFile(const std::filesystem::path& folder, size_t resident_bytes)
    : folder_(folder),
      file_(
          checked(open(folder.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR),
                  kAction, folder.native()),
          folder) {
  const size_t room =
      whole_pages(on_file_system([&] { return std::filesystem::space(folder); }).available + 1);
  void* mapped = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor(), 0);
  if (mapped == MAP_FAILED) throw_system_error(kAction, folder.native());
  mapping_ = {static_cast<std::byte*>(mapped), room};
  free_.add(mapping_);
  evictor_ = std::jthread([this, resident_bytes](const std::stop_token& stop) {
    keep_resident_within(stop, resident_bytes);
  });
}

SpillFile::~SpillFile() {
  evictor_ = {};
  auto unmap = [mapping = mapping_] { munmap(mapping.data(), mapping.size()); };
  if (!Activity::current().cancelled()) {
    unmap();
    return;
  }
  // The file lasts as long as its mapping, and dropping gigabytes would delay the interrupt.
  file_ = {};
  try {
    std::thread(unmap).detach();
  } catch (const std::system_error&) {
    unmap();
  }
}

std::byte* SpillFile::allocate(size_t bytes) {
  bytes = whole_pages(bytes);
  std::byte* const block = free_.take(bytes);
  const int error = block == nullptr ? ENOSPC
                                     : posix_fallocate(file_.descriptor(), block - mapping_.data(),
                                                       static_cast<off_t>(bytes));
  if (error != 0) {
    if (block != nullptr) release(block, bytes);
    errno = error;
    throw_system_error(kAction, folder_.native());
  }
  touched_bytes_ = std::max<size_t>(touched_bytes_, block + bytes - mapping_.data());
  return block;
}

// The hole spares the system from writing what nobody will read. An interrupt does not wait for it.
void SpillFile::release(std::byte* block, size_t bytes) {
  if (!Activity::current().cancelled()) madvise(block, whole_pages(bytes), MADV_REMOVE);
  free_.add({block, whole_pages(bytes)});
}

// Pages that leave the process stay in the system's cache while that has room, and come back on
// use.
void SpillFile::keep_resident_within(const std::stop_token& stop, size_t bytes) const {
  constexpr std::chrono::milliseconds kInterval(2);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopping;
  size_t others = resident_file_bytes();
  while (!stopping.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
    const size_t resident = resident_file_bytes();
    others = std::min(others, resident);
    if (resident - others <= bytes) continue;
    madvise(mapping_.data(), touched_bytes_, MADV_DONTNEED);
    // What remains belongs to other files, or has just come back, so it counts a little at a time.
    others = std::min(resident_file_bytes(), others + bytes / 16);
  }
}

}  // namespace sqlc
