// Any bytes, as a script. A statement may fail, but only with a Diagnostic that is not `internal`.
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "frontend/binder/binder.h"
#include "frontend/logical/print.h"
#include "frontend/parser/parser.h"
#include "frontend/parser/splitter.h"
#include "optimizer/outline.h"
#include "runtime/base/diagnostic.h"
#include "tests/fuzz/harness.h"

namespace sqlc::fuzz {
namespace {

using Statements = std::vector<std::shared_ptr<const Source>>;

Statements split(std::string_view script, size_t piece_bytes) {
  StatementSplitter splitter("<fuzz>");
  for (size_t at = 0; at < script.size(); at += piece_bytes) {
    splitter.feed(script.substr(at, piece_bytes));
  }
  splitter.finish();
  Statements statements;
  while (auto statement = splitter.next()) statements.push_back(std::move(statement));
  return statements;
}

// Keeps what the later statements of a script are bound against.
class Planner {
 public:
  void take(const std::shared_ptr<const Source>& source) {
    const syntax::Statement tree = parse(source);
    syntax::print(tree);
    bound::Statement statement = sqlc::bind(tree, catalog_, settings_);
    std::visit([&](auto& kind) { apply(kind); }, statement);
  }

 private:
  void apply(bound::Select& select) const {
    logical::print(select.query);
    plan_and_explain(std::move(select.query), settings_);
  }

  void apply(bound::Explain& explain) const {
    if (explain.style == bound::Explain::Style::kOutline) {
      outline(std::move(explain.query), settings_);
    } else {
      plan_and_explain(std::move(explain.query), settings_);
    }
  }

  void apply(bound::WriteTable& write) {
    if (write.rows) plan_and_explain(std::move(*write.rows), settings_);
    catalog_.put({.name = write.name, .table = sample_table(write.schema, write.bucketing)});
  }

  void apply(bound::CreateView& create) {
    catalog_.put({.name = create.name, .view = std::make_shared<View>(std::move(create.view))});
  }

  void apply(bound::Drop& drop) { catalog_.drop(drop.name); }

  void apply(bound::Set& set) {
    if (set.value) settings_.set(set.name, *set.value);
  }

  static void apply(const auto& /*other*/) {}

  Catalog catalog_ = fixed_catalog();
  Settings settings_;
};

void check(std::string_view script) {
  const Statements statements = split(script, script.size());
  if (!std::ranges::equal(statements, split(script, 1), {}, &Source::text, &Source::text)) {
    fail("the statements depend on how the text arrives");
  }
  Planner planner;
  for (const auto& statement : statements) {
    try {
      planner.take(statement);
    } catch (const Diagnostic& error) {
      const std::string text = error.render();
      if (error.kind() == ErrorKind::kInternal) fail(text);
    }
  }
}

}  // namespace
}  // namespace sqlc::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sqlc::fuzz::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
