#include "sqlc/sql.h"

#include <absl/strings/ascii.h>

#include "frontend/parser/parser.h"
#include "frontend/parser/splitter.h"
#include "optimizer/hints/syntax.h"
#include "runtime/base/installation.h"
#include "runtime/functions/registry.h"
#include "tools/api/choices.h"
#include "tools/api/conversions.h"

namespace sqlc {

api::Statements api::split(const Sql& sql) {
  StatementSplitter splitter(sql.file, sql.line, sql.column);
  splitter.feed(sql.text);
  splitter.finish();
  Statements statements;
  while (auto statement = splitter.next()) statements.push_back(std::move(statement));
  return statements;
}

api::Statements api::split(const Script& script) {
  Statements statements;
  for (const Sql& part : script.parts) statements.append_range(split(part));
  return statements;
}

inline namespace v1 {

struct Splitter::State : StatementSplitter {
  using StatementSplitter::StatementSplitter;
};

Splitter::Splitter(std::string file) : state_(std::make_unique<State>(std::move(file))) {}
Splitter::Splitter(Splitter&&) noexcept = default;
Splitter& Splitter::operator=(Splitter&&) noexcept = default;
Splitter::~Splitter() = default;

void Splitter::feed(std::string_view text) { state_->feed(text); }

void Splitter::finish() { state_->finish(); }

std::optional<Sql> Splitter::next() {
  const std::shared_ptr<const Source> source = state_->next();
  if (!source) return std::nullopt;
  return Sql(source->text, source->name, source->first_line, source->first_column);
}

bool Splitter::inside_statement() const { return state_->inside_statement(); }

bool returns_rows(const Sql& sql) {
  return api::translating([&] {
    const api::Statements statements = api::split(sql);
    return !statements.empty() && Session::has_result(statements.back());
  });
}

std::vector<std::string> words_of(Vocabulary vocabulary) {
  std::vector<std::string> words;
  switch (vocabulary) {
    case Vocabulary::kKeywords:
      return all_keywords();
    case Vocabulary::kFunctions:
      for (const functions::Entry& entry : functions::Registry::instance().entries()) {
        for (const std::string_view name : entry.names) {
          if (absl::ascii_isalpha(name.front())) words.emplace_back(name);
        }
      }
      break;
    case Vocabulary::kHints:
      return hints::hint_names();
    case Vocabulary::kSettings:
      for (Settings::Listed& setting : Settings().list()) words.push_back(std::move(setting.name));
      break;
    case Vocabulary::kPrintFormats:
      return api::names_of(kPrintFormats);
    case Vocabulary::kPlanStyles:
      return api::names_of(api::kStyles);
    case Vocabulary::kStages:
      return api::names_of(api::kStages);
    case Vocabulary::kBuildKinds:
      return api::names_of(api::kBuildKinds);
    case Vocabulary::kEngines:
      return api::names_of(api::kEngines);
    case Vocabulary::kAdviceRules:
      return advice::rule_names();
  }
  return words;
}

std::string_view library_version() { return version(); }

}  // namespace v1
}  // namespace sqlc
