#include "runtime/database/table_writer.h"

#include <fcntl.h>

#include <algorithm>

#include "runtime/base/file.h"
#include "runtime/database/record.h"
#include "runtime/scheduler/activity.h"

namespace sqlc::database {
namespace {

constexpr int kCreate = O_WRONLY | O_CREAT | O_TRUNC;
constexpr size_t kBlocksInTask = 16;

struct ArrayInMemory {
  const void* start = nullptr;
  uint64_t bits = 0;
};

std::array<ArrayInMemory, kArrayRoles> arrays_of(const Column& column) {
  std::array<ArrayInMemory, kArrayRoles> arrays;
  if (column.encoding != Encoding::kHeap || column.coded_strings) {
    arrays[kValues] = {column.values, 8 * column.rows * column.width};
  }
  if (column.validity != nullptr) arrays[kValidity] = {column.validity, column.rows};
  if (const StringHeap* heap = column.strings.get()) {
    arrays[kStringOffsets] = {heap->offsets, 8 * (heap->count + 1) * heap->offset_width};
    arrays[kStringBytes] = {heap->bytes, 8 * heap->byte_count()};
  }
  return arrays;
}

// All but the places of the arrays.
TableLayout describe(const ResidentTable& table) {
  const TableContents contents = table.contents();
  TableLayout layout{.rows = contents.rows, .bucketing = table.bucketing()};
  for (const auto& version : contents.columns) {
    const Column& column = version->column;
    layout.columns.push_back({.field = table.schema()[layout.columns.size()],
                              .encoding = column.encoding,
                              .width = column.width,
                              .base = column.base,
                              .offset_width = column.strings ? column.strings->offset_width : 0,
                              .facts = column.facts,
                              .ordered_dictionary = column.strings && column.strings->ordered,
                              .nulls = version->nulls,
                              .runs = version->runs,
                              .reviewed_rows = version->reviewed_rows,
                              .zones = version->zones,
                              .sketch = version->sketch});
  }
  std::vector<BucketRun>& runs = layout.bucket_runs;
  for (const BucketRun& run : contents.bucket_runs()) {
    if (runs.empty() || runs.back().bucket != run.bucket) runs.push_back(run);
    runs.back().rows.end = run.rows.end;
  }
  return layout;
}

// An array that is still where it was mapped has only grown at its end. One that is gone stays in
// the file, unused.
bool has_grown_in_place(const ResidentTable& table, const MappedTable& earlier) {
  const std::vector<ColumnLayout>& stored = earlier.layout().columns;
  if (stored.size() != table.schema().size()) return false;
  for (size_t index = 0; index < stored.size(); ++index) {
    const auto is_mapped = [&](const ArrayInMemory& array, const ArrayLayout& place) {
      return array.start == nullptr || array.start == earlier.address_of(place);
    };
    if (!std::ranges::equal(arrays_of(*table.column(index)), stored[index].arrays, is_mapped)) {
      return false;
    }
  }
  return true;
}

// Writes the ends of arrays that a data file lacks, and brings their checksums up to date.
class ArrayWriter {
 public:
  // `place` tells what the file holds of the array so far.
  void add(const ArrayInMemory& array, ArrayLayout& place) {
    const uint64_t kept = place.bits / 8;
    place.bits = array.bits;
    place.checksums.resize(place.blocks());
    // An empty array too has a task, which writes its padding.
    size_t block = kept / ArrayLayout::kBlockBytes;
    do {
      tasks_.push_back({static_cast<const std::byte*>(array.start), &place, block, kept});
      block += kBlocksInTask;
    } while (block < place.blocks());
    bytes_ += place.bytes() - kept;
  }

  void write(const File& file) const {
    Activity& activity = Activity::current();
    activity.begin("storing a table");
    activity.expect(tasks_.size());
    WorkerPool pool(std::min<uint64_t>(activity.threads(), bytes_ / kTaskBytes + 1));
    pool.for_each(tasks_.size(), [&](size_t task, uint32_t /*worker*/) {
      run(tasks_[task], file);
      activity.advance(1);
    });
  }

 private:
  static constexpr uint64_t kTaskBytes = kBlocksInTask * ArrayLayout::kBlockBytes;

  struct Task {
    const std::byte* array;
    ArrayLayout* place;
    size_t first_block;
    uint64_t kept;
  };

  static void run(const Task& task, const File& file) {
    ArrayLayout& place = *task.place;
    const size_t end_block = std::min(task.first_block + kBlocksInTask, place.blocks());
    for (size_t block = task.first_block; block < end_block; ++block) {
      place.checksums[block] = place.checksum_of_block(task.array, block);
    }
    const uint64_t start = task.first_block * ArrayLayout::kBlockBytes;
    const uint64_t begin = std::max(start, task.kept);
    const uint64_t end = std::min(start + kTaskBytes, place.bytes());
    file.write_at(place.offset + begin,
                  {reinterpret_cast<const char*>(task.array) + begin, end - begin});
    if (end == place.bytes()) {
      // Kernels read a little past the end, and that must not be a hole.
      file.write_at(place.offset + end,
                    std::string(round_up(end, 8) - end + Buffer::kPadding, '\0'));
    }
    // Otherwise the last sync would take long, and it cannot be interrupted.
    if (end - begin == kTaskBytes) file.flush(place.offset + begin, kTaskBytes);
  }

  std::vector<Task> tasks_;
  uint64_t bytes_ = 0;
};

// Room for a quarter more makes appends cost, on average, in proportion to what they add.
ArrayLayout place_at_end(const ArrayInMemory& array, size_t number, uint64_t& file_bytes) {
  const uint64_t bytes = array.bits / 8 + 1;
  const uint64_t offset = file_bytes + SharedArray::stagger(bytes, number);
  file_bytes = round_up(offset + bytes + bytes / 4 + Buffer::kPadding, kPageBytes);
  return {.offset = offset, .capacity = file_bytes - offset - Buffer::kPadding};
}

}  // namespace

TableFiles write_table(const std::filesystem::path& folder, uint64_t number,
                       const ResidentTable& table, const MappedTable* earlier) {
  if (earlier != nullptr && !(earlier->is_appended_to() && has_grown_in_place(table, *earlier))) {
    earlier = nullptr;
  }
  TableFiles files{.layout = number, .data = earlier != nullptr ? earlier->files().data : number};
  TableLayout layout = describe(table);
  if (earlier != nullptr) layout.data_bytes = earlier->layout().data_bytes;

  ArrayWriter writer;
  size_t number_of_array = 0;
  for (size_t index = 0; index < layout.columns.size(); ++index) {
    const auto arrays = arrays_of(*table.column(index));
    for (size_t role = 0; role < kArrayRoles; ++role) {
      if (arrays[role].start == nullptr) continue;
      ArrayLayout& place = layout.columns[index].arrays[role];
      place = earlier != nullptr ? earlier->layout().columns[index].arrays[role]
                                 : place_at_end(arrays[role], number_of_array++, layout.data_bytes);
      if (earlier == nullptr || place.bits != arrays[role].bits) writer.add(arrays[role], place);
    }
  }

  const File data(folder / files.data_name(), earlier != nullptr ? O_WRONLY : kCreate);
  if (earlier == nullptr) data.resize(layout.data_bytes);
  writer.write(data);

  const std::string record = layout.encode();
  files.layout_checksum = checksum_in(record);
  const File description(folder / files.layout_name(), kCreate);
  description.write(record);
  data.sync();
  description.sync();
  return files;
}

}  // namespace sqlc::database
