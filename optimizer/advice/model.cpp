// What rules ask of a Model. model_builder.cpp makes it.

#include "optimizer/advice/model.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "runtime/types/utf8.h"

namespace sqlc::advice {

std::string_view Model::text(Span span) const { return fragments_.at(span.source)->place(span); }

Words Model::words_from(std::string_view place) const {
  const auto first = std::ranges::partition_point(statement.words, [&](const Word& word) {
    return word.text.data() + word.text.size() <= place.data();
  });
  return {first, statement.words.end()};
}

std::string Model::quote(std::string_view place) const {
  constexpr int64_t kLongest = 60;
  std::string shown;
  const char* previous_end = place.data();
  for (const Word& word : words_from(place)) {
    if (word.text.data() >= place.data() + place.size() || utf8::length(shown) > kLongest) break;
    if (word.text.data() > previous_end) shown += ' ';
    shown += word.kind == Word::Kind::kTypographic
                 ? straightened(word)
                 : std::string(utf8::prefix(word.text, kLongest + 1));
    previous_end = word.text.data() + word.text.size();
  }
  if (utf8::length(shown) <= kLongest) return shown;
  return std::string(utf8::prefix(shown, kLongest)) + "...";
}

Reference Model::reference(const Node& column) const {
  const auto found = references_.find(&column);
  return found != references_.end() ? found->second : Reference{};
}

bool Model::is_column(const Node& node) const {
  return node.kind == Kind::kColumn && !reference(node).is_constant;
}

Nodes Model::columns_in(const Node& expression) const {
  Nodes columns;
  any_part(expression, [&](const Node& part) {
    if (is_column(part)) columns.push_back(&part);
    return false;
  });
  return columns;
}

std::optional<Type> Model::type_of(const Node& expression) const {
  const ColumnFacts* column = reference(expression).column;
  return column != nullptr ? column->type : std::nullopt;
}

bool Model::may_be_null(const Node& expression, const Block& block) const {
  const auto nullable = [&](const Node& part) { return may_be_null(part, block); };
  if (is_literal(expression)) return expression.kind == Kind::kNull;
  if (is_operator(expression, {"+", "-", "*"}) || expression.kind == Kind::kRow) {
    return std::ranges::any_of(expression.children, nullable);
  }
  if (expression.kind == Kind::kCall) {
    const std::string& name = expression.text;
    if (name == "coalesce" || name == "nvl" || name == "ifnull") {
      return std::ranges::all_of(expression[0].children, nullable);
    }
    if ((name == "min" || name == "max" || name == "sum") && block.plain_group_by != nullptr &&
        expression.children.size() == 1) {
      return std::ranges::any_of(expression[0].children, nullable);
    }
    return name != "count" && name != "row_number";
  }
  if (!is_column(expression)) return true;
  if (block.has_sets) return true;
  const Reference found = reference(expression);
  const std::string name = column_name(expression);
  if (block.without_nulls.contains(std::pair(found.relation, name)) ||
      block.without_nulls.contains(std::pair<const Relation*, std::string>(nullptr, name))) {
    return false;
  }
  return found.column == nullptr || found.column->nullable || found.relation->padded;
}

bool Model::is_stored(const Node& column, const Block& block) const {
  const Reference found = reference(column);
  if (found.column != nullptr) return found.column->stored;
  if (found.relation != nullptr) return !found.relation->is_minor && found.relation->shape->open;
  return block.relations.empty() || block.relations.front().shape->open ||
         block.relations.back().shape->open;
}

const Block* Model::block_of(const Node& query) const {
  const auto found = blocks_by_select_.find(&body_of(query));
  return found != blocks_by_select_.end() ? found->second : nullptr;
}

std::span<const Node> Block::items() const {
  return node->kind == Kind::kSelect ? std::span<const Node>((*node)[0].children)
                                     : std::span<const Node>();
}

const Node& body_of(const Node& query) {
  const Node* body = &query;
  while (body->kind == Kind::kQuery) body = &(*body)[0];
  return *body;
}

std::string output_name(const Node& item, size_t position) {
  if (const Node* alias = item.find(Kind::kAlias)) return absl::AsciiStrToLower(alias->text);
  const Node& uncast = item[0].kind == Kind::kCast ? item[0][0] : item[0];
  const Node& value = uncast.kind == Kind::kDoubleQuoted ? uncast[0] : uncast;
  if (value.kind == Kind::kColumn) return column_name(value);
  return value.kind == Kind::kString ? absl::AsciiStrToLower(value.text)
                                     : fmt::format("_c{}", position);
}

}  // namespace sqlc::advice
