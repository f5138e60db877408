#include "tools/tuner/tuner.h"

#include <absl/strings/ascii.h>

#include "frontend/parser/parser.h"
#include "frontend/parser/tokenizer.h"
#include "frontend/syntax/text_edits.h"
#include "runtime/storage/claims.h"
#include "tools/tuner/modelled_tuning.h"
#include "tools/tuner/timed_tuning.h"

namespace sqlc {
namespace {

std::string without_explain(const std::shared_ptr<const Source>& source) {
  const syntax::Node root = parse(source).root;
  syntax::TextEdits edits;
  if (root.kind == syntax::Kind::kExplain)
    edits.replace({source.get(), root.span.begin, root[0].span.begin}, "");
  return edits.apply(*source);
}

// The semicolon goes before any closing comment, which might swallow it.
std::string as_statement(std::string text) {
  const Source source{"", std::move(text)};
  const Span last = parser::tokenize(source).tokens.end()[-2].span;
  syntax::TextEdits edits;
  if (last.text() != ";") edits.insert(last.end, ";");
  return std::string(absl::StripAsciiWhitespace(edits.apply(source))) + "\n";
}

TunedQuery tune_under(const Settings& settings, const LastQuery& query,
                      const TuneRequest& request) {
  tuner::Lab lab(query, settings, request.budget_seconds);
  const tuner::BoundText written = lab.bind(without_explain(query.source));
  const bool by_time = request.target == TuneTarget::kSqlc;
  TunedQuery tuned =
      by_time ? tuner::tune_by_time(lab, written) : tuner::tune_by_model(lab, written, request);
  if (by_time && request.scale != 1)
    tuned.evidence += "--scale has no effect: plans for sqlc are timed on the data at hand.\n";
  tuned.sql = as_statement(std::move(tuned.sql));
  return tuned;
}

}  // namespace

TunedQuery tune(const LastQuery& query, const TuneRequest& request) {
  try {
    return tune_under(query.settings, query, request);
  } catch (const BrokenClaim&) {
    Settings wary = query.settings;
    wary.disabled_optimizations.set(std::to_underlying(Optimization::kFileFacts));
    return tune_under(wary, query, request);
  }
}

}  // namespace sqlc
