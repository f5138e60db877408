#pragma once

#include <algorithm>
#include <cmath>

// The prices of the cost model, in about nanoseconds on one core.
namespace sqlc::joins {

// For one row.
inline constexpr double kVectorTest = 0.3;
inline constexpr double kDenseRead = 1;
inline constexpr double kSparseRead = 8;
inline constexpr double kOperator = 1;
inline constexpr double kSetCachedBit = 0.5;
inline constexpr double kSetBit = 1.5;
inline constexpr double kStoreRow = 10;
inline constexpr double kStoreColumn = 1.5;
inline constexpr double kTestBit = 0.5;
inline constexpr double kCachedProbe = 2;
inline constexpr double kCacheMiss = 6;
inline constexpr double kWideKey = 3;  // More than one integer.
inline constexpr double kSortRow = 40;
inline constexpr double kSendByte = 1;  // Between nodes.
inline constexpr double kSendColumn = 8 * kSendByte;

// A bitmap may have so many bits, and so many more for each row.
inline constexpr double kSmallBitmapBits = 1 << 16;
inline constexpr double kBitsPerRow = 64;

inline constexpr double kCachedBits = 1 << 21;
inline constexpr double kCachedRows = 32768;
inline constexpr double kUncachedRows = 1048576;

// Every node holds all of a broadcast input, in a form several times as large as its bytes.
inline constexpr double kMostBroadcastBytes = 256 << 20;

// What a random access to a table of that many rows costs beyond a cache hit.
inline double miss_cost(double rows) {
  if (rows <= kCachedRows) return 0;
  return kCacheMiss *
         std::min(1.0, std::log(rows / kCachedRows) / std::log(kUncachedRows / kCachedRows));
}

}  // namespace sqlc::joins
