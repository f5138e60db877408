"""Runs sqlc's compiled plans on Apache Spark.

>>> sqlc.spark.sql(spark, "SELECT count(*) FROM orders", orders="/data/orders").show()

In each function, keywords name files or data frames as tables, as in `sqlc.query`. A `connection`
brings its tables, views and settings. `tasks` is the number of tasks in a stage, and by default the
setting `cluster_nodes` if that is above 1, or else Spark's `defaultParallelism`.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from sqlc import _native
from sqlc._connection import Connection, TableSource, connect
from sqlc._values import Parameters
from sqlc.spark import _explain, _failures
from sqlc.spark._explain import Exchange

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

__all__ = ["Exchange", "exchanges", "explain", "sql", "write"]


def sql(
    spark: SparkSession,
    query: str,
    parameters: Parameters = None,
    /,
    *,
    connection: Connection | None = None,
    tasks: int | None = None,
    **tables: TableSource,
) -> DataFrame:
    """Runs the query. A large result stays on the executors."""
    from sqlc.spark import _job, _results

    stages = _plan(spark, query, parameters, connection, tasks, tables)
    return _results.to_frame(_job.Job(spark, stages))


def write(
    spark: SparkSession,
    query: str,
    folder: str | os.PathLike[str],
    parameters: Parameters = None,
    /,
    *,
    connection: Connection | None = None,
    tasks: int | None = None,
    **tables: TableSource,
) -> None:
    """The tasks write a new folder of Parquet files, which appears whole or not at all."""
    from sqlc.spark import _job, _results

    stages = _plan(spark, query, parameters, connection, tasks, tables)
    _results.write_folder(_job.Job(spark, stages), Path(folder).absolute())


def explain(
    spark: SparkSession,
    query: str,
    parameters: Parameters = None,
    /,
    *,
    style: str = "tree",
    analyze: bool = False,
    connection: Connection | None = None,
    tasks: int | None = None,
    **tables: TableSource,
) -> str:
    """The stages that would run. `analyze` runs them, and adds what they exchanged."""
    options = _native.ExplainOptions(style, analyze)
    stages = _plan(spark, query, parameters, connection, tasks, tables, options)
    return _explain.explain(spark, stages, options)


def exchanges(
    spark: SparkSession,
    query: str,
    parameters: Parameters = None,
    /,
    *,
    connection: Connection | None = None,
    tasks: int | None = None,
    **tables: TableSource,
) -> list[Exchange]:
    """Runs the query, and tells what moved between its stages."""
    from sqlc.spark import _job

    stages = _plan(spark, query, parameters, connection, tasks, tables)
    return list(_explain.exchanges(stages, _job.Job(spark, stages).measure()))


def _plan(
    spark: SparkSession,
    query: str,
    parameters: Parameters,
    connection: Connection | None,
    tasks: int | None,
    tables: dict[str, TableSource],
    explain: _native.ExplainOptions | None = None,
) -> list[_native.Stage]:
    if tasks is not None and not 0 < tasks < 1 << 32:
        raise _failures.failure("bind", f"a stage cannot have {tasks} tasks")
    if not hasattr(spark, "_jsparkSession") or not hasattr(spark.range(0), "repartitionById"):
        raise _failures.failure("unsupported", "it takes Spark 4.1 or later, without Spark Connect")
    connection = connection or connect()
    for name, source in tables.items():
        connection.register(name, source)
    script = [_native.Sql(query, "<sql>", 1, 1)]
    default_tasks = spark.sparkContext.defaultParallelism
    staged = connection._open().native.distribute(script, tasks, default_tasks, explain, parameters)
    if not staged.stages or (staged.explain and not explain):
        raise _failures.failure("unsupported", "only a single query runs on Spark")
    return staged.stages
