#include "runtime/io/arrow/parquet_chunk.h"

#include <parquet/column_page.h>
#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <utility>

#include "runtime/base/settings.h"
#include "runtime/io/arrow/support.h"
#include "runtime/storage/arrays.h"

namespace sqlc {
namespace {

struct CurrentPage {
  uint64_t begin = 0;  // Rows of the chunk.
  uint64_t end = 0;
  bool dictionary_coded = false;
  std::span<const uint8_t> unread;  // Of its bytes, if it holds strings.
  size_t bytes_per_row = 1;
  uint64_t wanted_row = 0;  // Pages that end before it are passed over.

  // Each string's length tells where the next one lies, so a decoder would wait for every miss.
  // These reads overlap, and unlike a burst of prefetches, none is dropped.
  void bring_into_cache(size_t rows) const {
    constexpr size_t kLine = 64;
    const volatile uint8_t* bytes = unread.data();
    for (size_t at = 0; at < std::min(unread.size(), rows * bytes_per_row); at += kLine)
      static_cast<void>(bytes[at]);
  }
  // Some encodings make their strings elsewhere.
  void read_up_to(const uint8_t* text) {
    const auto offset = std::bit_cast<uintptr_t>(text) - std::bit_cast<uintptr_t>(unread.data());
    if (offset < unread.size()) unread = unread.subspan(offset);
  }
};

// Tells what page libparquet's column reader is on, which that reader keeps to itself. The footer
// cannot say, as a chunk may turn from dictionary codes to plain values at any page.
class WatchedPages final : public parquet::PageReader {
 public:
  WatchedPages(std::unique_ptr<parquet::PageReader> pages, CurrentPage& current)
      : pages_(std::move(pages)), current_(current) {
    pages_->set_data_page_filter([&current](const parquet::DataPageStats& page) {
      const bool passed =
          page.num_values > 0 && current.end + page.num_values <= current.wanted_row;
      if (passed) current.end += page.num_values;
      return passed;
    });
  }

  std::shared_ptr<parquet::Page> NextPage() override {
    while (std::shared_ptr<parquet::Page> page = pages_->NextPage()) {
      if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
        // Checked because libparquet allocates for the count before it reads the values.
        if (static_cast<const parquet::DictionaryPage&>(*page).num_values() > page->size()) {
          throw parquet::ParquetException("a dictionary is shorter than its header says");
        }
        return page;
      }
      const auto* data = dynamic_cast<const parquet::DataPage*>(page.get());
      // The column reader would take an empty page for the end.
      if (data == nullptr || data->num_values() <= 0) continue;
      current_.begin = std::exchange(current_.end, current_.end + data->num_values());
      current_.unread = {data->data(), static_cast<size_t>(data->size())};
      current_.bytes_per_row = data->size() / data->num_values() + 1;
      current_.dictionary_coded = data->encoding() == parquet::Encoding::RLE_DICTIONARY ||
                                  data->encoding() == parquet::Encoding::PLAIN_DICTIONARY;
      return page;
    }
    return nullptr;
  }

  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

 private:
  std::unique_ptr<parquet::PageReader> pages_;
  CurrentPage& current_;
};

template <typename T>
T* room_for(Buffer& buffer, size_t count) {
  if (buffer.data() == nullptr || buffer.size() < count * sizeof(T)) {
    buffer = Buffer(count * sizeof(T));
  }
  return buffer.as<T>();
}

// Values are moved as bytes, whatever their type.
template <typename Word>
using Bytes = std::array<std::byte, sizeof(Word)>;

[[noreturn]] void throw_bad_code() {
  throw parquet::ParquetException("a code is not in the dictionary");
}

// Gives each of the rows the entry that its code names, of a dictionary with `entries` of them.
template <std::ranges::range Rows>
void look_up(const Rows& rows, const int32_t* codes, const void* dictionary, uint32_t entries,
             int width, void* out) {
  with_integer_type(width, [=]<typename Word>(Word) {
#pragma clang loop unroll_count(4)
    for (const size_t row : rows) {
      const auto code = static_cast<uint32_t>(codes[row]);
      if (code >= entries) throw_bad_code();
      static_cast<Bytes<Word>*>(out)[row] = static_cast<const Bytes<Word>*>(dictionary)[code];
    }
  });
}

// Moves the `count` values at the front to the rows whose level says that they have one.
template <typename T>
void spread(std::span<const int16_t> levels, size_t count, T* values, T filler) {
  for (size_t row = levels.size(); row-- > 0;) {
    const bool valid = levels[row] == 1;
    count -= valid;
    values[row] = *(__builtin_unpredictable(valid) ? values + count : &filler);
  }
}

void pack_levels(const int16_t* levels, size_t begin, size_t end, uint64_t* validity) {
  for (size_t word = begin / 64; word < words_for_bits(end); ++word) {
    uint64_t bits = 0;
    for (size_t row = std::max(begin, word * 64); row < std::min(end, (word + 1) * 64); ++row) {
      bits |= uint64_t{levels[row] == 1} << (row % 64);
    }
    validity[word] = bits;
  }
}

template <typename Physical>
class TypedChunkReader final : public ChunkReader {
 public:
  TypedChunkReader(const parquet::ColumnDescriptor& column, const ParquetType& type,
                   std::unique_ptr<parquet::PageReader> pages)
      : type_(type),
        width_(type.type.width()),
        optional_(column.max_definition_level() > 0),
        reader_(std::static_pointer_cast<Reader>(parquet::ColumnReader::Make(
            &column, std::make_unique<WatchedPages>(std::move(pages), page_), budget_pool()))) {}

  size_t seek(uint64_t row) override {
    if (row >= page_.end) {
      reader_->Skip(static_cast<int64_t>(page_.end - row_));
      page_.wanted_row = row;
      if (!reader_->HasNext()) return 0;
      row_ = page_.begin;
    }
    // libparquet's own Skip would look up the codes that it passes.
    constexpr uint64_t kStep = 4096;
    while (row_ < row) {
      const Rows passed{0, std::min(row - row_, kStep)};
      page_.dictionary_coded ? read_codes(passed)
                             : read_stored(passed, room_for<Stored>(stored_, kStep));
    }
    const size_t left = page_.end - row_;
    if (!kHoldsStrings || page_.dictionary_coded) return left;
    // Their text should stay in the cache while they are decoded, checked and used.
    constexpr size_t kCachedBytes = 256 << 10;
    return std::min(left, kCachedBytes / page_.bytes_per_row + 1);
  }

  BatchColumn read(const Rows& rows) override {
    auto* values = room_for<std::byte>(values_, rows.end * width_);
    const size_t count = page_.dictionary_coded ? decode_codes(rows, values)
                                                : decode_values(rows, values + rows.begin * width_);
    if (count == rows.size()) return {values, nullptr};
    if (!type_.claimed.has_nulls)
      throw parquet::ParquetException("it has NULLs, though the file's statistics count none");
    auto* validity = room_for<uint64_t>(validity_, words_for_bits(rows.end));
    pack_levels(levels_.as<int16_t>(), rows.begin, rows.end, validity);
    return {values, validity};
  }

 private:
  using Reader = parquet::TypedColumnReader<Physical>;
  using Stored = Physical::c_type;
  static constexpr bool kHoldsStrings = std::is_same_v<Stored, parquet::ByteArray>;

  // These four return the number of values that are not NULL.
  size_t decode_values(const Rows& rows, void* values) {
    const bool in_place = std::is_arithmetic_v<Stored> && sizeof(Stored) == width_;
    Stored* stored =
        in_place ? static_cast<Stored*>(values) : room_for<Stored>(stored_, rows.size());
    const size_t count = read_stored(rows, stored);
    text_.reset();
    convert(type_, std::span<const Stored>(stored, count), {values, text_});
    if (count == rows.size()) return count;
    with_integer_type(width_, [&]<typename Word>(Word) {
      spread(levels_of(rows), count, static_cast<Bytes<Word>*>(values), {});
    });
    return count;
  }

  size_t decode_codes(const Rows& rows, void* values) {
    const size_t count = read_codes(rows);
    auto* codes = stored_.as<int32_t>();
    uint32_t entries = entries_;
    if (count < rows.size()) {
      // A NULL takes the zeros after the dictionary's entries, and no other row may.
      const std::span present(codes + rows.begin, count);
      if (std::ranges::contains(present, static_cast<int32_t>(entries))) throw_bad_code();
      spread(levels_of(rows), count, present.data(), static_cast<int32_t>(entries++));
    }
    if (rows.wanted.empty()) {
      look_up(std::views::iota(rows.begin, rows.end), codes, dictionary_.data(), entries, width_,
              values);
    } else {
      look_up(rows.wanted, codes, dictionary_.data(), entries, width_, values);
    }
    return count;
  }

  size_t read_stored(const Rows& rows, Stored* stored) {
    if constexpr (kHoldsStrings) page_.bring_into_cache(rows.size());
    const size_t present = read_levels(rows, [&](int64_t wanted, int16_t* levels, int64_t* count) {
      return reader_->ReadBatch(wanted, levels, nullptr, stored, count);
    });
    if constexpr (kHoldsStrings) {
      if (present > 0) page_.read_up_to(stored[present - 1].ptr);
    }
    return present;
  }

  size_t read_codes(const Rows& rows) {
    int32_t* codes = room_for<int32_t>(stored_, rows.end) + rows.begin;
    const Stored* entries = nullptr;
    int32_t size = 0;
    const size_t present = read_levels(rows, [&](int64_t wanted, int16_t* levels, int64_t* count) {
      return reader_->ReadBatchWithDictionary(wanted, levels, nullptr, codes, count, &entries,
                                              &size);
    });
    if (dictionary_.data() == nullptr) {
      entries_ = size;
      dictionary_ = Buffer::zeroed((size_t{entries_} + 1) * width_);
      convert(type_, std::span(entries, size), {dictionary_.data(), dictionary_text_});
    }
    return present;
  }

  // `read_batch` reads the levels with the values, which it counts.
  template <typename ReadBatch>
  size_t read_levels(const Rows& rows, ReadBatch read_batch) {
    int16_t* levels = optional_ ? room_for<int16_t>(levels_, rows.end) + rows.begin : nullptr;
    const auto wanted = static_cast<int64_t>(rows.size());
    int64_t count = 0;
    if (read_batch(wanted, levels, &count) != wanted ||
        (count != wanted && (!optional_ || count != std::ranges::count(levels_of(rows), 1)))) {
      throw parquet::ParquetException("a page ends early");
    }
    row_ += wanted;
    return count;
  }

  std::span<const int16_t> levels_of(const Rows& rows) const {
    return {levels_.as<int16_t>() + rows.begin, rows.size()};
  }

  ParquetType type_;
  int width_;
  bool optional_;
  CurrentPage page_;
  uint64_t row_ = 0;  // The next to be read.
  std::shared_ptr<Reader> reader_;
  Buffer levels_;
  Buffer stored_;
  Buffer values_;
  Buffer validity_;
  Arena text_;
  Buffer dictionary_;  // Converted, and so checked, once.
  uint32_t entries_ = 0;
  Arena dictionary_text_;
};

// A column whose type says that it holds only NULLs.
class NullChunkReader final : public ChunkReader {
 public:
  size_t seek(uint64_t /*row*/) override { return Settings::kMaxMorselRows; }
  BatchColumn read(const Rows& /*rows*/) override { return {zeros_.data(), zeros_.as<uint64_t>()}; }

 private:
  Buffer zeros_ = Buffer::zeroed(Settings::kMaxMorselRows);
};

}  // namespace

std::unique_ptr<ChunkReader> ChunkReader::make(const parquet::ColumnDescriptor& column,
                                               const ParquetType& type,
                                               std::unique_ptr<parquet::PageReader> pages) {
  if (type.type == TypeId::kNull) return std::make_unique<NullChunkReader>();
  return with_physical_type(
      column.physical_type(), [&]<typename Physical>(Physical) -> std::unique_ptr<ChunkReader> {
        return std::make_unique<TypedChunkReader<Physical>>(column, type, std::move(pages));
      });
}

}  // namespace sqlc
