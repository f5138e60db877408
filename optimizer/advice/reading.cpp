#include "optimizer/advice/reading.h"

#include <algorithm>
#include <array>
#include <memory>

#include "frontend/parser/parser.h"
#include "runtime/types/utf8.h"

namespace sqlc::advice {
namespace {

using enum Word::Kind;

// Each attempt parses the text again, so their number is bounded.
constexpr int kMostDroppedClauses = 4;
constexpr int kMostLevelsOfSubqueries = 2;

// They hold no query, unless in parentheses.
bool is_other_statement(const Word& first) {
  return first.is_any(
      {"abort",   "add",     "admin",   "alter",   "analyze",  "begin",    "call",     "cancel",
       "clear",   "comment", "commit",  "compute", "copy",     "declare",  "desc",     "describe",
       "dfs",     "drop",    "execute", "exit",    "export",   "grant",    "import",   "invalidate",
       "kill",    "list",    "load",    "lock",    "merge",    "msck",     "optimize", "quit",
       "refresh", "reload",  "repair",  "reset",   "revoke",   "rollback", "set",      "show",
       "source",  "start",   "switch",  "sync",    "truncate", "uncache",  "unlock",   "use",
       "vacuum",  "!"});
}

bool starts_query(Words words) {
  constexpr size_t kMostParentheses = 8;
  size_t at = 0;
  while (at < std::min(words.size(), kMostParentheses) && words[at].is("(")) ++at;
  const Cursor cursor(words.subspan(at));
  return cursor.at({"select"}) || cursor.at({"values"}) ||
         (cursor.at({"with"}) && !cursor.at({"with", "label"}));
}

bool starts_insert(Words words) {
  return words.size() > 1 && words[0].is("insert") &&
         (words[1].is_any({"into", "overwrite"}) || words[1].kind == kHint);
}

bool starts_clause(const Word& word) {
  return word.is_any({"select", "from", "where", "group", "having", "qualify", "order", "sort",
                      "cluster", "distribute", "limit", "union", "intersect", "except", "minus"});
}

// The words up to where the cursor stands.
Words before(Words words, const Cursor& cursor) {
  return words.first(words.size() - cursor.rest().size());
}

class Reader {
 public:
  explicit Reader(const StatementText& statement)
      : statement_(statement), painted_(statement.text.size(), ' ') {}

  Reading run() && {
    const Words words = statement_.words;
    for (const Word& word : words) paint_word(word);
    for (size_t at = 0; at < words.size(); ++at) paint_foreign_syntax(words.subspan(at));
    read();
    reading_.exact = reading_.exact && reading_.complete;
    return std::move(reading_);
  }

 private:
  size_t offset(std::string_view place) const { return place.data() - statement_.text.data(); }

  void paint(std::string_view place, std::string_view text = "", char padding = ' ') {
    const auto start = painted_.begin() + offset(place);
    std::fill_n(start, place.size(), padding);
    std::ranges::copy(text.substr(0, place.size()), start);
  }
  void paint(Words words, std::string_view text = "") {
    if (!words.empty()) paint(through(words.front().text, words.back().text), text);
  }

  void paint_word(const Word& word) {
    if (word.kind == kTypographic) {
      const std::string text = straightened(word);
      paint(word.text, text.size() <= word.text.size() ? text : "''");
      if (text.size() > word.text.size()) reading_.exact = false;
    } else if (word.kind == kLookalike) {
      paint(word.text, find_lookalike(word.text)->meant.substr(0, 1));
      if (find_lookalike(word.text)->meant != " ") give_up_exactness(/*hides_errors=*/true);
    } else if (word.kind == kUnclosed && word.text.starts_with("/*")) {
      reading_.complete = false;
    } else if (word.kind == kVariable) {
      paint(word.text, "", '_');
      give_up_exactness(/*hides_errors=*/true);
    } else if (word.text.contains("${") || (word.kind == kString && word.text.contains("{{"))) {
      std::ranges::replace_copy(word.text, painted_.begin() + offset(word.text), '$', '_');
      give_up_exactness();
    } else {
      paint(word.text, word.text);
    }
  }

  void give_up_exactness(bool hides_errors = false) {
    reading_.exact = false;
    reports_errors_ = reports_errors_ && !hides_errors;
  }

  void paint_foreign_syntax(Words words) {
    Cursor cursor(words);
    const Word* previous = words.data() == statement_.words.data() ? nullptr : words.data() - 1;
    if (painted_[offset(words[0].text)] == ' ') return;
    if (cursor.take({"lateral", "view"})) {
      cursor.take({"outer"});
      paint(before(words, cursor), "JOIN");
      paint_view_columns(cursor);
    } else if (cursor.at({"tablesample", "("}) || cursor.at({"pivot", "("}) ||
               cursor.at({"unpivot", "("}) ||
               (cursor.at({"partition", "("}) && follows_table(words))) {
      if (words[0].is_any({"pivot", "unpivot"})) reading_.complete = false;
      cursor.skip();
      cursor.skip();
      paint(before(words, cursor));
    } else if (cursor.at({"["}) && previous != nullptr && !previous->is("join")) {
      paint(cursor.skip());
    } else if (words[0].is_any({".", ":"}) && previous != nullptr && words.size() > 1 &&
               words[1].kind == kPlain &&
               (previous->is_any({")", "]"}) || (words[0].is(":") && previous->kind == kPlain))) {
      paint(words.first(2));  // A field of a struct or of JSON.
    } else if (words[0].is_any({"match_any", "match_all", "match_phrase"})) {
      paint(words.first(1), "LIKE");
    } else if (cursor.at({"-", ">"})) {
      paint(words.first(2), "+");
    } else if (cursor.at({"transform", "("}) && previous != nullptr && previous->is("select")) {
      reports_errors_ = false;
    } else {
      return;
    }
    give_up_exactness();
  }

  // Whether the words follow `FROM t` or `JOIN db.t`.
  bool follows_table(Words words) const {
    const auto starts_relation = [&](ptrdiff_t back) {
      return words.data() - statement_.words.data() >= back &&
             words.data()[-back].is_any({"from", "join"});
    };
    return starts_relation(2) || (starts_relation(4) && words.data()[-2].is("."));
  }

  // The `AS a, b` after `explode(x) alias`.
  void paint_view_columns(Cursor cursor) {
    cursor.skip();
    cursor.skip();
    if (!cursor.at({"as"})) cursor.skip();
    const Words columns = cursor.rest();
    if (!cursor.take({"as"})) return;
    cursor.skip();
    while (cursor.take({","})) cursor.skip();
    paint(before(columns, cursor));
  }

  void read() {
    Words words = code_of(statement_);
    Cursor cursor(words);
    if (cursor.take({"explain"})) {
      while (!cursor.done() && !starts_query(cursor.rest()) &&
             !cursor.rest()[0].is_any({"insert", "create", "from", "update", "delete"})) {
        cursor.skip();
      }
      words = cursor.rest();
    }
    if (words.empty()) return;
    if (words[0].is_any({"create", "cache"}) || cursor.at({"alter", "view"})) {
      read_definition(words);
    } else if (is_other_statement(words[0]) || cursor.at({"delete", "jar"})) {
      reports_errors_ = false;
      parse_subqueries(words, words[0].is("copy") ? Use::kWrite : Use::kRelation, 1);
    } else {
      // The parser notes the hints that stand before a query.
      read_query(words.data() == code_of(statement_).data() ? statement_.words : words);
    }
  }

  void read_definition(Words words) {
    Cursor cursor(words);
    while (cursor.seek({"as"})) {
      if (!starts_query(cursor.rest())) continue;
      const bool is_view = Cursor(before(words, cursor)).seek({"view"});
      return parse_query(cursor.rest(), is_view ? Use::kView : Use::kWrite, 0);
    }
  }

  // Only the queries of an INSERT are parsed, since its head differs from engine to engine.
  void read_query(Words words) {
    std::vector<Words> inserts;  // Each to the statement's end.
    bool starts_with_from = false;
    bool has_select = false;
    for (Cursor cursor(words); !cursor.done();) {
      const Words rest = cursor.rest();
      if (starts_insert(rest)) {
        while (!cursor.done() && !starts_query(cursor.rest())) cursor.skip();
        paint(before(rest, cursor));
        inserts.push_back(rest);
        if (cursor.done()) return;
        continue;
      }
      has_select = has_select || cursor.at({"select"}) || cursor.at({"delete"});
      starts_with_from = starts_with_from ||
                         (cursor.at({"from"}) && !has_select && words[0].is_any({"from", "with"}));
      cursor.skip();
    }
    if (!starts_with_from)
      return parse_query(words, inserts.empty() ? Use::kResult : Use::kWrite, 0);

    // Hive's FROM ... INSERT ... SELECT, whose parts are read one by one.
    reading_.complete = reports_errors_ = false;
    for (const Words insert : inserts) {
      read_part(words.first(words.size() - insert.size()));
      words = insert;
    }
    read_part(words);
  }

  void read_part(Words words) {
    if (words.empty()) return;
    if (words[0].is("with")) return parse_subqueries(words, Use::kRelation, 1);
    parse_query(words, Use::kWrite, 0, words[0].is("from") ? "SELECT 1 " : "");
  }

  void parse_query(Words words, Use use, int level, std::string_view prefix = "") {
    if (words.empty()) return;
    const std::string_view written = through(words.front().text, words.back().text);
    for (int dropped = 0; dropped <= kMostDroppedClauses; ++dropped) {
      Fragment fragment{.use = use, .written = written};
      fragment.tree.source = std::make_shared<const Source>(
          "", std::string(prefix) + painted_.substr(offset(written), written.size()));
      try {
        fragment.tree = parse(fragment.tree.source);
        reading_.fragments.push_back(std::move(fragment));
        return;
      } catch (const Diagnostic& error) {
        const Failure failure = failure_of(error, fragment);
        if (std::exchange(reports_errors_, false) && error.kind() != ErrorKind::kUnsupported) {
          reading_.failure = failure;
        }
        reading_.complete = false;
        if (error.kind() == ErrorKind::kLimit) return;
        if (!drop_clause(words, failure.place)) break;
      }
    }
    parse_subqueries(words, Use::kRelation, level + 1);
  }

  void parse_subqueries(Words words, Use use, int level) {
    if (level > kMostLevelsOfSubqueries) return;
    for (Cursor cursor(words); !cursor.done();) {
      const bool follows_exists = cursor.take({"exists"});
      if (cursor.at({"("}) && starts_query(cursor.rest())) {
        parse_query(inside(cursor.skip()), follows_exists ? Use::kExists : use, level);
      } else if (!cursor.take({"("})) {
        cursor.skip();
      }
    }
  }

  // Paints over the innermost clause that has begun before the place. False if there is none.
  bool drop_clause(Words words, std::string_view place) {
    Words clause;
    for (Cursor cursor(words); !cursor.done() && cursor.rest()[0].text.data() < place.data();) {
      const Words rest = cursor.rest();
      const Words next = cursor.skip();
      if (starts_clause(next[0]) && painted_[offset(next[0].text)] != ' ') clause = rest;
      if (next.size() > 1 && next.back().text.data() >= place.data() && starts_query(next)) {
        cursor = Cursor(inside(next));
      }
    }
    if (clause.empty()) return false;
    Cursor end(clause.subspan(1));
    while (!end.done() && !starts_clause(end.rest()[0])) end.skip();
    paint(before(clause, end), clause[0].is("select") ? "SELECT 1" : "");
    return true;
  }

  const StatementText& statement_;
  std::string painted_;  // What the parser gets in place of the statement's text.
  Reading reading_;
  bool reports_errors_ = true;
};

}  // namespace

std::string_view Fragment::place(Span span) const {
  const size_t prefix = tree.source->text.size() - written.size();
  const size_t begin = std::max<size_t>(span.begin, prefix);
  return written.substr(begin - prefix, std::max<size_t>(span.end, begin) - begin);
}

Reading read_statement(const StatementText& statement) { return Reader(statement).run(); }

Failure failure_of(const Diagnostic& error, const Fragment& fragment) {
  const std::optional<Diagnostic::Place>& place = error.place();
  // The source of a view has a name, and that of a fragment has none.
  if (!place || !place->source_name.empty()) return {fragment.written, error.what()};
  const std::string_view rest = std::string_view(fragment.tree.source->text).substr(place->begin);
  const auto least_end = static_cast<uint32_t>(place->begin + utf8::prefix(rest, 1).size());
  return {fragment.place({nullptr, place->begin, std::max(place->end, least_end)}), error.what(),
          error.advice()};
}

}  // namespace sqlc::advice
