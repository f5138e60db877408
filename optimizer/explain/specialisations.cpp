#include "optimizer/explain/specialisations.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "optimizer/explain/description.h"
#include "optimizer/physical/subplan.h"
#include "runtime/base/overloaded.h"
#include "runtime/expression/evaluator.h"
#include "runtime/storage/claims.h"

namespace sqlc::explaining {
namespace {

using namespace physical;

std::string spell(const Reason::Term& term, const Names& names) {
  const auto spread = [&](const Reason::Spread& each) {
    return fmt::format("{} {}", names(each.column), spread_of(each.facts));
  };
  return std::visit(
      Overloaded{
          [&](ColumnId column) { return names(column); },
          [&](const std::vector<ColumnId>& columns) { return names.list(columns); },
          spread,
          [&](const std::vector<Reason::Spread>& all) {
            return joined(Strings(std::from_range, all | std::views::transform(spread)));
          },
          [](double count) {
            return count < 1e18 ? fmt::to_string(fmt::group_digits(std::llround(count)))
                                : fmt::format("{:.3g}", count);
          },
          [](Reason::Bytes bytes) { return format_bytes(std::min(bytes.count, 1e18)); },
          [](const std::string& text) { return text; },
      },
      term);
}

class Collector {
 public:
  Collector(const Node& node, const Names& names)
      : found(reasons_of(node, names)), node_(node), names_(names) {}

  void operator()(const Scan& scan) {
    for (size_t i = 0; i < scan.columns.size(); ++i) {
      const Column* stored = stored_column(scan, i);
      if (stored != nullptr) add_encoding(scan.columns[i].id, *stored);
      if (scan.claims) add_claim(scan.columns[i].id, scan.claims->facts(scan.columns[i].index));
    }
    for (const ExprPtr& condition : scan.conditions) {
      found.push_back({"vector filter",
                       fmt::format("{} can be tested on the stored values", names_(condition)),
                       condition->span});
    }
  }
  void operator()(const Filter& filter) {
    if (const auto* scan = node_.inputs[0]->as<Scan>(); scan && scan->lists_passing_rows)
      found.push_back({"no branch", "it is expected to drop neither few rows nor most"});
    add_lookups(filter.conjuncts);
  }
  void operator()(const Join& join) { add_lookups(join.residual); }
  void operator()(const Project& project) {
    for (const logical::Assignment& each : project.assignments) add_lookups({&each.value, 1});
  }
  void operator()(const Aggregate& aggregate) {
    for (const logical::AggregateCall& call : aggregate.calls) {
      add_lookups(call.args);
      if (call.filter) add_lookups({&call.filter, 1});
    }
  }
  void operator()(const Sort& sort) {
    if (!sort.top) return;
    const std::string rows =
        sort.top_parameter ? names_(sort.top_parameter) : fmt::to_string(*sort.top);
    found.push_back({"top-N", fmt::format("the LIMIT needs {} rows", rows)});
  }
  void operator()(const With& with) {
    if (with.name.empty()) found.push_back({"shared subplan", "it occurs more than once"});
  }
  void operator()(const auto& /*op*/) {}

  std::vector<Specialisation> found;

 private:
  void add_encoding(ColumnId column, const Column& stored) {
    const bool coded = stored.encoding == Encoding::kDictionary && node_.facts.at(column).strings;
    if (stored.coded_strings && node_.facts.at(column).strings == stored.coded_strings) {
      found.push_back(
          {"dictionary codes",
           fmt::format("equal values of {} have the number of one of their rows", names_(column))});
    }
    const bool narrow = stored.encoding == Encoding::kInteger && stored.width < stored.type.width();
    if (!coded && !narrow) return;
    found.push_back({coded ? "dictionary codes" : "narrow column",
                     fmt::format("{} {}, so it takes {}", names_(column),
                                 spread_of(ValueFacts::of(stored)), format_bytes(stored.width))});
  }

  void add_claim(ColumnId column, const StreamedFacts& claimed) {
    if (!claimed.range) return;
    const ValueFacts facts{.type = node_.facts.at(column).type,
                           .range = *claimed.range,
                           .strings = claimed.dictionary};
    found.push_back(
        {"file facts", fmt::format("its files say that {} {}", names_(column), spread_of(facts))});
  }

  void add_lookups(std::span<const ExprPtr> exprs) {
    for (const ExprPtr& expr : exprs) {
      any_node(*expr, [&](const Expr& part) {
        if (part.kind != ExprKind::kLookup) return false;
        found.push_back(
            {"lookup table",
             fmt::format("{} has only {} possible values, so {} is computed beforehand",
                         names_(part.args[0]), fmt::group_digits(part.lookup().results->rows - 1),
                         names_(part.lookup().original)),
             part.span});
        return false;
      });
    }
  }

  const Node& node_;
  const Names& names_;
};

}  // namespace

std::vector<Specialisation> reasons_of(const Node& node, const Names& names) {
  std::span<const Reason> reasons;
  if (const auto* join = node.as<Join>()) reasons = join->reasons;
  if (const auto* aggregate = node.as<Aggregate>()) reasons = aggregate->reasons;

  std::vector<Specialisation> spelled;
  for (const auto& [choice, fact, terms] : reasons) {
    Strings words;
    for (const Reason::Term& term : terms) words.push_back(spell(term, names));
    spelled.push_back({choice, filled(fact, words)});
  }
  return spelled;
}

std::vector<Specialisation> specialisations_of(const Node& node, const Names& names) {
  Collector collector(node, names);
  std::visit(collector, node.op);
  return std::move(collector.found);
}

std::string spread_of(const ValueFacts& facts) {
  if (facts.strings) {
    const auto codes = static_cast<uint64_t>(facts.range.extent()) + 1;
    return fmt::format("has {} dictionary code{}", fmt::group_digits(codes), codes == 1 ? "" : "s");
  }
  const auto literal = [&](Int128 value) {
    return to_sql(*make_literal(Value::integer(facts.type, value)), nullptr);
  };
  return fmt::format("spans {} to {}", literal(facts.range.min), literal(facts.range.max));
}

std::string filled(std::string_view format, std::span<const std::string> terms) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const std::string& term : terms) arguments.push_back(std::string_view(term));
  return fmt::vformat(format, arguments);
}

}  // namespace sqlc::explaining
