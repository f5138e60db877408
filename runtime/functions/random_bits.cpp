#include "runtime/functions/random_bits.h"

#include <vector>

namespace sqlc {
namespace {

std::mt19937_64& source() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return generator;
}

}  // namespace

uint64_t random_bits() { return source()(); }

RepeatableDraws::RepeatableDraws(std::span<const uint64_t> seed) : outer_(source()) {
  std::vector<uint32_t> halves;  // A seed_seq takes only 32 bits of each number.
  for (const uint64_t word : seed) {
    halves.insert(halves.end(), {static_cast<uint32_t>(word), static_cast<uint32_t>(word >> 32U)});
  }
  std::seed_seq sequence(halves.begin(), halves.end());
  source().seed(sequence);
}

RepeatableDraws::~RepeatableDraws() { source() = outer_; }

}  // namespace sqlc
