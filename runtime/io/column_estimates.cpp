#include "runtime/io/column_estimates.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "runtime/types/hash.h"

namespace sqlc {
namespace {

constexpr size_t kSampleRows = 1024;

// The number of equally frequent values of which `draws` of `population` rows would show `seen`.
double solve_distinct(double seen, double draws, double population) {
  if (draws >= population || draws == 0) return seen;
  double low = seen;
  double high = population;
  while (high > low * 1.001) {
    const double distinct = std::sqrt(low * high);
    const double expected =
        -distinct * std::expm1(population / distinct * std::log1p(-draws / population));
    (expected < seen ? low : high) = distinct;
  }
  return low;
}

}  // namespace

uint64_t fingerprint(Type type, const Scalar& value) {
  if (type.is_text()) return std::hash<std::string_view>{}(value.text.view());
  return type.is_real() ? std::bit_cast<uint64_t>(value.real)
                        : static_cast<uint64_t>(value.integer);
}

double extrapolate_distinct(const OwnedColumn& values, uint64_t table_rows) {
  constexpr uint32_t kFrequent = 16;
  // Neighbouring rows are not independent. So a run of one value counts as one draw, and so do its
  // repeats soon after, as of a session among others. A common value is still frequent.
  const size_t nearby_rows = values.rows() / (2 * size_t{kFrequent});
  struct Draws {
    uint32_t count = 0;
    size_t next_independent_row = 0;
  };
  absl::flat_hash_map<uint64_t, Draws> seen;
  std::optional<uint64_t> previous;
  for (size_t row = 0; row < values.rows(); ++row) {
    const Scalar value = values.at(row);
    if (value.null) continue;
    const uint64_t key = fingerprint(values.type(), value);
    if (std::exchange(previous, key) == key) continue;
    Draws& of_key = seen[key];
    if (row >= of_key.next_independent_row) of_key = {of_key.count + 1, row + nearby_rows};
  }
  if (seen.size() <= 1) return static_cast<double>(seen.size());

  // Frequent values would hide how many rare ones there are.
  double frequent = 0;
  double rare = 0;
  double draws = 0;
  for (const auto& [key, of_key] : seen) {
    ++(of_key.count >= kFrequent ? frequent : rare);
    if (of_key.count < kFrequent) draws += of_key.count;
  }
  const double scale = static_cast<double>(table_rows) / static_cast<double>(values.rows());
  return frequent + solve_distinct(rare, draws, draws * scale);
}

ColumnEstimates::ColumnEstimates(const OwnedColumn& values, double distinct) : distinct_(distinct) {
  const size_t count = std::min(values.rows(), kSampleRows);
  for (size_t index = 0; index < count; ++index) {
    // A random row of each stride, because data is often periodic.
    const size_t begin = index * values.rows() / count;
    const size_t end = (index + 1) * values.rows() / count;
    Scalar value = values.at(begin + ((hash_word(index) >> 32U) % (end - begin)));
    if (!value.null && values.type().is_text())
      value.text = Text::of(text_.copy(value.text.view()));
    sample_.push_back(value);
  }
}

}  // namespace sqlc
