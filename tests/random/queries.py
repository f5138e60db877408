"""Random queries. Each has one right answer, and a cost that the sizes of the tables bound."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from tests.random.aggregates import Windows, aggregate, approximate_aggregate, sort_key
from tests.random.expressions import COMPARISONS, Expressions, connect, either
from tests.random.relations import MOST_PAIRS, Relation, block_hints, column_for, join, link
from tests.random.sql import EMPTY, Sql, listed, optional, sql
from tests.random.tables import Table
from tests.random.values import BIGINT, BOOLEAN, INT, Expr, Kind, expr

APPROXIMATE = "approx"  # Starts the name of a column whose last digits may vary.
_MOST_RESULT_ROWS = 1500
_SELECT = "SELECT {}{}{} FROM {}{}{}"
_FINAL_ORDER = "final order"
_SET_OPERATIONS = (
    *["UNION ALL"] * 3,
    *("UNION", "UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"),
)


@dataclass(frozen=True)
class Query:
    sql: Sql

    @property
    def is_ordered(self) -> bool:
        return any(node.defines == _FINAL_ORDER for node in self.sql.walk())

    @property
    def may_fail(self) -> bool:
        return any(node.may_fail for node in self.sql.walk())


@dataclass(frozen=True)
class Request:
    """What a query is asked to be."""

    depth: int
    outer: Relation | None = None  # The columns that it may be correlated with.
    columns: Sequence[tuple[str, Kind]] = ()  # Any, if empty.
    is_scalar: bool = False
    is_result: bool = False


def _query(text: str, *parts: Sql, stand_ins: tuple[int, ...] = ()) -> Sql:
    return Sql(text, parts, stand_ins=stand_ins, is_query=True)


def _clause(keyword: str, conditions: Sequence[Expr]) -> Sql:
    return optional(f" {keyword} {{}}", connect("AND", conditions)) if conditions else EMPTY


def _items(named: Sequence[tuple[str, Sql]]) -> Sql:
    return listed(Sql(f"{{}} AS {name}", (value,), defines=name) for name, value in named)


class Generator:
    """Makes one statement."""

    def __init__(self, rng: Random, tables: Sequence[Table]) -> None:
        self.rng = rng
        self._tables = [Relation(sql(t.name), t.columns, t.size) for t in tables]
        self._ctes: list[Relation] = []
        self._numbers = itertools.count(1)
        # Most queries are small: they cost less, and their results are less often empty.
        self._tables_left = rng.choice((1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 7, 12))
        self.subqueries_left = rng.choice((0, 0, 0, 1, 1, 1, 2, 4))

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def statement(self) -> Query:
        rng = self.rng
        definitions = [self._cte() for _ in range(rng.choice((*[0] * 12, 1, 1, 2)))]
        result = self.query(Request(rng.choice((0, 0, 1, 1, 1, 2, 2, 3)), is_result=True))
        is_exact = not any(column.text.startswith(APPROXIMATE) for column in result.columns)
        if is_exact and result.rows > _MOST_RESULT_ROWS and rng.random() < 0.95:
            result = self.summary(result) if rng.random() < 0.7 else self._limited(result)
        body = result.sql
        if is_exact and rng.random() < 0.25:
            body = self._ordered(result, EMPTY, _FINAL_ORDER)
        if definitions:
            text = "WITH RECURSIVE {} {}" if any(d.is_query for d in definitions) else "WITH {} {}"
            body = _query(text, listed(optional("{}", d.parts[0]) for d in definitions), body)
            body.stand_ins = (1,)
        return Query(body)

    def query(self, request: Request) -> Relation:
        roll = self.rng.random()
        may_branch = request.depth > 0 and self._tables_left > 1
        if may_branch and roll < 0.14:
            return self._set_operation(request)
        if may_branch and roll < 0.17 and not request.columns:
            return self._using_join(request)
        if roll > 0.88:
            return self._limited(self.select(replace(request, is_result=False)))
        return self.select(request)

    def _cte(self) -> Sql:
        name = self.name("w")
        is_recursive = self.rng.random() < 0.2
        body = (
            self._recursion(name) if is_recursive else self.query(Request(self.rng.randint(0, 1)))
        )
        self._ctes.append(replace(body, sql=sql(name)))
        return Sql("{}", (sql(f"{name} AS ({{}})", body.sql),), is_query=is_recursive)

    def _recursion(self, name: str) -> Relation:
        rng = self.rng
        first, edges = (self._table().named(self.name("r")) for _ in range(2))
        start = rng.choice(first.columns)
        rounds, step, value = rng.randint(1, 4), self.name("c"), self.name("c")
        source = Relation(sql(name), [column_for(value, start)], first.rows).named(self.name("r"))
        counter = f"{source.aliases[0]}.{step}"
        following, rows, joined = source.columns[0], first.rows * (rounds + 1), source.sql
        alike = [column for column in edges.columns if column.type == start.type]
        if alike and first.rows * edges.rows**rounds < MOST_PAIRS:
            following, rows = rng.choice(alike), rows * max(1, edges.rows) ** rounds
            kind = rng.choice(("JOIN", "JOIN", "LEFT JOIN"))
            text = f"{{}} {kind} {{}} ON {{}} {rng.choice(COMPARISONS)} {{}}"
            joined = sql(text, joined, edges.sql, source.columns[0], rng.choice(alike))
        body = sql(
            f"SELECT 0 AS {step}, {{}} AS {value} FROM {{}}{{}} UNION ALL "
            f"SELECT {counter} + 1, {{}} FROM {{}} WHERE {counter} < {rounds}{{}}",
            *(start, first.sql, _clause("WHERE", self._filters(first.columns))),
            *(following, joined, _clause("AND", self._filters(source.columns))),
        )
        carried = column_for(value, either("", start, following))
        return Relation(body, [expr(INT, step, bound=rounds), carried], rows)

    def _filters(self, columns: Sequence[Expr]) -> list[Expr]:
        return [Expressions(self.rng, columns).condition(1)] if self.rng.random() < 0.3 else []

    def _set_operation(self, request: Request) -> Relation:
        request = replace(request, depth=request.depth - 1, is_result=False)
        left = self.query(request)
        right = self.query(replace(request, columns=[(c.text, c.kind) for c in left.columns]))
        if self.rng.random() < 0.15:  # So that rows match, and the plan has equal parts.
            right = left
        text = f"({{}}) {self.rng.choice(_SET_OPERATIONS)} ({{}})"
        pairs = zip(left.columns, right.columns, strict=True)
        columns = [column_for(a.text, either("", a, b)) for a, b in pairs]
        combined = _query(text, left.sql, right.sql, stand_ins=(0, 1))
        return Relation(combined, columns, left.rows + right.rows)

    def _using_join(self, request: Request) -> Relation:
        rng = self.rng
        key = (self.name("c"), rng.choice((Kind.INTEGER, Kind.INTEGER, Kind.STRING)))
        left, right = (
            self.query(Request(request.depth - 1, None, [key, (self.name("c"), Kind.INTEGER)]))
            for _ in range(2)
        )
        if left.rows * right.rows > MOST_PAIRS:
            return left
        kind = rng.choice(("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"))
        text = rng.choice((f"{{}} {kind} {{}} USING ({key[0]})", f"{{}} NATURAL {kind} {{}}"))
        sides = (side.named(self.name("r")).sql for side in (left, right))
        # Unless the join is FULL, the dialects give the key different types.
        merged = either("", left.columns[0], right.columns[0])
        values = [merged, either("", left.columns[1]), either("", right.columns[1])]
        names = [key[0], left.columns[1].text, right.columns[1].text]
        first = f"CAST({key[0]} AS {merged.type.name}) AS {key[0]}"
        body = _query(f"SELECT {first}, {names[1]}, {names[2]} FROM {text}", *sides)
        rows = (left.rows + 1) * (right.rows + 1)
        return Relation(body, list(map(column_for, names, values)), rows)

    def _ordered(self, query: Relation, limit: Sql, defines: str = "") -> Sql:
        """By all columns, so that only equal rows tie."""
        names = [column.text for column in self.rng.sample(query.columns, len(query.columns))]
        keys = listed(replace(sort_key(self.rng, sql(name)), defines=name) for name in names)
        order = Sql(" ORDER BY {}{}", (keys, limit), optional=True, defines=defines)
        if query.sql.text == _SELECT:
            return _query("{}{}", query.sql, order)
        return _query(f"SELECT * FROM ({{}}) AS {self.name('r')}{{}}", query.sql, order)

    def _limited(self, query: Relation, count: int | None = None) -> Relation:
        if count is None:
            count = self.rng.choice((0, 1, 1, 2, 3, 3, 5, 10, 10, 100, 1200))
        offset = self.rng.choice(("", "", "", " OFFSET 1", " OFFSET 4"))
        limited = self._ordered(query, sql(f" LIMIT {count}{offset}"))
        return Relation(limited, query.columns, min(query.rows, count))

    def summary(self, query: Relation) -> Relation:
        """One row that depends on all the rows of a large result."""
        source = query.named(self.name("r"))
        named: list[tuple[str, Sql]] = [(self.name("c"), sql("count(*)"))]
        totals = {
            Kind.BOOLEAN: "sum(CAST({} AS INT))",
            Kind.INTEGER: "sum({} % 1009)",
            Kind.STRING: "sum(length({}))",
            Kind.DATE: "sum(day({}))",
        }
        for column in source.columns:
            calls = ("count({})", "min({})", totals.get(column.kind, "max({})"))
            named += [(self.name("c"), sql(call, column)) for call in calls]
        body = _query("SELECT {} FROM {}", _items(named), source.sql)
        return Relation(body, [expr(BIGINT, name) for name, _ in named], 1)

    def _table(self) -> Relation:
        self._tables_left -= 1
        if self._ctes and self.rng.random() < 0.6:
            return self.rng.choice(self._ctes)
        return self.rng.choice(self._tables)

    def _source(self, request: Request) -> Relation:
        rng = self.rng
        roll = rng.random()
        if request.depth > 0 and roll < 0.4:
            outer = request.outer if rng.random() < 0.3 else None
            source = self.query(Request(request.depth - 1, outer))
        elif roll > 0.98:
            count = rng.choice((0, 1, 5, 20))
            ids = Expr("id", type=BIGINT, bound=count, repeats=1)
            text = f"(SELECT * FROM range({count}) AS r(id))"
            source = Relation(sql(text), [ids], count)
        elif roll > 0.96:
            constants = Expressions(rng, [])
            kind = constants.some_kind()
            values = [constants.constant(kind) for _ in range(rng.randint(1, 4))]
            rows = listed(optional("({})", value) for value in values)
            body = _query("SELECT * FROM (VALUES {}) AS r(v)", rows)
            source = Relation(body, [column_for("v", either("", *values))], len(values))
        else:
            source = self._table()
        return source.named(self.name("r"))

    def _from(self, request: Request, count: int) -> tuple[Relation, float]:
        """Also gives the size of the cross product of its sources."""
        rng = self.rng
        if count == 1:
            source = self._source(request)
            return source, max(source.rows, 1)
        on_right = 1 if rng.random() < 0.75 else rng.randrange(1, count)
        left, product = self._from(request, count - on_right)
        if request.depth > 0 and rng.random() < 0.07 and left.rows < 100:
            return self._lateral(request, left), math.inf
        right, right_product = self._from(request, on_right)
        is_small = left.rows * right.rows < MOST_PAIRS
        outer = request.outer.columns if request.outer and rng.random() < 0.3 else ()
        nested = self._nested(request, left.rows * right.rows) if is_small else None
        return join(rng, left, right, outer, nested), product * right_product

    def _comma_join(
        self, request: Request, count: int, conditions: list[Expr]
    ) -> tuple[Relation, float]:
        """Like `_from`, but adds the join conditions to those of the WHERE."""
        left, product = self._from(request, count - 1)
        right = self._source(request)
        product *= max(right.rows, 1)
        # With push-down switched off, this is a cross product.
        if left.rows * right.rows > 20 * MOST_PAIRS or not (linked := link(self.rng, left, right)):
            return left, product
        conditions += linked.conditions
        columns = [replace(c, repeats=math.inf) for c in (*left.columns, *right.columns)]
        rows = left.rows * linked.left_partners
        joined = Sql("{}, {}", (left.sql, right.sql), stand_ins=(0, 1))
        return Relation(joined, columns, rows, left.aliases + right.aliases), product

    def _lateral(self, request: Request, left: Relation) -> Relation:
        right = self.query(Request(request.depth - 1, left)).named(self.name("r"))
        if left.rows * right.rows > MOST_PAIRS:
            return left
        text = f"{{}} {self.rng.choice(('JOIN', 'LEFT JOIN'))} LATERAL {{}} ON TRUE"
        columns = [replace(c, repeats=math.inf) for c in (*left.columns, *right.columns)]
        joined = Sql(text, (left.sql, right.sql), stand_ins=(0,))
        return Relation(joined, columns, left.rows * (right.rows + 1), left.aliases + right.aliases)

    def _nested(self, request: Request, rows: float) -> "_Subqueries | None":
        if self.subqueries_left <= 0:
            return None
        runs = max(request.outer.rows, 1) if request.outer else 1
        return _Subqueries(self, max(request.depth - 1, 0), rows * runs)

    def select(self, request: Request) -> Relation:
        rng = self.rng
        sizes = (1, 1, 1, 1, 2, 2, 3) if request.outer else (1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5)
        count = min(rng.choice(sizes), max(self._tables_left, 1))
        conditions: list[Expr] = []
        if count > 1 and rng.random() < 0.15:
            source, product = self._comma_join(request, count, conditions)
        else:
            source, product = self._from(request, count)
        outer: Sequence[Expr] = ()
        if request.outer and (linked := link(rng, request.outer, source)):
            is_small = request.outer.rows * source.rows <= MOST_PAIRS
            if not is_small or rng.random() < 0.9:
                conditions += linked.conditions
            if is_small and rng.random() < 0.4:
                outer = rng.sample(request.outer.columns, min(2, len(request.outer.columns)))
        nested = self._nested(request, source.rows)
        scope = Expressions(rng, [*source.columns, *outer], nested)
        for _ in range(rng.choice((0, 0, 0, 0, 0, 1, 1, 1, 2))):
            conditions.append(scope.condition(rng.randint(0, 2)))

        where = _clause("WHERE", conditions)
        divisors = [column for column in source.columns if column.kind is Kind.INTEGER]
        if divisors and rng.random() < 0.06:
            # A value that fails on the rows that the WHERE excludes, if it is computed too early.
            divisor = rng.choice(divisors)
            remainder = expr(BIGINT, "(CAST(1000 AS BIGINT) % {})", divisor, bound=1000)
            remainder.fixed = True
            source = replace(source, columns=[*source.columns, remainder])
            scope = replace(scope, values=[*scope.values, remainder, remainder])
            where = sql(" WHERE {} <> 0{}", divisor, _clause("AND", conditions))

        roll = rng.random()
        if request.is_scalar or roll < 0.33:
            output = self._grouped(request, source, outer)
        elif roll < 0.47:
            output = self._windowed(request, source)
        else:
            output = _Output(self._named(request, scope), EMPTY, source.rows)
        is_exact = not any(name.startswith(APPROXIMATE) for name, _ in output.named)
        body = _query(
            _SELECT,
            block_hints(rng, source, may_cross=product < 20 * MOST_PAIRS),
            optional("DISTINCT ") if is_exact and rng.random() < 0.1 else EMPTY,
            *(_items(output.named), source.sql, where, output.clauses),
        )
        return Relation(body, [column_for(*item) for item in output.named], output.rows)

    def _named(
        self, request: Request, scope: Expressions, favoured: Sequence[Expr] = ()
    ) -> list[tuple[str, Expr]]:
        """A select list, which holds the `favoured` values where it can."""
        rng = self.rng
        if not request.columns:
            count = rng.randint(0, 1) if favoured else rng.randint(1, 4)
            values = [*favoured, *(scope.any(rng.choice((0, 0, 1, 2, 3))) for _ in range(count))]
            return [(self.name("c"), value) for value in values]
        named = []
        for name, kind in request.columns:
            fitting = [value for value in favoured if value.kind is kind]
            use_favoured = fitting and rng.random() < 0.7
            named.append((name, rng.choice(fitting) if use_favoured else scope.of(kind, 1)))
        return named

    def _grouped(self, request: Request, source: Relation, outer: Sequence[Expr]) -> "_Output":
        rng = self.rng
        inputs = Expressions(rng, source.columns)
        count = 0 if request.is_scalar else rng.choice((0, 1, 1, 1, 2, 2, 3))
        chosen = (inputs.varying(rng.choice((0, 0, 0, 2))) for _ in range(count))
        keys = [replace(key, repeats=math.inf) for key in dict.fromkeys(chosen)]
        kinds = [kind for _, kind in request.columns]
        kinds = kinds or [inputs.some_kind() for _ in range(rng.randint(1, 3))]
        totals = [aggregate(inputs, source.rows, kind) for kind in kinds]
        rows = source.rows if keys else 1
        grouping = listed(optional("{}", key) for key in keys)
        if keys and rng.random() < 0.2:
            grouping, sets = self._grouping_sets(keys)
            rows = (rows + 1) * sets
            totals.append(expr(INT, "CAST(grouping({}) AS INT)", rng.choice(keys), bound=1))
        elif len(keys) == 1:
            keys[0].repeats = 1
        plain = all(key.is_column for key in keys)
        nested = self._nested(request, rows) if plain else None
        scope = Expressions(rng, [*keys, *totals, *outer], nested)
        named = self._named(request, scope, [*keys, *totals])
        if not keys and not any(value in totals for _, value in named):
            named[0] = (named[0][0], totals[0])
        if request.is_result and rng.random() < 0.3:
            named.append((self.name(APPROXIMATE), approximate_aggregate(inputs)))
        if keys and not request.columns and rng.random() < 0.1:
            windows = Windows(Expressions(rng, [*keys, *totals]), rows, None)
            named.append((self.name("c"), windows.function()))
        having = [scope.condition(1)] if rng.random() < 0.15 else []
        group_by = sql(" GROUP BY {}", grouping) if keys else EMPTY
        return _Output(named, sql("{}{}", group_by, _clause("HAVING", having)), rows)

    def _grouping_sets(self, keys: Sequence[Expr]) -> tuple[Sql, int]:
        rng = self.rng
        if rng.random() < 0.6:
            return sql(rng.choice(("ROLLUP({})", "CUBE({})")), listed(keys)), 2 ** len(keys)
        sets = [keys, *(rng.sample(keys, rng.randint(0, len(keys))) for _ in range(2))]
        return sql("GROUPING SETS ({})", listed(optional("({})", listed(s)) for s in sets)), 3

    def _windowed(self, request: Request, source: Relation) -> "_Output":
        rng = self.rng
        columns = rng.sample(source.columns, min(len(source.columns), rng.randint(1, 4)))
        unique = next((column for column in columns if column.repeats <= 1), None)
        inputs = Expressions(rng, columns)
        windows = Windows(inputs, source.rows, unique)
        functions = [windows.function() for _ in range(rng.randint(1, 3))]
        qualify = []
        if rng.random() < 0.2:
            qualify.append(Expressions(rng, functions).condition(0))
            if not any(node in functions for node in qualify[0].walk()):
                qualify = []
        named = self._named(request, inputs, [*columns[:2], *functions])
        return _Output(named, _clause("QUALIFY", qualify), source.rows)

    def first_row(self, request: Request) -> Relation:
        return self._limited(self.query(request), count=1)


@dataclass(frozen=True)
class _Output:
    """What a SELECT makes of the rows that pass its WHERE."""

    named: list[tuple[str, Expr]]
    clauses: Sql
    rows: float


@dataclass(frozen=True)
class _Subqueries:
    generator: Generator
    depth: int
    runs: float  # How many rows may evaluate a subquery.

    def _request(self, around: Expressions, kinds: Sequence[Kind], correlated: float) -> Request:
        self.generator.subqueries_left -= 1
        visible = [value for value in around.values if value.is_column]
        outer = Relation(EMPTY, visible, self.runs)
        is_correlated = visible and around.rng.random() < correlated
        columns = [(self.generator.name("c"), kind) for kind in kinds]
        return Request(self.depth, outer if is_correlated else None, columns)

    def test(self, around: Expressions) -> Expr:
        rng, plain = around.rng, replace(around, subqueries=None)
        if self.generator.subqueries_left <= 0:
            return plain.condition(0)
        negation = rng.choice(("", "NOT "))
        if rng.random() < 0.4:
            query = self.generator.query(self._request(around, [Kind.INTEGER], 0.9))
            return expr(BOOLEAN, f"({negation}EXISTS ({{}}))", query.sql)
        left = plain.any(rng.choice((0, 0, 1)))
        query = self.generator.query(self._request(around, [left.kind], 0.4))
        operator = f"{negation}IN"
        if rng.random() < 0.3 and self.runs * query.rows < 10 * MOST_PAIRS:
            operator = f"{rng.choice(COMPARISONS)} {rng.choice(('ANY', 'ALL'))}"
        return expr(BOOLEAN, f"({{}} {operator} ({{}}))", left, query.sql)

    def scalar(self, around: Expressions, kind: Kind) -> Expr:
        if self.generator.subqueries_left <= 0:
            return around.leaf(kind)
        request = self._request(around, [kind], 0.7)
        roll = around.rng.random()
        if roll < 0.65:
            query = self.generator.select(replace(request, is_scalar=True))
        elif roll < 0.95:
            query = self.generator.first_row(request)
        else:
            query = self.generator.query(request)
        value = query.columns[0]
        result = expr(value.type, "({})", query.sql, bound=value.bound)
        result.may_fail = query.rows > 1
        return result
