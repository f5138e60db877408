// The digests are written out here because loading a cryptography library would slow every start.

#include "runtime/functions/scalar/digest_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "runtime/base/vector_targets.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/functions/scalar/digest_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sqlc::functions::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::string_view;

// V is a vector of words, with a lane for each message.
template <typename V>
HWY_INLINE V rotl(V x, int bits) {
  return x << bits | x >> (8 * static_cast<int>(sizeof x[0]) - bits);
}

struct Md5 {
  using Word = uint32_t;
  static constexpr std::endian kOrder = std::endian::little;

  static std::array<Word, 4> start(size_t /*bytes*/) {
    return {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
  }

  static std::array<Word, 64> sines() {
    std::array<Word, 64> all{};
    for (int i = 0; i < 64; ++i) all[i] = static_cast<Word>(std::abs(std::sin(i + 1.0)) * 0x1p32);
    return all;
  }

  template <typename V>
  HWY_INLINE static void mix(std::array<V, 4>& state, std::array<V, 16>& block) {
    static const auto kSines = sines();
    static constexpr std::array kRotations = {7, 12, 17, 22, 5, 9,  14, 20,
                                              4, 11, 16, 23, 6, 10, 15, 21};
#pragma unroll
    for (size_t i = 0; i < 64; ++i) {
      const auto [a, b, c, d] = state;
      const size_t round = i / 16;
      // The second has no bit on both sides. As a sum, less of it waits for b.
      const V mixed =
          std::array{(b & c) | (~b & d), (~d & c) + (d & b), b ^ c ^ d, c ^ (b | ~d)}[round];
      const V word = block[std::array{i, 5 * i + 1, 3 * i + 5, 7 * i}[round] % 16];
      state = {d, b + rotl(a + kSines[i] + word + mixed, kRotations[4 * round + i % 4]), b, c};
    }
  }
};

struct Sha1 {
  using Word = uint32_t;
  static constexpr std::endian kOrder = std::endian::big;

  static std::array<Word, 5> start(size_t /*bytes*/) {
    return {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
  }

  template <typename V>
  HWY_INLINE static void mix(std::array<V, 5>& state, std::array<V, 16>& w) {
    static constexpr std::array<Word, 4> kRounds = {0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6};
#pragma unroll
    for (size_t i = 0; i < 80; ++i) {
      if (i >= 16)
        w[i % 16] = rotl(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^ w[i % 16], 1);
      const auto [a, b, c, d, e] = state;
      const V mixed =
          std::array{(b & c) | (~b & d), b ^ c ^ d, (b & c) | (b & d) | (c & d), b ^ c ^ d}[i / 20];
      state = {rotl(a, 5) + mixed + e + kRounds[i / 20] + w[i % 16], a, rotl(b, 30), c, d};
    }
  }
};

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

template <typename WordType>
struct Sha2 {
  using Word = WordType;
  static constexpr std::endian kOrder = std::endian::big;
  static constexpr int kBits = 8 * sizeof(Word);

  static std::array<Word, 8> start(size_t bytes) {
    static const auto kSquareRoots = root_fractions(2);
    std::array<Word, 8> state{};
    for (size_t i = 0; i < 8; ++i) {
      state[i] = static_cast<Word>(bytes < sizeof state ? kSquareRoots[8 + i]
                                                        : kSquareRoots[i] >> (64 - kBits));
    }
    return state;
  }

  template <typename V>
  HWY_INLINE static void mix(std::array<V, 8>& state, std::array<V, 16>& w) {
    static const auto kRounds = root_fractions(3);
    static constexpr auto kR = kBits == 64 ? std::array{1, 8, 7, 19, 61, 6, 28, 34, 39, 14, 18, 41}
                                           : std::array{7, 18, 3, 17, 19, 10, 2, 13, 22, 6, 11, 25};
    const auto spread = [](V x, size_t at) HWY_ATTR {
      return rotl(x, kBits - kR[at]) ^ rotl(x, kBits - kR[at + 1]) ^ (x >> kR[at + 2]);
    };
    const auto stir = [](V x, size_t at) HWY_ATTR {
      return rotl(x, kBits - kR[at]) ^ rotl(x, kBits - kR[at + 1]) ^ rotl(x, kBits - kR[at + 2]);
    };
    for (size_t done = 0; done < (kBits == 64 ? 80 : 64); done += 16) {
#pragma unroll
      for (size_t i = 0; i < 16; ++i) {
        if (done > 0)
          w[i] += spread(w[(i + 1) % 16], 0) + w[(i + 9) % 16] + spread(w[(i + 14) % 16], 3);
        const auto [a, b, c, d, e, f, g, h] = state;
        const V sum = h + stir(e, 9) + ((e & f) ^ (~e & g)) +
                      static_cast<Word>(kRounds[done + i] >> (64 - kBits)) + w[i];
        state = {sum + stir(a, 6) + ((a & b) ^ (a & c) ^ (b & c)), a, b, c, d + sum, e, f, g};
      }
    }
  }
};

template <typename Algorithm, size_t Lanes>
struct Hasher {
  using Word = Algorithm::Word;
  using V [[gnu::vector_size(Lanes * sizeof(Word))]] = Word;
  using Block = std::array<Word, 16>;

  template <typename T>
  static T in_order(T word) {
    return Algorithm::kOrder == std::endian::native ? word : std::byteswap(word);
  }

  // A message is followed by a set bit, zeros, and two words for its length.
  static size_t last_block(string_view message) {
    return (message.size() + 2 * sizeof(Word)) / sizeof(Block);
  }

  static void read_block(string_view message, size_t number, Block& block) {
    const hn::CappedTag<uint8_t, 64> d;
    auto* bytes = reinterpret_cast<uint8_t*>(block.data());
    const size_t begin = number * sizeof block;
    for (size_t at = 0; at < sizeof block; at += hn::Lanes(d)) {
      const string_view rest = message.substr(std::min(begin + at, message.size()));
      hn::StoreU(hn::LoadN(d, reinterpret_cast<const uint8_t*>(rest.data()), rest.size()), d,
                 bytes + at);
    }
    if (message.size() - begin < sizeof block) bytes[message.size() - begin] = 0x80;
    const auto bits = in_order<uint64_t>(8 * message.size());
    if (number == last_block(message))
      std::memcpy(bytes + sizeof block - sizeof bits, &bits, sizeof bits);
  }

  // Of at most `Lanes` messages. A lane whose message has ended goes on with nothing of use.
  static void hash(std::span<const string_view> messages, size_t bytes, char* out) {
    auto words = Algorithm::start(bytes);
    std::array<V, std::tuple_size_v<decltype(words)>> state{};
    for (size_t i = 0; i < state.size(); ++i) state[i] += words[i];
    const size_t last = last_block(std::ranges::max(messages, {}, &string_view::size));
    std::array<Block, Lanes> blocks{};
    for (size_t number = 0; number <= last; ++number) {
      for (size_t lane = 0; lane < messages.size(); ++lane)
        read_block(messages[lane], number, blocks[lane]);
      std::array<V, 16> block{};
      for (size_t i = 0; i < block.size(); ++i) {
#pragma unroll
        for (size_t lane = 0; lane < Lanes; ++lane) block[i][lane] = in_order(blocks[lane][i]);
      }
      auto mixed = state;
      Algorithm::mix(mixed, block);
      for (size_t i = 0; i < state.size(); ++i) state[i] += mixed[i];
      for (size_t lane = 0; lane < messages.size(); ++lane) {
        if (number != last_block(messages[lane])) continue;
        for (size_t i = 0; i < bytes / sizeof(Word); ++i) {
          const auto word = in_order<Word>(state[i][lane]);
          std::memcpy(out + lane * bytes + i * sizeof word, &word, sizeof word);
        }
      }
    }
  }
};

template <typename Algorithm>
void hash_all(std::span<const string_view> messages, size_t bytes, char* out) {
  constexpr size_t kLanes = hn::MaxLanes(hn::CappedTag<typename Algorithm::Word, 16>());
  if (messages.size() == 1) return Hasher<Algorithm, 1>::hash(messages, bytes, out);
  for (size_t first = 0; first < messages.size(); first += kLanes) {
    Hasher<Algorithm, kLanes>::hash(
        messages.subspan(first, std::min(kLanes, messages.size() - first)), bytes,
        out + first * bytes);
  }
}

void digests(Digest digest, std::span<const string_view> messages, char* out) {
  const size_t bytes = std::to_underlying(digest) / 8;
  if (digest == Digest::kMd5) return hash_all<Md5>(messages, bytes, out);
  if (digest == Digest::kSha1) return hash_all<Sha1>(messages, bytes, out);
  if (digest <= Digest::kSha256) return hash_all<Sha2<uint32_t>>(messages, bytes, out);
  hash_all<Sha2<uint64_t>>(messages, bytes, out);
}

}  // namespace
}  // namespace sqlc::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sqlc::functions {

HWY_EXPORT(digests);

void compute_digests(Digest digest, std::span<const std::string_view> messages, char* out) {
  HWY_DYNAMIC_DISPATCH(digests)(digest, messages, out);
}

}  // namespace sqlc::functions
#endif
