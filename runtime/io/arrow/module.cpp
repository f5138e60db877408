#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>

#include "runtime/base/installation.h"
#include "runtime/io/arrow/formats.h"
#include "runtime/io/arrow/support.h"

namespace sqlc {
namespace {

class Module final : public ArrowModule {
 public:
  DataFiles read_parquet(std::span<const ListedFile> files, const FileOptions& options,
                         Activity& activity) const override {
    const Activity::Scope scope(activity);
    return open_parquet(files, options);
  }

  std::unique_ptr<ByteSource> decode(const ListedFile& file,
                                     const std::optional<std::string>& encoding) const override {
    return decode_file(file, encoding);
  }

  std::unique_ptr<BlockWriter> write_parquet(const Schema& schema, const ParquetSettings& settings,
                                             ByteSink sink) const override {
    return make_parquet_writer(schema, settings, std::move(sink));
  }

  std::string compress(const std::string& name, std::string_view bytes) const override {
    using arrow::util::Codec;
    const arrow::Compression::type type = value_or_throw(Codec::GetCompressionType(name), name);
    const auto codec = value_or_throw(Codec::Create(type, compression_level(type)), name);
    const auto packed =
        value_or_throw(arrow::io::BufferOutputStream::Create(0, budget_pool()), name);
    const auto stream = value_or_throw(
        arrow::io::CompressedOutputStream::Make(codec.get(), packed, budget_pool()), name);
    check(stream->Write(bytes), name);
    check(stream->Close(), name);
    return value_or_throw(packed->Finish(), name)->ToString();
  }
};

}  // namespace

const ArrowModule* sqlc_start_arrow_module(const char* host_version, memory_budget::Shared budget) {
  if (version() != host_version) return nullptr;
  memory_budget::join(budget);
  static const Module module;
  return &module;
}

}  // namespace sqlc
