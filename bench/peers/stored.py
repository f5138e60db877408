"""The peers that are fastest from a database file of their own."""

import importlib
import os
import time
from pathlib import Path
from typing import Any, override

from bench import cache
from bench.engine import Row, Run, Setup
from bench.peers.peer import Peer, arrow_rows, as_rows

_FEW_ROWS = 2000


class DuckDb(Peer):
    packages = ("duckdb", "pyarrow")

    def __init__(self, setup: Setup) -> None:
        importlib.import_module("pyarrow")  # Or a query would pay for the import.
        self._large_results: set[str] = set()
        if setup.loaded:
            self._database = self._connect(setup, str(self.stored(setup)), read_only=True)
            # Reading the columns fills the buffer pool.
            for table, columns in setup.dataset.used_columns().items():
                self._database.execute(f"SELECT sum(hash({', '.join(columns)})) FROM {table}")
            return
        self._database = self._connect(setup, ":memory:")
        self._database.execute("SET parquet_metadata_cache = true")
        for table, path in setup.dataset.tables().items():
            self._database.execute(f"CREATE VIEW {table} AS FROM '{path}'")

    @staticmethod
    def _connect(setup: Setup, path: str, *, read_only: bool = False) -> Any:
        config = {
            "threads": setup.threads,
            "memory_limit": f"{setup.memory_bytes}B",
            "temp_directory": str(cache.ROOT / f"duckdb-spill-{os.getpid()}"),
        }
        duckdb = importlib.import_module("duckdb")
        database = duckdb.connect(path, read_only=read_only, config=config)
        database.execute("SET enable_progress_bar = false")
        return database

    @classmethod
    def stored(cls, setup: Setup) -> Path:
        def store(target: Path) -> None:
            with cls._connect(setup, str(target)) as database:
                for table, path in setup.dataset.tables().items():
                    database.execute(f"CREATE TABLE {table} AS FROM '{path}'")
                database.execute("CHECKPOINT")

        return cache.make_once(setup.dataset.derived / "tables.duckdb", store)

    @override
    @classmethod
    def prepare(cls, setup: Setup) -> None:
        cls.stored(setup)

    def column_count(self, sql: str) -> int:
        return len(self._database.sql(sql).columns)

    @override
    def run(self, sql: str) -> Run:
        # Few rows come fastest as tuples, and many through Arrow.
        start = time.perf_counter()
        if sql in self._large_results:
            table = self._database.sql(sql).to_arrow_table()
            return Run(time.perf_counter() - start, arrow_rows(table))
        rows = self._database.execute(sql).fetchall()
        seconds = time.perf_counter() - start
        if len(rows) > _FEW_ROWS:
            self._large_results.add(sql)
        return Run(seconds, as_rows(rows))

    @override
    def close(self) -> None:
        self._database.close()


class Hyper(Peer):
    packages = ("tableauhyperapi",)

    def __init__(self, setup: Setup) -> None:
        self._api = importlib.import_module("tableauhyperapi")
        self._results: dict[str, list[Row]] = {}
        self._server = self._start_server(setup)
        if setup.loaded:
            self._connection = self._api.Connection(self._server.endpoint, self._stored(setup))
            for sql in setup.dataset.reading_queries():
                self._connection.execute_command(sql)
            return
        self._connection = self._api.Connection(self._server.endpoint)
        for table, path in setup.dataset.tables().items():
            self._connection.execute_command(f"CREATE TEMP EXTERNAL TABLE {table} FOR '{path}'")

    @staticmethod
    def _start_server(setup: Setup) -> Any:
        api = importlib.import_module("tableauhyperapi")
        parameters = {
            "log_config": "",
            "memory_limit": f"{setup.memory_bytes >> 20}m",
            "default_database_version": "4",
        }
        # Even a limit of all cores makes Hyper up to twice as slow as none.
        if setup.threads < len(os.sched_getaffinity(0)):
            parameters["hard_concurrent_query_thread_limit"] = str(setup.threads)
        no_telemetry = api.Telemetry.DO_NOT_SEND_USAGE_DATA_TO_TABLEAU
        return api.HyperProcess(no_telemetry, parameters=parameters)

    @classmethod
    def _stored(cls, setup: Setup) -> Path:
        def store(target: Path) -> None:
            api = importlib.import_module("tableauhyperapi")
            with (
                cls._start_server(setup) as server,
                api.Connection(server.endpoint, target, api.CreateMode.CREATE) as connection,
            ):
                for table, path in setup.dataset.tables().items():
                    connection.execute_command(
                        f"CREATE TABLE {table} AS SELECT * FROM external('{path}')"
                    )

        return cache.make_once(setup.dataset.derived / "tables.hyper", store)

    @override
    @classmethod
    def prepare(cls, setup: Setup) -> None:
        cls._stored(setup)

    @override
    def run(self, sql: str) -> Run:
        # Hyper's client converts rows slowly as they arrive, so they come from a run of their own.
        start = time.perf_counter()
        self._connection.execute_command(sql)
        seconds = time.perf_counter() - start
        if sql not in self._results:
            self._results[sql] = as_rows(self._connection.execute_list_query(sql))
        return Run(seconds, self._results[sql])

    @override
    def close(self) -> None:
        self._connection.close()
        self._server.close()
