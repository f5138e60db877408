#include "runtime/compiled/mapped_code.h"

#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "runtime/base/diagnostic.h"
#include "runtime/base/file.h"
#include "runtime/compiled/features.h"
#include "runtime/execution/row_writer.h"
#include "runtime/execution/states/group_table.h"
#include "runtime/execution/states/late_decoder.h"
#include "runtime/execution/states/result.h"
#include "runtime/execution/support.h"

namespace sqlc {
namespace {

void require_features(const CodeImage& image) {
  std::vector<std::string> missing = image.features;
  for (const ProcessorFeature& feature : processor_features()) {
    if (feature.present) std::erase(missing, feature.name);
  }
  if (missing.empty()) return;
  throw Diagnostic(ErrorKind::kUnsupported, {},
                   "the query was compiled for the processor {}, and this one lacks {}",
                   image.processor, fmt::join(missing, ", "))
      .advise("compile it with --cpu x86-64-v3 or x86-64-v2, or with --cpu x86-64 for any");
}

}  // namespace

const void* address_of_import(std::string_view symbol) {
  using Import = std::pair<std::string_view, const void*>;
#define SQLC_IMPORT(function) Import(#function, reinterpret_cast<const void*>(&(function)))
  static const std::array imports = {
      SQLC_IMPORT(sqlc_add_page),
      SQLC_IMPORT(sqlc_compare_text),
      SQLC_IMPORT(sqlc_demand_columns),
      SQLC_IMPORT(sqlc_flush_result),
      SQLC_IMPORT(sqlc_hash_text),
      SQLC_IMPORT(sqlc_keep_text),
      SQLC_IMPORT(sqlc_list_contains),
      SQLC_IMPORT(sqlc_make_room_for_groups),
      SQLC_IMPORT(sqlc_raise),
      SQLC_IMPORT(sqlc_take_failure),
      SQLC_IMPORT(sqlc_text_prefix),
      // LLVM's back end calls these on its own.
      SQLC_IMPORT(memcmp),
      SQLC_IMPORT(memcpy),
      SQLC_IMPORT(memmove),
      SQLC_IMPORT(memset),
      Import("bcmp", reinterpret_cast<const void*>(&memcmp)),
  };
#undef SQLC_IMPORT
  const auto* found = std::ranges::find(imports, symbol, &Import::first);
  if (found == imports.end()) {
    throw Diagnostic(ErrorKind::kInternal, {}, "compiled code cannot import {}", symbol);
  }
  return found->second;
}

MappedCode::MappedCode(const CodeImage& image) {
  require_features(image);
  const size_t size = image.bytes.size();
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  memory_.reset(static_cast<std::byte*>(pages), [size](std::byte* all) { munmap(all, size); });

  std::memcpy(pages, image.bytes.data(), size);
  for (const auto& [symbol, slot] : image.imports) {
    const void* address = address_of_import(symbol);
    std::memcpy(memory_.get() + slot, &address, sizeof address);
  }
  checked(mprotect(pages, size, PROT_READ | PROT_EXEC), "execute", "the compiled query");
}

GeneratedFunction MappedCode::function_at(uint64_t offset) const {
  return reinterpret_cast<GeneratedFunction>(memory_.get() + offset);
}

}  // namespace sqlc
