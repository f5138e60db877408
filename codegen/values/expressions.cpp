#include "codegen/values/expressions.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <vector>

#include "codegen/values/arithmetic.h"
#include "codegen/values/comparison.h"
#include "runtime/base/diagnostic.h"
#include "runtime/expression/evaluator.h"

namespace sqlc::codegen {
namespace {

constexpr size_t kMostBlocks = 1'000'000;

// Whether computing it for every row is safe, and costs less than a branch that may be
// mispredicted.
bool is_cheap(const Expr& expr) {
  int budget = 24;
  const auto fits = [&](this const auto& self, const Expr& node) -> bool {
    if (--budget < 0 || (node.kind == ExprKind::kCall && !has_formula(node))) return false;
    if (node.kind == ExprKind::kLookup) return node.args[0]->is_column();
    const bool moves_text = node.args.empty() || node.kind == ExprKind::kCase;
    if (node.type.is_text() && !moves_text) return false;
    return std::ranges::all_of(node.args, [&](const ExprPtr& arg) {
      return (moves_text || !arg->type.is_text()) && self(*arg);
    });
  };
  return fits(expr) && !can_fail(expr);
}

// Emits an expression graph, a shared node once for as long as its value is available.
class Evaluator {
 public:
  Evaluator(Pipeline& b, const Row& row, bool may_branch = true)
      : b_(b), row_(row), may_branch_(may_branch) {}

  SqlVal evaluate(const Expr& expr) {
    if (expr.is_literal()) return SqlVal::literal(b_, expr.value());
    const Aside computing(b_.narrator(), expr.span);
    if (expr.is_column()) return row_.get(b_, expr.column());
    if (const auto known = available_.find(&expr); known != available_.end()) return known->second;
    if (b_.size() > kMostBlocks) {
      throw Diagnostic(ErrorKind::kLimit, expr.span, "the expression is too large to compile");
    }
    const SqlVal value = emit(expr);
    available_.emplace(&expr, value);
    history_.push_back(&expr);
    return value;
  }

 private:
  bool is_eager(const Expr& expr) const { return !may_branch_ || is_cheap(expr); }

  // What is computed on only some paths is forgotten after them.
  void conditionally(Builder::Body body) {
    const size_t known = history_.size();
    body();
    for (; history_.size() > known; history_.pop_back()) available_.erase(history_.back());
  }

  const ValueFacts& facts_of(const Expr& expr) {
    if (expr.is_column()) return row_.entry(expr.column()).facts;
    if (const auto known = facts_.find(&expr); known != facts_.end()) return known->second;
    std::vector<ValueFacts> args;
    args.reserve(expr.args.size());
    for (const ExprPtr& arg : expr.args) args.push_back(facts_of(*arg));
    return facts_[&expr] = derive_facts(expr, args);
  }

  SqlVal emit(const Expr& expr) {
    const ValueFacts facts = facts_of(expr);
    switch (expr.kind) {
      case ExprKind::kParameter:
        return load_parameter(b_, std::make_shared<const Expr>(expr));
      case ExprKind::kAnd:
      case ExprKind::kOr:
        return (is_eager(expr) ? connect_all(expr) : connect(expr)).conform(b_, facts);
      case ExprKind::kCase:
        return is_eager(expr) ? select_case(expr.args, facts) : branch_case(expr.args, facts);
      case ExprKind::kCoalesce:
        return is_eager(expr) ? select_first(expr.args, facts) : coalesce(expr.args, facts);
      default:
        break;
    }

    std::vector<SqlVal> args;
    args.reserve(expr.args.size());
    for (const ExprPtr& arg : expr.args) args.push_back(evaluate(*arg));
    if (expr.is_comparison()) return compare(b_, expr.kind, args[0], args[1]);
    switch (expr.kind) {
      case ExprKind::kNot:
        return SqlVal::of_boolean(args[0].integer() == 0, args[0].null());
      case ExprKind::kIsNull:
        return SqlVal::of_boolean(args[0].null(), b_.constant(false));
      case ExprKind::kIsNotNull:
        return SqlVal::of_boolean(!args[0].null(), b_.constant(false));
      case ExprKind::kInList:
        return is_in_list(b_, args[0], std::get<std::shared_ptr<const InList>>(expr.payload));
      case ExprKind::kLookup:
        return look_up(expr.lookup(), args[0]);
      default:
        return compute(b_, expr, args, facts);
    }
  }

  SqlVal look_up(const LookupTable& table, const SqlVal& key) {
    const Val<uint64_t> row =
        select(key.null(), table.domain.extent() + 1, key.integer<uint64_t>() - table.domain.min);
    if (may_branch_) return fetch(b_, table.results, row);
    // Lanes test bits of a word, which they need not gather.
    const auto truths = std::make_shared<uint64_t>(0);
    for (uint64_t i = 0; i < table.results->rows; ++i) {
      if (table.results->at(i).integer != 0) *truths |= uint64_t{1} << i;
    }
    const Val<bool> null = table.results->validity == nullptr
                               ? b_.constant(false)
                               : !test_bit(validity_of(b_, table.results).read(), row);
    return SqlVal::of_boolean(test_bit(b_.data(truths.get(), 1, truths).read(), row), null)
        .conform(b_, ValueFacts::of(*table.results));
  }

  // AND is decided by a FALSE and OR by a TRUE. Otherwise any NULL makes it NULL.
  SqlVal connect_all(const Expr& expr) {
    const bool is_or = expr.kind == ExprKind::kOr;
    Val<bool> decided = b_.constant(false);
    Val<bool> unknown = b_.constant(false);
    for (const ExprPtr& operand : expr.args) {
      const SqlVal value = evaluate(*operand);
      decided = decided | (is_or ? value.is_true() : value.is_false());
      unknown = unknown | value.null();
    }
    return SqlVal::of_boolean(decided ^ !is_or, unknown & !decided);
  }

  // The same, but it skips costly operands once it is decided.
  SqlVal connect(const Expr& expr) {
    const bool is_or = expr.kind == ExprKind::kOr;
    const Var<bool> decided(b_, false, is_or ? "any_true" : "any_false");
    const Var<bool> unknown(b_, false, "any_null");
    evaluate(*expr.args.front());
    conditionally([&] {
      b_.block(is_or ? "end_or" : "end_and", [&](Label end) {
        for (const ExprPtr& operand : expr.args) {
          if (&operand != expr.args.data() && !is_cheap(*operand)) b_.jump_if(decided.get(), end);
          const SqlVal value = evaluate(*operand);
          decided.set(decided.get() | (is_or ? value.is_true() : value.is_false()));
          if (value.facts().nullable) unknown.set(unknown.get() | value.null());
        }
      });
    });
    return SqlVal::of_boolean(decided.get() ^ !is_or, unknown.get() & !decided.get());
  }

  SqlVal select_case(std::span<const ExprPtr> args, const ValueFacts& facts) {
    if (args.size() == 1) return evaluate(*args[0]).conform(b_, facts);
    const Val<bool> taken = evaluate(*args[0]).is_true();
    const SqlVal then = evaluate(*args[1]).conform(b_, facts);
    return select(taken, then, select_case(args.subspan(2), facts));
  }

  SqlVal branch_case(std::span<const ExprPtr> args, const ValueFacts& facts) {
    SqlVar result(b_, facts);
    evaluate(*args.front());
    conditionally([&] {
      b_.block("end_case", [&](Label end) {
        for (; args.size() > 1; args = args.subspan(2)) {
          b_.if_then(evaluate(*args[0]).is_true(), [&] {
            conditionally([&] { result.set(evaluate(*args[1])); });
            b_.go_to(end);
          });
        }
        result.set(evaluate(*args[0]));
      });
    });
    return result.get();
  }

  SqlVal select_first(std::span<const ExprPtr> args, const ValueFacts& facts) {
    const SqlVal first = evaluate(*args[0]);
    if (args.size() == 1) return first.conform(b_, facts);
    return select(!first.null(), first.conform(b_, facts), select_first(args.subspan(1), facts));
  }

  SqlVal coalesce(std::span<const ExprPtr> args, const ValueFacts& facts) {
    SqlVar result(b_, facts);
    evaluate(*args.front());
    conditionally([&] {
      b_.block("end_coalesce", [&](Label end) {
        for (const ExprPtr& arg : args) {
          const SqlVal value = evaluate(*arg);
          result.set(value);
          b_.jump_if(!value.null(), end);
        }
      });
    });
    return result.get();
  }

  Pipeline& b_;
  const Row& row_;
  bool may_branch_;
  absl::flat_hash_map<const Expr*, SqlVal> available_;
  std::vector<const Expr*> history_;
  absl::flat_hash_map<const Expr*, ValueFacts> facts_;
};

}  // namespace

SqlVal evaluate(Pipeline& b, const Expr& expr, const Row& row) {
  return Evaluator(b, row).evaluate(expr);
}

SqlVal evaluate_without_branches(Pipeline& b, const Expr& expr, const Row& row) {
  return Evaluator(b, row, false).evaluate(expr);
}

SqlVal load_parameter(Pipeline& b, const ExprPtr& parameter) {
  const auto scalar = b.view<const Scalar>(b.query.add_state(ParameterSpec{parameter}));
  // Its text goes with its state, which stored rows may outlast.
  return b.at_entry([&] { return load_scalar(b, scalar, ValueFacts::unknown(parameter->type)); })
      .marked_transient(true);
}

Val<bool> all_hold(Pipeline& b, std::span<const ExprPtr> conjuncts, const Row& row) {
  Evaluator evaluator(b, row);
  const Var<bool> holds(b, true, "holds");
  b.block("tested", [&](Label end) {
    for (const ExprPtr& conjunct : conjuncts) {
      const Aside testing(b.narrator(), conjunct->span);
      if (&conjunct != conjuncts.data() && !is_cheap(*conjunct)) b.jump_if(!holds.get(), end);
      const Val<bool> is_true = evaluator.evaluate(*conjunct).is_true();
      holds.set(holds.get() & is_true);
    }
  });
  return holds.get();
}

void require_all(Pipeline& b, std::span<const ExprPtr> conjuncts, const Row& row, Label otherwise) {
  Evaluator evaluator(b, row);
  for (const ExprPtr& conjunct : conjuncts) {
    const Aside testing(b.narrator(), conjunct->span);
    b.jump_if(!evaluator.evaluate(*conjunct).is_true(), otherwise);
  }
}

}  // namespace sqlc::codegen
