#include "codegen/values/row.h"

#include <algorithm>

#include "runtime/base/diagnostic.h"
#include "runtime/base/overloaded.h"

namespace sqlc::codegen {
namespace {

constexpr auto kId = &std::pair<ColumnId, Row::Entry>::first;

}  // namespace

SqlVal Row::Entry::value(Pipeline& b) const {
  return std::visit(
             Overloaded{
                 [](const SqlVal& value) { return value; },
                 [&](const Fetch& from) { return fetch(b, from.column, from.row, facts.strings); },
                 [&](const Load& load) { return load(b); },
             },
             source)
      .conform(b, facts);
}

void Row::add(ColumnId id, Entry entry) {
  const auto place = std::ranges::lower_bound(entries_, id, {}, kId);
  if (place != entries_.end() && place->first == id) {
    place->second = std::move(entry);
  } else {
    entries_.emplace(place, id, std::move(entry));
  }
}

const Row::Entry& Row::entry(ColumnId id) const {
  const auto found = std::ranges::lower_bound(entries_, id, {}, kId);
  if (found == entries_.end() || found->first != id) {
    throw Diagnostic(ErrorKind::kInternal, {}, "the plan reads column {} where it is not available",
                     std::to_underlying(id));
  }
  return found->second;
}

SqlVal Row::get(Pipeline& b, ColumnId id) const {
  return entry(id).value(b).named(b.query.plan.columns[id].name);
}

std::vector<SqlVal> Row::get(Pipeline& b, std::span<const ColumnId> ids) const {
  std::vector<SqlVal> values;
  values.reserve(ids.size());
  for (const ColumnId id : ids) values.push_back(get(b, id));
  return values;
}

Row Row::with(const Row& other) const {
  Row both;
  both.entries_.reserve(entries_.size() + other.entries_.size());
  std::ranges::set_union(other.entries_, entries_, std::back_inserter(both.entries_), {}, kId, kId);
  return both;
}

Row Row::or_nulls(Val<bool> padded) const {
  Row row;
  for (const auto& [id, entry] : entries_) {
    ValueFacts facts = entry.facts;
    facts.nullable = true;
    row.add(id, {facts, [entry, padded](Pipeline& b) { return entry.value(b).or_null(padded); }});
  }
  return row;
}

Row Row::as_output_of(const physical::Node& node) const {
  Row row;
  row.entries_.reserve(node.outputs.size());
  for (const ColumnId id : node.outputs) row.add(id, {node.facts.at(id), entry(id).source});
  return row;
}

Row Row::nulls(Builder& b, const physical::Node& node) {
  Row row;
  for (const ColumnId id : node.outputs) row.add(id, SqlVal::null_of(b, node.facts.at(id)));
  return row;
}

}  // namespace sqlc::codegen
