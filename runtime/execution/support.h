#pragma once

#include <cstdint>
#include <vector>

#include "runtime/execution/program.h"
#include "runtime/execution/worker.h"
#include "runtime/expression/call.h"
#include "runtime/expression/expr.h"

// What generated expressions call.
namespace sqlc {

extern "C" {

// Records the error as the worker's failure, and so answers false.
bool sqlc_raise(Worker* worker, const PossibleError* error) noexcept;
// After a body has returned false: whether that ends the query, rather than giving NULL.
bool sqlc_take_failure(Worker* worker, Call* call) noexcept;

// Copies text to where it outlasts its morsel. Null if memory has run out.
const char* sqlc_keep_text(Worker* worker, const char* data, uint64_t size) noexcept;
uint64_t sqlc_hash_text(const char* data, uint64_t size) noexcept;
int64_t sqlc_compare_text(const char* a, uint64_t a_size, const char* b, uint64_t b_size) noexcept;
// The first 8 bytes as a word that orders as they do.
uint64_t sqlc_text_prefix(const char* data, uint64_t size) noexcept;

// `index` is what index_list has made.
bool sqlc_list_contains(const InList* list, const uint32_t* index, uint64_t slots,
                        const Scalar* value) noexcept;
}

// A hash table of the values' places in the list, from 1. Its size is a power of two.
std::vector<uint32_t> index_list(const InList& list);

}  // namespace sqlc
