#include "tools/command/shell/completion.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "tools/command/shell/outline.h"
#include "tools/command/signals.h"
#include "tools/command/terminal.h"

namespace sqlc::shell {
namespace {

using Words = std::vector<std::string>;
using Tokens = std::span<const Token>;
using enum Token::Kind;

// Before a statement names its tables, columns come from all, unless that would open many files.
constexpr size_t kMostTablesToOpen = 32;

Completions offer(size_t start, Words words) {
  std::erase_if(words, [](const std::string& word) {
    return word.find_first_of("\n\t") != std::string::npos || printable(word) != word;
  });
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return {start, std::move(words)};
}

// A statement that is being typed may well name what does not exist.
Rows try_query(Connection& connection, const std::string& query) {
  try {
    return was_interrupted() ? Rows() : connection.execute(query);
  } catch (const Error&) {
    return {};
  }
}

// The tokens of the statement that a place in the text belongs to.
std::vector<Token> statement_around(std::string_view sql, const char* place) {
  std::vector<Token> statement;
  for (const Token& token : tokenize_code(sql)) {
    if (!token.is(";")) {
      statement.push_back(token);
    } else if (token.text.data() < place) {
      statement.clear();
    } else {
      break;
    }
  }
  return statement;
}

class SqlCompleter {
 public:
  SqlCompleter(Connection& connection, std::string_view sql, size_t cursor)
      : connection_(connection),
        head_(sql.substr(0, cursor)),
        statement_(statement_around(sql, head_.end())),
        outline_(statement_),
        start_(cursor) {}

  Completions complete() && {
    const std::vector<Token> typed = tokenize(head_);
    const Token last = typed.empty() ? Token() : typed.back();
    if (last.is_open && last.kind == kComment) return {};
    if (last.is_open && last.kind == kString) return complete_file(last);
    if (last.is_open && last.kind == kHint) {
      const std::vector<Token> hint = tokenize(last.text.substr(3));
      add_for_hint(take_word(hint));
    } else {
      take_word(typed);
      add_for_code(before(head_.data() + start_));
    }
    return offer(start_, std::move(words_));
  }

 private:
  Tokens before(const char* place) const {
    const auto is_earlier = [&](const Token& token) { return token.text.data() < place; };
    return {statement_.begin(), std::ranges::partition_point(statement_, is_earlier)};
  }

  // Takes the name that ends at the cursor, if one does, and returns the tokens before it.
  Tokens take_word(Tokens tokens) {
    if (tokens.empty() || tokens.back().kind != kName || tokens.back().text.end() != head_.end()) {
      return tokens;
    }
    start_ -= tokens.back().text.size();
    word_ = tokens.back().name();
    return tokens.first(tokens.size() - 1);
  }

  Completions complete_file(const Token& literal) const {
    const Tokens earlier = before(&literal.text.front());
    const size_t count = earlier.size();
    const bool is_file =
        (count > 0 && earlier.back().is("TO")) || expects_table(earlier) ||
        (count > 2 && earlier.back().is("(") && expects_table(earlier.first(count - 2)));
    return is_file ? complete_path(head_, head_.size() - literal.text.size() + 1) : Completions();
  }

  void add_for_hint(Tokens earlier) {
    const Token* hint = nullptr;  // Whose arguments the cursor is in.
    for (int depth = 0; const Token& token : earlier) {
      if (token.is("(") && depth++ == 0 && &token != earlier.data()) hint = &token - 1;
      if (token.is(")") && --depth == 0) hint = nullptr;
    }
    if (hint == nullptr) return add_keywords(words_of(Vocabulary::kHints));
    if (hint->is("SET_VAR"))
      return add_keywords(words_of(Vocabulary::kSettings), /*keep_case=*/true);
    if (hint->is("LEADING")) add_keywords({"SHUFFLE", "BROADCAST"});
    add_relations();
    if (outline_.relations.empty()) add_names(tables());
  }

  void add_for_code(Tokens earlier) {
    const size_t count = earlier.size();
    if (count == 0) return add_keywords(words_of(Vocabulary::kKeywords));
    if (count == 1 && earlier[0].is("SET")) {
      return add_keywords(words_of(Vocabulary::kSettings), /*keep_case=*/true);
    }
    if (count == 1 && earlier[0].is("USE")) return add_names(databases());
    if (count > 1 && earlier.back().is(".")) {
      const std::string owner = earlier[count - 2].name();
      if (!expects_table(earlier.first(count - 2))) return add_columns_of(owner);
      return add_names(names_shown(connection_, "SHOW TABLES IN " + spell_name(owner)));
    }
    if (expects_table(earlier)) {
      add_names(tables());
      add_names(outline_.common_tables);
      if (words_.empty()) add_names(databases());
      if (words_.empty()) add_keywords(words_of(Vocabulary::kKeywords));
      return;
    }
    add_columns();
    add_relations();
    if (word_.empty()) return;
    add_keywords(words_of(Vocabulary::kKeywords));
    add_keywords(words_of(Vocabulary::kFunctions));
  }

  Words tables() { return names_shown(connection_, "SHOW TABLES"); }
  Words databases() { return names_shown(connection_, "SHOW DATABASES"); }

  void add_relations() {
    for (const Outline::Relation& relation : outline_.relations) {
      // After a table, half a keyword looks like its alias.
      if (relation.name != word_) add_name(relation.name);
    }
  }

  void add_columns() {
    for (const Outline::Relation& relation : outline_.relations) add_columns_in(relation.text);
    if (!outline_.relations.empty() || word_.empty()) return;
    if (const Words all = tables(); all.size() <= kMostTablesToOpen) {
      for (const std::string& table : all) add_columns_in(spell_name(table));
    }
  }

  void add_columns_of(const std::string& owner) {
    const auto is_owner = [&](const Outline::Relation& each) {
      return absl::EqualsIgnoreCase(each.name, owner);
    };
    const auto relation = std::ranges::find_if(outline_.relations, is_owner);
    add_columns_in(relation != outline_.relations.end() ? relation->text : spell_name(owner));
  }

  // The optimizer sees that no row is wanted, so none is computed.
  void add_columns_in(std::string_view relation) {
    const Rows none = try_query(
        connection_, fmt::format("{} SELECT * FROM {} LIMIT 0", outline_.with_clause, relation));
    for (const ColumnInfo& column : none.columns()) add_name(column.name);
  }

  void add_names(const Words& names) {
    for (const std::string& name : names) add_name(name);
  }

  void add_name(const std::string& name) {
    if (!name.empty() && absl::StartsWithIgnoreCase(name, word_))
      words_.push_back(spell_name(name));
  }

  // They follow the case of what has been typed.
  void add_keywords(const Words& keywords, bool keep_case = false) {
    const bool is_lower = std::ranges::any_of(word_, absl::ascii_islower);
    for (const std::string& keyword : keywords) {
      if (!absl::StartsWithIgnoreCase(keyword, word_)) continue;
      words_.push_back(keep_case  ? keyword
                       : is_lower ? absl::AsciiStrToLower(keyword)
                                  : absl::AsciiStrToUpper(keyword));
    }
  }

  Connection& connection_;
  std::string_view head_;  // The text before the cursor.
  std::vector<Token> statement_;
  Outline outline_;
  size_t start_;
  std::string word_;
  Words words_;
};

}  // namespace

Completions complete_sql(Connection& connection, std::string_view sql, size_t cursor) {
  return SqlCompleter(connection, sql, cursor).complete();
}

Completions complete_choice(const Words& choices, std::string_view text, size_t start) {
  Words words = choices;
  std::erase_if(words,
                [&](const std::string& word) { return !word.starts_with(text.substr(start)); });
  return offer(start, std::move(words));
}

Completions complete_path(std::string_view text, size_t start) {
  namespace fs = std::filesystem;
  const std::string_view path = text.substr(start);
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  const bool wants_hidden = path.substr(folder.size()).starts_with('.');
  Words names;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') && !wants_hidden) continue;
    names.push_back(entry->is_directory(error) ? name + '/' : name);
  }
  return complete_choice(names, text, start + folder.size());
}

Words names_shown(Connection& connection, const std::string& statement) {
  const Rows rows = try_query(connection, statement);
  Words names;
  for (uint64_t row = 0; row < rows.size(); ++row) {
    names.push_back(std::get<std::string>(rows.at(row, 0)));
  }
  return names;
}

}  // namespace sqlc::shell
