#include "runtime/database/record.h"

#include <bit>
#include <cstring>

#include "runtime/base/diagnostic.h"
#include "runtime/database/checksum.h"
#include "runtime/types/type_name.h"

namespace sqlc::database {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr unsigned kMoreBit = 0x80;

template <typename Word>
void append_word(std::string& bytes, Word word) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

template <typename Word>
Word word_at(std::string_view bytes, size_t offset) {
  Word word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

}  // namespace

void throw_damaged(std::string_view path, std::string_view why) {
  throw Diagnostic(ErrorKind::kIo, {}, "'{}' is damaged: {}", path, why);
}

RecordWriter::RecordWriter(std::string_view magic) : bytes_(magic) {
  append_word(bytes_, kFormatVersion);
}

std::string RecordWriter::finish() && {
  append_word(bytes_, checksum(bytes_));
  return std::move(bytes_);
}

void RecordWriter::put_unsigned(UInt128 value) {
  for (; value >= kMoreBit; value >>= 7U) bytes_ += static_cast<char>(value | kMoreBit);
  bytes_ += static_cast<char>(value);
}

void RecordWriter::put(Int128& value) {
  const UInt128 doubled = static_cast<UInt128>(value) << 1U;
  put_unsigned(value < 0 ? ~doubled : doubled);
}

void RecordWriter::put(std::string& text) {
  put_unsigned(text.size());
  bytes_ += text;
}

void RecordWriter::put(Type& type) {
  std::string name = type.name();
  put(name);
}

RecordReader::RecordReader(std::string_view path, std::string_view bytes, std::string_view magic)
    : path_(path) {
  const size_t header = magic.size() + sizeof(uint32_t);
  if (bytes.size() < header + sizeof(uint64_t)) throw_damaged(path, "it is too short");
  if (!bytes.starts_with(magic)) throw_damaged(path, "it does not start as a file of sqlc's does");
  version_ = word_at<uint32_t>(bytes, magic.size());
  if (version_ > kFormatVersion) {
    throw Diagnostic(ErrorKind::kIo, {},
                     "'{}' is of format version {}, which is newer than this sqlc's, {}", path,
                     version_, kFormatVersion)
        .advise("open it with the release that wrote it, or a later one");
  }
  const std::string_view covered = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  if (checksum(covered) != checksum_in(bytes)) throw_damaged(path, "its checksum is wrong");
  rest_ = covered.substr(header);
}

void RecordReader::require(bool makes_sense) const {
  if (!makes_sense) throw_damaged(path_, "its contents make no sense");
}

UInt128 RecordReader::take_unsigned(UInt128 most) {
  UInt128 value = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(!rest_.empty() && shift < 128);
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    value |= UInt128{byte & ~kMoreBit} << shift;
    if ((byte & kMoreBit) == 0) break;
  }
  require(value <= most);
  return value;
}

void RecordReader::take(Int128& value) {
  const UInt128 folded = take_unsigned(~UInt128{0});
  value = static_cast<Int128>((folded & 1U) != 0 ? ~(folded >> 1U) : folded >> 1U);
}

void RecordReader::take(std::string& text) {
  const auto size = static_cast<size_t>(take_unsigned(rest_.size()));
  require(size <= rest_.size());
  text = rest_.substr(0, size);
  rest_.remove_prefix(size);
}

void RecordReader::take(Type& type) {
  std::string name;
  take(name);
  const std::optional<Type> named = type_named(name);
  require(named.has_value());
  type = *named;
}

uint64_t checksum_in(std::string_view record) {
  return word_at<uint64_t>(record, record.size() - sizeof(uint64_t));
}

}  // namespace sqlc::database
