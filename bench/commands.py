"""Times each command at its usual size and at ten times that, beside DuckDB's if it has one."""

import argparse
import importlib.util
import math
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import cache
from bench.engine import EngineError, Row
from bench.processes import run_process

_ROWS = 300_000
_GROWTH = 10
_FORMATS = ("parquet", "csv", "jsonl")

# The kinds of values that logs and exports have, spelled by DuckDB.
_EVENTS = """SELECT i AS id, CAST(hash(i) >> 1 AS BIGINT) AS visitor,
    TIMESTAMP '2024-01-01' + to_milliseconds(i * 1250) AS seen,
    DATE '2020-01-01' + CAST(hash(i, 1) % 2000 AS INT) AS born,
    CAST(hash(i, 2) % 1000000 / 100 AS DECIMAL(9, 2)) AS price, hash(i, 3) / 1e17 AS score,
    if(hash(i, 4) % 10 = 0, NULL, CAST(hash(i, 5) % 500 AS INT)) AS items,
    hash(i, 6) % 3 = 0 AS paid,
    'país ' || hash(i, 7) % 50 AS country,
    '/shop/' || md5(CAST(hash(i, 8) % 100000 AS STRING)) || if(i % 5 = 0, ', "new"', '') AS page
    FROM range({rows}) AS t(i)"""
_QUERY = "SELECT country, count(items), max(id) FROM {} GROUP BY 1 ORDER BY 1"


@dataclass(frozen=True)
class Job:
    name: str
    grows_with: str
    size: int
    sqlc: Callable[[int], list[str]]  # The arguments for a size.
    duckdb: Callable[[int], list[str]] | None = None
    status: int = 0


class Workshop:
    """Runs the two commands in a folder, and makes their inputs there on first use."""

    def __init__(self, sqlc: str, folder: Path, threads: int) -> None:
        module = importlib.util.find_spec("duckdb_cli") if cache.install(["duckdb_cli"]) else None
        if module is None or module.origin is None:
            sys.exit("bench: cannot install DuckDB's command")
        duckdb = str(Path(module.origin).with_name("duckdb"))
        self._duckdb = [duckdb, "-no-init", "-jsonlines", "-cmd", f"SET threads = {threads}"]
        self._sqlc, self._threads, self._folder = sqlc, threads, folder
        self.out = folder / "out"

    def run(self, engine: str, arguments: list[str], status: int = 0) -> tuple[float, list[Row]]:
        cache.remove(self.out)
        self.out.mkdir(parents=True)
        command = [*self._duckdb, *arguments]
        if engine == "sqlc":
            command = [self._sqlc, *arguments, f"--threads={self._threads}"]
        if status != 0 or arguments[0] == "tune":
            # Their reports are not rows.
            command = ["sh", "-c", f'"$@" >/dev/null 2>&1; test $? = {status}', "sh", *command]
        environment = {**os.environ, "SQLC_CACHE_DIR": str(self.out / "code")}
        seconds, _, rows = run_process(command, environment)
        return seconds, rows

    def _copied(self, name: str, query: str, options: str) -> str:
        def make(path: Path) -> None:
            self.run("duckdb", ["-c", f"COPY ({query}) TO '{path}' ({options})"])

        return str(cache.make_once(self._folder / name, make))

    def events(self, form: str, rows: int) -> str:
        return self._copied(f"events{rows}.{form}", _EVENTS.format(rows=rows), _format(form))

    def wide(self, form: str, columns: int) -> str:
        values = ", ".join(f"i * {n} % 1000 AS c{n}" for n in range(columns))
        query = f"SELECT {values} FROM range(5000) AS t(i)"
        return self._copied(f"wide{columns}.{form}", query, _format(form))

    def many(self, form: str, files: int) -> str:
        source = self.events("parquet", _ROWS)
        query = f"SELECT *, id DIV 150 AS part FROM '{source}' WHERE id < {150 * files}"

        def make(path: Path) -> None:
            copy = f"COPY ({query}) TO '{path}' (FORMAT {form}, PARTITION_BY part)"
            self.run("sqlc", ["run", "-c", copy])

        return str(cache.make_once(self._folder / f"many{files}-{form}", make)) + "/*/*"

    def stored(self, engine: str, rows: int) -> str:
        source = self.events("parquet", rows)

        def make(path: Path) -> None:
            self.run(engine, _importing(engine, path, source))

        return str(cache.make_once(self._folder / f"events{rows}.{engine}", make))

    def script(self, text: str) -> str:
        path = self._folder / "script.sql"
        path.write_text(text)
        return str(path)


def _format(form: str) -> str:
    return {"jsonl": "FORMAT json", "json": "FORMAT json, ARRAY"}.get(form, f"FORMAT {form}")


def _importing(engine: str, database: Path, source: str) -> list[str]:
    if engine == "sqlc":
        return ["import", "--db", str(database), f"t={source}"]
    return [str(database), "-c", f"CREATE TABLE t AS FROM '{source}'"]


def _same_sql(name: str, grows_with: str, size: int, sql: Callable[[int], str]) -> Job:
    return Job(
        name,
        grows_with,
        size,
        lambda n: ["run", "--format=jsonl", "-c", sql(n)],
        lambda n: ["-c", sql(n)],
    )


def _reading(shop: Workshop, form: str) -> Iterator[Job]:
    def importing(grows_with: str, size: int, source: Callable[[str, int], str]) -> Job:
        return Job(
            f"import {form}",
            grows_with,
            size,
            lambda n: _importing("sqlc", shop.out / "db", source(form, n)),
            lambda n: _importing("duckdb", shop.out / "db", source(form, n)),
        )

    def querying(grows_with: str, size: int, source: Callable[[str, int], str]) -> Job:
        def sql(n: int) -> str:
            path = source(form, n)
            reader = "json" if form == "jsonl" else form
            return _QUERY.format(f"read_{reader}('{path}')")

        return _same_sql(f"query {form}", grows_with, size, sql)

    yield importing("rows", _ROWS, shop.events)
    yield importing("columns", 100, shop.wide)
    yield querying("rows", _ROWS, shop.events)
    yield querying("files", 200, shop.many)


def _writing(shop: Workshop) -> Iterator[Job]:
    def to_file(extension: str, has_peer: bool) -> Job:
        path = shop.out / f"t.{extension}"
        copy = f"COPY t TO '{path}'" + (" (ARRAY)" if extension == "json" else "")
        return Job(
            f"-o {extension}",
            "rows",
            _ROWS,
            lambda n: ["run", "--db", shop.stored("sqlc", n), f"-o{path}", "-c", "SELECT * FROM t"],
            (lambda n: ["-readonly", shop.stored("duckdb", n), "-c", copy]) if has_peer else None,
        )

    for extension in (*_FORMATS, "tsv", "json", "csv.gz"):
        yield to_file(extension, has_peer=True)
    for extension in ("md", "txt"):
        yield to_file(extension, has_peer=False)

    def partitions(count: int) -> str:
        rows = f"SELECT *, id % {count} AS part FROM '{shop.events('parquet', _ROWS)}'"
        return f"COPY ({rows}) TO '{shop.out}/t' (FORMAT parquet, PARTITION_BY part)"

    def columns(count: int) -> str:
        return f"COPY (SELECT * FROM '{shop.wide('parquet', count)}') TO '{shop.out}/t.csv'"

    yield _same_sql("COPY parquet", "partitions", 200, partitions)
    yield _same_sql("COPY csv", "columns", 100, columns)


def _joins(count: int) -> str:
    joins = " ".join(f"JOIN t t{n + 1} ON t{n + 1}.id = t{n}.items" for n in range(count))
    return f"SELECT t0.country, sum(t{count}.price) FROM t t0 {joins} WHERE t0.paid GROUP BY 1"


def _sums(count: int) -> str:
    sums = ", ".join(f"sum(if(items = {n}, price, 0))" for n in range(count))
    return f"SELECT country, {sums} FROM t GROUP BY 1"


def _studying(shop: Workshop) -> Iterator[Job]:
    def study(name: str, grows_with: str, size: int, script: Callable[[int], str]) -> Job:
        def arguments(n: int) -> list[str]:
            rows = n if grows_with == "rows" else _ROWS
            output = f"-o{shop.out}/result"
            return [
                *name.split(),
                "--db",
                shop.stored("sqlc", rows),
                output,
                shop.script(script(n)),
            ]

        return Job(name, grows_with, size, arguments, status=int(name == "advise"))

    for name in ("inspect", "tune"):
        yield study(name, "rows", _ROWS, lambda _: _joins(3))
    for name in ("inspect", "tune", "compile --emit exe", "compile --emit shared"):
        yield study(name, "joins", 3, _joins)
        yield study(name, "sums", 20, _sums)
    flawed = "SELECT * FROM t WHERE items = NULL OR id NOT IN (SELECT items FROM t);\n"
    yield study("advise", "statements", 200, lambda n: flawed * n)
    yield study("advise", "joins", 30, lambda n: flawed + _joins(n))


def _jobs(shop: Workshop) -> Iterator[Job]:
    for form in _FORMATS:
        yield from _reading(shop, form)
    yield from _writing(shop)
    yield from _studying(shop)


def _time(shop: Workshop, job: Job, size: int, repeats: int) -> dict[str, float]:
    """The best times of the engines, which take turns."""
    commands = {"sqlc": job.sqlc(size)} | ({"duckdb": job.duckdb(size)} if job.duckdb else {})
    best = dict.fromkeys(commands, math.inf)
    for _ in range(repeats):
        answers = []
        for engine, arguments in commands.items():
            seconds, rows = shop.run(engine, arguments, job.status)
            best[engine] = min(best[engine], seconds)
            answers.append(rows)
        if answers[0] != answers[-1]:
            raise EngineError(f"{job.name}: the answers differ")
    return best


def _describe(times: dict[str, float]) -> str:
    ratio = f"{times['duckdb'] / times['sqlc']:.1f}" if "duckdb" in times else ""
    return f"{1000 * times['sqlc']:,.0f} | {ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-commands", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern, such as 'csv.*rows'")
    parser.add_argument("--sqlc", default="build/bin/sqlc")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which the inputs stay")
    options = parser.parse_args()

    cache.ROOT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache.ROOT) as scratch:
        shop = Workshop(options.sqlc, options.keep or Path(scratch), options.threads)
        print("| Command | Usual size | ms | x DuckDB | Ten times: ms | x DuckDB | Growth |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for job in _jobs(shop):
            if not re.search(options.only, f"{job.name} {job.grows_with}"):
                continue
            usual = _time(shop, job, job.size, options.repeats)
            large = _time(shop, job, job.size * _GROWTH, options.repeats)
            cells = [f"`{job.name}`", f"{job.size:,} {job.grows_with}", _describe(usual)]
            cells += [_describe(large), f"{large['sqlc'] / usual['sqlc']:.1f}"]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
