#include "optimizer/hints/syntax.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "optimizer/hints/tokens.h"

namespace sqlc::hints {
namespace {

using logical::JoinMethod;
using Partitioning = logical::Repartition::Kind;

constexpr uint32_t kMostPartitions = 4096;

struct MethodName {
  std::string_view name;
  std::optional<JoinMethod> method;
  Strength strength;
};
constexpr auto kMethodNames = std::to_array<MethodName>({
    {"BROADCAST", JoinMethod::kBroadcast, Strength::kBroadcast},
    {"BROADCASTJOIN", JoinMethod::kBroadcast, Strength::kBroadcast},
    {"MAPJOIN", JoinMethod::kBroadcast, Strength::kBroadcast},
    {"MERGE", JoinMethod::kMerge, Strength::kMerge},
    {"SHUFFLE_MERGE", JoinMethod::kMerge, Strength::kMerge},
    {"MERGEJOIN", JoinMethod::kMerge, Strength::kMerge},
    {"SHUFFLE_HASH", JoinMethod::kShuffleHash, Strength::kShuffleHash},
    {"SHUFFLE_REPLICATE_NL", JoinMethod::kNestedLoop, Strength::kNestedLoop},
    {"STREAMTABLE", std::nullopt, Strength::kStreamTable},
});

struct PartitioningName {
  std::string_view name;
  Partitioning kind;
};
constexpr auto kPartitioningNames = std::to_array<PartitioningName>({
    {"COALESCE", Partitioning::kCoalesce},
    {"REPARTITION", Partitioning::kHash},
    {"REPARTITION_BY_RANGE", Partitioning::kRange},
    {"REBALANCE", Partitioning::kRebalance},
});

std::optional<JoinMethod> method_of_word(const Token& token) {
  if (token.is("shuffle")) return JoinMethod::kShuffleHash;
  if (token.is("broadcast")) return JoinMethod::kBroadcast;
  return std::nullopt;
}

template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

void append(std::string& list, std::string_view separator, std::string_view item) {
  if (!list.empty()) list += separator;
  list += item;
}

// Ends the parse of one hint.
struct Unreadable {
  std::string reason = "malformed hint";
};

// Parses one block hint. Its entries are opened only once all of it has been read.
class Parser {
 public:
  Parser(std::vector<Token> tokens, size_t hint, Verdicts& verdicts)
      : tokens_(std::move(tokens)), hint_(hint), verdicts_(verdicts) {}

  // A hint that is read in a way of its own.
  struct Grammar {
    std::string_view name;
    ParsedHint (*parse)(Parser&);
  };

  static std::span<const Grammar> grammars() {
    static constexpr auto kGrammars = std::to_array<Grammar>({
        {"LEADING", read<&Parser::leading>},
        {"ORDERED", read<&Parser::ordered>},
        {"SET_VAR", read<&Parser::set_var>},
        {"ROWS", read<&Parser::rows>},
        {"QB_NAME", read<&Parser::block_name>},
    });
    return kGrammars;
  }

  ParsedHint parse() {
    require(peek().kind == Token::Kind::kWord);
    name_ = absl::AsciiStrToUpper(take().text);
    for (const Grammar& known : grammars()) {
      if (name_ == known.name) return known.parse(*this);
    }
    for (const MethodName& known : kMethodNames) {
      if (name_ == known.name) return method(known);
    }
    for (const PartitioningName& known : kPartitioningNames) {
      if (name_ == known.name) return partitioning(known.kind);
    }
    throw Unreadable{"unknown hint"};
  }

 private:
  template <auto Arguments>
  static ParsedHint read(Parser& parser) {
    return (parser.*Arguments)();
  }

  static void require(bool condition) {
    if (!condition) throw Unreadable{};
  }
  const Token& peek() const { return tokens_[at_]; }
  bool at_end() const { return peek().kind == Token::Kind::kEnd; }
  const Token& take() {
    require(!at_end());
    return tokens_[at_++];
  }
  bool accept(std::string_view spelling) {
    const bool found = peek().is(spelling);
    if (found) take();
    return found;
  }

  // Leaves only the tokens between the parentheses, if there are any.
  void enter_arguments() {
    if (at_end()) return;
    require(accept("(") && !at_end() && tokens_.end()[-2].is(")"));
    tokens_.erase(tokens_.end() - 2);
  }

  void open_entry(std::string_view arguments) {
    verdicts_.open(hint_, arguments.empty() ? name_ : fmt::format("{}({})", name_, arguments));
  }

  std::string_view text_since(size_t start) const {
    return {tokens_[start].text.begin(), tokens_[at_ - 1].text.end()};
  }

  // Tokens that touch, such as `-1.5` or `hive.cbo.enable`.
  std::string_view run() {
    const size_t start = at_;
    do {
      require(!peek().is("=") && !peek().is("(") && !peek().is(")"));
      take();
    } while (!peek().spaced && !peek().is("="));
    return text_since(start);
  }

  std::string identifier() {
    require(peek().is_name());
    std::string value = take().value();
    require(!value.empty());
    return value;
  }

  Name name() {
    const size_t start = at_;
    Name name;
    if (!peek().is("@")) {
      name.relation = identifier();
      while (accept(".")) name.relation += "." + identifier();
    }
    if ((at_ == start || !peek().spaced) && accept("@")) name.block = identifier();
    name.written = collapse_space(text_since(start));
    return name;
  }

  const Token* word() {
    const bool bracketed = accept("[");
    const Token* word = method_of_word(peek()) ? &take() : nullptr;
    require(!bracketed || (word != nullptr && accept("]")));
    return word;
  }

  // Groups are kept on a stack, since they nest to any depth.
  LeadingHint leading() {
    struct List {
      size_t first;
      std::string_view closer;
      std::optional<MethodRequest> word;  // Before the item being read.
    };
    constexpr std::string_view kOpening = "leading(";
    enter_arguments();
    LeadingHint hint;
    std::string text;
    std::vector<Verdicts::Word> words;
    std::vector<List> lists(1);
    const auto end_item = [&](size_t start) {
      List& list = lists.back();
      if (start == list.first) return;
      hint.steps.push_back({list.first, start, hint.items.size(), std::exchange(list.word, {})});
    };
    const auto after_item = [&] {
      return hint.items.size() > lists.back().first && !lists.back().word;
    };

    while (!at_end()) {
      if (const Token* found = word()) {
        require(after_item());
        lists.back().word = {*method_of_word(*found), Strength::kWord, {hint_, 0, words.size()}};
        words.push_back({kOpening.size() + text.size() + 1, found->text.size()});
        append(text, " ", absl::AsciiStrToLower(found->text));
      } else if (peek().is("{") || peek().is("(")) {
        lists.push_back({hint.items.size(), take().is("{") ? "}" : ")"});
        append(text, " ", "{");
      } else if (accept(lists.back().closer)) {
        require(after_item());
        const size_t start = lists.back().first;
        lists.pop_back();
        end_item(start);
        append(text, " ", "}");
      } else if (accept("...")) {
        require(at_end());
        hint.open_ended = true;
        append(text, " ", "...");
      } else {
        hint.items.push_back(name());
        end_item(hint.items.size() - 1);
        append(text, " ", hint.items.back().written);
      }
    }
    require(lists.size() == 1 && after_item());
    std::ranges::sort(hint.steps, {}, &OrderStep::split);
    verdicts_.open(hint_, fmt::format("{}{})", kOpening, text), std::move(words));
    return hint;
  }

  OrderedHint ordered() {
    enter_arguments();
    require(at_end());
    open_entry("");
    return {};
  }

  MethodHint method(const MethodName& known) {
    enter_arguments();
    MethodHint hint{known.method, known.strength};
    while (!at_end()) hint.targets.push_back(name());
    for (const Name& target : hint.targets) open_entry(target.written);
    if (hint.targets.empty()) open_entry("");
    return hint;
  }

  SetVarHint set_var() {
    enter_arguments();
    SetVarHint hint;
    std::vector<std::string> texts;
    do {
      const size_t start = at_;
      const std::string name = quoted_or_run();
      const std::string_view written_name = text_since(start);
      require(accept("="));
      const size_t value_start = at_;
      hint.assignments.push_back({name, quoted_or_run()});
      texts.push_back(fmt::format("{}={}", written_name, text_since(value_start)));
    } while (!at_end());
    for (const std::string& text : texts) open_entry(collapse_space(text));
    return hint;
  }

  std::string quoted_or_run() {
    const Token::Kind kind = peek().kind;
    if (kind == Token::Kind::kString || kind == Token::Kind::kQuotedName) return take().value();
    return std::string(run());
  }

  PartitioningHint partitioning(Partitioning kind) {
    enter_arguments();
    PartitioningHint hint{kind};
    std::string arguments;
    const auto at_number = [&] {
      return !at_end() && (peek().is("-") || absl::ascii_isdigit(peek().text[0]));
    };
    if (at_number()) {
      arguments = run();
      hint.partitions = number_in<uint32_t>(arguments);
      if (hint.partitions.value_or(0) == 0 || hint.partitions > kMostPartitions) {
        throw Unreadable{
            fmt::format("the number of partitions must be from 1 to {}", kMostPartitions)};
      }
    }
    while (!at_end()) {
      if (at_number()) throw Unreadable{"the number of partitions must come first"};
      hint.columns.push_back(name());
      append(arguments, ", ", hint.columns.back().written);
    }
    if (kind == Partitioning::kCoalesce && (!hint.partitions || !hint.columns.empty())) {
      throw Unreadable{"COALESCE takes a number of partitions and no columns"};
    }
    if (hint.columns.empty()) {
      if (kind == Partitioning::kRange) throw Unreadable{"at least one column is required"};
      require(kind != Partitioning::kHash || hint.partitions);
      if (kind == Partitioning::kHash) hint.kind = Partitioning::kRoundRobin;
    }
    open_entry(arguments);
    return hint;
  }

  RowsHint rows() {
    enter_arguments();
    RowsHint hint;
    std::string arguments;
    do {
      hint.relations.push_back(name());
      append(arguments, " ", hint.relations.back().written);
    } while (peek().is_name());
    const Token& sign = take();
    const std::string_view digits = run();
    const double amount = number_in<double>(digits).value_or(-1);
    require(at_end() && amount >= 0 && std::isfinite(amount));
    if (sign.is("#")) {
      hint.correction = {.factor = 0, .addend = amount};
    } else if (sign.is("*")) {
      hint.correction.factor = amount;
    } else {
      require(sign.is("+") || sign.is("-"));
      hint.correction.addend = sign.is("+") ? amount : -amount;
    }
    open_entry(fmt::format("{} {}{}", arguments, sign.text, digits));
    return hint;
  }

  BlockNameHint block_name() {
    enter_arguments();
    const size_t start = at_;
    BlockNameHint hint{identifier()};
    require(at_end());
    open_entry(text_since(start));
    return hint;
  }

  std::vector<Token> tokens_;
  size_t at_ = 0;
  size_t hint_;
  Verdicts& verdicts_;
  std::string name_;
};

}  // namespace

std::vector<std::string> hint_names() {
  std::vector<std::string> names;
  for (const Parser::Grammar& known : Parser::grammars()) names.emplace_back(known.name);
  for (const MethodName& known : kMethodNames) names.emplace_back(known.name);
  for (const PartitioningName& known : kPartitioningNames) names.emplace_back(known.name);
  return names;
}

std::vector<ParsedHint> parse(std::span<const WrittenHint> hints, Verdicts& verdicts) {
  std::vector<ParsedHint> parsed(hints.size());
  size_t join_hints = 0;
  for (size_t index = 0; index < hints.size(); ++index) {
    const WrittenHint& hint = hints[index];
    std::vector<Token> tokens = tokenize(hint.span.text());
    if (tokens.size() == 1) continue;
    try {
      if (hint.place == WrittenHint::Place::kMisplaced) throw Unreadable{"misplaced hint"};
      if (hint.place == WrittenHint::Place::kBlock) {
        parsed[index] = Parser(std::move(tokens), index, verdicts).parse();
        continue;
      }
      ++join_hints;
      const std::optional<JoinMethod> method = method_of_word(tokens[0]);
      if (!method || tokens.size() > 2) throw Unreadable{"a join hint is shuffle or broadcast"};
      verdicts.open(index,
                    fmt::format("[{}]_{}", absl::AsciiStrToLower(tokens[0].text), join_hints));
      parsed[index] = JoinHint{*method};
    } catch (const Unreadable& error) {
      verdicts.reject(verdicts.open(index, collapse_space(hint.span.text())), error.reason);
    }
  }
  return parsed;
}

}  // namespace sqlc::hints
