#include "runtime/io/snappy.h"

#include <arrow/util/compression.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>
#include <vector>

#include "tests/seeded.h"

namespace sqlc {
namespace {

using Bytes = std::vector<uint8_t>;

// Noise, and repeats of every distance and length, which may overlap themselves.
Bytes random_bytes(std::mt19937& random) {
  Bytes bytes;
  const unsigned length_bits = 1 + random() % 9;
  for (const size_t size = random() % (2U << (random() % 17)); bytes.size() < size;) {
    const size_t distance =
        bytes.empty() || random() % 3 == 0
            ? 0
            : 1 + random() % std::min<size_t>(bytes.size(), 2U << (random() % 16));
    for (size_t length = 1 + random() % (2U << (random() % length_bits)); length > 0; --length) {
      bytes.push_back(distance == 0 ? random() : bytes[bytes.size() - distance]);
    }
  }
  return bytes;
}

// A plain page of rising integers, whose copies mostly come from just before them.
Bytes random_keys(std::mt19937& random) {
  Bytes bytes;
  const size_t width = 1 + random() % 8;
  const uint32_t repeats = 1 + random() % 8;
  const uint32_t step = 1U << (random() % 20);
  for (uint64_t key = 0, left = random() % 20000; left > 0; --left) {
    if (random() % repeats == 0) key += 1 + random() % step;
    for (size_t byte = 0; byte < width; ++byte) bytes.push_back(key >> (8 * byte));
  }
  return bytes;
}

TEST(Snappy, AgreesWithTheReferenceOnWholeAndDamagedBlocks) {
  const auto reference = arrow::util::Codec::Create(arrow::Compression::SNAPPY).ValueOrDie();
  std::mt19937 random = seeded<std::mt19937>(7);
  for (int round = 0; round < 1200; ++round) {
    hwy::SetSupportedTargetsForTest(round % 3 == 0 ? HWY_STATIC_TARGET : 0);
    const Bytes original = round % 2 == 0 ? random_bytes(random) : random_keys(random);
    Bytes block(reference->MaxCompressedLen(std::ssize(original), original.data()));
    block.resize(
        reference->Compress(std::ssize(original), original.data(), std::ssize(block), block.data())
            .ValueOrDie());
    ASSERT_EQ(snappy_length(block), original.size());
    Bytes decoded(original.size());
    ASSERT_TRUE(decode_snappy(block, decoded));
    ASSERT_EQ(decoded, original);

    block[random() % block.size()] = random();
    Bytes expected(original.size());
    const auto size = reference->Decompress(std::ssize(block), block.data(), std::ssize(expected),
                                            expected.data());
    const bool valid = size.ok() && *size == std::ssize(expected);
    ASSERT_EQ(decode_snappy(block, decoded), valid);
    ASSERT_TRUE(!valid || decoded == expected);
  }
}

TEST(Snappy, RefusesALengthThatTheBlockCannotFill) {
  EXPECT_EQ(snappy_length(Bytes{0xFF, 0xFF, 0xFF, 0xFF, 0x07, 0x00}), std::nullopt);
}

}  // namespace
}  // namespace sqlc
