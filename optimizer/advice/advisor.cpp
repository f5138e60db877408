#include "optimizer/advice/advisor.h"

#include <absl/container/node_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>

#include "optimizer/advice/rule.h"

namespace sqlc::advice {
namespace {

// A fix that touches another waits for the next pass. No rule edits around a subquery, so a few
// passes reach the end however deeply a statement nests.
constexpr int kMostPasses = 8;

std::vector<const Rule*> all_rules() {
  std::vector<const Rule*> rules;
  for (const std::span<const Rule> topic : {text_rules(), output_rules(), filter_rules(),
                                            join_rules(), grouping_rules(), planning_rules()}) {
    for (const Rule& rule : topic) rules.push_back(&rule);
  }
  return rules;
}

struct RuleAdvice {
  const Rule* rule;
  Advice advice;
};

// Finds the positions of all the places in one pass over the script.
std::vector<Finding> locate(std::vector<RuleAdvice> all, const std::string& file,
                            std::string_view script) {
  std::ranges::stable_sort(all, {}, [](const RuleAdvice& one) { return one.advice.place.data(); });
  std::vector<Finding> findings(all.size());
  std::vector<std::pair<const char*, TextPosition*>> wanted;
  for (auto&& [one, finding] : std::views::zip(all, findings)) {
    auto& [place, message, fix, edits] = one.advice;
    const size_t begin = place.data() - script.data();
    finding = {file,
               {},
               {},
               one.rule->name,
               std::move(message),
               one.rule->reason,
               std::move(fix),
               !edits.empty(),
               excerpt(script, begin, begin + place.size())};
    wanted.emplace_back(place.data(), &finding.begin);
    wanted.emplace_back(place.data() + place.size(), &finding.end);
  }
  std::ranges::sort(wanted);
  TextPosition position;
  const char* at = script.data() + (script.starts_with("\uFEFF") ? 3 : 0);
  for (const auto& [target, result] : wanted) {
    if (at < target) position.move_past({std::exchange(at, target), target});
    *result = position;
  }
  return findings;
}

// The select items without an alias, whose text is the name of a column that others can see.
class TextsThatAreNames {
 public:
  explicit TextsThatAreNames(const Model& model) {
    std::vector<std::string_view> all;
    for (const Block& block : model.blocks) {
      if (block.use > Use::kRelation) continue;
      for (const Node& item : block.items()) {
        if (item.find(Kind::kAlias) == nullptr) all.push_back(model.text(item));
      }
    }
    std::ranges::sort(all, {}, start);
    for (const std::string_view text : all) {
      if (texts_.empty() || start(text) >= texts_.back().end()) texts_.push_back(text);
    }
  }

  bool would_change(const Edit& edit) const {
    const auto after = std::ranges::upper_bound(texts_, start(edit.place), {}, start);
    return after != texts_.begin() && edit.place.begin() < after[-1].end();
  }

 private:
  static const char* start(std::string_view text) { return text.data(); }

  std::vector<std::string_view> texts_;  // In order, without those inside another.
};

// Users' text in a message must not break its line, or steer a terminal.
std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  return text;
}

}  // namespace

class Advisor::State {
 public:
  State(Catalog catalog, Settings settings, std::vector<const Rule*> rules)
      : tables_(std::move(catalog)), settings_(std::move(settings)), rules_(std::move(rules)) {
    settings_.strict_hints = false;
  }

  Review review(const std::string& file, std::string_view script) {
    Review review;
    std::vector<RuleAdvice> all;
    std::string_view rest = script;
    for (const StatementText& statement : split_script(script)) {
      const Model model(statement, tables_, settings_);
      std::vector<RuleAdvice> found = check(model);
      review.fixed.append(rest.begin(), statement.text.begin()).append(fix(statement.text, found));
      rest = {statement.text.end(), script.end()};
      review.ends_in_statement = !statement.terminated;
      all.append_range(std::views::as_rvalue(found));
      tables_.follow(code_of(statement), model.rows, model.reads_table);
      follow_setting(statement);
    }
    review.fixed += rest;
    review.findings = locate(std::move(all), file, script);
    return review;
  }

 private:
  std::vector<RuleAdvice> check(const Model& model) {
    std::vector<RuleAdvice> found;
    const TextsThatAreNames names(model);
    const auto renames = [&](const Edit& edit) { return names.would_change(edit); };
    for (const Rule* rule : rules_) {
      if (rule->needs == Needs::kAllClauses && !model.reading.complete) continue;
      Report report(said_[rule]);
      rule->check(model, report);
      const bool may_edit =
          !model.statement.doubtful && (model.reading.exact || rule->needs == Needs::kOnlyWords);
      for (Advice& advice : report.advice) {
        if (!may_edit) advice.edits.clear();
        // What mends words mends a statement that could not run, and so had no names.
        if (rule->needs != Needs::kOnlyWords && std::ranges::any_of(advice.edits, renames)) {
          advice.edits.clear();
          advice.fix += ". First give its column an alias, since this text is the column's name";
        }
        found.push_back({rule, std::move(advice)});
      }
    }
    return found;
  }

  // Some settings change how names are read, or which hints apply.
  void follow_setting(const StatementText& statement) {
    const std::optional<Assignment> assignment = assignment_in(statement);
    if (!assignment) return;
    try {
      settings_.set(assignment->name, assignment->value);
    } catch (const Diagnostic&) {
      return;  // It is another engine's.
    }
    settings_.strict_hints = false;
  }

  static Patch patch_of(std::string_view text, std::span<const RuleAdvice> found) {
    Patch patch(text);
    for (const RuleAdvice& one : found) patch.add(one.advice.edits);
    return patch;
  }

  // Goes on until nothing is left to fix, so that a second run changes nothing.
  std::string fix(std::string_view statement, std::span<const RuleAdvice> found) {
    Patch patch = patch_of(statement, found);
    std::string text(statement);
    for (int pass = 0; pass < kMostPasses && !patch.empty(); ++pass) {
      text = patch.apply();
      const std::vector<StatementText> again = split_script(text);
      if (again.size() != 1) break;
      patch = patch_of(text, check(Model(again[0], tables_, settings_)));
    }
    return text;
  }

  Tables tables_;
  Settings settings_;
  std::vector<const Rule*> rules_;
  absl::node_hash_map<const Rule*, absl::flat_hash_set<std::string>> said_;
};

std::string Finding::render() const {
  return fmt::format("{}:{}:{}: warning[{}]: {}\n{}\n  reason: {}\n  fix: {}{}", file, begin.line,
                     begin.column, rule, on_one_line(message), excerpt, reason, on_one_line(fix),
                     fixable ? " (--fix does this)" : "");
}

std::vector<std::string> rule_names() {
  std::vector<std::string> names;
  for (const Rule* rule : all_rules()) names.emplace_back(rule->name);
  return names;
}

Advisor::Advisor(Catalog catalog, Settings settings,
                 const std::vector<std::string>& ignored_rules) {
  std::vector<const Rule*> rules = all_rules();
  for (const std::string& name : ignored_rules) {
    if (!std::ranges::contains(rule_names(), name)) {
      throw Diagnostic(ErrorKind::kBind, {}, "no rule named '{}'", name)
          .suggest(name, rule_names());
    }
    std::erase_if(rules, [&](const Rule* rule) { return rule->name == name; });
  }
  state_ = std::make_unique<State>(std::move(catalog), std::move(settings), std::move(rules));
}

Advisor::~Advisor() = default;

Review Advisor::review(const std::string& file, std::string_view script) {
  return state_->review(file, script);
}

}  // namespace sqlc::advice
