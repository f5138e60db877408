#include "runtime/io/text_list.h"

#include <vector>

namespace sqlc {
namespace {

constexpr size_t kMostTexts = 16384;
constexpr uint64_t kRowsPerValue = 32;
constexpr uint64_t kValuesPerRead = 128;  // Reading a page takes as long as listing these.

}  // namespace

bool TextList::admits(uint64_t rows, uint64_t values) {
  values_left_ += rows / kRowsPerValue;
  if (values + kValuesPerRead > values_left_ || texts_.size() > kMostTexts) return false;
  values_left_ -= values + kValuesPerRead;
  return true;
}

std::shared_ptr<const StringHeap> TextList::dictionary(Type type) const {
  if (texts_.empty() || texts_.size() > kMostTexts) return nullptr;
  std::vector<Scalar> values;
  values.reserve(texts_.size());
  for (const std::string& text : texts_) values.push_back(Scalar::of_text(text));
  return Column::of(type, values)->strings;
}

}  // namespace sqlc
