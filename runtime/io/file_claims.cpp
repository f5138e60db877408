#include "runtime/io/file_claims.h"

#include <ranges>
#include <utility>

#include "runtime/io/file_stream.h"
#include "runtime/io/pruning.h"
#include "runtime/scan/comparisons.h"

namespace sqlc {
namespace {

// Whether each file that stores the column does so in the table's type.
bool has_one_type(const FileSet& set, size_t column) {
  return std::ranges::all_of(std::views::zip(set.files, set.sources), [&](const auto& each) {
    const auto& [file, sources] = each;
    const std::optional<size_t> stored = sources[column].column;
    return !stored || file->schema()[*stored].type == set.schema[column].type;
  });
}

ColumnClaims claims_of(const Value& constant) {
  if (constant.is_null()) return {.has_values = false};
  if (constant.type().storage() != Storage::kInteger) return {.has_nulls = false};
  return {.range = Range{constant.as_integer(), constant.as_integer()}, .has_nulls = false};
}

StreamedFacts gather_footers(const FileSet& set, size_t column) {
  if (!has_one_type(set, column)) return {};
  StreamedFacts facts{.has_nulls = false};
  bool is_bounded = set.schema[column].type != TypeId::kBoolean;
  for (const auto& [file, sources] : std::views::zip(set.files, set.sources)) {
    const auto& [stored, constant] = sources[column];
    const ColumnClaims claims = stored ? file->claims(*stored) : claims_of(constant);
    facts.has_nulls |= claims.has_nulls;
    is_bounded &= claims.range || !claims.has_values;
    if (claims.range) facts.range = claims.range->hull(facts.range.value_or(*claims.range));
  }
  if (!is_bounded) facts.range.reset();
  return facts;
}

std::shared_ptr<const StringHeap> gather_dictionary(const FileSet& set, size_t column) {
  const Type type = set.schema[column].type;
  if (!type.is_text() || !has_one_type(set, column)) return nullptr;
  TextList texts;
  for (const auto& [file, sources] : std::views::zip(set.files, set.sources)) {
    const auto& [stored, constant] = sources[column];
    if (stored && !file->list_texts(*stored, texts)) return nullptr;
    if (!stored && !constant.is_null()) texts.add(constant.as_text());
  }
  return texts.dictionary(type);
}

// The same test of the texts, by which files skip rows. If many of them pass, it is of their range.
ScanPredicate decoded(const ScanPredicate& on_codes, const StringHeap& dictionary) {
  constexpr size_t kMostTexts = 64;
  const size_t column = tested_column(on_codes);
  AnyOf any;
  if (may_pass(on_codes, {.may_have_values = false}))
    any.alternatives.push_back({NullTest{column, true}});
  std::vector<std::string_view> passing;
  for (uint64_t code = 0; code < dictionary.count; ++code) {
    const Value value = Value::integer(TypeId::kInt, code);
    if (may_pass(on_codes, {value, value, /*may_have_nulls=*/false}))
      passing.push_back(dictionary.at(code));
  }
  if (passing.size() > kMostTexts) {
    any.alternatives.push_back({text_comparison(column, ExprKind::kGreaterEqual, passing.front()),
                                text_comparison(column, ExprKind::kLessEqual, passing.back())});
    return any;
  }
  for (const std::string_view text : passing)
    any.alternatives.push_back({text_comparison(column, ExprKind::kEqual, text)});
  // Even a test that nothing passes has to name its column.
  if (any.alternatives.empty()) return AnyOf{{{NullTest{column, true}, NullTest{column, false}}}};
  return any;
}

class ScanClaims final : public Claims {
 public:
  ScanClaims(std::shared_ptr<FileSetClaims> claims, bool with_dictionaries, FileRequest request)
      : claims_(std::move(claims)),
        with_dictionaries_(with_dictionaries),
        request_(std::move(request)) {}

  void confirm() const override {
    if (list_files(request_) != claims_->set->listed)
      throw BrokenClaim({ErrorKind::kIo, {}, "{}: the files have changed", request_.path});
  }

  uint64_t rows() const override { return claims_->set->rows; }
  StreamedFacts facts(size_t column) const override {
    return claims_->facts(column, with_dictionaries_);
  }

  std::unique_ptr<TableStream> open(std::vector<size_t> columns,
                                    std::vector<ScanPredicate> predicates) const override {
    std::vector<StreamedFacts> claimed;
    claimed.reserve(columns.size());
    for (const size_t column : columns) claimed.push_back(facts(column));
    for (ScanPredicate& predicate : predicates) {
      const auto& dictionary = claimed[tested_column(predicate)].dictionary;
      if (dictionary) predicate = decoded(predicate, *dictionary);
    }
    return open_stream(claims_->set, std::move(columns), std::move(predicates), std::move(claimed));
  }

 private:
  std::shared_ptr<FileSetClaims> claims_;
  bool with_dictionaries_;
  FileRequest request_;
};

}  // namespace

StreamedFacts FileSetClaims::facts(size_t column, bool with_dictionary) {
  const std::scoped_lock lock(mutex_);
  Known& known = facts_[column];
  if (!known.of_footers) known.of_footers = gather_footers(*set, column);
  StreamedFacts facts = *known.of_footers;
  if (!with_dictionary) return facts;
  if (!known.dictionary) known.dictionary = gather_dictionary(*set, column);
  facts.dictionary = *known.dictionary;
  if (facts.dictionary) facts.range = Range{0, facts.dictionary->count - 1};
  return facts;
}

std::shared_ptr<const Claims> claims_for_scan(std::shared_ptr<FileSetClaims> claims,
                                              bool with_dictionaries, FileRequest request) {
  return std::make_shared<ScanClaims>(std::move(claims), with_dictionaries, std::move(request));
}

}  // namespace sqlc
