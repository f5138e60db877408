#include "runtime/database/mapped_table.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <numeric>

#include "runtime/base/file.h"
#include "runtime/database/record.h"
#include "runtime/scheduler/activity.h"

namespace sqlc::database {
namespace {

using Memory = std::shared_ptr<std::byte>;

constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kPrivate = MAP_PRIVATE | MAP_NORESERVE;
constexpr size_t kBlocksInTask = 8;

TableLayout read_layout(const std::string& path, uint64_t expected_checksum) {
  const std::string bytes = File(path, O_RDONLY).read_all();
  TableLayout layout = TableLayout::decode(path, bytes);
  if (checksum_in(bytes) != expected_checksum) {
    throw_damaged(path, "it is not the file that the catalog names");
  }
  return layout;
}

Memory map_data(const std::string& path, uint64_t bytes) {
  const File file(path, O_RDONLY);
  if (file.size() != bytes) {
    throw_damaged(path, fmt::format("it has {} bytes instead of {}", file.size(), bytes));
  }
  void* memory = mmap(nullptr, bytes, kReadWrite, kPrivate, file.descriptor(), 0);
  if (memory == MAP_FAILED) throw_system_error("map", path);
  madvise(memory, bytes, MADV_HUGEPAGE);  // Where the file system has large pages to give.
  return {static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); }};
}

SharedArray array_in(const Memory& memory, const ArrayLayout& array, uint64_t size) {
  if (!array.exists()) return {};
  return SharedArray::over({memory, memory.get() + array.offset}, size, array.capacity);
}

std::shared_ptr<const ColumnVersion> column_in(const Memory& memory, const ColumnLayout& layout,
                                               uint64_t rows) {
  const auto& [values, validity, offsets, bytes] = layout.arrays;
  const auto version = std::make_shared<ColumnVersion>(
      ColumnVersion{.values = array_in(memory, values, values.bytes()),
                    .validity = array_in(memory, validity, validity.bytes()),
                    .string_offsets = array_in(memory, offsets, offsets.bytes()),
                    .string_bytes = array_in(memory, bytes, bytes.bytes()),
                    .zones = layout.zones,
                    .sketch = layout.sketch,
                    .nulls = layout.nulls,
                    .runs = layout.runs,
                    .reviewed_rows = layout.reviewed_rows});
  version->column = {.type = layout.field.type,
                     .encoding = layout.encoding,
                     .width = layout.width,
                     .base = static_cast<int64_t>(layout.base),
                     .rows = rows,
                     .values = version->values.as<void>(),
                     .validity = version->validity.as<uint64_t>(),
                     .facts = layout.facts,
                     .zones = version->zones};
  if (offsets.exists()) {
    version->column.strings = std::make_shared<StringHeap>(
        StringHeap{.offsets = version->string_offsets.as<void>(),
                   .offset_width = layout.offset_width,
                   .bytes = version->string_bytes.as<char>(),
                   .count = offsets.bytes() / layout.offset_width - 1,
                   .distinct = layout.encoding == Encoding::kDictionary,
                   .ordered = layout.ordered_dictionary,
                   .memory = memory});
    if (layout.encoding == Encoding::kHeap && values.exists()) {
      version->column.coded_strings = as_dictionary(*version->column.strings);
    }
  }
  return version;
}

// Only an append needs the order of a dictionary's codes, so it is not stored.
std::shared_ptr<const ColumnVersion> with_codes_in_order(const ColumnVersion& stored) {
  const StringHeap& heap = *stored.column.strings;
  std::vector<int32_t> codes(heap.count);
  std::ranges::iota(codes, 0);
  if (!heap.ordered) std::ranges::sort(codes, {}, [&](int32_t code) { return heap.at(code); });
  const auto version = std::make_shared<ColumnVersion>(stored);
  version->codes_in_order = std::make_shared<std::vector<int32_t>>(std::move(codes));
  version->column.zones = version->zones;
  return version;
}

// The room is a hole in the file, and on a full tmpfs touching a hole ends the process.
void detach_room(const Memory& memory, const ArrayLayout& array, const std::string& path) {
  const uint64_t begin = round_up(array.offset + array.bytes() + Buffer::kPadding, kPageBytes);
  const uint64_t end = array.offset + array.capacity + Buffer::kPadding;
  if (!array.exists() || begin >= end) return;
  if (mmap(memory.get() + begin, end - begin, kReadWrite, kPrivate | MAP_ANONYMOUS | MAP_FIXED, -1,
           0) == MAP_FAILED) {
    throw_system_error("map", path);
  }
}

}  // namespace

struct MappedTable::Opened {
  std::string data_path;
  TableLayout layout;
  Memory memory;
  std::shared_ptr<const ResidentTable> table;
  // For each column, the arrays from this role on have been verified.
  std::vector<ArrayRole> verified_from;
  std::optional<TableContents> appendable;
};

MappedTable::MappedTable(std::filesystem::path folder, TableFiles files, bool verified)
    : folder_(std::move(folder)), files_(files), verified_(verified) {}

MappedTable::~MappedTable() = default;

MappedTable::Opened& MappedTable::opened() const {
  const std::scoped_lock lock(mutex_);
  if (opened_) return *opened_;

  auto made =
      std::make_unique<Opened>(folder_ / files_.data_name(),
                               read_layout(folder_ / files_.layout_name(), files_.layout_checksum));
  const TableLayout& layout = made->layout;
  made->memory = map_data(made->data_path, layout.data_bytes);
  made->verified_from.assign(layout.columns.size(), verified_ ? kValues : kArrayRoles);
  Schema schema;
  TableContents contents{.rows = layout.rows};
  contents.append_runs(layout.bucket_runs);
  for (const ColumnLayout& column : layout.columns) {
    schema.push_back(column.field);
    contents.columns.push_back(column_in(made->memory, column, layout.rows));
  }
  made->table = make_table(std::move(schema), layout.bucketing, std::move(contents));
  return *(opened_ = std::move(made));
}

const ResidentTable& MappedTable::table() const { return *opened().table; }

const TableLayout& MappedTable::layout() const { return opened().layout; }

bool MappedTable::is_appended_to() const {
  const std::scoped_lock lock(mutex_);
  return opened_ && opened_->appendable;
}

const std::byte* MappedTable::address_of(const ArrayLayout& array) const {
  return array.exists() ? opened().memory.get() + array.offset : nullptr;
}

const std::shared_ptr<const Column>& MappedTable::column(size_t index) const {
  const std::shared_ptr<const Column>& column = table().column(index);
  if (column->encoding == Encoding::kDictionary) verify_arrays({&index, 1}, kStringOffsets);
  return column;
}

std::span<const Scalar> MappedTable::sample(size_t column) const {
  verify({&column, 1});
  return table().sample(column);
}

void MappedTable::verify(std::span<const size_t> columns) const { verify_arrays(columns, kValues); }

void MappedTable::verify_arrays(std::span<const size_t> columns, ArrayRole first_role) const {
  struct Task {
    const ColumnLayout* column;
    const ArrayLayout* array;
    size_t first_block;
  };

  const std::scoped_lock lock(mutex_);
  Opened& state = opened();
  std::vector<Task> tasks;
  size_t blocks = 0;
  for (const size_t index : columns) {
    const ColumnLayout& column = state.layout.columns[index];
    for (size_t role = first_role; role < state.verified_from[index]; ++role) {
      const ArrayLayout& array = column.arrays[role];
      blocks += array.blocks();
      for (size_t block = 0; block < array.blocks(); block += kBlocksInTask) {
        tasks.push_back({&column, &array, block});
      }
    }
  }
  if (tasks.empty()) return;

  Activity& activity = Activity::current();
  activity.begin("checking a table");
  activity.expect(tasks.size());
  WorkerPool pool(std::min<size_t>(activity.threads(), blocks / kBlocksInTask + 1));
  pool.for_each(tasks.size(), [&](size_t task, uint32_t /*worker*/) {
    const auto [column, array, first] = tasks[task];
    std::byte* start = state.memory.get() + array->offset;
    const uint64_t begin = first * ArrayLayout::kBlockBytes;
    const uint64_t size =
        std::min(kBlocksInTask * ArrayLayout::kBlockBytes, array->bytes() - begin);
    // Quicker than a fault for each page, and a failing disk gives an error instead of a signal.
    const uint64_t into_page = array->offset % kPageBytes;
    if (madvise(start + begin - into_page, into_page + size, MADV_POPULATE_READ) != 0 &&
        errno == EFAULT) {
      throw_damaged(state.data_path, "the disk cannot read it");
    }
    for (size_t block = first; block < std::min(first + kBlocksInTask, array->blocks()); ++block) {
      if (array->checksum_of_block(start, block) == array->checksums[block]) continue;
      throw_damaged(state.data_path,
                    fmt::format("a checksum of column '{}' is wrong", column->field.name));
    }
    activity.advance(1);
  });
  for (const size_t index : columns) {
    state.verified_from[index] = std::min(state.verified_from[index], first_role);
  }
}

// An append may read any earlier row, and must not give a damaged one a new checksum.
TableContents MappedTable::contents() const {
  const std::scoped_lock lock(mutex_);
  Opened& state = opened();
  if (state.appendable) return *state.appendable;

  std::vector<size_t> all(state.layout.columns.size());
  std::ranges::iota(all, 0);
  verify(all);
  TableContents contents = state.table->contents();
  for (const size_t index : all) {
    const ColumnLayout& column = state.layout.columns[index];
    for (const ArrayLayout& array : column.arrays)
      detach_room(state.memory, array, state.data_path);
    if (column.encoding != Encoding::kDictionary) continue;
    contents.columns[index] = with_codes_in_order(*contents.columns[index]);
  }
  return state.appendable.emplace(std::move(contents));
}

}  // namespace sqlc::database
