#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/transform.h>
#include <arrow/util/compression.h>
#include <iconv.h>

#include <cerrno>

#include "runtime/io/arrow/formats.h"
#include "runtime/io/arrow/support.h"

namespace sqlc {
namespace {

arrow::io::TransformInputStream::TransformFunc transcoder(const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    throw Diagnostic(ErrorKind::kBind, {}, "there is no encoding named '{}'", encoding);
  }
  return [state = std::shared_ptr<void>(opened, iconv_close), encoding,
          pending = std::string()](const std::shared_ptr<arrow::Buffer>& bytes) mutable
             -> arrow::Result<std::shared_ptr<arrow::Buffer>> {
    constexpr size_t kMostGrowth = 4;
    pending += std::string_view(*bytes);
    std::string text(pending.size() * kMostGrowth, '\0');
    char* in = pending.data();
    char* out = text.data();
    size_t in_left = pending.size();
    size_t out_left = text.size();
    const bool stopped = iconv(state.get(), &in, &in_left, &out, &out_left) == SIZE_MAX;
    // A character that is cut short waits for the next bytes.
    if (stopped && (errno != EINVAL || bytes->size() == 0)) {
      return arrow::Status::Invalid("the text is not valid ", encoding);
    }
    pending.erase(0, pending.size() - in_left);
    text.resize(text.size() - out_left);
    return arrow::Buffer::FromString(std::move(text));
  };
}

class DecodedFile final : public ByteSource {
 public:
  DecodedFile(const ListedFile& file, const std::optional<std::string>& encoding)
      : file_(file), source_(open_listed(file)), input_(source_) {
    using arrow::util::Codec;
    const auto compression =
        value_or_throw(Codec::GetCompressionType(compression_of(file.path)), file.path);
    codec_ = value_or_throw(Codec::Create(compression), file.path);
    if (codec_ != nullptr) {
      input_ = value_or_throw(
          arrow::io::CompressedInputStream::Make(codec_.get(), input_, budget_pool()), file.path);
    }
    if (encoding) {
      input_ = std::make_shared<arrow::io::TransformInputStream>(input_, transcoder(*encoding));
    }
  }

  size_t read(std::span<char> room) override {
    const int64_t bytes = value_or_throw(input_->Read(std::ssize(room), room.data()), file_.path);
    file_.check_unchanged(source_->file_descriptor());
    return bytes;
  }

  uint64_t position() const override { return value_or_throw(source_->Tell(), file_.path); }

 private:
  const ListedFile& file_;
  std::shared_ptr<arrow::io::ReadableFile> source_;
  std::shared_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> input_;
};

}  // namespace

std::unique_ptr<ByteSource> decode_file(const ListedFile& file,
                                        const std::optional<std::string>& encoding) {
  return std::make_unique<DecodedFile>(file, encoding);
}

}  // namespace sqlc
