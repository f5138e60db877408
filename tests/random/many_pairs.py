"""Random joins with millions of pairs and a small result, which get plans of their own."""

from collections.abc import Sequence
from random import Random

from tests.random.aggregates import aggregate, sort_key
from tests.random.expressions import Expressions, compare, connect
from tests.random.queries import Generator, Query
from tests.random.relations import Relation, column_for
from tests.random.sql import Sql, listed, sql
from tests.random.tables import Table
from tests.random.values import BIGINT, BOOLEAN, INT, Expr, Kind, expr

_PAIRS = range(1_000_000, 7_000_000)
_INEQUALITIES = ("<", "<=", ">", ">=")


def many_pairs_statement(rng: Random, tables: Sequence[Table]) -> Query | None:
    """None if no two tables are of the right size."""
    fitting = [(a, b) for a in tables for b in tables if a.size * b.size in _PAIRS]
    if not fitting:
        return None
    outer, inner = (
        Relation(sql(table.name), table.columns, table.size).named(alias)
        for table, alias in zip(rng.choice(fitting), "oi", strict=True)
    )
    return Query(Generator(rng, tables).summary(_Pairs(rng, outer, inner).query()).sql)


class _Pairs:
    def __init__(self, rng: Random, outer: Relation, inner: Relation) -> None:
        self._rng = rng
        self._outer = outer
        self._inner = inner
        self._pairs = [(i, o) for i in inner.columns for o in outer.columns if i.kind is o.kind]
        # Most inequalities, and most orders, are about these two.
        self._time = rng.choice(self._pairs)

    def query(self) -> Relation:
        rng = self._rng
        shapes = (self._total, self._groups, self._test, self._first, self._ranked, self._joined)
        shown = rng.sample(self._outer.columns, 2)
        text, values = rng.choice(shapes)(shown)
        named = [(f"v{number}", value) for number, value in enumerate(values)]
        items = listed(sql(f"{{}} AS {name}", value) for name, value in named)
        body = Sql("SELECT {} FROM {}", (items, text), is_query=True)
        return Relation(body, [column_for(*item) for item in named], _PAIRS.stop)

    def _inequality(self) -> list[Expr]:
        rng, (i, o) = self._rng, self._time
        roll = rng.random()
        if roll < 0.15:
            c, d = rng.choice(self._pairs)
            tie = connect("AND", [compare(i, "=", o), compare(c, rng.choice(_INEQUALITIES), d)])
            return [connect("OR", [compare(i, rng.choice("<>"), o), tie])]
        if roll < 0.3 and o.kind is Kind.INTEGER and max(i.bound, o.bound) < 10**9:
            # Two ends around a point, at constant distances or not.
            point, base = rng.sample((i, o), 2)
            side = self._inner if base is i else self._outer
            reach = sql(str(rng.randint(-20, 900)))
            if rng.random() < 0.5:
                reach = sql("{} % 700", side.columns[0])
            end = expr(BIGINT, "(CAST({} AS BIGINT) + {})", base, reach)
            return [
                compare(point, rng.choice((">", ">=")), base),
                compare(point, rng.choice(("<", "<=")), end),
            ]
        if roll < 0.45:
            c, d = rng.choice(self._pairs)
            return [compare(x, rng.choice(_INEQUALITIES), y) for x, y in ((i, o), (d, c))]
        return [compare(i, rng.choice((*_INEQUALITIES, "<>")), o)]

    def _alternatives(self) -> list[Expr]:
        rng = self._rng
        texts = [pair for pair in self._pairs if pair[0].kind is Kind.STRING]
        if texts and rng.random() < 0.5:
            test = rng.choice(("starts_with({}, {})", "({} LIKE replace({}, chr(92), '') || '%')"))
            return [expr(BOOLEAN, test, *rng.sample(rng.choice(texts), 2))]
        branches = [compare(i, "=", o) for i, o in rng.choices(self._pairs, k=2)]
        if rng.random() < 0.3:
            branches.append(expr(BOOLEAN, "({} IS NULL)", rng.choice(rng.choice(self._pairs))))
        return [connect("OR", branches)]

    def _condition(self, core: list[Expr] | None = None) -> Expr:
        rng = self._rng
        if core is None:
            core = self._inequality() if rng.random() < 0.8 else self._alternatives()
        if not core or rng.random() < 0.4:
            sides = self._inner, self._outer
            i, o = (expr(INT, "({} % 2)", side.columns[0]) for side in sides)
            core.insert(0, compare(i, rng.choice(("=", "=", "IS NOT DISTINCT FROM")), o))
        if rng.random() < 0.25:
            core.append(
                Expressions(rng, rng.choice((self._inner, self._outer)).columns).condition(0)
            )
        return connect("AND", core)

    def _matches(self, selected: Sql, core: list[Expr] | None = None) -> Sql:
        return sql("SELECT {} FROM {} WHERE {}", selected, self._inner.sql, self._condition(core))

    def _join(self, kinds: Sequence[str] = ("JOIN", "LEFT JOIN"), on: Expr | None = None) -> Sql:
        text = f"{{}} {self._rng.choice(kinds)} {{}} ON {{}}"
        return sql(text, self._outer.sql, self._inner.sql, on or self._condition())

    def _aggregate(self) -> Expr:
        inputs = Expressions(self._rng, self._inner.columns)
        return aggregate(inputs, _PAIRS.stop, inputs.some_kind())

    def _order(self, column: Expr) -> Sql:
        first = self._time[0] if self._rng.random() < 0.7 else self._rng.choice(self._inner.columns)
        return listed(sort_key(self._rng, key) for key in (first, column))

    def _total(self, shown: list[Expr]) -> tuple[Sql, list[Expr]]:
        total = self._aggregate()
        if not any(node in self._inner.columns for node in total.walk()):
            total = expr(BIGINT, "count(*)")
        return self._outer.sql, [*shown, expr(total.type, "({})", self._matches(total))]

    def _groups(self, shown: list[Expr]) -> tuple[Sql, list[Expr]]:
        keys = shown[: self._rng.randint(0, 2)]
        grouped = sql("{} GROUP BY {}", self._join(), listed(keys)) if keys else self._join()
        return grouped, [*keys, self._aggregate(), self._aggregate()]

    def _test(self, shown: list[Expr]) -> tuple[Sql, list[Expr]]:
        rng = self._rng
        test = expr(BOOLEAN, rng.choice(("", "NOT ")) + "EXISTS ({})", self._matches(sql("1")))
        if rng.random() < 0.35:
            i, o = self._time
            quantified = f"{rng.choice((*_INEQUALITIES, '=', '<>'))} {rng.choice(('ANY', 'ALL'))}"
            test = expr(BOOLEAN, f"({{}} {quantified} ({{}}))", o, self._matches(i, []))
        if rng.random() < 0.5:
            return self._outer.sql, [*shown, test]
        return sql("{} WHERE {}", self._outer.sql, test), shown

    def _first(self, shown: list[Expr]) -> tuple[Sql, list[Expr]]:
        value = self._rng.choice(self._inner.columns)
        text = f"({{}} ORDER BY {{}} LIMIT 1{self._rng.choice(('', '', ' OFFSET 2'))})"
        first = expr(value.type, text, self._matches(value), self._order(value))
        return self._outer.sql, [*shown, first]

    def _ranked(self, shown: list[Expr]) -> tuple[Sql, list[Expr]]:
        rng = self._rng
        value = rng.choice(self._inner.columns)
        rank = f"{rng.choice(('row_number', 'rank', 'dense_rank'))}()"
        text = f"{{}} QUALIFY {rank} OVER (PARTITION BY {{}} ORDER BY {{}}) <= {rng.randint(1, 3)}"
        return sql(text, self._join(), listed(shown), self._order(value)), [*shown, value]

    def _joined(self, shown: list[Expr]) -> tuple[Sql, list[Expr]]:
        kinds = ("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
        joined = self._join(kinds, self._condition(self._alternatives()))
        return joined, [*shown, self._rng.choice(self._inner.columns)]
