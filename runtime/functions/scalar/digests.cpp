#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <ranges>
#include <vector>

#include "runtime/expression/evaluator.h"
#include "runtime/functions/registry.h"
#include "runtime/functions/scalar/digest_kernels.h"
#include "runtime/functions/scalar/hex.h"
#include "runtime/functions/scalar/murmur3.h"

namespace sqlc::functions {
namespace {

using std::string_view;

constexpr size_t bytes_of(Digest digest) { return std::to_underlying(digest) / 8; }

template <Digest Kind>
string_view digest(Call& call, Binary message) {
  std::array<char, bytes_of(Kind)> bytes{};
  compute_digests(Kind, {&message.bytes, 1}, bytes.data());
  return in_hex(call, string_view(bytes), kSmallHexDigits);
}

template <Digest Kind>
struct DigestBatch {
  static bool body(Call& call, Scalar* values, uint64_t count) noexcept {
    static_cast<void>(&kNamed);
    try {
      auto present =
          std::span(values, count) | std::views::filter([](const Scalar& x) { return !x.null; });
      std::vector<string_view> messages;
      messages.reserve(count);
      for (const Scalar& value : present) messages.push_back(value.text.view());
      const std::span<char> bytes = allocate_text(call, messages.size() * bytes_of(Kind));
      compute_digests(Kind, messages, bytes.data());
      string_view digits = in_hex(call, string_view(bytes), kSmallHexDigits);
      for (Scalar& value : present) {
        value.text = Text::of(digits.substr(0, 2 * bytes_of(Kind)));
        digits.remove_prefix(value.text.size);
      }
      return true;
    } catch (...) {
      keep_exception(call);
      return false;
    }
  }
  static inline const NamedBody kNamed{typeid(DigestBatch), BatchBody{body}};
};

// Further arguments are constants that have chosen the kind.
template <Digest Kind>
ExprPtr bind_digest(const Invocation& in) {
  static constexpr ScalarFunction kDigest = [] {
    ScalarFunction function = scalar_function<digest<Kind>>(Kind == Digest::kMd5    ? "md5"
                                                            : Kind == Digest::kSha1 ? "sha1"
                                                                                    : "sha2");
    function.batch = DigestBatch<Kind>::body;
    return function;
  }();
  std::vector<ExprPtr> args = in.args;
  args[0] = in.arg(0, TypeId::kBinary);
  return in.call(kDigest, TypeId::kString, std::move(args));
}

// Calls the instance of `use` for the SHA-2 digest of that size, if there is one.
template <typename Result>
std::optional<Result> with_sha2(Int128 bits, const auto& use) {
  if (bits == 224) return use.template operator()<Digest::kSha224>();
  if (bits == 256 || bits == 0) return use.template operator()<Digest::kSha256>();
  if (bits == 384) return use.template operator()<Digest::kSha384>();
  if (bits == 512) return use.template operator()<Digest::kSha512>();
  return std::nullopt;
}

std::optional<string_view> sha2(Call& call, Binary message, int32_t bits) {
  return with_sha2<string_view>(bits, [&]<Digest Kind> { return digest<Kind>(call, message); });
}

ExprPtr bind_sha2(const Invocation& in) {
  static constexpr Overload kOfAnySize = Overload::of<sha2>("sha2");
  const ExprPtr bits = folded(in.arg(1, TypeId::kInt));
  const Invocation sized{in.name, {in.args[0], bits}, in.span};
  const bool is_known = bits->is_literal() && !bits->value().is_null();
  return with_sha2<ExprPtr>(is_known ? bits->value().as_integer() : -1,
                            [&]<Digest Kind> { return bind_digest<Kind>(sized); })
      .value_or(in.call(kOfAnySize, sized.args));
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
    word ^= std::exchange(crc, 0);
    for (size_t i = 0; i < sizeof word; ++i)
      crc ^= kTables[7 - i][static_cast<uint8_t>(word >> 8 * i)];
  }
  for (const uint8_t byte : rest) crc = crc >> 8U ^ kTables[0][static_cast<uint8_t>(crc ^ byte)];
  return ~crc;
}

[[gnu::flatten, gnu::always_inline]] inline uint64_t xxhash64(string_view bytes, uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

// Hashes the bytes that Spark takes for a value.
template <auto Hash, typename Seed>
Seed hash_value(Type type, const Scalar& value, Seed seed) {
  const auto of_word = [&] [[gnu::flatten]] (auto word, size_t skipped = 0) {
    return Hash(string_view(reinterpret_cast<const char*>(&word), sizeof word).substr(skipped),
                seed);
  };
  if (type == TypeId::kBigInt) return of_word(static_cast<int64_t>(value.integer));
  if (type.is_text()) return Hash(value.text.view(), seed);
  if (type.is_real()) {
    const double real = std::isnan(value.real) ? NAN : value.real + 0.0;
    return type == TypeId::kFloat ? of_word(static_cast<float>(real)) : of_word(real);
  }
  if (type.width() <= 4 && !type.is_decimal()) return of_word(static_cast<int32_t>(value.integer));
  if (type.width() <= 8) return of_word(static_cast<int64_t>(value.integer));
  // As Java's BigInteger gives them: the fewest bytes that keep the sign, the highest first.
  size_t size = 1;
  while (size < sizeof(Int128) && value.integer >> (8 * size - 1) != value.integer >> 127U) ++size;
  return of_word(std::byteswap(value.integer), sizeof(Int128) - size);
}

template <typename Result, auto Hash>
Result hash_arguments(Call& call, Arguments args) {
  std::make_unsigned_t<Result> hash = 42;

  for (size_t i = 0; i < args.size(); ++i) {
    if (!args[i].null) hash = hash_value<Hash>(call.site->arg_types[i], args[i], hash);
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
  functions.add({"md5"}, "bytes", "The MD5 digest, in hexadecimal.", bind_digest<Digest::kMd5>);
  functions.add({"sha1", "sha"}, "bytes", "The SHA-1 digest, in hexadecimal.",
                bind_digest<Digest::kSha1>);
  functions.add({"sha2"}, "bytes, bits",
                "The SHA-2 digest of 224, 256, 384 or 512 bits. NULL for another size.", bind_sha2);
  functions.add<crc32>({"crc32"}, "bytes", "The CRC-32 checksum.");
  functions.add({"hash"}, "x, ...", "Spark's 32-bit hash of the arguments.",
                [](const Invocation& in) { return in.call(kHash, TypeId::kInt, in.args); });
  functions.add({"xxhash64"}, "x, ...", "Spark's 64-bit hash of the arguments.",
                [](const Invocation& in) { return in.call(kXxHash, TypeId::kBigInt, in.args); });
}

}  // namespace sqlc::functions
