"""`./dev bench-spark`: runs a benchmark's queries on Spark, with sqlc's plans and with Spark's."""

import argparse
import datetime
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import sqlc.spark
from sqlc.spark._session import session

from bench import cache
from bench.answers import load_answers
from bench.datasets import Dataset
from bench.engine import Row, Setup
from bench.peers.stored import DuckDb
from bench.sql_text import query_names


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench-spark",
        description="Runs each query once on executor processes of this machine, after small "
        "queries that start them. The rows must be DuckDB's.",
    )
    add = parser.add_argument
    add("benchmark", choices=["tpch", "tpcds"])
    add("--scale", type=float, default=0.01)
    add("--queries", type=query_names, default=[], help="such as 1,6,17-22")
    add("--executors", type=int, default=2, help="of one core each")
    add("--joins", choices=["auto", "shuffle", "broadcast"], default="auto")
    add("--compare", action="store_true", help="also time Spark SQL")
    return parser.parse_args()


def _timed(frame_of: Callable[[str], Any], sql: str) -> tuple[float, list[Row]]:
    start = time.perf_counter()
    rows = frame_of(sql).collect()
    seconds = time.perf_counter() - start
    return seconds, [tuple(str(c) if isinstance(c, datetime.date) else c for c in r) for r in rows]


def main() -> int:
    arguments = _parse_arguments()
    if not cache.install(DuckDb.packages):
        sys.exit("bench: cannot install DuckDB, which writes the data and gives the answers")
    threads = len(os.sched_getaffinity(0))
    dataset = Dataset(arguments.benchmark, arguments.scale)
    dataset.prepare(threads)
    answers = load_answers(Setup(dataset, True, threads, 2 << 30))
    queries = {n: q for n, q in dataset.queries().items() if n in (arguments.queries or [n])}
    connection = sqlc.connect(join_distribution=arguments.joins)
    for table, path in dataset.tables().items():
        connection.register(table, path)

    faults = 0
    times = []
    with tempfile.TemporaryDirectory(prefix="sqlc-spark-") as scratch:
        settings = {
            "spark.driver.memory": "2g",
            "spark.executor.memory": "2g",
            "spark.local.dir": scratch,
            "spark.sql.shuffle.partitions": 4 * arguments.executors,
            "spark.sql.warehouse.dir": scratch,
        }
        with session(f"local-cluster[{arguments.executors},1,2048]", **settings) as spark:

            def compiled(sql: str) -> Any:
                return sqlc.spark.sql(spark, sql, connection=connection, tasks=arguments.executors)

            engines = [compiled]
            if arguments.compare:
                engines.append(spark.sql)
                for table, path in dataset.tables().items():
                    spark.read.parquet(str(path)).createOrReplaceTempView(table)
            tables = sorted(dataset.tables().items(), key=lambda each: each[1].stat().st_size)
            small = tables[len(tables) // 3][0]
            for engine in engines * 2:
                _timed(engine, f"SELECT count(*) FROM (SELECT DISTINCT * FROM {small})")
            print("| Query | sqlc s | Spark SQL s | Rows | Answer |\n|---|--:|--:|--:|---|")
            for name, sql in queries.items():
                runs = [_timed(engine, sql) for engine in engines]
                (own, rows), theirs = runs[0], f"{runs[1][0]:.2f}" if arguments.compare else "-"
                fault = answers[name].mismatch(rows)
                faults += fault is not None
                times.append([seconds for seconds, _ in runs])
                print(
                    f"| {name} | {own:.2f} | {theirs} | {len(rows)} | {fault or 'right'} |",
                    flush=True,
                )
    print(f"{len(queries) - faults} of {len(queries)} are right")
    if arguments.compare:
        own, theirs_in_all = map(sum, zip(*times, strict=True))
        mean = statistics.geometric_mean(other / ours for ours, other in times)
        print(f"{own:.1f} s against {theirs_in_all:.1f} s; the geometric mean is {mean:.2f} times")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
