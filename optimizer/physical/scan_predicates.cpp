#include "optimizer/physical/scan_predicates.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "optimizer/facts/ranges.h"
#include "optimizer/physical/subplan.h"
#include "runtime/expression/evaluator.h"
#include "runtime/expression/operators.h"
#include "runtime/functions/like_pattern.h"
#include "runtime/scan/comparisons.h"
#include "runtime/storage/arrays.h"

namespace sqlc::physical {
namespace {

using Predicate = std::optional<ScanPredicate>;

constexpr UInt128 kMostBitsInSet = 1U << 22U;
// Each takes a pass over the rows. Beyond these, one look-up for each row is quicker.
constexpr size_t kMostAlternatives = 16;
constexpr size_t kMostListedTexts = 4;

// The texts between the `%` of a LIKE pattern, unless it has a `_` or an invalid escape.
std::optional<std::vector<std::string>> like_pieces(std::string_view pattern) {
  const auto pieces = functions::parse_like(pattern);
  if (!pieces) return std::nullopt;
  std::vector<std::string> texts;
  for (const functions::LikePiece& piece : *pieces) {
    if (piece.size() > 1) return std::nullopt;
    texts.push_back(piece.front());
  }
  return texts;
}

std::optional<std::vector<std::string>> pattern_of(std::string_view function, std::string text) {
  if (function == "like") return like_pieces(text);
  if (text.empty()) return std::nullopt;
  if (function == "startswith") return std::vector<std::string>{std::move(text), ""};
  if (function == "endswith") return std::vector<std::string>{"", std::move(text)};
  if (function == "contains") return std::vector<std::string>{"", std::move(text), ""};
  return std::nullopt;
}

// The argument with which a cast or a call rises, if it has one and cannot fail.
const Expr* rising_argument(const Expr& expr) {
  if (expr.kind == ExprKind::kCall) {
    const auto is_option = [](const ExprPtr& arg) {
      return arg->is_literal() && arg->type.is_text();
    };
    if (!expr.function().rises || expr.function().can_fail ||
        std::ranges::count_if(expr.args, std::not_fn(is_option)) != 1) {
      return nullptr;
    }
    const Expr& argument = **std::ranges::find_if_not(expr.args, is_option);
    return argument.type.is_text() ? nullptr : &argument;
  }
  if (expr.kind != ExprKind::kCast) return nullptr;
  const auto is_time = [](Type type) {
    return type == TypeId::kDate || type == TypeId::kTimestamp;
  };
  const Type from = expr.args[0]->type;
  const bool rises =
      (from.is_number() && expr.type == TypeId::kDouble) || (is_time(from) && is_time(expr.type));
  return rises && !functions::cast_can_fail(from, expr.type) ? expr.args[0].get() : nullptr;
}

// Whether the values that pass a comparison of a rising operand are a range, or all outside one.
bool suits_range(const Expr& operand, ExprKind kind) {
  const auto gives_null = [](const Expr& part) {
    return part.kind == ExprKind::kCall && part.function().may_return_null;
  };
  return kind != ExprKind::kNotDistinct &&
         (kind != ExprKind::kNotEqual || !any_node(operand, gives_null));
}

// Merges a range into an earlier one on the same column.
void add_predicate(ScanPredicate added, std::vector<ScanPredicate>& predicates) {
  const auto* range = std::get_if<IntegerInRange>(&added);
  for (ScanPredicate& predicate : predicates) {
    auto* earlier = std::get_if<IntegerInRange>(&predicate);
    if (range == nullptr || earlier == nullptr || earlier->column != range->column ||
        range->negated || earlier->negated)
      continue;
    if (const auto common = earlier->range.intersect(range->range)) {
      earlier->range = *common;
      return;
    }
  }
  predicates.push_back(std::move(added));
}

class Translator {
 public:
  Translator(const Scan& scan, const Properties& properties, Tabulator& tabulator)
      : scan_(scan), properties_(properties), tabulator_(tabulator) {}

  Predicate translate(const Expr& condition) const {
    if (Predicate predicate = by_form(condition)) return predicate;
    if (Predicate predicate = by_evaluation(condition)) return predicate;
    return by_alternatives(condition);
  }

 private:
  // A column, and the power of ten by which casts that cannot fail multiply its digits.
  struct Operand {
    size_t column;
    Int128 factor = 1;
  };

  const ValueFacts& facts(size_t column) const { return properties_[scan_.columns[column].id]; }

  bool is_dictionary(size_t column) const {
    const Column* stored = stored_column(scan_, column);
    return stored != nullptr ? stored->encoding == Encoding::kDictionary
                             : facts(column).strings != nullptr;
  }

  // Whether kernels see integers or codes of at most 8 bytes, to which the facts refer.
  bool holds_words(size_t column) const {
    if (facts(column).type.is_text()) return is_dictionary(column) && facts(column).strings;
    const Column* stored = stored_column(scan_, column);
    const int width = stored != nullptr ? stored->width : facts(column).type.width();
    return facts(column).is_integral() && width <= 8;
  }

  std::optional<Operand> operand_of(const Expr& expr) const {
    if (expr.is_column()) {
      return find_column(scan_, expr.column()).transform([](size_t i) { return Operand{i}; });
    }
    if (expr.kind != ExprKind::kCast) return std::nullopt;
    std::optional<Operand> operand = operand_of(*expr.args[0]);
    if (!operand) return std::nullopt;
    const ValueFacts source = properties_.of(*expr.args[0]);
    if (!stays_in_range(expr, {&source, 1})) return std::nullopt;
    operand->factor *= power_of_ten(expr.type.scale() - source.type.scale());
    return operand;
  }

  // The bounds may cross. The result stays within one of the column's own bounds.
  IntegerInRange in_range(size_t column, Int128 min, Int128 max) const {
    const Range known = facts(column).range;
    const auto common = known.intersect({min, max});
    return {column, common.value_or(Range{known.max + 1, known.max + 1})};
  }

  // The values are ascending.
  Predicate in_set(size_t column, const std::vector<Int128>& values) const {
    if (values.empty()) return in_range(column, 1, 0);
    const Range range{values.front(), values.back()};
    if (range.extent() + 1 == values.size()) return in_range(column, range.min, range.max);
    if (range.extent() >= kMostBitsInSet || !holds_words(column)) {
      if (values.size() > kMostAlternatives) return std::nullopt;
      AnyOf any;
      for (const Int128 value : values)
        any.alternatives.push_back({in_range(column, value, value)});
      return any;
    }
    std::vector<uint64_t> bits(words_for_bits(static_cast<uint64_t>(range.extent()) + 1));
    for (const Int128 value : values)
      set_bit(bits.data(), static_cast<uint64_t>(value - range.min));
    return IntegerInSet{column, static_cast<int64_t>(range.min), std::move(bits)};
  }

  Predicate text_comparison(size_t column, ExprKind kind, std::string_view text) const {
    if (!is_dictionary(column)) return sqlc::text_comparison(column, kind, text);
    const StringHeap* heap = facts(column).strings.get();
    if (heap == nullptr || !heap->ordered) return std::nullopt;
    return code_comparison(column, kind, text, *heap);
  }

  // The column of an operand that never falls as that grows, and cannot fail.
  std::optional<size_t> rising_with(const Expr& operand) const {
    if (const auto exact = operand_of(operand)) return exact->column;
    const Expr* source = rising_argument(operand);
    return source != nullptr ? rising_with(*source) : std::nullopt;
  }

  // Such as `year(day) = 2024`. As a range of the column, it skips zones and row groups.
  Predicate rising_comparison(const Expr& operand, ExprKind kind, const Expr& bound) const {
    const std::optional<size_t> column = rising_with(operand);
    if (!column || !holds_words(*column) || !bound.is_literal() || bound.value().is_null() ||
        !suits_range(operand, kind)) {
      return std::nullopt;
    }
    return sqlc::rising_comparison(*column, operand, kind, bound.value(), facts(*column).range);
  }

  Predicate parameter_comparison(const ExprPtr& operand, ExprKind kind,
                                 const ExprPtr& bound) const {
    const std::optional<size_t> column = rising_with(*operand);
    if (!column || !suits_range(*operand, kind)) return std::nullopt;
    const ValueFacts& known = facts(*column);
    if (known.type.is_real() && kind == ExprKind::kNotEqual) return std::nullopt;
    if (known.type.is_text() && is_dictionary(*column)) {
      const bool ordered = known.strings && known.strings->ordered;
      if (!ordered && kind != ExprKind::kEqual && kind != ExprKind::kNotEqual) return std::nullopt;
    }
    return ParameterComparison{*column, kind, operand, known.range, bound};
  }

  Predicate comparison(const Expr& left, ExprKind kind, const Expr& right) const {
    if (left.is_literal() && !right.is_literal()) return comparison(right, mirrored(kind), left);
    const auto operand = operand_of(left);
    if (!operand) return rising_comparison(left, kind, right);
    if (kind == ExprKind::kNotDistinct) return std::nullopt;
    const auto [column, factor] = *operand;

    if (!right.is_literal()) {
      const auto other = operand_of(right);
      if (!other || !left.is_column() || !right.is_column() || left.type.is_text() ||
          !holds_words(column) || !holds_words(other->column)) {
        return std::nullopt;
      }
      return ColumnComparison{column, other->column, kind};
    }
    const Value& value = right.value();
    if (value.is_null()) return std::nullopt;
    if (left.type.is_real()) {
      return kind == ExprKind::kNotEqual ? Predicate() : real_comparison(column, kind, value);
    }
    if (left.type.is_text()) return text_comparison(column, kind, value.as_text());
    return integer_comparison(column, kind, -floor_divide(-value.as_integer(), factor),
                              floor_divide(value.as_integer(), factor), facts(column).range);
  }

  Predicate in_list(const Expr& condition) const {
    const auto operand = operand_of(*condition.args[0]);
    if (!operand || condition.args[0]->type.storage() != Storage::kInteger) return std::nullopt;
    std::vector<Int128> values;
    for (const Value& value : condition.list().values) {
      const Int128 digits = value.as_integer() / operand->factor;
      if (value.as_integer() % operand->factor == 0 &&
          facts(operand->column).range.contains(digits)) {
        values.push_back(digits);
      }
    }
    return in_set(operand->column, values);
  }

  Predicate text_call(const Expr& call) const {
    if (call.args.size() != 2 || !call.args[1]->is_literal()) return std::nullopt;
    const auto operand = operand_of(*call.args[0]);
    const Value& text = call.args[1]->value();
    if (!operand || !call.args[0]->type.is_text() || is_dictionary(operand->column) ||
        !text.type().is_text() || text.is_null()) {
      return std::nullopt;
    }
    auto pieces = pattern_of(call.function().name, std::string(text.as_text()));
    if (!pieces) return std::nullopt;
    return TextPattern{operand->column, std::move(*pieces)};
  }

  Predicate by_form(const Expr& condition) const {
    if (condition.is_comparison()) {
      const ExprPtr& left = condition.args[0];
      const ExprPtr& right = condition.args[1];
      if (right->is_parameter()) return parameter_comparison(left, condition.kind, right);
      if (left->is_parameter()) return parameter_comparison(right, mirrored(condition.kind), left);
      return comparison(*left, condition.kind, *right);
    }
    switch (condition.kind) {
      case ExprKind::kIsNull:
      case ExprKind::kIsNotNull: {
        const auto operand = operand_of(*condition.args[0]);
        if (!operand) return std::nullopt;
        return NullTest{operand->column, condition.kind == ExprKind::kIsNull};
      }
      case ExprKind::kInList:
        return in_list(condition);
      case ExprKind::kCall:
        return text_call(condition);
      case ExprKind::kNot: {
        Predicate positive = by_form(*condition.args[0]);
        auto* pattern = positive ? std::get_if<TextPattern>(&*positive) : nullptr;
        if (pattern == nullptr) return std::nullopt;
        pattern->negated = !pattern->negated;
        return positive;
      }
      default:
        return std::nullopt;
    }
  }

  Predicate by_alternatives(const Expr& condition) const {
    AnyOf any;
    if (condition.kind == ExprKind::kInList) {
      const auto& values = condition.list().values;
      const auto operand = operand_of(*condition.args[0]);
      if (!operand || !condition.args[0]->type.is_text() || is_dictionary(operand->column) ||
          values.empty() || values.size() > kMostListedTexts) {
        return std::nullopt;
      }
      for (const Value& text : values)
        any.alternatives.push_back({TextPattern{operand->column, {std::string(text.as_text())}}});
      return any;
    }
    if (condition.kind != ExprKind::kOr || condition.args.size() > kMostAlternatives)
      return std::nullopt;
    for (const ExprPtr& alternative : condition.args) {
      std::vector<ScanPredicate>& parts = any.alternatives.emplace_back();
      for (const ExprPtr& conjunct : conjuncts_of(alternative)) {
        Predicate part = translate(*conjunct);
        if (!part || std::holds_alternative<ParameterComparison>(*part)) return std::nullopt;
        add_predicate(*std::move(part), parts);
      }
    }
    return any;
  }

  // Any condition on one column of few values is the set of those that pass.
  Predicate by_evaluation(const Expr& condition) const {
    const std::vector<ColumnId> columns = columns_of(condition);
    if (columns.size() != 1 || !is_deterministic(condition)) return std::nullopt;
    const auto column = find_column(scan_, columns.front());
    if (!column || !holds_words(*column)) return std::nullopt;
    const ValueFacts& known = facts(*column);
    const auto results = tabulator_.tabulate(condition, known, scan_.table->estimated_rows());
    if (!results) return std::nullopt;

    const auto passes = [&](uint64_t row) {
      const Scalar result = results->at(row);
      return !result.null && result.integer != 0;
    };
    const uint64_t null_row = results->rows - 1;
    if (known.nullable && passes(null_row)) return std::nullopt;
    std::vector<Int128> values;
    for (uint64_t row = 0; row < null_row; ++row) {
      if (passes(row)) values.push_back(known.range.min + row);
    }
    return in_set(*column, values);
  }

  const Scan& scan_;
  const Properties& properties_;
  Tabulator& tabulator_;
};

}  // namespace

bool push_into_scan(const ExprPtr& condition, Scan& scan, const Properties& properties,
                    Tabulator& tabulator) {
  Predicate predicate = Translator(scan, properties, tabulator).translate(*condition);
  if (!predicate) return false;
  scan.conditions.push_back(condition);
  add_predicate(*std::move(predicate), scan.predicates);
  return true;
}

}  // namespace sqlc::physical
