#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "frontend/syntax/hint.h"
#include "runtime/base/source.h"

// The syntax tree. All nodes have one form, so printing, searching and the depth limit are each
// written once.
namespace sqlc::syntax {

// X(kind) /* 'its text': its children, in order */
#define SQLC_SYNTAX_KINDS(X)                                                                   \
  X(Empty)            /* A statement of only comments. */                                      \
  X(Explain)          /* 'tree', 'analyze', 'shape' or 'outline': Query */                     \
  X(CreateTable)      /* Path, ColumnDefinition*, Buckets?, Property*, (Query or Table)? */    \
  X(CreateView)       /* Path, Names?, Query */                                                \
  X(CreateDatabase)   /* Path */                                                               \
  X(DropTable)        /* Path */                                                               \
  X(DropView)         /* Path */                                                               \
  X(DropDatabase)     /* Path */                                                               \
  X(Insert)           /* Path, Names?, Query */                                                \
  X(Delete)           /* Table, Where? */                                                      \
  X(Update)           /* Table, Assignment+, Where? */                                         \
  X(Cache)            /* Path, Query? */                                                       \
  X(Copy)             /* 'path': (Path or Query), Property* */                                 \
  X(Set)              /* 'setting': String? */                                                 \
  X(Analyze)          /* Path, Name* */                                                        \
  X(Describe)         /* Path */                                                               \
  X(ShowTables)       /* Name? */                                                              \
  X(ShowDatabases)    /* */                                                                    \
  X(Use)              /* Name */                                                               \
  X(ColumnDefinition) /* 'name': Type */                                                       \
  X(Buckets)          /* Names, Number? */                                                     \
  X(Property)         /* 'key': String or Names */                                             \
  X(Assignment)       /* Column, expression */                                                 \
  X(Query)            /* body, With?, OrderBy?, DistributeBy?, SortBy?, Limit?, Offset? */     \
  X(With)             /* Cte+ */                                                               \
  X(Cte)              /* 'name': Query, Names? */                                              \
  X(Union)            /* Two or more bodies. A body is one of these five, or a Query. */       \
  X(Intersect)        /* body, body */                                                         \
  X(Except)           /* body, body */                                                         \
  X(Values)           /* (Row or expression)+, Alias? */                                       \
  X(Select)           /* Items, Hint*, From?, Where?, GroupBy?, Having?, Windows?, Qualify? */ \
  X(Hint)             /* Its span is that of one of Statement::hints. */                       \
  X(Items)            /* Item+ */                                                              \
  X(Item)             /* expression, Alias?, Excluded? */                                      \
  X(Excluded)         /* Column+ */                                                            \
  X(From)             /* relation+, each a Join, Table, File, TableFunction or Derived */      \
  X(Join)             /* 'left anti'...: relation, relation, (On or Names)?, Hint? */          \
  X(Table)            /* Path, Alias? */                                                       \
  X(File)             /* 'path': Alias? */                                                     \
  X(TableFunction)    /* 'name': Arguments, Alias? */                                          \
  X(Derived)          /* Query, Alias? */                                                      \
  X(Alias)            /* 'name': Names? */                                                     \
  X(On)               /* expression */                                                         \
  X(Where)            /* expression */                                                         \
  X(Having)           /* expression */                                                         \
  X(Qualify)          /* expression */                                                         \
  X(Limit)            /* expression */                                                         \
  X(Offset)           /* expression */                                                         \
  X(GroupBy)          /* element*, each an expression or one of the next four */               \
  X(Keys)             /* expression+, which Hive lists before GROUPING SETS */                 \
  X(GroupingSets)     /* element+ */                                                           \
  X(Rollup)           /* expression+ */                                                        \
  X(Cube)             /* expression+ */                                                        \
  X(OrderBy)          /* SortKey+ */                                                           \
  X(SortBy)           /* SortKey+ */                                                           \
  X(SortKey)          /* expression, or none for ALL */                                        \
  X(DistributeBy)     /* expression+, also for a window's PARTITION BY */                      \
  X(Windows)          /* NamedWindow+ */                                                       \
  X(NamedWindow)      /* 'name': Window */                                                     \
  X(Window)           /* 'the window that it extends': DistributeBy?, OrderBy?, Frame? */      \
  X(Frame)            /* 'rows' or 'range': two of the next three */                           \
  X(Preceding)        /* expression, or none for UNBOUNDED */                                  \
  X(Following)        /* expression, or none for UNBOUNDED */                                  \
  X(CurrentRow)       /* */                                                                    \
  X(Path)             /* Name+ */                                                              \
  X(Names)            /* Name+ */                                                              \
  X(Name)             /* 'name', without quotes */                                             \
  X(Type)             /* 'name', in lower case: Number* */                                     \
  X(Arguments)        /* expression* */                                                        \
  X(Null)             /* This and all below are expressions, and so is a Query. */             \
  X(Boolean)          /* 'true' or 'false' */                                                  \
  X(Number)           /* 'as written' */                                                       \
  X(String)           /* 'value' */                                                            \
  X(DoubleQuoted)     /* Its two readings: Column, String */                                   \
  X(Parameter)        /* 'name', which for the nth ? is n */                                   \
  X(TypedLiteral)     /* 'value': Type */                                                      \
  X(Interval)         /* (expression, Name)+, Name? for TO; or a String alone */               \
  X(Column)           /* Name+ */                                                              \
  X(Star)             /* Name* */                                                              \
  X(Row)              /* expression* */                                                        \
  X(Operator)         /* '+', 'and', 'is null', 'between'...: expression+ */                   \
  X(In)               /* expression, (Query, Row or expression) */                             \
  X(Quantified)       /* 'operator': expression, (Query, Row or expression) */                 \
  X(Exists)           /* Query */                                                              \
  X(Cast)             /* 'cast' or 'try_cast': expression, Type */                             \
  X(Case)             /* condition, result, ..., otherwise */                                  \
  X(SimpleCase)       /* subject, value, result, ..., otherwise */                             \
  X(Call)             /* 'name', in lower case: Arguments, OrderBy?, Where?, Window? */

#define SQLC_SYNTAX_FLAGS(X)                                                   \
  X(All)           /* UNION ALL, GROUP BY ALL, > ALL */                        \
  X(Distinct)      /* Select, Call */                                          \
  X(Recursive)     /* With */                                                  \
  X(Lateral)       /* Derived */                                               \
  X(Natural)       /* Join */                                                  \
  X(Descending)    /* SortKey */                                               \
  X(NullsFirst)    /* SortKey, whether written or by default */                \
  X(IgnoreNulls)   /* Call */                                                  \
  X(Negated)       /* NOT LIKE ANY, and a ColumnDefinition that is NOT NULL */ \
  X(Parenthesized) /* Any expression */                                        \
  X(Replace)       /* OR REPLACE, INSERT OVERWRITE */                          \
  X(Conditional)   /* IF EXISTS, IF NOT EXISTS */                              \
  X(Temporary)     /* CreateTable, CreateView */                               \
  X(Cascade)       /* DropDatabase */

#define SQLC_ENUMERATOR(name) k##name,
enum class Kind : uint8_t { SQLC_SYNTAX_KINDS(SQLC_ENUMERATOR) };
enum class Flag : uint8_t { SQLC_SYNTAX_FLAGS(SQLC_ENUMERATOR) };
#undef SQLC_ENUMERATOR

struct Node {
  Node() = default;
  Node(Kind kind, Span span, std::string text = {})
      : kind(kind), span(span), text(std::move(text)) {}

  // Throws a `limit` Diagnostic if the tree grows too deep.
  void add(Node child);
  void set(Flag flag, bool value = true) { flags |= value ? bit(flag) : 0U; }

  bool has(Flag flag) const { return (flags & bit(flag)) != 0; }
  const Node& operator[](size_t index) const { return children[index]; }
  // The first child of that kind, or null.
  const Node* find(Kind wanted) const;

  Kind kind = Kind::kEmpty;
  uint16_t depth = 1;
  uint32_t flags = 0;
  Span span;
  std::string text;
  std::vector<Node> children;

 private:
  static uint32_t bit(Flag flag) { return 1U << std::to_underlying(flag); }
};

template <typename... Children>
Node make(Kind kind, Span span, std::string text, Children... children) {
  Node node(kind, span, std::move(text));
  node.children.reserve(sizeof...(children));
  (node.add(std::move(children)), ...);
  return node;
}

struct Statement {
  std::shared_ptr<const Source> source;
  Node root;
  std::vector<WrittenHint> hints;       // In text order.
  std::vector<std::string> parameters;  // Their names, in the order of first use.
};

// The tree as indented lines, for `--emit ast`.
std::string print(const Statement& statement);

}  // namespace sqlc::syntax
