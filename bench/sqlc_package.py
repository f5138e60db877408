"""Drives sqlc through its Python package, in a process of its own like a peer."""

import importlib
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import override

from bench.engine import Run, Setup
from bench.peers.peer import Peer, as_rows


@dataclass(frozen=True)
class Installation:
    """What the package shares with the command."""

    import_path: Path
    database: Path | None
    code_cache: Path  # Its own, which starts empty.
    settings: dict[str, str]


class SqlcPackage(Peer):
    def __init__(self, setup: Setup, installation: Installation) -> None:
        os.environ["SQLC_CACHE_DIR"] = str(installation.code_cache)
        sys.path.insert(0, str(installation.import_path))
        self._sqlc = importlib.import_module("sqlc")
        settings = {"threads": setup.threads, "memory_limit": f"{setup.memory_bytes >> 20}MB"}
        self._connection = self._sqlc.connect(
            installation.database, **(settings | installation.settings)
        )
        self._runs = 0
        if setup.loaded:
            for sql in setup.dataset.reading_queries():
                self._connection.execute(sql).fetchall()
        else:
            for table, path in setup.dataset.tables().items():
                self._connection.register(table, path)

    @override
    def version(self) -> str:
        return f"sqlc {self._sqlc.__version__}"

    @override
    def run(self, sql: str) -> Run:
        # The package keeps the plan of a text that it has seen, and only code may be reused.
        self._runs += 1
        sql = f"-- Run {self._runs}.\n{sql}"
        start = time.perf_counter()
        rows = self._connection.execute(sql).fetchall()
        return Run(time.perf_counter() - start, as_rows(rows))

    @override
    def close(self) -> None:
        self._connection.close()
