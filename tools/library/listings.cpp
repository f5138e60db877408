#include "tools/library/listings.h"

#include <fmt/ranges.h>

#include <cmath>
#include <initializer_list>
#include <vector>

#include "runtime/database/mapped_table.h"
#include "runtime/types/text_form.h"

namespace sqlc {
namespace {

using Rows = std::vector<std::vector<Value>>;

Schema text_columns(std::initializer_list<const char*> names) {
  Schema schema;
  for (const char* name : names) schema.push_back({name, TypeId::kString});
  return schema;
}

const ResidentTable* as_resident(const Table* table) {
  return dynamic_cast<const ResidentTable*>(table);
}

std::string_view kind_of(const CatalogEntry& entry) {
  if (entry.view) return "view";
  if (dynamic_cast<const database::MappedTable*>(entry.table.get()) != nullptr) return "stored";
  return as_resident(entry.table.get()) != nullptr ? "resident" : "streamed";
}

Value rounded(double estimate) { return Value::integer(TypeId::kBigInt, std::llround(estimate)); }

std::string spell_facts(const Column& column) {
  if (column.rows == 0) return "";
  std::vector<std::string> facts;
  if (column.encoding == Encoding::kInteger) {
    std::string& range = facts.emplace_back("within ");
    append_text_form(range, column.type, Scalar::of_integer(column.facts.range.min));
    range += " to ";
    append_text_form(range, column.type, Scalar::of_integer(column.facts.range.max));
  }
  if (column.encoding == Encoding::kDictionary) facts.emplace_back("dictionary");
  if (column.coded_strings) facts.emplace_back("codes for grouping");
  if (!column.facts.has_nulls) facts.emplace_back("no NULLs");
  if (column.facts.sorted) facts.emplace_back("sorted");
  if (column.facts.unique) facts.emplace_back("unique");
  if (column.is_dense()) facts.emplace_back("dense");
  return fmt::to_string(fmt::join(facts, ", "));
}

}  // namespace

Result list_plan(std::span<const std::string> lines) {
  Rows rows;
  for (const std::string& line : lines) rows.push_back({Value::string(line)});
  return Result::of_rows(text_columns({"plan"}), rows);
}

Result list_settings(std::span<const Settings::Listed> settings) {
  Rows rows;
  for (const auto& [name, value, summary] : settings) {
    rows.push_back({Value::string(name), Value::string(value), Value::string(summary)});
  }
  return Result::of_rows(text_columns({"name", "value", "summary"}), rows);
}

Result list_databases(const Catalog& catalog) {
  Rows rows;
  for (const std::string& name : catalog.databases()) rows.push_back({Value::string(name)});
  return Result::of_rows(text_columns({"name"}), rows);
}

Result list_tables(const Catalog& catalog, std::string_view database) {
  Rows rows;
  for (const std::string_view owner : {database, Catalog::kSessionDatabase}) {
    const size_t qualifier_bytes = Catalog::full_name(owner, "").size();
    for (const std::string& name : catalog.names_in(owner)) {
      rows.push_back({Value::string(name.substr(qualifier_bytes)),
                      Value::string(kind_of(*catalog.find(name)))});
    }
  }
  return Result::of_rows(text_columns({"name", "kind"}), rows);
}

Result list_columns(const Schema& schema, const Table* table) {
  const ResidentTable* resident = as_resident(table);
  const Value unknown = Value::null(TypeId::kBigInt);
  Rows rows;
  for (size_t i = 0; i < schema.size(); ++i) {
    rows.push_back({Value::string(schema[i].name), Value::string(schema[i].type.name()),
                    Value::boolean(schema[i].nullable),
                    table != nullptr ? rounded(table->estimated_rows()) : unknown,
                    table != nullptr ? rounded(table->estimated_distinct(i)) : unknown,
                    resident != nullptr ? Value::string(spell_facts(*resident->column(i)))
                                        : Value::null(TypeId::kString)});
  }
  return Result::of_rows({{"name", TypeId::kString},
                          {"type", TypeId::kString},
                          {"nullable", TypeId::kBoolean},
                          {"rows", TypeId::kBigInt},
                          {"distinct", TypeId::kBigInt},
                          {"facts", TypeId::kString}},
                         rows);
}

}  // namespace sqlc
