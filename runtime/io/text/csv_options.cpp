#include "runtime/io/text/csv_options.h"

namespace sqlc {
namespace {

using Option = KnownOption<CsvOptions>;

const std::vector<Option>& known_options() {
  static const std::vector<Option> options = {
      {{"separator", "sep", "delim", "delimiter"},
       [](CsvOptions& csv, GivenOption given) { csv.separator = given.character(); }},
      {{"quote"},
       [](CsvOptions& csv, GivenOption given) { csv.quote = given.character_or_none(); }},
      {{"escape"},
       [](CsvOptions& csv, GivenOption given) { csv.escape = given.character_or_none(); }},
      {{"header"}, [](CsvOptions& csv, GivenOption given) { csv.header = given.boolean(); }},
      {{"skip"},
       [](CsvOptions& csv, GivenOption given) { csv.skipped_lines = given.count("lines"); }},
      {{"null_text", "nullvalue", "nullstr"},
       [](CsvOptions& csv, GivenOption given) { csv.null_text = given.value; }},
      {{"encoding"}, [](CsvOptions& csv, GivenOption given) { csv.encoding = given.value; }},
      {{"decimal_mark", "decimal_separator"},
       [](CsvOptions& csv, GivenOption given) {
         csv.conventions.mark = static_cast<DecimalMark>(given.one_of({".", ","}));
       }},
      {{"date_order"},
       [](CsvOptions& csv, GivenOption given) {
         csv.conventions.order = static_cast<DateOrder>(given.one_of({"dmy", "mdy"}));
       }},
      {{"all_text", "all_varchar"},
       [](CsvOptions& csv, GivenOption given) { csv.all_text = given.boolean(); }},
      {{"text_columns"},
       [](CsvOptions& csv, GivenOption given) { csv.text_columns = given.names(); }},
      {{"keep_empty_rows"},
       [](CsvOptions& csv, GivenOption given) { csv.keep_empty_rows = given.boolean(); }},
  };
  return options;
}

}  // namespace

CsvOptions CsvOptions::parse(const FileOptions& options) {
  CsvOptions csv;
  apply_options(options, known_options(), "CSV files", csv);
  if (csv.escape == csv.quote) csv.escape.reset();  // A doubled quote is always understood.
  return csv;
}

}  // namespace sqlc
