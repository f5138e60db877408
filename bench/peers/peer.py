"""What the peers share, and the process that each runs in."""

import importlib.metadata
import multiprocessing
import os
import signal
from abc import abstractmethod
from collections.abc import Callable, Iterable
from decimal import Decimal
from multiprocessing.connection import Connection
from typing import Any, ClassVar, override

from bench.engine import Cell, Engine, EngineError, Row, Run, Setup, family, peak_resident_bytes


def _cell(value: object) -> Cell:
    return value if value is None or isinstance(value, int | float | Decimal) else str(value)


def as_rows(rows: Iterable[Iterable[object]]) -> list[Row]:
    return [tuple(map(_cell, row)) for row in rows]


def arrow_rows(table: Any) -> list[Row]:
    return as_rows(zip(*(column.to_pylist() for column in table.columns), strict=True))


class Peer(Engine):
    packages: ClassVar[tuple[str, ...]]
    # Its loaded tables are uncompressed, and leave no room for another engine's.
    fills_memory: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, setup: Setup) -> None:
        """Opens the dataset, and brings it into memory if it is to be loaded."""

    @classmethod
    def prepare(cls, setup: Setup) -> None:
        """Stores the dataset in the peer's own format, if it has one."""

    @override
    def version(self) -> str:
        return importlib.metadata.version(self.packages[0])

    @override
    def peak_memory(self) -> int:
        return peak_resident_bytes(os.getpid())

    @override
    def close(self) -> None:
        pass


def _serve(kind: Callable[[Setup], Peer], setup: Setup, pipe: Connection) -> None:
    peer: Peer | None = None
    method = ""
    while method != "close":
        method, *arguments = pipe.recv()
        try:
            peer = peer or kind(setup)
            pipe.send(getattr(peer, method)(*arguments))
        except BaseException as error:  # A panic in Rust is no Exception, and may not be pickled.
            pipe.send(EngineError(str(error)))


class PeerProcess(Engine):
    """A peer in a process of its own, so that its memory is measured alone and it can be stopped.

    If it dies or takes too long, the next query starts another.
    """

    def __init__(self, kind: Callable[[Setup], Peer], setup: Setup, timeout: float) -> None:
        self._kind = kind
        self._setup = setup
        self._timeout = timeout
        self._peak = 0
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(self._kind, self._setup, theirs), daemon=True
        )
        self._process.start()
        theirs.close()
        self._version = str(self._call("version"))

    def _call(self, *request: str, timeout: float | None = None) -> Any:
        self._pipe.send(request)
        try:
            if not self._pipe.poll(timeout):
                self._kill()
                raise EngineError(f"no answer within {timeout:g} s")
            reply = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            raise EngineError(f"died with status {self._process.exitcode}") from None
        if isinstance(reply, EngineError):
            raise reply
        return reply

    def _kill(self) -> None:
        assert self._process.pid is not None
        for pid in family(self._process.pid):
            os.kill(pid, signal.SIGKILL)
        self._process.join()

    @override
    def version(self) -> str:
        return self._version

    @override
    def run(self, sql: str) -> Run:
        if not self._process.is_alive():
            self._start()
        run: Run = self._call("run", sql, timeout=self._timeout)
        self._peak = max(self._peak, self._call("peak_memory"))
        return run

    @override
    def peak_memory(self) -> int:
        return self._peak

    @override
    def close(self) -> None:
        if self._process.is_alive():
            self._call("close")
            self._process.join()
