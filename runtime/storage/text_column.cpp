#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "runtime/storage/arrays.h"
#include "runtime/storage/column_version.h"

// Appends to columns of text, as codes of a dictionary while they are few and as a heap after that.
namespace sqlc {
namespace {

using Strings = std::vector<std::string_view>;
// For each dictionary of the chunks, what its codes become in the column.
using CodeMaps = std::map<const ChunkDictionary*, std::vector<int32_t>>;

Strings strings_of(const StringHeap& heap) {
  Strings strings(heap.count);
  for (uint64_t code = 0; code < heap.count; ++code) strings[code] = heap.at(code);
  return strings;
}

std::vector<int32_t> codes_of(const ChunkSlice& slice) {
  const Chunk& chunk = *slice.chunk;
  std::vector<int32_t> codes(slice.rows);
  copy_integers(codes.data(), sizeof(int32_t), element_at(chunk.values, chunk.width, slice.offset),
                chunk.width, slice.rows);
  return codes;
}

// Makes the column's heap one of `count` strings in `bytes` bytes, starting with those it has.
StringHeap& grow_heap(ColumnVersion& version, uint64_t count, uint64_t bytes) {
  const StringHeap* earlier = version.column.strings.get();
  const int width = std::max(earlier != nullptr ? earlier->offset_width : StringHeap().offset_width,
                             Range{0, bytes}.width());
  const bool widens = earlier != nullptr && width > earlier->offset_width;
  if (widens) version.string_offsets = {};
  version.string_offsets.grow_to((count + 1) * width);
  version.string_bytes.grow_to(bytes);
  void* const offsets = version.string_offsets.as<void>();
  if (earlier == nullptr) store_integer(offsets, width, 0, 0);
  if (widens)
    copy_integers(offsets, width, earlier->offsets, earlier->offset_width, earlier->count + 1);
  const auto heap = std::make_shared<StringHeap>(
      StringHeap{.offsets = offsets,
                 .offset_width = width,
                 .bytes = version.string_bytes.as<char>(),
                 .count = count,
                 .memory = std::make_shared<std::pair<SharedArray, SharedArray>>(
                     version.string_offsets, version.string_bytes)});
  version.column.strings = heap;
  return *heap;
}

void drop_heap(ColumnVersion& version) {
  version.column.strings = nullptr;
  version.string_offsets = {};
  version.string_bytes = {};
  version.codes_in_order = nullptr;
}

class TextAppender {
 public:
  TextAppender(ColumnVersion& version, Addition& addition, WorkerPool& pool)
      : version_(version), column_(version.column), addition_(addition), pool_(pool) {
    if (addition.first_row == 0) drop_heap(version);
    earlier_heap_ = column_.strings;
  }

  void append(size_t most_codes) {
    std::optional<Strings> added = strings_to_add();
    if (!added || added->size() + (earlier_heap_ ? earlier_heap_->count : 0) > most_codes) {
      return append_to_heap();
    }
    if (earlier_heap_ && addition_.review && !stays_ordered(*added)) {
      decode_earlier_rows();
      added = strings_to_add();
      version_.zones.clear();
      addition_.first_row = 0;  // Every code changes, so no fact carries over.
    }
    if (!column_.strings && added->empty()) added->emplace_back();
    if (!added->empty()) extend_dictionary(*added);
    append_codes();
  }

 private:
  // Where the text is, or belongs, among the codes in order.
  std::vector<int32_t>::const_iterator position_of(std::string_view text) const {
    return std::ranges::lower_bound(*version_.codes_in_order, text, {},
                                    [&](int32_t code) { return column_.strings->at(code); });
  }

  bool in_dictionary(std::string_view text) const {
    if (!column_.strings) return false;
    const auto position = position_of(text);
    return position != version_.codes_in_order->end() && column_.strings->at(*position) == text;
  }

  bool stays_ordered(const Strings& added) const {
    const StringHeap* heap = column_.strings.get();
    if (heap == nullptr) return true;
    return heap->ordered && (added.empty() || heap->at(heap->count - 1) < added.front());
  }

  CodeMaps chunk_dictionaries() const {
    CodeMaps maps;
    for (const ChunkSlice& slice : addition_.slices) maps.try_emplace(slice.chunk->dictionary);
    return maps;
  }

  // The sorted strings that the dictionary lacks, or nothing if some text is not coded.
  std::optional<Strings> strings_to_add() const {
    if (column_.encoding == Encoding::kHeap) return std::nullopt;
    Strings added;
    for (const auto& [dictionary, codes] : chunk_dictionaries()) {
      if (dictionary == nullptr) return std::nullopt;
      std::ranges::copy_if(*dictionary, std::back_inserter(added),
                           [&](std::string_view text) { return !in_dictionary(text); });
    }
    std::ranges::sort(added);
    added.erase(std::ranges::unique(added).begin(), added.end());
    return added;
  }

  // Turns the rows that the column has into chunks like the added ones, and forgets its dictionary.
  void decode_earlier_rows() {
    earlier_strings_ = strings_of(*earlier_heap_);
    rewrite_earlier_rows(version_, addition_,
                         {.validity = column_.validity, .dictionary = &earlier_strings_});
    drop_heap(version_);
  }

  void extend_dictionary(const Strings& added) {
    uint64_t count = column_.strings ? column_.strings->count : 0;
    uint64_t end = column_.strings ? column_.strings->byte_count() : 0;
    const bool ordered = stays_ordered(added);
    version_.codes_in_order = std::make_shared<std::vector<int32_t>>(order_with(added));

    uint64_t bytes = end;
    for (const std::string_view text : added) bytes += text.size();
    StringHeap& heap = grow_heap(version_, count + added.size(), bytes);
    heap.distinct = true;
    heap.ordered = ordered;
    for (const std::string_view text : added) {
      std::ranges::copy(text, version_.string_bytes.as<char>() + end);
      end += text.size();
      store_integer(version_.string_offsets.as<void>(), heap.offset_width, ++count, end);
    }
  }

  // The codes in the order of their strings, once the added ones have taken the next codes.
  std::vector<int32_t> order_with(const Strings& added) const {
    std::vector<int32_t> order;
    if (!column_.strings) {
      order.resize(added.size());
      std::ranges::iota(order, 0);
      return order;
    }
    const std::vector<int32_t>& earlier = *version_.codes_in_order;
    order.reserve(earlier.size() + added.size());
    auto code = static_cast<int32_t>(earlier.size());
    auto copied = earlier.begin();
    for (const std::string_view text : added) {
      const auto position = position_of(text);
      order.insert(order.end(), std::exchange(copied, position), position);
      order.push_back(code++);
    }
    order.insert(order.end(), copied, earlier.end());
    return order;
  }

  void append_codes() {
    CodeMaps maps = chunk_dictionaries();
    for (auto& [dictionary, codes] : maps) {
      for (const std::string_view text : *dictionary) codes.push_back(*position_of(text));
      if (codes.empty()) codes.push_back(0);  // For the slots of NULLs.
    }
    const int width = Range{0, column_.strings->count - 1}.width();
    if (width != column_.width) rewrite_earlier_rows(version_, addition_, {});
    column_.encoding = Encoding::kDictionary;
    column_.width = width;

    version_.values.grow_to(column_.rows * width);
    pool_.for_each(addition_.slices.size(), [&](size_t index, uint32_t) {
      const ChunkSlice slice = std::move(addition_.slices[index]);
      std::vector<int32_t> codes = codes_of(slice);
      if (slice.chunk->dictionary != nullptr) {
        const std::vector<int32_t>& map = maps.at(slice.chunk->dictionary);
        for (int32_t& code : codes) code = map[code];
      }
      copy_integers(version_.values.as<std::byte>() + slice.first_row * width, width, codes.data(),
                    sizeof(int32_t), slice.rows);
    });
  }

  void append_to_heap() {
    if (column_.strings && column_.strings->distinct) decode_earlier_rows();
    std::vector<ChunkSlice>& slices = addition_.slices;
    std::vector<uint64_t> starts(slices.size() + 1);
    starts[0] = column_.strings ? column_.strings->byte_count() : 0;
    pool_.for_each(slices.size(),
                   [&](size_t index, uint32_t) { starts[index + 1] = text_bytes(slices[index]); });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    grow_heap(version_, column_.rows, starts.back());
    pool_.for_each(slices.size(), [&](size_t index, uint32_t) {
      copy_to_heap(std::exchange(slices[index], {}), starts[index]);
    });
    column_.encoding = Encoding::kHeap;
    column_.width = 1;
    column_.facts = {.range = {0, column_.rows - 1}, .has_nulls = column_.facts.has_nulls};
    version_.zones.clear();
    column_.coded_strings = nullptr;
    version_.values = {};
    if (addition_.review) find_equal_rows(version_, pool_);
  }

  // Calls `visit` with the text of each row of a coded slice, which is empty for a NULL.
  template <typename Visitor>
  static void for_each_text(const ChunkSlice& slice, Visitor visit) {
    const Chunk& chunk = *slice.chunk;
    uint64_t row = slice.offset;
    for (const int32_t code : codes_of(slice)) {
      visit(is_valid(chunk.validity, row++) ? (*chunk.dictionary)[code] : std::string_view());
    }
  }

  static uint64_t text_offset(const Chunk& chunk, uint64_t row) {
    return static_cast<uint64_t>(load_integer(chunk.values, chunk.width, row));
  }

  static uint64_t text_bytes(const ChunkSlice& slice) {
    const Chunk& chunk = *slice.chunk;
    if (chunk.dictionary == nullptr) {
      return text_offset(chunk, slice.offset + slice.rows) - text_offset(chunk, slice.offset);
    }
    uint64_t bytes = 0;
    for_each_text(slice, [&](std::string_view text) { bytes += text.size(); });
    return bytes;
  }

  void copy_to_heap(const ChunkSlice& slice, uint64_t start) const {
    const Chunk& chunk = *slice.chunk;
    char* bytes = version_.string_bytes.as<char>();
    const int width = column_.strings->offset_width;
    std::byte* const ends = version_.string_offsets.as<std::byte>() + (slice.first_row + 1) * width;
    if (chunk.dictionary != nullptr) {
      uint64_t row = 0;
      return for_each_text(slice, [&](std::string_view text) {
        std::ranges::copy(text, bytes + start);
        start += text.size();
        store_integer(ends, width, row++, start);
      });
    }
    const uint64_t first = text_offset(chunk, slice.offset);
    std::memcpy(bytes + start, chunk.bytes + first, text_bytes(slice));
    copy_integers(ends, width, element_at(chunk.values, chunk.width, slice.offset + 1), chunk.width,
                  slice.rows, Int128{start} - first);
  }

  ColumnVersion& version_;
  Column& column_;
  Addition& addition_;
  WorkerPool& pool_;
  std::shared_ptr<const StringHeap> earlier_heap_;
  Strings earlier_strings_;
};

}  // namespace

void append_text(ColumnVersion& version, Addition& addition, size_t most_codes, WorkerPool& pool) {
  TextAppender(version, addition, pool).append(most_codes);
}

}  // namespace sqlc
