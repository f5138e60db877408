"""What the command becomes with `--spark`. tools/command/spark.cpp writes its request."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow
from pyspark.sql import SparkSession

import sqlc
from sqlc import _native
from sqlc.spark import _explain, _failures, _results, _session
from sqlc.spark._job import Job


def _words(request: BinaryIO) -> Iterator[str]:
    while length := request.readline():
        try:
            yield request.read(int(length)).decode()
        except UnicodeDecodeError:
            raise _failures.failure("syntax", "the text is not valid UTF-8") from None


class _Signals:
    """Makes the first SIGINT or SIGTERM unwind the command, which removes unfinished files."""

    received = 0

    def catch(self, cancel_jobs: Callable[[], None] | None = None) -> None:
        def handle(number: int, _frame: object) -> None:
            if self.received:
                return
            self.received = number
            # PySpark's own handler would hang if this thread is waiting for the JVM.
            threading.Thread(target=cancel_jobs, daemon=True).start()
            raise KeyboardInterrupt

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handle)


class _Command:
    def __init__(self, words: Iterator[str]) -> None:
        self.master, database = next(words), next(words)
        self._format, self._path, self._file_format = next(words), next(words), next(words)
        self._timing = bool(next(words))
        self._connection = sqlc.connect(database or None)._open().native
        self._explain: _native.ExplainOptions | None = None  # For `sqlc explain`.
        self._parameters: dict[str, _native.Untyped] = {}
        self._statements = []
        self._has_printed = False
        self._gap = b""
        for word in words:
            if word == "explain":
                self._explain = _native.ExplainOptions(next(words), bool(next(words)))
            elif word == "param":
                name = next(words)
                self._parameters[name] = _native.Untyped(next(words))
            elif word == "set":
                self._connection.set(next(words), next(words))
            elif word == "data":
                self._connection.add_data(next(words))
            else:
                text, file = next(words), next(words)
                self._statements.append(_native.Sql(text, file, int(next(words)), int(next(words))))

    def run(self, spark: SparkSession) -> None:
        if self._explain:
            self._run_timed(spark, self._statements, self._path)
            return
        if self._path and not self._statements:
            raise _failures.failure("io", f"there is no result to write to '{self._path}'")
        for statement in self._statements:
            is_last = statement is self._statements[-1]
            self._run_timed(spark, [statement], self._path if is_last else "")

    def _run_timed(self, spark: SparkSession, script: list[_native.Sql], path: str) -> None:
        start = time.perf_counter()
        tasks = spark.sparkContext.defaultParallelism
        staged = self._connection.distribute(script, None, tasks, self._explain, self._parameters)
        planned = time.perf_counter()
        # Markdown would take two tables that touch for one.
        self._gap = b"\n" if self._has_printed and self._format == "markdown" else b""
        if self._explain:
            self._show(_explain.explain(spark, staged.stages, self._explain), path)
        elif staged.stages and not staged.explain:
            self._deliver(Job(spark, staged.stages), path)
        elif path:
            message = "with --spark and -o, the last statement must be a query"
            raise _failures.failure("unsupported", message)
        elif staged.explain:
            lines = _explain.explain(spark, staged.stages, staged.explain).split("\n")[:-1]
            plan = sqlc.connect().register("plan", pyarrow.table({"plan": lines}))._open().native
            self._print_rows(plan.execute(plan.prepare("SELECT * FROM plan"), None))
        else:
            self._print_rows(self._connection.run_here(script[0], self._parameters))
        if self._timing:
            before, after = 1000 * (planned - start), 1000 * (time.perf_counter() - planned)
            print(f"plan and compile {before:.2f} ms, execute {after:.2f} ms", file=sys.stderr)

    def _show(self, text: str, path: str) -> None:
        if path:
            _native.replace_file(path, text)
        else:
            self._print(text.encode())

    def _deliver(self, job: Job, path: str) -> None:
        if not path:
            _results.print_to(job, self._format, self._print)
        elif not self._file_format:
            _results.write_folder(job, Path(path).absolute())
        else:
            _results.write_file(job, path, self._file_format)

    def _print_rows(self, rows: _native.Rows) -> None:
        if rows.has_columns():
            self._print(rows.to_string(self._format, 0, 0).encode())

    def _print(self, text: bytes) -> None:
        try:
            sys.stdout.buffer.write(self._gap + text)
            sys.stdout.buffer.flush()
        except OSError as error:
            # Python would try again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise _failures.failure("io", f"cannot write '<stdout>': {error.strerror}") from None
        self._gap, self._has_printed = b"", True


def main() -> int:
    logging.disable()
    warnings.simplefilter("ignore")
    warnings.simplefilter("always", sqlc.Warning)
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
    signals = _Signals()
    signals.catch()
    try:
        with open(int(sys.argv[1]), "rb") as request:
            command = _Command(_words(request))
        with _session.session(command.master) as spark:
            signals.catch(spark.sparkContext.cancelAllJobs)
            command.run(spark)
    except KeyboardInterrupt:
        return 128 + (signals.received or signal.SIGINT)
    except sqlc.Error as error:
        if signals.received:
            return 128 + signals.received
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    return 0


if __name__ == "__main__":
    sys.exit(main())
