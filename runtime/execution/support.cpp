#include "runtime/execution/support.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

#include "runtime/base/diagnostic.h"
#include "runtime/types/partition_hash.h"

namespace sqlc {
namespace {

uint64_t first_slot(Storage storage, const Scalar& value, uint64_t slots) {
  const uint64_t high =
      storage == Storage::kInteger ? static_cast<uint64_t>(value.integer >> 64U) : 0;
  return (hash_word(key_word(storage, value) + high * kHashMultiplier) >> 32U) & (slots - 1);
}

}  // namespace

bool sqlc_raise(Worker* worker, const PossibleError* error) noexcept {
  return worker->attempt(
      [&] { throw Diagnostic(ErrorKind::kRuntime, error->span, "{}", error->message); });
}

bool sqlc_take_failure(Worker* worker, Call* call) noexcept {
  worker->failure = std::exchange(call->failure, nullptr);
  return worker->failure != nullptr;
}

const char* sqlc_keep_text(Worker* worker, const char* data, uint64_t size) noexcept {
  const char* copy = nullptr;
  worker->attempt([&] { copy = worker->keep({data, size}, worker->partition); });
  return copy;
}

uint64_t sqlc_hash_text(const char* data, uint64_t size) noexcept { return hash_text(data, size); }

int64_t sqlc_compare_text(const char* a, uint64_t a_size, const char* b, uint64_t b_size) noexcept {
  if (std::min(a_size, b_size) >= sizeof(uint64_t)) {
    const uint64_t a_prefix = sqlc_text_prefix(a, a_size);
    const uint64_t b_prefix = sqlc_text_prefix(b, b_size);
    if (a_prefix != b_prefix) return a_prefix < b_prefix ? -1 : 1;
  }
  return std::string_view(a, a_size).compare({b, b_size});
}

uint64_t sqlc_text_prefix(const char* data, uint64_t size) noexcept {
  uint64_t word = 0;
  if (size >= sizeof word) {
    std::memcpy(&word, data, sizeof word);
    return std::byteswap(word);
  }
  for (uint64_t i = 0; i < size; ++i)
    word |= uint64_t{static_cast<uint8_t>(data[i])} << (56 - 8 * i);
  return word;
}

bool sqlc_list_contains(const InList* list, const uint32_t* index, uint64_t slots,
                        const Scalar* value) noexcept {
  const Storage storage = list->values.front().type().storage();
  for (uint64_t slot = first_slot(storage, *value, slots); index[slot] != 0;
       slot = (slot + 1) & (slots - 1)) {
    if (compare(storage, list->values[index[slot] - 1].scalar(), *value) == 0) return true;
  }
  return false;
}

std::vector<uint32_t> index_list(const InList& list) {
  // Mostly empty, so that a value which is not listed seldom needs a comparison.
  constexpr size_t kSlotsPerValue = 8;
  std::vector<uint32_t> index(std::bit_ceil(kSlotsPerValue * list.values.size()));
  for (uint32_t place = 0; const Value& value : list.values) {
    uint64_t slot = first_slot(value.type().storage(), value.scalar(), index.size());
    while (index[slot] != 0) slot = (slot + 1) & (index.size() - 1);
    index[slot] = ++place;
  }
  return index;
}

}  // namespace sqlc
