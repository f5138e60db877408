"""The benchmarks' Parquet files and query texts."""

import importlib
import re
import shutil
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import cache
from bench.sql_text import QueryText

_SPARSE_KEYS = ("orderkey", "partkey", "suppkey", "custkey")
# In these few rows, one NULL would empty the result of a whole query.
_WITHOUT_NULLS = ("nation", "region")


@dataclass(frozen=True)
class Dataset:
    benchmark: str  # "tpch", "tpcds", or a folder beside this file.
    scale: float
    scrambled: bool = False

    @property
    def name(self) -> str:
        return f"{self.benchmark}{'-scrambled' if self.scrambled else ''}-sf{self.scale:g}"

    @property
    def folder(self) -> Path:
        return cache.ROOT / self.name

    @property
    def derived(self) -> Path:
        """Holds the peers' databases and the right answers, where `--data` does not see them."""
        return cache.ROOT / "derived" / self.name

    @property
    def _scripts(self) -> Path:
        return Path(__file__).parent / self.benchmark

    def tables(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob("*.parquet"))}

    def queries(self) -> dict[str, str]:
        return {
            path.stem: str(QueryText.parse(path.read_text()).with_null_order())
            for path in sorted(self.folder.glob("queries/*.sql"))
        }

    def queries_for(self, engine: str) -> dict[str, str]:
        """The queries, respelled as the benchmark's dialects.toml says for that engine."""
        path = self._scripts / "dialects.toml"
        spellings = tomllib.loads(path.read_text()).get(engine, {}) if path.exists() else {}
        queries = self.queries()
        for ours, theirs in spellings.items():
            queries = {name: sql.replace(ours, theirs) for name, sql in queries.items()}
        return queries

    def reading_queries(self) -> list[str]:
        """Queries that bring the columns in use into memory."""
        return [
            f"SELECT {', '.join(f'max({column})' for column in columns)} FROM {table}"
            for table, columns in self.used_columns().items()
        ]

    def used_columns(self) -> dict[str, list[str]]:
        """The columns that some query names, by table."""
        parquet = importlib.import_module("pyarrow.parquet")
        words = set(re.findall(r"\w+", " ".join(self.queries().values()).lower()))
        return {
            table: [name for name in parquet.read_schema(path).names if name in words]
            for table, path in self.tables().items()
            if table in words
        }

    def prepare(self, threads: int) -> None:
        def make(folder: Path) -> None:
            folder.mkdir()
            duckdb = importlib.import_module("duckdb")
            with tempfile.TemporaryDirectory(dir=cache.ROOT) as scratch:
                config = {"threads": threads, "memory_limit": "4GB", "temp_directory": scratch}
                with duckdb.connect(config=config) as database:
                    database.execute("SET enable_progress_bar = false")
                    if self.scrambled:
                        self._scramble(database, folder, threads)
                    elif self._scripts.is_dir():
                        self._run_scripts(database, folder, Path(scratch, "made.duckdb"))
                    else:
                        self._generate(database, folder, Path(scratch, "generated.duckdb"))

        cache.make_once(self.folder, make)

    def _generate(self, database: Any, folder: Path, generated: Path) -> None:
        for what, target in (("queries", folder / "queries"), ("tables", generated)):
            arguments = [what, self.benchmark, f"{self.scale:g}", str(target)]
            command = [str(cache.generator_python()), "-m", "bench.generate", *arguments]
            subprocess.run(command, check=True)
        database.execute(f"ATTACH '{generated}' AS generated (READ_ONLY); USE generated")
        _write_tables(database, folder)

    def _run_scripts(self, database: Any, folder: Path, generated: Path) -> None:
        database.execute(f"ATTACH '{generated}' AS generated; USE generated")
        database.execute(f"SET VARIABLE scale = {self.scale}")
        database.execute((self._scripts / "tables.sql").read_text())
        _write_tables(database, folder)
        (folder / "queries").mkdir()
        lines = (self._scripts / "queries.sql").read_text().splitlines()
        for number, sql in enumerate((line for line in lines if line.startswith("SELECT")), 1):
            (folder / "queries" / f"q{number:02}.sql").write_text(sql)

    def _scramble(self, database: Any, folder: Path, threads: int) -> None:
        original = Dataset(self.benchmark, self.scale)
        original.prepare(threads)
        for table, path in original.tables().items():
            names = database.sql(f"FROM '{path}'").columns
            values = ", ".join(f"{_scrambled(table, name)} AS {name}" for name in names)
            source = f"read_parquet('{path}', file_row_number = true)"
            query = f"SELECT {values} FROM {source} ORDER BY hash(file_row_number, '{table}')"
            _write_parquet(database, query, folder / path.name)
        shutil.copytree(original.folder / "queries", folder / "queries")


def _scrambled(table: str, column: str) -> str:
    if column.endswith(_SPARSE_KEYS):
        return f"CAST(hash({column}) >> 1 AS BIGINT)"
    if table in _WITHOUT_NULLS:
        return column
    return f"if(hash(hash(file_row_number, '{column}')) % 100 = 0, NULL, {column})"


def _write_parquet(database: Any, query: str, path: Path) -> None:
    database.execute(f"COPY ({query}) TO '{path}' (FORMAT parquet, COMPRESSION snappy)")


def _write_tables(database: Any, folder: Path) -> None:
    for (table,) in database.execute("SHOW TABLES").fetchall():
        _write_parquet(database, f"FROM {table}", folder / f"{table}.parquet")
