#include <algorithm>
#include <utility>

#include "runtime/io/text/formats.h"
#include "runtime/io/text/json_rows.h"
#include "runtime/io/text/text_file.h"

// Arrow's parser would round long numbers, fail when a column's type changes, and not say where a
// fault is.
namespace sqlc {
namespace {

constexpr size_t kMostKeys = 10'000;

struct JsonOptions {
  static JsonOptions parse(const FileOptions& options) {
    static const std::vector<KnownOption<JsonOptions>> known = {
        {{"encoding"}, [](JsonOptions& json, GivenOption given) { json.encoding = given.value; }},
        {{"all_text", "all_varchar"},
         [](JsonOptions& json, GivenOption given) { json.all_text = given.boolean(); }},
        {{"text_columns"},
         [](JsonOptions& json, GivenOption given) { json.text_columns = given.names(); }},
    };
    JsonOptions json;
    apply_options(options, known, "JSON files", json);
    return json;
  }

  std::optional<std::string> encoding;
  std::vector<std::string> text_columns;
  bool all_text = false;
};

// Numbers keys as they come.
class Keys {
 public:
  std::span<const std::string> names() const { return names_; }

  std::optional<size_t> find(std::string_view key) const {
    const auto found = numbers_.find(key);
    return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
  }

  size_t add(std::string_view key) {
    numbers_.emplace(key, names_.size());
    names_.emplace_back(key);
    return names_.size() - 1;
  }

 private:
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, size_t> numbers_;
};

template <typename Action>
auto parsing(const TextBlock& block, Action action) {
  try {
    return action();
  } catch (const JsonFault& fault) {
    throw Diagnostic(ErrorKind::kIo, {}, "{}: expected {}", block.place(fault.at), fault.expected);
  }
}

// What the rows that one worker has examined show.
class Survey {
 public:
  struct Column {
    void add(const JsonValue& value, Arena& arena);

    uint64_t first_offset = 0;  // In the file's text.
    TextEvidence evidence;
    bool is_text = false;
    std::vector<Text> waiting;  // Values that the evidence has yet to see.
    uint64_t last_row = 0;
  };

  uint64_t examine(const TextBlock& block, JsonLayout layout) {
    constexpr uint64_t kRowsAtATime = 512;
    const auto number = [&](std::string_view key, const char* start) {
      const std::optional<size_t> known = keys.find(key);
      return known ? *known : add_key(block, key, start);
    };
    const auto visit = [&](size_t index, const JsonValue& value, const char* start) {
      if (value.kind == JsonValue::Kind::kWord) check_json_word(value.text);
      if (std::exchange(columns[index].last_row, row_) == row_) {
        throw Diagnostic(ErrorKind::kIo, {}, "{}: the object has a second member named '{}'",
                         block.place(start), keys.names()[index]);
      }
      columns[index].add(value, arena_);
    };
    const uint64_t first_row = row_;
    JsonRows rows(block.text, layout, arena_);
    while (rows.next_row()) {
      ++row_;
      rows.read_members(number, visit);
      if (row_ % kRowsAtATime == 0) weigh_waiting_values();
    }
    weigh_waiting_values();
    closings += rows.closings();
    return row_ - first_row;
  }

  Keys keys;
  std::vector<Column> columns;
  size_t closings = 0;

 private:
  size_t add_key(const TextBlock& block, std::string_view key, const char* start) {
    if (columns.size() == kMostKeys) {
      throw Diagnostic(ErrorKind::kLimit, {}, "{}: the rows have more than {} different names",
                       block.place(start), kMostKeys);
    }
    columns.push_back({.first_offset = block.offset + (start - block.text.data())});
    return keys.add(key);
  }

  void weigh_waiting_values() {
    for (Column& column : columns) {
      column.evidence.add_all(column.waiting);
      column.is_text = column.evidence.is_text();
      column.waiting.clear();
    }
    arena_.reset();
  }

  Arena arena_;
  uint64_t row_ = 0;
};

void Survey::Column::add(const JsonValue& value, Arena& arena) {
  using enum JsonValue::Kind;
  if (is_text || value.kind == kNull) return;
  // A string that starts with a \u escape thereby shows that it is text.
  const bool may_be_typed = value.kind != kNested && !value.text.starts_with("\\u");
  const std::string_view text = value.decoded(arena);
  if (value.kind == kWord || (may_be_typed && may_stand_for_value(text))) {
    waiting.push_back(Text::of(text));
  } else {
    evidence.add_text();
    is_text = true;
  }
}

class JsonFile final : public TextFile {
 public:
  JsonFile(ListedFile listed, const JsonOptions& options, size_t files)
      : TextFile(std::move(listed), options.encoding, files) {}

  std::vector<TextEvidence> survey(WorkerPool& pool) override {
    TextBlockReader reader = open();
    const std::string_view start = reader.peek(0).text;
    layout_ = find_json_layout(start);
    std::vector<Survey> surveys(pool.size());
    examine_rows(reader, layout_ == JsonLayout::kArray ? start.find('[') + 1 : 0, pool,
                 [&](const TextBlock& block, uint32_t worker) {
                   return parsing(block, [&] { return surveys[worker].examine(block, layout_); });
                 });
    size_t closings = 0;
    for (const Survey& survey : surveys) closings += survey.closings;
    if (layout_ == JsonLayout::kArray && closings != 1) {
      throw Diagnostic(ErrorKind::kIo, {}, "{}: the array {}", path(),
                       closings == 0 ? "is never closed" : "is closed more than once");
    }
    return merge(surveys);
  }

 private:
  class Part;

  // Columns come in the order in which the file first names them.
  std::vector<TextEvidence> merge(std::span<const Survey> surveys) {
    std::vector<std::pair<std::string_view, const Survey::Column*>> found;
    for (const Survey& survey : surveys) {
      for (size_t index = 0; index < survey.columns.size(); ++index) {
        found.emplace_back(survey.keys.names()[index], &survey.columns[index]);
      }
    }
    std::ranges::sort(found, {}, [](const auto& entry) { return entry.second->first_offset; });

    std::vector<TextEvidence> evidence;
    for (const auto& [key, column] : found) {
      const std::optional<size_t> known = keys_.find(key);
      const size_t index = known ? *known : keys_.add(key);
      evidence.resize(keys_.names().size());
      evidence[index].merge(column->evidence);
    }
    set_columns(keys_.names());
    return evidence;
  }

  size_t whole_rows(std::string_view text) const override { return whole_json_rows(text, layout_); }

  Diagnostic unfinished_row(const TextBlock& rest) const override {
    return {ErrorKind::kIo, {}, "{}: this object is never closed", rest.place(rest.text.begin())};
  }

  std::unique_ptr<FilePart> open_part(TextBlock block, std::vector<size_t> columns) const override;

  JsonLayout layout_ = JsonLayout::kLines;
  Keys keys_;  // Numbered as the columns are.
};

class JsonFile::Part final : public FilePart {
 public:
  Part(const JsonFile& file, TextBlock block, const std::vector<size_t>& columns)
      : file_(file),
        block_(std::move(block)),
        rows_(block_.text, file.layout_, arena_),
        parser_(file, columns),
        wanted_(columns.size()),
        slots_(file.schema().size(), wanted_) {
    for (size_t slot = 0; slot < wanted_; ++slot) slots_[columns[slot]] = slot;
  }

  std::optional<Batch> next(size_t max_rows) override {
    // Sparse objects may have far more columns than members.
    constexpr size_t kMostCells = size_t{1} << 15U;
    constexpr size_t kLeastRows = 64;
    max_rows = std::min({std::max(kMostCells / (wanted_ + 1), kLeastRows), max_rows, file_.rows()});
    arena_.reset();
    texts_.assign(max_rows * wanted_, {});

    size_t rows = 0;
    const auto number = [&](std::string_view key, const char* start) {
      const std::optional<size_t> known = file_.keys_.find(key);
      if (!known) throw JsonFault{start, "the names that it had when it was opened"};
      return *known;
    };
    const auto visit = [&](size_t column, const JsonValue& value, const char* /*start*/) {
      if (value.kind == JsonValue::Kind::kNull || slots_[column] == wanted_) return;
      texts_[slots_[column] * max_rows + rows] = Text::of(value.decoded(arena_));
    };
    parsing(block_, [&] {
      for (; rows < max_rows && rows_.next_row(); ++rows) rows_.read_members(number, visit);
    });
    if (rows == 0) return std::nullopt;
    return parser_.parse(rows, [&](size_t column) {
      return std::span(texts_).subspan(slots_[column] * max_rows, rows);
    });
  }

 private:
  const JsonFile& file_;
  TextBlock block_;
  Arena arena_;
  JsonRows rows_;
  BatchParser parser_;
  size_t wanted_;
  // For each column of the file, its place in `texts_`. It is `wanted_` for the others.
  std::vector<size_t> slots_;
  std::vector<Text> texts_;
};

std::unique_ptr<FilePart> JsonFile::open_part(TextBlock block, std::vector<size_t> columns) const {
  return std::make_unique<Part>(*this, std::move(block), columns);
}

}  // namespace

DataFiles open_json(std::span<const ListedFile> files, const FileOptions& options) {
  const JsonOptions json = JsonOptions::parse(options);
  std::vector<std::unique_ptr<TextFile>> opened;
  for (const ListedFile& file : files)
    opened.push_back(std::make_unique<JsonFile>(file, json, files.size()));
  TextFiles table(std::move(opened));
  table.keep_as_text(json.text_columns);
  return std::move(table).conclude(
      json.all_text ? std::nullopt : std::optional(Conventions{.mark = DecimalMark::kPoint}));
}

}  // namespace sqlc
