#include "tools/formats/partitioned_writer.h"

#include <absl/container/flat_hash_map.h>
#include <fcntl.h>

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/base/file.h"
#include "runtime/io/partition_names.h"
#include "runtime/scheduler/activity.h"
#include "runtime/scheduler/worker_pool.h"
#include "runtime/storage/arrays.h"
#include "runtime/types/text_form.h"
#include "tools/formats/packed_rows.h"

namespace sqlc {
namespace {

constexpr size_t kMostPartitions = 100'000;

// A partition's share of a block is encoded at once if it has this many rows. Smaller ones wait for
// more, on disk if need be, or a Parquet file would consist of tiny row groups.
constexpr size_t kLargeShare = 32768;
// Below this, memory of its own would cost a share more than its rows do.
constexpr size_t kLeastOwnBytes = size_t{16} << 10U;

class PartitionedWriter final : public BlockWriter {
 public:
  PartitionedWriter(Schema schema, Partitioning partitioning, OpenPartition open)
      : schema_(std::move(schema)),
        keys_(std::move(partitioning.keys)),
        root_(std::move(partitioning.root)),
        extension_(std::move(partitioning.extension)),
        names_tell_types_(partitioning.names_tell_types),
        most_block_bytes_(partitioning.most_block_bytes),
        open_(std::move(open)) {
    for (const size_t key : keys_) in_folders_.push_back(schema_[key]);
    for (size_t column = 0; column < schema_.size(); ++column) {
      if (std::ranges::contains(keys_, column)) continue;
      stored_columns_.push_back(column);
      stored_.push_back(schema_[column]);
    }
  }

  // As many as memory allows, because each partition gets only its share of a block.
  size_t block_rows() const override { return std::numeric_limits<size_t>::max(); }

  Emit encode(RowBlock block) override {
    std::vector<Share> shares = split(block);
    size_t common_bytes = 0;
    for (Share& share : shares) {
      if (share.places.size() >= kLargeShare) continue;
      share.bytes = PackedRows::bytes_for(block, share.places, stored_columns_);
      if (share.bytes < kLeastOwnBytes) common_bytes += share.bytes;
    }
    Buffer common(common_bytes, Residence::kBulk);
    std::byte* next_common = common.data();
    for (Share& share : shares) {
      Activity::current().check_cancelled();
      if (share.places.size() >= kLargeShare) {
        share.encoded = encode_rows(block, share.places, *share.partition->writer);
        continue;
      }
      if (share.bytes >= kLeastOwnBytes) share.memory = Buffer(share.bytes, Residence::kBulk);
      std::byte* memory = share.memory.data();
      if (memory == nullptr) memory = std::exchange(next_common, next_common + share.bytes);
      share.packed = &PackedRows::pack(block, share.places, stored_columns_, memory);
    }
    return [this, common = std::move(common), shares = std::move(shares)]() mutable {
      common_memory_.push_back(std::move(common));
      for (Share& share : shares) emit(share);
    };
  }

  void finish() override {
    // Without rows, one file still tells the columns.
    if (partitions_.empty()) {
      return open_(schema_, {}, sink_for(root_ / partition_file_name({}, extension_)))->finish();
    }
    const std::vector all(
        std::from_range,
        partitions_ | std::views::values | std::views::transform([](Partition& p) { return &p; }));
    // The query's workers have ended by now.
    WorkerPool(std::min<size_t>(Activity::current().threads(), all.size()))
        .for_each(all.size(), [&](size_t index, uint32_t) {
          flush(*all[index]);
          std::exchange(all[index]->writer, nullptr)->finish();
        });
  }

 private:
  struct WaitingRows {
    PackedRows* first = nullptr;
    PackedRows* last = nullptr;
    size_t count = 0;
    size_t bytes = 0;
    std::vector<Buffer> memory;
  };

  struct Partition {
    std::unique_ptr<BlockWriter> writer;
    WaitingRows waiting;
  };

  // A partition's rows of one block, which become either encoded or packed.
  struct Share {
    Partition* partition;
    std::vector<RowPlace> places;
    std::vector<Emit> encoded;
    PackedRows* packed = nullptr;
    size_t bytes = 0;
    Buffer memory;
  };

  std::vector<Emit> encode_rows(const RowBlock& block, std::span<const RowPlace> places,
                                BlockWriter& writer) const {
    std::vector<Emit> encoded;
    while (!places.empty()) {
      Activity::current().check_cancelled();
      // A short rest goes with the rows before it.
      const auto taken =
          places.size() / 2 < writer.block_rows() ? places : places.first(writer.block_rows());
      const Buffer memory(PackedRows::bytes_for(block, taken, stored_columns_));
      encoded.push_back(
          encode_list(PackedRows::pack(block, taken, stored_columns_, memory.data()), writer));
      places = places.subspan(taken.size());
    }
    return encoded;
  }

  Emit encode_list(const PackedRows& first, BlockWriter& writer) const {
    RowBlock block;
    OwnedBatch& batch = block.emplace_back(stored_);
    for (const PackedRows* rows = &first; rows != nullptr; rows = rows->next) {
      batch.append(rows->batch);
    }
    return writer.encode(std::move(block));
  }

  void emit(Share& share) const {
    Activity::current().check_cancelled();
    Partition& partition = *share.partition;
    if (WaitingRows& waiting = partition.waiting; share.packed != nullptr) {
      (waiting.last != nullptr ? waiting.last->next : waiting.first) = share.packed;
      waiting.last = share.packed;
      waiting.count += share.places.size();
      waiting.bytes += share.bytes;
      if (share.memory.data() != nullptr) waiting.memory.push_back(std::move(share.memory));
      if (waiting.count < partition.writer->block_rows() && waiting.bytes < most_block_bytes_)
        return;
    }
    flush(partition);
    for (Emit& encoded : share.encoded) std::exchange(encoded, nullptr)();
  }

  void flush(Partition& partition) const {
    const WaitingRows waiting = std::exchange(partition.waiting, {});
    if (waiting.first != nullptr) encode_list(*waiting.first, *partition.writer)();
  }

  std::vector<Share> split(const RowBlock& block) {
    std::vector<Share> shares;
    absl::flat_hash_map<std::string, size_t> share_by_key;
    std::string key;
    for (uint32_t batch = 0; batch < block.size(); ++batch) {
      Activity::current().check_cancelled();
      for (uint32_t row = 0; row < block[batch].rows; ++row) {
        key.clear();
        for (const size_t column : keys_) append_key(key, block[batch].columns[column], row);
        const auto [found, added] = share_by_key.try_emplace(key, shares.size());
        if (added) shares.push_back({&partition(file_of_row(block[batch], row))});
        shares[found->second].places.push_back({batch, row});
      }
    }
    return shares;
  }

  // Quicker to make than a folder's name.
  static void append_key(std::string& key, const OwnedColumn& column, size_t row) {
    const auto [values, validity] = column.view();
    key += is_valid(validity, row) ? '+' : '-';
    const int width = column.type().width();
    const void* value = element_at(values, width, row);
    if (!column.type().is_text()) {
      key.append(static_cast<const char*>(value), width);
      return;
    }
    const Text& text = *static_cast<const Text*>(value);
    key.append(reinterpret_cast<const char*>(&text.size), sizeof text.size).append(text.view());
  }

  std::string file_of_row(const OwnedBatch& batch, size_t row) const {
    std::string path;
    std::vector<Type> types;
    bool folders_tell_types = true;
    for (const size_t key : keys_) {
      const Scalar value = batch.columns[key].at(row);
      const Type type = types.emplace_back(schema_[key].type);
      std::optional<std::string> text;
      if (!value.null) append_text_form(text.emplace(), type, value);
      append_partition_folder(path, schema_[key].name, text);
      path += '/';
      folders_tell_types &= folder_tells_type(text, type);
    }
    if (folders_tell_types || !names_tell_types_) types.clear();
    return path + partition_file_name(types, extension_);
  }

  Partition& partition(const std::string& file) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = partitions_.find(file); found != partitions_.end()) return found->second;
    if (partitions_.size() == kMostPartitions) {
      throw Diagnostic(ErrorKind::kLimit, {}, "there are more than {} partitions", kMostPartitions)
          .advise("partition by a coarser value, such as the month");
    }
    Partition added{open_(stored_, in_folders_, sink_for(root_ / file))};
    return partitions_.emplace(file, std::move(added)).first->second;
  }

  // A file is open only while it is written to, since there may be more than a process can hold.
  static ByteSink sink_for(const std::filesystem::path& path) {
    return [path, has_folder = false](std::string_view bytes) mutable {
      if (!std::exchange(has_folder, true)) {
        on_file_system([&] { return std::filesystem::create_directories(path.parent_path()); });
      }
      File file(path, O_WRONLY | O_CREAT | O_APPEND);
      file.write(bytes);
      file.close();
    };
  }

  Schema schema_;
  std::vector<size_t> keys_;
  std::filesystem::path root_;
  std::string extension_;
  bool names_tell_types_;
  size_t most_block_bytes_;
  OpenPartition open_;
  Schema in_folders_;
  Schema stored_;
  std::vector<size_t> stored_columns_;

  std::mutex mutex_;
  std::map<std::string, Partition> partitions_;  // By file.
  std::vector<Buffer> common_memory_;            // Of the smallest shares of each block.
};

}  // namespace

std::unique_ptr<BlockWriter> make_partitioned_writer(const Schema& schema,
                                                     Partitioning partitioning,
                                                     OpenPartition open) {
  return std::make_unique<PartitionedWriter>(schema, std::move(partitioning), std::move(open));
}

}  // namespace sqlc
