"""Drives the sqlc command as one long-lived process."""

import json
import os
import select
import subprocess
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from typing import override

from bench import cache
from bench.engine import Engine, EngineError, Row, Run, Setup, peak_resident_bytes
from bench.sqlc_package import Installation

# Follows each statement, and its row tells that the statement's rows have all arrived.
_MARKER = "end_of_benchmark_statement"
_LOAD_SECONDS = 1800


class Sqlc(Engine):
    """A failed statement ends the process, and the next query starts another."""

    def __init__(self, command: list[str], setup: Setup, timeout: float) -> None:
        self._command = command
        self._setup = setup
        self._timeout = timeout
        self._scratch = tempfile.TemporaryDirectory(dir=cache.ROOT)
        self._errors = Path(self._scratch.name, "errors")
        self._peak = 0
        self._options = [f"--threads={setup.threads}"]
        self._options += [f"--memory-limit={setup.memory_bytes >> 20}MB", *command[1:]]
        folder = str(setup.dataset.folder)
        self._tables = ["--db", f"{self._scratch.name}/db"] if setup.loaded else ["--data", folder]
        importing = [command[0], "import", *self._tables, *self._options, folder]
        if setup.loaded and subprocess.run(importing, check=False).returncode != 0:
            raise EngineError("cannot import the tables")
        self._start()

    def _start(self) -> None:
        with self._errors.open("w") as errors:
            self._process = subprocess.Popen(
                [self._command[0], "run", "--format=jsonl", *self._tables, *self._options, "-"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                env={**os.environ, "SQLC_CACHE_DIR": f"{self._scratch.name}/code"},
            )
        reading = self._setup.dataset.reading_queries() if self._setup.loaded else []
        self._exchange("".join(f"{sql};\n" for sql in reading), _LOAD_SECONDS)

    def installation(self) -> Installation:
        """For the Python package of the same build, on the same tables."""
        settings = (option.removeprefix("--set=").split("=", 1) for option in self._command[1:])
        return Installation(
            import_path=Path(self._command[0]).resolve().parents[1] / "python",
            database=Path(self._scratch.name, "db") if self._setup.loaded else None,
            code_cache=Path(self._scratch.name, "package_code"),
            settings=dict(settings),
        )

    def _exchange(self, statements: str, timeout: float) -> bytes:
        source, sink = self._process.stdout, self._process.stdin
        assert source is not None and sink is not None
        deadline = time.monotonic() + timeout
        output = bytearray()
        try:
            sink.write(f"{statements}SELECT 1 AS {_MARKER};\n".encode())
        except BrokenPipeError:
            raise self._failure() from None
        while not (output.endswith(b"\n") and _MARKER.encode() in output[-2 * len(_MARKER) :]):
            if not select.select([source], [], [], max(0, deadline - time.monotonic()))[0]:
                self._process.kill()
                self._process.wait()
                raise EngineError(f"no answer within {timeout:g} s")
            chunk = source.read(1 << 16)
            if not chunk:
                raise self._failure()
            output += chunk
        return bytes(output)

    def _failure(self) -> EngineError:
        status = self._process.wait()
        return EngineError(f"exit status {status}: {self._errors.read_text(errors='replace')}")

    @override
    def version(self) -> str:
        command = [self._command[0], "--version"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    @override
    def run(self, sql: str) -> Run:
        if self._process.poll() is not None:
            self._start()
        statement = f"{sql.strip().removesuffix(';')}\n;\n"
        start = time.perf_counter()
        output = self._exchange(statement, self._timeout)
        seconds = time.perf_counter() - start
        self._peak = max(self._peak, peak_resident_bytes(self._process.pid))
        return Run(seconds, [_parse_row(line) for line in output.splitlines()[:-1]])

    @override
    def peak_memory(self) -> int:
        return self._peak

    @override
    def close(self) -> None:
        self._process.communicate()
        self._scratch.cleanup()


def _parse_row(line: bytes) -> Row:
    try:
        # Pairs, because two columns may share a name.
        pairs = json.loads(line, parse_float=Decimal, object_pairs_hook=list)
    except ValueError as error:
        raise EngineError(f"a row is not JSON ({error}): {line!r}") from None
    return tuple(value for _, value in pairs)
