// The digests are written out here because loading a cryptography library would slow every start.

#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/hex.h"
#include "runtime/functions/scalar/murmur3.h"

namespace sqlc::functions {
namespace {

using std::rotl;
using std::rotr;
using std::string_view;

template <typename Word, std::endian Order>
Word in_order(Word word) {
  return Order == std::endian::native ? word : std::byteswap(word);
}

// Pads the message with its length and mixes it into the state, sixteen words at a time.
template <std::endian Order, typename Word, size_t Words>
string_view digest(Call& call, string_view message, std::array<Word, Words> state,
                   const auto& mix) {
  constexpr size_t kBlock = 16 * sizeof(Word);
  const auto absorb = [&](string_view blocks) {
    for (; blocks.size() >= kBlock; blocks.remove_prefix(kBlock)) {
      std::array<Word, 16> block{};
      blocks.copy(reinterpret_cast<char*>(block.data()), kBlock);
      std::ranges::transform(block, block.begin(), in_order<Word, Order>);
      std::ranges::transform(state, mix(state, block), state.begin(), std::plus{});
    }
    return blocks;
  };
  const string_view rest = absorb(message);
  std::array<char, 2 * kBlock> tail{};
  *std::ranges::copy(rest, tail.begin()).out = '\x80';
  const size_t size = rest.size() + 2 * sizeof(Word) < kBlock ? kBlock : 2 * kBlock;
  const auto bits = in_order<uint64_t, Order>(8 * message.size());
  std::memcpy(&tail[size - sizeof bits], &bits, sizeof bits);
  absorb({tail.data(), size});
  std::ranges::transform(state, state.begin(), in_order<Word, Order>);
  return in_hex(call, {reinterpret_cast<const char*>(state.data()), sizeof state}, kSmallHexDigits);
}

using Block32 = std::array<uint32_t, 16>;

std::array<uint32_t, 4> mix_md5(std::array<uint32_t, 4> state, const Block32& block) {
  static const auto kSines = [] {
    std::array<uint32_t, 64> sines{};
    for (int i = 0; i < 64; ++i)
      sines[i] = static_cast<uint32_t>(std::abs(std::sin(i + 1.0)) * 0x1p32);
    return sines;
  }();
  static constexpr std::array kRotations = {7, 12, 17, 22, 5, 9,  14, 20,
                                            4, 11, 16, 23, 6, 10, 15, 21};
#pragma unroll
  for (size_t i = 0; i < 64; ++i) {
    const auto [a, b, c, d] = state;
    const size_t round = i / 16;
    const uint32_t mixed =
        std::array{(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)}[round];
    const uint32_t word = block[std::array{i, 5 * i + 1, 3 * i + 5, 7 * i}[round] % 16];
    state = {d, b + rotl(a + mixed + kSines[i] + word, kRotations[4 * round + i % 4]), b, c};
  }
  return state;
}

std::array<uint32_t, 5> mix_sha1(std::array<uint32_t, 5> state, Block32 w) {
  static constexpr std::array<uint32_t, 4> kRounds = {0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC,
                                                      0xCA62C1D6};
#pragma unroll
  for (size_t i = 0; i < 80; ++i) {
    if (i >= 16)
      w[i % 16] = rotl(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^ w[i % 16], 1);
    const auto [a, b, c, d, e] = state;
    const uint32_t mixed =
        std::array{(b & c) | (~b & d), b ^ c ^ d, (b & c) | (b & d) | (c & d), b ^ c ^ d}[i / 20];
    state = {rotl(a, 5) + mixed + e + kRounds[i / 20] + w[i % 16], a, rotl(b, 30), c, d};
  }
  return state;
}

// SHA-2's constants are the first 64 bits of the fractions of the primes' roots.
std::array<uint64_t, 80> root_fractions(int degree) {
  using Wide = unsigned _BitInt(256);
  const auto is_prime = [](unsigned n) {
    unsigned divisor = 2;
    while (n % divisor != 0) ++divisor;
    return divisor == n;
  };
  std::array<uint64_t, 80> fractions{};
  unsigned prime = 1;
  for (uint64_t& fraction : fractions) {
    while (!is_prime(++prime)) {
    }
    Wide root = 0;
    for (Wide bit = Wide{1} << 69U; bit != 0; bit >>= 1U) {
      const Wide trial = root | bit;
      if (trial * trial * (degree == 3 ? trial : 1) <= Wide{prime} << (64 * degree)) root = trial;
    }
    fraction = static_cast<uint64_t>(root);
  }
  return fractions;
}

template <typename Word>
std::array<Word, 8> mix_sha2(std::array<Word, 8> state, std::array<Word, 16> w) {
  static const auto kRounds = root_fractions(3);
  constexpr bool kWide = sizeof(Word) == 8;
  constexpr auto kR = kWide ? std::array{1, 8, 7, 19, 61, 6, 28, 34, 39, 14, 18, 41}
                            : std::array{7, 18, 3, 17, 19, 10, 2, 13, 22, 6, 11, 25};
  const auto spread = [&](Word x, size_t at) {
    return rotr(x, kR[at]) ^ rotr(x, kR[at + 1]) ^ (x >> kR[at + 2]);
  };
  const auto stir = [&](Word x, size_t at) {
    return rotr(x, kR[at]) ^ rotr(x, kR[at + 1]) ^ rotr(x, kR[at + 2]);
  };
#pragma unroll 16
  for (size_t i = 0; i < (kWide ? 80 : 64); ++i) {
    if (i >= 16)
      w[i % 16] += spread(w[(i - 15) % 16], 0) + w[(i - 7) % 16] + spread(w[(i - 2) % 16], 3);
    const auto [a, b, c, d, e, f, g, h] = state;
    const Word sum = h + stir(e, 9) + ((e & f) ^ (~e & g)) +
                     static_cast<Word>(kRounds[i] >> (kWide ? 0U : 32U)) + w[i % 16];
    state = {sum + stir(a, 6) + ((a & b) ^ (a & c) ^ (b & c)), a, b, c, d + sum, e, f, g};
  }
  return state;
}

template <typename Word>
string_view sha2_digest(Call& call, string_view message, size_t bits) {
  static const auto kSquareRoots = root_fractions(2);
  const bool truncated = bits < 64 * sizeof(Word);
  std::array<Word, 8> state{};
  for (size_t i = 0; i < 8; ++i) {
    state[i] = static_cast<Word>(truncated ? kSquareRoots[8 + i]
                                           : kSquareRoots[i] >> (64 - 8 * sizeof(Word)));
  }
  return digest<std::endian::big>(call, message, state, mix_sha2<Word>).substr(0, bits / 4);
}

string_view md5(Call& call, Binary message) {
  constexpr std::array<uint32_t, 4> kStart = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
  return digest<std::endian::little>(call, message.bytes, kStart, mix_md5);
}

string_view sha1(Call& call, Binary message) {
  constexpr std::array<uint32_t, 5> kStart = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476,
                                              0xC3D2E1F0};
  return digest<std::endian::big>(call, message.bytes, kStart, mix_sha1);
}

std::optional<string_view> sha2(Call& call, Binary message, int32_t bits) {
  if (bits == 0) bits = 256;
  if (bits == 224 || bits == 256) return sha2_digest<uint32_t>(call, message.bytes, bits);
  if (bits == 384 || bits == 512) return sha2_digest<uint64_t>(call, message.bytes, bits);
  return std::nullopt;
}

int64_t crc32(Binary message) {
  // Table n has what a byte adds when n more follow it, so that eight take one step.
  static constexpr auto kTables = [] {
    std::array<std::array<uint32_t, 256>, 8> tables{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t crc = byte;
      for (auto& table : tables) {
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1U ^ (crc & 1U) * 0xEDB88320U;
        table[byte] = crc;
      }
    }
    return tables;
  }();
  uint32_t crc = ~0U;
  string_view rest = message.bytes;
  for (uint64_t word = 0; rest.size() >= sizeof word; rest.remove_prefix(sizeof word)) {
    std::memcpy(&word, rest.data(), sizeof word);
    word = in_order<uint64_t, std::endian::little>(word) ^ std::exchange(crc, 0);
    for (size_t i = 0; i < sizeof word; ++i)
      crc ^= kTables[7 - i][static_cast<uint8_t>(word >> 8 * i)];
  }
  for (const uint8_t byte : rest) crc = crc >> 8U ^ kTables[0][static_cast<uint8_t>(crc ^ byte)];
  return ~crc;
}

uint64_t xxhash64(string_view bytes, uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

// The bytes by which Spark hashes a value. They may lie in `buffer`.
string_view hashed_bytes(Type type, const Scalar& value, std::array<char, 16>& buffer) {
  const auto keep = [&](auto word) {
    std::memcpy(buffer.data(), &word, sizeof word);
    return string_view(buffer.data(), sizeof word);
  };
  if (type.is_text()) return value.text.view();
  if (type.is_real()) {
    const double real = std::isnan(value.real) ? NAN : value.real + 0.0;
    return type == TypeId::kFloat ? keep(static_cast<float>(real)) : keep(real);
  }
  if (type.width() <= 4 && !type.is_decimal()) return keep(static_cast<int32_t>(value.integer));
  if (type.width() <= 8) return keep(static_cast<int64_t>(value.integer));
  // As Java's BigInteger gives them: the fewest bytes that keep the sign, the highest first.
  size_t size = 1;
  while (size < buffer.size() && value.integer >> (8 * size - 1) != value.integer >> 127U) ++size;
  return keep(std::byteswap(value.integer)).substr(buffer.size() - size);
}

template <typename Result, auto Hash>
Result hash_arguments(Call& call, Arguments args) {
  std::make_unsigned_t<Result> hash = 42;
  std::array<char, 16> buffer{};
  for (size_t i = 0; i < args.size(); ++i) {
    if (!args[i].null) hash = Hash(hashed_bytes(call.site->arg_types[i], args[i], buffer), hash);
  }
  return static_cast<Result>(hash);
}

}  // namespace

void add_digest_functions(Registry& functions) {
  static constexpr ScalarFunction kHash =
      scalar_function<hash_arguments<int32_t, murmur3>>("hash", Nulls::kPassIn);
  static constexpr ScalarFunction kXxHash =
      scalar_function<hash_arguments<int64_t, xxhash64>>("xxhash64", Nulls::kPassIn);
  functions.section("Digests");
  functions.add<md5>({"md5"}, "bytes", "The MD5 digest, in hexadecimal.");
  functions.add<sha1>({"sha1", "sha"}, "bytes", "The SHA-1 digest, in hexadecimal.");
  functions.add<sha2>({"sha2"}, "bytes, bits",
                      "The SHA-2 digest of 224, 256, 384 or 512 bits. NULL for another size.");
  functions.add<crc32>({"crc32"}, "bytes", "The CRC-32 checksum.");
  functions.add({"hash"}, "x, ...", "Spark's 32-bit hash of the arguments.",
                [](const Invocation& in) { return in.call(kHash, TypeId::kInt, in.args); });
  functions.add({"xxhash64"}, "x, ...", "Spark's 64-bit hash of the arguments.",
                [](const Invocation& in) { return in.call(kXxHash, TypeId::kBigInt, in.args); });
}

}  // namespace sqlc::functions
