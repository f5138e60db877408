#include "runtime/execution/states/row_order.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "runtime/execution/row_writer.h"
#include "runtime/execution/stable_sorts.h"
#include "runtime/execution/support.h"

namespace sqlc {
namespace {

constexpr size_t kFewEntries = 8;  // Too few for vector sorting to pay.
// A round takes 7 bytes of a text, and a last byte that says how many there were, or that more
// follow.
constexpr uint64_t kTextBytesPerRound = 7;
constexpr uint64_t kMoreText = kTextBytesPerRound + 1;

// Entries that tie on everything before this place in their keys.
struct Tie {
  std::span<SortEntry> entries;
  size_t part;
  uint64_t text_offset = 0;
};

uint64_t key_of(const std::byte* row, SortPart part, uint64_t text_offset) {
  if (part.kind == SortPart::Kind::kWord) return read_field(row, part.offset);
  const auto text = read_field<Text>(row, part.offset);
  const uint64_t rest = text.size - text_offset;
  const uint64_t key = (sqlc_text_prefix(text.data + text_offset, rest) & ~uint64_t{0xFF}) |
                       std::min(rest, kMoreText);
  return part.kind == SortPart::Kind::kText ? key : ~key;
}

bool text_goes_on(uint64_t key, SortPart part) {
  if (part.kind == SortPart::Kind::kWord) return false;
  return ((part.kind == SortPart::Kind::kText ? key : ~key) & 0xFFU) == kMoreText;
}

// Where the order of entries with this key is decided, unless they are equal.
std::optional<Tie> next_tie(const Tie& tie, std::span<SortEntry> run,
                            std::span<const SortPart> parts) {
  if (text_goes_on(run.front().key, parts[tie.part])) {
    return Tie{run, tie.part, tie.text_offset + kTextBytesPerRound};
  }
  return tie.part + 1 < parts.size() ? std::optional(Tie{run, tie.part + 1}) : std::nullopt;
}

template <typename Visit>
void for_each_run(std::span<SortEntry> entries, Visit visit) {
  for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
    while (end < entries.size() && entries[end].key == entries[begin].key) ++end;
    visit(entries.subspan(begin, end - begin));
  }
}

void load_keys(const Tie& tie, SortPart part) {
  constexpr size_t kAhead = 24;
  const bool is_text = part.kind != SortPart::Kind::kWord;
  for (size_t i = 0; i < tie.entries.size(); ++i) {
    if (is_text && i + kAhead < tie.entries.size()) {
      __builtin_prefetch(read_field<Text>(row_of(tie.entries[i + kAhead]), part.offset).data +
                         tie.text_offset);
    }
    tie.entries[i].key = key_of(row_of(tie.entries[i]), part, tie.text_offset);
  }
}

// Moves past the text that all the entries share, which would take a round for each word of it.
// False if that leaves nothing to sort them by.
bool skip_common_text(Tie& tie, std::span<const SortPart> parts) {
  for (; tie.part < parts.size(); ++tie.part, tie.text_offset = 0) {
    if (parts[tie.part].kind == SortPart::Kind::kWord) return true;
    const auto rest_of = [&](const SortEntry& entry) {
      return read_field<Text>(row_of(entry), parts[tie.part].offset).view().substr(tie.text_offset);
    };
    std::string_view common = rest_of(tie.entries.front());
    bool all_equal = true;
    for (const SortEntry& entry : tie.entries.subspan(1)) {
      const std::string_view rest = rest_of(entry);
      all_equal = all_equal && rest == common;
      if (all_equal || rest.starts_with(common)) continue;
      common = {common.begin(), std::ranges::mismatch(common, rest).in1};
      if (common.size() < kTextBytesPerRound) return true;
    }
    if (!all_equal) {
      tie.text_offset += common.size();
      return true;
    }
  }
  return false;
}

// As one wide integer, an entry sorts by its key and then by its value, which here is its place.
void sort_stably(std::span<SortEntry> entries) {
  const Buffer buffer(entries.size() * sizeof(uint64_t), Residence::kWorking);
  auto* rows = buffer.as<uint64_t>();
  for (size_t i = 0; i < entries.size(); ++i) rows[i] = std::exchange(entries[i].value, i);
  hwy::VQSort(reinterpret_cast<hwy::uint128_t*>(entries.data()), entries.size(),
              hwy::SortAscending());
  for (SortEntry& entry : entries) entry.value = rows[entry.value];
}

void sort_by_key(std::span<SortEntry> entries) {
  if (entries.size() > kFewEntries && StableSorts::are_wanted()) return sort_stably(entries);
  if (entries.size() > kFewEntries)
    return hwy::VQSort(entries.data(), entries.size(), hwy::SortAscending());
  // An entry's place is the number of entries before it, which takes no branches to count.
  std::array<SortEntry, kFewEntries> sorted;
  for (size_t i = 0; i < entries.size(); ++i) {
    size_t place = 0;
    for (size_t j = 0; j < entries.size(); ++j) {
      place += j < i ? entries[j].key <= entries[i].key : entries[j].key < entries[i].key;
    }
    sorted[place] = entries[i];
  }
  std::copy_n(sorted.begin(), entries.size(), entries.begin());
}

// For each wanted key, the place of the first of some ascending keys that is not less, or the last.
template <size_t kCount>
std::array<size_t, kCount> nearest_keys(std::span<const uint64_t> keys,
                                        const std::array<uint64_t, kCount>& wanted) {
  std::array<size_t, kCount> places{};
  for (size_t left = keys.size(); left > 1; left -= left / 2) {
#pragma clang loop unroll(full)
    for (size_t i = 0; i < kCount; ++i) {
      const size_t middle = places[i] + left / 2;
      places[i] = __builtin_unpredictable(keys[middle - 1] < wanted[i]) ? middle : places[i];
    }
  }
  return places;
}

}  // namespace

SortEntry entry_of(const std::byte* row) {
  return {.value = std::bit_cast<uint64_t>(row), .key = read_field(row)};
}

const std::byte* row_of(const SortEntry& entry) {
  return std::bit_cast<const std::byte*>(entry.value);
}

Buffer make_entries(std::span<const Page> pages, size_t row_bytes) {
  Buffer entries(count_rows(pages) * sizeof(SortEntry), Residence::kWorking);
  auto* next = entries.as<SortEntry>();
  for_each_row(pages, row_bytes, [&](const std::byte* row) { *next++ = entry_of(row); });
  return entries;
}

std::span<SortEntry> entries_in(const Buffer& buffer) {
  return {buffer.as<SortEntry>(), buffer.size() / sizeof(SortEntry)};
}

std::strong_ordering compare_rows(const std::byte* a, const std::byte* b,
                                  std::span<const SortPart> parts) {
  for (const auto [offset, kind] : parts) {
    const std::strong_ordering order =
        kind == SortPart::Kind::kWord
            ? read_field(a, offset) <=> read_field(b, offset)
            : read_field<Text>(a, offset).view() <=> read_field<Text>(b, offset).view();
    if (order != 0) return kind == SortPart::Kind::kTextDescending ? 0 <=> order : order;
  }
  return std::strong_ordering::equal;
}

// Sorts by one word at a time, and then each run of ties by the next.
void sort_entries(std::span<SortEntry> entries, std::span<const SortPart> parts) {
  std::vector<Tie> ties = {{entries, 0}};
  while (!ties.empty()) {
    Tie tie = ties.back();
    ties.pop_back();
    if (!skip_common_text(tie, parts)) continue;
    const SortPart part = parts[tie.part];
    if (tie.part > 0) load_keys(tie, part);
    sort_by_key(tie.entries);
    if (part.kind == SortPart::Kind::kWord && tie.part + 1 == parts.size()) continue;

    for_each_run(tie.entries, [&](std::span<SortEntry> run) {
      if (run.size() == 1) return;
      if (const std::optional<Tie> next = next_tie(tie, run, parts)) ties.push_back(*next);
    });
  }
}

Splitters::Splitters(std::span<const SortEntry> sorted, std::span<const SortPart> parts)
    : count_(sorted.size()) {
  std::vector entries(std::from_range, sorted);
  const auto number = [&](const SortEntry* entry) {
    return static_cast<uint32_t>(entry - entries.data());
  };
  std::vector<Tie> ties = {{entries, 0}};
  while (levels_.size() < ties.size()) {
    const Tie tie = ties[levels_.size()];
    Level& level = levels_.emplace_back(parts[tie.part], tie.text_offset);
    load_keys(tie, level.part);
    for_each_run(tie.entries, [&](std::span<SortEntry> run) {
      const std::optional<Tie> next = next_tie(tie, run, parts);
      level.keys.push_back(run.front().key);
      level.runs.push_back({number(run.data()), static_cast<uint32_t>(next ? ties.size() : 0)});
      if (next) ties.push_back(*next);
    });
    level.runs.push_back({number(tie.entries.data() + tie.entries.size()), 0});
  }
}

void Splitters::find_ranges(Page page, size_t row_bytes, uint16_t* ranges) const {
  if (count_ == 0) {
    std::fill_n(ranges, page.count, 0);
    return;
  }
  // Each step of a search waits for the one before, so several searches go in step.
  constexpr size_t kTogether = 8;
  const Level& top = levels_.front();
  for (size_t first = 0; first < page.count; first += kTogether) {
    const auto row = [&](size_t i) {
      return page.rows + std::min(first + i, page.count - 1) * row_bytes;
    };
    std::array<uint64_t, kTogether> keys{};
    for (size_t i = 0; i < kTogether; ++i) keys[i] = key_of(row(i), top.part, 0);
    const std::array runs = nearest_keys(top.keys, keys);
    for (size_t i = 0; i < std::min(kTogether, page.count - first); ++i) {
      ranges[first + i] = range_from(row(i), keys[i], runs[i]);
    }
  }
}

size_t Splitters::range_from(const std::byte* row, uint64_t key, size_t run) const {
  for (const Level* level = levels_.data();;) {
    const uint64_t found = level->keys[run];
    if (found != key) return level->runs[run + (found < key ? 1 : 0)].first;
    if (level->runs[run].level == 0) return level->runs[run + 1].first;
    level = &levels_[level->runs[run].level];
    key = key_of(row, level->part, level->text_offset);
    run = nearest_keys(level->keys, std::array{key}).front();
  }
}

}  // namespace sqlc
