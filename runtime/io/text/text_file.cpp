#include "runtime/io/text/text_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <ranges>

#include "runtime/io/arrow_module.h"
#include "runtime/io/text/stored_text.h"
#include "runtime/scheduler/activity.h"

namespace sqlc {
namespace {

constexpr size_t kExcerptBytes = size_t{1} << 20U;
constexpr size_t kLeastExcerptBytes = size_t{16} << 10U;
constexpr size_t kMostExcerptPieces = 16;

// Less text than this is read sooner than a thread starts.
constexpr uint64_t kSmallBytes = uint64_t{1} << 20U;

// The rows of several parts as one, which are asked for only by the worker that reads it.
class DeferredPart final : public FilePart {
 public:
  explicit DeferredPart(FileParts parts) : parts_(std::move(parts)) {}

  std::optional<Batch> next(size_t max_rows) override {
    if (part_ == nullptr) part_ = parts_();
    for (; part_ != nullptr; part_ = parts_()) {
      if (const std::optional<Batch> batch = part_->next(max_rows)) return batch;
    }
    return std::nullopt;
  }

 private:
  FileParts parts_;
  std::unique_ptr<FilePart> part_;
};

FileParts only(FileParts make) {
  return [make = std::move(make)]() mutable {
    return make ? std::exchange(make, nullptr)() : nullptr;
  };
}

}  // namespace

TextFile::TextFile(ListedFile listed, std::optional<std::string> encoding, size_t files)
    : listed_(std::move(listed)),
      encoding_(std::move(encoding)),
      excerpt_bytes_(std::max(kExcerptBytes / files, kLeastExcerptBytes)) {}

TextBlockReader TextFile::open() const {
  if (!needs_decoding()) return {path(), std::make_unique<StoredText>(listed_)};
  return {path(), ArrowModule::get().decode(listed_, encoding_)};
}

void TextFile::examine_rows(TextBlockReader& reader, size_t skipped_bytes, WorkerPool& pool,
                            const Examine& examine) {
  reader.skip(skipped_bytes_ = skipped_bytes);
  Activity& activity = Activity::current();
  std::mutex mutex;
  std::pair<uint64_t, std::exception_ptr> failure;  // With its block's offset.
  uint64_t reported = 0;
  pool.on_each_worker([&](uint32_t worker) {
    std::unique_lock lock(mutex);
    while (!failure.second) {
      activity.check_cancelled();
      uint64_t offset = UINT64_MAX;
      try {
        const std::optional<TextBlock> block = reader.next(*this);
        if (!block) return;
        offset = block->offset;
        extents_.emplace_back(offset, block->text.size());
        add_to_excerpt(*block);
        const uint64_t position = reader.bytes_read();
        activity.advance(position - std::exchange(reported, position));
        lock.unlock();
        block->check_utf8();
        const uint64_t rows = examine(*block, worker);
        lock.lock();
        rows_ += rows;
      } catch (const Diagnostic&) {
        if (!lock.owns_lock()) lock.lock();
        if (!failure.second || offset < failure.first) failure = {offset, std::current_exception()};
      }
    }
  });
  if (failure.second) std::rethrow_exception(failure.second);
}

void TextFile::set_columns(std::span<const std::string> names) {
  for (const std::string& name : names) schema_.push_back({name, TypeId::kString});
  make_names_distinct(schema_);
  types_.resize(names.size());
}

void TextFile::set_type(size_t column, TextType type) {
  schema_[column].type = type.type;
  types_[column] = type;
}

std::optional<Type> TextFile::recorded_type(std::string_view column) const {
  const std::vector<Type> types =
      types_in_file_name(std::filesystem::path(path()).filename().native());
  // The table may start below the first of those folders, or above it.
  for (const auto& [folder, type] :
       std::views::zip(listed_.partition | std::views::reverse, types | std::views::reverse)) {
    if (absl::EqualsIgnoreCase(folder.column, column)) return type;
  }
  return std::nullopt;
}

TextFile::BatchParser::BatchParser(const TextFile& file, std::vector<size_t> columns)
    : file_(file), columns_(std::move(columns)) {
  for (const size_t column : columns_) parsed_.emplace_back(file.types_[column]);
}

Batch TextFile::BatchParser::parse(size_t rows,
                                   const std::function<std::span<const Text>(size_t)>& texts_of) {
  batch_.clear();
  for (const auto& [column, parsed] : std::views::zip(columns_, parsed_)) {
    const auto values = parsed.parse(texts_of(column));
    if (!values) {
      const Field& field = file_.schema_[column];
      throw Diagnostic(ErrorKind::kIo, {}, "{}: '{}' in column '{}' is no longer a {}",
                       file_.path(), values.error(), field.name, field.type);
    }
    batch_.push_back(*values);
  }
  return {rows, batch_};
}

void TextFile::add_to_excerpt(const TextBlock& block) {
  if (blocks_seen_++ % excerpt_stride_ != 0) return;
  const std::string_view start =
      block.text.substr(0, excerpt_bytes_ / std::min(blocks_seen_, kMostExcerptPieces));
  const size_t bytes = whole_rows(start);
  excerpt_.emplace_back(bytes + Buffer::kPadding, '\0').replace(0, bytes, start, 0, bytes);
  if (excerpt_.size() <= kMostExcerptPieces) return;
  size_t index = 0;
  std::erase_if(excerpt_, [&](const std::string&) { return index++ % 2 == 1; });
  excerpt_stride_ *= 2;
}

void TextFile::visit_excerpt(const std::vector<size_t>& columns, size_t rows,
                             const std::function<void(const Batch&)>& visit) const {
  for (const std::string& piece : excerpt_) {
    const std::string_view text(piece.data(), piece.size() - Buffer::kPadding);
    const auto part = open_part({.text = text, .path = path()}, columns);
    if (const std::optional<Batch> batch = part->next((rows / excerpt_.size()) + 1)) visit(*batch);
  }
}

void TextFile::sample(size_t column, size_t rows, OwnedColumn& values) const {
  visit_excerpt({column}, rows,
                [&](const Batch& batch) { values.append(batch.columns.front(), batch.rows); });
}

size_t TextFile::sample_rows(size_t rows) const {
  size_t total = 0;
  visit_excerpt({}, rows, [&](const Batch& batch) { total += batch.rows; });
  return total;
}

FileParts TextFile::read(std::vector<size_t> columns,
                         std::vector<ScanPredicate> /*predicates*/) const {
  if (!needs_decoding()) return read_extents(std::move(columns));
  if (!is_one_part_) return read_blocks(std::move(columns));
  FileParts blocks = [this, columns = std::move(columns), opened = FileParts()]() mutable {
    if (!opened) opened = read_blocks(columns);
    return opened();
  };
  return only([blocks = std::move(blocks)]() mutable {
    return std::make_unique<DeferredPart>(std::move(blocks));
  });
}

// The survey has found where the blocks are, so each worker reads its own.
FileParts TextFile::read_extents(std::vector<size_t> columns) const {
  const auto read = [this, file = std::make_shared<StoredText>(listed_),
                     columns = std::move(columns)](Extent extent) {
    const auto memory = std::make_shared<Buffer>(extent.bytes);
    const std::span text(memory->as<char>(), extent.bytes);
    if (file->read_at(extent.offset, text) < text.size()) text.back() = '\n';
    return open_part({.memory = memory, .text = std::string_view(text), .path = path()}, columns);
  };
  return [read, rest = std::span(extents_)]() mutable -> std::unique_ptr<FilePart> {
    if (rest.empty()) return nullptr;
    const Extent extent = std::exchange(rest, rest.subspan(1)).front();
    return std::make_unique<DeferredPart>(only(std::bind_front(read, extent)));
  };
}

FileParts TextFile::read_blocks(std::vector<size_t> columns) const {
  TextBlockReader reader = open();
  reader.skip(skipped_bytes_);
  return [this, reader = std::move(reader),
          columns = std::move(columns)]() mutable -> std::unique_ptr<FilePart> {
    std::optional<TextBlock> block = reader.next(*this);
    return block ? open_part(std::move(*block), columns) : nullptr;
  };
}

// Workers share a file only if it is a large part of the table.
TextFiles::TextFiles(std::vector<std::unique_ptr<TextFile>> files) : files_(std::move(files)) {
  constexpr uint64_t kFilesForEachWorker = 4;
  uint64_t bytes = 0;
  for (const auto& file : files_) bytes += file->bytes();
  Activity& activity = Activity::current();
  activity.begin("finding the types of columns");
  activity.expect(bytes);
  WorkerPool pool(bytes > kSmallBytes || files_.size() > kFilesForEachWorker ? activity.threads()
                                                                             : 1);

  std::mutex mutex;
  const auto survey = [&](TextFile& file, WorkerPool& workers) {
    const std::vector<TextEvidence> found = file.survey(workers);
    const std::scoped_lock lock(mutex);
    for (const auto& [field, evidence] : std::views::zip(file.schema(), found)) {
      evidence_[absl::AsciiStrToLower(field.name)].merge(evidence);
    }
  };
  std::vector<TextFile*> minor;
  for (const auto& file : files_) {
    if (file->bytes() * kFilesForEachWorker * pool.size() > bytes) {
      survey(*file, pool);
    } else {
      minor.push_back(file.get());
    }
  }
  pool.for_each(minor.size(), [&](size_t index, uint32_t /*worker*/) {
    WorkerPool alone(1);
    minor[index]->keep_in_one_part();
    survey(*minor[index], alone);
  });

  // A table needs a column, even if its files are empty.
  if (evidence_.empty()) files_.front()->set_columns(std::array{std::string()});
}

void TextFiles::keep_as_text(std::span<const std::string> columns) {
  for (const std::string& name : columns) {
    auto found = evidence_.find(absl::AsciiStrToLower(name));
    if (found == evidence_.end()) {
      found = evidence_.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace(name)));
    }
    if (found == evidence_.end()) {
      throw Diagnostic(ErrorKind::kBind, {}, "text_columns names '{}', which is no column", name);
    }
    found->second.add_text();
  }
}

DataFiles TextFiles::conclude(std::optional<Conventions> conventions) && {
  DataFiles opened;
  for (std::unique_ptr<TextFile>& file : files_) {
    for (size_t column = 0; column < file->schema().size() && conventions; ++column) {
      const std::string name = absl::AsciiStrToLower(file->schema()[column].name);
      file->set_type(column, evidence_[name].conclude(*conventions));
    }
    opened.push_back(std::move(file));
  }
  return opened;
}

}  // namespace sqlc
