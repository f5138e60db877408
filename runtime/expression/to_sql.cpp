#include <array>
#include <utility>

#include "runtime/expression/evaluator.h"
#include "runtime/expression/function.h"
#include "runtime/types/text_form.h"

namespace sqlc {
namespace {

using enum ExprKind;

// Printing stops here, which also bounds the time that a shared graph takes.
constexpr size_t kLongestSql = 2'000;

class Printer {
 public:
  explicit Printer(const std::function<std::string(ColumnId)>& column_name)
      : column_name_(&column_name) {}

  std::string finish() && { return cut_ ? std::move(out_) + "..." : std::move(out_); }

  void print(const Expr& expr) {
    if (full()) return;
    if (expr.null_on_error && expr.kind != kCast) write("try(");
    print_node(expr);
    if (expr.null_on_error && expr.kind != kCast) write(")");
  }

 private:
  bool full() { return cut_ = out_.size() >= kLongestSql; }

  void put(std::string_view text) {
    if (!full()) out_ += text;
  }
  void put(const ExprPtr& expr) { print(*expr); }
  void put(const Value& value) { put(short_literal(value.type(), value.scalar())); }
  void write(const auto&... parts) { (put(parts), ...); }

  void write_list(const auto& items, std::string_view separator) {
    for (size_t i = 0; i < items.size() && !full(); ++i) write(i > 0 ? separator : "", items[i]);
  }

  void write_infix(std::string_view symbol, const std::vector<ExprPtr>& args) {
    write("(");
    write_list(args, " " + std::string(symbol) + " ");
    write(")");
  }

  void write_call(std::string_view name, const std::vector<ExprPtr>& args) {
    const bool is_operator = name == "like" || name == "rlike" || name.size() == 1;
    if (is_operator && args.size() == 2) {
      write_infix(name, args);
      return;
    }
    write(name, "(");
    write_list(args, ", ");
    write(")");
  }

  void print_node(const Expr& expr) {
    const std::vector<ExprPtr>& args = expr.args;
    switch (expr.kind) {
      case kLiteral:
        write(expr.value());
        break;
      case kColumn:
        write((*column_name_)(expr.column()));
        break;
      case kParameter:
        if (expr.parameter().formula) return write(expr.parameter().formula);
        write(parameter_spelling(expr.parameter().name));
        break;
      case kCast:
        write(expr.null_on_error ? "try_cast(" : "cast(", args[0], " as ", expr.type.name(), ")");
        break;
      case kNegate:
        write("(- ", args[0], ")");
        break;
      case kNot:
        write("(NOT ", args[0], ")");
        break;
      case kIsNull:
      case kIsNotNull:
        write("(", args[0], expr.kind == kIsNull ? " IS NULL)" : " IS NOT NULL)");
        break;
      case kCase:
        write("CASE");
        for (size_t i = 0; i + 1 < args.size(); i += 2)
          write(" WHEN ", args[i], " THEN ", args[i + 1]);
        write(" ELSE ", args.back(), " END");
        break;
      case kCoalesce:
        write_call("coalesce", args);
        break;
      case kInList:
        write("(", args[0], " IN (");
        write_list(expr.list().values, ", ");
        if (expr.list().has_null) write(expr.list().values.empty() ? "NULL" : ", NULL");
        write("))");
        break;
      case kCall:
        write_call(expr.function().name, args);
        break;
      case kLookup:
        write(expr.lookup().original);
        break;
      default:
        write_infix(operator_symbol(expr.kind), args);
    }
  }

  const std::function<std::string(ColumnId)>* column_name_;
  std::string out_;
  bool cut_ = false;
};

}  // namespace

std::string_view operator_symbol(ExprKind kind) {
  static constexpr std::array kSymbols = {"-",  "+", "-",  "*", "/",  "DIV", "%",   "=",
                                          "<>", "<", "<=", ">", ">=", "<=>", "AND", "OR"};
  static_assert(kSymbols.size() == std::to_underlying(kOr) - std::to_underlying(kNegate) + 1);
  return kSymbols.at(std::to_underlying(kind) - std::to_underlying(kNegate));
}

std::string parameter_spelling(std::string_view name) {
  return (name.find_first_not_of("0123456789") == name.npos ? "?" : ":") + std::string(name);
}

std::string to_sql(const Expr& expr, const std::function<std::string(ColumnId)>& column_name) {
  Printer printer(column_name);
  printer.print(expr);
  return std::move(printer).finish();
}

}  // namespace sqlc
